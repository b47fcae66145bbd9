package slurmstate

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Limits on one hostlist, well above the largest clusters.
const (
	maxHosts      = 200_000
	maxHostLength = 255
)

// ExpandHostlist lists the names in a hostlist such as head,r2-[08-11],n[1-4]-ib, in the order written.
// It refuses a bad or oversized list before doing any of the work.
func ExpandHostlist(list string) ([]string, error) {
	total := 0
	for pattern, rest := cutPattern(list); pattern != "" || rest != ""; pattern, rest = cutPattern(rest) {
		count, err := countPattern(pattern)
		total += count
		if err == nil && total > maxHosts {
			err = fmt.Errorf("more names than the limit of %d", maxHosts)
		}
		if err != nil {
			return nil, fmt.Errorf("hostlist %.60q: %w", pattern, err)
		}
	}
	if total == 0 {
		return nil, nil
	}
	names := make([]string, 0, total)
	for pattern, rest := cutPattern(list); len(names) < total; pattern, rest = cutPattern(rest) {
		if pattern != "" {
			names = expandPattern(names, "", pattern)
		}
	}
	return names, nil
}

// cutPattern cuts at the first comma outside brackets.
func cutPattern(list string) (pattern, rest string) {
	inside := false
	for i := range len(list) {
		switch c := list[i]; {
		case c == '[' || c == ']':
			inside = c == '['
		case c == ',' && !inside:
			return list[:i], list[i+1:]
		}
	}
	return list, ""
}

// countPattern checks a pattern and counts its names, stopping just above the limit.
func countPattern(pattern string) (int, error) {
	count, length := int64(min(1, len(pattern))), 0
	for {
		before, rest, bracket := strings.Cut(pattern, "[")
		numbers, after, closed := strings.Cut(rest, "]")
		switch length += len(before); {
		case strings.Contains(before, "]"):
			return 0, errors.New("a ] has no [")
		case length > maxHostLength:
			return 0, fmt.Errorf("a name is longer than the limit of %d bytes", maxHostLength)
		case !bracket:
			return int(count), nil
		case !closed:
			return 0, errors.New("a [ has no ]")
		}
		choices, width := int64(0), 0
		for part := range strings.SplitSeq(numbers, ",") {
			r, ok := parseRange(part)
			if !ok || strings.Contains(part, ":") {
				return 0, fmt.Errorf("%.20q is not a number or a rising range", part)
			}
			first, last, _ := strings.Cut(part, "-")
			choices, width = min(choices+int64(r.Last-r.First)+1, maxHosts+1), max(width, len(first), len(last))
		}
		count, length, pattern = min(count*choices, maxHosts+1), length+width, after
	}
}

// expandPattern takes a pattern that countPattern has passed.
func expandPattern(names []string, prefix, pattern string) []string {
	before, rest, bracket := strings.Cut(pattern, "[")
	prefix += before
	if !bracket {
		return append(names, prefix)
	}
	numbers, after, _ := strings.Cut(rest, "]")
	for part := range strings.SplitSeq(numbers, ",") {
		r, _ := parseRange(part)
		first, _, _ := strings.Cut(part, "-")
		for n := int(r.First); n <= int(r.Last); n++ {
			names = expandPattern(names, prefix+padded(n, len(first)), after)
		}
	}
	return names
}

func padded(n, width int) string {
	digits := strconv.Itoa(n)
	return strings.Repeat("0", max(0, width-len(digits))) + digits
}

// CompressHostlist writes names as a hostlist that expands to the same names in the same order.
func CompressHostlist(names []string) string {
	var patterns []string
	for len(names) > 0 {
		prefix, digits := splitNumber(names[0])
		numbers := []string{digits}
		for _, name := range names[1:] {
			nextPrefix, next := splitNumber(name)
			if digits == "" || next == "" || nextPrefix != prefix {
				break
			}
			numbers = append(numbers, next)
		}
		if len(numbers) == 1 {
			patterns = append(patterns, names[0])
		} else {
			patterns = append(patterns, prefix+"["+foldNumbers(numbers)+"]")
		}
		names = names[len(numbers):]
	}
	return strings.Join(patterns, ",")
}

// splitNumber splits off a name's last digits, at most as many as a Range holds.
func splitNumber(name string) (prefix, digits string) {
	at := max(len(strings.TrimRight(name, "0123456789")), len(name)-9)
	return name[:at], name[at:]
}

func foldNumbers(numbers []string) string {
	var parts []string
	for len(numbers) > 0 {
		first, _ := strconv.Atoi(numbers[0])
		run := 1
		for run < len(numbers) && numbers[run] == padded(first+run, len(numbers[0])) {
			run++
		}
		part := numbers[0]
		if run > 1 {
			part += "-" + numbers[run-1]
		}
		parts, numbers = append(parts, part), numbers[run:]
	}
	return strings.Join(parts, ",")
}
