package ownwords

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
)

const (
	// sure is the share of the weight from which the best proposal is answered, and not asked about.
	sure = 0.82
	// likely is enough for a confirmation, and for one of a message's several questions to be asked about.
	likely = 0.55
	// plausible is the least chance that the scorer itself must give it, however badly the others place the names.
	plausible = 0.2
	// considered is the least chance at which a meaning is worked out at all.
	considered = 0.004
	// worthOffering is the least chance of a question that is offered where none has to be.
	worthOffering = 0.05
	// unplacedCost is what a name or an amount that a meaning cannot place leaves of its weight.
	unplacedCost = 0.15
	// mostChoices is how many questions are offered.
	mostChoices = 3
	// mostAnswers is how many questions one message may ask.
	mostAnswers = 3
)

// narrowMeanings are those that nobody asks without a word of their own, whatever the rest of a sentence suggests.
var narrowMeanings = strings.Fields("reservations maintenance stranded summary usage chart processes log licenses my-priority alerts watches down")

// weighed is a proposal with the weight of all the meanings that come to it.
type weighed struct {
	proposal
	chance, weight float64
	leftOver       terms
}

func (w *weighed) sameAs(other *weighed) bool {
	if w.family != "" || other.family != "" {
		return w.family == other.family
	}
	return fmt.Sprint(w.asks, w.instead) == fmt.Sprint(other.asks, other.instead)
}

// verdict is the proposals for a message, the best first.
type verdict struct {
	ranked []weighed
	// share is the best one's part of the weight.
	share float64
	// unknowns counts those of its words that the examples lack. With no others, the chances say nothing.
	unknowns, words int
	// mayNameJob is set where it could be about a job, whose name only the queue knows.
	mayNameJob bool
	// twist is set where the best one would answer something else.
	twist     *twist
	twistedBy *term
}

func (l *language) weigh(m *message) (v verdict) {
	var all []weighed
	for at, chance := range l.chances(m.terms) {
		if chance < considered {
			continue
		}
		d := newDraft(m)
		w := weighed{proposal: meanings[at].propose(d), chance: chance, weight: chance}
		w.leftOver = d.leftOver()
		isSign := func(t *term) bool {
			return l.hallmarks[at][stem(t.key())] || t.period != "" && meanings[at].name == "usage"
		}
		if slices.Contains(narrowMeanings, meanings[at].name) && !m.any(isSign) {
			w.weight *= unplacedCost
			w.doubtful = true
		}
		for range w.leftOver {
			w.weight *= unplacedCost
		}
		w.narrowTo(m.at(m.index(func(t *term) bool { return t.role == cluster && !t.negated })).Text)
		all = append(all, w)
	}
	byWeight := func(a, b weighed) int { return cmp.Compare(b.weight, a.weight) }
	slices.SortStableFunc(all, byWeight)
	total := 0.0
	for _, w := range all {
		total += w.weight
		if at := slices.IndexFunc(v.ranked, func(r weighed) bool { return r.sameAs(&w) }); at >= 0 {
			v.ranked[at].chance, v.ranked[at].weight = v.ranked[at].chance+w.chance, v.ranked[at].weight+w.weight
		} else {
			v.ranked = append(v.ranked, w)
		}
	}
	slices.SortStableFunc(v.ranked, byWeight)
	unknowns := slices.DeleteFunc(slices.Clone(m.terms), func(t term) bool { return t.role != "" || l.isEveryday(t.word) })
	v.mayNameJob = m.has(oddName) || m.says(grammar.Mine) || m.searchedJobs && v.ranked[0].chance < 1-worthOffering
	v.share, v.unknowns, v.words = v.ranked[0].weight/total, len(unknowns), len(m.terms)
	return v
}

