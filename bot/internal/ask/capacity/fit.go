package capacity

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/phrase/limits"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// Fit asks whether a request could start now.
type Fit struct {
	Want slurmstate.Want
	// Ignored says which lines of a pasted script sbatch would pass over.
	Ignored []chat.Text
	// Pasted is set for sbatch options or a script, which the asker will submit as they are.
	Pasted bool
	// MayBeRAM is set where a size was taken for the GPUs' memory without being called so.
	MayBeRAM bool
	// ForNobody leaves limits aside, as an alert rule has no asker.
	ForNobody bool
	// AsksWait puts the forecast first.
	AsksWait bool
}

func (Fit) Kind() question.Kind {
	return question.Kind{
		Name: "fit", Usage: "fit [N nodes] [N TYPE] [SIZE vram] [N cpus] [RAM] [TIME] [in PARTITION] [any nodes] [except NAMES] | SBATCH-OPTIONS",
		Summary:  "Whether a request could start now, and how to ask for it",
		Examples: []string{"fit 2 {type} 8h", "fit 4 {type} 32 cpus 200G 8h", "fit --gres=gpu:2 -c 8 -t 4:00:00"},
		Common:   2, Menu: question.Menu("fit", "fit", chat.Option{Name: "request", Description: "4 a100 32 cpus 200G 8h, or sbatch options", Required: true}),
		Match: func(s *grammar.Sentence) bool {
			return s.Has(grammar.Fit) || s.HasOptions() || !s.Has(grammar.Why, grammar.Top) && (s.HasWant() ||
				s.Has(grammar.Can) && !s.HasJobID() && (s.Find(grammar.OfKind(grammar.MemoryToken)) != nil || s.Find(grammar.OfKind(grammar.DurationToken)) != nil))
		},
		Read: func(s *grammar.Sentence) question.Request {
			pasted := s.HasOptions() // until Want takes them
			labelled, want := s.SaysGPUMemory(), s.Want()
			return Fit{Want: want, Ignored: s.TakeIgnored(), Pasted: pasted, MayBeRAM: want.Filter.GPUMemory > 0 && !labelled && !s.SaysFiller("vram")}
		},
	}
}

func (q Fit) Needs() facts.Needs {
	return facts.Needs{Nodes: true, Queue: true, Limits: true, GPUUse: q.Want.Filter.GPUMemory > 0}
}

func (q Fit) Answer(given facts.Facts) question.Result {
	unjudged, isOption := append([]string{}, q.Want.Unjudged...), func(word string) bool { return strings.HasPrefix(word, "-") }
	scripts := slices.DeleteFunc(slices.Clone(unjudged), isOption)
	q.Want.Unjudged = slices.DeleteFunc(slices.Clone(unjudged), func(word string) bool { return !isOption(word) })
	want, nodes := q.Want, slices.Concat(q.Want.RequiredNodes, q.Want.ExcludedNodes)
	scope := GPUScope{want.GPUType, want.Partition, want.Filter}
	if failure := scope.Missing(given); failure != nil {
		return failure
	}
	if failure := question.Missing(given, "", want.Partition, nodes); failure != nil {
		return failure
	}
	fits := make([]clusterFit, len(given.Clusters))
	for i, c := range given.Clusters {
		st := &slurmstate.Standing{}
		if !q.ForNobody {
			st = c.Standing()
		}
		fits[i] = fitOn(c, st, want, scripts, given)
	}
	slices.SortStableFunc(fits, func(a, b clusterFit) int {
		return cmp.Or(falseFirst(!a.Fits.Value, !b.Fits.Value), falseFirst(!a.placed(), !b.placed()),
			falseFirst(a.Fits.Known, b.Fits.Known), falseFirst(a.Never, b.Never), falseFirst(a.verdict.Hopeless(), b.verdict.Hopeless()),
			falseFirst(!a.hasRoom(), !b.hasRoom()),
			falseFirst(!a.wait.Known(), !b.wait.Known()), cmp.Compare(a.bound(), b.bound()),
			falseFirst(a.FreedBy == nil, b.FreedBy == nil), a.verdict.FreedBy.Compare(b.verdict.FreedBy),
			cmp.Compare(b.verdict.Shortage.Lack, a.verdict.Shortage.Lack))
	})
	for i := 0; len(scripts) > 0 && i < len(fits); i++ { // the words judge the options, but a program must not take that for the job
		fits[i].Fits, fits[i].HardwareFree = slurmstate.Optional[bool]{}, slurmstate.Optional[bool]{}
	}
	r := &fitResult{clusterFit: fits[0], Others: fits[1:], Unjudged: unjudged, asked: q, absent: scope.absentLine(given)}
	if !r.verdict.HardwareFree.Value {
		r.sizes = scope.sizesLine(given)
	}
	return r
}

