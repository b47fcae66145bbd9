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
		reply.Add(append(n.details(), n.dependentsLine())...)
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
		chat.Textf("failed"), chat.Textf("can never start"), chat.Plural(counts[cancelled], "was cancelled", "were cancelled"),
		chat.Plural(counts[preempted], "was preempted", "were preempted"), chat.Textf("ended with an unknown outcome"), chat.Textf("finished"),
		chat.Textf("neared the time limit"), chat.Textf("went back in the queue"), chat.Textf("started")))}
	phrase.AddCapped(&reply, lines)
	return reply
}

// tally is what a message counts an event as, in the order in which it tells of them.
type tally uint8

const (
	failed tally = iota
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
	wrong := slices.IndexFunc(n.records, func(job *slurmstate.Job) bool { return job.State.Ended() && job.State != slurmstate.JobCompleted })
	return n.records[max(0, wrong)]
}

func (n jobNews) succeeded() bool {
	if n.isArray() {
		return n.job.Outcomes[slurmstate.JobCompleted] == n.job.Tasks
	}
	return len(n.records) > 0 && n.telling().State == slurmstate.JobCompleted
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
		return n.unsuccessfulTasks()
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
		return []chat.Text{epitaph(job)}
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

// outcomes has a record for each way in which an array's tasks ended.
func (n jobNews) outcomes() []slurmstate.Job {
	var groups []slurmstate.Job
	for _, outcome := range slices.Sorted(maps.Keys(n.job.Outcomes)) {
		groups = append(groups, slurmstate.Job{State: outcome, Tasks: storedRanges(n.job.Outcomes[outcome])})
	}
	return groups
}

func (n jobNews) arrayCounts() chat.Text {
	counts := phrase.ArrayCounts(n.outcomes())
	if unknown := len(n.job.unaccounted()); unknown > 0 {
		return chat.Join([]chat.Text{counts, chat.Textf("%d with outcome unknown", unknown)}, ", ")
	}
	return counts
}

func (n jobNews) unsuccessfulTasks() []chat.Text {
	var lines []chat.Text
	for _, group := range n.outcomes() {
		if group.State != slurmstate.JobCompleted {
			lines = append(lines, chat.Textf("%s: %s", phrase.ArrayCounts([]slurmstate.Job{group}), taskList(group.Tasks)))
		}
	}
	return lines
}

func taskList(tasks slurmstate.Ranges) chat.Text {
	const maxRanges = 12
	noun := chat.Plural(tasks.Len(), "task", "tasks")
	if len(tasks) > maxRanges {
		return chat.Textf("%s %s and %d more", noun, tasks[:maxRanges], tasks[maxRanges:].Len())
	}
	return chat.Textf("%s %s", noun, tasks)
}
