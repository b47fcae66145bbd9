package adapter

import (
	"regexp"
	"strings"
	"unicode"

	"slurmbot/bot/internal/chat"
)

// Gap is a zero-width space. It breaks up what a platform would recognise, and readers do not see it.
const Gap = "\u200b"

var (
	// Each matches from the character that a Gap must follow.
	liveInCode  = regexp.MustCompile(`(?i)@(everyone|here|channel)|://`)
	liveInProse = regexp.MustCompile(`(?i)@|<[^\s=]|://|:[\w+-]+:|\.[a-z]{2,}/`)
)

// Defuse breaks up mentions, links and emoji codes, for which neither platform has a dependable escape.
func Defuse(prose string) string { return breakUp(liveInProse, prose) }

// DefuseCode changes as little as it can of what may be pasted. Backticks cannot be escaped, so they get a lookalike.
func DefuseCode(code string) string { return breakUp(liveInCode, strings.ReplaceAll(code, "`", "ˋ")) }

// breakUp also finds matches that overlap, as in :a:b:.
func breakUp(live *regexp.Regexp, text string) string {
	var broken strings.Builder
	for at := live.FindStringIndex(text); at != nil; at = live.FindStringIndex(text) {
		broken.WriteString(text[:at[0]+1] + Gap)
		text = text[at[0]+1:]
	}
	return broken.String() + text
}

// Runs prepares a line for a renderer. It joins neighbouring spans, so that markup cannot be assembled from harmless
// halves, and trims the line. Only Foreign, Code, Link and Moment remain, and Code is never blank.
func Runs(line chat.Text, clock chat.Clock) chat.Text {
	var runs chat.Text
	for _, span := range line {
		span.Text = chat.Clean(span.Text)
		switch {
		case span.Kind == chat.Moment && span.At.Unix() > 0, span.Kind == chat.Link:
			runs = append(runs, span)
			continue
		case span.Kind == chat.Code && strings.TrimSpace(span.Text) != "":
		default:
			span = chat.Span{Kind: chat.Foreign, Text: chat.Text{span}.Plain(clock)}
		}
		if last := len(runs) - 1; last >= 0 && runs[last].Kind == span.Kind {
			runs[last].Text += span.Text
		} else if span.Text != "" {
			runs = append(runs, span)
		}
	}
	return trim(runs)
}

func trim(runs chat.Text) chat.Text {
	if len(runs) > 0 {
		first, last := &runs[0], &runs[len(runs)-1]
		first.Text = strings.TrimLeftFunc(first.Text, unicode.IsSpace)
		last.Text = strings.TrimRightFunc(last.Text, unicode.IsSpace)
	}
	return runs
}

// Clip shortens text to at most limit bytes, and shows that it did. Bytes are never fewer than what a platform counts.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:max(0, limit-len("…"))], "") + "…"
}

// Unemphasise trims a message, and takes off bold or italics that cover all of it. Line breaks, backticks and typography
// stay, as the grammar reads those alike for chat and the terminal.
func Unemphasise(message string) string {
	plain := strings.TrimSpace(message)
	for len(plain) > 2 && strings.ContainsRune("*_", rune(plain[0])) && plain[0] == plain[len(plain)-1] {
		plain = plain[1 : len(plain)-1]
	}
	return plain
}
