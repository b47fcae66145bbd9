package jobs

import (
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/phrase/pending"
	"slurmbot/slurmstate"
)

// Fact is the one thing about a job that was asked, and so comes first. The reply goes on as if none had been.
type Fact string

// The facts.
const (
	End        Fact = "end"
	Elapsed    Fact = "elapsed"
	Limit      Fact = "limit"
	Owner      Fact = "owner"
	Start      Fact = "start"
	GPUs       Fact = "gpus"
	CPUs       Fact = "cpus"
	Memory     Fact = "memory"
	Efficiency Fact = "efficiency"
	Log        Fact = "log"
)

// lead puts the fact in the headline, in place of one job's state, which the fact tells too, or above an array's counts.
func (f foundJob) lead(fact Fact, reply chat.Reply) chat.Reply {
	if fact == "" {
		return reply
	}
	// The words of these two leave out how one job ended where they have nothing to tell.
	job := f.only()
	if job == nil || fact == Efficiency && job.State.Ended() && len(phrase.Used(job)) == 0 || fact == Log && job.Logs() == (slurmstate.Logs{}) {
		reply.Blocks = slices.Insert(reply.Blocks, 0, chat.Block{Line: reply.Headline})
	}
	reply.Headline = f.answer(fact)
	f.dropRepeated(fact, &reply)
	return reply
}

func (f foundJob) answer(fact Fact) chat.Text { return chat.Textf("%s %s", f.subject(), f.fact(fact)) }

// fact follows the job's name.
func (f foundJob) fact(fact Fact) chat.Text {
	job := f.telling(fact)
	var words chat.Text
	switch fact {
	case End:
		words = endWords(job, f.now)
	case Elapsed:
		words = elapsedWords(job, f.now)
	case Start:
		words = f.startWords(job)
	case Efficiency:
		return f.efficiencyWords()
	case Log:
		return f.logWords()
	case Limit:
		return f.andState(limitWords(job, f.now))
	case Owner:
		return f.andState(phrase.WithAside(chat.Textf("belongs to %s", job.User), chat.If(job.Account != "", chat.Textf("account %s", job.Account))))
	default:
		return f.sizeWords(fact)
	}
	if f.only() == nil && !f.heterogeneous() {
		return chat.Textf("has %s, and %s %s", chat.Count(f.count(), "task"), listedID(job), words)
	}
	return words
}

func (f foundJob) count() (tasks int) {
	for i := range f.Lookup.Jobs {
		tasks += f.Lookup.Jobs[i].Count()
	}
	return tasks
}

// telling picks the record that speaks for an array: the last to end, the next to start, or the first that started.
func (f foundJob) telling(fact Fact) *slurmstate.Job {
	best := &f.Lookup.Jobs[0]
	for i := range f.Lookup.Jobs {
		switch job := &f.Lookup.Jobs[i]; {
		case job.State.Waiting() != best.State.Waiting():
			if job.State.Waiting() == (fact == End || fact == Start) {
				best = job
			}
		case fact == End && job.State.Active() != best.State.Active():
			if job.State.Active() {
				best = job
			}
		case fact == End && job.Ends.After(best.Ends), fact != End && job.Started.Before(best.Started):
			best = job
		}
	}
	return best
}

func (f foundJob) andState(words chat.Text) chat.Text {
	if job := f.only(); job != nil {
		return chat.Textf("%s, and %s", words, phrase.JobOutcome(job))
	}
	return words
}

func endWords(job *slurmstate.Job, now time.Time) chat.Text {
	switch end := job.Deadline(); {
	case job.State.Waiting() && job.TimeLimit.Known:
		return chat.Textf("has not started, so it has no end yet; it may then run for %s", timeLimitText(job.TimeLimit.Value))
	case job.State.Waiting():
		return chat.Textf("has not started, so it has no end yet")
	case !end.IsZero():
		return chat.Textf("ends by %s: it has %s left of its time limit", end, end.Sub(now))
	case job.State == slurmstate.JobSuspended:
		return chat.Textf("is suspended, so its clock stands still and it has no end yet")
	case job.State.Active() && job.TimeLimit.Value == slurmstate.Unlimited:
		return chat.Textf("has no time limit, so it runs until it is done")
	case job.State.Active() || job.Ends.IsZero():
		return chat.Textf("%s, and Slurm gives no time for its end", phrase.JobOutcome(job))
	case job.State == "":
		return chat.Textf("ended unseen, some time after %s", job.Ends)
	}
	return chat.Textf("ended at %s, %s ago: it %s", job.Ends, now.Sub(job.Ends), phrase.JobOutcome(job))
}

