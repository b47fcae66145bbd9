// Package outbox delivers the messages that features have enqueued in the store: at least once, and in order for
// each destination.
package outbox

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// Sender posts to one platform. It makes one attempt, and explains a refusal with a *chat.DeliveryError.
type Sender interface {
	Send(ctx context.Context, message chat.Message) error
}

// Clusters is what a message is checked against just before it is sent.
type Clusters interface {
	// Known reports whether the cluster has been read since the start. Until then, its privacy is only a guess.
	Known(cluster string) bool
	// Holds is unknown while the cluster cannot be read.
	Holds(premise store.Premise) slurmstate.Optional[bool]
	// Withdraw removes a message whose premise has failed, and re-arms the rule or watch that sent it.
	Withdraw(ctx context.Context, message store.Queued) error
}

// Options is what a Deliverer needs. Only Log may be left out.
type Options struct {
	Store    *store.Store
	Senders  map[chat.Platform]Sender
	Viewer   func(context.Context, chat.Destination) (access.Viewer, error)
	Clusters Clusters
	Log      *slog.Logger
}

// Stats is the outbox's depth, and what has become of messages since the start.
type Stats struct {
	Depth     int64
	Delivered int64
	// Retried counts attempts that failed and will be made again.
	Retried int64
	// Failed counts messages that were refused for good or tried for too long.
	Failed int64
	// Dropped counts messages that were no longer true, or no longer for their audience's eyes.
	Dropped int64
}

// Deliverer empties the outbox. There must be only one for a store.
type Deliverer struct {
	options Options
	// turns holds a token for each platform, which a lane needs in order to send.
	turns map[chat.Platform]chan struct{}
	// changed receives when a lane has removed a message.
	changed chan struct{}

	depth, delivered, retried, failed, dropped atomic.Int64
}

// New returns a Deliverer, which does nothing until it is Run.
func New(options Options) *Deliverer {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	d := &Deliverer{options: options, turns: map[chat.Platform]chan struct{}{}, changed: make(chan struct{}, 1)}
	for platform := range options.Senders {
		d.turns[platform] = make(chan struct{}, 1)
	}
	return d
}

// Stats does not touch the store.
func (d *Deliverer) Stats() Stats {
	return Stats{d.depth.Load(), d.delivered.Load(), d.retried.Load(), d.failed.Load(), d.dropped.Load()}
}

// Run delivers until ctx ends. Posts then under way get a few seconds to finish and be recorded, so that a clean stop
// repeats nothing.
func (d *Deliverer) Run(ctx context.Context) {
	var lanes sync.WaitGroup
	defer lanes.Wait()
	busy, finished := map[chat.Destination]bool{}, make(chan chat.Destination)
	for {
		var again <-chan time.Time
		backlogs, err := d.backlogs(ctx)
		if err != nil && ctx.Err() == nil {
			d.options.Log.Error("cannot read the outbox", "error", err)
			again = time.After(storeRetry)
		}
		for _, backlog := range backlogs {
			if busy[backlog.To] {
				continue
			}
			busy[backlog.To] = true
			lanes.Go(func() {
				d.drain(ctx, backlog.To)
				select {
				case finished <- backlog.To:
				case <-ctx.Done():
				}
			})
		}
		select {
		case <-ctx.Done():
			return
		case to := <-finished:
			delete(busy, to)
		case <-d.options.Store.Enqueued():
		case <-d.changed:
		case <-again:
		}
	}
}

func (d *Deliverer) backlogs(ctx context.Context) (backlogs []store.Backlog, err error) {
	err = d.options.Store.Read(ctx, func(tx *store.Tx) error {
		backlogs, err = tx.Backlogs()
		return err
	})
	if err != nil {
		return nil, err
	}
	depth := 0
	for _, backlog := range backlogs {
		depth += backlog.Count
	}
	d.depth.Store(int64(depth))
	return backlogs, nil
}
