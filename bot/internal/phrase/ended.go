package phrase

import (
	"fmt"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// This file words what follows JobOutcome, so that a question and a watch say the same of an ended job.

// Remedy says what went wrong beyond JobOutcome, and what to change.
func Remedy(job *slurmstate.Job) chat.Text {
	var step chat.Text
	if at := job.StepAtFault(); at.Known && job.State != slurmstate.JobCompleted {
		step = chat.Textf("Its %s.", stepOutcome(at.Value))
	}
	return chat.Join([]chat.Text{step, change(job)}, " ")
}

func change(job *slurmstate.Job) chat.Text {
	moreMemory := chat.Textf("Submit it with a larger `--mem`.")
	exit := job.Exit.Value
	if job.HidesFailure() {
		exit = job.Reported().BadStep.Value.Exit
	}
	switch outcome := job.Outcome(); {
	case outcome == slurmstate.JobOutOfMemory || job.StepAtFault().Value.KilledForMemory:
		had := chat.If(job.Size.Memory.Value > 0, chat.Textf("It had %s%s%s.", job.Size.Memory.Value,
			chat.If(job.Size.Nodes > 1, chat.Textf(" over %d nodes", job.Size.Nodes)), chat.If(job.FilledMemory(), chat.Textf(" and used it all"))))
		peak := job.Reported().PeakMemory.Value
		return chat.Join([]chat.Text{had, chat.If(peak > job.Size.Memory.Value, chat.Textf("Slurm saw it reach %s.", peak)), moreMemory}, " ")
	case job.LikelyKilledForMemory():
		return chat.Textf("It had filled its %s, so it was likely killed for memory. %s", job.Size.Memory.Value, moreMemory)
	case outcome == slurmstate.JobTimeout:
		return chat.Textf("Submit it with a longer `--time`, or have it save its work as it goes.")
	case outcome == slurmstate.JobNodeFail || outcome == slurmstate.JobBootFail:
		return chat.Textf("That is seldom the job's fault: submit it again as it is.")
	case job.FailedToLaunch():
		wanted := chat.If(job.Reported().Logs.Out != "" && !job.Reported().Logs.Guessed, chat.Textf(" (`%s`)", logPath(job.Reported().Logs.Out)))
		return chat.Textf("It left no log. Check that the folder for its `--output`%s exists, and that you may write there.", wanted)
	case outcome != slurmstate.JobFailed && !job.HidesFailure():
	case exit == slurmstate.Exit{Code: 127}:
		return chat.Textf("Check the command's spelling, and that the script loads its module or environment.")
	case exit == slurmstate.Exit{Code: 126}:
		return chat.Textf("Check that the command is a program, and may be run (`chmod +x`).")
	case job.HidesFailure():
		return chat.Textf("Slurm calls it completed as the script went on; `set -e` would stop it there. Check its results.")
	}
	return nil
}

// stepOutcome writes "step 0 (python) failed with exit code 1".
func stepOutcome(step slurmstate.Step) chat.Text {
	name := WithAside(chat.Textf("step %.20s", step.ID), chat.If(step.Name != step.ID, Shortened(step.Name, 24)))
	switch {
	case step.KilledForMemory:
		return chat.Textf("%s ran out of memory (RAM)", name)
	case step.State == slurmstate.JobCompleted || step.State == "":
		step.State = slurmstate.JobFailed
	}
	return chat.Textf("%s %s", name, JobOutcome(&slurmstate.Job{State: step.State, Exit: slurmstate.Some(step.Exit)}))
}

// percent never rounds some use down to none.
func percent(part float64) chat.Text {
	if part < 0.01 {
		return chat.Textf("under 1%%")
	}
	return chat.Textf("%.0f%%", 100*part)
}

// Used follows "used": "22% of its 8 CPUs and 50% of its 16G RAM". It is empty where nothing was measured.
func Used(job *slurmstate.Job) chat.Text {
	used, report := job.Efficiency(), job.Reported()
	if report.StepKilled && job.RunTime(job.Ends).Value < slurmstate.ShortestTelling && used.Memory.Known {
		used.CPU.Known = false // it was killed before its CPU time was sampled
	}
	share := func(part slurmstate.Optional[float64], undercounted bool, of chat.Text) chat.Text {
		figure := percent(part.Value)
		if undercounted && part.Value >= 0.01 && part.Value < 1 {
			figure = chat.Textf("at least %s", figure)
		}
		return chat.If(part.Known, chat.Textf("%s of its %s", figure, of))
	}
	return chat.Join([]chat.Text{
		share(used.CPU, report.StepKilled, chat.Count(job.Size.CPUs, "CPU")),
		share(used.Memory, report.StepsOverlap, chat.Textf("%s RAM", job.Size.Memory.Value)),
	}, " and ")
}

// UseDoubt says why Used may be too low.
func UseDoubt(job *slurmstate.Job) chat.Text {
	switch used, report := job.Efficiency(), job.Reported(); {
	case used.Memory.Known && job.RunTime(job.Ends).Value < slurmstate.ShortestTelling:
		return chat.If(used.Memory.Value < 1, chat.Textf("So short a run can slip between Slurm's samples."))
	case used.Memory.Known && used.Memory.Value < 1 && report.StepsOverlap:
		return chat.Textf("Its steps ran side by side, and that RAM is only the largest one's.")
	case used.CPU.Known && used.CPU.Value < 1 && report.StepKilled:
		return chat.Textf("Slurm can miss a killed step's CPU time.")
	}
	return nil
}

// UseLine is Used as a sentence, with its doubts.
func UseLine(job *slurmstate.Job) chat.Text {
	used := Used(job)
	return chat.If(len(used) > 0 && !job.FailedToLaunch(), chat.Join([]chat.Text{chat.Textf("It used %s.", used), UseDoubt(job)}, " "))
}

// AdviceLine is empty where there is no advice.
func AdviceLine(a slurmstate.Advice) chat.Text {
	memory := fmt.Sprintf("%dM", a.Memory)
	if a.Memory%1024 == 0 {
		memory = fmt.Sprintf("%dG", a.Memory/1024)
	}
	parts := chat.Join([]chat.Text{
		chat.If(a.CPUs > 0, chat.Count(a.CPUs, "CPU")), chat.If(a.Memory > 0, chat.Textf("`--mem=%s`", memory)),
		chat.If(a.Time > 0, chat.Textf("`--time=%d:%02d:00`", int(a.Time/time.Hour), int(a.Time%time.Hour/time.Minute))),
	}, ", ")
	return chat.If(len(parts) > 0, chat.Textf("For the same work, less may do and start sooner: %s.", parts))
}

// logPath has a bound far above any path that people use.
func logPath(path string) chat.Text { return Shortened(path, 500) }

// LogNames writes the path of a job's output, and that of its errors if it is another. It is empty if neither is known.
func LogNames(job *slurmstate.Job) chat.Text {
	logs := job.Logs()
	out := chat.If(logs.Out != "", chat.Textf("`%s`%s", logPath(logs.Out), chat.If(logs.Guessed, chat.Textf(" (probably: that is the default name)"))))
	return chat.Join([]chat.Text{out, chat.If(logs.Err != "", chat.Textf("errors in `%s`", logPath(logs.Err)))}, ", with ")
}

// LogLine is LogNames as a line.
func LogLine(job *slurmstate.Job) chat.Text {
	names := LogNames(job)
	return chat.If(len(names) > 0, chat.Textf("Log: %s", names))
}
