package capacity

import (
	"cmp"
	"maps"
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

func (r *freeGPUs) Reply(page chat.Page) chat.Reply {
	if r.sizesFirst && len(r.Sizes) > 0 {
		return r.sizesReply(page)
	}
	sum := r.sum()
	reply := chat.Reply{Headline: r.headline(sum)}
	for _, a := range r.Allowances {
		reply.Add(a.details...)
	}
	r.addTable(&reply, page)
	reply.Add(r.typesLine(), r.mostLine(), unsizedLine(r.Unsized), r.absent, r.OutOfReach.line(sum.Free > 0))
	if untold := sum.Unknown - r.unsettled; untold > 0 {
		reply.Addf("Slurm's output does not say whether %s in use. That of `scontrol -a -d show node` does.",
			chat.Plural(untold, "one is", "the unknown ones are"))
	}
	if r.unsettled > 0 {
		reply.Addf("I cannot tell whether a job could get %d that %s idle; `fit` says why.", r.unsettled, chat.Plural(r.unsettled, "is", "are"))
	}
	if len(r.unsure) > 0 {
		reply.Addf("I cannot tell whether %s would admit your job.", phrase.Listed(r.unsure))
	}
	reply.Add(r.rivalsLine(sum.Free > 0), r.slicesLine(), r.sharesLine(), r.preemptibleLine())
	for _, next := range r.NextFree {
		reply.Add(phrase.Labelled(next.label, chat.Textf("By time limits, the next is free by %s at the latest.", next.At)))
	}
	reply.Add(r.caveats...)
	if sum.Free == 0 && sum.Total > sum.Unknown {
		tellMeWhen(&reply, r.oneGPU())
	}
	if len(r.Allowances) > 0 {
		reply.Offer("My limits", "my limits")
	}
	return reply
}

func (r *freeGPUs) sum() (sum slurmstate.GPUClasses) {
	for i := range r.GPUs {
		if r.leads(&r.GPUs[i]) {
			sum.Add(r.GPUs[i].GPUClasses)
		}
	}
	return sum
}

func (r *freeGPUs) headline(sum slurmstate.GPUClasses) chat.Text {
	noun := chat.Plural(sum.Total, "GPU", "GPUs")
	if r.slicesOnly {
		noun = chat.Plural(sum.Total, "MIG slice", "MIG slices")
	}
	if word := r.asked.GPUType; r.otherGRES {
		noun = chat.Quote(word)
	} else if word != "" && word != "mig" || len(r.asked.Filter.OrTypes) > 0 {
		noun = chat.Textf("%s %s", r.asked.Types(), noun)
	}
	noun = chat.Textf("%s%s", noun, r.asked.Narrowing())
	if sum.Total == 0 && len(r.Unsized) > 0 {
		return chat.Textf("I cannot tell whether there are %s", noun)
	}
	switch sum.Total {
	case 0:
		return chat.Textf("There are no %s", noun)
	case sum.Unknown - r.unsettled:
		return chat.Textf("The use of %d %s is unknown", sum.Total, noun)
	}
	parts := []chat.Text{chat.Textf("%d of %d %s %s free now", sum.Free, sum.Total, noun, chat.Plural(sum.Free, "is", "are"))}
	restricted, barred := 0, 0
	for i := range r.Nodes {
		if n := &r.Nodes[i]; n.barred {
			barred += n.count
		} else if n.Restricted {
			restricted += n.count
		}
	}
	parts = append(parts, notForYou(barred, sum.Free))
	if restricted > 0 {
		parts = append(parts, chat.Textf("%d of them not for everyone", restricted))
	}
	if sum.Unknown > 0 {
		parts = append(parts, chat.Textf("%d unknown", sum.Unknown))
	}
	if len(r.Allowances) > 0 && !r.severalClusters {
		parts = append(parts, chat.Textf("but %s", r.Allowances[0].obstacle))
	}
	return chat.Join(parts, ", ")
}

func (r *freeGPUs) addTable(reply *chat.Reply, page chat.Page) {
	type likeness struct {
		gpus   string
		cpus   int
		memory slurmstate.Optional[slurmstate.MiB]
		terms  *wordedTerms
		barred bool
	}
	groups := phrase.GroupNodes(r.Nodes, func(n *freeGPUNode) (string, likeness) {
		return n.Name, likeness{n.likeness, n.CPUs, n.Memory, n.terms, n.barred}
	})
	groups = slices.DeleteFunc(groups, func(g phrase.NodeGroup[freeGPUNode]) bool { return g.First.count == 0 || g.First.barred })
	slices.SortStableFunc(groups, func(a, b phrase.NodeGroup[freeGPUNode]) int {
		return cmp.Or(falseFirst(a.First.Restricted, b.First.Restricted), b.First.count-a.First.count)
	})
	var notes footnotes
	columns := []chat.Column{{}, {Title: "node"}, {Title: "free"}, {Title: "CPUs", Right: true}, {Title: "RAM", Right: true}}
	phrase.AddRows(reply, columns, len(groups), page, func(i int) []chat.Text {
		n, names := groups[i].First, groups[i].Names
		notes.note(n.terms, names)
		return []chat.Text{chat.Quote(n.label), phrase.HostsWithin(names, phrase.HostsInCell), r.freeOn(n), chat.Textf("%d", n.CPUs), memoryCell(n.Memory)}
	})
	notes.addTo(reply)
	if slices.ContainsFunc(groups, func(g phrase.NodeGroup[freeGPUNode]) bool { return len(g.Names) > 1 }) {
		reply.Addf("Rows are for each node.")
	}
}

func (r *freeGPUs) freeOn(n *freeGPUNode) chat.Text {
	return phrase.GPUCounts(r.freeByType(func(g *gpuStock) int {
		if g.Cluster != n.Cluster || !r.leads(g) {
			return 0
		}
		return n.Free[g.Type]
	}))
}

// typesLine gives every type, even one of which none is free, unless the headline has said as much.
func (r *freeGPUs) typesLine() chat.Text {
	var types []slurmstate.TypedGPUs
	for i := range r.GPUs {
		g := &r.GPUs[i]
		switch at := slices.IndexFunc(types, func(t slurmstate.TypedGPUs) bool { return t.Type == g.Type }); {
		case !r.leads(g):
		case at < 0:
			types = append(types, g.TypedGPUs)
		default:
			types[at].Add(g.GPUClasses)
		}
	}
	if len(types) == 0 || len(types) == 1 && types[0].Type == r.asked.GPUType && len(r.asked.Filter.OrTypes) == 0 {
		return nil
	}
	slices.SortStableFunc(types, func(a, b slurmstate.TypedGPUs) int { return falseFirst(a.Type == "", b.Type == "") })
	parts := make([]chat.Text, len(types))
	for i, t := range types {
		parts[i] = chat.Textf("%s %s", typeName(t.Type), freeOfTotal(t.Free, t.Unknown, t.Total))
	}
	return chat.Textf("Free/total: %s", listedTypes(parts))
}

// mostLine passes over the nodes that are not for everyone.
func (r *freeGPUs) mostLine() chat.Text {
	most := 0
	for i := range r.Nodes {
		if !r.Nodes[i].Restricted {
			most = max(most, r.Nodes[i].count)
		}
	}
	return chat.If(most > 0 && len(r.Nodes) > 1, chat.Textf("The most on one node: %d", most))
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// freeByType adds up a count over GPUs by type, and leaves out the types for which it is 0.
func (r *freeGPUs) freeByType(count func(*gpuStock) int) []slurmstate.GPUCount {
	var counts []slurmstate.GPUCount
	for i := range r.GPUs {
		g := &r.GPUs[i]
		at := slices.IndexFunc(counts, func(c slurmstate.GPUCount) bool { return c.Type == g.Type })
		switch n := count(g); {
		case n == 0:
		case at < 0:
			counts = append(counts, slurmstate.GPUCount{Type: g.Type, Count: n})
		default:
			counts[at].Count += n
		}
	}
	return counts
}

func (r *freeGPUs) freeOfKind(mig bool) []slurmstate.GPUCount {
	return r.freeByType(func(g *gpuStock) int {
		if g.MIG != mig {
			return 0
		}
		return g.Free
	})
}

func (r *freeGPUs) rivalsLine(anyFree bool) chat.Text {
	jobs, gpus := 0, 0
	for _, w := range r.Waiting {
		jobs, gpus = jobs+w.Jobs, gpus+w.GPUs
	}
	if jobs == 0 {
		return nil
	}
	line := chat.Textf("%s %s %d of the same kind", chat.Count(jobs, "waiting job"), chat.Plural(jobs, "wants", "want"), gpus)
	if anyFree {
		return chat.Textf("%s, and may start first.", line)
	}
	return chat.Textf("%s.", line)
}

func (r *freeGPUs) slicesLine() chat.Text {
	if r.slicesOnly || !slices.ContainsFunc(r.GPUs, func(g gpuStock) bool { return g.MIG }) {
		return nil
	}
	if free := r.freeOfKind(true); len(free) > 0 {
		return chat.Textf("MIG slices free: %s (see `free mig`)", phrase.GPUCounts(free))
	}
	return chat.Textf("No MIG slices are known to be free.")
}

// addUpSpare gives the amount of a resource, and the nodes that it is on.
func (r *freeGPUs) addUpSpare(spare []spareGRES, name string) (total int, nodes chat.Text) {
	names := map[string][]string{}
	for _, s := range spare {
		if s.Name == name {
			total, names[s.Cluster] = total+int(s.Count), append(names[s.Cluster], s.Node)
		}
	}
	var parts []chat.Text
	for _, cluster := range slices.Sorted(maps.Keys(names)) {
		part := phrase.HostsWithin(slices.Compact(names[cluster]), phrase.HostsInLine)
		if r.severalClusters {
			part = chat.Textf("%s (%s)", part, cluster)
		}
		parts = append(parts, part)
	}
	return total, chat.Join(parts, ", ")
}

func (r *freeGPUs) sharesLine() chat.Text {
	var parts []chat.Text
	if shards, nodes := r.addUpSpare(r.Shares, "shard"); shards > 0 {
		parts = append(parts, chat.Textf("%s on %s", chat.Count(shards, "shard"), nodes))
	}
	if mps, nodes := r.addUpSpare(r.Shares, "mps"); mps > 0 {
		parts = append(parts, chat.Textf("%d MPS on %s", mps, nodes))
	}
	return chat.If(len(parts) > 0, chat.Textf("Free shares of GPUs: %s", chat.Join(parts, "; ")))
}

func (r *freeGPUs) preemptibleLine() chat.Text {
	gpus, nodes := r.addUpSpare(r.Preemptible, "gpu")
	if gpus == 0 {
		return nil
	}
	return chat.Textf("%d in use on %s can be preempted from a partition of a higher tier.", gpus, nodes)
}
