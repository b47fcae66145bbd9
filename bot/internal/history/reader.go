package history

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// Records is a store that can be read.
type Records interface {
	Read(ctx context.Context, look func(*store.Tx) error) error
}

// Reader answers from the record. It never writes, so it also works beside a running daemon.
type Reader struct {
	store      Records
	zone       *time.Location
	partitions []string
}

// NewReader writes times in charts and exports in the zone.
func NewReader(s Records, zone *time.Location) *Reader { return &Reader{store: s, zone: zone} }

// In returns a reader whose Usage and Trend cover only the partitions or, with none, whole clusters.
func (r *Reader) In(partitions []string) *Reader { return &Reader{r.store, r.zone, partitions} }

func (r *Reader) covers(partition string) bool {
	return len(r.partitions) == 0 || slices.ContainsFunc(r.partitions, func(p string) bool { return strings.EqualFold(p, partition) })
}

// Runs returns each run of the latest job that had an id, oldest first. A run's state is REQUEUED or RESIZING if the
// job outlived it, and "" if its outcome was not seen or it still runs. Ends is the last moment at which it is known to
// have run. Shares has GPUs only if the run was seen running.
func (r *Reader) Runs(ctx context.Context, cluster string, id slurmstate.JobID) ([]slurmstate.Job, error) {
	var runs []store.Run
	var observed observations
	err := r.store.Read(ctx, func(tx *store.Tx) (err error) {
		if runs, err = tx.RunsOf(cluster, id); err != nil || len(runs) == 0 {
			return err
		}
		observed, err = jobObservations(tx, cluster)
		return err
	})
	if err != nil {
		return nil, err
	}
	var jobs []slurmstate.Job
	lastRead := observed.end()
	for _, run := range latestJob(runs) {
		if run.Open() {
			countUntil(&run, lastRead)
		}
		if run.State.Active() && run.State != stateResized {
			run.State = stateUnseen
		}
		jobs = append(jobs, jobOf(run))
	}
	slices.SortStableFunc(jobs, func(a, b slurmstate.Job) int {
		return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID.Index, b.ID.Index))
	})
	return jobs, nil
}

// jobOf returns a closed run as a job whose RunTime leaves out its suspensions.
func jobOf(run store.Run) slurmstate.Job {
	if run.NodeList == "" {
		run.Started = time.Time{}
	}
	if run.Suspended > 0 {
		run.SuspendedAt, run.RanBefore = run.Ends, time.Duration(secondsRun(&run, run.Started, run.Ends))*time.Second
	}
	return run.Job
}

// submissionSpread is how far apart Slurm may date the components of one job.
const submissionSpread = time.Minute

// latestJob drops the runs of earlier jobs that had the same id. A requeue gives a job a new time of submission, but
// also raises its count of restarts.
func latestJob(bySubmission []store.Run) []store.Run {
	first := 0
	previous := map[slurmstate.JobID]*store.Run{}
	for i := range bySubmission {
		run, origin := &bySubmission[i], &bySubmission[first]
		before := previous[run.ID]
		resumed := before != nil && before.State == stateResized // accounting dates each part of a resized job anew
		if !run.SameSubmission(&origin.Job) ||
			!resumed && run.Restarts == 0 && run.Submitted.Sub(origin.Submitted) > submissionSpread ||
			!resumed && before != nil && run.Restarts <= before.Restarts && !run.Submitted.Equal(before.Submitted) {
			first = i
			clear(previous)
		}
		previous[run.ID] = run
	}
	return bySubmission[first:]
}
