package slurmstate

import (
	"math"
	"slices"
	"time"
)

// Report is what Slurm tells of one run beyond the queue's columns. All but Logs comes from accounting.
type Report struct {
	// CPUTime is the sum of the steps' TotalCPU. PeakMemory is the most that any one step's tasks held together. Each is
	// unknown where nothing was measured, or some steps are missing.
	CPUTime    Optional[time.Duration]
	PeakMemory Optional[MiB]
	// StepsOverlap is set if steps other than batch and extern ran side by side, so that PeakMemory is too low.
	StepsOverlap bool
	// StepKilled is set if a step was ended by a signal, so that CPUTime may lack its children's.
	StepKilled bool
	FailedNode string
	// CancelledBy is known for a job that someone cancelled, where accounting says who.
	CancelledBy Optional[Canceller]
	// BadStep is the step that tells most of what went wrong: one killed for memory, or else the first to fail.
	BadStep Optional[Step]
	// DerivedExit is the worst of the steps' exits, which outlives the steps' own records.
	DerivedExit Optional[Exit]
	Logs        Logs
}

// Canceller is who cancelled a job.
type Canceller struct {
	// UID is NoUID where only the name is known.
	UID   uint32
	Owner bool
	// Login is "" where the uid has no known name.
	Login string
}

// Step is one of a job's steps that has ended.
type Step struct {
	// ID is what follows the dot, such as 0 or batch.
	ID, Name string
	State    JobState
	Exit     Exit
	// KilledForMemory is set for OUT_OF_MEMORY, and for a step that root killed while it held more than the job was given.
	KilledForMemory bool
}

// Logs names a job's output files, with Slurm's patterns filled in as far as they can be. Nobody opens them.
type Logs struct {
	// Out is "" where it is not known or there is none. Err is "" unless it is another file.
	Out, Err string
	// Guessed is set where Slurm kept only the working folder, and Out is the default name there.
	Guessed bool
}

// NoUID stands for the uid of a canceller who is known only by name.
const NoUID = math.MaxUint32

// AwaitsReport reports whether the job has ended, and its record lacks what accounting could tell of that.
func (j *Job) AwaitsReport() bool {
	return j.State.Ended() && (j.Report == nil || !j.Report.DerivedExit.Known && !j.Report.CPUTime.Known)
}

// WithReports returns a copy of jobs, in which each has the report of the record in told that is of the same run. Logs
// that a job names already are kept, unless they are a guess.
func WithReports(jobs, told []Job) []Job {
	byNumber := make(map[uint32]*Job, len(told))
	for i := range told {
		byNumber[told[i].Number] = &told[i]
	}
	jobs = slices.Clone(jobs)
	for i := range jobs {
		job, other := &jobs[i], byNumber[jobs[i].Number]
		// Accounting dates the parts of a resized job anew.
		if other == nil || other.Report == nil || other.User != job.User ||
			!other.Submitted.Equal(job.Submitted) && (!job.State.Ended() || !other.Ends.Equal(job.Ends)) {
			continue
		}
		report := *other.Report
		if own := job.Report; own != nil && own.Logs != (Logs{}) && !own.Logs.Guessed {
			report.Logs = own.Logs
		}
		job.Report = &report
	}
	return jobs
}
