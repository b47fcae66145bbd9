package slurmstate

import (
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
func ExpandHostlist(list string) ([]string, error) {
	var names []string
	for list != "" {
		var pattern string
		pattern, list = cutPattern(list)
		if pattern == "" {
			continue
		}
		var err error
		if names, err = expandPattern(names, "", pattern); err != nil {
			return nil, fmt.Errorf("hostlist %.60q: %w", pattern, err)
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

func expandPattern(names []string, prefix, pattern string) ([]string, error) {
	before, rest, bracket := strings.Cut(pattern, "[")
	prefix += before
	switch {
	case strings.Contains(before, "]"):
		return nil, fmt.Errorf("a ] has no [")
	case len(prefix) > maxHostLength:
		return nil, fmt.Errorf("a name is longer than the limit of %d bytes", maxHostLength)
	case len(names) >= maxHosts:
		return nil, fmt.Errorf("more names than the limit of %d", maxHosts)
	case !bracket:
		return append(names, prefix), nil
	}
	numbers, after, closed := strings.Cut(rest, "]")
	if !closed {
		return nil, fmt.Errorf("a [ has no ]")
	}
	for part := range strings.SplitSeq(numbers, ",") {
		r, ok := parseRange(part)
		if !ok || strings.Contains(part, ":") {
			return nil, fmt.Errorf("%.20q is not a number or a rising range", part)
		}
		first, _, _ := strings.Cut(part, "-")
		for n := int(r.First); n <= int(r.Last); n++ {
			var err error
			if names, err = expandPattern(names, prefix+padded(n, len(first)), after); err != nil {
				return nil, err
			}
		}
	}
	return names, nil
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
