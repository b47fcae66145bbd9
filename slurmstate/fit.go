package slurmstate

import (
	"cmp"
	"slices"
	"time"
)

// Verdict says whether the resources for a request are there now. It knows nothing of the asker's limits or priority.
type Verdict struct {
	// Fits is unknown if the request has Unjudged parts, or Slurm's output leaves it open. The other fields then speak
	// of the part that could be judged.
	Fits Optional[bool]
	// Partition is where it fits, or else where it comes closest.
	Partition string

	// SbatchArgs asks for it there, if it fits.
	SbatchArgs []string
	// Nodes lists those among which Slurm would choose, and NodeCount is how many of them the job needs.
	Nodes     []string
	NodeCount int
	// Boots is set if the job must wait for a node to be powered up.
	Boots bool

	// Shortage is what is missing: from the idle cluster if Never is set, and otherwise now.
	Shortage Shortage
	Never    bool
	// FreedBy is when running jobs will have freed enough, if each runs to its limit. It is zero if that is not known.
	FreedBy time.Time
	// Holders are the jobs whose end frees the room. Reservations are those, in order of start, that take nodes it could
	// use during its time. Only FitJob gives them.
	Holders      []Holder
	Reservations []*Reservation
	// MayPreempt is set if the partition's jobs displace others, so that this one might start regardless.
	MayPreempt bool
	// Nearest is a like request that fits now, if there is one.
	Nearest *Want
}

// Fits gives the Verdict's Fits alone, at a fraction of the cost of explaining a no.
func (s *Snapshot) Fits(want Want, now time.Time) Optional[bool] {
	if len(want.Unjudged) > 0 || len(s.Nodes) == 0 {
		return Optional[bool]{}
	}
	asks := s.asks(&want, now)
	if firstFit(asks) != nil {
		return Some(true)
	}
	if s.survey.inDoubt && slices.ContainsFunc(asks, func(a ask) bool { return a.inDoubt() }) {
		return Optional[bool]{}
	}
	return Some(false)
}

// inDoubt reports whether an ask that fails might succeed if more were known.
func (a *ask) inDoubt() bool {
	return a.overLimit().Lack == LacksNothing && a.try(a.pool.emptied()).fits() &&
		a.try(a.pool.present()).shortage().Lack == LacksKnowledge
}

// Fit judges a request as Slurm would, in the partition that it names or else in each one that this bot's users may
// use. Saved output is judged as of the time when it was saved.
func (s *Snapshot) Fit(want Want, now time.Time) Verdict {
	v, _ := s.judge(s.asks(&want, now))
	if v.Shortage.Lack != LacksNothing {
		v.Nearest = s.nearest(want, v.Shortage, now)
	}
	if len(want.Unjudged) > 0 {
		v.Fits = Optional[bool]{}
	}
	return v
}

// judge picks the first ask that fits or else the one that comes closest, if there is any, and gives the verdict on it.
func (s *Snapshot) judge(asks []ask) (Verdict, *ask) {
	if a := firstFit(asks); a != nil {
		return a.try(a.pool.present()).placed(), a
	}
	v, closest := s.refuse(asks)
	if v.Shortage.Lack == LacksKnowledge || len(s.Nodes) == 0 {
		v.Fits = Optional[bool]{}
	}
	return v, closest
}

// asks lists the ways to submit the request: to each partition, for each type of GPU that its word could mean.
func (s *Snapshot) asks(want *Want, now time.Time) []ask {
	v, now := s.surveyed(), s.AsOf(now)
	if want.GPUType != "" && !want.usesGPUs() {
		want.GPUs = 1
	}
	want.Features = s.spellFeatures(want.Features)
	choices, named := s.gpuChoices(want), v.pool(want.Partition)
	var asks []ask
	for _, p := range v.pools {
		if want.Partition == "" && p.closed || want.Partition != "" && p != named {
			continue
		}
		a := s.newAsk(want, p, now)
		for _, types := range choices {
			a.gpuTypes, a.gpuOption = types, ""
			if len(types) == 1 && (want.GPUType != "" || len(choices) > 1 || slices.ContainsFunc(s.gpuTypes, IsMIG)) {
				a.gpuOption = types[0]
			}
			asks = append(asks, a)
		}
	}
	return asks
}

