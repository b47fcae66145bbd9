package main

import (
	"context"

	"github.com/spf13/cobra"

	"slurmbot/bot"
)

func demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Play a recording of a cluster; needs no Slurm, token or config",
		Args:  cobra.NoArgs,
		RunE:  action(func(ctx context.Context, console bot.Console, _ []string) error { return bot.Demo(ctx, console) }),
	}
}
