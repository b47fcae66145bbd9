package facts

import (
	"time"

	"slurmbot/slurmstate"
)

// EndedQuery asks recorded history for the jobs that ended within a period. The parts that are set must all hold.
type EndedQuery struct {
	Period slurmstate.Period
	// Overlapping also takes the jobs that had started by the period's end, and ended after it.
	Overlapping bool
	// Mine is turned into Login, which differs from cluster to cluster, before history is asked.
	Mine           bool
	Login, Account string
	// Accounts is likewise made from Account: that and those under it.
	Accounts []string
	// Word is a job's login or its name.
	Word string
	// States may hold "", for a job whose outcome was not seen. It does not narrow the jobs that are named Word.
	States []slurmstate.JobState
}

// Ended is what history has of an EndedQuery on one cluster.
type Ended struct {
	// Jobs holds each job's last run, the latest first, without its shares.
	Jobs []slurmstate.Job
	// Since is the period's start, or later if the records begin later or are Cut. It is zero if there are none.
	Since time.Time
	// Unobserved is how much of the time since then nobody recorded.
	Unobserved time.Duration
	// Cut is set if there were too many jobs to read.
	Cut bool
	// UnknownAccount is set if the cluster has no trace of the query's account, and the audience may know that.
	UnknownAccount bool
	// WordIsLogin is known if no job was found for the query's Word, and the audience may know who has a login.
	WordIsLogin slurmstate.Optional[bool]
	// Unreadable is set if the records could not be read.
	Unreadable bool
}

// AsOf is the moment from which periods are counted back: now, unless all the clusters are saved output.
func (f Facts) AsOf() (at time.Time) {
	for _, c := range f.Clusters {
		if c.Snapshot == nil {
			return f.Now
		}
		if own := c.Snapshot.AsOf(f.Now); own.After(at) {
			at = own
		}
	}
	if at.IsZero() {
		return f.Now
	}
	return at.In(f.Now.Location())
}
