package adapter

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/time/rate"

	"slurmbot/bot/internal/chat"
)

// maxFailures is as many times as Slack lets a response_url be used.
const maxFailures = 5

// Permanent reports whether trying again cannot help.
func Permanent(err error) bool {
	explained, ok := errors.AsType[*chat.DeliveryError](err)
	return ok && explained.Permanent
}

// RetryAfter is the pause that the platform asked for, or 0.
func RetryAfter(err error) time.Duration {
	if explained, ok := errors.AsType[*chat.DeliveryError](err); ok {
		return explained.RetryAfter
	}
	return 0
}

// Retry is for calls that no outbox will repeat. It waits out rate limits for as long as ctx lasts, and gives up on a
// permanent failure or after a few others.
func Retry(ctx context.Context, call func() error) error {
	pauses := newBackOff()
	for failures := 0; ; {
		err := call()
		pause := RetryAfter(err)
		if pause == 0 {
			failures++
			pause = pauses.NextBackOff()
		}
		if err == nil || Permanent(err) || failures == maxFailures || Sleep(ctx, pause) != nil {
			return err
		}
	}
}

// Persist repeats a call until it succeeds, fails for good or ctx ends. It tells failed of each passing failure.
func Persist(ctx context.Context, call func() error, failed func(error)) error {
	pauses := newBackOff()
	for {
		err := call()
		if err == nil || Permanent(err) || ctx.Err() != nil {
			return err
		}
		failed(err)
		if err := Sleep(ctx, max(RetryAfter(err), pauses.NextBackOff())); err != nil {
			return err
		}
	}
}

func newBackOff() *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{
		InitialInterval: 100 * time.Millisecond, MaxInterval: time.Minute, Multiplier: 2, RandomizationFactor: 0.3,
	}
}

// NewRedialLimit keeps a server that accepts connections and drops them at once from being dialled in a tight loop.
func NewRedialLimit() *rate.Limiter { return rate.NewLimiter(rate.Every(5*time.Second), 10) }

// Sleep waits for d, or returns ctx's error.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Lanes lets one reply at a time into each channel. When a channel is rate limited, one reply then waits it out while
// the rest queue, where otherwise each would be refused again and again. The zero value is ready to use.
type Lanes struct {
	mu    sync.Mutex
	lanes map[string]*lane
}

type lane struct {
	turn  sync.Mutex
	users int
}

// Retry is the package's Retry, once it is this call's turn in the channel.
func (l *Lanes) Retry(ctx context.Context, channel string, call func() error) error {
	own := l.join(channel)
	defer l.leave(channel, own)
	own.turn.Lock()
	defer own.turn.Unlock()
	return Retry(ctx, call)
}

func (l *Lanes) join(channel string) *lane {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lanes == nil {
		l.lanes = map[string]*lane{}
	}
	if l.lanes[channel] == nil {
		l.lanes[channel] = &lane{}
	}
	l.lanes[channel].users++
	return l.lanes[channel]
}

func (l *Lanes) leave(channel string, own *lane) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if own.users--; own.users == 0 {
		delete(l.lanes, channel)
	}
}
