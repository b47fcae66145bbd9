package slurmstate

import (
	"cmp"
	"slices"
	"time"
)

// release is a running job reaching its time limit on one of a pool's nodes, and what is left there afterwards.
type release struct {
	at     int64 // Unix time
	member int
	left   *stock
}

// listReleases lists them in order of time.
func (s *Snapshot) listReleases(p *pool) []release {
	var releases []release
	rooms := p.rooms()
	for member := range rooms {
		if rooms[member].barrier == NoObstacle {
			releases = s.appendReleases(releases, p, member)
		}
	}
	slices.SortStableFunc(releases, func(a, b release) int { return cmp.Compare(a.at, b.at) })
	return releases
}

// ends reports whether the job is sure to be gone at its Ends.
func (j *Job) ends() bool { return !j.Deadline().IsZero() }

// appendReleases works back from the last job to end. Jobs are read less often than nodes, so some may be gone
// already and others missing: what the listed jobs do not explain is never counted as freed, and nothing is freed twice.
func (s *Snapshot) appendReleases(releases []release, p *pool, member int) []release {
	r := &p.rooms()[member]
	tenants := slices.DeleteFunc(slices.Clone(s.Queue.On(r.node.Name)), func(t Tenant) bool { return t.Share == nil || !t.Job.ends() })
	if len(tenants) == 0 {
		return releases
	}
	slices.SortFunc(tenants, func(a, b Tenant) int { return a.Job.Ends.Compare(b.Job.Ends) })
	sharing := lastSharer(s.Queue.On(r.node.Name))
	left := r.stock
	for _, tenant := range tenants {
		left = left.plus(1, r, p, tenant, tenant == sharing)
	}
	left.cpus = min(left.cpus, r.unreserved)
	left.quota = min(left.quota, cmp.Or(p.MaxCPUsPerNode, plenty))
	if r.schedulesMemory {
		left.memory = min(left.memory, r.node.jobMemory())
	}
	left.gpus = slices.Clone(left.gpus)
	for i := range left.gpus {
		left.gpus[i] = min(left.gpus[i], r.node.GPUs[i].Total)
	}
	left.kept = min(left.kept, r.node.allKept())
	left.settle(r, p, len(tenants) == len(s.Queue.On(r.node.Name)))
	stocks, first := make([]stock, len(tenants)), len(releases)
	for i, tenant := range slices.Backward(tenants) {
		stocks[i] = left
		releases = append(releases, release{tenant.Job.Ends.Unix(), member, &stocks[i]})
		left = left.plus(-1, r, p, tenant, tenant == sharing)
	}
	slices.Reverse(releases[first:])
	return releases
}

// settle notes whether the node is idle, once some of its jobs or all have been given back.
func (left *stock) settle(r *room, p *pool, all bool) {
	left.idle = left.cpus >= r.node.UsableCPUs && (all || r.ceiling == plenty)
	if left.idle {
		left.ceiling, left.lent = p.socketCeiling(r.node), 0
	}
}

// plus gives back what a job holds, or with a sign of -1 takes it again. The result is never less than is left now.
func (left stock) plus(sign int, r *room, p *pool, t Tenant, freesShared bool) stock {
	cpus := sign * t.Share.CPUs.Value
	if t.Job.Reservation == "" || r.inside {
		left.cpus = max(r.cpus, left.cpus+cpus)
	}
	if p.MaxCPUsPerNode > 0 && t.Job.Partition == p.Name {
		left.quota = max(r.quota, left.quota+cpus)
	}
	if r.schedulesMemory {
		left.memory = max(r.memory, left.memory+MiB(sign)*t.Share.Memory.Value)
	}
	if len(t.Share.GPUs) > 0 || freesShared {
		left.gpus = slices.Clone(left.gpus)
		for i, gpus := range r.node.GPUs {
			held := t.gpus(r.node, gpus.Type)
			if freesShared {
				held += gpus.Shared
			}
			left.kept = max(r.kept, left.kept+sign*min(t.Share.CPUs.Value, held*r.keptPerGPU))
			if t.Job.Reservation == "" || r.reserved == nil || !slices.ContainsFunc(r.reserved.by, (*Reservation).hasGRES) {
				left.gpus[i] = max(r.gpus[i], left.gpus[i]+sign*held)
			}
		}
	}
	left.idle, left.ceiling, left.lent = false, r.ceiling, r.lent
	return left
}