// gpuChoices lists the sets of types from which one job could draw its GPUs. A job that names no type can mix them,
// but could also be handed a MIG slice, so where there are any it names a type.
func (s *Snapshot) gpuChoices(want *Want) [][]string {
	if !want.usesGPUs() || want.GPUType == "" && !slices.ContainsFunc(s.gpuTypes, IsMIG) {
		return [][]string{s.gpuTypes}
	}
	var choices [][]string
	for i, gpuType := range s.gpuTypes {
		if MatchGPUType(want.GPUType, gpuType) {
			choices = append(choices, s.gpuTypes[i:i+1])
		}
	}
	if len(choices) == 0 {
		return [][]string{nil}
	}
	return choices
}

func (s *Snapshot) spellFeatures(features []string) []string {
	spelt := slices.Clone(features)
	for i, typed := range features {
		spelt[i] = cmp.Or(s.Feature(typed), typed)
	}
	return spelt
}

// firstFit returns the first ask that fits, or nil.
func firstFit(asks []ask) *ask {
	for i := range asks {
		if a := &asks[i]; a.overLimit().Lack == LacksNothing && a.fitsNow() {
			return a
		}
	}
	return nil
}

func (t *trial) placed() Verdict {
	v := Verdict{Fits: Some(true), Partition: t.pool.Name, SbatchArgs: t.want.sbatchArgs(t.pool.Name, t.gpuOption, t.minNodes)}
	v.NodeCount, _ = t.gather(&t.tally)
	v.Nodes = make([]string, 0, t.tally.nodes)
	awake := 0
	for r := range t.candidates() {
		v.Nodes = append(v.Nodes, r.node.Name)
		if !r.boots {
			awake++
		}
	}
	v.Boots = awake < v.NodeCount
	return v
}

// refuse explains the ask that comes closest: one that could run some day before one that could not, and then the one
// whose resources come free first.
func (s *Snapshot) refuse(asks []ask) (best Verdict, closest *ask) {
	best = Verdict{Fits: Some(false), Never: true, Shortage: Shortage{Lack: LacksPartition}}
	for i := range asks {
		a := &asks[i]
		v := Verdict{Fits: Some(false), Partition: a.pool.Name}
		if ideal := a.try(a.pool.emptied()); !ideal.fits() {
			v.Never, v.Shortage = true, ideal.shortage()
		} else if v.Shortage = a.overLimit(); v.Shortage.Lack != LacksNothing {
			v.Never = v.Shortage.Lack != PartitionNotUp
		} else {
			t := a.try(a.pool.present())
			v.Shortage = t.shortage()
			v.FreedBy, v.MayPreempt = t.freedBy(), len(s.preemptedBy(a.pool)) > 0
		}
		if v.closerThan(&best) {
			best, closest = v, a
		}
	}
	return best, closest
}

func (v *Verdict) closerThan(other *Verdict) bool {
	unknown, closed := v.Shortage.Lack == LacksKnowledge, v.Shortage.Lack == PartitionNotUp
	switch {
	case v.Never != other.Never:
		return other.Never
	case unknown != (other.Shortage.Lack == LacksKnowledge):
		return unknown
	case closed != (other.Shortage.Lack == PartitionNotUp):
		return !closed
	case !v.FreedBy.Equal(other.FreedBy):
		return other.FreedBy.IsZero() || !v.FreedBy.IsZero() && v.FreedBy.Before(other.FreedBy)
	}
	return compareCloseness(v.Shortage, other.Shortage) > 0
}
