package access

import (
	"errors"
	"slices"

	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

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
