package alert

import (
	"maps"
	"slices"
	"time"

	"slurmbot/bot/internal/condition"
)

// policy says how readily a subscriber is told. The zero policy tells at once, and only of firings.
type policy struct {
	// For is how long a condition must hold before it fires, and Rearm how long it must be clear before it can again.
	For, Rearm time.Duration
	Repeat     time.Duration
	Recovery   bool
	// Damp tells of a node that fails again and again only when that begins and ends.
	Damp bool
}

// observation is a finding, with what bears on whether it is news.
type observation struct {
	condition.Finding
	now time.Time
	// elapsed is the time since the previous observation, or 0 if the bot was blind for any of it.
	elapsed time.Duration
	// silent is set in quiet hours and while muted.
	silent bool
	// muted holds the nodes of which nothing may be said. They are among the Unsure.
	muted map[string]bool
}

// latch keeps what is so apart from what was said, which lets a silence delay news and never lose or repeat it.
// It is stored, so its keys must not change.
type latch struct {
	On   bool `json:"on,omitempty"`
	Told bool `json:"told,omitempty"`
	// Turning is set while observations disagree with On, and Held is for how long they have.
	Turning bool          `json:"turning,omitempty"`
	Held    time.Duration `json:"held_ns,omitempty"`
}

// state is what one subscriber, a rule's destination or a watch, remembers of one cluster.
type state struct {
	latch
	ToldAt time.Time `json:"told_at,omitzero"`
	// Members has a latch for each node or window, so that a further one is news and a flapping one is not.
	Members map[string]latch `json:"members,omitempty"`
	Flaps   map[string]flap  `json:"flaps,omitempty"`
}

// step advances a subscriber by one observation and says what, if anything, to announce. A failed or partial read is
// not an observation: callers skip it, so an outage never reads as a recovery.
func step(p policy, s state, o observation) (state, condition.News) {
	var flaps condition.News
	if p.Damp {
		s.Flaps, o, flaps = damp(s.Flaps, o)
	}
	unobserved := slices.DeleteFunc(slices.Clone(o.Unsure), func(name string) bool { return !s.Members[name].On })
	mayStillHold := len(unobserved) > o.Slack
	s.latch = s.advance(p, o.Holds, o.Clear && !mayStillHold, o.elapsed)
	s.Members = advanceMembers(p, s.Members, o)
	n := s.news(p, o)
	if n.Kind != condition.NoNews {
		s.Told, s.ToldAt = n.Kind != condition.Recovered, o.now
		for _, name := range n.Added {
			s.Members[name] = latch{On: true, Told: true}
		}
		for _, name := range n.Gone {
			delete(s.Members, name)
		}
	}
	if !s.Told {
		s.forgetTelling()
	}
	n.Flapping, n.Settled = flaps.Flapping, flaps.Settled
	if n.Kind == condition.NoNews && len(n.Flapping)+len(n.Settled) > 0 {
		n.Kind = condition.Changed
	}
	return s, n
}

func (l latch) advance(p policy, holds, isClear bool, elapsed time.Duration) latch {
	disagrees, needed := holds, p.For
	if l.On {
		disagrees, needed = isClear, p.Rearm
	}
	next := latch{On: l.On, Told: l.Told, Turning: disagrees}
	if disagrees && l.Turning {
		next.Held = l.Held + elapsed
	}
	if disagrees && next.Held >= needed {
		next = latch{On: !l.On, Told: l.Told}
	}
	next.Told = next.Told && (next.On || p.Recovery)
	return next
}

// advanceMembers returns a new map, without the latches that have come to rest.
func advanceMembers(p policy, before map[string]latch, o observation) map[string]latch {
	if len(before)+len(o.Members) == 0 {
		return nil
	}
	after := make(map[string]latch, len(o.Members))
	for _, name := range o.Members {
		after[name] = before[name].advance(p, true, false, o.elapsed)
	}
	for _, name := range o.Unsure {
		if member, latched := before[name]; latched {
			after[name] = member
		}
	}
	for name, member := range before {
		if _, present := after[name]; !present {
			if member = member.advance(p, false, true, o.elapsed); member != (latch{}) {
				after[name] = member
			}
		}
	}
	return after
}

func (s state) news(p policy, o observation) condition.News {
	if o.silent || !s.On && !s.Told {
		return condition.News{}
	}
	// Members that have not yet held for long enough ride along, so that a failure seen over two polls is told once.
	added := slices.DeleteFunc(slices.Clone(o.Members), func(name string) bool { return s.Members[name].Told })
	var gone []string
	for name, member := range s.Members {
		if member.Told && !member.On && !member.Turning && !o.muted[name] {
			gone = append(gone, name)
		}
	}
	slices.Sort(gone)
	switch {
	case !s.Told && o.Holds:
		return condition.News{Kind: condition.Fired, Added: added}
	case !s.On && !o.Holds:
		return condition.News{Kind: condition.Recovered, Gone: gone}
	case !s.Told || !s.On:
		return condition.News{}
	case len(gone) > 0 || slices.ContainsFunc(added, func(name string) bool { return s.Members[name].On }):
		return condition.News{Kind: condition.Changed, Added: added, Gone: gone}
	case p.Repeat > 0 && o.Holds && o.now.Sub(s.ToldAt).Abs() >= p.Repeat:
		return condition.News{Kind: condition.Repeated, Added: added}
	}
	return condition.News{}
}

// forgetTelling makes the next firing start from nothing.
func (s *state) forgetTelling() {
	s.ToldAt = time.Time{}
	for name, member := range s.Members {
		member.Told = false
		s.Members[name] = member
	}
	maps.DeleteFunc(s.Members, func(_ string, member latch) bool { return member == latch{} })
}
