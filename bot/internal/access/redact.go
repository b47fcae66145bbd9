package access

import (
	"errors"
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
		redactLookup(c, owner)
		redactEnded(c, owner)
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

// PastJobs is all that keeps an audience from seeing other people's recorded jobs.
const PastJobs = facts.HiddenJobs | facts.HiddenPastJobs

// redactEnded leaves only the owner's jobs, without so much as a count of the others.
func redactEnded(c *facts.Cluster, owner string) {
	switch {
	case c.Ended == nil || !c.Hidden.Any(PastJobs):
	case owner == "":
		c.Ended = nil
	default:
		c.Ended = new(*c.Ended)
		c.Ended.Jobs = slices.DeleteFunc(slices.Clone(c.Ended.Jobs), func(job slurmstate.Job) bool { return job.User != owner })
	}
}

// errLookup stands for any cause, as Slurm's own words could tell another's job from none.
var errLookup = errors.New("the lookup got no answer from Slurm or its accounting")

// redactLookup makes a job that is hidden look like no job: an answer about it would confirm its id.
func redactLookup(c *facts.Cluster, owner string) {
	if !c.Hidden.Any(PastJobs) {
		return
	}
	found := c.Lookup
	hidden := func(job slurmstate.Job) bool {
		own := owner != "" && job.User == owner
		return !own && (c.Redacted || !atController(c, job))
	}
	found.Jobs = slices.DeleteFunc(slices.Clone(found.Jobs), hidden)
	found.Runs = slices.DeleteFunc(slices.Clone(found.Runs), hidden)
	if len(found.Jobs) == 0 {
		// Whether Slurm had to be asked, and so when it answered, would tell the two apart as well.
		found, c.Processes = facts.Lookup{Failure: found.Failure}, nil
		if c.Redacted && owner == "" {
			found.Failure = nil // no lookup could have shown this audience a job
		} else if c.Redacted && found.Failure != nil {
			found.Failure = errLookup
		}
	}
	c.Lookup = found
}

// atController tells a job that squeue would show from one that only accounting or history has.
func atController(c *facts.Cluster, job slurmstate.Job) bool {
	same := func(listed *slurmstate.Job) bool { return listed.User == job.User && listed.Name == job.Name }
	switch {
	case c.Lookup.Forgotten || c.Snapshot == nil:
		return false
	case slices.ContainsFunc(c.Snapshot.Queue.Find(job.ID), same):
		return true
	}
	return job.State != "" && !job.State.Ended() && slices.ContainsFunc(c.Lookup.Jobs, func(found slurmstate.Job) bool {
		return same(&found) && found.ID == job.ID
	})
}

func redactEach[T any](items []T, redact func(*T)) []T {
	items = slices.Clone(items)
	for i := range items {
		redact(&items[i])
	}
	return items
}

// redactUsage merges the rows of other people, and of all accounts, into one for each private cluster.
func (v Viewer) redactUsage(usage facts.Usage) *facts.Usage {
	if usage.By != facts.ByUser && usage.By != facts.ByAccount && usage.By != facts.ByNode {
		return &usage
	}
	var rows []facts.UsageRow
	merged := map[string]int{}
	for _, row := range usage.Rows {
		if v.seesRow(usage.By, row) {
			rows = append(rows, row)
			continue
		}
		at, found := merged[row.Cluster]
		if !found {
			at, merged[row.Cluster] = len(rows), len(rows)
			rows = append(rows, facts.UsageRow{Cluster: row.Cluster, Name: facts.Withheld})
		}
		rows[at].CPUHours += row.CPUHours
		rows[at].GPUHours += row.GPUHours
	}
	usage.Rows = rows
	return &usage
}

func (v Viewer) seesRow(by facts.Grouping, row facts.UsageRow) bool {
	switch by {
	case facts.ByNode:
		return v.May(row.Cluster, facts.HiddenNodes, "")
	case facts.ByUser:
		return v.May(row.Cluster, facts.HiddenUsage, row.Name)
	}
	return v.May(row.Cluster, facts.HiddenUsage, "")
}
