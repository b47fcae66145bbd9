package ownwords

import (
	"cmp"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
)

// The families of what is no question.
const (
	smallTalk = "small talk"
	declined  = "declined"
)

// remark is a line that answers what is no question.
type remark struct {
	Message string `json:"message"`
	line    chat.Text
}

func (r remark) Reply(chat.Page) chat.Reply { return chat.Reply{Headline: r.line} }

func remarking(line chat.Text) proposal {
	return proposal{instead: remark{line.Plain(chat.Clock{}), line}, family: smallTalk}
}

func help(*draft) proposal {
	p := asking("What can I ask?", "help")
	p.family = smallTalk
	return p
}

func greeting(*draft) proposal {
	return remarking(chat.Textf("Hello. Ask me about GPUs, nodes or jobs, as in `free gpus` or `my jobs`."))
}

func thanks(d *draft) proposal {
	if !d.any(func(t *term) bool {
		return hasWord("than thx ty ta tysm chee appr grac merc dank obri graz", t.word[:min(4, len(t.word))])
	}) {
		return remarking(chat.Textf("All right. Ask me whenever you like."))
	}
	return remarking(chat.Textf("You're welcome."))
}

func outside(d *draft) proposal {
	d.tolerateAll()
	line := chat.Textf("I can't help with that: I know only Slurm's GPUs, nodes, queue and jobs.")
	return proposal{instead: question.Fail(question.NotUnderstood, line), family: declined, declines: true}
}

func vague(*draft) proposal { return proposal{} }

// change names the command that would make it. Only an id, or a node that Slurm lists, is put into that.
func change(d *draft) proposal {
	id, host := "JOBID", "NODE"
	if d.has(jobID, jobName) || d.says(grammar.Job) {
		if found := d.aboutJob(jobQuestion{label: "%s"}); found.instead == nil && len(found.asks) == 1 && found.family != "" {
			id = found.asks[0].Label
		}
	}
	if named := d.firstNamed(node); d.known.IsNodes(named) {
		host = named
	}
	d.tolerateAll()
	ofNode := d.has(node) || d.says(grammar.Node, nodes) && !d.says(grammar.Job, jobs)
	how := chat.Textf("Use `sbatch`, `scancel` or `scontrol` on the cluster for that.")
	run := func(words ...string) chat.Text { return chat.Textf("On the cluster, run `%s`.", sentence(words...)) }
	admin := func(words ...string) chat.Text { return chat.Textf("An admin can run `%s`.", sentence(words...)) }
	switch {
	case d.hasWord("reserve book"):
		how = admin("scontrol create reservation")
	case ofNode && d.hasWord("undrain resume back online up fix"):
		how = admin("scontrol update nodename="+host, "state=resume")
	case ofNode && d.hasWord("drain offline"):
		how = admin("scontrol update nodename="+host, "state=drain reason=WHY")
	case ofNode && d.hasWord("reboot restart"):
		how = admin("scontrol reboot", host)
	case d.hasWord("cancel scancel kill stop delete remove abort terminate nuke kick"):
		how = run("scancel", cmp.Or(onlyIf(id == "JOBID" && d.says(jobs) && d.says(grammar.Mine), "--me"), id))
	case d.hasWord("release unhold resume unpause"):
		how = run("scontrol release", id)
	case d.hasWord("hold pause suspend") || d.says(held):
		how = run("scontrol hold", id)
	case d.hasWord("requeue restart rerun resubmit retry"):
		how = run("scontrol requeue", id)
	case d.hasWord("extend longer time") || d.says(grammar.Limit):
		how = admin("scontrol update job="+id, "timelimit=TIME")
	case d.hasWord("priority bump front prioritize prioritise"):
		how = admin("scontrol update job="+id, "priority=NUMBER")
	case d.hasWord("move switch") && (d.has(partition) || d.says(grammar.Partition)):
		how = run("scontrol update job="+id, "partition="+cmp.Or(onlyIf(d.known.IsPartition(d.firstNamed(partition)), d.firstNamed(partition)), "NAME"))
	case d.hasWord("submit run launch start sbatch"):
		how = chat.Textf("Submit it with `sbatch` on the cluster. I can tell whether it would start now.")
	}
	line := chat.Textf("I only read Slurm, and never change it. %s", how)
	first := d.index(func(t *term) bool { return !t.background && !t.among(leads) })
	supposes := d.at(first).among("would will does is if should") && !d.at(first+1).among("you u it") || d.at(0).word == "if" && d.hasPhrase("would my,will my,would it,will it,would {job},would {name}")
	return proposal{instead: question.Fail(question.NotUnderstood, line), family: declined, doubtful: supposes}
}
