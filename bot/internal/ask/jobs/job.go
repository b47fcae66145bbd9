// Package jobs answers questions about one job, and lists jobs.
package jobs

import (
	"encoding/json"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/phrase/pending"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// Job asks how a job is doing, or how it ended.
type Job struct {
	Job  slurmstate.JobID
	Fact Fact
}

func (Job) Kind() question.Kind {
	return question.Kind{
		Name: "job", Usage: "job ID [end | elapsed | limit | owner | efficiency | log]", Summary: "How a job is doing, or how it ended", Examples: []string{"job {job}", "job {job} end", "job {job} log"},
		Words: grammar.Words{"efficiency": "efficiency,seff", "log": "log,logs,logfile,log file,output file,stdout,stderr"},
		Menu:  question.Menu("job", "job", question.JobOption),
		Match: func(s *grammar.Sentence) bool {
			return s.HasJobID() && !s.Has(grammar.Node) && (s.Has(grammar.Job) || s.SaysWord("left") || !s.Has(grammar.Free, grammar.GPU, grammar.Top))
		},
		Read: func(s *grammar.Sentence) question.Request {
			fact := readFact(s)
			s.Take(grammar.Mine, grammar.Running, grammar.Pending, grammar.End, grammar.When, grammar.Why, grammar.Who, grammar.Using,
				grammar.Problems, grammar.Free)
			return Job{s.JobID(), fact}
		},
	}
}

func readFact(s *grammar.Sentence) Fact {
	switch {
	case s.Take("efficiency"):
		s.Take(grammar.CPU, grammar.Memory)
		return Efficiency
	case s.Take("log"):
		return Log
	case s.Take(grammar.Elapsed):
		return Elapsed
	case s.Take(grammar.Limit):
		return Limit
	case s.Take(grammar.User, grammar.Who):
		return Owner
	case s.SaysWord("left") || s.SaysWord("end") && !s.Has(grammar.Why) || s.Has(grammar.When) && s.Has(grammar.End):
		return End
	}
	return ""
}

func (q Job) Needs() facts.Needs {
	return facts.Needs{Job: q.Job, Queue: true, People: true, GPUUse: true}
}

func (q Job) Answer(given facts.Facts) question.Result {
	return withJob(q.Job, given, func(search jobSearch) question.Result { return jobResult{search, q.Fact, given.Now} })
}

// jobResult answers "job 73".
type jobResult struct {
	jobSearch
	fact    Fact
	askedAt time.Time
}

func (r jobResult) MarshalJSON() ([]byte, error) {
	jobs, counts := r.placedJobs(), map[slurmstate.JobState]int{}
	for _, job := range jobs {
		counts[job.State.Or("UNKNOWN")] += job.Count
	}
	return json.Marshal(struct {
		Jobs   []placedJobJSON             `json:"jobs"`
		Counts map[slurmstate.JobState]int `json:"counts"`
		Arrays []arrayJSON                 `json:"arrays,omitempty"`
	}{jobs, counts, r.arrays()})
}

func (r jobResult) Reply(page chat.Page) chat.Reply {
	return r.reply(func(f foundJob) chat.Reply {
		reply := f.status(page)
		f.addGPUUse(&reply, r.askedAt, page)
		return f.lead(r.fact, reply)
	})
}

func (f foundJob) status(page chat.Page) chat.Reply {
	var reply chat.Reply
	switch job := f.only(); {
	case job != nil:
		reply = f.singleStatus(job, page)
	case f.heterogeneous():
		placements := f.placements()
		reply.Headline = f.whereHeadline(placements)
		reply.Add(jobTimes(&f.Lookup.Jobs[0], f.now))
		if first := &f.Lookup.Jobs[0]; first.State.Waiting() {
			reply.Addf("Its first part asks for %s, and waits because %s.", requestAndTime(first), phrase.ReasonOf(first).Meaning)
		}
		f.addFailures(&reply, 0)
		f.addPlacements(&reply, placements, page)
		f.addPartsEnds(&reply)
	default:
		reply = f.arrayStatus(page)
	}
	if f.has(slurmstate.JobState.Waiting) {
		f.offer(&reply, "Why does it wait?", "why")
	}
	if f.has(slurmstate.JobState.Active) {
		f.offer(&reply, "Tell me when it ends", "watch job")
	}
	return reply
}

func (f foundJob) singleStatus(job *slurmstate.Job, page chat.Page) chat.Reply {
	reply := chat.Reply{Headline: chat.Textf("%s %s", f.subject(), phrase.JobOutcome(job))}
	if job.State.Waiting() {
		reply.Add(waitingSummary(job))
		if w := f.explain(job); w.Outlook == pending.Never || w.Outlook == pending.NeedsAction {
			reply.Add(w.verdict())
		}
	}
	reply.Add(phrase.Remedy(job), jobTimes(job, f.now), jobSubmission(job))
	placements := f.placements()
	if latest := placements[0].latest; len(latest.shares) > 1 && (!latest.gpusKnown || !latest.shares[0].CPUs.Known) {
		reply.Addf("In all, on %s: %s.", chat.Count(len(latest.shares), "node"), phrase.JobHolding(job.Size))
	}
	f.addPlacements(&reply, placements, page)
	reply.Add(phrase.UseLine(job), phrase.AdviceLine(job.Advice()), phrase.LogLine(job))
	return reply
}

func jobSubmission(job *slurmstate.Job) chat.Text {
	if job.Submitted.IsZero() {
		return nil
	}
	account, qos := chat.If(job.Account != "", chat.Textf("account %s", job.Account)), chat.If(job.QOS != "", chat.Textf("QOS %s", job.QOS))
	return chat.Textf("%s.", phrase.WithAside(chat.Textf("Submitted at %s to partition %s", job.Submitted, job.Partition), account, qos))
}

// jobTimes says how far a job that has left the queue has got, or when it ran.
func jobTimes(job *slurmstate.Job, now time.Time) chat.Text {
	ran, limit := job.RunTime(now), job.TimeLimit
	limited := limit.Known && limit.Value != slurmstate.Unlimited
	switch {
	case !ran.Known && job.State.Ended() && !job.Ends.IsZero() && job.Restarts > 0:
		return chat.Textf("It left the queue at %s, while waiting to run again.", job.Ends)
	case !ran.Known && job.State.Ended() && !job.Ends.IsZero():
		return chat.Textf("It left the queue at %s without having run.", job.Ends)
	case !ran.Known:
		return nil
	case job.State == "":
		return chat.Textf("It started at %s and was last seen running at %s.", job.Started, job.Ends)
	case job.State == slurmstate.JobSuspended:
		return chat.Textf("It started at %s. While suspended it keeps its GPUs and RAM, and gives up its CPUs.", job.Started)
	case !job.State.Active() && limited:
		return chat.Textf("It ran for %s of its %s, from %s to %s.", ran.Value, limit.Value, job.Started, job.Ends)
	case !job.State.Active():
		return chat.Textf("It ran for %s, from %s to %s.", ran.Value, job.Started, job.Ends)
	case limited && !job.Ends.IsZero():
		return chat.Textf("%s of %s; ends by %s.", ran.Value, limit.Value, job.Ends)
	case limit.Known && !limited:
		return chat.Textf("%s so far, with no time limit.", ran.Value)
	}
	return chat.Textf("%s so far.", ran.Value)
}
