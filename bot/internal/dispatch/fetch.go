package dispatch

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// lookupTimeout is how long a question in chat waits for one job, before it makes do with the last snapshot.
const lookupTimeout = 5 * time.Second

// Cluster is one cluster that questions can be about.
type Cluster struct {
	Source Source
	// Priority says what makes up a waiting job's priority. It may be nil.
	Priority func(ctx context.Context, job *slurmstate.Job) ([]slurmstate.PriorityPart, error)
	// Processes lists a job's processes. It is nil unless an admin has said how to reach the nodes.
	Processes func(ctx context.Context, job slurmstate.Job) []facts.NodeProcesses
}

// Source is a polled cluster.
type Source interface {
	Current() slurmstate.Cluster
	Job(ctx context.Context, id slurmstate.JobID) (jobs []slurmstate.Job, at time.Time, err error)
}

// History is what the daemon has recorded.
type History interface {
	Runs(ctx context.Context, cluster string, id slurmstate.JobID) ([]slurmstate.Job, error)
	Ended(ctx context.Context, cluster string, query facts.EndedQuery, now time.Time) (*facts.Ended, error)
	Usage(ctx context.Context, clusters []string, query facts.UsageQuery, now time.Time) (*facts.Usage, error)
	Trend(ctx context.Context, clusters []string, query facts.TrendQuery, now time.Time) (*facts.Trend, error)
}

// Facts returns the snapshots of every cluster, not yet redacted.
func (d *Dispatcher) Facts() facts.Facts { return d.snapshots(d.Clusters) }

func (d *Dispatcher) snapshots(clusters []Cluster) facts.Facts {
	given := facts.Facts{Now: d.Now(), Thresholds: d.Thresholds}
	for _, c := range clusters {
		given.Clusters = append(given.Clusters, facts.Cluster{Cluster: c.Source.Current()})
	}
	return given
}

// fetch gathers what the request needs beyond the snapshots.
func (d *Dispatcher) fetch(ctx context.Context, in chat.Incoming, clusters []Cluster, needs facts.Needs) (facts.Facts, question.Result) {
	given := d.snapshots(clusters)
	if needs.Job.Number != 0 {
		viewer := d.Gate.Viewer(in.User, in.Private, d.Current())
		var lookups errgroup.Group // so that a cluster that is down holds up no other
		for i, c := range clusters {
			lookups.Go(func() (err error) {
				defer d.survive(func() { err = errPanic })
				given.Clusters[i].Lookup = d.lookUp(ctx, c.Source, given.Clusters[i].Name, needs.Job, viewer)
				return nil
			})
		}
		if lookups.Wait() != nil {
			return given, panicked()
		}
		given.Now = d.Now()
	}
	if needs.Limits && d.ReadSlurm != nil {
		d.readLimits(ctx, in, clusters, given, needs.Login)
	}
	if needs.Priority {
		d.fetchPriorities(ctx, in, clusters, given, needs.Job)
	}
	if d.History == nil {
		return given, nil
	}
	var err error
	if needs.Ended != nil {
		viewer := d.Gate.Viewer(in.User, in.Private, d.Current())
		for i, c := range given.Clusters {
			given.Clusters[i].Ended = d.ended(ctx, c, *needs.Ended, viewer, given.AsOf())
		}
	}
	if needs.Usage != nil {
		given.Usage, err = d.usage(ctx, given, *needs.Usage, d.Gate.Viewer(in.User, in.Private, d.Current()))
	}
	if needs.Trend != nil && err == nil {
		given.Trend, err = d.History.Trend(ctx, clusterNames(given), *needs.Trend, given.Now)
	}
	if err != nil {
		return given, question.Fail(question.Unreadable, chat.Textf("I cannot read the recorded history: %s", err))
	}
	return given, nil
}

