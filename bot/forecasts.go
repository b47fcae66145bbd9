package bot

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"slurmbot/bot/internal/dispatch"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/forecast"
	"slurmbot/bot/internal/history"
	"slurmbot/slurmstate"
)

const (
	// The daemon learns from so many of the latest jobs, and the terminal, where someone waits for it, from fewer.
	jobsLearntInDaemon   = 20_000
	jobsLearntAtTerminal = 4_000
	// A model is learnt anew after keptPerJob for each of its jobs, within these bounds. So learning takes a fixed small
	// share of the time, and a first import soon shows. The queue that a model is applied to is always the latest.
	keptPerJob                = 100 * time.Millisecond
	shortestKept, longestKept = 15 * time.Second, 30 * time.Minute
	// lookEvery is how often the daemon looks for a new queue.
	lookEvery = time.Second
)

// learner keeps one cluster's forecaster current. Only one goroutine may use it.
type learner struct {
	// past is nil where nothing is recorded.
	past *history.Reader
	most int
	log  *slog.Logger

	model      *forecast.Model
	relearnAt  time.Time
	queue      *slurmstate.Queue
	forecaster facts.Forecaster
}

// update learns anew if that is due, and takes in a new queue.
func (l *learner) update(ctx context.Context, c slurmstate.Cluster, now time.Time) facts.Forecaster {
	switch {
	case c.Snapshot == nil || c.Snapshot.AwaitsJobs():
		return facts.StillLearning
	case l.past == nil:
		return facts.TooLittleHistory
	case c.Snapshot.Queue.Coverage != slurmstate.AllJobs:
		return facts.QueueUnseen
	}
	now = c.Snapshot.AsOf(now)
	// A clock that was put back must not put learning off.
	if !now.Before(l.relearnAt) || l.relearnAt.Sub(now) > longestKept {
		l.relearnAt = now.Add(longestKept / 10)
		if model, err := l.learn(ctx, c, now); err == nil {
			l.model, l.queue = model, nil
			l.relearnAt = now.Add(min(longestKept, max(shortestKept, time.Duration(model.Starts())*keptPerJob)))
		} else if ctx.Err() == nil {
			l.log.Warn("cannot learn waits from history", "cluster", c.Name, "error", err)
		}
	}
	if l.model == nil {
		return facts.HistoryUnreadable
	}
	if l.queue != c.Snapshot.Queue {
		l.queue, l.forecaster = c.Snapshot.Queue, l.model.On(c.Snapshot.Queue, now)
	}
	return l.forecaster
}

// learn reaches back until it has twice the jobs that it needs, among which the quiet pools have some too. A
// large site records millions.
func (l *learner) learn(ctx context.Context, c slurmstate.Cluster, now time.Time) (*forecast.Model, error) {
	const shortest, longest = 3 * time.Hour, 365 * 24 * time.Hour
	for reach := shortest; ; {
		past, read := forecast.History{Most: l.most}, 0
		err := l.past.Waits(ctx, c.Name, now.Add(-reach), func(job *slurmstate.Job) {
			if read++; !job.Eligible.IsZero() && !job.Eligible.After(now) {
				past.Add(job)
			}
		})
		if err != nil {
			return nil, err
		}
		if read >= 2*l.most || reach == longest {
			return forecast.Learn(ctx, past.Jobs(), c.Snapshot, now)
		}
		reach = min(longest, reach*time.Duration(min(3, 1+2*l.most/max(1, read))))
	}
}

// forecastsOnDemand learns when a question at the terminal needs it. past may be nil.
func forecastsOnDemand(past *history.Reader) dispatch.Forecasters {
	var mutex sync.Mutex
	learners := map[string]*learner{}
	return func(ctx context.Context, c slurmstate.Cluster) facts.Forecaster {
		mutex.Lock()
		defer mutex.Unlock()
		if learners[c.Name] == nil {
			learners[c.Name] = &learner{past: past, most: jobsLearntAtTerminal, log: slog.Default()}
		}
		return learners[c.Name].update(ctx, c, time.Now())
	}
}

// forecasts holds what the daemon has learnt. Questions and polls share no lock with the learning.
type forecasts struct {
	past *history.Reader
	// latest maps a cluster's name to its facts.Forecaster.
	latest sync.Map
}

// of implements dispatch.Forecasters.
func (f *forecasts) of(_ context.Context, c slurmstate.Cluster) facts.Forecaster {
	if found, ok := f.latest.Load(c.Name); ok {
		return found.(facts.Forecaster)
	}
	return facts.StillLearning
}

// follow keeps a cluster's forecaster current until ctx ends.
func (f *forecasts) follow(ctx context.Context, current func() slurmstate.Cluster, log *slog.Logger) {
	l := learner{past: f.past, most: jobsLearntInDaemon, log: log}
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(lookEvery):
			c := current()
			f.latest.Store(c.Name, l.update(ctx, c, time.Now()))
		}
	}
}
