// Package outbox delivers the messages that features have enqueued in the store: at least once, the most urgent
// first, and otherwise in order for each destination.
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
	"slurmbot/bot/internal/health"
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
	// Withdraw removes a message whose premise has failed, and re-arms the rule or watch that sent it. It may
	// return store.ErrUndecided instead.
	Withdraw(ctx context.Context, message store.Queued) error
}

// Options is what a Deliverer needs. Only Health and Log may be left out.
type Options struct {
	Store    *store.Store
	Senders  map[chat.Platform]Sender
	Viewer   func(context.Context, chat.Destination) (access.Viewer, error)
	Clusters Clusters
	Health   *health.State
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
	// changed receives when a message has been removed, and unstored the messages that the store had no room for.
	changed  chan struct{}
	unstored chan store.Outgoing

	mu sync.Mutex
	// unrecorded are done with, and still in the store as that cannot be written.
	unrecorded []settled

	depth, delivered, retried, failed, dropped atomic.Int64
}

// New returns a Deliverer, which does nothing until it is Run.
func New(options Options) *Deliverer {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	return &Deliverer{options: options, changed: make(chan struct{}, 1), unstored: make(chan store.Outgoing, maxUnstored)}
}

const maxUnstored = 256

// PostUnstored delivers a message that says the store cannot be written, or cannot wait until it can. A stop loses it.
func (d *Deliverer) PostUnstored(message store.Outgoing) {
	select {
	case d.unstored <- message:
	default:
		d.failed.Add(1)
	}
}

// Stats does not touch the store.
func (d *Deliverer) Stats() Stats {
	return Stats{d.depth.Load(), d.delivered.Load(), d.retried.Load(), d.failed.Load(), d.dropped.Load()}
}

// Run delivers until ctx ends. Posts then under way get a few seconds to finish and be recorded, so that a clean stop
// repeats nothing.
func (d *Deliverer) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	queues := map[chat.Platform]*queue{}
	queueOf := func(platform chat.Platform) *queue {
		if queues[platform] == nil {
			q := &queue{Deliverer: d, platform: platform, arrived: make(chan struct{}, 1), pace: pace{limits: map[chat.Destination]time.Time{}}}
			queues[platform] = q
			running.Go(func() { q.run(ctx) })
		}
		return queues[platform]
	}
	for newest, retries := int64(0), time.Tick(storeRetry); ; {
		// Each platform gets its news in one piece, so that the most urgent of it goes first.
		added := map[chat.Platform][]*entry{}
		waiting, read := d.waitingAfter(ctx, newest)
		for _, message := range waiting {
			added[message.To.Platform], newest = append(added[message.To.Platform], &entry{Waiting: message, seen: time.Now()}), message.ID
		}
		for platform, entries := range added {
			queueOf(platform).add(entries...)
		}
		var again <-chan time.Time
		if !read || d.isBehind() {
			again = retries
		}
		select {
		case <-ctx.Done():
			return
		case <-d.options.Store.Enqueued():
		case <-d.changed:
		case m := <-d.unstored:
			queueOf(m.To.Platform).add(&entry{Waiting: store.Waiting{To: m.To, Origin: m.Origin}, unstored: &m, seen: time.Now()})
		case <-again:
			d.settle(ctx)
		}
	}
}

func (d *Deliverer) waitingAfter(ctx context.Context, newest int64) (added []store.Waiting, read bool) {
	var depth int64
	err := d.options.Store.Read(ctx, func(tx *store.Tx) (err error) {
		added, depth, err = tx.WaitingAfter(newest)
		return err
	})
	if err == nil {
		d.depth.Store(depth)
	} else if ctx.Err() == nil {
		d.options.Log.Error("cannot read the outbox", "error", err)
	}
	return added, err == nil
}
