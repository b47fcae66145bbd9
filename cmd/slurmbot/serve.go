package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"slurmbot/bot"
)

func serveCommand() *cobra.Command {
	var (
		configPath string
		verbose    bool
	)
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Answer in Slack and Discord, post alerts and summaries, and record history",
		Long:  "Run the bot until SIGTERM or SIGINT. SIGHUP reloads rules, summaries and access.",
		Args:  cobra.NoArgs,
		RunE: action(func(ctx context.Context, console bot.Console, _ []string) error {
			reload := make(chan os.Signal, 1)
			signal.Notify(reload, syscall.SIGHUP)
			level := slog.LevelInfo
			if verbose {
				level = slog.LevelDebug
			}
			return bot.Serve(ctx, configPath, reload, slog.New(slog.NewTextHandler(console.Err, &slog.HandlerOptions{Level: level})))
		}),
	}
	configFlag(cmd, &configPath)
	cmd.Flags().BoolVar(&verbose, "verbose", false, "log details too, such as who was refused")
	return cmd
}
