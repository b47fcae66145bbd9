// Package limits is the one wording of a known QOS or association limit, for `fit`, `why`, watches and `my limits`.
package limits

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// JSON is a limit as --json prints it. Times are minutes, and memory is MiB. What is private or unread is null.
type JSON struct {
	Name  slurmstate.LimitName                 `json:"name"`
	Scope string                               `json:"scope"`
	TRES  slurmstate.Optional[slurmstate.TRES] `json:"tres"`
	Value slurmstate.Optional[int64]           `json:"value"`
	Used  slurmstate.Optional[int64]           `json:"used"`
}

// NewJSON is nil for no limit.
func NewJSON(b *slurmstate.Breach) *JSON {
	if b == nil {
		return nil
	}
	return &JSON{b.Name, b.SetOn.String(), slurmstate.UnlessZero(b.TRES), slurmstate.KnownIf(b.Value, !b.Withheld), b.Used}
}

// Words speaks of one login's limits to a reader, who is "you" if the login is theirs.
type Words struct {
	*slurmstate.Standing
	Reader string
}

// Who is "you", or the login.
func (w Words) Who() chat.Text { return w.either(chat.Textf("you"), chat.Quote(w.Login)) }

// Whose is "your", or "bob's".
func (w Words) Whose() chat.Text { return w.either(chat.Textf("your"), chat.Textf("%s's", w.Login)) }

func (w Words) either(own, another chat.Text) chat.Text {
	return chat.If(w.Login == w.Reader, own).Or(another)
}

// Capital starts a clause with a capital, unless it starts with a name.
func Capital(clause chat.Text) chat.Text {
	if len(clause) > 0 && clause[0].Kind == chat.Own {
		clause = slices.Clone(clause)
		clause[0].Text = strings.ToUpper(clause[0].Text[:1]) + clause[0].Text[1:]
	}
	return clause
}

// Sentence makes one of a clause that is not empty.
func Sentence(clause chat.Text) chat.Text {
	return chat.If(len(clause) > 0, chat.Textf("%s.", Capital(clause)))
}

// setter reads "QOS normal" or "account physics". A user's own limit is on their place in an account.
func (w Words) setter(b *slurmstate.Breach) chat.Text {
	switch {
	case b.SetOn.Kind == slurmstate.SetOnUser:
		forPartition := slices.ContainsFunc(w.Memberships(), func(m slurmstate.Membership) bool {
			return m.Account == b.Account && strings.EqualFold(m.Partition, b.Partition)
		})
		return chat.Textf("account %s%s", b.Account, chat.If(forPartition, chat.Textf(" in partition %s", b.Partition)))
	case b.SetOn.Kind == slurmstate.SetOnAccount:
		return chat.Textf("account %s", b.SetOn.Name)
	case b.SetOn.Name != b.QOS:
		return chat.Textf("QOS %s of partition %s", b.SetOn.Name, b.Partition)
	}
	return chat.Textf("QOS %s", b.SetOn.Name)
}

// counted reads "GPUs", or "GPU hours still to run".
func counted(b *slurmstate.Breach) chat.Text {
	return chat.Textf("%s%s", Unit(b.LimitKey, false), stillToRun(b))
}

func stillToRun(b *slurmstate.Breach) chat.Text {
	return chat.If(b.Kind.Measure == slurmstate.RunMinutes, chat.Textf(" still to run"))
}

func onOneJob(b *slurmstate.Breach) bool {
	return b.Kind.Scope == slurmstate.PerJob || b.Kind.Scope == slurmstate.PerNode || b.Kind.Scope == slurmstate.Minimum
}

// Name reads "the limit that QOS normal sets on GPUs" or "the budget of account physics".
func (w Words) Name(b *slurmstate.Breach) chat.Text {
	switch {
	case b.Kind.IsBudget() && b.SetOn.Kind == slurmstate.SetOnUser:
		return chat.Textf("%s budget in %s", w.Whose(), w.setter(b))
	case b.Kind.IsBudget():
		return chat.Textf("the budget of %s", w.setter(b))
	case b.SetOn.Kind == slurmstate.SetOnUser && b.Name == slurmstate.MaxWall:
		return chat.Textf("%s own time limit in %s", w.Whose(), w.setter(b))
	case b.SetOn.Kind == slurmstate.SetOnUser:
		return chat.Textf("%s own limit on %s in %s", w.Whose(), counted(b), w.setter(b))
	case b.Kind.Scope == slurmstate.Minimum:
		return chat.Textf("the minimum of %s", w.setter(b))
	case b.Name == slurmstate.MaxWall:
		return chat.Textf("the time limit of %s", w.setter(b))
	}
	return chat.Textf("the limit that %s sets on %s", w.setter(b), counted(b))
}

