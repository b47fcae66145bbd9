package ownwords

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
)

// meaning is one thing that a message can be asking.
type meaning struct {
	// name is that of its files of examples, and kind that of the question which mostly answers it, if any does.
	name, kind string
	propose    func(*draft) proposal
}

var meanings = []meaning{
	{"free-gpus", "free gpus", freeGPUs},
	{"gpu-memory", "free gpus", gpuMemory},
	{"free-cpus", "free cpus", freeCPUs},
	{"stranded", "stranded gpus", strandedGPUs},
	{"fit", "fit", fit},
	{"status", "status", status},
	{"summary", "summary", summary},
	{"partitions", "partitions", partitions},
	{"reservations", "reservations", reservations},
	{"maintenance", "reservations", maintenance},
	{"nodes", "nodes", nodeList},
	{"idle-nodes", "nodes", idleNodes},
	{"down", "problems", nodesDown},
	{"problems", "problems", problems},
	{"node", "node", oneNode},
	{"top", "top", top},
	{"queue", "jobs", queue},
	{"my-jobs", "jobs", myJobs},
	{"job", "job", job},
	{"why", "why", why},
	{"where", "where", where},
	{"processes", "processes", processes},
	{"usage", "usage", usage},
	{"chart", "chart", chart},
	{"watch", "watch", watch},
	{"unwatch", "unwatch", unwatch},
	{"watches", "watches", watches},
	{"alerts", "alerts", alerts},
	{"mute", "mute", mute},
	{"link", "i am", link},
	{"whoami", "i am", whoami},
	{"forget", "forget me", forget},
	{"help", "help", help},
	{"greeting", "", greeting},
	{"thanks", "", thanks},
	{"change", "", change},
	{"outside", "", outside},
	{"follow-up", "", followUp},
	{"vague", "", vague},
}

func meaningCalled(name string) int {
	return slices.IndexFunc(meanings, func(m meaning) bool { return m.name == name })
}

// proposal is what a message comes to under one meaning.
type proposal struct {
	// asks holds the commands that answer it, each with the whole question that it asks.
	asks []question.Choice
	// instead is said in their place: a remark, or a question back. asks is then the nearest that can be offered.
	instead question.Result
	// family is shared by the proposals whose replies serve for one another, so that there is no need to ask which.
	family string
	// doubtful is set where the words also point elsewhere, so that it is only offered.
	doubtful bool
	// declines is set where instead says that the bot cannot help, which a guess at what it can do should follow.
	declines bool
}

func asking(label string, words ...string) proposal {
	return proposal{asks: []question.Choice{{Label: sentence(label), Command: sentence(words...)}}}
}

// sentence joins the parts that are not empty.
func sentence(parts ...string) string {
	return strings.ReplaceAll(strings.Join(slices.DeleteFunc(slices.Clone(parts), func(p string) bool { return p == "" }), " "), " ?", "?")
}

// led puts a lead in front of words, if there are any.
func led(lead, words string) string {
	if words == "" {
		return ""
	}
	return lead + " " + words
}

// aside sets a command's words apart from the question that they narrow.
func aside(words string) string { return onlyIf(words != "", "("+words+")") }

func onlyIf(holds bool, words string) string {
	if !holds {
		return ""
	}
	return words
}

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
}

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
		case t.role == jobName && !strings.ContainsAny(t.word, "0123456789_-") && !d.before(i, "").means(grammar.Mine) && !d.at(i-1).is(user): // gromacs
		case t.role == user && !d.known.IsUser(t.Text) && !t.Possessive(): // it may as well be a word that the examples lack
		default:
			left = append(left, t)
		}
	}
	return left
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
