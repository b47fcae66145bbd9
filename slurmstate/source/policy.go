package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/limits"
)

// policyReader is a reader that can ask for associations and QOS. Saved output has them with the nodes.
type policyReader interface {
	// keepsAccounts reports whether there is anything to ask for.
	keepsAccounts(cluster *slurmstate.Contents) bool
	// heldLimits asks the controller, and storedLimits asks slurmdbd. With logins, they may leave out other users.
	heldLimits(ctx context.Context, cluster *slurmstate.Contents, logins []string) (*limits.Part, error)
	storedLimits(ctx context.Context, cluster *slurmstate.Contents, logins []string) (*limits.Part, error)
}

// askerPatience is how long one who waits for an answer waits for slurmdbd, unless the cluster has a timeout of its own.
const askerPatience = 5 * time.Second

// policyParts is the last that the controller and slurmdbd each told.
type policyParts struct {
	// logins is nil where they are everyone's.
	logins       []string
	held, stored policyPart
}

type policyPart struct {
	*limits.Part
	// at is when the read of Part began, and err is why a later one failed.
	at  time.Time
	err error
}

// renew leaves alone a good part that was read after since.
func (p *policyPart) renew(since time.Time, read func() (*limits.Part, error)) {
	if p.err == nil && p.at.After(since) {
		return
	}
	began := time.Now()
	part, err := read()
	if p.err = err; err == nil && part != nil {
		p.Part, p.at = part, began
	}
}

// hasPolicy reports whether the cluster, as it was last read, has a policy to ask for.
func (s *Source) hasPolicy() bool {
	r, can := s.reader.(policyReader)
	cluster := s.lastRead.Load()
	return can && cluster != nil && r.keepsAccounts(cluster)
}

// readPolicy renews the parts that have failed or are from before since, and joins them. It needs hasPolicy.
func (s *Source) readPolicy(ctx context.Context, parts policyParts, since time.Time) (*slurmstate.Policy, policyParts) {
	r, cluster := s.reader.(policyReader), s.lastRead.Load()
	var reads sync.WaitGroup
	reads.Go(func() {
		parts.held.renew(since, func() (*limits.Part, error) { return r.heldLimits(ctx, cluster, parts.logins) })
	})
	parts.stored.renew(since, func() (*limits.Part, error) {
		if parts.logins == nil || s.options.Timeout != 0 {
			return r.storedLimits(ctx, cluster, parts.logins)
		}
		soon, cancel := context.WithTimeout(ctx, askerPatience)
		defer cancel()
		part, err := r.storedLimits(soon, cluster, parts.logins)
		if err != nil && soon.Err() != nil {
			err = fmt.Errorf("slurmdbd gave no answer within %s", askerPatience)
		}
		return part, err
	})
	reads.Wait()
	return parts.join(cluster), parts
}

func (p *policyParts) join(cluster *slurmstate.Contents) *slurmstate.Policy {
	policy := limits.Join(p.held.Part, p.stored.Part, cluster)
	policy.Only, policy.Failure = p.logins, cmp.Or(p.stored.err, p.held.err, policy.Failure)
	policy.At, policy.UsedAt = cmp.Or(p.held.at, p.stored.at), p.held.at
	if p.stored.Part != nil && p.stored.at.Before(policy.At) {
		policy.At = p.stored.at
	}
	return policy
}

// wellFormed keeps, once each, the logins that may reach a command.
func wellFormed(logins []string) []string {
	logins = slices.DeleteFunc(slices.Clone(logins), func(login string) bool { return !slurmstate.IsLogin(login) })
	slices.Sort(logins)
	return slices.Compact(logins)
}
