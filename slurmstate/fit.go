package slurmstate

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
	"time"
)

// Verdict says whether a request could start now. It knows nothing of the asker's priority.
type Verdict struct {
	// Fits is unknown if there are Doubts. The other fields then speak of the part that could be judged.
	Fits   Optional[bool]
	Doubts Doubts
	// HardwareFree is what Fits would be if nothing but the nodes and the partition mattered.
	HardwareFree Optional[bool]
	// Account and QOS are those that were judged, where the asker's limits are known.
	Account, QOS string
	// Bar or Limit stops the job, whatever room there is. Limit is the one that Slurm would name, of those that do.
	// Nodes, Shortage, Never and FreedBy speak of the hardware alone.
	Bar         *Bar
	Limit       *Breach
	OtherLimits []Breach
	// Partition is where it fits, or else where it comes closest.
	Partition string
	// GPUType is the type that the options would name there, if any.
	GPUType string
	// OnlyUnsized is set where the verdict is on GPUs of unknown size, as none that is known to be large enough could ever serve.
	OnlyUnsized bool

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
	// Earmarked is set if Slurm plans to give that room to a waiting job. Only Fit gives it, and Closest.
	Earmarked bool
	Closest   *Closest
	// Holders are the jobs whose end frees the room. Reservations are those, in order of start, that take nodes it could
	// use during its time. Only FitJob gives them.
	Holders      []Holder
	Reservations []*Reservation
	// MayPreempt is set if the partition's jobs displace others, so that this one might start regardless.
	MayPreempt bool
	// Nearest is a like request that fits now, if there is one.
	Nearest *Want
	// Spread is the same request over any number of nodes, if it was for one node and there is room for that.
	Spread *Want
	// Switch is the same request under another account or QOS, if it is stopped and that would start now.
	Switch *Want
}

// Fits gives the Verdict's Fits alone, at a fraction of the cost of explaining a no.
func (s *Snapshot) Fits(want Want, now time.Time) Optional[bool] {
	room, doubts := s.HasRoom(want, now)
	return KnownIf(room.Value && doubts == 0, room.Known && doubts == 0)
}

// HasRoom reports whether the resources are there. If they are, doubts says why Slurm might not hand them out.
// GPUs of unknown size are no room for a request that names a size, but only a doubt.
func (s *Snapshot) HasRoom(want Want, now time.Time) (room Optional[bool], doubts Doubts) {
	return s.HasRoomFor(&Standing{}, want, now)
}

// HasRoomFor is HasRoom for one asker, for whom there is none while a limit or a Bar stops the job.
func (s *Snapshot) HasRoomFor(st *Standing, want Want, now time.Time) (room Optional[bool], doubts Doubts) {
	if len(want.Unjudged) > 0 || len(s.Nodes) == 0 {
		return Optional[bool]{}, 0
	}
	asks := s.asks(st, &want, now)
	if a, doubts := surestFit(asks); a != nil {
		return Some(true), doubts
	}
	for i := range asks {
		if doubts := asks[i].roomDoubts(); doubts != 0 && !asks[i].stopped() {
			return Optional[bool]{}, doubts
		}
	}
	if firstAllowed(s.unsizedAsks(st, &want, now)) != nil {
		return Some(false), DoubtGPUMemory
	}
	return Some(false), 0
}

// Fit judges a request as Slurm would, in the partition that it names or else in each one that this bot's users may
// use. Saved output is judged as of the time when it was saved.
func (s *Snapshot) Fit(want Want, now time.Time) Verdict { return s.FitFor(&Standing{}, want, now) }

// FitFor is Fit under one asker's limits, and in the partitions that they may use.
func (s *Snapshot) FitFor(st *Standing, want Want, now time.Time) Verdict {
	counted := s.meeting(&want)
	v, chosen := counted.judge(s.asks(st, &want, now))
	if v.Shortage.Lack != LacksNothing && want.Filter.GPUMemory > 0 {
		if other, a := counted.judge(s.unsizedAsks(st, &want, now)); other.Shortage.Lack == LacksNothing || v.Never && !other.Never {
			other.OnlyUnsized = v.Never
			v, chosen = other, a
			if v.Shortage.Lack == LacksNothing {
				v.doubt(DoubtGPUMemory)
			}
		}
	}
	if chosen != nil {
		v.GPUType = chosen.gpuOption
	}
	if v.Shortage.Lack != LacksNothing || v.Limit != nil {
		v.Nearest = s.nearest(st, want, v.Shortage, chosen, now)
	}
	if v.Shortage.Lack != LacksNothing {
		v.Spread = s.spread(st, want, now)
		if chosen != nil && !v.Never {
			v.explain(chosen)
		}
	}
	if v.Stopped() {
		v.Switch = s.switched(st, want, now)
	}
	if len(want.Unjudged) > 0 {
		v.doubt(DoubtOptions)
	}
	return v
}

func (v *Verdict) doubt(doubts Doubts) {
	v.Doubts |= doubts
	if v.Doubts != 0 {
		v.Fits = Optional[bool]{}
	}
	if v.Doubts&^LimitDoubts != 0 {
		v.HardwareFree = Optional[bool]{}
	}
}

// judge picks the first ask that fits or else the one that comes closest, if there is any, and gives the verdict on it.
func (s *Snapshot) judge(asks []ask) (Verdict, *ask) {
	if a, doubts := surestFit(asks); a != nil {
		v := a.try(a.pool.present()).placed()
		v.apply(a, ruling{})
		v.doubt(doubts)
		return v, a
	}
	v, closest := s.refuse(asks)
	if len(s.Nodes) == 0 {
		v.Fits, v.HardwareFree = Optional[bool]{}, Optional[bool]{}
	}
	return v, closest
}

