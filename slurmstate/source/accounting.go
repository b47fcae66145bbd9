package source

import (
	"context"
	"io"
	"slices"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/scontrol"
)

func (c *commands) finishedJob(ctx context.Context, last *slurmstate.Snapshot, id slurmstate.JobID) ([]slurmstate.Job, error) {
	return fromAccounting(id, func(id slurmstate.JobID) ([]slurmstate.Job, error) { return c.accounted(ctx, last, id) })
}

// accounted returns all that accounting has under the ids, which is nothing at a site without it.
func (c *commands) accounted(ctx context.Context, last *slurmstate.Snapshot, ids ...slurmstate.JobID) ([]slurmstate.Job, error) {
	if last.Settings != nil && !last.Settings.Accounting {
		return nil, nil
	}
	secret := newSecret()
	sacct := call{program: "sacct", args: scontrol.AccountingArgs(secret, ids...)}
	jobs, err := parseOutput(ctx, c.runner, sacct, func(r io.Reader) ([]slurmstate.Job, error) {
		return scontrol.ReadAccounted(r, secret, last)
	})
	if saysAny(err, "accounting storage is disabled") {
		return nil, nil
	}
	return jobs, err
}

// fromAccounting asks for a task by its own id, as its array may be large. That does not find one that never started,
// and not every slurmrestd takes a component's id, so the rest are asked for by their plain number.
func fromAccounting(id slurmstate.JobID, ask func(slurmstate.JobID) ([]slurmstate.Job, error)) ([]slurmstate.Job, error) {
	var records []slurmstate.Job
	var err error
	if id.Form == slurmstate.ArrayTask {
		records, err = ask(id)
	}
	if err == nil && len(records) == 0 {
		records, err = ask(slurmstate.JobID{Number: id.Number})
	}
	if err != nil {
		return nil, err
	}
	return latestRun(records, id), nil
}

// latestRun picks from accounting's records those that id means today. Slurm uses numbers again, and keeps a record of
// each run of a requeued job. One that accounting holds for running, though the controller knows nothing of it, is not
// to be believed.
func latestRun(records []slurmstate.Job, id slurmstate.JobID) []slurmstate.Job {
	records = slices.DeleteFunc(records, func(j slurmstate.Job) bool { return !j.Matches(id) })
	if len(records) == 0 {
		return nil
	}
	slices.SortStableFunc(records, bySubmission)
	records = withEarlierRuns(records)
	slices.SortStableFunc(records, bySubmission)
	newest := records[len(records)-1]
	var jobs []slurmstate.Job
	seen := map[slurmstate.JobID]bool{}
	for _, job := range slices.Backward(records) {
		if !seen[job.ID] && job.SameSubmission(&newest) && job.State.Ended() {
			jobs = append(jobs, job)
		}
		seen[job.ID] = true
	}
	slices.Reverse(jobs)
	return jobs
}

func bySubmission(a, b slurmstate.Job) int { return a.Submitted.Compare(b.Submitted) }