// Rule is a clause that gives the limit: "QOS normal allows 4 GPUs for each user".
func (w Words) Rule(b *slurmstate.Breach) chat.Text {
	value := chat.Textf("%s%s", Amount(b.LimitKey, b.Value), stillToRun(b))
	job := chat.If(b.SetOn.Kind == slurmstate.SetOnUser, chat.Textf("each of %s jobs", w.Whose())).Or(chat.Textf("a job"))
	switch scope := b.Kind.Scope; {
	case b.Withheld:
		return chat.Textf("%s limits its members' %s, by figures that Slurm keeps private", w.setter(b), counted(b))
	case scope == slurmstate.Minimum:
		return chat.Textf("%s takes only jobs with at least %s", w.setter(b), value)
	case scope == slurmstate.PerJob:
		return chat.Textf("%s allows %s at most %s", w.setter(b), job, value)
	case scope == slurmstate.PerNode:
		return chat.Textf("%s allows %s at most %s on each node", w.setter(b), job, value)
	case b.SetOn.Kind == slurmstate.SetOnUser:
		return chat.Textf("%s allows %s %s", w.setter(b), w.Who(), value)
	case scope == slurmstate.PerUser:
		return chat.Textf("%s allows %s for each user", w.setter(b), value)
	case scope == slurmstate.PerAccount:
		return chat.Textf("%s allows %s for each account", w.setter(b), value)
	}
	return chat.Textf("%s allows %s in all", w.setter(b), value)
}

// Spent is a clause about a budget: "9,940 of 10,000 GPU hours are spent".
func Spent(b *slurmstate.Breach) chat.Text {
	switch {
	case b.Withheld:
		return chat.Textf("Slurm keeps its figures private")
	case !b.Used.Known:
		return chat.Textf("it is %s", Amount(b.LimitKey, b.Value))
	}
	return chat.Textf("%s of %s are spent%s", Figure(b.LimitKey, b.Used.Value), Amount(b.LimitKey, b.Value),
		chat.If(b.Promised > 0, chat.Textf(", running jobs will spend %s more", Figure(b.LimitKey, b.Promised))))
}

// mostJobsNamed is how many of the jobs that use a limit are named.
const mostJobsNamed = 2

// Use is a clause that says what counts against a limit: "your job 61 holds 2 until 19:38". It is empty if nothing is
// known to.
func (w Words) Use(b *slurmstate.Breach) chat.Text {
	if b.Used.Value == 0 {
		return nil
	}
	used, is := Figure(b.LimitKey, b.Used.Value), chat.Plural(int(min(2, b.Used.Value)), "is", "are")
	switch {
	case b.Kind.IsBudget():
		return chat.Textf("%s are spent", used)
	case b.Kind.Resource == slurmstate.LimitSubmitted:
		return chat.Textf("there %s %s", is, used)
	case b.Kind.Measure == slurmstate.RunMinutes:
		return chat.Textf("running jobs have %s to go", used)
	case len(b.Jobs) == 1 && w.Held(b.Jobs[0], b.TRES) == b.Used.Value:
		holds := chat.If(b.TRES != "", chat.Textf("holds %s", used)).Or(chat.Textf("runs"))
		return chat.Textf("%s %s%s", w.job(b.Jobs[0]), holds, until(b.Jobs[0]))
	}
	var named []chat.Text
	for _, job := range b.Jobs[:min(len(b.Jobs), mostJobsNamed)] {
		holds := chat.If(b.TRES != "", chat.Textf(" has %s", Figure(b.LimitKey, w.Held(job, b.TRES))))
		named = append(named, chat.Textf("%s%s%s", w.job(job), holds, until(job)))
	}
	if more := len(b.Jobs) - len(named); more > 0 {
		named = append(named, chat.Count(more, "more job"))
	}
	sum := chat.If(b.TRES != "", chat.Textf("running jobs hold %s", used)).Or(chat.Textf("%s %s running", used, is))
	return chat.Textf("%s%s", sum, chat.If(len(named) > 0, chat.Textf(" (%s)", chat.Join(named, "; "))))
}

func (w Words) job(job *slurmstate.Job) chat.Text {
	if job.User == w.Reader {
		return chat.Textf("your job %s", job.Label())
	}
	return chat.Textf("%s's job %s", job.User, job.Label())
}

