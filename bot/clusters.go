// Package bot wires slurmbot's parts together, and has one entry for each subcommand.
package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/dispatch"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/processes"
	"slurmbot/bot/internal/store"
	"slurmbot/config"
	"slurmbot/slurmstate"
	"slurmbot/slurmstate/source"
)

// cluster is a configured cluster, opened.
type cluster struct {
	config config.Cluster
	source *source.Source
	poller *source.Poller
}

type clusters []cluster

func sourceOptions(c config.Cluster) source.Options {
	options := source.Options{
		Name: c.Name, SSH: c.SSH, From: c.From, Timeout: c.Timeout, ForOthers: true,
		Site: slurmstate.Site{OpenPartitions: c.OpenPartitions, ShowHidden: c.ShowHidden, GPUMemory: c.GPUMemory},
	}
	if r := c.REST; r != nil {
		options.REST = &source.REST{URL: r.URL, User: r.User, Token: r.Token.Reveal(), TokenFile: r.TokenFile, CAFile: r.CAFile, MaxJobs: r.MaxJobs}
	}
	if p := c.Prometheus; p != nil {
		options.Prometheus = &source.Prometheus{
			URL: p.URL, User: p.User, Token: p.Token.Reveal(), TokenFile: p.TokenFile, CAFile: p.CAFile, Selector: p.Selector,
			IdleAfter: p.IdleAfter, Poll: p.Poll, Timeout: p.Timeout,
		}
	}
	return options
}

// agreedGPUMemory serves saved output, which may be of any of the clusters: it leaves out the types on which they differ.
func agreedGPUMemory(configured []config.Cluster) map[string]slurmstate.MiB {
	sizes := map[string]slurmstate.MiB{}
	for _, c := range configured {
		maps.Copy(sizes, c.GPUMemory)
	}
	for _, c := range configured {
		maps.DeleteFunc(sizes, func(word string, size slurmstate.MiB) bool { return cmp.Or(c.GPUMemory[word], size) != size })
	}
	return sizes
}

// openClusters opens the clusters for chat or, without forOthers, for the terminal. kept may be nil.
func openClusters(cfg *config.Config, kept *store.Store, forOthers bool, log *slog.Logger) (clusters, error) {
	var opened clusters
	for i, c := range cfg.Clusters {
		options := sourceOptions(c)
		if options.ForOthers = forOthers; c.Name == "" && kept != nil {
			options.LastName = lastClusterName(kept, log)
		}
		if forOthers {
			options.MaxAge = slurmstate.MaxSavedAge
		}
		src, err := source.Open(options)
		if err != nil {
			opened.close()
			return nil, inConfig(cfg, fmt.Errorf("clusters[%d]: %w", i, err))
		}
		poller := source.NewPoller(src, c.Poll, log)
		poller.PolicyEvery = c.LimitsPoll
		opened = append(opened, cluster{c, src, poller})
	}
	return opened, nil
}

// lastClusterName is the name under which links, watches and history were last stored, or "".
func lastClusterName(kept *store.Store, log *slog.Logger) (name string) {
	err := kept.Read(context.Background(), func(tx *store.Tx) (err error) {
		name, err = tx.LastObserved()
		return err
	})
	if err != nil {
		log.Warn("cannot read the cluster's name from the store", "error", err)
	}
	return name
}

func (cs clusters) close() {
	for _, c := range cs {
		_ = c.source.Close() // a connection that will not close ends with the process
	}
}

// refresh reads the clusters side by side, so that one that is down adds its timeout only once.
func (cs clusters) refresh(ctx context.Context, what dispatch.Reading) {
	var reads sync.WaitGroup
	for _, c := range cs {
		reads.Go(func() {
			c.poller.Refresh(ctx, what.Queue)
			c.poller.RefreshPolicy(ctx, what.LimitsOf)
			if what.GPUUse {
				c.poller.RefreshGPUUse(ctx, what.AwaitsGPUUse)
			}
		})
	}
	reads.Wait()
}

// dispatchOptions returns what the daemon and the terminal have in common.
func (cs clusters) dispatchOptions(cfg *config.Config, gate *access.Gate, kept Keepers, log *slog.Logger) dispatch.Options {
	options := dispatch.Options{
		Gate: gate, Thresholds: slurmstate.Thresholds(cfg.Problems), Now: clockIn(cfg.Timezone), Log: log,
		Questions: Questions(kept), HomePage: []string{"free gpus", "my jobs", "watches"},
	}
	if kept.History != nil {
		options.History = kept.History
	}
	for _, c := range cs {
		asked := dispatch.Cluster{Source: c.poller, Priority: c.poller.Priority}
		if how := c.config.Processes; how != nil {
			asked.Processes = func(ctx context.Context, job slurmstate.Job) []facts.NodeProcesses {
				return processes.List(ctx, *how, c.poller.Current().Snapshot, job)
			}
		}
		options.Clusters = append(options.Clusters, asked)
	}
	return options
}

func clockIn(zone *time.Location) func() time.Time {
	return func() time.Time { return time.Now().In(zone) }
}

// ErrBadConfig marks an error that only a change of the configuration can mend.
var ErrBadConfig = errors.New("the configuration has a mistake")

func loadConfig(path string) (*config.Config, error) {
	cfg, err := config.Load(path)
	if mistakes, found := errors.AsType[*config.Mistakes](err); found {
		err = errors.Join(err, checkDraft(mistakes.Draft))
	}
	if err != nil {
		return nil, fmt.Errorf("%w:\n%w", ErrBadConfig, err)
	}
	return cfg, nil
}

// inConfig marks a mistake that package config could not see, and names its file.
func inConfig(cfg *config.Config, err error) error {
	if cfg.File == "" {
		return fmt.Errorf("%w:\n%w", ErrBadConfig, err)
	}
	return fmt.Errorf("%w:\n%s: %w", ErrBadConfig, cfg.File, err)
}
