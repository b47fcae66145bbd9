package outbox_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/health"
	"slurmbot/bot/internal/outbox"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// rig is a running Deliverer on a fake clock, and the platform and clusters that it talks to.
type rig struct {
	*outbox.Deliverer
	t      *testing.T
	dir    string
	store  *store.Store
	stop   func()
	health health.State

	mu  sync.Mutex
	log strings.Builder
	// respond decides the fate of each attempt.
	respond   func(ctx context.Context, m chat.Message) error
	attempts  []attempt
	arrived   []string
	viewer    access.Viewer
	known     bool
	withdrawn []store.Queued
	holds     slurmstate.Optional[bool]
}

type attempt struct {
	key string
	at  time.Time
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, test func(t *testing.T, r *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, dir: t.TempDir(), respond: accept}
		var err error
		r.store, err = store.Open(r.dir)
		must(t, err)
		r.start()
		defer func() { r.stop(); must(t, r.store.Close()) }()
		test(t, r)
	})
}

func accept(context.Context, chat.Message) error { return nil }

func failWith(err error) func(context.Context, chat.Message) error {
	return func(context.Context, chat.Message) error { return err }
}

func (r *rig) start() {
	r.Deliverer = outbox.New(outbox.Options{
		Store: r.store, Senders: map[chat.Platform]outbox.Sender{chat.Slack: r}, Clusters: r, Health: &r.health,
		Log: slog.New(slog.NewTextHandler(r, nil)),
		Viewer: func(context.Context, chat.Destination) (viewer access.Viewer, _ error) {
			r.locked(func() { viewer = r.viewer })
			return viewer, nil
		},
	})
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	r.stop = func() { cancel(); running.Wait() }
}

func (r *rig) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

// Write takes the log.
func (r *rig) Write(line []byte) (int, error) {
	r.locked(func() { r.log.Write(line) })
	return len(line), nil
}

func (r *rig) Send(ctx context.Context, m chat.Message) error {
	respond := accept
	r.locked(func() { respond, r.attempts = r.respond, append(r.attempts, attempt{m.Key, time.Now()}) })
	err := respond(ctx, m)
	if err == nil {
		r.locked(func() { r.arrived = append(r.arrived, m.Reply.Headline.Plain(chat.Clock{})) })
	}
	return err
}

func (r *rig) Known(string) (known bool) {
	r.locked(func() { known = r.known })
	return known
}

func (r *rig) Holds(store.Premise) (holds slurmstate.Optional[bool]) {
	r.locked(func() { holds = r.holds })
	return holds
}

func (r *rig) Withdraw(ctx context.Context, m store.Queued) error {
	r.locked(func() { r.withdrawn = append(r.withdrawn, m) })
	return r.store.Write(ctx, func(tx *store.Tx) error { return tx.Withdraw(m) })
}

func (r *rig) responds(respond func(context.Context, chat.Message) error) {
	r.locked(func() { r.respond = respond })
}

func message(channel, text string) store.Outgoing {
	return store.Outgoing{To: chat.Destination{Platform: chat.Slack, ID: channel}, Reply: chat.Reply{Headline: chat.Quote(text)}, At: time.Now()}
}

func (r *rig) enqueue(messages ...store.Outgoing) {
	for _, m := range messages {
		must(r.t, r.store.Write(r.t.Context(), func(tx *store.Tx) error { return tx.Enqueue(m) }))
	}
}

// after lets time pass, and expects these to be all the messages that have ever arrived.
func (r *rig) after(d time.Duration, arrived ...string) {
	r.t.Helper()
	time.Sleep(d)
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.arrived, arrived) {
		r.t.Fatalf("arrived: %q, want %q\n%s", r.arrived, arrived, &r.log)
	}
}

func (r *rig) expect(stats outbox.Stats, logged string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	got := r.Stats()
	if got.Retried = stats.Retried; got != stats || !strings.Contains(r.log.String(), logged) {
		r.t.Errorf("got %+v, want %+v and %q in:\n%s", got, stats, logged, &r.log)
	}
}

func TestDeliversAtOnceAndInOrder(t *testing.T) {
	run(t, func(_ *testing.T, r *rig) {
		r.after(time.Hour)
		r.enqueue(message("C1", "a"), message("C1", "b"), message("C1", "c"))
		r.after(0, "a", "b", "c")
		r.expect(outbox.Stats{Delivered: 3}, "")
	})
}

