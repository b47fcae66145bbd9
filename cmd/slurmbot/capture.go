package main

import (
	"context"

	"github.com/spf13/cobra"

	"slurmbot/bot"
)

func captureCommand() *cobra.Command {
	var options bot.CaptureOptions
	cmd := &cobra.Command{
		Use:   "capture DIR",
		Short: "Save a cluster's state, for --from or a bug report",
		Args:  cobra.ExactArgs(1),
		RunE: action(func(ctx context.Context, console bot.Console, args []string) error {
			options.Dir = args[0]
			return bot.Capture(ctx, console, options)
		}),
	}
	configFlag(cmd, &options.Config)
	cmd.Flags().StringVar(&options.Cluster, "cluster", "", "which of several configured clusters to save, by `NAME`")
	cmd.Flags().BoolVar(&options.Anonymize, "anonymize", false, "replace users, accounts, job names and paths")
	cmd.Flags().BoolVar(&options.NoPast, "no-past", false, "leave out the last day of accounting, as a capture from cron should")
	return cmd
}
