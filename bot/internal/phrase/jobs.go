package phrase

import (
	"cmp"
	"maps"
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
	report := job.Reported()
	switch outcome := job.Outcome(); {
	case job.FailedToLaunch():
		return chat.Textf("failed before its script began")
	case outcome == slurmstate.JobFailed:
		return chat.Join([]chat.Text{chat.Textf("failed"), exitWords(job.Exit.Value)}, " ")
	case job.HidesFailure() && report.BadStep.Known:
		return chat.Textf("finished, but its %s", stepOutcome(report.BadStep.Value))
	case job.HidesFailure():
		return chat.Textf("finished, but one of its steps failed %s", exitWords(report.DerivedExit.Value))
	case job.CancelledInVain():
		return chat.Textf("was cancelled, as its dependency could never be met")
	case outcome == slurmstate.JobCancelled && report.CancelledBy.Known:
		return chat.Textf("was cancelled by %s", canceller(report.CancelledBy.Value))
	case outcome == slurmstate.JobNodeFail && report.FailedNode != "":
		return chat.Textf("ended when node %.80s failed", report.FailedNode)
	case outcome == slurmstate.JobNodeFail && job.Size.Nodes == 1 && job.NodeList != "":
		return chat.Textf("ended when node %.80s failed", job.NodeList)
	default:
		return outcomes[outcome].Or(chat.Textf("is %s", JobStateWord(outcome)))
	}
}

// BriefOutcome is JobOutcome for a row of a list.
func BriefOutcome(job *slurmstate.Job) chat.Text {
	switch {
	case job.HidesFailure() && job.Reported().BadStep.Value.KilledForMemory:
		return chat.Textf("finished, but a step ran out of memory")
	case job.HidesFailure():
		return chat.Textf("finished, but a step failed")
	}
	return JobOutcome(job)
}

func canceller(by slurmstate.Canceller) chat.Text {
	switch {
	case by.Owner:
		return chat.Textf("its owner")
	case by.UID == 0 || by.Login == "root":
		return chat.Textf("root (an admin, or Slurm itself)")
	case by.Login != "":
		return chat.Quote(by.Login)
	case by.UID == slurmstate.NoUID:
		return chat.Textf("someone else")
	}
	return chat.Textf("someone else (uid %d)", by.UID)
}

var outcomes = map[slurmstate.JobState]chat.Text{
	slurmstate.JobCompleted:   chat.Textf("finished successfully"),
	slurmstate.JobCancelled:   chat.Textf("was cancelled"),
	slurmstate.JobTimeout:     chat.Textf("was stopped at its time limit"),
	slurmstate.JobOutOfMemory: chat.Textf("ran out of memory (RAM)"),
	slurmstate.JobNodeFail:    chat.Textf("ended when a node failed"),
	slurmstate.JobBootFail:    chat.Textf("ended when a node failed to boot"),
	slurmstate.JobPreempted:   chat.Textf("was preempted by another job"),
	slurmstate.JobDeadline:    chat.Textf("missed its deadline"),
	slurmstate.JobCompleting:  chat.Textf("has ended and is being cleaned up"),
	"REVOKED":                 chat.Textf("moved to another cluster"),
	"":                        chat.Textf("has ended, though how was not recorded"),
}

func exitWords(exit slurmstate.Exit) chat.Text {
	switch {
	case exit.Signal != 0:
		return WithAside(chat.Textf("on signal %d", exit.Signal), signals[exit.Signal])
	case exit.Code != 0:
		return WithAside(chat.Textf("with exit code %d", exit.Code), exitCodeWords(exit.Code))
	}
	return nil
}

// exitCodeWords gives the shell's conventions, which a program is free to ignore.
func exitCodeWords(code int16) chat.Text {
	switch signal := signals[code-slurmstate.SignalExitBase]; {
	case code == 126:
		return chat.Textf("usually a command that cannot be run")
	case code == 127:
		return chat.Textf("usually a command not found")
	case signal != nil:
		return chat.Textf("usually %s", signal)
	}
	return nil
}

