package slurmstate

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// boundless is the upper end of a figure that is not known. A few can be added up.
	boundless = math.MaxInt64 / 16
	// usageLag is how far the controller's count of minutes may be behind: the default PriorityCalcPeriod.
	usageLag = 5 * time.Minute
)

// span is a figure that is known within bounds.
type span struct{ least, most int64 }

func exactly(n int64) span { return span{n, n} }

func (x span) plus(y span) span {
	return span{min(boundless, x.least+y.least), min(boundless, x.most+y.most)}
}

func (x span) times(factor float64) span {
	scale := func(n int64) int64 { return int64(min(boundless, float64(n)*factor)) }
	return span{scale(x.least), scale(x.most)}
}

// ledger is a policy, indexed, with the jobs of one queue entered under all that they count towards.
type ledger struct {
	cluster  *Snapshot
	byUser   map[string][]*member
	accounts map[string]*member
	qos      map[string]*service
}

// member is an association in its tree.
type member struct {
	*Association
	parent *member
	meter  meter
}

// service is a QOS with its meters.
type service struct {
	*QOS
	meter             meter
	byUser, byAccount map[string]*meter
}

func (q *service) has(flag string) bool { return q != nil && containsFold(q.Flags, flag) }

// meter holds the jobs that count towards a limit. What they use is summed when it is first needed.
type meter struct {
	running   []*Job
	submitted int64
	sums      sync.Map
}

// ledgers keeps the ledger of a queue for the latest policy.
type ledgers struct {
	lock   sync.Mutex
	latest *ledger
}

func (s *Snapshot) ledger() *ledger {
	kept := &s.Queue.masking.ledgers
	kept.lock.Lock()
	defer kept.lock.Unlock()
	if kept.latest == nil || kept.latest.cluster.Policy != s.Policy {
		kept.latest = newLedger(s)
	}
	return kept.latest
}

func newLedger(s *Snapshot) *ledger {
	// It outlives the snapshot, and so keeps none of its nodes.
	cluster := &Snapshot{Contents: Contents{Settings: s.Settings, Policy: s.Policy, Queue: s.Queue, Partitions: slices.Concat(s.Partitions, s.hidden)}}
	l := &ledger{cluster: cluster, byUser: map[string][]*member{}, accounts: map[string]*member{}, qos: map[string]*service{}}
	members := make([]member, len(s.Policy.Associations))
	for i := range members {
		m := &members[i]
		m.Association = &s.Policy.Associations[i]
		switch user := strings.ToLower(m.User); { // as slurmdbd keeps a login, whatever its case
		case m.User == "":
			l.accounts[strings.ToLower(m.Account)] = m
		case m.Default:
			l.byUser[user] = slices.Insert(l.byUser[user], 0, m)
		default:
			l.byUser[user] = append(l.byUser[user], m)
		}
	}
	for i := range members {
		m := &members[i]
		above := m.Account
		if m.User == "" {
			above = m.ParentAccount
		}
		// Saved output can be edited into a circle.
		if parent := l.accounts[strings.ToLower(above)]; !slices.Contains(parent.lineage(), m) {
			m.parent = parent
		}
	}
	for i := range s.Policy.QOS {
		q := &s.Policy.QOS[i]
		l.qos[strings.ToLower(q.Name)] = &service{QOS: q, byUser: map[string]*meter{}, byAccount: map[string]*meter{}}
	}
	for i := range s.Queue.Jobs {
		if job := &s.Queue.Jobs[i]; job.State.Active() || job.State.Waiting() {
			l.enter(job)
		}
	}
	return l
}

// lineage lists the association and those above it.
func (m *member) lineage() (line []*member) {
	for ; m != nil; m = m.parent {
		line = append(line, m)
	}
	return line
}

func (m *member) defaultQOS() string {
	if m.DefaultQOS == "" && len(m.QOS) == 1 {
		return m.QOS[0]
	}
	return cmp.Or(m.DefaultQOS, "normal")
}

func (l *ledger) service(name string) *service { return l.qos[strings.ToLower(name)] }

func (l *ledger) enter(job *Job) {
	first, _, _ := strings.Cut(job.Partition, ",")
	m := (&Standing{own: l.byUser[strings.ToLower(job.User)]}).memberFor(job.Account, first)
	for m = cmp.Or(m, l.accounts[job.Account]); m != nil; m = m.parent {
		m.meter.add(job)
	}
	services := make([]*service, 0, 4)
	for name := range strings.SplitSeq(job.QOS, ",") {
		services = append(services, l.service(name))
	}
	for name := range strings.SplitSeq(job.Partition, ",") {
		if p := l.cluster.Partition(name); p != nil && p.QOS != "" && !slices.Contains(services, l.service(p.QOS)) {
			services = append(services, l.service(p.QOS))
		}
	}
	for _, q := range services {
		if q != nil {
			q.meter.add(job)
			meterIn(q.byUser, job.User).add(job)
			meterIn(q.byAccount, job.Account).add(job)
		}
	}
}

func meterIn(meters map[string]*meter, name string) *meter {
	if meters[name] == nil {
		meters[name] = &meter{}
	}
	return meters[name]
}

func (m *meter) add(job *Job) {
	m.submitted += int64(job.Count())
	if job.State.Active() {
		m.running = append(m.running, job)
	}
}

// usage is what a meter's running jobs use of one TRES.
type usage struct {
	held int64
	// nodes counts the jobs on each, for TRESNode.
	nodes map[string]int
	// In TRES minutes: what they have left, the most that the controller may think so, and the most that they have
	// spent beyond the policy's figure.
	left, leftAtMost, spentSince int64
	// byEnd has those that use any, the first to end first.
	byEnd []*Job
}

