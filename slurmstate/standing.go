package slurmstate

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"
)

// LimitsState says how much is known of the limits that bind a login.
type LimitsState uint8

// The states.
const (
	// LimitsNotEnforced: Slurm holds nobody to an account or a limit, or the source does not say that it does.
	LimitsNotEnforced LimitsState = iota
	LimitsKnown
	// NoAccount: Slurm takes no job from this login.
	NoAccount
	// The rest are enforced and unknown.
	LimitsNeedLogin
	LimitsNotRead
	// LimitsHidden: PrivateData may hide the login's associations.
	LimitsHidden
)

// Unknown reports whether there may be limits that cannot be judged.
func (s LimitsState) Unknown() bool { return s >= LimitsNeedLogin }

// Standing is all that binds one login, with what is used of it. The zero Standing is bound by nothing. Any number of
// goroutines may share one.
type Standing struct {
	Login string
	State LimitsState
	// At is when the limits were read, and Failure why they could not be read anew.
	At      time.Time
	Failure error

	cluster *Snapshot
	ledger  *ledger
	// own has the login's associations, those of the default account first.
	own []*member
	// settled keeps the terms that have been worked out, by their termsKey.
	settled *sync.Map
	// seesJob, if set, picks the jobs that a Breach may list.
	seesJob        func(*Job) bool
	hidesSharedUse bool
}

// Standing is worked out from the snapshot as it was read, so that a group's use is right behind a mask too. The login
// is "" for an asker who is not known.
func (s *Snapshot) Standing(login string) *Standing {
	s = s.AsRead()
	st := &Standing{Login: login, cluster: s, settled: &sync.Map{}}
	if s.Policy != nil {
		st.At, st.Failure = s.Policy.At, s.Policy.Failure
	}
	switch {
	case !s.enforces("associations"):
	case s.Policy == nil || len(s.Policy.Associations)+len(s.Policy.QOS) == 0 && (!s.Policy.Partial || s.Policy.Failure != nil):
		st.State = LimitsNotRead
	case login == "":
		st.State = LimitsNeedLogin
	default:
		st.ledger = s.ledger()
		st.own = st.ledger.byUser[strings.ToLower(login)]
		switch {
		case len(st.own) > 0:
			st.State = LimitsKnown
		case s.Policy.MayHide(login):
			st.State = LimitsHidden
		case s.Policy.Failure != nil || len(s.Policy.Associations) == 0 || !s.tellsEnforcement():
			st.State = LimitsNotRead
		default:
			st.State = NoAccount
		}
	}
	return st
}

func (s *Snapshot) tellsEnforcement() bool { return s.Settings != nil && !s.Settings.EnforceUnknown }

// enforces reports whether AccountingStorageEnforce has the word. A source that has accounting and does not tell is
// taken to enforce limits.
func (s *Snapshot) enforces(word string) bool {
	if !s.tellsEnforcement() {
		return (s.Policy != nil || s.HasAccounting) && word != "safe"
	}
	return slices.Contains(s.Settings.Enforce, word)
}

// Redacted returns the same standing for an audience that sees only some jobs and, unless seesSharedUse is set, not how
// much a group uses. Verdicts are the same, and their breaches say less.
func (st *Standing) Redacted(seesJob func(*Job) bool, seesSharedUse bool) *Standing {
	redacted := *st
	redacted.seesJob, redacted.hidesSharedUse = seesJob, !seesSharedUse
	return &redacted
}

// Membership is a login's place in one account.
type Membership struct {
	// Partition is set where it is for that partition alone.
	Account, Partition string
	Default            bool
	// QOS lists those that may be used, and is nil where that is not known. DefaultQOS is what a job gets that names none.
	QOS        []string
	DefaultQOS string
	// Share is the login's within the account, and AccountShare the account's own.
	Share, AccountShare FairShare
}

// Memberships lists them, those of the default account first.
func (st *Standing) Memberships() []Membership {
	var all []Membership
	for _, m := range st.own {
		row := Membership{Account: m.Account, Partition: m.Partition, Default: m.Default, QOS: m.QOS, DefaultQOS: m.defaultQOS(), Share: m.Share}
		if m.parent != nil && !st.hidesSharedUse {
			row.AccountShare = m.parent.Share
		}
		all = append(all, row)
	}
	return all
}

func (st *Standing) accounts() (names []string) {
	for _, m := range st.own {
		names = withName(names, m.Account)
	}
	return names
}

func (st *Standing) person() Person {
	if st.cluster == nil || st.Login == "" {
		return Person{}
	}
	return st.cluster.Queue.Person(st.Login)
}

// memberFor finds the association that a job would run under: that for its partition before that for any.
func (st *Standing) memberFor(account, partition string) (found *member) {
	for _, m := range st.own {
		switch {
		case !strings.EqualFold(m.Account, account):
		case m.Partition == "":
			found = m
		case strings.EqualFold(m.Partition, partition):
			return m
		}
	}
	return found
}

// defaultAccount is "" where the login has several and none is marked.
func (st *Standing) defaultAccount() string {
	if len(st.own) > 0 && (st.own[0].Default || len(st.accounts()) == 1) {
		return st.own[0].Account
	}
	return ""
}

