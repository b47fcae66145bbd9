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
	need := phrase.JobHolding(w.job.Size)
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
	if w.job.Reason != w.Code {
		w.add(chat.Textf("Slurm says that the nodes it needs are down, drained or kept for a partition of higher priority."))
	}
	w.addOutOfService(w.nodesIn(w.job.RequiredNodes))
	if w.Code == "Resources" || w.job.RequiredNodes != "" {
		w.addHolders()
	}
	w.addUntying()
	w.addPlace()
}

func (w *wait) nodesIn(hostlist string) []*slurmstate.Node {
	names, _ := slurmstate.ExpandHostlist(hostlist) // a list that does not expand names no node
	if len(names) == 0 {
		return nil
	}
	return w.Snapshot.NodesNamed(names)
}

// addPlace counts the jobs that compete for the same partition, leaving out those that are held back by something else.
func (w *wait) addPlace() {
	if !w.Snapshot.Queue.Whole() || strings.Contains(w.job.Partition, ",") {
		return
	}
	ahead, behind := 0, 0
	for _, other := range w.Snapshot.Queue.Waiting() {
		competes := other.Reason == "Priority" || other.Reason == "Resources" || other.Reason == "" || strings.HasPrefix(other.Reason, "Nodes")
		switch {
		case !competes || other.ID == w.job.ID || !other.InPartition(w.job.Partition):
		case outranks(other, w.job):
			ahead += other.Count()
		default:
			behind += other.Count()
		}
	}
	w.place = slurmstate.Some(ahead + 1)
	switch {
	case ahead > 0:
		w.add(chat.Textf("It is number %d of %d in line for partition %s.", ahead+1, ahead+1+behind, w.job.Partition))
	case w.Code == "Priority":
		w.add(chat.Textf("It is first in line for partition %s, so those ahead are in another, or have just started.", w.job.Partition))
	default:
		w.add(chat.Textf("It is first in line for partition %s.", w.job.Partition))
	}
}

// outranks orders jobs as the scheduler does within a partition.
func outranks(a, b *slurmstate.Job) bool {
	switch {
	case a.Priority != b.Priority:
		return a.Priority > b.Priority
	case !a.Submitted.Equal(b.Submitted):
		return a.Submitted.Before(b.Submitted)
	}
	return a.ID.Number < b.ID.Number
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
	maintenance := strings.Contains(w.job.Reason, "maintenance")
	switch {
	case maintenance:
		w.lead, w.Outlook = chat.Textf("waits because it could not finish before maintenance"), pending.Clears
	case len(nodes) > 0 && w.addOutOfService(nodes):
		return
	case len(nodes) == 0 && w.addOutOfService(w.nodesIn(strings.TrimSpace(unavailable))):
		w.add(chat.Textf("Slurm lists those as unavailable, though it may not need them."))
	}
	if r := w.reservationInTheWay(nodes, maintenance); r != nil {
		w.Outlook = pending.Clears
		if !r.Start.After(w.now) {
			w.add(chat.Textf("Reservation %s holds nodes it could use until %s.", r.Name, r.End))
			return
		}
		w.add(chat.Textf("It asks for %s, and reservation %s takes nodes it could use from %s to %s.", w.requestAndTime(), r.Name, r.Start, r.End))
		w.Advice = chat.Textf("With a time limit under %s it could run before that.", r.Start.Sub(w.now))
	} else if !maintenance {
		w.addHolders()
	}
}

// reservationInTheWay finds the first that overlaps the job's time on its required nodes, or else on its partition's.
func (w *wait) reservationInTheWay(required []*slurmstate.Node, maintenance bool) (first *slurmstate.Reservation) {
	wanted := map[string]bool{}
	if len(required) == 0 {
		required = w.suitableNodes()
	}
	for _, node := range required {
		wanted[node.Name] = true
	}
	for i := range w.Snapshot.Reservations {
		r := &w.Snapshot.Reservations[i]
		overlaps := r.End.After(w.now) && r.Start.Sub(w.now) < w.job.TimeLimit.Or(slurmstate.Unlimited)
		if overlaps && r.Name != w.job.Reservation && (!maintenance || r.IsMaintenance()) &&
			(first == nil || r.Start.Before(first.Start)) && slices.ContainsFunc(r.Nodes, func(n string) bool { return wanted[n] }) {
			first = r
		}
	}
	return first
}
