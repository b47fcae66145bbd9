package slurmstate

// Lack is what keeps a request from starting.
type Lack uint8

// The lacks, in the order in which they are looked for. A later one means that the request came closer.
const (
	LacksNothing Lack = iota
	// LacksPartition: no partition that may be used has the name, or all the required nodes.
	LacksPartition
	// LacksNodes: too few nodes have the features and the type of GPU.
	LacksNodes
	LacksNodesInService
	LacksUnreservedNodes
	LacksGPUs
	LacksIdleNodes
	LacksCPUs
	LacksMemory
	// LacksTime: the job would run into a Claim.
	LacksTime
	// LacksKnowledge: there may be room, and the Verdict's Doubts say why that is not sure.
	LacksKnowledge

	// MoreNodesThanGPUs: Slurm refuses a job that could not have a GPU on each node.
	MoreNodesThanGPUs

	// The partition's own limits.
	OverMaxMemory
	OverMaxNodes
	UnderMinNodes
	OverMaxTime
	PartitionNotUp
)

// Shortage is a lack with its figures: counts, MiB for memory and minutes for time.
type Shortage struct {
	Lack Lack
	// Need and Have are for each node, unless InAll is set. With several nodes, Have is what enough of them reach.
	Need, Have int
	InAll      bool
	// ByGPUs is set where the CPUs are there, but tasks may use only those that come with the job's GPUs.
	ByGPUs bool
	// Suiting is how many nodes lack nothing, where that is too few.
	Suiting int
	// Claim is set for LacksTime.
	Claim *Claim
}
