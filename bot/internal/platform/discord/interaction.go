package discord

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/bwmarrin/discordgo"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/adapter"
)

// completionTime leaves a third of Discord's three seconds for sending the suggestions.
const completionTime = 2 * time.Second

type interaction struct {
	ID, Token   string
	Type        discordgo.InteractionType
	Application string `json:"application_id"`
	Guild       string `json:"guild_id"`
	ChannelID   string `json:"channel_id"`
	Channel     channel
	// The asker is Member.User in a server, and User in a DM.
	Member  struct{ User struct{ ID string } }
	User    struct{ ID string }
	Message struct{ Flags discordgo.MessageFlags }
	Data    struct {
		Button  string `json:"custom_id"`
		Options []givenOption
	}
}

func (r *receiver) onInteraction(event interaction) {
	in := incoming(cmp.Or(event.Member.User.ID, event.User.ID), event.Guild, event.ChannelID)
	in.Parent, in.Private = event.Channel.threadParent(), true
	r.desk.Go(event.ID, func(ctx context.Context) error {
		switch event.Type {
		case discordgo.InteractionApplicationCommand:
			in.Text = words(r.commandText(event.Data.Options))
			return r.answer(ctx, event, in, chat.Answer)
		case discordgo.InteractionMessageComponent:
			effect := adapter.Click(event.Data.Button, &in, event.Message.Flags&discordgo.MessageFlagsEphemeral != 0)
			return r.answer(ctx, event, in, effect)
		case discordgo.InteractionApplicationCommandAutocomplete:
			return r.suggest(ctx, event, in)
		}
		return nil
	})
}

// answer defers, which settles who will see the reply, and then fills it in.
func (r *receiver) answer(ctx context.Context, event interaction, in chat.Incoming, effect chat.Effect) error {
	deferral := callback{Type: discordgo.InteractionResponseDeferredChannelMessageWithSource}
	switch effect {
	case chat.Answer:
		deferral.Data = &callbackData{Flags: discordgo.MessageFlagsEphemeral}
	case chat.Replace:
		deferral.Type = discordgo.InteractionResponseDeferredMessageUpdate
	}
	if err := r.acknowledge(ctx, event, deferral); err != nil {
		return err
	}
	in.Standing = r.standing(ctx, event.Guild, in.User.ID)
	content := r.markup().message(r.desk.Ask(ctx, in))
	return adapter.Retry(ctx, func() error {
		return r.do(ctx, call{
			purpose: "answering", method: http.MethodPatch, path: "/webhooks/" + event.Application + "/" + event.Token + "/messages/@original",
			body: content, files: content.files, interactionToken: event.Token,
		}, nil)
	})
}

func (r *receiver) suggest(ctx context.Context, event interaction, in chat.Incoming) error {
	var values []string
	if typed, what := r.focused(event.Data.Options); what != "" {
		hurry, cancel := context.WithTimeout(ctx, completionTime)
		defer cancel()
		in.Text, in.Standing = typed, r.standing(hurry, event.Guild, in.User.ID)
		values = r.desk.Complete(hurry, in, what)
	}
	return r.acknowledge(ctx, event, callback{
		Type: discordgo.InteractionApplicationCommandAutocompleteResult, Data: &callbackData{Choices: choices(values)},
	})
}

// callback is discordgo's InteractionResponse, but for an empty list of choices, which that would leave out.
type callback struct {
	Type discordgo.InteractionResponseType `json:"type"`
	Data *callbackData                     `json:"data,omitempty"`
}

type callbackData struct {
	Flags   discordgo.MessageFlags                     `json:"flags,omitempty"`
	Choices []discordgo.ApplicationCommandOptionChoice `json:"choices,omitzero"`
}

func (r *receiver) acknowledge(ctx context.Context, event interaction, body callback) error {
	attempts := 0
	return adapter.Retry(ctx, func() error {
		err := r.do(ctx, call{
			purpose: "acknowledging", method: http.MethodPost, path: "/interactions/" + event.ID + "/" + event.Token + "/callback",
			body: body, interactionToken: event.Token, acknowledges: true,
		}, nil)
		// An earlier attempt arrived after all. At the first, it means that another copy of the bot is answering.
		attempts++
		if attempts > 1 && hasCode(err, discordgo.ErrCodeInteractionHasAlreadyBeenAcknowledged) {
			return nil
		}
		return err
	})
}
