package condition

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/slurmstate"
)

// The subjects that count nodes. NodesOutOfService is that of a watch on nodes: it cannot be typed, and is never stored.
var (
	NodesDown         = ailing(ailment{word: chat.Textf("down"), state: slurmstate.NodeState.Failed}, grammar.Down)
	NodesDrained      = ailing(ailment{word: chat.Textf("drained"), state: drained, saved: true}, grammar.Drained)
	NodesFlagged      = ailing(ailment{word: chat.Textf("flagged"), byProblems: true}, grammar.Flagged, grammar.Problems)
	NodesOutOfService = ailing(ailment{word: chat.Textf("out of service"), state: slurmstate.NodeState.OutOfService, inMaintenanceToo: true})
)

// ailment is what the counted nodes have: a state, or else a serious problem.
type ailment struct {
	word       chat.Text
	state      func(slurmstate.NodeState) bool
	byProblems bool
	// saved is set for a state that the controller keeps over a restart, and so knows before the node registers.
	saved bool
	// inMaintenanceToo counts a node that is being worked on.
	inMaintenanceToo bool
}

func (a ailment) has(s *Survey, node *slurmstate.Node) bool {
	if a.byProblems {
		return s.seriousProblem(node, s.thresholds) != nil
	}
	return a.state(node.State)
}

func drained(state slurmstate.NodeState) bool { return state.Has(slurmstate.NodeDrain) }

func ailing(a ailment, says ...grammar.Concept) *Subject {
	return &Subject{
		name: "nodes " + a.word.Plain(chat.Clock{}), match: grammar.Says(says...),
		needs: someNodes, ofNodes: true, shares: true, measure: a.measure, hopeless: (*Survey).tooFewNodes, describe: a.describe,
		read: func(s *grammar.Sentence, c *Condition) {
			takePlace(s, c)
			s.Take(says...)
			takeBound(s, c)
			// Without the word "node", it is the partition or the cluster itself that is said to be down.
			if !s.Take(grammar.Node) && len(c.Nodes) == 0 && (c.Partition != "" || s.Has(grammar.Cluster)) {
				s.Fail(chat.Textf("“%.60s” is not about nodes. Say `%s in PARTITION`, `partition NAME down` or `slurm unreachable`.", s.Text, c.Subject.name))
			}
		},
		standing: func(_ *Survey, c Condition, r reading) chat.Text {
			state := chat.Textf("%s %s%s", chat.Plural(r.figure, "is", "are"), a.word, whereabouts(c))
			muted := chat.If(r.muted > 0, chat.Textf(", besides %d that %s muted", r.muted, chat.Plural(r.muted, "is", "are")))
			if c.Share != nil {
				count, share := outOf(r)
				return chat.Textf("%s %s %s (%s)%s", count, chat.Plural(r.total, "node", "nodes"), state, share, muted)
			}
			return chat.Textf("%s %s%s", chat.Count(r.figure, "node"), state, muted)
		},
	}
}

func (s *Survey) tooFewNodes(c Condition) chat.Text {
	count := 0
	for range s.scope(c) {
		count++
	}
	if count < c.Count {
		return chat.Textf("%s has only %s%s.", s.Name, chat.Count(count, "node"), whereabouts(c))
	}
	return nil
}

func (a ailment) measure(s *Survey, c Condition) reading {
	if a.byProblems && (s.Snapshot.AwaitsJobs() || s.Snapshot.Queue.Failure != nil) {
		return reading{blind: chat.Textf("the jobs, which explain a node's load, have not been read")}
	}
	var r reading
	worked, graceless := s.nodesInMaintenance(), s.thresholds
	graceless.Grace = 0
	ignoredNodes := nodesNamedIn(c.Ignore)
	r.unsure = s.unreadNodes(c)
	r.unread, r.total = len(r.unsure), len(r.unsure)
	for node := range s.scope(c) {
		r.total++
		switch {
		case s.muted[node.Node.Name]:
			// Its return is silenced too, as a node under repair comes and goes.
			if r.unsure = append(r.unsure, node.Node.Name); a.has(s, node.Node) {
				r.muted++
			}
		case unregistered(node.Node) && !a.saved:
			r.unsure, r.doubt = append(r.unsure, node.Node.Name), r.doubt+1
		case ignored(node.Node.Reason, c.Ignore), ignoredNodes[node.Node.Name]:
		case a.has(s, node.Node) && !a.inMaintenanceToo && (worked[node.Node.Name] || node.Node.State.Has(slurmstate.NodeMaintenance)):
			// It is meant to be out of service. If it still is when the window ends, that is news.
			r.unsure = append(r.unsure, node.Node.Name)
		case a.has(s, node.Node):
			r.members = append(r.members, node.Node.Name)
		case a.byProblems && s.seriousProblem(node.Node, graceless) != nil:
			// A new job hides a finding for a while, which is no recovery.
			r.unsure = append(r.unsure, node.Node.Name)
		}
	}
	if r.total == 0 {
		return nothingToCount(chat.Textf("there is no such node"))
	}
	r.figure = len(r.members)
	return r
}

// seriousProblem leaves out warnings, and states that pass by themselves such as cleaning up after a job.
func (s *Survey) seriousProblem(node *slurmstate.Node, thresholds slurmstate.Thresholds) *slurmstate.Problem {
	for _, p := range s.Snapshot.Problems(node, thresholds, s.Now) {
		if p.Red && (p.Kind != slurmstate.ProblemState || node.State.OutOfService()) {
			return &p
		}
	}
	return nil
}

// nodesNamedIn reads each phrase to ignore as a hostlist too.
func nodesNamedIn(phrases []string) map[string]bool {
	named := map[string]bool{}
	for _, phrase := range phrases {
		names, _ := slurmstate.ExpandHostlist(phrase) // most are no hostlists
		for _, name := range names {
			named[name] = true
		}
	}
	return named
}

func ignored(reason string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(reason), strings.ToLower(word)) })
}
