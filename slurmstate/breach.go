package slurmstate

import (
	"maps"
	"time"
)

// SetterKind is the kind of record on which a limit is set.
type SetterKind string

// The kinds. A limit on a user is on their place in one account.
const (
	SetOnQOS     SetterKind = "qos"
	SetOnAccount SetterKind = "account"
	SetOnUser    SetterKind = "user"
)

// Setter is where a limit is set.
type Setter struct {
	Kind SetterKind
	Name string
}

// String gives "qos normal" or "account physics".
func (s Setter) String() string { return string(s.Kind) + " " + s.Name }

// Breach is a limit that stops a job or, from Bounds, just one that binds. Times are minutes, and memory is MiB.
type Breach struct {
	LimitKey
	// Kind is the same limit in the parts of Slurm's reason.
	Kind  Limit
	SetOn Setter
	// Partition, Account and QOS are those of the job that it binds.
	Partition, Account, QOS string
	Value                   int64
	// Used is unknown for a limit on one job, and where it was not read or may not be shown. Promised is what running
	// jobs will yet spend of a budget, where that counts against it.
	Used     Optional[int64]
	Promised int64
	// Shared is set if others' jobs count towards Used.
	Shared bool
	// Withheld is set where even the Value may not be shown, and is left 0.
	Withheld bool
	// Jobs are the running ones that use it, as far as they may be shown, the first to end first. Nobody may change the list.
	Jobs []*Job
	// Refills is set for a budget whose use decays or is reset, and Decays for the first.
	Refills, Decays bool

	// Asked is what the job counts as, which can be more than was typed.
	Asked int64
	// Endless is set where Slurm takes a job that names no time to run for ever. Asked is then of no use.
	Endless bool
	// Rejected is set if sbatch refuses the job. Otherwise it waits.
	Rejected bool
	// WaitingHelps is false if the same job could never start. FreedBy is when enough of the running jobs will have
	// reached their time limits, or zero if that is not known.
	WaitingHelps bool
	FreedBy      time.Time
}

// BarCause is why a job is stopped, other than by the nodes or by a limit.
type BarCause uint8

// The causes.
const (
	// BarNoAccount: the login has none.
	BarNoAccount BarCause = iota + 1
	// BarAccount and BarQOS: there is no such one, or it is not the login's to use.
	BarAccount
	BarQOS
	// BarPartitionAccount and BarPartitionQOS: the Verdict's partition does not take it.
	BarPartitionAccount
	BarPartitionQOS
	BarNoReservation
	BarReservationAccess
	// BarReservationAhead: it has not begun.
	BarReservationAhead
	// BarNoLicense: the cluster has only Have of the Need, or none. BarLicensesInUse: only Have are free.
	BarNoLicense
	BarLicensesInUse
)

// Bar is a cause with its particulars.
type Bar struct {
	Cause BarCause
	// Name is the account, QOS, reservation or license. Choices lists the accounts or QOS that the login does have,
	// or the licenses that there are.
	Name       string
	Choices    []string
	Need, Have int
	// Until is when it lifts, or zero if that is not known.
	Until time.Time
}

// WaitingHelps is false if the same job could never start.
func (b *Bar) WaitingHelps() bool {
	return b.Cause == BarReservationAhead || b.Cause == BarLicensesInUse
}

// row shows a rule as far as the standing's audience may see it.
func (st *Standing) row(t *terms, r *rule) Breach {
	b := Breach{LimitKey: r.LimitKey, Kind: r.kind, SetOn: r.setter, Partition: t.partition, Account: t.Account, QOS: t.QOS, Value: r.value, Shared: r.shared}
	if b.Withheld = r.shared && st.hidesSharedUse && !r.kind.QOS; b.Withheld {
		b.Value = 0
	}
	if r.meter == nil {
		return b
	}
	if c := st.cluster.Settings; r.kind.IsBudget() && c != nil {
		b.Decays = c.UsageHalfLife.Value > 0 && (!r.kind.QOS || !st.ledger.service(r.setter.Name).has("NoDecay"))
		b.Refills = b.Decays || c.UsageReset != "" && !containsFold([]string{"none", "now"}, c.UsageReset)
	}
	if r.used.most < boundless && (!r.shared || !st.hidesSharedUse) {
		b.Used = Some(r.used.least)
		if t.safe {
			b.Promised = r.promised.least
		}
	}
	b.Jobs = st.ledger.usage(r.meter, r.TRES).byEnd
	if st.seesJob != nil {
		b.Jobs = without(b.Jobs, func(job *Job) bool { return !st.seesJob(job) })
	}
	return b
}

// breach explains a rule that stops the ask.
func (a *ask) breach(f failure) Breach {
	st, r := a.standing, f.rule
	b := st.row(a.terms, r)
	b.Asked, b.Rejected, b.Endless = f.asked, f.rejected, f.isEndless(a)
	switch {
	case r.meter == nil || f.alone:
	case r.kind.IsBudget():
		b.WaitingHelps = b.Refills
	case r.shared && st.hidesSharedUse:
		b.WaitingHelps = true
	default:
		b.WaitingHelps, b.FreedBy = true, st.ledger.freedBy(r, f.excess, a.now)
	}
	return b
}

// freedBy is when running jobs will have given back so much of a limit, if each runs to its end.
func (l *ledger) freedBy(r *rule, excess int64, now time.Time) time.Time {
	u := l.usage(r.meter, r.TRES)
	if r.kind.Measure == RunMinutes {
		return l.rundownBy(u, r.TRES, excess, now)
	}
	nodes := maps.Clone(u.nodes)
	for _, job := range u.byEnd {
		if r.TRES != TRESNode {
			excess -= l.held(job, r.TRES)
		} else {
			for _, name := range job.nodeNames() {
				if nodes[name]--; nodes[name] == 0 {
					excess--
				}
			}
		}
		if excess <= 0 && job.ends() {
			return later(job.Deadline(), now)
		}
	}
	return time.Time{}
}

// rundownBy is when running jobs will have used up so many of the minutes that they have left.
func (l *ledger) rundownBy(u *usage, tres TRES, excess int64, now time.Time) time.Time {
	rateOf := func(job *Job) float64 { return float64(l.held(job, tres)) * l.usageFactor(job.QOS) }
	rate, left := 0.0, float64(excess)
	for _, job := range u.byEnd {
		rate += rateOf(job)
	}
	for _, job := range u.byEnd {
		minutes := max(0, job.Ends.Sub(now).Minutes())
		if rate > 0 && rate*minutes >= left {
			return now.Add(time.Duration(left / rate * float64(time.Minute))).Truncate(time.Minute).Add(time.Minute)
		}
		left, rate, now = left-rate*minutes, rate-rateOf(job), later(now, job.Ends)
	}
	return time.Time{}
}
