package nodes

import (
	"errors"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
)

var sharedWords = grammar.NewLexicon()

// takeExceptions reads what follows "except" as a sentence of its own, so that a state has the same spellings there.
func takeExceptions(s *grammar.Sentence) []Filter {
	words := s.Excepted()
	if len(words) == 0 {
		return nil
	}
	exceptions, err := grammar.Understand(sharedWords, strings.Join(words, " "), s.Known, readExceptions)
	if misread, failed := errors.AsType[*grammar.Error](err); failed {
		s.Fail(misread.Problem)
	}
	return exceptions
}

func readExceptions(s *grammar.Sentence) (exceptions []Filter) {
	var state Filter
	if takeStates(s, &state); len(state.States) > 0 {
		exceptions = append(exceptions, Filter{States: state.States})
	}
	if s.Take(grammar.Up) {
		exceptions = append(exceptions, Filter{InService: true})
	}
	if names := s.Nodes(false); len(names) > 0 {
		exceptions = append(exceptions, Filter{Names: names})
	}
	s.Take(grammar.Node)
	if feature := s.Labelled(grammar.Feature); feature != "" {
		exceptions = append(exceptions, Filter{Feature: feature})
	}
	if s.HasPartition() {
		exceptions = append(exceptions, Filter{Partition: s.TakePartition()})
	}
	hasType := s.Find(isGPUType(s)) != nil
	for i := range s.Tokens {
		switch t := &s.Tokens[i]; {
		case t.Used, t.Concept == grammar.Partition, t.Concept == grammar.GPU && hasType && !s.Known.IsPartition(t.Text):
		case isGPUType(s)(t):
			exceptions = append(exceptions, Filter{GPUTypes: []string{strings.ToLower(t.Text)}})
		case s.Known.IsPartition(t.Text):
			exceptions = append(exceptions, Filter{Partition: t.Text})
		case t.Concept == grammar.GPU:
			exceptions = append(exceptions, Filter{GPUs: true})
		case s.Known.IsFeature(t.Text):
			exceptions = append(exceptions, Filter{Feature: t.Text})
		case s.Known.IsGRES(t.Text):
			exceptions = append(exceptions, Filter{GRES: t.Text})
		default:
			s.Fail(chat.Textf("I can leave out a state, a GPU type, a partition, a feature or a node, and “%.40s” is none of those here.", t.Text))
		}
	}
	if len(exceptions) == 0 {
		s.Fail(chat.Textf("Except what?"))
	}
	return exceptions
}
