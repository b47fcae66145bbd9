package forecast

import (
	"math"

	"slurmbot/bot/internal/facts"
)

// level is one way to group jobs. Those that need to know the user come first.
type level uint8

const (
	sameUserAndRequest level = iota
	sameUser
	sameSize
	samePool
	sameQOS
	samePartition
	levels
	userLevels = sameSize
)

type groupKey struct {
	level level
	request
}

func keyOf(l level, r *request) groupKey {
	partition := facts.Pool{Partition: r.pool.Partition}
	switch l {
	case sameUserAndRequest:
		return groupKey{l, request{user: r.user, pool: r.pool, cpus: log2(r.cpus), gpus: r.gpus, minutes: log2(r.minutes)}}
	case sameUser:
		return groupKey{l, request{user: r.user, pool: partition}}
	case sameSize:
		return groupKey{l, request{pool: r.pool, cpus: r.size(), minutes: log4(r.minutes)}}
	case samePool:
		return groupKey{l, request{pool: r.pool}}
	case sameQOS:
		return groupKey{l, request{pool: partition, qos: r.qos}}
	}
	return groupKey{l, request{pool: partition}}
}

// group is the jobs that are alike at one level.
type group struct {
	past
	waiting line
	running held
}

type groups [levels]*group

type held struct {
	jobs, cpus, gpus float64
	// due sums the times at which the jobs reach their limits.
	due int64
}

// meanLeft is the seconds that the jobs may still run.
func (h *held) meanLeft(now int64) int64 { return max(0, h.due/int64(max(1, h.jobs))-now) }

// past is what a group keeps of the jobs that have started.
type past struct {
	starts int
	// last, quick and slow are the latest wait, a mean over a few, and one over dozens, all on the scale of ln1p.
	last, quick, slow float64
	lastStart         int64
	// pace counts starts, of which each fades over paceSeconds.
	pace float64
	// cpus and gibibytes are means of what the jobs asked for, on the scale of ln1p.
	cpus, gibibytes float64
	// peak stands in for the capacity, which history does not tell.
	peak held
	// ran and used are means of the latest run times, and of their share of the limit, on the scale of ln1p.
	ends      int
	ran, used float64
}

const paceSeconds = 3 * 60 * 60

func (p *past) paceAt(now int64) float64 {
	return p.pace * math.Exp(-float64(max(0, now-p.lastStart))/paceSeconds)
}

// towards moves a mean of n values, which remembers about so many.
func towards(mean *float64, value float64, n, memory int) {
	*mean += (value - *mean) / float64(min(n, memory))
}

func (p *past) noteStart(j *Job) {
	p.starts, p.last, p.pace = p.starts+1, ln1p(j.wait()), p.paceAt(j.started)+1
	p.lastStart = max(p.lastStart, j.started)
	towards(&p.quick, p.last, p.starts, 4)
	towards(&p.slow, p.last, p.starts, 40)
	towards(&p.cpus, ln1p(j.cpus), p.starts, 40)
	towards(&p.gibibytes, ln1p(j.gibibytes), p.starts, 40)
}

func (p *past) noteEnd(j *Job) {
	ran := ln1p(j.ended - j.started)
	p.ends++
	towards(&p.ran, ran, p.ends, 10)
	towards(&p.used, ran-ln1p(60*int64(j.minutes)), p.ends, 10)
}

// hold adds a job to those that run or, with a sign of -1, takes it away.
func (g *group) hold(j *Job, sign float64) {
	r := &g.running
	r.jobs, r.cpus, r.gpus = r.jobs+sign, r.cpus+sign*float64(j.cpus), r.gpus+sign*float64(j.gpus)
	r.due += int64(sign) * (j.started + 60*int64(j.minutes))
	g.peak = held{jobs: max(g.peak.jobs, r.jobs), cpus: max(g.peak.cpus, r.cpus), gpus: max(g.peak.gpus, r.gpus)}
}

// queue is a cluster's jobs at one moment, summed up so that describing one job takes no walk over the others.
type queue map[groupKey]*group

// join finds a job's groups, and makes those that are new.
func (q queue) join(j *Job) *waiter {
	w := &waiter{Job: j}
	for l := range levels {
		key := keyOf(l, &j.request)
		if w.groups[l] = q[key]; w.groups[l] == nil {
			w.groups[l] = &group{}
			q[key] = w.groups[l]
		}
	}
	return w
}

// find is join without a change to the queue.
func (q queue) find(j *Job) *waiter {
	w := &waiter{Job: j}
	for l := range levels {
		if w.groups[l] = q[keyOf(l, &j.request)]; w.groups[l] == nil {
			w.groups[l] = &group{}
		}
	}
	return w
}

func (w *waiter) enter() {
	for _, g := range w.groups {
		g.waiting.add(w)
	}
}

func (w *waiter) leave() {
	w.gone = true
	for _, g := range w.groups {
		g.waiting.remove(w)
	}
}
