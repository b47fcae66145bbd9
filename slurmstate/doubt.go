package slurmstate

import (
	"cmp"
	"slices"
	"strings"
)

// Doubts is a set of things that bear on a request and cannot be judged. Any of them leaves a Verdict's Fits unknown.
type Doubts uint32

// The doubts. The first group leaves open whether there is room, and the second whether Slurm would hand it out.
const (
	// DoubtUse: the output does not say which GPUs or how much memory is in use.
	DoubtUse Doubts = 1 << iota
	// DoubtSharedCores: OverSubscribe may let the job onto cores that others hold, or keep it off their node.
	DoubtSharedCores
	// DoubtGPUCores: the idle cores may or may not be those that RestrictedCoresPerGPU keeps.
	DoubtGPUCores
	// DoubtSockets: it turns on how Slurm counts sockets. For several tasks under CR_Socket, that is so even with room.
	DoubtSockets
	// DoubtReservedGPUs: a reservation has some of the node's GPUs, and it is not known which.
	DoubtReservedGPUs
	// DoubtLabel: the node takes only jobs with one MCS label.
	DoubtLabel
	// DoubtInactiveFeature: the node must be rebooted to have a feature.
	DoubtInactiveFeature

	// DoubtAccess: the partition may be only for root or for reservations.
	DoubtAccess
	// DoubtLimits: a live cluster's partitions could not be read, or may not be shown.
	DoubtLimits
	// DoubtSubmitHost: the partition takes jobs only from its AllocNodes.
	DoubtSubmitHost
	// DoubtReservations: there may be reservations that were not read.
	DoubtReservations
	// DoubtHiddenPlan: the node is planned for a job that PrivateData hides.
	DoubtHiddenPlan
	// DoubtTopology: the network's layout decides which nodes a job can have together, or alone.
	DoubtTopology
	// DoubtBinding: GPUs are given only with the cores that they are bound to.
	DoubtBinding
	// DoubtQueue: without backfill, no job passes one that waits.
	DoubtQueue
	// DoubtPacking: only some sets of nodes have both the GPUs and the CPUs. Slurm was seen to find such a set, and to miss it.
	DoubtPacking
	// DoubtGPUMemory: the room is on GPUs that may have less memory than is wanted.
	DoubtGPUMemory
	// DoubtOptions: the request has Unjudged parts.
	DoubtOptions

	// DoubtAskerLimits: limits are enforced and not all are known. The Standing's State says why; if that is LimitsKnown,
	// a QOS, the accounts above the asker's or their default account could not be read.
	DoubtAskerLimits
	// DoubtQOS: it turns on which QOS the asker has, or on a QOS's flags, which only slurmdbd tells.
	DoubtQOS
	// DoubtSubmitFilter: a job_submit plugin may change or refuse the job.
	DoubtSubmitFilter
	// DoubtPlacement: whether the job is within a limit turns on which nodes Slurm picks.
	DoubtPlacement
	// DoubtLimitUse: it turns on use that is hidden, or on minutes that the controller counts late.
	DoubtLimitUse
	// DoubtUnchecked: the request names an account or a QOS, and it is not known whether Slurm heeds those.
	DoubtUnchecked
	// DoubtAdmission: the reservation may not be open to the asker.
	DoubtAdmission
	// DoubtLicenses: they were not read, or those that are left are reserved, perhaps for this job.
	DoubtLicenses

	// LimitDoubts are those that leave HardwareFree known.
	LimitDoubts = DoubtAskerLimits | DoubtQOS | DoubtSubmitFilter | DoubtPlacement | DoubtLimitUse | DoubtUnchecked |
		DoubtAdmission | DoubtLicenses
)

// either picks a figure that is known only within bounds: the one that is sure to hold or, for a room that is measured
// at its best, the other.
func (r *room) either(doubt Doubts, sure, best int) int {
	if sure != best {
		r.doubts |= doubt
	}
	if r.atBest {
		return best
	}
	return sure
}

// suspects is either for a drawback that the room may have.
func (r *room) suspects(doubt Doubts) bool {
	r.doubts |= doubt
	return !r.atBest
}

