package slurmstate

import (
	"slices"
	"time"
)

// JobState is a job's state as Slurm spells it. Unknown states are kept.
type JobState string

// The base states, then the flags that Slurm prints in their place.
const (
	JobPending     JobState = "PENDING"
	JobRunning     JobState = "RUNNING"
	JobSuspended   JobState = "SUSPENDED"
	JobCompleted   JobState = "COMPLETED"
	JobCancelled   JobState = "CANCELLED"
	JobFailed      JobState = "FAILED"
	JobTimeout     JobState = "TIMEOUT"
	JobNodeFail    JobState = "NODE_FAIL"
	JobPreempted   JobState = "PREEMPTED"
	JobBootFail    JobState = "BOOT_FAIL"
	JobDeadline    JobState = "DEADLINE"
	JobOutOfMemory JobState = "OUT_OF_MEMORY"

	JobCompleting  JobState = "COMPLETING"
	JobConfiguring JobState = "CONFIGURING"
)

// Waiting reports whether the job is in the queue.
func (s JobState) Waiting() bool {
	switch s {
	case JobPending, "REQUEUED", "REQUEUE_FED", "REQUEUE_HOLD", "SPECIAL_EXIT", "RESV_DEL_HOLD", "EXPEDITING":
		return true
	}
	return false
}

// Active reports whether the job has started and not ended, so that it holds resources.
func (s JobState) Active() bool {
	switch s {
	case JobRunning, JobSuspended, JobConfiguring, "RESIZING", "STOPPED", "SIGNALING":
		return true
	}
	return false
}

// Ended reports whether the job is over and its outcome known. A COMPLETING job has not got that far.
func (s JobState) Ended() bool {
	switch s {
	case JobCompleted, JobCancelled, JobFailed, JobTimeout, JobNodeFail, JobPreempted, JobBootFail, JobDeadline,
		JobOutOfMemory, "REVOKED":
		return true
	}
	return false
}

// FailedStates lists the ends that neither its owner nor a scheduling policy chose for a job.
func FailedStates() []JobState {
	return []JobState{JobFailed, JobOutOfMemory, JobTimeout, JobNodeFail, JobBootFail, JobDeadline}
}

// Failed reports whether the state is one of FailedStates.
func (s JobState) Failed() bool { return slices.Contains(FailedStates(), s) }

// Job is one record of the queue: a job, an array's task, an array's waiting tasks, or one heterogeneous component.
type Job struct {
	// ID is zero when the reader may not know whose job this is.
	ID JobID
	// Number is Slurm's own JobId, which differs from ID.Number for tasks and components.
	Number uint32
	// Tasks is set on the one record that stands for all of an array's tasks that have not started. Its ID is plain.
	Tasks Ranges
	// Throttle is how many of an array's tasks may run at once; 0 is no limit.
	Throttle int32
	Restarts int32

	Name, User, Group, Account, QOS string
	// Partition is a comma-separated list while a job waits in several.
	Partition   string
	Reservation string

	State JobState
	// CleaningUp is set while nodes still finish an ended job.
	CleaningUp bool
	// Reason is Slurm's code, or the sentence that replaces it, with spaces. "None" is kept as "".
	Reason     string
	Dependency string
	Priority   uint32
	Exit       Optional[Exit]

	// Started and Ends are forecasts while the job waits; Ends is the time limit's end while it runs.
	Submitted, Eligible, Started, Ends time.Time
	// SuspendedAt is when the job was last suspended or resumed, and RanBefore is how long it had run by then.
	SuspendedAt time.Time
	RanBefore   time.Duration
	// TimeLimit can be Unlimited. The partition's limit is filled in where Slurm refers to it.
	TimeLimit Optional[time.Duration]

	// Size is what the job asks for while it waits and what it got afterwards.
	Size JobSize
	// Asks is how a waiting job wants CPUs, GPUs and memory spread over nodes; jobs that ask alike share one. It is nil
	// where the record does not say, or has more to it than a Want can hold.
	Asks *Want
	// Hostlists: where it runs or ran, where it must and must not run, and where the scheduler plans it.
	NodeList, RequiredNodes, ExcludedNodes, PlannedNodes string
	Features, Licenses                                   string
	Exclusive                                            bool
	// Oversubscribes is set if it lets other jobs onto its cores, where its partition allows that.
	Oversubscribes bool
	// Shares says what the job holds on each node. It is empty where Slurm does not say, as in accounting.
	Shares []Share
	// EarlierRuns is what accounting kept of the runs before a requeue, oldest first.
	EarlierRuns []Run
	// Report is nil in the queue. It is set for a job that was looked up or recorded, where Slurm told any of it.
	Report *Report
}

// Run is one of a job's runs that is over.
type Run struct {
	State         JobState
	Started, Ends time.Time
	NodeList      string
	Size          JobSize
}

// AsRun keeps of a record what differs from run to run.
func (j *Job) AsRun() Run { return Run{j.State, j.Started, j.Ends, j.NodeList, j.Size} }

