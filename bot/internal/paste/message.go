package paste

import (
	"strings"
	"unicode/utf8"

	"slurmbot/slurmstate"
)

// message is text cut into words. It is read by words and not by lines, since phones and slash commands join lines.
// Asking for a word beyond either end gives "".
type message struct {
	text, lower string
	words       []word
}

type word struct {
	// from and to are its place in the text; bareFrom and bareTo leave out the punctuation around it.
	from, to, bareFrom, bareTo int32
	// opensLine also holds after a backtick, as code ends there.
	opensLine bool
	// taken is set once it is known to be pasted.
	taken bool
}

// typography undoes what phones do to typed text.
var typography = strings.NewReplacer("“", `"`, "”", `"`, "‘", "'", "’", "'", "—", "--", "–", "--", "\u00a0", " ", "\u200b", "", "\ufeff", "")

const (
	opens = 1 << iota
	closes
	parts
	endsLine
	standsAlone
)

var marks = func() (classes [256]uint8) {
	for class, members := range map[uint8]string{
		opens: `"'(*`, closes: `"')*.,:?!`, parts: " \t\r\n`|;", endsLine: "\r\n`", standsAlone: "|;",
	} {
		for _, c := range []byte(members) {
			classes[c] |= class
		}
	}
	return classes
}()

func split(text string) *message {
	if strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		text = typography.Replace(text)
	}
	for _, self := range []string{"`whoami`", "$(whoami)", "$(id -un)", "$(id -u)", "${USER}", "$LOGNAME"} {
		text = strings.ReplaceAll(text, self, "$USER")
	}
	lower := []byte(text) // only ASCII, so that places stay the same
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	m := &message{text: text, lower: string(lower), words: make([]word, 0, len(text)/4+1)}
	for at, opensLine := int32(0), true; int(at) < len(text); {
		class, to := marks[text[at]], at+1
		if class&parts != 0 && class&standsAlone == 0 {
			at, opensLine = to, opensLine || class&endsLine != 0
			continue
		}
		for class&standsAlone == 0 && int(to) < len(text) && marks[text[to]]&parts == 0 {
			to++
		}
		w := word{from: at, to: to, bareFrom: at, bareTo: to, opensLine: opensLine}
		for w.bareFrom < w.bareTo && marks[text[w.bareFrom]]&opens != 0 {
			w.bareFrom++
		}
		for w.bareFrom < w.bareTo && marks[text[w.bareTo-1]]&closes != 0 {
			w.bareTo--
		}
		if opensLine = false; text[at:to] == `\` { // the line goes on
			for int(to) < len(text) && (text[to] == '\r' || text[to] == '\n') {
				to++
			}
		} else {
			m.words = append(m.words, w)
		}
		at = to
	}
	return m
}

func (m *message) has(i int) bool { return uint(i) < uint(len(m.words)) }

// raw is a word as typed, bare is that without its punctuation, and key is that in lower case.
func (m *message) raw(i int) string {
	if !m.has(i) {
		return ""
	}
	return m.text[m.words[i].from:m.words[i].to]
}

func (m *message) bare(i int) string {
	if !m.has(i) {
		return ""
	}
	return m.text[m.words[i].bareFrom:m.words[i].bareTo]
}

func (m *message) key(i int) string {
	if !m.has(i) {
		return ""
	}
	return m.lower[m.words[i].bareFrom:m.words[i].bareTo]
}

// continues reports whether a word is on the same line as the one before it.
func (m *message) continues(i int) bool { return m.has(i) && !m.words[i].opensLine }

func (m *message) isFree(i int) bool { return m.has(i) && !m.words[i].taken }

// reads reports whether the words from i on are those.
func (m *message) reads(i int, keys []string) bool {
	for n, key := range keys {
		if m.key(i+n) != key {
			return false
		}
	}
	return true
}

// take marks the words from one up to another.
func (m *message) take(from, to int) {
	for i := max(from, 0); i < min(to, len(m.words)); i++ {
		m.words[i].taken = true
	}
}

// takeWhile takes the words from i on that are on its line and match, and returns the place after them.
func (m *message) takeWhile(i int, match func(i int) bool) int {
	for ; m.continues(i) && match(i); i++ {
		m.words[i].taken = true
	}
	return i
}

// closing returns the word, from i on in its line, that ends with the mark, or -1. Quotes and reasons are short.
func (m *message) closing(i int, mark string) int {
	const mostWords = 40
	for at := i; at == i || at < i+mostWords && m.continues(at); at++ {
		if strings.HasSuffix(strings.TrimRight(m.raw(at), ".,?!"), mark) && (at > i || mark == ")" || strings.Count(m.raw(at), mark) > 1) {
			return at
		}
	}
	return -1
}

func (m *message) rest() string {
	var rest strings.Builder
	for i, w := range m.words {
		if key := m.key(i); !w.taken && (!strings.HasSuffix(m.text[:w.from], "```") || !codeLanguages[key]) {
			if rest.Len() > 0 {
				rest.WriteByte(' ')
			}
			rest.WriteString(m.raw(i))
		}
	}
	return rest.String()
}

var codeLanguages = setOf("bash sh shell zsh console text slurm")

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNumber(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

func hasLower(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return 'a' <= r && r <= 'z' || r >= utf8.RuneSelf })
}

// jobID reads an id as Slurm prints it. A step stands for its job, and an array's waiting tasks for the array.
func jobID(text string) (slurmstate.JobID, bool) {
	end := 0
	for end < len(text) && (isDigit(text[end]) || end > 0 && (text[end] == '_' || text[end] == '+')) {
		end++
	}
	if end == 0 || end < len(text) && text[end] != '.' && text[end-1] != '_' {
		return slurmstate.JobID{}, false
	}
	id, err := slurmstate.ParseJobID(strings.TrimSuffix(text[:end], "_"))
	return id, err == nil
}