// roomDoubts says why an ask that is not sure to find room might. It is empty if it cannot.
func (a *ask) roomDoubts() (doubts Doubts) {
	if !a.pool.inDoubt() || a.overLimit().Lack != LacksNothing {
		return 0
	}
	best := a.try(a.pool.atBest())
	if !best.fits() || !a.try(a.pool.emptied()).fits() {
		return 0
	}
	for i := range best.groups {
		if best.outcomes[i].shortage.Lack == LacksNothing {
			doubts |= best.groups[i].doubts
		}
	}
	return doubts
}

// startDoubts says why an ask that finds room might not start all the same.
func (a *ask) startDoubts() Doubts {
	p := a.pool
	doubts := p.doubts()
	if a.want.Partition != "" { // whoever names a partition knows that it is theirs to use
		doubts &^= DoubtAccess
	}
	if a.submitted {
		doubts &^= DoubtSubmitHost | DoubtQueue
	}
	if !a.want.Spreads() && a.want.TasksPerNode <= 1 {
		doubts &^= DoubtSockets
	}
	if a.gpus == 0 {
		doubts &^= DoubtBinding
	}
	if doubts&DoubtTopology != 0 && !p.ExclusiveTopology {
		t := a.try(p.present())
		if nodes, _ := t.gather(&t.tally); nodes == 1 {
			doubts &^= DoubtTopology
		}
	}
	if a.total.tasks > 0 && a.total.gpus > 0 {
		if _, sum := a.gatherMix(&a.try(p.present()).tally, a.maxNodes); sum.tasks < a.total.tasks {
			doubts |= DoubtPacking
		}
	}
	if doubts&DoubtHiddenPlan != 0 {
		wary := *a
		wary.shunsHiddenPlans = true
		if wary.fitsNow() {
			doubts &^= DoubtHiddenPlan
		}
	}
	return doubts
}

// poolDoubts gathers those that any job in the pool may meet, whatever room there is.
func (s *Snapshot) poolDoubts(p *pool) (doubts Doubts) {
	add := func(doubt Doubts, holds bool) {
		if holds {
			doubts |= doubt
		}
	}
	vouchedFor := containsFold(s.Site.OpenPartitions, p.Name)
	add(DoubtAccess, p.AccessUnknown && !vouchedFor && !s.holdsOrdinaryJob(p.Name))
	add(DoubtLimits, s.Live && !p.described)
	add(DoubtSubmitHost, p.SubmitHosts != "" && !vouchedFor)
	add(DoubtReservations, s.ReservationsHidden || s.Live && !s.HasReservations || slices.ContainsFunc(s.Skipped, func(skip Skip) bool {
		return skip.Kind == SkippedReservation
	}))
	add(DoubtTopology, p.ExclusiveTopology || p.Topology != "" || s.Settings != nil && s.Settings.Topology != "")
	// Slurm was seen to give several tasks more sockets than they fill, and to refuse some that would fit.
	add(DoubtSockets, holdsWord(p.SelectParameters, "SOCKET") || len(p.SelectParameters) == 0 && s.selects("CR_SOCKET"))
	add(DoubtBinding, s.selects("ENFORCE_BINDING"))
	inStrictOrder := s.Settings != nil && strings.HasSuffix(s.Settings.Scheduler, "builtin")
	rivals := map[string]bool{p.Name: true}
	rooms := p.rooms()
	for i := range rooms {
		add(DoubtHiddenPlan, rooms[i].hiddenPlan)
		add(DoubtTopology, rooms[i].node.Topology != "")
		for j := 0; inStrictOrder && j < len(rooms[i].node.Partitions); j++ {
			rivals[rooms[i].node.Partitions[j]] = true
		}
	}
	add(DoubtQueue, inStrictOrder && slices.ContainsFunc(s.Demand(), func(d Demand) bool {
		return d.Ready && slices.ContainsFunc(d.Partitions, func(name string) bool { return rivals[name] })
	}))
	return doubts
}

// holdsOrdinaryJob reports whether a job shows that the partition is neither RootOnly nor ReqResv. One that lists
// several partitions need not be let into each.
func (s *Snapshot) holdsOrdinaryJob(partition string) bool {
	jobs := cmp.Or(s.Queue.real, s.Queue).Jobs // masked ones have lost their owners
	for i := range jobs {
		job := &jobs[i]
		if job.Partition == partition && job.Reservation == "" && job.User != "" && job.User != "root" &&
			(s.Settings == nil || job.User != s.Settings.SlurmUser) {
			return true
		}
	}
	return false
}
