package dispatch

import (
	"context"
	"slices"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// Forecasters gives a cluster's forecaster. Unless the dispatcher is Patient, it must not wait for anything.
type Forecasters func(ctx context.Context, cluster slurmstate.Cluster) facts.Forecaster

// ask answers a query. A Patient dispatcher learns only once the answer has turned out to need a forecast, and then
// answers again.
func (d *Dispatcher) ask(ctx context.Context, query question.Query, given facts.Facts, viewer access.Viewer, page chat.Page) (answered question.Answer) {
	answer := func() { answered = question.Ask(query, viewer.Redact(given), page) }
	wanted := make([]bool, len(given.Clusters))
	for i := 0; d.Forecasters != nil && i < len(given.Clusters); i++ {
		c := &given.Clusters[i]
		c.Forecasts = func() facts.Forecaster {
			if d.Patient {
				wanted[i] = true
				return facts.StillLearning
			}
			return d.Forecasters(ctx, c.Cluster)
		}
	}
	if d.work(answer); !slices.Contains(wanted, true) {
		return answered
	}
	for i := range given.Clusters {
		if c := &given.Clusters[i]; wanted[i] {
			learnt := d.Forecasters(ctx, c.Cluster)
			c.Forecasts = func() facts.Forecaster { return learnt }
		}
	}
	d.work(answer)
	return answered
}
