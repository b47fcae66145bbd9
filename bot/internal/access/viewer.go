// Package access decides who may ask, and what each audience may see.
package access

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/answer"
	"slurmbot/slurmstate"
)

// Viewer is an audience: one person in private, or a channel. The zero Viewer sees nobody's jobs.
type Viewer struct {
	// Open holds the clusters on which the audience may see everyone's jobs.
	Open map[string]bool
	// Logins holds the person's login on each cluster where their link counts. On clusters that are not open,
	// a channel has none.
	Logins map[string]string
}

// Sees reports whether the audience may know which jobs are login's.
func (v Viewer) Sees(cluster, login string) bool {
	return v.Open[cluster] || login != "" && v.Logins[cluster] == login
}

// Redact returns the facts without what the audience may not see. Every answer, alert and summary that can name
// a person or a job is built from what it returns.
func (v Viewer) Redact(facts answer.Facts) answer.Facts {
	facts.Clusters = slices.Clone(facts.Clusters)
	for i := range facts.Clusters {
		c := &facts.Clusters[i]
		c.Login, c.Redacted = v.Logins[c.Name], !v.Open[c.Name]
		if c.Redacted {
			v.redactCluster(c)
		}
	}
	return facts
}

func (v Viewer) redactCluster(c *answer.Cluster) {
	// Another's job must look like no job: an answer about it would confirm its id.
	others := func(job slurmstate.Job) bool { return !v.Sees(c.Name, job.User) }
	c.Lookup.Jobs = slices.DeleteFunc(slices.Clone(c.Lookup.Jobs), others)
	c.Lookup.Runs = slices.DeleteFunc(slices.Clone(c.Lookup.Runs), others)
	if c.Snapshot == nil {
		return
	}
	contents := c.Snapshot.Contents
	queue := contents.Queue.QueueContents
	queue.Jobs = slices.Clone(queue.Jobs)
	for i := range queue.Jobs {
		if job := &queue.Jobs[i]; others(*job) {
			job.ID, job.Number = slurmstate.JobID{}, 0
			job.Name, job.User, job.Group, job.Account, job.Dependency = "", "", "", "", ""
			job.Reason, _, _ = strings.Cut(job.Reason, " ")
		}
	}
	contents.Queue = slurmstate.NewQueue(queue)
	c.Snapshot = slurmstate.NewSnapshot(contents)
}
