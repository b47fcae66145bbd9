package access

import (
	"maps"
	"slices"

	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

// standings gives anyone's where limits are open, and otherwise the owner's alone, with only their own jobs in it.
func standings(snapshot *slurmstate.Snapshot, hidden facts.Hidden, owner string) facts.Standings {
	switch {
	case snapshot == nil || hidden.Any(facts.HiddenLimits) && owner == "":
		return nil
	case !hidden.Any(facts.HiddenLimits):
		return snapshot.Standing
	}
	return func(login string) *slurmstate.Standing {
		if login != owner {
			return nil
		}
		return snapshot.Standing(owner).Redacted(func(job *slurmstate.Job) bool { return job.User == owner }, !hidden.Any(facts.HiddenGroupUse))
	}
}

// Standing is the audience's own on a cluster that has a snapshot, as Redact would give it.
func (v Viewer) Standing(cluster slurmstate.Cluster) *slurmstate.Standing {
	c := facts.Cluster{Cluster: cluster, Login: v.Logins[cluster.Name]}
	c.Standings = standings(cluster.Snapshot, v.hiddenOn(cluster), v.owner(cluster.Name))
	return c.Standing()
}

// redactPriorities leaves the owner's, as the parts of a priority tell of its user's past use.
func redactPriorities(c *facts.Cluster, owner string) {
	if !c.Hidden.Any(facts.HiddenLimits) || c.Priorities == nil {
		return
	}
	if owner == "" {
		c.Priorities = nil
		return
	}
	c.Priorities = maps.Clone(c.Priorities)
	maps.DeleteFunc(c.Priorities, func(id slurmstate.JobID, _ []slurmstate.PriorityPart) bool {
		return !slices.ContainsFunc(append(slurmstate.Copies(c.Snapshot.Queue.Find(id)), c.Lookup.Jobs...),
			func(job slurmstate.Job) bool { return job.ID == id && job.User == owner })
	})
}
