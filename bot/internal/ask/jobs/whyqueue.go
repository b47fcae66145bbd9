package jobs

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/phrase/pending"
	"slurmbot/slurmstate"
)

// explainQueue is for the ordinary wait: for resources, or behind other jobs.
func (w *wait) explainQueue() {
	size := w.job.SizeAtStart()
	need := phrase.JobHolding(size)
	switch {
	case w.job.RequiredNodes != "":
		need = chat.Textf("%s on %s", need, hostlistText(w.job.RequiredNodes))
	case w.job.Size.Nodes > 1:
		need = chat.Textf("%s on %d nodes", need, w.job.Size.Nodes)
	}
	if w.Code == "Priority" {
		w.lead = chat.Textf("waits behind jobs of higher priority: it needs %s", need)
	} else {
		w.lead = chat.Textf("waits for resources: it needs %s", need)
	}
	if size.CPUs > w.job.Size.CPUs {
		w.add(chat.Textf("That is %s for each GPU, which `squeue` counts only once it starts.", chat.Count(w.job.Asks.CPUsPerGPU, "CPU")))
	}
	if w.job.Reason != w.Code {
		w.add(chat.Textf("Slurm says that the nodes it needs are down, drained or kept for a partition of higher priority."))
	}
	w.addOutOfService(w.nodesIn(w.job.RequiredNodes))
	if w.Code == "Resources" || w.job.RequiredNodes != "" {
		v := w.Snapshot.FitJob(w.job, w.now)
		w.addHolders(v.Holders)
		if v.Fits == slurmstate.Some(false) && w.job.RequiredNodes != "" && w.job.Size.Nodes <= 1 {
			w.addUntying()
		}
	}
	w.addPlace()
}

func (w *wait) nodesIn(hostlist string) []*slurmstate.Node {
	names, _ := slurmstate.ExpandHostlist(hostlist) // a list that does not expand names no node
	if len(names) == 0 {
		return nil
	}
	return w.Snapshot.NodesNamed(names)
}

func (w *wait) addPlace() {
	ahead, all, known := w.Snapshot.Queue.Place(w.job)
	if !known {
		return
	}
	w.place = slurmstate.Some(ahead + 1)
	switch {
	case ahead > 0:
		w.add(chat.Textf("It is number %d of %d in line for partition %s.", ahead+1, all, w.job.Partition))
	case w.Code == "Priority":
		w.add(chat.Textf("It is first in line for partition %s, so those ahead are in another, or have just started.", w.job.Partition))
	default:
		w.add(chat.Textf("It is first in line for partition %s.", w.job.Partition))
	}
}

// addOutOfService reports whether any of the nodes is, and says what is wrong with the first few.
func (w *wait) addOutOfService(nodes []*slurmstate.Node) bool {
	const mostTold = 3
	out := slices.DeleteFunc(slices.Clone(nodes), func(n *slurmstate.Node) bool { return !n.State.OutOfService() })
	for _, node := range out[:min(len(out), mostTold)] {
		w.add(chat.Textf("%s is %s.", node.Name, phrase.NodeCondition(node)))
	}
	if len(out) > mostTold {
		w.add(chat.Textf("… and %s out of service.", chat.Count(len(out)-mostTold, "more node")))
	}
	if len(out) > 0 && w.job.RequiredNodes != "" {
		w.Outlook = pending.NeedsAction
		w.Advice = chat.Textf("Unless an administrator brings %s back, submit it again without `-w`.", chat.Plural(len(out), "that node", "those nodes"))
	}
	return len(out) > 0
}

func (w *wait) explainUnavailableNodes() {
	nodes := w.nodesIn(w.job.RequiredNodes)
	_, unavailable, _ := strings.Cut(w.job.Reason, "UnavailableNodes:")
	maintenance := w.Class == slurmstate.WaitsForMaintenance
	switch {
	case maintenance:
		w.lead, w.Outlook = chat.Textf("waits because it could not finish before maintenance"), pending.Clears
	case len(nodes) > 0 && w.addOutOfService(nodes):
		return
	case len(nodes) == 0 && w.addOutOfService(w.nodesIn(strings.TrimSpace(unavailable))):
		w.add(chat.Textf("Slurm lists those as unavailable, though it may not need them."))
	}
	v := w.Snapshot.FitJob(w.job, w.now)
	at := slices.IndexFunc(v.Reservations, func(r *slurmstate.Reservation) bool { return !maintenance || r.IsMaintenance() })
	switch {
	case at >= 0 && (maintenance || v.Fits.Known):
		w.addReservation(v.Reservations[at])
	case !maintenance:
		w.addHolders(v.Holders)
	}
}

func (w *wait) addReservation(r *slurmstate.Reservation) {
	w.Outlook = pending.Clears
	if !r.Start.After(w.now) {
		w.add(chat.Textf("Reservation %s holds nodes it could use until %s.", r.Name, r.End))
		return
	}
	w.add(chat.Textf("It asks for %s, and reservation %s takes nodes it could use from %s to %s.", requestAndTime(w.job), r.Name, r.Start, r.End))
	w.Advice = chat.Textf("With a time limit under %s it could run before that.", r.Start.Sub(w.now))
}
