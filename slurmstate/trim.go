package slurmstate

import (
	"strings"
	"time"
)

// trim cuts the request down to what a limit leaves, and reports whether it found anything to change.
// The ask is the request as it was judged, with the defaults that apply.
func (w *Want) trim(a *ask, f failure) bool {
	r := f.rule
	// What the job may count as is the part of what it does count as that is left.
	part := func(n int) int { return int(float64(n) * float64(f.asked-f.excess) / float64(max(1, f.asked))) }
	lower := func(figure *int, from int) bool {
		*figure = part(from)
		return *figure > 0
	}
	isGPUs := strings.HasPrefix(string(r.TRES), "gres/")
	switch {
	case r.kind.Scope == Minimum || r.kind.IsBudget() && !a.terms.safe && !f.rejected || r.TRES == "" && !r.isOnTime():
		return false
	case r.isOnTime():
		minutes := part(a.minutes)
		if f.isEndless(a) {
			minutes = min(a.minutes, int(float64(endless)*float64(f.asked-f.excess)/float64(f.asked)))
		}
		if w.Time = time.Duration(minutes) * time.Minute; r.Name != MaxWall {
			w.Time = roundedWindow(w.Time)
		}
		return w.Time > 0
	case w.Exclusive && r.TRES != TRESNode:
		w.Exclusive = false
		return true
	case r.TRES == TRESNode || w.Nodes > 1 && !w.Spreads() && r.kind.Scope != PerNode && part(w.Nodes) > 0:
		return len(w.RequiredNodes) == 0 && lower(&w.Nodes, max(w.Nodes, int(f.asked)*rank(r.TRES == TRESNode)))
	case r.TRES == TRESMemory:
		w.shrinkMemory(MiB(f.asked-f.excess) / MiB(1+(a.minNodes-1)*rank(r.kind.Scope != PerNode)))
		return w.NamesMemory()
	case w.TotalGPUs > 0 && (isGPUs || r.TRES == TRESBilling):
		return lower(&w.TotalGPUs, w.TotalGPUs)
	case w.GPUs > 0 && isGPUs || r.TRES == TRESBilling && w.GPUs > 1:
		if left := max(part(w.GPUs), rank(!isGPUs)); left > 0 {
			w.shrinkGPUs(left)
			return true
		}
		return false
	case r.TRES != TRESCPU && r.TRES != TRESBilling:
		return false
	case w.Tasks > 0:
		return lower(&w.Tasks, w.Tasks)
	}
	cpus := part(max(w.CPUs, a.leastTasks*a.cpusPerTask, a.gpus*a.cpusPerGPU))
	return cpus > 0 && w.shrink(Shortage{Lack: LacksCPUs, Have: cpus})
}

// limitsType reports whether a limit is on the ask's type of GPU. A job that names none passes such a limit, which is
// no advice to give.
func (a *ask) limitsType() bool {
	for i := range a.terms.rules {
		if tres := a.terms.rules[i].TRES; strings.Contains(a.gres, ":") && strings.EqualFold(string(tres), "gres/"+a.gres) {
			return true
		}
	}
	return false
}
