package alert

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// describeJobs makes one message of a poll's events, with bad ends first.
func describeJobs(events []jobNews, now time.Time) chat.Reply {
	if n := events[0]; len(events) == 1 {
		reply := chat.Reply{Headline: n.headline(now)}
		reply.Add(n.details()...)
		if n.isArray() && n.event == jobEnded {
			phrase.AddRerun(&reply, n.tasks(), 0)
			reply.Add(phrase.TaskLogLine(n.tasks()))
		}
		reply.Add(n.dependentsLine())
		return reply
	}
	events = slices.SortedFunc(slices.Values(events), func(a, b jobNews) int {
		return cmp.Or(cmp.Compare(a.tally(), b.tally()), cmp.Compare(a.id.Number, b.id.Number))
	})
	counts, lines := make([]int, started+1), make([]chat.Text, len(events))
	for i, n := range events {
		counts[n.tally()]++
		lines[i] = n.headline(now)
	}
	reply := chat.Reply{Headline: chat.Textf("Of your jobs, %s", phrase.CountedParts(counts,
		chat.Textf("failed"), chat.Textf("finished with a failed step"), chat.Textf("can never start"), chat.Plural(counts[cancelled], "was cancelled", "were cancelled"),
		chat.Plural(counts[preempted], "was preempted", "were preempted"), chat.Textf("ended with an unknown outcome"), chat.Textf("finished"),
		chat.Textf("neared the time limit"), chat.Textf("went back in the queue"), chat.Textf("started")))}
	phrase.AddCapped(&reply, lines)
	return reply
}

// tally is what a message counts an event as, in the order in which it tells of them.
type tally uint8

const (
	failed tally = iota
	stepFailed
	stuck
	cancelled
	preempted
	endedUnseen
	finished
	nearedLimit
	requeued
	started
)

func (n jobNews) tally() tally {
	if n.event != jobEnded {
		return map[jobEvent]tally{jobStuck: stuck, jobNearLimit: nearedLimit, jobRequeued: requeued, jobStarted: started}[n.event]
	}
	states := slices.Collect(maps.Keys(n.job.Outcomes))
	for _, job := range n.records {
		states = append(states, job.State)
	}
	switch {
	case n.succeeded():
		return finished
	case slices.ContainsFunc(states, slurmstate.JobState.Failed):
		return failed
	case slices.ContainsFunc(n.records, (*slurmstate.Job).HidesFailure):
		return stepFailed
	case slices.Contains(states, slurmstate.JobCancelled):
		return cancelled
	case slices.Contains(states, slurmstate.JobPreempted):
		return preempted
	}
	return endedUnseen
}

func (n jobNews) isArray() bool { return n.job.Tasks != "" }

// telling is the record that speaks for a heterogeneous job: the first that went wrong, or else the first.
func (n jobNews) telling() *slurmstate.Job {
	wrong := slices.IndexFunc(n.records, func(job *slurmstate.Job) bool { return job.State.Ended() && !job.Succeeded() })
	return n.records[max(0, wrong)]
}

func (n jobNews) succeeded() bool {
	if n.isArray() {
		return n.job.Outcomes[slurmstate.JobCompleted] == n.job.Tasks && !slices.ContainsFunc(n.records, (*slurmstate.Job).HidesFailure)
	}
	return len(n.records) > 0 && n.telling().Succeeded()
}

func (n jobNews) title() chat.Text {
	noun := chat.Textf("Job")
	if n.isArray() {
		noun = chat.Textf("Array")
	}
	if n.job.Name == "" {
		return chat.Textf("%s %s", noun, n.id)
	}
	return chat.Textf("%s %s (%.40s)", noun, n.id, n.job.Name)
}

func (n jobNews) headline(now time.Time) chat.Text {
	switch {
	case n.event == jobStuck:
		return chat.Textf("%s can never start: %s", n.title(), n.whyStuck())
	case n.event == jobEnded && n.deadEnd.Head != nil && !n.job.Stuck && (!n.isArray() || !n.job.Started):
		return chat.Textf("%s was cancelled and will never start: %s", n.title(), n.whyStuck())
	case n.isArray() && n.event == jobStarted:
		return chat.Textf("%s has started. I will sum it up when its last task ends.", n.title())
	case n.isArray():
		return chat.Textf("%s has ended: %s", n.title(), n.arrayCounts())
	case len(n.records) == 0:
		return chat.Textf("%s ended, outcome unknown", n.title())
	case n.event == jobStarted:
		return chat.Textf("%s has started on %.80s", n.title(), n.telling().NodeList)
	case n.event == jobRequeued:
		return chat.Textf("%s was put back in the queue", n.title())
	case n.event == jobNearLimit:
		return chat.Textf("%s reaches its time limit in %s, at %s", n.title(), n.telling().Ends.Sub(now), n.telling().Ends)
	}
	return chat.Textf("%s %s", n.title(), phrase.JobOutcome(n.telling()))
}

