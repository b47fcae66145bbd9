package jobs

import (
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

func (f foundJob) isArray() bool { return f.only() == nil && !f.heterogeneous() }

func (f foundJob) arrayStatus(page chat.Page) chat.Reply {
	tasks := f.Lookup.Jobs
	reply := chat.Reply{Headline: chat.Textf("%s: %s", f.subject(), phrase.ArrayCounts(tasks))}
	reply.Addf("Each task takes %s. %s", phrase.JobRequest(tasks[0].Size), jobSubmission(&tasks[0]))
	if at := slices.IndexFunc(tasks, func(j slurmstate.Job) bool { return j.State.Waiting() }); at >= 0 {
		reply.Addf("The next task waits because %s.", phrase.ReasonOf(&tasks[at]).Meaning)
	}
	f.addFailures(&reply, page)
	reply.Add(phrase.ArrayFigures(tasks)...)
	phrase.AddRerun(&reply, tasks, page)
	reply.Add(phrase.TaskLogLine(tasks))
	if f.mayLackTasks() {
		reply.Addf("Tasks that ended more than a few minutes ago may be missing from the counts.")
	}
	return reply
}

// mayLackTasks holds unless accounting, which alone keeps them all, has told of the tasks.
func (f foundJob) mayLackTasks() bool {
	hidden := f.Hidden.Any(facts.HiddenPastJobs) && f.Login != f.Lookup.Jobs[0].User
	if s := f.Snapshot; s.Live && s.Settings != nil && s.Settings.Accounting && f.Lookup.Failure == nil && !hidden &&
		slices.ContainsFunc(f.Lookup.Jobs, func(task slurmstate.Job) bool { return task.State.Ended() && !task.AwaitsReport() }) {
		return false
	}
	return f.has(func(s slurmstate.JobState) bool { return s.Failed() || !s.Ended() })
}

// addFailures lists the tasks or components that ended badly, by how.
func (f foundJob) addFailures(reply *chat.Reply, page chat.Page) {
	var outcomes []chat.Text
	var indices [][]int
	seen := map[string]int{}
	for i := range f.Lookup.Jobs {
		job := &f.Lookup.Jobs[i]
		if !job.State.Ended() || job.Succeeded() {
			continue
		}
		outcome := phrase.JobOutcome(job)
		how := outcome.Plain(chat.Clock{})
		if _, known := seen[how]; !known {
			seen[how], outcomes, indices = len(outcomes), append(outcomes, outcome), append(indices, nil)
		}
		indices[seen[how]] = append(indices[seen[how]], job.TaskIndices()...)
	}
	reply.AddLines(len(outcomes), page, func(i int) chat.Text {
		noun := chat.Plural(len(indices[i]), "Task", "Each of tasks")
		if f.heterogeneous() {
			noun = chat.Plural(len(indices[i]), "Part", "Each of parts")
		}
		return chat.Textf("%s %s %s.", noun, phrase.SomeIndices(slurmstate.TaskRanges(indices[i])), outcomes[i])
	})
}

// addPartsEnds gives each ended component's use, and what to change about the one that went wrong.
func (f foundJob) addPartsEnds(reply *chat.Reply) {
	parts := f.Lookup.Jobs
	reply.Add(phrase.Remedy(phrase.TellingTask(parts)))
	for i := range parts[:min(len(parts), phrase.MaxLines)] {
		used := phrase.Used(&parts[i])
		reply.Add(chat.If(len(used) > 0, chat.Textf("Part %d used %s.", parts[i].ID.Index, used)))
	}
	reply.Add(phrase.LogLine(&parts[0])) // the script runs in the first
}

// arrayJSON sums up an array's ended tasks.
type arrayJSON struct {
	Cluster         string                              `json:"cluster"`
	Rerun           slurmstate.Optional[string]         `json:"rerun"`
	ShortestSeconds slurmstate.Optional[int64]          `json:"shortest_seconds"`
	LongestSeconds  slurmstate.Optional[int64]          `json:"longest_seconds"`
	LeastMemory     slurmstate.Optional[slurmstate.MiB] `json:"least_memory_mib"`
	MostMemory      slurmstate.Optional[slurmstate.MiB] `json:"most_memory_mib"`
	Efficiency      slurmstate.Efficiency               `json:"efficiency"`
}

func (s jobSearch) arrays() (arrays []arrayJSON) {
	for _, f := range s.found {
		if !f.isArray() {
			continue
		}
		figures := slurmstate.SumUpArray(f.Lookup.Jobs)
		timed, measured := figures.Time.Count > 0, figures.Memory.Count > 0
		arrays = append(arrays, arrayJSON{
			f.Name, slurmstate.UnlessZero(slurmstate.RerunOption(f.Lookup.Jobs)),
			slurmstate.KnownIf(int64(figures.Time.Least.Seconds()), timed), slurmstate.KnownIf(int64(figures.Time.Most.Seconds()), timed),
			slurmstate.KnownIf(figures.Memory.Least, measured), slurmstate.KnownIf(figures.Memory.Most, measured), figures.Efficiency,
		})
	}
	return arrays
}
