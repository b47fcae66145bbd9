// Package simulated makes up a cluster's history, for the demo and for tests, by running seeded users against a small
// scheduler with fair share and backfill.
package simulated

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"slurmbot/slurmstate"
)

// Pool is resources that jobs compete for: GPUs of one type or, with no type, CPUs.
type Pool struct {
	Partition, GPUType string
	Size               int
	// Load is about how much of it is asked for, from 0 to 1.
	Load float64
}

// Site is a cluster and its users' habits.
type Site struct {
	Seed  uint64
	Pools []Pool
	// LargestBurst is the most jobs that are submitted at once.
	LargestBurst int
}

const (
	users       = 40
	cpusPerGPU  = 4
	day         = 24 * 60 * 60
	backfillTry = 50
)

// run is a job, in seconds from the beginning.
type run struct {
	user, size                              int
	limit, length, arrives, patience, start int64
	pool                                    *Pool
	started                                 bool
}

func (r *run) end() int64 {
	if r.started {
		return r.start + r.length
	}
	return r.arrives + r.patience
}

// History gives so many jobs in order of arrival. The last of them ends just before a time.
func (s Site) History(count int, until time.Time) []slurmstate.Job {
	random := rand.New(rand.NewPCG(s.Seed, 0))
	demands := make([]*demand, len(s.Pools))
	for i := range demands {
		demands[i] = newDemand(&s.Pools[i], s.LargestBurst, random)
	}
	var runs []*run
	for len(runs) < count {
		runs = append(runs, slices.MinFunc(demands, func(a, b *demand) int { return cmp.Compare(a.next, b.next) }).submit(random)...)
	}
	runs = runs[:count]
	for i := range s.Pools {
		schedule(s.Pools[i].Size, slices.DeleteFunc(slices.Clone(runs), func(r *run) bool { return r.pool != &s.Pools[i] }))
	}
	last := slices.MaxFunc(runs, func(a, b *run) int { return cmp.Compare(a.end(), b.end()) }).end()
	jobs := make([]slurmstate.Job, count)
	for i, r := range runs {
		jobs[i] = r.job(uint32(i+1), until.Unix()-last-1)
	}
	return jobs
}

func (r *run) job(number uint32, epoch int64) slurmstate.Job {
	at := func(seconds int64) time.Time { return time.Unix(epoch+seconds, 0).UTC() }
	job := slurmstate.Job{
		ID: slurmstate.JobID{Number: number}, Number: number, User: fmt.Sprint("user", r.user), Account: fmt.Sprint("group", r.user%5),
		Partition: r.pool.Partition, QOS: "normal", State: slurmstate.JobCancelled, Submitted: at(r.arrives), Eligible: at(r.arrives), Ends: at(r.end()),
		TimeLimit: slurmstate.Some(time.Duration(r.limit) * time.Second), Size: slurmstate.JobSize{Nodes: 1, CPUs: r.size},
	}
	if r.pool.GPUType != "" {
		job.Size.CPUs, job.Size.GPUs = r.size*cpusPerGPU, []slurmstate.GPUCount{{Type: r.pool.GPUType, Count: r.size}}
	}
	if r.started {
		job.State, job.Started = slurmstate.JobCompleted, at(r.start)
	}
	return job
}

// demand is the submissions to one pool. Each user has a usual job, and often repeats it.
type demand struct {
	pool         *Pool
	largestBurst int
	usual        [users]run
	next         int64
	// meanWork is that of a submission so far, which sets their pace.
	meanWork, submissions float64
}

func newDemand(pool *Pool, largestBurst int, random *rand.Rand) *demand {
	d := &demand{pool: pool, largestBurst: largestBurst}
	for user := range d.usual {
		d.usual[user] = d.invent(user, random)
	}
	for range 500 {
		d.submit(random)
	}
	d.next = 0
	return d
}

func (d *demand) invent(user int, random *rand.Rand) run {
	limit := []int64{1800, 3600, 4 * 3600, 8 * 3600, day, 2 * day}[random.IntN(6)]
	size := 1 << int(random.Float64()*random.Float64()*math.Log2(float64(d.pool.Size)))
	return run{pool: d.pool, user: user, size: size, limit: limit, length: int64(float64(limit) * math.Exp(-4*random.Float64()))}
}

func (d *demand) submit(random *rand.Rand) (runs []*run) {
	user, count := int(random.Float64()*random.Float64()*users), 1
	if random.IntN(4) == 0 {
		d.usual[user] = d.invent(user, random)
	}
	like := d.usual[user]
	switch chance := random.Float64(); {
	case chance < 0.003:
		count, like.size, like.length = 1+int(random.Float64()*random.Float64()*float64(d.largestBurst)), 1, min(like.length, 1200)
	case chance < 0.08:
		count = 2 + random.IntN(8)
	}
	work := 0.0
	for range count {
		r := like
		r.arrives, r.patience = d.next, 30*day
		r.length = min(r.limit, 1+int64(float64(r.length)*math.Exp(random.NormFloat64()/2)))
		if random.IntN(20) == 0 {
			r.patience = 1 + random.Int64N(day/4)
		}
		runs, work = append(runs, &r), work+float64(r.length)*float64(r.size)
	}
	d.submissions++
	d.meanWork += (work - d.meanWork) / d.submissions
	daytime := 1 + 0.7*math.Sin(2*math.Pi*float64(d.next)/day)
	d.next += int64(random.ExpFloat64() * d.meanWork / (d.pool.Load * float64(d.pool.Size)) / daytime)
	return runs
}

// SiteOf has a busy pool for each of a cluster's partitions or, where they have GPUs, for each type.
func SiteOf(s *slurmstate.Snapshot) Site {
	site := Site{Seed: 1, LargestBurst: 20}
	for _, p := range s.Partitions {
		cpus, gpus := 0, map[string]int{}
		for _, node := range s.NodesNamed(p.Nodes) {
			cpus += node.CPUs
			for _, typed := range node.GPUs {
				gpus[cmp.Or(typed.Type, "gpu")] += typed.Total
			}
		}
		if len(gpus) == 0 {
			site.Pools = append(site.Pools, Pool{Partition: p.Name, Size: max(1, cpus), Load: 0.5})
		}
		for _, gpuType := range slices.Sorted(maps.Keys(gpus)) {
			site.Pools = append(site.Pools, Pool{p.Name, gpuType, max(1, gpus[gpuType]), 0.5})
		}
	}
	return site
}
