package grammar

import (
	"regexp"
	"strings"
	"unicode"
)

// word is a piece of what was typed, before it is given a meaning.
type word struct {
	Text string
	// quoted words are names, whatever they look like.
	quoted bool
	// excepted words follow "except", and so are not what a sentence is about.
	excepted bool
	// possessive words ended in 's.
	possessive bool
}

// typography undoes what phones and word processors do to typed text.
var typography = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`, "‘", "'", "’", "'", "—", "--", "–", "--",
	"`", " ", "≥", ">=", "≤", "<=", "×", "x", "\\\n", " ", "\\\r\n", " ", "\u200b", "", "\ufeff", "", "…", " ")

// fence opens a block of code, and names its language.
var fence = regexp.MustCompile("```(?i:bash|sh|shell|zsh|console|text|slurm)\\s")

// fields splits at spaces outside quotes. A quote opens only where a word or an option's value begins, so that
// apostrophes are no quotes.
func fields(text string) []word {
	var words []word
	text = typography.Replace(fence.ReplaceAllString(text, "\n"))
	for {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
		if text == "" {
			return words
		}
		end := strings.IndexFunc(text+" ", unicode.IsSpace)
		if open := strings.IndexAny(text[:end], `"'`); open == 0 || open > 0 && text[open-1] == '=' || open == 2 && text[0] == '-' {
			if inside, rest, closed := strings.Cut(text[open+1:], text[open:open+1]); closed {
				words, text = append(words, word{Text: text[:open] + inside, quoted: open == 0}), rest
				continue
			}
		}
		words, text = append(words, word{Text: text[:end]}), text[end:]
	}
}

var (
	// A piece is a comparison, or a run of anything but separators, in which brackets may hold commas.
	piece = regexp.MustCompile(`[<>]=?|=[<>]|(?:\[[^\]]*\]|[^<>=,;?!()"*])+`)
	// .5h must not lose its point with the punctuation.
	bareFraction = regexp.MustCompile(`^\.\d`)
	// nodes=2 is turned into 2nodes, lest its number go to the word after it.
	keyAndCount = regexp.MustCompile(`(?i)\b(gpus?|cpus?|cores?|nodes?|tasks?)=([1-9]\d*)\b`)
	// 4xa100, a100x4 and 4x; gpu:a100:4 and a100:4; 32cpus; 2h100s.
	countTimesName = regexp.MustCompile(`(?i)^(\d+)(?:x(.*)|(gpus?|cpus?|cores?|nodes?|tasks?|[ah]\d00s?))$`)
	nameTimesCount = regexp.MustCompile(`(?i)^(?:gpu:)?(?:([a-z][\w.-]*):|([a-z]\w*\d|)x)(\d{1,3})$`)
)

// onlyLetters holds for most words, which need none of the patterns.
func onlyLetters(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
}

// pieces drops punctuation, and parts what is written together: free>=4, 4xA100, bob's.
func pieces(words []word, known Vocabulary) []word {
	var out []word
	add := func(texts ...string) {
		for _, text := range texts {
			if text != "" {
				out = append(out, word{Text: text})
			}
		}
	}
	for _, w := range words {
		if w.quoted || onlyLetters(w.Text) {
			out = append(out, w)
			continue
		}
		for _, text := range piece.FindAllString(keyAndCount.ReplaceAllString(w.Text, "$2$1"), -1) {
			if bareFraction.MatchString(text) {
				text = "0" + text
			}
			whole := strings.Trim(text, ".:'-")
			text = strings.TrimSuffix(strings.TrimSuffix(whole, "'s"), "'S")
			possessive := text != whole
			text = strings.ReplaceAll(text, "'", "")
			counted, named := countTimesName.FindStringSubmatch(text), nameTimesCount.FindStringSubmatch(text)
			switch {
			case counted == nil && named == nil || isKnown(known, text):
				if text != "" {
					out = append(out, word{Text: text, possessive: possessive})
				}
			case counted != nil:
				add(counted[1:]...)
			case named[1]+named[2] == "" && len(out) > 0: // a100 x4
				last := out[len(out)-1]
				out = append(out[:len(out)-1], word{Text: named[3]}, last)
			default:
				add(named[3], named[1]+named[2])
			}
		}
	}
	return out
}
