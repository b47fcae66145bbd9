package summary

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/history"
	"slurmbot/bot/internal/store"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

var (
	channel = chat.Destination{Platform: chat.Slack, ID: "C1"}
	second  = chat.Destination{Platform: chat.Discord, ID: "2"}
)

func daily(at string) config.Summary {
	return config.Summary{Name: "daily", At: at, To: []config.Address{{Platform: "slack", ID: "C1"}, {Platform: "discord", ID: "2"}}}
}

// daemon can be started and stopped on one store. Its clock, synctest's, begins at midnight UTC on 1 January 2000.
type daemon struct {
	*testing.T
	store   *store.Store
	cluster atomic.Pointer[slurmstate.Cluster]
	*Scheduler
	stop func()
	// seen holds each message that has been in the outbox.
	seen map[chat.Destination][]store.Queued
}

func withDaemon(t *testing.T, test func(*daemon)) {
	synctest.Test(t, func(t *testing.T) {
		s, err := store.OpenMemory()
		if err != nil {
			t.Fatal(err)
		}
		d := &daemon{T: t, store: s, seen: map[chat.Destination][]store.Queued{}}
		d.cluster.Store(&slurmstate.Cluster{Name: "lab", Snapshot: fixture.Lab(t, "24.11")})
		defer func() {
			if d.stop(); s.Close() != nil {
				t.Error("the store did not close")
			}
		}()
		test(d)
	})
}

func (d *daemon) start(zone string, summaries ...config.Summary) {
	d.Scheduler = New(Options{
		Store: d.store, History: history.NewReader(d.store, time.UTC), Schedules: schedulesIn(d.T, zone, summaries...),
		Facts: func() facts.Facts {
			return facts.Facts{Now: time.Now(), Clusters: []facts.Cluster{{Cluster: *d.cluster.Load()}}}
		},
		Viewer: func(_ context.Context, to chat.Destination) (access.Viewer, error) {
			if to == second {
				return open, errors.New("unknown audience")
			}
			return open, nil
		},
	})
	ctx, cancel := context.WithCancel(d.Context())
	var running sync.WaitGroup
	running.Go(func() { d.Scheduler.Run(ctx) })
	d.stop = func() { cancel(); running.Wait() }
	synctest.Wait()
}

// pass looks at the outbox more often than a summary can replace the one before it.
func (d *daemon) pass(duration time.Duration) {
	for end := time.Now().Add(duration); ; {
		d.messages(channel)
		d.messages(second)
		time.Sleep(min(time.Until(end), 12*time.Hour))
		if synctest.Wait(); !time.Now().Before(end) {
			return
		}
	}
}

func (d *daemon) messages(to chat.Destination) []store.Queued {
	for _, message := range d.waiting(to) {
		if seen := d.seen[to]; len(seen) == 0 || seen[len(seen)-1].ID < message.ID {
			d.seen[to] = append(seen, message)
		}
	}
	return d.seen[to]
}

func (d *daemon) waiting(to chat.Destination) (all []store.Queued) {
	d.Helper()
	err := d.store.Read(d.Context(), func(tx *store.Tx) error {
		for after := int64(0); ; {
			message, err := tx.NextMessage(to, after)
			if message == nil || err != nil {
				return err
			}
			all, after = append(all, *message), message.ID
		}
	})
	if err != nil {
		d.Fatal(err)
	}
	return all
}

// posted checks when each destination's summaries were made, in UTC.
func (d *daemon) posted(want ...string) {
	d.Helper()
	for _, to := range []chat.Destination{channel, second} {
		var got []string
		for _, message := range d.messages(to) {
			got = append(got, message.At.UTC().Format("Jan 2 15:04:05"))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			d.Errorf("to %s: (-want +got)\n%s", to, diff)
		}
	}
}

func (d *daemon) text(i int) string { return plain(d.messages(channel)[i].Reply, time.Now()) }

func TestNoneAtFirstStartThenOnSchedule(t *testing.T) {
	withDaemon(t, func(d *daemon) {
		d.pass(10 * time.Hour)
		d.start("UTC", daily("0 9 * * *"))
		d.posted()
		d.pass(48 * time.Hour)
		d.posted("Jan 2 09:00:00", "Jan 3 09:00:00")
		has(d.T, d.text(0), "Use in the last 23h", "NOT late")
		has(d.T, d.text(1), "Use in the last 1d:")
	})
}

func TestRestartRepeatsNothingAndDowntimeGivesOneLateSummary(t *testing.T) {
	withDaemon(t, func(d *daemon) {
		d.start("UTC", daily("0 9 * * *"))
		d.pass(9 * time.Hour)
		d.stop()
		d.start("UTC", daily("0 9 * * *"))
		d.posted("Jan 1 09:00:00")
		d.stop()
		d.pass(4*24*time.Hour + time.Hour)
		for range 2 {
			d.stop()
			d.start("UTC", daily("0 9 * * *"))
		}
		d.pass(24 * time.Hour)
		d.posted("Jan 1 09:00:00", "Jan 5 10:00:00", "Jan 6 09:00:00")
		has(d.T, d.text(1), "This is late: a summary was due at 2 Jan 09:00", "Use in the last 4d 1h")
	})
}

