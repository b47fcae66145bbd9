package ownwords

import (
	"slices"
	"strconv"
	"strings"

	"slurmbot/bot/internal/ownwords/scorer"
)

// features is what the scorer sees of a sentence: its words, their stems and senses, neighbours, and which senses meet.
func (l *language) features(ts terms) []scorer.Feature {
	const long = 5
	features := append(make([]scorer.Feature, 0, 8*len(ts)+long), scorer.Of("always"), scorer.Of("length", strconv.Itoa(min(len(ts), long))))
	var marks []string
	previous, previousMark := "", ""
	for i := 0; i <= len(ts); i++ {
		t := ts.at(i)
		key := l.usualKey(t)
		mark := key
		if t.sense != "" {
			mark = "=" + string(t.sense)
		}
		features = append(features, scorer.Of(previous, key), scorer.Of(previousMark, mark))
		if t.word != "" {
			features = append(append(features, scorer.Of(key), scorer.Of(mark), scorer.Of("stem", stem(t.key()))), l.synonyms[stem(t.key())]...)
		}
		if t.sense != "" || t.role != "" {
			marks = append(marks, mark)
		}
		if t.negated {
			features = append(features, scorer.Of("negated", mark))
		}
		previous, previousMark = key, mark
	}
	slices.Sort(marks)
	marks = slices.Compact(marks)
	for i, mark := range marks {
		for _, other := range marks[:i] {
			features = append(features, scorer.Of("both", other, mark))
		}
	}
	slices.Sort(features)
	return slices.Compact(features)
}

func stem(word string) string {
	const longest = 6
	for _, ending := range []string{"ing", "ed", "es", "s", "e"} {
		if bare, had := strings.CutSuffix(word, ending); had && len(bare) > 2 {
			word = bare
			break
		}
	}
	return word[:min(len(word), longest)]
}
