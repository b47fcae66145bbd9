package ownwords

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
)

// gpuUse asks what shows how hard the GPUs work that a job or a node has.
func gpuUse(d *draft) proposal {
	p := d.showingGPUUse()
	if p.instead == nil && d.hasSignOfWork() && !slices.ContainsFunc(d.clusters, func(c facts.Cluster) bool { return c.Snapshot.GPUUse != nil }) {
		line := chat.Textf("I see who holds a GPU, but not how hard it works: that takes `prometheus` in my config.")
		p.instead, p.family = question.Fail(question.Unreadable, line).Offering(p.asks...), ""
	}
	return p
}

// hasSignOfWork tells "is 61 really using its gpus" from "how many gpus is 61 using".
func (d *draft) hasSignOfWork() bool {
	return d.hasWord("actually really hard load loaded saturated saturating idle working computing activity smi nvidia-smi nvtop gpustat efficiency") ||
		d.any(func(t *term) bool { return strings.HasPrefix(t.word, "util") })
}

func (d *draft) showingGPUUse() proposal {
	switch {
	case d.names(node):
		return oneNode(d)
	case d.has(jobID, jobName) || d.says(grammar.Job) || d.hasWord("run") && d.says(grammar.Mine):
		return d.aboutJob(jobQuestion{"How are job %s and its GPUs doing?", "job", "", isRunning})
	case d.speaksOfSelf():
		d.tolerate(gpuType, number)
		return asking("How hard do my jobs' GPUs work?", "my running jobs with gpus")
	}
	return wasted(d)
}

func wasted(d *draft) proposal {
	switch {
	case d.names(node):
		return oneNode(d)
	case d.names(jobID):
		return gpuUse(d)
	case !d.speaksOfHolders():
		return freeGPUs(d) // any gpus sitting unused
	}
	d.tolerate(duration)
	d.takeIf(func(t *term) bool { return t.role == number && (t.Number == 0 || t.background) })
	mine := !d.says(grammar.Who) && !d.hasWord("anyone anybody someone somebody") && (d.hasPhrase("am i,did i,do i,have i,i am") || d.says(grammar.Mine))
	gpus, owner := d.takeOne(gpuType), led("user", d.takeOne(user))
	return d.inEachPartition(sentence("Which", onlyIf(mine, "of my"), gpus, "GPUs are held and idle", aside(owner)), onlyIf(mine, "my"), "wasted gpus", gpus, owner)
}

// speaksOfHolders holds where there is a sign that the GPUs in question belong to some job.
func (d *draft) speaksOfHolders() bool {
	return d.speaksOfSelf() || d.has(user) || d.says(grammar.Who, grammar.Job, jobs, busy, held) || d.any(func(t *term) bool {
		return t.among("anyone anybody someone somebody people whose parked") || slices.ContainsFunc(holdingStems, func(stem string) bool { return strings.HasPrefix(t.word, stem) })
	})
}

var holdingStems = strings.Fields("wast squat hold hog hoard alloc assign util under zombie stale abandon forgot notebook jupyter offender thrown verschw")
