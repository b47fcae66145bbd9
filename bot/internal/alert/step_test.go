package alert

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"slurmbot/bot/internal/condition"
)

// A reader who believes every message must never be told what they know, and must end up knowing the truth.
func TestReaderIsToldEachChangeOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wait := rapid.SampledFrom([]time.Duration{0, time.Minute, 3 * time.Minute})
		p, least := policy{For: wait.Draw(t, "for"), Rearm: wait.Draw(t, "rearm"), Recovery: true}, rapid.IntRange(1, 2).Draw(t, "count")
		var s state
		var firing bool
		believed := map[string]bool{}
		poll := func(down []string, silent bool) {
			var n condition.News
			holds := len(down) >= least
			s, n = step(p, s, observation{elapsed: time.Minute, Finding: condition.Finding{Holds: holds, Clear: !holds, Members: down}, silent: silent})
			if n.Kind == condition.NoNews {
				return
			}
			if silent || firing == (n.Kind == condition.Fired) || n.Kind == condition.Fired && !holds || n.Kind == condition.Recovered && holds {
				t.Fatalf("%+v, with %q down, firing %t and silent %t", n, down, firing, silent)
			}
			for _, name := range slices.Concat(n.Added, n.Gone) {
				isDown := slices.Contains(down, name)
				if believed[name] == isDown || isDown != slices.Contains(n.Added, name) {
					t.Fatalf("%+v, with %q down and %v believed", n, down, believed)
				}
				believed[name] = isDown
			}
			if firing = n.Kind != condition.Recovered; !firing {
				clear(believed)
			}
		}
		var down []string
		for range rapid.IntRange(1, 30).Draw(t, "changes") {
			down = rapid.SliceOfDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), rapid.ID).Draw(t, "down")
			silent := rapid.Bool().Draw(t, "silent")
			for range rapid.IntRange(1, 5).Draw(t, "polls") {
				poll(down, silent)
			}
			if rapid.Bool().Draw(t, "restart") {
				s = decode[state](s.stored(p))
			}
		}
		for range 10 {
			poll(down, false)
		}
		for _, name := range []string{"a", "b", "c"} {
			if firing != (len(down) >= least) || firing && believed[name] != slices.Contains(down, name) {
				t.Fatalf("with %q down, the reader believes %v and firing %t", down, believed, firing)
			}
		}
	})
}

// These are in people's stores. A change that fails this test needs a migration.
func TestStoredStatesKeepTheirMeaning(t *testing.T) {
	rule := decode[state](`{"on":true,"told":true,"told_at":"2026-03-02T12:00:00Z","members":{"hop02":{"turning":true,"held_ns":6000000000}}}`)
	if diff := cmp.Diff(state{
		latch: latch{On: true, Told: true}, ToldAt: time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC),
		Members: map[string]latch{"hop02": {Turning: true, Held: 6 * time.Second}},
	}, rule, cmp.AllowUnexported(state{})); diff != "" {
		t.Error(diff)
	}
	const jobs = `{"login":"alice","jobs":{"76":{"user":"alice","submitted":1,"resubmitted":2,"name":"sweep","restarts":1,"started":true,` +
		`"warned_of":3,"over":true,"tasks":"0-9","outcomes":{"FAILED":"2"},"private":true,"missing_since":4}}}`
	if again := encode(decode[jobsState](jobs)); again != jobs {
		t.Errorf("got %s", again)
	}
}

func TestADefinitionOutlivesAChangeOfQuoting(t *testing.T) {
	const stored, want = `nodes down >= 1 in "charts"; for 1m0s; margin 0; rearm 1m0s`, `nodes down >= 1 in charts; for 1m0s; margin 0; rearm 1m0s`
	if got := respelt(stored); got != want {
		t.Errorf("got %s", got)
	}
}
