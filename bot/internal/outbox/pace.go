package outbox

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/health"
	"slurmbot/bot/internal/store"
)

const (
	firstRetry   = time.Second
	longestRetry = 30 * time.Second
	// After outageStreak failures in a row, the platform gets one retry in each probeEvery, however much waits.
	outageStreak = 5
	probeEvery   = 3 * time.Second
	// giveUpAfter is the wait past which a failed attempt is a message's last.
	giveUpAfter = 24 * time.Hour
)

// pace is what a platform's answers have said about when to post next.
type pace struct {
	// pausedUntil holds back everything, probeAt the retries of an outage, and limits one destination each.
	pausedUntil, probeAt time.Time
	limits               map[chat.Destination]time.Time
	// streak counts the failures since a post last worked, and limited is set if one of them was a rate limit.
	streak  int
	limited bool
	// refusedAt is when the token was last refused. Waiting for a good one counts towards no giving up.
	refusedAt time.Time
}

func (p *pace) inOutage() bool { return p.streak >= outageStreak }

func (p *pace) dueOf(e *entry) time.Time {
	due := later(e.due, later(p.pausedUntil, p.limits[e.To]))
	if e.failures > 0 && p.inOutage() {
		return later(due, p.probeAt)
	}
	return due
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// outcome is what came of an attempt. With no error the message was posted.
type outcome struct {
	entry *entry
	err   error
}

func (q *queue) posts() health.Check {
	return health.Check{Kind: health.Platform, Of: string(q.platform), What: health.Posts}
}

func channelOf(e *entry) health.Check { return health.Check{Kind: health.Channel, Of: e.To.String()} }

func (q *queue) conclude(ctx context.Context, result outcome) {
	e, err, now := result.entry, result.err, time.Now()
	e.busy, e.undecided = false, errors.Is(err, store.ErrUndecided)
	refusal, explained := errors.AsType[*chat.DeliveryError](err)
	switch {
	case err == nil:
		q.remove(e)
		q.worked(e)
	case errors.Is(err, errGone):
		q.remove(e)
	case e.undecided:
		e.due, e.undecidedFor = now.Add(firstRetry), e.undecidedFor+firstRetry
	case errors.Is(err, errUnvetted):
		e.due = now.Add(storeRetry)
		q.log(e.Waiting).Error("message not delivered yet", "error", err)
	case errors.Is(err, chat.ErrToken):
		q.pausedUntil, q.refusedAt = now.Add(longestRetry), now
		q.options.Health.Fail(health.Fault{Check: q.posts(), Cause: err.Error(), Stuck: true})
		q.willRetry(e, err)
	case explained && refusal.Permanent:
		q.giveUp(ctx, e, err)
	case now.Sub(later(e.seen, q.refusedAt)) > giveUpAfter:
		q.giveUp(ctx, e, fmt.Errorf("still failing after %s: %w", chat.Duration(giveUpAfter), err))
	default:
		if e.unconfirmed = e.unconfirmed || !explained; explained && refusal.RetryAfter > 0 {
			q.limit(e, refusal, now)
		} else {
			q.streak, q.probeAt = q.streak+1, now.Add(probeEvery)
		}
		if !explained || refusal.Limit != chat.OneDestination {
			q.options.Health.Fail(health.Fault{Check: q.posts(), Cause: err.Error(), Grace: health.Hiccup})
		}
		e.rest(now)
		q.willRetry(e, err)
	}
	if len(q.entries) == 0 && q.refusedAt.IsZero() && (q.streak > 0 || q.limited) {
		// Nothing is left that could show the end of a failure.
		q.options.Health.Forget(func(c health.Check) bool { return c == q.posts() })
		q.streak, q.limited = 0, false
	}
}

// worked takes a post as the end of any outage, so that what failed in it goes at once.
func (q *queue) worked(posted *entry) {
	q.streak, q.limited, q.refusedAt = 0, false, time.Time{}
	delete(q.limits, posted.To)
	for _, e := range q.entries {
		if e.failures > 0 && !e.hastened && !e.busy && e.due.After(time.Now()) {
			e.due, e.hastened = time.Time{}, true
		}
	}
	q.options.Health.Pass(q.posts(), "")
	if posted.line().urgency <= store.OfAlert {
		q.options.Health.Pass(channelOf(posted), "")
	}
}

// limit heeds a Retry-After. One of unknown reach is taken for the platform's when the next message meets it too.
func (q *queue) limit(e *entry, refusal *chat.DeliveryError, now time.Time) {
	until := now.Add(min(refusal.RetryAfter, giveUpAfter))
	q.limits[e.To] = until
	if refusal.Limit == chat.WholePlatform || refusal.Limit == chat.UnknownReach && q.limited && e.failures == 0 {
		q.pausedUntil = later(q.pausedUntil, until)
	}
	q.limited = true
}

// rest doubles with each failure. Its jitter only shortens it, so the cap holds.
func (e *entry) rest(now time.Time) {
	pause := min(firstRetry<<min(e.failures, 10), longestRetry)
	e.hastened = e.hastened && e.due.IsZero()
	e.due, e.failures = now.Add(pause-rand.N(pause/4)), e.failures+1
}

func (q *queue) willRetry(e *entry, cause error) {
	q.retried.Add(1)
	q.log(e.Waiting).Warn("message not delivered yet", "error", cause, "retry_in", time.Until(q.dueOf(e)).Round(time.Second))
}

func (q *queue) giveUp(ctx context.Context, e *entry, cause error) {
	q.failed.Add(1)
	q.log(e.Waiting).Error("message cannot be delivered", "error", cause)
	if e.line().urgency == store.OfAlert {
		q.options.Health.Fail(health.Fault{Check: channelOf(e), Cause: cause.Error()})
	}
	q.remove(e)
	q.settle(ctx, settled{Waiting: e.Waiting})
}