func (n jobNews) details() []chat.Text {
	switch {
	case n.event == jobStuck:
		return []chat.Text{n.stuckAdvice()}
	case n.isArray() && n.event == jobEnded:
		return slices.Concat(n.unsuccessfulTasks(), n.arrayFigures())
	case n.isArray():
		return nil
	case len(n.records) == 0:
		return []chat.Text{chat.Textf("It left the queue between two looks, and Slurm has no record of it that I can read.")}
	}
	switch job := n.telling(); n.event {
	case jobStarted:
		return []chat.Text{n.holdings()}
	case jobNearLimit:
		return []chat.Text{chat.Textf("Slurm stops it then. Only an administrator can raise the limit of %s.", job.TimeLimit.Value)}
	case jobEnded:
		return []chat.Text{epitaph(job), phrase.Remedy(job), phrase.UseLine(job), phrase.AdviceLine(job.Advice()), phrase.LogLine(n.records[0])}
	}
	return nil
}

func (n jobNews) holdings() chat.Text {
	var components []chat.Text
	for _, job := range n.records[:min(len(n.records), phrase.MaxLines)] {
		components = append(components, phrase.JobHolding(job.Size))
	}
	text := chat.Join(components, " + ")
	if end := n.telling().Deadline(); !end.IsZero() {
		return chat.Textf("%s; ends by %s", text, end)
	}
	return text
}

// epitaph gives the state and exit code as Slurm has them; the headline has said what they mean.
func epitaph(job *slurmstate.Job) chat.Text {
	parts := []chat.Text{chat.Textf("State %s", job.State)}
	switch exit := job.Exit.Value; {
	case !job.Exit.Known || job.NodeList == "" && job.State == slurmstate.JobCancelled:
	case exit.Signal != 0:
		parts = append(parts, chat.Textf("signal %d", exit.Signal))
	default:
		parts = append(parts, chat.Textf("exit code %d", exit.Code))
	}
	if ran := job.RunTime(job.Ends); ran.Known {
		parts = append(parts, chat.Textf("after %s on %.80s", ran.Value, job.NodeList))
	}
	return chat.Join(parts, ", ")
}

// tasks has a record for each of an array's ended tasks that Slurm still tells of, and one for the rest of each outcome.
func (n jobNews) tasks() []slurmstate.Job {
	var tasks []slurmstate.Job
	states := n.job.taskStates()
	for _, job := range slices.Backward(n.records) { // the newer come last
		if index := int(job.ID.Index); job.ID.Form == slurmstate.ArrayTask && job.State.Ended() && states[index] == job.State {
			tasks = append(tasks, *job)
			delete(states, index)
		}
	}
	slices.SortFunc(tasks, func(a, b slurmstate.Job) int { return cmp.Compare(a.ID.Index, b.ID.Index) })
	rest := map[slurmstate.JobState][]int{}
	for index, state := range states {
		rest[state] = append(rest[state], index)
	}
	for _, state := range slices.Sorted(maps.Keys(rest)) {
		if state != "" {
			tasks = append(tasks, slurmstate.Job{State: state, Tasks: slurmstate.TaskRanges(rest[state])})
		}
	}
	return tasks
}

func (n jobNews) arrayCounts() chat.Text {
	counts := phrase.ArrayCounts(n.tasks())
	if unknown := len(n.job.unaccounted()); unknown > 0 {
		return chat.Join([]chat.Text{counts, chat.Textf("%d with outcome unknown", unknown)}, ", ")
	}
	return counts
}

func (n jobNews) unsuccessfulTasks() []chat.Text {
	groups := map[slurmstate.JobState][]slurmstate.Job{}
	for _, task := range n.tasks() {
		if !task.Succeeded() {
			groups[task.Outcome()] = append(groups[task.Outcome()], task)
		}
	}
	var lines []chat.Text
	for _, outcome := range slices.Sorted(maps.Keys(groups)) {
		var indices []int
		for i := range groups[outcome] {
			indices = append(indices, groups[outcome][i].TaskIndices()...)
		}
		lines = append(lines, chat.Textf("%s: %s", phrase.ArrayCounts(groups[outcome]), phrase.Tasks(slurmstate.TaskRanges(indices))))
	}
	return lines
}

// arrayFigures is empty if some tasks that ran have left no record, as the range of the rest would mislead.
func (n jobNews) arrayFigures() []chat.Text {
	tasks := n.tasks()
	if slices.ContainsFunc(tasks, func(task slurmstate.Job) bool { return len(task.Tasks) > 0 && task.State != slurmstate.JobCancelled }) {
		return nil
	}
	return phrase.ArrayFigures(tasks)
}
