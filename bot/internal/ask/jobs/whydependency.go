package jobs

import (
	"regexp"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/phrase/pending"
	"slurmbot/slurmstate"
)

// dependencyText reads one of "afterok:61(unfulfilled)", "after:76_*+10(failed)" and "singleton". The +10 is a delay in minutes.
var dependencyText = regexp.MustCompile(`^([a-z]+)(?::(\d+(?:_\d+)?)(?:_\*)?(?:\+(\d+))?)?(?:\(([a-z]+)\))?$`)

type dependency struct {
	text, kind, delay string
	id                slurmstate.JobID
	failed            bool
}

// parseDependencies reads the list that Slurm prints, from which it drops those that are met. One that cannot be read
// keeps only its text.
func parseDependencies(list string) []dependency {
	var all []dependency
	for text := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '?' }) {
		d := dependency{text: text}
		if parts := dependencyText.FindStringSubmatch(text); parts != nil {
			d.kind, d.delay, d.failed = parts[1], parts[3], parts[4] == "failed"
			d.id, _ = slurmstate.ParseJobID(parts[2]) // singleton has none
		}
		all = append(all, d)
	}
	return all
}

// event follows "waits for".
func (d dependency) event() chat.Text {
	switch d.kind {
	case "afterok":
		return chat.Textf("job %s to finish successfully", d.id)
	case "afternotok":
		return chat.Textf("job %s to fail", d.id)
	case "afterany":
		return chat.Textf("job %s to end", d.id)
	case "aftercorr":
		return chat.Textf("the matching task of array %s to finish successfully", d.id)
	case "afterburstbuffer":
		return chat.Textf("job %s to end and copy its files out", d.id)
	case "singleton":
		return chat.Textf("its owner's earlier jobs of the same name to end")
	case "after":
		if d.delay != "" {
			return chat.Textf("job %s to start, and %s minutes more", d.id, d.delay)
		}
		return chat.Textf("job %s to start", d.id)
	}
	return chat.Textf("the dependency %.60s", d.text)
}

func (w *wait) explainDependencies() {
	const mostTold = 4
	all, anyOf := parseDependencies(w.job.Dependency), strings.Contains(w.job.Dependency, "?")
	failed := slices.DeleteFunc(slices.Clone(all), func(d dependency) bool { return !d.failed })
	if w.Outlook == pending.Never && len(failed) > 0 {
		all = failed
	}
	switch {
	case len(all) == 0:
		return
	case len(all) == 1 && w.Outlook == pending.Never:
		w.lead = chat.Textf("cannot start: it needed %s", all[0].event())
	case len(all) == 1:
		w.lead = chat.Textf("waits for %s", all[0].event())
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
			w.add(chat.Textf("It needs %s. %s", d.event(), w.dependencyState(d, jobs)))
		}
	}
	if len(all) > mostTold {
		w.add(chat.Textf("… and %d more.", len(all)-mostTold))
	}
	if w.Outlook == pending.Clears && (stalled == len(all) || stalled > 0 && !anyOf) {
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

func (w *wait) dependedOn(d dependency) []*slurmstate.Job {
	queue := w.Snapshot.Queue
	if d.kind != "singleton" {
		return queue.Find(d.id)
	}
	var earlier []*slurmstate.Job
	for job := range queue.All() {
		if job.User == w.job.User && job.Name == w.job.Name && (job.State.Active() || job.State.Waiting() && job.Number < w.job.Number) {
			earlier = append(earlier, job)
		}
	}
	return earlier
}

func (w *wait) dependencyState(d dependency, jobs []*slurmstate.Job) chat.Text {
	switch {
	case len(jobs) == 0 && d.failed:
		return chat.Textf("Job %s ended otherwise.", d.id)
	case len(jobs) == 0 && d.id != slurmstate.JobID{}:
		return chat.Textf("I cannot see job %s.", d.id)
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
