package slurmstate

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// terms is what a login's job is held to in one partition, under one account and QOS.
type terms struct {
	termsKey
	// bar is set if no such job is taken, whatever its size.
	bar *Bar
	// rules has those on jobs and time first, and a QOS's before an association's. submission has those that sbatch tests.
	submission []*rule
	rules      []rule
	member     *member
	qos        *service
	// denies has sbatch reject a job that is over a limit by itself. safe starts only jobs that a budget can see through.
	denies, safe bool
	doubts       Doubts
	// namesAccount and namesQOS are set where sbatch must be told, as they are not the default.
	namesAccount, namesQOS bool
	// swapped is the terms with the two QOS the other way round, where it is not known which comes first.
	swapped *terms
}

type termsKey struct{ partition, Account, QOS string }

// rule is one limit that binds.
type rule struct {
	LimitKey
	kind   Limit
	setter Setter
	// level counts the QOS, and then the associations, from the first that Slurm looks at.
	level int
	value int64
	// meter is nil for a limit on one job.
	meter *meter
	used  span
	// promised is what running jobs will yet spend of a budget.
	promised span
	// shared is set if others' jobs count too.
	shared bool
}

// noTerms is for a job that nothing binds.
var noTerms = &terms{}

// termsFor gives the terms of a request in a partition. One that names no partition may go there under another account
// or QOS than the default, if it must.
func (st *Standing) termsFor(p *pool, want *Want) *terms {
	switch {
	case st.State == NoAccount:
		return &terms{bar: &Bar{Cause: BarNoAccount}}
	case st.State.Unknown():
		return &terms{doubts: DoubtAskerLimits}
	case st.State != LimitsKnown:
		return noTerms
	}
	t := st.settle(termsKey{p.Name, want.Account, want.QOS}, p)
	if t.bar != nil && want.Partition == "" {
		for _, choice := range st.choices(want) {
			if other := st.settle(termsKey{p.Name, choice.Account, choice.QOS}, p); other.bar == nil {
				return other
			}
		}
	}
	return t
}

// choices lists the accounts and QOS that the request leaves open, the defaults first. A default is "".
func (st *Standing) choices(want *Want) []termsKey {
	var all []termsKey
	add := func(key termsKey) {
		if !slices.Contains(all, key) {
			all = append(all, key)
		}
	}
	for _, m := range st.own {
		account := m.Account
		if want.Account != "" && !strings.EqualFold(account, want.Account) {
			continue
		}
		if account == st.defaultAccount() {
			account = want.Account
		}
		add(termsKey{Account: account, QOS: want.QOS})
		for _, qos := range m.QOS {
			if want.QOS == "" && qos != m.defaultQOS() {
				add(termsKey{Account: account, QOS: qos})
			}
		}
	}
	return all
}

func (st *Standing) settle(key termsKey, p *pool) *terms {
	t, found := st.settled.Load(key)
	if !found {
		t, _ = st.settled.LoadOrStore(key, st.newTerms(key, p))
	}
	return t.(*terms)
}

