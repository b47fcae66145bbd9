package condition

import (
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// describe leads with what is new: the nodes that have failed, or else those that are back.
func (a ailment) describe(s *Survey, c Condition, n News) chat.Reply {
	if c.AtMost {
		return s.inOneLine(c, n)
	}
	all, word := s.measure(c).members, a.word
	failed := n.Added
	if n.Kind == Repeated {
		failed = all
	}
	lines := s.flapLines(n)
	switch {
	case len(failed) == 1:
		lines = append(lines, chat.Textf("%s is %s", failed[0], a.trouble(s, s.Snapshot.Node(failed[0]))))
	case len(failed) > 1:
		more := chat.If(len(failed) < len(all), chat.Textf(" more"))
		lines = append(lines, chat.Textf("%d%s nodes are %s%s", len(failed), more, word, whereabouts(c)))
		lines = append(lines, a.causes(s, failed)...)
	}
	if len(n.Gone) > 0 {
		lines = append(lines, s.returned(word, n.Gone))
	}
	if len(lines) == 0 || c.Share != nil || len(all) > len(failed)+len(n.Flapping) {
		lines = append(lines, chat.Textf("In all, %s.", s.Standing(c)))
	}
	reply := chat.Reply{Headline: lines[0]}
	reply.Add(lines[1:]...)
	if len(failed) > 1 {
		reply.Offer("Show problems", "problems")
	}
	return reply
}

func (a ailment) trouble(s *Survey, node *slurmstate.Node) chat.Text {
	if a.byProblems && !node.State.OutOfService() {
		return chat.Textf("flagged: %s", phrase.ProblemWords(node, *s.seriousProblem(node, s.thresholds)))
	}
	return phrase.BareCondition(node)
}

// causes has a line for each set of nodes with the same trouble, the largest first.
func (a ailment) causes(s *Survey, names []string) []chat.Text {
	trouble := func(name *string) chat.Text { return a.trouble(s, s.Snapshot.Node(*name)) }
	causes := phrase.GroupNodes(names, func(name *string) (string, string) { return *name, trouble(name).Plain(chat.Clock{}) })
	slices.SortStableFunc(causes, func(a, b phrase.NodeGroup[string]) int { return len(b.Names) - len(a.Names) })
	var lines []chat.Text
	var rest []string
	for i, c := range causes {
		if i < phrase.MaxLines {
			lines = append(lines, chat.Textf("%s: %s", phrase.Hosts(c.Names), trouble(c.First)))
		} else {
			rest = append(rest, c.Names...)
		}
	}
	return append(lines, chat.If(len(rest) > 0, chat.Textf("%s: other causes", phrase.Hosts(rest))))
}

// returned does not claim that nodes are well: one that is no longer down may be drained, or gone.
func (s *Survey) returned(word chat.Text, names []string) chat.Text {
	verb := chat.Plural(len(names), "is", "are")
	unwell := func(name string) bool {
		node := s.Snapshot.Node(name)
		return node == nil || node.State.OutOfService()
	}
	switch node := s.Snapshot.Node(names[0]); {
	case !slices.ContainsFunc(names, unwell):
		return chat.Textf("%s %s no longer %s, and can take jobs", phrase.Hosts(names), verb, word)
	case len(names) > 1:
		return chat.Textf("%s no longer count as %s, though not all are in service", phrase.Hosts(names), word)
	case node == nil:
		return chat.Textf("Slurm no longer lists %s", names[0])
	default:
		return chat.Textf("%s no longer counts as %s, though it is %s", names[0], word, phrase.NodeStateWords(node))
	}
}

func (s *Survey) flapLines(n News) (lines []chat.Text) {
	if count := len(n.Flapping); count > 0 {
		lines = append(lines, chat.Textf("%s %s flapping: failing and coming back again and again", phrase.Hosts(n.Flapping),
			chat.Plural(count, "is", "are")),
			chat.Textf("I will say no more of that until it has settled."))
	}
	state := func(name *string) chat.Text {
		if node := s.Snapshot.Node(*name); node != nil {
			return phrase.BareCondition(node)
		}
		return chat.Textf("no longer listed")
	}
	for _, like := range phrase.GroupNodes(n.Settled, func(name *string) (string, string) { return *name, state(name).Plain(chat.Clock{}) }) {
		lines = append(lines, chat.Textf("%s %s settled: %s", phrase.Hosts(like.Names), chat.Plural(len(like.Names), "has", "have"), state(like.First)))
	}
	return lines[:min(len(lines), phrase.MaxLines)]
}
