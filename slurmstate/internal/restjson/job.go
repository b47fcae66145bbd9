package restjson

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/gres"
)

// jobRecord is a job from the controller or from accounting. Both come under "jobs", and share these keys.
type jobRecord struct {
	Number                               number `json:"job_id"`
	Name, Account, QOS, Partition, Nodes string
	Cluster                              string
	Priority                             number
	Restarts                             number   `json:"restart_cnt"`
	Exit                                 exitCode `json:"exit_code"`
	queuedJob
	queuedPaths
	accountedJob
}

// queuedJob is the keys that only the controller has.
type queuedJob struct {
	JobState        words  `json:"job_state"`
	Reason          string `json:"state_reason"`
	ReasonText      string `json:"state_description"`
	UserName        string `json:"user_name"`
	UserID          number `json:"user_id"`
	GroupName       string `json:"group_name"`
	ReservationName string `json:"resv_name"`

	ArrayNumber number `json:"array_job_id"`
	ArrayTask   number `json:"array_task_id"`
	ArrayTasks  string `json:"array_task_string"`
	Throttle    number `json:"array_max_tasks"`
	HetNumber   number `json:"het_job_id"`
	HetOffset   number `json:"het_job_offset"`

	Submitted number `json:"submit_time"`
	Eligible  number `json:"eligible_time"`
	Started   number `json:"start_time"`
	Ends      number `json:"end_time"`
	TimeLimit number `json:"time_limit"`
	Suspended number `json:"suspend_time"`
	RanBefore number `json:"pre_sus_time"`

	Dependency, Features, Licenses string
	RequiredNodes                  words `json:"required_nodes"`
	ExcludedNodes                  words `json:"excluded_nodes"`
	PlannedNodes                   words `json:"scheduled_nodes"`
	Shared                         words

	CPUs, Tasks    number
	NodeCount      number `json:"node_count"`
	SocketsPerNode number `json:"sockets_per_node"`
	Requested      string `json:"tres_req_str"`
	Allocated      string `json:"tres_alloc_str"`
	PerJob         string `json:"tres_per_job"`
	PerNode        string `json:"tres_per_node"`
	PerSocket      string `json:"tres_per_socket"`
	PerTask        string `json:"tres_per_task"`

	MaxNodes      number `json:"max_nodes"`
	TasksPerNode  number `json:"tasks_per_node"`
	TasksPerCore  number `json:"tasks_per_core"`
	Threads       number `json:"threads_per_core"`
	CPUsPerTask   number `json:"cpus_per_task"`
	CPUsPerNode   number `json:"minimum_cpus_per_node"`
	CPUsPerGPU    string `json:"cpus_per_tres"`
	MemoryPerCPU  number `json:"memory_per_cpu"`
	MemoryPerNode number `json:"memory_per_node"`
	MemoryPerGPU  string `json:"memory_per_tres"`
	Disk          number `json:"minimum_tmp_disk_per_node"`
	Contiguous    bool

	Resources  resources `json:"job_resources"`
	GRESDetail []string  `json:"gres_detail"`
}

func (r jobRecord) label() (slurmstate.SkipKind, string) {
	name := ""
	if r.Number.value != 0 {
		name = fmt.Sprint(r.Number.value)
	}
	return slurmstate.SkippedJob, name
}

func (r *jobRecord) job(cluster *slurmstate.Snapshot) (slurmstate.Job, error) {
	job := slurmstate.Job{
		Number: r.Number.uint32(), Name: r.Name, Account: r.Account, QOS: r.QOS, Partition: r.Partition,
		NodeList: r.Nodes, Priority: r.Priority.uint32(), Restarts: int32(r.Restarts.count()),
	}
	var err error
	switch {
	case job.Number > 0 && len(r.JobState) > 0:
		err = r.queuedJob.fill(&job, cluster)
	case job.Number > 0 && len(r.State.Current) > 0:
		err = r.accountedJob.fill(&job, cluster)
		job.Report = r.report(&job)
	default:
		err = errors.New("it lacks an id or a state")
	}
	if job.Reason == "None" {
		job.Reason = ""
	}
	if job.State.Ended() {
		job.Exit = r.Exit.exit()
	}
	if len(r.JobState) == 0 && job.State == slurmstate.JobFailed && job.Exit.Value == (slurmstate.Exit{}) {
		job.Exit.Known = false // 22.05's accounting gives 0 for every exit code
	}
	if partition := cluster.Partition(job.Partition); partition != nil && !job.TimeLimit.Known {
		job.TimeLimit = partition.MaxTime
	}
	return job, err
}

func (r *queuedJob) fill(job *slurmstate.Job, cluster *slurmstate.Snapshot) error {
	job.User, job.Group, job.Reservation = r.UserName, r.GroupName, r.ReservationName
	if job.User == "" && r.UserID.set { // slurmrestd's host does not know the user
		job.User = strconv.FormatInt(r.UserID.value, 10)
	}
	job.State, job.CleaningUp = jobState(r.JobState)
	job.Reason, job.Dependency = cmp.Or(r.ReasonText, r.Reason), r.Dependency
	job.Submitted, job.Eligible, job.Started, job.Ends = r.Submitted.time(), r.Eligible.time(), r.Started.time(), r.Ends.time()
	job.SuspendedAt, job.RanBefore = r.Suspended.time(), time.Duration(r.RanBefore.count())*time.Second
	job.TimeLimit, job.Throttle = r.TimeLimit.minutes(), int32(r.Throttle.count())
	job.RequiredNodes, job.ExcludedNodes = strings.Join(r.RequiredNodes, ","), strings.Join(r.ExcludedNodes, ",")
	job.PlannedNodes = strings.Join(r.PlannedNodes, ",")
	job.Features, job.Licenses, job.Exclusive = r.Features, r.Licenses, r.Shared.has("none")
	job.Oversubscribes = r.Shared.has("oversubscribe") || r.Shared.has("shared")

	var err error
	if !job.State.Waiting() {
		if job.Shares, err = r.shares(cluster); err != nil {
			return err
		}
	}
	job.Size = r.size(job)
	return identify(job, r.ArrayNumber, r.ArrayTask, r.ArrayTasks, r.HetNumber, r.HetOffset)
}