// lastSharer is the job whose end frees the GPUs that hold shards or MPS, if there is one.
func lastSharer(tenants []Tenant) Tenant {
	var last Tenant
	for _, t := range tenants {
		switch {
		case t.Share == nil || !t.Share.SharesGPU():
		case !t.Job.ends():
			return Tenant{}
		case last.Job == nil || t.Job.Ends.After(last.Job.Ends):
			last = t
		}
	}
	return last
}

// freedBy replays the time limits of running jobs until a failed trial would succeed. It returns the zero time if
// they never free enough. Without heedsPlans, this is when the resources come free, not who gets them.
func (t *trial) freedBy(heedsPlans bool) time.Time {
	f := newForecast(t)
	f.heedsPlans = heedsPlans
	for _, release := range t.pool.releases() {
		if f.settled[release.member] {
			continue
		}
		if f.apply(release) && f.suffices() {
			return time.Unix(max(release.at, t.now.Unix()), 0).In(t.now.Location())
		}
	}
	return time.Time{}
}

// forecast is a trial's tally, carried forward in time.
type forecast struct {
	*trial
	rooms      []room
	heedsPlans bool
	// settled marks the members whose offer no release can raise, and raised holds those that one has.
	settled []bool
	raised  map[int]offer
	// sum bounds what gather could reach, and spares most calls to it.
	sum offer
}

func newForecast(t *trial) *forecast {
	f := &forecast{trial: t, rooms: t.pool.rooms(), settled: make([]bool, len(t.of)), raised: map[int]offer{}}
	onlyRequired := len(t.required) == t.maxNodes
	for member, at := range t.of {
		lack := t.outcomes[at].shortage.Lack
		f.settled[member] = lack == LacksNodes || lack == LacksNothing && !t.want.Spreads() || onlyRequired
		if lack == LacksNothing {
			f.sum = offer{f.sum.tasks + t.outcomes[at].offer.tasks, f.sum.gpus + t.outcomes[at].offer.gpus}
		}
	}
	for _, member := range t.excluded {
		f.settled[member] = true
	}
	for _, member := range t.required {
		f.settled[member] = false
	}
	return f
}

// current is the member's offer so far, if it makes one.
func (f *forecast) current(member int) (offer, bool) {
	if o, raised := f.raised[member]; raised {
		return o, true
	}
	o := &f.outcomes[f.of[member]]
	return o.offer, o.shortage.Lack == LacksNothing
}

// apply reports whether the release raised its node's offer.
func (f *forecast) apply(release release) bool {
	member := release.member
	r := &f.rooms[member]
	claims := r.claims
	if !f.heedsPlans {
		claims = without(claims, claim.isPlan)
	}
	next, shortage := f.offer(r, release.left, claims, time.Unix(release.at, 0))
	if shortage.Lack != LacksNothing {
		return false
	}
	last, offered := f.current(member)
	if offered && next.tasks <= last.tasks && next.gpus <= last.gpus {
		return false
	}
	if f.want.Spreads() {
		f.raised[member] = next
	} else {
		f.settled[member] = true
	}
	f.sum = offer{f.sum.tasks + next.tasks - last.tasks, f.sum.gpus + next.gpus - last.gpus}
	f.tally.replace(last, offered, next, f.requires(member))
	return true
}

func (f *forecast) suffices() bool {
	return f.sum.tasks >= f.total.tasks && f.sum.gpus >= f.total.gpus && f.ask.suffices(&f.tally)
}

// replace changes one node's offer, or adds the node if it made none.
func (t *tally) replace(last offer, offered bool, next offer, required bool) {
	switch {
	case required && offered:
		t.required[slices.Index(t.required, last)] = next
	case required:
		t.required = append(t.required, next)
	case offered:
		t.others[last]--
		t.others[next]++
	default:
		t.others[next]++
	}
	if !offered {
		t.nodes++
	}
}
