package bot

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"slurmbot/bot/internal/health"
	"slurmbot/bot/internal/metrics"
	"slurmbot/bot/internal/store"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// Serve runs the bot until ctx ends, which is no error. Each signal on reload has it read the config again.
func Serve(ctx context.Context, configPath string, reload <-chan os.Signal, log *slog.Logger) error {
	cfg, err := loadConfig(configPath)
	if err != nil {
		return err
	}
	set, err := readSettings(cfg)
	if err != nil {
		return err
	}
	kept, err := store.Open(cfg.StateDir)
	if err != nil {
		return err
	}
	opened, err := openClusters(cfg, kept, true, log)
	if err != nil {
		return errors.Join(err, kept.Close())
	}
	defer opened.close()
	d, err := newDaemon(context.WithoutCancel(ctx), cfg, set, opened, kept, log)
	if err == nil {
		err = d.run(ctx, cfg, reload)
	}
	return errors.Join(err, kept.Close())
}

func (d *daemon) run(ctx context.Context, cfg *config.Config, reload <-chan os.Signal) error {
	keepHeapSmall()
	d.reportStart()
	parts, ctx := errgroup.WithContext(ctx)
	start := func(part func()) { parts.Go(func() error { part(); return nil }) }
	if address := cfg.Metrics.Listen; address != "" {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return fmt.Errorf("metrics.listen: %w; choose an address that is free", err)
		}
		parts.Go(func() error { return d.serveMetrics(ctx, listener) })
	}
	for _, c := range d.clusters {
		start(func() { d.followJobs(ctx, c) })
		if len(d.adapters) > 0 { // or nobody can ask
			start(func() { d.forecasts.follow(ctx, c.poller.Current, d.log) })
		}
		start(func() { d.catchUp(ctx, c, cfg.History.Retention) })
		start(func() {
			c.poller.Run(ctx, collectingOldQueues(func(polled slurmstate.Cluster) { d.observe(ctx, polled) }))
		})
	}
	for _, boards := range d.boards {
		start(func() { boards.Run(ctx) })
	}
	start(func() { d.summaries.Run(ctx) })
	start(func() { d.deliverer.Run(ctx) })
	start(func() { d.health.FollowStore(ctx, d.store) })
	start(func() { d.health.Publish(ctx, cfg.StateDir) })
	start(func() { d.noteTime(ctx) })
	parts.Go(func() error { return d.herald().Run(ctx) })
	parts.Go(func() error { return d.runAdapters(ctx) })

	d.log.Info("serving", "config", cfg.File, "clusters", len(d.clusters), "state_dir", cfg.StateDir)
	if len(d.adapters) == 0 {
		d.log.Warn("no Slack or Discord is configured, so this only records history and serves any metrics; `slurmbot init` shows the way")
	}
	for ctx.Err() == nil {
		select {
		case <-reload:
			d.reload()
		case <-ctx.Done():
		}
	}
	defer d.log.Info("stopped")
	return parts.Wait()
}

// runAdapters lets a platform fail while another works. It fails once none is left.
func (d *daemon) runAdapters(ctx context.Context) error {
	var running sync.WaitGroup
	failures := make(chan error, len(d.adapters))
	for platform, a := range d.adapters {
		running.Go(func() {
			if err := a.Run(ctx, d.dispatcher); err != nil {
				d.health.Fail(health.Fault{Check: questionsOn(platform), Cause: err.Error(), Stuck: true})
				d.log.Error("a platform has stopped until the bot is restarted", "platform", platform, "error", err)
				failures <- err
			}
		})
	}
	running.Wait()
	if len(failures) == 0 || len(failures) < len(d.adapters) {
		return nil
	}
	return fmt.Errorf("%w: no platform is left: %w", ErrBadConfig, <-failures)
}

func (d *daemon) serveMetrics(ctx context.Context, listener net.Listener) error {
	options := metrics.Options{Health: d.health, Outbox: d.deliverer.Stats, Now: time.Now}
	for _, c := range d.clusters {
		options.Pollers = append(options.Pollers, c.poller)
	}
	server := &http.Server{Handler: metrics.Handler(options), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })() // a scrape that is cut off is simply made again
	d.log.Info("serving metrics", "address", listener.Addr())
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serving metrics: %w", err)
	}
	return nil
}
