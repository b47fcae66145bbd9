package bot

import (
	"context"
	"log/slog"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/health"
	"slurmbot/bot/internal/platform/discord"
	"slurmbot/bot/internal/platform/slack"
	"slurmbot/config"
)

// adapter connects the bot to one platform.
type adapter interface {
	chat.Editor
	Run(ctx context.Context, handler chat.Handler) error
	Send(ctx context.Context, message chat.Message) error
	Check(ctx context.Context, destinations []chat.Destination) []chat.Check
}

// adapters makes one for each configured platform, without touching the network.
func adapters(cfg *config.Config, state *health.State, log *slog.Logger) map[chat.Platform]adapter {
	all := map[chat.Platform]adapter{}
	if s := cfg.Slack; s != nil {
		all[chat.Slack] = slack.New(slack.Options{
			BotToken: s.BotToken.Reveal(), AppToken: s.AppToken.Reveal(), SigningSecret: s.SigningSecret.Reveal(), Listen: s.Listen,
			APIURL: s.APIURL, Command: s.Command, Location: cfg.Timezone, Logger: log, Report: connectionReport(state, chat.Slack),
		})
	}
	if d := cfg.Discord; d != nil {
		all[chat.Discord] = discord.New(discord.Options{
			Token: d.Token.Reveal(), Guilds: d.Guilds, Prefix: d.Prefix, Subcommands: Questions(Keepers{}).Subcommands(),
			APIURL: d.APIURL, Location: cfg.Timezone, Logger: log, Report: connectionReport(state, chat.Discord),
		})
	}
	return all
}

// sendFunc adapts a function to outbox.Sender.
type sendFunc func(context.Context, chat.Message) error

func (f sendFunc) Send(ctx context.Context, message chat.Message) error { return f(ctx, message) }
