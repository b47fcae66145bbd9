package alert

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/condition"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

const (
	// A poll asks Slurm about at most this many missing jobs, for at most this long. The rest wait for the next, which
	// leaves some of the poller's allowance for people's questions.
	lookupsPerPoll = 8
	lookupTimeout  = 10 * time.Second
	// lookupPatience is how long a job may be gone from the queue, with lookups failing, before its outcome is unknown.
	lookupPatience = 10 * time.Minute
)

// jobWatch is a watch on jobs, with its state on one cluster.
type jobWatch struct {
	store.Watch
	jobsState
}

// roll is what one poll knows about jobs.
type roll struct {
	queue   *slurmstate.Queue
	now     time.Time
	lookups map[slurmstate.JobID]lookup
	// byUser is built when first needed.
	byUser map[string][]slurmstate.JobID
}

type lookup struct {
	records []*slurmstate.Job
	failed  bool
}

// jobNews is an event, with the records that it was seen in. A job that vanished has none.
type jobNews struct {
	event   jobEvent
	id      slurmstate.JobID
	job     followed
	records []*slurmstate.Job
}

func (e *Engine) jobTurns(ctx context.Context, s *condition.Survey, all []store.Watch) ([]turn, error) {
	if s.Snapshot == nil || s.Failure != nil || s.Snapshot.Queue.Gap() == slurmstate.JobsStale || s.Snapshot.Queue.Gap() == slurmstate.JobsNotRead {
		return nil, nil
	}
	var watches []jobWatch
	for _, w := range all {
		if (w.Kind == store.WatchJob || w.Kind == store.WatchMyJobs) && w.State != "" {
			watches = append(watches, jobWatch{w, decode[jobsState](w.State)})
		}
	}
	r := &roll{queue: s.Snapshot.Queue, now: s.Now}
	r.lookups = e.lookUp(ctx, s.Name, r.missing(watches))
	var turns []turn
	var lastErr error
	for _, w := range watches {
		next, events := r.advance(w.jobsState)
		t := turn{watch: w.Watch, state: encode(next)}
		if len(events) > 0 {
			var err error
			if t, err = e.withJobNews(ctx, s, t, events); err != nil {
				lastErr = err
				continue
			}
		}
		turns = append(turns, t)
	}
	return turns, lastErr
}

// withJobNews adds the message to a turn, if the watch's owner may still see those jobs.
func (e *Engine) withJobNews(ctx context.Context, s *condition.Survey, t turn, events []jobNews) (turn, error) {
	login := events[0].job.User
	viewer, err := e.options.Viewer(ctx, t.watch.Owner)
	switch {
	case err != nil:
		return t, err
	case !viewer.Sees(s.Name, login) && !e.Known(s.Name):
		return t, errors.New("news of a job waits for Slurm's settings, which say who may see it")
	case !viewer.Sees(s.Name, login), t.watch.Kind == store.WatchMyJobs && viewer.Logins[s.Name] != login:
		return farewell(t.watch, chat.Textf("You are no longer linked to that login on %s. Say `i am LOGIN`, then watch again.", s.Name)), nil
	}
	t.over = t.watch.Kind == store.WatchJob && events[0].event == jobEnded
	t.message = &store.Outgoing{
		To: t.watch.Owner, Reply: describeJobs(events, s.Now), Discloses: []store.Disclosure{{Cluster: s.Name, Login: login}},
	}
	return t, nil
}

// missing lists the unfinished jobs that the queue does not show.
func (r *roll) missing(watches []jobWatch) []slurmstate.JobID {
	ids := map[slurmstate.JobID]bool{}
	for _, w := range watches {
		for key, f := range w.Jobs {
			if id, err := slurmstate.ParseJobID(key); err == nil && !f.Over && len(f.own(r.queue.Find(id))) == 0 {
				ids[id] = true
			}
		}
	}
	return slices.Collect(maps.Keys(ids))
}

// lookUp picks at random, so that no job waits for ever behind those that are always missing.
func (e *Engine) lookUp(ctx context.Context, cluster string, ids []slurmstate.JobID) map[slurmstate.JobID]lookup {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	rand.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	lookups := map[slurmstate.JobID]lookup{}
	for _, id := range ids[:min(len(ids), lookupsPerPoll)] {
		jobs, _, err := e.options.LookUp(ctx, cluster, id)
		lookups[id] = lookup{pointers(jobs), err != nil}
		if errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			break
		}
	}
	return lookups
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
	return after, events
}

// advanceJob also reports whether the job is still worth remembering, as one that has ended is while Slurm lists it.
func (r *roll) advanceJob(id slurmstate.JobID, f followed) (n jobNews, keep bool) {
	n = jobNews{id: id, job: f, records: f.own(r.queue.Find(id))}
	whole := len(r.queue.Skipped) == 0
	// Where Slurm hides other people's jobs, a job that it used to show may just have been hidden.
	absenceCounts := whole && (r.queue.Coverage != slurmstate.OwnJobs || f.Private)
	found, asked := r.lookups[id]
	if len(n.records) > 0 {
		n.job.Private = r.queue.Coverage == slurmstate.OwnJobs
	} else if !found.failed {
		n.records, whole = f.own(slices.Clone(found.records)), true
	}
	switch {
	case len(n.records) > 0:
		n.job, n.event = follow(n.job, id, n.records, whole, r.now)
		return n, true
	case !absenceCounts:
		return n, true
	case f.Over:
		return n, false
	case !asked, found.failed && r.queue.Coverage == slurmstate.TooManyJobs:
		return n, true
	case found.failed && f.MissingSince == 0:
		n.job.MissingSince = r.now.Unix()
		return n, true
	case found.failed && r.now.Sub(time.Unix(f.MissingSince, 0)) < lookupPatience:
		return n, true
	}
	n.event = jobEnded
	return n, false
}

// jobsOf lists a login's jobs by their plain ids.
func (r *roll) jobsOf(login string) []slurmstate.JobID {
	if login == "" {
		return nil
	}
	if r.byUser == nil {
		r.byUser = map[string][]slurmstate.JobID{}
		for i := range r.queue.Jobs {
			job := &r.queue.Jobs[i]
			r.byUser[job.User] = append(r.byUser[job.User], slurmstate.JobID{Number: job.ID.Number})
		}
	}
	return r.byUser[login]
}
