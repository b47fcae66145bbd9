package adapter

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/time/rate"

	"slurmbot/bot/internal/chat"
)

// maxFailures is as many times as Slack lets a response_url be used.
const maxFailures = 5

// FilePatience is how long files may hold up a message that nobody is waiting for, before it goes without them.
const FilePatience = 15 * time.Second

// Permanent reports whether trying again cannot help.
func Permanent(err error) bool {
	explained, ok := errors.AsType[*chat.DeliveryError](err)
	return ok && explained.Permanent
}

// Retry is for calls that no outbox will repeat. It waits out rate limits for as long as ctx lasts, and gives up on a
// permanent failure or after a few others.
func Retry(ctx context.Context, call func() error) error {
	return repeat(ctx, call, maxFailures, func(error) {})
}

// Persist repeats a call until it succeeds, fails for good or ctx ends. It tells failed of each passing failure.
func Persist(ctx context.Context, call func() error, failed func(error)) error {
	return repeat(ctx, call, math.MaxInt, failed)
}

// repeat returns the last call's error, which says more than that ctx has ended. A rate limit is not among the failures.
func repeat(ctx context.Context, call func() error, failuresLeft int, failed func(error)) (last error) {
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: 100 * time.Millisecond, MaxInterval: time.Minute, Multiplier: 2, RandomizationFactor: 0.3,
	}
	_, _ = backoff.Retry(ctx, func() (any, error) {
		last = call()
		if explained, ok := errors.AsType[*chat.DeliveryError](last); ok && explained.RetryAfter > 0 {
			return nil, &backoff.RetryAfterError{Duration: explained.RetryAfter}
		}
		failuresLeft--
		if Permanent(last) || failuresLeft == 0 {
			return nil, backoff.Permanent(last)
		}
		return nil, last
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(error, time.Duration) { failed(last) }))
	return last
}

// NewRedialLimit keeps a server that accepts connections and drops them at once from being dialled in a tight loop.
func NewRedialLimit() *rate.Limiter { return rate.NewLimiter(rate.Every(5*time.Second), 10) }

// Lanes lets one reply at a time into each channel. When a channel is rate limited, one reply then waits it out while
// the rest queue, where otherwise each would be refused again and again. The zero value is ready to use.
type Lanes struct {
	mu    sync.Mutex
	lanes map[string]*lane
}

type lane struct {
	turn  chan struct{}
	users int
}

// Retry is the package's Retry, once it is this call's turn in the channel.
func (l *Lanes) Retry(ctx context.Context, channel string, call func() error) error {
	own := l.join(channel)
	defer l.leave(channel, own)
	select {
	case own.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-own.turn }()
	return Retry(ctx, call)
}

func (l *Lanes) join(channel string) *lane {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lanes == nil {
		l.lanes = map[string]*lane{}
	}
	if l.lanes[channel] == nil {
		l.lanes[channel] = &lane{turn: make(chan struct{}, 1)}
	}
	l.lanes[channel].users++
	return l.lanes[channel]
}

func (l *Lanes) leave(channel string, own *lane) {
	l.mu.Lock()
	defer l.mu.Unlock()
	own.users--
	if own.users == 0 {
		delete(l.lanes, channel)
	}
}
