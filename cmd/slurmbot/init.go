package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"slurmbot/bot"
	"slurmbot/config"
)

func initCommand() *cobra.Command {
	var (
		path         string
		cluster      config.Cluster
		rest         config.REST
		manifestOnly bool
	)
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a first config, and show how to make the Slack or Discord app",
		Long: "Find the cluster and write a short config that fits it, never over an existing one.\n" +
			"In a terminal it asks for the chat tokens; without one it leaves them to be filled in.",
		Example: "  slurmbot init\n  slurmbot init --ssh login.example.org",
		Args:    cobra.NoArgs,
		RunE: action(func(ctx context.Context, console bot.Console, _ []string) error {
			if manifestOnly {
				_, err := fmt.Fprint(console.Out, bot.SlackManifest())
				return err
			}
			if rest.URL != "" {
				cluster.REST = &rest
			}
			return bot.Init(ctx, console, path, cluster)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&path, "config", "", "write this `FILE` (default: $SLURMBOT_CONFIG, or ~/.config/slurmbot/config.yaml)")
	flags.StringVar(&cluster.SSH, "ssh", "", "read Slurm over ssh to this `HOST`")
	flags.StringVar(&rest.URL, "rest", "", "read Slurm through the slurmrestd at this `URL`")
	flags.StringVar(&rest.User, "rest-user", "", "the `LOGIN` that the REST token is for")
	flags.StringVar(&rest.TokenFile, "rest-token-file", "", "the `FILE` that holds the REST token")
	flags.StringArrayVar(&cluster.From, "from", nil, "read saved Slurm output from this file or folder `PATH`")
	flags.BoolVar(&manifestOnly, "manifest", false, "only print the Slack app manifest")
	cmd.MarkFlagsMutuallyExclusive("ssh", "rest", "from", "manifest")
	cmd.MarkFlagsRequiredTogether("rest", "rest-token-file")
	return cmd
}
