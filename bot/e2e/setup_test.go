package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"slurmbot/bot/internal/testkit/discordfake"
	"slurmbot/bot/internal/testkit/slackfake"
)

// This follows what init prints, as a new user without a terminal would.
func TestFromInitToAWorkingBot(t *testing.T) {
	r := newRig(t)
	wantText(t, "init", r.Run("init", "--from", filepath.Join(r.Dir, "saved")).Out, "12 nodes and 38 GPUs", `"commands"`, "discord.com/oauth2/authorize")
	wantText(t, "ask", r.Run("ask", "free gpus").Out, "9 of 38 GPUs")
	wantText(t, "doctor", r.Run("doctor").Out, "no platform is configured", "0 failures")
	if again := r.Run("init"); again.Code != 1 {
		t.Errorf("a second init gave %+v", again)
	}

	written, err := os.ReadFile(r.ConfigPath())
	if err != nil {
		t.Fatal(err)
	}
	r.Env = append(r.Env, "SLURMBOT_SLACK_API_URL="+r.slack.URL(), "SLURMBOT_DISCORD_API_URL="+r.discord.URL(), "SLURMBOT_METRICS_LISTEN=127.0.0.1:0")
	r.WriteConfig(strings.NewReplacer(
		`bot_token: ""`, "bot_token: "+slackfake.BotToken, `app_token: ""`, "app_token: "+slackfake.AppToken, ` token: ""`, " token: "+discordfake.Token,
		"guilds: []", "guilds: "+discordfake.Guild, `["slack:CHANNEL_ID"]`, r.channels(1),
	).Replace(regexp.MustCompile(`(?m)^# `).ReplaceAllString(string(written), "")))
	wantText(t, "doctor", r.Run("doctor").Out, "Slack scopes: all granted", "v100-free: free", "0 failures and 0 warnings")
	for _, p := range r.platforms {
		if len(p.Messages()) > 0 || p.Connections() > 0 {
			t.Errorf("without --send, doctor posted on %s or took its socket", p.Name())
		}
	}
	wantText(t, "doctor --send", r.Run("doctor", "--send").Out, "0 failures")
	for _, p := range r.platforms {
		if posts := p.Posts(p.Channel(1)); len(posts) != 1 || !strings.Contains(posts[0].Text, "a test") {
			t.Errorf("%s got %+v, want one test message", p.Name(), posts)
		}
	}

	r.start(t)
	wantText(t, "a question", r.slack.Slash(r.slack.Member(1), "free gpus").Text, "9 of 38 GPUs")
	wantText(t, "doctor beside the daemon", r.Run("doctor").Out, "is sound", "is running on it", "0 failures")
}

func TestDoctorFindsWhatThePlatformsRefuse(t *testing.T) {
	r := newRig(t)
	r.configure(savedLab(), fmt.Sprintf("alerts: {name: a, when: free a10 >= 1, to: %s}", r.channels(1)))
	r.slack.RemoveScope("files:write")
	r.slack.RemoveBotFrom(r.slack.Channel(1))
	r.discord.RevokeToken()
	out := r.Run("doctor", "--send")
	wantText(t, "doctor", out.Out, "FAIL a: There are no a10 GPUs", "lacks files:write", "FAIL "+r.slack.Channel(1).String(), "/invite", "FAIL Discord")
	if all := out.Out + out.Err; out.Code != 1 || strings.Contains(all, slackfake.BotToken) || strings.Contains(all, discordfake.Token) {
		t.Errorf("want exit code 1 and no token: %+v", out)
	}
}
