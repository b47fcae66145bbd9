package source

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"slurmbot/slurmstate"
)

const (
	// defaultTimeout is well above the 10 seconds that scontrol takes to give up on a controller, and to say so.
	defaultTimeout = 30 * time.Second
	// defaultJobsTimeout allows for a million jobs.
	defaultJobsTimeout = 3 * time.Minute
)

// Source is one cluster's Slurm. Several goroutines may use it at once.
type Source struct {
	options Options
	reader  reader
	// prometheus is nil unless one is configured.
	prometheus *promClient
	// lifetime ends at Close. It bounds the requests that belong to no one caller.
	lifetime context.Context
	end      context.CancelFunc
	// clusterName is Slurm's own, once it has been read.
	clusterName atomic.Pointer[string]
	// lastRead is the latest read of the nodes, hidden partitions and all.
	lastRead atomic.Pointer[slurmstate.Contents]
	logins   loginList
	// settingsChanged is set where the next read must not trust the settings that it has.
	settingsChanged atomic.Bool
}

// Open checks the options. It does not reach Slurm, so it succeeds while the cluster is down.
func Open(options Options) (*Source, error) {
	r, err := newReader(options)
	if err != nil {
		return nil, err
	}
	s := newSource(options, r)
	if options.Prometheus != nil {
		if s.prometheus, err = newPromClient(*options.Prometheus); err != nil {
			return nil, errors.Join(err, r.close())
		}
	}
	return s, nil
}

func newSource(options Options, r reader) *Source {
	s := &Source{options: options, reader: r}
	s.lifetime, s.end = context.WithCancel(context.Background())
	return s
}

func newReader(options Options) (reader, error) {
	switch ssh, rest, from := options.SSH != "", options.REST != nil, len(options.From) > 0; {
	case ssh && rest, ssh && from, rest && from:
		return nil, errors.New("a cluster is read in one way: give only one of ssh, rest and from")
	case rest:
		return newREST(options)
	case from:
		return newSaved(options.From, options.MaxAge), nil
	}
	r, err := newRunner(options)
	if err != nil {
		return nil, err
	}
	live := &commands{runner: r, jobsTimeout: cmp.Or(options.Timeout, defaultJobsTimeout)}
	if options.ForOthers {
		live.accounting = &accountingSettings{}
	}
	return live, nil
}

// Unnamed is what a cluster is called when neither the config nor Slurm names it.
const Unnamed = "slurm"

// Name is what replies call the cluster. Without Options.Name, it can change when Slurm is first read.
func (s *Source) Name() string {
	if name := s.clusterName.Load(); name != nil && s.options.Name == "" {
		return *name
	}
	return cmp.Or(s.options.Name, s.options.LastName, Unnamed)
}

// Read reads the whole cluster now. If only the jobs, the limits or the use of GPUs cannot be read, their Failure says why.
func (s *Source) Read(ctx context.Context) (*slurmstate.Snapshot, error) {
	snapshot, err := s.readNodes(ctx)
	if err != nil {
		return nil, err
	}
	queue, err := s.readQueue(ctx, snapshot)
	if err != nil {
		queue = snapshot.Queue.Failed(err)
	}
	if s.hasPolicy() {
		// The read itself can show that there is none.
		if policy, _ := s.readPolicy(ctx, policyParts{}, time.Now()); s.hasPolicy() {
			snapshot = snapshot.WithPolicy(policy)
		}
	}
	if snapshot = snapshot.WithQueue(queue); s.prometheus != nil {
		snapshot = snapshot.WithGPUUse(s.prometheus.readUse(ctx, snapshot, snapshot.GPUUse, s.prometheus.options.patience()))
	}
	return snapshot, nil
}

// Close ends any connection that the source keeps.
func (s *Source) Close() error {
	if s.end(); s.prometheus != nil {
		s.prometheus.http.CloseIdleConnections()
	}
	return s.reader.close()
}

// RereadSettings has the next read of the nodes also read Slurm's settings, however fresh they are.
func (s *Source) RereadSettings() { s.settingsChanged.Store(true) }

// readNodes reads all but the jobs.
func (s *Source) readNodes(ctx context.Context) (*slurmstate.Snapshot, error) {
	if r, keeps := s.reader.(settingsKeeper); s.settingsChanged.Swap(false) && keeps {
		r.expireSettings()
	}
	began := time.Now()
	contents, err := s.reader.cluster(ctx)
	if err != nil {
		return nil, err
	}
	if contents.Settings != nil && contents.Settings.ClusterName != "" {
		contents.Cluster = contents.Settings.ClusterName
	}
	contents.HasAccounting = contents.HasAccounting || contents.Settings != nil && contents.Settings.Accounting
	// Saved output that names no cluster is not the one that was last read.
	if name := contents.Cluster; name != "" || !contents.Live && s.clusterName.Load() == nil {
		s.clusterName.Store(new(cmp.Or(name, Unnamed)))
	}
	contents.Cluster, contents.Site = s.Name(), s.options.Site
	if contents.NodesAt.IsZero() {
		contents.NodesAt = began
	}
	if s.prometheus != nil {
		contents.GPUUse = &slurmstate.GPUUse{IdleAfter: s.prometheus.options.idleAfter()}
	}
	s.lastRead.Store(&contents)
	return slurmstate.NewSnapshot(contents), nil
}

func (s *Source) readQueue(ctx context.Context, last *slurmstate.Snapshot) (*slurmstate.Queue, error) {
	began := time.Now()
	contents, err := s.reader.jobs(ctx, last)
	if err != nil {
		return nil, err
	}
	if contents.At.IsZero() && contents.Coverage != slurmstate.NoJobs {
		contents.At = began
	}
	return slurmstate.NewQueue(contents), nil
}
