package alert

import (
	"time"

	"slurmbot/bot/internal/answer"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/command"
	"slurmbot/slurmstate"
)

func (s *survey) measureQueue(c command.Condition) reading {
	switch gap := s.Snapshot.Queue.Gap(); {
	case gap == slurmstate.JobsStale:
		return reading{blind: chat.Textf("the jobs cannot be read")}
	case gap == slurmstate.JobsSkipped:
		return reading{blind: chat.Textf("a job's record cannot be read")}
	case gap != slurmstate.NoGap:
		return reading{blind: chat.Textf("I do not have everyone's jobs")}
	case c.Partition != "" && s.Snapshot.HasPartitions && s.Snapshot.Partition(c.Partition) == nil:
		return nothingToCount(chat.Textf("there is no partition %s", c.Partition))
	}
	tally := s.tally(c.Partition, c.GPUType)
	if c.Subject == command.PendingCount {
		return reading{figure: tally.count}
	}
	r := truth(tally.longest != nil && s.waited(tally.longest) >= c.Span)
	r.longestWaiting = tally.longest
	return r
}

// waited counts up to the read of the queue, since when the job may have started.
func (s *survey) waited(job *slurmstate.Job) time.Duration {
	return s.Snapshot.Queue.At.Sub(job.Eligible)
}

// queueTally is the waiting jobs of one partition and GPU type.
type queueTally struct {
	count int
	// longest has been free to start for the longest. Jobs that are held, or wait for another or a date, are not, and
	// one that can never start would hide all others for good.
	longest *slurmstate.Job
}

func (s *survey) tally(partition, gpuType string) queueTally {
	key := [2]string{partition, gpuType}
	t, counted := s.tallies[key]
	if counted {
		return t
	}
	scope := slurmstate.ScopeOf(partition, gpuType, nil)
	for _, job := range s.Snapshot.Queue.Waiting() {
		if !scope.HasJob(job) {
			continue
		}
		t.count += job.Count()
		eligible := !job.Eligible.IsZero() && !job.Eligible.After(s.Snapshot.Queue.At) && !selfImposed(job.Reason)
		if eligible && (t.longest == nil || job.Eligible.Before(t.longest.Eligible)) && !neverStarts(job) {
			t.longest = job
		}
	}
	s.tallies[key] = t
	return t
}

func neverStarts(job *slurmstate.Job) bool {
	_, never := answer.PendingReason(job)
	return never
}

// selfImposed covers the reasons that can come after a job was first eligible, and leave that time standing.
func selfImposed(reason string) bool {
	switch reason {
	case "JobHeldUser", "JobHeldAdmin", "Dependency", "JobArrayTaskLimit":
		return true
	}
	return false
}
