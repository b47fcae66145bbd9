package slurmstate

import (
	"slices"
	"time"
)

// Held is how much of a TRES a running job counts as. The limits must be known.
func (st *Standing) Held(job *Job, tres TRES) int64 { return st.ledger.held(job, tres) }

// Left is the most that a job could count as and pass the limit now. It is unknown where the use is.
func (b *Breach) Left() Optional[int64] {
	onOneJob := b.Kind.Scope == PerJob || b.Kind.Scope == PerNode
	if b.Withheld || !b.Used.Known && !onOneJob {
		return Optional[int64]{}
	}
	return Some(max(0, b.Value-b.Used.Value-b.Promised))
}

// Remedies are changes to a waiting job, of which each alone would put it within its limits. Those that are zero are not to be had.
type Remedies struct {
	Account, QOS string
	Time         time.Duration
}

// RemediesFor is for a job that the breach holds.
func (s *Snapshot) RemediesFor(st *Standing, job *Job, b *Breach, now time.Time) (r Remedies) {
	frees := func(change func(*Job)) bool {
		changed := *job
		change(&changed)
		v := s.FitJobFor(st, &changed, now)
		return !v.Never && !v.Stopped() && v.Doubts&LimitDoubts == 0
	}
	for _, m := range st.own {
		if r.Account == "" && m.Account != job.Account && frees(func(j *Job) { j.Account = m.Account }) {
			r.Account = m.Account
		}
		for _, qos := range m.QOS {
			if r.QOS == "" && m.Account == job.Account && qos != job.QOS && frees(func(j *Job) { j.QOS = qos }) {
				r.QOS = qos
			}
		}
	}
	var shorter time.Duration
	switch left := b.Left().Value; {
	case b.Name == MaxWall:
		shorter = time.Duration(min(left, forever)) * time.Minute
	case b.Endless:
		shorter = roundedWindow(min(job.TimeLimit.Value, time.Duration(min(forever, endless*float64(left)/float64(b.Asked)))*time.Minute))
	case b.Kind.Measure != "" && b.Asked > 0 && job.TimeLimit.Value != Unlimited:
		shorter = roundedWindow(time.Duration(float64(job.TimeLimit.Value) * min(1, float64(left)/float64(b.Asked))))
	}
	// The controller counts minutes late, so the very last of a budget cannot be promised.
	for try := 0; try < maxConcessions && shorter >= time.Minute && r.Time == 0; try++ {
		if frees(func(j *Job) { j.TimeLimit = Some(shorter) }) {
			r.Time = shorter
		}
		shorter = roundedWindow(shorter * 9 / 10).Truncate(time.Minute)
	}
	return r
}

// Reach marks the nodes that the login's jobs cannot get to as Barred, and lifts the restrictions that they are known to
// pass. nodes is as reached through the partition, or with "" through any.
func (st *Standing) Reach(nodes []Availability, partition string) []Availability {
	if st.State != LimitsKnown {
		return nodes
	}
	v, uses, differs := st.cluster.surveyed(), map[string]Optional[bool]{}, false
	for _, p := range v.pools {
		if p.up() && (partition == "" || p == v.pool(partition)) {
			may := st.MayUse(p.Name)
			uses[p.Name], differs = may, differs || may.Known && (!may.Value || p.Restricted())
		}
	}
	if !differs {
		return nodes
	}
	reached := slices.Clone(nodes)
	for i := range reached {
		a := &reached[i]
		open, unsure, barred := false, false, false
		for _, name := range a.Node.Partitions {
			if may, counts := uses[name]; counts {
				open, unsure, barred = open || may == Some(true), unsure || !may.Known, barred || may == Some(false)
			}
		}
		switch {
		case open:
			a.Restricted, a.Conditions.OnlyFor = false, nil
		case barred && !unsure:
			a.Restricted, a.Barred = true, true
		}
	}
	return reached
}
