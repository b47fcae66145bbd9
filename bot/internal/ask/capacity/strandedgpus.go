package capacity

import (
	"cmp"
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// StrandedGPUs asks which idle GPUs lack CPUs or memory, and which jobs cause that.
type StrandedGPUs GPUScope

func (StrandedGPUs) Kind() question.Kind {
	return question.Kind{
		Name: "stranded gpus", Usage: "stranded gpus [TYPE] [PARTITION]", Summary: "Idle GPUs that lack CPUs or RAM, and why",
		Examples: []string{"stranded gpus"},
		Match:    grammar.Says(grammar.Stranded),
		Read: func(s *grammar.Sentence) question.Request {
			s.Take(grammar.Stranded)
			s.Tolerate(grammar.Why, grammar.Where, grammar.Who)
			return StrandedGPUs(readGPUScope(s))
		},
	}
}

func (q StrandedGPUs) Needs() facts.Needs {
	return facts.Needs{Nodes: true, Queue: true, Partition: q.Partition, GPUUse: q.Filter.GPUMemory > 0}
}

func (q StrandedGPUs) Answer(given facts.Facts) question.Result {
	scope := GPUScope(q)
	if failure := scope.Missing(given); failure != nil {
		return failure
	}
	r := &strandedGPUs{GPUs: []gpuStock{}, Nodes: []strandedNode{}, asked: scope, caveats: []chat.Text{scope.absentLine(given)}}
	for _, c := range given.Clusters {
		sifted, before := scope.sift(c), len(r.Nodes)
		r.GPUs, r.caveats = append(r.GPUs, sifted.stock()...), append(r.caveats, unsizedLine(sifted.unsized))
		for i := range sifted.nodes {
			if node := strandedOn(sifted.Cluster, &sifted.nodes[i], sifted.sieve.Types); node.count > 0 {
				node.label = phrase.ClusterLabel(c, given)
				r.Nodes = append(r.Nodes, node)
			}
		}
		if len(r.Nodes) > before {
			r.caveats = append(r.caveats, phrase.JobsCaveat(c))
		}
	}
	slices.SortStableFunc(r.Nodes, func(a, b strandedNode) int { return b.count - a.count })
	return r
}

// strandedGPUs answers `stranded gpus`.
type strandedGPUs struct {
	GPUs  []gpuStock     `json:"gpus"`
	Nodes []strandedNode `json:"nodes"`

	asked   GPUScope
	caveats []chat.Text
}

type strandedNode struct {
	Cluster  string                `json:"cluster"`
	Name     string                `json:"name"`
	Stranded []slurmstate.GPUCount `json:"stranded"`
	// Lacks is "cpus" or "memory". Jobs starts with the one that holds the most of it.
	Lacks string         `json:"lacks"`
	Jobs  []strandingJob `json:"jobs"`

	label string
	count int
}

// strandingJob is a job on a node with stranded GPUs. Its id and user are "" where they are withheld.
type strandingJob struct {
	ID     string                              `json:"id"`
	User   string                              `json:"user"`
	CPUs   slurmstate.Optional[int]            `json:"cpus"`
	Memory slurmstate.Optional[slurmstate.MiB] `json:"memory_mib"`
}

func strandedOn(c facts.Cluster, a *slurmstate.Availability, types []string) strandedNode {
	node := strandedNode{Cluster: c.Name, Name: a.Node.Name, Lacks: "cpus", Jobs: []strandingJob{}}
	for _, gpus := range a.GPUs {
		if gpus.Stranded > 0 && slices.Contains(types, gpus.Type) {
			node.Stranded = append(node.Stranded, slurmstate.GPUCount{Type: gpus.Type, Count: gpus.Stranded})
			node.count += gpus.Stranded
		}
	}
	if node.count == 0 {
		return node
	}
	held := func(j strandingJob) int64 { return int64(j.CPUs.Value) }
	if a.Obstacle == slurmstate.NoMemoryLeft {
		node.Lacks, held = "memory", func(j strandingJob) int64 { return int64(j.Memory.Value) }
	}
	for _, tenant := range c.Snapshot.Queue.On(a.Node.Name) {
		if tenant.Job.State == slurmstate.JobSuspended && a.Obstacle == slurmstate.NoCPUsLeft {
			continue // it has given up its CPUs
		}
		job := strandingJob{ID: tenant.Job.Label(), User: tenant.Job.User}
		if tenant.Share != nil {
			job.CPUs, job.Memory = tenant.Share.CPUs, tenant.Share.Memory
		}
		node.Jobs = append(node.Jobs, job)
	}
	slices.SortStableFunc(node.Jobs, func(a, b strandingJob) int { return cmp.Compare(held(b), held(a)) })
	return node
}

func (r *strandedGPUs) Reply(page chat.Page) chat.Reply {
	var whole, mig, unknown int
	for _, g := range r.GPUs {
		unknown += g.Unknown
		if g.MIG {
			mig += g.Stranded
		} else {
			whole += g.Stranded
		}
	}
	reply := chat.Reply{Headline: r.headline(whole, mig)}
	reply.AddLines(len(r.Nodes), page, func(i int) chat.Text {
		n := &r.Nodes[i]
		lacks := chat.Textf("CPUs are")
		if n.Lacks == "memory" {
			lacks = chat.Textf("RAM is")
		}
		return phrase.Labelled(n.label, chat.Textf("%s has %s idle; its %s held by %s", n.Name, phrase.JobGPUs(n.Stranded), lacks, n.holders()))
	})
	if unknown > 0 {
		reply.Addf("That leaves out %s whose use Slurm's output does not give.", chat.Count(unknown, "GPU"))
	}
	reply.Add(r.caveats...)
	return reply
}

func (r *strandedGPUs) headline(whole, mig int) chat.Text {
	where := r.asked.Narrowing()
	kind := func(count int) chat.Text {
		return chat.Join([]chat.Text{r.asked.Types(), chat.Plural(count, "GPU", "GPUs")}, " ")
	}
	var counts []chat.Text
	if whole > 0 {
		counts = append(counts, chat.Textf("%d %s", whole, kind(whole)))
	}
	if mig > 0 {
		counts = append(counts, chat.Count(mig, "MIG slice"))
	}
	if len(counts) == 0 {
		return chat.Textf("No %s%s are idle for lack of CPUs or RAM", kind(0), where)
	}
	return chat.Textf("%s%s %s stranded: idle, with no CPUs or RAM left", chat.Join(counts, " and "), where,
		chat.Plural(whole+mig, "is", "are"))
}

func (n *strandedNode) holders() chat.Text {
	switch {
	case len(n.Jobs) == 0:
		return chat.Textf("jobs that I cannot see")
	case n.Jobs[0].ID == "":
		return chat.Count(len(n.Jobs), "job")
	case len(n.Jobs) == 1:
		return chat.Textf("job %s (%s)", n.Jobs[0].ID, n.Jobs[0].User)
	}
	return chat.Textf("job %s (%s) and %d more", n.Jobs[0].ID, n.Jobs[0].User, len(n.Jobs)-1)
}
