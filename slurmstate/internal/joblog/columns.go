package joblog

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

type column int

const (
	jobID column = iota
	user
	partition
	qos
	eligible
	start
	end
	timeLimit
	tres
	state
)

var columnNames = [...]string{"JobIDRaw", "User", "Partition", "QOS", "Eligible", "Start", "End", "Timelimit", "ReqTRES", "State"}

type cells [len(columnNames)]string

type row struct {
	line  int
	cells cells
}

// header says how a file's lines are split, and where each column is: at -1 if it is missing.
type header struct {
	separator string
	names     []string
	at        [len(columnNames)]int
}

// readHeader takes the separator under which the line has the most columns.
func readHeader(line string) (best *header) {
	for _, separator := range []string{"|", "\t", ";", ",", " "} {
		h := &header{separator: separator}
		for _, name := range splitLine(line, separator) {
			h.names = append(h.names, bare(name))
		}
		for c, name := range columnNames {
			h.at[c] = slices.Index(h.names, bare(name))
		}
		if h.at[jobID] < 0 {
			h.at[jobID] = slices.Index(h.names, "jobid")
		}
		if separator == " " { // only to say what is wrong
			h.at[state] = -1
		}
		// The command above its output lists the columns too, after --format=.
		if isCommand := slices.ContainsFunc(strings.Fields(line), func(word string) bool { return strings.HasSuffix(word, "sacct") }); isCommand {
			h.at = [len(columnNames)]int(slices.Repeat([]int{-1}, len(columnNames)))
		}
		if best == nil || len(h.missing()) < len(best.missing()) {
			best = h
		}
	}
	return best
}

func bare(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func (h *header) missing() (names []string) {
	for c, at := range h.at {
		if at < 0 {
			names = append(names, columnNames[c])
		}
	}
	return names
}

// splitLine undoes a spreadsheet's quotes. sacct writes none, so a line whose quotes do not pair is split as it is.
func splitLine(line, separator string) []string {
	if strings.Contains(line, `"`) {
		quoted := csv.NewReader(strings.NewReader(line))
		quoted.Comma, quoted.TrimLeadingSpace = rune(separator[0]), !unicode.IsSpace(rune(separator[0]))
		if fields, err := quoted.Read(); err == nil {
			return fields
		}
	}
	return strings.Split(line, separator)
}

// split passes over repeated headers, and lines that are no rows, such as a rule or a shell's prompt.
func (h *header) split(number int, line string) (r row, isJob bool, err error) {
	fields := splitLine(line, h.separator)
	for i := range fields {
		fields[i] = strings.TrimSpace(fields[i])
	}
	filled := slices.DeleteFunc(slices.Clone(fields), func(field string) bool { return strings.Trim(field, "-=:") == "" })
	if len(filled) == 0 || len(filled) <= 2 && !unicode.IsDigit(rune(filled[0][0])) {
		return r, false, nil
	}
	for len(fields) > len(h.names) && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	// sacct does not escape its separator, which a list of TRES or a job's name can hold.
	loose := slices.Index(h.names, "jobname")
	if h.separator == "," {
		loose = h.at[tres]
	}
	if extra := len(fields) - len(h.names); extra > 0 && loose >= 0 {
		fields = slices.Replace(fields, loose, loose+extra+1, strings.Join(fields[loose:loose+extra+1], h.separator))
	}
	if len(fields) > len(h.names) || len(fields) <= slices.Max(h.at[:]) {
		return r, false, fmt.Errorf("line %d has %d columns, and the header has %d", number, len(fields), len(h.names))
	}
	r.line = number
	for c, at := range h.at {
		r.cells[c] = fields[at]
	}
	return r, !strings.EqualFold(r.cells[state], columnNames[state]), nil
}
