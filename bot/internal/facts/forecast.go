package facts

import (
	"time"

	"slurmbot/slurmstate"
)

// Forecasts gives a cluster's Forecaster. It is a function so that nothing is learnt for a question that never calls it.
type Forecasts func() Forecaster

// Forecaster tells of a cluster's waits from what it has learnt. It does no I/O, and knows nothing of obstacles.
type Forecaster interface {
	// Wait is the time from now for a job that does not start at once, and has been free to start since its Eligible.
	// With no Eligible, it is one that would be submitted now. With one yet to come, it may start at once then.
	// With no CPUs or no memory, it has what such jobs usually ask for.
	Wait(job *slurmstate.Job, now time.Time) Forecast
	// Pool sums up the waits there that ended in a period.
	Pool(pool Pool, from, to time.Time) PoolWaits
}

// Forecast is the time within which 4 in 5 like jobs start, unless Gap says why there is none.
type Forecast struct {
	Within time.Duration
	Gap    ForecastGap
	// Held of the latest Judged forecasts of this kind came true.
	Held, Judged int
}

// ForecastGap is why history gives no forecast.
type ForecastGap string

// The gaps.
const (
	NoHistory         ForecastGap = "no_history"
	TooLittleHistory  ForecastGap = "too_little_history"
	HistoryUnreadable ForecastGap = "history_unreadable"
	StillLearning     ForecastGap = "still_learning"
	QueueUnseen       ForecastGap = "queue_unseen"
)

// Wait implements Forecaster, for where there is nothing to forecast from.
func (g ForecastGap) Wait(*slurmstate.Job, time.Time) Forecast { return Forecast{Gap: g} }

// Pool implements Forecaster.
func (ForecastGap) Pool(Pool, time.Time, time.Time) PoolWaits { return PoolWaits{} }

// Pool is a partition's jobs that ask for one type of GPU, for any type, or for no GPUs.
type Pool struct {
	Partition string
	GPUs      bool
	GPUType   string
}

// PoolWaits is a pool's waits. It names nobody.
type PoolWaits struct {
	// Lately is the wait within which 4 in 5 of those began that started from Since on. It is unknown if few did.
	Lately slurmstate.Optional[time.Duration]
	Since  time.Time
}

// Forecaster is never nil.
func (c Cluster) Forecaster() Forecaster {
	if c.Forecasts == nil {
		return NoHistory
	}
	return c.Forecasts()
}
