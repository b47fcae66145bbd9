package slurmstate

import "time"

// PastScope is what a cluster's accounting shows of its past.
type PastScope struct {
	// OnlyOf is the login to whose own jobs slurmdbd's PrivateData confines the reader, or "".
	OnlyOf string
	// PrivacyUntold is set where Slurm does not tell that setting. OnlyOf then holds until a read shows another's job.
	PrivacyUntold bool
	// Before Since, jobs may have been purged or were not saved. Until is when saved output ends. Zero is no bound.
	Since, Until time.Time
}
