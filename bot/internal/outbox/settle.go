package outbox

import (
	"context"
	"errors"
	"time"

	"slurmbot/bot/internal/store"
)

const storeRetry = 10 * time.Second

// settled is a message that is done with.
type settled struct {
	store.Waiting
	// posted is zero if it never arrived.
	posted time.Time
}

// settle takes messages out of the store, with any that could not be taken out before. Their queue has forgotten them
// either way, so that a full disk does not repeat them.
func (d *Deliverer) settle(ctx context.Context, messages ...settled) {
	d.mu.Lock()
	behind := len(d.unrecorded) > 0
	messages, d.unrecorded = append(d.unrecorded, messages...), nil
	d.mu.Unlock()
	if len(messages) == 0 {
		return
	}
	defer nudge(d.changed)
	ctx, cancel := context.WithTimeout(ctx, storeRetry)
	defer cancel()
	err := d.options.Store.Write(ctx, func(tx *store.Tx) (err error) {
		for _, m := range messages {
			if err = tx.Dequeue(m.To, m.ID); err == nil && !m.posted.IsZero() {
				err = tx.RecordPost(m.Waiting, m.posted)
			}
			if err != nil {
				break
			}
		}
		return err
	})
	if err == nil {
		return
	}
	if !behind && !errors.Is(err, context.Canceled) {
		d.options.Log.Error("cannot record a delivery, so a restart would repeat it", "to", messages[0].To.String(), "error", err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unrecorded = append(d.unrecorded, messages...)
}

func (d *Deliverer) isBehind() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.unrecorded) > 0
}
