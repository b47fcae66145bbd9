package forecast

import (
	"context"
	"slices"
	"time"

	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

// Model is what a replay has learnt. It does not change.
type Model struct {
	network network
	seen    extent
	gauges  [kinds]gauge
	records records
	started int
	pasts   map[groupKey]past
	details details
	// starts lists each pool's in order of time.
	starts map[facts.Pool][]start
}

type start struct{ at, wait int64 }

// mostWaiting is how many of the queue's records stand for them all in a replay.
const mostWaiting = 2000

// Learn replays a cluster's history, which it may reorder, up to its snapshot.
func Learn(ctx context.Context, history []Job, s *slurmstate.Snapshot, now time.Time) (*Model, error) {
	m := &Model{pasts: map[groupKey]past{}, details: detailsOf(history, s), starts: map[facts.Pool][]start{}}
	// Those that have started are the lucky ones.
	unlucky := slices.DeleteFunc(slices.Clone(s.Queue.Waiting()), func(j *slurmstate.Job) bool { return !j.FreeToStart(now) })
	for some := range slices.Chunk(unlucky, 1+len(unlucky)/mostWaiting) {
		job := waitingJob(some[0])
		job.count = bounded(int(job.count) * len(some))
		history = append(history, job)
	}
	for i := range history {
		m.details.blur(&history[i])
	}
	sortByArrival(history)
	r := newReplay()
	r.onStart = func(j *Job) { m.starts[j.pool] = append(m.starts[j.pool], start{j.started, j.wait()}) }
	if err := r.run(ctx, history, func(int) {}); err != nil {
		return nil, err
	}
	r.advance(max(r.now, now.Unix()) + 1)
	m.network, m.seen, m.gauges, m.records, m.started = r.trainer.mean, r.seen, r.gauges, r.records, r.starts
	for key, g := range r.queue {
		m.pasts[key] = g.past
	}
	return m, nil
}

// Starts is how many starts it has learnt from.
func (m *Model) Starts() int { return m.started }

func waitingJob(j *slurmstate.Job) Job {
	job := JobOf(j)
	job.started, job.ended = never, never
	return job
}

// detail is how much of a job's GPUs a partition's history tells. The present must be described no more finely.
type detail uint8

const (
	gpuTypes detail = iota
	gpuCounts
	noGPUs
)

type details map[string]detail

func detailsOf(history []Job, s *slurmstate.Snapshot) details {
	type tally struct{ all, unknown, withGPUs, typed int }
	tallies := map[string]*tally{}
	for i := range history {
		j := &history[i]
		if tallies[j.pool.Partition] == nil {
			tallies[j.pool.Partition] = &tally{}
		}
		t := tallies[j.pool.Partition]
		switch t.all++; {
		case j.pool.GPUType != "":
			t.withGPUs, t.typed = t.withGPUs+1, t.typed+1
		case j.pool.GPUs:
			t.withGPUs++
		case j.gpusUnknown:
			t.unknown++
		}
	}
	found := details{}
	for partition, t := range tallies {
		switch {
		case 2*t.unknown > t.all:
			found[partition] = noGPUs
		case 2*t.typed < t.withGPUs || len(s.GPUTypesIn(partition)) == 1:
			found[partition] = gpuCounts
		}
	}
	return found
}

func (d details) blur(j *Job) {
	if j.pool = d.pool(j.pool); !j.pool.GPUs {
		j.gpus = 0
	}
}

func (d details) pool(p facts.Pool) facts.Pool {
	switch d[p.Partition] {
	case gpuCounts:
		p.GPUType = ""
	case noGPUs:
		p.GPUs, p.GPUType = false, ""
	}
	return p
}
