package alert

import (
	"context"
	"errors"
	"maps"
	"slices"

	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

var errPrivacyUnknown = errors.New("news of a job waits for Slurm's settings, which say who may see it")

// asSeenBy returns the roll without what accounting has told of jobs whose past the watch's owner may not see.
// To that owner, they end with an unknown outcome.
func (e *Engine) asSeenBy(ctx context.Context, cluster string, r *roll, w jobWatch) (*roll, error) {
	seen := r
	for _, id := range r.accountedFor(w) {
		viewer, err := e.options.Viewer(ctx, w.Owner)
		switch {
		case err != nil:
			return nil, err
		case viewer.May(cluster, facts.HiddenPastJobs, w.Jobs[id.String()].User):
			continue
		case !e.Known(cluster):
			return nil, errPrivacyUnknown
		case seen == r:
			seen = new(*r)
			seen.finished = maps.Clone(r.finished)
		}
		seen.finished[id] = nil
	}
	return seen, nil
}

// accountedFor lists the watch's jobs of which accounting has given records.
func (r *roll) accountedFor(w jobWatch) []slurmstate.JobID {
	return slices.DeleteFunc(slices.Collect(maps.Keys(r.finished)), func(id slurmstate.JobID) bool {
		_, watched := w.Jobs[id.String()]
		return !watched || len(r.finished[id]) == 0
	})
}
