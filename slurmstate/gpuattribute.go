package slurmstate

import (
	"maps"
	"slices"
	"time"
)

// nodeInquiry decides which of a node's series are whose. Slurm's index is not always the exporter's, so a job's label is
// trusted first, then a job that holds all the GPUs, and the index only while nothing contradicts it.
type nodeInquiry struct {
	node    *Node
	view    *exportedNode
	holders []*gpuHolder
	window  GPUWindow
	before  nodeUse

	// held has the exporter's numbers of the GPUs that some job is known to hold. unplaced counts those that are held
	// besides, and hidden those of them that belong to jobs that are not listed.
	held             map[int]bool
	unplaced, hidden int
}

// indicesIn lists the GPUs of which a share has all or a part.
func indicesIn(share *Share) (indices []int) {
	add := func(ranges Ranges) {
		if ranges.Len() <= mostGPUsOnNode {
			indices = append(indices, ranges.Ints()...)
		}
	}
	for _, gpus := range share.GPUs {
		add(gpus.Indices)
	}
	for _, gres := range share.GRES {
		if SharesGPU(gres.Name) {
			add(gres.Indices)
		}
	}
	return indices
}

// labelled lists the GPUs whose series have named the job during its present run.
func (n *nodeInquiry) labelled(job *Job) (indices []int) {
	for index, gpu := range n.view.gpus {
		for id, at := range gpu.jobs {
			if (id == JobID{Number: job.Number} || id.Form != PlainID && id == job.ID) && !at.Before(job.Started) {
				indices = append(indices, index)
				break
			}
		}
	}
	return indices
}

func (n *nodeInquiry) attribute(wholeQueue bool) {
	all, total := slices.Sorted(maps.Keys(n.view.gpus)), n.node.gpuCount()
	sliced := slices.ContainsFunc(n.node.GPUs, func(g NodeGPUs) bool { return isSlice(g.Type) })
	// Slurm numbers each slice, and none of the GPUs that it has not been told of.
	byIndex := !sliced && all[len(all)-1] < total &&
		(len(all) == total || !slices.ContainsFunc(all, func(index int) bool { return n.view.gpus[index].split }))
	for _, h := range n.holders {
		labelled, own := n.labelled(h.job), indicesIn(h.share)
		if len(own) > 0 && slices.ContainsFunc(labelled, func(index int) bool { return !slices.Contains(own, index) }) {
			byIndex = false
		}
		switch {
		case len(h.gpus) == 0:
		case len(labelled) == len(h.gpus):
			h.exported, h.sure = labelled, true
		case len(h.gpus) == total && len(all) <= total && !sliced:
			h.exported, h.sure = all, true
		}
	}
	n.held = map[int]bool{}
	for _, h := range n.holders {
		if own := indicesIn(h.share); !h.sure && byIndex && len(own) >= max(1, len(h.gpus)) {
			h.exported = own
		} else if !h.sure {
			n.unplaced += max(1, len(h.gpus))
		}
		for _, index := range h.exported {
			n.held[index] = true
		}
	}
	n.countUnlisted(wholeQueue)
}

// countUnlisted allows for the GPUs that the node has in use beyond the listed jobs'. If the list is whole, they were
// given out after it was read, and explain no work in the window.
func (n *nodeInquiry) countUnlisted(wholeQueue bool) {
	beyond := -len(n.held) - n.unplaced
	for _, gpus := range n.node.GPUs {
		if beyond += gpus.Used.Value; !gpus.Used.Known && !wholeQueue {
			n.unplaced += gpus.Total
		}
	}
	if n.unplaced += max(0, beyond); !wholeQueue {
		n.hidden = max(0, beyond)
	}
}

// judge enters the verdicts on the holders' GPUs. vacated is when a job last left the node.
func (n *nodeInquiry) judge(vacated time.Time) (now nodeUse) {
	now.tenures = n.tenures()
	settled := n.unplaced == 0 && !n.node.State.Has(NodeCompleting)
	// Work on a GPU that no job is known to have held may be an ended job's, or that of one whose index is wrong.
	var unowned []time.Time
	for _, index := range slices.Sorted(maps.Keys(n.view.gpus)) {
		gpu := n.view.gpus[index]
		if gpu.split {
			continue
		}
		if gpu.size > 0 {
			now.sizes = append(now.sizes, gpu.size)
		}
		tenures, freed := slices.DeleteFunc(slices.Clone(now.tenures), func(t tenure) bool { return t.index != index }), vacated
		for _, t := range tenures {
			freed = later(freed, t.to)
		}
		stray := settled && !n.held[index] && gpu.worksSince(freed.Add(lingering))
		if stray {
			now.strays = append(now.strays, index)
		}
		if stray || slices.Contains(n.before.unexplained, index) && !gpu.lastWorkOutside(nil, n.window).IsZero() {
			now.unexplained, unowned = append(now.unexplained, index), append(unowned, n.window.End)
		} else if at := gpu.lastWorkOutside(tenures, n.window); !at.IsZero() {
			unowned = append(unowned, at)
		}
	}
	for _, h := range n.holders {
		if h.sure || len(now.strays) == 0 {
			inItsTime := slices.DeleteFunc(slices.Clone(unowned), h.job.Started.After)
			n.judgeHolder(h, h.sure || len(inItsTime) <= n.hidden)
		}
	}
	return now
}

// tenures adds the present ones to those that earlier reads saw. One that was open then has ended since, or is among these.
func (n *nodeInquiry) tenures() (all []tenure) {
	end := n.window.End
	for _, h := range n.holders {
		for _, index := range h.exported {
			all = append(all, tenure{index, h.job.Started, end, true})
		}
	}
	present := len(all)
	for _, t := range n.before.tenures {
		if slices.ContainsFunc(all[:present], func(p tenure) bool { return p.index == t.index && p.from.Equal(t.from) }) {
			continue
		}
		if t.open {
			t.to, t.open = t.to.Add(min(end.Sub(t.to), slowestScrape)), false
		}
		if t.to.Add(lingering).After(n.window.Start()) {
			all = append(all, t)
		}
	}
	return all
}

// judgeHolder keeps only the verdicts of work unless it is trusted, as those can wrong nobody.
func (n *nodeInquiry) judgeHolder(h *gpuHolder, trusted bool) {
	// A GPU goes by Slurm's index. Where the exporter's differ, they are paired in order.
	spare := slices.DeleteFunc(slices.Sorted(slices.Values(h.exported)), func(index int) bool {
		return slices.ContainsFunc(h.gpus, func(g HeldGPU) bool { return g.Index == Some(index) })
	})
	for i, gpu := range h.gpus {
		index := gpu.Index.Value
		if !gpu.Index.Known || !slices.Contains(h.exported, index) {
			if len(spare) == 0 {
				continue
			}
			index, spare = spare[0], spare[1:]
			gpu.Index = Some(gpu.Index.Or(index))
		}
		if judged := n.view.gpus[index].judge(gpu, h.job, n.window); trusted || judged.State == GPUWorking {
			h.gpus[i] = judged
		}
	}
}
