package jobs

import (
	"cmp"
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// Jobs asks for a list of jobs. With none of Waiting, Running, Held and Ended, it means those that run or wait.
type Jobs struct {
	Mine                           bool
	User, Account, Partition, Name string
	GPUType                        string
	WithGPUs                       bool
	Waiting, Running, Held         bool
	Ended                          Ending
	// Period is where ended jobs are looked for, if not lately.
	Period slurmstate.Period
	Except Exceptions
	// ByEnd lists the running jobs by when they must end.
	ByEnd bool
}

// Ending picks jobs by how they ended. It is also the word for them.
type Ending string

// The endings. Finished is any outcome. Ran also takes the jobs that outlasted the period, or still run.
const (
	Failed    Ending = "failed"
	Cancelled Ending = "cancelled"
	Finished  Ending = "finished"
	Ran       Ending = "ran"
	// These two are kinds of failure.
	TimedOut    Ending = "timed-out"
	OutOfMemory Ending = "out-of-memory"
)

// takes reports whether a job that has ended did so in this way.
func (e Ending) takes(job *slurmstate.Job) bool {
	if e == OutOfMemory {
		return job.Outcome() == slurmstate.JobOutOfMemory
	}
	return e == Finished || e == Ran || slices.Contains(e.states(), job.State)
}

func (e Ending) states() []slurmstate.JobState {
	switch e {
	case Failed:
		return slurmstate.FailedStates()
	case TimedOut:
		return []slurmstate.JobState{slurmstate.JobTimeout}
	case OutOfMemory: // without cgroups, Slurm calls it FAILED
		return []slurmstate.JobState{slurmstate.JobOutOfMemory, slurmstate.JobFailed}
	case Cancelled:
		return []slurmstate.JobState{slurmstate.JobCancelled}
	}
	return nil
}

// Exceptions is what a list leaves out.
type Exceptions struct {
	Mine                                  bool
	Users, Accounts, Partitions, GPUTypes []string
}

func (e Exceptions) has(c *facts.Cluster, job *slurmstate.Job) bool {
	ofType := func(gpuType string) bool { return slurmstate.Scope{GPUType: gpuType}.HasJob(job) }
	return e.Mine && c.Login != "" && job.User == c.Login || slices.Contains(e.Users, job.User) || slices.Contains(e.Accounts, job.Account) ||
		slices.ContainsFunc(e.Partitions, job.InPartition) || slices.ContainsFunc(e.GPUTypes, ofType)
}

const lately = 24 * time.Hour

func (Jobs) Kind() question.Kind {
	return question.Kind{
		Name:    "jobs",
		Usage:   "[my] [running | pending | held | failed | timed-out | out-of-memory | finished] jobs [USER] [account NAME] [PERIOD] | queue [PARTITION]",
		Summary: "Jobs, with what needs action first", Examples: []string{"my jobs", "my failed jobs", "jobs bob", "jobs bob yesterday", "queue", "pending"},
		Common: 6, Menu: question.Menu("jobs", "jobs", chat.Option{Name: "user", Description: "A login", Prefix: "user "}, question.PartitionOption),
		Match: func(s *grammar.Sentence) bool {
			return s.Has(grammar.Job, grammar.Queue, grammar.Pending, grammar.Running) || len(s.Tokens) == 1 && s.Has(grammar.Mine) ||
				(len(s.Tokens) == 1 || s.Has(grammar.GPU, grammar.CPU) && !s.Has(grammar.Free, grammar.Idle)) && s.IsBareUser()
		},
		Read: readJobs,
	}
}

func (q Jobs) oneUser() bool { return q.Mine || q.User != "" }

func (q Jobs) anyState() bool { return q.Waiting == q.Running && !q.Held && q.Ended == "" }

// firstLook holds for the lists that also tell of failures, and put first what needs action.
func (q Jobs) firstLook() bool { return q.anyState() && (q.oneUser() || q.Name != "") }

func (q Jobs) period() slurmstate.Period { return cmp.Or(q.Period, slurmstate.Last(lately)) }

func (q Jobs) Needs() facts.Needs {
	needs := facts.Needs{Queue: true, People: q.oneUser() || q.Name != "", Partition: q.Partition, GPUType: q.GPUType, GPUUse: q.showsGPUUse()}
	needs.Limits = q.Account != "" // which tell the accounts under it
	if q.Ended == "" && !q.firstLook() {
		return needs
	}
	needs.Ended = &facts.EndedQuery{Period: q.period(), Overlapping: q.Ended == Ran, Mine: q.Mine, Account: q.Account, Word: cmp.Or(q.Name, q.User)}
	if q.Ended != Finished && q.Ended != Ran {
		needs.Ended.States = append(cmp.Or(q.Ended, Failed).states(), "")
	}
	return needs
}

func (q Jobs) Answer(given facts.Facts) question.Result {
	if fault := phrase.PeriodFault(q.period(), given.AsOf()); fault != nil {
		return question.Fail(question.NotUnderstood, fault)
	}
	var strange stranger
	if q.User != "" {
		if strange = strangerIn(q.User, given); strange.isJobName && q.Name == "" {
			q.Name, q.User, strange = q.User, "", stranger{}
		}
	}
	sight, failure := q.sight(given)
	switch {
	case failure != nil:
		return failure
	case strange.nearLogin != "" && !sight.Partial:
		meant := q
		meant.User = strange.nearLogin
		return question.AskBack(chat.Textf("No job of a user named %.40s is in the queue. Did you mean %s?", q.User, meant.User),
			question.Choice{Label: "Jobs of " + meant.User, Command: meant.words()})
	}
	list := newJobList(q, sight, given)
	list.unknownUser = strange.unknown
	if list.total() == 0 && !slices.ContainsFunc(given.Clusters, func(c facts.Cluster) bool { return c.Ended == nil || !c.Ended.UnknownAccount }) {
		return question.Fail(question.NotFound, chat.Textf("I know no account %.40s.", q.Account), chat.Textf("`usage by account` lists those that have run jobs."))
	}
	if q.Name != "" && q.firstLook() && len(list.rows)+len(list.failed) == 0 { // it may have ended well
		q.Ended = Finished
		if ended := newJobList(q, sight, given); len(ended.rows) > 0 {
			return ended
		}
	}
	return list
}

// sight also fails where the jobs to leave out cannot be told from the rest.
func (q Jobs) sight(given facts.Facts) (question.Sight, question.Result) {
	excepted := []question.Owners{{Mine: q.Except.Mine}}
	for _, user := range q.Except.Users {
		excepted = append(excepted, question.Owners{User: user})
	}
	for _, owners := range excepted {
		if _, failure := question.SightOf(owners, given); failure != nil {
			return question.Sight{}, failure
		}
	}
	return question.SightOf(q.owners(), given)
}

func (q Jobs) owners() question.Owners {
	return question.Owners{Mine: q.Mine, User: q.User, Account: q.Account}
}
