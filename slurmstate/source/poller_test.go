package source

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"slurmbot/slurmstate"
)

var errDown = errors.New("down")

// fakeSlurm is a reader that takes its time, and notes at which second each kind of read began.
// Job 1 is in its queue, job 2 only with the controller, and job 3 only in accounting.
type fakeSlurm struct {
	start time.Time
	mu    sync.Mutex
	takes map[string]time.Duration
	fails map[string]bool
	began map[string][]int
}

func (f *fakeSlurm) do(ctx context.Context, kind string) error {
	f.mu.Lock()
	f.began[kind] = append(f.began[kind], int(time.Since(f.start).Seconds()))
	takes, fails := f.takes[kind], f.fails[kind]
	f.mu.Unlock()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(takes):
	}
	if fails {
		return errDown
	}
	return nil
}

func (f *fakeSlurm) fail(kind string, fails bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fails[kind] = fails
}

func (f *fakeSlurm) expect(t *testing.T, kind string, seconds ...int) {
	t.Helper()
	synctest.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Equal(f.began[kind], seconds) {
		t.Errorf("reads of %s began at %v, want %v", kind, f.began[kind], seconds)
	}
}

func jobIf(id slurmstate.JobID, numbers ...uint32) []slurmstate.Job {
	if !slices.Contains(numbers, id.Number) {
		return nil
	}
	return []slurmstate.Job{{ID: id, Number: id.Number}}
}

func (f *fakeSlurm) cluster(ctx context.Context) (slurmstate.Contents, error) {
	return slurmstate.Contents{Live: true, Settings: &slurmstate.Settings{ClusterName: "lab"}}, f.do(ctx, "nodes")
}

func (f *fakeSlurm) jobs(ctx context.Context, _ *slurmstate.Snapshot) (slurmstate.QueueContents, error) {
	return slurmstate.QueueContents{Coverage: slurmstate.AllJobs, Jobs: jobIf(slurmstate.JobID{Number: 1}, 1)}, f.do(ctx, "jobs")
}

func (f *fakeSlurm) job(ctx context.Context, _ *slurmstate.Snapshot, id slurmstate.JobID) ([]slurmstate.Job, error) {
	return jobIf(id, 1, 2), f.do(ctx, "job")
}

func (f *fakeSlurm) finishedJob(ctx context.Context, _ *slurmstate.Snapshot, id slurmstate.JobID) ([]slurmstate.Job, error) {
	return jobIf(id, 3), f.do(ctx, "accounting")
}

func (*fakeSlurm) close() error { return nil }

// withPoller runs a test in fake time, with a poller whose interval is 10 seconds.
func withPoller(t *testing.T, takes map[string]time.Duration, test func(*testing.T, *fakeSlurm, *Poller)) {
	synctest.Test(t, func(t *testing.T) {
		slurm := &fakeSlurm{start: time.Now(), takes: takes, fails: map[string]bool{}, began: map[string][]int{}}
		source := newSource(Options{}, slurm)
		defer source.end()
		test(t, slurm, NewPoller(source, 10*time.Second, nil))
	})
}

// pollFor returns all that was published.
func pollFor(t *testing.T, p *Poller, seconds time.Duration) (published []slurmstate.Cluster) {
	ctx, cancel := context.WithTimeout(t.Context(), seconds*time.Second)
	defer cancel()
	p.Run(ctx, func(c slurmstate.Cluster) { published = append(published, c) })
	return published
}

func TestQuickJobsArePublishedWithEachPoll(t *testing.T) {
	withPoller(t, map[string]time.Duration{"nodes": 50 * time.Millisecond, "jobs": 20 * time.Millisecond}, func(t *testing.T, slurm *fakeSlurm, p *Poller) {
		published := pollFor(t, p, 35)
		slurm.expect(t, "nodes", 0, 10, 20, 30)
		slurm.expect(t, "jobs", 0, 10, 20, 30)
		if len(published) != 4 || len(published[0].Snapshot.Queue.Jobs) != 1 || published[0].Name != "lab" {
			t.Errorf("published %+v", published)
		}
	})
}

func TestJobsRestFiftyTimesWhatTheyTook(t *testing.T) {
	withPoller(t, map[string]time.Duration{"jobs": 900 * time.Millisecond}, func(t *testing.T, slurm *fakeSlurm, p *Poller) {
		published := pollFor(t, p, 105)
		slurm.expect(t, "jobs", 0, 50, 100)
		if s := published[4].Snapshot; s.NodesAt.Sub(s.Queue.At) != 40*time.Second {
			t.Errorf("nodes are of %v and jobs of %v", s.NodesAt, s.Queue.At)
		}
	})
}

