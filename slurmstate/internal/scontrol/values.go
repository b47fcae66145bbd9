package scontrol

import (
	"strconv"
	"strings"
	"time"

	"slurmbot/slurmstate"
)

// secretMark comes between a time and the secret that follows it.
const secretMark = "~"

// TimeFormat is the SLURM_TIME_FORMAT that prints each time as an epoch, followed by the secret if there is one.
func TimeFormat(secret string) string {
	if secret == "" {
		return "%s"
	}
	return "%s" + secretMark + secret
}

// Time reads an epoch, or a date in the local zone. Anything else, such as Unknown, is the zero time.
func Time(text string) time.Time {
	text, _, _ = strings.Cut(text, secretMark)
	if text == "" || text[0] < '1' || text[0] > '9' {
		return time.Time{}
	}
	const layout = "2006-01-02T15:04:05"
	if len(text) == len(layout) {
		t, _ := time.ParseInLocation(layout, text, time.Local) // the zero time on failure
		return t.UTC()
	}
	// A shorter number is the day of a relative time, as in "4 Jun 08:00".
	if epoch, err := strconv.ParseUint(text, 10, 36); err == nil && len(text) >= 9 {
		return time.Unix(int64(epoch), 0).UTC()
	}
	return time.Time{}
}

// Duration reads [D-]HH:MM:SS, MM:SS or UNLIMITED. Anything else, such as INVALID, is unknown.
func Duration(text string) slurmstate.Optional[time.Duration] {
	var unknown slurmstate.Optional[time.Duration]
	if text == "UNLIMITED" || text == "INFINITE" {
		return slurmstate.Some(slurmstate.Unlimited)
	}
	days, clock, hasDays := strings.Cut(text, "-")
	if !hasDays {
		days, clock = "0", text
	}
	if colons := strings.Count(clock, ":"); colons != 2 && (colons != 1 || hasDays) {
		return unknown
	}
	seconds := 0
	for part := range strings.SplitSeq(clock, ":") {
		n := number(part)
		if !n.Known {
			return unknown
		}
		seconds = seconds*60 + n.Value
	}
	const day, mostDays = 24 * 60 * 60, 100_000 // more would overflow a Duration
	d := number(days)
	if !d.Known || d.Value+seconds/day > mostDays {
		return unknown
	}
	return slurmstate.Some(time.Duration(d.Value*day+seconds) * time.Second)
}

func isNothing(value string) bool {
	switch value {
	case "", "(null)", "N/A", "n/a", "None":
		return true
	}
	return false
}

// number reads a count. Words such as UNLIMITED and N/A are unknown.
func number(text string) slurmstate.Optional[int] {
	if text == "" || text[0] < '0' || text[0] > '9' {
		return slurmstate.Optional[int]{}
	}
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return slurmstate.Optional[int]{}
	}
	return slurmstate.Some(int(n))
}

// least reads a count, or the lower end of a range such as 2-4.
func least(text string) int {
	text, _, _ = strings.Cut(text, "-")
	return number(text).Value
}

// withoutID turns alice(1000) into alice.
func withoutID(text string) string {
	if at := strings.LastIndexByte(text, '('); at > 0 {
		return text[:at]
	}
	return text
}
