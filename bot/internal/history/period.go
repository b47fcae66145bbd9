package history

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParsePeriod reads the bounds of an export. An empty one gives the zero time, and dates are in now's zone.
func ParsePeriod(sinceText, untilText string, now time.Time) (since, until time.Time, err error) {
	if since, err = parseMoment(sinceText, now); err != nil {
		return since, until, fmt.Errorf("--since: %w", err)
	}
	if until, err = parseMoment(untilText, now); err != nil {
		return since, until, fmt.Errorf("--until: %w", err)
	}
	if !until.IsZero() && !since.Before(until) {
		err = fmt.Errorf("--since %s is not before --until %s; a date means the midnight at which it begins", sinceText, untilText)
	}
	return since, until, err
}

func parseMoment(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		return now.Add(-time.Duration(days) * day), nil
	}
	if ago, err := time.ParseDuration(text); err == nil && ago > 0 {
		return now.Add(-ago), nil
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", time.RFC3339} {
		if moment, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as 2026-03-01, 2026-03-01T09:00, 12h or 30d", text)
}
