package jobs

import (
	"encoding/json"
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// Where asks what a job holds on each of its nodes.
type Where struct {
	Job  slurmstate.JobID
	Fact Fact
}

func (Where) Kind() question.Kind {
	return question.Kind{
		Name: "where", Usage: "where is job ID [gpus | cpus | memory]", Summary: "A job's CPUs, RAM and GPUs on each node",
		Examples: []string{"where is job {job}"}, Common: 3, Menu: question.Menu("where", "where", question.JobOption),
		Match: func(s *grammar.Sentence) bool {
			return s.HasJobID() && !s.Has("efficiency", "log") && (s.Has(grammar.Where) || s.Has(grammar.GPU, grammar.CPU, grammar.Memory) && !s.Has(grammar.Node, grammar.Free)) ||
				s.Has(grammar.Where) && s.SaysWord("job") || len(s.Tokens) == 1 && s.Has(grammar.Where)
		},
		Read: func(s *grammar.Sentence) question.Request {
			var asked []Fact
			for resource, fact := range map[grammar.Concept]Fact{grammar.GPU: GPUs, grammar.CPU: CPUs, grammar.Memory: Memory} {
				if s.Take(resource) {
					asked = append(asked, fact)
				}
			}
			s.Take(grammar.Where, grammar.Mine, grammar.Running, grammar.Node, grammar.Using, grammar.Allocated)
			if len(asked) == 1 {
				return Where{s.JobID(), asked[0]}
			}
			return Where{Job: s.JobID()}
		},
	}
}

func (q Where) Needs() facts.Needs { return facts.Needs{Job: q.Job, People: true} }

func (q Where) Answer(given facts.Facts) question.Result {
	result := withJob(q.Job, given, func(search jobSearch) question.Result { return whereResult{search, q.Fact} })
	const mostMeant = 512
	failure, failed := result.(question.Failure)
	if failed && (q.Fact == GPUs || q.Fact == CPUs) && q.Job.Form == slurmstate.PlainID && q.Job.Number <= mostMeant { // "where 4 gpus"
		count := q.Job.String() + " " + string(q.Fact)
		return failure.Offering(question.Choice{Label: "Is there room for " + count + "?", Command: "fit " + count})
	}
	return result
}

// whereResult answers "where is job 61".
type whereResult struct {
	jobSearch
	fact Fact
}

type placedJobJSON struct {
	jobJSON
	Nodes       []placedJSON `json:"nodes"`
	EarlierRuns []runJSON    `json:"earlier_runs"`
}

type runJSON struct {
	Started slurmstate.Optional[time.Time] `json:"started"`
	Ended   slurmstate.Optional[time.Time] `json:"ended"`
	Nodes   []placedJSON                   `json:"nodes"`
}

func (s jobSearch) placedJobs() []placedJobJSON {
	jobs := []placedJobJSON{}
	for _, f := range s.found {
		for _, p := range f.placements() {
			job := placedJobJSON{f.json(p.job), p.latest.json(), []runJSON{}}
			for _, earlier := range p.earlier {
				run := runJSON{Started: slurmstate.UnlessZero(earlier.run.Started), Nodes: earlier.json()}
				if earlier.run.State != "" {
					run.Ended = slurmstate.UnlessZero(earlier.run.Ends)
				}
				job.EarlierRuns = append(job.EarlierRuns, run)
			}
			jobs = append(jobs, job)
		}
	}
	return jobs
}

func (f foundJob) json(job *slurmstate.Job) jobJSON {
	j := newJobJSON(f.Name, job, f.now).withGPUUse(f.Snapshot, job)
	if f.only() != nil {
		j.ID, j.Count = slurmstate.Some(f.label(job)), 1
	}
	return j
}

func (r whereResult) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Jobs []placedJobJSON `json:"jobs"`
	}{r.placedJobs()})
}

