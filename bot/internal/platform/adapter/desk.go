// Package adapter holds what the adapters of Slack and Discord need alike: running requests, retrying replies,
// fitting a reply into a message, and keeping text from becoming markup.
package adapter

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"slurmbot/bot/internal/chat"
)

const (
	// requestLifetime is within the 15 minutes for which Discord takes a reply, and Slack's 30.
	requestLifetime = 14 * time.Minute
	// At shutdown the handler gets answerGrace to finish, and what it returns gets deliveryGrace more to arrive.
	answerGrace   = 2 * time.Second
	deliveryGrace = 3 * time.Second
	// eventMemory outlasts Slack's last retry of an event, which comes about six minutes after the first try.
	eventMemory = 10 * time.Minute
)

// Desk runs the requests of one platform, and is the Handler that they ask.
type Desk struct {
	handler chat.Handler
	log     *slog.Logger
	seen    *Cache[struct{}]
	// Both outlive the listener, each by its grace.
	answering, delivering context.Context
	fail                  context.CancelCauseFunc

	mu       sync.Mutex
	closed   bool
	inFlight sync.WaitGroup
}

// Serve calls listen and then lets the requests in flight finish. It returns nil if ctx ended, and otherwise the
// error of listen or the first chat.ErrToken of a request.
func Serve(ctx context.Context, handler chat.Handler, log *slog.Logger, listen func(context.Context, *Desk) error) error {
	listening, fail := context.WithCancelCause(ctx)
	delivering, stopDelivering := context.WithCancel(context.WithoutCancel(ctx))
	defer stopDelivering()
	answering, stopAnswering := context.WithCancel(delivering)
	defer stopAnswering()
	desk := &Desk{
		handler: handler, log: log, seen: NewCache[struct{}](eventMemory),
		answering: answering, delivering: delivering, fail: fail,
	}
	fail(listen(listening, desk))
	stopped := ctx.Err() != nil

	desk.mu.Lock()
	desk.closed = true
	desk.mu.Unlock()
	defer time.AfterFunc(answerGrace, stopAnswering).Stop()
	defer time.AfterFunc(answerGrace+deliveryGrace, stopDelivering).Stop()
	desk.inFlight.Wait()
	if stopped {
		return nil
	}
	return context.Cause(listening)
}

// Go runs a request on its own goroutine, unless one with the same id ran lately. An empty id always runs.
func (d *Desk) Go(id string, request func(context.Context) error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, repeated := d.seen.Get(id); d.closed || repeated && id != "" {
		return
	}
	d.seen.Put(id, struct{}{})
	d.inFlight.Go(func() {
		defer d.survive()
		ctx, cancel := context.WithTimeout(d.delivering, requestLifetime)
		defer cancel()
		switch err := request(ctx); {
		case errors.Is(err, chat.ErrToken):
			d.fail(err)
		case err != nil:
			d.log.Warn("a request failed", "error", err)
		}
	})
}

// Ask is the handler's Ask, with an apology in place of a panic.
func (d *Desk) Ask(ctx context.Context, in chat.Incoming) chat.Reply {
	reply := apology()
	d.consult(ctx, func(ctx context.Context) { reply = d.handler.Ask(ctx, in) })
	return reply
}

// Home is the handler's Home, with an apology in place of a panic.
func (d *Desk) Home(ctx context.Context, in chat.Incoming) []chat.Reply {
	sections := []chat.Reply{apology()}
	d.consult(ctx, func(ctx context.Context) { sections = d.handler.Home(ctx, in) })
	return sections
}

// Complete is the handler's Complete, with no suggestions in place of a panic.
func (d *Desk) Complete(ctx context.Context, in chat.Incoming, what chat.Completion) (values []string) {
	d.consult(ctx, func(ctx context.Context) { values = d.handler.Complete(ctx, in, what) })
	return values
}

func (d *Desk) consult(ctx context.Context, call func(context.Context)) {
	defer d.survive()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(d.answering, cancel)()
	call(ctx)
}

func (d *Desk) survive() {
	if cause := recover(); cause != nil {
		d.log.Error("a request panicked", "panic", fmt.Sprint(cause), "stack", string(debug.Stack()))
	}
}

func apology() chat.Reply {
	return chat.Reply{Headline: chat.Textf("Something went wrong on my side. The bot's log has the details.")}
}
