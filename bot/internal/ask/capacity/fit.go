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
}

func (Fit) Kind() question.Kind {
	return question.Kind{
		Name: "fit", Usage: "fit [N nodes] [N TYPE] [N cpus] [MEMORY] [TIME] [in PARTITION] | SBATCH-OPTIONS",
		Summary:  "Whether a request could start now, and how to ask for it",
		Examples: []string{"fit 2 {type} 8h", "fit 4 {type} 32 cpus 200G 8h", "fit --gres=gpu:2 -c 8 -t 4:00:00"},
		Common:   2, Menu: question.Menu("fit", "fit", chat.Option{Name: "request", Description: "4 a100 32 cpus 200G 8h, or sbatch options", Required: true}),
		Match: func(s *grammar.Sentence) bool {
			return s.Has(grammar.Fit) || s.HasOptions() || !s.Has(grammar.Why, grammar.Top) && (s.HasWant() ||
				s.Has(grammar.Can) && !s.HasJobID() && (s.Find(grammar.OfKind(grammar.MemoryToken)) != nil || s.Find(grammar.OfKind(grammar.DurationToken)) != nil))
		},
		Read: func(s *grammar.Sentence) question.Request {
			pasted := s.HasOptions() // until Want takes them
			return Fit{Want: s.Want(), Ignored: s.TakeIgnored(), Pasted: pasted}
		},
	}
}

func (Fit) Needs() facts.Needs { return facts.Needs{Nodes: true, Queue: true} }

func (q Fit) Answer(given facts.Facts) question.Result {
	want, nodes := q.Want, slices.Concat(q.Want.RequiredNodes, q.Want.ExcludedNodes)
	if failure := question.Missing(question.Counting(given, want.GPUType), want.GPUType, want.Partition, nodes); failure != nil {
		return failure
	}
	fits := make([]clusterFit, len(given.Clusters))
	for i, c := range given.Clusters {
		fits[i] = fitOn(c, want, given)
	}
	slices.SortStableFunc(fits, func(a, b clusterFit) int {
		return cmp.Or(falseFirst(!a.Fits.Value, !b.Fits.Value), falseFirst(!a.placed(), !b.placed()),
			falseFirst(a.Fits.Known, b.Fits.Known), falseFirst(a.Never, b.Never),
			falseFirst(a.FreedBy == nil, b.FreedBy == nil), a.verdict.FreedBy.Compare(b.verdict.FreedBy),
			cmp.Compare(b.verdict.Shortage.Lack, a.verdict.Shortage.Lack))
	})
	return &fitResult{clusterFit: fits[0], Others: fits[1:], Unjudged: append([]string{}, want.Unjudged...), want: want, ignored: q.Ignored, pasted: q.Pasted}
}

// fitResult answers `fit`. Its own fields are those of the cluster where the request fares best.
type fitResult struct {
	clusterFit
	Unjudged []string `json:"unjudged"`
	// Others holds the rest of the clusters. A job never spans them.
	Others []clusterFit `json:"other_clusters"`

	want    slurmstate.Want
	ignored []chat.Text
	pasted  bool
}

type clusterFit struct {
	Cluster   string                    `json:"cluster"`
	Fits      slurmstate.Optional[bool] `json:"fits"`
	Partition string                    `json:"partition"`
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
	Nearest string `json:"nearest"`

	verdict       slurmstate.Verdict
	label         string
	shortage      chat.Text
	caveats       []chat.Text
	nearestIsSure bool
	// addPartition is for options that would go to another partition than the one found.
	addPartition chat.Text
}

type fitNode struct {
	Cluster string `json:"cluster"`
	Name    string `json:"name"`
}

func (f *clusterFit) placed() bool { return f.verdict.Shortage.Lack == slurmstate.LacksNothing }

