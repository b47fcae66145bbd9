package alert

import (
	"slices"

	"slurmbot/bot/internal/answer"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/command"
	"slurmbot/slurmstate"
)

// describeNodes leads with what is new: the nodes that have failed, or else those that are back.
func (s *survey) describeNodes(c command.Condition, n news) chat.Reply {
	all, word := s.measure(c).members, troubleWord(c.Subject)
	failed := n.added
	if n.kind == repeated {
		failed = all
	}
	var lines []chat.Text
	switch {
	case len(failed) == 1:
		lines = append(lines, chat.Textf("%s is %s", failed[0], s.trouble(c.Subject, s.Snapshot.Node(failed[0]))))
	case len(failed) > 1:
		var more chat.Text
		if len(failed) < len(all) {
			more = chat.Textf(" more")
		}
		lines = append(lines, chat.Textf("%d%s nodes are %s%s", len(failed), more, word, whereabouts(c)))
		lines = append(lines, s.causes(c.Subject, failed)...)
	}
	if len(n.gone) > 0 {
		lines = append(lines, s.returned(word, n.gone))
	}
	if len(lines) == 0 || len(all) > len(failed) {
		lines = append(lines, chat.Textf("In all, %s.", s.standing(c)))
	}
	reply := chat.Reply{Headline: lines[0]}
	reply.Add(lines[1:]...)
	if len(failed) > 1 {
		reply.Offer("Show problems", "problems")
	}
	return reply
}

func troubleWord(subject command.Subject) chat.Text {
	switch subject {
	case command.NodesDown:
		return chat.Textf("down")
	case command.NodesDrained:
		return chat.Textf("drained")
	case command.NodesFlagged:
		return chat.Textf("flagged")
	}
	return chat.Textf("out of service")
}

// trouble leaves out who gave Slurm's reason, which not every audience may know, and when, so that nodes that failed
// alike read alike.
func (s *survey) trouble(subject command.Subject, node *slurmstate.Node) chat.Text {
	if subject == command.NodesFlagged && !node.State.OutOfService() {
		return chat.Textf("flagged: %s", answer.ProblemWords(node, *s.seriousProblem(node, s.thresholds)))
	}
	anonymous := slurmstate.Node{State: node.State, AllocatedCPUs: node.AllocatedCPUs, Reason: node.Reason}
	return answer.NodeCondition(&anonymous)
}

// causes has a line for each set of nodes with the same trouble, the largest first.
func (s *survey) causes(subject command.Subject, names []string) []chat.Text {
	type cause struct {
		words chat.Text
		nodes []string
	}
	var causes []*cause
	byWords := map[string]*cause{}
	for _, name := range names {
		words := s.trouble(subject, s.Snapshot.Node(name))
		key := words.Plain(chat.Clock{})
		if byWords[key] == nil {
			byWords[key] = &cause{words: words}
			causes = append(causes, byWords[key])
		}
		byWords[key].nodes = append(byWords[key].nodes, name)
	}
	slices.SortStableFunc(causes, func(a, b *cause) int { return len(b.nodes) - len(a.nodes) })
	var lines []chat.Text
	var rest []string
	for i, c := range causes {
		if i < maxLines {
			lines = append(lines, chat.Textf("%s: %s", hostlist(c.nodes), c.words))
		} else {
			rest = append(rest, c.nodes...)
		}
	}
	if len(rest) > 0 {
		lines = append(lines, chat.Textf("%s: other causes", hostlist(rest)))
	}
	return lines
}

// returned does not claim that nodes are well: one that is no longer down may be drained, or gone.
func (s *survey) returned(word chat.Text, names []string) chat.Text {
	verb := chat.Plural(len(names), "is", "are")
	unwell := func(name string) bool {
		node := s.Snapshot.Node(name)
		return node == nil || node.State.OutOfService()
	}
	switch node := s.Snapshot.Node(names[0]); {
	case !slices.ContainsFunc(names, unwell):
		return chat.Textf("%s %s no longer %s, and can take jobs", hostlist(names), verb, word)
	case len(names) > 1:
		return chat.Textf("%s no longer count as %s, though not all are in service", hostlist(names), word)
	case node == nil:
		return chat.Textf("Slurm no longer lists %s", names[0])
	default:
		return chat.Textf("%s no longer counts as %s, though it is %s", names[0], word, answer.NodeStateWords(node))
	}
}

func (s *survey) describeMaintenance(c command.Condition, n news) chat.Reply {
	var lines []chat.Text
	for _, window := range s.maintenance(c) {
		if n.kind == repeated || slices.Contains(n.added, windowKey(window)) {
			lines = append(lines, s.windowLine(window))
		}
	}
	for _, key := range n.gone {
		lines = append(lines, chat.Textf("The maintenance set for %s is over, moved or called off", windowStart(key)))
	}
	if len(lines) == 0 {
		return chat.Reply{Headline: s.standing(c)}
	}
	reply := chat.Reply{Headline: lines[0]}
	addCapped(&reply, lines[1:])
	if len(n.added) > 0 || n.kind == repeated {
		reply.Addf("Jobs whose time limit reaches into it wait until it is over.")
	}
	return reply
}

// windowLine leaves out the reservation's name, which Slurm makes from a login unless it is given one.
func (s *survey) windowLine(window slurmstate.Reservation) chat.Text {
	nodes := chat.Count(len(window.Nodes), "node")
	if window.Start.After(s.now) {
		return chat.Textf("Maintenance takes %s from %s to %s", nodes, window.Start, window.End)
	}
	return chat.Textf("Maintenance has %s until %s", nodes, window.End)
}