// ended reads only what the viewer may see, lest others' jobs use up the bound on how many are read. A list of jobs
// is still an answer without it.
func (d *Dispatcher) ended(ctx context.Context, c facts.Cluster, query facts.EndedQuery, viewer access.Viewer, now time.Time) *facts.Ended {
	cluster := c.Name
	if query.Mine || !viewer.May(cluster, access.PastJobs, "") {
		if query.Login = viewer.Logins[cluster]; query.Login == "" || !viewer.May(cluster, access.PastJobs, query.Login) {
			return nil
		}
	}
	if query.Account != "" {
		query.Accounts = c.Snapshot.AccountsUnder(query.Account)
	}
	ended, err := d.History.Ended(ctx, cluster, query, now)
	if err != nil {
		d.Log.Warn("cannot read the jobs that have ended", "cluster", cluster, "error", err)
		return &facts.Ended{Unreadable: true}
	}
	search := subjectSearch{d.History, c, viewer, now}
	if query.Word != "" && query.Login == "" && len(ended.Jobs) == 0 {
		found, err := search.login(ctx, query.Word)
		ended.WordIsLogin = slurmstate.KnownIf(found == query.Word, err == nil && (found == "" || found == query.Word))
	}
	if query.Account != "" && len(ended.Jobs) == 0 {
		found, err := search.account(ctx, query.Account)
		ended.UnknownAccount = err == nil && found != query.Account
	}
	return ended
}

func (d *Dispatcher) lookUp(ctx context.Context, source Source, cluster string, id slurmstate.JobID, viewer access.Viewer) (found facts.Lookup) {
	slurmCtx := ctx
	if !d.Patient {
		var cancel context.CancelFunc
		slurmCtx, cancel = context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
	}
	found.Jobs, found.At, found.Failure = source.Job(slurmCtx, id)
	if len(found.Jobs) == 0 {
		d.misses.note(cluster, found.Failure)
	} else if !slices.ContainsFunc(found.Jobs, func(job slurmstate.Job) bool { return viewer.Sees(cluster, job.User) }) &&
		viewer.Logins[cluster] != "" {
		found.Failure = cmp.Or(found.Failure, d.misses.failure(slurmCtx, source, cluster))
	}
	hasPast := func(job slurmstate.Job) bool {
		return job.Restarts > 0 || !job.State.Waiting() && !job.State.Active() || inArray(job, id)
	}
	if d.History == nil || len(found.Jobs) > 0 && !slices.ContainsFunc(found.Jobs, hasPast) {
		return found
	}
	var err error
	if found.Runs, err = d.History.Runs(ctx, cluster, id); err != nil {
		d.Log.Warn("cannot read a job's history", "cluster", cluster, "error", err)
	}
	if len(found.Jobs) == 0 {
		found.Jobs, found.Forgotten = lastRuns(found.Runs), len(found.Runs) > 0
	} else if inArray(found.Jobs[0], id) {
		found.Jobs = withRecordedTasks(found.Jobs, lastRuns(found.Runs))
	}
	return found
}

// inArray reports whether the id names a whole array, and the job is of it.
func inArray(job slurmstate.Job, id slurmstate.JobID) bool {
	return id.Form == slurmstate.PlainID && job.ID.Number == id.Number && (job.ID.Form == slurmstate.ArrayTask || len(job.Tasks) > 0)
}

// withRecordedTasks adds the ended tasks that Slurm has forgotten, as it does long before an array's last one ends.
func withRecordedTasks(listed, recorded []slurmstate.Job) []slurmstate.Job {
	have := map[int]bool{}
	first := &listed[0]
	for i := range listed {
		for _, task := range listed[i].TaskIndices() {
			have[task] = true
		}
		if listed[i].Submitted.Before(first.Submitted) {
			first = &listed[i]
		}
	}
	forgotten := slices.DeleteFunc(recorded, func(task slurmstate.Job) bool {
		// An earlier array may have had the same id.
		sameArray := task.User == first.User && task.ID.Number == first.ID.Number && !task.Submitted.Before(first.Submitted)
		return !sameArray || task.ID.Form != slurmstate.ArrayTask || have[int(task.ID.Index)] || !task.State.Ended()
	})
	return slices.Concat(listed, forgotten)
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
