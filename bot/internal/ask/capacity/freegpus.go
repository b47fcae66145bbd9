// Package capacity answers what can be had: free and stranded resources, fits, partitions and reservations.
package capacity

import (
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// FreeGPUs asks which GPUs can be had.
type FreeGPUs struct {
	GPUType, Partition string
	Filter             slurmstate.Filter
	// Sizes puts each type's memory first.
	Sizes bool
}

func (FreeGPUs) Kind() question.Kind {
	typeOption := chat.Option{Name: "type", Description: "A GPU type, such as a100", Prefix: "type ", Complete: chat.CompleteGPUType}
	return question.Kind{
		Name: "free gpus", Usage: "free gpus [TYPE [or TYPE]] [[SIZE] vram] [PARTITION] [except NAMES]", Summary: "GPUs that can be had now, by node",
		Examples: []string{"free gpus", "free {type}"}, Common: 1, Menu: question.Menu("free", "free gpus", typeOption, question.PartitionOption),
		Match: func(s *grammar.Sentence) bool {
			return s.Has(grammar.Free, grammar.Idle, grammar.GPU) || s.HasName(s.Known.IsGPUType) || s.HasName(s.Known.IsGRES) ||
				s.SaysGPUMemory()
		},
		Read: func(s *grammar.Sentence) question.Request {
			s.Take(grammar.Free, grammar.Idle)
			s.Tolerate(grammar.Where, grammar.When, grammar.Node, grammar.Using)
			saysMemory, scope := s.SaysGPUMemory(), readGPUScope(s)
			return FreeGPUs{scope.GPUType, scope.Partition, scope.Filter, saysMemory && scope.Filter.GPUMemory == 0}
		},
	}
}

func (q FreeGPUs) Needs() facts.Needs {
	return facts.Needs{Nodes: true, Queue: true, Limits: true, Partition: q.Partition, GPUUse: q.Sizes || q.Filter.GPUMemory > 0}
}

func (q FreeGPUs) Answer(given facts.Facts) question.Result {
	scope := GPUScope{q.GPUType, q.Partition, q.Filter}
	if failure := scope.Missing(given); failure != nil {
		return failure
	}
	r := &freeGPUs{
		GPUs: []gpuStock{}, Nodes: []freeGPUNode{}, OutOfReach: reachCounts{}, Waiting: []gpuRivals{},
		Shares: []spareGRES{}, Preemptible: []spareGRES{}, NextFree: []nextFreeAt{}, Sizes: []sizedGPUs{}, Unsized: []sizedGPUs{},
		Allowances: []gpuAllowance{}, asked: scope, sizesFirst: q.Sizes, severalClusters: len(given.Clusters) > 1, absent: scope.absentLine(given),
	}
	sifted := make([]siftedCluster, len(given.Clusters))
	for i, c := range given.Clusters {
		sifted[i] = scope.sift(c)
		r.GPUs, r.Sizes = append(r.GPUs, sifted[i].stock()...), append(r.Sizes, sifted[i].sizes...)
		r.Unsized = append(r.Unsized, sifted[i].unsized...)
	}
	r.slicesOnly = len(r.GPUs) > 0 && !slices.ContainsFunc(r.GPUs, func(g gpuStock) bool { return !g.MIG })
	for _, c := range sifted {
		r.addCluster(c, given)
	}
	if len(r.GPUs)+len(r.Unsized) == 0 {
		r.caveats = append(r.caveats, scope.sizesLine(given))
	}
	return r
}

// freeGPUs answers `free gpus`.
type freeGPUs struct {
	GPUs  []gpuStock    `json:"gpus"`
	Nodes []freeGPUNode `json:"nodes"`
	// OutOfReach and Waiting leave out MIG slices, unless there is nothing else.
	OutOfReach  reachCounts  `json:"out_of_reach"`
	Waiting     []gpuRivals  `json:"waiting"`
	Shares      []spareGRES  `json:"shares"`
	Preemptible []spareGRES  `json:"preemptible"`
	NextFree    []nextFreeAt `json:"next_free"`
	// Sizes splits GPUs by their memory. Unsized is those that were left out, as they may have less than was asked for.
	Sizes   []sizedGPUs `json:"sizes"`
	Unsized []sizedGPUs `json:"unknown_size"`
	// Allowances is for an asker in private.
	Allowances []gpuAllowance `json:"allowed"`

	asked           GPUScope
	sizesFirst      bool
	severalClusters bool
	// slicesOnly is set where all that was asked about is MIG slices, which then take the place of whole GPUs.
	slicesOnly bool
	// otherGRES is set where another generic resource is counted in place of GPUs.
	otherGRES bool
	// unsettled is how many of the unknown ones are known to be idle.
	unsettled int
	// unsure holds the partitions through which free ones are reached, and which may not admit the asker.
	unsure  []string
	caveats []chat.Text
	absent  chat.Text
}

type freeGPUNode struct {
	Cluster    string                              `json:"cluster"`
	Name       string                              `json:"name"`
	Free       map[string]int                      `json:"free"`
	CPUs       int                                 `json:"free_cpus"`
	Memory     slurmstate.Optional[slurmstate.MiB] `json:"free_memory_mib"`
	Conditions []string                            `json:"conditions"`
	Restricted bool                                `json:"restricted"`

	label  string
	terms  *wordedTerms
	barred bool
	// count and likeness cover the GPUs that the table shows. Likeness has each type's place in GPUs, and its count.
	count    int
	likeness string
}

// gpuRivals is the waiting jobs that want GPUs on the nodes in question, and lack only resources or their turn.
type gpuRivals struct {
	Cluster string `json:"cluster"`
	Jobs    int    `json:"jobs"`
	GPUs    int    `json:"gpus"`
}

// spareGRES is an amount of one resource on one node.
type spareGRES struct {
	Cluster string `json:"cluster"`
	Node    string `json:"node"`
	Name    string `json:"name"`
	Type    string `json:"type"`
	Count   int64  `json:"count"`
}

// nextFreeAt is when time limits will have freed a GPU on a cluster that has none.
type nextFreeAt struct {
	Cluster string    `json:"cluster"`
	At      time.Time `json:"at"`
	label   string
}

// stockAt finds a cluster's type in GPUs, or returns -1 for one that was not asked about.
func (r *freeGPUs) stockAt(cluster, gpuType string) int {
	for i := range r.GPUs {
		if r.GPUs[i].Type == gpuType && r.GPUs[i].Cluster == cluster {
			return i
		}
	}
	return -1
}

// leads reports whether the stock is of the kind that the headline counts.
func (r *freeGPUs) leads(g *gpuStock) bool { return g.MIG == r.slicesOnly }

func (r *freeGPUs) addCluster(sifted siftedCluster, given facts.Facts) {
	c, st := sifted.Cluster, privateStanding(sifted.Cluster, given)
	nodes := st.Reach(sifted.nodes, r.asked.Partition)
	book, label := newTermsBook(c.Snapshot.AsOf(given.Now)), phrase.ClusterLabel(c, given)
	for i := range nodes {
		if a := &nodes[i]; len(a.GPUs) > 0 {
			r.addNode(c.Name, label, a, book)
			if !a.Barred {
				r.addSpare(c.Name, a)
			}
		}
	}
	var sum slurmstate.GPUClasses
	for i := range r.GPUs {
		if g := &r.GPUs[i]; g.Cluster == c.Name && r.leads(g) {
			sum.Add(g.GPUClasses)
		}
	}
	if sum.Total == 0 {
		if others := c.Snapshot.OtherGRES(); len(c.Snapshot.GPUTypes()) == 0 && len(others) > 0 {
			r.caveats = append(r.caveats, phrase.Labelled(label, chat.Textf("Slurm lists %s: try `free %s`.", phrase.Listed(others), others[0])))
		}
		return
	}
	r.caveats = append(r.caveats, phrase.Labelled(label, sifted.overlapLine()))
	r.otherGRES = !c.Snapshot.CountsGPUs()
	r.addRivals(c, nodes, sum.Free > 0)
	r.addAllowance(sifted, st, label, given.Now)
	var barred []*slurmstate.Node
	for i := range r.Nodes {
		if n := &r.Nodes[i]; n.barred && n.Cluster == c.Name {
			barred = append(barred, c.Snapshot.Node(n.Name))
		}
	}
	r.caveats = append(r.caveats, barredLine(label, st, barred, r.asked.Partition))
	if sum.Free == 0 {
		smallest := r.oneGPU()
		smallest.CPUs, smallest.Memory.PerGPU, smallest.Time = 1, 1, time.Minute
		if at := c.Snapshot.Fit(smallest, given.Now).FreedBy; !at.IsZero() {
			r.NextFree = append(r.NextFree, nextFreeAt{c.Name, at, label})
		}
	}
	if c.Snapshot.Live {
		r.caveats = append(r.caveats, phrase.JobsCaveat(c))
	}
}

func (r *freeGPUs) oneGPU() slurmstate.Want {
	want := slurmstate.Want{GPUs: 1, GPUType: r.asked.GPUType, Partition: r.asked.Partition, Filter: r.asked.Filter}
	if r.slicesOnly && want.GPUType == "" {
		want.GPUType = "mig"
	}
	return want
}

func (r *freeGPUs) addNode(cluster, label string, a *slurmstate.Availability, book termsBook) {
	var free map[string]int
	var likeness []rune
	count := 0
	for _, gpus := range a.GPUs {
		at := r.stockAt(cluster, gpus.Type)
		if at < 0 {
			continue
		}
		if gpus.Free > 0 {
			if free == nil {
				free = map[string]int{}
			}
			free[gpus.Type] += gpus.Free
		}
		if r.leads(&r.GPUs[at]) {
			r.OutOfReach.add(cluster, causeOn(a), gpus.Stranded+gpus.Unavailable)
			r.OutOfReach.add(cluster, reservedCause(a), gpus.Reserved)
			if slices.ContainsFunc(a.Node.GPUs, func(g slurmstate.NodeGPUs) bool { return g.Type == gpus.Type && g.Used.Known }) {
				r.unsettled += gpus.Unknown
			}
			count, likeness = count+gpus.Free, append(likeness, rune(at), rune(gpus.Free))
		}
	}
	if free != nil && a.Unsure != "" && !slices.Contains(r.unsure, a.Unsure) {
		r.unsure = append(r.unsure, a.Unsure)
	}
	if free != nil {
		terms := book.of(a)
		r.Nodes = append(r.Nodes, freeGPUNode{
			Cluster: cluster, Name: a.Node.Name, Free: free, CPUs: a.CPUsWithGPUs, Memory: a.FreeMemory, Conditions: terms.plain,
			Restricted: a.Restricted, barred: a.Barred, label: label, terms: terms, count: count, likeness: string(likeness),
		})
	}
}

// addSpare notes what can be had short of a free GPU: a share of one, or one whose job would be preempted.
func (r *freeGPUs) addSpare(cluster string, a *slurmstate.Availability) {
	for _, gpus := range a.Preemptible {
		if r.stockAt(cluster, gpus.Type) >= 0 {
			r.Preemptible = append(r.Preemptible, spareGRES{cluster, a.Node.Name, "gpu", gpus.Type, int64(gpus.Count)})
		}
	}
	for _, g := range a.Node.GRES {
		if !slurmstate.SharesGPU(g.Name) || g.Free.Value == 0 || a.Obstacle != slurmstate.NoObstacle {
			continue
		}
		if slices.ContainsFunc(a.GPUs, func(t slurmstate.TypedGPUs) bool {
			return (g.Type == "" || g.Type == t.Type) && r.stockAt(cluster, t.Type) >= 0
		}) {
			r.Shares = append(r.Shares, spareGRES{cluster, a.Node.Name, g.Name, g.Type, g.Free.Value})
		}
	}
}

// addRivals counts the waiting jobs that could take the free GPUs or, with none free, the next ones.
func (r *freeGPUs) addRivals(c facts.Cluster, nodes []slurmstate.Availability, anyFree bool) {
	type offered struct{ partition, gpuType string }
	offers := map[offered]bool{}
	for i := range nodes {
		for _, gpus := range nodes[i].GPUs {
			if at := r.stockAt(c.Name, gpus.Type); at < 0 || !r.leads(&r.GPUs[at]) || anyFree && gpus.Free == 0 {
				continue
			}
			for _, partition := range nodes[i].Node.Partitions {
				if o := (offered{partition, gpus.Type}); !offers[o] {
					offers[o], offers[offered{partition, ""}] = true, true
				}
			}
		}
	}
	rivals := gpuRivals{Cluster: c.Name}
	for _, d := range c.Snapshot.Demand() {
		wanted := 0
		for _, gpus := range d.GPUs {
			if slices.ContainsFunc(d.Partitions, func(p string) bool { return offers[offered{p, gpus.Type}] }) {
				wanted += gpus.Count
			}
		}
		if d.Ready && wanted > 0 {
			rivals.Jobs += d.Jobs
			rivals.GPUs += wanted
		}
	}
	if rivals.Jobs > 0 {
		r.Waiting = append(r.Waiting, rivals)
	}
}