func TestSlowJobsHoldUpNoPoll(t *testing.T) {
	withPoller(t, map[string]time.Duration{"jobs": 25 * time.Second}, func(t *testing.T, slurm *fakeSlurm, p *Poller) {
		var jobs []int
		for _, c := range pollFor(t, p, 35) {
			jobs = append(jobs, len(c.Snapshot.Queue.Jobs))
		}
		slurm.expect(t, "nodes", 0, 10, 20, 30)
		slurm.expect(t, "jobs", 0)
		if !slices.Equal(jobs, []int{0, 0, 0, 1, 1}) {
			t.Errorf("the snapshots held %v jobs", jobs)
		}
	})
}

func TestSlowPollsNeverOverlap(t *testing.T) {
	withPoller(t, map[string]time.Duration{"nodes": 25 * time.Second}, func(t *testing.T, slurm *fakeSlurm, p *Poller) {
		pollFor(t, p, 65)
		slurm.expect(t, "nodes", 0, 30, 60)
		if stats := p.Stats().Nodes; stats.Reads != 2 || stats.Failures != 0 || stats.LastTook != 25*time.Second {
			t.Errorf("got %+v; the poll that was stopped should not count", stats)
		}
	})
}

func TestAnOutageBacksOffAndKeepsTheSnapshot(t *testing.T) {
	withPoller(t, nil, func(t *testing.T, slurm *fakeSlurm, p *Poller) {
		time.AfterFunc(5*time.Second, func() { slurm.fail("nodes", true) })
		time.AfterFunc(200*time.Second, func() { slurm.fail("nodes", false) })
		published := pollFor(t, p, 255)
		slurm.expect(t, "nodes", 0, 10, 20, 40, 80, 160, 240, 250)
		slurm.expect(t, "jobs", 0, 240, 250)
		if c := published[5]; !errors.Is(c.Failure, errDown) || c.Snapshot != published[0].Snapshot || c.FailingSince.Sub(slurm.start) != 10*time.Second {
			t.Errorf("during the outage: %+v", c)
		}
		if c := p.Current(); c.Failure != nil || !c.FailingSince.IsZero() || p.Stats().Nodes.Failures != 5 {
			t.Errorf("after it: %+v, %+v", c, p.Stats())
		}
	})
}

func TestAFailedReadOfJobsKeepsTheOldQueue(t *testing.T) {
	withPoller(t, nil, func(t *testing.T, slurm *fakeSlurm, p *Poller) {
		time.AfterFunc(5*time.Second, func() { slurm.fail("jobs", true) })
		time.AfterFunc(45*time.Second, func() { slurm.fail("jobs", false) })
		published := pollFor(t, p, 85)
		slurm.expect(t, "jobs", 0, 10, 20, 40, 80)
		if q := published[3].Snapshot.Queue; published[3].Failure != nil || q.Failure == nil || len(q.Jobs) != 1 || !q.At.Equal(slurm.start) {
			t.Errorf("got %+v", q)
		}
		if failure := p.Current().Snapshot.Queue.Failure; failure != nil {
			t.Errorf("after a good read: %v", failure)
		}
	})
}

func TestRefreshReadsOnlyWhatIsOldOrFailed(t *testing.T) {
	withPoller(t, nil, func(t *testing.T, slurm *fakeSlurm, p *Poller) {
		slurm.fail("nodes", true)
		p.Refresh(t.Context(), true)
		slurm.fail("nodes", false)
		for _, withJobs := range []bool{false, true, true, false} {
			time.Sleep(4 * time.Second)
			p.Refresh(t.Context(), withJobs)
		}
		slurm.expect(t, "nodes", 0, 4, 16)
		slurm.expect(t, "jobs", 8)
	})
}

func TestJobComesFromTheNearestPlaceThatHasIt(t *testing.T) {
	withPoller(t, nil, func(t *testing.T, slurm *fakeSlurm, p *Poller) {
		p.Refresh(t.Context(), true)
		for i, want := range []int{1, 1, 1, 0} {
			time.Sleep(time.Second)
			if jobs, _, err := p.Job(t.Context(), slurmstate.JobID{Number: uint32(i + 1)}); len(jobs) != want || err != nil {
				t.Errorf("job %d: %v, %v", i+1, jobs, err)
			}
		}
		slurm.expect(t, "job", 2, 3, 4)
		slurm.expect(t, "accounting", 3, 4)
	})
}

