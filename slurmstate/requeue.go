package slurmstate

import "time"

// MayGoOn reports whether accounting leaves a run in this state when its job goes on.
func (s JobState) MayGoOn() bool {
	return s == "REQUEUED" || s == "RESIZING" || s == JobNodeFail || s == JobPreempted
}

// Continues tells a later run, or a later wait, from the same record printed twice and from another job with that number.
func (j *Job) Continues(before *Job) bool {
	// A requeue sets the submit time. These two states can also be a job's last.
	mayBeLast := before.State == JobNodeFail || before.State == JobPreempted
	if !before.State.MayGoOn() || mayBeLast && !before.Ends.IsZero() && j.Submitted.Sub(before.Ends) > 24*time.Hour {
		return false
	}
	return j.SameSubmission(before) && (j.State != before.State || !j.Started.Equal(before.Started) || !j.Submitted.Equal(before.Submitted))
}

// SameSubmission reports whether two records can be parts or runs of one job. It cannot go by the submit time, which
// Slurm resets for a task that it requeues.
func (j *Job) SameSubmission(other *Job) bool {
	form := func(j *Job) IDForm {
		if len(j.Tasks) > 0 {
			return ArrayTask
		}
		return j.ID.Form
	}
	return j.ID.Number == other.ID.Number && j.User == other.User && form(j) == form(other)
}
