package forecast

import (
	"cmp"
	"math"
	"slices"
	"time"

	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

// leastAlike is how many jobs of a pool must have started before anything is said of it.
const leastAlike = 10

// forecaster is a model and the queue as it is now. It does not change.
type forecaster struct {
	*Model
	queue queue
}

// On applies the model to a queue of everyone's jobs, which can be later than what it learnt from. It walks the queue once, so that no
// forecast need do so.
func (m *Model) On(q *slurmstate.Queue, now time.Time) facts.Forecaster {
	if m.started < leastStarts {
		return facts.TooLittleHistory
	}
	f := &forecaster{Model: m, queue: make(queue, len(m.pasts))}
	for key, p := range m.pasts {
		f.queue[key] = &group{past: p}
	}
	var waiting, started []*waiter
	for i := range q.Jobs {
		switch j := &q.Jobs[i]; {
		case j.State.Waiting() && j.FreeToStart(now):
			waiting = append(waiting, f.join(waitingJob(j)))
		case j.State.Active() && !j.Started.IsZero():
			started = append(started, f.join(JobOf(j)))
		}
	}
	slices.SortFunc(waiting, func(a, b *waiter) int { return compareArrivals(a.Job, b.Job) })
	for _, w := range waiting {
		w.enter()
	}
	slices.SortFunc(started, func(a, b *waiter) int { return cmp.Compare(a.started, b.started) })
	for _, w := range started {
		for _, g := range w.groups {
			if g.hold(w.Job, 1); w.started > g.lastStart && w.eligible != never {
				g.noteStart(w.Job)
			}
		}
	}
	return f
}

func (f *forecaster) join(job Job) *waiter {
	f.details.blur(&job)
	return f.queue.join(&job)
}

// Wait implements facts.Forecaster.
func (f *forecaster) Wait(asked *slurmstate.Job, now time.Time) facts.Forecast {
	job, k, ahead := waitingJob(asked), waiting, time.Duration(0)
	f.details.blur(&job)
	if asked.Eligible.After(now) {
		k, ahead = arriving, asked.Eligible.Sub(now)
	} else if job.eligible >= now.Unix()-atOnce {
		k = blocked
	}
	if k != waiting {
		job.eligible = now.Unix()
	}
	if job.ID.Number == 0 {
		job.ID.Number = math.MaxUint32 // behind all that arrived in the same second
	}
	pools := f.known(job.pool)
	if len(pools) == 0 {
		return facts.Forecast{Gap: facts.TooLittleHistory}
	}
	g, bound := &f.gauges[k], int64(never)
	for _, job.pool = range pools {
		f.fillIn(&job, asked.Size)
		e := example{job: f.queue.find(&job), at: now.Unix()}
		e.job.describe(e.at, &e.in)
		bound = min(bound, g.bound(k, viewOf(&e, &f.network, &f.seen), f.records).seconds)
	}
	return facts.Forecast{Within: ahead + time.Duration(bound)*time.Second, Held: g.held, Judged: min(g.judged, lately)}
}

// fillIn gives a job the CPUs and memory that like jobs usually have, where it leaves them unsaid.
func (f *forecaster) fillIn(job *Job, said slurmstate.JobSize) {
	like := f.pasts[keyOf(sameSize, &job.request)]
	if like.starts == 0 {
		like = f.pasts[keyOf(samePool, &job.request)]
	}
	if said.CPUs == 0 && job.gpus > 0 {
		job.cpus = max(1, int32(math.Round(math.Expm1(like.cpus))))
	}
	if !said.Memory.Known {
		job.gibibytes = int32(math.Round(math.Expm1(like.gibibytes)))
	}
}

// known gives the pool, if enough of its jobs have started. History has the types that jobs got, so a job that takes
// any type may be like those of each.
func (m *Model) known(p facts.Pool) (pools []facts.Pool) {
	if len(m.starts[p]) >= leastAlike {
		return []facts.Pool{p}
	}
	for other, starts := range m.starts {
		if p.GPUs && p.GPUType == "" && other.GPUs && other.Partition == p.Partition && len(starts) >= leastAlike {
			pools = append(pools, other)
		}
	}
	return pools
}

// Pool implements facts.Forecaster.
func (f *forecaster) Pool(p facts.Pool, from, to time.Time) facts.PoolWaits {
	starts := f.starts[f.details.pool(p)]
	var waits []int64
	for _, s := range starts {
		if s.at >= from.Unix() && s.at < to.Unix() {
			waits = append(waits, s.wait)
		}
	}
	if len(waits) < leastAlike {
		return facts.PoolWaits{}
	}
	return facts.PoolWaits{
		Lately: slurmstate.Some(time.Duration(fourInFive(waits)) * time.Second), Since: time.Unix(max(from.Unix(), starts[0].at), 0).In(from.Location()),
	}
}
