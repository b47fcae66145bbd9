package demo

import (
	"context"
	"sync"

	"slurmbot/bot/internal/dispatch"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/forecast"
	"slurmbot/bot/internal/forecast/simulated"
	"slurmbot/slurmstate"
)

// forecasters learns from a made-up history of the recorded cluster, when a question first needs that.
func (p *player) forecasters(ctx context.Context) dispatch.Forecasters {
	const madeUpJobs = 3000
	learnt := sync.OnceValue(func() facts.Forecaster {
		s := p.frames[busy]
		var past forecast.History
		for _, job := range simulated.SiteOf(s).History(madeUpJobs, s.NodesAt) {
			past.Add(&job)
		}
		model, err := forecast.Learn(ctx, past.Jobs(), s, s.NodesAt)
		if err != nil { // the demo is ending
			return facts.StillLearning
		}
		return model.On(s.Queue, s.NodesAt)
	})
	return func(context.Context, slurmstate.Cluster) facts.Forecaster { return learnt() }
}
