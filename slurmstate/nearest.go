package slurmstate

import (
	"cmp"
	"slices"
	"time"
)

// maxConcessions bounds how often a request is cut down in search of one that fits.
const maxConcessions = 6

// nearest gives up what is short, or over a limit, one thing at a time until the request fits. It returns nil if it
// never does. closest is the ask that has the shortage.
func (s *Snapshot) nearest(st *Standing, want Want, short Shortage, closest *ask, now time.Time) *Want {
	want.Unjudged = nil
	for range maxConcessions {
		if !want.giveWay(closest, short) {
			return nil
		}
		next := want // the asks keep it
		asks := s.asks(st, &next, now)
		if firstAllowed(asks) != nil {
			return s.withinLimits(st, next, asks, now)
		}
		want, short, closest = next, Shortage{Lack: LacksPartition}, nil
		for i := range asks {
			a := &asks[i]
			if a.hasRoom() {
				short, closest = Shortage{}, a
				break
			}
			if next := a.lacksNow(); next.Lack != PartitionNotUp && compareCloseness(next, short) > 0 {
				short, closest = next, a
			}
		}
	}
	return nil
}

// mayBeOver are the doubts that a request is within a limit that is known. No such request is suggested.
const mayBeOver = DoubtLimitUse | DoubtPlacement | DoubtQOS

// withinLimits shortens a request that has room until it is sure to be within its limits, as the controller counts
// minutes late. It returns nil if no length is.
func (s *Snapshot) withinLimits(st *Standing, want Want, asks []ask, now time.Time) *Want {
	for try := 0; ; try++ {
		a, doubts := surestFit(asks)
		switch {
		case a == nil:
			return nil
		case doubts&mayBeOver == 0:
			return &want
		case a.minutes <= 1 || try == 3*maxConcessions || !slices.ContainsFunc(a.terms.rules, func(r rule) bool { return r.kind.Measure != "" || r.kind.IsBudget() }):
			return nil
		}
		minutes := a.minutes * 9 / 10
		if try >= maxConcessions {
			minutes = a.minutes / 2
		}
		want.Time = roundedWindow(time.Duration(minutes) * time.Minute)
		asks = s.asks(st, &want, now)
	}
}

// giveWay yields to a limit that stops the ask or, failing that, to the shortage.
func (w *Want) giveWay(a *ask, short Shortage) bool {
	if a == nil {
		return w.concede(short)
	}
	if r := a.ruling(); len(r.failures) > 0 {
		if trimmed := *w; trimmed.trim(a, r.failures[0]) {
			*w = trimmed
			return true
		}
	}
	return short.Lack != LacksNothing && w.concede(short) && (w.GPUType != "" || a.want.GPUType == "" || !a.limitsType())
}

// SpreadOut lets a request that left the number of nodes open have several.
func (s *Snapshot) SpreadOut(want Want) (_ Want, divisible bool) {
	divisible = want.GPUs > 1 || want.GPUs == 0 && want.CPUs > 1
	if !divisible || want.Spreads() || want.Nodes+want.TasksPerNode+len(want.RequiredNodes) > 0 || !s.Counting(want.GPUType).CountsGPUs() {
		return want, false
	}
	want.TotalGPUs, want.GPUs, want.Unjudged = want.GPUs, 0, nil
	want.SpreadCPUs()
	return want, true
}

// spread is SpreadOut where there is room for that, and otherwise nil.
func (s *Snapshot) spread(st *Standing, want Want, now time.Time) *Want {
	want, divisible := s.SpreadOut(want)
	if !divisible {
		return nil
	}
	if a, doubts := surestFit(s.asks(st, &want, now)); a == nil || doubts&mayBeOver != 0 {
		return nil
	}
	return &want
}

// switched tries the asker's other accounts and QOS, those that change least first.
func (s *Snapshot) switched(st *Standing, want Want, now time.Time) *Want {
	want.Unjudged = nil
	tried := map[termsKey]bool{{Account: want.Account, QOS: want.QOS}: true}
	sameAccount := st.choices(&Want{Account: cmp.Or(want.Account, st.defaultAccount())})
	for _, choice := range slices.Concat(sameAccount, st.choices(&Want{QOS: want.QOS}), st.choices(&Want{})) {
		if want.Account == "" && choice.Account == st.defaultAccount() {
			choice.Account = ""
		}
		if tried[choice] {
			continue
		}
		tried[choice] = true
		other := want
		other.Account, other.QOS = choice.Account, choice.QOS
		if a, doubts := surestFit(s.asks(st, &other, now)); a != nil && doubts&LimitDoubts&^DoubtSubmitFilter == 0 {
			return &other
		}
	}
	return nil
}

