package alert

import (
	"context"
	"errors"

	"slurmbot/bot/internal/answer"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/command"
	"slurmbot/bot/internal/store"
)

// Command answers watch, watches, unwatch, alerts, mute and unmute. The facts must be redacted for the asker, and the
// right to mute must have been checked. Whatever it acknowledges has been stored.
func (e *Engine) Command(ctx context.Context, asker chat.User, request command.Request, facts answer.Facts) answer.Answer {
	if _, onlyReads := request.Question.(command.Alerts); !onlyReads && e.options.Store.ReadOnly() {
		return answer.Of(answer.Fail(answer.Refused, chat.Textf("Only the running bot keeps watches and mutes."),
			chat.Textf("Ask it in Slack or Discord.")), request.Page)
	}
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	result, err := e.result(ctx, asker, request, facts)
	if err != nil {
		e.options.Log.Error("the store failed a command", "error", err)
		cause := chat.Textf("Try again, and if it goes on tell the bot's administrator.")
		if errors.Is(err, store.ErrFull) {
			cause = chat.Textf("The disk is full: tell the bot's administrator.")
		}
		result = answer.Fail(answer.Unreadable, chat.Textf("I cannot use my records just now, so nothing has changed."), cause)
	}
	return answer.Of(result, request.Page)
}

func (e *Engine) result(ctx context.Context, asker chat.User, request command.Request, facts answer.Facts) (answer.Result, error) {
	switch q := request.Question.(type) {
	case command.Watch:
		return e.watch(ctx, asker, q, request.Cluster, facts)
	case command.Watches:
		return e.listWatches(ctx, asker)
	case command.Unwatch:
		return e.unwatch(ctx, asker, q)
	case command.Alerts:
		return e.listRules(ctx, facts)
	case command.Mute:
		return e.mute(ctx, asker, q, facts.Now)
	case command.Unmute:
		return e.unmute(ctx, asker, q, facts.Now)
	}
	return answer.Fail(answer.NotUnderstood, chat.Textf("%T is not about alerts or watches.", request.Question)), nil
}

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

// Reply implements answer.Result.
func (n notice) Reply(chat.Page) chat.Reply { return n.reply }
