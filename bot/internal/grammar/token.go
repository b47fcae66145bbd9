package grammar

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"slurmbot/slurmstate"
)

// TokenKind says which of a token's values is set.
type TokenKind uint8

// The kinds of token.
const (
	NameToken TokenKind = iota
	conceptToken
	NumberToken
	jobToken
	DurationToken
	MemoryToken
)

// Token is a word or phrase with its meaning.
type Token struct {
	word
	Kind     TokenKind
	Concept  Concept
	Number   int
	Job      slurmstate.JobID
	duration time.Duration
	Memory   slurmstate.MiB
	// After is the filler in front of it, in lower case, articles aside: the "in" of "in the short".
	After string
	// typo is set where the concept comes from a correction.
	typo bool
	// plainName is set on a command word that stands as a name.
	plainName bool
	Used      bool
}

// certainTypo is the length from which a word that is one letter off a command word is surely not a name.
const certainTypo = 6

// noTypos is a length that no word has.
const noTypos = maxLength + 1

var (
	numberWords = []string{"zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"}
	decimal     = regexp.MustCompile(`^\d+(\.\d+)?$`)
	arrayRange  = regexp.MustCompile(`_(\[.*\])?$`)
)

// tokenize gives words their meanings and drops fillers. It corrects typos in words of at least typosFrom letters.
func (l *Lexicon) tokenize(words []word, known Vocabulary, typosFrom int) []Token {
	var tokens []Token
	after, previous := "", ""
	for len(words) > 0 {
		t, length := l.nextToken(words, known, typosFrom)
		if t.Kind == conceptToken && length == 1 && standsAsName(t, previous, words, known) {
			t = Token{word: words[0], plainName: true}
		}
		previous, words = strings.ToLower(words[length-1].Text), words[length:]
		if t.quoted {
			previous = ""
		}
		switch lower := strings.ToLower(t.Text); {
		case t.Kind != conceptToken && len(tokens) > 0 && after == "" && strings.EqualFold(tokens[len(tokens)-1].Text, "type"):
			tokens[len(tokens)-1] = Token{word: word{Text: t.Text, quoted: true}} // in "type 3090" the number is a name
		case t.Concept != filler:
			t.After, after = after, ""
			tokens = append(tokens, t)
		case !slices.Contains([]string{"a", "an", "the"}, lower):
			after = lower
		}
	}
	settleMinutes(tokens)
	return tokens
}

// standsAsName reports whether the first of words, though a command word or a filler, is a name where it stands: the
// partition of "in a", or the user of "jobs will".
func standsAsName(t Token, previous string, words []word, known Vocabulary) bool {
	text := words[0].Text
	if len(known) == 0 && shared[t.Concept] == "" && slices.Contains([]string{"in", "on", "node"}, previous) {
		return true // NameWord quotes only shared words
	}
	switch previous {
	case "in", "partition", "queue":
		return known.IsPartition(text)
	case "node":
		return known.IsNodes(text)
	case "feature":
		return known.IsFeature(text)
	case "user", "jobs":
		last := len(words) == 1 || slices.Contains([]string{"in", "on", "partition", "page"}, strings.ToLower(words[1].Text))
		// Will is a common name, and as a verb it would not come last. Nor is Thanos a typo of thanks.
		return last && (strings.EqualFold(text, "will") || t.typo && t.Concept == filler || known.IsUser(text))
	}
	return false
}

// isTypeInTwoWords reports whether "a100 80gb" or "rtx 3090" is one GPU type's name.
func isTypeInTwoWords(words []word, known Vocabulary) bool {
	if len(known) == 0 || len(words) < 2 || words[1].quoted || len(words) > 2 && sharedLexicon.meanings[strings.ToLower(words[2].Text)] == Memory {
		return false
	}
	if len(words) > 2 && strings.EqualFold(words[2].Text, vram) ||
		len(words) > 3 && strings.EqualFold(words[2].Text, "gpu") && sharedLexicon.meanings[strings.ToLower(words[3].Text)] == Memory {
		return false // the size is the least that will do
	}
	first, second := quantity(words[0].Text), quantity(words[1].Text)
	return (first.Kind == NameToken || IsModelNumber(&first)) &&
		(second.Kind == NameToken || IsModelNumber(&second) || strings.HasSuffix(strings.ToLower(second.Text), "gb")) &&
		known.IsGPUType(first.Text+"_"+second.Text)
}

