package history

import (
	"context"
	"errors"
	"hash/maphash"
	"maps"
	"slices"
	"time"
	"weak"

	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// batchSize is how many jobs one transaction covers. Everything else that uses the store waits for it.
const batchSize = 1000

// jobRecorder finds the jobs that differ from what it last wrote. It keeps a few bytes for each, and no snapshot.
type jobRecorder struct {
	observationLog
	// written is by Slurm's own job number. It is nil until the store has been read.
	written map[uint32]mark
	seed    maphash.Seed
	// lastRead is the latest read that was recorded whole, and lastQueue what it found.
	lastRead  time.Time
	lastQueue weak.Pointer[slurmstate.Queue]
}

type mark struct {
	digest uint64
	open   bool
}

// change is a job to look at again. A job that is no longer listed is nil.
type change struct {
	number uint32
	job    *slurmstate.Job
}

func (r *jobRecorder) observe(ctx context.Context, snapshot *slurmstate.Snapshot) error {
	if snapshot == nil || !snapshot.Queue.Listed() || snapshot.Queue.Gap() == slurmstate.JobsStale {
		return r.interrupt(ctx)
	}
	queue, subject := snapshot.Queue, store.SubjectJobs
	if queue.Gap() == slurmstate.JobsHidden {
		subject = store.SubjectOwnJobs
	}
	if r.lastQueue.Value() == queue {
		return nil
	}
	if err := r.record(ctx, queue, subject); err != nil {
		return errors.Join(err, r.interrupt(ctx))
	}
	r.lastRead, r.lastQueue = queue.At, weak.Make(queue)
	return nil
}

func (r *jobRecorder) record(ctx context.Context, queue *slurmstate.Queue, subject store.Subject) error {
	if queue.At.Sub(r.lastRead) > lag {
		r.doubtWritten()
	}
	if err := r.resume(ctx); err != nil {
		return err
	}
	read := queueRead{
		cluster: r.cluster, previous: r.lastRead.Truncate(time.Second), at: queue.At.Truncate(time.Second),
		whole: queue.Whole(),
	}
	changes := r.changes(queue)
	if len(changes) == 0 && !r.due(subject, queue.At) {
		r.pass(queue.At)
		return nil
	}
	for ; len(changes) > batchSize; changes = changes[batchSize:] {
		if err := r.store.Write(ctx, func(tx *store.Tx) error { return read.write(tx, changes[:batchSize]) }); err != nil {
			return err
		}
		r.remember(changes[:batchSize])
	}
	// Open runs count up to the last read, so it is saved only when all that have ended are closed.
	if err := r.save(ctx, subject, queue.At, func(tx *store.Tx) error { return read.write(tx, changes) }); err != nil {
		return err
	}
	r.remember(changes)
	return nil
}

// doubtWritten has each running job looked at again, as an import closes the open runs of a recorder that has fallen silent.
func (r *jobRecorder) doubtWritten() {
	for number, was := range r.written {
		if was.open {
			r.written[number] = mark{open: true}
		}
	}
}

// resume takes up the runs that an earlier process left open.
func (r *jobRecorder) resume(ctx context.Context) error {
	if r.written != nil {
		return nil
	}
	return r.store.Read(ctx, func(tx *store.Tx) error {
		observed, err := jobObservations(tx, r.cluster)
		if err != nil {
			return err
		}
		open, err := tx.OpenRunNumbers(r.cluster)
		if err != nil {
			return err
		}
		r.written, r.seed, r.lastRead = make(map[uint32]mark, len(open)), maphash.MakeSeed(), observed.end()
		for _, number := range open {
			r.written[number] = mark{open: true}
		}
		return nil
	})
}

func (r *jobRecorder) changes(queue *slurmstate.Queue) []change {
	var changes []change
	listed := make(map[uint32]bool, len(r.written))
	for i := range queue.Jobs {
		job := &queue.Jobs[i]
		was := r.written[job.Number]
		if listed[job.Number] || !was.open && !hasRun(job) && !neverStarted(job) {
			continue
		}
		if listed[job.Number] = true; was.digest != r.digest(job) {
			changes = append(changes, change{job.Number, job})
		}
	}
	maps.DeleteFunc(r.written, func(number uint32, was mark) bool { return !listed[number] && !was.open })
	var gone []change
	for number := range r.written {
		if !listed[number] {
			gone = append(gone, change{number: number})
		}
	}
	return slices.Concat(gone, changes)
}

func (r *jobRecorder) remember(changes []change) {
	for _, c := range changes {
		if c.job == nil {
			delete(r.written, c.number)
		} else {
			r.written[c.number] = mark{r.digest(c.job), hasRun(c.job) && c.job.State.Active()}
		}
	}
}

// digest changes whenever the job's run may have.
func (r *jobRecorder) digest(job *slurmstate.Job) uint64 {
	return maphash.Comparable(r.seed, struct {
		text    [7]string
		times   [4]int64
		counts  [4]int
		limit   time.Duration
		outcome slurmstate.Exit
	}{
		[...]string{string(job.State), job.Name, job.User, job.Account, job.QOS, job.Partition, job.NodeList},
		[...]int64{job.Submitted.Unix(), job.Started.Unix(), job.Ends.Unix(), job.SuspendedAt.Unix()},
		[...]int{int(job.Restarts), job.Size.CPUs, len(job.Shares), heldGPUs(job.Shares)},
		job.TimeLimit.Value, job.Exit.Value,
	})
}

// write brings the runs of some jobs, and the daily sums, up to date.
func (read queueRead) write(tx *store.Tx, changes []change) error {
	numbers, jobs := make([]uint32, len(changes)), make(map[uint32]*slurmstate.Job, len(changes))
	for i, c := range changes {
		numbers[i], jobs[c.number] = c.number, c.job
	}
	return rewrite(tx, read.cluster, numbers, func(number uint32, stored []store.Run) []store.Run { return read.reconcile(stored, jobs[number]) })
}
