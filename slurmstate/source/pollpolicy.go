package source

import (
	"cmp"
	"context"
	"slices"
	"time"

	"slurmbot/slurmstate"
)

const (
	// defaultPolicyEvery is how often limits are read. They seldom change, and their use is taken from each poll's jobs.
	defaultPolicyEvery = 10 * time.Minute
	// policyRetryEvery is the wait after a first failure, which doubles as that of the nodes does.
	policyRetryEvery = 15 * time.Second
)

// policyRead is the outcome of reading the policy.
type policyRead struct {
	policy *slurmstate.Policy
	parts  policyParts
	began  time.Time
}

func (p *Poller) policyEvery() time.Duration { return cmp.Or(p.PolicyEvery, defaultPolicyEvery) }

// RereadPolicy has the next poll also read the limits, however fresh they are.
func (p *Poller) RereadPolicy() { p.policyChanged.Store(true) }

// startPolicy reads everyone's limits beside the polls. It returns nil unless they are due.
func (p *Poller) startPolicy(ctx context.Context, cluster slurmstate.Cluster) chan policyRead {
	began := time.Now()
	if cluster.Failure != nil || !p.source.hasPolicy() {
		return nil
	}
	since := began.Add(-p.policyEvery() * 9 / 10) // while one part fails, the other is not read more often for it
	if p.policyChanged.Swap(false) {
		since = began
	} else if began.Before(p.policy.due) {
		return nil
	}
	done := make(chan policyRead, 1)
	go func(last policyParts) {
		policy, parts := p.source.readPolicy(ctx, last, since)
		done <- policyRead{policy, parts, began}
	}(p.policyParts)
	return done
}

func (p *Poller) withPolicy(ctx context.Context, cluster slurmstate.Cluster, read policyRead) slurmstate.Cluster {
	if ctx.Err() != nil || !p.source.hasPolicy() {
		return cluster
	}
	p.note("limits", &p.policy, &p.stats.Policy, time.Since(read.began), read.policy.Failure)
	wait := p.policyEvery()
	if failures := p.policy.failures; failures > 0 {
		wait = min(wait, policyRetryEvery<<min(failures-1, maxDoublings))
	}
	p.policyParts, p.policy.due = read.parts, time.Now().Add(wait)
	cluster.Snapshot = cluster.Snapshot.WithPolicy(read.policy)
	return cluster
}

// RefreshPolicy follows Refresh. It reads the limits of a few logins, unless it did so within the polling interval.
func (p *Poller) RefreshPolicy(ctx context.Context, logins []string) {
	if logins = wellFormed(logins); len(logins) == 0 || !p.takeTurn(ctx) {
		return
	}
	defer func() { <-p.turn }()
	next, read := p.Current(), policyRead{parts: p.policyParts, began: time.Now()}
	if next.Snapshot == nil || next.Failure != nil || !p.source.hasPolicy() {
		return
	}
	if !slices.Equal(read.parts.logins, logins) {
		read.parts = policyParts{logins: logins}
	}
	read.policy, read.parts = p.source.readPolicy(ctx, read.parts, read.began.Add(-p.interval))
	p.publish(p.withPolicy(ctx, next, read))
}

// Priority says what makes up a waiting job's priority, leaving out the factors that add nothing. It is nil where the
// source cannot tell. Askers share each answer for a while, and it must not be changed.
func (p *Poller) Priority(ctx context.Context, job *slurmstate.Job) ([]slurmstate.PriorityPart, error) {
	live, can := p.source.reader.(*commands)
	if failure := p.Current().Failure; !can || failure != nil {
		return nil, failure
	}
	number := job.Number
	parts, _, err := p.priorities.get(ctx, slurmstate.JobID{Number: number}, maxFresh, func() ([]slurmstate.PriorityPart, error) {
		return live.priority(p.source.lifetime, number)
	})
	return parts, err
}
