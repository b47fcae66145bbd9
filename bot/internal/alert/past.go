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
	return e.withoutOthersLogs(ctx, cluster, seen, w)
}

// withoutOthersLogs keeps the names of a job's logs from a watcher who does not own it.
func (e *Engine) withoutOthersLogs(ctx context.Context, cluster string, r *roll, w jobWatch) (*roll, error) {
	ended := func(job slurmstate.Job) bool { return job.State.Ended() && job.Report != nil }
	var ids []slurmstate.JobID // no other news names a log
	for key := range w.Jobs {
		if id, err := slurmstate.ParseJobID(key); err == nil && (slices.ContainsFunc(r.present[id], ended) || slices.ContainsFunc(r.finished[id], ended)) {
			ids = append(ids, id)
		}
	}
	if len(ids) == 0 {
		return r, nil
	}
	viewer, err := e.options.Viewer(ctx, w.Owner)
	seen := new(*r)
	seen.present, seen.finished = maps.Clone(r.present), maps.Clone(r.finished)
	for _, id := range ids {
		for _, records := range []map[slurmstate.JobID][]slurmstate.Job{seen.present, seen.finished} {
			if len(records[id]) > 0 {
				records[id] = slices.Clone(records[id])
			}
			for i := range records[id] {
				viewer.RedactLogs(cluster, &records[id][i])
			}
		}
	}
	return seen, err
}

// accountedFor lists the watch's jobs of which accounting has given records.
func (r *roll) accountedFor(w jobWatch) []slurmstate.JobID {
	return slices.DeleteFunc(slices.Collect(maps.Keys(r.finished)), func(id slurmstate.JobID) bool {
		_, watched := w.Jobs[id.String()]
		return !watched || len(r.finished[id]) == 0
	})
}
