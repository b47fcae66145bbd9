package bot

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/alert"
	"slurmbot/bot/internal/board"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/clock"
	"slurmbot/bot/internal/dispatch"
	"slurmbot/bot/internal/health"
	"slurmbot/bot/internal/here"
	"slurmbot/bot/internal/history"
	"slurmbot/bot/internal/link"
	"slurmbot/bot/internal/outbox"
	"slurmbot/bot/internal/store"
	"slurmbot/bot/internal/summary"
	"slurmbot/config"
	"slurmbot/slurmstate"
	"slurmbot/slurmstate/source"
)

// daemon is the parts of a running bot, wired together.
type daemon struct {
	log        *slog.Logger
	store      *store.Store
	health     *health.State
	clock      *clock.Guard
	running    running
	clusters   clusters
	adapters   map[chat.Platform]adapter
	gate       *access.Gate
	links      *link.Book
	alerts     *alert.Engine
	recorder   *history.Recorder
	forecasts  *forecasts
	summaries  *summary.Scheduler
	dispatcher *dispatch.Dispatcher
	deliverer  *outbox.Deliverer
	made       *here.Book
	boards     map[chat.Platform]*board.Keeper
	// settings is the config's alone. applying keeps an older set from overtaking a newer one.
	settings atomic.Pointer[settings]
	applying sync.Mutex
}

func newDaemon(ctx context.Context, cfg *config.Config, set settings, opened clusters, kept *store.Store, log *slog.Logger) (_ *daemon, err error) {
	d := &daemon{log: log, store: kept, health: &health.State{}, clusters: opened, recorder: history.NewRecorder(kept, cfg.History.Retention)}
	d.running, d.adapters = newRunning(cfg), adapters(cfg, d.health, log)
	if d.clock, d.recorder.Clock, err = clockGuards(ctx, kept); err != nil {
		return nil, err
	}
	if d.links, err = link.Open(ctx, kept); err != nil {
		return nil, err
	}
	if d.made, err = here.Open(ctx, kept, log); err != nil {
		return nil, err
	}
	d.settings.Store(&set)
	d.gate = access.NewGate(set.policy, d.links)
	for i := 0; i < len(opened) && len(d.adapters) > 0; i++ {
		opened[i].poller.Prepare = preparingInFreedMemory(d.gate)
	}
	past := history.NewReader(kept, cfg.Timezone)
	options := opened.dispatchOptions(cfg, d.gate, Keepers{
		Alerts: func() (*alert.Engine, error) { return d.alerts, nil }, Links: link.Keeper{Book: d.links, Policy: d.gate, Logins: d.logins},
		History: past, Here: here.Keeper{Book: d.made, Daemon: d},
	}, log)
	d.alerts, err = alert.New(alert.Options{
		Store: kept, Nameless: cfg.Clusters[0].Name == "", Watches: cfg.Watches, Thresholds: options.Thresholds,
		Zone: cfg.Timezone, Viewer: d.audience, Jobs: d.jobSource, Clock: d.clock, Log: log, History: past,
		Centre: func() alert.Centre { return centreOf(d.Config(), d.made, d.gate) },
		Health: d.health, Faults: func() ([]health.Fault, error) { return d.health.Faults(), nil },
	})
	if err != nil {
		return nil, err
	}
	d.forecasts = &forecasts{past: past}
	options.Buttons, options.Clock, options.Forecasters = kept, d.clock, d.forecasts.of
	d.dispatcher = dispatch.New(options)
	d.summaries = summary.New(summary.Options{
		Store: kept, History: past, Facts: d.dispatcher.Facts, Viewer: d.audience, Log: log,
	})

	senders := map[chat.Platform]outbox.Sender{}
	for platform, a := range d.adapters {
		senders[platform] = sendFunc(func(ctx context.Context, message chat.Message) error {
			message.Reply = d.dispatcher.ShortenButtons(ctx, message.Reply)
			return a.Send(ctx, message)
		})
	}
	d.deliverer = outbox.New(outbox.Options{Store: kept, Senders: senders, Viewer: d.audience, Clusters: d.alerts, Health: d.health, Log: log})
	d.made.Changed = d.apply
	d.apply()
	return d, d.openBoards(ctx)
}

func (d *daemon) audience(_ context.Context, to chat.Destination) (access.Viewer, error) {
	return d.gate.Audience(to, d.dispatcher.Current()), nil
}

func (d *daemon) jobSource(cluster string) alert.JobSource {
	for _, c := range d.clusters {
		if c.source.Name() == cluster {
			return c.poller
		}
	}
	return nil
}

// followJobs keeps news of watched jobs from waiting for the next poll.
func (d *daemon) followJobs(ctx context.Context, c cluster) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(alert.FollowEvery):
			d.alerts.FollowJobs(ctx, c.source.Name())
		}
	}
}

func (d *daemon) logins(ctx context.Context, cluster string) []string {
	for _, c := range d.clusters {
		if c.source.Name() == cluster {
			return c.source.Logins(ctx)
		}
	}
	return nil
}

// observe hands the outcome of a poll to the features that follow the cluster.
func (d *daemon) observe(ctx context.Context, cluster slurmstate.Cluster) {
	d.alerts.ReportRead(cluster)
	if d.clusters[0].config.Name == "" && cluster.Name != source.Unnamed {
		if err := d.links.Rename(ctx, source.Unnamed, cluster.Name); err != nil && ctx.Err() == nil {
			d.log.Error("cannot store the links that were made before Slurm was first read", "error", err)
		}
	}
	if err := d.links.Observe(ctx, cluster, d.dispatcher.Now()); err != nil && ctx.Err() == nil {
		d.log.Error("cannot store a proved link", "cluster", cluster.Name, "error", err)
	}
	d.alerts.Observe(ctx, cluster)
	if s := cluster.Snapshot; s != nil && s.Live && (d.clock.Leapt(s.NodesAt) || d.clock.Leapt(s.Queue.At)) {
		return // running jobs would be charged for the leap
	}
	// Last, as the first sight of a large queue takes seconds to write.
	if err := d.recorder.Observe(ctx, cluster); err != nil && ctx.Err() == nil {
		d.log.Error("cannot record history", "cluster", cluster.Name, "error", err)
	}
}