// MayUse reports whether the partition takes the login's jobs, under some account and QOS. It is unknown where that
// turns on limits or groups that are not known.
func (st *Standing) MayUse(partition string) Optional[bool] {
	if st.cluster == nil {
		return Optional[bool]{}
	}
	p := st.cluster.surveyed().pool(partition)
	switch {
	case p == nil:
		return Optional[bool]{}
	case st.State == NoAccount:
		return Some(false)
	case st.State == LimitsKnown && st.termsFor(p, &Want{}).bar != nil:
		return Some(false)
	case st.State != LimitsKnown && st.State != LimitsNotEnforced && len(p.DenyAccounts)+len(p.DenyQOS) > 0:
		return Optional[bool]{}
	case st.isOpen(p, &Want{}):
		return Some(true)
	}
	return KnownIf(false, p.RootOnly || p.NeedsReservation)
}

// isOpen reports whether a request that names no partition may go to this one, its accounts and QOS aside where those
// can be judged.
func (st *Standing) isOpen(p *pool, want *Want) bool {
	switch {
	case !p.closed:
		return true
	case p.RootOnly && st.Login != "root", p.NeedsReservation && want.Reservation == "":
		return false
	case len(p.AllowAccounts)+len(p.AllowQOS) > 0 && st.State != LimitsKnown:
		return false
	}
	// A job shows only its owner's main group, but one that has started shows that the partition lets them in.
	person := st.person()
	return len(p.AllowGroups) == 0 || slices.Contains(person.Partitions, p.Name) ||
		slices.ContainsFunc(person.Groups, func(group string) bool { return slices.Contains(p.AllowGroups, group) })
}

// Bounds lists the limits that bind the login, with what is used of each: first those on a job that names nothing, then
// those of other partitions, QOS and accounts. Limits that others override everywhere are left out.
func (st *Standing) Bounds() []Breach {
	rows, _ := st.BoundsOn(Want{})
	return rows
}

// BoundsOn is Bounds for the jobs that name the request's account, QOS and partition. The Bar says why there can be none.
func (st *Standing) BoundsOn(want Want) ([]Breach, *Bar) {
	if st.State != LimitsKnown {
		return nil, nil
	}
	type identity struct {
		LimitKey
		*meter
		Setter
	}
	var rows []Breach
	seen := map[identity]bool{}
	choices, v := st.choices(&want), st.cluster.surveyed()
	if len(choices) == 0 {
		return nil, &Bar{Cause: BarAccount, Name: want.Account, Choices: st.accounts()}
	}
	var bar *Bar
	admitted := false
	for _, choice := range choices {
		for _, p := range v.pools {
			if want.Partition == "" && !st.isOpen(p, &want) || want.Partition != "" && p != v.pool(want.Partition) {
				continue
			}
			t := st.settle(termsKey{p.Name, choice.Account, choice.QOS}, p)
			if t.bar != nil {
				bar = cmp.Or(bar, t.bar)
				continue
			}
			admitted = true
			for i := range t.rules {
				r := &t.rules[i]
				if id := (identity{r.LimitKey, r.meter, r.setter}); !seen[id] {
					seen[id], rows = true, append(rows, st.row(t, r))
				}
			}
		}
	}
	if admitted {
		return rows, nil
	}
	return nil, bar
}

// GPUsLeft is how many more GPUs the login can take now under the default account and QOS, in the partition or else in
// the one that allows most, and the limit that says so. That is nil where none does, or where limits are not known.
func (st *Standing) GPUsLeft(gpuType, partition string) (int, *Breach) {
	left, by := st.LeftOf(TRESGPU, Want{GPUType: gpuType, Partition: partition})
	return int(left), by
}

// LeftOf is GPUsLeft for any TRES, or with "" for running jobs, under the request's account, QOS and partition.
func (st *Standing) LeftOf(tres TRES, want Want) (int64, *Breach) {
	if st.State != LimitsKnown {
		return 0, nil
	}
	gpuType, partition := want.GPUType, want.Partition
	most, by := int64(0), (*Breach)(nil)
	counts := func(g NodeGPUs) bool { return gpuType == "" || g.Type == gpuType }
	for _, p := range st.cluster.surveyed().pools {
		t := st.termsFor(p, &want)
		if t.bar != nil || partition != "" && !strings.EqualFold(p.Name, partition) || partition == "" && !st.isOpen(p, &Want{}) ||
			tres == TRESGPU && !slices.ContainsFunc(p.emptied().groups, func(g group) bool { return slices.ContainsFunc(g.node.GPUs, counts) }) {
			continue
		}
		if (t.namesAccount && want.Account == "" || t.namesQOS && want.QOS == "") && partition == "" {
			continue
		}
		left, tightest := t.leftOf(tres, gpuType, st.hidesSharedUse)
		if tightest == nil {
			return 0, nil
		}
		if by == nil || left > most {
			row := st.row(t, tightest)
			most, by = left, &row
		}
	}
	return most, by
}

// leftOf leaves out the limits on one job, as several jobs can take more.
func (t *terms) leftOf(tres TRES, gpuType string, hidesSharedUse bool) (least int64, tightest *rule) {
	for i := range t.rules {
		r := &t.rules[i]
		left := max(0, r.value-r.used.least)
		counts := r.TRES == tres && r.kind.Resource != LimitWallTime || gpuType != "" && r.TRES == TRESGPU+TRES(":"+gpuType)
		switch {
		case r.meter == nil, r.shared && hidesSharedUse:
		case counts && r.kind.Measure == "", left == 0 && (counts || r.TRES == "" || r.TRES == TRESCPU || r.TRES == TRESMemory):
			if tightest == nil || left < least {
				least, tightest = left, r
			}
		}
	}
	return least, tightest
}
