package slurmstate

import "time"

// CalendarUnit is what a Span is one of.
type CalendarUnit string

// The units. A week begins on Monday.
const (
	UnitDay     CalendarUnit = "day"
	UnitWeekend CalendarUnit = "weekend"
	UnitWeek    CalendarUnit = "week"
	UnitMonth   CalendarUnit = "month"
	UnitQuarter CalendarUnit = "quarter"
	UnitYear    CalendarUnit = "year"
)

// Span is one day, week, month or the like. What it leaves open, such as the year of a month, is the latest that has begun.
type Span struct {
	Unit CalendarUnit
	// Back counts from the present one: 1 is yesterday or last month, and -1 tomorrow. For a weekday, a weekend or a named
	// month, 1 is the latest that is over.
	Back    int
	Year    int
	Month   time.Month
	Day     int
	Weekday Optional[time.Weekday]
	Hours   Optional[Hours]
}

// Hours narrows a day, by the clock on the wall. To may be in the next day, and equals From for a moment.
type Hours struct{ From, To time.Duration }

// The parts of a day that have names.
var (
	Morning   = Hours{0, 12 * time.Hour}
	Afternoon = Hours{12 * time.Hour, 18 * time.Hour}
	Evening   = Hours{18 * time.Hour, day}
	Night     = Hours{18 * time.Hour, day + 9*time.Hour}
)

// recurs holds where the span names one day of each week or year, or one month of each year.
func (s Span) recurs() bool { return s.Back == 0 && s.Year == 0 && (s.Month != 0 || s.Weekday.Known) }

func (s Span) place(now time.Time) (from, to time.Time) {
	first, after := s.dates(time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, time.UTC))
	if s.Hours.Known {
		first, after = first.Add(s.Hours.Value.From), first.Add(s.Hours.Value.To)
	}
	return onWall(first, now.Location()), onWall(after, now.Location())
}

// endAfter is the end of the first such span to end after a moment. The span must recur.
func (s Span) endAfter(moment time.Time) time.Time {
	for probe := moment; ; probe = probe.AddDate(0, 0, 7) {
		if _, to := s.place(probe); to.After(moment) {
			return to
		}
	}
}

// dates returns the first day and the one after the last. All are midnights in UTC, where every day has 24 hours.
func (s Span) dates(today time.Time) (first, after time.Time) {
	date := func(year int, month time.Month, day int) time.Time {
		return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	}
	weekly := func(weekday time.Weekday, days int) (time.Time, time.Time) {
		since := (int(today.Weekday()-weekday) + 7) % 7
		if s.Back < 0 || since < days {
			since += 7 * s.Back
		}
		return today.AddDate(0, 0, -since), today.AddDate(0, 0, days-since)
	}
	year, month, _ := today.Date()
	switch {
	case s.Weekday.Known:
		return weekly(s.Weekday.Value, 1)
	case s.Unit == UnitWeekend:
		return weekly(time.Saturday, 2)
	case s.Unit == UnitWeek:
		return weekly(time.Monday, 7)
	case s.Month != 0:
		if s.Year != 0 {
			year = s.Year
		}
		// The test of the month passes over the years that have no 29 February.
		for first = date(year, s.Month, max(1, s.Day)); s.Year == 0 && (first.After(today) || first.Month() != s.Month && year > 0); {
			year--
			first = date(year, s.Month, max(1, s.Day))
		}
		if s.Day != 0 {
			return first, first.AddDate(0, 0, 1)
		}
		if s.Back < 0 || first.AddDate(0, 1, 0).After(today) {
			first = first.AddDate(-s.Back, 0, 0)
		}
		return first, first.AddDate(0, 1, 0)
	case s.Unit == UnitMonth:
		first = date(year, month-time.Month(s.Back), 1)
		return first, first.AddDate(0, 1, 0)
	case s.Unit == UnitQuarter:
		first = date(year, month-(month-1)%3-time.Month(3*s.Back), 1)
		return first, first.AddDate(0, 3, 0)
	case s.Unit == UnitYear:
		if s.Year != 0 {
			year = s.Year
		}
		return date(year-s.Back, 1, 1), date(year-s.Back+1, 1, 1)
	}
	return today.AddDate(0, 0, -s.Back), today.AddDate(0, 0, 1-s.Back)
}

// onWall is when the zone's clocks show a time that is given in UTC or, if they skip it, when they do that.
func onWall(wall time.Time, zone *time.Location) time.Time {
	moment := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), 0, zone)
	_, offset := moment.Zone()
	start, end := moment.ZoneBounds()
	switch shown := moment.Add(time.Duration(offset) * time.Second); {
	case shown.Before(wall):
		return end
	case shown.After(wall):
		return start
	}
	return moment
}
