package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/restjson"
)

// The versions v0.0.N that can be read, and those that brought an endpoint.
const (
	oldestAPI, newestAPI = 37, 45
	licensesAPI          = 38
	sharesAPI            = 40
	jobStatesAPI         = 40
	settingsAPI          = 45
)

// defaultMaxJobs keeps slurmrestd below about 1.5 GB. It takes 0.3 to 0.8 MB for each job, and does not give it back.
const defaultMaxJobs = 2000

const (
	unspecifiedError = -1
	// firstFederated is the lowest job number that has a federation member's id in its top bits.
	firstFederated = 1 << 26
)

// errNotSlurms means JSON that has neither what was asked for nor Slurm's reason why not.
var errNotSlurms = errors.New("the reply is not slurmrestd's")

// rest reads Slurm through slurmrestd.
type rest struct {
	client               getter
	user                 string
	maxJobs              int
	timeout, jobsTimeout time.Duration
	// seenAccounting and lacksSlurmdb are the signs to go by where slurmrestd does not say whether there is accounting.
	seenAccounting, lacksSlurmdb atomic.Bool

	mu     sync.Mutex
	server restServer
	// name is what Slurm calls the cluster, once a reply has told.
	name string
}

// restServer is what has been learnt about slurmrestd and its site.
type restServer struct {
	// version is 0 until it has been found.
	version    int
	accounting slurmstate.Optional[bool]
	settings   *slurmstate.Settings
	rereadsAt  time.Time
	// noLicensesUntil is when to ask again whether there are any.
	noLicensesUntil time.Time
}

func newREST(options Options) (*rest, error) {
	client, err := newRESTClient(*options.REST)
	if err != nil {
		return nil, err
	}
	return &rest{
		client: client, user: options.REST.User, maxJobs: cmp.Or(options.REST.MaxJobs, defaultMaxJobs),
		timeout: cmp.Or(options.Timeout, defaultTimeout), jobsTimeout: cmp.Or(options.Timeout, defaultJobsTimeout),
	}, nil
}

func (r *rest) known() restServer {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.server
}

func (r *rest) learnName(name string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.name = cmp.Or(name, r.name)
	return r.name
}

// query is one request. has says whether a reply holds what was asked for.
type query struct {
	path    string
	has     func(*restjson.Document) bool
	cluster *slurmstate.Snapshot
	timeout time.Duration
	// logs is set where jobs are to name their logs.
	logs bool
}

func (s restServer) path(endpoint string) string {
	return fmt.Sprintf("slurm/v0.0.%d/%s", s.version, endpoint)
}

func hasJobs(doc *restjson.Document) bool { return doc.HasJobs }

// ask goes by the errors in a reply rather than by its status, which can be 200 for a failure and 500 for "no such job".
func (r *rest) ask(ctx context.Context, q query) (doc restjson.Document, err error) {
	err = r.client.get(ctx, q.path, max(r.timeout, q.timeout), func(body io.Reader) (err error) {
		if doc, err = jsonReader(q.logs)(body, q.cluster); err != nil {
			return fmt.Errorf("slurmrestd: %w", err)
		}
		if failure := doc.Failure(); failure != nil {
			return fmt.Errorf("slurmrestd failed (is the controller up, and the token still valid?): %w", failure)
		}
		if !q.has(&doc) {
			return errNotSlurms
		}
		return nil
	})
	return doc, err
}

