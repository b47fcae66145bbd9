package alert

import (
	"context"
	"maps"
	"slices"
	"time"

	"slurmbot/slurmstate"
)

const (
	// freshQueue is how long a read of the queue stands in for asking the controller.
	freshQueue    = 8 * time.Second
	lookupTimeout = 15 * time.Second
	// lookupPatience is how long a job may be gone, with accounting failing, before its outcome is unknown.
	lookupPatience = 10 * time.Minute
)

// roll is what is known about jobs at one moment: the queue, and what Slurm has just said of the watched ones.
type roll struct {
	queue *slurmstate.Queue
	live  bool
	// accounting is set where the cluster keeps any.
	accounting bool
	now        time.Time
	// present is from the controller and finished from accounting, unless that failed.
	present, finished map[slurmstate.JobID][]slurmstate.Job
	accountingFailed  bool
	// byUser is built when first needed.
	byUser map[string][]slurmstate.JobID
	// deadEnds is by login.
	deadEnds map[string]slurmstate.DeadEnds
}

func newRoll(snapshot *slurmstate.Snapshot, now time.Time) *roll {
	accounting := snapshot.Live && snapshot.Settings != nil && snapshot.Settings.Accounting
	return &roll{queue: snapshot.Queue, live: snapshot.Live, accounting: accounting, now: now, deadEnds: map[string]slurmstate.DeadEnds{}}
}

// jobNews is an event, with the records that it was seen in. A job that vanished has none.
type jobNews struct {
	event   jobEvent
	id      slurmstate.JobID
	job     followed
	records []*slurmstate.Job
	// deadEnd says why it can never start, or could not when it was cancelled, and cause is the job that ended otherwise
	// than was needed, if that is known.
	deadEnd slurmstate.DeadEnd
	cause   *slurmstate.Job
	// dependents are its owner's jobs that can never start now that it has ended, unless they have news of their own.
	dependents []*slurmstate.Job
}

// sighting is the latest that the controller has shown of a job.
type sighting struct {
	records []*slurmstate.Job
	at      time.Time
	// whole is set if no record can be missing, so that with none the job has gone.
	whole bool
	// asked is set if the controller was asked for this very job.
	asked bool
}

// sight finds nothing in a read that is older than the one which last moved the job on.
func (r *roll) sight(id slurmstate.JobID, f followed) sighting {
	gap := r.queue.Gap()
	// Where Slurm hides other people's jobs, a job that it used to show may just have been hidden.
	hidden := r.queue.Coverage == slurmstate.OwnJobs && !f.Private
	if jobs, asked := r.present[id]; asked {
		return sighting{f.own(pointers(jobs)), r.now, !hidden || len(jobs) > 0, true}
	}
	seen := sighting{records: f.own(r.queue.Find(id)), at: r.queue.At}
	if age := seen.at.Unix() - f.AsOf; gap == slurmstate.JobsStale || r.live && (age < 0 || age == 0 && len(seen.records) == 0) {
		return sighting{}
	}
	seen.whole = gap == slurmstate.NoGap || gap == slurmstate.JobsHidden && len(r.queue.Skipped) == 0 && (!hidden || len(seen.records) > 0)
	return seen
}

// ask puts one question to the controller, about the jobs of which the queue is too old to tell, and one to accounting,
// about those that have ended or gone.
func (r *roll) ask(ctx context.Context, source JobSource, watches []jobWatch) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	unfinished := func(wanted func(slurmstate.JobID, followed, sighting) bool) []slurmstate.JobID {
		ids := map[slurmstate.JobID]bool{}
		for _, w := range watches {
			for key, f := range w.Jobs {
				if id, err := slurmstate.ParseJobID(key); err == nil && !f.Over && wanted(id, f, r.sight(id, f)) {
					ids[id] = true
				}
			}
		}
		return slices.Collect(maps.Keys(ids))
	}
	if r.live {
		// What the controller fails to tell, a later read of the queue will.
		r.present, _ = source.PresentJobs(ctx, unfinished(func(_ slurmstate.JobID, _ followed, seen sighting) bool {
			return !seen.whole || len(seen.records) > 0 && r.now.Sub(seen.at) >= freshQueue
		}))
	}
	var err error
	r.finished, err = source.FinishedJobs(ctx, unfinished(r.needsAccounting))
	r.accountingFailed = err != nil
}