// plainAsks lists the ways to submit a request with no Filter: to each partition, for each type of GPU that its word could mean.
func (s *Snapshot) plainAsks(st *Standing, want *Want, now time.Time) []ask {
	s = s.meeting(want)
	v, now := s.surveyed(), s.AsOf(now)
	if want.GPUType != "" && !want.usesGPUs() {
		want.GPUs = 1
	}
	want.Features, want.Licenses = s.spellFeatures(want.Features), s.spellLicenses(want.Licenses)
	// A feature, or a resource's own name, stands for any type.
	if feature := s.lens.feature; feature != "" || strings.EqualFold(want.GPUType, s.gresName()) {
		anyType := *want
		anyType.GPUType, want = "", &anyType
		if feature != "" && !slices.Contains(want.Features, feature) {
			want.Features = append(want.Features, feature)
		}
	}
	choices, named := s.gpuChoices(want), v.pool(want.Partition)
	unlicensed, doubts := s.licenseBar(want, now)
	if want.Account+want.QOS != "" && st.State == LimitsNotEnforced && (s.Settings == nil || s.enforces("associations")) {
		doubts |= DoubtUnchecked
	}
	var asks []ask
	for _, p := range v.pools {
		if want.Partition == "" && !st.isOpen(p, want) || want.Partition != "" && p != named {
			continue
		}
		a := s.newAsk(st, want, p, now)
		a.bar, a.doubts = s.entry(&a)
		if a.doubts |= doubts; a.bar == nil || a.bar.WaitingHelps() {
			a.bar = cmp.Or(unlicensed, a.bar)
		}
		for _, types := range choices {
			option := ""
			if len(types) == 1 && (want.GPUType != "" || len(choices) > 1 || slices.ContainsFunc(s.gpuTypes, IsMIG)) {
				option = types[0]
			}
			asks = append(asks, s.naming(a, types, option))
		}
	}
	// A partition that bars the asker is no choice, unless all do.
	if barred := func(a ask) bool { return a.terms.bar != nil }; slices.ContainsFunc(asks, func(a ask) bool { return !barred(a) }) {
		return slices.DeleteFunc(asks, barred)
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

func (a *ask) hasRoom() bool { return a.overLimit().Lack == LacksNothing && a.fitsNow() }

func (a *ask) stopped() bool {
	r := a.ruling()
	return r.stops()
}

// firstAllowed returns the first ask that has room and that nothing is sure to stop, or nil.
func firstAllowed(asks []ask) *ask {
	for i := range asks {
		if a := &asks[i]; a.hasRoom() && !a.stopped() {
			return a
		}
	}
	return nil
}

// surestFit returns the first ask that is sure to start or, failing that, the one with room and the fewest doubts.
func surestFit(asks []ask) (best *ask, doubts Doubts) {
	for i := range asks {
		a := &asks[i]
		if !a.hasRoom() {
			continue
		}
		r := a.ruling()
		if r.stops() {
			continue
		}
		if own := a.startDoubts() | r.doubts; best == nil || bits.OnesCount32(uint32(own)) < bits.OnesCount32(uint32(doubts)) {
			best, doubts = a, own
		}
		if doubts == 0 {
			break
		}
	}
	return best, doubts
}

func (t *trial) placed() Verdict {
	v := Verdict{Fits: Some(true), HardwareFree: Some(true), Partition: t.pool.Name, SbatchArgs: t.sbatchArgs()}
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
	best = Verdict{Fits: Some(false), HardwareFree: Some(false), Never: true, Shortage: Shortage{Lack: LacksPartition}}
	for i := range asks {
		a := &asks[i]
		v := Verdict{Fits: Some(false), HardwareFree: Some(false), Partition: a.pool.Name}
		if ideal := a.try(a.pool.emptied()); !ideal.fits() {
			v.Never, v.Shortage = true, ideal.shortage()
		} else if v.Shortage = a.overLimit(); v.Shortage.Lack != LacksNothing {
			v.Never = v.Shortage.Lack != PartitionNotUp
		} else if t := a.try(a.pool.present()); t.fits() {
			v = t.placed()
			v.doubt(a.startDoubts())
		} else {
			v.Shortage = t.shortage()
			v.doubt(a.roomDoubts())
			if v.Doubts != 0 {
				v.Shortage = Shortage{Lack: LacksKnowledge}
			} else if v.Shortage.Lack == LacksKnowledge {
				v.Shortage = a.try(a.pool.atBest()).shortage()
			}
			v.FreedBy, v.MayPreempt = t.freedBy(false), len(s.preemptedBy(a.pool)) > 0
		}
		v.apply(a, a.ruling())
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
	case v.Hopeless() != other.Hopeless():
		return other.Hopeless()
	case (v.Shortage.Lack == LacksNothing) != (other.Shortage.Lack == LacksNothing):
		return v.Shortage.Lack == LacksNothing
	case unknown != (other.Shortage.Lack == LacksKnowledge):
		return unknown
	case closed != (other.Shortage.Lack == PartitionNotUp):
		return !closed
	case !v.FreedBy.Equal(other.FreedBy):
		return other.FreedBy.IsZero() || !v.FreedBy.IsZero() && v.FreedBy.Before(other.FreedBy)
	}
	return compareCloseness(v.Shortage, other.Shortage) > 0
}
