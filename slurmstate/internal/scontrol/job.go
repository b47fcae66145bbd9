package scontrol

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/gres"
)

// builder turns records into jobs that share whatever they have in common.
type builder struct {
	pool
	cluster *slurmstate.Snapshot
	sizes   memo[slurmstate.JobSize]
	ranges  memo[slurmstate.Ranges]
	held    memo[held]
	wants   map[gres.Layout]*slurmstate.Want
	groups  []group
	plain   plainFields
	waiting lastRequest
	// listed counts the names that hostlists have expanded to, and listedInDoubt those of records that may be forged.
	listed, listedInDoubt int
}

func newBuilder(cluster *slurmstate.Snapshot) *builder {
	if cluster == nil {
		cluster = slurmstate.NewSnapshot(slurmstate.Contents{})
	}
	return &builder{
		pool: newPool(), cluster: cluster,
		sizes: memo[slurmstate.JobSize]{}, ranges: memo[slurmstate.Ranges]{}, held: memo[held]{},
		wants: map[gres.Layout]*slurmstate.Want{},
	}
}

func (r *jobRecord) complete() error {
	state := field(r.state, "JobState=")
	for _, line := range [...]struct{ text, key string }{
		{r.user, "UserId"}, {state, "JobState"}, {r.runTime, "RunTime"},
		{r.partition, "Partition"}, {r.size, "NumNodes"},
	} {
		if line.text == "" {
			return errors.New("it has no " + line.key)
		}
	}
	if !isState(state) {
		return fmt.Errorf("JobState=%.20s cannot be read", state)
	}
	return nil
}

// job reads all that it can, even when it also returns an error.
func (b *builder) job(r *jobRecord) (slurmstate.Job, error) {
	job := b.plain.read(r, b.pool)
	job.CleaningUp = job.State == slurmstate.JobCompleting
	if job.State.Ended() || job.CleaningUp {
		code, signal, ok := strings.Cut(field(r.requeue, "ExitCode="), ":")
		exit := slurmstate.Exit{Code: int16(number(code).Value), Signal: int16(number(signal).Value)}
		job.Exit = slurmstate.Optional[slurmstate.Exit]{Value: exit, Known: ok}
	}
	job.TimeLimit = b.timeLimit(field(r.runTime, "TimeLimit="), job.Partition)
	var err error
	if job.State.Waiting() {
		b.setRequest(&job, r)
	} else {
		job.Size = b.size(r, false)
		job.Shares, err = b.shares(r, job.Size)
		b.setGPUs(&job, r)
	}
	return job, cmp.Or(b.setID(&job, r.id), err)
}

// lastRequest is what the last waiting job asked for, with the lines that say so.
type lastRequest struct {
	amounts
	tail
	size slurmstate.JobSize
	asks *slurmstate.Want
}

// setRequest reads a waiting job's request, unless it is that of the one before.
func (b *builder) setRequest(job *slurmstate.Job, r *jobRecord) {
	if r.amounts != b.waiting.amounts || r.tail != b.waiting.tail || r.size == "" {
		job.Size = b.size(r, true)
		b.setGPUs(job, r)
		b.waiting = lastRequest{r.amounts, r.tail, job.Size, job.Asks}
	}
	job.Size, job.Asks = b.waiting.size, b.waiting.asks
}

// setID reads the first line, in which only the name, which comes last, is free text.
func (b *builder) setID(job *slurmstate.Job, line string) error {
	line, name, _ := strings.Cut(line, " JobName=")
	job.Name = b.text(strings.TrimRight(name, " \t"))
	id, err := slurmstate.ParseJobID(field(line, "JobId="))
	if err != nil {
		return err
	}
	job.ID, job.Number = id, id.Number
	if !strings.Contains(line, " ") {
		return nil
	}
	job.Throttle = int32(number(field(line, "ArrayTaskThrottle=")).Value)
	if array := field(line, "ArrayJobId="); array != "" {
		const noTask = "_4294967294" // on the record of tasks that were cancelled while they waited
		return setLabel(job, strings.TrimSuffix(array+"_"+field(line, "ArrayTaskId="), noTask))
	}
	if leader := cmp.Or(field(line, "HetJobId="), field(line, "PackJobId=")); leader != "" {
		return setLabel(job, leader+"+"+cmp.Or(field(line, "HetJobOffset="), field(line, "PackJobOffset=")))
	}
	return nil
}

