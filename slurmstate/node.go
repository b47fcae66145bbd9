package slurmstate

import (
	"slices"
	"time"
)

// Node is one compute node.
type Node struct {
	Name string
	// Address is NodeAddr, by which the node is reached. Name may be any label.
	Address string
	State   NodeState
	// Reason is why an administrator or Slurm took the node out of service.
	Reason   string
	ReasonBy string
	ReasonAt time.Time
	// Owner is the one user whose jobs may start here, after --exclusive=user.
	Owner string
	// Labelled is set while only jobs with one MCS label may start here. The label can be a person's name, and is not kept.
	Labelled   bool
	Partitions []string
	// Features is all that it can have. InactiveFeatures is those of them that it does not have now.
	Features, InactiveFeatures []string
	// Topology is its place in the network, where Slurm prints one.
	Topology string

	Sockets, CoresPerSocket, ThreadsPerCore int
	// CPUs counts all of them; UsableCPUs leaves out specialised cores.
	CPUs, UsableCPUs, AllocatedCPUs int
	// Load is the five-minute load average.
	Load Optional[float64]

	// Memory is RealMemory, of which SystemMemory (MemSpecLimit) is kept from jobs.
	Memory, SystemMemory MiB
	AllocatedMemory      Optional[MiB]
	// FreeMemory is the operating system's figure. It counts page cache as used and is no guide to scheduling.
	FreeMemory Optional[MiB]
	TmpDisk    Optional[MiB]

	GPUs []NodeGPUs
	// GPUCores is the ids of the cores that are kept for jobs with GPUs, which get CoresPerGPU of them with each.
	GPUCores    Ranges
	CoresPerGPU int
	// GRES holds every generic resource but gpu: shard, mps, mic and the like.
	GRES []NodeGRES
}

// NodeGPUs is a node's GPUs of one type. An untyped GPU has type "".
type NodeGPUs struct {
	Type  string
	Total int
	// Used counts those allocated whole and those that hold shards or MPS.
	Used Optional[int]
	// Shared is the part of Used that holds shards or MPS.
	Shared int
}

// NodeGRES is a node's stock of one generic resource.
type NodeGRES struct {
	Name  string          `json:"name"`
	Type  string          `json:"type"`
	Total int64           `json:"total"`
	Used  Optional[int64] `json:"used"`
	// Free is Total less Used and, for shards and MPS, less what sits on GPUs that are allocated whole.
	Free Optional[int64] `json:"free"`
}

// SharesGPU reports whether a generic resource of that name is a part of a GPU.
func SharesGPU(name string) bool { return name == "shard" || name == "mps" }

// SetActiveFeatures works out InactiveFeatures. An empty list is taken as left out, since Slurm fills it in by itself.
func (n *Node) SetActiveFeatures(active []string) {
	for _, feature := range n.Features {
		if len(active) > 0 && !slices.Contains(active, feature) {
			n.InactiveFeatures = append(n.InactiveFeatures, feature)
		}
	}
}

// IdleCPUs is how many CPUs no job holds, whether or not the node takes jobs.
func (n *Node) IdleCPUs() int { return max(0, n.UsableCPUs-n.AllocatedCPUs) }

// SpareCPUs splits those that no job holds as sinfo does: idle, or other where they are not open to jobs.
func (n *Node) SpareCPUs() (idle, other int) {
	if n.InService() {
		idle = n.IdleCPUs()
	}
	return idle, max(0, n.CPUs-n.AllocatedCPUs-idle)
}

// InService reports whether the node is installed, and is not down, drained or in maintenance.
func (n *Node) InService() bool { return !n.State.OutOfService() && !n.State.Has(NodeFuture) }

// UnallocatedMemory is how much memory no job holds.
func (n *Node) UnallocatedMemory() Optional[MiB] {
	if !n.AllocatedMemory.Known {
		return Optional[MiB]{}
	}
	return Some(max(0, n.Memory-n.SystemMemory-n.AllocatedMemory.Value))
}

// NodeFlag is one word of a node's state, spelt as Slurm 21.08 and later print it. Unknown words are kept.
type NodeFlag string

// The base states, then the flags that bear on scheduling.
const (
	NodeIdle      NodeFlag = "IDLE"
	NodeMixed     NodeFlag = "MIXED"
	NodeAllocated NodeFlag = "ALLOCATED"
	NodeDown      NodeFlag = "DOWN"
	NodeError     NodeFlag = "ERROR"
	NodeFuture    NodeFlag = "FUTURE"
	NodeUnknown   NodeFlag = "UNKNOWN"

	NodeDrain           NodeFlag = "DRAIN"
	NodeFail            NodeFlag = "FAIL"
	NodeNotResponding   NodeFlag = "NOT_RESPONDING"
	NodeInvalid         NodeFlag = "INVALID_REG"
	NodeMaintenance     NodeFlag = "MAINTENANCE"
	NodeReserved        NodeFlag = "RESERVED"
	NodeCompleting      NodeFlag = "COMPLETING"
	NodePlanned         NodeFlag = "PLANNED"
	NodeBlocked         NodeFlag = "BLOCKED"
	NodePoweredDown     NodeFlag = "POWERED_DOWN"
	NodePoweringUp      NodeFlag = "POWERING_UP"
	NodePoweringDown    NodeFlag = "POWERING_DOWN"
	NodePowerDownAsked  NodeFlag = "POWER_DOWN"
	NodeRebootRequested NodeFlag = "REBOOT_REQUESTED"
	NodeRebootIssued    NodeFlag = "REBOOT_ISSUED"
	NodePerfCounters    NodeFlag = "PERFCTRS"
)

// NodeState is a base state followed by flags.
type NodeState []NodeFlag

// Has reports whether the state holds any of the flags.
func (s NodeState) Has(flags ...NodeFlag) bool {
	return slices.ContainsFunc(s, func(f NodeFlag) bool { return slices.Contains(flags, f) })
}

// TakesJobs reports whether the state lets a new job start, reservations and resources aside.
func (s NodeState) TakesJobs() bool {
	return !s.OutOfService() && !s.Has(NodeFuture, NodeCompleting, NodeBlocked, NodePoweringDown, NodeRebootIssued, NodePerfCounters)
}

// Silent reports whether the node fails to respond. One that is on its way up or down is not expected to, while one
// that is marked so when it is off is never woken.
func (s NodeState) Silent() bool {
	return s.Has(NodeNotResponding) && !s.Has(NodePoweringUp, NodePoweringDown)
}
