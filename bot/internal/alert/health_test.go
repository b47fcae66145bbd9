package alert_test

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"slurmbot/bot/internal/clock"
	"slurmbot/bot/internal/health"
	"slurmbot/bot/internal/store"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

func (r *rig) withHealth() *health.State {
	state := &health.State{}
	r.options.Health, r.options.Faults = state, func() ([]health.Fault, error) { return state.Faults(), nil }
	r.restart(0)
	return state
}

func TestARuleThatStaysBlindIsAFault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, config.Alert{Name: "queue", When: "pending jobs > 500"}, config.Alert{Name: "down", When: "nodes down"})
		state := r.withHealth()
		expect := func(want ...string) {
			t.Helper()
			var got []string
			for _, f := range state.Faults() {
				got = append(got, f.What)
			}
			if !slices.Equal(got, want) {
				t.Errorf("faults: %q, want %q", got, want)
			}
		}
		r.queue.Failure = errDown
		r.silent(1)
		expect()
		time.Sleep(5 * time.Minute)
		r.silent(1)
		expect("queue", health.JobWatches)
		r.says(alice, "alerts", "Alert queue cannot be judged on lab")
		r.queue.Failure = nil
		r.silent(1)
		expect()
	})
}

func TestAnOutageIsForTheReadersOfItsClustersRules(t *testing.T) {
	other := []config.Address{{Platform: "slack", ID: "C2"}}
	r := newRig(t, config.Alert{Name: "a", When: "nodes down on lab"}, config.Alert{Name: "b", When: "slurm unreachable on far", To: other})
	for cluster, want := range map[string]string{"lab": "C1", "far": "C2"} {
		to, covered := r.engine.Readers(health.Fault{Check: health.Check{Kind: health.Slurm, Of: cluster}})
		if len(to) != 1 || to[0].ID != want || covered != (cluster == "far") {
			t.Errorf("%s: %v, covered: %t", cluster, to, covered)
		}
	}
}

func TestAnAlertIsNotPostedUntilAPlatformTakesIt(t *testing.T) {
	r := newRig(t, config.Alert{When: eightV100s})
	for range 2 {
		r.freeV100s(8)
		r.observe()
		r.says(alice, "alerts", "firing.")
		r.take()
		r.says(alice, "alerts", "firing, posted")
		r.freeV100s(7)
		r.silent(1)
	}
}

func TestAnAlertWhoseOutcomeIsUnknownKeepsItsRecovery(t *testing.T) {
	r := newRig(t, config.Alert{When: eightV100s, Recovery: true, Rearm: time.Minute})
	r.freeV100s(8)
	r.observe()
	stale := r.waiting()[0]
	stale.Unconfirmed = true
	r.freeV100s(7)
	r.observe()
	if err := r.engine.Withdraw(t.Context(), stale); !errors.Is(err, store.ErrUndecided) {
		t.Fatalf("before the rule has cleared: %v", err)
	}
	r.observe()
	r.observe()
	must(t, r.engine.Withdraw(t.Context(), stale))
	r.posts("Cleared")
}

func TestALeapOfTheClockExpiresNoWatchAndNoMute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, config.Alert{When: "nodes down"})
		r.now = time.Now()
		r.says(alice, "watch 8 v100")
		r.says(alice, "mute test 2h")
		time.Sleep(400 * 24 * time.Hour)
		r.options.Clock = clock.NewGuard(r.now, time.Minute)
		r.restart(400 * 24 * time.Hour)
		r.setState("hop01", "dead", slurmstate.NodeDown)
		r.silent(1)
		time.Sleep(time.Minute)
		if r.observe(); len(r.take()) != 2 {
			t.Error("want the alert and the expiry once the time is believed")
		}
	})
}
