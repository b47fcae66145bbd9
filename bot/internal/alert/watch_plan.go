package alert

import (
	"context"
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/store"
)

// plan is a watch that is ready to be stored.
type plan struct {
	watch store.Watch
	// states holds, by cluster, what is already so and therefore no news.
	states  map[string]string
	promise chat.Text
	notes   []chat.Text
}

func (p plan) repeats(other store.Watch) bool {
	return other.Kind == p.watch.Kind && other.Target == p.watch.Target && other.Cluster == p.watch.Cluster
}

func (p plan) add(tx *store.Tx) (int64, error) {
	id, err := tx.AddWatch(p.watch)
	if err != nil {
		return 0, err
	}
	return id, p.saveStates(tx, id)
}

// renew keeps the promise that the reply makes, which may have a later expiry, another login or another job of that id.
func (p plan) renew(tx *store.Tx, id int64) error {
	if !p.watch.Expires.IsZero() {
		return tx.ExtendWatch(id, p.watch.Expires)
	}
	return p.saveStates(tx, id)
}

func (p plan) saveStates(tx *store.Tx, id int64) error {
	for cluster, present := range p.states {
		if err := tx.SaveWatchState(id, cluster, present); err != nil {
			return err
		}
	}
	return nil
}

// storePlan answers a repeated request with the watch that the first one made.
func (e *Engine) storePlan(ctx context.Context, p plan) (result question.Result, err error) {
	err = e.options.Store.Write(ctx, func(tx *store.Tx) error {
		others, err := tx.WatchesOf(p.watch.Owner)
		if err != nil {
			return err
		}
		var id int64
		if at := slices.IndexFunc(others, p.repeats); at >= 0 {
			id, err = others[at].ID, p.renew(tx, others[at].ID)
		} else if limit := e.options.Watches.PerUser; len(others) >= limit {
			result = question.Fail(question.Refused, chat.Textf("You have %d %s, which is the limit.", limit, chat.Plural(limit, "watch", "watches")),
				chat.Textf("`watches` lists them, and `unwatch` ends one."))
			return nil
		} else {
			id, err = p.add(tx)
		}
		done := question.NewNotice(p.promise, p.notes...)
		done.Watch, done.Said.Footer = id, chat.Textf("watch %d", id)
		done.Said.Offer("Stop watching", unwatchWords(id))
		result = done
		return err
	})
	return result, err
}
