package capacity

import (
	"regexp"
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// HowLong asks how long a request would wait. It is `fit` with the forecast first.
type HowLong struct{ Fit }

var howLongFor = regexp.MustCompile(`(?i)^\W*how\s+long\s+for\b`)

func (HowLong) Kind() question.Kind {
	fit := Fit{}.Kind()
	return question.Kind{
		Name: "how long", Usage: "how long for REQUEST", Summary: "How long a request would wait, and what would start sooner",
		Examples: []string{"how long for 2 {type} 8h"},
		Match: func(s *grammar.Sentence) bool {
			if howLongFor.MatchString(s.Text) {
				return fit.Match(s) || !s.HasJobID() && !s.Has(grammar.Job, grammar.Mine)
			}
			// "How long can I run 4 a100" is about time limits.
			return s.SaysWord("how long") && fit.Match(s) && (s.Has(grammar.Wait, grammar.Start) || !s.Has(grammar.Running, grammar.Using, grammar.Limit))
		},
		Read: func(s *grammar.Sentence) question.Request {
			s.Take(grammar.Wait)
			howLong := s.TakeFirst(grammar.Means(grammar.When))
			request := fit.Read(s).(Fit)
			// Want drops the words. Put back, they make this form a bare command, which is answered without weighing.
			if request.AsksWait = true; howLongFor.MatchString(s.Text) {
				s.Tokens = append(s.Tokens, howLong)
			}
			return HowLong{request}
		},
	}
}

// waitFor forecasts a request that must wait. What is known to fit, or never to, needs no history.
func waitFor(c facts.Cluster, st *slurmstate.Standing, want slurmstate.Want, v *slurmstate.Verdict, now time.Time) phrase.Wait {
	w := phrase.Wait{Now: c.Snapshot.AsOf(now)}
	if v.Fits.Value {
		w.Outlook = &facts.Outlook{Prospect: slurmstate.Prospect{HasRoom: true, Job: slurmstate.Job{Partition: v.Partition}}}
	}
	if spread, divisible := c.Snapshot.SpreadOut(want); divisible && v.Never && v.Spread == nil && len(want.Unjudged) == 0 {
		if other := (phrase.Wait{Outlook: c.Soonest(c.Snapshot.Prospects(st, spread, now), now)}); other.Known() && !other.MayBeOverLimit {
			w.Sooner = append(w.Sooner, other.Outlook)
		}
	}
	if v.Fits != slurmstate.Some(false) || v.Hopeless() {
		return w
	}
	// The partition that the rest of the answer speaks of comes first.
	prospects := slices.DeleteFunc(c.Snapshot.Prospects(st, want, now), func(p slurmstate.Prospect) bool { return p.HasRoom })
	slices.SortStableFunc(prospects, func(a, b slurmstate.Prospect) int {
		return falseFirst(a.Job.Partition != v.Partition, b.Job.Partition != v.Partition)
	})
	if w.Outlook = c.Outlook(prospects, now); !w.Known() {
		return w
	}
	if isNext(c, w, v) {
		w.Within = min(w.Within, (v.FreedBy.Sub(w.Now) + 2*time.Minute - 1).Truncate(time.Minute))
	}
	var near []slurmstate.Want
	for _, other := range []*slurmstate.Want{v.Switch, v.Nearest} {
		if other != nil {
			near = append(near, *other)
		}
	}
	w.Sooner = c.Sooner(st, w.Outlook, now, near...)
	return w
}

// isNext reports whether nothing waits that could take the room which running jobs are sure to free.
func isNext(c facts.Cluster, w phrase.Wait, v *slurmstate.Verdict) bool {
	return !v.FreedBy.IsZero() && !v.Earmarked && !v.Stopped() && w.Job.Partition == v.Partition && !w.NotBefore.After(v.FreedBy) &&
		!slices.ContainsFunc(c.Snapshot.Demand(), func(d slurmstate.Demand) bool { return d.Ready })
}

// hasSooner reports whether the forecast brings its own advice, which then stands for the rest.
func (f *clusterFit) hasSooner() bool { return f.wait.Known() && len(f.wait.Sooner) > 0 }

// bound is 0 where there is none.
func (f *clusterFit) bound() time.Duration {
	if !f.wait.Known() {
		return 0
	}
	return f.wait.Within
}

// boundWords reads "4 in 5 such jobs start within 3h in partition gpu", and leaves out a partition that was asked for.
func (r *fitResult) boundWords() chat.Text {
	return chat.Textf("%s%s%s", r.wait.Bound(), chat.If(r.asked.Want.Partition == "", phrase.InPartition(r.wait.Job.Partition)),
		chat.If(r.label != "", chat.Textf(" on %s", r.label)))
}

// addWait gives the forecast, unless the headline has, or says why there is none.
func (r *fitResult) addWait(reply *chat.Reply) {
	switch {
	case r.wait.Known():
		reply.Add(chat.If(!r.asked.AsksWait, chat.Textf("%s.", r.boundWords())), r.wait.Obstacle())
		reply.Add(r.wait.SoonerLines()...)
		reply.Add(r.wait.Record())
	case len(r.wait.Sooner) > 0:
		reply.Add(r.wait.SoonerLines()...)
	case !r.asked.AsksWait:
		reply.Add(r.wait.Missing())
	case r.wait.Outlook != nil:
		reply.Add(phrase.NoForecast(r.wait.Gap))
	case r.Fits.Known && !r.verdict.Hopeless():
		reply.Addf("I give no forecast, as past waits do not tell when that will change.")
	}
}
