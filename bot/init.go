package bot

import (
	"cmp"
	"context"
	"errors"
	"os"

	"slurmbot/bot/internal/platform/discord"
	"slurmbot/bot/internal/platform/slack"
	"slurmbot/bot/internal/setup"
	"slurmbot/config"
)

// Init writes a first config at path, or in the usual place if that is empty. The cluster is reached by its SSH, REST or
// From, or else locally. In a terminal, Init asks for the chat platforms' tokens.
func Init(ctx context.Context, console Console, path string, cluster config.Cluster) error {
	if path = cmp.Or(path, os.Getenv("SLURMBOT_CONFIG"), config.UserPath()); path == "" {
		return errors.New("HOME is not set, so name the file to write with --config")
	}
	return setup.Run(ctx, setup.Options{
		Path: path, Cluster: cluster, Read: readOnce, Apps: apps(),
		Prompter: setup.TerminalPrompter(console.In, console.Out), Out: console.Out,
		Import: func(ctx context.Context) error { return Import(ctx, console, ImportOptions{Config: path}) },
	})
}

// SlackManifest returns the JSON from which Slack makes the bot's app.
func SlackManifest() string { return apps().SlackManifest() }

func apps() setup.Apps {
	return setup.Apps{SlackScopes: slack.Scopes(), SlackEvents: slack.Events(), DiscordPermissions: discord.Permissions}
}
