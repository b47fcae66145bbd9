package slack

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	slackapi "github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"
	"golang.org/x/time/rate"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/adapter"
)

// workspace is the adapter while it runs, when it knows whose bot it is.
type workspace struct {
	*Adapter
	desk *adapter.Desk
	// org is "" outside Enterprise Grid.
	team, org, bot string
	// refusals keeps whoever can reach HTTP mode from filling the log.
	refusals rate.Sometimes
}

// eventCallback and blockAction hold only the fields in use, so that nothing Slack adds can make them unreadable.
type eventCallback struct {
	ID             string `json:"event_id"`
	Team           string `json:"team_id"`
	Org            string `json:"enterprise_id"`
	Shared         bool   `json:"is_ext_shared_channel"`
	Authorizations []struct {
		Team string `json:"team_id"`
		Org  string `json:"enterprise_id"`
	}
	Event struct {
		Type, Subtype, User, Text, Channel, Team, Tab, TS string

		Thread      string `json:"thread_ts"`
		ChannelType string `json:"channel_type"`
		UserTeam    string `json:"user_team"`
		Bot         string `json:"bot_id"`
	}
}

type blockAction struct {
	Type        string
	Trigger     string `json:"trigger_id"`
	ResponseURL string `json:"response_url"`
	// Team is null where the app is installed for a whole organisation.
	Team struct {
		ID  string
		Org string `json:"enterprise_id"`
	}
	Enterprise struct{ ID string }
	Channel    struct{ ID string }
	User       struct {
		ID   string
		Team string `json:"team_id"`
		Org  string `json:"enterprise_id"`
	}
	Container struct {
		Type      string
		Ephemeral bool   `json:"is_ephemeral"`
		Thread    string `json:"thread_ts"`
	}
	Actions []struct{ Value string }
}

// receive takes a payload that has been acknowledged, and does not block.
func (w *workspace) receive(kind string, payload []byte) {
	var err error
	switch kind {
	case socketmode.RequestTypeSlashCommands:
		err = adapter.Decode(payload, w.onCommand)
	case socketmode.RequestTypeEventsAPI:
		err = adapter.Decode(payload, w.onEvent)
	case socketmode.RequestTypeInteractive:
		err = adapter.Decode(payload, w.onAction)
	}
	if err != nil {
		w.log.Warn("ignoring an unreadable payload", "kind", kind, "error", err)
	}
}

func (w *workspace) onCommand(command slackapi.SlashCommand) {
	// Slack offers a command only to the people of the workspace that installed it.
	from := origin{command.TeamID, command.EnterpriseID, command.TeamID, command.EnterpriseID}
	in := incoming(command.UserID, command.ChannelID)
	in.Private, in.Text = true, w.words(command.Text)
	// A response_url is new with each command, and the same if one is delivered twice.
	w.desk.Go(command.TriggerID+command.ResponseURL, func(ctx context.Context) error {
		in.Standing = w.standing(ctx, in, from)
		return w.respond(ctx, command.ResponseURL, in, "", chat.Answer, w.desk.Ask(ctx, in))
	})
}

func (w *workspace) onEvent(callback eventCallback) {
	event := callback.Event
	if event.User == "" || event.User == w.bot || event.Bot != "" {
		return
	}
	in := incoming(event.User, event.Channel)
	in.Private, in.Text = in.Direct, w.words(event.Text)
	answerIn := func(thread string) {
		w.desk.Go(callback.ID, func(ctx context.Context) error {
			in.Standing = w.standing(ctx, in, callback.origin())
			return w.postReply(ctx, event.Channel, thread, w.desk.Ask(ctx, in))
		})
	}
	switch {
	case event.Subtype != "" && event.Subtype != "file_share" && event.Subtype != "thread_broadcast":
	case event.Type == "app_mention" && !in.Direct:
		answerIn(cmp.Or(event.Thread, event.TS))
	case event.Type == "message" && event.ChannelType == "im":
		answerIn(event.Thread)
	case event.Type == "app_home_opened" && event.Tab == "home":
		w.desk.Go(callback.ID, func(ctx context.Context) error {
			in.Standing = w.standing(ctx, in, callback.origin())
			return w.publishHome(ctx, in)
		})
	}
}

func (w *workspace) onAction(action blockAction) {
	if action.Type != string(slackapi.InteractionTypeBlockActions) || len(action.Actions) == 0 {
		return
	}
	onHome := action.Container.Type == "view"
	in := incoming(action.User.ID, action.Channel.ID)
	in.Direct = in.Direct || onHome
	effect := adapter.Click(action.Actions[0].Value, &in, action.Container.Ephemeral)
	w.desk.Go(action.Trigger+action.ResponseURL, func(ctx context.Context) error {
		in.Standing = w.standing(ctx, in, action.origin())
		reply := w.desk.Ask(ctx, in)
		if onHome {
			return w.answerOnHome(ctx, in, reply)
		}
		return w.respond(ctx, action.ResponseURL, in, action.Container.Thread, effect, reply)
	})
}

func incoming(user, channel string) chat.Incoming {
	return chat.Incoming{User: chat.User{Platform: chat.Slack, ID: user}, Channel: channel, Direct: strings.HasPrefix(channel, "D")}
}

func (c eventCallback) origin() origin {
	from := origin{team: c.Team, org: c.Org, userTeam: cmp.Or(c.Event.UserTeam, c.Event.Team)}
	if len(c.Authorizations) > 0 {
		// In a shared channel, the outer team can be the other organisation's.
		from.team, from.org = cmp.Or(c.Authorizations[0].Team, c.Team), cmp.Or(c.Authorizations[0].Org, c.Org)
	}
	if !c.Shared {
		from.userTeam, from.userOrg = cmp.Or(from.userTeam, c.Team), c.Org
		if from.userTeam == from.team {
			from.userOrg = from.org
		}
	}
	return from
}

func (a blockAction) origin() origin {
	from := origin{a.Team.ID, cmp.Or(a.Team.Org, a.Enterprise.ID), a.User.Team, a.User.Org}
	// Only an organisation's own people have the app's Home tab.
	if from.userOrg == "" && (from.userTeam == from.team || a.Container.Type == "view") {
		from.userOrg = from.org
	}
	return from
}

// A mention or a link, with an optional label. Slash commands come unescaped, so "a < 4 or b > 2" must not match.
var incomingMarkup = regexp.MustCompile(`<([@#!]|[a-z]+:)([^\s<>|]*)(?:\|([^<>]*))?>`)

func (w *workspace) words(text string) string {
	text = incomingMarkup.ReplaceAllStringFunc(text, func(markup string) string {
		parts := incomingMarkup.FindStringSubmatch(markup)
		switch sigil, target, label := parts[1], parts[2], parts[3]; {
		case sigil == "@" && target == w.bot:
			return " "
		case sigil == "!":
			return cmp.Or(label, "@"+target)
		case sigil == "@" || sigil == "#":
			return sigil + cmp.Or(label, target)
		default:
			return cmp.Or(label, sigil+target)
		}
	})
	return adapter.Unemphasise(strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(text))
}
