package slurmstate

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
)

// survey is what every question about capacity shares. Each part is worked out when it is first needed, and once:
// a thousand watches may ask at every poll.
type survey struct {
	// accountTrees holds the set of accounts under each that has been asked about.
	accountTrees sync.Map
	once         sync.Once
	// rooms follows Nodes, and position finds a node in both.
	rooms    []room
	position map[string]int
	// bestRooms is rooms with every doubt settled in a new job's favour.
	bestRooms func() []room
	through   func(lens) *Snapshot
	// pools holds the partitions, the default one first.
	pools        []*pool
	availability func() []Availability
	demand       func() []Demand
	features     func() []string
}

func (s *Snapshot) surveyed() *survey {
	v := s.survey
	v.once.Do(func() {
		v.position = make(map[string]int, len(s.Nodes))
		for i := range s.Nodes {
			v.position[s.Nodes[i].Name] = i
		}
		v.rooms = s.measureRooms(v.position, false)
		v.bestRooms = sync.OnceValue(func() []room { return s.measureRooms(v.position, true) })
		v.through = s.views()
		v.pools = s.gatherPools(v.position)
		v.availability = sync.OnceValue(s.classifyAll)
		v.demand = sync.OnceValue(s.addUpDemand)
		v.features = sync.OnceValue(s.listFeatures)
	})
	return v
}

func (s *Snapshot) listFeatures() []string {
	known := map[string]bool{}
	for i := range s.Nodes {
		for _, feature := range s.Nodes[i].Features {
			known[feature] = true
		}
	}
	return slices.Sorted(maps.Keys(known))
}

// pool is a partition as a new job meets it: with the cluster's defaults filled in, and with its nodes.
type pool struct {
	Partition
	// described is false for a partition that is known only by name. Its limits are then unknown.
	described bool
	// closed is set where this bot's users may not use the partition.
	closed bool
	// idleNodes lets a job start only where no other runs.
	idleNodes bool
	// members holds positions in the snapshot's Nodes, ascending. rooms follows it.
	members []int
	rooms   func() []room
	present func() grouping
	// inDoubt reports whether any room is. Only then do bestRooms and atBest differ from rooms and present.
	inDoubt      func() bool
	bestRooms    func() []room
	atBest       func() grouping
	doubts       func() Doubts
	emptied      func() grouping
	releases     func() []release
	availability func() []Availability
}

func (p *pool) up() bool { return p.State == PartitionUp || p.State == "" }

// Restricted reports whether the partition admits only root, reservations, or some groups, accounts or QOS.
func (p *Partition) Restricted() bool {
	return p.RootOnly || p.NeedsReservation || len(p.AllowGroups)+len(p.AllowAccounts)+len(p.AllowQOS) > 0
}

func (s *Snapshot) gatherPools(position map[string]int) []*pool {
	var pools []*pool
	byName := map[string]*pool{}
	add := func(partition Partition, described bool) *pool {
		p := s.newPool(partition, described)
		pools, byName[p.Name] = append(pools, p), p
		return p
	}
	for _, partition := range s.Partitions {
		p := add(partition, true)
		for _, name := range partition.Nodes {
			if at, found := position[name]; found {
				p.members = append(p.members, at)
			}
		}
	}
	for i := range s.Nodes {
		names := s.Nodes[i].Partitions
		if len(names) == 0 && !s.HasPartitions {
			names = []string{""} // in some partition, for all that is known
		}
		for _, name := range names {
			p := byName[name]
			if p == nil {
				p = add(Partition{Name: name}, false)
			}
			p.members = append(p.members, i)
		}
	}
	for _, p := range pools {
		slices.Sort(p.members)
		p.members = slices.Compact(p.members)
	}
	if at := slices.IndexFunc(pools, func(p *pool) bool { return p.Default }); at > 0 {
		pools = slices.Concat(pools[at:at+1], pools[:at], pools[at+1:])
	}
	return pools
}

