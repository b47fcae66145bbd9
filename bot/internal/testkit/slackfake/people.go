package slackfake

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/testkit/chatfake"
)

// teams returns the workspace whose app a person reaches, and their own.
func teams(who chatfake.Person) (installedIn, own string) {
	switch who.Standing {
	case chat.Member:
		return Team, Team
	case chat.Guest:
		return Team, OtherTeam
	}
	return OtherTeam, OtherTeam
}

func (f *Fake) ask(key, kind string, payload object) chatfake.Message {
	asked := f.deliver(key, kind, payload, 0)
	if !asked.Reply().Asked {
		return chatfake.Message{}
	}
	f.waitForUploads()
	return asked.Reply()
}

func (f *Fake) newResponseURL(to responseURL) (secret, url string) {
	secret, to.issued = f.NewSecret(), time.Now()
	f.mu.Do(func() { f.responseURLs[secret] = &to })
	return secret, f.Origin() + "/response/" + secret
}

// Slash implements chatfake.Platform.
func (f *Fake) Slash(who chatfake.Person, words string) chatfake.Message {
	key, payload := f.command(who, words)
	return f.ask(key, "slash_commands", payload)
}

// SlashWith is Slash with some of the payload's fields replaced.
func (f *Fake) SlashWith(who chatfake.Person, words string, fields chatfake.Object) chatfake.Message {
	key, payload := f.command(who, words)
	maps.Copy(payload, fields)
	return f.ask(key, "slash_commands", payload)
}

// MentionFrom is Mention by someone of a team, with some of the envelope's fields replaced.
func (f *Fake) MentionFrom(who chatfake.Person, team string, fields chatfake.Object) chatfake.Message {
	stamp := f.timestamp()
	callback := f.Event(who, object{"type": "app_mention", "channel": who.Channel, "ts": stamp, "text": "<@" + Bot + ">", "user_team": team})
	maps.Copy(callback, fields)
	return f.ask(who.Channel+stamp, "events_api", callback)
}

// SlashUnanswered implements chatfake.Platform.
func (f *Fake) SlashUnanswered(who chatfake.Person, words string) {
	key, payload := f.command(who, words)
	f.deliver(key, "slash_commands", payload, 0)
}

func (f *Fake) command(who chatfake.Person, words string) (key string, payload object) {
	_, own := teams(who)
	channel := cmp.Or(who.Channel, dmOf(who.ID))
	secret, url := f.newResponseURL(responseURL{user: who.ID, channel: channel})
	return secret, object{
		"command": "/slurm", "text": words, "team_id": own, "channel_id": channel, "user_id": who.ID, "user_name": "root",
		"response_url": url, "trigger_id": f.timestamp(), "api_app_id": "A0000000001", "is_enterprise_install": "false",
	}
}

func escape(words string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(words)
}

// Mention implements chatfake.Platform.
func (f *Fake) Mention(who chatfake.Person, words string) chatfake.Message {
	return f.MentionWith(who, object{"text": "<@" + Bot + "> " + escape(words)})
}

// MentionWith is Mention with the event's fields, such as text and thread_ts, given as Slack would send them.
func (f *Fake) MentionWith(who chatfake.Person, fields chatfake.Object) chatfake.Message {
	event := object{"type": "app_mention", "channel": who.Channel, "ts": f.timestamp()}
	maps.Copy(event, fields)
	return f.ask(who.Channel+fmt.Sprint(cmp.Or(event["thread_ts"], event["ts"])), "events_api", f.Event(who, event))
}

// DM implements chatfake.Platform. Slack does not tie a reply to its question, so it is the next post in the DM.
func (f *Fake) DM(who chatfake.Person, words string) chatfake.Message {
	return f.ask(dmOf(who.ID), "events_api", f.Event(who, object{
		"type": "message", "channel_type": "im", "channel": dmOf(who.ID), "ts": f.timestamp(), "text": escape(words),
	}))
}

// Home implements chatfake.Platform.
func (f *Fake) Home(who chatfake.Person) chatfake.Message {
	return f.ask(homeKey(who.ID), "events_api", f.Event(who, object{"type": "app_home_opened", "tab": "home", "channel": dmOf(who.ID)}))
}

func homeKey(user string) string { return "home of " + user }

// Event wraps an event as coming from a person, for Deliver.
func (f *Fake) Event(who chatfake.Person, event chatfake.Object) chatfake.Object {
	installedIn, own := teams(who)
	event["user"] = who.ID
	callback := object{
		"type": "event_callback", "event_id": fmt.Sprint("Ev", f.Serial()), "team_id": own, "event": event,
		"authorizations": []object{{"team_id": installedIn, "user_id": Bot}}, "is_ext_shared_channel": who.Standing == chat.Guest,
	}
	if event["type"] != "app_home_opened" {
		event["team"] = own
		f.mu.Do(func() { f.lastEvent = callback })
	}
	if who.Standing == chat.Guest {
		event["user_team"], event["team"], callback["team_id"] = own, installedIn, installedIn
	}
	return callback
}

// Repeat implements chatfake.Platform.
func (f *Fake) Repeat() {
	f.deliver("unanswered", "events_api", chatfake.Load(&f.mu, &f.lastEvent), 1)
}

// Click implements chatfake.Platform.
func (f *Fake) Click(who chatfake.Person, on chatfake.Message, label string) chatfake.Message {
	return f.ClickWith(who, on, label, nil)
}

// ClickWith is Click with some of the payload's fields replaced.
func (f *Fake) ClickWith(who chatfake.Person, on chatfake.Message, label string, fields chatfake.Object) chatfake.Message {
	value, found := f.ValueOf(on, label)
	if !found {
		return chatfake.Message{}
	}
	installedIn, own := teams(who)
	key, action := homeKey(who.ID), object{
		"type": "block_actions", "trigger_id": f.timestamp(), "team": object{"id": installedIn},
		"user": object{"id": who.ID, "team_id": own}, "container": object{"type": "view"},
		"actions": []object{{"type": "button", "action_id": "button", "block_id": "block", "value": value}},
	}
	if !on.OnHome {
		key, action["response_url"] = f.newResponseURL(responseURL{user: who.ID, channel: on.Channel, clicked: &on})
		action["channel"] = object{"id": on.Channel}
		action["container"] = object{"type": "message", "message_ts": on.ID, "thread_ts": on.Thread, "is_ephemeral": on.Ephemeral}
		f.mu.Do(func() { f.clicks[on.Channel+who.ID] = key })
	}
	maps.Copy(action, fields)
	return f.ask(key, "interactive", action)
}

// Complete implements chatfake.Platform. Slack suggests nothing.
func (*Fake) Complete(chatfake.Person, string, string, string) []string { return nil }
