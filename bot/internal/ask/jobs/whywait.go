package jobs

import (
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/phrase/pending"
	"slurmbot/slurmstate"
)

// forecast is for a job that nothing but time keeps from starting.
func (w *wait) forecast() phrase.Wait {
	found, job := phrase.Wait{Now: w.Snapshot.AsOf(w.now)}, w.job
	forRoom := w.Class == slurmstate.WaitsForRoom || w.Class == slurmstate.WaitsForMaintenance
	timed := w.Code == "BeginTime" || w.breach != nil && !w.breach.FreedBy.IsZero()
	if w.Outlook != pending.Clears || !forRoom && !timed || job.Dependency != "" || job.Eligible.IsZero() {
		return found
	}
	st := w.StandingOf(job.User)
	if st == nil {
		st = w.Snapshot.Standing("")
	}
	if found.Outlook = w.Soonest(w.Snapshot.JobProspects(st, job, w.now), w.now); found.Known() && forRoom && len(job.Tasks) == 0 {
		found.Sooner = w.Sooner(st, found.Outlook, w.now)
	}
	return found
}

func (w *wait) addForecast(reply *chat.Reply) {
	if w.ahead.Known() {
		next := chat.If(len(w.job.Tasks) > 0, chat.Textf(" That is for its next task."))
		reply.Add(chat.If(!w.boundTold, chat.Textf("From now, %s.%s", w.ahead.Bound(), next)), w.ahead.Obstacle())
		reply.Add(w.whyEstimateDiffers())
		reply.Add(w.ahead.SoonerLines()...)
	}
	reply.Add(w.ahead.Record(), w.ahead.Missing())
}

// whyEstimateDiffers is for when Slurm's time and the forecast are far apart.
func (w *wait) whyEstimateDiffers() chat.Text {
	const margin = 15 * time.Minute
	switch slurms := w.estimate.Sub(w.ahead.Now); {
	case w.estimate.IsZero():
	case slurms > 2*w.ahead.Within+margin:
		return chat.Textf("Slurm's time is later because it assumes that every job runs to its limit.")
	case w.ahead.Within > 2*slurms+margin:
		return chat.Textf("Slurm's time is sooner because it leaves out jobs yet to come, which may go first.")
	}
	return nil
}