// fitResult answers `fit`. Its own fields are those of the cluster where the request fares best.
type fitResult struct {
	clusterFit
	Unjudged []string `json:"unjudged"`
	// Others holds the rest of the clusters. A job never spans them.
	Others []clusterFit `json:"other_clusters"`

	asked Fit
	// absent names the types that no cluster has, and sizes says what memory the others have.
	absent, sizes chat.Text
}

type clusterFit struct {
	Cluster   string                    `json:"cluster"`
	Fits      slurmstate.Optional[bool] `json:"fits"`
	Partition string                    `json:"partition"`
	// HardwareFree is what Fits would be without limits. Limit is the one that Slurm would name, and StoppedBy says in
	// words what stops the job whatever room there is.
	HardwareFree slurmstate.Optional[bool] `json:"hardware_free"`
	Limit        *limits.JSON              `json:"limit"`
	StoppedBy    string                    `json:"stopped_by"`
	// Account and QOS are those that were judged.
	Account slurmstate.Optional[string] `json:"account"`
	QOS     slurmstate.Optional[string] `json:"qos"`
	// SwitchArgs asks for the same under another account or QOS, where that would start now.
	SwitchArgs []string `json:"switch_sbatch_args"`
	// Doubts says why Fits is null, where the options are not to blame.
	Doubts []fitDoubt `json:"doubts"`
	// Nodes lists those among which Slurm would choose NodeCount. It and SbatchArgs are empty unless the resources are there.
	Nodes      []fitNode `json:"nodes"`
	NodeCount  int       `json:"node_count"`
	SbatchArgs []string  `json:"sbatch_args"`
	// Shortage says in words what is missing, and Never whether it is missing even from the idle cluster.
	Shortage string     `json:"shortage"`
	Never    bool       `json:"never"`
	FreedBy  *time.Time `json:"freed_by"`
	// Nearest is a like request that fits now, in the words of `fit`.
	Nearest     string   `json:"nearest"`
	NearestArgs []string `json:"nearest_sbatch_args"`
	// GPUType is the type that SbatchArgs names, or that came closest.
	GPUType string `json:"gpu_type"`
	// SpreadArgs asks for the same over several nodes, where there is room for that and not on one.
	SpreadArgs []string `json:"spread_sbatch_args"`
	phrase.WaitJSON

	verdict       slurmstate.Verdict
	label         string
	shortage      chat.Text
	caveats       []chat.Text
	nearestIsSure bool
	stop          fitStop
	wait          phrase.Wait
	switchLine    chat.Text
	// spread is the verdict on verdict.Spread.
	spread slurmstate.Verdict
	// addPartition is for options that would go to another partition than the one found.
	addPartition chat.Text
	// defaultIsShut is set where the default partition takes none of the asker's jobs.
	defaultIsShut bool
	// scripts names the files that the options end in, whose own directives are not known.
	scripts []string
}

type fitNode struct {
	Cluster string `json:"cluster"`
	Name    string `json:"name"`
}

