package paste

import (
	"strings"

	"slurmbot/slurmstate"
)

// cutStates gives the states that are too long for sacct's column.
var cutStates = map[string]string{"OUT_OF_ME+": "OUT_OF_MEMORY", "CANCELLED+": "CANCELLED"}

// isClock holds for a length of time, a date and an exit code.
func isClock(text string) bool {
	return text == "N/A" || text == "INVALID" || text == "UNLIMITED" ||
		len(text) > 2 && isDigit(text[0]) && strings.Contains(text, ":") && strings.Trim(text, "0123456789:-T") == ""
}

// isColumn holds for a column's title, and for the line under it.
func (r reader) isColumn(i int) bool {
	raw := r.raw(i)
	return raw == "|" || strings.HasPrefix(raw, "---") || len(raw) > 1 && 'A' <= raw[0] && raw[0] <= 'Z' && !strings.ContainsAny(raw, "?=")
}

// takeHeader takes the titles around one that is sure, the date that -l puts above them and the line below.
func (r reader) takeHeader(at int) (end int) {
	for r.continues(at) && r.isFree(at-1) && r.isColumn(at-1) {
		at--
	}
	if isClock(r.raw(at-2)) && isNumber(r.raw(at-1)) && isNumber(r.raw(at-3)) { // Wed Dec 30 03:07:52 2026
		r.take(at-5, at)
	}
	r.take(at, at+1)
	end = r.takeWhile(at+1, r.isColumn)
	for ; strings.HasPrefix(r.raw(end), "---"); end++ {
		r.take(end, end+1)
	}
	return end
}

// takeJobRows finds rows by their state, which is in capitals and has a time, an exit code or a reason after it. Under a
// header, any line that opens with an id will do.
func (r reader) takeJobRows(c cues, o *output) {
	var below []int
	for _, at := range c.headers {
		if r.isFree(at) && r.raw(at)[0] == 'J' && r.continues(at+1) && r.isColumn(at+1) {
			o.header, below = true, append(below, r.takeHeader(at))
		}
	}
	previous := -1
	for _, at := range c.states {
		from, id := r.rowStart(at, previous, o.header)
		if from < 0 {
			continue
		}
		state, known := jobStates[r.bare(at)]
		if !known {
			state = jobStates[cutStates[r.bare(at)]]
		}
		o.add(mention{id, state.list, r.isAsker(r.raw(at - 1))})
		r.take(from, at+1)
		previous = at
		r.takeRowEnd(at+1, o)
	}
	for _, i := range below {
		for id, isID := jobID(r.raw(i)); isID && r.isFree(i) && r.continues(i+1); id, isID = jobID(r.raw(i)) {
			o.add(mention{id: id})
			r.take(i, i+1)
			i = r.takeWhile(i+1, r.isFree)
		}
	}
}

// rowStart returns the place of the id that goes with a state, or -1.
func (r reader) rowStart(state, previous int, underHeader bool) (int, slurmstate.JobID) {
	const nearest, furthest = 4, 24 // the partition, the name and the user come between
	next := state + 1
	if r.raw(next) == "|" {
		next++
	}
	timed := isClock(r.raw(next)) || r.raw(next) == "by" && isNumber(r.raw(next+1))
	if !timed && !underHeader && !strings.HasPrefix(r.raw(next), "(") {
		return -1, slurmstate.JobID{}
	}
	best, bestID := -1, slurmstate.JobID{}
	for i := state - 1; i > previous && i >= state-furthest && r.continues(i+1); i-- {
		id, isID := jobID(r.raw(i))
		switch opensLine := !r.continues(i); {
		case !isID:
		case i == state-nearest && opensLine && timed, i <= state-nearest && r.known.IsPartition(r.raw(i+1)):
			return i, id
		case (timed || underHeader) && (opensLine && (best < 0 || previous >= 0 || underHeader) || best < 0 && i <= state-nearest):
			best, bestID = i, id
		}
	}
	return best, bestID
}

// takeRowEnd takes the figures after a state, and then the reason or the nodes.
func (r reader) takeRowEnd(i int, o *output) {
	i = r.takeWhile(i, func(i int) bool {
		raw := r.raw(i)
		return isDigit(raw[0]) || isClock(raw) || raw == "|" || raw == "by" || raw == "(null)"
	})
	if name := r.bare(i); r.continues(i) && r.raw(i)[0] != '(' && (hasDigit(name) || r.known.IsNodes(name)) {
		o.ranOn = append(o.ranOn, name)
		r.take(i, i+1)
		i++
	}
	if r.continues(i) && r.raw(i)[0] == '(' {
		r.take(i, max(i, r.closing(i, ")"))+1)
	}
}

var partitionStates = setOf("up down drain inact")

// takeNodeRows reads sinfo's rows: by partition, with -N, -s and -R.
func (r reader) takeNodeRows(c cues, o *output) {
	row := func(from, to int) {
		if r.isColumn(from-1) && r.isFree(from-1) {
			r.takeHeader(from - 1)
		}
		r.take(from, to)
	}
	isHostlist := func(i int) bool { return r.continues(i) && (hasDigit(r.raw(i)) || r.known.IsNodes(r.bare(i))) }
	for _, at := range c.clocks {
		switch {
		case partitionStates[r.raw(at-1)] && r.continues(at-1) && r.continues(at+1) && isDigit(r.raw(at + 1)[0]):
			// gpu up 2-00:00:00 1 drain hop02
			o.partitions = append(o.partitions, r.bare(at-2))
			nodes := at + 3
			if strings.Count(r.raw(at+1), "/") == 3 {
				nodes--
			}
			if r.raw(at+1) != "0" && isHostlist(nodes) {
				o.hostlists, nodes = append(o.hostlists, r.bare(nodes)), nodes+1
			}
			row(at-2, nodes)
		case len(r.raw(at)) == len("2006-01-02T15:04:05") && isClock(r.raw(at)) && r.continues(at+1) && r.known.IsNodes(r.bare(at+1)):
			// bad fan root 2026-12-30T03:02:57 hop02
			o.hostlists, o.down = append(o.hostlists, r.bare(at+1)), true
			from := at
			for from > at-8 && r.continues(from) && r.isFree(from-1) && r.raw(from-1) != "NODELIST" && !strings.HasSuffix(r.raw(from-1), "?") {
				from--
			}
			row(from, at+2)
		}
	}
	for _, at := range c.nodeStates {
		// hop02 1 gpu drain
		if r.isFree(at) && r.raw(at-2) == "1" && r.known.IsNodes(r.bare(at-3)) && r.known.IsPartition(r.bare(at-1)) {
			o.hostlists = append(o.hostlists, r.bare(at-3))
			row(at-3, at+1)
			if r.continues(at+1) && isNumber(r.raw(at+1)) && !r.continues(at-3) {
				r.takeWhile(at+1, func(i int) bool { return i < at+mostArguments })
			}
		}
	}
}
