// Package scontrol reads the text of "scontrol show", from Slurm 17.11 to 26.05, in the multi-line form and with -o.
// It reads a stream and keeps none of it. Unknown keys and lines are passed over, and a record that cannot be read
// costs only itself.
package scontrol

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"slurmbot/slurmstate"
)

// Limits on one output, well above the largest sites.
const (
	maxLine    = 16 << 20
	maxRecords = 5_000_000
	// maxClusterRecords bounds the nodes, partitions and reservations.
	maxClusterRecords = 200_000
	// maxListed bounds the node names that all the hostlists of one output expand to.
	maxListed = 10_000_000
	// maxListedInDoubt is the same for placements that may be forged, which must not be able to fail the whole read.
	maxListedInDoubt = 200_000
	// maxNotes is how many skipped records are described. The rest are counted.
	maxNotes = 10_000
)

var (
	errLongLine    = fmt.Errorf("a line is longer than the limit of %d MiB", maxLine>>20)
	errManyRecords = fmt.Errorf("there are more records than the limit of %d", maxRecords)
	errManyNodes   = fmt.Errorf("there are more records of nodes, partitions and reservations than the limit of %d", maxClusterRecords)
	errManyListed  = fmt.Errorf("the hostlists name more nodes than the limit of %d", maxListed)
)

const byteOrderMark = "\uFEFF"

// eachLine calls use with each line, which is valid only during the call.
func eachLine(r io.Reader, use func(line []byte) error) (end ending, err error) {
	scanner, whole := bufio.NewScanner(r), true
	scanner.Split(func(data []byte, atEOF bool) (advance int, line []byte, err error) {
		advance, line, err = bufio.ScanLines(data, atEOF)
		whole = advance == 0 || data[advance-1] == '\n'
		return advance, line, err
	})
	scanner.Buffer(make([]byte, 64<<10), maxLine)
	for scanner.Scan() {
		line := scanner.Bytes()
		// A terminal's log has escape codes and a carriage return before a command's first line.
		if len(line) > 0 && line[0] == '\x1b' {
			line = line[bytes.IndexByte(line, '\r')+1:]
		}
		// Files that were joined each bring their own mark.
		for len(line) > 0 && line[0] == byteOrderMark[0] && bytes.HasPrefix(line, []byte(byteOrderMark)) {
			line = line[len(byteOrderMark):]
		}
		end.note(line, whole)
		if err := use(line); err != nil {
			return end, err
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return end, errLongLine
	}
	return end, scanner.Err()
}

// leadingKey returns a line without its indent, and the key that it starts with, if any.
func leadingKey(line []byte) (text, key []byte) {
	for len(line) > 0 && (line[0] == ' ' || line[0] == '\t') {
		line = line[1:]
	}
	for i, c := range line {
		if c == '=' {
			return line, line[:i]
		} else if c == ' ' {
			break
		}
	}
	return line, nil
}

// field returns the first value of a key on a line, up to the next space. The key includes its "=".
func field(line, key string) string {
	value, _, _ := strings.Cut(after(line, key), " ")
	return value
}

// after returns all that follows the first use of a key on a line. The key includes its "=".
func after(line, key string) string {
	for from := 0; ; {
		at := strings.Index(line[from:], key)
		if at < 0 {
			return ""
		}
		at += from
		if from = at + len(key); at == 0 || line[at-1] == ' ' {
			return line[from:]
		}
	}
}

// between returns a value that may hold spaces: from its key up to the key that follows it, or else the line's end.
func between(line, key, next string) string {
	value, _, _ := strings.Cut(after(line, key), next)
	return strings.TrimRight(value, " ")
}

// notes says which records were skipped and why.
type notes struct {
	described []slurmstate.Skip
	more      int
}

func (n *notes) add(kind slurmstate.SkipKind, name string, why error) {
	if len(n.described) == maxNotes {
		n.more++
		return
	}
	n.described = append(n.described, slurmstate.Skip{Kind: kind, Name: fmt.Sprintf("%.64s", strings.ToValidUTF8(name, "\uFFFD")), Why: why.Error()})
}

func (n *notes) list() []slurmstate.Skip {
	if n.more > 0 {
		return append(n.described, slurmstate.Skip{Why: fmt.Sprintf("%d more records", n.more)})
	}
	return n.described
}

// memo remembers what each text parses to, so that equal values share memory and no value holds on to its line.
type memo[T any] map[string]T

func (m memo[T]) of(text string, parse func(string) T) T {
	value, ok := m[text]
	if !ok {
		text = strings.Clone(text)
		value = parse(text)
		m[text] = value
	}
	return value
}

// pool holds the words and lists of one output.
type pool struct {
	words memo[string]
	lists memo[[]string]
}

func newPool() pool { return pool{memo[string]{}, memo[[]string]{}} }

// text keeps free text.
func (p pool) text(value string) string {
	if value == "" {
		return ""
	}
	return p.words.of(value, func(s string) string { return strings.ToValidUTF8(s, "\uFFFD") })
}

// word keeps a value, or "" for any of Slurm's ways to say nothing.
func (p pool) word(value string) string {
	if isNothing(value) {
		return ""
	}
	return p.text(value)
}

// list keeps a comma-separated value.
func (p pool) list(value string) []string {
	if isNothing(value) {
		return nil
	}
	return p.lists.of(value, func(s string) []string { return strings.Split(p.text(s), ",") })
}
