package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"slurmbot/slurmstate"
)

const (
	// A job's record is fresh for one polling interval, but never longer than maxFresh.
	maxFresh = 30 * time.Second
	// missFresh is how long "no such job" holds, so that one submitted a second ago is found.
	missFresh = time.Second

	singlesPerSecond = 2
	singlesBurst     = 10
	// maxSingleWait is the longest that a fetch waits for its turn.
	maxSingleWait = 2 * time.Second
)

var errTooManySingles = errors.New("too many jobs are being looked up; try again in a few seconds")

// singles holds the fetches about single jobs that are under way or still fresh.
type singles[T any] struct {
	// Each kind has its own rate, so that reports never keep a job from being found.
	limiters [fetchKinds]*rate.Limiter
	mu       sync.Mutex
	fetches  map[fetchKey]*fetch[T]
}

type fetchKey struct {
	id   slurmstate.JobID
	kind fetchKind
}

type fetchKind int

const (
	fetchRecords fetchKind = iota
	fetchLogs
	fetchReport
	fetchKinds
)

// fetch is one request to Slurm, shared by all who ask meanwhile. Its outcome may be read once done is closed.
type fetch[T any] struct {
	done  chan struct{}
	found []T
	at    time.Time
	err   error
	// expires is zero while the request is under way.
	expires time.Time
}

func newSingles[T any]() *singles[T] {
	s := &singles[T]{fetches: map[fetchKey]*fetch[T]{}}
	for kind := range s.limiters {
		s.limiters[kind] = rate.NewLimiter(singlesPerSecond, singlesBurst)
	}
	return s
}

// Job finds the records that id means, and says when they were read: in the queue if that is fresh, or else singly from
// the controller, or else from accounting. No record and no error means that Slurm shows no such job. With an error
// come the queue's older records, if it has any. The records have their reports, as far as Slurm gives them in time, and
// must not be changed.
func (p *Poller) Job(ctx context.Context, id slurmstate.JobID) ([]slurmstate.Job, time.Time, error) {
	current := p.Current()
	jobs, at, err := p.records(ctx, current, id)
	if err == nil && current.Failure == nil {
		jobs = p.withReports(ctx, current.Snapshot, id, jobs)
	}
	return jobs, at, err
}

func (p *Poller) records(ctx context.Context, current slurmstate.Cluster, id slurmstate.JobID) (jobs []slurmstate.Job, at time.Time, err error) {
	last := current.Snapshot
	if last == nil {
		return nil, time.Time{}, cmp.Or(current.Failure, errors.New("the cluster has not been read yet"))
	}
	jobs, at = slurmstate.Copies(last.Queue.Find(id)), last.Queue.At
	if !last.Live {
		if len(jobs) == 0 {
			jobs, err = p.source.reader.finishedJob(ctx, last, id)
		}
		return jobs, at, cmp.Or(last.Queue.Failure, err)
	}
	fresh := min(p.interval, maxFresh)
	switch {
	case len(jobs) > 0 && time.Since(at) < fresh:
		return jobs, at, nil
	case current.Failure != nil: // asking would only keep the user waiting, and undo the back-off
		return jobs, at, current.Failure
	}
	found, foundAt, err := p.singles.get(ctx, id, fresh, func() ([]slurmstate.Job, error) {
		// Others may come to share the request, so it outlives its first asker. Each call has its own deadline.
		return p.fetchJob(p.source.lifetime, last, id)
	})
	if err != nil {
		return jobs, at, err
	}
	return found, foundAt, nil
}

func (p *Poller) fetchJob(ctx context.Context, last *slurmstate.Snapshot, id slurmstate.JobID) ([]slurmstate.Job, error) {
	p.countLookups(1)
	jobs, err := p.source.reader.job(ctx, last, id)
	if err != nil || len(jobs) > 0 {
		return jobs, err
	}
	return p.source.reader.finishedJob(ctx, last, id)
}

// get waits for what ask finds, or found for another a moment ago.
func (s *singles[T]) get(ctx context.Context, id slurmstate.JobID, fresh time.Duration, ask func() ([]T, error)) ([]T, time.Time, error) {
	return s.fetch(ctx, fetchKey{id, fetchRecords}, fresh, ask)
}

func (s *singles[T]) fetch(ctx context.Context, key fetchKey, fresh time.Duration, ask func() ([]T, error)) ([]T, time.Time, error) {
	f, err := s.join(key, fresh, ask)
	if err != nil {
		return nil, time.Time{}, err
	}
	select {
	case <-ctx.Done():
		return nil, time.Time{}, fmt.Errorf("Slurm is slow to answer: %w", ctx.Err()) //nolint:staticcheck // Slurm is a name
	case <-f.done:
		return f.found, f.at, f.err
	}
}

// join returns the fetch for a key, and starts one if there is none and the rate allows.
func (s *singles[T]) join(key fetchKey, fresh time.Duration, get func() ([]T, error)) (*fetch[T], error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(s.fetches, func(_ fetchKey, f *fetch[T]) bool { return !f.expires.IsZero() && !now.Before(f.expires) })
	if f := s.fetches[key]; f != nil {
		return f, nil
	}
	turn := s.limiters[key.kind].ReserveN(now, 1)
	if turn.DelayFrom(now) > maxSingleWait {
		turn.CancelAt(now)
		return nil, errTooManySingles
	}
	f := &fetch[T]{done: make(chan struct{})}
	s.fetches[key] = f
	go func() {
		defer close(f.done)
		time.Sleep(turn.DelayFrom(now))
		f.at = time.Now()
		if f.found, f.err = get(); f.err != nil || len(f.found) == 0 {
			fresh = missFresh
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		f.expires = f.at.Add(fresh)
	}()
	return f, nil
}
