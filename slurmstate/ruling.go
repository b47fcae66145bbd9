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

func (f *failure) isEndless(a *ask) bool {
	return f.rule.kind.Measure != "" && a.minutesCounted().most == endless && f.asked >= endless/2
}

func (r *ruling) stops() bool { return r.bar != nil || len(r.failures) > 0 }

func (a *ask) ruling() ruling {
	t := a.terms
	r := a.rulingUnder(t)
	if t.swapped != nil {
		if other := a.rulingUnder(t.swapped); other.stops() != r.stops() || !r.stops() && other.doubts != 0 {
			r = ruling{doubts: DoubtQOS}
		}
	}
	if t.doubts&DoubtQOS != 0 && !a.submitted { // they may be another QOS's limits that bind
		r.failures = nil
	}
	if r.bar = cmp.Or(t.bar, a.bar); r.stops() {
		r.doubts = 0
	} else {
		r.doubts |= a.termsDoubts()
	}
	return r
}

// rulingUnder tests the limits on what Slurm would allocate. There are few kinds of empty node, so those are tried
// first: the nodes that have room now matter only where that leaves a doubt.
func (a *ask) rulingUnder(t *terms) (r ruling) {
	if len(t.rules) == 0 {
		return r
	}
	if !a.submitted {
		r = a.submit(t)
	}
	ideal := a.try(a.pool.emptied())
	scheduled := ideal.charge().schedule(t, ideal.fits())
	if scheduled.doubts&DoubtPlacement != 0 {
		if present := a.try(a.pool.present()); present.fits() {
			scheduled = present.charge().schedule(t, true)
		}
	}
	rejections := r.failures
	r.doubts, r.failures = r.doubts|scheduled.doubts, append(r.failures, without(scheduled.failures, func(f failure) bool {
		return slices.ContainsFunc(rejections, func(earlier failure) bool { return earlier.rule == f.rule })
	})...)
	return r
}

func (a *ask) termsDoubts() Doubts {
	doubts := a.terms.doubts | a.doubts
	if a.submitted { // Slurm has settled its account, QOS and reservation
		doubts &^= DoubtSubmitFilter | DoubtQOS | DoubtAdmission | DoubtUnchecked
	}
	return doubts
}

// capsNodes reports whether the rule bounds how many nodes one job can have.
func (r *rule) capsNodes() bool {
	return r.TRES == TRESNode && r.kind.Measure == "" && r.kind.Scope != Minimum && r.kind.Scope != PerNode
}

// schedule says for which limits the scheduler would hold the job. Before it looks for nodes it tests those on jobs and
// time, and then the job's number of nodes against the least that a limit allows.
func (c *charge) schedule(t *terms, placed bool) (out ruling) {
	for i := range t.rules {
		if r := &t.rules[i]; r.kind.Resource != LimitSubmitted && (placed || r.TRES == "" || r.capsNodes()) {
			asked, added, used := c.weigh(t, r)
			out.test(r, c.heldFor, asked, added, used)
		}
	}
	stage := func(f failure) int64 {
		switch {
		case f.rule.TRES == "":
			return -1
		case f.rule.capsNodes() && f.alone:
			return f.rule.value
		}
		return boundless
	}
	slices.SortStableFunc(out.failures, func(a, b failure) int { return cmp.Compare(stage(a), stage(b)) })
	return out
}

// test notes a failure if the job is sure to be over the limit, and a doubt if it may be. Slurm's own reason
// settles that doubt.
func (r *ruling) test(limit *rule, heldFor *Limit, asked, added, used span) {
	atLeast := asked.least > 0 && used.least+added.least > limit.value
	atMost := asked.most > 0 && used.most+added.most > limit.value
	if limit.kind.Scope == Minimum {
		atLeast, atMost = asked.least < limit.value, asked.most < limit.value
	}
	if atMost && !atLeast && heldFor != nil && *heldFor == limit.kind {
		if atLeast = true; used.least+added.most > limit.value {
			asked.least, added.least = asked.most, added.most
		}
	}
	switch {
	case atLeast && atMost:
		alone := added.least > limit.value || limit.capsNodes() && asked.least > limit.value
		r.failures = append(r.failures, failure{rule: limit, asked: asked.least, excess: max(1, used.least+added.least-limit.value), alone: alone})
	case atLeast == atMost:
	case limit.kind.Scope == Minimum || used.least+added.most > limit.value:
		r.doubts |= DoubtPlacement
	default:
		r.doubts |= DoubtLimitUse
	}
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
	minutes, factor := exactly(int64(c.minutes)), 1.0
	if r.kind.Measure != "" {
		minutes = c.minutesCounted()
	}
	if t.qos != nil {
		factor = t.qos.UsageFactor.Or(1)
	}
	if t.qos.has("UsageFactorSafe") {
		minutes = minutes.times(factor)
	}
	if r.Name == GrpTRESMins && t.safe {
		used = used.plus(r.promised)
	}
	if r.kind.Measure != "" && factor == 0 {
		used = span{}
	}
	switch {
	case r.kind.IsBudget() && !t.safe: // any job starts while a minute is left
		return asked.times(float64(c.minutes)), exactly(1), used
	case r.isOnTime():
		asked = span{asked.times(float64(minutes.least)).least, asked.times(float64(minutes.most)).most}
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
