package main

import (
	"context"

	"github.com/spf13/cobra"

	"slurmbot/bot"
)

func chatCommand() *cobra.Command {
	var (
		where bot.Where
		as    bot.Login
	)
	cmd := &cobra.Command{
		Use:   "chat",
		Short: "Answer questions at a prompt",
		Args:  cobra.NoArgs,
		RunE: action(func(ctx context.Context, console bot.Console, _ []string) error {
			return bot.Chat(ctx, console, where, as)
		}),
	}
	whereFlags(cmd, &where)
	asFlag(cmd, &as)
	return cmd
}
