package grammar

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
)

// quotePhrases makes a name of each phrase after "ignoring", whatever words it has. Commas, "and" and "or" part the
// phrases, and a comparison or a place ends the list.
func (l *Lexicon) quotePhrases(words []word) []word {
	at := slices.IndexFunc(words, func(w word) bool {
		return !w.quoted && l.meanings[strings.ToLower(strings.TrimSuffix(w.Text, ":"))] == Ignoring
	})
	if at < 0 {
		return words
	}
	out, rest := slices.Clone(words[:at+1]), words[at+1:]
	var phrase []string
	finish := func() {
		if len(phrase) > 0 {
			out, phrase = append(out, word{Text: strings.Join(phrase, " "), quoted: true, excepted: true}), nil
		}
	}
	for quoted := false; len(rest) > 0 && !l.endsPhrases(rest, quoted || len(phrase) > 0); rest = rest[1:] {
		w := rest[0]
		quoted = w.quoted
		switch {
		case w.quoted:
			finish()
			w.excepted = true
			out = append(out, w)
		case strings.EqualFold(w.Text, "and") || strings.EqualFold(w.Text, "or"):
			finish()
		default:
			for i, part := range listItems(w.Text) {
				if i > 0 {
					finish()
				}
				phrase = append(phrase, strings.Fields(part)...)
			}
		}
	}
	finish()
	return append(out, rest...)
}

// listItems splits at commas, other than those within a hostlist's brackets.
func listItems(text string) (items []string) {
	start, bracketed := 0, false
	for i, r := range text {
		bracketed = r == '[' && strings.Contains(text[i:], "]") || bracketed && r != ']'
		if r == ',' && !bracketed {
			items, start = append(items, text[start:i]), i+1
		}
	}
	return append(items, text[start:])
}

// endsPhrases reports whether the words begin a comparison or, unless a phrase is about to begin, a place.
func (l *Lexicon) endsPhrases(words []word, afterPhrase bool) bool {
	if words[0].quoted {
		return false
	}
	t, _ := l.nextToken(words, nil, noTypos)
	isPlace := strings.EqualFold(t.Text, "in") || strings.EqualFold(t.Text, "on")
	isPage := Means(Full)(&t) || Means(Page)(&t) && len(words) > 1 && decimal.MatchString(words[1].Text)
	return (isPlace || isPage) && afterPhrase || strings.ContainsAny(t.Text[:1], "<>=") || Means(Above, Below, AtLeast, AtMost)(&t)
}

// Excepted takes "except" and the words that it lists. Call it first, lest they be taken for what is asked about, and
// reject each that cannot be left out.
func (s *Sentence) Excepted() (words []string) {
	return strings.Fields(strings.Join(s.exceptedPhrases(), " "))
}

func (s *Sentence) exceptedPhrases() (phrases []string) {
	at := slices.IndexFunc(s.Tokens, func(t Token) bool { return !t.Used && Means(Ignoring)(&t) })
	if at < 0 {
		return nil
	}
	s.Tokens[at].Used = true
	for i := at + 1; i < len(s.Tokens) && s.Tokens[i].quoted && s.Tokens[i].After == ""; i++ {
		s.Tokens[i].Used, phrases = true, append(phrases, s.Tokens[i].Text)
	}
	if strings.TrimSpace(strings.Join(phrases, "")) == "" {
		s.Fail(chat.Textf("Except what?"))
	}
	return phrases
}
