package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/store"
)

// patience is how long a message waits for the read of Slurm that would clear it, before it is dropped.
const patience = 5 * time.Minute

// vet returns nil if a message may be sent now.
func (d *Deliverer) vet(ctx context.Context, e entry, message *store.Queued) error {
	if err := d.vetPrivacy(ctx, e, message); err != nil || message.Premise == nil {
		return err
	}
	holds := d.options.Clusters.Holds(*message.Premise)
	if holds.Value {
		return nil
	}
	if !holds.Known && e.undecidedFor < patience {
		return store.ErrUndecided
	}
	if err := d.options.Clusters.Withdraw(ctx, *message); errors.Is(err, store.ErrUndecided) {
		return err
	} else if err != nil {
		return fmt.Errorf("%w: dropping a stale message: %w", errUnvetted, err)
	}
	d.dropped.Add(1)
	nudge(d.changed)
	d.log(e.Waiting).Info("message dropped: no longer true", "condition", message.Premise.Condition, "confirmed", holds.Known)
	return errGone
}

func (d *Deliverer) vetPrivacy(ctx context.Context, e entry, message *store.Queued) error {
	for _, jobs := range message.Discloses {
		// Asked first, so that the viewer is at least as well informed.
		known := d.options.Clusters.Known(jobs.Cluster)
		viewer, err := d.options.Viewer(ctx, e.To)
		switch {
		case err != nil:
			return fmt.Errorf("%w: who may see it: %w", errUnvetted, err)
		case jobs.Account != "" && viewer.MayTotal(jobs.Cluster, jobs.Account),
			jobs.Account == "" && viewer.May(jobs.Cluster, cmp.Or(jobs.Of, facts.HiddenJobs), jobs.Login):
			continue
		case !known && e.undecidedFor < patience:
			return store.ErrUndecided
		}
		d.dropped.Add(1)
		d.log(e.Waiting).Warn("message dropped: its audience may no longer see what it tells", "cluster", jobs.Cluster)
		d.settle(ctx, settled{Waiting: e.Waiting})
		return errGone
	}
	return nil
}
