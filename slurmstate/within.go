package slurmstate

import (
	"slices"
	"time"
)

// reservation finds one that has not ended, or returns nil. Slurm insists on the case of its name.
func (s *Snapshot) reservation(name string) *Reservation {
	for _, r := range unended(s.Reservations, s.NodesAt) {
		if r.Name == name {
			return r
		}
	}
	return nil
}

// meeting returns the cluster as the request meets it: inside its reservation, and with what it counts as GPUs.
func (s *Snapshot) meeting(want *Want) *Snapshot {
	if want.Reservation != "" && s.within == nil && s.reservation(want.Reservation) != nil {
		s = s.surveyed().through(lens{reservation: want.Reservation}).Unmasking(s.Queue.unmasked)
	}
	return s.Counting(want.GPUType)
}

// attractedAsks lists those that have room in a magnetic reservation, which draws the jobs that it admits to itself.
func (s *Snapshot) attractedAsks(st *Standing, want *Want, now time.Time) (asks []ask) {
	for i := 0; st.Login != "" && want.Reservation == "" && i < len(s.Reservations); i++ {
		if r := &s.Reservations[i]; slices.Contains(r.Flags, "MAGNETIC") && !r.Start.After(s.NodesAt) {
			inside := *want
			inside.Reservation = r.Name
			asks = append(asks, slices.DeleteFunc(s.ownAsks(st, &inside, now), func(a ask) bool {
				return a.bar != nil || a.doubts&DoubtAdmission != 0 || !a.hasRoom()
			})...)
		}
	}
	return asks
}

// inside gives the cluster as a job of the reservation meets it: what is reserved is open, and the rest is not.
func (s *Snapshot) inside(own *Reservation) *Snapshot {
	contents := s.Contents
	// One without nodes, as of licenses, leaves the choice of nodes open.
	confined := len(own.Nodes) > 0 && !slices.Contains(own.Flags, "FLEX") && !slices.Contains(own.Flags, "ANY_NODES")
	rest := Reservation{Name: own.Name, Cores: map[string]Ranges{}}
	contents.Nodes = nil
	if !confined {
		contents.Nodes = slices.Clone(s.Nodes)
	}
	for _, node := range s.NodesNamed(append([]string{""}, own.Nodes...)) {
		open := *node
		open.State = without(node.State, func(f NodeFlag) bool { return f == NodeReserved || f == NodeMaintenance && own.IsMaintenance() })
		if confined {
			contents.Nodes = append(contents.Nodes, open)
		} else {
			contents.Nodes[s.surveyed().position[node.Name]] = open
		}
		if others := coresOutside(node, own); confined && len(others) > 0 {
			rest.Nodes, rest.Cores[node.Name] = append(rest.Nodes, node.Name), RangesOf(others)
		}
	}
	contents.Reservations = append(slices.DeleteFunc(slices.Clone(s.Reservations), func(other Reservation) bool {
		yields := own.IsMaintenance() || slices.Contains(own.Flags, "OVERLAP") && !other.IsMaintenance()
		return other.Name == own.Name || confined && yields
	}), rest)
	view := NewSnapshot(contents)
	view.within, view.gpuSizes, view.gpuTypes, view.otherGRES = own, s.gpuSizes, s.gpuTypes, s.otherGRES
	return view
}

// coresOutside lists the node's cores that a reservation of some of them leaves.
func coresOutside(node *Node, r *Reservation) (cores []int) {
	for core := 0; len(r.Cores[node.Name]) > 0 && core < node.CPUs/node.cpusPerCore(); core++ {
		if !r.Cores[node.Name].Contains(core) {
			cores = append(cores, core)
		}
	}
	return cores
}

// entry says what keeps the ask out of the reservation that it names, and what might.
func (s *Snapshot) entry(a *ask) (*Bar, Doubts) {
	name, r := a.want.Reservation, s.within
	switch {
	case name == "":
		return nil, 0
	case r == nil && (s.ReservationsHidden || !s.HasReservations || s.Settings.Hides("reservations")):
		return nil, DoubtReservations
	case r == nil:
		return &Bar{Cause: BarNoReservation, Name: name}, 0
	}
	var doubts Doubts
	switch admitted := a.standing.admittedTo(name, a.terms, a.want); {
	case !admitted.Known:
		doubts |= DoubtAdmission
	case !admitted.Value:
		return &Bar{Cause: BarReservationAccess, Name: name}, 0
	}
	if r.Start.After(a.now) && !slices.Contains(r.Flags, "FLEX") {
		return &Bar{Cause: BarReservationAhead, Name: name, Until: r.Start}, 0
	}
	if a.gpus > 0 && len(r.Cores) > 0 && r.GRES[s.gresName()] > 0 {
		doubts |= DoubtReservedGPUs
	}
	return nil, doubts
}

// admittedTo goes by the reservation as it was read, since a mask takes its lists.
func (st *Standing) admittedTo(name string, t *terms, want *Want) Optional[bool] {
	if st.Login == "" || st.cluster.reservation(name) == nil {
		return Optional[bool]{}
	}
	r, person := st.cluster.reservation(name), st.person()
	switch {
	case r.Excludes(st.Login):
		return Some(false)
	case t.member != nil:
		person.Reservations, person.Accounts = nil, nil
		denied := false
		for _, above := range t.member.lineage() {
			person.Accounts, denied = append(person.Accounts, above.Account), denied || slices.Contains(r.Accounts, "-"+above.Account)
		}
		if denied || !listAdmits(r.Accounts, person.Accounts...) {
			return Some(false)
		}
		if slices.Contains(st.person().Reservations, name) && len(r.Groups) > 0 {
			return Some(true)
		}
	case len(r.Accounts) > 0: // the job's account is not known unless it is named
		person.Reservations, person.Accounts = nil, withName(nil, want.Account)
	}
	return KnownIf(true, r.Admits(st.Login, person))
}
