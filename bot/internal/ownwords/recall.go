package ownwords

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
)

// recalledCommand is one that the person asked before.
type recalledCommand struct {
	words string
	terms terms
	// changes is set if it set a watch or the like, which no follow-up may do again.
	changes bool
}

// lastNamed returns the jobs or the nodes of the latest command that had any.
func (m *message) lastNamed(r role) terms {
	for _, command := range m.recent() {
		if named := slices.DeleteFunc(slices.Clone(command.terms), func(t term) bool { return t.role != r || t.negated }); len(named) > 0 {
			return named
		}
	}
	return nil
}

// lastSubject is the role of what "it" stands for, or "".
func (m *message) lastSubject() role {
	for _, command := range m.recent() {
		if at := command.terms.index(func(t *term) bool { return t.is(jobID, node) && !t.negated }); at >= 0 {
			return command.terms[at].role
		}
	}
	return ""
}

// recall puts the job or the node that was last asked about in the place of "it", "that job" or "that node".
func (m *message) recall(l *language) {
	if m.has(jobID, jobName) || m.has(node) && !m.hasPhrase("it on,it running") {
		return
	}
	for i, t := range m.terms {
		next, meant, length := m.at(i+1), role(""), 1
		switch points := t.among("that this the same"); {
		case points && next.means(grammar.Node) && (t.word != "the" || !m.says(grammar.Job, grammar.Top)) && t.word != "same":
			meant, length = node, 2
		case points && next.means(grammar.Job):
			meant, length = jobID, 2
		case m.says(grammar.Mine, grammar.Cluster, grammar.Job, jobs) || m.has(number, gpuType, user, partition, options):
		case t.among("that this") && next.among("one"):
			meant, length = m.lastSubject(), 2
		case t.among("it its") && !next.among("possible true worth normal just me a") || t.word == "that" && (next.word == "" || t.ends != 0):
			meant = m.lastSubject()
		case t.word == "there" && (next.word == "" || t.ends != 0) && m.lastSubject() == node:
			meant = node
		}
		if meant == "" || meant == node && m.has(node) || t.among("it its") && !l.isAboutOneThing(m.terms, meant) {
			continue
		}
		if named := m.lastNamed(meant); len(named) > 0 {
			for j := range named {
				named[j].recalled, named[j].ends = true, m.terms[i+length-1].ends
			}
			m.terms = slices.Replace(slices.Clone(m.terms), i, i+length, named...)
			return
		}
	}
}

// isAboutOneThing tells the "it" of a job or a node from that of "is it usually quieter on weekends".
func (l *language) isAboutOneThing(ts terms, subject role) bool {
	const least, short = 0.35, 5
	chances, sum := l.chances(ts), 0.0
	for _, name := range strings.Fields("job why where processes log efficiency gpu-use my-priority node down vague follow-up change watch unwatch") {
		sum += chances[meaningCalled(name)]
	}
	return sum >= least || subject == node && chances[meaningCalled("outside")] < least && (len(ts) <= short || ts.hasPhrase("on it,it have,it has"))
}

// followUp asks the last question again with the names and amounts that are new. With no such question, a name asks
// what it does alone.
func followUp(d *draft) proposal {
	if recent := d.recent(); len(d.terms) > 1 && len(recent) > 0 && !recent[0].changes && !strings.Contains(recent[0].words, "\n") {
		if words, fits := d.amend(recent[0]); fits {
			return proposal{asks: []question.Choice{{Label: words, Command: words}}}
		}
		clear(d.placed)
	}
	switch {
	case d.has(jobID, jobName):
		return job(d)
	case d.has(node):
		return oneNode(d)
	case d.asksForAmounts():
		return fit(d)
	case d.has(gpuType):
		return freeGPUs(d)
	case d.has(user, account):
		return queue(d)
	case d.has(partition):
		return partitions(d)
	}
	return proposal{}
}

// amend reports false unless each new name or amount has a place in the command.
func (d *draft) amend(last recalledCommand) (words string, fits bool) {
	parts := strings.Fields(last.words)
	narrowable := last.terms.says(grammar.Free, grammar.Fit, jobs, nodes, grammar.Top, grammar.Partition)
	for i, t := range d.terms {
		if t.role == "" || t.recalled {
			continue
		}
		at, unit := last.placeOf(t.role, d.unitOf(i)), d.unitOf(i)
		gpus := slices.IndexFunc(parts, func(part string) bool { return part == "gpus" || part == "gpu" })
		switch {
		case t.negated:
			return "", false
		case at >= 0:
			parts[at] = t.written
		case t.role == gpuType && gpus > 0 && parts[gpus-1] != "in":
			parts[gpus] = t.written
		case t.role == partition && narrowable:
			parts = append(parts, "in", t.written)
		case (parts[0] == "fit" || parts[0] == "how") && (t.role == duration || t.role == number && unit != "gpu"):
			parts = slices.Insert(parts, max(1, slices.Index(parts, "for")+1), sentence(t.written, onlyIf(t.role == number, unit+"s")))
			return strings.Join(parts, " "), d.placeLast(i)
		default:
			return "", false
		}
		d.placed[i], fits = true, true
	}
	return strings.Join(parts, " "), fits
}

// placeLast places a term, and reports whether no name or amount follows it.
func (d *draft) placeLast(i int) bool {
	d.placed[i] = true
	return !d.terms[i+1:].any(func(t *term) bool { return t.role != "" })
}

// placeOf finds among the command's words the name of that role, or the count of that unit. It is -1 if there is none.
func (c recalledCommand) placeOf(r role, unit string) int {
	words, from := strings.Fields(c.words), 0
	for i, t := range c.terms {
		at := slices.IndexFunc(words[from:], func(word string) bool { return strings.EqualFold(strings.Trim(word, `"`), t.Text) })
		if at < 0 {
			continue
		}
		if from += at + 1; t.role == r && !t.negated && c.terms.unitOf(i) == unit {
			return from - 1
		}
	}
	return -1
}

// namesSubject holds for a term that is enough to make a question of.
func (t *term) namesSubject() bool {
	return t.is(gpuType, node, jobID, jobName, user, partition) || t.means(grammar.GPU, grammar.CPU, grammar.Node, nodes, jobs, grammar.Down,
		grammar.Partition, grammar.Reservation, grammar.Maintenance, grammar.Problems)
}

// carryOver gives a question that names nothing the GPUs of the one before: "who has the a100s, and are any left".
func (m *message) carryOver(previous terms) {
	if m.any(func(t *term) bool { return t.role != "" || t.means(grammar.Job, grammar.Cluster, grammar.Mine) }) {
		return
	}
	bare := !m.any((*term).namesSubject)
	for _, t := range previous {
		if t.recalled = true; bare && (t.is(gpuType) || t.means(grammar.GPU, grammar.CPU)) || t.is(partition) && (bare || m.says(grammar.Who)) {
			m.terms = append(slices.Clip(m.terms), t)
		}
	}
}

func (r *reader) recalled(words string) recalledCommand {
	a := r.command(words)
	command := recalledCommand{words: words, changes: a.changes()}
	if a.err != nil || strings.Contains(words, "\n") {
		return command
	}
	command.terms = r.finder().terms(words)
	for i, t := range command.terms {
		if t.is(number, jobID) && t.Job.Number != 0 && t.Job == a.Request.Needs().Job {
			command.terms[i].role = jobID
		} else if t.role == jobID {
			command.terms[i].role = number
		}
	}
	return command
}
