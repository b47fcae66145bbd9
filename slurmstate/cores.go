package slurmstate

import "slices"

// idleAmong bounds how many of the room's idle CPUs are on some of its cores. The bounds meet where the jobs' CPU ids
// explain all that is in use.
func (s *Snapshot) idleAmong(r *room, among func(core int) bool) (least, most int) {
	count := func(tenants []Tenant) (inside, outside int) {
		perCore := r.node.cpusPerCore()
		for core := range r.node.CPUs / perCore {
			switch {
			case r.reserves(core) || slices.ContainsFunc(tenants, func(t Tenant) bool { return t.holdsCore(r.node, core) }):
			case among(core):
				inside += perCore
			default:
				outside += perCore
			}
		}
		return inside, outside
	}
	inside, outside := count(s.Queue.On(r.node.Name))
	if inside+outside < r.cpus { // some of those jobs have ended since
		inside, outside = count(nil)
	}
	most = min(inside, r.cpus)
	return min(most, max(0, r.cpus-outside)), most
}

func (r *room) reserves(core int) bool {
	return r.reserved != nil && slices.ContainsFunc(r.reserved.by, func(res *Reservation) bool { return res.Cores[r.node.Name].Contains(core) })
}

// allKept is how many CPUs of the idle node are only for jobs with GPUs.
func (n *Node) allKept() int { return n.GPUCores.Len() * n.cpusPerCore() }

// keepCoresForGPUs applies RestrictedCoresPerGPU: a job can have the other cores, and so many of these for each GPU.
func (s *Snapshot) keepCoresForGPUs(r *room) {
	node := r.node
	least, most := s.idleAmong(r, node.GPUCores.Contains)
	r.keptPerGPU = node.CoresPerGPU * node.cpusPerCore()
	untouched := node.allKept()
	for _, gpus := range node.GPUs {
		untouched -= gpus.Used.Or(gpus.Total) * r.keptPerGPU
		if gpus.Shared > 0 { // a shard's job is not held to its part
			untouched = 0
		}
	}
	for core := 0; r.reserved != nil && core < node.CPUs; core++ {
		if r.reserves(core) && node.GPUCores.Contains(core) { // what is left may be on another GPU's socket
			untouched, r.keptPerGPU = 0, r.either(DoubtGPUCores, 0, r.keptPerGPU)
		}
	}
	if node.CoresPerGPU == 0 {
		untouched = 0
	}
	r.kept = r.either(DoubtGPUCores, most, min(most, max(least, untouched)))
	r.doubts |= DoubtGPUCores // for a job that spreads its GPUs
	r.narrowClaims(DoubtGPUCores, r.kept)
}

// narrowClaims allows for a coming reservation taking just the cores that a job can have, and none of those it cannot.
func (r *room) narrowClaims(doubt Doubts, outOfReach int) {
	r.claims = slices.Clone(r.claims)
	for i := range r.claims {
		if c := &r.claims[i]; c.cpusLeft < r.cpus {
			c.cpusLeft = r.either(doubt, max(0, c.cpusLeft-outOfReach), c.cpusLeft)
		}
	}
}

// socketCeiling is how many CPUs MaxCPUsPerSocket leaves a job of an idle node.
func (p *pool) socketCeiling(node *Node) int {
	if p.MaxCPUsPerSocket == 0 {
		return plenty
	}
	return max(1, node.Sockets) * (p.MaxCPUsPerSocket / node.cpusPerCore() * node.cpusPerCore())
}

// capSockets applies MaxCPUsPerSocket. It is meant for the partition's jobs together, but 24.11 and 26.05 were seen to
// allow each job that much.
func (s *Snapshot) capSockets(r *room, p *pool) {
	node, sockets := r.node, max(1, r.node.Sockets)
	limit, cores := p.socketCeiling(node)/sockets, max(1, node.CPUs/node.cpusPerCore()/sockets)
	held, sure, best := s.cpusHeldThrough(p, node), 0, 0
	for socket := range sockets {
		least, most := s.idleAmong(r, func(core int) bool { return core/cores == socket })
		taken := cores*node.cpusPerCore() - least
		sure += max(0, min(least, limit-min(held, taken)))
		best += min(most, limit)
	}
	sure = max(sure, min(r.cpus, limit-held)) // wherever they are
	if r.kept > 0 {
		sure = max(0, sure-r.kept)
	}
	r.ceiling = min(r.ceiling, r.either(DoubtSockets, sure, best))
	r.narrowClaims(DoubtSockets, max(0, r.cpus-r.ceiling))
}

// selectAs applies a partition's own SelectTypeParameters.
func (r *room) selectAs(p *pool) {
	r.grain = r.node.cpusPerCore()
	if holdsWord(p.SelectParameters, "SOCKET") && r.node.Sockets > 0 {
		// Slurm was seen to fill up a job's first socket only, and to hand out what other partitions leave of one.
		r.grain = r.either(DoubtSockets, max(1, r.node.UsableCPUs/r.node.Sockets), r.grain)
	}
	// Before v0.0.45 slurmrestd drops the prefix, and the word for memory with it.
	if holdsWord(p.SelectParameters, "CR_") && !holdsWord(p.SelectParameters, "MEMORY") {
		r.schedulesMemory, r.memory = false, plenty
	}
}
