package dispatch

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"slurmbot/bot/internal/answer"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/command"
	"slurmbot/slurmstate"
)

// lookupTimeout is how long a question in chat waits for one job, before it makes do with the last snapshot.
const lookupTimeout = 5 * time.Second

// Cluster is one cluster that questions can be about.
type Cluster struct {
	Source Source
	// Processes lists a job's processes. It is nil unless an admin has said how to reach the nodes.
	Processes func(ctx context.Context, job slurmstate.Job) []answer.NodeProcesses
}

// Source is a polled cluster.
type Source interface {
	Current() slurmstate.Cluster
	Job(ctx context.Context, id slurmstate.JobID) (jobs []slurmstate.Job, at time.Time, err error)
}

// History is what the daemon has recorded.
type History interface {
	Runs(ctx context.Context, cluster string, id slurmstate.JobID) ([]slurmstate.Job, error)
	Usage(ctx context.Context, clusters []string, from, to time.Time, by command.Grouping) (*answer.Usage, error)
	Trend(ctx context.Context, clusters []string, chart command.Chart, now time.Time) (*answer.Trend, error)
}

// Facts returns the snapshots of every cluster, not yet redacted.
func (d *Dispatcher) Facts() answer.Facts { return d.snapshots(d.Clusters) }

func (d *Dispatcher) snapshots(clusters []Cluster) answer.Facts {
	facts := answer.Facts{Now: d.Now(), Thresholds: d.Thresholds}
	for _, c := range clusters {
		facts.Clusters = append(facts.Clusters, answer.Cluster{Cluster: c.Source.Current()})
	}
	return facts
}

// fetch gathers what the request needs beyond the snapshots.
func (d *Dispatcher) fetch(ctx context.Context, clusters []Cluster, request command.Request) (answer.Facts, answer.Result) {
	facts := d.snapshots(clusters)
	if id, one := request.Job(); one {
		var lookups errgroup.Group // so that a cluster that is down holds up no other
		for i, c := range clusters {
			lookups.Go(func() (err error) {
				defer d.survive(func() { err = errPanic })
				facts.Clusters[i].Lookup = d.lookUp(ctx, c.Source, facts.Clusters[i].Name, id)
				return nil
			})
		}
		if lookups.Wait() != nil {
			return facts, panicked()
		}
		facts.Now = d.Now()
	}
	if d.History == nil {
		return facts, nil
	}
	var names []string
	for _, c := range facts.Clusters {
		names = append(names, c.Name)
	}
	var err error
	switch q := request.Question.(type) {
	case command.Usage:
		facts.Usage, err = d.History.Usage(ctx, names, facts.Now.Add(-q.Period), facts.Now, q.By)
	case command.Chart:
		facts.Trend, err = d.History.Trend(ctx, names, q, facts.Now)
	}
	if err != nil {
		return facts, answer.Fail(answer.Unreadable, chat.Textf("I cannot read the recorded history: %s", err))
	}
	return facts, nil
}

func (d *Dispatcher) lookUp(ctx context.Context, source Source, cluster string, id slurmstate.JobID) (found answer.Lookup) {
	slurmCtx := ctx
	if d.Refresh == nil {
		var cancel context.CancelFunc
		slurmCtx, cancel = context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
	}
	found.Jobs, found.At, found.Failure = source.Job(slurmCtx, id)
	hasPast := func(job slurmstate.Job) bool { return job.Restarts > 0 || !job.State.Waiting() && !job.State.Active() }
	if d.History == nil || len(found.Jobs) > 0 && !slices.ContainsFunc(found.Jobs, hasPast) {
		return found
	}
	var err error
	if found.Runs, err = d.History.Runs(ctx, cluster, id); err != nil {
		d.Log.Warn("cannot read a job's history", "cluster", cluster, "error", err)
	}
	if len(found.Jobs) == 0 {
		found.Jobs, found.Forgotten = lastRuns(found.Runs), len(found.Runs) > 0
	}
	return found
}

// lastRuns keeps the last run of each task or component.
func lastRuns(runs []slurmstate.Job) []slurmstate.Job {
	var last []slurmstate.Job
	at := map[slurmstate.JobID]int{}
	for _, run := range runs {
		if i, seen := at[run.ID]; seen {
			last[i] = run
		} else {
			at[run.ID], last = len(last), append(last, run)
		}
	}
	return last
}
