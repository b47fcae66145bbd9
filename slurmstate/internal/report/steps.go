// Package report makes a job's Report from its steps and its paths, in whichever form Slurm gave them.
package report

import (
	"math"
	"slices"
	"strconv"
	"time"

	"slurmbot/slurmstate"
)

// Step is accounting's record of one step.
type Step struct {
	// ID is what follows the dot.
	ID, Name      string
	State         slurmstate.JobState
	Exit          slurmstate.Exit
	Started, Ends time.Time
	KilledByRoot  bool
	CPUTime       time.Duration
	// MemoryBytes is the most that its tasks held together. It is 0 where nothing was sampled.
	MemoryBytes int64
	// Sampled is set if it has figures of its use of any TRES.
	Sampled bool
}

// isScript reports whether the step is the job's own frame rather than an srun's.
func (s *Step) isScript() bool { return s.ID == "batch" || s.ID == "extern" || s.ID == "interactive" }

func (s *Step) killed() bool {
	return s.ID != "extern" && (s.Exit.Signal != 0 || s.State != slurmstate.JobCompleted && s.State != slurmstate.JobFailed)
}

// HasBatch reports whether the steps are those of a batch script.
func HasBatch(steps []Step) bool {
	return slices.ContainsFunc(steps, func(s Step) bool { return s.ID == "batch" })
}

// OfSteps sums up the steps of a run. It tells nothing of one that is not over. The steps are sorted in place.
func OfSteps(job *slurmstate.Job, steps []Step) (report slurmstate.Report) {
	if !job.State.Ended() && !job.State.MayGoOn() {
		return report
	}
	slices.SortStableFunc(steps, func(a, b Step) int { return a.Started.Compare(b.Started) })
	var cpu time.Duration
	var peak int64
	var busyUntil time.Time
	measured, lost := false, lacksFirstSteps(job, steps)
	for i := range steps {
		step := &steps[i]
		cpu, peak = cpu+step.CPUTime, max(peak, step.MemoryBytes)
		has := step.Sampled || step.CPUTime > 0
		measured = measured || has && (step.ID != "extern" || len(steps) == 1 && step.CPUTime > 0)
		// A step whose node failed, or that has yet to report, may have used anything.
		lost = lost || step.killed() && !has
		report.StepKilled = report.StepKilled || step.killed()
		if !step.isScript() {
			report.StepsOverlap = report.StepsOverlap || step.Started.Before(busyUntil) && step.Ends.After(step.Started)
			if step.Ends.After(busyUntil) {
				busyUntil = step.Ends
			}
		}
	}
	if measured && !lost {
		report.CPUTime = slurmstate.Some(cpu)
		if peak > 0 {
			report.PeakMemory = slurmstate.Some(slurmstate.MiB(max(1, math.Round(float64(peak)/mib))))
		}
	}
	report.BadStep = badStep(job, steps)
	return report
}

const mib = 1 << 20

// lacksFirstSteps finds what PurgeStepAfter leaves, as it takes the oldest steps first. The components of a
// heterogeneous job share their numbers.
func lacksFirstSteps(job *slurmstate.Job, steps []Step) bool {
	first := math.MaxInt
	for i := range steps {
		if number, err := strconv.Atoi(steps[i].ID); err == nil {
			first = min(first, number)
		}
	}
	return first != math.MaxInt && first > 0 && job.ID.Form != slurmstate.HetComponent
}

func badStep(job *slurmstate.Job, steps []Step) slurmstate.Optional[slurmstate.Step] {
	forMemory := func(s *Step) bool {
		given := job.Size.Memory
		return s.State == slurmstate.JobOutOfMemory || s.KilledByRoot && given.Value > 0 && s.MemoryBytes > int64(given.Value)*mib
	}
	// Whatever ends a job from outside also kills its steps, which tells nothing of them.
	endedItself := job.State == slurmstate.JobCompleted || job.State == slurmstate.JobFailed
	rank := func(s *Step) int {
		switch {
		case forMemory(s) && !s.isScript():
			return 3
		case forMemory(s) && (s.ID != "extern" || job.State == slurmstate.JobOutOfMemory):
			return 2
		case !s.isScript() && s.State.Ended() && s.State != slurmstate.JobCompleted &&
			(endedItself || s.State == slurmstate.JobFailed && s.Ends.Before(job.Ends)):
			return 1
		}
		return 0
	}
	var bad *Step
	for i := range steps {
		step := &steps[i]
		if r := rank(step); r > 0 && (bad == nil || r > rank(bad) || r == rank(bad) && step.Ends.Before(bad.Ends)) {
			bad = step
		}
	}
	if bad == nil {
		return slurmstate.Optional[slurmstate.Step]{}
	}
	return slurmstate.Some(slurmstate.Step{ID: bad.ID, Name: bad.Name, State: bad.State, Exit: bad.Exit, KilledForMemory: forMemory(bad)})
}
