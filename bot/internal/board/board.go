// Package board keeps one message of free GPUs current in each channel that has asked for it. Edits go straight to the
// platform, so that they never wait in the outbox or hold up an alert, and only the newest figures are ever sent.
package board

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/store"
)

const (
	// rest is the least time between two edits of one board.
	rest = time.Minute
	// spacing gives a platform's boards 40 edits a minute, as Slack allows about 50.
	spacing = 1510 * time.Millisecond
	// glance is how often the figures are looked at.
	glance = time.Second
	// longRest follows a refusal that only a person can mend.
	longRest    = 15 * time.Minute
	callTimeout = 30 * time.Second
)

// Options is what a Keeper needs.
type Options struct {
	Store    *store.Store
	Platform chat.Platform
	Editor   chat.Editor
	// Boards lists those that are wanted, on any platform. End is told of one whose message has been deleted.
	Boards func() []store.Made
	End    func(context.Context, store.Made) error
	Scope  func(store.Made) Scope
	// Facts returns all clusters, redacted for a channel.
	Facts func() facts.Facts
	Log   *slog.Logger
}

// Keeper looks after one platform's boards.
type Keeper struct {
	options Options
	// mu is held during a call to the platform, so that a board is never placed twice.
	mu       sync.Mutex
	messages map[int64]store.BoardMessage
	// notBefore holds back one board after a failure, and paused all of them.
	notBefore map[int64]time.Time
	paused    time.Time
	views     views
}

// New returns a Keeper that carries on with the messages in the store.
func New(ctx context.Context, options Options) (*Keeper, error) {
	k := &Keeper{options: options, messages: map[int64]store.BoardMessage{}, notBefore: map[int64]time.Time{}}
	return k, options.Store.Read(ctx, func(tx *store.Tx) error {
		stored, err := tx.BoardMessages()
		for _, message := range stored {
			if message.To.Platform == options.Platform {
				k.messages[message.Number] = message
			}
		}
		return err
	})
}

// Run works until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(k.step(ctx)):
		}
	}
}

// Place posts a new board at once, so that its maker can be told if the channel takes no message. After any other
// failure, Run tries again.
func (k *Keeper) Place(ctx context.Context, board store.Made) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	shown := k.views.of(k.options.Scope(board), k.options.Facts())
	if _, placed := k.messages[board.Number]; placed || shown.figures == "" {
		return nil
	}
	return k.carryOut(ctx, chore{board, store.BoardMessage{Number: board.Number, To: board.To}, shown})
}

// chore is a message that is to be placed or edited. Its board is zero if that has been removed.
type chore struct {
	board   store.Made
	message store.BoardMessage
	view
}

// step does the stalest chore that is due, and says when to look again.
func (k *Keeper) step(ctx context.Context) time.Duration {
	k.mu.Lock()
	defer k.mu.Unlock()
	began := time.Now()
	if began.Before(k.paused) {
		return k.paused.Sub(began)
	}
	next, wake := k.nextChore(began)
	if next == nil {
		return wake
	}
	if err := k.carryOut(ctx, *next); err != nil && ctx.Err() == nil {
		k.options.Log.Warn("a board is not current, and will be tried again", "board", store.Made{Number: next.message.Number}.Name(), "to", next.message.To, "error", err)
	}
	return spacing - time.Since(began)
}

func (k *Keeper) nextChore(now time.Time) (next *chore, wake time.Duration) {
	all := map[int64]chore{}
	for number, message := range k.messages {
		all[number] = chore{message: message, view: view{reply: stopped()}}
	}
	for _, board := range k.options.Boards() {
		if message := k.messages[board.Number]; board.To.Platform == k.options.Platform {
			message.Number, message.To = board.Number, board.To
			all[board.Number] = chore{board: board, message: message}
		}
	}
	maps.DeleteFunc(k.notBefore, func(_ int64, until time.Time) bool { return !until.After(now) })
	stalestFirst := slices.SortedFunc(maps.Values(all), func(a, b chore) int { return a.message.EditedAt.Compare(b.message.EditedAt) })
	given, wake := sync.OnceValue(k.options.Facts), glance
	for _, c := range stalestFirst {
		age := now.Sub(c.message.EditedAt)
		switch _, heldBack := k.notBefore[c.message.Number]; {
		case heldBack:
			continue
		case c.board.Number == 0:
			return &c, 0
		case age < rest && age > -rest: // further ahead, the clock has been put back
			wake = min(wake, rest-age)
			continue
		}
		if c.view = k.views.of(k.options.Scope(c.board), given()); c.figures != "" && c.figures != c.message.Figures {
			return &c, 0
		}
	}
	return nil, wake
}

func (k *Keeper) carryOut(ctx context.Context, c chore) error {
	err := k.send(ctx, &c)
	refusal, explained := errors.AsType[*chat.DeliveryError](err)
	removed, gone := c.board.Number == 0, errors.Is(err, chat.ErrGone)
	if gone && !removed {
		if err := k.options.End(ctx, c.board); err != nil {
			return err
		}
	}
	switch {
	case gone || removed && (err == nil || explained && refusal.Permanent && !errors.Is(err, chat.ErrToken)):
		delete(k.messages, c.message.Number)
		return k.options.Store.Write(ctx, func(tx *store.Tx) error { return tx.DeleteBoardMessage(c.message.Number) })
	case err == nil:
		c.message.Figures, c.message.EditedAt = c.figures, time.Now()
		k.messages[c.message.Number] = c.message
		// A message that was posted must not be forgotten because the daemon is stopping.
		storing, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
		defer cancel()
		return k.options.Store.Write(storing, func(tx *store.Tx) error { return tx.SaveBoardMessage(c.message) })
	case explained && refusal.RetryAfter > 0 && refusal.Limit != chat.OneDestination:
		k.paused = time.Now().Add(refusal.RetryAfter)
	case explained && refusal.RetryAfter > 0:
		k.notBefore[c.message.Number] = time.Now().Add(refusal.RetryAfter)
	case explained && refusal.Permanent:
		k.notBefore[c.message.Number] = time.Now().Add(longRest)
	default:
		k.notBefore[c.message.Number] = time.Now().Add(rest)
	}
	return err
}

func (k *Keeper) send(ctx context.Context, c *chore) (err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if c.message.Placed != (chat.Placed{}) {
		return k.options.Editor.Edit(ctx, c.message.Placed, c.reply)
	}
	key := fmt.Sprintf("board-%d-%x", c.board.Number, c.board.At.Unix())
	c.message.Placed, err = k.options.Editor.Place(ctx, chat.Message{Key: key, To: c.board.To, Reply: c.reply})
	return err
}
