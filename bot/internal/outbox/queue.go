package outbox

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/store"
)

// longestTurn is how long a slow post keeps the platform's other messages waiting.
const longestTurn = 2 * time.Second

// entry is a waiting message, with what its attempts so far have shown.
type entry struct {
	store.Waiting
	// unstored is the message itself if the store had no room for it.
	unstored *store.Outgoing
	busy     bool
	// due is the earliest time for the next attempt.
	due, seen, tried time.Time
	failures         int
	// hastened is set when due was brought forward, which happens once in each rest.
	hastened bool
	// unconfirmed is set once an attempt may have arrived.
	unconfirmed bool
	// undecided is set while it waits for a read of Slurm, and undecidedFor is how long it has.
	undecided    bool
	undecidedFor time.Duration
}

// line is the messages that must arrive in their order. A more urgent line to the same destination may pass it.
type line struct {
	to      chat.Destination
	urgency store.Urgency
}

func (e *entry) line() line { return line{e.To, store.UrgencyOf(e.Origin)} }

// queue is all that waits for one platform. Only its run touches what follows the inbox.
type queue struct {
	*Deliverer
	platform chat.Platform

	mu      sync.Mutex
	inbox   []*entry
	arrived chan struct{}

	// entries are the most urgent first, and then the oldest.
	entries []*entry
	pace
}

func (q *queue) add(entries ...*entry) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.inbox = append(q.inbox, entries...)
	nudge(q.arrived)
}

func (q *queue) takeInbox() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.inbox) > 0 {
		q.entries, q.inbox = append(q.entries, q.inbox...), nil
		slices.SortStableFunc(q.entries, func(a, b *entry) int { return cmp.Compare(a.line().urgency, b.line().urgency) })
	}
}

// run makes one attempt at a time, so that a kill can catch only one message between its post and its record.
func (q *queue) run(ctx context.Context) {
	var attempts sync.WaitGroup
	defer attempts.Wait()
	outcomes := make(chan outcome)
	var turn *entry
	var turnEnds time.Time
	for ctx.Err() == nil {
		q.takeInbox()
		now, wake := time.Now(), turnEnds
		if turn == nil || !now.Before(turnEnds) {
			if turn, wake = q.next(now); turn != nil {
				e, before := turn, *turn
				e.busy, e.tried, turnEnds = true, now, now.Add(longestTurn)
				attempts.Go(func() {
					result := outcome{e, q.attempt(ctx, before)}
					select {
					case outcomes <- result:
					case <-ctx.Done():
					}
				})
				continue
			}
		}
		var woken <-chan time.Time
		if !wake.IsZero() {
			woken = time.After(wake.Sub(now))
		}
		select {
		case <-ctx.Done():
		case <-q.arrived:
		case <-woken:
		case result := <-outcomes:
			if result.entry == turn {
				turn = nil
			}
			if ctx.Err() == nil {
				q.conclude(ctx, result)
			}
		}
	}
}

// next returns the message whose turn it is or else, if any will get one by waiting, when that is.
func (q *queue) next(now time.Time) (chosen *entry, wake time.Time) {
	type sender struct {
		to     chat.Destination
		origin string
	}
	heldLines, heldSenders := map[line]bool{}, map[sender]bool{}
	for _, e := range q.entries {
		if heldLines[e.line()] || heldSenders[sender{e.To, e.Origin}] {
			continue
		}
		// A message that waits for Slurm holds back only what would make no sense before it.
		if e.undecided && !e.busy {
			heldSenders[sender{e.To, e.Origin}] = true
		} else {
			heldLines[e.line()] = true
		}
		switch due := q.dueOf(e); {
		case e.busy:
		case due.After(now):
			if wake.IsZero() || due.Before(wake) {
				wake = due
			}
		case e.failures == 0 || !q.inOutage():
			return e, time.Time{}
		case chosen == nil || e.tried.Before(chosen.tried):
			// The probes of an outage take turns, in case the fault is only that of some channels.
			chosen = e
		}
	}
	return chosen, wake
}

func (q *queue) remove(e *entry) {
	q.entries = slices.DeleteFunc(q.entries, func(other *entry) bool { return other == e })
}

func nudge(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
