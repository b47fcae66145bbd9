package source

import (
	"time"

	"slurmbot/slurmstate"
)

// withEarlierRuns folds accounting's records of one requeued job into the last, which gives its state. The records are
// in the order of their runs, and are changed in place.
func withEarlierRuns(records []slurmstate.Job) []slurmstate.Job {
	// lastOver holds the places of the jobs that a later record may continue.
	lastOver := map[uint32]int{}
	kept := 0
	for i := range records {
		job := &records[i]
		at, found := lastOver[job.Number]
		if found && follows(&records[at], job) {
			before := &records[at]
			job.EarlierRuns = before.EarlierRuns
			if before.NodeList != "" {
				job.EarlierRuns = append(job.EarlierRuns, before.AsRun())
			}
			job.Restarts = max(job.Restarts, before.Restarts)
			if before.State != "RESIZING" {
				job.Restarts = max(job.Restarts, before.Restarts+1)
			}
		} else {
			at, kept = kept, kept+1
		}
		if delete(lastOver, job.Number); endsARun(job.State) {
			lastOver[job.Number] = at
		}
		if at != i {
			records[at] = *job
		}
	}
	return records[:kept]
}

// endsARun reports whether accounting leaves a run in that state when its job goes on.
func endsARun(state slurmstate.JobState) bool {
	return state == "REQUEUED" || state == "RESIZING" || state == slurmstate.JobNodeFail || state == slurmstate.JobPreempted
}

// follows tells a later run from the same record printed twice, and from another's job with the same number.
func follows(before, job *slurmstate.Job) bool {
	// A requeue sets the submit time. These two states can also be a job's last.
	mayBeLast := before.State == slurmstate.JobNodeFail || before.State == slurmstate.JobPreempted
	if mayBeLast && !before.Ends.IsZero() && job.Submitted.Sub(before.Ends) > 24*time.Hour {
		return false
	}
	return sameSubmission(before, job) && (job.State != before.State || !job.Started.Equal(before.Started))
}
