package outbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/store"
)

const (
	sendTimeout = time.Minute
	stopGrace   = 3 * time.Second
)

// These end an attempt that has not troubled the platform.
var (
	errGone     = errors.New("the message has been dropped, replaced or withdrawn")
	errUnvetted = errors.New("it cannot be checked")
)

// attempt checks, posts and records a message.
func (d *Deliverer) attempt(ctx context.Context, e entry) error {
	sender := d.options.Senders[e.To.Platform]
	if sender == nil {
		return &chat.DeliveryError{
			Err: fmt.Errorf("%s is not configured", e.To.Platform), Permanent: true,
			Remedy: "add its section to the config, or send this elsewhere",
		}
	}
	message, err := d.load(ctx, e)
	if err != nil {
		return err
	}
	if err := d.vet(ctx, e, message); err != nil {
		return err
	}
	lingering, cancel := outlive(ctx)
	defer cancel()
	if err := send(lingering, sender, message); err != nil {
		return err
	}
	d.delivered.Add(1)
	d.log(e.Waiting).Info("message delivered")
	d.settle(lingering, settled{e.Waiting, time.Now()})
	return nil
}

func (d *Deliverer) load(ctx context.Context, e entry) (message *store.Queued, err error) {
	if e.unstored != nil {
		return &store.Queued{Outgoing: *e.unstored}, nil
	}
	err = d.options.Store.Read(ctx, func(tx *store.Tx) (err error) {
		message, err = tx.NextMessage(e.To, e.ID-1)
		return err
	})
	switch {
	case err != nil && !errors.Is(err, store.ErrUnreadableMessage):
		return nil, fmt.Errorf("%w: %w", errUnvetted, err)
	case message == nil || message.ID != e.ID:
		return nil, errGone
	case err != nil:
		return nil, &chat.DeliveryError{Err: err, Permanent: true}
	}
	message.Unconfirmed = e.unconfirmed
	return message, nil
}

func send(ctx context.Context, sender Sender, message *store.Queued) (err error) {
	// A stored message that made the daemon crash would do so again at every start.
	defer func() {
		if cause := recover(); cause != nil {
			err = &chat.DeliveryError{Err: fmt.Errorf("panic: %v", cause), Permanent: true, Remedy: "report this as a bug"}
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	return sender.Send(ctx, chat.Message{Key: message.Key, To: message.To, Reply: message.Reply})
}

func (d *Deliverer) log(message store.Waiting) *slog.Logger {
	return d.options.Log.With("from", message.Origin, "to", message.To.String())
}

// outlive returns a context that ends stopGrace after ctx does.
func outlive(ctx context.Context) (context.Context, context.CancelFunc) {
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		select {
		case <-lingering.Done():
		case <-time.After(stopGrace):
		}
		cancel()
	})
	return lingering, func() { stop(); cancel() }
}
