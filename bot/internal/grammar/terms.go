package grammar

import (
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// Terms splits text into words and amounts, and drops none. A shared command word has its Concept, and stays a NameToken.
func Terms(text string, known Vocabulary) []Token {
	var terms []Token
	for words := pieces(fields(text), known); len(words) > 0; {
		t, length := (&Lexicon{}).nextToken(words, known, noTypos)
		if !t.quoted {
			t.Concept = ConceptOf(strings.ToLower(t.Text))
		}
		t.possessive = words[length-1].possessive
		terms, words = append(terms, t), words[length:]
	}
	settleMinutes(terms)
	return terms
}

// Quoted reports whether the word stood in quotes.
func (t Token) Quoted() bool { return t.quoted }

// Possessive reports whether the word ended in 's.
func (t Token) Possessive() bool { return t.possessive }

// Length is the value of a DurationToken.
func (t Token) Length() time.Duration { return t.duration }

// PartOptions parts what a person wrote from the script, or the options of sbatch, that they pasted. Put after `fit`,
// pasted reads as it did within the text.
func (l *Lexicon) PartOptions(text string, known Vocabulary) (prose, pasted string) {
	if abridged := l.Abridge(text, known); abridged != text || strings.Contains(text, "\n#!/bin/sh\n") {
		prose, pasted, _ = strings.Cut(abridged, "\n")
		return prose, "\n" + pasted
	}
	var own, options []string
	launcher, program := "", false
	for words := fields(text); len(words) > 0; words = words[1:] {
		w := words[0]
		name, value, valued := splitOption(w)
		switch {
		case program && launcher != "sbatch": // the rest is the program's
		case name != "" && name != "help" && (len(name) > 1 || len(options) > 0 || launcher != "") && (valued || len(words) > 1 || len(options) > 0 || slices.Contains(switches, name)):
			if !valued && !slices.Contains(switches, name) && len(words) > 1 {
				if next, _, _ := splitOption(words[1]); next == "" {
					value, valued, words = words[1].Text, true, words[1:]
				}
			}
			options = append(options, spellOption(name, value, valued))
		case !w.quoted && slices.Contains([]string{"sbatch", "srun", "salloc"}, strings.ToLower(w.Text)):
			launcher, own = strings.ToLower(w.Text), append(own, w.Text)
		case len(options) > 0 && !program && isProgram(strings.TrimRight(w.Text, ",.?!")):
			program, options = true, append(options, strings.TrimRight(w.Text, ",.?!"))
		case w.quoted:
			own = append(own, Quoted(w.Text))
		default:
			own = append(own, w.Text)
		}
	}
	if len(options) == 0 {
		return text, ""
	}
	return strings.Join(own, " "), " " + strings.TrimSpace(launcher+" "+strings.Join(options, " "))
}

func spellOption(name, value string, valued bool) string {
	value = strings.TrimRight(value, ",.?!")
	switch {
	case !valued:
		return "--" + name
	case strings.Contains(value, " "):
		return "--" + name + "=" + Quoted(value)
	}
	return "--" + name + "=" + value
}

// isProgram holds for what is surely a file to run, and no word of a sentence.
func isProgram(text string) bool {
	return len(path.Ext(text)) > 1 && !strings.ContainsAny(path.Ext(text)[1:2], "0123456789") || strings.Contains(text, "/") ||
		text == "python" || text == "bash"
}

// ConceptOf returns the meaning that a word in lower case has in all commands, or "".
func ConceptOf(word string) Concept {
	if meaning := sharedLexicon.meanings[word]; meaning != filler {
		return meaning
	}
	return ""
}

// CommandWords lists the single words that all commands know.
func CommandWords() []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(sharedLexicon.meanings)), func(word string) bool { return strings.Contains(word, " ") })
}
