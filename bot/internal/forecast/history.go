package forecast

import (
	"slices"
	"sort"
	"unique"

	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

// History gathers the jobs of a replay.
type History struct {
	// Most, if set, keeps only so many: those of each pool that were added last, so that a busy one crowds out no other.
	Most int
	jobs []Job
}

// Add keeps what a forecast needs of a run.
func (h *History) Add(run *slurmstate.Job) {
	job := JobOf(run)
	for _, name := range []*string{&job.user, &job.qos, &job.pool.Partition, &job.pool.GPUType} {
		*name = unique.Make(*name).Value() // and not the whole line that it was cut from
	}
	if h.jobs = append(h.jobs, job); len(h.jobs) == 4*h.Most {
		h.thin()
	}
}

// Jobs gives them in the order in which they were added.
func (h *History) Jobs() []Job {
	if h.Most > 0 {
		h.thin()
	}
	return h.jobs
}

// thin drops the earliest jobs of the largest pools.
func (h *History) thin() {
	counts := map[facts.Pool]int{}
	for i := range h.jobs {
		counts[h.jobs[i].pool]++
	}
	each := sort.Search(h.Most, func(each int) bool {
		kept := 0
		for _, count := range counts {
			kept += min(count, each+1)
		}
		return kept > h.Most
	})
	h.jobs = slices.DeleteFunc(h.jobs, func(j Job) bool {
		counts[j.pool]--
		return counts[j.pool] >= each
	})
}
