package slurmstate

import (
	"cmp"
	"slices"
	"time"
)

// Waste is the held GPUs of a scope that do nothing.
type Waste struct {
	// Jobs has those that the reader may know about, the most GPU hours first. The figures below take in all jobs.
	Jobs []WastefulJob
	// Held counts the whole GPUs and slices of running jobs. Parked is a part of Wasted.
	Held, Wasted, Parked int
	// Unknown counts those that cannot be judged, and Suspect those of them that may well be wasted.
	Unknown, Suspect int
	// Hours adds up how long each wasted GPU has been idle.
	Hours float64
}

// WastefulJob is a job with its wasted GPUs.
type WastefulJob struct {
	Job   *Job
	GPUs  []HeldGPU
	Held  int
	Hours float64
}

// IdleFor is how long all the GPUs have been idle.
func (u *GPUUse) IdleFor(gpus []HeldGPU) time.Duration {
	return u.At.Sub(slices.MaxFunc(gpus, func(a, b HeldGPU) int { return a.IdleSince.Compare(b.IdleSince) }).IdleSince)
}

// HoursIdle adds up how long each has been.
func (u *GPUUse) HoursIdle(gpus []HeldGPU) (hours float64) {
	for _, gpu := range gpus {
		hours += u.At.Sub(gpu.IdleSince).Hours()
	}
	return hours
}

// WasteOf has no GPUs where the job wastes none.
func (u *GPUUse) WasteOf(job *Job) WastefulJob { return u.tally(&Waste{}, job, "") }

func (u *GPUUse) tally(w *Waste, job *Job, gpuType string) WastefulJob {
	own := WastefulJob{Job: job}
	for _, gpu := range u.Of(job) {
		if gpuType != "" && !MatchGPUType(gpuType, gpu.Type) {
			continue
		}
		own.Held++
		switch gpu.State {
		case GPUUnknown:
			if w.Unknown++; gpu.suspect {
				w.Suspect++
			}
		case GPUParked:
			w.Parked++
			fallthrough
		case GPUIdle:
			own.GPUs = append(own.GPUs, gpu)
		}
	}
	own.Hours = u.HoursIdle(own.GPUs)
	w.Held, w.Wasted, w.Hours = w.Held+own.Held, w.Wasted+len(own.GPUs), w.Hours+own.Hours
	return own
}

// Waste looks among the running jobs that chosen, which may be nil, picks as the reader sees them. A masked job adds to
// the figures, and is not listed.
func (s *Snapshot) Waste(scope Scope, chosen func(*Job) bool) (w Waste) {
	records, at := cmp.Or(s.Queue.real, s.Queue).Jobs, -1
	place := Scope{Partitions: scope.Partitions}
	for job := range s.Queue.All() {
		if at++; job.State != JobRunning || !place.HasJob(job) || chosen != nil && !chosen(job) {
			continue
		}
		if own := s.GPUUse.tally(&w, &records[at], scope.GPUType); len(own.GPUs) > 0 && job == &records[at] {
			w.Jobs = append(w.Jobs, own)
		}
	}
	slices.SortStableFunc(w.Jobs, func(a, b WastefulJob) int {
		return cmp.Or(cmp.Compare(b.Hours, a.Hours), cmp.Compare(a.Job.Number, b.Job.Number))
	})
	return w
}
