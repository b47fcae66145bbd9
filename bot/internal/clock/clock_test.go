package clock

import (
	"testing"
	"time"
)

const day = 24 * time.Hour

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// machine has a wall clock that is off by an amount that tests change.
type machine struct{ uptime, off time.Duration }

func (m *machine) read() (time.Time, time.Duration) { return noon.Add(m.uptime + m.off), m.uptime }

func TestALeapIsBelievedOnlyOnceItHasLasted(t *testing.T) {
	type step struct{ passes, off, believedOff time.Duration }
	for name, test := range map[string]struct {
		last  time.Time
		steps []step
	}{
		"ahead for a minute":    {steps: []step{{0, 0, 0}, {0, 400 * day, 0}, {time.Minute, 400 * day, 0}, {0, 0, 0}, {day, 0, 0}}},
		"ahead for good":        {steps: []step{{0, 0, 0}, {0, day, 0}, {59 * time.Minute, day, 0}, {time.Minute, day, day}}},
		"ahead twice":           {steps: []step{{0, 0, 0}, {0, day, 0}, {59 * time.Minute, 9 * day, 0}, {time.Minute, 9 * day, 0}}},
		"a small step":          {steps: []step{{0, 0, 0}, {0, time.Second, time.Second}}},
		"back":                  {steps: []step{{0, 0, 0}, {0, -day, -day}}},
		"ahead at boot":         {noon, []step{{0, 400 * day, 0}, {time.Minute, 400 * day, 0}, {0, 0, 0}}},
		"after a weekend":       {noon, []step{{0, 3 * day, 3 * day}}},
		"after a year's stop":   {noon, []step{{0, 365 * day, 0}, {time.Hour, 365 * day, 365 * day}}},
		"after a run far ahead": {noon.Add(400 * day), []step{{0, 0, 0}}},
	} {
		m := &machine{off: test.steps[0].off}
		guard := newGuard(test.last, time.Hour, m.read)
		for i, s := range test.steps {
			m.uptime, m.off = m.uptime+s.passes, s.off
			wall, _ := m.read()
			if got := guard.Trusted(wall).Sub(noon) - m.uptime; got != s.believedOff {
				t.Errorf("%s, step %d: the believed time is off by %s, want %s", name, i, got, s.believedOff)
			}
		}
	}
}

func TestALongStopIsNoLeapThatWasSeen(t *testing.T) {
	m := &machine{off: 30 * day}
	guard := newGuard(noon, time.Hour, m.read)
	if guard.Leapt(noon.Add(30 * day)) {
		t.Error("a reading at the start has leapt")
	}
	ahead := noon.Add(430 * day)
	for _, m.off = range []time.Duration{430 * day, 30 * day, 430 * day} {
		if !guard.Leapt(ahead) {
			t.Errorf("a reading from the leap passes while the clock is off by %s", m.off)
		}
	}
	if m.uptime += time.Hour; guard.Leapt(ahead) {
		t.Error("it has leapt even once that is believed")
	}
}