func (l *Lexicon) nextToken(words []word, known Vocabulary, typosFrom int) (t Token, length int) {
	if words[0].quoted {
		return Token{word: words[0]}, 1
	}
	for length = min(longestPhrase, len(words)); length > 0 && len(l.meanings) > 0; length-- {
		var phrase []string
		for _, w := range words[:length] {
			phrase = append(phrase, w.Text)
		}
		text := strings.Join(phrase, " ")
		if meaning, found := l.meanings[strings.ToLower(text)]; found && !words[length-1].quoted {
			return Token{word: word{Text: text}, Kind: conceptToken, Concept: meaning}, length
		}
	}
	if isTypeInTwoWords(words, known) {
		joined := word{Text: words[0].Text + "_" + words[1].Text}
		for length = 2; isTypeInTwoWords(append([]word{joined}, words[length:]...), known); length++ { // rtx 2080 ti
			joined.Text += "_" + words[length].Text
		}
		return Token{word: joined}, length
	}
	if len(words) > 1 && isUnit(words[1]) { // 8 hours, two days, 200 GB
		amount := words[0].Text
		if n := slices.Index(numberWords, strings.ToLower(amount)); n >= 0 {
			amount = strconv.Itoa(n)
		}
		if t := quantity(amount + words[1].Text); decimal.MatchString(amount) && t.Kind != NameToken {
			return t, 2
		}
	}
	t = quantity(words[0].Text)
	if t.Kind == NameToken && len(t.Text) >= typosFrom {
		if meaning, typo := l.corrected(strings.ToLower(t.Text)); typo && !known.isListed(t.Text) &&
			!known.IsGRES(strings.TrimSuffix(strings.ToLower(t.Text), "s")) {
			t.Kind, t.Concept, t.typo = conceptToken, meaning, true
		}
	}
	return t, 1
}

// isUnit holds only for a unit alone: the "h100s" of "2 h100s" is no hours and seconds.
func isUnit(w word) bool {
	lower := strings.ToLower(w.Text)
	return !w.quoted && (slurmstate.TimeUnit(lower) > 0 || memoryUnits[lower] > 0)
}

// quantity reads a number, job id, duration or amount of memory. Anything else is a name.
func quantity(text string) Token {
	t := Token{word: word{Text: text}}
	lower := strings.ToLower(text)
	if n := slices.Index(numberWords, lower); n >= 0 {
		t.Kind, t.Number = NumberToken, n
	} else if onlyLetters(lower) {
		if length := unitAlone(lower); length > 0 {
			t.Kind, t.duration = DurationToken, length
		}
	} else if n, err := strconv.ParseUint(lower, 10, 32); err == nil {
		t.Kind, t.Number, t.Job = NumberToken, int(n), slurmstate.JobID{Number: uint32(n)}
	} else if id, err := slurmstate.ParseJobID(arrayRange.ReplaceAllString(strings.TrimPrefix(lower, "#"), "")); err == nil {
		t.Kind, t.Job = jobToken, id
	} else if d, ok := readDuration(lower); ok {
		t.Kind, t.duration = DurationToken, d
	} else if m, ok := parseMemory(lower); ok {
		t.Kind, t.Memory = MemoryToken, m
	}
	return t
}

func readDuration(lower string) (time.Duration, bool) {
	if d, ok := parseDuration(lower); ok {
		return d, true
	}
	return parseSlurmTime(lower)
}

// unitAlone is the length of the "week" in "the last week", or 0.
func unitAlone(lower string) time.Duration {
	if lower == "today" {
		return day
	}
	if unit := slurmstate.TimeUnit(lower); len(lower) > 2 && unit >= time.Hour {
		return unit
	}
	return 0
}

// settleMinutes decides whether 500M is minutes or megabytes. It is memory beside a word for memory, and where it has
// Slurm's capital and is large enough for a job.
func settleMinutes(tokens []Token) {
	const leastMemory = 100
	saysMemory := slices.ContainsFunc(tokens, func(t Token) bool { return t.Concept == Memory }) &&
		!slices.ContainsFunc(tokens, func(t Token) bool { return t.Kind == MemoryToken })
	for i := range tokens {
		t := &tokens[i]
		if t.Kind != DurationToken || t.After == "for" {
			continue
		}
		if m, ok := parseMemory(strings.ToLower(t.Text)); ok && (saysMemory || strings.HasSuffix(t.Text, "M") && m >= leastMemory) {
			t.Kind, t.Memory, saysMemory = MemoryToken, m, false
		}
	}
}
