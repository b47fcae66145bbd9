package access

import (
	"time"

	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

// redactForecasts has anyone but the owner forecast as a stranger, since a forecast draws on its user's own jobs.
func redactForecasts(c *facts.Cluster, owner string) {
	if all := c.Forecasts; all != nil && c.Hidden.Any(facts.HiddenJobs|facts.HiddenPastJobs) {
		c.Forecasts = func() facts.Forecaster { return ownForecaster{all(), owner} }
	}
}

type ownForecaster struct {
	facts.Forecaster
	owner string
}

func (f ownForecaster) Wait(job *slurmstate.Job, now time.Time) facts.Forecast {
	asked := *job
	if asked.User != f.owner {
		asked.User = ""
	}
	return f.Forecaster.Wait(&asked, now)
}
