package summary

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"slurmbot/config"
)

// Schedule is a configured summary whose times have been checked.
type Schedule struct {
	config.Summary
	cron cron.Schedule
	zone *time.Location
}

// Parse checks the summaries' schedules, which are in the zone.
func Parse(summaries []config.Summary, zone *time.Location) ([]Schedule, error) {
	var schedules []Schedule
	var errs []error
	named := map[string]bool{}
	for _, summary := range summaries {
		summary.Name = cmp.Or(summary.Name, summary.At)
		times, err := parseCron(summary.At)
		if err == nil && named[summary.Name] {
			err = errors.New("another summary has that name or schedule: give each its own `name`")
		}
		if named[summary.Name] = true; err != nil {
			errs = append(errs, fmt.Errorf("%ssummary %q: %w", summary.Place, summary.Name, err))
			continue
		}
		schedules = append(schedules, Schedule{summary, times, zone})
	}
	return schedules, errors.Join(errs...)
}

func parseCron(text string) (cron.Schedule, error) {
	const remedy = `write minute, hour, day, month and weekday (0-6 or sun-sat), as in "0 9 * * mon-fri"`
	if strings.Contains(text, "TZ=") {
		return nil, fmt.Errorf("at: %q names a zone: set `timezone` instead", text)
	}
	times, err := cron.ParseStandard(strings.TrimSpace(text))
	if err != nil {
		return nil, fmt.Errorf("at: %q is not a schedule (%w): %s", text, err, remedy)
	}
	if _, byCalendar := times.(*cron.SpecSchedule); !byCalendar {
		return nil, fmt.Errorf("at: %q is an interval: %s", text, remedy)
	}
	if times.Next(time.Now()).IsZero() {
		return nil, fmt.Errorf("at: %q never comes: check its day and month", text)
	}
	return times, nil
}

// next returns the first time after a moment. Cron runs on the wall clock as if that never jumped, and each of its
// times maps to one instant. On its own, the library skips a day in spring and fires twice in autumn.
func (s Schedule) next(after time.Time) time.Time {
	for wall := wallClock(after.In(s.zone)); ; {
		wall = s.cron.Next(wall)
		if wall.IsZero() {
			return after.AddDate(8, 0, 0) // past the five years that the library searches, as only 29 February can be
		}
		if at := firstInstant(wall, s.zone); at.After(after) {
			return at
		}
	}
}

// wallClock returns the time in UTC at which UTC's clock reads as t's does.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.Add(time.Duration(offset) * time.Second).UTC()
}

// firstInstant is when the zone's clock first reads wall, or else when it jumps past it.
func firstInstant(wall time.Time, zone *time.Location) time.Time {
	at := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), 0, 0, zone)
	start, end := at.ZoneBounds()
	switch wallClock(at).Compare(wall) {
	case +1:
		return start
	case -1:
		return end
	}
	_, offsetBefore := start.Add(-time.Second).Zone()
	if earlier := wall.Add(-time.Duration(offsetBefore) * time.Second); !start.IsZero() && earlier.Before(start) {
		return earlier.In(zone)
	}
	return at
}

// key changes when the times do.
func (s Schedule) key() string { return s.At + " " + s.zone.String() }
