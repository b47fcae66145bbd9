package grammar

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
	// LargestCount also bounds a condition.
	LargestCount = 10_000_000
)

var memoryUnits = map[string]float64{
	"k": 1.0 / 1024, "kb": 1.0 / 1024, "m": 1, "mb": 1, "mib": 1,
	"g": 1 << 10, "gb": 1 << 10, "gib": 1 << 10, "gig": 1 << 10, "gigs": 1 << 10,
	"t": 1 << 20, "tb": 1 << 20, "tib": 1 << 20,
}

var (
	amountAndUnit = regexp.MustCompile(`^(\d+(?:\.\d+)?)([a-z]+)`)
	slurmTime     = regexp.MustCompile(`^(?:(\d{1,4})-)?(\d{1,6})(?::(\d{1,2}))?(?::(\d{1,2}))?$`)
)

// parseDuration bounds a duration in lower case to what a question can mean.
func parseDuration(text string) (time.Duration, bool) {
	d, ok := slurmstate.ParseDuration(text)
	return d.Round(time.Second), ok && d >= time.Second && d <= longestDuration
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

// DurationWord writes a duration so that parseDuration reads it back exactly.
func DurationWord(d time.Duration) string {
	var text strings.Builder
	for _, unit := range []string{"d", "h", "m", "s"} {
		if amount := d / slurmstate.TimeUnit(unit); amount > 0 {
			fmt.Fprintf(&text, "%d%s", amount, unit)
			d %= slurmstate.TimeUnit(unit)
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
