package discord

import (
	"context"
	"fmt"
	"net/http"

	"github.com/bwmarrin/discordgo"

	"slurmbot/bot/internal/chat"
)

// Place implements chat.Editor, for a channel. A repeat with the same key, within a few minutes, finds the first message.
func (a *Adapter) Place(ctx context.Context, outgoing chat.Message) (chat.Placed, error) {
	var posted struct{ ID string }
	body := post{message: a.editable(outgoing.Reply), Nonce: outgoing.Key, EnforceNonce: outgoing.Key != ""}
	err := a.do(ctx, call{purpose: "posting", method: http.MethodPost, path: "/channels/" + outgoing.To.ID + "/messages", body: body}, &posted)
	return chat.Placed{Channel: outgoing.To.ID, ID: posted.ID}, err
}

// Edit implements chat.Editor.
func (a *Adapter) Edit(ctx context.Context, placed chat.Placed, reply chat.Reply) error {
	err := a.do(ctx, call{
		purpose: "editing a message", method: http.MethodPatch, path: "/channels/" + placed.Channel + "/messages/" + placed.ID, body: a.editable(reply),
	}, nil)
	if hasCode(err, discordgo.ErrCodeUnknownMessage) {
		return fmt.Errorf("discord: %w", chat.ErrGone)
	}
	return err
}

func (a *Adapter) editable(reply chat.Reply) message {
	reply.Pings, reply.Files = nil, nil
	return a.markup().withoutFiles(reply)
}
