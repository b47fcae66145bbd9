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

const (
	// mostPartsListed keeps an array's id from fanning out over all its tasks' nodes.
	mostPartsListed = 4
	// mostListings bounds the logins on nodes, however many people ask.
	mostListings = 2
)

// fetchProcesses lists the processes of the job in facts, if the asker may see them, and lets an admin see that job.
func (d *Dispatcher) fetchProcesses(ctx context.Context, in chat.Incoming, clusters []Cluster, given facts.Facts, viewer access.Viewer) question.Result {
	if !slices.ContainsFunc(clusters, func(c Cluster) bool { return c.Processes != nil }) {
		return question.Fail(question.Refused, chat.Textf("Listing processes is off here."),
			chat.Textf("An admin can turn it on by saying, under `processes` in the config, how to reach the nodes."))
	}
	if !in.Private {
		return question.Fail(question.Refused, chat.Textf("I list processes only in private. Use the slash command or a direct message."))
	}
	if !d.listing.TryAcquire(1) {
		return question.Fail(question.Refused, chat.Textf("I am listing processes for others. Please ask again in a minute."))
	}
	defer d.listing.Release(1)
	admin, allowed := d.Gate.IsAdmin(in.User), false
	for i, cluster := range clusters {
		c := &given.Clusters[i]
		login, trusted := d.Gate.Login(in.User, c.Name)
		owns := func(job slurmstate.Job) bool { return trusted && job.User == login }
		if cluster.Processes == nil || !admin && !slices.ContainsFunc(c.Lookup.Jobs, owns) {
			c.Lookup = facts.Lookup{}
			continue
		}
		if allowed = true; admin {
			viewer.Open[c.Name], viewer.Hidden[c.Name] = true, viewer.Hidden[c.Name]&^facts.HiddenJobs
		}
		running := slices.DeleteFunc(slices.Clone(c.Lookup.Jobs), func(job slurmstate.Job) bool { return !job.State.Active() })
		if len(running) > mostPartsListed {
			return question.Fail(question.Refused, chat.Textf("That job has %d parts running. Ask about one, such as %s.", len(running), running[0].ID))
		}
		for _, job := range running {
			c.Processes = append(c.Processes, cluster.Processes(ctx, job)...)
		}
	}
	if !allowed {
		return question.Fail(question.Refused, chat.Textf("Only admins and a job's proved owner may list its processes."),
			chat.Textf("If the job is yours, prove that with `i am LOGIN`."))
	}
	return nil
}
