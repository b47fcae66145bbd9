package source

import (
	"context"

	"slurmbot/slurmstate"
)

// reader is one way of reaching Slurm. Its methods may be called from several goroutines, and end with their context.
type reader interface {
	// cluster reads all but the jobs: Live, Settings, nodes, partitions, reservations and Skipped. It sets NodesAt only
	// where that is not the present, as in saved output.
	cluster(ctx context.Context) (slurmstate.Contents, error)
	// jobs reads the whole queue. last is the latest read of the cluster. It sets At only where that is not the present.
	jobs(ctx context.Context, last *slurmstate.Snapshot) (slurmstate.QueueContents, error)
	// job asks the controller for the records that id means. A job that does not exist is no error.
	job(ctx context.Context, last *slurmstate.Snapshot, id slurmstate.JobID) ([]slurmstate.Job, error)
	// finishedJob asks accounting. A job that does not exist, or a site without accounting, is no error.
	finishedJob(ctx context.Context, last *slurmstate.Snapshot, id slurmstate.JobID) ([]slurmstate.Job, error)
	close() error
}

// settingsKeeper is a reader that reads Slurm's settings only now and then.
type settingsKeeper interface{ expireSettings() }
