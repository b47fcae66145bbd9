package ownwords

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
)

func oneNode(d *draft) proposal {
	ownersJob := d.hasPhrase("my job,{user} job,{name} job,{user} {name},my {name}") && !d.says(grammar.Who, others) && !d.hasWord("other")
	if ownersJob && d.names(node) && (d.hasPhrase("job on,job running") || d.says(finished, remaining)) {
		return job(d)
	}
	if d.offersAlternatives() && d.hasPhrase("i get,i run,i have,i take") && d.asksForAmounts() {
		return fit(d)
	}
	named := d.take(node).written(" ")
	if named == "" && !d.has(node) {
		named = d.lastNamed(node).written(" ")
	}
	if named == "" {
		p := asking("Which nodes are there?", "nodes")
		p.instead = question.AskBack(chat.Textf("Which node? Give its name."), p.asks[0], question.Choice{Label: "Which nodes are idle?", Command: "idle nodes"})
		return p
	}
	d.tolerate(gpuType, partition, user, account, feature, number, duration, size, oddName)
	d.serve(bindingSenses...)
	var facts []string
	for _, fact := range []struct {
		word  string
		asked bool
	}{
		{"jobs", d.says(grammar.Who, grammar.Job, jobs) || d.hasPhrase("running on") || d.says(grammar.When, finished) || d.has(user) || d.hasPhrase("how long")},
		{"gpus", d.says(grammar.GPU, vram) || d.has(gpuType)},
		{"memory", d.says(grammar.Memory, ram)},
		{"cpus", d.says(grammar.CPU)},
		{"features", d.says(grammar.Feature) || d.has(feature)},
	} {
		if fact.asked {
			facts = append(facts, fact.word)
		}
	}
	if d.says(grammar.Down, grammar.Drained, grammar.Up) || d.hasWord("fixed repaired back") { // the node's state comes first
		facts = nil
	}
	if slices.Contains(facts, "jobs") && (d.says(grammar.When, finished) || d.hasPhrase("how long")) {
		facts = facts[:1] // which says when they end
	} else if len(facts) != 1 {
		facts = nil
	}
	p := asking("What is "+named+" doing?", "node", named, sentence(facts...))
	p.family = "node " + named
	return p
}

func (d *draft) meansCPUNodes() bool {
	return d.says(grammar.Node, nodes) && (d.denies(grammar.GPU) && !d.has(gpuType) ||
		!d.says(grammar.GPU) && !d.names(partition) && d.hasPhrase("cpu nodes,cpu only,cpu node,cpu machines"))
}

// takeNodeFilter writes what narrows a list of nodes, before and after the word for them.
func (d *draft) takeNodeFilter() (kind, rest string) {
	d.bindQualifiers(nodes)
	kind = d.take(gpuType).written(" or ")
	if kind == "" && d.says(grammar.GPU) && !d.says(vram) && !d.hasPhrase("cpu and,and cpu") {
		kind = "gpu"
	}
	excepted := d.takeExcepted(gpuType, node, partition, feature).written(", ")
	if d.meansCPUNodes() {
		excepted = sentence(excepted+onlyIf(excepted != "", ","), "gpus")
	}
	var bounds []string
	comparison := ">="
	if d.says(grammar.AtMost) {
		comparison = "<="
	}
	for i, t := range d.terms {
		switch {
		case t.role == size && d.memoryOf(i) != ram:
			bounds = append(bounds, t.Text+" vram")
		case t.role == size && d.says(grammar.Free, remaining):
			bounds = append(bounds, sentence("memory", comparison, t.Text))
		case t.role == size:
			bounds = append(bounds, sentence("ram", comparison, t.Text))
		case t.role == number && d.counted(i) != nil && d.counted(i).means(grammar.CPU):
			bounds = append(bounds, sentence("cpus", comparison, fmt.Sprint(t.Number)))
		default:
			continue
		}
		d.placed[i] = true
	}
	return kind, sentence(led("feature", d.takeOne(feature)), led("user", d.takeOne(user)), led("account", d.takeOne(account)),
		sentence(bounds...), led("except", excepted))
}

// nodeStates gives a command's word for each state that a sentence can name.
var nodeStates = []struct {
	senses []grammar.Concept
	word   string
}{
	{[]grammar.Concept{grammar.Idle, grammar.Free}, "idle"}, {[]grammar.Concept{busy}, "in use"}, {[]grammar.Concept{grammar.Mixed}, "mixed"},
	{[]grammar.Concept{grammar.Reserved}, "reserved"}, {[]grammar.Concept{grammar.Up}, "up"},
}

