package ownwords

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"slurmbot/bot/internal/grammar"
)

// role is what a term stands for, where that is more than a word. The examples write it as it is spelt here.
type role string

const (
	gpuType     role = "{type}"
	node        role = "{node}"
	partition   role = "{partition}"
	cluster     role = "{cluster}"
	user        role = "{user}"
	account     role = "{account}"
	feature     role = "{feature}"
	jobID       role = "{job}"
	jobName     role = "{name}"
	number      role = "{number}"
	duration    role = "{duration}"
	size        role = "{size}"
	options     role = "{options}"
	qos         role = "{qos}"
	reservation role = "{reservation}"
	license     role = "{license}"
	// oddName is shaped like a name, and is none that the asker may know of.
	oddName role = "{odd}"
)

// unknown stands for any word that the examples do not have.
const unknown = "{unknown}"

// term is a word, a name or an amount in a message.
type term struct {
	grammar.Token
	// word is in lower case, with a typo corrected.
	word  string
	role  role
	sense grammar.Concept
	// negated is set on what follows "not", "except" and the like.
	negated bool
	// written is a name as a command has it.
	written string
	// recalled is set on what "it" stood for, which an answer need not account for.
	recalled bool
	// background is set outside the clauses that ask, where there are such.
	background bool
	// family is set on the nodes that a word such as "the hop nodes" stands for.
	family bool
	// strange is set on a word that the examples seldom or never have.
	strange bool
	// period is set on the words that name one, as a command writes it.
	period string
	// ends is the punctuation that follows: a question mark, a full stop, a comma, or 0.
	ends byte
}

// key is what the examples are compared by.
func (t *term) key() string { return cmp.Or(string(t.role), t.word) }

func (t *term) means(senses ...grammar.Concept) bool { return slices.Contains(senses, t.sense) }

func (t *term) is(roles ...role) bool { return slices.Contains(roles, t.role) }

func (t *term) among(words string) bool {
	return t.role == "" && t.word != "" && hasWord(words, t.word)
}

func hasWord(words, word string) bool {
	return strings.Contains(words, word) && slices.Contains(strings.Fields(words), word)
}

func (t *term) setWord(word string) {
	t.word, t.sense = word, senses[word]
	if t.sense == "" {
		t.sense = grammar.ConceptOf(word)
	}
	if t.sense == none {
		t.sense = ""
	}
}

// terms is a message, or one of its questions.
type terms []term

// at returns an empty term outside the message.
func (ts terms) at(i int) *term {
	if i < 0 || i >= len(ts) {
		return &term{}
	}
	return &ts[i]
}

// before returns the term in front of a place, passing over the words that are listed.
func (ts terms) before(i int, passed string) *term {
	for ts.at(i - 1).among(passed) {
		i--
	}
	return ts.at(i - 1)
}

// after is as before, the other way.
func (ts terms) after(i int, passed string) *term {
	for ts.at(i + 1).among(passed) {
		i++
	}
	return ts.at(i + 1)
}

// index is slices.IndexFunc, without a copy of each term.
func (ts terms) index(match func(*term) bool) int {
	for i := range ts {
		if match(&ts[i]) {
			return i
		}
	}
	return -1
}

func (ts terms) any(match func(*term) bool) bool { return ts.index(match) >= 0 }

func (ts terms) says(senses ...grammar.Concept) bool {
	return ts.any(func(t *term) bool { return t.means(senses...) && !t.negated })
}

func (ts terms) denies(senses ...grammar.Concept) bool {
	return ts.any(func(t *term) bool { return t.means(senses...) && t.negated })
}

func (ts terms) has(roles ...role) bool {
	return ts.any(func(t *term) bool { return t.is(roles...) })
}

func (ts terms) hasWord(words string) bool {
	return ts.any(func(t *term) bool { return t.among(words) })
}

// hasPhrase reports whether any of the pairs of words, which commas part, is there.
func (ts terms) hasPhrase(pairs string) bool {
	for pair := range strings.SplitSeq(pairs, ",") {
		first, second, _ := strings.Cut(pair, " ")
		for i := 1; i < len(ts); i++ {
			if ts[i].key() == second && ts[i-1].key() == first {
				return true
			}
		}
	}
	return false
}

// pause finds the punctuation between clauses, and not that within 1.5d or c-0-[02,04].
var pause = regexp.MustCompile(`[?!;\n]+|[.,]+(?:\s|$)|\s[-–—]+\s`)

// split makes terms of the text. It finds amounts, and leaves names to findNames.
func split(text string, known grammar.Vocabulary) (ts terms) {
	from := 0
	for _, mark := range append(pause.FindAllStringIndex(text, -1), []int{len(text), len(text)}) {
		for _, token := range grammar.Terms(withoutIdioms(text[from:mark[0]]), known) {
			if t := newTerm(token); t.sense != "" || t.word == "%" || strings.ContainsFunc(t.word, isLetterOrDigit) {
				ts = append(ts, t)
			}
		}
		switch last, punctuation := ts.at(len(ts)-1), text[mark[0]:mark[1]]; {
		case strings.Contains(punctuation, "?"):
			last.ends = '?'
		case last.ends != 0 || punctuation == "":
		case strings.ContainsAny(punctuation, ".!;\n"):
			last.ends = '.'
		default:
			last.ends = ','
		}
		from = mark[1]
	}
	return ts
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func newTerm(token grammar.Token) term {
	t := term{Token: token}
	t.setWord(strings.ToLower(token.Text))
	switch {
	case token.Possessive() && hasWord("what who where how why it that there here let", t.word):
		t.setWord(t.word + "s")
	case token.Kind == grammar.NumberToken:
		t.role = number
	case grammar.IsJobID(&token):
		t.role = jobID
	case token.Kind == grammar.MemoryToken:
		t.role = size
	case token.Kind == grammar.DurationToken && strings.ContainsAny(t.word, "0123456789"): // and not "today" or "hours"
		t.role = duration
	}
	return t
}
