package slurmstate

import (
	"cmp"
	"slices"
	"strings"
)

// applySharing applies OverSubscribe. Slurm keeps jobs that share cores and jobs that do not on different nodes.
func (s *Snapshot) applySharing(r *room, p *pool) {
	var forced, unforced, optional bool
	for _, name := range r.node.Partitions {
		if other := s.Partition(name); other != nil {
			forced, unforced = forced || other.ForcesSharing, unforced || !other.ForcesSharing
			optional = optional || other.JobsPerCore > 1
		}
	}
	if r.node.AllocatedCPUs == 0 || !p.ForcesSharing && !forced && !optional {
		return
	}
	tenants := without(s.Queue.On(r.node.Name), func(t Tenant) bool { return t.Job.State == JobSuspended })
	complete := s.explainsUse(r.node, tenants)
	if slices.ContainsFunc(tenants, func(t Tenant) bool { return s.repels(t.Job, p, r) }) {
		r.ceiling = 0
		return
	}
	if !complete && (p.ForcesSharing && unforced || !p.ForcesSharing && forced) && r.suspects(DoubtSharedCores) {
		r.ceiling = 0
		return
	}
	if p.ForcesSharing {
		s.shareCores(r, p, tenants, complete)
	}
}

// repels reports whether a running job keeps the pool's jobs off its node.
func (s *Snapshot) repels(job *Job, p *pool, r *room) bool {
	theirs := s.Partition(job.Partition)
	switch {
	case job.Partition == p.Name: // under YES, 24.11 was seen to do either, depending on jobs on other nodes
		return job.Oversubscribes && !p.ForcesSharing && p.JobsPerCore > 1 && r.suspects(DoubtSharedCores)
	case theirs == nil: // a hidden one
		return r.suspects(DoubtSharedCores)
	case p.ForcesSharing:
		return !theirs.ForcesSharing && (!job.Oversubscribes || theirs.JobsPerCore < 2)
	case theirs.ForcesSharing && theirs.JobsPerCore == 1: // 24.11 takes that for sharing, and 26.05 does not
		return !s.Settings.isAtLeast("26") && r.suspects(DoubtSharedCores)
	case theirs.ForcesSharing || theirs.JobsPerCore < 2 || job.Oversubscribes:
		return theirs.JobsPerCore > 1
	}
	// 22.05 takes any job of a YES partition for one that shares, and 24.11 only one that asks to.
	return !s.Settings.isAtLeast("24.11") && r.suspects(DoubtSharedCores)
}

// isAtLeast goes by the release. Only slurmrestd gives settings without one, and it does so from 26.05.
func (s *Settings) isAtLeast(release string) bool {
	return s != nil && cmp.Or(s.Version, "26.05") >= release
}

// explainsUse reports whether the jobs are all that run on the node. Shared CPUs do not add up, so where jobs may be
// missing, memory must show that none is.
func (s *Snapshot) explainsUse(node *Node, tenants []Tenant) bool {
	var memory MiB
	for _, t := range tenants {
		if t.Share != nil {
			memory += t.Share.Memory.Value
		}
	}
	if len(tenants) > 0 && s.Queue.Whole() && !s.jobsLag() {
		return true
	}
	return len(tenants) > 0 && node.AllocatedMemory.Known && memory >= node.AllocatedMemory.Value && (memory > 0 || s.Queue.Whole())
}

// shareCores adds the busy CPUs that a job of a FORCE partition can have too. Slurm keeps such a partition's jobs in
// JobsPerCore rows, and a new one must fit into one row. It does not print which job is in which.
func (s *Snapshot) shareCores(r *room, p *pool, tenants []Tenant, complete bool) {
	own := without(tenants, func(t Tenant) bool { return t.Job.Partition != p.Name })
	best := r.unreserved
	for core := range r.node.CPUs / r.node.cpusPerCore() {
		holders := 0
		for _, t := range own {
			if t.holdsCore(r.node, core) || t.Share != nil && t.Share.CPUs.Value >= r.node.UsableCPUs {
				holders++
			}
		}
		if holders >= p.JobsPerCore && !r.reserves(core) {
			best -= r.node.cpusPerCore()
		}
	}
	if p.JobsPerCore == 1 && (len(r.node.Partitions) < 2 || complete && len(own) == len(tenants)) {
		best = r.cpus
	}
	otherTier := slices.ContainsFunc(tenants, func(t Tenant) bool {
		theirs := s.Partition(t.Job.Partition)
		return theirs == nil || theirs.PriorityTier != p.PriorityTier
	})
	sure := r.cpus
	if complete && !otherTier && r.node.CoresPerGPU == 0 && !s.takesTurns(p) {
		sure = max(sure, r.unreserved-lightestRow(own, p.JobsPerCore, r.node))
	}
	cpus := r.either(DoubtSharedCores, sure, max(sure, best))
	r.lent = cpus - r.cpus
	if r.lent > 0 {
		r.doubts |= DoubtSharedCores // for a job of several nodes
	}
	r.claims = slices.Clone(r.claims)
	for i := range r.claims {
		c := &r.claims[i]
		c.cpusLeft = r.either(DoubtSharedCores, c.cpusLeft, max(c.cpusLeft, c.unreserved))
	}
	r.cpus, r.ceiling = cpus, min(r.ceiling, cpus)
}

// mayShareWhole reports whether, at best, an exclusive job starts on a busy node. FORCE overrules it, if it can have
// all the GPUs.
func (r *room) mayShareWhole(left *stock) bool {
	return r.atBest && left.lent > 0 && !slices.ContainsFunc(r.node.GPUs, func(g NodeGPUs) bool { return g.Used.Value > 0 })
}

// takesTurns reports gang scheduling, under which a job that shares cores may start suspended.
func (s *Snapshot) takesTurns(p *pool) bool {
	return strings.Contains(p.PreemptMode, "GANG") || s.Settings != nil && strings.Contains(s.Settings.PreemptMode, "GANG")
}

// lightestRow is the most CPUs that the emptiest row can hold, however the jobs are dealt out.
func lightestRow(jobs []Tenant, rows int, node *Node) int {
	if len(jobs) < rows {
		return 0
	}
	sizes, total := make([]int, len(jobs)), 0
	for i, t := range jobs {
		sizes[i] = node.UsableCPUs
		if t.Share != nil {
			sizes[i] = t.Share.CPUs.Or(node.UsableCPUs)
		}
		total += sizes[i]
	}
	slices.Sort(sizes)
	most := total / max(1, rows) / node.cpusPerCore() * node.cpusPerCore()
	// Each job beyond one for each row can pair off two, and some row is left with no more than the next in size.
	if paired := 2 * (len(jobs) - rows); paired < len(jobs) {
		return min(most, sizes[paired])
	}
	return most
}
