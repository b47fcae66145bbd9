package alert

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/condition"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// FollowEvery is how often FollowJobs should be called. A large queue is read only every few minutes.
const FollowEvery = 10 * time.Second

// JobSource asks Slurm for jobs by their ids. A job that it does not know has an empty entry, and one that was not
// asked for this time has none.
type JobSource interface {
	PresentJobs(context.Context, []slurmstate.JobID) (map[slurmstate.JobID][]slurmstate.Job, error)
	FinishedJobs(context.Context, []slurmstate.JobID) (map[slurmstate.JobID][]slurmstate.Job, error)
}

// jobWatch is a watch on jobs, with its state on one cluster.
type jobWatch struct {
	store.Watch
	jobsState
}

func isOnJobs(w store.Watch) bool {
	return (w.Kind == store.WatchJob || w.Kind == store.WatchMyJobs) && w.State != ""
}

// FollowJobs advances the watches on a cluster's jobs between polls.
func (e *Engine) FollowJobs(ctx context.Context, name string) {
	bounded, cancel := context.WithTimeout(ctx, observeTimeout)
	defer cancel()
	err := e.observeJobs(bounded, e.survey(e.lastSeen(name), e.options.Now()))
	if ctx.Err() == nil {
		e.logOnce(slog.LevelError, "watches on jobs are held back on "+name, err)
	}
}

func (e *Engine) observeJobs(ctx context.Context, s *condition.Survey) error {
	if s.Snapshot == nil || s.Failure != nil || s.Snapshot.Queue.Gap() == slurmstate.JobsNotRead {
		return nil
	}
	lock, _ := e.following.LoadOrStore(s.Name, &sync.Mutex{})
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()
	all, err := e.watchesOn(ctx, s.Name)
	if err != nil {
		return err
	}
	var watches []jobWatch
	for _, w := range all {
		if isOnJobs(w) {
			watches = append(watches, jobWatch{w, decode[jobsState](w.State)})
		}
	}
	r := newRoll(s.Snapshot, s.Now)
	if source := e.options.Jobs(s.Name); source != nil {
		r.ask(ctx, source, watches)
	}

	var turns []turn
	var lastErr error
	for _, w := range watches {
		seen, err := e.asSeenBy(ctx, s.Name, r, w)
		if err != nil {
			lastErr = err
			continue
		}
		next, events := seen.advance(w.jobsState)
		t := turn{watch: w.Watch}
		if len(events) > 0 {
			t.state, t.over = encode(next), w.Kind == store.WatchJob && events[0].event == jobEnded
			t, err = e.withJobNews(ctx, s, t, events[0].job.User, describeJobs(events, s.Now))
			if err == nil && len(seen.accountedFor(w)) > 0 && len(t.message.Discloses) > 0 {
				t.message.Discloses[0].Of = facts.HiddenJobs | facts.HiddenPastJobs
			}
		} else { // a turn has one message, and idle GPUs can wait for the next
			idle := noteIdle(s.Snapshot, seen, next)
			if t.state = encode(next); len(idle) > 0 {
				t, err = e.withJobNews(ctx, s, t, idle[0].Job.User, describeIdle(s.Snapshot.GPUUse, idle))
			}
		}
		if err != nil {
			lastErr = err
			continue
		}
		turns = append(turns, t)
	}
	return errors.Join(lastErr, e.storeTurns(ctx, s, turns))
}

// withJobNews adds the message to a turn, if the watch's owner may still see that login's jobs.
func (e *Engine) withJobNews(ctx context.Context, s *condition.Survey, t turn, login string, news chat.Reply) (turn, error) {
	viewer, err := e.options.Viewer(ctx, t.watch.Owner)
	switch {
	case err != nil:
		return t, err
	case !viewer.Sees(s.Name, login) && !e.Known(s.Name):
		return t, errPrivacyUnknown
	case t.watch.Kind == store.WatchJob && !viewer.Sees(s.Name, login):
		return farewell(t.watch, chat.Textf("I may no longer show you that job on %s.", s.Name)), nil
	case !viewer.Sees(s.Name, login), t.watch.Kind == store.WatchMyJobs && viewer.Logins[s.Name] != login:
		return farewell(t.watch, chat.Textf("You are no longer linked to that login on %s. Say `i am LOGIN`, then watch again.", s.Name)), nil
	}
	t.message = &store.Outgoing{
		To: t.watch.Owner, Reply: news, Discloses: []store.Disclosure{{Cluster: s.Name, Login: login}},
	}
	return t, nil
}