func (f *clusterFit) hasRoom() bool { return f.verdict.Shortage.Lack == slurmstate.LacksNothing }

// placed holds where there is room, and nothing is known to stop the job.
func (f *clusterFit) placed() bool { return f.hasRoom() && !f.verdict.Stopped() }

func fitOn(c facts.Cluster, st *slurmstate.Standing, want slurmstate.Want, scripts []string, given facts.Facts) clusterFit {
	v := c.Snapshot.FitFor(st, want, given.Now)
	f := clusterFit{
		Cluster: c.Name, Fits: v.Fits, Partition: v.Partition, Nodes: make([]fitNode, len(v.Nodes)), NodeCount: v.NodeCount,
		SbatchArgs: append([]string{}, v.SbatchArgs...), Never: v.Never, verdict: v, label: phrase.ClusterLabel(c, given),
		shortage: shortageWords(c.Snapshot, &want, &v), caveats: fitCaveats(c.Snapshot, st, &want, &v, given.Now),
		HardwareFree: v.HardwareFree, SwitchArgs: []string{}, NearestArgs: []string{}, scripts: scripts,
	}
	f.addLimits(c, st, want, given.Now)
	if len(scripts) == 0 {
		f.wait = waitFor(c, st, want, &f.verdict, given.Now)
	}
	f.WaitJSON = f.wait.JSON()
	f.Doubts = doubtsIn(&v, phrase.LimitsUnknown(c, st))
	if f.placed() && want.Partition == "" {
		f.addPartition, f.defaultIsShut = addPartitionWords(c.Snapshot, st, v.Partition)
	}
	if v.Shortage.Lack == slurmstate.LacksKnowledge && len(f.Doubts) > 0 {
		f.shortage = f.Doubts[0].words
	}
	for i, name := range v.Nodes {
		f.Nodes[i] = fitNode{c.Name, name}
	}
	f.Shortage = f.shortage.Plain(chat.Clock{Now: given.Now})
	if !v.FreedBy.IsZero() {
		f.FreedBy = &v.FreedBy
	}
	if v.Spread != nil {
		f.spread = c.Snapshot.FitFor(st, *v.Spread, given.Now)
	}
	f.GPUType, f.SpreadArgs = v.GPUType, append([]string{}, f.spread.SbatchArgs...)
	if want := f.verdict.Nearest; want != nil {
		nearest := c.Snapshot.FitFor(st, *want, given.Now)
		f.Nearest, f.NearestArgs, f.nearestIsSure = grammar.FitWords(*want), append(f.NearestArgs, nearest.SbatchArgs...), nearest.Fits.Value
	}
	return f
}

// addPartitionWords says that a job must name the partition, unless it is the default.
func addPartitionWords(s *slurmstate.Snapshot, st *slurmstate.Standing, partition string) (words chat.Text, defaultIsShut bool) {
	at := slices.IndexFunc(s.Partitions, func(p slurmstate.Partition) bool { return p.Default })
	switch {
	case partition == "" || at >= 0 && s.Partitions[at].Name == partition:
		return nil, false
	case at < 0:
		return chat.Textf("Add `-p %s`: I know of no default partition.", partition), false
	case st.MayUse(s.Partitions[at].Name) == slurmstate.Some(false):
		return chat.Textf("It needs `-p %s`: the default partition, %s, does not take your jobs.", partition, s.Partitions[at].Name), true
	}
	return chat.Textf("Add `-p %s`: without it the job goes to the default partition, %s.", partition, s.Partitions[at].Name), false
}

