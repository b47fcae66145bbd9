package ownwords

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/question"
)

// meaning is one thing that a message can be asking.
type meaning struct {
	// name is that of its files of examples, and kind that of the question which mostly answers it, if any does.
	name, kind string
	propose    func(*draft) proposal
}

var meanings = []meaning{
	{"free-gpus", "free gpus", freeGPUs},
	{"gpu-memory", "free gpus", gpuMemory},
	{"free-cpus", "free cpus", freeCPUs},
	{"stranded", "stranded gpus", strandedGPUs},
	{"fit", "fit", fit},
	{"status", "status", status},
	{"summary", "summary", summary},
	{"partitions", "partitions", partitions},
	{"reservations", "reservations", reservations},
	{"maintenance", "reservations", maintenance},
	{"nodes", "nodes", nodeList},
	{"idle-nodes", "nodes", idleNodes},
	{"down", "problems", nodesDown},
	{"problems", "problems", problems},
	{"node", "node", oneNode},
	{"top", "top", top},
	{"queue", "jobs", queue},
	{"my-jobs", "jobs", myJobs},
	{"job", "job", job},
	{"why", "why", why},
	{"where", "where", where},
	{"processes", "processes", processes},
	{"log", "job", jobLog},
	{"efficiency", "job", efficiency},
	{"gpu-use", "job", gpuUse},
	{"wasted", "wasted gpus", wasted},
	{"waits", "waits", waits},
	{"usage", "usage", usage},
	{"chart", "chart", chart},
	{"licenses", "licenses", licenses},
	{"my-limits", "my limits", myLimits},
	{"my-priority", "my priority", myPriority},
	{"watch", "watch", watch},
	{"unwatch", "unwatch", unwatch},
	{"watches", "watches", watches},
	{"alerts", "alerts", alerts},
	{"mute", "mute", mute},
	{"link", "i am", link},
	{"whoami", "i am", whoami},
	{"forget", "forget me", forget},
	{"help", "help", help},
	{"greeting", "", greeting},
	{"thanks", "", thanks},
	{"change", "", change},
	{"outside", "", outside},
	{"follow-up", "", followUp},
	{"vague", "", vague},
}

func meaningCalled(name string) int {
	return slices.IndexFunc(meanings, func(m meaning) bool { return m.name == name })
}

// proposal is what a message comes to under one meaning.
type proposal struct {
	// asks holds the commands that answer it, each with the whole question that it asks.
	asks []question.Choice
	// instead is said in their place: a remark, or a question back. asks is then the nearest that can be offered.
	instead question.Result
	// family is shared by the proposals whose replies serve for one another, so that there is no need to ask which.
	family string
	// doubtful is set where the words also point elsewhere, so that it is only offered.
	doubtful bool
	// declines is set where instead says that the bot cannot help, which a guess at what it can do should follow.
	declines bool
}

func asking(label string, words ...string) proposal {
	return proposal{asks: []question.Choice{{Label: sentence(label), Command: sentence(words...)}}}
}

// sentence joins the parts that are not empty.
func sentence(parts ...string) string {
	return strings.ReplaceAll(strings.Join(slices.DeleteFunc(slices.Clone(parts), func(p string) bool { return p == "" }), " "), " ?", "?")
}

// led puts a lead in front of words, if there are any.
func led(lead, words string) string {
	if words == "" {
		return ""
	}
	return lead + " " + words
}

// aside sets a command's words apart from the question that they narrow.
func aside(words string) string { return onlyIf(words != "", "("+words+")") }

func onlyIf(holds bool, words string) string {
	if !holds {
		return ""
	}
	return words
}
