package slurmstate

import (
	"encoding/binary"
	"math"
	"slices"
)

// Obstacle is why nothing more can start on a node.
type Obstacle uint8

// The obstacles. The first two make idle GPUs unavailable, the next two reserved, and the last two stranded.
const (
	NoObstacle Obstacle = iota
	OutOfService
	NoPartitionUp
	InReservation
	HeldForUser
	NoCPUsLeft
	NoMemoryLeft
)

// plenty stands for memory that no job waits for, and for CPUs under no limit.
const plenty = math.MaxInt32

// stock is what is left of a node at some moment.
type stock struct {
	// cpus are outside reservations, and idle or open to sharing. quota is how many more MaxCPUsPerNode lets the
	// partition take.
	cpus, quota int
	// kept is how many of cpus are only for jobs with GPUs, and lent how many other jobs hold as well.
	kept, lent int
	// ceiling is a bound that turns on where the node's jobs sit, and so is known to rise only when all have ended.
	ceiling int
	memory  MiB
	// gpus follows Node.GPUs. Those whose use is unknown are counted in.
	gpus []int
	idle bool
}

// cpusFor is how many CPUs a job with so many GPUs can have.
func (r *room) cpusFor(left *stock, gpus int) int {
	return max(0, min(left.cpus-max(0, left.kept-gpus*r.keptPerGPU), left.quota, left.ceiling))
}

// room is a node as a new job meets it.
type room struct {
	node *Node
	stock
	// barrier is an obstacle that no job's end lifts.
	barrier Obstacle
	// unreserved is how many of its CPUs are outside present reservations, busy or not.
	unreserved int
	// grain is how many CPUs Slurm gives out at a time.
	grain           int
	schedulesMemory bool
	boots           bool
	// keptPerGPU is how many of the kept CPUs come with each GPU.
	keptPerGPU int
	// reserved is nil where no present reservation has any of the node.
	reserved *reserved
	// inside is set where the job is in a reservation, so that it gets what that reservation's jobs give back.
	inside bool
	// onlyActive keeps the node's inactive features from jobs.
	onlyActive bool
	// hiddenPlan is set if backfill keeps the node for a job that is not listed.
	hiddenPlan bool
	// doubts is why the room may be larger than is sure. atBest marks one that is measured as if it were.
	doubts Doubts
	atBest bool
	// claims is in order of time.
	claims []claim
}

func (s *Snapshot) measureRooms(position map[string]int, atBest bool) []room {
	rooms := make([]room, len(s.Nodes))
	reservations := s.reservationsByNode(position)
	for i := range rooms {
		node := &s.Nodes[i]
		r := &rooms[i]
		*r = room{node: node, unreserved: node.UsableCPUs, grain: s.grain(node), schedulesMemory: s.schedulesMemory(node), atBest: atBest}
		r.stock = stock{cpus: node.IdleCPUs(), quota: plenty, ceiling: plenty, memory: plenty}
		r.inside = s.within != nil
		r.boots = node.State.Has(NodePoweredDown, NodePoweringUp, NodePowerDownAsked)
		r.idle = node.AllocatedCPUs == 0 && node.AllocatedMemory.Value == 0
		if r.schedulesMemory {
			r.memory = node.UnallocatedMemory().Or(node.jobMemory())
		}
		for _, gpus := range node.GPUs {
			r.gpus = append(r.gpus, max(0, gpus.Total-gpus.Used.Value))
		}
		if !node.AllocatedMemory.Known || slices.ContainsFunc(node.GPUs, func(g NodeGPUs) bool { return !g.Used.Known }) {
			r.doubts |= DoubtUse
		}
		// Where no plugin can make a feature active, Slurm refuses a job that asks for it.
		if len(node.InactiveFeatures) > 0 && (s.Settings != nil && !s.Settings.ChangesFeatures || r.suspects(DoubtInactiveFeature)) {
			r.onlyActive = true
		}
		r.hiddenPlan = node.State.Has(NodePlanned) && s.Queue.Coverage == OwnJobs
		s.applyReservations(r, reservations[i])
		if len(node.GPUCores) > 0 {
			s.keepCoresForGPUs(r)
		}
		switch {
		case !node.State.TakesJobs():
			r.barrier = OutOfService
		case r.barrier == NoObstacle && (node.Owner != "" || node.Labelled && r.suspects(DoubtLabel)):
			r.barrier = HeldForUser
		}
	}
	s.applyPlans(rooms, position)
	return rooms
}

// jobMemory is the most memory that jobs can have.
func (n *Node) jobMemory() MiB { return max(0, n.Memory-n.SystemMemory) }

// cpusPerCore is 1 at sites that count cores as CPUs, however many threads those have.
func (n *Node) cpusPerCore() int {
	if cores := n.Sockets * n.CoresPerSocket; cores > 0 {
		return max(1, n.CPUs/cores)
	}
	return max(1, n.ThreadsPerCore)
}

func (s *Snapshot) grain(node *Node) int {
	if s.selects("SOCKET") && node.Sockets > 0 {
		return max(1, node.UsableCPUs/node.Sockets)
	}
	return node.cpusPerCore()
}

