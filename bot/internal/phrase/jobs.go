package phrase

import (
	"cmp"
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase/pending"
	"slurmbot/slurmstate"
)

// JobName is cut short, as its owner can make it a kilobyte long.
func JobName(job *slurmstate.Job) chat.Text { return Shortened(job.Name, 48) }

// JobAndOwner writes "job 62 (bob)", or "another user's job" where that is withheld.
func JobAndOwner(job *slurmstate.Job) chat.Text {
	if job.Label() == "" {
		return chat.Textf("another user's job")
	}
	return chat.Textf("job %s (%s)", job.Label(), job.User)
}

// JobOutcome says how a job ended, or else what it is doing, to follow its id: "failed with exit code 3".
func JobOutcome(job *slurmstate.Job) chat.Text {
	switch job.State {
	case slurmstate.JobCompleted:
		return chat.Textf("finished successfully")
	case slurmstate.JobFailed:
		return chat.Join([]chat.Text{chat.Textf("failed"), exitWords(job.Exit.Value)}, " ")
	case slurmstate.JobCancelled:
		return chat.Textf("was cancelled")
	case slurmstate.JobTimeout:
		return chat.Textf("was stopped at its time limit")
	case slurmstate.JobOutOfMemory:
		return chat.Textf("ran out of memory")
	case slurmstate.JobNodeFail:
		return chat.Textf("ended when a node failed")
	case slurmstate.JobBootFail:
		return chat.Textf("ended when a node failed to boot")
	case slurmstate.JobPreempted:
		return chat.Textf("was preempted by another job")
	case slurmstate.JobDeadline:
		return chat.Textf("missed its deadline")
	case slurmstate.JobCompleting:
		return chat.Textf("has ended and is being cleaned up")
	case "REVOKED":
		return chat.Textf("moved to another cluster")
	case "":
		return chat.Textf("has ended, though how was not recorded")
	}
	return chat.Textf("is %s", JobStateWord(job.State))
}

func exitWords(exit slurmstate.Exit) chat.Text {
	switch {
	case exit.Signal != 0:
		return WithAside(chat.Textf("on signal %d", exit.Signal), signalWords(exit.Signal))
	case exit.Code != 0:
		return WithAside(chat.Textf("with exit code %d", exit.Code), exitCodeWords(exit.Code))
	}
	return nil
}

// exitCodeWords gives the shell's conventions, which a program is free to ignore.
func exitCodeWords(code int16) chat.Text {
	const signalBase = 128
	switch signal := signalWords(code - signalBase); {
	case code == 126:
		return chat.Textf("usually a command that cannot be run")
	case code == 127:
		return chat.Textf("usually a command not found")
	case signal != nil:
		return chat.Textf("usually %s", signal)
	}
	return nil
}

// signalWords goes by Linux's numbers, which are the nodes' whatever the bot runs on.
func signalWords(signal int16) chat.Text {
	switch signal {
	case 1:
		return chat.Textf("SIGHUP: its terminal closed")
	case 2:
		return chat.Textf("SIGINT: interrupted")
	case 4:
		return chat.Textf("SIGILL: an instruction that this CPU lacks")
	case 6:
		return chat.Textf("SIGABRT: the program aborted")
	case 7:
		return chat.Textf("SIGBUS: a bad memory access")
	case 8:
		return chat.Textf("SIGFPE: an arithmetic error")
	case 9:
		return chat.Textf("SIGKILL: killed")
	case 11:
		return chat.Textf("SIGSEGV: a segmentation fault")
	case 13:
		return chat.Textf("SIGPIPE: a broken pipe")
	case 15:
		return chat.Textf("SIGTERM: told to stop")
	case 24:
		return chat.Textf("SIGXCPU: out of CPU time")
	case 25:
		return chat.Textf("SIGXFSZ: a file grew too large")
	case 53:
		return chat.Textf("Slurm's sign of a failed launch, often an output file that it cannot write")
	}
	return nil
}

// JobStateWord is a state as it reads in a table or after a count.
func JobStateWord(state slurmstate.JobState) chat.Text {
	switch {
	case state.Waiting():
		return chat.Textf("waiting")
	case state == slurmstate.JobConfiguring:
		return chat.Textf("starting")
	case state == slurmstate.JobCompleting:
		return chat.Textf("ending")
	case state == slurmstate.JobTimeout:
		return chat.Textf("timed out")
	case state == slurmstate.JobNodeFail || state == slurmstate.JobBootFail:
		return chat.Textf("lost to a node failure")
	case state == slurmstate.JobDeadline:
		return chat.Textf("past the deadline")
	case state == "STAGE_OUT":
		return chat.Textf("copying files out")
	case state == "":
		return chat.Textf("ended")
	}
	return SpokenCode(string(state))
}

// StateCount is how many jobs are in one state.
type StateCount struct {
	State slurmstate.JobState `json:"state"`
	Count int                 `json:"count"`
}

// countStates counts each of an array's tasks, with the commonest state first.
func countStates(jobs []slurmstate.Job) []StateCount {
	counts := []StateCount{}
	for i := range jobs {
		state := jobs[i].State
		if state.Waiting() {
			state = slurmstate.JobPending
		}
		at := slices.IndexFunc(counts, func(c StateCount) bool { return c.State == state })
		if at < 0 {
			at, counts = len(counts), append(counts, StateCount{State: state})
		}
		counts[at].Count += jobs[i].Count()
	}
	slices.SortFunc(counts, func(a, b StateCount) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.State, b.State)) })
	return counts
}

// ArrayCounts counts the records of an array or a heterogeneous job by state: "7 waiting, 2 running, 1 failed".
func ArrayCounts(jobs []slurmstate.Job) chat.Text {
	var parts []chat.Text
	for _, c := range countStates(jobs) {
		parts = append(parts, chat.Textf("%d %s", c.Count, JobStateWord(c.State)))
	}
	return chat.Join(parts, ", ")
}

// PendingReason says why a job waits, as a clause such as "its time limit is over its partition's", and whether it can
// never start as it is. A hold is not "never".
func PendingReason(job *slurmstate.Job) (words chat.Text, never bool) {
	reason := ReasonOf(job)
	return reason.Meaning, reason.Outlook == pending.Never
}

// ReasonOf explains why a job waits.
func ReasonOf(job *slurmstate.Job) pending.Reason {
	return pending.Explain(job.Reason, job.ID.String())
}