func (l *ledger) usage(m *meter, tres TRES) *usage {
	sum, found := m.sums.Load(tres)
	if !found {
		sum, _ = m.sums.LoadOrStore(tres, sync.OnceValue(func() *usage { return l.addUp(m.running, tres) }))
	}
	return sum.(func() *usage)()
}

func (l *ledger) addUp(jobs []*Job, tres TRES) *usage {
	u, now, settings := &usage{nodes: map[string]int{}}, l.cluster.Queue.At, l.cluster.Settings
	var left, leftAtMost, spent float64
	for _, job := range jobs {
		held := l.held(job, tres)
		if held == 0 {
			continue
		}
		u.held, u.byEnd = u.held+held, append(u.byEnd, job)
		if tres == TRESNode {
			for _, name := range job.nodeNames() {
				u.nodes[name]++
			}
		}
		counted := job.Started // only priority/multifactor counts minutes down, and only it has a half-life
		if settings == nil || settings.UsageHalfLife.Known {
			counted = later(job.Started, now.Add(-usageLag))
		}
		rate := float64(held) * l.usageFactor(job.QOS)
		left += rate * max(0, job.Ends.Sub(now).Minutes())
		leftAtMost += rate * max(0, job.Ends.Sub(counted).Minutes())
		spent += rate * max(0, now.Sub(later(job.Started, cmp.Or(l.cluster.Policy.UsedAt, l.cluster.Policy.At).Add(-usageLag))).Minutes())
	}
	if tres == TRESNode {
		u.held = int64(len(u.nodes))
	}
	u.left, u.leftAtMost, u.spentSince = int64(min(boundless, left)), int64(min(boundless, leftAtMost)), int64(min(boundless, math.Ceil(spent)))
	slices.SortStableFunc(u.byEnd, CompareDeadlines)
	return u
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (l *ledger) usageFactor(qos string) float64 {
	if q := l.service(qos); q != nil {
		return q.UsageFactor.Or(1)
	}
	return 1
}

func (j *Job) nodeNames() []string {
	names, _ := ExpandHostlist(j.NodeList) // a list that does not expand names no node
	for i := 0; j.NodeList == "" && i < len(j.Shares); i++ {
		names = append(names, j.Shares[i].Node)
	}
	return names
}

// held is how much of a TRES a running job has. Of the empty TRES it has one: itself.
func (l *ledger) held(job *Job, tres TRES) int64 {
	switch tres {
	case "":
		return 1
	case TRESCPU:
		return int64(job.Size.CPUs)
	case TRESMemory:
		return int64(job.Size.Memory.Value)
	case TRESNode:
		return int64(job.Size.Nodes)
	case TRESBilling:
		return l.cluster.billing(l.cluster.Partition(job.Partition), func(part TRES) int64 { return l.held(job, part) })
	}
	if name, isLicense := strings.CutPrefix(string(tres), "license/"); isLicense {
		licenses, _ := ParseLicenses(job.Licenses)
		return licenseCount(licenses, name)
	}
	var held int64
	for _, g := range job.Size.GPUs {
		if tres.counts("gpu", g.Type) {
			held += int64(g.Count)
		}
	}
	var onNodes int64 // which know the types, where accounting does not track them
	for i := range job.Shares {
		for _, g := range job.Shares[i].GPUs {
			if tres.counts("gpu", g.Type) {
				onNodes += int64(g.Count)
			}
		}
		for _, g := range job.Shares[i].GRES {
			if tres.counts(g.Name, g.Type) {
				onNodes += g.Count.Value
			}
		}
	}
	return max(held, onNodes)
}

// counts reports whether a generic resource of that name and type counts as the TRES.
func (t TRES) counts(name, kind string) bool {
	gres, isGRES := strings.CutPrefix(string(t), "gres/")
	ownName, ownKind, typed := strings.Cut(gres, ":")
	return isGRES && ownName == name && (!typed || strings.EqualFold(ownKind, kind))
}

// billing weighs a job's TRES as its partition does.
func (s *Snapshot) billing(p *Partition, amount func(TRES) int64) int64 {
	if p == nil || len(p.BillingWeights) == 0 {
		return amount(TRESCPU)
	}
	flagged := func(flag string) bool { return s.Settings != nil && slices.Contains(s.Settings.PriorityFlags, flag) }
	var sum, largest float64
	for tres, weight := range p.BillingWeights {
		if tres == TRESBilling {
			continue
		}
		part, isGRES := weight*float64(amount(tres)), strings.HasPrefix(string(tres), "gres/")
		ofNode := tres == TRESCPU || tres == TRESMemory || tres == TRESNode
		if flagged("MAX_TRES") && (ofNode || isGRES) || flagged("MAX_TRES_GRES") && ofNode {
			largest = max(largest, part)
		} else {
			sum += part
		}
	}
	const rounding = 1e-9 // lest the order of the sum decide
	return int64(min(boundless, sum+largest+rounding))
}

// used is what counts against a limit now. told is the controller's own count, or nil.
func (l *ledger) used(key LimitKey, m *meter, told Figures) span {
	kind, u := key.kind(), l.usage(m, key.TRES)
	figure, isTold := told[key]
	listed := exactly(u.held)
	switch {
	case kind.IsBudget() && !isTold:
		return span{0, boundless}
	case kind.IsBudget():
		return span{figure, figure + u.spentSince}
	case kind.Resource == LimitSubmitted:
		listed = exactly(m.submitted)
	case kind.Measure == RunMinutes:
		listed = span{u.left, u.leftAtMost}
	}
	switch queue := l.cluster.Queue; {
	case queue.Coverage == AllJobs && len(queue.Skipped) == 0:
		return listed
	case told != nil:
		return span{max(figure, listed.least), max(figure, listed.most)}
	}
	return span{listed.least, boundless}
}