// In 2000, Oslo's clocks changed on 26 March and 29 October, at 01:00 UTC.
func TestSkippedAndRepeatedTimesGiveOneSummaryEach(t *testing.T) {
	withDaemon(t, func(d *daemon) {
		summary := daily("30 2 26,29 3,10 *")
		until := func(month time.Month, day, minute int) {
			d.pass(time.Until(time.Date(2000, month, day, 0, minute, 0, 0, time.UTC)))
		}
		until(time.March, 25, 0)
		d.start("Europe/Oslo", summary)
		until(time.March, 27, 0)
		d.Replace(nil)
		d.pass(0)
		d.stop()
		until(time.October, 28, 0)
		d.start("Europe/Oslo", summary)
		until(time.October, 29, 70)
		d.stop() // within the repeated hour
		d.start("Europe/Oslo", summary)
		until(time.October, 30, 0)
		d.posted("Mar 26 01:00:00", "Oct 29 00:30:00")
	})
}

func TestReplacedScheduleOwesNothing(t *testing.T) {
	withDaemon(t, func(d *daemon) {
		d.start("UTC", daily("0 9 * * *"))
		d.pass(8 * time.Hour)
		d.Replace(schedulesIn(d.T, "UTC", daily("0 7 * * *")))
		d.pass(24 * time.Hour)
		d.posted("Jan 2 07:00:00")
	})
}

func TestWaitsForTheFirstReadButNotForEver(t *testing.T) {
	withDaemon(t, func(d *daemon) {
		read := d.cluster.Swap(&slurmstate.Cluster{Name: "lab"})
		d.start("UTC", daily("1 0 * * *"))
		d.pass(69500 * time.Millisecond)
		d.posted()
		d.cluster.Store(read)
		d.pass(time.Minute)
		d.stop()
		d.cluster.Store(&slurmstate.Cluster{Name: "lab"})
		d.pass(time.Until(time.Date(2000, 1, 2, 6, 0, 0, 0, time.UTC)))
		d.start("UTC", daily("1 0 * * *"))
		d.pass(time.Hour)
		d.posted("Jan 1 00:01:10", "Jan 2 06:02:00")
		has(d.T, d.text(0), "9 of 38 GPUs")
		has(d.T, d.text(1), "still being read", "NOT free")
	})
}

func namesPeople(told []store.Disclosure) bool {
	return slices.Contains(told, store.Disclosure{Cluster: "lab", Of: facts.HiddenJobs})
}

func TestEachDestinationHasItsOwnAudience(t *testing.T) {
	withDaemon(t, func(d *daemon) {
		d.start("UTC", daily("1 0 * * *"))
		d.pass(time.Hour)
		named, unnamed := d.messages(channel)[0], d.messages(second)[0]
		if !strings.Contains(d.text(0), "alice") || !namesPeople(named.Discloses) {
			t.Errorf("for an open audience: %v\n%s", named.Discloses, d.text(0))
		}
		if has(d.T, plain(unnamed.Reply, time.Now()), "NOT alice", "NOT bob", "NOT carol"); namesPeople(unnamed.Discloses) {
			t.Errorf("an unknown audience is told of %v", unnamed.Discloses)
		}
	})
}

func TestOnlyTheLatestSummaryWaitsAndItGivesTheTimeOfItsFacts(t *testing.T) {
	withDaemon(t, func(d *daemon) {
		contents := d.cluster.Load().Snapshot.Contents
		contents.Live, contents.NodesAt = true, time.Now().Add(179*time.Minute)
		contents.Queue = slurmstate.NewQueue(slurmstate.QueueContents{})
		d.cluster.Store(&slurmstate.Cluster{Name: "lab", Snapshot: slurmstate.NewSnapshot(contents)})
		d.start("UTC", daily("0 * * * *"))
		d.pass(3 * time.Hour)
		waiting := d.waiting(channel)
		if len(waiting) != 1 || !waiting[0].At.Equal(time.Now()) {
			t.Fatalf("%d summaries wait", len(waiting))
		}
		if footer := waiting[0].Reply.Footer.Plain(chat.Clock{Now: time.Now().UTC()}); footer != "lab · 02:59" {
			t.Errorf("the footer is %q", footer)
		}
	})
}

func TestAClockThatWasAheadDoesNotPutSummariesOff(t *testing.T) {
	// After a small step back, the first of these has just been posted.
	const first, next = "Jan 1 00:01:00", "Jan 2 00:01:00"
	for ahead, want := range map[time.Duration][]string{400 * 24 * time.Hour: {first, next}, time.Minute: {next}} {
		withDaemon(t, func(d *daemon) {
			schedule, then := schedulesIn(d.T, "UTC", daily("1 0 * * *"))[0], time.Now().Add(ahead)
			state := store.SummaryState{Name: "daily", Schedule: schedule.key(), Since: then, Due: schedule.next(then)}
			if err := d.store.Write(d.Context(), func(tx *store.Tx) error { return tx.SaveSummaryState(state) }); err != nil {
				d.Fatal(err)
			}
			d.start("UTC", daily("1 0 * * *"))
			d.pass(25 * time.Hour)
			d.posted(want...)
		})
	}
}
