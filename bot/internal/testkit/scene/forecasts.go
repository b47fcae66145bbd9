package scene

import (
	"time"

	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

// Forecasting adds a made-up forecaster whose figures can be worked out by hand. A job waits 10 minutes for each GPU
// hour that it asks for, or 1 for a v100's; one without GPUs waits an hour; and lately 4 in 5 waited 2 hours at most.
func (s Scene) Forecasting() Scene {
	s.Gather = func(given *facts.Facts) { given.Clusters[0].Forecasts = func() facts.Forecaster { return byHand{} } }
	return s
}

type byHand struct{}

func (byHand) Wait(job *slurmstate.Job, now time.Time) facts.Forecast {
	wait := time.Hour
	for _, gpus := range job.Size.GPUs {
		if wait = time.Duration(gpus.Count) * job.TimeLimit.Value / 6; gpus.Type == "v100" {
			wait /= 10
		}
	}
	if job.Eligible.After(now) {
		wait += job.Eligible.Sub(now)
	}
	return facts.Forecast{Within: wait, Held: 405, Judged: 500}
}

func (byHand) Pool(_ facts.Pool, since, _ time.Time) facts.PoolWaits {
	return facts.PoolWaits{Lately: slurmstate.Some(2 * time.Hour), Since: since}
}
