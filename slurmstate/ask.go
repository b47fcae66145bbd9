package slurmstate

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"time"
)

const (
	// leeway allows for the time that it takes to submit, and for the backfill scheduler rounding plans to the minute.
	leeway = 2 * time.Minute
	// forever is how long Slurm takes a job without a limit to run, in minutes.
	forever = 365 * 24 * 60
)

// ask is a request put to one partition for one type of GPU.
type ask struct {
	want *Want
	pool *pool
	// terms is what binds the asker there, and bar what else stops the job. doubts is what else might.
	standing *Standing
	terms    *terms
	bar      *Bar
	doubts   Doubts
	size
	// gpuTypes holds the types that count. gpuOption is the one that sbatch is told, or "" for any.
	gpuTypes  []string
	gpuOption string
	// gres is what --gres calls them.
	gres string
	// gpus is the least on each node, and total what all the nodes must add up to.
	gpus               int
	total              offer
	minNodes, maxNodes int
	minutes            int
	// untimed is set where minutes is only the partition's MaxTime.
	untimed bool
	now     time.Time
	// required and excluded hold indices into the pool's members. outside is set if a required node is not one.
	required, excluded []int
	outside            bool
	// capsTasks is set where a node runs no more tasks than the CPUs that come with its GPUs.
	capsTasks bool
	// submitted marks the ask of a job that is in the queue already.
	submitted bool
	// heldFor is the limit for which Slurm says that it waits, if any.
	heldFor          *Limit
	shunsHiddenPlans bool
}

// offer is the most that a node can take of a job that spreads. For any other job it is zero.
type offer struct{ tasks, gpus int }

func largestFirst(x, y offer) int { return cmp.Or(y.gpus-x.gpus, y.tasks-x.tasks) }

func (s *Snapshot) newAsk(st *Standing, want *Want, p *pool, now time.Time) ask {
	a := ask{want: want, pool: p, size: s.sizeOf(want, p), gpus: want.GPUs, total: offer{want.Tasks, want.TotalGPUs}, now: now}
	if want.TotalGPUs > 0 {
		a.gpus = max(1, a.gpus)
	}
	a.standing, a.terms = st, st.termsFor(p, want)
	a.excluded, _ = s.membersNamed(p, want.ExcludedNodes)
	a.required, a.outside = s.membersNamed(p, want.RequiredNodes)
	a.outside = a.outside || slices.ContainsFunc(a.required, a.excludes)
	a.minNodes = max(1, min(want.Nodes, cmp.Or(want.Tasks, plenty)), len(a.required))
	a.maxNodes = a.minNodes
	if want.Nodes == 0 && want.Spreads() {
		a.minNodes, a.maxNodes = max(a.minNodes, p.MinNodes), cmp.Or(p.MaxNodes, plenty)
	}
	// Every node runs a task, and has its part of the GPUs.
	a.maxNodes = min(a.maxNodes, cmp.Or(want.Tasks, plenty), cmp.Or(want.TotalGPUs/max(1, a.gpus), plenty))
	a.maxNodes = max(a.maxNodes, a.minNodes)
	a.capsTasks = a.cpusPerGPU > 0 && a.gpus > 0 && want.Tasks > 0 && want.Nodes != 1 && !s.isOldRelease()
	return a
}

// naming returns the ask for those types of GPU, which sbatch is told as option. Limits on a type bear on its time.
func (s *Snapshot) naming(a ask, types []string, option string) ask {
	a.gpuTypes, a.gpuOption, a.gres = types, option, s.gresOf(option)
	a.minutes, a.untimed = a.timeGiven()
	return a
}

func (s *Snapshot) membersNamed(p *pool, names []string) (members []int, others bool) {
	for _, name := range names {
		at, exists := s.survey.position[name]
		if member, found := slices.BinarySearch(p.members, at); exists && found {
			members = append(members, member)
		} else {
			others = true
		}
	}
	slices.Sort(members)
	return slices.Compact(members), others
}

func (a *ask) excludes(member int) bool {
	_, found := slices.BinarySearch(a.excluded, member)
	return found
}

func (a *ask) requires(member int) bool {
	_, found := slices.BinarySearch(a.required, member)
	return found
}