// roomsThrough gives the pool's nodes as its own jobs meet them.
func (s *Snapshot) roomsThrough(p *pool, all []room) []room {
	rooms := make([]room, len(p.members))
	outranked := func(c claim) bool { return c.Job != nil && c.tier < p.PriorityTier }
	countsAll := p.MaxCPUsPerNode > 0 && s.countsAllJobsAgainst(p)
	shares := slices.ContainsFunc(s.Partitions, func(p Partition) bool { return p.JobsPerCore > 0 })
	for i, at := range p.members {
		rooms[i] = all[at]
		r := &rooms[i]
		if countsAll {
			r.capAll(p.MaxCPUsPerNode)
		} else if p.MaxCPUsPerNode > 0 {
			r.quota = max(0, p.MaxCPUsPerNode-s.cpusHeldThrough(p, r.node))
		}
		r.claims = without(r.claims, outranked)
		if len(p.SelectParameters) > 0 {
			r.selectAs(p)
		}
		if p.MaxCPUsPerSocket > 0 {
			s.capSockets(r, p)
		}
		if shares {
			s.applySharing(r, p)
		}
	}
	return rooms
}

// capAll counts against the limit every CPU that a job cannot have: those in use, and those reserved now or ahead.
func (r *room) capAll(limit int) {
	beyond := max(0, r.node.CPUs-limit)
	r.quota, r.claims = max(0, r.cpus-beyond), slices.Clone(r.claims)
	for i := range r.claims {
		r.claims[i].cpusLeft = max(0, r.claims[i].cpusLeft-beyond)
	}
}

// countsAllJobsAgainst reports whether MaxCPUsPerNode takes in the CPUs of other partitions' jobs too. Slurm 24.11 does
// that while the partition runs no job of its own. 22.05 and 26.05 do not; the releases between are taken to.
func (s *Snapshot) countsAllJobsAgainst(p *pool) bool {
	if s.Settings == nil || s.Settings.Version < "23" || s.Settings.Version >= "26" {
		return false
	}
	for i := range s.Queue.Jobs {
		if job := &s.Queue.Jobs[i]; job.Partition == p.Name && job.State == JobRunning {
			return false
		}
	}
	return true
}

// cpusHeldThrough counts the node's CPUs that the pool's jobs hold. Any that no known job explains may be theirs.
func (s *Snapshot) cpusHeldThrough(p *pool, node *Node) int {
	held := node.AllocatedCPUs
	for _, tenant := range s.Queue.On(node.Name) {
		if tenant.Share != nil && tenant.Job.Partition != p.Name && tenant.Job.State != JobSuspended {
			held -= tenant.Share.CPUs.Value
		}
	}
	return max(0, held)
}

// emptiedRooms gives the pool's nodes as if all were idle and in service.
func emptiedRooms(p *pool) []room {
	rooms := slices.Clone(p.bestRooms())
	for i := range rooms {
		r := &rooms[i]
		r.barrier, r.claims, r.atBest, r.doubts, r.hiddenPlan = NoObstacle, nil, true, 0, false
		r.stock = stock{
			cpus: r.node.UsableCPUs, kept: r.node.allKept(), quota: plenty, ceiling: p.socketCeiling(r.node), memory: plenty, idle: true,
		}
		if p.MaxCPUsPerNode > 0 {
			r.quota = p.MaxCPUsPerNode
		}
		if r.schedulesMemory {
			r.memory = r.node.jobMemory()
		}
		for _, gpus := range r.node.GPUs {
			r.gpus = append(r.gpus, gpus.Total)
		}
	}
	return rooms
}

// grouping sorts a pool's rooms into groups that any request would judge alike, so that each is judged once.
type grouping struct {
	groups []group
	// of gives each member's group.
	of []int
}

type group struct {
	room
	size int
}

func groupRooms(rooms []room) grouping {
	g := grouping{of: make([]int, len(rooms))}
	known := map[string]int{}
	var key []byte
	for i := range rooms {
		key = rooms[i].appendLikeness(key[:0])
		at, found := known[string(key)]
		if !found {
			at = len(g.groups)
			known[string(key)], g.groups = at, append(g.groups, group{room: rooms[i]})
		}
		g.of[i] = at
		g.groups[at].size++
	}
	return g
}

// appendLikeness writes everything that ask.offer reads of a room.
func (r *room) appendLikeness(key []byte) []byte {
	numbers := func(values ...int) {
		for _, v := range values {
			key = binary.AppendVarint(key, int64(v))
		}
	}
	text := func(s string) { key = append(append(key, s...), 0) }
	n := r.node
	numbers(int(r.barrier), r.cpus, r.quota, int(r.memory), r.grain, n.cpusPerCore(), n.UsableCPUs, int(n.jobMemory()),
		r.kept, r.keptPerGPU, r.lent, r.ceiling, int(r.doubts), len(n.GPUs), len(n.Features), len(n.InactiveFeatures), len(r.claims))
	key, _ = binary.Append(key, binary.LittleEndian, []bool{r.idle, r.schedulesMemory, n.AllocatedMemory.Known, r.hiddenPlan}) // bools always encode
	for i, gpus := range n.GPUs {
		text(gpus.Type)
		numbers(r.gpus[i], gpus.Total, gpus.Used.Or(-1))
	}
	for _, feature := range n.Features {
		text(feature)
	}
	for _, feature := range n.InactiveFeatures {
		text(feature)
	}
	for _, c := range r.claims {
		numbers(int(c.At.Unix()), c.cpusLeft, len(c.gpus))
		numbers(c.gpus...)
	}
	return key
}
