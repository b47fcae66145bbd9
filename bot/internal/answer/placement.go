package answer

import (
	"slices"
	"strconv"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// placement is what one run of one job held on each of its nodes.
type placement struct {
	run    *slurmstate.Job
	shares []slurmstate.Share
	// gpusKnown is false where shares without GPUs prove nothing, as Slurm drops them when a job ends.
	gpusKnown bool
}

func placementOf(run *slurmstate.Job) placement {
	p := placement{run: run, shares: run.Shares}
	if len(p.shares) == 0 && run.NodeList != "" {
		names, _ := slurmstate.ExpandHostlist(run.NodeList) // a list that does not expand names no node
		p.shares = make([]slurmstate.Share, len(names))
		for i, name := range names {
			p.shares[i].Node = name
		}
		if len(names) == 1 && run.Size.Nodes <= 1 {
			p.shares[0].CPUs, p.shares[0].Memory = slurmstate.UnlessZero(run.Size.CPUs), run.Size.Memory
		}
	}
	holdsNone := run.Size.TotalGPUs() == 0 && (!run.Size.GPUsUnknown || run.State.Active() && len(run.Shares) > 0)
	p.gpusKnown = holdsNone || slices.ContainsFunc(p.shares, func(s slurmstate.Share) bool { return len(s.GPUs) > 0 })
	return p
}

// jobPlacements is one record with its present or last placement, and those of the runs before a requeue.
type jobPlacements struct {
	job     *slurmstate.Job
	latest  placement
	earlier []placement
}

// placements joins each record with what history kept of it.
func (f foundJob) placements() []jobPlacements {
	runs := map[slurmstate.JobID][]*slurmstate.Job{}
	for i := range f.Lookup.Runs {
		run := &f.Lookup.Runs[i]
		runs[run.ID] = append(runs[run.ID], run)
	}
	all := make([]jobPlacements, len(f.Lookup.Jobs))
	for i := range f.Lookup.Jobs {
		all[i] = joinRuns(&f.Lookup.Jobs[i], runs[f.Lookup.Jobs[i].ID])
	}
	return all
}

func joinRuns(job *slurmstate.Job, runs []*slurmstate.Job) jobPlacements {
	p := jobPlacements{job: job, latest: placement{run: job, gpusKnown: true}}
	if !job.State.Waiting() {
		p.latest = placementOf(job)
	}
	// Ids get reused. A requeue or a resize changes a job's times, and accounting does not count restarts.
	if len(runs) == 0 || runs[0].User != job.User {
		return p
	}
	last := runs[len(runs)-1]
	sameRun := last.Started.Equal(job.Started) || last.Restarts == job.Restarts && last.Submitted.Equal(job.Submitted) ||
		job.State.Ended() && last.State == job.State && last.Ends.Equal(job.Ends)
	switch {
	case sameRun && !job.State.Waiting():
		runs = runs[:len(runs)-1]
		if recorded := placementOf(last); !job.State.Active() && recorded.gpusKnown && len(last.Shares) > 0 {
			p.latest = recorded
		}
	case job.Restarts == 0:
		return p // those runs were another job's
	}
	for _, run := range runs {
		p.earlier = append(p.earlier, placementOf(run))
	}
	return p
}

// likeNodes is nodes on each of which a job holds the same.
type likeNodes struct {
	nodes []string
	share *slurmstate.Share
	// indicesDiffer is set where the nodes agree in everything but which GPUs those are.
	indicesDiffer bool
}

// groups keeps the nodes of a small job apart, and gathers those of a large one.
func (p placement) groups() []likeNodes {
	var groups []likeNodes
	byKey := map[string]int{}
	var key []byte
	for i := range p.shares {
		share := &p.shares[i]
		key = appendShareKey(key[:0], share)
		at, seen := byKey[string(key)]
		if !seen || len(p.shares) <= maxListed {
			at = len(groups)
			byKey[string(key)], groups = at, append(groups, likeNodes{share: share})
		}
		g := &groups[at]
		g.nodes = append(g.nodes, share.Node)
		g.indicesDiffer = g.indicesDiffer || !slices.EqualFunc(g.share.GPUs, share.GPUs,
			func(a, b slurmstate.HeldGPUs) bool { return slices.Equal(a.Indices, b.Indices) })
	}
	return groups
}

func appendShareKey(key []byte, share *slurmstate.Share) []byte {
	add := func(name string, count int64) {
		key = append(strconv.AppendInt(append(append(key, name...), ':'), count, 10), ',')
	}
	add("", int64(share.CPUs.Or(-1)))
	add("", int64(share.Memory.Or(-1)))
	for _, gpus := range share.GPUs {
		add(gpus.Type, int64(gpus.Count))
	}
	for _, gres := range share.GRES {
		add(gres.Name, 0)
		add(gres.Type, gres.Count.Or(-1))
	}
	return key
}

// shareCells writes a share as three cells: "24 CPUs", "23G" and "v100 0-3".
func shareCells(share *slurmstate.Share, withIndices bool) []chat.Text {
	cpus := chat.Textf("? CPUs")
	if n := share.CPUs.Value; share.CPUs.Known {
		cpus = chat.Textf("%d %s", n, chat.Plural(n, "CPU ", "CPUs"))
	}
	return []chat.Text{cpus, memoryText(share.Memory), shareDevices(share, withIndices)}
}

// shareDevices writes GPUs as "v100 0-3" or, without indices, "4 v100", and other GRES as "shard:3".
func shareDevices(share *slurmstate.Share, withIndices bool) chat.Text {
	var parts []chat.Text
	for _, gpus := range share.GPUs {
		switch {
		case !withIndices || gpus.Indices.Len() != gpus.Count:
			parts = append(parts, chat.Textf("%d %s", gpus.Count, gpuName(gpus.Type)))
		case gpus.Count == 1: // a lone number would read as a count
			parts = append(parts, chat.Textf("%s #%s", gpuName(gpus.Type), gpus.Indices))
		default:
			parts = append(parts, chat.Textf("%s %s", gpuName(gpus.Type), gpus.Indices))
		}
	}
	for _, gres := range share.GRES {
		part := gresName(gres.Name, gres.Type)
		if gres.Count.Known {
			part = chat.Textf("%s:%d", part, gres.Count.Value)
		}
		parts = append(parts, part)
	}
	return chat.Join(parts, ", ")
}

func gresName(name, gresType string) chat.Text {
	return chat.Join([]chat.Text{chat.Quote(name), chat.Quote(gresType)}, ":")
}

// shareJSON is a job's part of one node. GPUs and GRES are null where Slurm no longer tells.
type shareJSON struct {
	CPUs   slurmstate.Optional[int]            `json:"cpus"`
	Memory slurmstate.Optional[slurmstate.MiB] `json:"memory_mib"`
	GPUs   []heldJSON                          `json:"gpus"`
	GRES   []heldJSON                          `json:"gres"`
}

type heldJSON struct {
	Name    string                     `json:"name,omitempty"`
	Type    string                     `json:"type"`
	Count   slurmstate.Optional[int64] `json:"count"`
	Indices []int                      `json:"indices"`
}

func newShareJSON(share *slurmstate.Share, gpusKnown, gresKnown bool) shareJSON {
	held := func(name, gresType string, count slurmstate.Optional[int64], indices slurmstate.Ranges) heldJSON {
		if len(indices) == 0 {
			return heldJSON{name, gresType, count, nil}
		}
		return heldJSON{name, gresType, count, indices.Ints()}
	}
	j := shareJSON{CPUs: share.CPUs, Memory: share.Memory}
	if gpusKnown {
		j.GPUs = []heldJSON{}
	}
	if gresKnown {
		j.GRES = []heldJSON{}
	}
	for _, gpus := range share.GPUs {
		j.GPUs = append(j.GPUs, held("", gpus.Type, slurmstate.Some(int64(gpus.Count)), gpus.Indices))
	}
	for _, gres := range share.GRES {
		j.GRES = append(j.GRES, held(gres.Name, gres.Type, gres.Count, gres.Indices))
	}
	return j
}

type placedJSON struct {
	Name string `json:"name"`
	shareJSON
}

func (p placement) json() []placedJSON {
	nodes := make([]placedJSON, len(p.shares))
	gresKnown := len(p.run.Shares) > 0 && p.run.State.Active()
	for i := range p.shares {
		share := &p.shares[i]
		nodes[i] = placedJSON{share.Node, newShareJSON(share, p.gpusKnown, gresKnown || len(share.GPUs) > 0)}
	}
	return nodes
}
