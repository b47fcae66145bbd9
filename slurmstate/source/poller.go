package source

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"slurmbot/slurmstate"
)

const (
	// jobsRest is how many times its own duration passes between two reads of all jobs.
	jobsRest = 50
	// jobsGrace is how long a poll waits for the jobs, so that a small cluster's nodes and jobs are published together.
	jobsGrace = time.Second
	// While reads fail, the wait doubles up to maxDoublings times, and to no more than maxBackOff.
	maxDoublings = 3
	maxBackOff   = 5 * time.Minute
)

// Poller keeps a source's latest snapshot, and is gentle on Slurm: it reads nodes at an interval, and all jobs no more
// often than that, nor than 50 times what that read takes. Several goroutines may use it at once.
type Poller struct {
	source     *Source
	interval   time.Duration
	log        *slog.Logger
	singles    *singles[slurmstate.Job]
	priorities *singles[slurmstate.PriorityPart]
	// present and finished pace the batches that are asked of the controller and of accounting.
	present, finished pace
	// Prepare, if it is set before Run, works out what askers will need of each outcome before they can see it.
	Prepare func(slurmstate.Cluster)
	// PolicyEvery, if it is set before Run, is how often limits are read. It has a default.
	PolicyEvery time.Duration
	// turn is held by Run or Refresh, so that polls never overlap. It guards the schedules.
	turn                     chan struct{}
	nodes, jobs, policy, use schedule
	policyParts              policyParts
	policyChanged            atomic.Bool
	// jobsRest is the rest that the last good read of jobs earned.
	jobsRest time.Duration
	jobsCost cost

	mu      sync.Mutex
	current slurmstate.Cluster
	stats   Stats
}

// Stats counts a poller's reads.
type Stats struct {
	Nodes, Jobs, Policy, GPUUse ReadStats
	// SingleJobs counts the jobs that Slurm was asked for by their ids.
	SingleJobs int64
}

// ReadStats counts the reads of one kind.
type ReadStats struct {
	Reads, Failures int64
	// LastTook is the duration of the latest read, and LastSuccess the end of the latest good one.
	LastTook    time.Duration
	LastSuccess time.Time
}

// schedule says when one kind of read is next allowed.
type schedule struct {
	due      time.Time
	failures int
}

// NewPoller polls nothing until Run or Refresh is called. A nil log is silent.
func NewPoller(source *Source, interval time.Duration, log *slog.Logger) *Poller {
	log = cmp.Or(log, slog.New(slog.DiscardHandler))
	return &Poller{
		source: source, interval: interval, log: log, turn: make(chan struct{}, 1),
		singles: newSingles[slurmstate.Job](), priorities: newSingles[slurmstate.PriorityPart](),
	}
}

// Current returns what is known now. It never waits for Slurm.
func (p *Poller) Current() slurmstate.Cluster {
	p.mu.Lock()
	defer p.mu.Unlock()
	current := p.current
	current.Name = p.source.Name()
	return current
}

// Stats returns the counts so far.
func (p *Poller) Stats() Stats {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stats
}

// jobsRead is the outcome of reading all jobs, for the poll that began at polled.
type jobsRead struct {
	queue  *slurmstate.Queue
	err    error
	polled time.Time
	took   time.Duration
}

// Run polls until the context ends. It calls published after each poll, good or failed, and again when a slow read of
// jobs, limits or the use of GPUs ends between polls. The calls come one at a time, and polling waits for them.
func (p *Poller) Run(ctx context.Context, published func(slurmstate.Cluster)) {
	if !p.takeTurn(ctx) {
		return
	}
	defer func() { <-p.turn }()
	var reading chan jobsRead // nil unless jobs are being read
	var readingPolicy chan policyRead
	var readingUse chan useRead
	next := p.Current()
	for {
		select {
		case <-ctx.Done():
		case read := <-reading:
			next, reading = p.withJobs(ctx, next, read), nil
		case read := <-readingPolicy:
			next, readingPolicy = p.withPolicy(ctx, next, read), nil
		case read := <-readingUse:
			next, readingUse = p.withUse(ctx, next, read), nil
		case <-time.After(time.Until(p.nodes.due)):
			polled := time.Now()
			next = p.pollNodes(ctx, next)
			if !hasLatestNodes(next) || reading != nil || polled.Before(p.jobs.due) {
				break
			}
			reading = make(chan jobsRead, 1)
			go func(done chan<- jobsRead, last *slurmstate.Snapshot) { done <- p.readJobs(ctx, last, polled) }(reading, next.Snapshot)
			select {
			case read := <-reading:
				next, reading = p.withJobs(ctx, next, read), nil
			case <-time.After(min(jobsGrace, p.interval/2)):
			}
		}
		if ctx.Err() != nil {
			break
		}
		if readingPolicy == nil {
			readingPolicy = p.startPolicy(ctx, next)
		}
		if readingUse == nil {
			readingUse = p.startUse(ctx, next)
		}
		p.publish(next)
		published(p.Current())
	}
	if reading != nil {
		<-reading
	}
	if readingPolicy != nil {
		<-readingPolicy
	}
	if readingUse != nil {
		<-readingUse
	}
}

