package health

import (
	"context"
	"errors"
	"time"

	"slurmbot/bot/internal/store"
)

const (
	probeEvery  = time.Second
	cannotWrite = "the disk is full, over its quota or not writable"
)

// FollowStore reports on a store until ctx ends. A write that fails is a fault until one that needs room has worked,
// which is tried here, as nothing else may have anything to write.
func (s *State) FollowStore(ctx context.Context, kept *store.Store) {
	check := Check{Kind: Store}
	for err := kept.Probe(ctx); ctx.Err() == nil; err = kept.Probe(ctx) {
		if err == nil {
			s.Pass(check, "")
			select {
			case <-ctx.Done():
				return
			case err = <-kept.Failed():
			}
		}
		s.Fail(Fault{Check: check, Cause: storeCause(err), Stuck: true})
		select {
		case <-ctx.Done():
		case <-time.After(probeEvery):
		}
		select {
		case <-kept.Failed(): //nolint:errcheck // the probe knows better than an earlier failure
		default:
		}
	}
}

func storeCause(err error) string {
	switch {
	case errors.Is(err, store.ErrFull):
		return store.ErrFull.Error()
	case errors.Is(err, store.ErrCorrupt):
		return store.ErrCorrupt.Error()
	case errors.Is(err, context.DeadlineExceeded):
		return "another program keeps it locked"
	}
	return cannotWrite
}
