package jobs

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/phrase/pending"
	"slurmbot/slurmstate"
)

// nodeNeed is what a job needs, or still lacks, on one node.
type nodeNeed struct {
	cpus, gpus int
	memory     slurmstate.MiB
	gpuType    string
}

// needOn spreads the request evenly, as the job's record gives only totals.
func (w *wait) needOn(node *slurmstate.Node) nodeNeed {
	size, nodes := w.job.Size, max(1, w.job.Size.Nodes)
	need := nodeNeed{cpus: size.CPUs / nodes, gpus: size.TotalGPUs() / nodes, memory: size.Memory.Value / slurmstate.MiB(nodes)}
	if len(size.GPUs) == 1 {
		need.gpuType = size.GPUs[0].Type
	}
	if w.job.Exclusive {
		need.cpus = max(need.cpus, node.UsableCPUs)
	}
	if node.Memory <= 1 {
		need.memory = 0 // memory is not scheduled here
	}
	return need
}

func (n nodeNeed) met() bool { return n.cpus <= 0 && n.gpus <= 0 && n.memory <= 0 }

func (n nodeNeed) wants(gpuType string) bool { return n.gpuType == "" || n.gpuType == gpuType }

// lackOn is what is left of the need after the node's unallocated resources.
func (n nodeNeed) lackOn(node *slurmstate.Node) nodeNeed {
	n.cpus -= node.IdleCPUs()
	n.memory -= node.UnallocatedMemory().Or(node.Memory)
	for _, g := range node.GPUs {
		if n.wants(g.Type) {
			n.gpus -= g.Total - g.Used.Or(g.Total)
		}
	}
	return n
}

func (n nodeNeed) withinTotalsOf(node *slurmstate.Node) bool {
	for _, g := range node.GPUs {
		if n.wants(g.Type) {
			n.gpus -= g.Total
		}
	}
	return n.cpus <= node.UsableCPUs && n.memory <= node.Memory && n.gpus <= 0
}

// relieve takes off what a job's end would free, and reports whether any of that was lacking.
func (n *nodeNeed) relieve(share *slurmstate.Share) bool {
	gpus := 0
	for _, g := range share.GPUs {
		if n.wants(g.Type) {
			gpus += g.Count
		}
	}
	for _, g := range share.GRES {
		if slurmstate.SharesGPU(g.Name) && (g.Type == "" || n.wants(g.Type)) {
			gpus += max(1, g.Indices.Len())
		}
	}
	helps := n.cpus > 0 && share.CPUs.Value > 0 || n.memory > 0 && share.Memory.Value > 0 || n.gpus > 0 && gpus > 0
	n.cpus, n.memory, n.gpus = n.cpus-share.CPUs.Value, n.memory-share.Memory.Value, n.gpus-gpus
	return helps
}

