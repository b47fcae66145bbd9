package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/history"
	"slurmbot/bot/internal/store"
	"slurmbot/config"
	"slurmbot/slurmstate"
	"slurmbot/slurmstate/source"
)

// ImportOptions says which past jobs to read.
type ImportOptions struct {
	// Config is as in Where. Without a Cluster, all are read.
	Config, Cluster string
	// Since is a date, a time, or how long ago. It has a default.
	Since string
	// Again also reads the days that have been imported before.
	Again bool
}

const (
	// DefaultImport is how far back an import goes unless it is told.
	DefaultImport = "90d"
	// importAgain is how much of the latest import is read again, as records can reach accounting late.
	importAgain = time.Hour
)

// Import fills the store from each cluster's accounting. It makes the store if need be, and works beside a running daemon.
func Import(ctx context.Context, console Console, options ImportOptions) (err error) {
	keepHeapSmall()
	cfg, err := loadConfig(options.Config)
	if err != nil {
		return err
	}
	now, asked := time.Now().In(cfg.Timezone), cmp.Or(options.Since, DefaultImport)
	since, _, err := history.ParsePeriod(asked, "", now)
	if err == nil && !since.Before(now) {
		err = fmt.Errorf("--since %s is not in the past", asked)
	}
	if back, isLength := slurmstate.ParseDuration(asked); isLength && back >= 24*time.Hour { // a first day in part would pass for whole
		since = time.Date(since.Year(), since.Month(), since.Day(), 0, 0, 0, 0, cfg.Timezone)
	}
	chosen := cfg.Clusters
	if options.Cluster != "" && err == nil {
		var one config.Cluster
		one, err = clusterNamed(cfg, options.Cluster)
		chosen = []config.Cluster{one}
	}
	if err != nil {
		fmt.Fprintln(console.Err, "slurmbot:", err)
		return ErrNotUnderstood
	}
	run := importRun{console: console, cfg: cfg, since: since, again: options.Again}
	defer func() { err = errors.Join(err, run.close()) }()
	absent := 0
	for _, c := range chosen {
		failure := run.cluster(ctx, c)
		if ctx.Err() != nil {
			return errors.New("stopped: what was read is kept, and `slurmbot import` goes on from there")
		}
		if failure != nil && len(cfg.Clusters) > 1 {
			failure = fmt.Errorf("%s: %w", c.Name, failure)
		}
		if source.HasNoPast(failure) && len(chosen) > 1 {
			fmt.Fprintln(console.Err, "slurmbot:", failure)
			absent, failure = absent+1, nil
		}
		err = errors.Join(err, failure)
	}
	if absent == len(chosen) {
		return errors.New("no cluster has past jobs to import")
	}
	return err
}

// clusterNamed takes no name for the only cluster.
func clusterNamed(cfg *config.Config, name string) (config.Cluster, error) {
	at := slices.IndexFunc(cfg.Clusters, func(c config.Cluster) bool {
		return strings.EqualFold(c.Name, name) || name == "" && len(cfg.Clusters) == 1
	})
	if at >= 0 {
		return cfg.Clusters[at], nil
	}
	var names []string
	for _, c := range cfg.Clusters {
		names = append(names, c.Name)
	}
	return config.Cluster{}, fmt.Errorf("--cluster must be one of the config's clusters: %q", names)
}

type importRun struct {
	console Console
	cfg     *config.Config
	since   time.Time
	again   bool
	// kept is nil until there is something to store.
	kept *store.Store
}

func (r *importRun) close() error {
	if r.kept == nil {
		return nil
	}
	return r.kept.Close()
}

func (r *importRun) say(format string, args ...any) { fmt.Fprintf(r.console.Out, format+"\n", args...) }

func (r *importRun) date(t time.Time) string { return t.In(r.cfg.Timezone).Format(time.DateOnly) }

func (r *importRun) cluster(ctx context.Context, c config.Cluster) error {
	options := sourceOptions(c)
	options.ForOthers = false
	src, err := source.Open(options)
	if err != nil {
		return inConfig(r.cfg, err)
	}
	defer src.Close() //nolint:errcheck // it was only read
	past, err := src.Past(ctx, nil)
	if err == nil && r.kept == nil {
		r.kept, err = store.OpenShared(r.cfg.StateDir)
	}
	if err != nil {
		return err
	}
	im, now := history.Import{Store: r.kept, Cluster: src.Name(), Accounting: past, Thorough: true}, time.Now()
	since := r.reach(im, now)
	record, err := history.NewReader(r.kept, r.cfg.Timezone).OnRecord(ctx, im.Cluster, now)
	if err != nil {
		return err
	}
	again := record.Imported.Add(-importAgain)
	if r.again {
		again = since
	}
	windows, err := im.Plan(ctx, since, again, now)
	if err != nil {
		return err
	}
	bar := newProgress(r.console, "Importing "+im.Cluster+", day by day", max(1, len(windows)))
	runs, err := im.Run(ctx, windows, func() { _ = bar.Add(1) }) // a bar that cannot be drawn loses nothing
	if err == nil && time.Since(now) > time.Minute {
		err = im.TopUp(ctx, now)
	}
	if _ = bar.Clear(); err != nil {
		return fmt.Errorf("%w\nWhat could be read is kept, and `slurmbot import` goes on from there", err)
	}
	r.say("%s: jobs are on record from %s. Read %s of accounting, in which %s ended.", im.Cluster, r.date(since),
		chat.Count(len(windows), "day").Plain(chat.Clock{}), chat.Count(runs, "run").Plain(chat.Clock{}))
	if scope := past.Scope(); scope.OnlyOf != "" {
		hides := "hides"
		if scope.PrivacyUntold {
			hides = "seems to hide"
		}
		r.say("Those are only %s's own jobs: PrivateData in slurmdbd.conf %s the others. Make %[1]s a Slurm operator, and import again.", scope.OnlyOf, hides)
	}
	return nil
}

// reach is how far back the import can go, and says why if that is less than was asked for.
func (r *importRun) reach(im history.Import, now time.Time) time.Time {
	since := r.since
	if kept := history.KeptSince(r.cfg.History.Retention, now); since.Before(kept) {
		since = kept
		r.say("%s: history.retention would drop what is older than %s, so that is left out. Raise it to import more.", im.Cluster, r.date(kept))
	}
	if scope := im.Accounting.Scope(); since.Before(scope.Since) {
		if since = scope.Since; scope.Until.IsZero() {
			r.say("%s: slurmdbd's PurgeJobAfter removes the jobs from before %s, so those days are left out.", im.Cluster, r.date(since))
		}
	}
	return since
}
