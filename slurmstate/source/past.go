package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/gres"
	"slurmbot/slurmstate/internal/scontrol"
)

// ErrPastNeedsSacct means that the cluster is read in a way that cannot give a day of accounting.
var ErrPastNeedsSacct = errors.New("a day of past jobs can take a gigabyte in slurmrestd, so they are imported only with sacct: " +
	"run the import with a config that reaches this cluster locally or over ssh")

// HasNoPast reports whether an error says that the source has no accounting to import, rather than that a read failed.
func HasNoPast(err error) bool {
	return errors.Is(err, ErrNoAccounting) || errors.Is(err, ErrPastNeedsSacct) || errors.Is(err, errNoSavedPast)
}

const (
	// pastTimeout bounds the read of one window. A day of 30,000 jobs can take a minute.
	pastTimeout = 15 * time.Minute
	// pastBatch is how many runs are handed on, or asked for by id, at once.
	pastBatch = 1000
	// narrowestWindow is the least that MaxQueryTimeRange is tried with.
	narrowestWindow = time.Minute
	// pastStates is all but PENDING. Without states, a window leaves out the jobs that were never eligible.
	pastStates = "BF,CA,CD,DL,F,NF,OOM,PR,R,RQ,RS,RV,S,TO"
)

// Past reads a cluster's accounting, a window at a time. One goroutine may use it.
type Past struct {
	scope      slurmstate.PastScope
	cluster    *slurmstate.Snapshot
	tracksGPUs bool
	// sacct is nil for saved output, which has runs.
	sacct *sacct
	runs  []slurmstate.Job
	// coordinates lists the accounts whose jobs the reader is shown even under PrivateData.
	coordinates []string
	// widest is the longest window that slurmdbd takes, once it has refused one.
	widest time.Duration
	// localTimes is set once sacct is known not to get its environment, and so to read dates in its own zone.
	localTimes bool
}

// Past finds out what accounting shows. last is a read of the cluster; without one, the nodes are read now.
func (s *Source) Past(ctx context.Context, last *slurmstate.Snapshot) (_ *Past, err error) {
	if last == nil {
		if last, err = s.readNodes(ctx); err != nil {
			return nil, err
		}
	}
	switch r := s.reader.(type) {
	case *commands:
		return r.past(ctx, last)
	case *saved:
		return r.past(ctx, last)
	}
	return nil, ErrPastNeedsSacct
}

func (c *commands) past(ctx context.Context, last *slurmstate.Snapshot) (*Past, error) {
	if last.Settings != nil && !last.Settings.Accounting {
		return nil, ErrNoAccounting
	}
	c.mu.Lock()
	p := &Past{cluster: last, tracksGPUs: c.known.tracksGPUs}
	c.mu.Unlock()
	var text scontrol.Cluster
	output, err := parseOutput(ctx, c.runner, call{program: "sacctmgr", args: []string{"show", "config"}}, text.Read)
	if saysAny(err, "not running a supported accounting_storage plugin") {
		return nil, ErrNoAccounting
	}
	p.scope.Since = scontrol.PurgedBefore(output.PurgeJobAfter, time.Now())
	settings := text.Slurmdbd()
	if p.scope.PrivacyUntold = settings == nil || text.EchoesClient(); p.scope.PrivacyUntold || slices.Contains(settings.PrivateData, "jobs") {
		if err := p.confine(ctx, c); err != nil {
			return nil, err
		}
	}
	p.sacct = c.newSacct(ctx, last)
	p.sacct.timeout = pastTimeout
	return p, ctx.Err()
}

// confine takes it that the reader is shown only its own jobs, unless it is exempt.
func (p *Past) confine(ctx context.Context, c *commands) error {
	who := c.whoAmI(ctx, cmp.Or(p.cluster.Settings, &slurmstate.Settings{Accounting: true}))
	switch {
	case who.privileged:
		return nil
	case who.name == "":
		return errors.New("slurmdbd may show each account only its own jobs, and `id -un` does not say which this is")
	}
	if p.scope.OnlyOf = who.name; p.scope.PrivacyUntold {
		p.coordinates, _ = coordinated(ctx, c.runner, who.name) // without sacctmgr it is taken to be no coordinator
	}
	return nil
}

