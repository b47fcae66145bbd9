package slurmstate

import (
	"slices"
	"strings"
)

// GPUClasses counts GPUs by class. Each GPU is in the first of unknown, used, unavailable, reserved, stranded and
// free that holds, so the classes add up to Total.
type GPUClasses struct {
	Total       int `json:"total"`
	Used        int `json:"used"`
	Free        int `json:"free"`
	Stranded    int `json:"stranded"`
	Reserved    int `json:"reserved"`
	Unavailable int `json:"unavailable"`
	Unknown     int `json:"unknown"`
}

// Add adds other's counts.
func (c *GPUClasses) Add(other GPUClasses) {
	c.Total += other.Total
	c.Used += other.Used
	c.Free += other.Free
	c.Stranded += other.Stranded
	c.Reserved += other.Reserved
	c.Unavailable += other.Unavailable
	c.Unknown += other.Unknown
}

// TypedGPUs is the GPUs of one type, by class.
type TypedGPUs struct {
	Type string `json:"type"`
	GPUClasses
}

// Availability is what a new job could get of one node.
type Availability struct {
	Node *Node
	// FreeCPUs and FreeMemory are 0 on a node that is unavailable or reserved.
	FreeCPUs   int
	FreeMemory Optional[MiB]
	// GPUs has one entry for each of Node.GPUs.
	GPUs []TypedGPUs
	// Restricted is set where only partitions closed to this bot's users reach the node.
	Restricted bool
}

// Availability classes every node's resources, in the order of Nodes. With a partition's name it covers only that
// partition's nodes, as reached through it. Callers must not change the result.
func (s *Snapshot) Availability(partition string) []Availability {
	all := make([]Availability, 0, len(s.Nodes))
	for i := range s.Nodes {
		node := &s.Nodes[i]
		if partition != "" && !containsFold(node.Partitions, partition) {
			continue
		}
		a := Availability{Node: node, FreeMemory: Some[MiB](0)}
		unavailable, reserved := !node.State.TakesJobs(), node.State.Has(NodeReserved) || node.Owner != ""
		if !unavailable && !reserved {
			a.FreeCPUs, a.FreeMemory = node.IdleCPUs(), node.UnallocatedMemory()
		}
		for _, gpus := range node.GPUs {
			c := GPUClasses{Total: gpus.Total, Used: gpus.Used.Value}
			idle := c.Total - c.Used
			switch {
			case !gpus.Used.Known:
				c.Unknown = idle
			case unavailable:
				c.Unavailable = idle
			case reserved:
				c.Reserved = idle
			case a.FreeCPUs == 0 || a.FreeMemory == Some[MiB](0):
				c.Stranded = idle
			default:
				c.Free = idle
			}
			a.GPUs = append(a.GPUs, TypedGPUs{gpus.Type, c})
		}
		all = append(all, a)
	}
	return all
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}