// suitableNodes lists the nodes of the job's partitions that could hold its share if they were empty.
func (w *wait) suitableNodes() []*slurmstate.Node {
	excluded := map[*slurmstate.Node]bool{}
	for _, node := range w.nodesIn(w.job.ExcludedNodes) {
		excluded[node] = true
	}
	var features []string
	if w.job.Features != "" {
		features = strings.Split(w.job.Features, "&") // any other expression matches no node, so that none is named wrongly
	}
	var nodes []*slurmstate.Node
	for i := range w.Snapshot.Nodes {
		node := &w.Snapshot.Nodes[i]
		if !excluded[node] && w.needOn(node).withinTotalsOf(node) &&
			slices.ContainsFunc(node.Partitions, w.job.InPartition) &&
			!slices.ContainsFunc(features, func(f string) bool { return !slices.Contains(node.Features, f) }) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func openToAll(node *slurmstate.Node) bool {
	return node.State.TakesJobs() && !node.State.Has(slurmstate.NodeReserved) && node.Owner == ""
}

// nodeHolders is the jobs that must end, in that order, before a node has room.
type nodeHolders struct {
	node *slurmstate.Node
	lack nodeNeed
	jobs []*slurmstate.Job
	// enough is false if the jobs that can be seen do not account for what is lacking.
	enough bool
}

func (w *wait) holdersOf(node *slurmstate.Node) nodeHolders {
	h := nodeHolders{node: node, lack: w.needOn(node).lackOn(node)}
	tenants := slices.Clone(w.Snapshot.Queue.On(node.Name))
	slices.SortFunc(tenants, func(a, b slurmstate.Tenant) int { return compareDeadlines(a.Job, b.Job) })
	lack := h.lack
	for _, t := range tenants {
		if !lack.met() && lack.relieve(t.Held()) {
			h.jobs = append(h.jobs, t.Job)
		}
	}
	h.enough = lack.met()
	return h
}

// soonestHolders picks the nodes that the job is tied to or planned on, or else the suitable ones that have room first.
func (w *wait) soonestHolders() []nodeHolders {
	count := max(1, w.job.Size.Nodes)
	nodes := w.nodesIn(w.job.RequiredNodes)
	if planned := w.nodesIn(w.job.PlannedNodes); len(planned) > len(nodes) {
		nodes = planned
	}
	if len(nodes) > 0 {
		count = len(nodes)
	} else if w.job.Reservation == "" {
		nodes = slices.DeleteFunc(w.suitableNodes(), func(n *slurmstate.Node) bool { return !openToAll(n) })
	}
	var all []nodeHolders
	for _, node := range nodes {
		if h := w.holdersOf(node); h.enough {
			all = append(all, h)
		}
	}
	if len(all) < count {
		return nil
	}
	slices.SortStableFunc(all, func(a, b nodeHolders) int {
		if len(a.jobs) == 0 || len(b.jobs) == 0 {
			return min(1, len(a.jobs)) - min(1, len(b.jobs))
		}
		return compareDeadlines(a.jobs[len(a.jobs)-1], b.jobs[len(b.jobs)-1])
	})
	return slices.DeleteFunc(all[:count], func(h nodeHolders) bool { return len(h.jobs) == 0 })
}

// addHolders says who holds what the job lacks, and until when.
func (w *wait) addHolders() {
	holders := w.soonestHolders()
	if len(holders) == 0 {
		w.add(phrase.JobsCaveat(w.Cluster))
		return
	}
	var names []string
	var lack nodeNeed
	seen := map[*slurmstate.Job]bool{}
	for _, h := range holders {
		names = append(names, h.node.Name)
		lack = nodeNeed{cpus: max(lack.cpus, h.lack.cpus), gpus: max(lack.gpus, h.lack.gpus), memory: max(lack.memory, h.lack.memory)}
		for _, job := range h.jobs {
			if !seen[job] {
				seen[job], w.blockers = true, append(w.blockers, job)
			}
		}
	}
	slices.Sort(names)
	last := slices.MaxFunc(w.blockers, compareDeadlines)
	who, until := chat.Textf("%s holds", phrase.JobAndOwner(last)), chat.Textf("with no end in sight")
	if others := len(w.blockers) - 1; others > 0 {
		who = chat.Textf("%s and %s hold", phrase.JobAndOwner(last), chat.Count(others, "other"))
	}
	if end := last.Deadline(); !end.IsZero() {
		until = chat.Textf("until %s at the latest", end)
	}
	w.add(chat.Textf("On %s, %s the %s it lacks %s.", phrase.HostsWithin(names, phrase.HostsInLine), who, lack.words(), until))
}

func (n nodeNeed) words() chat.Text {
	var parts []chat.Text
	if n.cpus > 0 {
		parts = append(parts, chat.Textf("CPUs"))
	}
	if n.gpus > 0 {
		parts = append(parts, chat.Textf("GPUs"))
	}
	if n.memory > 0 {
		parts = append(parts, chat.Textf("memory"))
	}
	return chat.Join(parts, " and ")
}

// addUntying points to a node with room, for a job that -w ties to one without.
func (w *wait) addUntying() {
	if w.job.RequiredNodes == "" || w.job.Size.Nodes > 1 || w.job.Reservation != "" {
		return
	}
	for _, node := range w.suitableNodes() {
		need := w.needOn(node)
		if node.Name == w.job.RequiredNodes || !openToAll(node) || !need.lackOn(node).met() {
			continue
		}
		room := chat.Count(node.IdleCPUs(), "CPU")
		if need.gpus > 0 {
			room = chat.Textf("%s and %s", room, chat.Count(need.gpus-need.lackOn(node).gpus, "GPU"))
		}
		w.add(chat.Textf("It is tied to that node by `-w`; %s has %s free.", node.Name, room))
		if w.Outlook == pending.Clears {
			w.Advice = chat.Textf("To untie it: `scontrol update job=%s ReqNodeList=`", w.job.ID)
		}
		return
	}
}
