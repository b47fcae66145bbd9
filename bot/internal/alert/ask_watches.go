package alert

import (
	"context"
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/condition"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// Watches asks for the asker's watches.
type Watches struct{ Keeper }

func (q Watches) Kind() question.Kind {
	return question.Kind{
		Name: "watches", Usage: "watches", Summary: "Your watches", Examples: []string{"watches"},
		Traits: question.Personal,
		Match:  grammar.Says(grammar.Watches),
		Read: func(s *grammar.Sentence) question.Request {
			s.Take(grammar.Watches, grammar.Mine, grammar.Running)
			return q
		},
	}
}

// watchList is the result of `watches`.
type watchList struct {
	Watches []watchRow `json:"watches"`
	Limit   int        `json:"limit"`
}

type watchRow struct {
	Number  int64                          `json:"number"`
	Kind    store.WatchKind                `json:"kind"`
	Target  string                         `json:"target"`
	Cluster string                         `json:"cluster"`
	Expires slurmstate.Optional[time.Time] `json:"expires"`
	subject chat.Text
}

func (q Watches) Do(ctx context.Context, asker question.Asker, given facts.Facts) question.Result {
	return q.change(ctx, func(ctx context.Context, e *Engine) (question.Result, error) { return e.listWatches(ctx, asker, given) })
}

func (e *Engine) listWatches(ctx context.Context, asker question.Asker, given facts.Facts) (question.Result, error) {
	list := watchList{Watches: []watchRow{}, Limit: e.options.Watches.PerUser}
	err := e.options.Store.Read(ctx, func(tx *store.Tx) error {
		watches, err := tx.WatchesOf(asker.User.DM())
		for _, w := range watches {
			list.Watches = append(list.Watches, watchRow{w.ID, w.Kind, w.Target, w.Cluster, slurmstate.UnlessZero(w.Expires), subjectFor(asker, given, w)})
		}
		return err
	})
	return list, err
}

// Reply: It has lines and not a table, as conditions are too wide for one.
func (l watchList) Reply(page chat.Page) chat.Reply {
	if len(l.Watches) == 0 {
		reply := chat.Reply{Headline: chat.Textf("You have no watches")}
		reply.Addf("Try `watch 4 a100`, `watch job ID`, `watch my jobs` or `watch node NAME`.")
		return reply
	}
	count := len(l.Watches)
	reply := chat.Reply{Headline: chat.Textf("You have %d %s, of at most %d", count, chat.Plural(count, "watch", "watches"), l.Limit)}
	reply.AddLines(count, page, func(i int) chat.Text {
		w := l.Watches[i]
		if w.Expires.Known {
			return chat.Textf("#%d %s, until %s", w.Number, w.subject, w.Expires.Value)
		}
		return chat.Textf("#%d %s", w.Number, w.subject)
	})
	reply.Addf("`%s` ends one, and `unwatch all` every one.", unwatchWords(l.Watches[0].Number))
	return reply
}

// subjectFor keeps a private job or account, which was named in private, from a channel.
func subjectFor(asker question.Asker, given facts.Facts, w store.Watch) chat.Text {
	switch {
	case asker.Private:
	case w.Kind == store.WatchJob && slices.ContainsFunc(given.Clusters, func(c facts.Cluster) bool { return c.Hidden.Any(facts.HiddenJobs) }):
		return chat.Textf("a job, which I name only in private")
	case w.Kind == store.WatchCondition && !seesAllAccounts(asker, given):
		if when, err := condition.Parse(w.Target); err != nil || when.Account != "" {
			return chat.Textf("an account, which I name only in private")
		}
	}
	return subjectOf(w)
}

// subjectOf says what a watch is on, in words that its owner typed or could have.
func subjectOf(w store.Watch) chat.Text {
	var subject chat.Text
	switch w.Kind {
	case store.WatchCondition:
		return chat.Textf("`%.200s`", w.Target)
	case store.WatchJob:
		subject = chat.Textf("job %s", w.Target)
	case store.WatchMyJobs:
		subject = chat.Textf("your jobs")
	default:
		subject = chat.Textf("node %.200s", w.Target)
	}
	if w.Cluster != "" {
		return chat.Textf("%s on %s", subject, w.Cluster)
	}
	return subject
}
