package here

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/store"
	"slurmbot/config"
)

// changeTimeout bounds the wait for a store that another program is reading.
const changeTimeout = 20 * time.Second

const traits = question.Personal | question.Changes | question.Admin

// Keeper is what these questions work with. It is the zero Keeper where no daemon runs.
type Keeper struct {
	Book   *Book
	Daemon Daemon
}

// Daemon is the running bot.
type Daemon interface {
	// Config is the one that is in force.
	Config() *config.Config
	// PlaceBoard posts a new board's message.
	PlaceBoard(ctx context.Context, board store.Made) error
}

// Needs is that of all these requests, which check names against the clusters.
func (Keeper) Needs() facts.Needs { return facts.Needs{Nodes: true} }

// after returns the words that follow an opening, if they begin with one of them.
func after(words []string, openings ...string) (rest []string, found bool) {
	for _, opening := range openings {
		lead := strings.Fields(opening)
		if len(words) >= len(lead) && slices.EqualFunc(words[:len(lead)], lead, strings.EqualFold) {
			return words[len(lead):], true
		}
	}
	return nil, false
}

// draft begins something for the asker's channel, or says why there can be none.
func (k Keeper) draft(kind store.MadeKind, asker question.Asker, now time.Time) (store.Made, question.Result) {
	switch {
	case k.Book == nil:
		return store.Made{}, question.NeedsDaemon()
	case asker.Direct:
		return store.Made{}, question.Fail(question.Refused, chat.Textf("Say that in the channel that it is for."),
			chat.Textf("For a message of your own, try `watch 4 a100`."))
	}
	to := chat.Destination{Platform: asker.User.Platform, ID: asker.Channel}
	return store.Made{Kind: kind, To: to, Parent: asker.Parent, Maker: asker.User.ID, At: now}, nil
}

func (k Keeper) defaultsOf(m store.Made) config.Channel {
	return DefaultsOf(m, k.Daemon.Config().Channels)
}

// add stores it, and returns a result unless it is new.
func (k Keeper) add(ctx context.Context, draft store.Made) (store.Made, question.Result) {
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	made, isNew, err := k.Book.add(ctx, draft)
	switch {
	case errors.Is(err, errChannelFull):
		return made, question.Fail(question.Refused, chat.Textf("This channel has %d rules, summaries and boards, which is as many as it may.", mostInChannel),
			chat.Textf("`alerts` lists them, and `remove NAME` ends one."))
	case err != nil:
		return made, k.notStored(err)
	case !isNew:
		return made, acknowledge(made, chat.Textf("This channel has that %s already, as %s", made.Kind, made.Name()))
	}
	return made, nil
}

func (k Keeper) notStored(err error) question.Result {
	k.Book.log.Error("the store failed a command", "error", err)
	return question.NotStored(errors.Is(err, store.ErrFull))
}

func acknowledge(m store.Made, headline chat.Text, lines ...chat.Text) question.Notice {
	notice := question.NewNotice(headline, append(lines, chat.Textf("`remove %s` ends it.", m.Name()))...)
	notice.Name = m.Name()
	return notice
}

func narrowing(defaults config.Channel) chat.Text {
	return question.Defaults{Cluster: defaults.Cluster, Partition: defaults.Partition, Account: defaults.Account}.Words()
}
