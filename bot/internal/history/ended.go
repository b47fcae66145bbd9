package history

import (
	"context"
	"slices"
	"time"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/store"
)

// mostEnded bounds the jobs that one question reads of a cluster.
const mostEnded = 5000

// Ended returns the jobs that ended lately, and how far back that is known.
func (r *Reader) Ended(ctx context.Context, cluster string, asked facts.EndedQuery, now time.Time) (*facts.Ended, error) {
	from, _ := asked.Period.Bounds(now)
	var runs []store.Run
	var observed observations
	err := r.store.Read(ctx, func(tx *store.Tx) (err error) {
		if observed, err = jobObservations(tx, cluster); err != nil {
			return err
		}
		runs, err = tx.LastRuns(store.RunFilter{
			Cluster: cluster, EndedSince: from, Login: asked.Login, Account: asked.Account, LoginOrName: asked.Word, States: asked.States,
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
	if slices.ContainsFunc(observed, func(o store.Observation) bool { return !o.Until.Before(from) }) {
		ended.Since = latest(from, observed[0].Since)
		ended.Unobserved = observed.missed(ended.Since, observed.caughtUp(now))
	}
	return ended, nil
}
