package here

import (
	"context"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/store"
	"slurmbot/config"
)

// Remove ends what was made in chat: the one with that name or, with none, all of the channel's.
type Remove struct {
	Keeper
	Name string
}

func (q Remove) Kind() question.Kind {
	return question.Kind{
		Name: "remove", Usage: "remove NAME | all here", Summary: "End a rule, a summary or a board that was made in chat",
		Examples: []string{"remove chat-1", "remove all here"}, Traits: traits,
		Exact: func(words []string) question.Request {
			if rest, is := after(words, "remove all here"); is && len(rest) == 0 {
				return Remove{Keeper: q.Keeper}
			}
			if rest, is := after(words, "remove"); is && len(rest) == 1 && q.mayName(rest[0]) {
				return Remove{q.Keeper, rest[0]}
			}
			return nil
		},
	}
}

// mayName leaves "remove 61" and "remove watches" to those who read them.
func (q Remove) mayName(word string) bool {
	isID := word[0] >= '0' && word[0] <= '9'
	return q.configured(word) != "" || !isID && grammar.ConceptOf(word) == "" && strings.ContainsAny(word, "-_")
}

// configured says what the config has by that name, or nothing.
func (k Keeper) configured(name string) store.MadeKind {
	switch {
	case k.Daemon == nil:
	case slices.ContainsFunc(k.Daemon.Config().Alerts, func(a config.Alert) bool { return strings.EqualFold(a.Name, name) }):
		return store.MadeAlert
	case slices.ContainsFunc(k.Daemon.Config().Summaries, func(s config.Summary) bool { return strings.EqualFold(s.Name, name) }):
		return store.MadeSummary
	}
	return ""
}

func (q Remove) Do(ctx context.Context, asker question.Asker, _ facts.Facts) question.Result {
	if q.Book == nil {
		return question.NeedsDaemon()
	}
	channel := chat.Destination{Platform: asker.User.Platform, ID: asker.Channel}
	ended := q.Book.matching(func(m store.Made) bool { return q.Name == "" && m.To == channel || strings.EqualFold(m.Name(), q.Name) })
	switch kind := q.configured(q.Name); {
	case len(ended) > 0:
	case q.Name == "":
		return question.NewNotice(chat.Textf("Nothing was made in chat for this channel"))
	case kind != "":
		return question.Fail(question.Refused, chat.Textf("%s is in my config file, which I do not change.", q.Name),
			chat.Textf("Edit the file to remove it, and send me SIGHUP."), chat.If(kind == store.MadeAlert, chat.Textf("`mute %s` silences it meanwhile.", q.Name)))
	default:
		return question.Fail(question.NotFound, chat.Textf("There is no rule, summary or board %.40s.", q.Name),
			chat.Textf("`alerts` lists them. I never change Slurm itself."))
	}
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	if err := q.Book.Remove(ctx, asker.User.String(), ended...); err != nil {
		return q.notStored(err)
	}
	names := make([]chat.Text, len(ended))
	for i, m := range ended {
		names[i] = chat.Textf("%s (%s)", m.Name(), m.Kind)
	}
	return question.NewNotice(chat.Textf("Removed %s", chat.Join(names, ", ")))
}
