package chatfake

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/dlclark/regexp2"
)

// MarkKind is something that a platform does with text other than showing it.
type MarkKind string

// The kinds of mark.
const (
	Bold  MarkKind = "bold"
	Code  MarkKind = "code"
	Table MarkKind = "table"
	Time  MarkKind = "time"
	Small MarkKind = "small"
	// Style is any other emphasis, and Layout a heading, quotation or list.
	Style  MarkKind = "style"
	Layout MarkKind = "layout"
	Emoji  MarkKind = "emoji"
	Link   MarkKind = "link"
	// A Mention is shown as one; a Ping also notifies.
	Mention MarkKind = "mention"
	Ping    MarkKind = "ping"
)

// Mark is markup that a platform would act on.
type Mark struct {
	Kind MarkKind
	Text string
}

// Rule is one piece of a platform's markup. The fakes read markup by their own rules, and share none with the renderers.
type Rule struct {
	pattern *regexp2.Regexp
	apply   func(r *Reading, groups []string) string
}

// NewRule replaces each match by what apply returns.
func NewRule(pattern string, apply func(r *Reading, groups []string) string) Rule {
	return Rule{regexp2.MustCompile(pattern, regexp2.Multiline), apply}
}

// Marking is a rule that notes a mark and leaves the match's last group.
func Marking(kind MarkKind, pattern string) Rule {
	return NewRule(pattern, func(r *Reading, groups []string) string { return r.Mark(kind, groups[len(groups)-1]) })
}

// Reading collects what a reader makes of one message, and what the platform would refuse it for.
type Reading struct {
	Message
	Problems []string
	held     []string
}

// Require notes a problem unless ok.
func (r *Reading) Require(ok bool, format string, args ...any) {
	if !ok {
		r.Problems = append(r.Problems, fmt.Sprintf(format, args...))
	}
}

// Length requires between least and most characters, counted in UTF-16 as the stricter reading of either platform.
func (r *Reading) Length(what, text string, least, most int) int {
	length := len(utf16.Encode([]rune(text)))
	r.Require(length <= most && (least == 0 || strings.TrimSpace(text) != ""), "%s has %d characters, not %d to %d", what, length, least, most)
	return length
}

// Read returns text as it would be shown.
func (r *Reading) Read(text string, rules []Rule) string {
	r.Require(!strings.ContainsFunc(text, func(c rune) bool {
		return c != '\n' && unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c)
	}), "control characters in %q", text)
	for _, rule := range rules {
		text, _ = rule.pattern.ReplaceFunc(text, func(match regexp2.Match) string {
			var groups []string
			for _, group := range match.Groups() {
				groups = append(groups, group.String())
			}
			return rule.apply(r, groups)
		}, -1, -1) // fails only on a timeout, and none is set
	}
	return strings.ReplaceAll(r.release(text), "\u200b", "")
}

// AddLine appends to the message's text.
func (r *Reading) AddLine(shown string) { r.Text = strings.TrimPrefix(r.Text+"\n"+shown, "\n") }

// Mark notes markup, and returns its text.
func (r *Reading) Mark(kind MarkKind, text string) string {
	r.Marks = append(r.Marks, Mark{kind, r.release(text)})
	return text
}

// MarkTime notes a time given in seconds, and returns it as shown.
func (r *Reading) MarkTime(epoch string) string {
	seconds, _ := strconv.ParseInt(epoch, 10, 64)
	return r.Hold(r.Mark(Time, time.Unix(seconds, 0).UTC().Format(TimeLayout)))
}

// Hold returns a stand-in that hides text from the rules that follow.
func (r *Reading) Hold(text string) string {
	r.held = append(r.held, r.release(text))
	return fmt.Sprintf("\x00%d\x01", len(r.held)-1)
}

var standIn = regexp.MustCompile("\x00[0-9]+\x01")

func (r *Reading) release(text string) string {
	return standIn.ReplaceAllStringFunc(text, func(found string) string {
		if i, _ := strconv.Atoi(found[1 : len(found)-1]); i < len(r.held) {
			return r.held[i]
		}
		return found
	})
}
