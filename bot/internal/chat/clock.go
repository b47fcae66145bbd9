package chat

import (
	"fmt"
	"time"
)

// Clock writes times for a reader whose own zone the platform cannot apply. Its Now carries the zone to use.
type Clock struct {
	Now time.Time
}

// Format says no more than a reader needs: 19:38 today, Sat 11:38 within a week, and otherwise the date.
func (c Clock) Format(t time.Time) string {
	const sixDays = 6 * 24 * time.Hour
	t = t.In(c.Now.Location())
	switch {
	case t.Year() == c.Now.Year() && t.YearDay() == c.Now.YearDay():
		return t.Format("15:04")
	case t.After(c.Now) && t.Sub(c.Now) < sixDays:
		return t.Format("Mon 15:04")
	case t.Sub(c.Now).Abs() < 30*sixDays:
		return t.Format("2 Jan 15:04")
	}
	return t.Format("2 Jan 2006 15:04")
}

// Duration writes at most two units, rounded down: 12s, 2m, 8h, 1h 30m, 2d 4h.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	two := func(large time.Duration, largeName string, small time.Duration, smallName string) string {
		if rest := d % large / small; rest > 0 {
			return fmt.Sprintf("%d%s %d%s", d/large, largeName, rest, smallName)
		}
		return fmt.Sprintf("%d%s", d/large, largeName)
	}
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(0, d)/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < day:
		return two(time.Hour, "h", time.Minute, "m")
	}
	return two(day, "d", time.Hour, "h")
}
