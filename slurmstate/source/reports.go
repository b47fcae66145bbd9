package source

import (
	"context"
	"slices"
	"time"

	"slurmbot/slurmstate"
)

// A report is not worth a lost answer. It is waited for this long or, by an asker in a hurry, for half the time left.
const reportPatience = 10 * time.Second

// reporter is a reader that can tell more of a job than the queue keeps.
type reporter interface {
	// logs returns the controller's records of the job, with the names of their logs.
	logs(ctx context.Context, last *slurmstate.Snapshot, id slurmstate.JobID) ([]slurmstate.Job, error)
}

func (c *commands) logs(ctx context.Context, last *slurmstate.Snapshot, id slurmstate.JobID) ([]slurmstate.Job, error) {
	return c.job(ctx, last, id)
}

func (r *rest) logs(ctx context.Context, last *slurmstate.Snapshot, id slurmstate.JobID) ([]slurmstate.Job, error) {
	return r.job(ctx, last, id)
}

// withReports gives the controller's records what accounting tells of those that have ended, and the names of their logs.
// A report that cannot be had is left out.
func (p *Poller) withReports(ctx context.Context, last *slurmstate.Snapshot, id slurmstate.JobID, jobs []slurmstate.Job) []slurmstate.Job {
	r, can := p.source.reader.(reporter)
	if !can {
		return jobs
	}
	patience := reportPatience
	if deadline, has := ctx.Deadline(); has {
		patience = min(patience, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	get := func(kind fetchKind, ask func(context.Context, *slurmstate.Snapshot, slurmstate.JobID) ([]slurmstate.Job, error)) []slurmstate.Job {
		told, _, _ := p.singles.fetch(ctx, fetchKey{id, kind}, min(p.interval, maxFresh), func() ([]slurmstate.Job, error) {
			return ask(p.source.lifetime, last, id)
		})
		return told
	}
	// Accounting's names of logs can be guesses, and it may be down, so the controller comes first.
	if slices.ContainsFunc(jobs, func(j slurmstate.Job) bool { return j.Report == nil }) {
		jobs = slurmstate.WithReports(jobs, get(fetchLogs, r.logs))
	}
	array := len(jobs) > 0 && id == slurmstate.JobID{Number: jobs[0].ID.Number} && (jobs[0].ID.Form == slurmstate.ArrayTask || len(jobs[0].Tasks) > 0)
	if slices.ContainsFunc(jobs, func(j slurmstate.Job) bool { return j.AwaitsReport() || array && !j.State.Ended() }) {
		told := get(fetchReport, p.source.reader.finishedJob)
		if jobs = slurmstate.WithReports(jobs, told); array {
			jobs = withForgottenTasks(jobs, told)
		}
	}
	return jobs
}

// withForgottenTasks adds to the controller's records of an array the ended tasks that only accounting still has.
func withForgottenTasks(jobs, accounted []slurmstate.Job) []slurmstate.Job {
	var submitted time.Time
	var waiting slurmstate.Ranges
	listed := map[uint32]bool{}
	for i := range jobs {
		if listed[jobs[i].Number], waiting = true, append(waiting, jobs[i].Tasks...); jobs[i].Restarts == 0 {
			submitted = jobs[i].Submitted
		}
	}
	forgotten := slices.DeleteFunc(slices.Clone(accounted), func(j slurmstate.Job) bool {
		// What ended before the array was submitted is of an earlier one with that number.
		return listed[j.Number] || !j.SameSubmission(&jobs[0]) || j.Ends.Before(submitted) ||
			j.ID.Form == slurmstate.ArrayTask && waiting.Contains(int(j.ID.Index))
	})
	return append(forgotten, jobs...)
}
