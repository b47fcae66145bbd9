package adapter

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"slurmbot/bot/internal/chat"
)

func serve(ctx context.Context, use func(*Desk)) error {
	return Serve(ctx, nil, slog.New(slog.DiscardHandler), func(ctx context.Context, desk *Desk) error {
		use(desk)
		<-ctx.Done()
		return ctx.Err()
	})
}

func TestEventsAreRememberedPastSlacksLastRetryAndThenForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		err := serve(ctx, func(desk *Desk) {
			defer stop()
			var runs atomic.Int32
			request := func(context.Context) error { runs.Add(1); panic("which ends nothing else") }
			for i := range 1000 {
				desk.Go(fmt.Sprint(i), request)
			}
			time.Sleep(7 * time.Minute)
			desk.Go("0", request)
			time.Sleep(time.Hour)
			desk.Go("new", request)
			synctest.Wait()
			if runs.Load() != 1001 || len(desk.seen.entries) != 1 {
				t.Errorf("%d requests ran and %d are remembered, want 1001 and 1", runs.Load(), len(desk.seen.entries))
			}
		})
		if err != nil {
			t.Error(err)
		}
	})
}

func TestStoppingWaitsFiveSecondsAtMost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		start := time.Now()
		err := serve(ctx, func(desk *Desk) {
			desk.Go("", func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() })
			stop()
		})
		if took := time.Since(start); err != nil || took != 5*time.Second {
			t.Errorf("Serve returned %v after %s", err, took)
		}
	})
}

func TestRetry(t *testing.T) {
	passing, limited := errors.New("500"), &chat.DeliveryError{Err: errors.New("429"), RetryAfter: time.Minute}
	for _, c := range []struct {
		failure error
		calls   int
	}{
		{nil, 1},
		{&chat.DeliveryError{Err: passing, Permanent: true}, 1},
		{passing, 5},
		{limited, 11},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute+time.Second)
			defer cancel()
			calls := 0
			if err := Retry(ctx, func() error { calls++; return c.failure }); !errors.Is(err, c.failure) || calls != c.calls {
				t.Errorf("for %v, got %v after %d calls, want %d", c.failure, err, calls, c.calls)
			}
		})
	}
}

func TestRateLimitsAreWaitedOutAndAreNoFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		passing, limited := errors.New("500"), &chat.DeliveryError{Err: errors.New("429"), RetryAfter: time.Hour}
		answers := []error{passing, limited, passing, limited, passing, limited, passing, nil}
		start, calls := time.Now(), 0
		err := Retry(t.Context(), func() error { calls++; return answers[calls-1] })
		if waited := time.Since(start).Truncate(time.Minute); err != nil || waited != 3*time.Hour {
			t.Errorf("got %v after %d calls and %s", err, calls, waited)
		}
	})
}

func TestPersistTellsOfPassingFailuresAndStopsAtAPermanentOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cause := errors.New("refused")
		answers := []error{cause, &chat.DeliveryError{Err: cause, RetryAfter: time.Hour}, &chat.DeliveryError{Err: cause, Permanent: true}}
		var told []error
		err := Persist(t.Context(), func() error { return answers[len(told)] }, func(err error) { told = append(told, err) })
		if !Permanent(err) || !slices.Equal(told, answers[:2]) {
			t.Errorf("got %v, and was told of %v", err, told)
		}
	})
}

func TestPersistBacksOffToAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		failures := 0
		err := Persist(ctx, func() error { return errors.New("down") }, func(error) { failures++ })
		if err == nil || failures < 45 || failures > 100 {
			t.Errorf("got %v after %d failures in an hour", err, failures)
		}
	})
}

func TestALaneTakesOneReplyAtATimeAndIsThenForgotten(t *testing.T) {
	var lanes Lanes
	var inside atomic.Int32
	var replies sync.WaitGroup
	for range 50 {
		replies.Go(func() {
			_ = lanes.Retry(t.Context(), "C1", func() error {
				defer inside.Add(-1)
				if inside.Add(1) > 1 {
					t.Error("two replies at once")
				}
				return lanes.Retry(t.Context(), "another channel is not held up", func() error { time.Sleep(time.Millisecond); return nil })
			})
		})
	}
	replies.Wait()
	if len(lanes.lanes) != 0 {
		t.Errorf("%d lanes remain", len(lanes.lanes))
	}
}

func TestFitSaysWhatItLeavesOut(t *testing.T) {
	reply := chat.Reply{Files: []chat.File{
		{Name: "../a b.png", Data: []byte("1")}, {Name: "a-b.png", Data: []byte("2")}, {Name: "empty.csv"},
		{Name: "huge.csv", Data: make([]byte, 10<<20)},
	}}
	for i := range 26 {
		reply.Buttons = append(reply.Buttons, chat.Button{Label: "Job", Command: fmt.Sprint("job ", i)})
	}
	fitted := Fit(reply, chat.Clock{}, func(chat.Reply) bool { return true })
	want := []string{"(no headline)", "Job: job 25", "Not attached (empty, or past 10 files or 10 MiB): empty.csv, huge.csv"}
	if got := fitted.Plain(chat.Clock{}); !slices.Equal(got, want) || len(fitted.Buttons) != 25 {
		t.Errorf("got %q and %d buttons", got, len(fitted.Buttons))
	}
	if len(fitted.Files) != 2 || fitted.Files[0].Name != "a-b.png" || fitted.Files[1].Name != "2-a-b.png" {
		t.Errorf("got the files %v", fitted.Files)
	}
}

func TestPackFencesEachPartOfATable(t *testing.T) {
	var reply chat.Reply
	reply.Addf("head")
	reply.AddTable([]chat.Column{{}}, 3, 0, func(i int) []chat.Text { return []chat.Text{chat.Textf("row %d", i)} })
	reply.Addf("tail")
	got := strings.Join(Pack(reply.Blocks, plain{}, chat.Clock{}, 20), "|")
	if want := "head|```\nrow 0\nrow 1\n```|```\nrow 2\n```\ntail"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

type plain struct{}

func (plain) Line(text chat.Text) string { return text.Plain(chat.Clock{}) }
func (plain) Row(row string) string      { return row }

func TestAReplyThatWaitsForItsTurnEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lanes Lanes
		release := make(chan struct{})
		defer close(release)
		go func() { _ = lanes.Retry(t.Context(), "C1", func() error { <-release; return nil }) }()
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := lanes.Retry(ctx, "C1", func() error { return nil }); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}
