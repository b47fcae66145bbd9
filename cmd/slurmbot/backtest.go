package main

import (
	"context"

	"github.com/spf13/cobra"

	"slurmbot/bot"
)

func backtestCommand() *cobra.Command {
	var options bot.BacktestOptions
	cmd := &cobra.Command{
		Use:   "backtest [FILE]",
		Short: "Replay history, and show how often the forecasts of waits would have held",
		Long: "Replay history, and show how often the forecasts of waits would have held.\n\n" +
			"Without FILE it replays the recorded history. FILE, or - for standard input, is the output of:\n  " + bot.BacktestInput,
		Example: "  slurmbot backtest\n  slurmbot backtest --json jobs.sacct",
		Args:    cobra.MaximumNArgs(1),
		RunE: action(func(ctx context.Context, console bot.Console, args []string) error {
			if len(args) > 0 {
				options.File = args[0]
			}
			return bot.Backtest(ctx, console, options)
		}),
	}
	configFlag(cmd, &options.Config)
	cmd.Flags().BoolVar(&options.JSON, "json", false, "print the scores and each job's bound as JSON")
	cmd.Flags().StringVar(&options.Cluster, "cluster", "", "replay the recorded cluster with this `NAME`, where there are several")
	return cmd
}
