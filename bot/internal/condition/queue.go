package condition

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/slurmstate"
)

// PendingCount is `pending jobs > 500`.
var PendingCount = &Subject{
	name: "pending jobs", ofJobs: true, match: grammar.Says(grammar.Pending, grammar.Queue), needs: goodRead, read: readWaiting,
	measure: func(s *Survey, c Condition) reading {
		return s.countJobs(c, func(l *ledger) {
			for job := range s.waiting(c) {
				l.add(job, job.Count())
			}
		})
	},
	standing: func(_ *Survey, c Condition, r reading) chat.Text {
		return chat.Textf("%s %s waiting%s", jobCount(c, r), chat.Plural(r.figure, "is", "are"), whereabouts(c))
	},
}

// StuckCount is `stuck jobs > 0`.
var StuckCount = &Subject{
	name: "stuck jobs", ofJobs: true, needs: goodRead, read: readWaiting,
	match: func(s *grammar.Sentence) bool {
		return s.Find(func(t *grammar.Token) bool { return t.Concept == grammar.Pending && strings.EqualFold(t.Text, "stuck") }) != nil
	},
	measure: (*Survey).measureStuck,
	standing: func(_ *Survey, c Condition, r reading) chat.Text {
		if r.figure == 0 {
			return chat.Textf("No job%s%s is stuck%s", ofAccount(c), whereabouts(c), chat.If(r.partial, chat.Textf(", as far as I can tell")))
		}
		return chat.Textf("%s%s %s", jobCount(c, r), whereabouts(c),
			chat.Plural(r.figure, "is stuck: it can never start as it is", "are stuck: they can never start as they are"))
	},
}

func (s *Survey) measureStuck(c Condition) reading {
	return s.countJobs(c, func(l *ledger) {
		l.order = earliest(func(job *slurmstate.Job) time.Time { return job.Submitted })
		for job := range s.waiting(c) {
			if job.Stuck() {
				l.add(job, job.Count())
			} else if s.mayBeStuck(job) && !slices.Contains(l.unsure, job.Account) {
				l.unsure = append(l.unsure, job.Account)
			}
		}
	})
}

// mayBeStuck holds for a job that is too large for a partition that is not up. Slurm then gives only that state as its
// reason, which must not read as a recovery.
func (s *Survey) mayBeStuck(job *slurmstate.Job) bool {
	if job.Reason != "PartitionDown" && job.Reason != "PartitionInactive" {
		return false
	}
	p := s.Snapshot.Partition(job.Partition)
	return p != nil && (p.MaxTime.Known && job.TimeLimit.Value > p.MaxTime.Value || job.Size.Nodes > len(p.Nodes))
}

// readWaiting takes no nodes, as waiting jobs have none.
func readWaiting(s *grammar.Sentence, c *Condition) {
	c.Partition = s.TakePartition()
	s.Take(grammar.Pending, grammar.Queue, grammar.Job)
	takeBound(s, c)
}

// LongestWait is `longest wait > 4h`.
var LongestWait = &Subject{
	name: "longest wait", ofJobs: true, needs: goodRead, measure: (*Survey).measureWait,
	match: func(s *grammar.Sentence) bool {
		return s.Has(grammar.Wait) || s.Has(grammar.Pending) && s.Find(grammar.OfKind(grammar.DurationToken)) != nil
	},
	read: func(s *grammar.Sentence, c *Condition) {
		c.Partition = s.TakePartition()
		s.Take(grammar.Wait, grammar.Above, grammar.AtLeast, grammar.Pending, grammar.Job)
		if c.Span = s.Duration(0); c.Span == 0 {
			s.Fail(chat.Textf("Say how long a wait, as in `longest wait > 4h`."))
		}
	},
	argument: func(c Condition) string { return ">= " + grammar.DurationWord(c.Span) },
	standing: func(s *Survey, c Condition, r reading) chat.Text {
		if len(r.jobs) == 0 {
			return chat.Textf("No job%s is waiting for its turn%s", ofAccount(c), whereabouts(c))
		}
		return chat.Textf("The longest wait%s%s is %s", ofAccount(c), whereabouts(c), s.waited(r.jobs[0]))
	},
}

// measureWait passes over jobs that are held, or wait for another or a date. One that can never start would hide all
// others for good.
func (s *Survey) measureWait(c Condition) reading {
	span := c.Span
	c.Span = 0 // all lengths share one walk
	r := s.countJobs(c, func(l *ledger) {
		l.order = earliest(func(job *slurmstate.Job) time.Time { return job.Eligible })
		for job := range s.waiting(c) {
			if job.FreeToStart(s.Snapshot.Queue.At) {
				l.add(job, job.Count())
			}
		}
	})
	r.jobs = r.jobs[:min(len(r.jobs), 1)]
	r.figure = truth(len(r.jobs) > 0 && s.waited(r.jobs[0]) >= span).figure
	return r
}

// waited counts up to the read of the queue, since when the job may have started.
func (s *Survey) waited(job *slurmstate.Job) time.Duration {
	return s.Snapshot.Queue.At.Sub(job.Eligible)
}

// waiting yields the jobs that wait in the condition's partition, of every account.
func (s *Survey) waiting(c Condition) iter.Seq[*slurmstate.Job] {
	scope := slurmstate.ScopeOf(c.Partition, "", nil)
	return func(yield func(*slurmstate.Job) bool) {
		for _, job := range s.Snapshot.Queue.Waiting() {
			if scope.HasJob(job) && !yield(job) {
				return
			}
		}
	}
}

func earliest(since func(*slurmstate.Job) time.Time) func(a, b *slurmstate.Job) int {
	return func(a, b *slurmstate.Job) int {
		return cmp.Or(since(a).Compare(since(b)), cmp.Compare(a.Number, b.Number))
	}
}
