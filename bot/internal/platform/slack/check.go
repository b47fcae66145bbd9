package slack

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	slackapi "github.com/slack-go/slack"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/adapter"
)

// Check tests the tokens, the scopes and each of Slack's destinations, and posts nothing.
func (a *Adapter) Check(ctx context.Context, destinations []chat.Destination) []chat.Check {
	defer a.client.CloseIdleConnections()
	self, err := a.identify(ctx)
	if err != nil {
		return []chat.Check{{Subject: "Slack bot token", Err: err}}
	}
	checks := []chat.Check{
		{Subject: "Slack bot token", Detail: chat.Clean(fmt.Sprintf("%s in %s (%s)", self.User, self.Team, self.TeamID))},
		checkScopes(self.Header.Get("X-OAuth-Scopes")),
	}
	if a.options.AppToken != "" {
		// The socket is left undialled, so that a running bot keeps all its questions.
		_, _, err := a.api.StartSocketModeContext(ctx)
		checks = append(checks, adapter.Outcome("Slack app token", "opens Socket Mode", a.explain(openSocket, err)))
	}
	for _, to := range destinations {
		if to.Platform == chat.Slack {
			detail, err := a.checkDestination(ctx, to)
			checks = append(checks, adapter.Outcome(to.String(), detail, err))
		}
	}
	return checks
}

func checkScopes(header string) chat.Check {
	const subject = "Slack scopes"
	if header == "" {
		return chat.Check{Subject: subject, Detail: "not checked, as Slack did not list them"}
	}
	granted := strings.Split(strings.ReplaceAll(header, " ", ""), ",")
	missing := slices.DeleteFunc(Scopes(), func(scope string) bool { return slices.Contains(granted, scope) })
	if len(missing) > 0 {
		return chat.Check{Subject: subject, Err: fmt.Errorf(
			"the token lacks %s: add that under OAuth & Permissions, and install the app again", strings.Join(missing, ", "))}
	}
	return chat.Check{Subject: subject, Detail: "all granted"}
}

func (a *Adapter) checkDestination(ctx context.Context, to chat.Destination) (detail string, err error) {
	// The config may name a person without marking the id as one.
	if to.Direct || strings.HasPrefix(to.ID, "U") || strings.HasPrefix(to.ID, "W") {
		_, err := a.openDM(ctx, to.ID)
		return "a direct message", err
	}
	channel, err := a.api.GetConversationInfoContext(ctx, &slackapi.GetConversationInfoInput{ChannelID: to.ID})
	// Looking at a DM takes a scope that posting to it does not, and that the bot has no other use for.
	if !strings.HasPrefix(to.ID, "C") && errors.Is(a.explain("conversations.info", err), errNoScope) {
		return "a direct message, which only `doctor --send` can test", nil
	}
	switch {
	case err != nil:
	case channel.IsArchived:
		err = slackapi.SlackErrorResponse{Err: "is_archived"}
	case !channel.IsMember && !channel.IsIM:
		err = slackapi.SlackErrorResponse{Err: "not_in_channel"}
	default:
		detail = "#" + chat.Clean(channel.Name)
	}
	return detail, a.explain("conversations.info", err)
}
