package bot

import (
	"context"
	"errors"
	"time"

	"slurmbot/bot/internal/history"
	"slurmbot/slurmstate/source"
)

// Accounting is read every catchUpPolls polls, within these bounds.
const (
	catchUpPolls                        = 10
	leastCatchUpEvery, mostCatchUpEvery = 10 * time.Second, 15 * time.Minute
)

// catchUp closes the daemon's gaps from a cluster's accounting, until the context ends.
func (d *daemon) catchUp(ctx context.Context, c cluster, retention time.Duration) {
	follower, failing := history.CatchUp{Retention: retention}, false
	every := min(max(catchUpPolls*c.config.Poll, leastCatchUpEvery), mostCatchUpEvery)
	for wait := time.Second; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		current, began := c.poller.Current(), time.Now()
		if current.Snapshot == nil || current.Failure != nil || !current.Snapshot.Live || d.clock.Leapt(began) {
			continue
		}
		past, err := c.source.Past(ctx, current.Snapshot)
		if err == nil {
			err = follower.Pass(ctx, history.Import{Store: d.store, Cluster: current.Name, Accounting: past}, began)
		}
		switch {
		case ctx.Err() != nil, errors.Is(err, source.ErrPastNeedsSacct):
			return
		case errors.Is(err, source.ErrNoAccounting):
			err = nil
		case err != nil && !failing:
			d.log.Warn("cannot read past jobs from accounting", "cluster", current.Name, "error", err)
		case err == nil && failing:
			d.log.Info("reading past jobs works again", "cluster", current.Name)
		}
		failing, wait = err != nil, min(max(every, catchUpPolls*time.Since(began)), mostCatchUpEvery)
	}
}
