package ownwords

import (
	"embed"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/ownwords/scorer"
)

// A file for each meaning holds sentences that have it, one on a line. They are model-written.
//
//go:embed examples/*.txt
var exampleFiles embed.FS

// Each line holds words that count alike, so that what the examples teach of one goes for the rest.
//
//go:embed synonyms.txt
var synonymLines string

// language is what the examples teach: which words are everyday ones, which follow which, and what sentences mean.
type language struct {
	// counts and pairs count keys, and each with the next. "" stands before and after a sentence.
	counts map[string]int
	pairs  map[[2]string]int
	total  int
	// synonyms gives, by a word's stem, the lines that have it.
	synonyms map[string][]scorer.Feature
	// hallmarks holds, for each meaning, the stems that are often a sign of it.
	hallmarks []map[string]bool
	// common holds the words that a typo may be taken for, by their length.
	common map[int][]string
	// scorer is learnt apart from the rest, which is far quicker and is all that a command needs.
	scorer func() *scorer.Scorer
	// learning is set while the examples are read, as their words need no second thought.
	learning bool
}

type example struct {
	text    string
	meaning int
}

func allExamples() (examples []example) {
	for at, m := range meanings {
		names, _ := fs.Glob(exampleFiles, "examples/"+m.name+".*txt") // a test sees that each meaning has some
		for _, name := range names {
			file, _ := exampleFiles.ReadFile(name)
			for line := range strings.Lines(string(file)) {
				examples = append(examples, example{strings.TrimSpace(line), at})
			}
		}
	}
	return examples
}

var learnt = sync.OnceValue(func() *language { return learn(allExamples()) })

func learn(examples []example) *language {
	l := &language{counts: map[string]int{}, pairs: map[[2]string]int{}, common: map[int][]string{}, learning: true}
	sentences := make([]terms, len(examples))
	for i, e := range examples {
		sentences[i] = (&finder{language: l}).terms(e.text)
		for _, t := range sentences[i] {
			l.counts[t.key()]++
		}
	}
	l.learning = false
	l.synonyms = map[string][]scorer.Feature{}
	for line := range strings.Lines(synonymLines) {
		words := strings.Fields(line)
		for _, word := range words {
			l.synonyms[stem(word)] = append(l.synonyms[stem(word)], scorer.Of("like", words[0]))
		}
	}
	for _, word := range slices.Concat(slices.Collect(maps.Keys(senses)), grammar.CommandWords(), strings.Fields(synonymLines)) {
		l.counts[word] = max(2, l.counts[word])
	}
	for word, count := range l.counts {
		if count > 1 && !strings.HasPrefix(word, "{") {
			l.common[len(word)] = append(l.common[len(word)], word)
		}
	}
	for _, words := range l.common {
		slices.Sort(words)
	}
	for _, sentence := range sentences {
		l.countPairs(sentence)
	}
	l.hallmarks = hallmarksOf(examples, sentences)
	l.scorer = sync.OnceValue(func() *scorer.Scorer {
		taught := make([]scorer.Example, len(examples))
		for i, e := range examples {
			taught[i] = scorer.Example{Features: l.features(sentences[i]), Class: e.meaning}
		}
		return scorer.Learn(taught, len(meanings))
	})
	return l
}

func hallmarksOf(examples []example, sentences []terms) []map[string]bool {
	const leastShare = 0.25
	all, each := map[string]float64{}, make([]map[string]float64, len(meanings))
	for i := range each {
		each[i] = map[string]float64{}
	}
	for i, sentence := range sentences {
		for j := range sentence {
			sign := stem(sentence[j].key())
			all[sign]++
			each[examples[i].meaning][sign]++
		}
	}
	hallmarks := make([]map[string]bool, len(meanings))
	for meaning, counts := range each {
		hallmarks[meaning] = map[string]bool{}
		for sign, count := range counts {
			if count/all[sign] >= leastShare {
				hallmarks[meaning][sign] = true
			}
		}
	}
	return hallmarks
}

func (l *language) countPairs(sentence terms) {
	for i := 0; i <= len(sentence); i++ {
		key := l.usualKey(sentence.at(i))
		l.pairs[[2]string{l.usualKey(sentence.at(i - 1)), key}]++
		if l.total++; key == unknown || key == "" {
			l.counts[key]++
		}
	}
}

// usualKey lets the words that the examples have only once stand for those that they lack.
func (l *language) usualKey(t *term) string {
	if t.is(qos, reservation, license) { // which the examples have as words
		return unknown
	}
	if t.role == "" && t.word != "" && t.sense == "" && l.counts[t.word] < 2 {
		return unknown
	}
	return t.key()
}

func (l *language) isEveryday(word string) bool {
	if l.learning {
		return !strings.ContainsAny(word, "{0123456789_.")
	}
	return l.counts[word] > 0 && !strings.HasPrefix(word, "{")
}

// isRare holds for an everyday word that says so little that it may as well be a name, as in `jobs grace`.
func (l *language) isRare(word string) bool {
	const often = 12
	return l.counts[word] > 0 && l.counts[word] < often && senses[word] == "" && len(l.synonyms[stem(word)]) == 0
}

// corrections lists the common words that an unknown one could be a typo of.
func (l *language) corrections(word string) (near []string) {
	const longWord = 9 // which may have a slip in every four letters
	for length := len(word) - 1; len(word) > 1 && length <= len(word)+1; length++ {
		for _, common := range l.common[length] {
			// A short word is one letter away from too much, and a negation is never guessed at.
			sharesAnEnd := word[0] == common[0] || word[len(word)-1] == common[length-1] // which rules out most at a glance
			if sharesAnEnd && grammar.OneTypoApart(word, common) && (length > 4 || length > 2 && (l.counts[common] >= 20 || grammar.ConceptOf(common) != "")) && !hasWord("not non", common) {
				near = append(near, common)
			}
		}
	}
	for length := len(word) - 2; len(near) == 0 && len(word) >= longWord && length <= len(word)+2; length++ {
		for _, common := range l.common[length] {
			if common[:2] == word[:2] && levenshtein.ComputeDistance(word, common) <= len(word)/4 {
				near = append(near, common)
			}
		}
	}
	return near
}

// likeliest picks the reading that the examples most often have between these neighbours.
func (l *language) likeliest(ts terms, i int, readings []reading) (best reading) {
	if len(readings) == 1 {
		return readings[0]
	}
	previous, next := l.usualKey(ts.at(i-1)), l.usualKey(ts.at(i+1))
	if ts[i].ends != 0 {
		next = ""
	}
	if ts.at(i-1).ends != 0 {
		previous = ""
	}
	most := 0.0
	for _, r := range readings {
		key := r.word
		if r.role != "" {
			key = string(r.role)
		}
		if chance := r.odds * l.follows(previous, key) * l.follows(key, next); chance > most {
			best, most = r, chance
		}
	}
	return best
}

// follows is the chance of one key after another. It leans on how common the key is where the pair is rare.
func (l *language) follows(first, second string) float64 {
	const leaning = 8
	usual := float64(l.counts[second]+1) / float64(l.total)
	return (float64(l.pairs[[2]string{first, second}]) + leaning*usual) / float64(l.counts[first]+leaning)
}