func TestBacksOffWithOneKeyAcrossARestart(t *testing.T) {
	run(t, func(t *testing.T, r *rig) {
		r.responds(failWith(errors.New("HTTP 500")))
		r.enqueue(message("C1", "a"), message("C1", "b"))
		r.after(time.Hour)
		if stats := r.Stats(); stats.Retried < 120 || stats.Retried > 170 || stats.Depth != 2 {
			t.Errorf("after an hour: %+v", stats)
		}
		r.stop()
		r.responds(accept)
		r.start()
		r.after(0, "a", "b")
		if keys := slices.CompactFunc(r.attempts, func(a, b attempt) bool { return a.key == b.key }); len(keys) != 2 {
			t.Errorf("keys: %v", keys)
		}
	})
}

func TestHonoursRetryAfter(t *testing.T) {
	run(t, func(_ *testing.T, r *rig) {
		r.responds(failWith(&chat.DeliveryError{Err: errors.New("HTTP 429"), RetryAfter: 20 * time.Minute}))
		r.enqueue(message("C1", "a"))
		r.after(0)
		r.responds(accept)
		r.enqueue(message("C1", "b"))
		r.after(20*time.Minute - time.Second)
		r.after(time.Second, "a", "b")
	})
}

func TestDeadChannelBlocksNoOther(t *testing.T) {
	run(t, func(_ *testing.T, r *rig) {
		r.responds(func(ctx context.Context, m chat.Message) error {
			switch m.To.ID {
			case "FAILS":
				return errors.New("HTTP 500")
			case "HANGS":
				<-ctx.Done()
				return ctx.Err()
			}
			return nil
		})
		r.enqueue(message("HANGS", "x"), message("FAILS", "y"), message("C1", "a"))
		r.after(2*time.Second, "a")
		r.after(23*time.Hour, "a")
		r.expect(outbox.Stats{Depth: 2, Delivered: 1}, "HTTP 500")
		r.after(2*time.Hour, "a")
		r.expect(outbox.Stats{Delivered: 1, Failed: 2}, "still failing after 1d")
	})
}

func TestPostsOneAtATimeOnAPlatform(t *testing.T) {
	run(t, func(t *testing.T, r *rig) {
		r.responds(func(context.Context, chat.Message) error { time.Sleep(time.Second); return nil })
		for i := range 5 {
			r.enqueue(message(fmt.Sprint("C", i), "a"))
		}
		r.after(time.Minute, "a", "a", "a", "a", "a")
		if took := r.attempts[4].at.Sub(r.attempts[0].at); took != 4*time.Second {
			t.Errorf("the fifth began after %s", took)
		}
	})
}

func TestPermanentFailureIsLoggedWithItsRemedyAndPassedOver(t *testing.T) {
	run(t, func(_ *testing.T, r *rig) {
		r.responds(func(_ context.Context, m chat.Message) error {
			switch m.Reply.Headline[0].Text {
			case "refused":
				return &chat.DeliveryError{Err: errors.New("not_in_channel"), Permanent: true, Remedy: "invite the bot"}
			case "poison":
				panic("a bug in a renderer")
			}
			return nil
		})
		elsewhere := message("1", "lost")
		elsewhere.To.Platform = chat.Discord
		r.enqueue(message("C1", "refused"), message("C1", "poison"), elsewhere, message("C1", "a"))
		r.after(0, "a")
		r.expect(outbox.Stats{Delivered: 1, Failed: 3}, "not_in_channel: invite the bot")
	})
}

func TestOldMessageIsStillTried(t *testing.T) {
	run(t, func(_ *testing.T, r *rig) {
		old := message("C1", "a")
		old.At = old.At.Add(-72 * time.Hour)
		r.enqueue(old)
		r.after(0, "a")
	})
}

func TestPremise(t *testing.T) {
	for name, test := range map[string]struct {
		holds   slurmstate.Optional[bool]
		arrived []string
	}{
		"holds":       {slurmstate.Some(true), []string{"free", "next"}},
		"fails":       {slurmstate.Some(false), []string{"next"}},
		"never known": {slurmstate.Optional[bool]{}, []string{"next"}},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(_ *testing.T, r *rig) {
				free := message("C1", "free")
				free.Premise = &store.Premise{Cluster: "lab", Condition: "free v100 >= 8"}
				r.enqueue(free, message("C1", "next"))
				r.after(4 * time.Minute)
				r.locked(func() { r.holds = test.holds })
				r.after(2*time.Minute, test.arrived...)
				if len(test.arrived) == 1 {
					r.expect(outbox.Stats{Delivered: 1, Dropped: 1}, "no longer true")
				}
			})
		})
	}
}

