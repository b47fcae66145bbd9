package jobs

import (
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// This file words the facts that come from a job's report, or says why there are none.

func (f foundJob) efficiencyWords() chat.Text {
	used := phrase.ArrayUsed(slurmstate.SumUpArray(f.Lookup.Jobs).Efficiency)
	job := f.only()
	switch {
	case job != nil && len(used) > 0:
		return chat.Textf("used %s, and %s", phrase.Used(job), phrase.JobOutcome(job))
	case len(used) > 0:
		return chat.Textf("has ended %s that used %s", chat.If(f.heterogeneous(), chat.Textf("parts")).Or(chat.Textf("tasks")), used)
	}
	why := chat.Textf("I have no measure of what it used")
	switch {
	case !f.has(func(s slurmstate.JobState) bool { return s.Ended() || s == "" }):
		return f.andState(chat.Textf("has no efficiency until it ends"))
	case job != nil && !job.RunTime(f.now).Known:
		why = chat.Textf("it never ran")
	case f.Snapshot.Settings != nil && !f.Snapshot.Settings.Accounting:
		why = chat.Textf("the cluster keeps no accounting")
	case f.Hidden.Any(facts.HiddenPastJobs) && f.Login != f.Lookup.Jobs[0].User:
		why = chat.Textf("accounting shows that only to a job's owner")
	}
	return chat.Textf("has no known efficiency: %s", why)
}

func (f foundJob) logWords() chat.Text {
	job := phrase.TellingTask(f.Lookup.Jobs)
	if f.heterogeneous() {
		job = &f.Lookup.Jobs[0]
	}
	switch names := phrase.LogNames(job); {
	case len(names) > 0 && f.isArray():
		return chat.Textf("has the log of %s in %s", listedID(job), names)
	case len(names) > 0:
		return f.andState(chat.Textf("%s its log in %s", chat.If(job.State.Waiting(), chat.Textf("will have")).Or(chat.Textf("has")), names))
	case job.FailedToLaunch() || job.State.Ended() && !job.RunTime(f.now).Known:
		return chat.Textf("has no log, as it never began")
	case !f.Snapshot.Live:
		return chat.Textf("has no log that I can name from saved output")
	case !f.private || f.Login != job.User:
		return chat.Textf("has no log that I can name: in chat I tell that only to its proven owner, in private")
	}
	return chat.Textf("has no log that I can name: Slurm does not tell it, or your login is not yet proved")
}

// dropRepeated takes out the line that a fact's headline has made needless.
func (f foundJob) dropRepeated(fact Fact, reply *chat.Reply) {
	job := phrase.TellingTask(f.Lookup.Jobs)
	for i, block := range reply.Blocks {
		switch {
		case fact == Efficiency && slices.Equal(block.Line, phrase.UseLine(job)) && block.Table == nil:
			reply.Blocks[i].Line = phrase.UseDoubt(job)
		case fact == Log && (slices.Equal(block.Line, phrase.LogLine(job)) || slices.Equal(block.Line, phrase.TaskLogLine(f.Lookup.Jobs))):
			reply.Blocks[i].Line = nil
		}
	}
	reply.Blocks = slices.DeleteFunc(reply.Blocks, func(b chat.Block) bool { return len(b.Line) == 0 && b.Table == nil })
}
