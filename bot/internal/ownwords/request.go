package ownwords

import (
	"cmp"
	"fmt"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// asksForAmounts reports whether there is more to a wish for GPUs than any one that is free.
func (d *draft) asksForAmounts() bool {
	for i, t := range d.terms {
		switch {
		case t.role == options, t.role == duration && !d.isMoment(&t) && d.after(i, "").word != "ago",
			t.role == number && d.counted(i) != nil && (t.Number > 1 || d.counted(i).means(grammar.CPU)),
			t.role == size && d.memoryOf(i) == ram:
			return true
		}
	}
	return false
}

// isMoment tells the "in 2 hours" of a start from a job's length.
func (d *draft) isMoment(t *term) bool {
	at := d.index(func(other *term) bool { return other.Token == t.Token })
	return d.before(at, "the about like around").among("in within at by until before after")
}

// memoryOf says whose memory a size is: ram, vram, or "" where it could be either.
func (d *draft) memoryOf(i int) grammar.Concept {
	const linking = "with having has have of atleast min minimum least over above around about like that which is are a an the say " +
		"need needs want and memory mem free available x"
	isGPU := func(t *term) bool { return t.is(gpuType) || t.means(grammar.GPU) }
	t, next, label := &d.terms[i], d.after(i, "of atleast free"), d.before(i, "of atleast is be over above around about min minimum")
	if t.ends != 0 {
		next = &term{}
	}
	unit := d.after(i, "of memory mem per each on a the every")
	switch usual := slurmstate.IsUsualGPUSize(t.Memory); {
	case next.means(ram, vram):
		return next.sense
	case label.means(ram, vram) && label.ends == 0 && !d.before(i, "of ram vram").is(size):
		return label.sense
	case t.Memory > slurmstate.CommonLargestGPU || !d.any(func(t *term) bool { return isGPU(t) }) || d.perUnit(i) == "per cpu":
		return ram
	case isGPU(next) || unit.among("card") || isGPU(d.at(i-1)) && d.at(i-1).ends == 0 && !next.means(grammar.Memory) && usual:
		return vram
	case !isGPU(d.before(i, linking)) && !isGPU(unit) && d.says(grammar.CPU, grammar.Node, nodes):
		return ram
	case d.says(grammar.CPU) && (next.means(grammar.Memory) || !usual):
		return ram
	case usual && (!d.names(gpuType) || d.says(grammar.AtLeast) || d.perUnit(i) != "") || !d.has(number, duration):
		return vram
	}
	return ""
}

// perUnit reads the "per gpu" or "each" that follows an amount.
func (d *draft) perUnit(i int) string {
	at := i + 1
	for d.at(at).among("of memory mem ram vram cpu cpus core cores threads gpu gpus tasks ranks mpi on for") || d.at(at).is(gpuType) {
		at++
	}
	if !d.at(at).means(each) || d.at(at-1).ends != 0 {
		return ""
	}
	unit := d.after(at, "mpi")
	for before := i - 1; before >= 0 && (d.terms[at].ends != 0 || unitWords[unit.sense] == "" && !unit.is(gpuType)); before-- {
		if counted := d.counted(before); d.terms[before].role == number && counted != nil { // 4 tasks with 8 cores each
			unit = counted
			break
		}
	}
	if unit.is(gpuType) {
		return "per gpu"
	}
	return led("per", unitWords[unit.sense])
}

var unitWords = map[grammar.Concept]string{grammar.GPU: "gpu", grammar.CPU: "cpu", grammar.Tasks: "task", grammar.Node: "node", nodes: "node"}

// request is the amounts in a message, as `fit` and `watch` take them.
type request struct {
	nodes, gpus int
	types       string
	// amounts holds the rest, and doubtful a size that could be RAM or a GPU's memory.
	amounts, places []string
	doubtful        string
	spread          bool
}

func (r request) words(doubtfulIs grammar.Concept) string {
	count := func(n int, what string) string { return onlyIf(n > 0, fmt.Sprint(n, " ", what)) }
	gpus := count(r.gpus, cmp.Or(r.types, "gpu"+onlyIf(r.gpus > 1, "s")))
	nodes, spread := count(r.nodes, "node"+onlyIf(r.nodes > 1, "s")), ""
	switch {
	case r.spread && r.nodes > 1:
		nodes, spread = "", "across "+nodes
	case r.spread && r.nodes == 0:
		spread = "any nodes"
	}
	return sentence(nodes, gpus, sentence(r.amounts...), onlyIf(r.doubtful != "", r.doubtful+" "+string(doubtfulIs)), spread, sentence(r.places...))
}

func (d *draft) takeRequest() request {
	r := request{types: d.take(gpuType).written(" or "), spread: d.says(spread) || d.hasPhrase("over {number}") && d.says(nodes) ||
		d.hasWord("mpi") && d.says(grammar.CPU) && !d.says(grammar.Tasks, grammar.Node, nodes)}
	length := false
	for i, t := range d.terms {
		switch {
		case t.background && d.isAskedOtherwise(i):
			d.placed[i] = true
		case t.role == number:
			d.placed[i] = d.addCount(&r, i)
		case t.role == size:
			d.placed[i] = true
			per := d.perUnit(i)
			if per == "per task" && !d.says(grammar.CPU) { // which then has one CPU
				per = "per cpu"
			}
			r.addSize(t.Text, d.memoryOf(i), per)
		case t.role == duration && d.isMoment(&t):
			d.placed[i] = true // as onlyNow tells of it
		case t.role == duration && (!length || d.before(i, "and").is(duration)) && d.at(i+1).word != "ago":
			d.placed[i], length, r.amounts = true, true, append(r.amounts, t.Text)
		}
	}
	wantsGPU := r.types != "" || d.any(func(t *term) bool { return t.means(grammar.GPU, vram) && !t.negated })
	if r.gpus == 0 && wantsGPU && d.pasted == "" {
		r.gpus = 1
	}
	if d.wantsWholeNodes() {
		r.nodes, r.amounts = max(r.nodes, 1), append(r.amounts, "exclusive")
	}
	if r.nodes == 0 && d.says(grammar.Tasks) && (d.hasPhrase("single node,same node,a node") && !r.spread) {
		r.nodes = 1
	}
	for _, f := range d.take(feature) {
		r.amounts = append(r.amounts, "feature "+terms{f}.written(""))
	}
	r.places = []string{led("on", d.take(node).written(" ")), led("except", d.takeExcepted(gpuType, node, partition).written(", "))}
	return r
}

// isAskedOtherwise holds for the "one gpu" of "it is slow on one gpu, could I get 4 gpus".
func (d *draft) isAskedOtherwise(i int) bool {
	for at, t := range d.terms {
		if !t.background && t.is(number, duration) && t.role == d.terms[i].role && d.unitOf(at) == d.unitOf(i) {
			return true
		}
	}
	return false
}

func (d *draft) wantsWholeNodes() bool {
	for i, t := range d.terms {
		isNode := func(t *term) bool { return t.means(grammar.Node, nodes) }
		if t.means(grammar.Exclusive) && !t.negated && (t.among("exclusive exclusively") || isNode(d.at(i+1)) || isNode(d.at(i+2))) {
			return true
		}
	}
	return d.hasPhrase("to myself,for myself")
}

// addCount reports false for a number that counts nothing, or counts a thing once more.
func (d *draft) addCount(r *request, i int) bool {
	n, thing := d.terms[i].Number, d.counted(i)
	if previous := d.before(i, "x of"); thing == nil && (previous.is(gpuType) || unitWords[previous.sense] != "") && d.terms[i-1].ends == 0 {
		thing = previous // gpus: 4
	} else if thing == nil && (d.names(gpuType) || d.says(grammar.GPU)) && d.before(i, "only just about like atleast").among("need want get grab have take use there") {
		thing = &term{sense: grammar.GPU} // any h100s? i need 4
	}
	once := func(count *int) bool {
		*count = cmp.Or(*count, n)
		return *count == n && n > 0
	}
	switch per := d.perUnit(i); {
	case thing == nil:
		return d.at(i - 1).among("at by") // the time of day
	case thing.means(jobs):
		return false
	case thing.means(grammar.Node, nodes) || d.after(i, "gpu").means(nodes) || d.at(i+1).is(gpuType) && d.after(i+1, "gpu").means(nodes):
		return once(&r.nodes)
	case thing.is(gpuType) || thing.means(grammar.GPU):
		return per != "per task" && !thing.negated && once(&r.gpus)
	case per == "per node" && thing.means(grammar.CPU):
		r.amounts = append(r.amounts, fmt.Sprint(n, " cpus"))
	default:
		r.amounts = append(r.amounts, sentence(fmt.Sprint(n), unitWords[thing.sense]+onlyIf(n != 1, "s"), per))
	}
	return true
}

func (r *request) addSize(text string, whose grammar.Concept, per string) {
	switch {
	case whose == "" && r.doubtful == "":
		r.doubtful = text
	case whose == vram || per == "per node":
		r.amounts = append(r.amounts, text+" "+string(whose))
	default:
		r.amounts = append(r.amounts, sentence(text, "ram", per))
	}
}

func fit(d *draft) proposal {
	if !d.has(number, size, duration, options) && !d.wantsWholeNodes() {
		if d.says(grammar.CPU, grammar.Memory, ram) && !d.says(grammar.GPU) && !d.has(gpuType) {
			return freeCPUs(d)
		}
		if d.says(grammar.GPU) || d.has(gpuType, partition, node) {
			return freeGPUs(d)
		}
		p := freeGPUs(d)
		p.instead = question.AskBack(chat.Textf("What does the job need? Paste its script, or say it like `fit 2 gpus 8h`."), p.asks...)
		return p
	}
	d.tolerate(options, oddName, jobName)
	r, places := d.takeRequest(), d.take(partition)
	ask := func(doubtfulIs grammar.Concept) (asks []question.Choice) {
		for i := range max(1, len(places)) {
			words := sentence(r.words(doubtfulIs), led("in", places[min(i, len(places)):min(i+1, len(places))].written("")))
			asks = append(asks, question.Choice{Label: "Could " + cmp.Or(words, "that") + " start now?", Command: sentence("fit", words) + d.pasted})
		}
		return asks
	}
	p := proposal{asks: ask(ram)}
	switch {
	case r.words(ram) == "" && d.pasted == "":
		return proposal{}
	case r.nodes > 1 && r.gpus > r.nodes && !r.spread && !d.says(each) && d.hasPhrase("on {number}") && len(p.asks) == 1:
		inEach := question.Choice{Label: fmt.Sprint(r.gpus, " on each node"), Command: p.asks[0].Command}
		r.spread = true
		p.instead = question.AskBack(chat.Textf("Is that %d GPUs in all, or on each node?", r.gpus),
			question.Choice{Label: fmt.Sprint(r.gpus, " in all"), Command: ask(ram)[0].Command}, inEach)
	case r.doubtful != "":
		p.instead = question.AskBack(chat.Textf("Is %s each GPU's memory, or RAM?", r.doubtful),
			question.Choice{Label: r.doubtful + " on each GPU", Command: ask(vram)[0].Command},
			question.Choice{Label: r.doubtful + " of RAM", Command: p.asks[0].Command})
	}
	return d.onlyNow(p)
}
