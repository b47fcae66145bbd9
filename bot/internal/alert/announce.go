package alert

import (
	"context"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/condition"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/store"
)

// announce words news for an audience. It names jobs only to those who may know of them.
func (e *Engine) announce(ctx context.Context, s *condition.Survey, c condition.Condition, to chat.Destination, n condition.News) store.Outgoing {
	message := store.Outgoing{To: to, At: s.Now, Reply: s.Describe(c, n)}
	if c.Account != "" {
		message.Discloses = []store.Disclosure{{Cluster: s.Name, Account: c.Account}}
	}
	if n.Kind == condition.Recovered {
		return message
	}
	if c.OffersCapacity() {
		message.Premise = &store.Premise{Cluster: s.Name, Condition: c.String()}
	}
	if !c.AboutJobs() {
		return message
	}
	// A channel that has the totals only as the group's own gets no more than those.
	if viewer, err := e.options.Viewer(ctx, to); err == nil && (c.Account == "" || viewer.MayTotal(s.Name, anyAccount)) {
		addJobs(s, c, viewer, &message)
	}
	return message
}

func addJobs(s *condition.Survey, c condition.Condition, viewer access.Viewer, message *store.Outgoing) {
	if c.Subject == condition.WastedGPUCount {
		addWasteful(s, c, viewer, message)
	}
	for _, job := range s.JobsBehind(c) {
		var line chat.Text
		things := facts.HiddenJobs
		if job.State.Waiting() {
			line = chat.Textf("Job %s (%s) in %s: %s", job.Label(), job.User, job.Partition, phrase.ReasonOf(job).Meaning)
		} else {
			line, things = chat.Textf("Job %s (%s) %s", job.Label(), job.User, phrase.JobOutcome(job)), access.PastJobs
		}
		if viewer.May(s.Name, things, job.User) {
			message.Reply.Add(line)
			message.Discloses = append(message.Discloses, store.Disclosure{Cluster: s.Name, Login: job.User, Of: things})
		}
	}
}
