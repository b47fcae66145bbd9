package condition

import (
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
)

// UsedGPUCount is `used gpus > 25%` or `used a100 >= 4`.
var UsedGPUCount = &Subject{
	name: "used gpus", shares: true, needs: someNodes, spoiltBy: bearOnCapacity, measure: (*Survey).measureUse,
	match: func(s *grammar.Sentence) bool { return s.Find(saysUsed) != nil && !s.Has(grammar.Fit) },
	read: func(s *grammar.Sentence, c *Condition) {
		takePlace(s, c)
		s.TakeFirst(saysUsed)
		takeBound(s, c)
		s.Take(grammar.GPU)
		takeGPUType(s, c)
	},
	hopeless: func(s *Survey, c Condition) chat.Text {
		total := s.measure(c).total
		return chat.If(total < c.Count, chat.Textf("%s has at most %d %s%s.", s.Name, total, freeGPUs.noun(c, total), whereabouts(c)))
	},
	standing: func(_ *Survey, c Condition, r reading) chat.Text {
		count, share := outOf(r)
		return chat.Textf("%s%s %s%s %s in use (%s)", chat.If(r.doubt > 0, chat.Textf("At least ")), count, freeGPUs.noun(c, r.total),
			whereabouts(c), chat.Plural(r.figure, "is", "are"), share)
	},
}

func saysUsed(t *grammar.Token) bool {
	return t.Concept == grammar.Allocated || t.Concept == grammar.Using && (strings.EqualFold(t.Text, "used") || t.After == "in")
}

// measureUse counts the GPUs of restricted partitions too, as it offers nothing.
func (s *Survey) measureUse(c Condition) (r reading) {
	for _, gpus := range s.scope(c) {
		r.figure, r.doubt, r.total = r.figure+gpus.Used, r.doubt+gpus.Unknown, r.total+gpus.Total
	}
	switch {
	case len(s.unreadNodes(c)) > 0:
		return reading{blind: chat.Textf("a node's record cannot be read")}
	case r.total == 0:
		return nothingToCount(chat.Textf("there are no such GPUs"))
	}
	return r
}
