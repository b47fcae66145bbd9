package ownwords

import (
	"strings"

	"slurmbot/bot/internal/grammar"
)

func licenses(d *draft) proposal {
	if d.has(license) && d.any(func(t *term) bool { return t.means(grammar.CPU, grammar.GPU) || t.is(gpuType, size) }) {
		return fit(d)
	}
	named := d.take(license)
	d.tolerateAll()
	if len(named) != 1 {
		return asking("Which licenses are free?", "licenses")
	}
	return asking("Is a license for "+named[0].Text+" free?", "licenses", named[0].written)
}

func myLimits(d *draft) proposal {
	if d.names(jobID) {
		return why(d)
	}
	d.tolerate(gpuType, number, duration, size)
	if other := d.takeOne(user); other != "" && strings.Trim(other, `"`) != d.login() && d.known.IsUser(d.firstNamed(user)) {
		return asking("What are "+d.firstNamed(user)+"'s limits?", "limits user", other)
	}
	narrowed := sentence(led("account", d.takeOne(account)), led("qos", d.takeOne(qos)), led("in", d.takeOne(partition)))
	return asking(sentence("What are my limits", aside(sentence(d.limitAsked(), narrowed)))+"?", "my limits", d.limitAsked(), narrowed)
}

// limitAsked is the kind of limit that is to come first, or "".
func (d *draft) limitAsked() string {
	switch {
	case d.hasWord("budget allocation balance hours units reset refill") && !d.hasPhrase("how long"):
		return "budget"
	case d.hasWord("walltime longest") || d.hasPhrase("how long"):
		return "walltime"
	case d.says(grammar.GPU) || d.has(gpuType):
		return "gpus"
	case d.says(grammar.CPU):
		return "cpus"
	case d.says(grammar.Memory, ram):
		return "memory"
	case d.says(jobs) || d.hasPhrase("job limit,many job"):
		return "jobs"
	case d.says(grammar.Account, grammar.QOS) && !d.says(grammar.Limit) && !d.has(account, qos):
		return "accounts"
	}
	return ""
}

func myPriority(d *draft) proposal {
	if d.has(jobID, jobName) {
		p := d.aboutJob(jobQuestion{"What makes up job %s's priority?", "priority", "", isWaiting})
		p.family = ""
		return p
	}
	d.tolerate(account, duration)
	d.silentOn(others)
	return asking("How is my priority?", "my priority")
}
