package source

import "slurmbot/slurmstate"

// withEarlierRuns folds accounting's records of one requeued job into the last, which gives its state. The records are
// in the order of their runs, and are changed in place.
func withEarlierRuns(records []slurmstate.Job) []slurmstate.Job {
	// lastOver holds the places of the jobs that a later record may continue.
	lastOver := map[uint32]int{}
	kept := 0
	for i := range records {
		job := &records[i]
		at, found := lastOver[job.Number]
		if found && job.Continues(&records[at]) {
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
		if delete(lastOver, job.Number); job.State.MayGoOn() {
			lastOver[job.Number] = at
		}
		if at != i {
			records[at] = *job
		}
	}
	return records[:kept]
}
