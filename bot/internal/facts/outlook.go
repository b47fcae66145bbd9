package facts

import (
	"cmp"
	"slices"
	"time"

	"slurmbot/slurmstate"
)

// Outlook is when one way of submitting a job would start: by what is known and, beyond that, by what is forecast.
type Outlook struct {
	slurmstate.Prospect
	// Forecast's Within is 0 for what has room now, and otherwise rounded up.
	Forecast
	// NotBefore is when a known obstacle ends: the job's begin time, HeldUntil, or else Reservation.
	NotBefore   time.Time
	Reservation *slurmstate.Reservation
}

// Outlook gives the first of the prospects that has a forecast or, if none has, the first. It is nil if all are barred
// for a time that nobody knows.
func (c Cluster) Outlook(prospects []slurmstate.Prospect, now time.Time) (found *Outlook) {
	for _, p := range prospects {
		o := c.outlookOf(p, now)
		if o != nil && o.Gap == "" {
			return o
		}
		found = cmp.Or(found, o)
	}
	return found
}

// Soonest is Outlook for a job that starts in whichever way comes first.
func (c Cluster) Soonest(prospects []slurmstate.Prospect, now time.Time) (found *Outlook) {
	for _, p := range prospects {
		if o := c.outlookOf(p, now); found == nil || o != nil && o.Gap == "" && (found.Gap != "" || o.Within < found.Within) {
			found = o
		}
	}
	return found
}

func (c Cluster) outlookOf(p slurmstate.Prospect, now time.Time) *Outlook {
	o, now := &Outlook{Prospect: p}, c.Snapshot.AsOf(now)
	if p.HasRoom {
		return o
	}
	waitFrom := func(free time.Time) Forecast {
		job := asSaid(&p)
		job.Eligible = free
		return c.Forecaster().Wait(&job, now)
	}
	free, reservation := p.ClearFrom(slices.MaxFunc([]time.Time{now, p.Job.Eligible, p.HeldUntil}, time.Time.Compare))
	if free.IsZero() {
		return nil
	}
	o.Forecast = waitFrom(p.Job.Eligible)
	if free.After(now) {
		o.NotBefore, o.Reservation, o.Within = free, reservation, max(o.Within, waitFrom(free).Within)
	}
	if o.Gap != "" {
		return o
	}
	// By then it may be too late to run before a reservation.
	o.Within = RoundedUp(o.Within)
	switch later, reservation := p.ClearFrom(now.Add(o.Within)); {
	case later.IsZero():
		return nil
	case reservation != nil:
		o.Within, o.Reservation = RoundedUp(waitFrom(later).Within), reservation
	}
	return o
}

// asSaid leaves out of a request's job the CPUs and memory that are only Slurm's defaults.
func asSaid(p *slurmstate.Prospect) slurmstate.Job {
	job, want := p.Job, &p.Want
	if job.ID != (slurmstate.JobID{}) {
		return job
	}
	if want.CPUs+want.CPUsPerTask+want.CPUsPerGPU+want.Tasks == 0 && !want.Exclusive && job.Size.TotalGPUs() > 0 {
		job.Size.CPUs = 0
	}
	if want.Memory == (slurmstate.Memory{}) && !want.AllMemory {
		job.Size.Memory = slurmstate.Optional[slurmstate.MiB]{}
	}
	return job
}

// RoundedUp gives a wait no more digits than a forecast is good for.
func RoundedUp(wait time.Duration) time.Duration {
	step := time.Minute
	for _, coarser := range []time.Duration{5 * time.Minute, 30 * time.Minute, time.Hour, 6 * time.Hour} {
		if wait > 4*coarser {
			step = coarser
		}
	}
	return max(step, (wait + step - 1).Truncate(step))
}

const (
	mostSooner = 3
	// leastGain is the time that a change must save, besides a third of the wait.
	leastGain = 5 * time.Minute
)

// Sooner lists requests that the standing allows and that would start well before the outlook, the soonest first. It
// takes one of the extra requests, and one of each kind of variation.
func (c Cluster) Sooner(st *slurmstate.Standing, o *Outlook, now time.Time, extra ...slurmstate.Want) (sooner []*Outlook) {
	for _, kind := range append([][]slurmstate.Want{extra}, o.Variations()...) {
		var best *Outlook
		for _, want := range kind {
			prospects := slices.DeleteFunc(c.Snapshot.Prospects(st, want, now), func(p slurmstate.Prospect) bool {
				return p.MayBeOverLimit || slices.Equal(p.SbatchArgs, o.SbatchArgs) ||
					slices.ContainsFunc(sooner, func(taken *Outlook) bool { return taken.outdoes(&p) })
			})
			if other := c.Soonest(prospects, now); other.wellBefore(cmp.Or(best, o)) {
				best = other
			}
		}
		if best != nil {
			sooner = append(sooner, best)
		}
	}
	slices.SortStableFunc(sooner, func(a, b *Outlook) int { return cmp.Compare(a.Within, b.Within) })
	return sooner[:min(len(sooner), mostSooner)]
}

// outdoes reports whether the prospect is the same, or only asks for less of what can be had now.
func (o *Outlook) outdoes(p *slurmstate.Prospect) bool {
	own, other := &o.Job, &p.Job
	return slices.Equal(p.SbatchArgs, o.SbatchArgs) || o.HasRoom && own.Partition == other.Partition && cmp.Or(o.Want.GPUType, p.Want.GPUType) == p.Want.GPUType &&
		own.Size.TotalGPUs() >= other.Size.TotalGPUs() && own.Size.Nodes <= other.Size.Nodes && own.TimeLimit.Value >= other.TimeLimit.Value
}

func (o *Outlook) wellBefore(other *Outlook) bool {
	if o == nil || o.Gap != "" {
		return false
	}
	return o.HasRoom && !other.HasRoom || other.Within-o.Within >= max(leastGain, other.Within/3)
}
