package jobs

import (
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/phrase/pending"
	"slurmbot/slurmstate"
)

func (w *wait) explainDependencies() {
	const mostTold = 4
	all, anyOf := w.job.Dependencies()
	failed := slices.DeleteFunc(slices.Clone(all), func(d slurmstate.Dependency) bool { return !d.Failed })
	end := slurmstate.NewDeadEnds(w.Snapshot.Queue.Find).Of(w.job)
	if end.Head == w.job && w.Outlook == pending.Clears { // Slurm has yet to mark it
		never := pending.Explain("DependencyNeverSatisfied", w.job.ID.String())
		w.Outlook, w.Advice, failed = never.Outlook, never.Advice, []slurmstate.Dependency{end.Unmet}
	}
	if w.Outlook == pending.Never && len(failed) > 0 {
		all = failed
	}
	switch {
	case len(all) == 0:
		return
	case len(all) == 1 && w.Outlook == pending.Never:
		w.lead = chat.Textf("cannot start: it needed %s", phrase.Awaited(all[0]))
	case len(all) == 1:
		w.lead = chat.Textf("waits for %s", phrase.Awaited(all[0]))
	case w.Outlook == pending.Never:
	case anyOf:
		w.lead = chat.Textf("waits for any one of %d other jobs", len(all))
	default:
		w.lead = chat.Textf("waits for %d other jobs", len(all))
	}
	stalled := 0
	for i, d := range all {
		jobs := w.dependedOn(d)
		w.blockers = append(w.blockers, jobs...)
		if len(jobs) > 0 && !slices.ContainsFunc(jobs, movesByItself) {
			stalled++
		}
		switch {
		case len(all) == 1:
			w.add(w.dependencyState(d, jobs))
		case i < mostTold:
			w.add(chat.Textf("It needs %s. %s", phrase.Awaited(d), w.dependencyState(d, jobs)))
		}
	}
	if len(all) > mostTold {
		w.add(chat.Textf("… and %d more.", len(all)-mostTold))
	}
	if head := end.Head; w.Outlook == pending.Clears && head != nil {
		w.Outlook, w.Advice = pending.NeedsAction, chat.Textf("Job %s, on which it depends, needs attention first: it cannot start.", head.ID)
	} else if w.Outlook == pending.Clears && (stalled == len(all) || stalled > 0 && !anyOf) {
		w.Outlook, w.Advice = pending.NeedsAction, chat.Textf("A job that it depends on needs attention first.")
	}
}

func movesByItself(job *slurmstate.Job) bool {
	if !job.State.Waiting() {
		return true
	}
	outlook := phrase.ReasonOf(job).Outlook
	return outlook != pending.Never && outlook != pending.NeedsAction
}

func (w *wait) dependedOn(d slurmstate.Dependency) []*slurmstate.Job {
	queue := w.Snapshot.Queue
	if d.Kind != "singleton" {
		return queue.Find(d.On)
	}
	var earlier []*slurmstate.Job
	for job := range queue.All() {
		if job.User == w.job.User && job.Name == w.job.Name && (job.State.Active() || job.State.Waiting() && job.Number < w.job.Number) {
			earlier = append(earlier, job)
		}
	}
	return earlier
}

func (w *wait) dependencyState(d slurmstate.Dependency, jobs []*slurmstate.Job) chat.Text {
	switch {
	case len(jobs) == 0 && d.Failed:
		return chat.Textf("Job %s ended otherwise.", d.On)
	case len(jobs) == 0 && d.On != slurmstate.JobID{}:
		return chat.Textf("I cannot see job %s.", d.On)
	case len(jobs) == 0:
		return nil
	case len(jobs) > 1 || len(jobs[0].Tasks) > 0:
		return chat.Textf("Those stand at %s.", phrase.ArrayCounts(slurmstate.Copies(jobs)))
	}
	job := jobs[0]
	subject := chat.Textf("Job %s (%s)", job.Label(), job.User)
	switch end := job.Deadline(); {
	case job.State.Waiting():
		return chat.Textf("%s waits too, because %s.", subject, phrase.ReasonOf(job).Meaning)
	case !end.IsZero():
		return chat.Textf("%s %s, and ends by %s.", subject, phrase.JobOutcome(job), end)
	}
	return chat.Textf("%s %s.", subject, phrase.JobOutcome(job))
}
