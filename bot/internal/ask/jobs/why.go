package jobs

import (
	"encoding/json"
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/phrase/limits"
	"slurmbot/bot/internal/phrase/pending"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// Why asks why a job waits, and when it may start.
type Why struct {
	Job  slurmstate.JobID
	Fact Fact
}

func (Why) Kind() question.Kind {
	return question.Kind{
		Name: "why", Usage: "why ID [start]", Summary: "Why a job waits, and whether waiting helps",
		Examples: []string{"why {job}", "when will job {job} start"}, Common: 4, Menu: question.Menu("why", "why", question.JobOption),
		Match: func(s *grammar.Sentence) bool {
			return (s.Has(grammar.Why, grammar.Start) || s.Has(grammar.When) && s.HasJobID()) && !s.Has(grammar.End, grammar.Node, grammar.Down, grammar.Drained) && !s.NamesNodes()
		},
		Read: readWhy,
	}
}

func readWhy(s *grammar.Sentence) question.Request {
	var fact Fact
	switch {
	case s.Has(grammar.No):
	case s.SaysWord("how long") && !s.Has(grammar.Start) && !s.SaysFiller("will"):
		fact = Elapsed
	case s.Has(grammar.Start, grammar.When):
		fact = Start
	}
	s.Take(grammar.Why, grammar.When, grammar.Start, grammar.Mine, grammar.No, grammar.Pending, grammar.Running, grammar.Wait, grammar.Queue, grammar.End, grammar.Change, grammar.Using)
	return Why{s.JobID(), fact}
}

func (q Why) Needs() facts.Needs {
	return facts.Needs{Job: q.Job, Queue: true, Limits: true, People: true}
}

func (q Why) Answer(given facts.Facts) question.Result {
	return withJob(q.Job, given, func(search jobSearch) question.Result { return whyResult{search, q.Fact} })
}

// mostWaitsTold is how many different reasons are explained for one array or heterogeneous job.
const mostWaitsTold = 2

// whyResult answers "why 79". A job that does not wait is described as by "job 79".
type whyResult struct {
	jobSearch
	fact Fact
}

// wait explains one waiting record. It starts from what the reason means for any job, and gains this job's specifics.
type wait struct {
	foundJob
	job *slurmstate.Job
	pending.Reason
	// lead follows "Job 79" in the headline.
	lead    chat.Text
	details []chat.Text
	// blockers are the jobs that it waits for.
	blockers []*slurmstate.Job
	place    slurmstate.Optional[int]
	estimate time.Time
	// breach is the limit that holds it, where that is known. outlook then says whether waiting helps.
	breach  *slurmstate.Breach
	outlook chat.Text
	// ahead is the forecast, and boundTold is set where the headline gives it.
	ahead     phrase.Wait
	boundTold bool
}

// waits explains the first record that waits for each reason.
func (f foundJob) waits() []*wait {
	var waits []*wait
	for i := range f.Lookup.Jobs {
		job := &f.Lookup.Jobs[i]
		if job.State.Waiting() && !slices.ContainsFunc(waits, func(w *wait) bool { return w.job.Reason == job.Reason }) {
			w := f.explain(job)
			w.ahead, waits = w.forecast(), append(waits, w)
		}
	}
	return waits
}

func (f foundJob) explain(job *slurmstate.Job) *wait {
	w := &wait{foundJob: f, job: job, Reason: phrase.ReasonOf(job)}
	w.lead = chat.Textf("waits because %s", w.Meaning)
	if w.Outlook == pending.Never {
		w.lead = chat.Textf("cannot start: %s", w.Meaning)
	}
	switch w.Code {
	case "Resources", "Priority":
		w.explainQueue()
	case "ReqNodeNotAvail", "NodeDown":
		w.explainUnavailableNodes()
	case "Dependency", "DependencyNeverSatisfied":
		w.explainDependencies()
	default:
		switch {
		case (w.Limit != nil || w.Class == slurmstate.WaitsAtLimit) && w.explainBreach():
		case w.Limit != nil:
			w.explainLimit()
		default:
			w.explainRule()
		}
	}
	w.addEstimate()
	return w
}

func (w *wait) add(lines ...chat.Text) {
	w.details = append(w.details, slices.DeleteFunc(lines, func(line chat.Text) bool { return len(line) == 0 })...)
}

// addEstimate passes on Slurm's start time only where the scheduler has planned one. For a job that it could not
// place, Slurm shows a time seconds away, and behind a job without a time limit, one a year away.
func (w *wait) addEstimate() {
	const soonest, latest = time.Minute, 300 * 24 * time.Hour
	planned := []string{"Resources", "Priority", "ReqNodeNotAvail", "Reservation", "Licenses", "Constraints"}
	ahead := w.job.Started.Sub(w.now)
	if slices.Contains(planned, w.Code) && w.Outlook != pending.Never && ahead > soonest && ahead < latest {
		w.estimate = w.job.Started
		w.add(chat.Textf("Slurm expects to start it at %s; jobs that end early or outrank it will move that.", w.estimate))
	}
}

// verdict says whether waiting helps, and what to do.
func (w *wait) verdict() chat.Text {
	var outlook chat.Text
	switch w.Outlook {
	case pending.Clears:
		outlook = chat.Textf("Waiting is enough.")
	case pending.Depends:
		outlook = chat.Textf("Waiting helps as other jobs end, unless this job alone is over the limit.")
	case pending.NeedsAction:
		outlook = chat.Textf("Waiting alone will not help.")
	case pending.Never:
		outlook = chat.Textf("Waiting will not help.")
	case pending.Unknown:
		outlook = chat.Textf("I cannot tell whether waiting helps.")
	}
	return chat.Join([]chat.Text{outlook, w.Advice}, " ")
}

func (w *wait) reply() chat.Reply {
	subject := phrase.WithAside(chat.Textf("Job %s", phrase.Shortened(w.label(w.job), 40)), phrase.JobName(w.job))
	reply := chat.Reply{Headline: chat.Textf("%s %s", w.onCluster(subject), w.lead)}
	reply.Add(w.details...)
	if w.breach != nil {
		reply.Add(w.outlook, w.Advice)
	} else {
		reply.Add(w.verdict())
	}
	w.addForecast(&reply)
	return reply
}

func (r whyResult) Reply(page chat.Page) chat.Reply {
	return r.reply(func(f foundJob) chat.Reply {
		waits := f.waits()
		if len(waits) == 0 {
			return f.lead(r.fact, f.status(page))
		}
		var replies []chat.Reply
		forecastLeads := r.fact == Start && f.only() != nil && waits[0].ahead.Known()
		for _, w := range waits[:min(len(waits), mostWaitsTold)] {
			w.boundTold = forecastLeads
			replies = append(replies, w.reply())
		}
		if r.fact != "" {
			if f.only() != nil {
				replies[0].Headline = chat.Textf("It %s.", waits[0].lead)
			}
			answer := f.answer(r.fact)
			if forecastLeads {
				answer = chat.Textf("%s: from now, %s", f.subject(), waits[0].ahead.Bound())
			}
			replies = slices.Insert(replies, 0, chat.Reply{Headline: answer})
		}
		reply := phrase.StackReplies(replies)
		if untold := len(waits) - mostWaitsTold; untold > 0 {
			reply.Addf("… and %s.", chat.Count(untold, "more reason"))
		}
		if len(f.Lookup.Jobs) > 1 {
			reply.Addf("In all: %s.", phrase.ArrayCounts(f.Lookup.Jobs))
		}
		if slices.ContainsFunc(waits, func(w *wait) bool { return w.Outlook != pending.Never }) {
			f.offer(&reply, "Tell me when it starts", "watch job")
		}
		return reply
	})
}

type waitJSON struct {
	Cluster        string                         `json:"cluster"`
	ID             string                         `json:"id"`
	Code           slurmstate.Optional[string]    `json:"code"`
	Outlook        pending.Outlook                `json:"outlook"`
	Explanation    []string                       `json:"explanation"`
	WaitsFor       []slurmstate.Optional[string]  `json:"waits_for"`
	Place          slurmstate.Optional[int]       `json:"place_in_queue"`
	EstimatedStart slurmstate.Optional[time.Time] `json:"estimated_start"`
	Limit          *limits.JSON                   `json:"limit"`
	phrase.WaitJSON
}

func (r whyResult) MarshalJSON() ([]byte, error) {
	waits := []waitJSON{}
	for _, f := range r.found {
		for _, w := range f.waits() {
			blockers := make([]slurmstate.Optional[string], len(w.blockers))
			for i, job := range w.blockers {
				blockers[i] = slurmstate.UnlessZero(job.Label())
			}
			waits = append(waits, waitJSON{
				f.Name, f.label(w.job), slurmstate.UnlessZero(w.Code), w.Outlook, w.reply().Plain(chat.Clock{Now: f.now}),
				blockers, w.place, slurmstate.UnlessZero(w.estimate), limits.NewJSON(w.breach), w.ahead.JSON(),
			})
		}
	}
	return json.Marshal(struct {
		Jobs  []placedJobJSON `json:"jobs"`
		Waits []waitJSON      `json:"waits"`
	}{r.placedJobs(), waits})
}
