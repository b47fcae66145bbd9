package ownwords_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"slurmbot/bot/internal/question"
)

var labNames = strings.NewReplacer("{type}", "h100", "{node}", "hop01", "{partition}", "short", "{user}", "bob", "{account}", "physics",
	"{feature}", "nvlink", "{job}", "61", "{name}", "both-types")

// someExamples yields some of the examples, with the lab's names, and their meanings.
func someExamples(t *testing.T, yield func(meaning, message string)) {
	paths, _ := filepath.Glob("examples/*.txt")
	count := 0
	for _, path := range paths {
		file, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		meaning, _, _ := strings.Cut(filepath.Base(path), ".")
		for line := range strings.Lines(string(file)) {
			if count++; count%*every == 0 {
				yield(meaning, labNames.Replace(strings.TrimSpace(line)))
			}
		}
	}
	if count < 1000 {
		t.Fatalf("there are only %d examples", count)
	}
}

var every = flag.Int("every", 11, "read one in so many of the examples")

var rawGrammar = regexp.MustCompile(`\[[A-Z]+\]| \| `)

func TestWhatASentenceComesToIsSafeAndUsable(t *testing.T) {
	a := alice(t)
	someExamples(t, func(meaning, message string) {
		wantsChange := slices.Contains([]string{"watch", "unwatch", "mute", "link", "forget"}, meaning)
		for _, part := range a.read(message, "job 62") {
			failure, _ := part.Instead.(question.Failure)
			changes := part.Instead == nil && part.Request.Kind().Traits.Has(question.Changes)
			switch {
			case part.Instead != nil && part.Words != "":
				t.Errorf("%q is rewritten as %q, which is refused: %s", message, part.Words, failure.Message)
			case changes && (part.Rewritten || !wantsChange):
				t.Errorf("%q changes state unconfirmed, as %q", message, part.Words)
			case rawGrammar.MatchString(failure.Message):
				t.Errorf("%q is shown raw grammar: %s", message, failure.Message)
			case part.Instead == nil && part.Rewritten:
				a.standsAsItIs(message, part.Words)
			}
			for _, choice := range failure.Choices {
				clicked := a.standsAsItIs(message, choice.Command)
				if clicked != nil && clicked.Kind().Traits.Has(question.Changes) && strings.Contains(failure.Message, "Do you mean") {
					t.Errorf("%q is not understood, and is offered %q", message, choice.Command)
				}
			}
		}
	})
}

// standsAsItIs checks that a button's words are read as the command that they are.
func (a asker) standsAsItIs(message, command string) question.Request {
	parts := a.read(command)
	if len(parts) != 1 || parts[0].Instead != nil || parts[0].Words != command {
		a.Errorf("%q leads to %q, which is read as %s", message, command, describe(parts))
	}
	return parts[0].Request
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"why isnt my job running, and who has the h100s?", "not a100 or v100 but 2 nodes with 4 gpus each", "it", "'"} {
		f.Add(seed)
	}
	a := alice(f)
	f.Fuzz(func(t *testing.T, text string) {
		for _, part := range a.read(text, "fit 2 a100 8h", "node hop01") {
			if (part.Request == nil) == (part.Instead == nil) {
				t.Errorf("%q gives %+v; want a question or something to say", text, part)
			}
		}
	})
}