func nodeList(d *draft) proposal {
	switch {
	case d.names(node):
		return oneNode(d)
	case d.names(jobID):
		return where(d)
	case d.says(grammar.Who):
		return top(d)
	case d.says(grammar.Down, grammar.Drained) || d.denies(grammar.Up):
		return nodesDown(d)
	case (d.denies(busy, grammar.Using) || d.says(grammar.Idle)) && !d.denies(grammar.Idle, grammar.Free):
		return idleNodes(d)
	case d.says(grammar.Free) && d.has(number, size) && d.asksForAmounts():
		return fit(d)
	case d.says(grammar.Free) && (d.says(grammar.GPU) || d.names(gpuType)):
		return freeGPUs(d)
	case d.says(grammar.Free) && d.says(grammar.CPU, grammar.Memory, ram) && !d.meansCPUNodes() && !d.has(feature):
		return freeCPUs(d)
	}
	state := onlyIf(d.denies(grammar.Down, grammar.Drained), "up")
	for _, s := range nodeStates {
		if d.says(s.senses...) && (s.word != "idle" || !d.says(grammar.CPU, grammar.Memory, ram) || d.meansCPUNodes()) {
			state = s.word
		}
	}
	kind, rest := d.takeNodeFilter()
	for _, s := range nodeStates[:4] {
		if d.denies(s.senses...) {
			rest = sentence(rest, onlyIf(!d.denies(grammar.GPU), "except"), s.word)
		}
	}
	mine, sorted := d.hasPhrase("my nodes,my jobs,am i,i am,im on,im using") && !d.says(grammar.Top), ""
	if (rest == "" || d.hasPhrase("how much,how many") && !d.has(number, size)) && (d.says(grammar.Top) || d.hasWord("big large fat high much many")) {
		sorted = onlyIf(d.says(grammar.Memory, ram) || d.says(grammar.Top) && !d.says(grammar.CPU, grammar.GPU), "memory") +
			onlyIf(d.says(grammar.CPU) && !d.says(grammar.Memory, ram), "cpus")
	}
	if d.says(grammar.Feature) && !d.has(feature) {
		sorted = "features"
	}
	words := sentence(onlyIf(mine, "my"), kind, "nodes", state, sorted, rest)
	return d.inEachPartition(sentence("Which", kind, "nodes are", cmp.Or(state, onlyIf(mine, "mine"), "there"), aside(rest)), words)
}

func idleNodes(d *draft) proposal {
	switch {
	case d.names(node):
		return oneNode(d)
	case d.names(partition) && !d.says(grammar.Node, nodes): // is debug empty
		return partitions(d)
	case d.denies(grammar.Idle, grammar.Free):
		return nodeList(d)
	case d.any(func(t *term) bool { return t.role == duration || t.role == number && t.Number > 1 }) && !d.says(grammar.AtLeast):
		return fit(d)
	}
	d.takeIf(func(t *term) bool { return t.role == number && t.Number == 1 })
	features := d.take(feature)
	kind, rest := d.takeNodeFilter()
	rest = strings.Replace(rest, "memory ", "ram ", 1) // all of an idle node's can be had, whatever its cache holds
	place := led("in", d.takeOne(partition))
	var all proposal
	for i := range max(1, len(features)) {
		narrowed := sentence(led("feature", features.at(i).written), rest, place)
		all.asks = append(all.asks, asking(sentence("Which", kind, "nodes are idle", aside(narrowed))+"?", "idle", kind, "nodes", narrowed).asks...)
	}
	return d.onlyNow(all)
}

func nodesDown(d *draft) proposal {
	if d.denies(grammar.Down, grammar.Drained) && !d.says(grammar.Down, grammar.Drained) && !d.denies(grammar.Up) {
		return nodeList(d)
	}
	return d.unwell("are down", "problems down")
}

func problems(d *draft) proposal { return d.unwell("have problems", "problems") }

func (d *draft) unwell(label, command string) proposal {
	switch {
	case d.names(node):
		return oneNode(d)
	case d.names(jobID):
		return job(d)
	}
	d.tolerate(number, duration)
	d.serve(grammar.Maintenance)
	kind, rest := d.takeNodeFilter()
	p := d.inEachPartition(sentence("Which", kind, "nodes", label, aside(rest)), command, kind, rest)
	p.family = "unwell"
	return p
}