// lacksNow says what an ask that does not fit is short of, in the figures of the moment.
func (a *ask) lacksNow() Shortage {
	if ideal := a.try(a.pool.emptied()); !ideal.fits() && ideal.shortage().Lack <= LacksNodes {
		return ideal.shortage()
	}
	if t := a.try(a.pool.present()); !t.fits() && a.pool.up() {
		return t.shortage()
	}
	return a.overLimit()
}

// concede cuts the request down to what there is or, where there is nothing, lets it go elsewhere. It reports whether
// it found anything to give up.
func (w *Want) concede(short Shortage) bool {
	if short.Have > 0 && w.shrink(short) {
		return true
	}
	switch {
	case short.Lack == LacksKnowledge:
		return false
	case short.Lack == LacksIdleNodes && w.Exclusive:
		w.Exclusive = false
	case len(w.RequiredNodes) > 1:
		w.Nodes, w.RequiredNodes = max(w.Nodes, len(w.RequiredNodes)), nil
	case len(w.RequiredNodes) == 1:
		w.RequiredNodes = nil
	case short.Suiting > 0 && w.Nodes > 1:
		w.Nodes = short.Suiting
	case short.Lack > LacksGPUs && w.GPUs > 1: // the nodes that have so many are of no use
		w.shrinkGPUs(w.GPUs - 1)
	case w.Partition != "":
		w.Partition = ""
	case w.Nodes > 1:
		w.Nodes /= 2
	case len(w.Features) > 0:
		w.Features = nil
	case w.GPUType != "":
		w.GPUType, w.Filter.OrTypes = "", nil
	default:
		return false
	}
	return true
}

func (w *Want) shrink(short Shortage) bool {
	have := short.Have
	switch lack := short.Lack; {
	case lack == LacksGPUs && short.InAll:
		w.TotalGPUs = have
	case lack == LacksGPUs:
		w.shrinkGPUs(have)
	case short.ByGPUs:
		w.CPUsPerGPU, w.CPUsPerTask = 0, 1
	case lack == LacksCPUs && short.InAll:
		w.Tasks = max(1, w.Tasks*have/short.Need)
	case lack == LacksCPUs && w.Exclusive:
		w.Exclusive = false
	case lack == LacksCPUs && w.Tasks > 0:
		w.CPUs, w.CPUsPerGPU, w.CPUsPerTask = 0, 0, min(have, max(1, w.CPUsPerTask))
	case lack == LacksCPUs && w.TasksPerNode > 1:
		perTask := min(have, max(1, w.taskCPUs()))
		if w.usesGPUs() && w.taskCPUs() == 0 { // the GPUs brought too many, so the tasks share what there is
			perTask = max(1, have/w.TasksPerNode)
		}
		w.setTasksPerNode(min(w.TasksPerNode, have/perTask), perTask)
		w.CPUsPerGPU = 0
	case lack == LacksCPUs && w.CPUs != have:
		w.CPUs, w.CPUsPerGPU, w.CPUsPerTask = have, 0, 0
	case lack == LacksMemory || lack == OverMaxMemory:
		w.shrinkMemory(MiB(have))
	case lack == LacksTime || lack == OverMaxTime:
		w.Time = roundedWindow(time.Duration(have) * time.Minute)
	case lack != LacksCPUs && lack != LacksKnowledge && len(w.RequiredNodes) == 0:
		w.Nodes = have
	default:
		return false
	}
	return true
}

// shrinkGPUs drops tasks with their GPUs, where each task has as many as the next.
func (w *Want) shrinkGPUs(have int) {
	if tasks := w.TasksPerNode; tasks > 1 && w.GPUs%tasks == 0 {
		perTask := min(have, w.GPUs/tasks)
		w.setTasksPerNode(have/perTask, w.taskCPUs())
		have = have / perTask * perTask
	}
	w.GPUs = have
}

func (w *Want) setTasksPerNode(tasks, cpusPerTask int) {
	w.TasksPerNode, w.CPUs = tasks, tasks*cpusPerTask
	if tasks == 1 {
		w.TasksPerNode = 0
	}
}

func (w *Want) shrinkMemory(have MiB) {
	const gib = 1024
	w.AllMemory = false
	if have > 4*gib {
		have = have / gib * gib
	}
	// Where --mem has been tried and was not enough, DefMemPerGPU is in the way.
	if w.GPUs > 0 && (w.Memory.PerGPU > 0 || w.Memory.PerNode > 0 && w.Memory.PerNode <= have) {
		w.Memory = Memory{PerGPU: max(1, have/MiB(w.GPUs))}
	} else {
		w.Memory = Memory{PerNode: have}
	}
}

// roundedWindow rounds down, so that the suggestion still holds when it has been read.
func roundedWindow(d time.Duration) time.Duration {
	const quarter = 15 * time.Minute
	if d > quarter {
		return d.Truncate(quarter)
	}
	return d
}
