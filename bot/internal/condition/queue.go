package condition

import (
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/slurmstate"
)

// PendingCount is `pending jobs > 500`.
var PendingCount = &Subject{
	name: "pending jobs", match: grammar.Says(grammar.Pending, grammar.Queue), needs: goodRead, measure: (*Survey).measureQueue,
	read: func(s *grammar.Sentence, c *Condition) {
		takeQueue(s, c)
		s.Take(grammar.Pending, grammar.Queue, grammar.Job)
		takeBound(s, c)
	},
	standing: func(_ *Survey, c Condition, r reading) chat.Text {
		return chat.Textf("%s %s waiting%s", chat.Count(r.figure, "job"), chat.Plural(r.figure, "is", "are"), whereabouts(c))
	},
}

// LongestWait is `longest wait > 4h`.
var LongestWait = &Subject{
	name: "longest wait", needs: goodRead, measure: (*Survey).measureQueue,
	match: func(s *grammar.Sentence) bool {
		return s.Has(grammar.Wait) || s.Has(grammar.Pending) && s.Find(grammar.OfKind(grammar.DurationToken)) != nil
	},
	read: func(s *grammar.Sentence, c *Condition) {
		takeQueue(s, c)
		s.Take(grammar.Wait, grammar.Above, grammar.AtLeast, grammar.Pending, grammar.Job)
		if c.Span = s.Duration(0); c.Span == 0 {
			s.Fail(chat.Textf("Say how long a wait, as in `longest wait > 4h`."))
		}
	},
	argument: func(c Condition) string { return ">= " + grammar.DurationWord(c.Span) },
	standing: func(s *Survey, c Condition, r reading) chat.Text {
		if r.longestWaiting == nil {
			return chat.Textf("No job is waiting for its turn%s", whereabouts(c))
		}
		return chat.Textf("The longest wait%s is %s", whereabouts(c), s.waited(r.longestWaiting))
	},
}

// takeQueue reads the partition. Waiting jobs have no nodes, and those that are stuck are only a part of them.
func takeQueue(s *grammar.Sentence, c *Condition) {
	c.Partition = s.TakePartition()
	if s.SaysWord("stuck") {
		s.Reject("stuck")
	}
}

// JobBehind is the job that a condition's figure is about, or nil. Not every audience may know of it.
func (s *Survey) JobBehind(c Condition) *slurmstate.Job { return s.measure(c).longestWaiting }

// jobsUncountable gives the reading of any condition on jobs, if they cannot be counted.
func (s *Survey) jobsUncountable(c Condition) (reading, bool) {
	switch gap := s.Snapshot.Queue.Gap(); {
	case gap == slurmstate.JobsStale:
		return reading{blind: chat.Textf("the jobs cannot be read")}, true
	case gap == slurmstate.JobsSkipped:
		return reading{blind: chat.Textf("a job's record cannot be read")}, true
	case gap != slurmstate.NoGap:
		return reading{blind: chat.Textf("I do not have everyone's jobs")}, true
	case c.Partition != "" && s.Snapshot.HasPartitions && s.Snapshot.Partition(c.Partition) == nil:
		return nothingToCount(chat.Textf("I know no partition %s", c.Partition)), true
	}
	return reading{}, false
}

func (s *Survey) measureQueue(c Condition) reading {
	if r, uncountable := s.jobsUncountable(c); uncountable {
		return r
	}
	tally := s.tally(c.Partition)
	if c.Counted() {
		return reading{figure: tally.count}
	}
	r := truth(tally.longest != nil && s.waited(tally.longest) >= c.Span)
	r.longestWaiting = tally.longest
	return r
}

// waited counts up to the read of the queue, since when the job may have started.
func (s *Survey) waited(job *slurmstate.Job) time.Duration {
	return s.Snapshot.Queue.At.Sub(job.Eligible)
}

// queueTally is the waiting jobs of one partition.
type queueTally struct {
	count int
	// longest has been free to start for the longest. Jobs that are held, or wait for another or a date, are not, and
	// one that can never start would hide all others for good.
	longest *slurmstate.Job
}

func (s *Survey) tally(partition string) queueTally {
	t, counted := s.tallies[partition]
	if counted {
		return t
	}
	scope := slurmstate.ScopeOf(partition, "", nil)
	for _, job := range s.Snapshot.Queue.Waiting() {
		if !scope.HasJob(job) {
			continue
		}
		t.count += job.Count()
		longer := t.longest == nil || job.Eligible.Before(t.longest.Eligible)
		if longer && job.FreeToStart(s.Snapshot.Queue.At) {
			t.longest = job
		}
	}
	s.tallies[partition] = t
	return t
}
