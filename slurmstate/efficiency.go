package slurmstate

import (
	"math"
	"time"
)

// Efficiency is the part of its CPUs and of its memory that an ended job used, from 0 to 1, by the rule of Slurm's seff.
type Efficiency struct {
	CPU    Optional[float64] `json:"cpu"`
	Memory Optional[float64] `json:"memory"`
}

// Efficiency is unknown where nothing was measured. It is capped, as memory is sampled and can overshoot before the kill.
func (j *Job) Efficiency() (e Efficiency) {
	report, ran := j.Reported(), j.RunTime(j.Ends)
	if !j.State.Ended() || !ran.Known {
		return e
	}
	if held := ran.Value.Seconds() * float64(j.Size.CPUs); held > 0 && report.CPUTime.Known {
		e.CPU = Some(min(1, report.CPUTime.Value.Seconds()/held))
	}
	if j.Size.Memory.Value > 0 && report.PeakMemory.Known {
		e.Memory = Some(min(1, float64(report.PeakMemory.Value)/float64(j.Size.Memory.Value)))
	}
	return e
}

// ShortestTelling is the least time that a job must run for its figures to mean much: memory is sampled every 30
// seconds by default.
const ShortestTelling = time.Minute

// Advice is a smaller request that would have done. Each part is 0 where the figures do not bear one out.
type Advice struct {
	// Memory is for each node, as --mem takes it, and CPUs is for the whole job.
	Memory MiB
	CPUs   int
	Time   time.Duration
}

// Advice comes only from a run that did all its work, as one that was cut short may have needed more later. It names
// only what would at least halve.
func (j *Job) Advice() (a Advice) {
	ran, used := j.RunTime(j.Ends).Value, j.Efficiency()
	if !j.Succeeded() || ran < ShortestTelling || used == (Efficiency{}) || j.Restarts > 0 || len(j.EarlierRuns) > 0 {
		return a // after a requeue it may have gone on from a checkpoint
	}
	report, nodes := j.Reported(), max(1, j.Size.Nodes)
	if used.Memory.Known && !report.StepsOverlap {
		// The peak is of all nodes together, and may have been on one.
		const headroom, leastSaving = 1.5, 256
		enough, had := roundMemoryUp(float64(report.PeakMemory.Value)*headroom), j.Size.Memory.Value/MiB(nodes)
		if enough <= had/2 && had-enough >= leastSaving {
			a.Memory = enough
		}
	}
	if used.CPU.Known && !report.StepKilled && !j.Exclusive {
		const headroom = 1.25
		busy := used.CPU.Value * float64(j.Size.CPUs)
		// Slurm does not count what is started on the other nodes without srun.
		mayBeUncounted := nodes > 1 && busy <= float64(j.Size.CPUs)/float64(nodes)
		if enough := max(1, int(math.Ceil(busy*headroom))); enough <= j.Size.CPUs/2 && !mayBeUncounted {
			a.CPUs = enough
		}
	}
	const quarter, shortLimit = 15 * time.Minute, 2 * time.Hour
	if enough, limit := (2*ran).Truncate(quarter)+quarter, j.TimeLimit.Value; limit > shortLimit && limit != Unlimited && enough <= limit/2 {
		a.Time = enough
	}
	return a
}

func roundMemoryUp(mib float64) MiB {
	step := 100.0
	if mib > 900 {
		step = 1024
	}
	return MiB(max(1, math.Ceil(mib/step)) * step)
}
