package slurmstate

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Claim is a reservation, or else a waiting job, that takes a node at a coming time. Only jobs that end before then
// can start there.
type Claim struct {
	At          time.Time
	Reservation *Reservation
	Job         *Job
}

type claim struct {
	Claim
	// cpusLeft is how many idle CPUs remain for a job that runs past At.
	cpusLeft int
	// unreserved is how many remain, busy or not. gpus follows Node.GPUs with how many it takes, or is nil.
	unreserved int
	gpus       []int
	// tier is the PriorityTier of a waiting job's partition. Jobs of a higher one pass it.
	tier int
}

// reserved is what present reservations have of a node.
type reserved struct {
	by []*Reservation
	// gpus follows Node.GPUs with the idle ones that they keep, beyond any that go with the whole node.
	gpus []int
}

// stalePlan is how long after its planned start a job that still waits is taken to have lost its place.
const stalePlan = 5 * time.Minute

func (c claim) isPlan() bool { return c.Job != nil }

// without leaves the list as it is, and copies it only if there is something to drop.
func without[T any](list []T, drop func(T) bool) []T {
	if slices.ContainsFunc(list, drop) {
		return slices.DeleteFunc(slices.Clone(list), drop)
	}
	return list
}

// unended lists the reservations that have not ended, in order of start.
func unended(all []Reservation, now time.Time) []*Reservation {
	var ordered []*Reservation
	for i := range all {
		if r := &all[i]; r.End.IsZero() || r.End.After(now) {
			ordered = append(ordered, r)
		}
	}
	slices.SortStableFunc(ordered, func(a, b *Reservation) int { return a.Start.Compare(b.Start) })
	return ordered
}

func (s *Snapshot) reservationsByNode(position map[string]int) map[int][]*Reservation {
	byNode := map[int][]*Reservation{}
	for _, r := range unended(s.Reservations, s.NodesAt) {
		for _, name := range r.Nodes {
			if at, found := position[name]; found {
				byNode[at] = append(byNode[at], r)
			}
		}
	}
	return byNode
}

// applyReservations takes present reservations out of the room, and notes coming ones as claims.
func (s *Snapshot) applyReservations(r *room, reservations []*Reservation) {
	var taken []*Reservation
	var claimed []int
	explained := false
	for _, reservation := range reservations {
		taken = append(taken, reservation)
		idle, all := s.cpusOutside(r.node, taken)
		if reservation.Start.After(s.NodesAt) {
			if gpus := s.reservedGPUs(r, reservation); gpus != nil {
				claimed = addCounts(gpus, claimed)
			}
			coming := Claim{At: reservation.Start, Reservation: reservation}
			r.claims = append(r.claims, claim{Claim: coming, cpusLeft: idle, unreserved: all, gpus: claimed})
		} else {
			r.reserved = cmp.Or(r.reserved, &reserved{gpus: make([]int, len(r.gpus))})
			r.cpus, r.unreserved, r.reserved.by, explained = idle, all, taken, true
			if all > 0 {
				r.setAside(s.reservedGPUs(r, reservation))
			}
		}
		if all == 0 {
			break
		}
	}
	// The flag alone does not say how many cores are reserved, so it is taken to mean all.
	if explained && r.unreserved == 0 || !explained && r.node.State.Has(NodeReserved) {
		r.barrier = InReservation
	}
}

// cpusOutside counts the node's CPUs that none of the reservations covers: the idle ones, and all. A reserved core
// that a job holds is already missing from the idle ones. Where the jobs are unknown, none is assumed to hold one.
func (s *Snapshot) cpusOutside(node *Node, reservations []*Reservation) (idle, all int) {
	for _, r := range reservations {
		if len(r.Cores[node.Name]) == 0 {
			return 0, 0
		}
	}
	perCore, tenants := node.cpusPerCore(), s.Queue.On(node.Name)
	idle, all = node.IdleCPUs(), node.UsableCPUs
	for core := range node.CPUs / perCore {
		if !slices.ContainsFunc(reservations, func(r *Reservation) bool { return r.Cores[node.Name].Contains(core) }) {
			continue
		}
		all -= perCore
		if !slices.ContainsFunc(tenants, func(t Tenant) bool { return t.holdsCore(node, core) }) {
			idle -= perCore
		}
	}
	return max(0, min(idle, all)), max(0, all)
}

func (t Tenant) holdsCore(node *Node, core int) bool {
	return t.Share != nil && t.Job.State != JobSuspended && t.Share.CPUIDs.Contains(core*max(1, node.ThreadsPerCore))
}

// applyPlans notes where the backfill scheduler means to start waiting jobs. It keeps whole nodes for them.
func (s *Snapshot) applyPlans(rooms []room, position map[string]int) {
	for _, job := range s.Queue.Waiting() {
		if job.PlannedNodes == "" || !job.keepsPlan() || job.Started.IsZero() || job.Started.Before(s.Queue.At.Add(-stalePlan)) {
			continue
		}
		if s.within != nil && job.Reservation == "" { // a reservation's jobs go first
			continue
		}
		plan := claim{Claim: Claim{At: job.Started, Job: job}}
		for name := range strings.SplitSeq(job.Partition, ",") {
			if p := s.Partition(name); p != nil {
				plan.tier = max(plan.tier, p.PriorityTier)
			}
		}
		names, _ := ExpandHostlist(job.PlannedNodes) // a list that does not expand names no node
		for _, name := range names {
			if at, found := position[name]; found {
				rooms[at].claims = append(rooms[at].claims, plan)
			}
		}
	}
	for i := range rooms {
		slices.SortStableFunc(rooms[i].claims, func(a, b claim) int { return a.At.Compare(b.At) })
	}
}

// keepsPlan reports whether the scheduler still means to start the job. A hold or a limit leaves the last plan showing.
func (j *Job) keepsPlan() bool { return j.Contends() || j.WaitClass() == WaitsForMaintenance }
