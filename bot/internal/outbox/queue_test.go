package outbox_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/health"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

var errServer = errors.New("HTTP 500")

func from(origin, channel, text string) store.Outgoing {
	m := message(channel, text)
	m.Origin = origin
	return m
}

// crowd enqueues "x" for so many destinations at once.
func (r *rig) crowd(origin string, count int) {
	must(r.t, r.store.Write(r.t.Context(), func(tx *store.Tx) (err error) {
		for i := range count {
			err = errors.Join(err, tx.Enqueue(from(origin, fmt.Sprint("D", i), "x")))
		}
		return err
	}))
}

func crowds(count int) []string { return slices.Repeat([]string{"x"}, count) }

func (r *rig) expectAttempts(least, most int) {
	r.t.Helper()
	r.locked(func() {
		if got := len(r.attempts); got < least || got > most {
			r.t.Errorf("%d attempts, want %d to %d", got, least, most)
		}
	})
}

func TestAnAlertGoesBeforeWatchesAndSummariesAndInItsOwnOrder(t *testing.T) {
	run(t, func(_ *testing.T, r *rig) {
		r.responds(func(context.Context, chat.Message) error { time.Sleep(300 * time.Millisecond); return nil })
		r.crowd("watch 1", 200)
		r.after(time.Second, crowds(3)...)
		r.enqueue(from("summary s", "C1", "summary"), from("alert a on lab", "C1", "down"), from("alert a on lab", "C1", "cleared"))
		r.after(2*time.Minute, slices.Concat(crowds(4), []string{"down", "cleared"}, crowds(196), []string{"summary"})...)
	})
}

func TestAnAlertPassesASummaryThatHangsInItsChannel(t *testing.T) {
	run(t, func(_ *testing.T, r *rig) {
		r.responds(func(ctx context.Context, m chat.Message) error {
			if m.Reply.Headline[0].Text == "summary" {
				<-ctx.Done()
			}
			return ctx.Err()
		})
		r.enqueue(from("summary s", "C1", "summary"))
		r.after(5 * time.Second)
		r.enqueue(from("alert a on lab", "C1", "down"))
		r.after(0, "down")
	})
}

func TestAMessageThatWaitsForSlurmHoldsBackOnlyItsOwnRule(t *testing.T) {
	run(t, func(_ *testing.T, r *rig) {
		free := from("alert a on lab", "C1", "free")
		free.Premise = &store.Premise{}
		r.enqueue(free, from("alert a on lab", "C1", "cleared"), from("alert b on lab", "C1", "unreachable"))
		r.after(time.Second, "unreachable")
	})
}

func TestARateLimitOnThePlatformPausesEveryDestination(t *testing.T) {
	for limit, calls := range map[chat.Reach]int{chat.WholePlatform: 1, chat.UnknownReach: 2} {
		run(t, func(_ *testing.T, r *rig) {
			r.responds(failWith(&chat.DeliveryError{Err: errors.New("HTTP 429"), RetryAfter: 20 * time.Second, Limit: limit}))
			r.crowd("watch 1", 50)
			r.after(19 * time.Second)
			r.expectAttempts(calls, calls)
			r.responds(accept)
			r.after(time.Second, crowds(50)...)
		})
	}
}

func TestARateLimitOnOneChannelPausesNoOther(t *testing.T) {
	for _, limit := range []chat.Reach{chat.OneDestination, chat.UnknownReach} {
		run(t, func(_ *testing.T, r *rig) {
			r.responds(failWith(&chat.DeliveryError{Err: errors.New("HTTP 429"), RetryAfter: time.Hour, Limit: limit}))
			r.enqueue(message("C1", "a"))
			r.after(0)
			r.responds(accept)
			r.enqueue(message("C2", "b"), from("alert a on lab", "C1", "c"))
			r.after(59*time.Minute, "b")
		})
	}
}

