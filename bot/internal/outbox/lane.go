package outbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/store"
)

const (
	firstRetry   = time.Second
	longestRetry = 5 * time.Minute
	// giveUpAfter is the age past which a failed attempt is a message's last.
	giveUpAfter = 24 * time.Hour
	storeRetry  = 10 * time.Second
	sendTimeout = time.Minute
	// longestTurn is how long a slow post keeps the platform's other destinations waiting.
	longestTurn = 2 * time.Second
	stopGrace   = 3 * time.Second
)

// lane is the way to one destination. A message that is being retried holds up only its own lane.
type lane struct {
	*Deliverer
	to chat.Destination
	// Messages up to settled are done with, and those up to removed are out of the store. The two differ only while
	// the store cannot be written, when remembering the first keeps a full disk from repeating a message for ever.
	settled, removed int64
}

// drain returns when the destination has no message left, or ctx ends.
func (d *Deliverer) drain(ctx context.Context, to chat.Destination) {
	l := &lane{Deliverer: d, to: to}
	for ctx.Err() == nil {
		var message *store.Queued
		err := d.options.Store.Read(ctx, func(tx *store.Tx) (err error) {
			message, err = tx.NextMessage(to, l.settled)
			return err
		})
		switch {
		case errors.Is(err, store.ErrUnreadableMessage):
			l.giveUp(ctx, message, err)
		case err != nil && ctx.Err() == nil:
			d.options.Log.Error("cannot read the outbox", "error", err)
			sleep(ctx, storeRetry)
		case message != nil:
			l.deliver(ctx, message)
		case l.removed == l.settled:
			return
		default:
			sleep(ctx, storeRetry)
			l.settle(ctx, l.settled)
		}
	}
}

// deliver tries until the message is sent, dropped or given up, or ctx ends.
func (l *lane) deliver(ctx context.Context, message *store.Queued) {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval, pauses.Multiplier = firstRetry, longestRetry, 2
	patientUntil := time.Now().Add(patience)
	for ctx.Err() == nil {
		err := l.attempt(ctx, message, time.Now().Before(patientUntil))
		refusal, explained := errors.AsType[*chat.DeliveryError](err)
		switch {
		case err == nil || ctx.Err() != nil:
			return
		case errors.Is(err, errUndecided):
			sleep(ctx, firstRetry)
			continue
		case explained && refusal.Permanent:
			l.giveUp(ctx, message, err)
			return
		case time.Since(message.At) > giveUpAfter:
			l.giveUp(ctx, message, fmt.Errorf("still failing after %s: %w", chat.Duration(giveUpAfter), err))
			return
		}
		pause := pauses.NextBackOff()
		if explained {
			pause = min(max(pause, refusal.RetryAfter), giveUpAfter)
		}
		l.retried.Add(1)
		l.log(message).Warn("message not delivered yet", "error", err, "retry_in", pause.Round(time.Second))
		sleep(ctx, pause)
		patientUntil = patientUntil.Add(pause)
	}
}

// attempt checks, posts and records in one turn. With one such turn at a time on a platform, a kill can catch only
// one message between its post and its record.
func (l *lane) attempt(ctx context.Context, message *store.Queued, patient bool) error {
	sender := l.options.Senders[l.to.Platform]
	if sender == nil {
		return &chat.DeliveryError{
			Err: fmt.Errorf("%s is not configured", l.to.Platform), Permanent: true,
			Remedy: "add its section to the config, or send this elsewhere",
		}
	}
	select {
	case l.turns[l.to.Platform] <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	endTurn := sync.OnceFunc(func() { <-l.turns[l.to.Platform] })
	defer endTurn()
	defer time.AfterFunc(longestTurn, endTurn).Stop()

	if cleared, err := l.vet(ctx, message, patient); !cleared {
		return err
	}
	lingering, cancel := outlive(ctx)
	defer cancel()
	if err := send(lingering, sender, message); err != nil {
		return err
	}
	l.delivered.Add(1)
	l.log(message).Info("message delivered")
	l.settle(lingering, message.ID)
	return nil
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

func (l *lane) giveUp(ctx context.Context, message *store.Queued, cause error) {
	l.failed.Add(1)
	l.log(message).Error("message cannot be delivered", "error", cause)
	l.settle(ctx, message.ID)
}

func (l *lane) settle(ctx context.Context, through int64) {
	behind := l.removed != l.settled
	l.settled = through
	switch err := l.options.Store.Write(ctx, func(tx *store.Tx) error { return tx.Dequeue(l.to, through) }); {
	case err == nil:
		l.removed = through
		l.recount()
	case !behind:
		l.options.Log.Error("cannot record a delivery, so a restart would repeat it", "to", l.to.String(), "error", err)
	}
}

func (l *lane) recount() {
	select {
	case l.changed <- struct{}{}:
	default:
	}
}

func (l *lane) log(message *store.Queued) *slog.Logger {
	return l.options.Log.With("from", message.Origin, "to", l.to.String())
}

// outlive returns a context that ends stopGrace after ctx does.
func outlive(ctx context.Context) (context.Context, context.CancelFunc) {
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		sleep(lingering, stopGrace)
		cancel()
	})
	return lingering, func() { stop(); cancel() }
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
