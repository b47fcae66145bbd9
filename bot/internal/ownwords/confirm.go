package ownwords

import (
	"cmp"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
)

// The meanings here change what the bot keeps, so they only ask, and the button's command does it. None has asks,
// which could be offered for a message that was not understood.

func confirming(asked chat.Text, commands ...string) proposal {
	var choices []question.Choice
	for _, command := range commands {
		choices = append(choices, question.Choice{Label: "Yes, " + command, Command: command})
	}
	return proposal{instead: question.AskBack(asked, choices...)}
}

func unsure(asked chat.Text) proposal { return proposal{instead: question.AskBack(asked)} }

// watched takes the job, jobs or nodes that a watch is about, and writes each as a command does.
func (d *draft) watched(command string) (p proposal, found bool) {
	switch {
	case d.says(jobs) && !d.has(jobID, jobName):
		d.tolerateAll()
		return proposal{asks: []question.Choice{{Label: "your jobs", Command: command + " my jobs"}}}, true
	case d.has(jobID, jobName) || d.says(grammar.Job, finished, failed, grammar.Start) && !d.says(grammar.Free):
		q := jobQuestion{label: "job %s", command: command + " job", implied: isUnderWay}
		if d.says(grammar.Start, grammar.Running) && !d.says(finished, failed) {
			q.implied = isWaiting
		}
		p := d.aboutJob(q)
		if p.family == "" {
			p.asks, p.instead = []question.Choice{{Label: "your jobs", Command: command + " my jobs"}}, nil
		}
		return p, true
	}
	return proposal{}, false
}

func confirmingAll(asked func(what string) chat.Text, p proposal) proposal {
	if p.instead != nil {
		return proposal{instead: p.instead}
	}
	var what, commands []string
	for _, ask := range p.asks {
		what, commands = append(what, ask.Label), append(commands, ask.Command)
	}
	return confirming(asked(strings.Join(what, " and ")), commands...)
}

func watch(d *draft) proposal { return d.forChannel(ownWatch(d)) }

func ownWatch(d *draft) proposal {
	if d.says(grammar.Maintenance) && !d.has(node, jobID) {
		d.serve(bindingSenses...)
		return confirming(chat.Textf("Shall I message you when maintenance is near?"), "watch maintenance within 24h")
	}
	if p, found := d.watched("watch"); found {
		return confirmingAll(func(what string) chat.Text {
			return chat.Textf("Shall I message you at the start and the end of %s, and near the time limit?", what)
		}, p)
	}
	if d.names(node) && !d.says(grammar.Free, grammar.GPU, grammar.Idle) && !d.has(gpuType, number, user) {
		named := d.take(node).written(" ")
		return confirming(chat.Textf("Shall I message you when %s goes down or comes back?", named), "watch node "+named)
	}
	if recent := d.recent(); !d.any((*term).namesSubject) && !d.has(number, size) && len(recent) > 0 && recent[0].terms.says(grammar.Fit, grammar.Free) {
		d = newDraft(&message{terms: recent[0].terms, recent: d.recent}) // tell me when there are
	}
	r := d.takeRequest()
	if d.says(grammar.Down, grammar.Drained) && d.says(grammar.Node, nodes) {
		return confirming(chat.Textf("Shall I message you when a node goes down?"), "watch nodes down")
	}
	if r.gpus == 0 && r.nodes == 0 && len(r.amounts) == 0 && (d.says(grammar.Free, grammar.Idle) || d.has(user)) && (d.has(node) || d.says(grammar.Node, nodes)) {
		r.nodes, r.amounts = 1, []string{"exclusive"}
	}
	if r.gpus+r.nodes+len(r.amounts) > 0 || d.pasted != "" {
		d.tolerate(options, user)
		var choices []question.Choice
		for _, place := range d.takePlaces() {
			words := sentence("watch", r.words(ram), place)
			choices = append(choices, question.Choice{Label: "Yes, " + words, Command: words + d.pasted})
		}
		return proposal{instead: question.AskBack(chat.Textf("Shall I message you when there is room for %s?", cmp.Or(r.words(ram), "that")), choices...)}
	}
	return unsure(chat.Textf("What shall I look out for? I can watch free GPUs, a job, all your jobs or a node."))
}

func unwatch(d *draft) proposal {
	if p, found := d.watched("unwatch"); found {
		return confirmingAll(func(what string) chat.Text { return chat.Textf("Shall I stop watching %s?", what) }, p)
	}
	if numbers := d.take(number); len(numbers) == 1 && d.says(grammar.Watch) && !d.has(gpuType) && !d.says(grammar.GPU) {
		return confirming(chat.Textf("Shall I end watch %d?", numbers[0].Number), "unwatch "+numbers[0].Text)
	}
	list := question.Choice{Label: "What am I watching?", Command: "watches"}
	if d.has(gpuType, node) || d.says(grammar.GPU) {
		d.tolerateAll()
		return proposal{instead: question.AskBack(chat.Textf("Which watch? End one by its number, as in `unwatch 3`."), list)}
	}
	return proposal{instead: question.AskBack(chat.Textf("Shall I end all your watches?"), question.Choice{Label: "Yes, end them all", Command: "unwatch all"}, list)}
}

func watches(d *draft) proposal {
	d.tolerateAll()
	return asking("What am I watching?", "watches")
}

func alerts(d *draft) proposal {
	if d.hasPhrase("my alerts,i have,i set") {
		return watches(d)
	}
	d.tolerateAll()
	return asking("Which alert rules are there?", "alerts")
}

func mute(d *draft) proposal {
	if d.hasWord("what whats which anything is are list show") && d.hasWord("muted silenced mutes") {
		return alerts(d)
	}
	if named := d.firstNamed(node); d.known.IsNodes(named) && !d.hasWord("unmute unsilence") {
		length := d.take(duration).written(" ")
		d.tolerateAll()
		return confirming(chat.Textf("Shall I silence %s in every rule?", named), sentence("mute node", named, length))
	}
	d.tolerateAll()
	return proposal{instead: question.AskBack(chat.Textf("Which rule? An operator can say `mute RULE 2h`, `mute node NAME 2d`, `mute all` or `unmute`."), alerts(d).asks...)}
}

func link(d *draft) proposal {
	named := d.take(user, oddName)
	if len(named) != 1 || strings.ContainsAny(named[0].Text, " \"'") {
		return unsure(chat.Textf("Which login is yours? Say `i am LOGIN`."))
	}
	return confirming(chat.Textf("Is %.40s your login?", named[0].Text), "i am "+named[0].Text)
}

func whoami(d *draft) proposal {
	d.tolerate(user)
	return asking("Which login do you know me by?", "whoami")
}

func forget(d *draft) proposal {
	d.tolerate(user)
	return confirming(chat.Textf("Shall I forget which login is yours?"), "forget me")
}
