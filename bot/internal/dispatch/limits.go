package dispatch

import (
	"context"
	"maps"
	"slices"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

// mostPriorities is how many jobs' priorities one question fetches from a cluster.
const mostPriorities = 3

// readLimits reads those of the asker, of another and of a looked-up job's owner, for where no poller keeps everyone's.
func (d *Dispatcher) readLimits(ctx context.Context, in chat.Incoming, clusters []Cluster, given facts.Facts, another string) {
	logins := slices.Collect(maps.Values(d.Gate.Viewer(in.User, in.Private, d.Current()).Logins))
	if another != "" {
		logins = append(logins, another)
	}
	for _, c := range given.Clusters {
		if len(c.Lookup.Jobs) > 0 {
			logins = append(logins, c.Lookup.Jobs[0].User)
		}
	}
	d.ReadSlurm(ctx, Reading{LimitsOf: logins})
	for i, c := range clusters {
		given.Clusters[i].Cluster = c.Source.Current()
	}
}

// fetchPriorities leaves out what Slurm does not tell in time, as the answer can do without it.
func (d *Dispatcher) fetchPriorities(ctx context.Context, in chat.Incoming, clusters []Cluster, given facts.Facts, id slurmstate.JobID) {
	if !d.Patient {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
	}
	viewer := d.Gate.Viewer(in.User, in.Private, d.Current())
	for i, c := range clusters {
		cluster := &given.Clusters[i]
		if c.Priority == nil || cluster.Snapshot == nil {
			continue
		}
		cluster.Priorities = map[slurmstate.JobID][]slurmstate.PriorityPart{}
		for _, job := range firstWaiting(cluster, viewer, id) {
			parts, err := c.Priority(ctx, job)
			if err != nil {
				d.Log.Debug("cannot read a job's priority", "cluster", cluster.Name, "error", err)
				break
			}
			if parts != nil {
				cluster.Priorities[job.ID] = parts
			}
		}
	}
}

// firstWaiting picks among the looked-up records, or else the viewer's own jobs, in the order of the line.
func firstWaiting(cluster *facts.Cluster, viewer access.Viewer, id slurmstate.JobID) (waiting []*slurmstate.Job) {
	jobs := cluster.Lookup.Jobs
	if id.Number == 0 {
		jobs = cluster.Snapshot.Queue.Jobs
	}
	login := viewer.Logins[cluster.Name]
	for i := range jobs {
		if job := &jobs[i]; job.State.Waiting() && (id.Number != 0 || job.User == login) && viewer.Sees(cluster.Name, job.User) {
			waiting = append(waiting, job)
		}
	}
	slices.SortFunc(waiting, slurmstate.CompareWaiting)
	return waiting[:min(len(waiting), mostPriorities)]
}
