package dispatch

import (
	"context"
	"sync"
	"time"

	"slurmbot/slurmstate"
)

// neverGiven is above the highest MaxJobId, so a cluster of its own has no such job.
var neverGiven = slurmstate.JobID{Number: 1<<26 - 1}

// missFresh is how long one search for a job that Slurm does not list speaks for the next.
const missFresh = time.Second

// misses knows how the search for a job that the controller lacks goes on each cluster. Someone else's job is found
// without that search, and must still fail when it does, or the reply would tell that the job exists.
type misses struct {
	mu     sync.Mutex
	latest map[string]miss
}

type miss struct {
	at  time.Time
	err error
}

func (m *misses) note(cluster string, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.latest[cluster] = miss{time.Now(), err}
}

// failure is what the search for no job would end with now.
func (m *misses) failure(ctx context.Context, source Source, cluster string) error {
	m.mu.Lock()
	latest := m.latest[cluster]
	m.mu.Unlock()
	if time.Since(latest.at) < missFresh {
		return latest.err
	}
	_, _, err := source.Job(ctx, neverGiven)
	m.note(cluster, err)
	return err
}
