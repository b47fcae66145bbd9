package here

import (
	"context"
	"errors"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/store"
)

// Board gives the channel one message of free GPUs that stays current.
type Board struct{ Keeper }

func (q Board) Kind() question.Kind {
	return question.Kind{
		Name: "board here", Usage: "board here", Summary: "Keep one message of free GPUs current in this channel",
		Examples: []string{"board here"}, Traits: traits,
		Exact: func(words []string) question.Request {
			if rest, is := after(words, "board here"); !is || len(rest) > 0 {
				return nil
			}
			return q
		},
	}
}

func (q Board) Do(ctx context.Context, asker question.Asker, given facts.Facts) question.Result {
	draft, refusal := q.draft(store.MadeBoard, asker, given.Now)
	if refusal != nil {
		return refusal
	}
	made, instead := q.add(ctx, draft)
	if instead != nil {
		return instead
	}
	err := q.Daemon.PlaceBoard(ctx, made)
	if barred, is := errors.AsType[*chat.DeliveryError](err); is && barred.Permanent && q.Book.Remove(ctx, "the bot, which may not post there", made) == nil {
		return question.Fail(question.Refused, chat.Textf("I cannot post here, so I made no board."), chat.Textf("To put that right, %s.", barred.Remedy))
	}
	return acknowledge(made, chat.Textf("%s: I will keep a board of free GPUs current here", made.Name()),
		chat.If(err != nil, chat.Textf("I could not post it yet, and will go on trying.")).Or(chat.Textf("Pin it, so that it stays in sight.")))
}
