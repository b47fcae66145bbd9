package slurmstate

import (
	"cmp"
	"slices"
	"time"
)

// GPUUse is what an exporter's samples show of a cluster's GPUs at one moment. It is immutable.
type GPUUse struct {
	// At is the moment that was judged. It is zero until a read has succeeded.
	At time.Time
	// IdleAfter is how long a GPU must have done nothing to count as wasted.
	IdleAfter time.Duration
	// Failure is why the latest read failed. The rest is then from an earlier one, if any.
	Failure error
	// Exporters lists those that have series.
	Exporters []ExporterMatch

	// runs is reached only through a job's own record, so whoever may not see a job learns nothing of its GPUs.
	runs  map[runKey][]HeldGPU
	nodes map[string]nodeUse
}

// ExporterMatch says how well an exporter's labels name Slurm's nodes.
type ExporterMatch struct {
	Name  string
	Nodes int
	// Ambiguous counts those of the nodes for which two machines report.
	Ambiguous int
	// Stranger is a label that names no node, if there is one.
	Stranger string
}

// runKey tells a run from an earlier one of the same job, and from another's job with the same number.
type runKey struct {
	number uint32
	user   string
	since  int64
}

func keyOfRun(job *Job) runKey { return runKey{job.Number, job.User, job.RunningSince().Unix()} }

// RunningSince is when an active job last started or was resumed.
func (j *Job) RunningSince() time.Time {
	if j.SuspendedAt.After(j.Started) {
		return j.SuspendedAt
	}
	return j.Started
}

// nodeUse is what is known of a node, whoever is on it.
type nodeUse struct {
	reported bool
	// sizes has the memory of each whole GPU.
	sizes []MiB
	// strays work though Slurm has given them to nobody. unexplained has done so, and has not rested since.
	strays, unexplained []int
	// tenures has the times within the window in which GPUs are known to have been held.
	tenures []tenure
}

// tenure is a time in which some job held a GPU, by the exporter's number. An open one may go on.
type tenure struct {
	index    int
	from, to time.Time
	open     bool
}

// GPUState is the verdict on a held GPU.
type GPUState string

// The states. Only the last two are waste.
const (
	GPUUnknown GPUState = "unknown"
	GPUWorking GPUState = "working"
	// GPUQuiet has done nothing in a run that is too young to judge, or is suspended.
	GPUQuiet GPUState = "quiet"
	GPUIdle  GPUState = "idle"
	// GPUParked is idle, with memory held.
	GPUParked GPUState = "parked"
)

// Wasted reports whether the GPU has done nothing for long enough.
func (s GPUState) Wasted() bool { return s == GPUIdle || s == GPUParked }

// HeldGPU is one whole GPU or MIG slice of a job.
type HeldGPU struct {
	Node, Type string
	// Index is Slurm's.
	Index Optional[int]
	State GPUState
	// Utilization is the mean of the last few minutes of this run, from 0 to 100.
	Utilization        Optional[float64]
	MemoryUsed, Memory Optional[MiB]
	// IdleSince is set for one that is wasted. It may have been idle for longer.
	IdleSince time.Time

	// traced is set once IdleSince has been followed back beyond the window.
	traced bool
	// suspect marks an unknown that was wasted when last seen, or was idle in all the samples that there are.
	suspect bool
	// from is where its samples came from.
	from ExportedHost
}

// Read reports whether Prometheus is configured, and has answered at least once.
func (u *GPUUse) Read() bool { return u != nil && !u.At.IsZero() }

// MatchedNodes counts a node once for each exporter that reports for it.
func (u *GPUUse) MatchedNodes() (count int) {
	for _, exporter := range u.Exporters {
		count += exporter.Nodes
	}
	return count
}

// Failed returns the same use, marked with why it could not be read anew.
func (u *GPUUse) Failed(why error) *GPUUse {
	failed := *u
	failed.Failure = why
	return &failed
}

// Of lists the GPUs that a job holds, in the order of its nodes. It is nil without Prometheus, for a job that is not
// active, and for one that the reader may not know about. The list must not be changed.
func (u *GPUUse) Of(job *Job) []HeldGPU {
	if u == nil || !job.State.Active() || job.ID == (JobID{}) {
		return nil
	}
	if judged, found := u.runs[keyOfRun(job)]; found && (job.State == JobRunning || !slices.ContainsFunc(judged, HeldGPU.wasted)) {
		return judged
	}
	held := []HeldGPU{}
	for _, share := range gpuShares(job) {
		held = append(held, unknownGPUs(&share)...)
	}
	return held
}

func (g HeldGPU) wasted() bool { return g.State.Wasted() }

// gpuShares makes up for a record that gives no shares, where the job has one node.
func gpuShares(job *Job) []Share {
	if len(job.Shares) > 0 || job.Size.Nodes != 1 {
		return job.Shares
	}
	share := Share{Node: job.NodeList}
	for _, gpus := range job.Size.GPUs {
		share.GPUs = append(share.GPUs, HeldGPUs{Type: gpus.Type, Count: gpus.Count})
	}
	return []Share{share}
}

// mostGPUsOnNode is far above any machine, and keeps a nonsensical record from being expanded.
const mostGPUsOnNode = 1024

func unknownGPUs(share *Share) (held []HeldGPU) {
	for _, gpus := range share.GPUs {
		if gpus.Count > mostGPUsOnNode {
			continue
		}
		var indices []int
		if gpus.Indices.Len() == gpus.Count {
			indices = gpus.Indices.Ints()
		}
		for i := range gpus.Count {
			gpu := HeldGPU{Node: share.Node, Type: gpus.Type, State: GPUUnknown}
			if indices != nil {
				gpu.Index = Some(indices[i])
			}
			held = append(held, gpu)
		}
	}
	slices.SortStableFunc(held, func(a, b HeldGPU) int { return cmp.Compare(a.Index.Value, b.Index.Value) })
	return held
}

// WithGPUUse returns the same nodes and jobs with other samples.
func (s *Snapshot) WithGPUUse(use *GPUUse) *Snapshot {
	if use == s.GPUUse {
		return s
	}
	next := s.WithQueue(s.Queue)
	next.GPUUse, next.gpuSizes = use, sizeGPUs(s.Nodes, s.Site.GPUMemory, use)
	return next
}

// Reports reports whether some exporter has series for the node.
func (u *GPUUse) Reports(node string) bool { return u.on(node).reported }

func (u *GPUUse) on(node string) nodeUse {
	if u == nil {
		return nodeUse{}
	}
	return u.nodes[node]
}

// strayProblems leaves out the GPUs that a job has been given since they were judged.
func (s *Snapshot) strayProblems(node *Node) []Problem {
	strays := slices.DeleteFunc(slices.Clone(s.GPUUse.on(node.Name).strays), func(index int) bool {
		return slices.ContainsFunc(s.Queue.On(node.Name), func(t Tenant) bool {
			return !t.Job.Started.Before(s.GPUUse.At) && slices.Contains(indicesIn(t.Held()), index)
		})
	})
	if len(strays) == 0 {
		return nil
	}
	return []Problem{{Kind: ProblemStrayGPUs, Actual: Some(float64(len(strays))), Expected: Some(0.0), GPUs: RangesOf(strays).String()}}
}
