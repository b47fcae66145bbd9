// Package ownwords reads a message in a person's own words, and rewrites it as the commands that answer it. It finds
// what is certain first: names, ids, amounts and negations. Then it weighs the meanings against each other by the
// rest, and asks when they are close. It does no I/O, and the same message always reads the same.
package ownwords

import (
	"strings"
	"sync"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
)

// mostWords bounds a sentence, far above what anyone types.
const mostWords = 120

// Part is one question of a message: a command, or what to say in its place.
type Part struct {
	// Words is the command. Rewritten is set if the person put it otherwise.
	Words     string
	Rewritten bool
	question.Parsed
	Instead question.Result
	// Final is set where knowing the queue's names could not change Instead.
	Final bool
	// SearchedJobs is set where it could also matter which of the asker's jobs have left the queue.
	SearchedJobs bool
}

// Read returns at least one part. The facts must be redacted for the audience, or what a word is taken for would tell
// them more. recent holds the commands that the person asked there in the past few minutes, the last one first.
func Read(questions question.List, text string, given facts.Facts, recent []string) []Part {
	r := reader{questions: questions, clusters: given.Readable(), given: given, recent: recent, language: learnt}
	for _, c := range given.Clusters {
		r.known = append(r.known, c.Cluster)
	}
	parts := r.read(text)
	parts[0].SearchedJobs = r.searchedJobs
	return parts
}

type reader struct {
	questions question.List
	given     facts.Facts
	clusters  []facts.Cluster
	known     grammar.Vocabulary
	recent    []string
	// language is called only when it is needed, as a bare command must not wait for it.
	language       func() *language
	names          *finder
	searchedJobs   bool
	asksEverywhere bool
}

func (r *reader) read(text string) []Part {
	if len(text) > grammar.MaxPasted {
		return []Part{{Instead: r.command(text).refusal(), Final: true}}
	}
	if parts := r.readPaste(text); parts != nil {
		return parts
	}
	text = r.questions.Abridge(text, r.known)
	typed := r.command(text)
	if typed.err != nil && typed.err.TooLong {
		return []Part{{Instead: typed.refusal(), Final: true}}
	}
	if line := explained(text); line != nil && !grammar.HasDigit(text) {
		return []Part{{Instead: remarking(line).instead, Final: true}}
	}
	if r.stands(typed) {
		return []Part{typed.Part}
	}
	if instead := aboutChannel(text); instead != nil {
		return []Part{{Instead: instead, Final: true}}
	}
	r.asksEverywhere = wholeCluster.MatchString(text)
	prose, pasted := r.questions.PartOptions(text, r.known)
	if len(strings.Fields(prose)) > mostWords {
		return []Part{{Instead: question.Fail(question.NotUnderstood, chat.Textf("That is too long for me: a question can have %d words.", mostWords)), Final: true}}
	}
	m := r.message(prose, pasted)
	if len(m.terms) == 0 {
		return []Part{r.command("help").Part}
	}
	if parts := r.readSeveral(m); parts != nil {
		return parts
	}
	m.recall(r.language())
	return r.decide(r.weigh(m), typed)
}

func (r *reader) weigh(m *message) verdict {
	v := r.language().weigh(m)
	r.searchedJobs = r.searchedJobs || m.searchedJobs
	if best := v.ranked[0]; best.instead == nil && len(best.asks) > 0 {
		v.twist, v.twistedBy = r.twisted(m.terms, best.asks[0].Command)
	}
	return v
}

func (r *reader) finder() *finder {
	if r.names == nil {
		r.names = &finder{language: r.language(), clusters: r.clusters, known: r.known, listed: map[string]role{}}
	}
	return r.names
}

func (r *reader) message(prose, pasted string) *message {
	m := &message{terms: r.finder().terms(prose), clusters: r.clusters, known: r.known, pasted: pasted, searches: map[search][]candidate{}}
	if pasted != "" {
		m.terms = append(m.terms, term{role: options, word: "options"})
	}
	m.recent = sync.OnceValue(func() (commands []recalledCommand) {
		for _, words := range r.recent {
			commands = append(commands, r.recalled(words))
		}
		return commands
	})
	return m
}

// decide chooses between the sentence's best meaning, the command that its words also make, and a question back.
func (r *reader) decide(v verdict, typed attempt) []Part {
	best := v.ranked[0]
	if typed.err == nil && (v.twist == nil || typed.changes()) && r.keepsCommand(v, typed) {
		return []Part{typed.Part}
	}
	if stray := typed.strayWord(); stray != "" && v.unknowns > 0 && typed.Terse && !r.isMisplaced(typed) {
		return []Part{{Instead: question.AskBack(chat.Textf("I cannot place “%.40s”. Do you mean one of these?", stray), v.choices(2, r.isOffered)...)}}
	}
	if r.isBotchedCommand(typed) && (!v.isSure() || best.isConfirmation() && strings.ContainsAny(typed.Words, "<>=")) {
		return []Part{{Instead: typed.refusal().Offering(v.choices(0, r.isOffered)...)}}
	}
	if !v.isSure() {
		return []Part{{Instead: question.AskBack(v.doubt(), v.choices(2, r.isOffered)...)}}
	}
	if failure, is := best.instead.(question.Failure); is && best.declines {
		return []Part{{Instead: failure.Offering(v.choices(0, r.isOffered)...), Final: !v.mayNameJob}}
	}
	if best.instead != nil {
		return []Part{{Instead: best.instead, Final: best.family == smallTalk && !v.mayNameJob}}
	}
	return r.commands(commandsOf(best.asks), v.choices(2, r.isOffered))
}

func commandsOf(asks []question.Choice) (commands []string) {
	for _, ask := range asks {
		commands = append(commands, ask.Command)
	}
	return commands
}

// commands reads what a message was rewritten as. One that the grammar refuses says why, and offers the choices.
func (r *reader) commands(commands []string, choices []question.Choice) (parts []Part) {
	for _, words := range commands {
		a := r.beyondChannel(r.command(words))
		switch a.Rewritten = true; {
		case a.err != nil:
			a.Instead = a.refusal().Offering(choices...)
		case a.changes(): // only a name that imitates a command could lead here
			a.Instead = question.AskBack(chat.Textf("I cannot read that name."), choices...)
		}
		parts = append(parts, a.Part)
	}
	return parts
}

func (r *reader) isOffered(choice question.Choice) bool {
	a := r.command(choice.Command)
	return a.err == nil && !a.changes()
}
