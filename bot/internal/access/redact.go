package access

import (
	"slices"

	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

// Redact returns the facts without what the audience may not see. Every answer, alert and summary that can name
// a person or a job is built from what it returns.
func (v Viewer) Redact(given facts.Facts) facts.Facts {
	given.Clusters, given.Private = slices.Clone(given.Clusters), v.Private
	for i := range given.Clusters {
		c := &given.Clusters[i]
		hidden, owner := c.Hidden|v.hiddenOn(c.Cluster), v.owner(c.Name)
		// A report on people's use is as under `own` throughout, wherever Slurm is known to keep that private.
		if given.Usage != nil && hidden.Any(facts.HiddenUsage) && !hidden.Any(facts.Presumed) {
			hidden |= others
		}
		c.Hidden, c.Redacted, c.Login = hidden, hidden.Any(facts.HiddenJobs), v.Logins[c.Name]
		if c.Redacted {
			c.Login = owner
		}
		c.Standings = standings(c.Snapshot, hidden, owner)
		redactPriorities(c, owner)
		redactForecasts(c, owner)
		redactLookup(c, owner)
		redactEnded(c, owner)
		v.redactLogs(c)
		if needsVeil(c.Snapshot, hidden) {
			veil := newVeil(c.Snapshot.AsRead(), hidden, owner)
			c.Snapshot = veil.over(c.Snapshot).Unmasking(owner)
			c.Lookup.Jobs, c.Lookup.Runs = redactEach(c.Lookup.Jobs, veil.renameIn), redactEach(c.Lookup.Runs, veil.renameIn)
		}
	}
	if given.Usage != nil {
		given.Usage = v.redactUsage(*given.Usage)
	}
	return given
}

// Names returns the clusters whose names may give meaning to the audience's words. Where jobs are private, they name
// nobody, as whether "bob" is understood would tell that bob has jobs.
func (v Viewer) Names(clusters []slurmstate.Cluster) []slurmstate.Cluster {
	clusters = slices.Clone(clusters)
	for i, c := range clusters {
		if hidden := v.hiddenOn(c); needsVeil(c.Snapshot, hidden) {
			clusters[i].Snapshot = newVeil(c.Snapshot, hidden, "").over(c.Snapshot)
		}
	}
	return clusters
}

func redactEach[T any](items []T, redact func(*T)) []T {
	items = slices.Clone(items)
	for i := range items {
		redact(&items[i])
	}
	return items
}
