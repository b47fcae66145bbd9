package jobs

import (
	"slices"
	"strconv"

	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// placement is what one run of one job held on each of its nodes.
type placement struct {
	run    *slurmstate.Job
	shares []slurmstate.Share
	// gpusKnown is false where shares without GPUs prove nothing, as Slurm drops them when a job ends.
	gpusKnown bool
	// fromTotals is set where the one node's GPUs are the job's total, which tells nothing of other GRES.
	fromTotals bool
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
	if len(p.shares) == 1 && run.Size.Nodes <= 1 && len(p.shares[0].GPUs) == 0 && !p.shares[0].SharesGPU() && !run.Size.GPUsUnknown {
		p.shares = slices.Clone(p.shares)
		for _, gpus := range run.Size.GPUs {
			p.shares[0].GPUs, p.fromTotals = append(p.shares[0].GPUs, slurmstate.HeldGPUs{Type: gpus.Type, Count: gpus.Count}), true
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
		all[i].addAccounted()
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

// addAccounted adds the earlier runs that accounting has and history, which tells more of each, did not see.
func (p *jobPlacements) addAccounted() {
	for _, run := range p.job.EarlierRuns {
		if !slices.ContainsFunc(p.earlier, func(seen placement) bool { return seen.run.Started.Equal(run.Started) }) {
			p.earlier = append(p.earlier, placementOf(&slurmstate.Job{
				State: run.State, Started: run.Started, Ends: run.Ends, NodeList: run.NodeList, Size: run.Size,
			}))
		}
	}
	slices.SortStableFunc(p.earlier, func(a, b placement) int { return a.run.Started.Compare(b.run.Started) })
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
		if !seen || len(p.shares) <= phrase.MaxListed {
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

type placedJSON struct {
	Name string `json:"name"`
	phrase.ShareJSON
}

func (p placement) json() []placedJSON {
	nodes := make([]placedJSON, len(p.shares))
	gresKnown := len(p.run.Shares) > 0 && p.run.State.Active()
	for i := range p.shares {
		share := &p.shares[i]
		nodes[i] = placedJSON{share.Node, phrase.NewShareJSON(share, p.gpusKnown, gresKnown || len(share.GPUs) > 0 && !p.fromTotals)}
	}
	return nodes
}