func (r *queuedJob) size(job *slurmstate.Job) slurmstate.JobSize {
	tres := r.Requested
	if !job.State.Waiting() {
		tres = cmp.Or(r.Allocated, r.Requested)
	}
	size := gres.Size(tres)
	if job.State.Waiting() {
		size.Nodes, size.CPUs = cmp.Or(r.NodeCount.count(), size.Nodes), cmp.Or(r.CPUs.count(), size.CPUs)
	} else { // the counts dwindle while a job completes
		size.Nodes, size.CPUs = cmp.Or(size.Nodes, r.NodeCount.count()), cmp.Or(size.CPUs, r.CPUs.count())
	}
	if held := gres.TotalHeld(job.Shares); held != nil {
		size.GPUs = held
		return size
	}
	request := gres.Request{
		PerJob: r.PerJob, PerNode: r.PerNode, PerSocket: r.PerSocket, PerTask: r.PerTask,
		Nodes: size.Nodes, SocketsPerNode: r.SocketsPerNode.count(), Tasks: r.Tasks.count(),
	}
	size.GPUs = request.Refine(size.GPUs)
	if job.State.Waiting() {
		job.Asks = r.asks(request)
	}
	return size
}

func (r *queuedJob) asks(request gres.Request) *slurmstate.Want {
	if r.Threads.count()+r.TasksPerCore.count()+r.SocketsPerNode.count()+r.Disk.count() > 0 ||
		r.Contiguous || r.Shared.has("user") || r.Shared.has("mcs") {
		return nil
	}
	return gres.Layout{
		Request: request, MaxNodes: r.MaxNodes.count(), TasksPerNode: r.TasksPerNode.count(),
		CPUsPerTask: cmp.Or(r.CPUsPerTask.count(), r.CPUs.count()/max(1, request.Tasks)), // 22.05 leaves it out
		CPUsPerNode: r.CPUsPerNode.count(), CPUsPerGPU: r.CPUsPerGPU, MemoryPerGPU: r.MemoryPerGPU,
		Memory: slurmstate.Memory{PerCPU: r.MemoryPerCPU.memory().Value, PerNode: r.MemoryPerNode.memory().Value},
	}.Want()
}

// jobState reads a base state followed by flags. As in scontrol, a flag stands in for the state, though here COMPLETING
// need not hide how the job ended.
func jobState(list words) (state slurmstate.JobState, cleaningUp bool) {
	state = slurmstate.JobState(list[0])
	for _, word := range list[1:] {
		if flag := slurmstate.JobState(word); state.Waiting() && flag.Waiting() || state.Active() && flag.Active() {
			state = flag
		}
	}
	return state, list.has(string(slurmstate.JobCompleting))
}

// identify works out the id that users type.
func identify(job *slurmstate.Job, array, task number, tasks string, het, offset number) (err error) {
	switch {
	case array.value > 0 && task.set:
		job.ID = slurmstate.JobID{Number: array.uint32(), Index: task.uint32(), Form: slurmstate.ArrayTask}
	case array.value > 0:
		job.ID = slurmstate.JobID{Number: array.uint32()}
		job.Tasks, err = parseTasks(tasks)
	case het.value > 0:
		job.ID = slurmstate.JobID{Number: het.uint32(), Index: offset.uint32(), Form: slurmstate.HetComponent}
	default:
		job.ID = slurmstate.JobID{Number: job.Number}
	}
	return err
}

// parseTasks reads 2-9%2. Of a list that Slurm has cut with "...", it keeps the whole entries.
func parseTasks(text string) (slurmstate.Ranges, error) {
	text, _, _ = strings.Cut(text, "%")
	if whole, cut := strings.CutSuffix(text, "..."); cut {
		text = whole[:max(0, strings.LastIndexByte(whole, ','))]
	}
	return slurmstate.ParseRanges(text)
}

// exitCode is a wait status up to v0.0.39's controller, and an object afterwards and in accounting.
type exitCode struct {
	either[number, struct {
		Status number `json:"number"`
		Code   number `json:"return_code"`
		Signal struct {
			ID    number
			OldID number `json:"signal_id"`
		}
	}]
}

func (e exitCode) exit() slurmstate.Optional[slurmstate.Exit] {
	const signalBits, codeBits = 0x7f, 0xff
	code, signal := e.object.Code, cmp.Or(e.object.Signal.ID, e.object.Signal.OldID)
	if status := cmp.Or(e.plain, e.object.Status); status.set {
		code, signal = number{value: status.value >> 8, set: true}, status
	}
	exit := slurmstate.Exit{Code: int16(code.value & codeBits), Signal: int16(signal.value & signalBits)}
	return slurmstate.Optional[slurmstate.Exit]{Value: exit, Known: code.set || signal.set}
}