// Scope says whose jobs accounting shows, and of when. A read can widen it.
func (p *Past) Scope() slurmstate.PastScope { return p.scope }

// Read hands on, in batches, each run that went on between two moments and each job that left the queue then without
// starting. A run can come twice, and with it can come the other runs and the wait of its job. One that has not ended
// by to has no Report. Without an error, none is missing. A batch must not be kept.
func (p *Past) Read(ctx context.Context, from, to time.Time, take func([]slurmstate.Job) error) error {
	out := &pastBatches{Past: p, take: take}
	if p.sacct == nil {
		for _, run := range p.runs {
			if !run.Submitted.After(to) && (run.Ends.IsZero() || !run.Ends.Before(from)) {
				if err := out.add(run); err != nil {
					return err
				}
			}
		}
		return out.flush()
	}
	for from.Before(to) {
		end, localTimes := to, p.localTimes
		if p.widest > 0 && to.Sub(from) > p.widest {
			end = from.Add(p.widest)
		}
		switch err := p.readWindow(ctx, from, end, out); {
		case saysAny(err, "Too wide of a date range", "Query result exceeds size limit") && end.Sub(from) > narrowestWindow:
			p.widest = (end.Sub(from) / 2).Truncate(time.Second)
		case err != nil:
			return err
		case localTimes == p.localTimes:
			from = end
		}
	}
	return nil
}

func (p *Past) moment(t time.Time) string {
	if p.localTimes {
		return fmt.Sprint("uts", t.Unix())
	}
	return t.UTC().Format("2006-01-02T15:04:05")
}

func (p *Past) readWindow(ctx context.Context, from, to time.Time, out *pastBatches) error {
	// A window leaves out the steps that lie outside it, and the wait that follows a requeue. Asking by id does not.
	var again []slurmstate.JobID
	window := []string{"--starttime=" + p.moment(from), "--endtime=" + p.moment(to), "--state=" + pastStates}
	read, err := p.sacct.read(ctx, window, func(run slurmstate.Job) error {
		over := !run.Ends.IsZero() && !run.Ends.After(to)
		cut := run.NodeList != "" && !run.Started.After(from)
		if over && (cut || run.State == slurmstate.JobNodeFail || run.State == slurmstate.JobPreempted) {
			again = append(again, askingID(&run))
		}
		if !over || cut {
			run.Report = nil
		}
		return out.add(run)
	})
	p.localTimes = p.localTimes || read.LocalTimes
	unread := read.Unread
	for ids := range slices.Chunk(again, pastBatch) {
		if err == nil {
			read, err = p.sacct.read(ctx, []string{jobsOption(ids)}, func(run slurmstate.Job) error {
				// Of an older job with the same number, this window has nothing to say.
				if !run.Ends.IsZero() && run.Ends.Before(from) {
					return nil
				}
				return out.add(run)
			})
			unread = cmp.Or(unread, read.Unread)
		}
	}
	if err != nil {
		out.runs = out.runs[:0]
		return err
	}
	return cmp.Or(out.flush(), unread)
}

// askingID is a task's own id, as its number can be that of its whole array.
func askingID(run *slurmstate.Job) slurmstate.JobID {
	if run.ID.Form == slurmstate.ArrayTask {
		return run.ID
	}
	return slurmstate.JobID{Number: run.Number}
}

// pastBatches holds each run back until another follows or the read has succeeded, as till then it may lack steps.
type pastBatches struct {
	*Past
	take func([]slurmstate.Job) error
	runs []slurmstate.Job
}

func (b *pastBatches) add(run slurmstate.Job) (err error) {
	if len(b.runs) == pastBatch {
		err = b.flush()
	}
	if b.scope.PrivacyUntold && run.User != b.scope.OnlyOf && !slices.Contains(b.coordinates, run.Account) {
		b.scope.OnlyOf = ""
	}
	run.Size.GPUsUnknown = run.Size.GPUsUnknown && !b.tracksGPUs
	run.Size.GPUs = gres.TypedByNodes(&run, b.cluster)
	b.runs = append(b.runs, run)
	return err
}

func (b *pastBatches) flush() error {
	runs := b.runs
	if b.runs = runs[:0]; len(runs) == 0 {
		return nil
	}
	return b.take(runs)
}
