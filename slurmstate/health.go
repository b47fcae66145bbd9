package slurmstate

import (
	"slices"
	"time"
)

// Thresholds say when a node's figures become a problem.
type Thresholds struct {
	// LoadWarning and LoadRed are distances from the expected load.
	LoadWarning, LoadRed float64
	// MemoryWarning and MemoryRed are percentages of memory that is free.
	MemoryWarning, MemoryRed float64
	// Grace spares a node's load and memory for this long after a job starts on it.
	Grace time.Duration
}

// DefaultThresholds returns pestat's.
func DefaultThresholds() Thresholds {
	return Thresholds{LoadWarning: 2, LoadRed: 4, MemoryWarning: 20, MemoryRed: 10, Grace: 15 * time.Minute}
}

// ProblemKind is what is wrong with a node.
type ProblemKind string

// The kinds of problem, with what a Problem's figures mean for each.
const (
	// ProblemState has no figures: the node's State and Reason say it all.
	ProblemState ProblemKind = "state"
	// ProblemHighLoad and ProblemLowLoad set the load against the nearer end of the expected band.
	ProblemHighLoad ProblemKind = "high_load"
	ProblemLowLoad  ProblemKind = "low_load"
	// ProblemLowMemory sets the percentage of memory that is free against the threshold that it is under.
	ProblemLowMemory ProblemKind = "low_memory"
	// ProblemOversubscribed sets the number of running jobs against the allocated CPUs.
	ProblemOversubscribed ProblemKind = "oversubscribed"
	// ProblemPartlyUsed, a multi-node job on a node with CPUs to spare, sets the allocated CPUs against the usable.
	ProblemPartlyUsed ProblemKind = "partly_used"
	// ProblemStrayGPUs counts the GPUs that work though Slurm has given them to nobody.
	ProblemStrayGPUs ProblemKind = "unallocated_gpu_use"
)

// Problem is one finding about a node. One that is not Red is a warning.
type Problem struct {
	Kind     ProblemKind       `json:"kind"`
	Red      bool              `json:"red"`
	Actual   Optional[float64] `json:"actual"`
	Expected Optional[float64] `json:"expected"`
	// GPUs lists the exporter's numbers for stray GPUs, as 0-1,3.
	GPUs string `json:"gpus,omitempty"`
}

// OutOfService reports whether the node is down, drained, failing or in maintenance, rather than briefly busy,
// reserved or saving power.
func (s NodeState) OutOfService() bool {
	return s.Failed() || s.Has(NodeUnknown, NodeDrain, NodeMaintenance)
}

// Failed reports whether the node is down, failing or silent.
func (s NodeState) Failed() bool {
	return s.Has(NodeDown, NodeError, NodeFail, NodeInvalid) || s.Silent()
}

// Problems lists what pestat would flag about a node, its state first, except that it is reserved or powering up.
// Figures that Slurm does not give raise nothing.
func (s *Snapshot) Problems(node *Node, t Thresholds, now time.Time) []Problem {
	var problems []Problem
	if node.State.OutOfService() || node.State.Has(NodeCompleting, NodeRebootIssued) {
		problems = append(problems, Problem{Kind: ProblemState, Red: true})
	}
	// A node that is off or silent keeps the figures that it last reported.
	reporting := !node.State.Has(NodeDown, NodeNotResponding, NodeUnknown, NodeFuture, NodePoweredDown, NodePoweringUp)
	if reporting && !s.settling(node, t.Grace, now) {
		load := loadProblems(node, t)
		overloaded := len(load) > 0 && load[0].Kind == ProblemHighLoad
		problems = append(append(problems, load...), memoryProblems(node, t, overloaded)...)
	}
	return append(append(problems, s.strayProblems(node)...), s.placementProblems(node)...)
}

// settling reports whether a job started on the node too recently for its load and memory to mean anything.
func (s *Snapshot) settling(node *Node, grace time.Duration, now time.Time) bool {
	if grace <= 0 {
		return false
	}
	unexplained := node.AllocatedCPUs
	for _, tenant := range s.Queue.On(node.Name) {
		if now.Sub(tenant.Job.Started) < grace {
			return true
		}
		if tenant.Share == nil {
			unexplained = 0
		} else {
			unexplained -= tenant.Share.CPUs.Or(node.AllocatedCPUs)
		}
	}
	// CPUs that no listed job holds belong to one that started after the jobs were read.
	return unexplained > 0 && s.Queue.Coverage == AllJobs && s.jobsLag() && now.Sub(s.Queue.At) < grace
}