// fitCaveats says what the verdict could not take into account here.
func fitCaveats(s *slurmstate.Snapshot, st *slurmstate.Standing, want *slurmstate.Want, v *slurmstate.Verdict, now time.Time) []chat.Text {
	var caveats, unread []chat.Text
	judged := st.State == slurmstate.LimitsKnown // and so are the partition's accounts and QOS
	if p := s.Partition(v.Partition); p != nil && p.Restricted() && (!judged || v.Bar != nil || !st.MayUse(p.Name).Value) {
		caveats = append(caveats, chat.Textf("Partition %s is %s.", p.Name, onlyForWords(p)))
	}
	if p := s.Partition(v.Partition); p != nil && !judged && len(v.Nodes) > 0 && len(p.DenyAccounts)+len(p.DenyQOS) > 0 {
		caveats = append(caveats, chat.Textf("Partition %s is not for %s.", p.Name, chat.Join([]chat.Text{
			namesOfKind(chat.Plural(len(p.DenyAccounts), "account", "accounts"), p.DenyAccounts), namesOfKind(chat.Textf("QOS"), p.DenyQOS),
		}, " or ")))
	}
	if len(v.Nodes) == 0 && !v.Never && s.Settings != nil && strings.HasSuffix(s.Settings.PreemptType, "qos") {
		caveats = append(caveats, chat.Textf("It may start anyway if its QOS preempts others."))
	}
	if v.MayPreempt {
		caveats = append(caveats, chat.Textf("It may start anyway: jobs in partition %s preempt those of lower tiers.", v.Partition))
	}
	if len(v.Nodes) == 0 && want.Partition == "" {
		caveats = append(caveats, restrictedFit(s, st, *want, now))
	}
	if len(v.Nodes) == 0 && !v.Never {
		caveats = append(caveats, magneticWords(s, v.Partition))
	}
	if !s.HasPartitions && v.Doubts&slurmstate.DoubtLimits == 0 {
		unread = append(unread, chat.Textf("partition limits"))
	}
	if s.Settings == nil && !want.NamesMemory() {
		unread = append(unread, chat.Textf("the cluster's default RAM"))
	}
	if !s.HasReservations && v.Doubts&slurmstate.DoubtReservations == 0 {
		unread = append(unread, chat.Textf("coming reservations"))
	}
	if s.Settings != nil && s.Settings.FiltersJobs && v.Doubts&slurmstate.DoubtSubmitFilter == 0 {
		unread = append(unread, chat.Textf("what the site's submit plugin does"))
	}
	if !s.Queue.Whole() {
		unread = append(unread, chat.Textf("all of other people's jobs"))
	}
	if (s.Settings == nil || s.Settings.EnforceUnknown) && st.State == slurmstate.LimitsNotEnforced {
		unread = append(unread, chat.Textf("whether the site enforces limits"))
	}
	if !v.Never && len(unread) > 0 {
		caveats = append(caveats, chat.Textf("I cannot see %s.", chat.Join(unread, ", ")))
	}
	return caveats
}

// restrictedFit points to a partition that was passed over, if the request fits there and it may admit the asker.
func restrictedFit(s *slurmstate.Snapshot, st *slurmstate.Standing, want slurmstate.Want, now time.Time) chat.Text {
	for i := range s.Partitions {
		p := &s.Partitions[i]
		want.Partition = p.Name
		if !p.Restricted() || st.State == slurmstate.LimitsKnown && st.MayUse(p.Name).Known {
			continue
		}
		if room, doubts := s.HasRoomFor(st, want, now); room.Value && doubts&^slurmstate.LimitDoubts == 0 {
			return chat.Textf("It does fit in partition %s, which is %s.", p.Name, onlyForWords(p))
		}
	}
	return nil
}

// magneticWords names a present reservation in the partition that its users' jobs enter without asking, if there is one.
func magneticWords(s *slurmstate.Snapshot, partition string) chat.Text {
	inside := func(name string) bool {
		return s.Node(name) != nil && slices.Contains(s.Node(name).Partitions, partition)
	}
	for _, r := range s.Reservations {
		if slices.Contains(r.Flags, "MAGNETIC") && !r.Start.After(s.NodesAt) && slices.ContainsFunc(r.Nodes, inside) {
			return chat.Textf("If reservation %s admits you, the job can also start there.", r.Name)
		}
	}
	return nil
}
