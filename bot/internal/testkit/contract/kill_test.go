package contract

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/discord"
	"slurmbot/bot/internal/platform/slack"
	"slurmbot/bot/internal/testkit/discordfake"
	"slurmbot/bot/internal/testkit/slackfake"
)

const victimPlatform, victimURL = "SLURMBOT_TEST_VICTIM", "SLURMBOT_TEST_VICTIM_URL"

var kills = flag.Int("kills", 5, "how many times to kill the bot")

// runVictim is the test binary as a bot that answers and posts until it is killed.
func runVictim(platform chat.Platform, url string) error {
	var adapter bot = slack.New(slack.Options{BotToken: slackfake.BotToken, AppToken: slackfake.AppToken, APIURL: url})
	to := chat.Destination{Platform: platform, ID: "C1"}
	if platform == chat.Discord {
		adapter, to.ID = discord.New(discord.Options{Token: discordfake.Token, Guilds: []string{discordfake.Guild}, APIURL: url}), "1"
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	return adapter.Run(ctx, handler{&rig{answer: func(ctx context.Context, in chat.Incoming) chat.Reply {
		go func() { _ = adapter.Send(ctx, chat.Message{To: to, Reply: alert()}) }()
		return echo(ctx, in)
	}}})
}

func TestTheFakesBearABotThatKeepsBeingKilled(t *testing.T) {
	each(t, socketModes(), func(t *testing.T, r *rig) {
		for life := 1; life <= *kills && !t.Failed(); life++ {
			victim := exec.Command(os.Args[0])
			victim.Env = append(os.Environ(), victimPlatform+"="+string(r.Name()), victimURL+"="+r.URL())
			must(t, victim.Start())
			r.WaitConnections(life)
			expect(t, "the reply", r.Slash(r.Member(1), fmt.Sprint(life)).Text, fmt.Sprint("You said ", life))
			must(t, victim.Process.Kill())
			_ = victim.Wait()
		}
	})
}
