package slurmstate

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// NearestName returns the candidate that the fewest edits separate from word, or "" if there is none.
func NearestName(word string, candidates []string) string {
	const longestName = 64 // the work grows with the word, for each of thousands of nodes
	word = strings.ToLower(word[:min(len(word), longestName)])
	nearest, least := "", 0
	for _, candidate := range candidates {
		if edits := levenshtein.ComputeDistance(word, strings.ToLower(candidate)); nearest == "" || edits < least {
			nearest, least = candidate, edits
		}
	}
	return nearest
}

// MistypedName returns the candidate of which word is likely a slip, or "": one or two edits away, in no more than half its letters.
func MistypedName(word string, candidates []string) string {
	nearest := NearestName(word, candidates)
	if edits := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(nearest)); edits > min(2, len(word)/2) {
		return ""
	}
	return nearest
}
