package forecast

import (
	"unique"

	"slurmbot/slurmstate"
)

// History gathers the jobs of a replay.
type History struct {
	// Most, if set, keeps only so many of those that were added last.
	Most int
	jobs []Job
}

// Add keeps what a forecast needs of a run.
func (h *History) Add(run *slurmstate.Job) {
	job := JobOf(run)
	for _, name := range []*string{&job.user, &job.qos, &job.pool.Partition, &job.pool.GPUType} {
		*name = unique.Make(*name).Value() // and not the whole line that it was cut from
	}
	if h.Most > 0 && len(h.jobs) >= 2*h.Most {
		h.jobs = append(h.jobs[:0], h.Jobs()...)
	}
	h.jobs = append(h.jobs, job)
}

// Jobs gives them in the order in which they were added.
func (h *History) Jobs() []Job {
	if h.Most > 0 {
		return h.jobs[max(0, len(h.jobs)-h.Most):]
	}
	return h.jobs
}
