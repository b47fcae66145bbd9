// Package forecast learns how long jobs wait by replaying a cluster's history, and bounds the waits of others. The same
// jobs always give the same bounds. docs/forecasts.md describes the method.
package forecast

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

// never is the time of what has not happened.
const never = math.MaxInt64

// Job is what a forecast needs of one run. Times are Unix seconds.
type Job struct {
	ID slurmstate.JobID
	request
	// count is above 1 for an array's waiting tasks.
	count       int32
	gpusUnknown bool
	// ended is also when a job that never started left the queue.
	eligible, started, ended int64
}

// request is all that is known of a job when it arrives.
type request struct {
	user, qos                  string
	pool                       facts.Pool
	cpus, gpus, nodes, minutes int32
	gibibytes                  int32
}

// size is a class of requests: by their GPUs or, if they have none, their CPUs.
func (r *request) size() int32 {
	if r.gpus > 0 {
		return log2(r.gpus)
	}
	return log4(r.cpus)
}

// longestLimit stands for no limit, and for one that is not known.
const longestLimit = 365 * 24 * time.Hour

// JobOf reads a run, or a record of the queue.
func JobOf(j *slurmstate.Job) Job {
	partition, _, _ := strings.Cut(j.Partition, ",")
	size := j.SizeAtStart()
	job := Job{ID: j.ID, count: bounded(j.Count()), gpusUnknown: size.GPUsUnknown, eligible: unix(j.Eligible), started: unix(j.Started), ended: unix(j.Ends), request: request{
		user: j.User, qos: j.QOS, pool: facts.Pool{Partition: partition, GPUs: size.TotalGPUs() > 0},
		cpus: bounded(max(1, size.CPUs)), gpus: bounded(size.TotalGPUs()), nodes: bounded(max(1, size.Nodes)), gibibytes: bounded(int(size.Memory.Value >> 10)),
		minutes: bounded(max(1, int(min(j.TimeLimit.Or(longestLimit), longestLimit)/time.Minute))),
	}}
	if job.ID == (slurmstate.JobID{}) {
		job.ID.Number = j.Number
	}
	if len(size.GPUs) == 1 {
		job.pool.GPUType = size.GPUs[0].Type
	}
	switch {
	case j.State.Active(): // the queue gives a plan for what has yet to happen
		job.ended = never
	case j.State == slurmstate.JobPending:
		job.started, job.ended = never, never
	case j.State == slurmstate.JobCancelled && job.started == job.ended: // as Slurm notes a job that never ran
		job.started = never
	}
	return job
}

func bounded(n int) int32 { return int32(min(max(n, 0), math.MaxInt32)) }

func unix(t time.Time) int64 {
	if t.IsZero() {
		return never
	}
	return t.Unix()
}

// wait is in seconds, for a job that started.
func (j *Job) wait() int64 { return max(0, j.started-j.eligible) }

// left is when the job stopped waiting.
func (j *Job) left() int64 {
	if j.started != never {
		return j.started
	}
	return j.ended
}

// compareArrivals is the order of the replay. Jobs that were never free to start come last.
func compareArrivals(a, b *Job) int {
	return cmp.Or(cmp.Compare(a.eligible, b.eligible), cmp.Compare(a.ID.Number, b.ID.Number), cmp.Compare(a.ID.Index, b.ID.Index))
}

func sortByArrival(jobs []Job) {
	slices.SortStableFunc(jobs, func(a, b Job) int { return compareArrivals(&a, &b) })
}

func log2(n int32) int32 { return int32(bits.Len32(uint32(n))) - 1 }

func log4(n int32) int32 { return log2(n) / 2 }

// ln1p is the scale on which waits are learnt and scored.
func ln1p[N int | int32 | int64 | float64](n N) float64 { return math.Log(1 + max(0, float64(n))) }
