package capacity

import (
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/phrase/limits"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// Partitions asks for capacity, limits and demand, of one partition or all.
type Partitions struct {
	Name string
	// Limits puts the time limits first.
	Limits bool
	// GPUType keeps those that have such GPUs.
	GPUType string
}

func (Partitions) Kind() question.Kind {
	return question.Kind{
		Name: "partitions", Usage: "partitions [limit] [NAME]", Summary: "Each partition's capacity, limits and demand",
		Examples: []string{"partitions"},
		Match: func(s *grammar.Sentence) bool {
			return s.Has(grammar.Partition, grammar.Limit) || (s.HasPartition() || s.HasName(s.Known.IsPartition)) && !s.Has(grammar.Free, grammar.Idle, grammar.GPU, grammar.CPU) &&
				!s.HasName(s.Known.IsGPUType)
		},
		Read: func(s *grammar.Sentence) question.Request {
			s.Take(grammar.Partition)
			q := Partitions{Limits: s.Take(grammar.Limit)}
			if s.SaysFiller("type") {
				q.GPUType = s.GPUType()
			}
			q.Name = s.PartitionFromRest()
			return q
		},
	}
}

func (q Partitions) Needs() facts.Needs {
	return facts.Needs{Nodes: true, Queue: true, Limits: true, Partition: q.Name, GPUType: q.GPUType}
}

func (q Partitions) Answer(given facts.Facts) question.Result {
	r := &partitionList{Partitions: []partitionRow{}, asked: q}
	for _, c := range given.Clusters {
		st := privateStanding(c, given)
		for _, name := range c.Snapshot.PartitionNames() {
			scope := slurmstate.ScopeOf(name, q.GPUType, nil)
			if (q.Name == "" || strings.EqualFold(q.Name, name)) && (q.GPUType == "" || slices.ContainsFunc(c.Snapshot.NodesNamed(nil), scope.HasNode)) {
				row := describePartition(c, name, phrase.ClusterLabel(c, given))
				if st.State == slurmstate.LimitsKnown {
					row.MayUse = st.MayUse(name)
				}
				r.Partitions = append(r.Partitions, row)
			}
		}
		if q.Limits {
			w := limits.Words{Standing: st, Reader: c.Login}
			line := w.Tighter(limits.TimesOf(c.Snapshot, st, slurmstate.Want{Partition: q.Name}))
			r.own = append(r.own, chat.If(len(line) > 0, phrase.Labelled(phrase.ClusterLabel(c, given), line)))
		}
		if !c.Snapshot.HasPartitions {
			r.caveats = append(r.caveats, chat.Textf("The states and limits of %s's partitions were not read.", c.Name))
		}
		r.caveats = append(r.caveats, phrase.JobsCaveat(c))
	}
	return r
}

// partitionList answers `partitions`.
type partitionList struct {
	Partitions []partitionRow `json:"partitions"`

	asked   Partitions
	caveats []chat.Text
	// own says where the asker's limits allow less time than the partitions do.
	own []chat.Text
}

// partitionRow is one partition. Partitions can share nodes, so rows do not add up.
type partitionRow struct {
	Cluster string `json:"cluster"`
	Name    string `json:"name"`
	// State is "" where it was not read.
	State      slurmstate.PartitionState `json:"state"`
	Default    bool                      `json:"default"`
	Restricted bool                      `json:"restricted"`
	// MayUse says whether it takes the asker's jobs.
	MayUse slurmstate.Optional[bool] `json:"may_use"`
	Nodes  int                       `json:"nodes"`
	CPUs   cpuCounts                 `json:"cpus"`
	// GPUs leaves out MIG slices.
	GPUs slurmstate.GPUClasses `json:"gpus"`
	// MaxMinutes is null where there is no limit, or it was not read.
	MaxMinutes slurmstate.Optional[int] `json:"max_time_minutes"`
	Limits     []string                 `json:"limits"`
	Waiting    *waitingTotals           `json:"waiting"`

	label     string
	partition *slurmstate.Partition
	limits    []chat.Text
	defaults  chat.Text
}

// waitingTotals adds up waiting jobs. Ready ones lack only resources or their turn, and CPUs and GPUs are theirs.
type waitingTotals struct {
	Jobs  int `json:"jobs"`
	Ready int `json:"ready"`
	CPUs  int `json:"cpus"`
	GPUs  int `json:"gpus"`
}

// waitingIn adds up the jobs that wait in a partition, or with "" in any. It returns nil if jobs were not read.
func waitingIn(s *slurmstate.Snapshot, partition string) *waitingTotals {
	if !s.Queue.Listed() {
		return nil
	}
	w := &waitingTotals{}
	for _, d := range s.Demand() {
		if partition != "" && !slices.Contains(d.Partitions, partition) {
			continue
		}
		w.Jobs += d.Jobs
		if d.Ready {
			w.Ready, w.CPUs, w.GPUs = w.Ready+d.Jobs, w.CPUs+d.CPUs, w.GPUs+slurmstate.JobSize{GPUs: d.GPUs}.TotalGPUs()
		}
	}
	return w
}

func (w *waitingTotals) words() chat.Text {
	switch {
	case w.Jobs == 0:
		return chat.Textf("none waiting")
	case w.Ready == 0:
		return chat.Textf("%d waiting, none of them for resources", w.Jobs)
	}
	wanted := chat.Count(w.CPUs, "CPU")
	if w.GPUs > 0 {
		wanted = chat.Textf("%s, %s", wanted, chat.Count(w.GPUs, "GPU"))
	}
	return chat.Textf("%d waiting, %d of them for resources (%s)", w.Jobs, w.Ready, wanted)
}

// addUpNodes totals the CPUs and the whole GPUs.
func addUpNodes(s *slurmstate.Snapshot, nodes []slurmstate.Availability) (cpus cpuCounts, gpus slurmstate.GPUClasses) {
	whole := s.GPUTypesMeant("")
	for i := range nodes {
		cpus.add(&nodes[i])
		gpus.Add(nodes[i].GPUsOf(whole))
	}
	return cpus, gpus
}

func describePartition(c facts.Cluster, name, label string) partitionRow {
	s, nodes := c.Snapshot, c.Snapshot.Availability(name)
	p := &slurmstate.Partition{Name: name}
	if read := s.Partition(name); read != nil {
		*p = s.WithDefaults(*read)
	}
	row := partitionRow{
		Cluster: c.Name, Name: name, State: p.State, Default: p.Default, Restricted: p.Restricted(), Nodes: len(nodes),
		Limits: []string{}, Waiting: waitingIn(s, name), label: label, partition: p, limits: partitionLimits(p),
		defaults: partitionDefaults(p),
	}
	row.CPUs, row.GPUs = addUpNodes(s, nodes)
	if limit := p.MaxTime.Or(slurmstate.Unlimited); limit != slurmstate.Unlimited {
		row.MaxMinutes = slurmstate.Some(int(limit / time.Minute))
	}
	for _, limit := range row.limits {
		row.Limits = append(row.Limits, limit.Plain(chat.Clock{}))
	}
	return row
}

func partitionStateWords(state slurmstate.PartitionState) chat.Text {
	switch state {
	case slurmstate.PartitionDown:
		return chat.Textf("down: jobs can queue, and none starts")
	case slurmstate.PartitionDrain:
		return chat.Textf("draining: it takes no new jobs")
	case slurmstate.PartitionInactive:
		return chat.Textf("inactive: it takes and starts no jobs")
	}
	return phrase.SpokenCode(string(state))
}

func partitionLimits(p *slurmstate.Partition) []chat.Text {
	var limits []chat.Text
	add := func(holds bool, limit chat.Text) {
		if holds && len(limit) > 0 {
			limits = append(limits, limit)
		}
	}
	add(p.MaxTime.Or(slurmstate.Unlimited) != slurmstate.Unlimited, chat.Textf("at most %s", p.MaxTime.Value))
	add(p.MinNodes > 1, chat.Textf("at least %d nodes", p.MinNodes))
	add(p.MaxNodes > 0, chat.Textf("at most %s", chat.Count(p.MaxNodes, "node")))
	add(p.MaxCPUsPerNode > 0, chat.Textf("%s of each node", chat.Count(p.MaxCPUsPerNode, "CPU")))
	add(p.MaxMemory != slurmstate.Memory{}, chat.Textf("at most %s", memoryRuleWords(p.MaxMemory)))
	add(p.Exclusive, chat.Textf("whole nodes only"))
	add(p.ExclusiveUser, chat.Textf("one user to a node"))
	add(p.QOS != "", chat.Textf("those of QOS %s", p.QOS))
	add(true, namesOfKind(chat.Textf("not for account"), p.DenyAccounts))
	add(true, namesOfKind(chat.Textf("not for QOS"), p.DenyQOS))
	return limits
}

func partitionDefaults(p *slurmstate.Partition) chat.Text {
	return chat.Join([]chat.Text{
		memoryRuleWords(p.DefaultMemory),
		chat.If(p.DefaultTime.Or(slurmstate.Unlimited) != slurmstate.Unlimited, chat.Textf("%s", p.DefaultTime.Value)),
		chat.If(p.DefaultCPUsPerGPU > 0, chat.Textf("%s for each GPU", chat.Count(p.DefaultCPUsPerGPU, "CPU"))),
	}, ", ")
}

func memoryRuleWords(m slurmstate.Memory) chat.Text {
	return chat.Join([]chat.Text{
		chat.If(m.PerNode > 0, chat.Textf("%s RAM for each node", m.PerNode)),
		chat.If(m.PerCPU > 0, chat.Textf("%s RAM for each CPU", m.PerCPU)),
		chat.If(m.PerGPU > 0, chat.Textf("%s RAM for each GPU", m.PerGPU)),
	}, ", ")
}