func (r whereResult) Reply(page chat.Page) chat.Reply {
	return r.reply(func(f foundJob) chat.Reply {
		placements := f.placements()
		reply := chat.Reply{Headline: f.whereHeadline(placements)}
		f.addPlacements(&reply, placements, page)
		switch job := f.only(); {
		case job != nil && job.State.Waiting():
			reply.Add(waitingSummary(job), plannedNodes(job))
			f.offer(&reply, "Why does it wait?", "why")
		case job != nil || f.heterogeneous():
			reply.Add(chat.Join([]chat.Text{jobTimes(&f.Lookup.Jobs[0], f.now), f.stranding()}, " "))
		default:
			reply.Add(f.stranding())
		}
		return f.lead(r.fact, reply)
	})
}

func (f foundJob) whereHeadline(placements []jobPlacements) chat.Text {
	job, nodes := f.only(), chat.Count(len(placements[0].latest.shares), "node")
	switch {
	case job == nil && f.heterogeneous():
		return chat.Textf("%s has %s: %s", f.subject(), chat.Count(len(placements), "part"), phrase.ArrayCounts(f.Lookup.Jobs))
	case job == nil:
		return chat.Textf("%s: %s", f.subject(), phrase.ArrayCounts(f.Lookup.Jobs))
	case job.State.Waiting():
		return chat.Textf("%s is waiting, so it has no nodes yet", f.subject())
	case len(placements[0].latest.shares) == 0:
		return chat.Textf("%s %s, and has no nodes", f.subject(), phrase.JobOutcome(job))
	}
	nodes = chat.Join([]chat.Text{nodes, phrase.JobHolding(placements[0].size())}, ": ")
	switch {
	case job.State == slurmstate.JobRunning:
		return chat.Textf("%s runs on %s", f.subject(), nodes)
	case job.State.Active():
		return chat.Textf("%s %s on %s", f.subject(), phrase.JobOutcome(job), nodes)
	}
	return chat.Textf("%s %s. It had %s", f.subject(), phrase.JobOutcome(job), nodes)
}

func waitingSummary(job *slurmstate.Job) chat.Text {
	return chat.Textf("It asks for %s, and waits because %s.", requestAndTime(job), phrase.ReasonOf(job).Meaning)
}

func plannedNodes(job *slurmstate.Job) chat.Text {
	if job.PlannedNodes == "" {
		return nil
	}
	return chat.Textf("Slurm plans it on %s, which can change.", hostlistText(job.PlannedNodes))
}

// hostlistText keeps a scattered list from filling the screen.
func hostlistText(hostlist string) chat.Text { return phrase.Shortened(hostlist, phrase.HostsInLine) }

// placementRow is a row of the table: like nodes of one run. run counts from 1, and is 0 for a job that ran once.
type placementRow struct {
	likeNodes
	job       *slurmstate.Job
	run       int
	gpusKnown bool
}

