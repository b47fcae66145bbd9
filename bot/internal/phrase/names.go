package phrase

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
)

// Shortener cuts names that are listed together, and keeps of each the part that tells it from those most like it.
type Shortener struct {
	sorted []string
	width  int
}

// NewShortener takes the names over.
func NewShortener(names []string, width int) Shortener {
	slices.Sort(names)
	return Shortener{slices.Compact(names), width}
}

// Name shortens one of the names, as llama-ft-lr3e-4-seed1 to llama-ft-lr3…seed1 beside a seed2.
func (s Shortener) Name(name string) chat.Text {
	runes := []rune(name)
	if len(runes) <= s.width {
		return chat.Quote(name)
	}
	kept := make([]bool, len(runes))
	// keep marks the positions in turn, for as long as they fit with an ellipsis for each gap.
	keep := func(from, step, most int) {
		for at := from; most > 0 && at >= 0 && at < len(runes); at, most = at+step, most-1 {
			was := kept[at]
			if kept[at] = true; len(elided(runes, kept)) > s.width {
				kept[at] = was
				return
			}
		}
	}
	// word counts the characters up to the next separator.
	word := func(from, step int) (length int) {
		for at := from; at >= 0 && at < len(runes) && !strings.ContainsRune("-_. /", runes[at]); at += step {
			length++
		}
		return length
	}
	const head = 4
	keep(0, 1, head)
	forks := s.forks(name)
	for _, fork := range forks {
		keep(fork, 1, 1)
	}
	for _, fork := range forks {
		keep(fork, 1, min(word(fork, 1), head))
		keep(fork, -1, min(word(fork, -1), 2*head))
	}
	keep(0, 1, word(0, 1))
	keep(len(runes)-1, -1, min(word(len(runes)-1, -1), 2*head))
	keep(0, 1, s.width)
	return chat.Quote(string(elided(runes, kept)))
}

// forks lists the positions at which other names part from this one, the last first.
func (s Shortener) forks(name string) []int {
	runes := []rune(name)
	var forks []int
	at, _ := slices.BinarySearch(s.sorted, name)
	const mostCompared = 200 // on each side, in an order that has the most alike nearest
	for _, other := range s.sorted[max(0, at-mostCompared):min(len(s.sorted), at+mostCompared)] {
		shared := 0
		for _, r := range other {
			if shared == len(runes) || runes[shared] != r {
				break
			}
			shared++
		}
		if other != name {
			forks = append(forks, min(shared, len(runes)-1))
		}
	}
	slices.Sort(forks)
	slices.Reverse(forks)
	return slices.Compact(forks)
}

// elided has an ellipsis for each stretch that is not kept, unless that is a single character.
func elided(runes []rune, kept []bool) []rune {
	var out []rune
	for i, r := range runes {
		opens := i == 0 || kept[i-1]
		switch {
		case kept[i] || opens && (i+1 == len(runes) || kept[i+1]):
			out = append(out, r)
		case opens:
			out = append(out, '…')
		}
	}
	return out
}
