package slurmstate

import (
	"cmp"
	"slices"
	"time"
)

// Holder is a running job that must end before another has room on a node.
type Holder struct {
	Job  *Job
	Node string
	// Lack is LacksCPUs, LacksGPUs or LacksMemory.
	Lack Lack
}

// vacancy is what a node will offer once its holders have ended.
type vacancy struct {
	offer
	required bool
	holders  []Holder
}

// holders names jobs that end by freedBy and so make room for the ask. If that is zero, jobs that nothing ends count too.
func (s *Snapshot) holders(a *ask, freedBy time.Time) []Holder {
	var required, others []vacancy
	for member := range a.pool.members {
		switch v, ok := s.vacate(a, member, freedBy); {
		case ok && v.required:
			required = append(required, v)
		case ok && !a.excludes(member):
			others = append(others, v)
		}
	}
	slices.SortStableFunc(others, func(x, y vacancy) int {
		return cmp.Or(largestFirst(x.offer, y.offer), cmp.Compare(len(x.holders), len(y.holders)))
	})
	var holders []Holder
	taken := tally{others: map[offer]int{}}
	for _, v := range append(required, others...) {
		taken.replace(offer{}, false, v.offer, v.required)
		holders = append(holders, v.holders...)
		if a.suffices(&taken) {
			return holders
		}
	}
	return nil
}

// vacate ends the node's jobs, and then puts back each one that takes nothing from the offer.
func (s *Snapshot) vacate(a *ask, member int, by time.Time) (v vacancy, ok bool) {
	r := &a.pool.rooms()[member]
	tenants := s.Queue.On(r.node.Name)
	gone := without(tenants, func(t Tenant) bool { return t.Share == nil || !by.IsZero() && (!t.Job.ends() || t.Job.Ends.After(by)) })
	left, sharing := r.stock, lastSharer(tenants)
	for _, t := range gone {
		left = left.plus(1, r, a.pool, t, t == sharing)
	}
	left.settle(r, a.pool, len(gone) == len(tenants))
	claims, start := without(r.claims, claim.isPlan), cmp.Or(by, a.now)
	most, short := a.offer(r, &left, claims, start)
	if short.Lack != LacksNothing {
		return vacancy{}, false
	}
	v = vacancy{offer: most, required: a.requires(member)}
	for _, t := range gone {
		less := left.plus(-1, r, a.pool, t, t == sharing)
		switch o, short := a.offer(r, &less, claims, start); {
		case short.Lack == LacksGPUs || short.Lack == LacksMemory:
			v.holders = append(v.holders, Holder{t.Job, r.node.Name, short.Lack})
		case short.Lack == LacksNothing && o.gpus < most.gpus:
			v.holders = append(v.holders, Holder{t.Job, r.node.Name, LacksGPUs})
		case short.Lack != LacksNothing || o.tasks < most.tasks:
			v.holders = append(v.holders, Holder{t.Job, r.node.Name, LacksCPUs})
		default:
			left = less
		}
	}
	return v, true
}