func TestAllThatAnOutageHeldGoesSoonAfterIt(t *testing.T) {
	for _, waiting := range []int{1, 10, 100} {
		run(t, func(t *testing.T, r *rig) {
			r.responds(failWith(errServer))
			r.crowd("alert a on lab", waiting)
			r.after(15 * time.Minute)
			r.expectAttempts(30, waiting+300)
			if faults := r.health.Faults(); len(faults) != 1 || faults[0].Stuck {
				t.Errorf("faults: %v", faults)
			}
			r.responds(accept)
			r.after(30*time.Second, crowds(waiting)...)
			if faults := r.health.Faults(); len(faults) > 0 {
				t.Errorf("faults afterwards: %v", faults)
			}
		})
	}
}

func TestAPostThatWorksBringsTheOthersAtOnce(t *testing.T) {
	run(t, func(_ *testing.T, r *rig) {
		r.responds(failWith(errServer))
		r.crowd("alert a on lab", 10)
		r.after(150 * time.Second)
		r.responds(accept)
		r.enqueue(message("C1", "x"))
		r.after(0, crowds(11)...)
	})
}

func TestAChannelThatAlwaysFailsIsNotTriedAfterEveryPost(t *testing.T) {
	run(t, func(_ *testing.T, r *rig) {
		r.responds(func(_ context.Context, m chat.Message) error {
			if m.To.ID == "FAILS" {
				return errServer
			}
			return nil
		})
		r.enqueue(from("alert a on lab", "FAILS", "a"))
		r.crowd("watch 1", 50)
		r.after(0, crowds(50)...)
		r.expectAttempts(51, 52)
	})
}

func TestMessagesWaitForAGoodToken(t *testing.T) {
	run(t, func(t *testing.T, r *rig) {
		r.responds(failWith(&chat.DeliveryError{Err: chat.ErrToken, Permanent: true}))
		r.enqueue(message("C1", "a"), message("C1", "b"))
		r.after(0)
		if faults := r.health.Faults(); len(faults) != 1 || faults[0].Kind != health.Platform || !faults[0].Stuck {
			t.Errorf("faults: %v", faults)
		}
		r.after(25 * time.Hour)
		r.stop()
		r.responds(failWith(errServer))
		r.start()
		r.after(time.Minute)
		r.responds(accept)
		r.after(time.Minute, "a", "b")
	})
}

func TestOnlyWhatArrivedCountsAsPosted(t *testing.T) {
	run(t, func(t *testing.T, r *rig) {
		r.enqueue(from("alert a on lab", "C1", "a"))
		r.after(0, "a")
		r.responds(failWith(&chat.DeliveryError{Err: errors.New("not_in_channel"), Permanent: true}))
		r.enqueue(from("alert b on lab", "C2", "b"))
		r.after(0, "a")
		must(t, r.store.Read(t.Context(), func(tx *store.Tx) error {
			posts, err := tx.LastPosts()
			if len(posts) != 1 || !posts["alert a on lab"].Equal(time.Now()) {
				t.Errorf("posts: %v", posts)
			}
			return err
		}))
		if faults := r.health.Faults(); len(faults) != 1 || faults[0].Of != "slack:C2" {
			t.Errorf("faults: %v", faults)
		}
	})
}

func TestOnlyAnAttemptWithAnUnknownOutcomeMayHaveArrived(t *testing.T) {
	for failure, want := range map[error]bool{errServer: true, &chat.DeliveryError{Err: errServer, RetryAfter: time.Second}: false} {
		run(t, func(t *testing.T, r *rig) {
			r.locked(func() { r.respond, r.holds = failWith(failure), slurmstate.Some(true) })
			free := message("C1", "free")
			free.Premise = &store.Premise{}
			r.enqueue(free)
			r.after(0)
			r.locked(func() { r.holds = slurmstate.Some(false) })
			r.after(time.Minute)
			if len(r.withdrawn) != 1 || r.withdrawn[0].Unconfirmed != want {
				t.Errorf("after %#v: withdrawn %v", failure, r.withdrawn)
			}
		})
	}
}

func TestAnUnstoredMessageIsDeliveredOnce(t *testing.T) {
	run(t, func(_ *testing.T, r *rig) {
		r.PostUnstored(from(store.FromHealth, "C1", "full"))
		r.after(time.Minute, "full")
	})
}
