package discord

import (
	"context"
	"net/http"

	"slurmbot/bot/internal/chat"
)

// post is a new message. Discord drops one whose nonce it has seen in the last few minutes.
type post struct {
	message
	Nonce        string     `json:"nonce,omitempty"`
	EnforceNonce bool       `json:"enforce_nonce,omitempty"`
	ReplyTo      *reference `json:"message_reference,omitempty"`
}

type reference struct {
	Message string `json:"message_id"`
	// MustExist is always sent, as it defaults to true.
	MustExist bool `json:"fail_if_not_exists"`
}

// Send posts once. A repeat with the same key, within a few minutes, shows no second message.
func (a *Adapter) Send(ctx context.Context, outgoing chat.Message) error {
	channel := outgoing.To.ID
	if outgoing.To.Direct {
		var err error
		if channel, err = a.openDM(ctx, outgoing.To.ID); err != nil {
			return err
		}
	}
	return a.post(ctx, channel, post{message: a.markup().message(outgoing.Reply), Nonce: outgoing.Key})
}

func (a *Adapter) postReply(ctx context.Context, asked incomingMessage, reply chat.Reply) error {
	body := post{message: a.markup().message(reply), Nonce: asked.ID, ReplyTo: &reference{Message: asked.ID}}
	return a.lanes.Retry(ctx, asked.Channel, func() error { return a.post(ctx, asked.Channel, body) })
}

func (a *Adapter) post(ctx context.Context, channel string, body post) error {
	body.EnforceNonce = body.Nonce != ""
	return a.do(ctx, call{
		purpose: "posting", method: http.MethodPost, path: "/channels/" + channel + "/messages", body: body, files: body.files,
	}, nil)
}

func (a *Adapter) openDM(ctx context.Context, user string) (string, error) {
	return a.dms.Load(user, func() (string, error) {
		var opened channel
		err := a.do(ctx, call{
			purpose: "opening a DM", method: http.MethodPost, path: "/users/@me/channels", body: map[string]string{"recipient_id": user},
		}, &opened)
		return opened.ID, err
	})
}
