package slurmstate

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	// parkedFrom is above what a driver, or a program that has only opened the GPU, takes.
	parkedFrom MiB = 1 << 10
	// slowestScrape is the longest interval at which Prometheus itself takes a series to be alive.
	slowestScrape = 5 * time.Minute
	// strayFrom, in percent, is above the blips that monitoring itself causes.
	strayFrom = 5
)

// judge gives the verdict on a GPU that is known to be the job's.
func (g *exportedGPU) judge(held HeldGPU, job *Job, w GPUWindow) HeldGPU {
	if g == nil || g.split || isSlice(held.Type) {
		return held
	}
	since := job.RunningSince()
	held.Utilization, held.Memory, held.from = g.meanSince(since), UnlessZero(g.size), g.host
	if !g.memory.At.IsZero() && !g.memory.At.Before(since) && (g.size == 0 || MiB(g.memory.Value) <= g.size) {
		held.MemoryUsed = Some(MiB(math.Round(g.memory.Value)))
	}
	young := w.End.Sub(since) < w.Length || job.State != JobRunning
	switch {
	case since.IsZero():
	case held.Utilization.Value > 0 || !young && g.has(worked) || g.workedSince(since, w):
		held.State = GPUWorking
	case young && held.Utilization.Known:
		held.State = GPUQuiet
	case young:
	case !held.Utilization.Known || g.has(spoilt) && !g.sifted || !g.covers(w):
		held.suspect = true
	default:
		held.State, held.IdleSince, held.traced = GPUIdle, g.quietSince(since, w), g.traceStep > 0 || !since.Before(w.Start())
		if held.MemoryUsed.Value >= parkedFrom {
			held.State = GPUParked
		}
	}
	return held
}

// meanSince rounds to a tenth, but never a GPU that works down to 0.
func (g *exportedGPU) meanSince(since time.Time) Optional[float64] {
	sum, count := 0.0, 0.0
	for _, sample := range g.recent {
		if !sample.At.Before(since) {
			sum, count = sum+sample.Value, count+1
		}
	}
	if sum == 0 {
		return KnownIf(0.0, count > 0)
	}
	return Some(max(0.1, math.Round(10*sum/count)/10))
}

// workedSince passes over the step in which the time falls, whose work may be the previous holder's.
func (g *exportedGPU) workedSince(since time.Time, w GPUWindow) bool {
	first, _ := w.stepOf(since)
	return since.Before(w.End) && slices.ContainsFunc(g.steps[max(0, first+1):], func(marks stepMarks) bool { return marks&worked != 0 })
}

// lastWorkOutside is the end of the latest step that may have had work and that none of the tenures touches, or zero.
func (g *exportedGPU) lastWorkOutside(tenures []tenure, w GPUWindow) time.Time {
	for step, marks := range slices.Backward(g.steps) {
		if marks&worked == 0 && (marks&spoilt == 0 || g.sifted) {
			continue
		}
		begin := w.Start().Add(time.Duration(step) * w.Step)
		if !slices.ContainsFunc(tenures, func(t tenure) bool { return !t.from.After(begin.Add(w.Step)) && t.to.Add(lingering).After(begin) }) {
			return begin.Add(w.Step)
		}
	}
	return time.Time{}
}

// covers reports whether the samples leave no gap in the window. One missed scrape is none, and the newest may be late.
func (g *exportedGPU) covers(w GPUWindow) bool {
	var gaps []time.Duration
	var gap time.Duration
	for _, marks := range g.steps {
		if marks&sampled == 0 {
			gap += w.Step
		} else {
			gaps, gap = append(gaps, gap), 0
		}
	}
	if len(gaps) < 2 {
		return false
	}
	allowed := min(time.Minute, max(w.Length/10, 2*time.Second))
	// Where scrapes are further apart than steps, empty steps are usual.
	if between := slices.Sorted(slices.Values(gaps[1:])); between[(len(between)-1)/2] > 0 {
		allowed = max(allowed, min(2*(between[(len(between)-1)/2]+w.Step), slowestScrape))
	}
	return slices.Max(gaps) <= allowed && gap <= max(allowed, min(w.Length/5, 2*time.Minute))
}

// quietSince follows the earlier peaks back to work, to a gap or to the start of the run.
func (g *exportedGPU) quietSince(running time.Time, w GPUWindow) time.Time {
	// Of duplicates, the one with work comes first.
	slices.SortFunc(g.earlier, func(a, b GPUSample) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(b.Value, a.Value)) })
	since := w.Start()
	for _, peak := range g.earlier {
		if peak.Value != 0 || since.Sub(peak.At) > slowestScrape {
			break
		}
		since = peak.At.Add(-g.traceStep)
	}
	return later(since, running)
}

// worksSince reports whether the GPU works now, and has done so in earnest since a time.
func (g *exportedGPU) worksSince(since time.Time) bool {
	return g.meanSince(since).Value >= strayFrom &&
		slices.MaxFunc(g.recent, func(a, b GPUSample) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Value, b.Value)) }).Value > 0
}
