package grammar

import (
	"slices"
	"strings"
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
			out, phrase = append(out, word{Text: strings.Join(phrase, " "), quoted: true}), nil
		}
	}
	for quoted := false; len(rest) > 0 && !l.endsPhrases(rest, quoted || len(phrase) > 0); rest = rest[1:] {
		w := rest[0]
		quoted = w.quoted
		switch {
		case w.quoted:
			finish()
			out = append(out, w)
		case strings.EqualFold(w.Text, "and") || strings.EqualFold(w.Text, "or"):
			finish()
		default:
			for i, part := range strings.Split(w.Text, ",") {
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

// endsPhrases reports whether the words begin a comparison or, unless a phrase is about to begin, a place.
func (l *Lexicon) endsPhrases(words []word, afterPhrase bool) bool {
	if words[0].quoted {
		return false
	}
	t, _ := l.nextToken(words, nil, noTypos)
	isPlace := strings.EqualFold(t.Text, "in") || strings.EqualFold(t.Text, "on")
	return isPlace && afterPhrase || strings.ContainsAny(t.Text[:1], "<>=") || Means(Above, Below, AtLeast, AtMost)(&t)
}
