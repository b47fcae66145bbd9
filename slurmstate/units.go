package slurmstate

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// Unlimited is the time limit that Slurm prints as UNLIMITED. Check for it before adding a limit to a time.
const Unlimited = time.Duration(math.MaxInt64)

// MiB is an amount of memory or disk, in Slurm's own unit.
type MiB int64

// String rounds for reading: 500M, 1.5G, 969G, 3.8T.
func (m MiB) String() string {
	const gib, tib = 1 << 10, 1 << 20
	short := func(value float64) string {
		if value >= 10 {
			return strconv.FormatFloat(value, 'f', 0, 64)
		}
		return strings.TrimSuffix(strconv.FormatFloat(value, 'f', 1, 64), ".0")
	}
	switch {
	case m < 1000:
		return strconv.FormatInt(int64(m), 10) + "M"
	case m < tib:
		return short(float64(m)/gib) + "G"
	default:
		return short(float64(m)/tib) + "T"
	}
}

// Memory is a request, default or limit for memory. Slurm states it for a node, a CPU or a GPU; the others are 0.
type Memory struct {
	PerNode, PerCPU, PerGPU MiB
}