func elapsedWords(job *slurmstate.Job, now time.Time) chat.Text {
	switch ran := job.RunTime(now); {
	case job.State.Waiting() && !job.Submitted.IsZero():
		return chat.Textf("has waited for %s, since %s", now.Sub(job.Submitted), job.Submitted)
	case !ran.Known:
		return chat.Textf("%s, with no time run that I know of", phrase.JobOutcome(job))
	case job.State == slurmstate.JobRunning:
		return chat.Textf("has run for %s, since %s", ran.Value, job.Started)
	default:
		return chat.Textf("ran for %s from %s, and %s", ran.Value, job.Started, phrase.JobOutcome(job))
	}
}

func limitWords(job *slurmstate.Job, now time.Time) chat.Text {
	switch limit, end := job.TimeLimit, job.Deadline(); {
	case !limit.Known:
		return chat.Textf("has a time limit that Slurm does not tell")
	case limit.Value == slurmstate.Unlimited:
		return chat.Textf("has no time limit")
	case !end.IsZero():
		return chat.Textf("has a time limit of %s, with %s left", limit.Value, end.Sub(now))
	default:
		return chat.Textf("has a time limit of %s", limit.Value)
	}
}

func (f foundJob) startWords(job *slurmstate.Job) chat.Text {
	switch {
	case job.RunTime(f.now).Known:
		return chat.Textf("started at %s, %s ago, and %s", job.Started, f.now.Sub(job.Started), phrase.JobOutcome(job))
	case !job.State.Waiting():
		return chat.Textf("never started: it %s", phrase.JobOutcome(job))
	}
	switch w := f.explain(job); {
	case !w.estimate.IsZero():
		return chat.Textf("is expected to start at %s, in %s", w.estimate, w.estimate.Sub(f.now))
	case w.Outlook == pending.Never:
		return chat.Textf("will never start as it is")
	case w.Outlook == pending.NeedsAction:
		return chat.Textf("has no start time, and gets none until someone acts")
	case w.Code == "BeginTime" && job.Eligible.After(f.now):
		return chat.Textf("starts at %s at the earliest, in %s", job.Eligible, job.Eligible.Sub(f.now))
	}
	return chat.Textf("has no expected start time yet")
}

// sizeWords gives GPUs, CPUs or memory: in all, or for each task of an array.
func (f foundJob) sizeWords(fact Fact) chat.Text {
	placements := f.placements()
	if f.only() == nil && !f.heterogeneous() {
		at := slices.IndexFunc(placements, func(p jobPlacements) bool { return p.job.State.Active() })
		return chat.Textf("takes %s for each task", placements[max(0, at)].amount(fact))
	}
	var parts []chat.Text
	for _, p := range placements[:min(len(placements), phrase.MaxLines)] {
		parts = append(parts, p.amount(fact))
	}
	amount, job := chat.Join(parts, " + "), placements[0].job
	if nodes := len(placements[0].latest.shares); f.heterogeneous() {
		amount = chat.Textf("%s%s in its %d parts", amount, chat.If(len(parts) < len(placements), chat.Textf(" + …")), len(placements))
	} else if nodes > 0 {
		amount = chat.Textf("%s on %s", amount, chat.Count(nodes, "node"))
	}
	switch {
	case job.State.Waiting():
		return chat.Textf("asks for %s, and is waiting", amount)
	case job.State == slurmstate.JobRunning:
		return chat.Textf("holds %s", amount)
	case !job.RunTime(f.now).Known:
		return f.andState(chat.Textf("asked for %s", amount))
	}
	return f.andState(chat.Textf("had %s", amount))
}

func (p jobPlacements) amount(fact Fact) chat.Text {
	size := p.size()
	switch {
	case fact == CPUs:
		return chat.If(size.CPUs > 0, chat.Count(size.CPUs, "CPU")).Or(chat.Textf("an unknown number of CPUs"))
	case fact == Memory:
		return chat.If(size.Memory.Value > 0, chat.Textf("%s RAM", size.Memory.Value)).Or(chat.Textf("an unknown amount of RAM"))
	case len(size.GPUs) == 1 && size.GPUs[0].Type != "":
		return chat.Textf("%s %s", phrase.GPUCounts(size.GPUs), chat.Plural(size.TotalGPUs(), "GPU", "GPUs"))
	case size.TotalGPUs() > 0:
		return phrase.WithAside(chat.Count(size.TotalGPUs(), "GPU"), chat.If(len(size.GPUs) > 1, phrase.GPUCounts(size.GPUs)))
	case sharesGPU(p.job):
		return chat.Textf("a part of a GPU")
	case size.GPUsUnknown:
		return chat.Textf("an unknown number of GPUs")
	}
	return chat.Textf("no GPUs")
}

// size is what the job will get or holds, with the GPUs that history kept where Slurm has dropped them.
func (p jobPlacements) size() slurmstate.JobSize {
	if p.job.State.Waiting() {
		return p.job.SizeAtStart()
	}
	size := p.job.Size
	if recorded := p.latest.run.Size; len(recorded.GPUs) > 0 {
		size.GPUs = recorded.GPUs
	}
	return size
}