// Exit is how a job's script ended.
type Exit struct {
	Code, Signal int16
}

// JobSize is a job's resources over all its nodes.
type JobSize struct {
	Nodes, CPUs int
	Memory      Optional[MiB]
	GPUs        []GPUCount
	// GPUsUnknown is set where the record cannot tell, as in accounting that does not track GPUs.
	GPUsUnknown bool
}

// GPUCount is a number of GPUs of one type. Type "" is untyped or, in a request, any type.
type GPUCount struct {
	Type  string `json:"type"`
	Count int    `json:"count"`
}

// TotalGPUs adds up the GPUs of all types.
func (s JobSize) TotalGPUs() int {
	total := 0
	for _, g := range s.GPUs {
		total += g.Count
	}
	return total
}

// Share is what one job holds on one node. An ended job's shares have lost their GPUs and other GRES.
type Share struct {
	Node   string
	CPUs   Optional[int]
	Memory Optional[MiB]
	// CPUIDs is in Slurm's numbering (core × threads + thread), and empty where Slurm cut it or left it out.
	CPUIDs Ranges
	GPUs   []HeldGPUs
	// GRES holds every generic resource but gpu.
	GRES []HeldGRES
}

// SharesGPU reports whether the job holds shards or MPS there.
func (s *Share) SharesGPU() bool {
	return slices.ContainsFunc(s.GRES, func(g HeldGRES) bool { return SharesGPU(g.Name) })
}

// HeldGPUs is a job's whole GPUs of one type on one node. Indices is empty where Slurm does not give them.
type HeldGPUs struct {
	Type    string
	Count   int
	Indices Ranges
}

// HeldGRES is a job's part of one generic resource on one node. For shards and MPS, Indices names the GPUs.
type HeldGRES struct {
	Name, Type string
	Count      Optional[int64]
	Indices    Ranges
}

// Label is the id as squeue shows it: 61, 76_3, 74+0 or 76_[2-9]. It is empty where the id is withheld.
func (j *Job) Label() string {
	switch {
	case j.ID == JobID{}:
		return ""
	case len(j.Tasks) > 0:
		return j.ID.String() + "_[" + j.Tasks.String() + "]"
	}
	return j.ID.String()
}

// Count is how many jobs the record stands for.
func (j *Job) Count() int { return max(1, j.Tasks.Len()) }

// Matches reports whether someone who types id means this record. A plain id takes in all tasks and components.
func (j *Job) Matches(id JobID) bool {
	switch {
	case j.ID == JobID{}:
		return false
	case id.Form == PlainID:
		return j.ID.Number == id.Number || j.Number == id.Number
	case id.Form == ArrayTask && j.ID.Number == id.Number && j.Tasks.Contains(int(id.Index)):
		return true
	}
	return j.ID == id
}

// Deadline is when its time limit ends a running job, or zero if nothing does. Slurm shows a year for no limit, and a
// suspended job's clock stands still.
func (j *Job) Deadline() time.Time {
	if !j.State.Active() || j.State == JobSuspended || j.TimeLimit.Value == Unlimited {
		return time.Time{}
	}
	return j.Ends
}

// CompareDeadlines puts the jobs that nothing will end last.
func CompareDeadlines(a, b *Job) int {
	aEnd, bEnd := a.Deadline(), b.Deadline()
	if aEnd.IsZero() || bEnd.IsZero() {
		return bEnd.Compare(aEnd)
	}
	return aEnd.Compare(bEnd)
}

// RunTime leaves out time spent suspended. It is unknown for a job that never ran: Slurm gives one that was cancelled in
// the queue a start, but no nodes.
func (j *Job) RunTime(now time.Time) Optional[time.Duration] {
	end := j.Ends
	if j.State.Active() {
		end = now
	}
	neverRan := j.State.Waiting() || j.State.Ended() && j.NodeList == "" && len(j.Shares) == 0
	switch {
	case neverRan || j.Started.IsZero() || end.IsZero():
		return Optional[time.Duration]{}
	case j.SuspendedAt.Before(j.Started):
		return Some(max(0, end.Sub(j.Started)))
	case j.State == JobSuspended:
		return Some(j.RanBefore)
	}
	return Some(max(j.RanBefore, end.Sub(j.Started)-j.TimeSuspended()))
}

// SetSuspended takes in what accounting tells of a run: how long it ran, and how long it was suspended besides.
func (j *Job) SetSuspended(ran, suspended time.Duration) {
	if suspended > 0 && suspended != Unlimited && !j.Started.IsZero() {
		j.SuspendedAt, j.RanBefore = j.Started.Add(ran).Add(suspended), ran
	}
}

// TimeSuspended is how long the job had been suspended in all by SuspendedAt.
func (j *Job) TimeSuspended() time.Duration { return j.SuspendedAt.Sub(j.Started) - j.RanBefore }
