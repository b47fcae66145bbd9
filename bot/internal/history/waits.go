package history

import (
	"context"
	"slices"
	"time"

	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// Waits visits each run, and each job that left the queue without starting, that ended or still ran at since or later,
// in the order of Eligible. That is zero where the job never was eligible, or the run was recorded without it. Started is
// zero if it never started, and Ends while it runs. The jobs have no Shares and no Report. The store is not held during a visit.
func (r *Reader) Waits(ctx context.Context, cluster string, since time.Time, visit func(*slurmstate.Job)) error {
	var all []int64
	err := r.store.Read(ctx, func(tx *store.Tx) (err error) {
		all, err = tx.RowsByEligible(cluster, since)
		return err
	})
	if err != nil {
		return err
	}
	for rows := range slices.Chunk(all, batchSize) {
		var runs []store.Run
		if err := r.store.Read(ctx, func(tx *store.Tx) (err error) {
			runs, err = tx.BareRuns(rows)
			return err
		}); err != nil {
			return err
		}
		for _, run := range runs {
			if run.State.Active() && run.State != stateResized {
				run.Ends, run.Suspended = time.Time{}, 0
			}
			visit(new(jobOf(run)))
		}
	}
	return nil
}
