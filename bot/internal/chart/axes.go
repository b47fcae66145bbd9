package chart

import (
	"math"
	"strconv"
	"time"
)

// scale runs from zero in equal steps.
type scale struct {
	step      float64
	intervals int
}

func (s scale) top() float64 { return s.step * float64(s.intervals) }

// scaleFor picks the least round, whole step that reaches peak in at most so many intervals.
func scaleFor(peak float64, intervals int) scale {
	for power := 1.0; ; power *= 10 {
		for _, round := range []float64{1, 1.5, 2, 2.5, 3, 4, 5, 6, 8} {
			if step := round * power; step == math.Trunc(step) && step*float64(intervals) >= peak {
				return scale{step, max(1, int(math.Ceil(peak/step)))}
			}
		}
	}
}

// amount writes 750, 1.5k or 2M.
func amount(v float64) string {
	unit := ""
	switch {
	case v >= 1e6:
		v, unit = v/1e6, "M"
	case v >= 1e3:
		v, unit = v/1e3, "k"
	}
	return strconv.FormatFloat(v, 'f', -1, 64) + unit
}

// tick is a labelled moment, placed by how far through the period it is.
type tick struct {
	fraction float64
	label    string
}

const (
	day = 24 * time.Hour
	// maxTicks is how many labels fit side by side.
	maxTicks = 5
)

// timeTicks marks round times on the zone's own clock, so that days stay at midnight when the clocks change.
func timeTicks(from, to time.Time, zone *time.Location) []tick {
	period := to.Sub(from)
	months, minutes, layout := tickSpacing(period)
	year, month, date := from.In(zone).Date()
	if period > maxTicks*14*day {
		date = 1
	}
	var ticks []tick
	var previous time.Time
	for i := 0; ; i++ {
		at := time.Date(year, month+time.Month(i*months), date, 0, i*minutes, 0, 0, zone)
		if at.After(to) {
			break
		}
		if at.Before(from) || !at.After(previous) {
			continue // before the period, or in an hour that the clocks skipped
		}
		label := at.Format(layout)
		if label == "00:00" {
			label = at.Format("Mon")
		}
		ticks, previous = append(ticks, tick{float64(at.Sub(from)) / float64(period), label}), at
	}
	if len(ticks) < 2 { // too short a period for round times
		return []tick{{0, from.In(zone).Format(layout + secondsIn(period))}, {1, to.In(zone).Format(layout + secondsIn(period))}}
	}
	return ticks
}

// secondsIn is the part of a layout that tells the ends of a short period apart.
func secondsIn(period time.Duration) string {
	if period < maxTicks*time.Minute {
		return ":05"
	}
	return ""
}

// tickSpacing says how far apart ticks lie on the wall clock, and how to write them.
func tickSpacing(period time.Duration) (months, minutes int, layout string) {
	const minute, hour = time.Minute, time.Hour
	for _, step := range []time.Duration{minute, 2 * minute, 5 * minute, 15 * minute, 30 * minute,
		hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 3 * day, 7 * day, 14 * day} {
		if period > maxTicks*step {
			continue
		}
		switch {
		case step < day:
			layout = "15:04"
		case step <= 2*day:
			layout = "Mon 2"
		default:
			layout = "2 Jan"
		}
		return 0, int(step / minute), layout
	}
	return int(period/(maxTicks*30*day)) + 1, 0, "Jan '06"
}
