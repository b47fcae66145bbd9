package command

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"slurmbot/slurmstate"
)

const (
	day = 24 * time.Hour
	// These keep sums and products of what people type far from overflow.
	longestDuration = 3660 * day
	largestMemory   = 1 << 40
	largestCount    = 10_000_000
)

var timeUnits = map[string]time.Duration{
	"s": time.Second, "sec": time.Second, "secs": time.Second, "second": time.Second, "seconds": time.Second,
	"m": time.Minute, "min": time.Minute, "mins": time.Minute, "minute": time.Minute, "minutes": time.Minute,
	"h": time.Hour, "hr": time.Hour, "hrs": time.Hour, "hour": time.Hour, "hours": time.Hour,
	"d": day, "day": day, "days": day, "w": 7 * day, "week": 7 * day, "weeks": 7 * day,
	"month": 30 * day, "months": 30 * day, "year": 365 * day, "years": 365 * day,
}

var memoryUnits = map[string]float64{
	"k": 1.0 / 1024, "kb": 1.0 / 1024, "m": 1, "mb": 1, "mib": 1,
	"g": 1 << 10, "gb": 1 << 10, "gib": 1 << 10, "gig": 1 << 10, "gigs": 1 << 10,
	"t": 1 << 20, "tb": 1 << 20, "tib": 1 << 20,
}

var (
	amountAndUnit = regexp.MustCompile(`^(\d+(?:\.\d+)?)([a-z]+)`)
	slurmTime     = regexp.MustCompile(`^(?:(\d{1,4})-)?(\d{1,6})(?::(\d{1,2}))?(?::(\d{1,2}))?$`)
)

// parseDuration reads 2d, 1.5h or 1h30m, in lower case.
func parseDuration(text string) (time.Duration, bool) {
	var total float64
	for text != "" {
		match := amountAndUnit.FindStringSubmatch(text)
		if match == nil || timeUnits[match[2]] == 0 {
			return 0, false
		}
		amount, _ := strconv.ParseFloat(match[1], 64)
		total, text = total+amount*float64(timeUnits[match[2]]), text[len(match[0]):]
	}
	return time.Duration(total).Round(time.Second), total >= float64(time.Second) && total <= float64(longestDuration)
}

// parseSlurmTime reads sbatch's M, M:S, H:M:S, D-H, D-H:M and D-H:M:S.
func parseSlurmTime(text string) (time.Duration, bool) {
	match := slurmTime.FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	units := []time.Duration{day, time.Hour, time.Minute, time.Second}
	if match[1] == "" && match[4] == "" {
		units = []time.Duration{day, time.Minute, time.Second, 0}
	}
	var total time.Duration
	for i, unit := range units {
		amount, _ := strconv.Atoi(match[i+1]) // a part that is left out counts as 0
		total += time.Duration(amount) * unit
	}
	return total, total > 0 && total <= longestDuration
}

// parseMemory reads 200g or 1.5tb, in lower case. As in Slurm, the units are binary.
func parseMemory(text string) (slurmstate.MiB, bool) {
	match := amountAndUnit.FindStringSubmatch(text)
	if match == nil || len(match[0]) < len(text) {
		return 0, false
	}
	amount, _ := strconv.ParseFloat(match[1], 64)
	mib := math.Ceil(amount * memoryUnits[match[2]])
	return slurmstate.MiB(mib), mib > 0 && mib <= largestMemory
}

// durationWord writes a duration so that parseDuration reads it back exactly.
func durationWord(d time.Duration) string {
	var text strings.Builder
	for _, unit := range []string{"d", "h", "m", "s"} {
		if amount := d / timeUnits[unit]; amount > 0 {
			fmt.Fprintf(&text, "%d%s", amount, unit)
			d %= timeUnits[unit]
		}
	}
	return text.String()
}

// memoryWord writes an amount so that parseMemory reads it back exactly, and not as minutes.
func memoryWord(m slurmstate.MiB) string {
	if m%1024 == 0 {
		return fmt.Sprintf("%dG", m/1024)
	}
	return fmt.Sprintf("%dMB", m)
}