// overLimit checks the partition's own limits.
func (a *ask) overLimit() Shortage {
	p := a.pool
	maxMinutes := int(p.MaxTime.Or(Unlimited) / time.Minute)
	memory := max(a.memory.PerNode, a.memory.PerCPU*MiB(max(a.cpusPerTask, a.leastCPUs)))
	switch {
	case p.MaxMemory.PerNode > 0 && memory > p.MaxMemory.PerNode:
		return Shortage{Lack: OverMaxMemory, Need: int(memory), Have: int(p.MaxMemory.PerNode)}
	case p.MaxNodes > 0 && a.minNodes > p.MaxNodes:
		return Shortage{Lack: OverMaxNodes, Need: a.minNodes, Have: p.MaxNodes}
	case a.total.gpus > 0 && a.minNodes > a.total.gpus:
		return Shortage{Lack: MoreNodesThanGPUs, Need: a.minNodes, Have: a.total.gpus}
	case a.minNodes < p.MinNodes:
		return Shortage{Lack: UnderMinNodes, Need: a.minNodes, Have: p.MinNodes}
	case max(a.want.Time, time.Duration(a.minutes)*time.Minute) > p.MaxTime.Or(Unlimited) && !a.terms.qos.has("PartitionTimeLimit"):
		return Shortage{Lack: OverMaxTime, Need: a.minutes, Have: maxMinutes}
	case !p.up():
		return Shortage{Lack: PartitionNotUp}
	}
	return Shortage{}
}

// offer says what a node with that much left can take of the job, or the first thing that it lacks.
func (a *ask) offer(r *room, left *stock, claims []claim, start time.Time) (offer, Shortage) {
	gpus, known, suits := a.gpusOn(r, left)
	switch {
	case !suits:
		return offer{}, Shortage{Lack: LacksNodes}
	case r.barrier == OutOfService:
		return offer{}, Shortage{Lack: LacksNodesInService}
	case r.barrier != NoObstacle || a.shunsHiddenPlans && r.hiddenPlan:
		return offer{}, Shortage{Lack: LacksUnreservedNodes}
	case gpus < a.gpus && (left.cpus == 0 || left.memory == 0): // what it has is stranded
		return offer{}, Shortage{Lack: LacksGPUs, Need: a.gpus}
	case gpus < a.gpus:
		return offer{}, Shortage{Lack: LacksGPUs, Need: a.gpus, Have: known}
	case !left.idle && (a.wholeNode || a.pool.idleNodes) && !r.mayShareWhole(left):
		return offer{}, Shortage{Lack: LacksIdleNodes}
	}
	if short := a.overSockets(r, 1, a.gpus); short.Lack != LacksNothing {
		return offer{}, short
	}
	cpus, memory := a.needs(r, 1, a.gpus)
	usable := a.cpusOn(r, left, a.gpusCounted(r, known))
	switch {
	case cpus > usable:
		return offer{}, Shortage{Lack: LacksCPUs, Need: cpus, Have: usable / r.grain * r.grain}
	case memory > left.memory:
		return offer{}, Shortage{Lack: LacksMemory, Need: int(memory), Have: int(left.memory)}
	case !r.schedulesMemory && a.want.Memory.PerNode > r.node.Memory:
		return offer{}, Shortage{Lack: LacksMemory, Need: int(a.want.Memory.PerNode), Have: int(r.node.Memory)}
	}
	unclaimed := gpus
	for i := range claims {
		c := &claims[i]
		window := int((c.At.Sub(start) - leeway) / time.Minute)
		if window >= a.minutes {
			break
		}
		usable, unclaimed = min(usable, c.cpusLeft), gpus-a.gpusClaimed(r, c)
		if cpus > usable || unclaimed < a.gpus {
			return offer{}, Shortage{Lack: LacksTime, Need: a.minutes, Have: max(0, window), Claim: &c.Claim}
		}
	}
	if known < a.gpus || r.schedulesMemory && !r.node.AllocatedMemory.Known && !left.idle && !r.atBest {
		return offer{}, Shortage{Lack: LacksKnowledge}
	}
	most := a.most(r, left, usable, min(known, unclaimed))
	// A job of several nodes must find the same row of shared cores open on each, so only idle ones are sure.
	if left.lent > 0 && !r.atBest && (a.minNodes > 1 || most != a.total) {
		idle := *left
		idle.cpus, idle.lent = left.cpus-left.lent, 0
		return a.offer(r, &idle, claims, start)
	}
	return most, Shortage{}
}

// overSockets holds a whole node's job to MaxCPUsPerSocket, which bounds what it asks for and not what it is given.
func (a *ask) overSockets(r *room, tasks, gpus int) Shortage {
	if !a.wholeNode {
		return Shortage{}
	}
	if cpus, _ := a.asked(r, tasks, gpus); cpus > a.pool.socketCeiling(r.node) {
		return Shortage{Lack: LacksCPUs, Need: cpus, Have: a.pool.socketCeiling(r.node)}
	}
	return Shortage{}
}

// gpusCounted is how many of the node's GPUs bring their cores. Of a job that spreads them, only the least is sure.
func (a *ask) gpusCounted(r *room, there int) int {
	if r.atBest || a.maxNodes == 1 {
		return max(a.gpus, min(a.total.gpus, there))
	}
	return a.gpus
}

// cpusOn is how many CPUs the job can have with so many GPUs. A whole node comes with the cores that are kept for them,
// whatever MaxCPUsPerSocket says.
func (z *size) cpusOn(r *room, left *stock, gpus int) int {
	if z.wholeNode {
		return min(left.cpus, left.quota)
	}
	return r.cpusFor(left, gpus)
}

