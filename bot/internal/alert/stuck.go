package alert

import (
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/phrase/pending"
	"slurmbot/slurmstate"
)

// find looks only among one login's jobs, as a message may tell of no others.
func (r *roll) find(login string, id slurmstate.JobID) []*slurmstate.Job {
	records := r.queue.Find(id)
	if jobs := r.present[id]; len(jobs) > 0 {
		records = pointers(jobs)
	}
	return slices.DeleteFunc(records, func(job *slurmstate.Job) bool { return job.User != login })
}

func (r *roll) deadEndOf(job *slurmstate.Job) slurmstate.DeadEnd {
	login := job.User
	if _, made := r.deadEnds[login]; !made {
		r.deadEnds[login] = slurmstate.NewDeadEnds(func(id slurmstate.JobID) []*slurmstate.Job { return r.find(login, id) })
	}
	return r.deadEnds[login].Of(job)
}

// judgeStart makes it news, once, that a job can never start.
func (r *roll) judgeStart(n *jobNews) {
	for _, job := range n.records {
		if job.CancelledInVain() {
			all, _ := job.Dependencies()
			if at := slices.IndexFunc(all, func(d slurmstate.Dependency) bool { return d.Failed }); at >= 0 {
				n.deadEnd = slurmstate.DeadEnd{Head: job, Unmet: all[at]}
			}
		} else {
			n.deadEnd = r.deadEndOf(job)
		}
		if n.deadEnd.Head != nil {
			break
		}
	}
	if causes := r.find(n.job.User, n.deadEnd.Unmet.On); len(causes) > 0 {
		n.cause = jobNews{records: causes}.telling()
	}
	switch stuck := n.deadEnd.Head != nil && n.deadEnd.Head.State.Waiting(); {
	case stuck && !n.job.Stuck && n.event == noEvent:
		n.job.Stuck, n.event = true, jobStuck
	case !stuck && !n.job.Over && r.queue.At.Unix() > n.job.AsOf: // an older queue may not show the failure yet
		n.job.Stuck = false
	}
}

// stuckAfter lists the owner's jobs that an end has left unable to start, or that Slurm has cancelled for it.
func (r *roll) stuckAfter(n jobNews) (dependents []*slurmstate.Job) {
	for job := range r.queue.All() {
		if job.User != n.job.User || job.Dependency == "" {
			continue
		}
		dependent := jobNews{job: followed{User: job.User}, records: []*slurmstate.Job{job}}
		if r.judgeStart(&dependent); dependent.deadEnd.Head != nil && dependent.deadEnd.Unmet.On.Number == n.id.Number {
			dependents = append(dependents, job)
		}
	}
	return dependents
}

// whyStuck follows "can never start:".
func (n jobNews) whyStuck() chat.Text {
	head, unmet := n.deadEnd.Head, n.deadEnd.Unmet
	why := phrase.ReasonOf(head).Meaning
	if unmet.Text != "" {
		why = chat.Textf("it needed %s", phrase.Awaited(unmet))
	}
	if n.cause != nil && n.cause.State.Ended() {
		why = chat.Textf("%s, but %s %s", why, n.cause.Label(), phrase.JobOutcome(n.cause))
	}
	if !head.Matches(n.id) {
		return chat.Textf("it waits behind job %s, which cannot start, as %s", head.ID, why)
	}
	return why
}

func (n jobNews) stuckAdvice() chat.Text {
	head := n.deadEnd.Head
	if n.deadEnd.Unmet.Text != "" {
		return chat.Join([]chat.Text{chat.If(!head.Matches(n.id), chat.Textf("About job %s:", head.ID)),
			pending.Explain("DependencyNeverSatisfied", head.ID.String()).Advice}, " ")
	}
	return chat.Textf("For what to change, ask: `why %s`", head.ID)
}

func (n jobNews) dependentsLine() chat.Text {
	var labels []string
	for _, job := range n.dependents {
		labels = append(labels, job.ID.String())
	}
	labels = slices.Compact(labels)
	return chat.If(len(labels) > 0, chat.Textf("%s %s depended on it, and can now never start.",
		chat.Plural(len(labels), "Job", "Jobs"), phrase.Listed(labels)))
}
