package capacity

import (
	"cmp"
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// FreeCPUs asks which CPUs can be had.
type FreeCPUs struct {
	Partition string
	// RAMFirst is for `free memory`.
	RAMFirst bool
}

func (FreeCPUs) Kind() question.Kind {
	return question.Kind{
		Name: "free cpus", Usage: "free cpus | memory [PARTITION]", Summary: "CPUs and RAM that can be had now",
		Examples: []string{"free cpus", "free memory"},
		Match: func(s *grammar.Sentence) bool {
			first := s.Find(grammar.Means(grammar.CPU, grammar.Memory, grammar.GPU)) // in "free cpus gpu", the last word is a partition
			return first != nil && first.Concept != grammar.GPU && !s.SaysGPUMemory()
		},
		Read: func(s *grammar.Sentence) question.Request {
			ramFirst := s.Find(grammar.Means(grammar.CPU, grammar.Memory)).Concept == grammar.Memory
			s.Take(grammar.Free, grammar.Idle, grammar.Memory)
			s.Tolerate(grammar.Where, grammar.Node)
			s.TakeFirst(grammar.Means(grammar.CPU))
			return FreeCPUs{Partition: s.PartitionFromRest(), RAMFirst: ramFirst}
		},
	}
}

func (q FreeCPUs) Needs() facts.Needs {
	return facts.Needs{Nodes: true, Queue: true, Limits: true, Partition: q.Partition}
}

func (q FreeCPUs) Answer(given facts.Facts) question.Result {
	r := &freeCPUs{Nodes: []freeCPUNode{}, OutOfReach: reachCounts{}, asked: q}
	for _, c := range given.Clusters {
		stock, book := cpuStock{Cluster: c.Name}, newTermsBook(c.Snapshot.AsOf(given.Now))
		st := privateStanding(c, given)
		nodes := st.Reach(c.Snapshot.Availability(q.Partition), q.Partition)
		var barred []*slurmstate.Node
		r.Nodes = slices.Grow(r.Nodes, len(nodes))
		for i := range nodes {
			a := &nodes[i]
			stock.add(a)
			switch a.Obstacle {
			case slurmstate.NoObstacle:
				if a.Barred {
					r.barred, barred = r.barred+a.FreeCPUs, append(barred, a.Node)
				} else if a.FreeCPUs > 0 { // or else all that are idle are kept for GPUs
					r.Nodes = append(r.Nodes, newFreeCPUNode(c.Name, phrase.ClusterLabel(c, given), a, book.of(a)))
				}
			case slurmstate.NoCPUsLeft: // any that are idle are in a reservation, or past a partition's limit
			default:
				r.OutOfReach.add(c.Name, causeOn(a), a.Node.IdleCPUs())
			}
		}
		r.CPUs = append(r.CPUs, stock)
		r.caveats = append(r.caveats, barredLine(phrase.ClusterLabel(c, given), st, barred, q.Partition))
	}
	return r
}

// freeCPUs answers `free cpus`.
type freeCPUs struct {
	CPUs       []cpuStock    `json:"cpus"`
	Nodes      []freeCPUNode `json:"nodes"`
	OutOfReach reachCounts   `json:"out_of_reach"`

	asked FreeCPUs
	// barred counts the free ones that the asker cannot have, whose nodes are not listed.
	barred  int
	caveats []chat.Text
}

// cpuCounts splits CPUs as sinfo does: those that no job holds are idle, or other on a node that takes no jobs. Free is
// the part of the idle ones that a new job could get.
type cpuCounts struct {
	Total     int `json:"total"`
	Allocated int `json:"allocated"`
	Idle      int `json:"idle"`
	Other     int `json:"other"`
	Free      int `json:"free"`
}

func (c *cpuCounts) add(a *slurmstate.Availability) {
	idle, other := a.Node.SpareCPUs()
	c.Total += a.Node.CPUs
	c.Allocated += a.Node.AllocatedCPUs
	c.Idle += idle
	c.Other += other
	c.Free += a.FreeCPUs
}

type cpuStock struct {
	Cluster string `json:"cluster"`
	cpuCounts
}

// freeCPUNode is a node with CPUs free.
type freeCPUNode struct {
	Cluster string `json:"cluster"`
	Name    string `json:"name"`
	Cores   int    `json:"cores"`
	cpuCounts
	Load        slurmstate.Optional[float64]        `json:"load"`
	Memory      slurmstate.MiB                      `json:"memory_mib"`
	Unallocated slurmstate.Optional[slurmstate.MiB] `json:"unallocated_memory_mib"`
	// OSFree is the operating system's figure, which is no guide to scheduling.
	OSFree     slurmstate.Optional[slurmstate.MiB] `json:"os_free_memory_mib"`
	GPUs       int                                 `json:"gpus"`
	Conditions []string                            `json:"conditions"`
	Restricted bool                                `json:"restricted"`

	label string
	terms *wordedTerms
}

func newFreeCPUNode(cluster, label string, a *slurmstate.Availability, terms *wordedTerms) freeCPUNode {
	n := a.Node
	row := freeCPUNode{
		Cluster: cluster, Name: n.Name, Cores: n.Sockets * n.CoresPerSocket, Load: n.Load, Memory: n.Memory,
		Unallocated: a.FreeMemory, OSFree: n.FreeMemory, Conditions: terms.plain, Restricted: a.Restricted, label: label, terms: terms,
	}
	row.add(a)
	for _, gpus := range n.GPUs {
		row.GPUs += gpus.Total
	}
	return row
}

func (r *freeCPUs) Reply(page chat.Page) chat.Reply {
	free, total := 0, 0
	for _, c := range r.CPUs {
		free, total = free+c.Free, total+c.Total
	}
	reply := chat.Reply{Headline: chat.Textf("%d of %s%s %s free now", free, chat.Count(total, "CPU"), phrase.InPartition(r.asked.Partition),
		chat.Plural(free, "is", "are"))}
	reply.Headline = chat.Join([]chat.Text{reply.Headline, notForYou(r.barred, free)}, ", ")
	if r.asked.RAMFirst {
		reply.Add(reply.Headline)
		reply.Headline = r.ramHeadline()
	}
	type likeness struct {
		free, total, gpus int
		installed         slurmstate.MiB
		memory            slurmstate.Optional[slurmstate.MiB]
		terms             *wordedTerms
	}
	groups := phrase.GroupNodes(r.Nodes, func(n *freeCPUNode) (string, likeness) {
		return n.Name, likeness{n.Free, n.Total, n.GPUs, r.shownTotal(n), n.Unallocated, n.terms}
	})
	slices.SortStableFunc(groups, func(a, b phrase.NodeGroup[freeCPUNode]) int {
		byRAM := 0
		if r.asked.RAMFirst {
			byRAM = cmp.Compare(b.First.Unallocated.Value, a.First.Unallocated.Value)
		}
		return cmp.Or(falseFirst(a.First.Restricted, b.First.Restricted), byRAM, b.First.Free-a.First.Free)
	})
	var notes footnotes
	columns := []chat.Column{{}, {Title: "node"}, {Title: "free CPUs", Right: true}, {Title: "RAM", Right: true}, {}}
	if r.asked.RAMFirst {
		columns[2].Title, columns[3].Title = "free RAM", "CPUs"
	}
	phrase.AddRows(&reply, columns, len(groups), page, func(i int) []chat.Text {
		n, names := groups[i].First, groups[i].Names
		notes.note(n.terms, names)
		kind := chat.If(n.GPUs > 0, chat.Textf("GPUs"))
		first, second := chat.Textf("%d/%d", n.Free, n.Total), memoryCell(n.Unallocated)
		if r.asked.RAMFirst {
			first, second = chat.Textf("%s/%s", chat.If(n.Unallocated.Known, memoryAtMost(n.Unallocated.Value)).Or(chat.Textf("?")), memoryAtMost(n.Memory)), chat.Textf("%d", n.Free)
		}
		return []chat.Text{chat.Quote(n.label), phrase.HostsWithin(names, phrase.HostsInCell), first, second, kind}
	})
	notes.addTo(&reply)
	if len(groups) < len(r.Nodes) {
		reply.Addf("Rows are for each node.")
	}
	reply.Add(chat.If(!r.asked.RAMFirst, r.OutOfReach.line(free > 0)))
	reply.Add(r.caveats...)
	if free == 0 && total > 0 {
		tellMeWhen(&reply, slurmstate.Want{CPUs: 1, Partition: r.asked.Partition})
	}
	return reply
}

// shownTotal is the node's RAM where the table has it.
func (r *freeCPUs) shownTotal(n *freeCPUNode) slurmstate.MiB {
	if r.asked.RAMFirst {
		return n.Memory
	}
	return 0
}

// ramHeadline counts only the nodes where a job could start, and for the most only those that are open to all.
func (r *freeCPUs) ramHeadline() chat.Text {
	var most *freeCPUNode
	var sum slurmstate.MiB
	for i := range r.Nodes {
		n := &r.Nodes[i]
		sum += n.Unallocated.Value
		if n.Unallocated.Known && (most == nil || cmp.Or(falseFirst(n.Restricted, most.Restricted), cmp.Compare(most.Unallocated.Value, n.Unallocated.Value)) < 0) {
			most = n
		}
	}
	where := phrase.InPartition(r.asked.Partition)
	switch {
	case len(r.Nodes) == 0:
		return chat.Textf("No RAM%s can be had now, as no node can start a job%s", where, chat.If(r.barred > 0, chat.Textf(" of yours")))
	case most == nil:
		return chat.Textf("Slurm does not say how much RAM%s is free", where)
	}
	return chat.Textf("%s of RAM%s is free now; the most on one node is %s, on %s", sum, where, memoryAtMost(most.Unallocated.Value),
		phrase.WithAside(chat.Quote(most.Name), chat.Quote(most.label)))
}
