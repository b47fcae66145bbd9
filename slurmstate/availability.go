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
	// FreeCPUs is 0 wherever there is an Obstacle. FreeMemory is 0 on a node that is unavailable or reserved, and
	// unknown where Slurm does not schedule memory.
	FreeCPUs   int
	FreeMemory Optional[MiB]
	// CPUsWithGPUs is FreeCPUs for a job that takes the free GPUs. It is more where cores are kept for them.
	CPUsWithGPUs int
	// GPUs has one entry for each of Node.GPUs.
	GPUs []TypedGPUs
	// Restricted is set where only partitions closed to this bot's users reach the node, and none was named.
	Restricted bool
	// Barred is set, by Standing.Reach, where no partition that reaches the node takes the asker's jobs.
	Barred bool
	// Unsure names the partition through which it is reached, if that may not admit this bot's users.
	Unsure string
	// Obstacle is why no job can start here, if none can.
	Obstacle   Obstacle
	Conditions Conditions
	// Preemptible is the used GPUs whose jobs would give way to one from a partition of a higher tier.
	Preemptible []GPUCount
}

// GPUsOf adds up the node's GPUs of those types.
func (a *Availability) GPUsOf(types []string) (sum GPUClasses) {
	for _, typed := range a.GPUs {
		if slices.Contains(types, typed.Type) {
			sum.Add(typed.GPUClasses)
		}
	}
	return sum
}

// Conditions is what a job must accept to get a node's free resources. The zero Conditions asks nothing.
type Conditions struct {
	// Until is what takes the node sooner than the partition's time limit could run out.
	Until Claim
	// LowMemory and LowCPUs are set where the smallest job's defaults come to more than is free.
	LowMemory, LowCPUs bool
	Boots              bool
	// OnlyFor is the partition through which the node is reached, where that is restricted.
	OnlyFor *Partition
}

// Availability classes every node's resources, in the order of Nodes. With a partition's name it covers only that
// partition's nodes, as reached through it. Callers must not change the result.
func (s *Snapshot) Availability(partition string) []Availability {
	v := s.surveyed()
	if partition == "" {
		return v.availability()
	}
	if p := v.pool(partition); p != nil {
		return p.availability()
	}
	return nil
}

// AvailabilityOf is one node's entry of Availability(""). The node must be one of the snapshot's.
func (s *Snapshot) AvailabilityOf(node *Node) Availability {
	v := s.surveyed()
	return v.availability()[v.position[node.Name]]
}

// classifyThrough takes each node as reached through the partition that serves a job best. Node is nil where none has it.
func (s *Snapshot) classifyThrough(pools []*pool) []Availability {
	all := make([]Availability, len(s.Nodes))
	for _, p := range pools {
		for i, a := range p.availability() {
			a.Restricted = p.closed && p.up()
			if p.doubts()&(DoubtAccess|DoubtSubmitHost) != 0 {
				a.Unsure = p.Name
			}
			if best := &all[p.members[i]]; best.Node == nil || a.betterThan(best) {
				*best = a
			}
		}
	}
	return all
}

func (s *Snapshot) classifyAll() []Availability {
	all := s.classifyThrough(s.survey.pools)
	nowhere := &pool{Partition: Partition{State: PartitionInactive}}
	for i := range all {
		if all[i].Node == nil {
			all[i] = s.classify(&s.survey.rooms[i], nowhere)
		}
	}
	return all
}

func (a *Availability) betterThan(b *Availability) bool {
	drawbacks := func(a *Availability) [8]bool {
		c := a.Conditions
		return [...]bool{
			a.Obstacle == NoPartitionUp, a.Obstacle != NoObstacle, a.Restricted, c.OnlyFor != nil, a.Unsure != "",
			c.LowMemory, c.LowCPUs, len(a.Preemptible) == 0,
		}
	}
	ours, theirs := drawbacks(a), drawbacks(b)
	for i := range ours {
		if ours[i] != theirs[i] {
			return theirs[i]
		}
	}
	if a.FreeCPUs != b.FreeCPUs {
		return a.FreeCPUs > b.FreeCPUs
	}
	// A partition for short jobs must not hide a claim that longer jobs would meet.
	return a.Conditions.Until.At.After(b.Conditions.Until.At)
}

func (s *Snapshot) classifyPool(p *pool) []Availability {
	rooms, yielding := p.rooms(), s.preemptedBy(p)
	all := make([]Availability, len(rooms))
	for i := range rooms {
		all[i] = s.classify(&rooms[i], p)
		if rooms[i].doubts != 0 && rooms[i].barrier == NoObstacle {
			all[i].leaveOpen(s.classify(&p.bestRooms()[i], p))
		}
		if len(yielding) > 0 && rooms[i].barrier == NoObstacle {
			all[i].Preemptible = s.gpusHeldThrough(yielding, rooms[i].node)
		}
	}
	return all
}

