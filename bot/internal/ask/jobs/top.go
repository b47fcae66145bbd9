package jobs

import (
	"cmp"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// Top asks who holds and waits for the most. It ranks by GPUs, or by CPUs if that is set.
type Top struct {
	By                 facts.Grouping
	CPUs               bool
	GPUType, Partition string
	// Account keeps the jobs of that account.
	Account string
}

func (Top) Kind() question.Kind {
	return question.Kind{
		Name: "top", Usage: "top [users | accounts] [gpus | TYPE | cpus] [account NAME] [PARTITION]", Summary: "Who holds and waits for the most",
		Examples: []string{"who has the gpus", "top accounts"},
		Match: func(s *grammar.Sentence) bool {
			inUse := s.Has(grammar.Using) && !s.SaysWord("has") && !s.Has(grammar.Free, grammar.Idle, grammar.Can, grammar.Where, grammar.When) &&
				(s.Has(grammar.GPU, grammar.CPU) || s.HasName(s.Known.IsGPUType))
			return s.Has(grammar.Top) || (s.Has(grammar.Who) || inUse && !s.IsBareUser()) &&
				!s.Has(grammar.Job, grammar.Queue, grammar.Pending, grammar.Running)
		},
		Read: func(s *grammar.Sentence) question.Request {
			s.Take(grammar.Top, grammar.Who, grammar.Using)
			q := Top{Account: takeAccount(s)}
			q.By = s.Grouping(facts.ByUser, facts.ByAccount)
			if q.CPUs = !s.Has(grammar.GPU) && s.Take(grammar.CPU); q.CPUs {
				q.Partition = s.TakePartition()
			} else {
				q.GPUType, q.Partition = s.TypeAndPartition()
			}
			return q
		},
	}
}

// takeAccount tells "top account physics" from "top accounts a100" and "top account cpus".
func takeAccount(s *grammar.Sentence) string {
	_, name := s.Pair(func(t *grammar.Token) bool {
		return grammar.Means(grammar.Account)(t) && !strings.HasSuffix(strings.ToLower(t.Text), "s")
	}, func(t *grammar.Token) bool {
		isOther := t.Concept != "" || s.Known.IsGPUType(t.Text) || s.Known.IsPartition(t.Text)
		return t.After == "" && (!isOther || t.Quoted() || s.Known.IsAccount(t.Text))
	})
	return name.Text
}

func (q Top) Needs() facts.Needs {
	return facts.Needs{Queue: true, Limits: q.Account != "", GPUType: q.GPUType, Partition: q.Partition}
}

func (q Top) Answer(given facts.Facts) question.Result {
	sight, failure := question.SightOf(question.Owners{}, given)
	if failure != nil {
		return failure
	}
	q.CPUs = q.CPUs || !slices.ContainsFunc(given.Clusters, func(c facts.Cluster) bool { return len(c.Snapshot.GPUTypes()) > 0 })
	r := &topResult{By: cmp.Or(q.By, facts.ByUser), Rows: []topRow{}, asked: q, Sight: sight, several: len(given.Clusters) > 1}
	for _, c := range given.Clusters {
		r.addCluster(c, given.Within)
	}
	slices.SortFunc(r.Rows, func(a, b topRow) int {
		byGPUs, byCPUs := cmp.Or(b.GPUs-a.GPUs, b.WaitingGPUs-a.WaitingGPUs), cmp.Or(b.CPUs-a.CPUs, b.WaitingCPUs-a.WaitingCPUs)
		if q.CPUs {
			byGPUs, byCPUs = byCPUs, byGPUs
		}
		return cmp.Or(byGPUs, byCPUs, cmp.Compare(a.Name, b.Name), cmp.Compare(a.Cluster, b.Cluster))
	})
	return r
}

// topResult answers "top" and "who has the gpus".
type topResult struct {
	By   facts.Grouping `json:"by"`
	Rows []topRow       `json:"rows"`
	// SharingJobs counts the running jobs that hold shards, MPS or MIG slices, which are not in anyone's GPUs.
	SharingJobs int `json:"jobs_sharing_gpus"`

	asked Top
	question.Sight
	several bool
	// anyType counts the GPUs that jobs wait for without naming a type, when the question names one.
	anyType int
}

type topRow struct {
	Cluster     string `json:"cluster"`
	Name        string `json:"name"`
	GPUs        int    `json:"gpus"`
	CPUs        int    `json:"cpus"`
	RunningJobs int    `json:"running_jobs"`
	WaitingGPUs int    `json:"waiting_gpus"`
	WaitingCPUs int    `json:"waiting_cpus"`
	WaitingJobs int    `json:"waiting_jobs"`

	// ownShare marks an account's row that holds only the asker's jobs.
	ownShare bool
}

func (r *topResult) addCluster(c facts.Cluster, within slurmstate.Scope) {
	rows, scope := map[string]int{}, slurmstate.ScopeOf(r.asked.Partition, "", nil)
	for job := range c.Snapshot.Queue.All() {
		if !job.State.Active() && !job.State.Waiting() || !scope.HasJob(job) || !within.HasJob(job) {
			continue
		}
		if r.asked.Account != "" && !c.Snapshot.IsUnder(job.Account, r.asked.Account) {
			continue
		}
		if r.holdsPartOfGPU(c.Snapshot, job) {
			r.SharingJobs++
		}
		gpus := r.countGPUs(job)
		if gpus == 0 && r.asked.GPUType != "" {
			continue
		}
		name := r.holder(job)
		at, seen := rows[name]
		if !seen {
			at = len(r.Rows)
			ownShare := r.By == facts.ByAccount && job.User == c.Login && (c.Redacted || c.Snapshot.Queue.Coverage == slurmstate.OwnJobs)
			rows[name], r.Rows = at, append(r.Rows, topRow{Cluster: c.Name, Name: name, ownShare: ownShare})
		}
		r.Rows[at].add(job, gpus)
	}
}

// countGPUs returns a job's GPUs of the type in question, and notes those that the rows leave out.
func (r *topResult) countGPUs(job *slurmstate.Job) int {
	count := 0
	for _, gpus := range job.Size.GPUs {
		switch {
		case slurmstate.MatchGPUType(r.asked.GPUType, gpus.Type):
			count += gpus.Count
		case gpus.Type == "" && job.State.Waiting():
			r.anyType += gpus.Count * job.Count()
		}
	}
	return count
}

func (r *topResult) holdsPartOfGPU(s *slurmstate.Snapshot, job *slurmstate.Job) bool {
	shared := func(g slurmstate.NodeGPUs) bool {
		return g.Shared > 0 && slurmstate.MatchGPUType(r.asked.GPUType, g.Type)
	}
	slice := func(g slurmstate.HeldGPUs) bool { return r.asked.GPUType == "" && slurmstate.IsMIG(g.Type) }
	return job.State.Active() && slices.ContainsFunc(job.Shares, func(share slurmstate.Share) bool {
		if !share.SharesGPU() {
			return slices.ContainsFunc(share.GPUs, slice)
		}
		node := s.Node(share.Node)
		return r.asked.GPUType == "" || node != nil && slices.ContainsFunc(node.GPUs, shared)
	})
}

func (r *topResult) holder(job *slurmstate.Job) string {
	switch {
	case job.ID == slurmstate.JobID{}:
		return facts.Withheld
	case r.By == facts.ByAccount:
		return job.Account
	}
	return job.User
}

func (row *topRow) add(job *slurmstate.Job, gpus int) {
	if n := job.Count(); job.State.Waiting() {
		row.WaitingJobs, row.WaitingGPUs, row.WaitingCPUs = row.WaitingJobs+n, row.WaitingGPUs+n*gpus, row.WaitingCPUs+n*job.Size.CPUs
		return
	}
	row.RunningJobs, row.GPUs = row.RunningJobs+1, row.GPUs+gpus
	if job.State != slurmstate.JobSuspended {
		row.CPUs += job.Size.CPUs
	}
}

func (row topRow) label() chat.Text {
	switch {
	case row.Name == facts.Withheld:
		return chat.Textf("(others)")
	case row.ownShare && row.Name == "":
		return chat.Textf("(yours)")
	case row.ownShare:
		return chat.Textf("yours: %s", row.Name)
	case row.Name == "":
		return chat.Textf("(no account)")
	}
	return chat.Quote(row.Name)
}

func (r *topResult) Reply(page chat.Page) chat.Reply {
	reply := chat.Reply{Headline: r.headline()}
	unit := "GPUs"
	if r.asked.CPUs {
		unit = "CPUs"
	}
	columns := []chat.Column{
		phrase.Titled(chat.Column{Title: "cluster"}, r.several), {Title: string(r.By), MaxWidth: 14},
		{Title: unit, Right: true}, {Title: "wants", Right: true}, phrase.Titled(chat.Column{Title: "CPUs", Right: true}, !r.asked.CPUs),
		{Title: "jobs", Right: true},
	}
	phrase.AddRows(&reply, columns, len(r.Rows), page, func(i int) []chat.Text {
		row := r.Rows[i]
		return []chat.Text{
			chat.If(r.several, chat.Quote(row.Cluster)), row.label(), chat.Textf("%d", r.held(row)), chat.Textf("%d", r.wanted(row)),
			chat.If(!r.asked.CPUs, chat.Textf("%d", row.CPUs)), chat.Textf("%d", row.jobs()),
		}
	})
	reply.Add(chat.Join([]chat.Text{
		r.leader(chat.Textf("Waiting for the most %s (“wants”)", unit), r.wanted), r.leader(chat.Textf("Most jobs, running or waiting"), topRow.jobs),
	}, " "))
	if r.SharingJobs > 0 && !r.asked.CPUs {
		reply.Addf("Not counted: parts of GPUs (shards, MPS or MIG), held by %s.", chat.Count(r.SharingJobs, "job"))
	}
	if r.anyType > 0 {
		reply.Addf("Jobs also wait for %s of any type.", chat.Count(r.anyType, "GPU"))
	}
	reply.Add(r.Caveats...)
	return reply
}

func (row topRow) jobs() int { return row.RunningJobs + row.WaitingJobs }

func (r *topResult) held(row topRow) int {
	if r.asked.CPUs {
		return row.CPUs
	}
	return row.GPUs
}

func (r *topResult) wanted(row topRow) int {
	if r.asked.CPUs {
		return row.WaitingCPUs
	}
	return row.WaitingGPUs
}

// leader names who has the most by a figure that the table is not sorted by, as that row may be on a later page.
func (r *topResult) leader(title chat.Text, figure func(topRow) int) chat.Text {
	if r.Partial || len(r.Rows) < 2 {
		return nil
	}
	first := slices.MaxFunc(r.Rows, func(a, b topRow) int { return figure(a) - figure(b) })
	ties := -1
	for _, row := range r.Rows {
		if figure(row) == figure(first) {
			ties++
		}
	}
	tied := chat.If(ties > 0, chat.Textf(", tied with %s", chat.Count(ties, "other")))
	return chat.If(figure(first) > 0, chat.Textf("%s: %s, %d%s.", title, first.label(), figure(first), tied))
}

func (r *topResult) headline() chat.Text {
	held, noun := r.held, chat.Join([]chat.Text{chat.Quote(r.asked.GPUType), chat.Textf("GPUs")}, " ")
	if r.asked.CPUs {
		noun = chat.Textf("CPUs")
	}
	if r.asked.Partition != "" {
		noun = chat.Textf("%s in partition %s", noun, r.asked.Partition)
	}
	if r.asked.Account != "" {
		noun = chat.Textf("%s in account %.40s", noun, r.asked.Account)
	}
	total := 0
	for _, row := range r.Rows {
		total += held(row)
	}
	switch {
	case total == 0 && r.Partial:
		return chat.Textf("I can see nobody holding %s", noun)
	case total == 0:
		return chat.Textf("Nobody holds any %s", noun)
	case r.Partial || r.Rows[0].Name == "":
		return chat.Textf("%s held by the jobs I can see: %d", noun, total)
	case len(r.Rows) > 1 && held(r.Rows[1]) == held(r.Rows[0]):
		return chat.Textf("%s ties for the most %s: %d of the %d held", r.Rows[0].label(), noun, held(r.Rows[0]), total)
	}
	return chat.Textf("%s has the most %s: %d of the %d held", r.Rows[0].label(), noun, held(r.Rows[0]), total)
}
