package nodes

import (
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// Problems asks which nodes look unwell. OutOfService leaves out those that still take jobs.
type Problems struct {
	Filter       Filter
	OutOfService bool
}

func (Problems) Kind() question.Kind {
	return question.Kind{
		Name: "problems", Usage: "problems [red | down] [FILTER]", Summary: "Nodes that are down, drained or look unwell",
		Examples: []string{"problems", "what's down"}, Menu: question.Menu("problems", "problems"),
		Match: func(s *grammar.Sentence) bool {
			return s.Has(grammar.Problems) || s.Has(grammar.Down, grammar.Drained, grammar.Red, grammar.Flagged) &&
				(!s.Has(grammar.Node) || s.Has(grammar.Why) || s.SaysWord("are"))
		},
		Read: func(s *grammar.Sentence) question.Request {
			q := Problems{Filter: takeLabelledFilter(s), OutOfService: s.Take(grammar.Down, grammar.Drained)}
			s.Take(grammar.Problems, grammar.Flagged, grammar.Why, grammar.Where)
			takeBareFilter(s, &q.Filter)
			return q
		},
	}
}

func (q Problems) Needs() facts.Needs {
	return facts.Needs{Nodes: true, Queue: true, GPUUse: !q.OutOfService || q.Filter.GPUMemory > 0}
}

func (q Problems) Answer(given facts.Facts) question.Result {
	filter := q.Filter
	filter.Flagged, filter.Red = false, false
	picked, failure := pickNodes(filter, given)
	if failure != nil {
		return failure
	}
	checked := len(picked.nodes)
	var out, red, warned []pickedNode
	for _, n := range picked.nodes {
		switch {
		case n.State.OutOfService():
			out = append(out, n)
		case q.OutOfService:
		case n.red():
			red = append(red, n)
		case len(n.problems) > 0 && !q.Filter.Red:
			warned = append(warned, n)
		}
	}
	picked.nodes = slices.Concat(out, red, warned)
	if !q.OutOfService {
		picked.Caveats = append(picked.Caveats, strayCaveats(given)...)
	}
	return problemList{picked, q, checked}
}

// problemList answers "problems" and "what's down". Nodes that are out of service come first, then the other red ones.
type problemList struct {
	pickedNodes
	asked Problems
	// checked is how many nodes the filter picked, well or not.
	checked int
}

func problemSeverity(red bool) chat.Text {
	if red {
		return chat.Textf("Problem")
	}
	return chat.Textf("Warning")
}

func (l problemList) Reply(page chat.Page) chat.Reply {
	reply := chat.Reply{Headline: l.headline()}
	groups := l.groups()
	reply.AddLines(len(groups), page, func(i int) chat.Text { return l.line(groups[i]) })
	reply.Add(l.unsizedWords())
	reply.Add(l.Caveats...)
	return reply
}

func (l problemList) headline() chat.Text {
	filter := l.asked.Filter
	filter.Red = false
	count, of := len(l.nodes), filter.number(l.checked)
	subject := chat.Textf("%d of %s%s %s", count, of, chat.If(len(filter.Except) > 0, chat.Textf(",")), chat.Plural(count, "is", "are"))
	red := 0
	for _, n := range l.nodes {
		if n.red() {
			red++
		}
	}
	switch {
	case l.asked.OutOfService && count == 0:
		return chat.Textf("Nothing is down or drained among %s", of)
	case l.asked.OutOfService:
		return chat.Textf("%s out of service", subject)
	case count == 0 && l.asked.Filter.Red:
		return chat.Textf("No red flags on %s", of)
	case count == 0:
		return chat.Textf("No problems on %s", of)
	case red == count:
		return chat.Textf("%s flagged red", subject)
	}
	return chat.Textf("%s flagged: %d red, %d with a warning", subject, red, count-red)
}

// groups gathers the nodes that were put into one state together, so that a drained rack takes one line, and
// those that are merely partly used, of which a shared cluster has hundreds.
func (l problemList) groups() []phrase.NodeGroup[pickedNode] {
	type cause struct {
		cluster                 *facts.Cluster
		node, state, reason, by string
		cleanup                 string
		since                   time.Time
	}
	return phrase.GroupNodes(l.nodes, func(n *pickedNode) (string, cause) {
		key := cause{cluster: n.cluster, cleanup: n.cleanupWords().Plain(chat.Clock{})}
		switch shown := l.shown(*n); {
		case len(shown) == 1 && shown[0].Kind == slurmstate.ProblemState:
			key.state, key.reason, key.by = phrase.NodeStateWords(n.Node).Plain(chat.Clock{}), n.Reason, n.ReasonBy
			key.since = n.ReasonAt.Truncate(time.Minute)
		case len(shown) > 1 || shown[0].Kind != slurmstate.ProblemPartlyUsed:
			key.node = n.Name
		}
		return n.Name, key
	})
}

func (l problemList) shown(n pickedNode) []slurmstate.Problem {
	if l.asked.OutOfService {
		return n.problems[:1] // the state
	}
	return n.problems
}

func (l problemList) line(group phrase.NodeGroup[pickedNode]) chat.Text {
	first, names := *group.First, group.Names
	count, warning := chat.If(len(names) > 1, chat.Count(len(names), "node")), chat.If(!first.red(), chat.Textf("warning"))
	var causes []chat.Text
	for _, p := range l.shown(first) {
		if len(names) > 1 && p.Kind == slurmstate.ProblemPartlyUsed {
			causes = append(causes, chat.Textf("each runs part of a multi-node job and has CPUs to spare"))
		} else {
			causes = append(causes, phrase.ProblemWords(first.Node, p))
		}
	}
	causes = slices.Insert(causes, 1, reservationOfAll(first, names), first.cleanupWords()) // beside the state that it explains
	nodes := l.qualified(phrase.HostsWithin(names, phrase.HostsInLine), first.cluster)
	return chat.Textf("%s: %s", phrase.WithAside(nodes, count, warning), chat.Join(causes, "; "))
}

// reservationOfAll names the reservation that explains first's state, if it holds all the nodes.
func reservationOfAll(first pickedNode, names []string) chat.Text {
	r := first.nextReservation()
	if r == nil || r.Start.After(first.now) || !first.State.Has(slurmstate.NodeReserved, slurmstate.NodeMaintenance) {
		return nil
	}
	reserved := reservedNodes(first.cluster.Snapshot, r.Name)
	if slices.ContainsFunc(names, func(name string) bool { return !reserved[name] }) {
		return nil
	}
	return chat.Textf("reservation %s lasts until %s", r.Name, r.End)
}
