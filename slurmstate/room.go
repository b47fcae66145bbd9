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
	// cpus are idle and outside reservations. quota is how many more MaxCPUsPerNode lets the partition take.
	cpus, quota int
	memory      MiB
	// gpus follows Node.GPUs. Those whose use is unknown are counted in.
	gpus []int
	idle bool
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
	// hypothetical marks a node imagined empty, about which nothing is in doubt.
	hypothetical bool
	// claims is in order of time.
	claims []claim
}

func (s *Snapshot) measureRooms(position map[string]int) []room {
	rooms := make([]room, len(s.Nodes))
	reservations := s.reservationsByNode(position)
	for i := range rooms {
		node := &s.Nodes[i]
		r := &rooms[i]
		*r = room{node: node, unreserved: node.UsableCPUs, grain: s.grain(node), schedulesMemory: s.schedulesMemory(node)}
		r.stock = stock{cpus: node.IdleCPUs(), quota: plenty, memory: plenty}
		r.boots = node.State.Has(NodePoweredDown, NodePoweringUp, NodePowerDownAsked)
		r.idle = node.AllocatedCPUs == 0 && node.AllocatedMemory.Value == 0
		if r.schedulesMemory {
			r.memory = node.UnallocatedMemory().Or(node.jobMemory())
		}
		for _, gpus := range node.GPUs {
			r.gpus = append(r.gpus, max(0, gpus.Total-gpus.Used.Value))
		}
		s.applyReservations(r, reservations[i])
		switch {
		case !node.State.TakesJobs():
			r.barrier = OutOfService
		case r.barrier == NoObstacle && node.Owner != "":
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
func (s *Snapshot) roomsThrough(p *pool) []room {
	rooms := make([]room, len(p.members))
	outranked := func(c claim) bool { return c.Job != nil && c.tier < p.PriorityTier }
	countsAll := p.MaxCPUsPerNode > 0 && s.countsAllJobsAgainst(p)
	for i, at := range p.members {
		r := s.survey.rooms[at]
		if countsAll {
			r.capAll(p.MaxCPUsPerNode)
		} else if p.MaxCPUsPerNode > 0 {
			r.quota = max(0, p.MaxCPUsPerNode-s.cpusHeldThrough(p, r.node))
		}
		r.claims = without(r.claims, outranked)
		rooms[i] = r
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
	rooms := slices.Clone(p.rooms())
	for i := range rooms {
		r := &rooms[i]
		r.barrier, r.claims, r.hypothetical = NoObstacle, nil, true
		r.stock = stock{cpus: r.node.UsableCPUs, quota: plenty, memory: plenty, idle: true}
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
		len(n.GPUs), len(n.Features), len(r.claims))
	key, _ = binary.Append(key, binary.LittleEndian, []bool{r.idle, r.schedulesMemory, n.AllocatedMemory.Known}) // bools always encode
	for i, gpus := range n.GPUs {
		text(gpus.Type)
		numbers(r.gpus[i], gpus.Total, gpus.Used.Or(-1))
	}
	for _, feature := range n.Features {
		text(feature)
	}
	for _, c := range r.claims {
		numbers(int(c.At.Unix()), c.cpusLeft)
	}
	return key
}
