package slurmstate

// Stuck reports whether a job waits, and can never start as it is. One that is held, or waits for another, is not.
func (j *Job) Stuck() bool { return j.State.Waiting() && j.WaitClass() == WaitsForever }
