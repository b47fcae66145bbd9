package ownwords

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// This file says when a message is taken as the command that its words make, and not as a sentence.

// attempt is the message read as a command.
type attempt struct {
	Part
	err *grammar.Error
}

var notACommand = attempt{err: &grammar.Error{}}

func (r *reader) command(words string) attempt {
	parsed, err := r.questions.Parse(words, r.known)
	a := attempt{Part: Part{Words: words, Parsed: parsed}}
	a.err, _ = errors.AsType[*grammar.Error](err)
	return a
}

func (a attempt) changes() bool { return a.err == nil && a.Request.Kind().Traits.Has(question.Changes) }

func (a attempt) refusal() question.Failure {
	return question.Fail(question.NotUnderstood, a.err.Problem, a.err.Advice)
}

// stands reports whether the message is a command as it is, so that there is nothing to weigh.
func (r *reader) stands(typed attempt) bool {
	if typed.err != nil || !typed.Terse {
		return false
	}
	words := grammar.Plain(strings.ToLower(typed.Words))
	switch kind := typed.Request.Kind().Name; {
	case kind == "help":
		return len(words) == 0 || strings.Trim(words[0], "-") == "help" || words[0] == "commands"
	case kind == "jobs" && (slices.Contains(words, "job") && len(words) > 2 || slices.Contains(words, "runs")): // my h100 job, my runs
		return false
	case len(typed.Corrected) > 0 && typed.changes():
		return false
	case kind == "fit" && words[0] != "fit" && !strings.Contains(typed.Words, "--") && slices.ContainsFunc(grammar.Terms(typed.Words, r.known), takesCare):
		return false
	case kind == "job" && len(words) == 1 && r.known.IsGPUType(words[0]) && len(words[0]) > 3 && !r.finder().isJob(typed.Request.Needs().Job): // 3090
		return false
	case kind == "jobs" && slices.Contains(words, "queue") && (slices.Contains(words, "and") || words[0] == "where"):
		return false
	}
	return !r.isMisplaced(typed) && typed.strayWord() == ""
}

// takesCare holds for a size that could be a GPU's, and a number that could be a model.
func takesCare(t grammar.Token) bool {
	return t.Kind == grammar.MemoryToken && !isSpeltAsSlurms(t) || grammar.IsModelNumber(&t)
}

// isMisplaced reports whether a word that the command could place only by a guess is likelier something else.
func (r *reader) isMisplaced(typed attempt) bool {
	kind := typed.Request.Kind().Name
	if words := grammar.Plain(strings.ToLower(typed.Words)); kind == "i am" && len(words) > 1 && hasWord("im i'm", words[0]) {
		return r.meansOtherwise(words[1]) && !r.known.IsUser(words[1]) // im stuck
	}
	noName := func(word string) bool {
		lower := strings.ToLower(word)
		return r.meansOtherwise(word) && (!typed.labels(word) || !r.language().isRare(lower)) ||
			!hasWord("jobs usage", kind) && r.finder().isSureTypo(lower) // many logins are a letter off some word
	}
	return len(typed.Guessed) > 0 && len(typed.Corrected) > 0 || slices.ContainsFunc(typed.Corrected, r.meansOtherwise) ||
		slices.ContainsFunc(typed.Guessed, noName)
}

// labels reports whether a word is plainly given as a name.
func (a attempt) labels(name string) bool {
	words := grammar.Plain(a.Words)
	at := slices.IndexFunc(words, func(word string) bool { return strings.Trim(word, ",?@") == name })
	return at > 0 && hasWord("in on type partition partitions queue node jobs", strings.ToLower(words[at-1]))
}

// strayWord returns a word that the command takes for a name only for want of anything else, or "".
func (a attempt) strayWord() string {
	for _, word := range a.Guessed {
		shaped := strings.ContainsAny(word, "0123456789_-") || slurmstate.LooksLikeGPUModel(word)
		if !a.labels(word) && !shaped && !hasWord("jobs usage", a.Request.Kind().Name) {
			return word
		}
	}
	return ""
}

// meansOtherwise holds for a word that a command could place only by a guess, and that a sentence has a meaning for.
func (r *reader) meansOtherwise(word string) bool {
	f, lower := r.finder(), strings.ToLower(word)
	singular := strings.TrimSuffix(lower, "s")
	return f.isEveryday(lower) || f.listedRole(word) != "" || f.isJobName(word) || f.isOwnJobPart(lower) || f.known.IsUser(singular) || len(f.nodesOfStem(singular)) > 0
}

// isBotchedCommand holds for what begins as only a command does, and is refused. The refusal then says most.
func (r *reader) isBotchedCommand(typed attempt) bool {
	words := grammar.Plain(strings.ToLower(typed.Words))
	return typed.err != nil && len(words) > 0 && hasWord("fit watch unwatch mute unmute sbatch srun salloc processes", words[0])
}

// finerAsCommands holds the questions whose commands can say more than a sentence is read for.
var finerAsCommands = []string{"nodes", "problems", "usage", "chart", "top"}

// keepsCommand reports whether the command, which has placed every word, is the better reading.
func (r *reader) keepsCommand(v verdict, typed attempt) bool {
	kind, best := typed.Request.Kind().Name, v.ranked[0]
	if typed.changes() {
		// A question changes nothing: "how do i unwatch all", or "tell me when my job will start" if that is surely one.
		wonders := slices.ContainsFunc(grammar.Plain(strings.ToLower(typed.Words)), func(word string) bool {
			return hasWord("how what what's whats which did do does was about", word)
		})
		return len(typed.Corrected) == 0 && !r.isMisplaced(typed) && !wonders && (!v.isSure() || len(best.asks) == 0)
	}
	// The scorer knows nothing of pages, nor of a question that has no examples.
	if typed.Page != 0 || !slices.ContainsFunc(meanings, func(m meaning) bool { return m.kind == kind }) {
		return !r.isMisplaced(typed)
	}
	agrees := func(w weighed) bool {
		if w.instead != nil || len(w.asks) != 1 || w.chance < plausible {
			return false
		}
		proposed := r.command(w.asks[0].Command)
		return proposed.err == nil && (reflect.DeepEqual(proposed.Request, typed.Request) ||
			proposed.Request.Kind().Name == kind && slices.Contains(finerAsCommands, kind) && len(w.leftOver) > 0 && !r.isMisplaced(typed))
	}
	// That two ways of reading agree makes up for a close score.
	return !v.isSure() && slices.ContainsFunc(v.ranked, agrees)
}
