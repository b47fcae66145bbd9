package main

import (
	"context"

	"github.com/spf13/cobra"

	"slurmbot/bot"
)

func doctorCommand() *cobra.Command {
	var (
		path        string
		send, alive bool
	)
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the config, the clusters, the chat platforms and the store",
		Long:  "Check the config and all that it names, and say how to mend what is wrong.\nIt exits non-zero on a failure, but not on a warning. It can run beside `slurmbot serve`.",
		Args:  cobra.NoArgs,
		RunE: action(func(ctx context.Context, console bot.Console, _ []string) error {
			if alive {
				return bot.Alive(ctx, path)
			}
			return bot.Doctor(ctx, console, path, send)
		}),
	}
	configFlag(cmd, &path)
	cmd.Flags().BoolVar(&send, "send", false, "post a test message wherever alerts and summaries go")
	cmd.Flags().BoolVar(&alive, "alive", false, "only check that the daemon is running and needs no help, for a container's health check")
	cmd.MarkFlagsMutuallyExclusive("send", "alive")
	return cmd
}
