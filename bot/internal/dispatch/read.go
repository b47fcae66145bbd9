package dispatch

import (
	"context"
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/ownwords"
	"slurmbot/slurmstate"
)

// recalledJobs is how long after its end a job can still be "my last job", or be found by its name.
const recalledJobs = 72 * time.Hour

// Reading says what ReadSlurm is to read beside the nodes.
type Reading struct {
	Queue bool
	// LimitsOf holds the logins whose limits are needed.
	LimitsOf []string
	// GPUUse and AwaitsGPUUse are those of facts.Needs.
	GPUUse, AwaitsGPUUse bool
}

// read finds the questions in a message, by the names that its audience may see.
func (d *Dispatcher) read(ctx context.Context, in chat.Incoming) []ownwords.Part {
	read := func(given facts.Facts) (parts []ownwords.Part) {
		d.work(func() {
			given = d.Gate.Viewer(in.User, in.Private, d.Current()).Redact(given)
			discreet := !in.Private && slices.ContainsFunc(given.Clusters, func(c facts.Cluster) bool { return c.Hidden != 0 })
			parts = ownwords.Read(d.Questions, in.Text, given, d.talks.recent(in, discreet, d.Now()))
		})
		return parts
	}
	if d.ReadSlurm != nil {
		d.ReadSlurm(ctx, Reading{})
	}
	parts := read(d.Facts())
	if d.ReadSlurm != nil && slices.ContainsFunc(parts, d.needsQueue) {
		d.ReadSlurm(ctx, Reading{Queue: true})
		parts = read(d.Facts())
	}
	if parts[0].SearchedJobs && d.History != nil {
		if given, failure := d.fetch(ctx, in, d.Clusters, facts.Needs{Ended: &facts.EndedQuery{Mine: true, Period: slurmstate.Last(recalledJobs)}}); failure == nil {
			parts = read(given)
		}
	}
	return parts
}

// needsQueue holds for what was not a command, as any word of it could be a login or a job's name. It also holds for one
// job under PrivateData, where only the whole queue shows whether it may be hidden.
func (d *Dispatcher) needsQueue(part ownwords.Part) bool {
	if part.Instead != nil {
		return !part.Final
	}
	needs := part.Request.Needs()
	return part.Rewritten || needs.Queue || needs.Job.Number != 0 &&
		slices.ContainsFunc(d.Current(), func(c slurmstate.Cluster) bool { return c.Snapshot != nil && c.Snapshot.JobsPrivate })
}