// signals goes by Linux's numbers, which are the nodes' whatever the bot runs on.
var signals = map[int16]chat.Text{
	1:  chat.Textf("SIGHUP: its terminal closed"),
	2:  chat.Textf("SIGINT: interrupted"),
	4:  chat.Textf("SIGILL: an instruction that this CPU lacks"),
	6:  chat.Textf("SIGABRT: the program aborted"),
	7:  chat.Textf("SIGBUS: a bad memory access"),
	8:  chat.Textf("SIGFPE: an arithmetic error"),
	9:  chat.Textf("SIGKILL: killed"),
	11: chat.Textf("SIGSEGV: a segmentation fault"),
	13: chat.Textf("SIGPIPE: a broken pipe"),
	15: chat.Textf("SIGTERM: told to stop"),
	24: chat.Textf("SIGXCPU: out of CPU time"),
	25: chat.Textf("SIGXFSZ: a file grew too large"),
	53: chat.Textf("Slurm's sign of a failed launch, often an output file that it cannot write"),
}

// JobStateWord is a state as it reads in a table or after a count.
func JobStateWord(state slurmstate.JobState) chat.Text {
	if state.Waiting() {
		return chat.Textf("waiting")
	}
	return stateWords[state].Or(SpokenCode(string(state)))
}

var stateWords = map[slurmstate.JobState]chat.Text{
	slurmstate.JobConfiguring: chat.Textf("starting"),
	slurmstate.JobCompleting:  chat.Textf("ending"),
	slurmstate.JobTimeout:     chat.Textf("timed out"),
	slurmstate.JobNodeFail:    chat.Textf("lost to a node failure"),
	slurmstate.JobBootFail:    chat.Textf("lost to a node failure"),
	slurmstate.JobDeadline:    chat.Textf("past the deadline"),
	"STAGE_OUT":               chat.Textf("copying files out"),
	"":                        chat.Textf("ended"),
}

// withFailedStep is no state of Slurm's. It keeps those jobs apart from the completed ones in a count.
const withFailedStep slurmstate.JobState = "WITH_A_FAILED_STEP"

// ArrayCounts counts an array's tasks or a job's components by state, the commonest first: "7 waiting, 2 running".
func ArrayCounts(jobs []slurmstate.Job) chat.Text {
	counts := map[slurmstate.JobState]int{}
	for i := range jobs {
		state := jobs[i].Outcome()
		if state.Waiting() {
			state = slurmstate.JobPending
		} else if jobs[i].HidesFailure() {
			state = withFailedStep
		}
		counts[state] += jobs[i].Count()
	}
	commonest := func(a, b slurmstate.JobState) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }
	var parts []chat.Text
	for _, state := range slices.SortedFunc(maps.Keys(counts), commonest) {
		parts = append(parts, chat.Textf("%d %s", counts[state], JobStateWord(state)))
	}
	return chat.Join(parts, ", ")
}

// ReasonOf explains why a job waits.
func ReasonOf(job *slurmstate.Job) pending.Reason {
	return pending.Explain(job.Reason, job.ID.String())
}

// Awaited follows "waits for".
func Awaited(d slurmstate.Dependency) chat.Text {
	switch d.Kind {
	case "afterok":
		return chat.Textf("job %s to finish successfully", d.On)
	case "afternotok":
		return chat.Textf("job %s to fail", d.On)
	case "afterany":
		return chat.Textf("job %s to end", d.On)
	case "aftercorr":
		return chat.Textf("the matching task of array %s to finish successfully", d.On)
	case "afterburstbuffer":
		return chat.Textf("job %s to end and copy its files out", d.On)
	case "singleton":
		return chat.Textf("its owner's earlier jobs of the same name to end")
	case "after":
		if d.Delay != "" {
			return chat.Textf("job %s to start, and %s minutes more", d.On, d.Delay)
		}
		return chat.Textf("job %s to start", d.On)
	}
	return chat.Textf("the dependency %.60s", d.Text)
}