// WithDefaults returns the partition with the cluster's settings filled in where it has none of its own.
func (s *Snapshot) WithDefaults(p Partition) Partition {
	if c := s.Settings; c != nil {
		p.DefaultMemory = overlay(p.DefaultMemory, c.DefaultMemory)
		p.MaxMemory = overlay(p.MaxMemory, c.MaxMemory)
		p.DefaultCPUsPerGPU = cmp.Or(p.DefaultCPUsPerGPU, c.DefaultCPUsPerGPU)
		p.PreemptMode = cmp.Or(p.PreemptMode, c.PreemptMode)
		p.Exclusive = p.Exclusive || strings.HasSuffix(strings.ToLower(c.SelectType), "linear")
	}
	return p
}

func (s *Snapshot) newPool(partition Partition, described bool) *pool {
	p := &pool{Partition: s.WithDefaults(partition), described: described}
	p.closed = p.Restricted() && !containsFold(s.Site.OpenPartitions, p.Name)
	p.idleNodes = p.Exclusive || p.ExclusiveUser
	if !s.CountsGPUs() {
		p.DefaultCPUsPerGPU, p.DefaultMemory.PerGPU = 0, 0
	}
	p.rooms = sync.OnceValue(func() []room { return s.roomsThrough(p, s.survey.rooms) })
	p.inDoubt = sync.OnceValue(func() bool { return slices.ContainsFunc(p.rooms(), func(r room) bool { return r.doubts != 0 }) })
	p.bestRooms = sync.OnceValue(func() []room {
		if !p.inDoubt() {
			return p.rooms()
		}
		return s.roomsThrough(p, s.survey.bestRooms())
	})
	p.atBest = sync.OnceValue(func() grouping { return groupRooms(p.bestRooms()) })
	p.doubts = sync.OnceValue(func() Doubts { return s.poolDoubts(p) })
	p.present = sync.OnceValue(func() grouping { return groupRooms(p.rooms()) })
	p.emptied = sync.OnceValue(func() grouping { return groupRooms(emptiedRooms(p)) })
	p.releases = sync.OnceValue(func() []release { return s.listReleases(p) })
	p.availability = sync.OnceValue(func() []Availability { return s.classifyPool(p) })
	return p
}

// overlay lays a partition's memory setting over the cluster's. A figure for a node replaces one for a CPU, and the
// reverse, while that for a GPU stands apart.
func overlay(partition, cluster Memory) Memory {
	if partition.PerNode == 0 && partition.PerCPU == 0 {
		partition.PerNode, partition.PerCPU = cluster.PerNode, cluster.PerCPU
	}
	partition.PerGPU = cmp.Or(partition.PerGPU, cluster.PerGPU)
	return partition
}

// pool finds a partition by name, whatever its case, or returns nil.
func (v *survey) pool(name string) *pool {
	var found *pool
	for _, p := range v.pools {
		if p.Name == name {
			return p
		}
		if strings.EqualFold(p.Name, name) {
			found = p
		}
	}
	return found
}

// selects reports whether one of SelectTypeParameters holds the word.
func (s *Snapshot) selects(word string) bool {
	return s.Settings != nil && holdsWord(s.Settings.SelectParameters, word)
}

func holdsWord(parameters []string, word string) bool {
	return slices.ContainsFunc(parameters, func(p string) bool { return strings.Contains(p, word) })
}

// schedulesMemory reports whether jobs wait for the node's memory. Without the settings, the sign that they do not is
// RealMemory left at 1, or running jobs that hold none.
func (s *Snapshot) schedulesMemory(node *Node) bool {
	if s.Settings != nil && s.Settings.SelectType != "" {
		return s.selects("MEMORY")
	}
	return node.Memory > 1 && (node.AllocatedCPUs == 0 || node.AllocatedMemory != Some[MiB](0))
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}
