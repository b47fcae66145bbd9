package alert

import (
	"context"
	"errors"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/store"
)

// Keeper gives the engine that questions about rules and watches go to. It is nil where there is none.
type Keeper func() (*Engine, error)

// consult carries out a request. Whatever that acknowledges has been stored.
func (k Keeper) consult(ctx context.Context, request func(context.Context, *Engine) (question.Result, error)) question.Result {
	if k == nil {
		return question.NeedsDaemon()
	}
	e, err := k()
	if err != nil {
		return question.Fail(question.Unreadable, chat.Textf("I cannot read the rules: %s", err))
	}
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	result, err := request(ctx, e)
	if err != nil {
		e.options.Log.Error("the store failed a command", "error", err)
		cause := chat.Textf("Try again, and if it goes on tell the bot's administrator.")
		if errors.Is(err, store.ErrFull) {
			cause = chat.Textf("The disk is full: tell the bot's administrator.")
		}
		return question.Fail(question.Unreadable, chat.Textf("I cannot use my records just now, so nothing has changed."), cause)
	}
	return result
}

// change is consult, for what only the daemon may do.
func (k Keeper) change(ctx context.Context, request func(context.Context, *Engine) (question.Result, error)) question.Result {
	return k.consult(ctx, func(ctx context.Context, e *Engine) (question.Result, error) {
		if e.options.Store.ReadOnly() {
			return question.Fail(question.Refused, chat.Textf("Only the running bot keeps watches and mutes."),
				chat.Textf("Ask it in Slack or Discord.")), nil
		}
		return request(ctx, e)
	})
}

// Needs is that of most of these requests: nothing.
func (Keeper) Needs() facts.Needs { return facts.Needs{} }

// notice is the result of a command whose answer is a few lines.
type notice struct {
	Message string `json:"message"`
	// Watch is the number of the watch that was set, if one was.
	Watch int64 `json:"watch,omitempty"`
	reply chat.Reply
}

func newNotice(headline chat.Text, lines ...chat.Text) notice {
	n := notice{Message: headline.Plain(chat.Clock{}), reply: chat.Reply{Headline: headline}}
	n.reply.Add(lines...)
	return n
}

func (n notice) Reply(chat.Page) chat.Reply { return n.reply }
