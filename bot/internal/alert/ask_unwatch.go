package alert

import (
	"context"
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// Unwatch ends watches of the asker's: the one with that number, the one on that job or on their jobs, or all. With none of these set,
// it means the only one that they have.
type Unwatch struct {
	Keeper
	Number      int64
	Job         slurmstate.JobID
	MyJobs, All bool
}

func (q Unwatch) Kind() question.Kind {
	return question.Kind{
		Name: "unwatch", Usage: "unwatch NUMBER | job ID | my jobs | all", Summary: "End your watches",
		Examples: []string{"unwatch 3", "unwatch all"}, Traits: question.Personal | question.Changes,
		Words: grammar.Words{"unwatch": "unwatch,stop watching"},
		Match: func(s *grammar.Sentence) bool {
			return s.Has("unwatch") || s.Has(grammar.Change) && s.Has(grammar.Watch, grammar.Watches)
		},
		Read: func(s *grammar.Sentence) question.Request {
			s.Take("unwatch", grammar.Change, grammar.Watch)
			switch mine := s.Take(grammar.Mine); {
			case mine && !s.HasJobID() && s.Take(grammar.Job):
				return Unwatch{Keeper: q.Keeper, MyJobs: true}
			case s.Take(grammar.All, grammar.Watches):
				return Unwatch{Keeper: q.Keeper, All: true}
			case s.Has(grammar.Job) || s.Find(func(t *grammar.Token) bool { return grammar.IsJobID(t) && t.Job.Form != slurmstate.PlainID }) != nil:
				return Unwatch{Keeper: q.Keeper, Job: s.JobID()}
			}
			return Unwatch{Keeper: q.Keeper, Number: int64(s.TakeFirst(grammar.IsJobID).Job.Number)}
		},
	}
}

func (q Unwatch) Do(ctx context.Context, asker question.Asker, given facts.Facts) question.Result {
	return q.change(ctx, func(ctx context.Context, e *Engine) (question.Result, error) { return e.unwatch(ctx, asker, q, given) })
}

// unwatch looks only among the asker's own, so another's watch is the same as none.
func (e *Engine) unwatch(ctx context.Context, asker question.Asker, q Unwatch, given facts.Facts) (result question.Result, err error) {
	err = e.options.Store.Write(ctx, func(tx *store.Tx) error {
		watches, err := tx.WatchesOf(asker.User.DM())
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
		result = question.NewNotice(chat.Textf("I have stopped watching %s", subjectFor(asker, given, watches[0])))
		if len(watches) > 1 {
			result = question.NewNotice(chat.Textf("I have ended %d watches", len(watches)))
		}
		return nil
	})
	return result, err
}

func pickWatches(own []store.Watch, q Unwatch) ([]store.Watch, question.Result) {
	const listThem = "`watches` lists yours."
	only := func(kind store.WatchKind, target string) []store.Watch {
		return slices.DeleteFunc(own, func(w store.Watch) bool { return w.Kind != kind || w.Target != target })
	}
	switch {
	case len(own) == 0:
		return nil, question.Fail(question.NotFound, chat.Textf("You have no watches."))
	case q.Number != 0:
		if at := slices.IndexFunc(own, func(w store.Watch) bool { return w.ID == q.Number }); at >= 0 {
			return own[at : at+1], nil
		}
		return nil, question.Fail(question.NotFound, chat.Textf("You have no watch %d.", q.Number),
			chat.Textf(listThem+" For a watch on a job, say `unwatch job ID`."))
	case q.Job != slurmstate.JobID{}:
		if own = only(store.WatchJob, q.Job.String()); len(own) == 0 {
			return nil, question.Fail(question.NotFound, chat.Textf("You have no watch on job %s.", q.Job), chat.Textf(listThem))
		}
	case q.MyJobs:
		if own = only(store.WatchMyJobs, ""); len(own) == 0 {
			return nil, question.Fail(question.NotFound, chat.Textf("You have no watch on all your jobs."), chat.Textf(listThem))
		}
	case !q.All && len(own) > 1:
		return nil, question.Fail(question.NotUnderstood, chat.Textf("You have %d watches: say which by its number, or `unwatch all`.", len(own)),
			chat.Textf(listThem))
	}
	return own, nil
}
