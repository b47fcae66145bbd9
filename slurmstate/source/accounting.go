package source

import (
	"context"
	"io"
	"slices"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/scontrol"
)

func (c *commands) finishedJob(ctx context.Context, last *slurmstate.Snapshot, id slurmstate.JobID) ([]slurmstate.Job, error) {
	if last.Settings != nil && !last.Settings.Accounting {
		return nil, nil
	}
	var jobs []slurmstate.Job
	secret := newSecret()
	sacct := call{program: "sacct", args: scontrol.AccountingArgs(accountedAs(id), secret)}
	err := c.runner.run(ctx, sacct, func(r io.Reader) (err error) {
		jobs, err = scontrol.ReadAccounted(r, secret, last)
		return err
	})
	if saysAny(err, "accounting storage is disabled") {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return latestRun(jobs, id), nil
}

// accountedAs is the id to ask accounting for. It does not find a task that never started by the task's own id.
func accountedAs(id slurmstate.JobID) slurmstate.JobID { return slurmstate.JobID{Number: id.Number} }

// latestRun picks from accounting's records those that id means today. Slurm uses numbers again, and keeps a record of
// each run of a requeued job. One that accounting holds for running, though the controller knows nothing of it, is not
// to be believed.
func latestRun(records []slurmstate.Job, id slurmstate.JobID) []slurmstate.Job {
	records = slices.DeleteFunc(records, func(j slurmstate.Job) bool { return !j.Matches(id) })
	if len(records) == 0 {
		return nil
	}
	slices.SortStableFunc(records, func(a, b slurmstate.Job) int { return a.Submitted.Compare(b.Submitted) })
	newest := records[len(records)-1]
	var jobs []slurmstate.Job
	seen := map[slurmstate.JobID]bool{}
	for _, job := range slices.Backward(records) {
		if !seen[job.ID] && sameSubmission(&job, &newest) && job.State.Ended() {
			jobs = append(jobs, job)
		}
		seen[job.ID] = true
	}
	slices.Reverse(jobs)
	return jobs
}

// sameSubmission cannot go by the submit time, which Slurm resets for a task that it requeues.
func sameSubmission(a, b *slurmstate.Job) bool {
	form := func(j *slurmstate.Job) slurmstate.IDForm {
		if len(j.Tasks) > 0 {
			return slurmstate.ArrayTask
		}
		return j.ID.Form
	}
	return a.ID.Number == b.ID.Number && a.User == b.User && form(a) == form(b)
}
