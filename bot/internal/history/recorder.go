// Package history records what Slurm forgets: each job's split over its nodes, and how full the cluster was. It answers
// from that record, and says what it did not see.
package history

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"slurmbot/bot/internal/clock"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// Recorder writes down what changes from poll to poll.
type Recorder struct {
	// Clock, if it is set before the first poll, keeps a leap from pruning anything.
	Clock *clock.Guard

	store     *store.Store
	retention time.Duration

	mu       sync.Mutex
	clusters map[string]*clusterRecorder

	// prunedTo is the cutoff that has been, or is being, applied, in Unix seconds.
	prunedTo atomic.Int64
}

type clusterRecorder struct {
	mu     sync.Mutex
	jobs   jobRecorder
	levels levelRecorder
	// failure is the text of the previous poll's error, if it had one.
	failure string
}

// NewRecorder keeps history for the retention, or for ever if that is 0.
func NewRecorder(s *store.Store, retention time.Duration) *Recorder {
	return &Recorder{store: s, retention: retention, clusters: map[string]*clusterRecorder{}}
}

// observeTimeout bounds the wait for a store that another program is reading, as polling waits for Observe.
const observeTimeout = time.Minute

// Observe records one poll, good or failed. Clusters may be observed concurrently. What a failed call did not write,
// the next one does if Slurm still shows it. A failure that lasts is returned only when it begins or changes.
func (r *Recorder) Observe(ctx context.Context, cluster slurmstate.Cluster) error {
	ctx, cancel := context.WithTimeout(ctx, observeTimeout)
	defer cancel()
	c := r.cluster(cluster.Name)
	c.mu.Lock()
	defer c.mu.Unlock()
	snapshot := cluster.Snapshot
	if cluster.Failure != nil {
		snapshot = nil
	}
	// A full disk fails the first two, and pruning may be what makes room.
	err := cmp.Or(c.jobs.observe(ctx, snapshot), c.levels.observe(ctx, snapshot), r.prune(ctx, r.Clock.Trusted(time.Now())))
	if err == nil {
		c.failure = ""
	} else if c.failure != err.Error() {
		c.failure = err.Error()
		return fmt.Errorf("recording the history of %s: %w", cluster.Name, err)
	}
	return nil
}

func (r *Recorder) cluster(name string) *clusterRecorder {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.clusters[name] == nil {
		log := observationLog{store: r.store, cluster: name}
		r.clusters[name] = &clusterRecorder{jobs: jobRecorder{observationLog: log}, levels: levelRecorder{observationLog: log}}
	}
	return r.clusters[name]
}

// pruneBatches bounds what one poll spends on a backlog, as after the retention has been shortened.
const pruneBatches = 50

// prune drops whole UTC days, so that the daily sums and the runs keep agreeing.
func (r *Recorder) prune(ctx context.Context, now time.Time) error {
	cutoff := KeptSince(r.retention, now)
	if r.retention <= 0 || r.prunedTo.Swap(cutoff.Unix()) == cutoff.Unix() {
		return nil
	}
	var err error
	more := true
	for batch := 0; more && err == nil && batch < pruneBatches; batch++ {
		err = r.store.Write(ctx, func(tx *store.Tx) (err error) {
			if more, err = tx.ForgetRuns(cutoff, batchSize); more || err != nil {
				return err
			}
			return tx.ForgetFigures(cutoff)
		})
	}
	if more || err != nil {
		r.prunedTo.Store(0)
	}
	return err
}
