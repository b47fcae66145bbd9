package history

import (
	"fmt"
	"time"

	"slurmbot/slurmstate"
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
	moment, ok := slurmstate.ParseMoment(text, now)
	if !ok && text != "" {
		return moment, fmt.Errorf("%q is not a time such as 2026-03-01, 2026-03-01T09:00, 12h or 30d", text)
	}
	return moment, nil
}
