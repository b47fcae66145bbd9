package bot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"slurmbot/bot/internal/forecast"
	"slurmbot/bot/internal/history"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
	"slurmbot/slurmstate/source"
)

// BacktestInput is the command whose output Backtest reads.
const BacktestInput = source.JobLogCommand

// BacktestOptions says what to replay: File, or else the recorded history of a cluster.
type BacktestOptions struct {
	// Config is as in Where.
	Config        string
	File, Cluster string
	JSON          bool
}

// Backtest forecasts each past job from what came before it, and prints how that fared. It reads no Slurm.
func Backtest(ctx context.Context, console Console, options BacktestOptions) error {
	var past forecast.History
	var err error
	if options.File != "" {
		err = readJobLog(console, options.File, past.Add)
	} else {
		err = readRecorded(ctx, options, past.Add)
	}
	if err != nil {
		return err
	}
	bar := newProgress(console, "Replaying jobs", len(past.Jobs()))
	result, err := forecast.Replay(ctx, past.Jobs(), func() { _ = bar.Add(1) }) // the result does not depend on the bar
	_ = bar.Finish()
	switch {
	case err != nil:
		return err
	case options.JSON:
		return json.NewEncoder(console.Out).Encode(result)
	}
	_, err = io.WriteString(console.Out, backtestWords(result))
	return err
}

func readJobLog(console Console, path string, visit func(*slurmstate.Job)) error {
	saved := console.In
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close() //nolint:errcheck // it was only read
		saved = file
	}
	if err := source.ReadJobLog(saved, time.Local, visit); err != nil {
		return fmt.Errorf("%s: %w\nbacktest reads the output of:\n  %s", path, err, BacktestInput)
	}
	return nil
}

func readRecorded(ctx context.Context, options BacktestOptions, visit func(*slurmstate.Job)) (err error) {
	const advice = "`slurmbot import` reads history from accounting, or name a FILE of sacct's output"
	cfg, err := loadConfig(options.Config)
	if err != nil {
		return err
	}
	var names []string
	for _, c := range cfg.Clusters {
		names = append(names, c.Name)
	}
	if options.Cluster == "" && len(names) > 1 {
		return fmt.Errorf("choose one of %s with --cluster", strings.Join(names, ", "))
	}
	kept, err := store.OpenReadOnly(cfg.StateDir)
	if errors.Is(err, store.ErrNoStore) {
		return fmt.Errorf("no history is recorded in %s; %s", cfg.StateDir, advice)
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, kept.Close()) }()
	cluster, found := cmp.Or(options.Cluster, names[0], lastClusterName(kept, slog.Default())), false
	err = history.NewReader(kept, cfg.Timezone).Waits(ctx, cluster, time.Time{}, func(job *slurmstate.Job) {
		found = true
		visit(job)
	})
	if err == nil && !found {
		return fmt.Errorf("no jobs are recorded for cluster %q; %s", cluster, advice)
	}
	return err
}

func backtestWords(b *forecast.Backtest) string {
	if b.Forecast.Count == 0 {
		return fmt.Sprintf("Too little history to score: of %d jobs, none started after the first %d, which are only learnt from.\n"+
			"`slurmbot import --since` or sacct's --starttime reaches further back.\n", len(b.Jobs), forecast.WarmUp)
	}
	var words strings.Builder
	fmt.Fprintf(&words, "%.1f%% of jobs started within their forecast, which aims at 4 in 5.\n", 100*b.Forecast.Coverage.Value)
	fmt.Fprintf(&words, "Of %d jobs, %d started after the first %d and are scored; %d of those had a forecast.\n\n", len(b.Jobs), b.Scored, forecast.WarmUp, b.Bounded)
	fmt.Fprintf(&words, "%-26s %9s %8s %6s\n", "", "forecasts", "coverage", "loss")
	row := func(name string, s forecast.Score) {
		if s.Count > 0 {
			fmt.Fprintf(&words, "%-26s %9d %7.1f%% %6.3f\n", name, s.Count, 100*s.Coverage.Value, s.Loss.Value)
		}
	}
	row("slurmbot", b.Forecast)
	row("baseline", b.Baseline)
	row("jobs not started at once", b.Blocked)
	row("jobs that already wait", b.Waiting)
	if b.LossRatio.Known {
		fmt.Fprintf(&words, "\nThe loss is %.2f of the baseline's, which goes by the last waits of like jobs. Lower is better.\n", b.LossRatio.Value)
	}
	return words.String()
}
