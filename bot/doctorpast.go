package bot

import (
	"context"
	"errors"
	"time"

	"slurmbot/bot/internal/doctor"
	"slurmbot/bot/internal/history"
	"slurmbot/bot/internal/store"
	"slurmbot/config"
	"slurmbot/slurmstate"
	"slurmbot/slurmstate/source"
)

// pastTrialTimeout bounds the doctor's read of a minute of accounting.
const pastTrialTimeout = 30 * time.Second

// pastOf leaves the faults of the store to the doctor's own check of it.
func pastOf(cfg *config.Config) doctor.ReadPast {
	return func(ctx context.Context, cluster config.Cluster, snapshot *slurmstate.Snapshot) (past doctor.Past) {
		past.ChatFollowsSlurm = cfg.Privacy == ""
		if past.Scope, past.Failure = tryPast(ctx, cluster, snapshot); source.HasNoPast(past.Failure) {
			past.Absent, past.Failure = past.Failure, nil
		}
		kept, err := store.OpenReadOnly(cfg.StateDir)
		if err != nil {
			return past
		}
		defer kept.Close() //nolint:errcheck // it was only read
		record, _ := history.NewReader(kept, cfg.Timezone).OnRecord(ctx, snapshot.Cluster, time.Now())
		past.Since, past.Missed, past.Imported = record.Since, record.Missed, !record.Imported.IsZero()
		return past
	}
}

func tryPast(ctx context.Context, cluster config.Cluster, snapshot *slurmstate.Snapshot) (scope slurmstate.PastScope, err error) {
	ctx, cancel := context.WithTimeout(ctx, pastTrialTimeout)
	defer cancel()
	src, err := source.Open(sourceOptions(cluster))
	if err != nil {
		return scope, err
	}
	defer func() { err = errors.Join(err, src.Close()) }()
	past, err := src.Past(ctx, snapshot)
	if err != nil {
		return scope, err
	}
	now := time.Now()
	err = past.Read(ctx, now.Add(-time.Minute), now, func([]slurmstate.Job) error { return nil })
	return past.Scope(), err
}
