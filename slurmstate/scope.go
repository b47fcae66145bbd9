package slurmstate

import (
	"slices"
	"strings"
)

// Scope is the part of a cluster that a question, a rule or a summary is about. What is left empty does not narrow it.
type Scope struct {
	// Partitions are matched whatever their case, and GPUType as by MatchGPUType.
	Partitions []string
	GPUType    string
	// nodes is nil for all. It does not narrow jobs, as those that wait have no nodes.
	nodes map[string]bool
	// accounts is nil for all. It narrows only jobs.
	accounts map[string]bool
}

// ScopeOf returns the scope of at most one partition.
func ScopeOf(partition, gpuType string, nodes []string) Scope {
	scope := Scope{GPUType: gpuType}
	if partition != "" {
		scope.Partitions = []string{partition}
	}
	if len(nodes) > 0 {
		scope.nodes = make(map[string]bool, len(nodes))
	}
	for _, name := range nodes {
		scope.nodes[name] = true
	}
	return scope
}

// OfAccounts returns the scope with only those accounts' jobs.
func (s Scope) OfAccounts(accounts []string) Scope {
	s.accounts = make(map[string]bool, len(accounts))
	for _, name := range accounts {
		s.accounts[name] = true
	}
	return s
}

// HasJob reports whether the job is of one of the accounts and in one of the partitions, and holds or asks for the type of GPU.
func (s Scope) HasJob(job *Job) bool {
	ofType := func(g GPUCount) bool { return MatchGPUType(s.GPUType, g.Type) }
	return (s.accounts == nil || s.accounts[job.Account]) && (len(s.Partitions) == 0 || slices.ContainsFunc(s.Partitions, job.InPartition)) &&
		(s.GPUType == "" || slices.ContainsFunc(job.Size.GPUs, ofType))
}

// HasNode reports whether the node is one of those named, is in one of the partitions, and has the type of GPU.
func (s Scope) HasNode(node *Node) bool {
	inScope := func(partition string) bool { return containsFold(s.Partitions, partition) }
	ofType := func(g NodeGPUs) bool { return MatchGPUType(s.GPUType, g.Type) }
	return (s.nodes == nil || s.nodes[node.Name]) &&
		(len(s.Partitions) == 0 || slices.ContainsFunc(node.Partitions, inScope)) &&
		(s.GPUType == "" || slices.ContainsFunc(node.GPUs, ofType))
}

// Touches reports whether a reservation takes any of the snapshot's nodes that are in the scope. One without nodes, such
// as of licenses, concerns only the whole cluster.
func (s Scope) Touches(snapshot *Snapshot, r *Reservation) bool {
	whole := len(s.Partitions) == 0 && s.GPUType == "" && s.nodes == nil
	return whole || len(r.Nodes) > 0 && slices.ContainsFunc(snapshot.NodesNamed(r.Nodes), s.HasNode)
}

// InPartition reports whether the job runs in the partition or waits in it, perhaps among others.
func (j *Job) InPartition(name string) bool {
	for own := range strings.SplitSeq(j.Partition, ",") {
		if strings.EqualFold(own, name) {
			return true
		}
	}
	return false
}
