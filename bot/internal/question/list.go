package question

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
)

// List is the questions that can be asked. Where several match a sentence, the earliest reads it.
type List struct {
	Kinds   []Kind
	lexicon *grammar.Lexicon
}

// NewList lists the requests' kinds.
func NewList(requests ...Request) List {
	var list List
	var words []grammar.Words
	for _, request := range requests {
		kind := request.Kind()
		list.Kinds, words = append(list.Kinds, kind), append(words, kind.Words)
	}
	list.lexicon = grammar.NewLexicon(words...)
	return list
}

// Subcommands returns the questions for a platform's own menus.
func (l List) Subcommands() []chat.Subcommand {
	var menu []chat.Subcommand
	for _, kind := range l.Kinds {
		if kind.Menu != nil {
			entry := *kind.Menu
			entry.Description = kind.Summary
			menu = append(menu, entry)
		}
	}
	return menu
}

// Parsed is a request, and what can be said with any.
type Parsed struct {
	Request Request
	// Cluster is the one named by "on NAME", or "" for all.
	Cluster string
	// Everywhere is set by that word, which lifts a channel's defaults.
	Everywhere bool
	Page       chat.Page
	// These are the Sentence's: they say how surely the words were this command.
	Terse              bool
	Guessed, Corrected []string
}

// Parse reads a question. Its error is a *grammar.Error.
func (l List) Parse(text string, known grammar.Vocabulary) (Parsed, error) {
	words := grammar.Plain(text)
	if request := l.exact(words); request != nil {
		return Parsed{Request: request, Terse: true}, nil
	}
	if on := len(words) - 2; on > 0 && strings.EqualFold(words[on], "on") {
		if request := l.exact(words[:on]); request != nil {
			return Parsed{Request: request, Cluster: strings.Trim(words[on+1], `"'`), Terse: true}, nil
		}
	}
	return grammar.Understand(l.lexicon, text, known, l.read)
}

func (l List) exact(words []string) Request {
	for _, kind := range l.Kinds {
		if kind.Exact == nil {
			continue
		}
		if request := kind.Exact(words); request != nil {
			return request
		}
	}
	return nil
}

// Abridge returns words that read the same, and that are fit to be kept for a button.
func (l List) Abridge(text string, known grammar.Vocabulary) string {
	return l.lexicon.Abridge(text, known)
}

// PartOptions parts what a person wrote from the script or the options of sbatch that they pasted.
func (l List) PartOptions(text string, known grammar.Vocabulary) (prose, pasted string) {
	return l.lexicon.PartOptions(text, known)
}

// read is the one place that chooses among the questions.
func (l List) read(s *grammar.Sentence) Parsed {
	parsed := Parsed{Page: s.Page(), Everywhere: s.TakeEverywhere()}
	at := slices.IndexFunc(l.Kinds, func(kind Kind) bool { return kind.Match != nil && kind.Match(s) })
	switch {
	case s.AsksForChange():
		s.Fail(chat.Textf("I only read Slurm, and never change it."), chat.Textf("Use `sbatch`, `scancel` or `scontrol` on the cluster for that."))
	case at < 0:
		s.Fail(chat.Textf("I don't understand that."))
	default:
		parsed.Request = l.Kinds[at].Read(s)
		parsed.Cluster = s.TakeCluster()
		s.Finish(chat.Textf("`help %s` has examples.", l.Kinds[at].Name))
		parsed.Terse, parsed.Guessed, parsed.Corrected = s.Terse(), s.Guessed(), s.Corrected()
	}
	return parsed
}
