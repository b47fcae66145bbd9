package ownwords

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
)

// message is one question, and what is known beside it.
type message struct {
	terms
	clusters []facts.Cluster
	known    grammar.Vocabulary
	// pasted is a script or sbatch's options, as they follow `fit`.
	pasted string
	// recent holds the commands that the person asked there lately, the last one first.
	recent func() []recalledCommand
	// searchedJobs is set once a meaning has looked for a job that was not given by its id.
	searchedJobs bool
	// searches holds what each search has found, as several meanings make the same.
	searches map[search][]candidate
}

// draft is a message while one meaning takes from it what it can place.
type draft struct {
	*message
	placed []bool
	// bound holds the plain words that it has found to matter, and cannot place.
	bound terms
}

func newDraft(m *message) *draft { return &draft{message: m, placed: make([]bool, len(m.terms))} }

// take places the terms of these roles that are asked about, and returns them.
func (d *draft) take(roles ...role) terms {
	return d.takeIf(func(t *term) bool { return t.is(roles...) && !t.negated })
}

// takeExcepted is take for those that are to be left out.
func (d *draft) takeExcepted(roles ...role) terms {
	return d.takeIf(func(t *term) bool { return t.is(roles...) && t.negated })
}

func (d *draft) takeIf(match func(*term) bool) (taken terms) {
	for i := range d.terms {
		t := &d.terms[i]
		if d.placed[i] || !match(t) {
			continue
		}
		d.placed[i] = true
		if !slices.ContainsFunc(taken, func(other term) bool { return other.role == t.role && strings.EqualFold(other.Text, t.Text) }) {
			taken = append(taken, *t)
		}
	}
	return taken
}

// takeOne takes the first name of a role, written for a command. Another name of that role is left over.
func (d *draft) takeOne(r role) string {
	at := d.index(func(t *term) bool { return t.role == r && !t.negated })
	if at < 0 {
		return ""
	}
	return d.takeIf(func(t *term) bool { return t.role == r && !t.negated && strings.EqualFold(t.Text, d.terms[at].Text) }).written(" ")
}

// tolerate places the terms of these roles, which cannot change the answer.
func (d *draft) tolerate(roles ...role) { d.takeIf(func(t *term) bool { return t.is(roles...) }) }

// tolerateUncounted places the numbers that only say how many rows to show, and the count of the jobs themselves.
func (d *draft) tolerateUncounted() {
	for i, t := range d.terms {
		if thing := d.counted(i); t.role == number && (thing == nil || thing.means(jobs)) {
			d.placed[i] = true
		}
	}
}

// silentOn holds the answer to account for words that ask what it does not tell.
func (d *draft) silentOn(senses ...grammar.Concept) {
	for _, t := range d.terms {
		if t.means(senses...) && !t.background {
			d.bound = append(d.bound, t)
		}
	}
}

// bindQualifiers holds the answer to account for a strange word that narrows a list: the "fast" of "fast nodes", and the
// "infiniband" of "nodes with infiniband".
func (d *draft) bindQualifiers(things grammar.Concept) {
	for i, t := range d.terms {
		follows := d.before(i, "a an the").among("with have has having support supports") && d.terms[:i].says(things) ||
			things == jobs && d.at(i-1).means(grammar.Running, grammar.Using)
		if t.role == "" && t.strange && len(t.word) > 2 && !t.background && (follows || d.at(i+1).means(things) && t.ends == 0 && (i > 0 || len(d.terms) == 2)) {
			d.bound = append(d.bound, t)
		}
	}
}

func (d *draft) tolerateNames() { d.takeIf(func(t *term) bool { return t.role != "" }) }

func (d *draft) tolerateAll() { d.takeIf(func(*term) bool { return true }) }

// names reports whether a term of these roles is asked about.
func (d *draft) names(roles ...role) bool {
	return d.any(func(t *term) bool { return t.is(roles...) && !t.negated })
}

// bindingSenses holds the subjects that an answer about something else would be silent on.
var bindingSenses = []grammar.Concept{grammar.Maintenance, grammar.Reservation}

// serve places the words of these senses, on which the answer speaks.
func (d *draft) serve(senses ...grammar.Concept) {
	d.takeIf(func(t *term) bool { return t.means(senses...) })
}

// leftOver returns the names and amounts that the meaning could not place. Any of them could have changed the answer.
func (d *draft) leftOver() (left terms) {
	for i, t := range d.terms {
		switch {
		case d.placed[i] || t.recalled || t.role == cluster:
		case t.role == "" && (t.background || !t.means(bindingSenses...)):
		case t.role == oddName && !strings.ContainsAny(t.word, "0123456789"):
		case t.background && (t.is(duration, jobName, user) || t.role == number && d.counted(i) == nil):
		case t.role == jobName && !d.at(i-1).means(grammar.Running) && !strings.ContainsAny(t.word, "0123456789_-") && !d.before(i, "").means(grammar.Mine) && !d.at(i-1).is(user): // gromacs
		case t.role == user && !d.known.IsUser(t.Text) && !t.Possessive(): // it may as well be a word that the examples lack
		default:
			left = append(left, t)
		}
	}
	return append(left, d.bound...)
}

// written writes names for a command.
func (ts terms) written(between string) string {
	var names []string
	for _, t := range ts {
		names = append(names, t.written)
	}
	return strings.Join(names, between)
}

// forEach proposes for each name of a role, or once with "" if there is none.
func (d *draft) forEach(r role, propose func(name string) proposal) (all proposal) {
	named := d.take(r)
	if len(named) == 0 {
		return propose("")
	}
	for i := range named {
		p := propose(named[i : i+1].written(""))
		all.asks, all.instead = append(all.asks, p.asks...), p.instead
	}
	return all
}

// inEachPartition asks the same of each partition that is named.
func (d *draft) inEachPartition(label string, words ...string) proposal {
	return d.forEach(partition, func(name string) proposal {
		return asking(sentence(label, led("in", name))+"?", sentence(words...), led("in", name))
	})
}
