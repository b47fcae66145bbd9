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

// patience is how long a message waits for the read of Slurm that would clear it, before it is dropped so that
// those behind it can go.
const patience = 5 * time.Minute

var errUndecided = errors.New("waiting for Slurm to be read")

// vet reports whether a message may be sent now. If not, and there is no error, it has been dropped.
func (l *lane) vet(ctx context.Context, message *store.Queued, patient bool) (bool, error) {
	if allowed, err := l.vetPrivacy(ctx, message, patient); !allowed {
		return false, err
	}
	if message.Premise == nil {
		return true, nil
	}
	holds := l.options.Clusters.Holds(*message.Premise)
	if holds.Value {
		return true, nil
	}
	if !holds.Known && patient {
		return false, errUndecided
	}
	if err := l.options.Clusters.Withdraw(ctx, *message); err != nil {
		return false, fmt.Errorf("dropping a stale message: %w", err)
	}
	l.dropped.Add(1)
	l.recount()
	l.log(message).Info("message dropped: no longer true", "condition", message.Premise.Condition, "confirmed", holds.Known)
	return false, nil
}

func (l *lane) vetPrivacy(ctx context.Context, message *store.Queued, patient bool) (bool, error) {
	for _, jobs := range message.Discloses {
		// Asked first, so that the viewer is at least as well informed.
		known := l.options.Clusters.Known(jobs.Cluster)
		viewer, err := l.options.Viewer(ctx, l.to)
		switch {
		case err != nil:
			return false, fmt.Errorf("checking who may see it: %w", err)
		case viewer.May(jobs.Cluster, cmp.Or(jobs.Of, facts.HiddenJobs), jobs.Login):
			continue
		case !known && patient:
			return false, errUndecided
		}
		l.dropped.Add(1)
		l.log(message).Warn("message dropped: its audience may no longer see what it tells", "cluster", jobs.Cluster)
		l.settle(ctx, message.ID)
		return false, nil
	}
	return true, nil
}
