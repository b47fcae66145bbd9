package ownwords

import (
	"slices"
	"strings"
	"sync"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
)

// openers holds the words with which a question begins.
const openers = "what whats which who whos whose why when where wheres how hows is are any anything anyone anybody can could would will " +
	"does do did has have show list tell give check am"

// leads holds what may come before those.
const leads = "and & + also plus oh btw then but so ok okay or please pls if not hi hey hello quick"

// clauses cuts a message at its punctuation, and where "and" or "also" brings another question.
func (ts terms) clauses() (clauses []terms) {
	from := 0
	for i := range ts {
		unfinished := i-from == 2 && ts[from].word == "how" && ts[from+1].among("many much") // how many cpus and how much memory has 61
		joined := !unfinished && ts.at(i+1).among("and also plus btw & +") && !ts[i].among(leads) && ts.startsQuestion(i+1)
		if ts[i].ends == '?' || ts[i].ends == '.' || ts[i].ends == ',' && ts.startsQuestion(i+1) || joined || i == len(ts)-1 {
			clauses, from = append(clauses, ts[from:i+1]), i+1
		}
	}
	return clauses
}

// startsQuestion also holds for a command, as in "free gpus and my jobs".
func (ts terms) startsQuestion(i int) bool {
	for ts.at(i).among(leads) {
		i++
	}
	first, second := ts.at(i), ts.at(i+1)
	last := second.ends != 0 || i+2 == len(ts)
	return first.among(openers) || first.means(grammar.Mine) && second.means(jobs) && last ||
		first.means(grammar.Maintenance, grammar.Reservation) ||
		first.means(grammar.Free, grammar.Idle) && (second.means(grammar.GPU, grammar.CPU, nodes) || second.is(gpuType)) ||
		first.among("status partitions") || first.word == "the" && second.among("queue partitions reservations") && last
}

func (ts terms) asks() bool { return ts[len(ts)-1].ends == '?' || ts.startsQuestion(0) }

func (ts terms) markBackground() {
	clauses := ts.clauses()
	asks := slices.ContainsFunc(clauses, terms.asks)
	for _, clause := range clauses {
		for i := range clause {
			clause[i].background = asks && !clause.asks()
		}
	}
}

// questions parts a message into those that it asks. A clause that asks nothing goes with the question next to it.
func (ts terms) questions() (questions []terms) {
	var pending terms
	clauses := ts.clauses()
	for i, clause := range clauses {
		pending = slices.Concat(pending, clause)
		command := len(clause) <= 3 && len(pending) == len(clause) && clause.any(func(t *term) bool { return t.sense != "" || t.role != "" })
		introduces := i+1 < len(clauses) && !clauses[i+1].any((*term).namesSubject) // priya's job, when does it end
		if clause.asks() || command && !clause.has(number, duration, size) && !clause.says(except) && !introduces {
			questions, pending = append(questions, pending), nil
		}
	}
	if len(questions) == 0 {
		return []terms{pending}
	}
	questions[len(questions)-1] = slices.Concat(questions[len(questions)-1], pending)
	return questions
}

// readSeveral returns nil unless the message asks different questions, each of which stands by itself.
func (r *reader) readSeveral(m *message) (parts []Part) {
	questions := m.questions()
	if len(questions) < 2 || m.pasted != "" {
		return nil
	}
	each, families, anySure := *m, map[string]bool{}, false
	for i, clause := range questions[:min(len(questions), 2*mostAnswers)] {
		each.terms = clause
		each.recall(r.language())
		if i > 0 {
			each.carryOver(questions[i-1])
		}
		v := r.weigh(&each)
		best := v.ranked[0]
		anySure = anySure || v.isSure()
		switch {
		case best.declines && !clause.any(func(t *term) bool { return !t.background }): // an error that was pasted, say
			continue
		case clause.any((*term).namesSubject):
		case best.family == smallTalk || best.instead == nil && len(best.asks) == 0:
			continue
		case !v.isSure() && v.share < likely:
			return nil
		}
		// One reply tells both why a job waits and when it starts.
		subject := best.family
		if best.instead == nil && len(best.asks) > 0 {
			subject += " " + strings.Fields(best.asks[0].Command)[0]
		}
		if best.family != "" && families[subject] {
			continue
		}
		families[subject] = true
		for _, part := range r.decide(v, notACommand) {
			if part.Instead != nil || !slices.ContainsFunc(parts, func(p Part) bool { return p.Words == part.Words }) {
				parts = append(parts, part)
			}
			if part.Instead != nil { // "it" is then what is being asked back about
				each.recent = func() []recalledCommand { return nil }
			} else {
				before := each.recent
				each.recent = sync.OnceValue(func() []recalledCommand { return slices.Concat([]recalledCommand{r.recalled(part.Words)}, before()) })
			}
		}
	}
	// A question back goes last, next to its buttons.
	slices.SortStableFunc(parts, func(a, b Part) int { return a.choices() - b.choices() })
	switch {
	case len(parts) < 2 || !anySure:
		return nil
	case len(parts) > mostAnswers:
		rest := question.Fail(question.NotUnderstood, chat.Textf("I answer %d questions at a time. Please ask the rest again.", mostAnswers))
		return append(parts[:mostAnswers], Part{Instead: rest})
	}
	return parts
}

func (p Part) choices() int {
	failure, _ := p.Instead.(question.Failure)
	return len(failure.Choices)
}
