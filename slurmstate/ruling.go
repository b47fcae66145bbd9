package slurmstate

import (
	"cmp"
	"slices"
)

// ruling is what an ask's terms make of it.
type ruling struct {
	bar *Bar
	// failures is in the order in which Slurm would meet them.
	failures []failure
	doubts   Doubts
}

// failure is a rule that is sure to stop a job.
type failure struct {
	rule *rule
	// asked is what the job counts as, and excess by how much that takes it over the limit.
	asked, excess int64
	// alone is set if the job is over the limit with nothing else running.
	alone, rejected bool
}

func (r *ruling) stops() bool { return r.bar != nil || len(r.failures) > 0 }

// ruling tests the limits on what Slurm would allocate. There are few kinds of empty node, so those are tried first:
// the nodes that have room now matter only where that leaves a doubt.
func (a *ask) ruling() ruling {
	t := a.terms
	if bar := cmp.Or(t.bar, a.bar); bar != nil {
		return ruling{bar: bar}
	}
	if len(t.rules) == 0 {
		return ruling{doubts: a.termsDoubts()}
	}
	ideal := a.try(a.pool.emptied())
	if !ideal.fits() {
		return ruling{}
	}
	c := ideal.charge()
	r := c.test(t)
	if r.doubts&DoubtPlacement != 0 {
		if present := a.try(a.pool.present()); present.fits() {
			c = present.charge()
			r = c.test(t)
		}
	}
	if t.swapped != nil {
		if other := c.test(t.swapped); other.stops() != r.stops() || !r.stops() && other.doubts != 0 {
			r = ruling{doubts: DoubtQOS}
		}
	}
	if r.stops() && t.doubts&DoubtQOS == 0 {
		r.doubts = 0
		return r
	}
	return ruling{doubts: r.doubts | a.termsDoubts()}
}

func (a *ask) termsDoubts() Doubts {
	doubts := a.terms.doubts | a.doubts
	if a.submitted { // Slurm has settled its account, QOS and reservation
		doubts &^= DoubtSubmitFilter | DoubtQOS | DoubtAdmission | DoubtUnchecked
	}
	return doubts
}

func (c *charge) test(t *terms) (out ruling) {
	for i := range t.rules {
		r := &t.rules[i]
		asked, added, used := c.weigh(t, r)
		over := func(end func(span) int64) bool {
			if r.kind.Scope == Minimum {
				return end(asked) < r.value
			}
			return end(asked) > 0 && end(used)+end(added) > r.value
		}
		atLeast, atMost := over(func(x span) int64 { return x.least }), over(func(x span) int64 { return x.most })
		switch {
		case atLeast && atMost:
			f := failure{rule: r, asked: asked.least, excess: used.least + added.least - r.value, alone: added.least > r.value || r.kind.Scope == Minimum}
			f.alone = f.alone || r.TRES == TRESNode && r.kind.Measure == "" && asked.least > r.value
			f.rejected = !c.submitted && (r.kind.Resource == LimitSubmitted || t.denies && f.alone && r.kind.Resource != LimitJobs)
			out.failures = append(out.failures, f)
		case atLeast == atMost:
		case r.kind.Scope == Minimum || used.least+added.most > r.value:
			out.doubts |= DoubtPlacement
		default:
			out.doubts |= DoubtLimitUse
		}
	}
	slices.SortStableFunc(out.failures, func(a, b failure) int { return rank(b.rejected) - rank(a.rejected) })
	return out
}

func rank(set bool) int {
	if set {
		return 1
	}
	return 0
}

// weigh gives what the job counts as under a rule, how much that adds to the use, and the use that it meets.
func (c *charge) weigh(t *terms, r *rule) (asked, added, used span) {
	asked, used = c.of(r.TRES), r.used
	factor := 1.0
	if t.qos != nil {
		factor = t.qos.UsageFactor.Or(1)
	}
	switch {
	case r.kind.Resource == LimitSubmitted && c.submitted:
		asked = span{}
	case r.kind.Resource == LimitSubmitted:
		asked = exactly(int64(max(1, ArrayTasks(c.want.Array))))
	case r.Name == MaxWall:
		asked = exactly(int64(c.minutes))
	case r.kind.IsBudget() && !t.safe: // any job starts while a minute is left
		return asked.times(float64(c.minutes)), exactly(1), used
	case r.kind.Measure != "" || r.Name == GrpWall:
		if factor == 0 {
			used, factor = span{}, 1
		} else if r.Name == GrpTRESMins {
			used = used.plus(r.promised)
		}
		asked = asked.times(float64(int64(float64(c.minutes) * factor)))
	case r.kind.Scope == PerNode:
		asked = span{asked.least / c.nodes.most, asked.most / c.nodes.least}
	case r.TRES == TRESNode && r.meter != nil:
		return asked, c.newNodes(c.standing.ledger.usage(r.meter, TRESNode).nodes), used
	}
	return asked, asked, used
}

// apply puts a ruling that stops the job into the verdict on its hardware.
func (v *Verdict) apply(a *ask, r ruling) {
	v.Account, v.QOS = a.terms.Account, a.terms.QOS
	if !r.stops() {
		return
	}
	v.Fits, v.Doubts, v.SbatchArgs, v.Bar = Some(false), 0, nil, r.bar
	for i, f := range r.failures {
		if b := a.breach(f); i == 0 {
			v.Limit = &b
		} else {
			v.OtherLimits = append(v.OtherLimits, b)
		}
	}
}

// Stopped reports whether a limit or a Bar stops the job, whatever room there is.
func (v *Verdict) Stopped() bool { return v.Limit != nil || v.Bar != nil }

// Hopeless reports whether the same request could never start, for the hardware or for what stops it.
func (v *Verdict) Hopeless() bool {
	return v.Never || v.Bar != nil && !v.Bar.WaitingHelps() || v.Limit != nil && !v.Limit.WaitingHelps ||
		slices.ContainsFunc(v.OtherLimits, func(b Breach) bool { return !b.WaitingHelps })
}
