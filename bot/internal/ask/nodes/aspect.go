package nodes

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// Aspect is one thing that can be asked about a node.
type Aspect string

// The aspects.
const (
	AboutRAM      Aspect = "memory"
	AboutCPUs     Aspect = "cpus"
	AboutGPUs     Aspect = "gpus"
	AboutJobs     Aspect = "jobs"
	AboutFeatures Aspect = "features"
)

var aspects = map[grammar.Concept]Aspect{
	grammar.Memory: AboutRAM, grammar.CPU: AboutCPUs, grammar.GPU: AboutGPUs, grammar.Job: AboutJobs, grammar.Feature: AboutFeatures,
}

// size is what nodes are ranked by, and 0 for an aspect that ranks none.
func (a Aspect) size(n pickedNode) int64 {
	switch a {
	case AboutRAM:
		return int64(n.Memory)
	case AboutCPUs:
		return int64(n.CPUs)
	}
	return 0
}

// of tells the aspect, to follow "hop01 has".
func (a Aspect) of(n pickedNode) chat.Text {
	switch a {
	case AboutRAM:
		return ramWords(n)
	case AboutCPUs:
		return phrase.WithAside(chat.Textf("%d of %d CPUs free", n.free.FreeCPUs, n.CPUs), phrase.CountedParts(
			[]int{n.AllocatedCPUs, n.IdleCPUs() - n.free.FreeCPUs}, chat.Textf("used"), n.outOfReach()))
	case AboutGPUs:
		return gpuWords(n)
	case AboutJobs:
		return jobWords(n)
	}
	return featureWords(n.Node)
}

// outOfReach follows a count of what is idle and not free.
func (n pickedNode) outOfReach() chat.Text {
	why := map[slurmstate.Obstacle]chat.Text{
		slurmstate.OutOfService:  chat.Textf("the node is %s", phrase.NodeStateWords(n.Node)),
		slurmstate.NoPartitionUp: chat.Textf("no partition of the node takes jobs"),
		slurmstate.InReservation: chat.Textf("the node is reserved"),
		slurmstate.HeldForUser:   chat.Textf("the node is kept for those already on it"),
		slurmstate.NoCPUsLeft:    chat.Textf("no CPUs are left"),
		slurmstate.NoMemoryLeft:  chat.Textf("no RAM is left"),
	}[n.free.Obstacle]
	if why == nil {
		return chat.Textf("idle but set aside")
	}
	return chat.Textf("idle but out of reach, as %s", why)
}

// gpuWords writes "0 of 8 v100 free (4 used, 4 idle but out of reach, as no CPUs are left)".
func gpuWords(n pickedNode) chat.Text {
	var types []chat.Text
	for _, g := range n.free.GPUs {
		all := phrase.JobGPUs([]slurmstate.GPUCount{{Type: g.Type, Count: g.Total}})
		if g.Unknown > 0 {
			types = append(types, chat.Textf("%s, whose use Slurm does not tell", all))
			continue
		}
		types = append(types, phrase.WithAside(chat.Textf("%d of %s free", g.Free, all),
			phrase.CountedParts([]int{g.Used, g.Reserved, g.Stranded + g.Unavailable}, chat.Textf("used"), chat.Textf("reserved"), n.outOfReach())))
	}
	return chat.Join(types, " and ").Or(chat.Textf("no GPUs"))
}

func ramWords(n pickedNode) chat.Text {
	if !n.free.FreeMemory.Known {
		return chat.Textf("%s of RAM, whose use Slurm does not track", n.Memory)
	}
	idle := n.UnallocatedMemory().Value - n.free.FreeMemory.Value
	free := chat.If(n.free.FreeMemory.Value > 0, chat.Textf("%s", n.free.FreeMemory.Value)).Or(chat.Textf("0"))
	return phrase.WithAside(chat.Textf("%s of %s RAM free", free, n.Memory),
		chat.If(idle > 0, chat.Textf("%s %s", idle, n.outOfReach())))
}

// jobWords counts only what is sure: the list of jobs may be partial.
func jobWords(n pickedNode) chat.Text {
	tenants, whole := n.tenants(), n.cluster.Snapshot.Queue.Whole()
	var users []string
	for _, t := range tenants {
		if t.Job.Label() != "" {
			users = append(users, t.Job.User)
		}
	}
	var owners chat.Text
	if len(users) > 0 && len(users) == len(tenants) {
		slices.Sort(users)
		owners = phrase.Listed(slices.Compact(users))
	}
	jobs := chat.Count(len(tenants), "job")
	if len(tenants) == 0 {
		jobs = chat.Textf("no jobs")
	}
	return phrase.WithAside(chat.Textf("%s%s", jobs, chat.If(!whole, chat.Textf(" that I can see"))), owners)
}

func featureWords(node *slurmstate.Node) chat.Text {
	if len(node.Features) == 0 {
		return chat.Textf("no features")
	}
	return chat.Textf("%s %s", chat.Plural(len(node.Features), "feature", "features"), phrase.Shortened(strings.Join(node.Features, ", "), 200))
}
