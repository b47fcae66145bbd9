package capacity

import (
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/phrase/limits"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

func (r *fitResult) Reply(chat.Page) chat.Reply {
	reply := chat.Reply{Headline: r.headline()}
	if r.asked.AsksWait && r.wait.Known() {
		reply.Headline = chat.Textf("%s: %s", grammar.FitPhrase(r.asked.Want), r.boundWords())
		reply.Add(chat.If(r.verdict.Stopped(), limits.Sentence(r.stop.obstacle)))
	}
	reply.Add(chat.If(r.asked.Pasted || r.defaultIsShut, r.addPartition))
	if len(r.scripts) > 0 {
		reply.Addf("#SBATCH lines in %.60s could change that; paste the script and I will judge them too.", strings.Join(r.scripts, " "))
	}
	reply.Add(r.asked.Ignored...)
	switch {
	case r.placed():
		reply.Add(r.whereWords())
		reply.Addf("`sbatch %s`", phrase.ShellWords(r.SbatchArgs, r.Unjudged))
	case r.verdict.Stopped() && !r.Never:
		r.addStop(&reply)
	default:
		r.addRefusal(&reply)
	}
	for i, doubt := range r.Doubts {
		if i > 0 || r.placed() { // otherwise the first is the shortage
			reply.Add(doubt.words)
		}
	}
	if options := r.asked.Want.Unjudged; len(options) > 0 {
		reply.Addf("I cannot judge `%s`.", strings.Join(options, " "))
	}
	for i := range r.Others {
		other := &r.Others[i]
		switch options := phrase.ShellWords(other.SbatchArgs); {
		case other.verdict.Stopped() && !other.Never:
			reply.Add(phrase.Labelled(other.Cluster, limits.Sentence(other.stop.obstacle)))
		case !other.placed():
			reply.Add(phrase.Labelled(other.Cluster, other.shortage))
			if other.wait.Known() {
				reply.Addf("There, %s.", other.wait.Bound())
			}
		case len(other.Doubts) > 0:
			reply.Addf("Perhaps on %s: `sbatch %s`", other.Cluster, options)
		default:
			reply.Addf("Also on %s: `sbatch %s`", other.Cluster, options)
		}
	}
	reply.Add(r.sizes, r.absent)
	reply.Add(r.caveats...)
	r.offerRAM(&reply)
	return reply
}

// offerRAM offers the other reading of "1 gpu 40gb", unless the request has its RAM already.
func (r *fitResult) offerRAM(reply *chat.Reply) {
	if want := r.asked.Want; r.asked.MayBeRAM && !want.NamesMemory() {
		want.Memory.PerNode, want.Filter.GPUMemory = want.Filter.GPUMemory, 0
		reply.Offer("I meant RAM", "fit "+grammar.FitWords(want))
	}
}

func (r *fitResult) headline() chat.Text {
	judged := r.asked.Want
	judged.Unjudged = nil
	request := chat.Quote(grammar.FitPhrase(judged))
	where := chat.If(r.asked.Want.Partition == "", phrase.InPartition(r.Partition))
	if r.label != "" {
		where = chat.Textf("%s on %s", where, r.label)
	}
	switch {
	case r.verdict.Stopped() && !r.Never:
		return r.stoppedHeadline(request, where)
	case r.placed() && r.verdict.Fits.Known:
		return chat.Textf("%s: %s fits now%s", chat.If(r.asked.AsksWait, chat.Textf("No wait")).Or(chat.Textf("Yes")), request, where)
	case r.verdict.Doubts&slurmstate.DoubtGPUMemory != 0:
		return chat.Textf("I cannot tell whether %s fits%s", request, where)
	case r.placed() && r.verdict.Doubts == slurmstate.DoubtAskerLimits:
		return chat.Textf("The hardware for %s is free%s", request, where)
	case r.placed() && len(r.Doubts) > 0:
		return chat.Textf("The hardware for %s is free%s, but I cannot tell whether the job would start", request, where)
	case r.placed():
		return chat.Textf("Perhaps: %s fits now%s, but I cannot judge the rest", request, where)
	case r.verdict.Shortage.Lack == slurmstate.LacksKnowledge:
		return chat.Textf("I cannot tell whether %s fits", request)
	case !r.verdict.Fits.Known:
		return chat.Textf("Probably not: %s does not fit, and I cannot judge the rest", request)
	case r.Never && (r.verdict.Spread != nil || r.tooManyForOneNode()):
		return chat.Textf("No: %s can never run on one node", request)
	case r.verdict.Spread != nil:
		return chat.Textf("Not now: %s does not fit on one node", request)
	case r.Never:
		return chat.Textf("No: %s can never run as it is", request)
	}
	return chat.Textf("Not now: %s does not fit", request)
}

func (r *fitResult) whereWords() chat.Text {
	nodes := phrase.HostsWithin(r.verdict.Nodes, phrase.HostsInLine)
	where := chat.Textf("On %s", nodes)
	if r.NodeCount < len(r.Nodes) {
		where = chat.Textf("On any %d of %s", r.NodeCount, nodes)
		switch want := &r.asked.Want; {
		case !want.Spreads() && len(want.RequiredNodes) == 0:
		case want.Nodes > 0:
			where = chat.Textf("On %d of %s", r.NodeCount, nodes)
		default:
			where = chat.Textf("On %d or more of %s", r.NodeCount, nodes)
		}
	}
	if r.verdict.Boots {
		return chat.Textf("%s, after a boot", where)
	}
	return where
}

func (r *fitResult) addRefusal(reply *chat.Reply) {
	reply.Add(chat.If(r.verdict.OnlyUnsized, chat.Textf("Only GPUs of unknown memory could ever serve it, and they may be too small.")))
	reply.Add(phrase.Labelled(r.label, r.shortage))
	r.addSpread(reply)
	switch {
	case r.FreedBy == nil:
	case r.verdict.Earmarked:
		reply.Addf("Running jobs will have freed it by %s at the latest, but Slurm plans to give it to a waiting job.", *r.FreedBy)
	case r.verdict.Shortage.Lack == slurmstate.LacksTime:
		reply.Addf("At this length there is room for it by %s at the latest, unless waiting jobs take it first.", *r.FreedBy)
	default:
		reply.Addf("Running jobs will have freed it by %s at the latest; waiting jobs may take it first.", *r.FreedBy)
	}
	switch r.addWait(reply); {
	case r.hasSooner():
	case r.nearestIsSure:
		reply.Addf("The nearest that fits now: `fit %s`", r.Nearest)
	case r.Nearest != "":
		reply.Addf("The nearest for which the hardware is free: `fit %s`", r.Nearest)
	}
	if !r.Never && !r.verdict.OnlyUnsized && len(r.Unjudged) == 0 && r.verdict.Doubts&slurmstate.DoubtUse == 0 {
		tellMeWhen(reply, r.asked.Want)
	}
	if r.Nearest != "" {
		reply.Offer("Show the nearest", "fit "+r.Nearest)
	}
}

// tooManyForOneNode holds for GPUs alone that no node has so many of, and that several might.
func (r *fitResult) tooManyForOneNode() bool {
	w, short := &r.asked.Want, r.verdict.Shortage
	return short.Lack == slurmstate.LacksGPUs && short.Have > 0 && w.Nodes <= 1 && !w.Spreads() && w.CPUs+len(w.RequiredNodes) == 0
}

func (r *fitResult) addSpread(reply *chat.Reply) {
	if len(r.SpreadArgs) == 0 {
		if r.Never && r.tooManyForOneNode() {
			spread := r.asked.Want
			spread.Nodes, spread.GPUs, spread.TotalGPUs = 0, 0, spread.GPUs
			reply.Offer("On any nodes", "fit "+grammar.FitWords(spread))
		}
		return
	}
	outlook := startWords(r.spread.Fits.Value && len(r.asked.Want.Unjudged) == 0)
	if !r.hasSooner() {
		reply.Addf("Spread over %s, %s%s: `sbatch %s`", chat.Count(r.spread.NodeCount, "node"), outlook,
			chat.If(r.asked.Want.Memory.PerNode > 0, chat.Textf(", with that RAM on each")), phrase.ShellWords(r.SpreadArgs, r.Unjudged))
	}
	reply.Offer("On any nodes", "fit "+grammar.FitWords(*r.verdict.Spread))
}

// Qualify gives the ignored lines to those who read only JSON.
func (r *fitResult) Qualify() (question.Outcome, []chat.Text) {
	return question.Answered, r.asked.Ignored
}
