package forecast

import (
	"slices"
	"sort"
)

// waiter is a job in the replay.
type waiter struct {
	*Job
	groups groups
	gone   bool
	// place is its index among all that wait.
	place int
}

// line is a group's waiting jobs in order of arrival. Those that leave from its middle are swept out later, so that no
// change costs more than a constant on average.
type line struct {
	jobs []*waiter
	gone int
	// count includes each of an array's tasks. The work is in CPU and GPU minutes.
	count, cpus, gpus, cpuWork, gpuWork float64
}

func (l *line) add(w *waiter) {
	l.jobs = append(l.jobs, w)
	l.tally(w, float64(w.count))
}

// remove takes out a job that has been marked as gone.
func (l *line) remove(w *waiter) {
	l.tally(w, -float64(w.count))
	for l.gone++; len(l.jobs) > 0 && l.jobs[0].gone; l.gone-- {
		l.jobs = l.jobs[1:]
	}
	for ; len(l.jobs) > 0 && l.jobs[len(l.jobs)-1].gone; l.gone-- {
		l.jobs = l.jobs[:len(l.jobs)-1]
	}
	switch {
	case len(l.jobs) == 0:
		*l = line{}
	case l.gone > len(l.jobs)/8:
		l.jobs, l.gone = slices.DeleteFunc(l.jobs, func(w *waiter) bool { return w.gone }), 0
	}
}

func (l *line) tally(w *waiter, n float64) {
	cpus, gpus := n*float64(w.cpus), n*float64(w.gpus)
	l.count, l.cpus, l.gpus = l.count+n, l.cpus+cpus, l.gpus+gpus
	l.cpuWork, l.gpuWork = l.cpuWork+cpus*float64(w.minutes), l.gpuWork+gpus*float64(w.minutes)
}

// ahead is about how many of the line's jobs arrived before this one.
func (l *line) ahead(j *Job) float64 { return l.count * l.shareAhead(j) }

// shareAhead is about how much of the line arrived before the job.
func (l *line) shareAhead(j *Job) float64 {
	ahead := sort.Search(len(l.jobs), func(i int) bool { return compareArrivals(l.jobs[i].Job, j) >= 0 })
	return float64(ahead) / float64(max(1, len(l.jobs)))
}
