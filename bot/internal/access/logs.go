package access

import (
	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

// RedactLogs withholds the names of a job's logs from all but its proven owner in private, whatever else is open: a path
// tells what someone works on. The job must be a copy.
func (v Viewer) RedactLogs(cluster string, job *slurmstate.Job) {
	if owner := v.owner(cluster); job.Report == nil || v.Terminal || owner != "" && owner == job.User {
		return
	}
	job.Report = new(*job.Report)
	job.Report.Logs = slurmstate.Logs{}
}

func (v Viewer) redactLogs(c *facts.Cluster) {
	redact := func(job *slurmstate.Job) { v.RedactLogs(c.Name, job) }
	c.Lookup.Jobs, c.Lookup.Runs = redactEach(c.Lookup.Jobs, redact), redactEach(c.Lookup.Runs, redact)
	if c.Ended != nil {
		c.Ended = new(*c.Ended)
		c.Ended.Jobs = redactEach(c.Ended.Jobs, redact)
	}
}
