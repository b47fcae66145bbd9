package source

import (
	"cmp"
	"context"
	"time"

	"slurmbot/slurmstate"
)

// useRest is how many times its own duration passes between two reads of Prometheus.
const useRest = 10

// useRead is the outcome of reading Prometheus.
type useRead struct {
	use   *slurmstate.GPUUse
	began time.Time
}

func (p Prometheus) every() time.Duration { return cmp.Or(p.Poll, min(time.Minute, p.idleAfter()/4)) }

func (p *Poller) mayReadUse(cluster slurmstate.Cluster) bool {
	return p.source.prometheus != nil && cluster.Snapshot != nil
}

// startUse reads Prometheus beside the polls. It returns nil unless that is due.
func (p *Poller) startUse(ctx context.Context, cluster slurmstate.Cluster) chan useRead {
	began, s := time.Now(), cluster.Snapshot
	if !p.mayReadUse(cluster) || began.Before(p.use.due) {
		return nil
	}
	// The first jobs are waited for. While Slurm fails, there is no newer moment to judge.
	if failing := cluster.Failure != nil; failing && s.GPUUse.Read() || !failing && p.jobs.due.IsZero() {
		return nil
	}
	done, client := make(chan useRead, 1), p.source.prometheus
	go func() { done <- useRead{client.readUse(ctx, s, s.GPUUse, client.options.patience()), began} }()
	return done
}

func (p *Poller) withUse(ctx context.Context, cluster slurmstate.Cluster, read useRead) slurmstate.Cluster {
	if ctx.Err() != nil {
		return cluster
	}
	took, wait := time.Since(read.began), p.source.prometheus.options.every()
	p.note("the use of GPUs", &p.use, &p.stats.GPUUse, took, read.use.Failure)
	if read.use.Failure != nil {
		wait = min(wait, policyRetryEvery<<min(p.use.failures-1, maxDoublings))
	} else {
		wait = max(wait, min(useRest*took, maxBackOff))
	}
	p.use.due, cluster.Snapshot = time.Now().Add(wait), cluster.Snapshot.WithGPUUse(read.use)
	return cluster
}

// RefreshGPUUse follows Refresh. It reads Prometheus, unless Run would not yet do so again. Unless the answer awaits the
// use, it soon gives up on a Prometheus that hangs, and does not try one that has just failed.
func (p *Poller) RefreshGPUUse(ctx context.Context, awaited bool) {
	if !p.takeTurn(ctx) {
		return
	}
	defer func() { <-p.turn }()
	next, began := p.Current(), time.Now()
	if !p.mayReadUse(next) || len(next.Snapshot.GPUTypes()) == 0 && !awaited || began.Before(p.use.due) && (p.use.failures == 0 || !awaited) {
		return
	}
	client, s := p.source.prometheus, next.Snapshot
	wait := client.options.patience()
	if !awaited {
		wait = patience{min(wait.first, 2*time.Second), min(wait.whole, 10*time.Second)}
	}
	p.publish(p.withUse(ctx, next, useRead{client.readUse(ctx, s, s.GPUUse, wait), began}))
}