// Refresh is for a program that does not call Run. It reads the nodes, and all jobs too if asked, unless Run would not
// yet read them again; what failed is always tried anew. Current tells the outcome.
func (p *Poller) Refresh(ctx context.Context, withJobs bool) {
	if !p.takeTurn(ctx) {
		return
	}
	defer func() { <-p.turn }()
	next, now := p.Current(), time.Now()
	if next.Failure != nil || !now.Before(p.nodes.due) {
		next = p.pollNodes(ctx, next)
	}
	// Saved output cannot be asked for one job.
	if hasLatestNodes(next) && (withJobs || !next.Snapshot.Live) &&
		(p.jobs.failures > 0 || !now.Before(p.jobs.due)) {
		next = p.withJobs(ctx, next, p.readJobs(ctx, next.Snapshot, now))
	}
	p.publish(next)
}

func (p *Poller) takeTurn(ctx context.Context) bool {
	select {
	case p.turn <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (p *Poller) publish(cluster slurmstate.Cluster) {
	if s := cluster.Snapshot; s != nil && s.Queue.Coverage != slurmstate.NoJobs {
		// A snapshot works these out once. Better now than while its first asker waits.
		s.Availability("")
		s.Demand()
	}
	if p.Prepare != nil {
		cluster.Name = p.source.Name()
		p.Prepare(cluster)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current = cluster
}

func (p *Poller) pollNodes(ctx context.Context, last slurmstate.Cluster) slurmstate.Cluster {
	began := time.Now()
	snapshot, err := p.source.readNodes(ctx)
	took := time.Since(began)
	if err == nil {
		err = snapshot.Fault
	}
	if err == nil || ctx.Err() == nil {
		p.note("nodes", &p.nodes, &p.stats.Nodes, took, err)
		// However slow Slurm is, it gets half an interval's rest.
		p.nodes.due = began.Add(max(p.backOff(p.nodes.failures), took+p.interval/2))
	}
	if err != nil {
		if last.Failure == nil {
			last.FailingSince = began
		}
		if last.Snapshot != nil && snapshot != nil {
			snapshot = snapshot.WithGPUUse(last.Snapshot.GPUUse)
		}
		last.Failure, last.Snapshot = err, betterOf(last.Snapshot, snapshot)
		return last
	}
	var skippedBefore []slurmstate.Skip
	if last.Snapshot != nil {
		snapshot, skippedBefore = snapshot.WithQueue(last.Snapshot.Queue).WithGPUUse(last.Snapshot.GPUUse), last.Snapshot.Skipped
		if p.source.hasPolicy() {
			snapshot = snapshot.WithPolicy(last.Snapshot.Policy)
		} else {
			p.policy, p.policyParts = schedule{}, policyParts{}
		}
	}
	p.logSkipped(skippedBefore, snapshot.Skipped)
	return slurmstate.Cluster{Snapshot: snapshot}
}

func (p *Poller) readJobs(ctx context.Context, last *slurmstate.Snapshot, polled time.Time) jobsRead {
	began := time.Now()
	queue, err := p.source.readQueue(ctx, last)
	if err == nil {
		err = queue.Failure
	}
	return jobsRead{queue: queue, err: err, polled: polled, took: time.Since(began)}
}

// withJobs takes in a read of jobs. A failed one leaves the old queue in place, marked.
func (p *Poller) withJobs(ctx context.Context, cluster slurmstate.Cluster, read jobsRead) slurmstate.Cluster {
	old, rest := cluster.Snapshot.Queue, jobsRest*read.took
	if read.err != nil {
		// The time that a failure took says little about what a good read costs.
		read.queue, rest = betterQueue(old, read.queue).Failed(read.err), max(min(rest, maxBackOff), p.jobsRest)
	} else {
		rest = jobsRest * p.jobsCost.after(read.took)
		p.jobsRest = rest
		p.logSkipped(old.Skipped, read.queue.Skipped)
	}
	if !cluster.Snapshot.Live {
		rest = 0
	}
	if read.err == nil || ctx.Err() == nil {
		p.note("jobs", &p.jobs, &p.stats.Jobs, read.took, read.err)
		p.jobs.due = read.polled.Add(max(p.backOff(p.jobs.failures), rest))
	}
	if read.queue.Unverified && !old.Unverified {
		p.log.Warn("scontrol ignores SLURM_TIME_FORMAT, so a job's text could pass for another job; let its wrapper pass on the environment",
			"cluster", p.source.Name())
	}
	cluster.Snapshot = cluster.Snapshot.WithQueue(read.queue)
	return cluster
}

func (p *Poller) backOff(failures int) time.Duration {
	return max(p.interval, min(p.interval<<min(max(0, failures-1), maxDoublings), maxBackOff))
}

// note counts a read, and logs the start and the end of a run of failures.
func (p *Poller) note(what string, s *schedule, stats *ReadStats, took time.Duration, err error) {
	switch {
	case err != nil && s.failures == 0:
		p.log.Warn("cannot read "+what, "cluster", p.source.Name(), "error", err)
	case err == nil && s.failures > 0:
		p.log.Info("reading "+what+" works again", "cluster", p.source.Name(), "failures", s.failures)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	stats.Reads++
	stats.LastTook = took
	if err != nil {
		s.failures++
		stats.Failures++
	} else {
		s.failures, stats.LastSuccess = 0, time.Now()
	}
}

func (p *Poller) logSkipped(before, now []slurmstate.Skip) {
	if len(now) > 0 && !slices.Equal(before, now) {
		p.log.Warn("some records cannot be read", "cluster", p.source.Name(), "count", len(now), "first", now[0].String())
	}
}
