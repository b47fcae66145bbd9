// Package clock keeps a wall clock that leaps ahead from expiring or deleting anything.
package clock

import (
	"sync"
	"time"
)

// slack is the step that is believed at once.
const slack = time.Minute

// Guard compares the wall clock with the time that has really passed. It is safe for concurrent use, and a nil Guard
// believes every clock.
type Guard struct {
	probation time.Duration
	// read returns the wall clock, and a count of time that never jumps.
	read func() (wall time.Time, uptime time.Duration)

	mu sync.Mutex
	// origin is the wall clock at no uptime, as it is believed.
	origin time.Time
	// lead is how far the wall clock has been ahead of that since the uptime leapt.
	lead, leapt time.Duration
	// atStart is the lead with which the run began.
	atStart time.Duration
}

// NewGuard believes a leap once it has lasted for the probation. last is the latest time that an earlier run believed,
// or zero. A long stop looks like a clock that was wrong at boot, and so gets the same doubt.
func NewGuard(last time.Time, probation time.Duration) *Guard {
	began := time.Now()
	return newGuard(last, probation, func() (time.Time, time.Duration) { return time.Now().Round(0), time.Since(began) })
}

// longStop is longer than the bot is usually down for.
const longStop = 7 * 24 * time.Hour

func newGuard(last time.Time, probation time.Duration, read func() (time.Time, time.Duration)) *Guard {
	wall, uptime := read()
	var lead time.Duration
	if !last.IsZero() && wall.Sub(last) > longStop {
		lead = wall.Sub(last)
	}
	return &Guard{probation: probation, read: read, origin: wall.Add(-lead - uptime), atStart: lead}
}

// Trusted returns a reading of the wall clock or, if that has leapt ahead, the time that is still believed. Whatever
// expires goes by it.
func (g *Guard) Trusted(now time.Time) time.Time {
	if g == nil {
		return now
	}
	if believed := g.believed(); now.Sub(believed) > slack {
		return believed
	}
	return now
}

// Leapt reports whether a reading was taken during a leap of over an hour that was seen to happen, and that is not
// believed or has been undone. A long stop is no such leap.
func (g *Guard) Leapt(reading time.Time) bool {
	believed := g.believed()
	g.mu.Lock()
	defer g.mu.Unlock()
	return reading.After(believed.Add(g.atStart + time.Hour))
}

func (g *Guard) believed() time.Time {
	g.mu.Lock()
	defer g.mu.Unlock()
	wall, uptime := g.read()
	lead := wall.Sub(g.origin) - uptime
	if (lead - g.lead).Abs() > slack {
		g.lead, g.leapt = lead, uptime
	}
	if lead <= slack || uptime-g.leapt >= g.probation {
		g.origin, g.lead, g.atStart = wall.Add(-uptime), 0, 0
	}
	return g.origin.Add(uptime)
}