// chances lets the clause that asks count for more than the background around it.
func (l *language) chances(ts terms) []float64 {
	if len(ts) == 1 && ts[0].is(gpuType, node, jobID, jobName, partition, account) { // a name alone
		chances := make([]float64, len(meanings))
		chances[meaningCalled("follow-up")] = 1
		return chances
	}
	chances := l.scorer().Score(l.features(ts))
	if ts.has(options) { // which are there to be judged, unless they are to be watched or submitted
		watch, change := meaningCalled("watch"), meaningCalled("change")
		kept := make([]float64, len(meanings))
		kept[watch], kept[change], kept[meaningCalled("fit")] = chances[watch], chances[change], 1-chances[watch]-chances[change]
		return kept
	}
	asking := slices.DeleteFunc(slices.Clone(ts), func(t term) bool { return t.background })
	if len(asking) == len(ts) || len(asking) < 3 {
		return chances
	}
	total := 0.0
	for i, chance := range l.scorer().Score(l.features(asking)) {
		chances[i] = math.Pow(chances[i]*chance, 0.6) // a little over their mean, as two opinions that agree are surer than one
		total += chances[i]
	}
	for i := range chances {
		chances[i] /= total
	}
	return chances
}

// narrowTo makes all that is answered or offered about one cluster.
func (p *proposal) narrowTo(cluster string) {
	p.asks = question.OnCluster(p.asks, cluster)
	if failure, is := p.instead.(question.Failure); is {
		p.instead = failure.Instead(question.OnCluster(failure.Choices, cluster)...)
	}
}

// isSure reports whether the best proposal can be given without asking.
func (v verdict) isSure() bool {
	best := v.ranked[0]
	least := sure
	if best.isConfirmation() { // which is a question in any case
		least = likely
	}
	switch {
	case v.unknowns == v.words || best.doubtful || v.twist != nil || v.share < least || best.chance < plausible || len(best.leftOver) > 0:
		return false
	case best.instead != nil:
		return true
	}
	// A few strange words can change a short question, but hardly one about a job or a node that it names.
	strange := v.unknowns*3 >= v.words && (best.family == "" || best.family == smallTalk)
	return !strange && len(best.asks) > 0 && len(best.asks) <= mostAnswers
}

var usualQuestions = []question.Choice{
	{Label: "Which GPUs are free?", Command: "free gpus"}, {Label: "Which jobs do I have?", Command: "my jobs"}, {Label: "What can I ask?", Command: "help"},
}

// choices returns the likeliest questions that the bot can answer.
func (v verdict) choices(least int, usable func(question.Choice) bool) (choices []question.Choice) {
	add := func(offered []question.Choice, most int) {
		for _, choice := range offered {
			again := slices.ContainsFunc(choices, func(c question.Choice) bool { return c.Command == choice.Command || c.Label == choice.Label })
			if len(choices) < most && !again && usable(choice) {
				choices = append(choices, choice)
			}
		}
	}
	for _, w := range v.ranked {
		if v.unknowns < v.words && (least > 0 || w.chance > worthOffering) {
			add(w.asks, mostChoices)
		}
		if v.twist != nil {
			add(v.twist.nearer, mostChoices)
		}
	}
	add(usualQuestions, least)
	return choices
}

// doubt is the question back, for a message that is not sure.
func (v verdict) doubt() chat.Text {
	switch best := v.ranked[0]; {
	case len(best.asks) > mostAnswers:
		return chat.Textf("I answer %d questions at a time. Which first?", mostAnswers)
	case v.twist != nil:
		return v.twist.says(v.twistedBy.Text)
	case len(best.leftOver) > 0 && best.leftOver[0].negated:
		return chat.Textf("I cannot leave out “%.40s” there. Do you mean one of these?", best.leftOver[0].Text)
	case len(best.leftOver) > 0 && best.leftOver[0].role != options:
		return unplaced(best.leftOver[0].Text)
	case best.family == declined:
		return chat.Textf("I only read Slurm's GPUs, nodes and jobs, and change nothing. Do you mean one of these?")
	}
	return chat.Textf("I am not sure what you are asking. Do you mean one of these?")
}
