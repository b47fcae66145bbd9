package condition

import (
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
)

// NewsKind says what has happened to a condition.
type NewsKind uint8

// The kinds of news.
const (
	NoNews NewsKind = iota
	Fired
	Changed // it still holds, with other members
	Repeated
	Recovered
)

// News is what to announce, with the members that have come and gone since the last announcement.
type News struct {
	Kind        NewsKind
	Added, Gone []string
	// Flapping names the nodes that have begun to fail again and again, and Settled those that have stopped.
	Flapping, Settled []string
}

// Describe words news of a condition. It names no person and no job, so any audience may have it.
func (s *Survey) Describe(c Condition, n News) chat.Reply {
	if c.Subject.describe == nil {
		return s.inOneLine(c, n)
	}
	return c.Subject.describe(s, c, n)
}

func (s *Survey) inOneLine(c Condition, n News) chat.Reply {
	reply := chat.Reply{Headline: s.Standing(c)}
	if n.Kind == Recovered && c.Counted() {
		reply.Headline = chat.Textf("Cleared: %s", reply.Headline)
		reply.Addf("`%s` no longer holds.", c)
	}
	return reply
}

// Standing says in one line what a condition's figure is now.
func (s *Survey) Standing(c Condition) chat.Text {
	r := s.measure(c)
	if r.blind != nil {
		return chat.Textf("I cannot tell, as %s", r.blind)
	}
	return chat.Textf("%s%s", c.Subject.standing(s, c, r), chat.If(s.lacksFamily(c), chat.Textf(" (accounts under it have not been read)")))
}

// whereabouts starts with a space, unless it is empty.
func whereabouts(c Condition) (place chat.Text) {
	if c.OnOneNode {
		place = chat.Textf(" on one node")
	}
	if len(c.Nodes) > 0 {
		place = chat.Textf("%s on %s", place, phrase.Hosts(c.Nodes))
	}
	if c.Partition != "" {
		place = chat.Textf("%s%s", place, phrase.InPartition(c.Partition))
	}
	return place
}