func until(job *slurmstate.Job) chat.Text {
	return chat.If(!job.Deadline().IsZero(), chat.Textf(" until %s", job.Deadline()))
}

// Asked is a clause that says what the job counts as, or nothing where that is plain or beside the point.
func Asked(b *slurmstate.Breach) chat.Text {
	const aYear = 365 * 24 * 60 // what Slurm counts for no limit
	switch {
	case b.TRES == "" && b.Name != slurmstate.MaxWall && (b.Asked <= 1 || b.Name == slurmstate.GrpWall):
		return nil
	case b.Endless:
		return chat.Textf("Slurm counts a job without a time limit of its own as endless")
	case b.Name == slurmstate.MaxWall && b.Asked >= aYear:
		return chat.Textf("this job has no time limit")
	case b.Withheld:
		return chat.Textf("this job needs %s", Amount(b.LimitKey, b.Asked))
	}
	return chat.Textf("this job needs %s", Figure(b.LimitKey, b.Asked))
}

// Explain is a sentence with the limit and what uses it.
func (w Words) Explain(b *slurmstate.Breach) chat.Text {
	switch {
	case b.Kind.IsBudget():
		return Sentence(chat.Textf("%s: %s", w.Name(b), chat.Join([]chat.Text{Spent(b), chat.If(b.Asked > 0, Asked(b))}, ", and ")))
	case b.Asked > 0 && !b.WaitingHelps || onOneJob(b):
		return Sentence(chat.Join([]chat.Text{w.Rule(b), Asked(b)}, ", and "))
	}
	return Sentence(chat.Join([]chat.Text{w.Rule(b), w.Use(b)}, ", and "))
}

// Obstacle is a short clause that can follow "but": "you can take only 2 more GPUs".
func (w Words) Obstacle(b *slurmstate.Breach) chat.Text {
	left := b.Left()
	switch {
	case b.Kind.IsBudget():
		return chat.Textf("too little is left of %s", w.Name(b))
	case b.Kind.Scope == slurmstate.Minimum:
		return chat.Textf("it is under %s", w.Name(b))
	case onOneJob(b):
		return chat.Textf("it is over %s", w.Name(b))
	case !b.WaitingHelps || !left.Known || b.Kind.Measure != "":
		return chat.Textf("it would go over %s", w.Name(b))
	case b.Kind.Resource == slurmstate.LimitJobs:
		return chat.Textf("%s can run no more jobs", w.Who())
	case b.Kind.Resource == slurmstate.LimitSubmitted && left.Value == 0:
		return chat.Textf("%s can submit no more jobs", w.Who())
	case b.Kind.Resource == slurmstate.LimitSubmitted:
		return chat.Textf("%s can submit only %s", w.Who(), chat.Count(int(left.Value), "more job"))
	case left.Value == 0:
		return chat.Textf("%s can take no more %s", w.Who(), counted(b))
	}
	return chat.Textf("%s can take only %s more %s", w.Who(), Figure(b.LimitKey, left.Value), Unit(b.LimitKey, left.Value == 1))
}

// Outlook says in sentences whether waiting helps, and what sbatch does with the job.
func Outlook(b *slurmstate.Breach) chat.Text {
	switch {
	case b.WaitingHelps && b.Kind.IsBudget():
		return chat.Textf("This budget refills over time, so waiting may help.")
	case b.WaitingHelps && b.Rejected:
		return chat.Textf("sbatch will refuse it until others have ended.")
	case b.WaitingHelps && !b.FreedBy.IsZero():
		return chat.Textf("Waiting helps: running jobs free enough of the limit by %s at the latest.", b.FreedBy)
	case b.WaitingHelps:
		return chat.Textf("Waiting helps, as running jobs end.")
	case b.Rejected:
		return chat.Textf("sbatch will refuse it, so waiting will not help.")
	case b.Kind.IsBudget() && !b.Refills:
		return chat.Textf("This budget does not refill, so waiting will not help.")
	}
	return chat.Textf("Waiting will not help: Slurm keeps such a job in the queue for ever.")
}

// Worst is the limit that decides whether and how long to wait: one that never lifts, or else the last to.
func Worst(v *slurmstate.Verdict) *slurmstate.Breach {
	worst := v.Limit
	for i := range v.OtherLimits {
		b := &v.OtherLimits[i]
		if worst.WaitingHelps && (!b.WaitingHelps || !worst.FreedBy.IsZero() && (b.FreedBy.IsZero() || b.FreedBy.After(worst.FreedBy))) {
			worst = b
		}
	}
	return worst
}
