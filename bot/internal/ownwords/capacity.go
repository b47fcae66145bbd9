package ownwords

import (
	"cmp"
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

const smallestGPU slurmstate.MiB = 8 << 10

func freeGPUs(d *draft) proposal {
	switch {
	case d.names(node):
		return oneNode(d)
	case d.asksForAmounts():
		return fit(d)
	case d.denies(grammar.GPU) && !d.says(grammar.GPU) && !d.has(gpuType) && d.hasWord("needed need want required except"):
		return freeCPUs(d)
	case d.says(busy, grammar.Using) && !d.says(grammar.Free, grammar.No) && !d.has(gpuType, partition) && d.hasWord("many percent percentage fraction % share"):
		return asking("How many GPUs are in use?", "status")
	case d.names(partition) && !d.says(grammar.GPU, vram) && !d.has(gpuType, size) && !d.partitionsHaveGPUs():
		return partitions(d)
	case d.says(finished) && d.says(grammar.When) && !d.says(grammar.Free), d.hasPhrase("next gpu,next {type},next card"):
		return d.endingSoonest()
	}
	d.takeIf(func(t *term) bool { return t.role == number && t.Number == 1 })
	d.bindQualifiers(grammar.GPU)
	memory := ""
	d.takeIf(func(t *term) bool {
		return t.role == size && t.background && (t.Memory < smallestGPU || d.hasWord("bigger larger"))
	})
	if at := d.index(func(t *term) bool {
		return t.role == size && (!t.background || d.hasWord("need needs want require requires"))
	}); at >= 0 {
		d.placed[at], memory = true, led("with", d.terms[at].Text+" vram")
	} else if d.hasWord("bigger larger better biggest largest") && !d.hasWord("number") || d.says(grammar.AtLeast) && d.has(gpuType) {
		memory = "vram"
	}
	types, excepted := d.take(gpuType, feature).written(" or "), d.takeExcepted(gpuType, node, partition, feature).written(", ")
	words := []string{memory, led("except", excepted)}
	p := d.inEachPartition(sentence("Which", types, "GPUs are free", aside(sentence(words...))), "free gpus", types, sentence(words...))
	if d.has(size) && d.says(grammar.AtMost) {
		p.instead = question.AskBack(chat.Textf("I can look for GPUs with at least so much memory, but not with at most."),
			question.Choice{Label: "How much memory do the GPUs have?", Command: "free gpus vram"})
	}
	return d.onlyNow(p)
}

// onlyNow says so where a question about the present is asked of another time.
func (d *draft) onlyNow(p proposal) proposal {
	atOtherTime := d.any(func(t *term) bool { return !t.background && (t.means(later) || t.role == duration && d.isMoment(t)) })
	if atOtherTime && !d.hasWord("now rn currently atm deadline due paper") && p.instead == nil {
		p.instead = question.AskBack(chat.Textf("I can tell how things stand now, but not at another time."),
			append(slices.Clone(p.asks), question.Choice{Label: "Is anything reserved?", Command: "reservations"})...)
	}
	return p
}

func gpuMemory(d *draft) proposal {
	switch {
	case d.names(node):
		return oneNode(d)
	case d.has(size) && (d.says(grammar.Free, grammar.AtLeast) || !d.has(gpuType)),
		d.names(gpuType) && !d.known.IsGPUType(d.firstNamed(gpuType)) && !d.known.IsFeature(d.firstNamed(gpuType)): // which says that there is none
		return freeGPUs(d)
	}
	d.tolerate(size, number)
	types := d.takeIf(func(t *term) bool { return t.role == gpuType && (!t.negated || d.hasWord("than")) }).written(" or ")
	return d.inEachPartition(sentence("How much memory do the", types, "GPUs have"), "free gpus", types, "vram")
}

func freeCPUs(d *draft) proposal {
	switch {
	case d.names(node):
		return oneNode(d)
	case d.has(number, size):
		return fit(d)
	case d.has(feature) || d.hasPhrase("gpu nodes,gpu node,gpu machines") && !d.denies(grammar.GPU) && !d.names(partition):
		kind, rest := d.takeNodeFilter()
		return d.inEachPartition(sentence("What is free on the nodes", aside(rest)), kind, "nodes", rest)
	case d.meansCPUNodes():
		return d.inEachPartition("What is free on the nodes without GPUs", "nodes except gpus")
	}
	p := d.inEachPartition("How many CPUs are free", "free cpus")
	if d.says(grammar.Memory, ram) && !d.says(grammar.CPU) {
		d.placed = make([]bool, len(d.terms))
		p = d.inEachPartition("How much RAM is free", "free memory")
	}
	return d.onlyNow(p)
}

func strandedGPUs(d *draft) proposal {
	if d.names(node) {
		return oneNode(d)
	}
	d.tolerate(number)
	gpus := d.takeOne(gpuType)
	return d.inEachPartition(sentence("Why can idle", gpus, "GPUs not be used"), "stranded gpus", gpus)
}

func status(d *draft) proposal {
	switch {
	case d.names(node):
		return oneNode(d)
	case d.names(partition):
		return partitions(d)
	case d.names(gpuType):
		return freeGPUs(d)
	}
	d.serve(grammar.Maintenance)
	d.takeIf(func(t *term) bool { return t.background })
	p := asking("How busy is the cluster?", "status")
	p.family = "overview"
	return p
}

func summary(d *draft) proposal {
	d.tolerate(duration)
	d.takeIf(func(t *term) bool { return t.period == "last night" }) // it covers 24 hours
	d.silentOnPeriod()
	p := asking("Give me the summary", "summary")
	p.family = "overview"
	return p
}

func partitions(d *draft) proposal {
	switch {
	case d.has(number, size) && d.asksForAmounts() || d.has(duration) && (d.says(grammar.GPU) || d.has(gpuType) || d.names(partition) && d.hasWord("now start rn")):
		return fit(d)
	case d.names(gpuType) && d.names(partition) && !d.says(grammar.Limit) && !d.hasPhrase("how long"):
		return freeGPUs(d)
	case d.names(node):
		return oneNode(d)
	}
	d.tolerate(duration, number, size, user, account)
	if d.hasPhrase("which jobs,what jobs,any jobs,whose jobs") {
		d.silentOn(jobs)
	}
	gpus := led("type", d.takeOne(gpuType))
	limit := onlyIf(d.says(grammar.Limit) || d.has(duration) || d.hasPhrase("how long,max time,maximum time"), "limit")
	name := ""
	if named := d.take(partition); len(named) == 1 && !d.hasWord("difference compare versus vs other others") {
		name = named[0].written
	}
	switch {
	case gpus != "" && name == "":
		return asking("Which partitions have "+d.firstNamed(gpuType)+" GPUs?", "partitions", limit, gpus)
	case limit != "":
		return asking(sentence("What is the time limit", cmp.Or(led("of", name), "of each partition"))+"?", "partitions limit", led("in", name))
	case name != "":
		return asking("How is partition "+name+"?", "partition", name)
	}
	return asking("Which partitions are there?", "partitions")
}

func reservations(d *draft) proposal {
	if d.says(grammar.Using) && !d.says(grammar.Reservation, grammar.Reserved) && !d.hasWord("booked book reserve") {
		return top(d)
	}
	d.tolerateAll()
	p := asking("What is reserved?", "reservations")
	p.family = "reservations"
	return p
}

func maintenance(d *draft) proposal {
	if d.has(jobID, jobName) || d.hasPhrase("my job") {
		return job(d)
	}
	if d.has(duration) && d.has(node, partition) && d.says(grammar.Job) { // is there time for it before
		d.serve(bindingSenses...)
		return fit(d)
	}
	if d.names(node) { // whose answer tells of its maintenance
		return oneNode(d)
	}
	d.tolerate(node, gpuType, partition, duration, number)
	d.serve(bindingSenses...)
	p := asking("Is maintenance planned?", "maintenance")
	if d.hasPhrase("my jobs") {
		return proposal{asks: append(p.asks, question.Choice{Label: "When do my jobs end?", Command: "my jobs"})}
	}
	p.family = "reservations"
	return p
}

func top(d *draft) proposal {
	switch {
	case d.names(node):
		return oneNode(d)
	case d.names(jobID):
		return job(d)
	case d.says(finished, remaining) || d.hasPhrase("until when,till when"):
		return d.endingSoonest()
	case d.says(grammar.Pending) && d.has(gpuType), d.names(jobName):
		return queue(d)
	case d.says(earlier) || d.period() != "" && !d.hasWord("today tonight morning afternoon evening"):
		return usage(d)
	}
	d.tolerate(user, account)
	d.takeIf(func(t *term) bool { return t.role == number && (t.background || !d.says(jobs)) })
	d.silentOn(grammar.Memory, ram, failed, grammar.Down)
	accounts := d.ownAccounts()
	if d.names(account) {
		accounts = []string{d.firstNamed(account)}
	}
	switch {
	case len(accounts) > 0 && d.says(grammar.Who) && d.hasPhrase("in {account},from {account},in my,in our"):
		var each proposal
		for _, name := range accounts {
			each.asks = append(each.asks, newDraft(d.message).ranking("Who in "+name+" has", "account "+d.known.NameWord(name)).asks...)
		}
		d.take(gpuType, partition)
		return each
	case d.says(grammar.Account):
		return d.ranking("Which account has", "accounts")
	}
	return d.ranking("Who has", "")
}

func (d *draft) ranking(who, by string) proposal {
	if (d.says(grammar.CPU, nodes) || d.names(partition) && !d.partitionsHaveGPUs()) && !d.says(grammar.GPU) && !d.names(gpuType) {
		return d.inEachPartition(who+" the CPUs", "top cpus", by)
	}
	place := led("in", d.takeOne(partition))
	return d.forEach(gpuType, func(name string) proposal {
		return asking(sentence(who, "the", name, "GPUs", place)+"?", "top gpus", name, by, place)
	})
}

// ownAccounts lists those that the asker's latest jobs are charged to.
func (d *draft) ownAccounts() (names []string) {
	for _, c := range d.clusters {
		for _, job := range newest(jobsOf(c, c.Login)) {
			if job.Account != "" && !slices.Contains(names, job.Account) {
				names = append(names, job.Account)
			}
		}
	}
	return names
}

// endingSoonest tells who holds something, and until when.
func (d *draft) endingSoonest() proposal {
	gpus := cmp.Or(led("type", d.takeOne(gpuType)), onlyIf(d.says(grammar.GPU), "with gpus"))
	return d.inEachPartition(sentence("Which jobs end first", aside(gpus)), "running jobs", gpus, "by end")
}

func (d *draft) partitionsHaveGPUs() bool {
	checked := map[string]bool{}
	return !d.any(func(t *term) bool {
		again := checked[t.Text]
		checked[t.Text] = true
		return t.role == partition && !t.negated && !again && !d.hasGPUs(t.Text)
	})
}

func (d *draft) hasGPUs(partition string) bool {
	scope := slurmstate.ScopeOf(partition, "", nil)
	return slices.ContainsFunc(d.clusters, func(c facts.Cluster) bool {
		for i := range c.Snapshot.Nodes {
			if n := &c.Snapshot.Nodes[i]; len(n.GPUs) > 0 && scope.HasNode(n) {
				return true
			}
		}
		return false
	})
}
