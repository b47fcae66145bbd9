package alert

import (
	"context"
	"slices"
	"time"

	"slurmbot/bot/internal/answer"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/command"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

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

func (e *Engine) listWatches(ctx context.Context, asker chat.User) (answer.Result, error) {
	list := watchList{Watches: []watchRow{}, Limit: e.options.Watches.PerUser}
	err := e.options.Store.Read(ctx, func(tx *store.Tx) error {
		watches, err := tx.WatchesOf(asker.DM())
		for _, w := range watches {
			list.Watches = append(list.Watches, watchRow{w.ID, w.Kind, w.Target, w.Cluster, slurmstate.UnlessZero(w.Expires), subjectOf(w)})
		}
		return err
	})
	return list, err
}

// Reply implements answer.Result. It has lines and not a table, as conditions are too wide for one.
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

// unwatch looks only among the asker's own, so another's watch is the same as none.
func (e *Engine) unwatch(ctx context.Context, asker chat.User, q command.Unwatch) (result answer.Result, err error) {
	err = e.options.Store.Write(ctx, func(tx *store.Tx) error {
		watches, err := tx.WatchesOf(asker.DM())
		if err != nil {
			return err
		}
		if watches, result = pickWatches(watches, q); result != nil {
			return nil
		}
		for _, w := range watches {
			if err := tx.RemoveWatch(w.ID); err != nil {
				return err
			}
		}
		result = newNotice(chat.Textf("I have stopped watching %s", subjectOf(watches[0])))
		if len(watches) > 1 {
			result = newNotice(chat.Textf("I have ended %d watches", len(watches)))
		}
		return nil
	})
	return result, err
}

func pickWatches(own []store.Watch, q command.Unwatch) ([]store.Watch, answer.Result) {
	const listThem = "`watches` lists yours."
	only := func(kind store.WatchKind, target string) []store.Watch {
		return slices.DeleteFunc(own, func(w store.Watch) bool { return w.Kind != kind || w.Target != target })
	}
	switch {
	case len(own) == 0:
		return nil, answer.Fail(answer.NotFound, chat.Textf("You have no watches."))
	case q.Number != 0:
		if at := slices.IndexFunc(own, func(w store.Watch) bool { return w.ID == q.Number }); at >= 0 {
			return own[at : at+1], nil
		}
		return nil, answer.Fail(answer.NotFound, chat.Textf("You have no watch %d.", q.Number),
			chat.Textf(listThem+" For a watch on a job, say `unwatch job ID`."))
	case q.Job != slurmstate.JobID{}:
		if own = only(store.WatchJob, q.Job.String()); len(own) == 0 {
			return nil, answer.Fail(answer.NotFound, chat.Textf("You have no watch on job %s.", q.Job), chat.Textf(listThem))
		}
	case q.MyJobs:
		if own = only(store.WatchMyJobs, ""); len(own) == 0 {
			return nil, answer.Fail(answer.NotFound, chat.Textf("You have no watch on all your jobs."), chat.Textf(listThem))
		}
	case !q.All && len(own) > 1:
		return nil, answer.Fail(answer.NotUnderstood, chat.Textf("You have %d watches: say which by its number, or `unwatch all`.", len(own)),
			chat.Textf(listThem))
	}
	return own, nil
}
