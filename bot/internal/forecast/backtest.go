package forecast

import (
	"context"

	"slurmbot/slurmstate"
)

// WarmUp is how many jobs a backtest learns from before it scores any.
const WarmUp = 1000

// Backtest is how the forecasts would have fared.
type Backtest struct {
	// Scored counts the jobs after the warm-up that started, and Bounded those of them that had a bound.
	Scored  int `json:"scored"`
	Bounded int `json:"bounded"`
	// Forecast takes the baseline's bound for a job that has none.
	Forecast Score `json:"forecast"`
	Baseline Score `json:"baseline"`
	// LossRatio is the forecast's over the baseline's.
	LossRatio slurmstate.Optional[float64] `json:"loss_ratio"`
	// Blocked scores the bounds for jobs that do not start at once, and Waiting those for jobs that already wait.
	Blocked Score `json:"blocked"`
	Waiting Score `json:"waiting"`
	// Jobs is in the order of the replay.
	Jobs []Bound `json:"jobs"`
}

// Bound is a job's forecast when it became eligible.
type Bound struct {
	ID      string                     `json:"id"`
	Seconds slurmstate.Optional[int64] `json:"bound_seconds"`
}

// Score is the share of waits that were within their bounds, and the mean pinball loss at 0.8 of ln(1 + seconds).
type Score struct {
	Count    int                          `json:"count"`
	Coverage slurmstate.Optional[float64] `json:"coverage"`
	Loss     slurmstate.Optional[float64] `json:"loss"`
}

func (s *Score) add(wait, bound int64) {
	miss, held := ln1p(wait)-ln1p(bound), 0.0
	if wait <= bound {
		held = 1
	}
	s.Count, s.Coverage.Known, s.Loss.Known = s.Count+1, true, true
	towards(&s.Coverage.Value, held, s.Count, s.Count)
	towards(&s.Loss.Value, loss(miss), s.Count, s.Count)
}

// Replay sorts the jobs, forecasts each from what came before it, and scores the bounds. It reports each job to progress.
func Replay(ctx context.Context, jobs []Job, progress func()) (*Backtest, error) {
	sortByArrival(jobs)
	b, simple, r := &Backtest{Jobs: make([]Bound, len(jobs))}, baseline{}, newReplay()
	for i := range jobs {
		b.Jobs[i].ID = jobs[i].ID.String()
	}
	arrived := 0
	r.onStart = simple.noteStart
	r.onForecast = func(k kind, j *Job, at, bound int64) {
		switch {
		case k == arriving:
			b.Jobs[arrived].Seconds = slurmstate.Some(bound)
		case arrived < WarmUp || j.started == never:
		case k == waiting:
			b.Waiting.add(j.started-at, bound)
		case j.wait() > atOnce:
			b.Blocked.add(j.wait(), bound)
		}
	}
	err := r.run(ctx, jobs, func(i int) {
		if arrived++; i >= WarmUp && jobs[i].started != never {
			b.score(&jobs[i], b.Jobs[i].Seconds, simple)
		}
		progress()
	})
	if b.Baseline.Loss.Value > 0 {
		b.LossRatio = slurmstate.Some(b.Forecast.Loss.Value / b.Baseline.Loss.Value)
	}
	return b, err
}

func (b *Backtest) score(j *Job, bound slurmstate.Optional[int64], simple baseline) {
	if b.Scored++; bound.Known {
		b.Bounded++
	}
	if fallback, known := simple.bound(j); known {
		b.Forecast.add(j.wait(), bound.Or(fallback))
		b.Baseline.add(j.wait(), fallback)
	}
}
