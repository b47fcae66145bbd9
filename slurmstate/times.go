package slurmstate

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

var timeUnits = map[string]time.Duration{
	"ns": time.Nanosecond, "us": time.Microsecond, "µs": time.Microsecond, "μs": time.Microsecond, "ms": time.Millisecond,
	"s": time.Second, "sec": time.Second, "secs": time.Second, "second": time.Second, "seconds": time.Second,
	"m": time.Minute, "min": time.Minute, "mins": time.Minute, "minute": time.Minute, "minutes": time.Minute,
	"h": time.Hour, "hr": time.Hour, "hrs": time.Hour, "hour": time.Hour, "hours": time.Hour,
	"d": day, "day": day, "days": day, "w": 7 * day, "week": 7 * day, "weeks": 7 * day,
	"month": 30 * day, "months": 30 * day, "year": 365 * day, "years": 365 * day,
}

var amountOfTime = regexp.MustCompile(`^(\d+\.?\d*|\.\d+) *(\pL+) *`)

// TimeUnit is the length of a unit such as h or weeks, in any case. It is 0 for any other word.
func TimeUnit(word string) time.Duration { return timeUnits[strings.ToLower(word)] }

// ParseDuration reads a length of time as people write it, wherever they do: 90min, 2w, 1.5h, 1d 12h or 0. It refuses a
// capital M, which can mean months.
func ParseDuration(text string) (time.Duration, bool) {
	var total float64
	rest := strings.TrimPrefix(text, "+")
	for match := amountOfTime.FindStringSubmatch(rest); match != nil; match = amountOfTime.FindStringSubmatch(rest) {
		if match[2] == "M" || TimeUnit(match[2]) == 0 {
			return 0, false
		}
		amount, _ := strconv.ParseFloat(match[1], 64) // the pattern matched a number
		total, rest = total+amount*float64(TimeUnit(match[2])), rest[len(match[0]):]
	}
	return time.Duration(math.Round(total)), text == "0" || rest == "" && len(text) > 1 && total < math.MaxInt64
}

// ParseMoment reads a date or a time in now's zone, or how long ago. A date means the midnight at which it begins.
func ParseMoment(text string, now time.Time) (time.Time, bool) {
	if ago, ok := ParseDuration(text); ok {
		return now.Add(-ago), true
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", time.RFC3339} {
		if moment, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), now.Location()); err == nil {
			return moment, true
		}
	}
	return time.Time{}, false
}
