package slack

import (
	"context"
	"errors"
	"fmt"

	slackapi "github.com/slack-go/slack"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/adapter"
)

// Place implements chat.Editor.
func (a *Adapter) Place(ctx context.Context, outgoing chat.Message) (chat.Placed, error) {
	return a.postMessage(ctx, outgoing.To.ID, "", a.editable(outgoing.Reply))
}

// Edit implements chat.Editor.
func (a *Adapter) Edit(ctx context.Context, placed chat.Placed, reply chat.Reply) error {
	_, stamp, _, err := a.api.UpdateMessageContext(ctx, placed.Channel, placed.ID, a.editable(reply).options("")...)
	if refusal, _ := errors.AsType[slackapi.SlackErrorResponse](err); refusal.Err == "message_not_found" {
		return fmt.Errorf("slack chat.update: %w", chat.ErrGone)
	}
	if err == nil && stamp == "" {
		err = errUnconfirmed
	}
	return a.explain("chat.update", err)
}

func (a *Adapter) editable(reply chat.Reply) message {
	markup := mrkdwn{a.clock()}
	reply.Pings = nil
	return markup.message(adapter.FitWithoutFiles(reply, markup.clock, markup.fits))
}
