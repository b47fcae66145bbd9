package discord

import (
	"context"
	"errors"
	"net/http"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/adapter"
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

// Send posts once, or a few times if there are files. A repeat with the same key, within a few minutes, shows no second message.
func (a *Adapter) Send(ctx context.Context, outgoing chat.Message) error {
	channel := outgoing.To.ID
	if outgoing.To.Direct {
		var err error
		if channel, err = a.openDM(ctx, outgoing.To.ID); err != nil {
			return err
		}
	}
	return a.postWithOrWithoutFiles(ctx, channel, outgoing.Reply, post{Nonce: outgoing.Key})
}

// postReply answers with a plain post where the bot may not reply, as without Read Message History.
func (a *Adapter) postReply(ctx context.Context, asked incomingMessage, reply chat.Reply) error {
	body := post{Nonce: asked.ID, ReplyTo: &reference{Message: asked.ID}}
	return a.lanes.Retry(ctx, asked.Channel, func() error {
		err := a.postWithOrWithoutFiles(ctx, asked.Channel, reply, body)
		if body.ReplyTo == nil || !adapter.Permanent(err) || errors.Is(err, chat.ErrToken) {
			return err
		}
		body.ReplyTo = nil
		return a.postWithOrWithoutFiles(ctx, asked.Channel, reply, body)
	})
}

// postWithOrWithoutFiles does not let an upload that is refused, or keeps failing, hold back the text.
func (a *Adapter) postWithOrWithoutFiles(ctx context.Context, channel string, reply chat.Reply, body post) error {
	markup := a.markup()
	if len(reply.Pings) > 0 {
		markup.roles = a.knownRoles(ctx)
	}
	if body.message = markup.message(reply); len(body.files) == 0 {
		return a.post(ctx, channel, body)
	}
	bounded, cancel := context.WithTimeout(ctx, adapter.FilePatience)
	defer cancel()
	var last error
	err := adapter.Retry(bounded, func() error {
		if last = a.post(bounded, channel, body); concernsFiles(last) {
			return last
		}
		return nil
	})
	if err == nil {
		return last
	}
	body.message = markup.withoutFiles(reply)
	if last = a.post(ctx, channel, body); last == nil {
		a.log.Warn("a message went without its files", "channel", channel, "error", err)
	}
	return last
}

// concernsFiles reports whether a post might work without its files.
func concernsFiles(err error) bool {
	explained, ok := errors.AsType[*chat.DeliveryError](err)
	return err != nil && (!ok || explained.RetryAfter == 0) && !errors.Is(err, chat.ErrToken) && !hasCode(err, codeNoHistory)
}

func (a *Adapter) post(ctx context.Context, channel string, body post) error {
	body.EnforceNonce = body.Nonce != ""
	return a.do(ctx, call{
		purpose: "posting", method: http.MethodPost, path: "/channels/" + channel + "/messages", body: body, files: body.files,
	}, nil)
}

// knownRoles tells roles from users, whose ids look alike. An alert is not held back for want of them. It leaves out
// @everyone, whose id is its server's.
func (a *Adapter) knownRoles(ctx context.Context) (all []string) {
	for _, id := range a.options.Guilds {
		roles, err := a.roles.Load(id, func() (roles []string, err error) {
			var guild struct{ Roles []struct{ ID string } }
			err = a.get(ctx, "reading the server's roles", "/guilds/"+id, &guild)
			for _, role := range guild.Roles {
				if role.ID != id {
					roles = append(roles, role.ID)
				}
			}
			return roles, err
		})
		if err != nil {
			a.log.Warn("a role may go without its ping", "error", err)
		}
		all = append(all, roles...)
	}
	return all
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