func fitOn(c facts.Cluster, want slurmstate.Want, given facts.Facts) clusterFit {
	v := c.Snapshot.Fit(want, given.Now)
	f := clusterFit{
		Cluster: c.Name, Fits: v.Fits, Partition: v.Partition, Nodes: make([]fitNode, len(v.Nodes)), NodeCount: v.NodeCount,
		SbatchArgs: append([]string{}, v.SbatchArgs...), Never: v.Never, verdict: v, label: phrase.ClusterLabel(c, given),
		shortage: shortageWords(c.Snapshot, &want, &v), caveats: fitCaveats(c.Snapshot, &want, &v, given.Now),
	}
	f.Doubts = doubtsIn(&v)
	if f.placed() && want.Partition == "" {
		f.addPartition = addPartitionWords(c.Snapshot, v.Partition)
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
	if v.Nearest != nil {
		f.Nearest, f.nearestIsSure = grammar.FitWords(*v.Nearest), c.Snapshot.Fits(*v.Nearest, given.Now).Value
	}
	return f
}

// addPartitionWords says that a job must name the partition, unless it is the default.
func addPartitionWords(s *slurmstate.Snapshot, partition string) chat.Text {
	at := slices.IndexFunc(s.Partitions, func(p slurmstate.Partition) bool { return p.Default })
	switch {
	case partition == "" || at >= 0 && s.Partitions[at].Name == partition:
		return nil
	case at < 0:
		return chat.Textf("Add `-p %s`: I know of no default partition.", partition)
	}
	return chat.Textf("Add `-p %s`: without it the job goes to the default partition, %s.", partition, s.Partitions[at].Name)
}

// fitCaveats says what the verdict could not take into account here.
func fitCaveats(s *slurmstate.Snapshot, want *slurmstate.Want, v *slurmstate.Verdict, now time.Time) []chat.Text {
	var caveats, unread []chat.Text
	if p := s.Partition(v.Partition); p != nil && p.Restricted() {
		caveats = append(caveats, chat.Textf("Partition %s is %s.", p.Name, onlyForWords(p)))
	}
	if p := s.Partition(v.Partition); p != nil && len(v.Nodes) > 0 && len(p.DenyAccounts)+len(p.DenyQOS) > 0 {
		caveats = append(caveats, chat.Textf("Partition %s is not for %s.", p.Name, chat.Join([]chat.Text{
			namesOfKind(chat.Plural(len(p.DenyAccounts), "account", "accounts"), p.DenyAccounts), namesOfKind(chat.Textf("QOS"), p.DenyQOS),
		}, " or ")))
	}
	if len(v.Nodes) == 0 && !v.Never && s.Settings != nil && strings.HasSuffix(s.Settings.PreemptType, "qos") {
		caveats = append(caveats, chat.Textf("It may start anyway if its QOS preempts others."))
	}
	if v.MayPreempt {
		caveats = append(caveats, chat.Textf("It may start anyway: jobs in %s preempt those of lower tiers.", v.Partition))
	}
	if len(v.Nodes) == 0 && want.Partition == "" {
		caveats = append(caveats, restrictedFit(s, *want, now))
	}
	if len(v.Nodes) == 0 && !v.Never {
		caveats = append(caveats, magneticWords(s, v.Partition))
	}
	if !s.HasPartitions && v.Doubts&slurmstate.DoubtLimits == 0 {
		unread = append(unread, chat.Textf("partition limits"))
	}
	if s.Settings == nil && !want.NamesMemory() {
		unread = append(unread, chat.Textf("the cluster's default memory"))
	}
	if !s.HasReservations && v.Doubts&slurmstate.DoubtReservations == 0 {
		unread = append(unread, chat.Textf("coming reservations"))
	}
	if s.Settings != nil && s.Settings.FiltersJobs {
		unread = append(unread, chat.Textf("what the site's submit plugin does"))
	}
	if !s.Queue.Whole() {
		unread = append(unread, chat.Textf("all of other people's jobs"))
	}
	if !v.Never {
		caveats = append(caveats, chat.Textf("I cannot see %s.", chat.Join(append(unread, chat.Textf("your limits or priority")), ", ")))
	}
	return caveats
}

// restrictedFit points to a partition that was passed over, if the request fits there.
func restrictedFit(s *slurmstate.Snapshot, want slurmstate.Want, now time.Time) chat.Text {
	for i := range s.Partitions {
		p := &s.Partitions[i]
		want.Partition = p.Name
		if p.Restricted() && s.Fits(want, now).Value {
			return chat.Textf("It does fit in %s, which is %s.", p.Name, onlyForWords(p))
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

func (r *fitResult) Reply(chat.Page) chat.Reply {
	reply := chat.Reply{Headline: r.headline()}
	reply.Add(chat.If(r.pasted, r.addPartition))
	reply.Add(r.ignored...)
	if r.placed() {
		reply.Add(r.whereWords())
		reply.Addf("`sbatch %s`", strings.Join(shellWords(slices.Concat(r.SbatchArgs, r.Unjudged)), " "))
	} else {
		r.addRefusal(&reply)
	}
	for i, doubt := range r.Doubts {
		if i > 0 || r.placed() { // otherwise the first is the shortage
			reply.Add(doubt.words)
		}
	}
	if len(r.Unjudged) > 0 {
		reply.Addf("I cannot judge `%s`.", strings.Join(r.Unjudged, " "))
	}
	for i := range r.Others {
		other := &r.Others[i]
		switch options := strings.Join(shellWords(other.SbatchArgs), " "); {
		case !other.placed():
			reply.Add(phrase.Labelled(other.Cluster, other.shortage))
		case len(other.Doubts) > 0:
			reply.Addf("Perhaps on %s: `sbatch %s`", other.Cluster, options)
		default:
			reply.Addf("Also on %s: `sbatch %s`", other.Cluster, options)
		}
	}
	reply.Add(r.caveats...)
	return reply
}

func (r *fitResult) headline() chat.Text {
	judged := r.want
	judged.Unjudged = nil
	request := chat.Quote(grammar.FitWords(judged))
	where := chat.If(r.want.Partition == "", phrase.InPartition(r.Partition))
	if r.label != "" {
		where = chat.Textf("%s on %s", where, r.label)
	}
	switch {
	case r.placed() && r.Fits.Known:
		return chat.Textf("Yes: %s fits now%s", request, where)
	case r.placed() && len(r.Doubts) > 0:
		return chat.Textf("The hardware for %s is free%s, but I cannot tell whether the job would start", request, where)
	case r.placed():
		return chat.Textf("Perhaps: %s fits now%s, but I cannot judge the rest", request, where)
	case r.verdict.Shortage.Lack == slurmstate.LacksKnowledge:
		return chat.Textf("I cannot tell whether %s fits", request)
	case !r.Fits.Known:
		return chat.Textf("Probably not: %s does not fit, and I cannot judge the rest", request)
	case r.Never:
		return chat.Textf("No: %s can never run as it is", request)
	}
	return chat.Textf("Not now: %s does not fit", request)
}

func (r *fitResult) whereWords() chat.Text {
	nodes := phrase.HostsWithin(r.verdict.Nodes, phrase.HostsInLine)
	where := chat.Textf("On %s", nodes)
	if r.NodeCount < len(r.Nodes) {
		where = chat.Textf("On any %d of %s", r.NodeCount, nodes)
		if r.want.Tasks+r.want.TotalGPUs+len(r.want.RequiredNodes) > 0 {
			where = chat.Textf("On %d or more of %s", r.NodeCount, nodes)
		}
	}
	if r.verdict.Boots {
		return chat.Textf("%s, after a boot", where)
	}
	return where
}

func (r *fitResult) addRefusal(reply *chat.Reply) {
	reply.Add(phrase.Labelled(r.label, r.shortage))
	if r.FreedBy != nil {
		reply.Addf("Running jobs will have freed it by %s at the latest; waiting jobs may take it first.", *r.FreedBy)
	}
	if r.nearestIsSure {
		reply.Addf("The nearest that fits now: `fit %s`", r.Nearest)
	} else if r.Nearest != "" {
		reply.Addf("The nearest for which the hardware is free: `fit %s`", r.Nearest)
	}
	if !r.Never && len(r.Unjudged) == 0 && r.verdict.Doubts&slurmstate.DoubtUse == 0 {
		tellMeWhen(reply, r.want)
	}
	if r.Nearest != "" {
		reply.Offer("Show the nearest", "fit "+r.Nearest)
	}
}

// shellWords quotes the options that a shell would take apart, since people paste them.
func shellWords(args []string) []string {
	words := slices.Clone(args)
	for i, arg := range words {
		if strings.Trim(strings.ToLower(arg), "abcdefghijklmnopqrstuvwxyz0123456789-_=:.,") != "" {
			words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return words
}

// Qualify gives the ignored lines to those who read only JSON.
func (r *fitResult) Qualify() (question.Outcome, []chat.Text) { return question.Answered, r.ignored }
