package slurmstate

import (
	"slices"
	"strings"
	"time"
)

// FitJob judges a waiting job as Fit judges a request, in each of its partitions or, if it names none, in all. It also
// gives the Holders and Reservations, and no Nearest.
func (s *Snapshot) FitJob(job *Job, now time.Time) Verdict { return s.FitJobFor(&Standing{}, job, now) }

// FitJobFor is FitJob under the limits of the job's owner. Of several that hold it, Limit is the one that Slurm names.
func (s *Snapshot) FitJobFor(st *Standing, job *Job, now time.Time) Verdict {
	want, whole := job.want()
	s = s.meeting(&Want{Reservation: want.Reservation})
	heldFor := ReadReason(job.Reason).Limit
	var asks []ask
	for _, want := range job.eachWay(want) {
		for _, a := range s.ownAsks(st, &want, now) {
			if (st.State == LimitsKnown && st.isOpen(a.pool, &want) || a.pool.admits(job)) && (want.GPUType == "" || a.gpuOption == want.GPUType) {
				// Slurm has filled in its defaults, so a job that still names no memory takes all of a node's.
				a.pool, a.allMemory = a.pool.metBy(job, s.Queue), want.Memory == Memory{} && a.memory.PerGPU == 0
				a.submitted, a.heldFor = true, heldFor
				if a.bar != nil && !a.bar.WaitingHelps() { // sbatch took it, so a name is masked
					a.bar = nil
				}
				// Slurm refuses a job that the cap keeps off the idle cluster, so this one has a -c 1 that its record does not show.
				a.capsTasks = a.capsTasks && a.try(a.pool.emptied()).fits()
				asks = append(asks, a)
			}
		}
	}
	v, chosen := s.judge(asks)
	v.leadWith(heldFor)
	if !whole || want.Reservation != "" && s.within == nil {
		v.doubt(DoubtOptions)
	}
	if chosen != nil && !v.Never {
		v.Reservations = chosen.reservationsMet(s.Reservations)
		if v.HardwareFree == Some(false) {
			v.Holders = s.holders(chosen, v.FreedBy)
		}
	}
	return v
}

// eachWay gives the request for each of the partitions and QOS that the job lists.
func (j *Job) eachWay(want Want) (ways []Want) {
	for want.Partition = range strings.SplitSeq(j.Partition, ",") {
		for want.QOS = range strings.SplitSeq(j.QOS, ",") {
			ways = append(ways, want)
		}
	}
	return ways
}

func (v *Verdict) leadWith(named *Limit) {
	for i := 0; named != nil && i < len(v.OtherLimits) && *named != v.Limit.Kind; i++ {
		if *named == v.OtherLimits[i].Kind {
			*v.Limit, v.OtherLimits[i] = v.OtherLimits[i], *v.Limit
		}
	}
}

// SizeAtStart is a waiting job's size with the CPUs that come with its GPUs. Slurm notes DefCpuPerGPU in the record as if
// it were --cpus-per-gpu, but counts those CPUs only once the job starts.
func (j *Job) SizeAtStart() JobSize {
	size := j.Size
	if j.Asks == nil || size.TotalGPUs()*j.Asks.CPUsPerGPU <= size.CPUs {
		return size
	}
	size.CPUs = size.TotalGPUs() * j.Asks.CPUsPerGPU
	if j.Asks.Memory.PerCPU > 0 {
		size.Memory = Some(j.Asks.Memory.PerCPU * MiB(size.CPUs))
	}
	return size
}

// want is the request that the job would make if it were submitted now, and whether that says all that it needs.
func (j *Job) want() (want Want, whole bool) {
	if j.Asks != nil {
		want = *j.Asks
	}
	want.Account, want.Reservation = j.Account, j.Reservation
	licenses, plainLicenses := ParseLicenses(j.Licenses)
	want.Licenses = licenses
	want.Time, want.Exclusive = j.TimeLimit.Value, j.Exclusive
	// A list that does not expand names no node.
	want.RequiredNodes, _ = ExpandHostlist(j.RequiredNodes)
	want.ExcludedNodes, _ = ExpandHostlist(j.ExcludedNodes)
	plainFeatures := !strings.ContainsAny(j.Features, "|[(*")
	if plainFeatures {
		want.Features = strings.FieldsFunc(j.Features, func(r rune) bool { return r == '&' || r == ',' })
	}
	return want, j.Asks != nil && plainFeatures && plainLicenses && j.ID.Form != HetComponent
}

// admits reports whether the job is sure to be let in. Slurm lets a job list partitions that it may not use.
func (p *pool) admits(job *Job) bool {
	return job.Partition == p.Name || !p.closed && !slices.Contains(p.DenyAccounts, job.Account) && !slices.Contains(p.DenyQOS, job.QOS)
}

// metBy is the pool without the plans that the job passes: its own, and those of jobs behind it.
func (p *pool) metBy(job *Job, queue *Queue) *pool {
	passed := func(c claim) bool {
		planned := queue.Seen(c.Job)
		return planned != nil && (planned.ID == job.ID || c.tier <= p.PriorityTier && CompareWaiting(job, planned) < 0)
	}
	meet := func(rooms []room) []room {
		rooms = slices.Clone(rooms)
		for i := range rooms {
			rooms[i].claims = without(rooms[i].claims, passed)
		}
		return rooms
	}
	met, rooms := *p, meet(p.rooms())
	present := groupRooms(rooms)
	met.rooms, met.present = func() []room { return rooms }, func() grouping { return present }
	met.atBest = func() grouping { return groupRooms(meet(p.bestRooms())) }
	return &met
}

// reservationsMet picks those that take nodes which suit the ask before its time would be up.
func (a *ask) reservationsMet(all []Reservation) []*Reservation {
	suits := map[string]bool{}
	for r := range a.try(a.pool.emptied()).candidates() {
		suits[r.node.Name] = true
	}
	return slices.DeleteFunc(unended(all, a.now), func(r *Reservation) bool {
		return r.Name == a.want.Reservation || r.Start.Sub(a.now) >= time.Duration(a.minutes)*time.Minute ||
			!slices.ContainsFunc(r.Nodes, func(name string) bool { return suits[name] })
	})
}
