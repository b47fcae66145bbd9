package ownwords

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
)

func freeGPUs(d *draft) proposal {
	switch {
	case d.names(node):
		return oneNode(d)
	case d.asksForAmounts():
		return fit(d)
	}
	d.takeIf(func(t *term) bool { return t.role == number && t.Number == 1 })
	memory := ""
	if sizes := d.take(size); len(sizes) > 0 {
		memory = sizes[0].Text + " vram"
	}
	types, excepted := d.take(gpuType, feature).written(" or "), d.takeExcepted(gpuType, node, partition, feature).written(", ")
	words := []string{led("with", memory), led("except", excepted)}
	p := d.inEachPartition(sentence("Which", types, "GPUs are free", sentence(words...)), "free gpus", types, sentence(words...))
	if memory != "" && d.says(grammar.AtMost) {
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
	case d.has(size) && d.says(grammar.Free):
		return freeGPUs(d)
	}
	d.tolerate(size, number)
	types := d.take(gpuType).written(" or ")
	return d.inEachPartition(sentence("How much memory do the", types, "GPUs have"), "free gpus", types, "vram")
}

func freeCPUs(d *draft) proposal {
	switch {
	case d.names(node):
		return oneNode(d)
	case d.has(number, size):
		return fit(d)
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
	p := asking("How busy is the cluster?", "status")
	p.family = "overview"
	return p
}

func summary(d *draft) proposal {
	d.tolerate(duration)
	p := asking("Give me the summary", "summary")
	p.family = "overview"
	return p
}

func partitions(d *draft) proposal {
	d.tolerate(duration, number, size, gpuType, user, account)
	if !d.names(partition) && (d.says(grammar.Limit) || d.has(duration) || d.hasPhrase("how long,max time,maximum time")) {
		return asking("What are the time limits?", "partitions limit")
	}
	return d.forEach(partition, func(name string) proposal {
		if name == "" {
			return asking("Which partitions are there?", "partitions")
		}
		return asking("How is partition "+name+"?", "partition", name)
	})
}

func reservations(d *draft) proposal {
	d.tolerateAll()
	p := asking("What is reserved?", "reservations")
	p.family = "reservations"
	return p
}

func maintenance(d *draft) proposal {
	d.tolerate(node, gpuType, partition, duration, number)
	p := asking("Is maintenance planned?", "maintenance")
	p.family = "reservations"
	return p
}

func top(d *draft) proposal {
	switch {
	case d.names(node):
		return oneNode(d)
	case d.names(jobID):
		return job(d)
	case d.says(earlier) || d.period() != "" && !d.hasWord("today"):
		return usage(d)
	}
	d.tolerate(number, user, account)
	by, who := "", "Who has"
	if d.says(grammar.Account) {
		by, who = "accounts", "Which account has"
	}
	if d.says(grammar.CPU) && !d.says(grammar.GPU) && !d.names(gpuType) {
		return d.inEachPartition(who+" the CPUs", "top", by, "cpus")
	}
	place := led("in", d.takeOne(partition))
	return d.forEach(gpuType, func(name string) proposal {
		return asking(sentence(who, "the", name, "GPUs", place)+"?", "top", by, "gpus", name, place)
	})
}

// period takes a stretch of the past, as a command writes it, or is "".
func (d *draft) period() string {
	for i, t := range d.terms {
		if t.role == duration {
			d.placed[i] = true
			return grammar.DurationWord(t.Length())
		}
	}
	for _, named := range []struct{ words, length string }{
		{"year", "365d"}, {"month monthly", "30d"}, {"week weekly", "7d"}, {"today day daily", "24h"}, {"yesterday", "48h"},
	} {
		if d.hasWord(named.words) {
			return named.length
		}
	}
	return ""
}

func usage(d *draft) proposal {
	by, period := "user", d.period()
	switch {
	case d.says(grammar.Account) || d.has(account):
		by = "account"
	case d.says(grammar.Type) || d.has(gpuType):
		by = "type"
	case d.says(grammar.Node, nodes) || d.has(node):
		by = "node"
	}
	d.tolerate(user, account, gpuType, node, number)
	return asking(sentence("How many hours were used", led("in", period), "by", by)+"?", "usage", period, "by", by)
}

func chart(d *draft) proposal {
	what := "gpus"
	if named := d.takeOne(gpuType); named != "" {
		what = named
	} else if d.says(grammar.CPU) && !d.says(grammar.GPU) {
		what = "cpus"
	}
	period := d.period()
	return asking(sentence("Chart the use of", strings.ToUpper(what[:len(what)-1])+what[len(what)-1:], led("over", period)), "chart", what, period)
}
