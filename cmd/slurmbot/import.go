package main

import (
	"context"

	"github.com/spf13/cobra"

	"slurmbot/bot"
)

func importCommand() *cobra.Command {
	var options bot.ImportOptions
	cmd := &cobra.Command{
		Use:   "import",
		Short: "Fill the history with past jobs from Slurm's accounting",
		Long: "Read past jobs with sacct, a day at a time and the latest first.\n" +
			"It can be stopped and run again, also beside a running daemon, and never counts a run twice.",
		Example: "  slurmbot import\n  slurmbot import --since 2026-01-01",
		Args:    cobra.NoArgs,
		RunE: action(func(ctx context.Context, console bot.Console, _ []string) error {
			return bot.Import(ctx, console, options)
		}),
	}
	configFlag(cmd, &options.Config)
	cmd.Flags().StringVar(&options.Since, "since", bot.DefaultImport, "read the jobs that ran at or after `WHEN`: 2026-03-01, 2026-03-01T09:00, 12h or 30d")
	cmd.Flags().StringVar(&options.Cluster, "cluster", "", "read only the cluster with this `NAME`")
	cmd.Flags().BoolVar(&options.Again, "again", false, "also read the days that were imported before")
	return cmd
}
