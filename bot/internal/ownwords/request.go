package ownwords

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// request is the amounts in a message, as `fit` and `watch` take them.
type request struct {
	nodes, gpus, cpus, licenses int
	types                       string
	// amounts holds the rest, and doubtful a size that could be RAM or a GPU's memory.
	amounts, places []string
	doubtful        string
	spread          bool
}

func (r request) words(doubtfulIs grammar.Concept) string {
	if r.doubtful != "" && doubtfulIs == vram {
		r.gpus = max(r.gpus, 1)
	}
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
	r := request{types: d.take(gpuType).written(" or ")}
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
	onlyCPUs := r.cpus > 0 && r.gpus+r.nodes == 0 && !d.says(grammar.Node, grammar.Tasks) && !d.has(node, size, options)
	r.spread = d.says(spread) || d.hasPhrase("over {number}") && d.says(nodes) || onlyCPUs && (d.hasWord("mpi") || d.exceedsEveryNode(r.cpus))
	r.amounts = append(r.amounts, led("account", d.takeOne(account)), led("qos", d.takeOne(qos)), led("reservation", d.takeOne(reservation)))
	if d.has(reservation) {
		d.serve(grammar.Reservation)
	}
	for _, named := range d.take(license) {
		r.amounts = append(r.amounts, "license "+named.written+onlyIf(r.licenses > 1, fmt.Sprint(":", r.licenses)))
	}
	r.amounts = slices.DeleteFunc(r.amounts, func(words string) bool { return words == "" })
	required := d.takeIf(func(t *term) bool { return t.role == node && !t.negated && !d.offersAlternatives() })
	r.places = []string{led("on", required.written(" ")), led("except", d.takeExcepted(gpuType, node, partition).written(", "))}
	return r
}

// offersAlternatives holds where any of the nodes that are named would do: "a hop node", "on hop01 or hop02".
func (d *draft) offersAlternatives() bool {
	return d.any(func(t *term) bool { return t.family && !t.negated }) || d.hasPhrase("{node} or")
}

// exceedsEveryNode reports whether so many CPUs can only be meant for several nodes.
func (d *draft) exceedsEveryNode(cpus int) bool {
	scope := slurmstate.ScopeOf(d.firstNamed(partition), "", nil)
	for _, c := range d.clusters {
		for i := range c.Snapshot.Nodes {
			if n := &c.Snapshot.Nodes[i]; n.CPUs >= cpus && scope.HasNode(n) {
				return false
			}
		}
	}
	return len(d.clusters) > 0
}

// takePlaces returns the words for each partition, or each of a few nodes, that a request is asked of. It has at least "".
func (d *draft) takePlaces() (places []string) {
	for _, named := range d.take(partition) {
		places = append(places, "in "+named.written)
	}
	var hosts []string
	for _, t := range d.terms {
		if t.role == node && !t.negated && d.offersAlternatives() {
			expanded, _ := slurmstate.ExpandHostlist(t.Text) // one that does not expand is left over
			hosts = append(hosts, expanded...)
		}
	}
	if len(places) > 0 || len(hosts) == 0 || len(hosts) > mostAnswers {
		return append(places, "")[:max(1, len(places))]
	}
	d.take(node)
	for _, host := range hosts {
		places = append(places, "on "+d.known.NameWord(host))
	}
	return places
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
	case thing.is(license):
		return once(&r.licenses)
	case thing.means(grammar.Node, nodes) || d.after(i, "gpu").means(nodes) || d.at(i+1).is(gpuType) && d.after(i+1, "gpu").means(nodes):
		return once(&r.nodes)
	case thing.is(gpuType) || thing.means(grammar.GPU):
		anotherType := thing.is(gpuType) && d.before(i, "").among("and plus + &") && r.gpus > 0 // which one request cannot have beside the first
		return per != "per task" && !thing.negated && !anotherType && once(&r.gpus)
	case per == "per node" && thing.means(grammar.CPU):
		r.amounts = append(r.amounts, fmt.Sprint(n, " cpus"))
	default:
		if thing.means(grammar.CPU) && per == "" {
			r.cpus = n
		}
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
	if d.hasPhrase("long can,long may,long am") && !d.says(grammar.Pending) && !d.hasWord("expect") { // how long can i run on 4 gpus
		return myLimits(d)
	}
	amounts := d.has(number, size, duration, options, qos, reservation, license, account) || d.wantsWholeNodes()
	if !amounts && d.asksHowLong() && !d.says(grammar.GPU) && !d.has(gpuType) {
		return d.askedLately()
	}
	if !amounts && !d.asksHowLong() {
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
	if d.has(size) && !d.asksForAmounts() && d.memoryOf(d.index(func(t *term) bool { return t.role == size })) == vram && !d.has(number) {
		return freeGPUs(d) // any one GPU of that size
	}
	d.tolerate(options, oddName, jobName)
	r, places := d.takeRequest(), d.takePlaces()
	ask := func(doubtfulIs grammar.Concept) (asks []question.Choice) {
		for _, place := range places {
			words := sentence(r.words(doubtfulIs), place)
			label, command := "Could %s start now?", "fit"
			if d.asksHowLong() {
				label, command = "How long would %s wait?", "how long for"
			}
			asks = append(asks, question.Choice{Label: fmt.Sprintf(label, cmp.Or(words, "that")), Command: sentence(command, words) + d.pasted})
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
	if d.asksHowLong() {
		return p
	}
	return d.onlyNow(p)
}

// asksHowLong tells "how long would I wait for 4 gpus" from "can I get 4 gpus without waiting".
func (d *draft) asksHowLong() bool {
	return !d.denies(grammar.Pending) && (d.hasWord("eta estimate forecast predict sooner quickest") ||
		d.hasPhrase("how long,how soon,how quickly,how fast,when would,when could,when can,when will,when does,the wait,wait time,waiting time,queue time,"+
			"wait for,wait long,to wait,must wait,expected wait,time to,what wait,much time"))
}

// askedLately answers "and how long would that wait" for the request that was last tried.
func (d *draft) askedLately() proposal {
	for _, last := range d.recent() {
		if request, tried := strings.CutPrefix(last.words, "fit "); tried {
			return asking("How long would that wait?", "how long for", request)
		}
	}
	return d.inEachPartition("How long are the waits", "waits")
}
