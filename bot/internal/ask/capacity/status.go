package capacity

import (
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// Status asks for the cluster at a glance.
type Status struct{}

func (Status) Kind() question.Kind {
	return question.Kind{
		Name: "status", Usage: "status", Summary: "The cluster at a glance", Examples: []string{"status"}, Common: 8,
		Menu: question.Menu("status", "status"),
		Match: func(s *grammar.Sentence) bool {
			return s.Has(grammar.Status, grammar.Cluster, grammar.Unreachable) || s.HasName(s.Known.IsCluster)
		},
		Read: func(s *grammar.Sentence) question.Request {
			s.Take(grammar.Status, grammar.Cluster, grammar.Allocated, grammar.Up, grammar.Unreachable)
			return Status{}
		},
	}
}

func (Status) Needs() facts.Needs { return facts.Needs{Nodes: true, Queue: true} }

func (Status) Answer(given facts.Facts) question.Result {
	r := &clusterGlances{}
	for _, c := range given.Clusters {
		s, nodes := c.Snapshot, c.Snapshot.Availability("")
		g := clusterGlance{Cluster: c.Name, Waiting: waitingIn(s, ""), caveat: phrase.JobsCaveat(c)}
		g.Maintenance = append([]reservationRow{}, reservationRows(c, given, true)...)
		g.CPUs, g.GPUs = addUpNodes(s, nodes)
		for i := range nodes {
			g.Nodes.add(s.ClassOf(nodes[i].Node))
		}
		g.Running.Known = g.Waiting != nil
		for i := range s.Queue.Jobs {
			if state := s.Queue.Jobs[i].State; state.Active() && state != slurmstate.JobSuspended {
				g.Running.Value++
			}
		}
		r.Clusters = append(r.Clusters, g)
	}
	return r
}

// clusterGlances answers `status`.
type clusterGlances struct {
	Clusters []clusterGlance `json:"clusters"`
}

type clusterGlance struct {
	Cluster string     `json:"cluster"`
	Nodes   nodeTotals `json:"nodes"`
	CPUs    cpuCounts  `json:"cpus"`
	// GPUs leaves out MIG slices.
	GPUs slurmstate.GPUClasses `json:"gpus"`
	// Running and Waiting are null where jobs were not read.
	Running slurmstate.Optional[int] `json:"running_jobs"`
	Waiting *waitingTotals           `json:"waiting"`
	// Maintenance lists what is under way or ahead.
	Maintenance []reservationRow `json:"maintenance"`

	caveat chat.Text
}

// nodeTotals counts each node once, by its class.
type nodeTotals struct {
	Total        int `json:"total"`
	Idle         int `json:"idle"`
	Busy         int `json:"busy"`
	Reserved     int `json:"reserved"`
	OutOfService int `json:"out_of_service"`
	Closed       int `json:"not_taking_jobs"`
}

func (t *nodeTotals) add(class slurmstate.NodeClass) {
	t.Total++
	switch class {
	case slurmstate.ClassOutOfService:
		t.OutOfService++
	case slurmstate.ClassReserved:
		t.Reserved++
	case slurmstate.ClassBusy:
		t.Busy++
	case slurmstate.ClassClosed:
		t.Closed++
	case slurmstate.ClassIdle:
		t.Idle++
	}
}

func (r *clusterGlances) Reply(chat.Page) chat.Reply {
	if len(r.Clusters) == 1 {
		g := &r.Clusters[0]
		reply := chat.Reply{Headline: freeShareWords(g.CPUs, g.GPUs)}
		reply.Add(g.gpuLine(), g.nodeLine(), g.jobLine(), g.maintenanceLine(), g.caveat)
		return reply
	}
	reply := chat.Reply{Headline: chat.Count(len(r.Clusters), "cluster")}
	for i := range r.Clusters {
		g := &r.Clusters[i]
		reply.Add(phrase.Labelled(g.Cluster, freeShareWords(g.CPUs, g.GPUs)),
			chat.Join([]chat.Text{g.nodeLine(), g.jobLine(), g.maintenanceLine()}, ". "), g.caveat)
	}
	return reply
}

func (g *clusterGlance) gpuLine() chat.Text {
	rest := phrase.CountedParts([]int{g.GPUs.Used, g.GPUs.Stranded, g.GPUs.Reserved, g.GPUs.Unavailable},
		chat.Textf("used"), chat.Textf("idle with no CPUs or RAM left"), chat.Textf("reserved"), chat.Textf("unavailable"))
	return chat.If(len(rest) > 0, chat.Textf("Other GPUs: %s", rest))
}

func (g *clusterGlance) nodeLine() chat.Text {
	n := g.Nodes
	states := phrase.CountedParts([]int{n.Busy, n.Idle, n.Reserved, n.OutOfService, n.Closed},
		chat.Textf("in use"), chat.Textf("idle"), chat.Textf("reserved"), chat.Textf("out of service"), chat.Textf("not taking jobs"))
	return chat.Join([]chat.Text{chat.Count(n.Total, "node"), states}, ": ")
}

func (g *clusterGlance) jobLine() chat.Text {
	if g.Waiting == nil {
		return nil
	}
	return chat.Textf("Jobs: %d running; %s", g.Running.Value, g.Waiting.words())
}

func (g *clusterGlance) maintenanceLine() chat.Text {
	return chat.If(len(g.Maintenance) > 0, chat.Textf("Maintenance %s", nextMaintenanceWords(g.Maintenance)))
}
