package bot

import (
	"context"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/clock"
	"slurmbot/bot/internal/health"
	"slurmbot/bot/internal/store"
)

func questionsOn(platform chat.Platform) health.Check {
	return health.Check{Kind: health.Platform, Of: string(platform), What: health.Questions}
}

// connectionReport is how an adapter says that it is connected, or why it is not.
func connectionReport(state *health.State, platform chat.Platform) func(error) {
	return func(err error) {
		if err == nil {
			state.Pass(questionsOn(platform), "")
		} else {
			state.Fail(health.Fault{Check: questionsOn(platform), Cause: err.Error(), Grace: health.Hiccup})
		}
	}
}

// reportStart makes what has not yet been seen to work a fault, so that no part can be healthy by never starting.
func (d *daemon) reportStart() {
	for _, c := range d.clusters {
		d.alerts.ReportRead(c.poller.Current())
	}
	for platform := range d.adapters {
		d.health.Fail(health.Fault{Check: questionsOn(platform), Cause: "it has not answered yet", Grace: health.Hiccup})
	}
}

func (d *daemon) herald() *health.Herald {
	return &health.Herald{State: d.health, Store: d.store, Admins: d.gate.AdminDMs, Readers: d.alerts.Readers,
		PostUnstored: d.deliverer.PostUnstored}
}

// A leap of the clock is believed after these times. What is pruned cannot be had back, so that waits longer.
const (
	expiryProbation  = 15 * time.Minute
	pruningProbation = 24 * time.Hour
	noteTimeEvery    = time.Hour
)

func clockGuards(ctx context.Context, kept *store.Store) (expiry, pruning *clock.Guard, err error) {
	var last time.Time
	err = kept.Read(ctx, func(tx *store.Tx) (err error) {
		last, err = tx.SeenAt()
		return err
	})
	return clock.NewGuard(last, expiryProbation), clock.NewGuard(last, pruningProbation), err
}

// noteTime gives the next start something to hold its clock against.
func (d *daemon) noteTime(ctx context.Context) {
	for ticks := time.Tick(noteTimeEvery); ctx.Err() == nil; {
		// A failure shows in the health state.
		_ = d.store.Write(ctx, func(tx *store.Tx) error { return tx.SaveSeenAt(d.clock.Trusted(time.Now())) })
		select {
		case <-ctx.Done():
		case <-ticks:
		}
	}
}
