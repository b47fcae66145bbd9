package bot

import (
	"context"
	"errors"
	"fmt"
	"time"

	"slurmbot/bot/internal/history"
	"slurmbot/bot/internal/store"
)

// ExportOptions picks recorded jobs and their format. The zero value is all of them, as CSV.
type ExportOptions struct {
	// Config is as in Where.
	Config  string
	Cluster string
	// Since and Until are a date, a time, or how long ago, as in 30d.
	Since, Until string
	JSON         bool
}

// Export writes a row for each recorded job and node. It reads no Slurm, and works beside a running daemon.
func Export(ctx context.Context, console Console, options ExportOptions) (err error) {
	cfg, err := loadConfig(options.Config)
	if err != nil {
		return err
	}
	since, until, err := history.ParsePeriod(options.Since, options.Until, time.Now().In(cfg.Timezone))
	if err != nil {
		fmt.Fprintln(console.Err, "slurmbot:", err)
		return ErrNotUnderstood
	}
	stored, err := store.OpenReadOnly(cfg.StateDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stored.Close()) }()
	return history.NewReader(stored, cfg.Timezone).Export(ctx, console.Out,
		history.ExportOptions{JSON: options.JSON, Cluster: options.Cluster, Since: since, Until: until})
}
