package ownwords

import (
	"cmp"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
)

func usage(d *draft) proposal {
	if d.names(jobID) {
		return efficiency(d)
	}
	period, by := d.period(), led("by", d.grouping())
	place := led("in", d.takeOne(partition))
	d.tolerate(gpuType, node, number, qos)
	ask := func(my, of string) proposal {
		return asking(sentence("How many hours", cmp.Or(onlyIf(my != "", "did I use"), "were used"), aside(sentence(of, place, period, by)))+"?",
			my, "usage", of, place, period, by)
	}
	compares := d.says(grammar.Who, others, grammar.Top) || d.hasWord("than versus vs compare compared everyone everybody")
	switch named := d.take(user, account); {
	case d.speaksOfOwnGroup():
		return d.inOwnGroup(func(name string) proposal { return ask("", led("account", name)) })
	case len(named) == 1 && named[0].role == account:
		return ask("", "account "+named[0].written)
	case len(named) > 1 || len(named) == 1 && compares:
		by = cmp.Or(by, onlyIf(named[0].role == account, "by account"))
	case len(named) == 1: // a name that the queue lacks may be either to history
		return ask("", sentence(onlyIf(d.known.IsUser(named[0].Text), "user"), named[0].written))
	case (!compares || d.hasWord("compare")) && (d.hasPhrase("did i,have i,i used,i use,i spent,i burn,i burned,am i") || d.says(grammar.Mine) && !d.hasWord("our") &&
		!d.hasPhrase("my advisor,my pi,my boss,my supervisor,my report,my slides,my talk")):
		return ask("my", "")
	}
	return ask("", "")
}

// grouping is what a report on use is to be divided by, or "".
func (d *draft) grouping() string {
	divides := func(senses ...grammar.Concept) bool {
		for i, t := range d.terms {
			if t.means(senses...) && (d.before(i, "the all our different gpu").among("by per each every which what across over between") || strings.HasSuffix(t.word, "s")) {
				return true
			}
		}
		return false
	}
	switch {
	case d.says(grammar.Who) || divides(grammar.User) || d.hasWord("person people member members"):
		return "user"
	case divides(grammar.Account):
		return "account"
	case divides(grammar.Partition):
		return "partition"
	case d.says(grammar.QOS) || d.has(qos):
		return "qos"
	case d.says(grammar.Type) || d.has(gpuType):
		return "type"
	case divides(grammar.Node, nodes) || d.has(node):
		return "node"
	}
	return ""
}

func chart(d *draft) proposal {
	what, label := "gpus", "the use of GPUs"
	switch named := d.takeOne(gpuType); {
	case d.hasWord("wait waits waited waiting") || d.hasPhrase("queue time,queue times"):
		what, label = sentence("waits", named, led("in", d.takeOne(partition))), sentence("the waits", led("for", named))
	case named != "":
		what, label = named, "the use of "+named
	case d.says(grammar.CPU) && !d.says(grammar.GPU):
		what, label = "cpus", "the use of CPUs"
	}
	period := d.period()
	return asking(sentence("Chart", label, aside(period)), "chart", what, period)
}

func jobLog(d *draft) proposal {
	p := d.aboutJob(jobQuestion{"Where is job %s's log?", "job", "log", d.stateImplied()})
	if p.instead == nil && d.hasWord("tail lines line print printed read paste say says written warnings contents cat") && !d.hasWord("where which path") {
		line := chat.Textf("I can't help with what is in a log, as I never open one. I can tell where it is.")
		p.instead = question.Fail(question.NotUnderstood, line).Offering(p.asks...)
	}
	p.family = onlyIf(p.family != "", "log of "+p.family)
	return p
}

// stateImplied is the state that a question about any job takes it to be in, or nil.
func (d *draft) stateImplied() *jobState {
	if d.says(failed) && !d.hasWord("error errors") {
		return hasFailed
	}
	return nil
}

func efficiency(d *draft) proposal {
	switch {
	case d.says(grammar.GPU, vram) && !d.says(grammar.CPU, ram):
		return gpuUse(d)
	case d.hasPhrase("requested by,requested for,allocated to") && !d.hasWord("used use versus vs"):
		return where(d)
	}
	return d.aboutJob(jobQuestion{"How much of its CPUs and memory did job %s use?", "job", "efficiency", hasEnded})
}

func waits(d *draft) proposal {
	if d.asksForAmounts() {
		return fit(d)
	}
	if d.has(jobID, jobName) {
		return why(d)
	}
	gpus, places := d.take(gpuType), d.take(partition)
	gpu, place := onlyIf(len(gpus) == 1, gpus.written("")), onlyIf(len(places) == 1, "in "+places.written(""))
	return asking(sentence("How long are the waits", led("for", gpu), place)+"?", "waits", gpu, place)
}
