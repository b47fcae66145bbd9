package main

import (
	"context"

	"github.com/spf13/cobra"

	"slurmbot/bot"
)

func exportCommand() *cobra.Command {
	var options bot.ExportOptions
	cmd := &cobra.Command{
		Use:     "export",
		Short:   "Print recorded history, with a row for each job and node",
		Example: "  slurmbot export --since 30d > jobs.csv\n  slurmbot export --since 2026-03-01 --until 2026-04-01 --json",
		Args:    cobra.NoArgs,
		RunE: action(func(ctx context.Context, console bot.Console, _ []string) error {
			return bot.Export(ctx, console, options)
		}),
	}
	configFlag(cmd, &options.Config)
	cmd.Flags().BoolVar(&options.JSON, "json", false, "print JSON in place of CSV")
	cmd.Flags().StringVar(&options.Cluster, "cluster", "", "keep only the cluster with this `NAME`")
	cmd.Flags().StringVar(&options.Since, "since", "", "keep jobs that ran at or after `WHEN`: 2026-03-01, 2026-03-01T09:00, 12h or 30d")
	cmd.Flags().StringVar(&options.Until, "until", "", "keep jobs that started before `WHEN`")
	return cmd
}