func TestAStaleJobIsFetchedOrElseKept(t *testing.T) {
	withPoller(t, nil, func(t *testing.T, slurm *fakeSlurm, p *Poller) {
		p.Refresh(t.Context(), true)
		time.Sleep(time.Minute)
		slurm.fail("job", true)
		if jobs, at, err := p.Job(t.Context(), slurmstate.JobID{Number: 1}); len(jobs) != 1 || !at.Equal(slurm.start) || err == nil {
			t.Errorf("while it fails: %v, %v, %v", jobs, at, err)
		}
		slurm.fail("job", false)
		time.Sleep(time.Second)
		if jobs, at, err := p.Job(t.Context(), slurmstate.JobID{Number: 1}); len(jobs) != 1 || !at.Equal(time.Now()) || err != nil {
			t.Errorf("afterwards: %v, %v, %v", jobs, at, err)
		}
	})
}

func TestAskersShareOneFetch(t *testing.T) {
	withPoller(t, map[string]time.Duration{"job": 3 * time.Second}, func(t *testing.T, slurm *fakeSlurm, p *Poller) {
		p.Refresh(t.Context(), true)
		id := slurmstate.JobID{Number: 2}
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, _, err := p.Job(impatient, id); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the first asker got %v", err)
		}
		var askers sync.WaitGroup
		for range 100 {
			askers.Go(func() {
				if jobs, _, err := p.Job(t.Context(), id); len(jobs) != 1 || err != nil {
					t.Errorf("got %v, %v", jobs, err)
				}
			})
		}
		askers.Wait()
		slurm.expect(t, "job", 0)
	})
}

func TestAMissIsSoonAskedAgain(t *testing.T) {
	withPoller(t, nil, func(t *testing.T, slurm *fakeSlurm, p *Poller) {
		p.Refresh(t.Context(), true)
		for range 4 {
			if _, _, err := p.Job(t.Context(), slurmstate.JobID{Number: 9}); err != nil {
				t.Error(err)
			}
			time.Sleep(time.Second / 2)
		}
		slurm.expect(t, "job", 0, 1)
	})
}

func TestAFloodOfLookupsIsRefused(t *testing.T) {
	withPoller(t, nil, func(t *testing.T, slurm *fakeSlurm, p *Poller) {
		p.Refresh(t.Context(), true)
		var askers sync.WaitGroup
		for number := range uint32(1000) {
			askers.Go(func() {
				if _, _, err := p.Job(t.Context(), slurmstate.JobID{Number: 100 + number}); err != nil && !errors.Is(err, errTooManySingles) {
					t.Error(err)
				}
			})
		}
		askers.Wait()
		slurm.expect(t, "job", 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 2)
	})
}

func TestOneSlowReadOfJobsEarnsNoLongRest(t *testing.T) {
	withPoller(t, map[string]time.Duration{"jobs": 20 * time.Millisecond}, func(t *testing.T, slurm *fakeSlurm, p *Poller) {
		take := func(after, takes time.Duration) {
			time.AfterFunc(after*time.Second, func() {
				slurm.mu.Lock()
				defer slurm.mu.Unlock()
				slurm.takes["jobs"] = takes
			})
		}
		take(5, 9*time.Second)
		take(15, 20*time.Millisecond)
		take(35, 9*time.Second) // and so it stays
		pollFor(t, p, 490)
		slurm.expect(t, "jobs", 0, 10, 20, 30, 40, 50)
	})
}

func TestBatchesOfJobsRestByWhatTheyCost(t *testing.T) {
	withPoller(t, map[string]time.Duration{"job": time.Second}, func(t *testing.T, slurm *fakeSlurm, p *Poller) {
		p.Refresh(t.Context(), false)
		ids := []slurmstate.JobID{{Number: 2}, {Number: 3}}
		found, err := p.PresentJobs(t.Context(), ids)
		if gone, asked := found[ids[1]]; err != nil || len(found[ids[0]]) != 1 || len(gone) > 0 || !asked {
			t.Errorf("found %v (%v)", found, err)
		}
		for range 29 {
			time.Sleep(time.Second)
			_, _ = p.PresentJobs(t.Context(), ids)
		}
		slurm.expect(t, "job", 0, 1, 30, 31)
	})
}