// setLabel reads an id such as 61, 74+0, 76_3 or, for an array's waiting tasks, 76_[2-9%2] with or without brackets.
func setLabel(job *slurmstate.Job, label string) (err error) {
	parent, tasks, _ := strings.Cut(label, "_")
	job.Tasks = nil
	if !strings.ContainsAny(tasks, "[,-%.") {
		job.ID, err = slurmstate.ParseJobID(label)
		return err
	}
	tasks, throttle, throttled := strings.Cut(strings.Trim(tasks, "[]"), "%")
	if throttled {
		job.Throttle = int32(number(throttle).Value)
	}
	// Slurm cuts a long list unless SLURM_BITSTR_LEN=0. The items before the cut are still right.
	if before, _, cut := strings.Cut(tasks, "..."); cut {
		tasks = before[:max(0, strings.LastIndexByte(before, ','))]
	}
	if job.Tasks, err = slurmstate.ParseRanges(tasks); err != nil {
		return fmt.Errorf("its array tasks: %w", err)
	}
	job.ID, err = slurmstate.ParseJobID(parent)
	return err
}

func (b *builder) timeLimit(text, partition string) slurmstate.Optional[time.Duration] {
	if text == "Partition_Limit" {
		if p := b.cluster.Partition(partition); p != nil {
			return p.MaxTime
		}
	}
	return Duration(text)
}

// firstValue returns the value of the key that a line starts with.
func firstValue(line string) string {
	_, value, _ := strings.Cut(line, "=")
	value, _, _ = strings.Cut(value, " ")
	return value
}

// size prefers TRES once a job has started, since NumNodes and NumCPUs dwindle while it completes.
func (b *builder) size(r *jobRecord, waiting bool) slurmstate.JobSize {
	tres := firstValue(r.allocated)
	if r.requested != "" && (waiting || isNothing(tres)) {
		tres = firstValue(r.requested)
	}
	size := b.sizes.of(tres, func(s string) slurmstate.JobSize { return gres.Size(b.text(s)) })
	nodes, cpus := least(field(r.size, "NumNodes=")), least(field(r.size, "NumCPUs="))
	if waiting {
		size.Nodes, size.CPUs = cmp.Or(nodes, size.Nodes), cmp.Or(cpus, size.CPUs)
	} else {
		size.Nodes, size.CPUs = cmp.Or(size.Nodes, nodes), cmp.Or(size.CPUs, cpus)
	}
	return size
}

// setGPUs takes the job's GPUs from the most trustworthy field that tells them: its nodes, JOB_GRES, TRES (which
// tracks GPUs only at some sites), and last the request in its tail.
func (b *builder) setGPUs(job *slurmstate.Job, r *jobRecord) {
	size := &job.Size
	if held := gres.TotalHeld(job.Shares); held != nil {
		size.GPUs = held
		return
	}
	if total := gres.Counts(b.word(firstValue(r.jobGRES)), 1); total != nil && !job.State.Waiting() {
		size.GPUs = total
		return
	}
	if job.State.Active() && r.jobGRES != "" {
		return
	}
	if r.garbled {
		size.GPUsUnknown = size.GPUs == nil
		return
	}
	request := gres.Request{
		PerJob: b.word(firstValue(r.perJob)), PerNode: b.word(firstValue(r.perNode)),
		PerSocket: b.word(firstValue(r.perSocket)), PerTask: b.word(firstValue(r.perTask)),
		Nodes: size.Nodes, SocketsPerNode: number(firstValue(r.sockets)).Value, Tasks: least(field(r.size, "NumTasks=")),
	}
	size.GPUs = request.Refine(size.GPUs)
	size.GPUsUnknown = size.GPUs == nil && r.sharing == "" // the tail, which has the request, is missing
	if job.State.Waiting() && r.sharing != "" {
		job.Asks = b.asks(r, request)
	}
}

func (b *builder) asks(r *jobRecord, request gres.Request) *slurmstate.Want {
	tasksPerNode, tasksPerPart, _ := strings.Cut(field(r.sockets, "NtasksPerN:B:S:C="), ":")
	sharing := cmp.Or(field(r.sharing, "Exclusive="), field(r.sharing, "OverSubscribe="))
	if field(r.size, "ReqB:S:C:T=") != "0:0:*:*" || tasksPerPart != "0:*:*" || field(r.least, "MinTmpDiskNode=") != "0" ||
		field(r.sharing, "Contiguous=") == "1" || sharing == "USER" || sharing == "MCS" {
		return nil
	}
	_, maxNodes, _ := strings.Cut(field(r.size, "NumNodes="), "-")
	layout := gres.Layout{
		Request: request, MaxNodes: number(maxNodes).Value, TasksPerNode: number(tasksPerNode).Value,
		CPUsPerTask: number(field(r.size, "CPUs/Task=")).Value, CPUsPerNode: number(firstValue(r.least)).Value,
		CPUsPerGPU: b.word(firstValue(r.cpusPerGPU)), MemoryPerGPU: b.word(firstValue(r.memoryPerGPU)),
	}
	layout.Memory.PerCPU = gres.Memory(field(r.least, "MinMemoryCPU=")).Value
	layout.Memory.PerNode = gres.Memory(field(r.least, "MinMemoryNode=")).Value
	if _, known := b.wants[layout]; !known {
		b.wants[layout] = layout.Want()
	}
	return b.wants[layout]
}
