package source

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"slurmbot/slurmstate"
)

const (
	// mostInBatch is how many ids one call takes. Where a source has no such call, mostSingly are asked for in turn.
	mostInBatch = 2000
	mostSingly  = 20
	// A batch earns batchRest times its duration of rest, of which the controller's part is about a sixth.
	batchRest = 15
	// leastBatchRest keeps frequent polls from asking for the same jobs again and again.
	leastBatchRest = 8 * time.Second
)

// Records holds what Slurm has of each job that it was asked for. A job that it does not know has an empty entry.
type Records = map[slurmstate.JobID][]slurmstate.Job

// batcher is a reader that can ask for many jobs in one call. It leaves out those of which that call is no proof.
type batcher interface {
	presentJobs(ctx context.Context, last *slurmstate.Snapshot, ids []slurmstate.JobID) (Records, error)
	finishedJobs(ctx context.Context, last *slurmstate.Snapshot, ids []slurmstate.JobID) (Records, error)
}

type (
	askForMany func(batcher, context.Context, *slurmstate.Snapshot, []slurmstate.JobID) (Records, error)
	askForOne  func(reader, context.Context, *slurmstate.Snapshot, slurmstate.JobID) ([]slurmstate.Job, error)
)

// pace spaces the calls of one kind by what they cost.
type pace struct {
	sync.Mutex
	due  time.Time
	cost cost
}

// cost is what a kind of read takes: the less of the last two, so that one slow read does not hold up the next, and a
// Slurm that stays slow is still spared.
type cost struct{ last time.Duration }

func (c *cost) after(took time.Duration) time.Duration {
	previous := c.last
	c.last = took
	return min(took, cmp.Or(previous, took))
}

// PresentJobs asks the controller for jobs, at a small part of the cost of the whole queue. Ids that the result lacks
// were not asked for, as it is too soon or they are too many. With an error comes what was learnt before it.
func (p *Poller) PresentJobs(ctx context.Context, ids []slurmstate.JobID) (Records, error) {
	return p.askFor(ctx, ids, &p.present, leastBatchRest, batcher.presentJobs, reader.job)
}

// FinishedJobs is as PresentJobs, and asks accounting.
func (p *Poller) FinishedJobs(ctx context.Context, ids []slurmstate.JobID) (Records, error) {
	return p.askFor(ctx, ids, &p.finished, 0, batcher.finishedJobs, reader.finishedJob)
}

func (p *Poller) askFor(ctx context.Context, ids []slurmstate.JobID, pace *pace, leastRest time.Duration, many askForMany, one askForOne) (Records, error) {
	pace.Lock()
	defer pace.Unlock()
	current, began := p.Current(), time.Now()
	if current.Snapshot == nil || current.Failure != nil || began.Before(pace.due) || len(ids) == 0 {
		return nil, nil
	}
	defer func() {
		pace.due = began.Add(max(leastRest, min(batchRest*pace.cost.after(time.Since(began)), maxBackOff)))
	}()

	// At random, so that no job waits for ever behind the same others.
	ids = slices.Clone(ids)
	rand.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	ids = ids[:min(len(ids), mostInBatch)]
	found := Records{}
	if b, can := p.source.reader.(batcher); can && len(ids) > 1 {
		p.countLookups(len(ids))
		var err error
		if found, err = many(b, ctx, current.Snapshot, ids); err != nil {
			return nil, err
		}
	}
	ids = slices.DeleteFunc(ids, func(id slurmstate.JobID) bool { _, settled := found[id]; return settled })
	if current.Snapshot.Live {
		ids = ids[:min(len(ids), mostSingly)]
		p.countLookups(len(ids))
	}
	for _, id := range ids {
		jobs, err := one(p.source.reader, ctx, current.Snapshot, id)
		if err != nil {
			return found, err
		}
		found[id] = jobs
	}
	return found, nil
}

func (p *Poller) countLookups(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stats.SingleJobs += int64(n)
}

// presentJobs gives scontrol a command a line. It leaves out the jobs that were not printed, since scontrol goes on after
// any failure, and so a job that it passed over may well exist.
func (c *commands) presentJobs(ctx context.Context, last *slurmstate.Snapshot, ids []slurmstate.JobID) (Records, error) {
	show := scontrolShow("job")
	show.args = show.args[:slices.Index(show.args, "show")]
	var input strings.Builder
	for _, id := range ids {
		fmt.Fprintf(&input, "show job %s\n", id)
	}
	show.input, show.logs = input.String(), true
	read, err := c.verifiedJobs(ctx, last, show)
	if err != nil || len(read.Skipped) > 0 { // it could be a task of any array
		return Records{}, err
	}
	// Two ids can mean one record, as a task's and its array's do.
	slices.SortStableFunc(read.Jobs, func(a, b slurmstate.Job) int { return cmp.Compare(a.Number, b.Number) })
	jobs := slices.CompactFunc(read.Jobs, func(a, b slurmstate.Job) bool { return a.Number == b.Number })
	queue, found := slurmstate.NewQueue(slurmstate.QueueContents{Jobs: jobs}), Records{}
	for _, id := range ids {
		if records := queue.Find(id); len(records) > 0 {
			found[id] = slurmstate.Copies(records)
		}
	}
	return found, nil
}

var scontrolPrompts = regexp.MustCompile(`(?m)^(?:scontrol: (?:show job \S+\n|\n|$)?)+`)

// withoutPrompts drops what scontrol prints before it reads each command. Built with readline, it repeats the command too.
func withoutPrompts(r io.Reader) (io.Reader, error) {
	output, err := io.ReadAll(r)
	return &wholeLines{Reader: bytes.NewReader(scontrolPrompts.ReplaceAll(output, nil))}, err
}

// finishedJobs leaves out an array's task that it does not find, as one that never started is only under its array's id.
func (c *commands) finishedJobs(ctx context.Context, last *slurmstate.Snapshot, ids []slurmstate.JobID) (Records, error) {
	records, err := c.accounted(ctx, last, ids...)
	if err != nil {
		return nil, err
	}
	queue, found := slurmstate.NewQueue(slurmstate.QueueContents{Jobs: records}), Records{}
	for _, id := range ids {
		if jobs := latestRun(slurmstate.Copies(queue.Find(id)), id); len(jobs) > 0 || id.Form == slurmstate.PlainID {
			found[id] = jobs
		}
	}
	return found, nil
}
