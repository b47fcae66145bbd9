package slurmstate

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// lingering is how long after a job's end an exporter may still report its work.
const lingering = time.Minute

// Judge works out which samples are whose, and what they show. last is the use as it was judged before, if it was.
func (e *GPUEvidence) Judge(last *GPUUse) *GPUUse {
	use := &GPUUse{
		At: e.Window.End, IdleAfter: e.Window.Length, Exporters: slices.Clone(e.exporters),
		runs: map[runKey][]HeldGPU{}, nodes: make(map[string]nodeUse, len(e.nodes)),
	}
	holders, vacated := e.holders(use)
	for i := range e.snapshot.Nodes {
		node := &e.snapshot.Nodes[i]
		before := last.on(node.Name)
		now := nodeUse{unexplained: before.unexplained, tenures: before.tenures}
		if view := use.choose(e.nodes[node]); view != nil {
			n := nodeInquiry{node: node, view: view, holders: holders[node.Name], window: e.Window, before: before}
			n.attribute(e.snapshot.Queue.Whole())
			now = n.judge(vacated[node.Name])
			now.reported = true
		}
		if len(now.sizes) == 0 { // a GPU keeps its size while its exporter is down
			now.sizes = before.sizes
		}
		if len(node.GPUs) > 0 {
			use.nodes[node.Name] = now
		}
	}
	if last.Read() && !last.At.After(use.At) {
		use.carryOver(last)
	}
	return use
}

// gpuHolder is a job on one node.
type gpuHolder struct {
	job   *Job
	share *Share
	// gpus is that node's part of the job's verdicts.
	gpus []HeldGPU
	// exported has the exporter's numbers for them, where those are known, and sure is set if Slurm's index had no part in that.
	exported []int
	sure     bool
}

// holders enters every job's GPUs as unknown. It also gives the time at which a job last left each node.
func (e *GPUEvidence) holders(use *GPUUse) (holders map[string][]*gpuHolder, vacated map[string]time.Time) {
	holders, vacated = map[string][]*gpuHolder{}, map[string]time.Time{}
	for job := range e.snapshot.Queue.All() {
		switch {
		case job.State.Active():
			shares := gpuShares(job)
			var all []HeldGPU
			bounds := make([]int, 1, len(shares)+1)
			for i := range shares {
				all = append(all, unknownGPUs(&shares[i])...)
				bounds = append(bounds, len(all))
			}
			for i := range shares {
				if share := &shares[i]; len(share.GPUs) > 0 || share.SharesGPU() {
					holders[share.Node] = append(holders[share.Node], &gpuHolder{job: job, share: share, gpus: all[bounds[i]:bounds[i+1]]})
				}
			}
			if len(all) > 0 {
				use.runs[keyOfRun(job)] = all
			}
		case job.CleaningUp || !job.State.Waiting() && e.Window.End.Sub(job.Ends) < slowestScrape+lingering:
			left := job.Ends
			if job.CleaningUp {
				left = e.Window.End
			}
			names, _ := ExpandHostlist(job.NodeList) // a list that does not expand names no node
			for _, name := range names {
				vacated[name] = later(vacated[name], left)
			}
		}
	}
	return holders, vacated
}

// choose counts a node's exporters, and picks one, as each has its own numbering: that which sees the most work, then the
// most GPUs alive, then the most jobs. It returns nil if there is none to trust.
func (u *GPUUse) choose(views []*exportedNode) *exportedNode {
	for _, view := range views {
		match := &u.Exporters[slices.IndexFunc(u.Exporters, func(m ExporterMatch) bool { return m.Name == view.exporter })]
		if match.Nodes++; view.ambiguous {
			match.Ambiguous++
		}
	}
	if len(views) == 0 || slices.ContainsFunc(views, func(view *exportedNode) bool { return view.ambiguous }) {
		return nil
	}
	merits := func(view *exportedNode) []int {
		counts := make([]int, 3)
		for _, gpu := range view.gpus {
			for i, merit := range []bool{gpu.has(worked), len(gpu.recent) > 0, len(gpu.jobs) > 0} {
				if merit {
					counts[i]++
				}
			}
		}
		return counts
	}
	return slices.MaxFunc(views, func(a, b *exportedNode) int { return slices.Compare(merits(a), merits(b)) })
}

// carryOver keeps how long a GPU has been idle, which spares following it back again, and that one which can no longer
// be judged was wasted.
func (u *GPUUse) carryOver(last *GPUUse) {
	unbroken := u.At.Sub(last.At) < u.IdleAfter
	for key, gpus := range u.runs {
		for i, before := range last.runs[key] {
			if len(last.runs[key]) != len(gpus) || before.Node != gpus[i].Node {
				break
			}
			switch gpu := &gpus[i]; {
			case gpu.State == GPUUnknown:
				gpu.suspect = gpu.suspect || before.suspect || before.wasted()
			case gpu.wasted() && before.wasted() && before.traced && unbroken:
				gpu.IdleSince, gpu.traced = before.IdleSince, true
			}
		}
	}
}

// Untraced lists the hosts with GPUs that may have been idle since before the window, those that can have wasted the most
// first, and gives the start of the oldest of their runs.
func (u *GPUUse) Untraced() (hosts []ExportedHost, since time.Time) {
	stakes, oldest := map[ExportedHost]int64{}, u.At.Unix()
	for key, gpus := range u.runs {
		for _, gpu := range gpus {
			if gpu.wasted() && !gpu.traced {
				stakes[gpu.from], oldest = stakes[gpu.from]+u.At.Unix()-key.since, min(oldest, key.since)
			}
		}
	}
	return slices.SortedFunc(maps.Keys(stakes), func(a, b ExportedHost) int {
		return cmp.Or(cmp.Compare(stakes[b], stakes[a]), cmp.Compare(a.Value, b.Value))
	}), time.Unix(oldest, 0)
}
