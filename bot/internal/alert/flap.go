package alert

import (
	"maps"
	"slices"
	"time"

	"slurmbot/bot/internal/condition"
)

const (
	// A node flaps once it has failed flapFailures times, each within flapGap of the one before.
	flapFailures = 3
	flapGap      = 15 * time.Minute
	// It has settled when it has not changed for settleGaps times its longest gap, within these bounds.
	settleGaps              = 5
	leastSettle, mostSettle = 30 * time.Second, 30 * time.Minute
)

// flap is one node's recent failures. It is stored, so its keys must not change.
type flap struct {
	Down     bool `json:"down,omitempty"`
	Failures int  `json:"failures,omitempty"`
	// These are in seconds: the times of the last failure and the last change, and the longest gap between failures.
	Failed  int64 `json:"failed,omitempty"`
	Changed int64 `json:"changed,omitempty"`
	Gap     int64 `json:"gap,omitempty"`
	Told    bool  `json:"told,omitempty"`
}

func (f flap) flapping() bool { return f.Failures >= flapFailures }

func (f flap) advance(down bool, at time.Time) flap {
	since := func(then int64) time.Duration { return at.Sub(time.Unix(then, 0)).Abs() }
	settled := since(f.Changed) >= min(max(settleGaps*time.Duration(f.Gap)*time.Second, leastSettle), mostSettle)
	if f.flapping() && settled || !f.flapping() && since(f.Failed) > flapGap {
		f = flap{Down: f.Down, Told: f.Told}
	}
	if down && !f.Down {
		if f.Failures > 0 {
			f.Gap = max(f.Gap, at.Unix()-f.Failed)
		}
		f.Failures, f.Failed = f.Failures+1, at.Unix()
	}
	if down != f.Down && f.Failures > 0 {
		f.Changed = at.Unix()
	}
	f.Down = down
	return f
}

// damp takes flapping nodes out of an observation, as if they had not been observed, and says which have begun and stopped.
func damp(before map[string]flap, o observation) (after map[string]flap, damped observation, n condition.News) {
	after = map[string]flap{}
	down := map[string]bool{}
	for name := range before {
		down[name] = false
	}
	for _, name := range o.Members {
		down[name] = true
	}
	for _, name := range o.Unsure {
		down[name] = before[name].Down
	}
	o.Unsure = slices.Clone(o.Unsure)
	for _, name := range slices.Sorted(maps.Keys(down)) {
		f := before[name].advance(down[name], o.now)
		switch {
		case o.silent || o.muted[name] || f.flapping() == f.Told:
		case f.flapping():
			f.Told, n.Flapping = true, append(n.Flapping, name)
		default:
			f.Told, n.Settled = false, append(n.Settled, name)
		}
		if f.flapping() {
			o.Unsure = append(o.Unsure, name)
		}
		if f != (flap{}) {
			after[name] = f
		}
	}
	steady := slices.DeleteFunc(slices.Clone(o.Members), func(name string) bool { return after[name].flapping() })
	if len(steady) < len(o.Members) {
		o.Members, o.Holds = steady, len(steady) > 0
		o.Clear = !o.Holds
	}
	return after, o, n
}
