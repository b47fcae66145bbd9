package condition

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/slurmstate"
)

// longestWindow bounds what each poll reads of history.
const longestWindow = 7 * 24 * time.Hour

// failures leaves out the ends that a job's own time limit or deadline brought.
var failures = []slurmstate.JobState{slurmstate.JobFailed, slurmstate.JobOutOfMemory, slurmstate.JobNodeFail, slurmstate.JobBootFail}

// FailedCount is `failed jobs >= 3 within 15m`.
var FailedCount = &Subject{
	name: "failed jobs", ofJobs: true, needs: goodRead, measure: (*Survey).measureFailures,
	match: func(s *grammar.Sentence) bool { return s.Has(grammar.Job) && s.Find(saysFailed) != nil },
	read: func(s *grammar.Sentence, c *Condition) {
		c.Partition = s.TakePartition()
		s.TakeFirst(saysFailed)
		s.Take(grammar.Job)
		c.Span = s.Duration(0)
		takeBound(s, c)
		if c.Span == 0 || c.Span > longestWindow {
			s.Fail(chat.Textf("Say within what time, up to 7 days, as in `failed jobs >= 3 within 15m`."))
		}
	},
	standing: func(_ *Survey, c Condition, r reading) chat.Text {
		unsure := chat.If(r.partial && r.figure == 0, chat.Textf(", as far as my records go"))
		return chat.Textf("%s%s failed in the last %s%s", jobCount(c, r), whereabouts(c), c.Span, unsure)
	},
}

func saysFailed(t *grammar.Token) bool {
	return t.Concept == grammar.End && strings.HasPrefix(strings.ToLower(t.Text), "fail")
}

// Past answers from recorded history, as of a moment. It returns nil where that cannot be read.
type Past func(query facts.EndedQuery, asOf time.Time) *facts.Ended

// measureFailures adds to the queue's failed jobs those that the controller has forgotten. The window ends at the read of the queue.
func (s *Survey) measureFailures(c Condition) reading {
	return s.countJobs(c, func(l *ledger) {
		l.order = func(a, b *slurmstate.Job) int { return cmp.Or(b.Ends.Compare(a.Ends), cmp.Compare(b.Number, a.Number)) }
		queue, scope := s.Snapshot.Queue, slurmstate.ScopeOf(c.Partition, "", nil)
		from := queue.At.Add(-c.Span)
		count := func(job *slurmstate.Job) {
			if slices.Contains(failures, job.State) && !job.Ends.Before(from) && scope.HasJob(job) {
				l.add(job, job.Count())
			}
		}
		recorded := s.recordedFailures(c.Span)
		l.partial = recorded.Since.IsZero() || recorded.Since.After(from) || recorded.Unobserved > 0 || recorded.Cut

		// Where both have a job, the controller is right: it may have been requeued since.
		forgotten := make(map[uint32]*slurmstate.Job, len(recorded.Jobs))
		for i := range slices.Backward(recorded.Jobs) {
			forgotten[recorded.Jobs[i].Number] = &recorded.Jobs[i]
		}
		for job := range queue.All() {
			delete(forgotten, job.Number)
			count(job)
		}
		for _, job := range forgotten {
			count(job)
		}
	})
}

func (s *Survey) recordedFailures(span time.Duration) *facts.Ended {
	if s.failures[span] == nil && s.Past != nil {
		s.failures[span] = s.Past(facts.EndedQuery{Period: slurmstate.Last(span), States: failures}, s.Snapshot.Queue.At)
	}
	return cmp.Or(s.failures[span], &facts.Ended{})
}
