package phrase

import (
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// Tasks writes "task 3" or "tasks 1-4,9", and counts those that it has no room for.
func Tasks(tasks slurmstate.Ranges) chat.Text {
	return chat.Textf("%s %s", chat.Plural(tasks.Len(), "task", "tasks"), SomeIndices(tasks))
}

// SomeIndices writes the first dozen ranges whole, and counts the rest.
func SomeIndices(tasks slurmstate.Ranges) chat.Text {
	const maxRanges = 12
	if len(tasks) > maxRanges {
		return chat.Textf("%s and %d more", tasks[:maxRanges], tasks[maxRanges:].Len())
	}
	return chat.Quote(tasks.String())
}

// ArrayUsed follows "used". It is empty where nothing was measured.
func ArrayUsed(used slurmstate.Efficiency) chat.Text {
	return chat.Join([]chat.Text{
		chat.If(used.CPU.Known, chat.Textf("%s of their CPUs", percent(used.CPU.Value))),
		chat.If(used.Memory.Known, chat.Textf("%s of their RAM at most", percent(used.Memory.Value))),
	}, " and ")
}

// ArrayFigures gives the range of the ended tasks' times and memory, the tasks that stand out, and any advice.
func ArrayFigures(tasks []slurmstate.Job) []chat.Text {
	figures := slurmstate.SumUpArray(tasks)
	times, memory := figures.Time, figures.Memory
	if times.Count == 0 {
		return nil
	}
	between := func(least, most chat.Text) chat.Text {
		return chat.If(slices.Equal(least, most), most).Or(chat.Textf("%s to %s", least, most))
	}
	used := chat.Join([]chat.Text{
		chat.If(memory.Count > 0, chat.Textf("%s RAM", between(chat.Textf("%s", memory.Least), chat.Textf("%s", memory.Most)))),
		chat.If(figures.Efficiency.CPU.Known, chat.Textf("%s of their CPUs", percent(figures.Efficiency.CPU.Value))),
	}, " and ")
	odd := chat.Join([]chat.Text{
		chat.If(len(times.High) > 0, chat.Textf("%s took over twice the usual %s", Tasks(times.High), times.Median)),
		chat.If(len(times.Low) > 0, chat.Textf("%s finished in under a tenth of the usual %s", Tasks(times.Low), times.Median)),
		chat.If(len(memory.High) > 0, chat.Textf("%s used over twice the usual %s", Tasks(memory.High), memory.Median)),
	}, "; ")
	return []chat.Text{
		chat.Textf("Ended tasks ran for %s%s.", between(chat.Textf("%s", times.Least), chat.Textf("%s", times.Most)),
			chat.If(len(used) > 0, chat.Textf(", and used %s", used))),
		chat.If(len(odd) > 0, chat.Textf("Standing out: %s.", odd)),
		AdviceLine(figures.Advice),
	}
}

// TellingTask is the task whose log and remedy matter most: the first that failed, or else went wrong, or else the first.
func TellingTask(tasks []slurmstate.Job) *slurmstate.Job {
	at := slices.IndexFunc(tasks, func(task slurmstate.Job) bool { return task.State.Failed() })
	if at < 0 {
		at = slices.IndexFunc(tasks, func(task slurmstate.Job) bool { return task.HidesFailure() })
	}
	if at < 0 {
		at = slices.IndexFunc(tasks, func(task slurmstate.Job) bool { return task.Logs() != slurmstate.Logs{} && len(task.Tasks) == 0 })
	}
	return &tasks[max(0, at)]
}

// TaskLogLine names one task's log, from which the others' can be told.
func TaskLogLine(tasks []slurmstate.Job) chat.Text {
	if len(tasks) == 0 {
		return nil
	}
	task := TellingTask(tasks)
	names := LogNames(task)
	return chat.If(len(names) > 0, chat.Textf("Log of %s: %s", Shortened(task.Label(), 40), names))
}

// longestOption keeps a reply within one message on every platform.
const longestOption = 600

// AddRerun gives the option that runs the failed tasks again. It is never cut, as a part of it would pass for the whole:
// one that is too long for a message comes as a file, or in full.
func AddRerun(reply *chat.Reply, tasks []slurmstate.Job, page chat.Page) {
	option := slurmstate.RerunOption(tasks)
	if option == "" {
		return
	}
	has := func(outcome slurmstate.JobState) bool {
		return slices.ContainsFunc(tasks, func(task slurmstate.Job) bool { return task.Outcome() == outcome })
	}
	more := chat.Join([]chat.Text{
		chat.If(has(slurmstate.JobOutOfMemory), chat.Textf("a larger `--mem`")), chat.If(has(slurmstate.JobTimeout), chat.Textf("a longer `--time`")),
	}, " and ")
	lead := chat.Textf("To run the failed ones again, submit it with %s", chat.If(len(more) > 0, chat.Textf("%s, and ", more)))
	if len(option) <= longestOption || page == chat.AllPages {
		reply.Addf("%s`%s`", lead, option)
		return
	}
	const name = "failed-tasks.txt"
	reply.Addf("%sthe long `--array` option in %s.", lead, name)
	reply.Files = append(reply.Files, chat.File{Name: name, Data: []byte(option + "\n")})
}
