package condition

import (
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// WastedGPUCount is `wasted gpus >= 4`. It cannot be narrowed to nodes, as that would tell whose GPUs they are.
var WastedGPUCount = &Subject{
	name: "wasted gpus", words: grammar.Words{phrase.Wasted: phrase.WastedWords}, match: grammar.Says(phrase.Wasted),
	ofJobs: true, needs: someNodes, measure: (*Survey).measureWaste,
	read: func(s *grammar.Sentence, c *Condition) {
		c.Partition = s.TakePartition()
		s.Take(phrase.Wasted)
		takeBound(s, c)
		s.Take(grammar.Idle, grammar.GPU)
		takeGPUType(s, c)
	},
	standing: func(s *Survey, c Condition, r reading) chat.Text {
		gpus := chat.Join([]chat.Text{chat.Quote(c.GPUType), chat.Plural(r.figure, "GPU", "GPUs")}, " ")
		return chat.Textf("%d %s%s%s %s wasted: held, and idle for %s or more", r.figure, gpus, ofAccount(c), whereabouts(c),
			chat.Plural(r.figure, "is", "are"), s.Snapshot.GPUUse.IdleAfter)
	},
	describe: func(s *Survey, c Condition, n News) chat.Reply {
		reply := s.inOneLine(c, n)
		if n.Kind != Recovered && !c.AtMost && c.Account == "" { // the question would list other accounts' too
			reply.Offer("Which jobs?", s.freeWords(c))
		}
		return reply
	},
}

// measureWaste doubts only the unknown GPUs that there is cause to suspect. Others, such as slices, stay unknown for good.
func (s *Survey) measureWaste(c Condition) reading {
	use := s.Snapshot.GPUUse
	if why := phrase.GPUUseUnread(use); why != nil {
		return reading{blind: why, absent: use == nil}
	}
	if r, uncountable := s.jobsUncountable(c); uncountable {
		return r
	}
	if len(s.Snapshot.GPUTypesMeant(c.GPUType)) == 0 {
		return nothingToCount(chat.Textf("there are no such GPUs"))
	}
	w := s.waste(c)
	if w.Held > 0 && use.MatchedNodes() == 0 {
		return reading{blind: chat.Textf("Prometheus has no GPU series for these nodes")}
	}
	if c.Account == "" {
		return reading{figure: w.Wasted, doubt: w.Suspect}
	}
	r := s.countJobs(c, func(l *ledger) {
		for _, wasteful := range w.Jobs {
			l.add(wasteful.Job, len(wasteful.GPUs))
		}
	})
	if w.Suspect > 0 { // which is rare, and not told by job
		own := func(job *slurmstate.Job) bool { return len(job.Size.GPUs) > 0 && s.counts(c, job.Account) }
		r.doubt = s.Snapshot.Waste(slurmstate.ScopeOf(c.Partition, c.GPUType, nil), own).Suspect
	}
	return r
}

// waste is that of all accounts.
func (s *Survey) waste(c Condition) *slurmstate.Waste {
	key := [2]string{c.Partition, c.GPUType}
	if s.wastes[key] == nil {
		s.wastes[key] = new(s.Snapshot.Waste(slurmstate.ScopeOf(c.Partition, c.GPUType, nil), nil))
	}
	return s.wastes[key]
}

// WastefulJobs lists the first few jobs behind a count of wasted GPUs, among those that sees allows.
func (s *Survey) WastefulJobs(c Condition, sees func(*slurmstate.Job) bool) []slurmstate.WastefulJob {
	if c.AtMost {
		return nil
	}
	jobs := slices.DeleteFunc(slices.Clone(s.waste(c).Jobs), func(w slurmstate.WastefulJob) bool { return !s.counts(c, w.Job.Account) || !sees(w.Job) })
	return jobs[:min(len(jobs), phrase.MaxLines)]
}

// awaitsSizes holds while a condition on GPUs' memory may count too few, as the exporter has not yet told the sizes.
func (s *Survey) awaitsSizes(c Condition) bool {
	return s.Snapshot.GPUUse != nil && !s.Snapshot.GPUUse.Read() && s.unsized(c) != nil
}

// withoutSizes keeps such a count from being taken for the whole.
func (s *Survey) withoutSizes(c Condition) reading {
	r := c.Subject.measure(s, c)
	if r.absent || r.blind == nil && r.figure == 0 {
		return reading{blind: chat.Textf("the memory of some GPUs is unknown: %s", phrase.GPUUseUnread(s.Snapshot.GPUUse))}
	}
	if c.Counted() {
		r.doubt = anyAmount
	}
	return r
}
