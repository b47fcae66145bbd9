package setup

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// Apps is what the adapters need the platforms to grant.
type Apps struct {
	SlackScopes, SlackEvents []string
	DiscordPermissions       int64
}

// The Messages tab must be writable for people to ask in DMs.
const manifest = `{
  "display_information": {"name": "slurmbot", "description": "Free GPUs, jobs and nodes on your Slurm cluster"},
  "features": {
    "bot_user": {"display_name": "slurmbot", "always_online": true},
    "app_home": {"home_tab_enabled": true, "messages_tab_enabled": true, "messages_tab_read_only_enabled": false},
    "slash_commands": [
      {"command": "/slurm", "description": "Ask about the cluster", "usage_hint": "free gpus | my jobs | help"}
    ]
  },
  "oauth_config": {"scopes": {"bot": %s}},
  "settings": {
    "socket_mode_enabled": true,
    "interactivity": {"is_enabled": true},
    "event_subscriptions": {"bot_events": %s},
    "token_rotation_enabled": false
  }
}
`

// SlackManifest returns the JSON from which Slack makes the app, for Socket Mode.
func (a Apps) SlackManifest() string {
	return fmt.Sprintf(manifest, asJSON(a.SlackScopes), asJSON(a.SlackEvents))
}

func asJSON(value []string) []byte {
	text, _ := json.Marshal(value) // Strings always marshal.
	return text
}

func (a Apps) slackSteps() string {
	return `Slack
1. At https://api.slack.com/apps choose Create New App, then From a manifest, and paste this:

` + a.SlackManifest() + `
2. Under Install App, install it. Its Bot User OAuth Token (xoxb-...) is bot_token.
3. Under Basic Information, generate an App-Level Token with the scope connections:write. That (xapp-...) is app_token.
4. In the channel for alerts, type /invite @slurmbot. The channel's id (C...) is at the end of its details.
`
}

const discordSteps = `Discord
1. At https://discord.com/developers/applications choose New Application.
2. Under Bot, choose Reset Token. That is token. No privileged intent is needed.
`

// inviteSteps completes the link if it is given the bot's token.
func (a Apps) inviteSteps(token string) string {
	id, hint := applicationID(token), ""
	if id == "" {
		hint = ", with the Application ID from General Information"
	}
	return fmt.Sprintf(`3. Add the bot to your server by this link%s:
   https://discord.com/oauth2/authorize?client_id=%s&scope=bot+applications.commands&permissions=%d
4. In Discord's settings, under Advanced, turn on Developer Mode. Right-click the server, and the channel for alerts, to copy their ids.
`, hint, cmp.Or(id, "APPLICATION_ID"), a.DiscordPermissions)
}

// applicationID reads the first part of a bot token, which is the bot's public id in base64. It is "" for any other text.
func applicationID(token string) string {
	first, _, _ := strings.Cut(token, ".")
	id, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(first, "="))
	if _, notNumber := strconv.ParseUint(string(id), 10, 64); err != nil || notNumber != nil {
		return ""
	}
	return string(id)
}
