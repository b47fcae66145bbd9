package jobs

import (
	"maps"
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/phrase/pending"
	"slurmbot/slurmstate"
)

// addHolders says who holds what the job lacks, and until when.
func (w *wait) addHolders(holders []slurmstate.Holder) {
	if len(holders) == 0 {
		w.add(phrase.JobsCaveat(w.Cluster))
		return
	}
	nodes, lacks, seen := map[string]bool{}, map[slurmstate.Lack]bool{}, map[*slurmstate.Job]bool{}
	for _, h := range holders {
		if !seen[h.Job] {
			w.blockers = append(w.blockers, h.Job)
		}
		nodes[h.Node], lacks[h.Lack], seen[h.Job] = true, true, true
	}
	slices.SortStableFunc(w.blockers, slurmstate.CompareDeadlines)
	last := w.blockers[len(w.blockers)-1]
	who, until := chat.Textf("%s holds", phrase.JobAndOwner(last)), chat.Textf("with no end in sight")
	if others := len(w.blockers) - 1; others > 0 {
		who = chat.Textf("%s and %s hold", phrase.JobAndOwner(last), chat.Count(others, "other"))
	}
	if end := last.Deadline(); !end.IsZero() {
		until = chat.Textf("until %s at the latest", end)
	}
	where := phrase.HostsWithin(slices.Sorted(maps.Keys(nodes)), phrase.HostsInLine)
	w.add(chat.Textf("On %s, %s the %s it lacks %s.", where, who, lackWords(lacks), until))
}

func lackWords(lacks map[slurmstate.Lack]bool) chat.Text {
	return chat.Join([]chat.Text{
		chat.If(lacks[slurmstate.LacksCPUs], chat.Textf("CPUs")),
		chat.If(lacks[slurmstate.LacksGPUs], chat.Textf("GPUs")),
		chat.If(lacks[slurmstate.LacksMemory], chat.Textf("RAM")),
	}, " and ")
}

// addUntying is for a job that -w ties to a node without room, and that would fit elsewhere now.
func (w *wait) addUntying() {
	untied := *w.job
	untied.RequiredNodes = ""
	v := w.Snapshot.FitJob(&untied, w.now)
	if !v.Fits.Or(false) {
		return
	}
	others := slices.DeleteFunc(v.Nodes, func(name string) bool { return name == w.job.RequiredNodes })
	w.add(chat.Textf("It is tied to that node by `-w`; there is room for it on %s.", phrase.HostsWithin(others, phrase.HostsInLine)))
	if w.Outlook == pending.Clears {
		w.Advice = chat.Textf("To untie it: `scontrol update job=%s ReqNodeList=`", w.job.ID)
	}
}
