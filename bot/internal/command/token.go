package command

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"slurmbot/slurmstate"
)

type tokenKind uint8

const (
	nameToken tokenKind = iota
	conceptToken
	numberToken
	jobToken
	durationToken
	memoryToken
)

// token is a word or phrase with its meaning.
type token struct {
	word
	kind     tokenKind
	concept  concept
	number   int
	job      slurmstate.JobID
	duration time.Duration
	memory   slurmstate.MiB
	// after is the filler in front of it, in lower case, articles aside: the "in" of "in the short".
	after string
	// typo is set where the concept comes from a correction.
	typo bool
	used bool
}

// certainTypo is the length from which a word that is one letter off a command word is surely not a name.
const certainTypo = 6

var (
	numberWords = []string{"zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"}
	decimal     = regexp.MustCompile(`^\d+(\.\d+)?$`)
	arrayRange  = regexp.MustCompile(`_(\[.*\])?$`)
)

// tokenize gives words their meanings and drops fillers. It corrects typos in words of at least typosFrom letters.
func tokenize(words []word, known Vocabulary, typosFrom int) []token {
	var tokens []token
	after, previous := "", ""
	for len(words) > 0 {
		t, length := nextToken(words, known, typosFrom)
		if t.kind == conceptToken && length == 1 && standsAsName(t, previous, words, known) {
			t = token{word: words[0]}
		}
		previous, words = strings.ToLower(words[length-1].text), words[length:]
		switch lower := strings.ToLower(t.text); {
		case t.kind != conceptToken && len(tokens) > 0 && after == "" && strings.EqualFold(tokens[len(tokens)-1].text, "type"):
			tokens[len(tokens)-1] = token{word: t.word} // in "type 3090" the number is a name
		case t.concept != filler:
			t.after, after = after, ""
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
func standsAsName(t token, previous string, words []word, known Vocabulary) bool {
	text := words[0].text
	switch previous {
	case "in", "partition", "queue":
		return known.isPartition(text)
	case "node":
		return known.isNodes(text)
	case "user", "jobs":
		last := len(words) == 1 || slices.Contains([]string{"in", "on", "partition", "page"}, strings.ToLower(words[1].text))
		// Will is a common name, and as a verb it would not come last. Nor is Thanos a typo of thanks.
		return last && (strings.EqualFold(text, "will") || t.typo && t.concept == filler || known.isUser(text))
	}
	return false
}

// isTypeInTwoWords reports whether "a100 80gb" or "rtx 3090" is one GPU type's name.
func isTypeInTwoWords(words []word, known Vocabulary) bool {
	if len(words) < 2 || words[1].quoted || len(words) > 2 && concepts[strings.ToLower(words[2].text)] == cMemory {
		return false
	}
	first, second := quantity(words[0].text), quantity(words[1].text)
	return first.kind == nameToken && (second.kind == nameToken || isModelNumber(&second) || strings.HasSuffix(strings.ToLower(second.text), "gb")) &&
		known.isGPUType(first.text+"_"+second.text)
}

func nextToken(words []word, known Vocabulary, typosFrom int) (t token, length int) {
	if words[0].quoted {
		return token{word: words[0]}, 1
	}
	for length = min(longestPhrase, len(words)); length > 0; length-- {
		var phrase []string
		for _, w := range words[:length] {
			phrase = append(phrase, w.text)
		}
		text := strings.Join(phrase, " ")
		if meaning, found := concepts[strings.ToLower(text)]; found && !words[length-1].quoted {
			return token{word: word{text: text}, kind: conceptToken, concept: meaning}, length
		}
	}
	if isTypeInTwoWords(words, known) {
		return token{word: word{text: words[0].text + "_" + words[1].text}}, 2
	}
	if len(words) > 1 && decimal.MatchString(words[0].text) && isUnit(words[1]) { // 8 hours, 200 GB
		if t := quantity(words[0].text + words[1].text); t.kind != nameToken {
			return t, 2
		}
	}
	t = quantity(words[0].text)
	if t.kind == nameToken && len(t.text) >= typosFrom {
		if meaning, typo := corrected(strings.ToLower(t.text)); typo && !isKnown(known, t.text) && !known.isUser(t.text) {
			t.kind, t.concept, t.typo = conceptToken, meaning, true
		}
	}
	return t, 1
}

// isUnit holds only for a unit alone: the "h100s" of "2 h100s" is no hours and seconds.
func isUnit(w word) bool {
	lower := strings.ToLower(w.text)
	return !w.quoted && (slurmstate.TimeUnit(lower) > 0 || memoryUnits[lower] > 0)
}

// quantity reads a number, job id, duration or amount of memory. Anything else is a name.
func quantity(text string) token {
	t := token{word: word{text: text}}
	lower := strings.ToLower(text)
	if n, err := strconv.ParseUint(lower, 10, 32); err == nil {
		t.kind, t.number, t.job = numberToken, int(n), slurmstate.JobID{Number: uint32(n)}
	} else if n := slices.Index(numberWords, lower); n >= 0 {
		t.kind, t.number = numberToken, n
	} else if id, err := slurmstate.ParseJobID(arrayRange.ReplaceAllString(strings.TrimPrefix(lower, "#"), "")); err == nil {
		t.kind, t.job = jobToken, id
	} else if d, ok := readDuration(lower); ok {
		t.kind, t.duration = durationToken, d
	} else if m, ok := parseMemory(lower); ok {
		t.kind, t.memory = memoryToken, m
	}
	return t
}

func readDuration(lower string) (time.Duration, bool) {
	if lower == "today" {
		return day, true
	}
	if d, ok := parseDuration(lower); ok {
		return d, true
	}
	if d, ok := parseSlurmTime(lower); ok {
		return d, true
	}
	return slurmstate.TimeUnit(lower), len(lower) > 2 && slurmstate.TimeUnit(lower) >= time.Hour // "the last week"
}

// settleMinutes decides whether 500M is minutes or megabytes. It is memory beside a word for memory, and where it has
// Slurm's capital and is large enough for a job.
func settleMinutes(tokens []token) {
	const leastMemory = 100
	saysMemory := slices.ContainsFunc(tokens, func(t token) bool { return t.concept == cMemory }) &&
		!slices.ContainsFunc(tokens, func(t token) bool { return t.kind == memoryToken })
	for i := range tokens {
		t := &tokens[i]
		if t.kind != durationToken || t.after == "for" {
			continue
		}
		if m, ok := parseMemory(strings.ToLower(t.text)); ok && (saysMemory || strings.HasSuffix(t.text, "M") && m >= leastMemory) {
			t.kind, t.memory, saysMemory = memoryToken, m, false
		}
	}
}