func (r *rest) cluster(ctx context.Context) (slurmstate.Contents, error) {
	server := r.known()
	nodes, err := r.nodes(ctx, &server)
	if err != nil {
		return slurmstate.Contents{}, err
	}
	if len(nodes.Nodes) == 0 {
		return slurmstate.Contents{}, fmt.Errorf("slurmrestd gave no node that can be read %.200q", nodes.Skipped)
	}
	contents := nodes.Contents
	for _, q := range []query{
		{path: server.path("partitions"), has: func(doc *restjson.Document) bool { return doc.HasPartitions }},
		{path: server.path("reservations"), has: func(doc *restjson.Document) bool { return doc.HasReservations }},
	} {
		doc, err := r.ask(ctx, q)
		if err != nil {
			return slurmstate.Contents{}, err
		}
		merge(&contents, doc.Contents)
	}
	dropUnlisted(&contents)
	server.accounting = nodes.Accounting
	r.learnName(nodes.Cluster)
	r.refreshSettings(ctx, &server)
	contents.Live, contents.Settings = true, server.settings
	contents.HasAccounting = server.accounting.Or(r.seenAccounting.Load())
	r.addLicenses(ctx, &server, &contents)
	markPrivate(&contents, r.account(server.settings))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.server = server
	return contents, nil
}

// nodes looks for the newest version that both sides know, at first and when an upgrade has taken the old one away.
func (r *rest) nodes(ctx context.Context, server *restServer) (restjson.Document, error) {
	ask := func() (restjson.Document, error) {
		return r.ask(ctx, query{path: server.path("nodes"), has: func(doc *restjson.Document) bool { return doc.HasNodes }})
	}
	if server.version != 0 {
		if doc, err := ask(); !errors.Is(err, errNoEndpoint) {
			return doc, err
		}
	}
	for *server = (restServer{version: newestAPI}); server.version >= oldestAPI; server.version-- {
		if doc, err := ask(); !errors.Is(err, errNoEndpoint) {
			return doc, err
		}
	}
	return restjson.Document{}, fmt.Errorf(
		"rest.url serves none of the versions v0.0.%d to v0.0.%d (Slurm 21.08 to 26.05): check the address, or use ssh", oldestAPI, newestAPI)
}

func (r *rest) expireSettings() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.server.rereadsAt = time.Time{}
}

// refreshSettings keeps what it last knew when slurm.conf cannot be read, as answers can do without it.
func (r *rest) refreshSettings(ctx context.Context, server *restServer) {
	if server.version < settingsAPI || time.Now().Before(server.rereadsAt) {
		return
	}
	server.rereadsAt = time.Now().Add(settingsRetryEvery)
	doc, err := r.ask(ctx, query{path: server.path("conf"), has: func(doc *restjson.Document) bool { return doc.Settings != nil }})
	if err == nil {
		server.settings, server.rereadsAt = doc.Settings, time.Now().Add(settingsEvery)
	}
}

func (r *rest) account(settings *slurmstate.Settings) account {
	privileged := r.user == "root" || r.user != "" && settings != nil && r.user == settings.SlurmUser
	return account{name: r.user, privileged: privileged, mayBeOperator: r.user != ""}
}

func (r *rest) jobs(ctx context.Context, last *slurmstate.Snapshot) (slurmstate.QueueContents, error) {
	server := r.known()
	queued, records, err := r.countJobs(ctx, server)
	if err != nil {
		return slurmstate.QueueContents{}, fmt.Errorf("jobs are not asked for until they can be counted: %w", err)
	}
	if records > r.maxJobs {
		return slurmstate.QueueContents{Coverage: slurmstate.TooManyJobs}, nil
	}
	doc, err := r.ask(ctx, query{path: server.path("jobs"), has: hasJobs, cluster: last, timeout: r.jobsTimeout})
	if err != nil {
		return slurmstate.QueueContents{}, err
	}
	if len(doc.JobClusters) > 0 && r.learnName("") == "" { // old versions tell it only here
		r.learnName(doc.JobClusters[0])
	}
	r.noteAccounting(doc.Jobs)
	queue := slurmstate.QueueContents{Jobs: doc.Jobs, Skipped: doc.SkippedJobs}
	reader := r.account(last.Settings)
	queue.Coverage = coverage(last, doc.Jobs, reader)
	if last.Settings == nil && !reader.privileged && len(doc.SkippedJobs) == 0 && seemHidden(last, doc.Jobs, queued) {
		queue.Coverage = slurmstate.OwnJobs
	}
	return queue, nil
}