// jobsLag reports whether jobs may have come or gone between the read of the jobs and that of the nodes.
func (s *Snapshot) jobsLag() bool { return s.Live && s.NodesAt.Sub(s.Queue.At) > time.Second }

// loadProblems expects a load between one for each allocated core and one for each allocated CPU. GPU jobs may keep
// only one CPU busy for each GPU, which lowers the band's start and leaves its end alone.
func loadProblems(node *Node, t Thresholds) []Problem {
	if !node.Load.Known {
		return nil
	}
	threads := max(1, node.ThreadsPerCore)
	if node.CPUs == node.Sockets*node.CoresPerSocket {
		threads = 1 // this site counts cores as CPUs
	}
	most := float64(node.AllocatedCPUs)
	least := most / float64(threads)
	busyGPUs := 0
	for _, gpus := range node.GPUs {
		busyGPUs += gpus.Used.Or(1)
	}
	if busyGPUs > 0 {
		least = min(least, float64(busyGPUs))
	}
	switch load := node.Load.Value; {
	case load-most > min(t.LoadWarning, t.LoadRed):
		return []Problem{{Kind: ProblemHighLoad, Red: load-most > t.LoadRed, Actual: node.Load, Expected: Some(most)}}
	case least-load > min(t.LoadWarning, t.LoadRed):
		return []Problem{{Kind: ProblemLowLoad, Red: least-load > t.LoadRed, Actual: node.Load, Expected: Some(least)}}
	}
	return nil
}

// memoryProblems allows for the page cache, which Slurm's free memory counts as used. Little free memory is no finding
// on a node without jobs, or where jobs were given what is in use. Otherwise it may still be cache, so it is red only
// with a second sign: an overload, or jobs whose memory Slurm does not bound.
func memoryProblems(node *Node, t Thresholds, overloaded bool) []Problem {
	if !node.FreeMemory.Known || node.AllocatedCPUs == 0 || node.Memory <= 1 {
		return nil
	}
	if node.Memory-node.FreeMemory.Value <= node.AllocatedMemory.Value+node.SystemMemory {
		return nil
	}
	free := 100 * float64(node.FreeMemory.Value) / float64(node.Memory)
	switch {
	case free < t.MemoryRed && (overloaded || node.AllocatedMemory.Value == 0):
		return []Problem{{Kind: ProblemLowMemory, Red: true, Actual: Some(free), Expected: Some(t.MemoryRed)}}
	case free < max(t.MemoryWarning, t.MemoryRed):
		return []Problem{{Kind: ProblemLowMemory, Actual: Some(free), Expected: Some(max(t.MemoryWarning, t.MemoryRed))}}
	}
	return nil
}

func (s *Snapshot) placementProblems(node *Node) []Problem {
	if node.AllocatedCPUs == 0 {
		return nil
	}
	tenants := s.Queue.On(node.Name)
	running, spread := 0, false
	for _, tenant := range tenants {
		if tenant.Job.State != JobSuspended {
			running++
			spread = spread || tenant.Job.Size.Nodes > 1
		}
	}
	allocated := Some(float64(node.AllocatedCPUs))
	switch {
	case running > node.AllocatedCPUs && (!s.jobsLag() || shareCPUs(tenants)):
		return []Problem{{Kind: ProblemOversubscribed, Red: true, Actual: Some(float64(running)), Expected: allocated}}
	case spread && node.IdleCPUs() > 0:
		return []Problem{{Kind: ProblemPartlyUsed, Actual: allocated, Expected: Some(float64(node.UsableCPUs))}}
	}
	return nil
}

// shareCPUs reports whether two running jobs start at the same CPU, which jobs that have merely ended since cannot explain.
func shareCPUs(tenants []Tenant) bool {
	var firsts []int
	for _, tenant := range tenants {
		if tenant.Job.State != JobSuspended && tenant.Share != nil && len(tenant.Share.CPUIDs) > 0 {
			firsts = append(firsts, int(tenant.Share.CPUIDs[0].First))
		}
	}
	slices.Sort(firsts)
	return len(slices.Compact(firsts)) < len(firsts)
}