// lacksOutcomes reports whether the controller has forgotten how a job ended, or how some of an array's tasks did.
func lacksOutcomes(id slurmstate.JobID, f followed, seen sighting) bool {
	if len(seen.records) == 0 {
		return seen.whole || seen.asked
	}
	next, event := follow(f, id, seen.records, true, seen.at)
	return event == jobEnded && len(next.unaccounted()) > 0
}

// advanceJob also reports whether the job is still worth remembering, as one that has ended is while the queue lists it.
func (r *roll) advanceJob(id slurmstate.JobID, f followed) (n jobNews, keep bool) {
	seen := r.sight(id, f)
	n = jobNews{id: id, job: f, records: seen.records}
	if len(seen.records) > 0 {
		n.job.Private = r.queue.Coverage == slurmstate.OwnJobs
	}
	if !f.Over && lacksOutcomes(id, f, seen) {
		past, asked := r.finished[id]
		if !asked && !r.accountingFailed {
			return n, true
		}
		// The controller's records come last, as they are the newer.
		n.records = append(f.own(pointers(past)), seen.records...)
		seen.whole = seen.whole || len(seen.records) == 0 && len(n.records) > 0
	}

	switch {
	case len(n.records) > 0:
		n.job, n.event = follow(n.job, id, n.records, seen.whole, r.now)
		r.judgeStart(&n)
		n = r.withReports(n, f)
	case !seen.whole:
		return n, !f.Over || r.queue.Listed()
	case f.Over:
		return n, false
	case r.accountingFailed && f.MissingSince == 0:
		n.job.MissingSince = r.now.Unix()
	case !r.accountingFailed || r.now.Sub(time.Unix(f.MissingSince, 0)) >= lookupPatience:
		n.job.Over, n.event = true, jobEnded
	}
	if n.event != noEvent || !maps.Equal(n.job.Outcomes, f.Outcomes) {
		n.job.AsOf = seen.at.Unix()
	}
	return n, true
}

func pointers(jobs []slurmstate.Job) []*slurmstate.Job {
	records := make([]*slurmstate.Job, len(jobs))
	for i := range jobs {
		records[i] = &jobs[i]
	}
	return records
}

// advance follows each of a watch's jobs, and takes up its login's new ones.
func (r *roll) advance(before jobsState) (jobsState, []jobNews) {
	after := jobsState{Login: before.Login, Jobs: make(map[string]followed, len(before.Jobs))}
	var events []jobNews
	note := func(n jobNews, keep bool) {
		if keep {
			after.Jobs[n.id.String()] = n.job
		}
		if n.event != noEvent {
			events = append(events, n)
		}
	}
	for key, f := range before.Jobs {
		if id, err := slurmstate.ParseJobID(key); err == nil {
			note(r.advanceJob(id, f))
		}
	}
	for _, id := range r.jobsOf(before.Login) {
		if _, known := after.Jobs[id.String()]; !known {
			theirs := slices.DeleteFunc(r.queue.Find(id), func(job *slurmstate.Job) bool { return job.User != before.Login })
			note(r.advanceJob(id, startFollowing(theirs)))
		}
	}
	if before.Login == "" && len(events) == 1 && events[0].event == jobEnded {
		events[0].dependents = r.stuckAfter(events[0])
	}
	return after, events
}

// jobsOf lists a login's jobs by their plain ids.
func (r *roll) jobsOf(login string) []slurmstate.JobID {
	if login == "" {
		return nil
	}
	if r.byUser == nil {
		r.byUser = map[string][]slurmstate.JobID{}
		for job := range r.queue.All() {
			r.byUser[job.User] = append(r.byUser[job.User], slurmstate.JobID{Number: job.ID.Number})
		}
	}
	return r.byUser[login]
}
