package slurmstate

import (
	"cmp"
	"slices"
	"time"
)

// Prospect is one way to submit a request, or to start a waiting job, in which nothing but time is in its way.
type Prospect struct {
	// Job is as it would stand in the queue.
	Job Job
	// Want is the request, in Job's partition.
	Want       Want
	SbatchArgs []string
	// HasRoom is set if it could start now, and Sure if nothing casts doubt on that.
	HasRoom, Sure bool
	// MayBeOverLimit is set where a limit that is known might hold it.
	MayBeOverLimit bool
	// HeldUntil is when running jobs will have freed the limits that hold it and the nodes that it names, or else zero.
	HeldUntil time.Time

	cluster *Snapshot
	ideal   *trial
}

// Prospects lists them for each partition and type of GPU that the request leaves open, the default partition first.
// A request in a reservation has none, as it does not wait in the common queue.
func (s *Snapshot) Prospects(st *Standing, want Want, now time.Time) (prospects []Prospect) {
	if want.Reservation != "" || len(want.Unjudged) > 0 {
		return nil
	}
	for _, a := range s.ownAsks(st, &want, now) {
		if p, open := s.prospect(&a); open {
			p.Want, p.Want.Partition = want, a.pool.Name
			prospects = append(prospects, p)
		}
	}
	return prospects
}

// JobProspects lists a waiting job's, under the limits of its owner. It does not look at why Slurm says that it waits.
func (s *Snapshot) JobProspects(st *Standing, job *Job, now time.Time) (prospects []Prospect) {
	want, whole := job.want()
	if want.Reservation != "" {
		return nil
	}
	for _, want := range job.eachWay(want) {
		for _, a := range s.ownAsks(st, &want, now) {
			a.submitted, a.heldFor = true, ReadReason(job.Reason).Limit
			if a.bar != nil && !a.bar.WaitingHelps() { // sbatch took it, so a name is masked
				a.bar = nil
			}
			if p, open := s.prospect(&a); open {
				p.Job, p.Job.Partition, p.HasRoom, p.Sure = *job, a.pool.Name, false, false
				if whole {
					p.Want = want
				}
				prospects = append(prospects, p)
			}
		}
	}
	return prospects
}

func (s *Snapshot) prospect(a *ask) (p Prospect, open bool) {
	p = Prospect{cluster: s, ideal: a.try(a.pool.emptied())}
	if !p.ideal.fits() || a.overLimit().Lack != LacksNothing {
		return p, false
	}
	r := a.ruling()
	for _, f := range r.failures {
		b := a.breach(f)
		if b.Rejected || b.FreedBy.IsZero() {
			return p, false
		}
		p.HeldUntil = later(p.HeldUntil, b.FreedBy)
	}
	// Others' waits say nothing of a job that only certain nodes will do for.
	if len(a.required) > 0 {
		if present := a.try(a.pool.present()); !present.fits() {
			freed := present.freedBy(false)
			if lack := present.shortage().Lack; freed.IsZero() && lack != LacksTime && lack != LacksUnreservedNodes {
				return p, false
			}
			p.HeldUntil = later(p.HeldUntil, freed)
		}
	}
	p.HasRoom, p.MayBeOverLimit = !r.stops() && a.fitsNow(), r.doubts&mayBeOver != 0
	p.Sure = p.HasRoom && a.startDoubts()|r.doubts == 0
	p.SbatchArgs = a.sbatchArgs()
	c := p.ideal.charge()
	p.Job = Job{
		User: a.standing.Login, Account: a.terms.Account, QOS: a.terms.QOS, Partition: a.pool.Name, State: JobPending,
		TimeLimit: Some(time.Duration(a.minutes) * time.Minute),
		Size:      JobSize{Nodes: int(c.nodes.least), CPUs: int(c.of(TRESCPU).least), Memory: Some(MiB(c.of(TRESMemory).least))},
	}
	if gpus := int(c.of(TRESGPU).least); gpus > 0 {
		p.Job.Size.GPUs = []GPUCount{{a.gpuOption, gpus}}
	}
	return p, r.bar == nil
}

