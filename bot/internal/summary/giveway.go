package summary

import (
	"context"
	"time"

	"slurmbot/bot/internal/store"
)

// stall is the time without a delivery after which what waits is taken to wait for its platform.
const stall = 200 * time.Millisecond

// giveWay waits while alerts and watches are going out. The record of each delivery is a write, which would wait for a
// summary's read of history.
func giveWay(ctx context.Context, kept *store.Store) {
	for waiting := countUrgent(ctx, kept); waiting > 0; {
		select {
		case <-ctx.Done():
		case <-time.After(stall):
		}
		before := waiting
		if waiting = countUrgent(ctx, kept); waiting >= before {
			return
		}
	}
}

func countUrgent(ctx context.Context, kept *store.Store) (count int) {
	_ = kept.Read(ctx, func(tx *store.Tx) error { // if it cannot be read, nothing is going out
		waiting, _, err := tx.WaitingAfter(0)
		for _, message := range waiting {
			if store.UrgencyOf(message.Origin) < store.OfSummary {
				count++
			}
		}
		return err
	})
	return count
}
