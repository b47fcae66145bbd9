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
		return question.NotStored(errors.Is(err, store.ErrFull))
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
