package phrase_test

import (
	"fmt"
	"slices"
	"testing"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
)

func TestShortenedNamesStayApart(t *testing.T) {
	const width = 18
	for _, pattern := range []string{
		"llama-ft-lr%de-4-seed%d", "%d-a-very-long-experiment-name-%d", "experiment-with-lr%d-and-then-bs%d-on-the-whole-corpus",
		"日本語の長い実験の名前その%dと、もっと長い名前その%dです",
	} {
		var names []string
		for n := range 36 {
			names = append(names, fmt.Sprintf(pattern, n/12, n%12))
		}
		shortener, seen := phrase.NewShortener(slices.Clone(names), width), map[string]string{}
		for _, name := range names {
			short := shortener.Name(name).Plain(chat.Clock{})
			if len([]rune(short)) > width || seen[short] != "" {
				t.Errorf("%s is cut to %s, which is too long or also stands for %q", name, short, seen[short])
			}
			seen[short] = name
		}
		t.Log(shortener.Name(names[13]).Plain(chat.Clock{}))
	}
}
