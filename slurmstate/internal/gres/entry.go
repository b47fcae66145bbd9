// Package gres reads Slurm's strings for generic and trackable resources (GRES and TRES), which are the same in
// scontrol's text and in JSON. Names and types in its results are slices of the input. What it cannot read is left out
// or marked unknown, and is never an error.
package gres

import (
	"strconv"
	"strings"

	"slurmbot/slurmstate"
)

const gpu = "gpu"

// maxCount is far above any real stock, and low enough that sums cannot overflow.
const maxCount = 1 << 53

// maxDevices bounds a count of GPUs and a list of their indices.
const maxDevices = 1 << 20

// entry is one item of a GRES list: name[:type][:no_consume][:count][(detail)].
type entry struct {
	name, kind string
	// countText is the last field, if it reads as a count. In forms without a count it is really an all-digit type.
	countText string
	count     int64
	noConsume bool
	detail    string
}

func (e entry) counted() bool { return e.countText != "" }

// countOrOne follows slurm.conf and sbatch, where a missing count means one.
func (e entry) countOrOne() int64 {
	if e.counted() {
		return e.count
	}
	return 1
}

func isEmpty(list string) bool { return list == "" || list == "(null)" || list == "N/A" }

// cutItem splits a list at its first comma outside parentheses.
func cutItem(list string) (item, rest string) {
	depth := 0
	for i := range len(list) {
		switch list[i] {
		case '(':
			depth++
		case ')':
			depth = max(0, depth-1)
		case ',':
			if depth == 0 {
				return list[:i], list[i+1:]
			}
		}
	}
	return list, ""
}

func parseEntry(item string) entry {
	var e entry
	item = strings.TrimSpace(item)
	if open := strings.LastIndexByte(item, '('); open >= 0 && !strings.HasPrefix(item[open:], "(null)") {
		item, e.detail = item[:open], strings.TrimSuffix(item[open+1:], ")")
	}
	e.name, item, _ = strings.Cut(item, ":")
	last := strings.LastIndexByte(item, ':')
	if count, ok := parseCount(item[last+1:]); ok {
		e.count, e.countText, item = count, item[last+1:], item[:max(0, last)]
	}
	if item, e.noConsume = strings.CutSuffix(item, "no_consume"); e.noConsume {
		item = strings.TrimSuffix(item, ":")
	}
	if item != "(null)" {
		e.kind = item
	}
	return e
}

func parseEntries(list string) []entry {
	var entries []entry
	for !isEmpty(list) {
		var item string
		item, list = cutItem(list)
		if e := parseEntry(item); e.name != "" {
			entries = append(entries, e)
		}
	}
	return entries
}

// parseCount reads digits with an optional binary suffix, as in 8 or 1860G.
func parseCount(text string) (int64, bool) {
	if text == "" || text[0] < '0' || text[0] > '9' {
		return 0, false
	}
	shift := 10 * (strings.IndexByte("KMGTP", text[len(text)-1]) + 1)
	if shift > 0 {
		text = text[:len(text)-1]
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n > maxCount>>shift {
		return 0, false
	}
	return n << shift, true
}

// shortestCutList is the length from which an IDX list may have been cut by Slurm's 64-byte buffer.
const shortestCutList = 60

// indices reads a detail such as IDX:0,2-3. It is nil for IDX:N/A, for other details, and for a list that ends badly.
func (e entry) indices() slurmstate.Ranges {
	list, ok := strings.CutPrefix(e.detail, "IDX:")
	if !ok || list == "N/A" {
		return nil
	}
	ranges, err := slurmstate.ParseRanges(list)
	if err != nil || ranges.Len() > maxDevices {
		return nil
	}
	return ranges
}

func (e entry) indicesMayBeCut() bool { return len(e.detail) >= len("IDX:")+shortestCutList }

// slot is one GPU's shards or MPS.
type slot struct{ used, total int64 }

// slots reads a detail such as 3/4,0/4, which 23.11 and later print. It is nil for other details.
func (e entry) slots() []slot {
	var slots []slot
	for part := range strings.SplitSeq(e.detail, ",") {
		usedText, totalText, _ := strings.Cut(part, "/")
		if usedText == "-" { // 26.05 marks a GPU that is allocated whole
			usedText = "0"
		}
		used, usedOK := parseCount(usedText)
		total, totalOK := parseCount(totalText)
		if !usedOK || !totalOK {
			return nil
		}
		slots = append(slots, slot{used, total})
	}
	return slots
}

func deviceCount(count int64) int { return int(min(count, maxDevices)) }