func (st *Standing) newTerms(key termsKey, p *pool) *terms {
	s, account := st.cluster, cmp.Or(key.Account, st.defaultAccount())
	t := &terms{termsKey: key, safe: s.enforces("safe")}
	if s.Settings != nil && s.Settings.FiltersJobs {
		t.doubts |= DoubtSubmitFilter
	}
	m := st.memberFor(account, p.Name)
	switch {
	case account == "":
		t.doubts |= DoubtAskerLimits
		return t
	case m == nil && containsFold(st.accounts(), account):
		t.bar = &Bar{Cause: BarPartitionAccount, Name: account}
		return t
	case m == nil:
		t.bar = &Bar{Cause: BarAccount, Name: account, Choices: st.accounts()}
		return t
	}
	t.member, t.Account, t.QOS = m, m.Account, cmp.Or(key.QOS, m.defaultQOS())
	if t.qos = st.ledger.service(t.QOS); t.qos != nil {
		t.QOS = t.qos.Name
	}
	t.namesAccount, t.namesQOS = t.Account != st.defaultAccount(), !strings.EqualFold(t.QOS, m.defaultQOS())
	if t.bar = st.barOf(t, m, p); t.bar != nil && t.bar.Cause == BarQOS {
		return t
	}
	// Without the list, neither the default nor the right to another is known.
	if m.QOS == nil && (key.QOS == "" && m.DefaultQOS == "" && len(st.ledger.qos) > 1 || key.QOS != "" && t.namesQOS && s.enforces("qos")) {
		t.doubts |= DoubtQOS
	}
	if s.enforces("limits") {
		st.bind(t, m, st.ledger.service(p.QOS))
		if line := m.lineage(); t.qos == nil || p.QOS != "" && st.ledger.service(p.QOS) == nil || line[len(line)-1].Account != "root" {
			t.doubts |= DoubtAskerLimits // a part of them is hidden
		}
		// Whether a budget holds a job back depends on `safe`.
		if t.qos.lacks() || st.ledger.service(p.QOS).lacks() ||
			!s.tellsEnforcement() && slices.ContainsFunc(t.rules, func(r rule) bool { return r.Name == GrpTRESMins }) {
			t.doubts |= DoubtAskerLimits
		}
	}
	return t
}

func (q *service) lacks() bool { return q != nil && q.Lacking }

func (st *Standing) barOf(t *terms, m *member, p *pool) *Bar {
	s := st.cluster
	listed := func(accounts []string) bool {
		line := m.lineage()
		if s.isOldRelease() {
			line = line[:1]
		}
		return slices.ContainsFunc(line, func(above *member) bool { return containsFold(accounts, above.Account) })
	}
	switch {
	case s.enforces("qos") && (t.qos == nil && t.namesQOS && len(st.ledger.qos) > 0 || m.QOS != nil && !containsFold(m.QOS, t.QOS)):
		return &Bar{Cause: BarQOS, Name: t.QOS, Choices: m.QOS}
	// An Allow list makes Slurm pass over the Deny list.
	case len(p.AllowAccounts) > 0 && !listed(p.AllowAccounts), len(p.AllowAccounts) == 0 && listed(p.DenyAccounts):
		return &Bar{Cause: BarPartitionAccount, Name: t.Account}
	case len(p.AllowQOS) > 0 && !containsFold(p.AllowQOS, t.QOS), len(p.AllowQOS) == 0 && containsFold(p.DenyQOS, t.QOS):
		return &Bar{Cause: BarPartitionQOS, Name: t.QOS}
	}
	return nil
}

func (st *Standing) bind(t *terms, m *member, ofPartition *service) {
	order := []*service{ofPartition, t.qos}
	if t.qos.has("OverPartQOS") {
		slices.Reverse(order)
	}
	t.denies = t.qos.has("DenyOnLimit") || ofPartition.has("DenyOnLimit")
	t.rules = st.rulesOf(m, order)
	t.submission = t.atSubmission()
	if t.qos == nil || t.qos.Described {
		return
	}
	if slices.ContainsFunc(t.rules, func(r rule) bool { return r.isScaled() || r.kind.Measure != "" }) { // by factors that were not read
		t.doubts |= DoubtQOS
	}
	if ofPartition != nil && ofPartition != t.qos {
		swapped := *t
		swapped.rules = st.rulesOf(m, []*service{t.qos, ofPartition})
		swapped.submission = swapped.atSubmission()
		t.swapped = &swapped
	}
}

