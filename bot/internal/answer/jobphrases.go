package answer

import (
	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// jobAndOwner writes "job 62 (bob)", or "another user's job" where that is withheld.
func jobAndOwner(job *slurmstate.Job) chat.Text {
	if job.Label() == "" {
		return chat.Textf("another user's job")
	}
	return chat.Textf("job %s (%s)", job.Label(), job.User)
}

// JobsCaveat says why a cluster's list of jobs is not whole, or nothing if it is.
func JobsCaveat(c Cluster) chat.Text {
	switch c.Snapshot.Queue.Coverage {
	case slurmstate.NoJobs:
		if c.Snapshot.Live {
			return chat.Textf("The jobs of %s have not been read yet.", c.Name)
		}
		return chat.Textf("The saved output has no jobs. Add that of `scontrol -a -d show job`.")
	case slurmstate.OwnJobs:
		return chat.Textf("%s hides other people's jobs from this account (PrivateData). Only an Operator account sees them.", c.Name)
	case slurmstate.TooManyJobs:
		return chat.Textf("%s has too many jobs to list safely over REST. Single jobs can still be asked about.", c.Name)
	}
	return nil
}