func TestPrivacyIsCheckedAtEachAttempt(t *testing.T) {
	run(t, func(_ *testing.T, r *rig) {
		about := func(login string) store.Outgoing {
			m := message("C1", login)
			m.Discloses = []store.Disclosure{{Cluster: "lab", Login: login}}
			return m
		}
		r.enqueue(about("bob"))
		r.after(time.Minute) // nothing is dropped on a guess
		r.locked(func() { r.known, r.viewer.Open = true, map[string]bool{"lab": true} })
		r.after(time.Second, "bob")

		r.responds(failWith(errors.New("HTTP 500")))
		r.enqueue(about("bob"), about("alice"))
		r.after(time.Minute, "bob")
		r.locked(func() { r.respond, r.viewer = accept, access.Viewer{Logins: map[string]string{"lab": "alice"}} })
		r.after(time.Hour, "bob", "alice")
		r.expect(outbox.Stats{Delivered: 2, Dropped: 1}, "may no longer see")
	})
}

func TestAWaitingReportOnUsageIsDroppedOnceThatIsPrivate(t *testing.T) {
	run(t, func(_ *testing.T, r *rig) {
		r.locked(func() {
			r.known, r.viewer = true, access.Viewer{Open: map[string]bool{"lab": true}, Hidden: map[string]facts.Hidden{"lab": facts.HiddenUsage}}
		})
		usage, jobs := message("C1", "usage"), message("C1", "jobs")
		usage.Discloses, jobs.Discloses = []store.Disclosure{{Cluster: "lab", Of: facts.HiddenUsage}}, []store.Disclosure{{Cluster: "lab"}}
		r.enqueue(usage, jobs)
		r.after(time.Minute, "jobs")
	})
}

func TestAnAccountsTotalsAreDroppedUnlessTheChannelIsStillItsOwn(t *testing.T) {
	run(t, func(_ *testing.T, r *rig) {
		r.locked(func() { r.known, r.viewer = true, access.Viewer{Group: "physics"} })
		for _, account := range []string{"biology", "physics"} {
			m := message("C1", account)
			m.Discloses = []store.Disclosure{{Cluster: "lab", Account: account}}
			r.enqueue(m)
		}
		r.after(time.Minute, "physics")
	})
}

func TestCleanStopRecordsThePostUnderWay(t *testing.T) {
	run(t, func(_ *testing.T, r *rig) {
		r.responds(func(ctx context.Context, _ chat.Message) error { time.Sleep(time.Second); return ctx.Err() })
		r.enqueue(message("C1", "a"), message("C1", "b"))
		r.after(0)
		r.stop()
		r.after(0, "a")
		r.start()
		r.after(time.Hour, "a", "b")
	})
}

func (r *rig) tamper(statement string) {
	db, err := sql.Open("sqlite", filepath.Join(r.dir, store.FileName))
	must(r.t, err)
	_, err = db.Exec(statement)
	must(r.t, errors.Join(err, db.Close()))
}

func TestStoreThatCannotBeWrittenRepeatsNothing(t *testing.T) {
	run(t, func(_ *testing.T, r *rig) {
		r.after(0)
		r.tamper(`CREATE TRIGGER stuck BEFORE DELETE ON outbox BEGIN SELECT raise(FAIL, 'no room'); END`)
		r.enqueue(message("C1", "a"), message("C1", "b"))
		r.after(10*time.Minute+time.Second, "a", "b")
		r.expect(outbox.Stats{Depth: 2, Delivered: 2}, "a restart would repeat it")
		r.tamper(`DROP TRIGGER stuck`)
		r.after(time.Minute, "a", "b")
		r.expect(outbox.Stats{Delivered: 2}, "")
	})
}

func TestUndecodableMessageIsPassedOver(t *testing.T) {
	run(t, func(_ *testing.T, r *rig) {
		r.stop()
		r.enqueue(message("C1", "a"), message("C1", "b"))
		r.tamper(`UPDATE outbox SET reply = '{' WHERE id = 1`)
		r.start()
		r.after(0, "b")
		r.expect(outbox.Stats{Delivered: 1, Failed: 1}, "cannot be decoded")
	})
}
