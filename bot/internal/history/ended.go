package history

import (
	"context"
	"time"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/store"
)

// mostEnded bounds the jobs that one question reads of a cluster.
const mostEnded = 5000

// Ended returns the jobs that ended within a period, and how far back that is known.
func (r *Reader) Ended(ctx context.Context, cluster string, asked facts.EndedQuery, now time.Time) (*facts.Ended, error) {
	from, to := asked.Period.Bounds(now)
	before := to
	if !to.Before(now) { // Slurm's clock may be ahead of this one
		to, before = now, now.Add(lag)
	}
	var runs []store.Run
	var covered coverage
	err := r.store.Read(ctx, func(tx *store.Tx) (err error) {
		if covered, err = readCoverage(tx, cluster); err != nil {
			return err
		}
		runs, err = tx.LastRuns(store.RunFilter{
			Cluster: cluster, EndedSince: from, EndedBefore: before, Overlapping: asked.Overlapping,
			Login: asked.Login, Accounts: asked.Accounts, LoginOrName: asked.Word, States: asked.States,
		}, mostEnded+1)
		return err
	})
	if err != nil {
		return nil, err
	}
	ended := &facts.Ended{Cut: len(runs) > mostEnded}
	if ended.Cut {
		runs, from = runs[:mostEnded], runs[mostEnded-1].Ends
	}
	for i := range runs {
		ended.Jobs = append(ended.Jobs, jobOf(runs[i]))
	}
	if observed := covered.of(asked.Login); len(observed.within(from, to)) > 0 {
		ended.Since = latest(from, observed[0].Since)
		ended.Unobserved = observed.missed(ended.Since, observed.caughtUp(to))
	}
	return ended, nil
}