// leaveOpen classes as unknown the GPUs that are free only at best.
func (a *Availability) leaveOpen(best Availability) {
	for i := range a.GPUs {
		c := &a.GPUs[i]
		if open := best.GPUs[i].Free - c.Free; open > 0 {
			c.Unknown, c.Stranded, c.Reserved = open, 0, best.GPUs[i].Reserved
		}
	}
}

func (s *Snapshot) classify(r *room, p *pool) Availability {
	a := Availability{Node: r.node, Obstacle: r.barrier, FreeMemory: Some[MiB](0)}
	if !p.up() && r.barrier != OutOfService {
		a.Obstacle = NoPartitionUp
	}
	if a.Obstacle == NoObstacle {
		if r.idle || !p.idleNodes {
			idleGPUs := 0
			for _, idle := range r.gpus {
				idleGPUs += idle
			}
			a.FreeCPUs = r.cpusFor(&r.stock, 0) / r.grain * r.grain
			a.CPUsWithGPUs = r.cpusFor(&r.stock, idleGPUs) / r.grain * r.grain
		}
		a.FreeMemory = Optional[MiB]{}
		if r.schedulesMemory {
			a.FreeMemory = r.node.UnallocatedMemory()
		}
		switch {
		case a.CPUsWithGPUs == 0:
			a.Obstacle = NoCPUsLeft
		case r.memory == 0:
			a.Obstacle, a.FreeCPUs, a.CPUsWithGPUs = NoMemoryLeft, 0, 0
		default:
			a.Conditions = s.conditions(r, p)
		}
	}
	for i, gpus := range r.node.GPUs {
		reserved := 0
		if r.reserved != nil {
			reserved = r.reserved.gpus[i]
		}
		a.GPUs = append(a.GPUs, TypedGPUs{gpus.Type, classifyGPUs(gpus, r.gpus[i], reserved, a.Obstacle)})
	}
	return a
}

func classifyGPUs(gpus NodeGPUs, idle, reserved int, obstacle Obstacle) GPUClasses {
	if !gpus.Used.Known {
		return GPUClasses{Total: gpus.Total, Unknown: gpus.Total}
	}
	c := GPUClasses{Total: gpus.Total, Used: gpus.Total - idle - reserved, Reserved: reserved}
	switch obstacle {
	case OutOfService, NoPartitionUp:
		c.Unavailable, c.Reserved = idle+reserved, 0
	case InReservation, HeldForUser:
		c.Reserved += idle
	case NoCPUsLeft, NoMemoryLeft:
		c.Stranded = idle
	case NoObstacle:
		c.Free = idle
	}
	return c
}

func (s *Snapshot) conditions(r *room, p *pool) Conditions {
	c := Conditions{Boots: r.boots}
	if p.Restricted() {
		c.OnlyFor = &p.Partition
	}
	if at := slices.IndexFunc(r.claims, func(c claim) bool { return c.cpusLeft == 0 }); at >= 0 {
		if first := r.claims[at]; first.At.Sub(s.NodesAt) < p.MaxTime.Or(Unlimited) {
			c.Until = first.Claim
		}
	}
	gpus := 0
	if slices.ContainsFunc(r.gpus, func(idle int) bool { return idle > 0 }) {
		gpus = 1
	}
	smallest := s.sizeOf(&Want{GPUs: gpus}, p)
	cpus, memory := smallest.needs(r, 1, gpus)
	c.LowCPUs, c.LowMemory = cpus > smallest.cpusOn(r, &r.stock, gpus), memory > r.memory
	return c
}

// preemptedBy names the partitions whose jobs give way to the pool's. Preemption by QOS cannot be seen from here.
func (s *Snapshot) preemptedBy(p *pool) []string {
	if s.Settings == nil || !strings.HasSuffix(strings.ToLower(s.Settings.PreemptType), "partition_prio") || !p.up() {
		return nil
	}
	var names []string
	for _, other := range s.survey.pools {
		// A suspended job keeps its GPUs and memory.
		mode := strings.ToUpper(other.PreemptMode)
		if other.PriorityTier < p.PriorityTier && (strings.Contains(mode, "CANCEL") || strings.Contains(mode, "REQUEUE")) {
			names = append(names, other.Name)
		}
	}
	return names
}

func (s *Snapshot) gpusHeldThrough(partitions []string, node *Node) []GPUCount {
	var counts []GPUCount
	for _, gpus := range node.GPUs {
		held := 0
		for _, tenant := range s.Queue.On(node.Name) {
			if slices.Contains(partitions, tenant.Job.Partition) {
				held += tenant.gpus(node, gpus.Type)
			}
		}
		if held = min(held, gpus.Used.Value); held > 0 {
			counts = append(counts, GPUCount{gpus.Type, held})
		}
	}
	return counts
}

// gpus counts the job's whole GPUs of one of the node's types. Some releases leave the type out of a job's record.
func (t Tenant) gpus(node *Node, gpuType string) int {
	if t.Share == nil {
		return 0
	}
	count := 0
	for _, held := range t.Share.GPUs {
		if held.Type == gpuType || len(node.GPUs) == 1 {
			count += held.Count
		}
	}
	return count
}