// rulesOf takes each limit from the first QOS that sets it, or else from the associations.
func (st *Standing) rulesOf(m *member, order []*service) []rule {
	var rules []rule
	taken, factor := map[LimitKey]bool{}, Optional[float64]{}
	for level, q := range slices.Compact(without(order, func(q *service) bool { return q == nil })) {
		factor = cmp.Or(factor, q.LimitFactor)
		for _, key := range inOrder(q.Limits) {
			if taken[key] {
				continue
			}
			r := rule{LimitKey: key, kind: key.kind(), setter: Setter{SetOnQOS, q.Name}, level: level, value: q.Limits[key]}
			r.kind.QOS, taken[key] = true, true
			switch r.kind.Scope {
			case Shared:
				st.measure(&r, &q.meter, q.Used, true)
			case PerUser:
				st.measure(&r, q.byUser[st.Login], toldOf(q, q.UsedByUser[st.Login]), false)
			case PerAccount:
				st.measure(&r, q.byAccount[m.Account], toldOf(q, q.UsedByAccount[m.Account]), true)
			default:
			}
			rules = append(rules, r)
		}
	}
	for level, above := range m.lineage() {
		for _, key := range inOrder(above.Limits) {
			r := rule{LimitKey: key, kind: key.kind(), setter: above.setterOf(key), level: len(order) + level, value: above.Limits[key]}
			overridden := slices.ContainsFunc(overriders[key.Name], func(name LimitName) bool { return taken[LimitKey{Name: name}] })
			if above != m && r.kind.Scope != Shared || taken[key] || overridden {
				continue
			}
			if factor.Value > 0 && r.isScaled() {
				r.value = exactly(r.value).times(factor.Value).least
			}
			if r.kind.Scope == Shared || r.kind.Scope == PerUser {
				st.measure(&r, &above.meter, above.Used, above != m)
			}
			rules = append(rules, r)
		}
	}
	slices.SortStableFunc(rules, func(a, b rule) int { return rank(a.TRES != "") - rank(b.TRES != "") })
	return rules
}

// isScaled reports whether a QOS's LimitFactor applies.
func (r *rule) isScaled() bool { return !r.kind.QOS && (r.Name == GrpTRES || r.Name == MaxTRESPerJob) }

// overriders has the limits of a QOS that stand in for one of an association with another name.
var overriders = map[LimitName][]LimitName{
	MaxJobs:       {MaxJobsPerUser, MaxJobsPerAccount},
	MaxSubmitJobs: {MaxSubmitJobsPerUser, MaxSubmitJobsPerAccount},
}

// toldOf allows for the controller having no count of those who have had no job in the QOS.
func toldOf(q *service, told Figures) Figures {
	if told == nil && q.Used != nil {
		return Figures{}
	}
	return told
}

var idleMeter = &meter{}

func (st *Standing) measure(r *rule, m *meter, told Figures, shared bool) {
	r.meter, r.shared = cmp.Or(m, idleMeter), shared
	r.used = st.ledger.used(r.LimitKey, r.meter, told)
	if r.Name == GrpTRESMins {
		key := LimitKey{GrpTRESRunMins, r.TRES}
		if _, isTold := told[key]; !isTold {
			told = nil
		}
		r.promised = st.ledger.used(key, r.meter, told)
	}
}

// setterOf follows an inherited limit up to where it is set.
func (m *member) setterOf(key LimitKey) Setter {
	for key.kind().Scope != Shared && m.parent != nil {
		if value, set := m.parent.Limits[key]; !set || value != m.Limits[key] {
			break
		}
		m = m.parent
	}
	if m.User != "" {
		return Setter{SetOnUser, m.User}
	}
	return Setter{SetOnAccount, m.Account}
}

func inOrder(limits Figures) []LimitKey {
	rank := func(tres TRES) int { // as Slurm numbers them
		return slices.Index([]TRES{TRESBilling, TRESNode, TRESMemory, TRESCPU}, tres)
	}
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(limits)), func(key LimitKey) bool { return key.place() < 0 })
	slices.SortFunc(keys, func(a, b LimitKey) int {
		return cmp.Or(a.place()-b.place(), rank(b.TRES)-rank(a.TRES), cmp.Compare(a.TRES, b.TRES))
	})
	return keys
}
