package slurmstate

// This file reads why a job ended from its Report, where its state alone would mislead.

// Reported is the job's Report, or an empty one.
func (j *Job) Reported() Report {
	if j.Report == nil {
		return Report{}
	}
	return *j.Report
}

// Outcome is the state, but OUT_OF_MEMORY for a job that failed as a step was killed for memory. Only cgroups make Slurm
// say that itself.
func (j *Job) Outcome() JobState {
	if j.State == JobFailed && j.Reported().BadStep.Value.KilledForMemory {
		return JobOutOfMemory
	}
	return j.State
}

// HidesFailure reports whether the job counts as completed though a step of it failed: a script's exit code is only
// that of its last command.
func (j *Job) HidesFailure() bool {
	report := j.Reported()
	return j.State == JobCompleted && (report.BadStep.Known || report.DerivedExit.Value != Exit{})
}

// Succeeded reports whether the job completed, with no step known to have failed.
func (j *Job) Succeeded() bool { return j.State == JobCompleted && !j.HidesFailure() }

// StepAtFault is the step that went wrong by itself. The script's own failure is the job's, and a step that was stopped
// with its job is not at fault.
func (j *Job) StepAtFault() Optional[Step] {
	step := j.Reported().BadStep
	switch s := step.Value; {
	case j.State == JobCompleted:
		return step
	case s.ID == "batch" || s.ID == "extern":
		return Optional[Step]{}
	case j.State == JobFailed || j.State == JobOutOfMemory || s.KilledForMemory || s.State == JobFailed && s.Exit.Signal == 0 && s.Exit.Code < SignalExitBase:
		return step
	}
	return Optional[Step]{}
}

// SignalExitBase is what a shell adds to the signal that ended a command, to make its exit code.
const SignalExitBase = 128

// launchFailure is no signal, but what Slurm records when it cannot start the script, as for want of the log's folder.
const launchFailure = 53

// FailedToLaunch reports whether the script never began.
func (j *Job) FailedToLaunch() bool {
	return j.State == JobFailed && j.Exit.Value.Signal == launchFailure
}

// LikelyKilledForMemory reports whether a job that Slurm does not say ran out of memory was killed with all of it in use.
func (j *Job) LikelyKilledForMemory() bool {
	const sigkill = 9
	exit := j.Exit.Value
	return j.Outcome() == JobFailed && (exit.Signal == sigkill || exit.Code == SignalExitBase+sigkill) && j.FilledMemory()
}

// FilledMemory reports whether the job was seen to use nearly all its memory. A sample can miss the peak.
func (j *Job) FilledMemory() bool { return j.Efficiency().Memory.Value >= 0.95 }

// Logs names the files that the job has written or will write. One that never began has none.
func (j *Job) Logs() Logs {
	if j.FailedToLaunch() || j.State.Ended() && !j.RunTime(j.Ends).Known && j.Restarts == 0 && len(j.EarlierRuns) == 0 {
		return Logs{}
	}
	return j.Reported().Logs
}
