package slurmstate

import (
	"fmt"
	"strconv"
	"strings"
)

// Range is the integers from First to Last, both included, in steps of Step (at least 1).
type Range struct {
	First, Last, Step int32
}

// Ranges is a list such as 0-3,7,10-20:2: GPU indices, CPU ids or array tasks.
type Ranges []Range

// ParseRanges reads Slurm's notation. The empty string is the empty list.
func ParseRanges(text string) (Ranges, error) {
	if text == "" {
		return nil, nil
	}
	ranges := make(Ranges, 0, strings.Count(text, ",")+1)
	for part := range strings.SplitSeq(text, ",") {
		r, ok := parseRange(part)
		if !ok {
			return nil, fmt.Errorf("%.40q is not a number or a range of numbers", part)
		}
		ranges = append(ranges, r)
	}
	return ranges, nil
}

func parseRange(text string) (Range, bool) {
	ok := true
	number := func(digits string) int32 {
		n, err := strconv.ParseUint(digits, 10, 31)
		ok = ok && err == nil
		return int32(n)
	}
	bounds, step, stepped := strings.Cut(text, ":")
	first, last, several := strings.Cut(bounds, "-")
	r := Range{First: number(first), Step: 1}
	r.Last = r.First
	if several {
		r.Last = number(last)
	}
	if stepped {
		r.Step = number(step)
	}
	return r, ok && r.Step > 0 && r.Last >= r.First
}

// RangesOf folds ascending integers into ranges.
func RangesOf(ascending []int) Ranges {
	var ranges Ranges
	for _, n := range ascending {
		if end := len(ranges) - 1; end >= 0 && int(ranges[end].Last)+1 == n {
			ranges[end].Last++
		} else {
			ranges = append(ranges, Range{int32(n), int32(n), 1})
		}
	}
	return ranges
}

// Len counts the integers.
func (rs Ranges) Len() int {
	n := 0
	for _, r := range rs {
		n += int((r.Last-r.First)/r.Step) + 1
	}
	return n
}

// Contains reports whether n is one of the integers.
func (rs Ranges) Contains(n int) bool {
	for _, r := range rs {
		if n >= int(r.First) && n <= int(r.Last) && (n-int(r.First))%int(r.Step) == 0 {
			return true
		}
	}
	return false
}

// Ints lists the integers. Check Len first where the list comes from outside.
func (rs Ranges) Ints() []int {
	ints := make([]int, 0, rs.Len())
	for _, r := range rs {
		for n := int(r.First); n <= int(r.Last); n += int(r.Step) {
			ints = append(ints, n)
		}
	}
	return ints
}

// String writes Slurm's notation.
func (rs Ranges) String() string {
	parts := make([]string, len(rs))
	for i, r := range rs {
		parts[i] = strconv.Itoa(int(r.First))
		if r.Last > r.First {
			parts[i] += "-" + strconv.Itoa(int(r.Last))
		}
		if r.Step > 1 {
			parts[i] += ":" + strconv.Itoa(int(r.Step))
		}
	}
	return strings.Join(parts, ",")
}
