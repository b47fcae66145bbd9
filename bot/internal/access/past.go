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
	if c.Ended == nil || c.Hidden.Any(PastJobs) && owner == "" {
		c.Ended = nil
		return
	}
	c.Ended = new(*c.Ended)
	if c.Hidden.Any(PastJobs) {
		c.Ended.Jobs = slices.DeleteFunc(slices.Clone(c.Ended.Jobs), func(job slurmstate.Job) bool { return job.User != owner })
	}
	if c.Hidden.Any(PastJobs | AccountsUse) {
		c.Ended.UnknownAccount = false
	}
	if c.Hidden.Any(PastJobs | facts.HiddenLogins) {
		c.Ended.WordIsLogin = slurmstate.Optional[bool]{}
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
	for _, jobs := range [][]slurmstate.Job{found.Jobs, found.Runs} {
		for i := range jobs {
			if job := &jobs[i]; job.User != owner { // what the controller shows of it is public, and what accounting adds is not
				job.Report, job.EarlierRuns = nil, nil
			}
		}
	}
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

// AccountsUse is all that keeps an audience from seeing what an account has used.
const AccountsUse = facts.HiddenUsage | facts.HiddenGroupUse

// SeesUsageOf reports whether the audience may see a person's or an account's use, divided as usage is.
func (v Viewer) SeesUsageOf(subject facts.UsageSubject, usage *facts.Usage) bool {
	needed := facts.HiddenUsage
	if len(subject.Accounts) > 0 {
		needed |= AccountsUse
	}
	// sreport gives the hours of users and accounts. Only their jobs tell where and how they ran.
	if usage.By != facts.ByUser && usage.By != facts.ByAccount || usage.Partition != "" {
		needed |= PastJobs
	}
	return v.May(subject.Cluster, needed, subject.Login)
}

// redactUsage takes out the people and accounts that are not the audience's to ask about, and merges the rows that it may
// not see into one for each cluster.
func (v Viewer) redactUsage(usage facts.Usage) *facts.Usage {
	logins := map[string]string{}
	usage.Subjects = slices.Clone(usage.Subjects)
	for i, subject := range usage.Subjects {
		if logins[subject.Cluster] = subject.Login; !v.SeesUsageOf(subject, &usage) {
			usage.Subjects[i] = facts.UsageSubject{Cluster: subject.Cluster, Withheld: true}
			usage.Rows = slices.DeleteFunc(slices.Clone(usage.Rows), func(row facts.UsageRow) bool { return row.Cluster == subject.Cluster })
			usage.Gaps = slices.DeleteFunc(slices.Clone(usage.Gaps), func(gaps facts.UsageGaps) bool { return gaps.Cluster == subject.Cluster })
		}
	}
	var rows []facts.UsageRow
	merged := map[string]int{}
	for _, row := range usage.Rows {
		if v.seesRow(usage.By, row, logins[row.Cluster]) {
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

// seesRow takes the login that all the use is of, or "".
func (v Viewer) seesRow(by facts.Grouping, row facts.UsageRow, login string) bool {
	switch by {
	case facts.ByType:
		return true
	case facts.ByNode:
		return v.May(row.Cluster, facts.HiddenNodes, "")
	case facts.ByPartition:
		return v.May(row.Cluster, facts.HiddenPartitions, "")
	case facts.ByUser:
		return v.May(row.Cluster, facts.HiddenUsage, row.Name)
	case facts.ByQOS: // many a QOS is one account's
		return v.May(row.Cluster, AccountsUse, login)
	}
	return v.May(row.Cluster, facts.HiddenUsage, login)
}