func placementRows(placements []jobPlacements) []placementRow {
	var rows []placementRow
	for _, p := range placements {
		for i, run := range append(slices.Clip(p.earlier), p.latest) {
			row := placementRow{job: p.job, gpusKnown: run.gpusKnown}
			if len(p.earlier) > 0 {
				row.run = i + 1
			}
			for _, row.likeNodes = range run.groups() {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

// addPlacements adds the table of what the job holds where, and what a reader must know about it.
func (f foundJob) addPlacements(reply *chat.Reply, placements []jobPlacements, page chat.Page) {
	rows := placementRows(placements)
	if f.only() == nil { // of a long array, the tasks that run now matter most
		active := slices.DeleteFunc(slices.Clone(rows), func(r placementRow) bool { return !r.job.State.Active() })
		rows = slices.Concat(active, slices.DeleteFunc(rows, func(r placementRow) bool { return r.job.State.Active() }))
	}
	grouped := slices.ContainsFunc(rows, func(r placementRow) bool { return len(r.nodes) > 1 })
	columns := []chat.Column{{}, {}, {}, {Right: true}, {Right: true}, {}}
	phrase.AddRows(reply, columns, len(rows), page, func(i int) []chat.Text { return f.placementCells(rows[i]) })
	if grouped {
		reply.Addf("The figures are for each node.")
	}
	if grouped && f.has(slurmstate.JobState.Active) {
		f.offer(reply, "Node by node", "nodes with gpus job")
	}
	switch {
	case !f.Snapshot.Live && slices.ContainsFunc(f.Lookup.Jobs, func(j slurmstate.Job) bool { return j.State.Active() && len(j.Shares) == 0 }):
		reply.Addf("The saved output lacks its share of each node. Save it with `scontrol -a -d show job`.")
	case slices.ContainsFunc(rows, func(r placementRow) bool { return !r.gpusKnown }):
		reply.Addf("Its GPUs on each node are unknown: Slurm tells them only while a job runs, and I have no record of them.")
	}
	if f.only() != nil {
		reply.Add(earlierRuns(placements[0]))
	}
}

func (f foundJob) placementCells(row placementRow) []chat.Text {
	var label, count chat.Text
	if f.only() == nil {
		label = chat.Quote(row.job.Label())
	}
	if row.run > 0 {
		label = chat.Join([]chat.Text{label, chat.Textf("run %d", row.run)}, " ")
	}
	if len(row.nodes) > 1 {
		count = chat.Textf("×%d", len(row.nodes))
	}
	cells := append([]chat.Text{label, phrase.HostsWithin(row.nodes, phrase.HostsInCell), count},
		phrase.ShareCells(row.share, !row.indicesDiffer)...)
	if !row.gpusKnown {
		cells[len(cells)-1] = chat.Textf("GPUs ?")
	}
	return cells
}

func earlierRuns(p jobPlacements) chat.Text {
	if len(p.earlier) == 0 {
		if p.job.Restarts > 0 {
			return chat.Textf("It was requeued %s, and I have no record of where it ran before.", chat.Count(int(p.job.Restarts), "time"))
		}
		return nil
	}
	const mostTold = 3
	var runs []chat.Text
	for i := max(0, len(p.earlier)-mostTold); i < len(p.earlier); i++ {
		run, end := p.earlier[i].run, chat.Textf("requeued")
		switch run.State {
		case "":
			end = chat.Textf("last seen")
		case "RESIZING":
			end = chat.Textf("resized")
		case slurmstate.JobNodeFail:
			end = chat.Textf("requeued when a node failed")
		case slurmstate.JobPreempted:
			end = chat.Textf("preempted")
		}
		runs = append(runs, chat.Textf("Run %d started at %s and was %s at %s.", i+1, run.Started, end, run.Ends))
	}
	return chat.Join(runs, " ")
}

// stranding names the nodes whose idle GPUs nobody can use because this job holds all their CPUs or memory.
func (f foundJob) stranding() chat.Text {
	var byCPUs, byMemory strandedByJob
	for i := range f.Lookup.Jobs {
		job := &f.Lookup.Jobs[i]
		for _, share := range job.Shares {
			node := f.Snapshot.Node(share.Node)
			switch {
			case job.State != slurmstate.JobRunning || node == nil || len(node.GPUs) == 0:
			case share.CPUs.Value >= node.UsableCPUs:
				byCPUs.add(f.Snapshot, node)
			case share.Memory.Value > 0 && share.Memory.Value >= node.Memory-node.SystemMemory:
				byMemory.add(f.Snapshot, node)
			}
		}
	}
	return chat.Join([]chat.Text{byCPUs.words(chat.Textf("CPUs")), byMemory.words(chat.Textf("RAM"))}, " ")
}

type strandedByJob struct {
	lastNode    string
	nodes, gpus int
}

func (s *strandedByJob) add(snapshot *slurmstate.Snapshot, node *slurmstate.Node) {
	available := snapshot.AvailabilityOf(node)
	if stranded := available.GPUsOf(snapshot.GPUTypes()).Stranded; stranded > 0 {
		s.lastNode, s.nodes, s.gpus = node.Name, s.nodes+1, s.gpus+stranded
	}
}

func (s strandedByJob) words(resource chat.Text) chat.Text {
	switch s.nodes {
	case 0:
		return nil
	case 1:
		return chat.Textf("It takes all of %s's %s, so nobody can use %s there.", s.lastNode, resource, chat.Count(s.gpus, "idle GPU"))
	}
	return chat.Textf("It takes all the %s of %d nodes, so nobody can use %d idle GPUs there.", resource, s.nodes, s.gpus)
}