// ClearFrom is the first time, from one on, at which the job would have enough nodes in service and meet no
// reservation on them, if no other job ran. It gives the reservation that ends then, and is zero if there is no such time.
func (p *Prospect) ClearFrom(from time.Time) (time.Time, *Reservation) {
	t := p.ideal
	needed, _ := t.gather(&t.tally)
	const unusable, usable, required = 0, 1, 2
	nodes := make([]uint8, len(t.of))
	rooms, inService := t.pool.rooms(), 0
	for member, at := range t.of {
		r := &rooms[member]
		explained := r.reserved != nil && (r.barrier == InReservation || slices.ContainsFunc(r.reserved.by, (*Reservation).IsMaintenance))
		if t.outcomes[at].shortage.Lack == LacksNothing && !t.excludes(member) && (r.barrier == NoObstacle || r.barrier == HeldForUser || explained) {
			nodes[member], inService = usable, inService+1
		}
	}
	for _, member := range t.required {
		if nodes[member] == unusable {
			return time.Time{}, nil
		}
		nodes[member] = required
	}
	reservations := unended(p.cluster.Reservations, from)
	clearAt := func(start time.Time) bool {
		left, count := slices.Clone(nodes), inService
		for _, r := range reservations {
			if r.Start.Sub(start) >= time.Duration(t.minutes)*time.Minute || !r.End.IsZero() && !r.End.After(start) {
				continue
			}
			for _, name := range r.Nodes {
				at, exists := p.cluster.survey.position[name]
				member, found := slices.BinarySearch(t.pool.members, at)
				if !exists || !found || left[member] == unusable || !p.shutOut(&rooms[member], r) {
					continue
				}
				if left[member] == required {
					return false
				}
				left[member], count = unusable, count-1
			}
		}
		return count >= max(needed, t.minNodes)
	}
	if clearAt(from) {
		return from, nil
	}
	for _, r := range slices.SortedFunc(slices.Values(reservations), func(a, b *Reservation) int { return a.End.Compare(b.End) }) {
		if !r.End.IsZero() && clearAt(r.End) {
			return r.End, r
		}
	}
	return time.Time{}, nil
}

// shutOut reports whether the reservation leaves too little of the node for the job. Slurm does not say how its GPUs
// are spread over its nodes, so they are taken to be even.
func (p *Prospect) shutOut(r *room, reservation *Reservation) bool {
	if len(reservation.Cores[r.node.Name]) == 0 {
		return true
	}
	_, outside := p.cluster.cpusOutside(r.node, []*Reservation{reservation})
	cpus, _ := p.ideal.needs(r, 1, p.ideal.gpus)
	gpus := -reservation.GRES["gpu"] / len(reservation.Nodes)
	for _, typed := range r.node.GPUs {
		gpus += typed.Total
	}
	return outside < cpus || p.ideal.gpus > max(0, gpus)
}

// Variations lists what else the request's maker might settle for, by kind: another partition, the same GPUs over
// several nodes, a shorter limit, another type of GPU, and fewer GPUs. Within a kind the least change comes first.
func (p *Prospect) Variations() (kinds [][]Want) {
	want, s := p.Want, p.cluster
	if want.Partition == "" { // a job whose record does not tell all that it asks for
		return nil
	}
	varied := func(change func(*Want)) Want {
		other := want
		change(&other)
		return other
	}
	var spread, shorter, types, fewer []Want
	if other, divisible := s.SpreadOut(want); divisible && want.usesGPUs() {
		spread = append(spread, other)
	}
	for _, part := range []time.Duration{2, 4} {
		if limit := roundedWindow(p.Job.TimeLimit.Value / part).Truncate(time.Minute); limit >= 15*time.Minute && p.ideal.minutes < forever {
			shorter = append(shorter, varied(func(w *Want) { w.Time = limit }))
		}
	}
	for _, gpuType := range s.gpuTypes {
		if want.GPUType != "" && gpuType != "" && !IsMIG(gpuType) && len(p.Job.Size.GPUs) > 0 && !s.Finds(want.GPUType, gpuType) {
			types = append(types, varied(func(w *Want) { w.GPUType, w.Filter.OrTypes, w.Partition = gpuType, nil, "" }))
		}
	}
	for part := 2; part <= 4 && part <= cmp.Or(want.TotalGPUs, max(1, want.Nodes)*want.GPUs); part *= 2 {
		fewer = append(fewer, varied(func(w *Want) {
			switch {
			case w.TotalGPUs > 0:
				w.TotalGPUs /= part
			case w.Nodes >= part && len(w.RequiredNodes) == 0:
				w.Nodes /= part
			default:
				w.shrinkGPUs(max(1, w.GPUs/part))
			}
		}))
	}
	return [][]Want{{varied(func(w *Want) { w.Partition = "" })}, spread, shorter, types, fewer}
}

// GPUTypesIn lists the types that a partition's nodes have, in order. Untyped GPUs are "".
func (s *Snapshot) GPUTypesIn(partition string) (types []string) {
	if p := s.surveyed().pool(partition); p != nil {
		for _, at := range p.members {
			for _, gpus := range s.Nodes[at].GPUs {
				types = withSorted(types, gpus.Type)
			}
		}
	}
	return types
}

// sbatchArgs asks for the request in the ask's partition.
func (a *ask) sbatchArgs() []string {
	want := *a.want
	if a.terms.namesAccount {
		want.Account = a.terms.Account
	}
	if a.terms.namesQOS {
		want.QOS = a.terms.QOS
	}
	return want.sbatchArgs(a.pool.Name, a.gres, a.minNodes)
}
