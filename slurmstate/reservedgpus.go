package slurmstate

import "slices"

// reservedGPUs counts, for each of the node's types, the idle GPUs that a reservation of some of its cores keeps.
// It is nil if the reservation has no GPUs. Slurm 24.11 keeps them only from jobs that spell the type as the reservation
// does; they count as kept from all, as is meant.
func (s *Snapshot) reservedGPUs(r *room, reservation *Reservation) []int {
	all := reservation.GRES[s.gresName()]
	if all == 0 {
		return nil
	}
	// Slurm prints the sum. Only TRESPerNode leaves part of several nodes, and that takes as many of each.
	nodes := len(reservation.Nodes)
	part := func(sum int) int {
		if sum%nodes == 0 {
			return sum / nodes
		}
		return r.either(DoubtReservedGPUs, sum, 0)
	}
	untyped := all
	for _, gpuType := range s.gpuTypes {
		if name := s.gresOf(gpuType); name != s.gresName() {
			untyped -= reservation.GRES[name]
		}
	}
	counts := make([]int, len(r.node.GPUs))
	for i, gpus := range r.node.GPUs {
		counts[i] = part(max(0, untyped))
		if len(counts) > 1 {
			counts[i] = r.either(DoubtReservedGPUs, counts[i], 0)
		}
		if name := s.gresOf(gpus.Type); name != s.gresName() {
			counts[i] += part(reservation.GRES[name])
		}
		unexplained := gpus.Used.Value
		for _, t := range s.Queue.On(r.node.Name) {
			held := t.gpus(r.node, gpus.Type)
			switch {
			case t.runsIn(reservation, r.node):
				counts[i], unexplained = counts[i]-held, unexplained-held
			case t.Job.Reservation == "" && !t.Job.Started.Before(reservation.Start): // an earlier job may hold reserved ones
				unexplained -= held
			}
		}
		counts[i] = r.either(DoubtReservedGPUs, max(0, counts[i]), max(0, counts[i]-max(0, unexplained)))
	}
	return counts
}

// runsIn reports whether all that the job holds is the reservation's. A masked job has lost its name, but not its cores.
func (t Tenant) runsIn(r *Reservation, node *Node) bool {
	if t.Job.Reservation == "" || slices.Contains(r.Flags, "FLEX") {
		return false
	}
	return t.Job.Reservation == r.Name || t.Share != nil && len(t.Share.CPUIDs) > 0 &&
		r.Cores[node.Name].Contains(int(t.Share.CPUIDs[0].First)/max(1, node.ThreadsPerCore))
}

func (r *Reservation) hasGRES() bool { return len(r.GRES) > 0 }

func addCounts(to, more []int) []int {
	for i, count := range more {
		to[i] += count
	}
	return to
}

// setAside takes reserved GPUs out of the idle ones.
func (r *room) setAside(counts []int) {
	for i, count := range counts {
		count = min(count, r.gpus[i])
		r.gpus[i] -= count
		r.reserved.gpus[i] += count
	}
}

// gpusClaimed counts the GPUs of the ask's types that a coming reservation takes.
func (a *ask) gpusClaimed(r *room, c *claim) (count int) {
	for i, taken := range c.gpus {
		if slices.Contains(a.gpuTypes, r.node.GPUs[i].Type) {
			count += taken
		}
	}
	return count
}