// countJobs learns how many jobs wait or run, and how many records all jobs would be, without asking for any.
// The controller's own counters cost nothing, but lag and leave out the jobs that have just ended. Where they allow it,
// the list of states gives the true number.
func (r *rest) countJobs(ctx context.Context, server restServer) (queued, records int, err error) {
	doc, err := r.ask(ctx, query{path: server.path("diag"), has: func(doc *restjson.Document) bool { return doc.Queued.Known }})
	queued = doc.Queued.Value
	if err != nil || queued > r.maxJobs || server.version < jobStatesAPI {
		return queued, queued, err
	}
	err = r.client.get(ctx, server.path("jobs/state"), r.timeout, func(body io.Reader) (err error) {
		records, err = restjson.CountJobs(body)
		return err
	})
	if errors.Is(err, errNoEndpoint) { // early releases of 23.11
		return queued, queued, nil
	}
	return queued, records, err
}

// seemHidden tells PrivateData by its signs, where slurm.conf cannot be read: no two users' jobs are shown, and yet the
// controller counts more jobs, or a node is busy with none.
func seemHidden(cluster *slurmstate.Snapshot, jobs []slurmstate.Job, queued int) bool {
	shown := 0
	for i := range jobs {
		if jobs[i].User != jobs[0].User {
			return false
		}
		shown += jobs[i].Count()
	}
	return shown < queued || !explainsBusyNodes(cluster, jobs)
}

// job asks by the plain number: some versions refuse a task's id, and all refuse a component's.
func (r *rest) job(ctx context.Context, last *slurmstate.Snapshot, id slurmstate.JobID) ([]slurmstate.Job, error) {
	path := r.known().path(fmt.Sprint("job/", id.Number))
	jobs, err := r.records(ctx, last, path)
	if problem, ok := errors.AsType[restjson.Problem](err); ok && problem.Number == unspecifiedError {
		jobs, err = r.records(ctx, last, path+"?flags=LOCAL") // a federation has no member that the number could be from
	}
	if err == nil && len(jobs) == 0 && id.Number >= firstFederated {
		jobs, err = r.federatedJob(ctx, last, id)
	}
	return slices.DeleteFunc(jobs, func(j slurmstate.Job) bool { return !j.Matches(id) }), err
}

// federatedJob looks in the queue, as slurmrestd refuses the numbers that a federation gives its jobs.
func (r *rest) federatedJob(ctx context.Context, last *slurmstate.Snapshot, id slurmstate.JobID) ([]slurmstate.Job, error) {
	if last.Queue.Listed() {
		return slurmstate.Copies(last.Queue.Find(id)), nil
	}
	queue, err := r.jobs(ctx, last)
	return queue.Jobs, err
}

func (r *rest) finishedJob(ctx context.Context, last *slurmstate.Snapshot, id slurmstate.JobID) ([]slurmstate.Job, error) {
	server := r.known()
	if !server.accounting.Or(true) {
		return nil, nil
	}
	return fromAccounting(id, func(id slurmstate.JobID) ([]slurmstate.Job, error) {
		jobs, err := r.records(ctx, last, fmt.Sprintf("slurmdb/v0.0.%d/job/%s", server.version, id))
		if errors.Is(err, errNoEndpoint) {
			return nil, nil
		}
		return jobs, err
	})
}

func (r *rest) records(ctx context.Context, last *slurmstate.Snapshot, path string) ([]slurmstate.Job, error) {
	doc, err := r.ask(ctx, query{path: path, cluster: last, logs: true, has: func(doc *restjson.Document) bool {
		return doc.HasJobs || len(doc.Problems) > 0
	}})
	if err == nil && len(doc.Jobs) == 0 && len(doc.SkippedJobs) > 0 {
		err = errors.New(doc.SkippedJobs[0].String())
	}
	if err != nil {
		return nil, err
	}
	return ownJobs(&doc, r.learnName(""), last), nil
}

func (r *rest) close() error { return r.client.close() }
