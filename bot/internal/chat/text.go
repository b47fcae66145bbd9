package chat

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"
)

// SpanKind says how a renderer must treat a span.
type SpanKind string

// The kinds of span. They are stored in the outbox, so their values must not change.
const (
	// Own is the bot's own wording. It holds no markup.
	Own SpanKind = "own"
	// Foreign came from the cluster or from chat, and must never become markup, a link or a ping.
	Foreign SpanKind = "foreign"
	// Code is to be typed or pasted, and is as untrusted as Foreign.
	Code SpanKind = "code"
	// Link is a web address that an admin wrote in the config.
	Link SpanKind = "link"
	// Moment is a time, to be shown in the reader's zone.
	Moment SpanKind = "moment"
)

// Span is a run of text of one kind.
type Span struct {
	Kind SpanKind  `json:"kind"`
	Text string    `json:"text,omitempty"`
	At   time.Time `json:"at,omitzero"`
}

// Text is one line. Build it with Textf, Quote and Join: they keep what is foreign apart, and free it of control
// characters, line breaks, direction overrides and invalid UTF-8.
type Text []Span

// wording can only be a constant outside this package, so foreign text cannot pass for the bot's own.
type wording string

// Textf formats as fmt does, but every argument is foreign unless it is a Text, which keeps its spans. A time.Time
// becomes a Moment. What the format puts between backticks becomes Code.
func Textf(format wording, args ...any) Text {
	var text Text
	for i, part := range strings.Split(string(format), "`") {
		var spans Text
		spans, args = formatSpans(part, args)
		if i%2 == 1 {
			spans = Text{{Kind: Code, Text: spans.Plain(Clock{})}}
		}
		text = append(text, spans...)
	}
	return text
}

func formatSpans(format string, args []any) (text Text, rest []any) {
	for format != "" {
		own, verb, found := strings.Cut(format, "%")
		if own != "" {
			text = append(text, Span{Kind: Own, Text: own})
		}
		end := strings.IndexFunc(verb, func(r rune) bool { return r == '%' || unicode.IsLetter(r) })
		if !found || end < 0 {
			break
		}
		verb, format = "%"+verb[:end+1], verb[end+1:]
		switch {
		case verb == "%%":
			text = append(text, Span{Kind: Own, Text: "%"})
		case len(args) == 0:
			text = append(text, Span{Kind: Own, Text: verb + "!(MISSING)"})
		default:
			text, args = append(text, formatArg(verb, args[0])...), args[1:]
		}
	}
	return text, args
}

func formatArg(verb string, arg any) Text {
	switch arg := arg.(type) {
	case Text:
		return arg
	case time.Time:
		return Text{{Kind: Moment, At: arg}}
	case time.Duration:
		return Quote(Duration(arg))
	}
	return Quote(fmt.Sprintf(verb, arg))
}

// Quote makes a line of foreign text.
func Quote(foreign string) Text {
	if foreign == "" {
		return nil
	}
	return Text{{Kind: Foreign, Text: Clean(foreign)}}
}

// webAddress leaves out a sentence's last mark, and all that could close a platform's own markup for a link.
var webAddress = regexp.MustCompile(`https?://[\w.~:/?#@!$&+,;=%-]*[\w/#=-]`)

// Linked is Quote for an admin's own words, whose web addresses are to stay links.
func Linked(words string) (text Text) {
	from := 0
	for _, at := range webAddress.FindAllStringIndex(words, -1) {
		text, from = append(append(text, Quote(words[from:at[0]])...), Span{Kind: Link, Text: words[at[0]:at[1]]}), at[1]
	}
	return append(text, Quote(words[from:])...)
}

// Join joins the parts that are not empty.
func Join(parts []Text, separator wording) Text {
	var text Text
	for _, part := range parts {
		if len(text) > 0 && len(part) > 0 {
			text = append(text, Span{Kind: Own, Text: string(separator)})
		}
		text = append(text, part...)
	}
	return text
}

// Or returns the line, or the fallback if it is empty.
func (t Text) Or(fallback Text) Text {
	if len(t) == 0 {
		return fallback
	}
	return t
}

// If returns the line only if the condition holds. Join and Reply.Add pass over what is empty.
func If(holds bool, line Text) Text {
	if !holds {
		return nil
	}
	return line
}

// Count writes "1 GPU" or "2 GPUs".
func Count(n int, noun wording) Text { return Textf("%d %s", n, Plural(n, noun, noun+"s")) }

// Plural picks the wording that agrees with n.
func Plural(n int, one, several wording) Text {
	if n == 1 {
		return Textf(one)
	}
	return Textf(several)
}

// Clean replaces what could move a cursor, break a line or reorder the text around it.
func Clean(foreign string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\r' || r == '\t' || r == '\u2028' || r == '\u2029':
			return ' '
		case unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r // strings.Map itself replaces invalid UTF-8
	}, foreign)
}

// Plain writes the line without markup, for a terminal, a file or the inside of a table.
func (t Text) Plain(clock Clock) string {
	var line strings.Builder
	for _, span := range t {
		if span.Kind == Moment {
			line.WriteString(clock.Format(span.At))
		}
		line.WriteString(span.Text)
	}
	return line.String()
}