// gpusOn counts the GPUs that may be idle and those that are known to be. A node suits if it has the features and,
// where GPUs are wanted, any of the type.
func (a *ask) gpusOn(r *room, left *stock) (possible, known int, suits bool) {
	for _, feature := range a.want.Features {
		if !slices.Contains(r.node.Features, feature) || r.onlyActive && slices.Contains(r.node.InactiveFeatures, feature) {
			return 0, 0, false
		}
	}
	if a.gpus == 0 {
		return 0, 0, true
	}
	for i := range r.node.GPUs {
		if gpus := &r.node.GPUs[i]; slices.Contains(a.gpuTypes, gpus.Type) {
			suits = true
			possible += left.gpus[i]
			if gpus.Used.Known || r.atBest {
				known += left.gpus[i]
			}
		}
	}
	return possible, known, suits
}

func (a *ask) most(r *room, left *stock, cpus, gpus int) offer {
	if !a.want.Spreads() {
		return offer{}
	}
	exceeds := func(tasks, gpus int) bool {
		neededCPUs, neededMemory := a.needs(r, tasks, gpus)
		return neededCPUs > cpus || neededMemory > left.memory || a.overSockets(r, tasks, gpus).Lack != LacksNothing
	}
	if a.want.GPUs > 0 {
		gpus = a.want.GPUs
	}
	tasks := min(a.total.tasks, cpus)
	if a.capsTasks {
		// Of the job's GPUs, Slurm counts all for this node but one for each other node.
		counted := min(gpus, cmp.Or(a.want.GPUs, max(1, a.total.gpus-a.minNodes+1)))
		tasks = min(tasks, roundUp(max(a.leastCPUs, a.cpusPerTask, counted*a.cpusPerGPU), r.grain)/a.cpusPerTask)
	}
	return offer{
		tasks: sort.Search(tasks, func(n int) bool { return exceeds(n+1, a.gpus) }),
		gpus:  sort.Search(min(a.total.gpus, gpus), func(n int) bool { return exceeds(1, n+1) }),
	}
}

// tally is the nodes that can take a part of the job.
type tally struct {
	nodes int
	// required lists the offers of required nodes, and others counts the rest by offer.
	required []offer
	others   map[offer]int
}

// gather takes the required nodes, then the largest offers, until the job is placed or may have no more nodes. Where
// those with the most GPUs lack the CPUs, it trades some of them for those with the most CPUs.
func (a *ask) gather(t *tally) (nodes int, sum offer) {
	const mostMixes = 32
	nodes, sum = a.gatherMix(t, a.maxNodes)
	if sum.tasks >= a.total.tasks || a.total.gpus == 0 || nodes < a.maxNodes {
		return nodes, sum
	}
	for byGPUs := 0; byGPUs < a.maxNodes; byGPUs += ceilDiv(a.maxNodes, mostMixes) {
		if n, mix := a.gatherMix(t, byGPUs); mix.gpus >= a.total.gpus && mix.tasks > sum.tasks {
			nodes, sum = n, mix
		}
	}
	return nodes, sum
}

// gatherMix picks up to byGPUs nodes for their GPUs, and the rest for their CPUs.
func (a *ask) gatherMix(t *tally, byGPUs int) (nodes int, sum offer) {
	for _, o := range t.required {
		nodes, sum = nodes+1, offer{sum.tasks + o.tasks, sum.gpus + o.gpus}
	}
	take := func(o offer, there, most int) int {
		wanted := max(a.minNodes-nodes, ceilDiv(a.total.tasks-sum.tasks, max(1, o.tasks)), ceilDiv(a.total.gpus-sum.gpus, max(1, o.gpus)))
		n := max(0, min(wanted, there, most-nodes))
		nodes, sum = nodes+n, offer{sum.tasks + n*o.tasks, sum.gpus + n*o.gpus}
		return n
	}
	offers := slices.SortedFunc(maps.Keys(t.others), largestFirst)
	if byGPUs == a.maxNodes {
		for _, o := range offers {
			take(o, t.others[o], a.maxNodes)
		}
		return nodes, sum
	}
	left := maps.Clone(t.others)
	for _, o := range offers {
		left[o] -= take(o, left[o], byGPUs)
	}
	slices.SortStableFunc(offers, func(x, y offer) int { return y.tasks - x.tasks })
	for _, o := range offers {
		take(o, left[o], a.maxNodes)
	}
	return nodes, sum
}

// suffices reports whether the nodes can take the whole job.
func (a *ask) suffices(t *tally) bool {
	if t.nodes < a.minNodes || len(t.required) < len(a.required) {
		return false
	}
	if !a.want.Spreads() {
		return true
	}
	_, sum := a.gather(t)
	return sum.tasks >= a.total.tasks && sum.gpus >= a.total.gpus
}
