package alert

import (
	"context"
	"fmt"
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/condition"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// footer gives a time and not an age, since the message may wait before it is sent and is read later still.
func footer(s *condition.Survey, source chat.Text) chat.Text {
	if s.Snapshot != nil && !s.Snapshot.Live && s.Failure == nil {
		return chat.Textf("%s · %s · saved %s", source, s.Name, s.Snapshot.NodesAt)
	}
	return chat.Textf("%s · %s · %s", source, s.Name, s.Now)
}

// turn is what a poll does to one watch.
type turn struct {
	watch store.Watch
	// state is the watch's from now on, unless over is set.
	state   string
	over    bool
	message *store.Outgoing
}

// observeWatches stores what the snapshot alone settles before it asks Slurm about any job, which can be slow.
func (e *Engine) observeWatches(ctx context.Context, s *condition.Survey) error {
	watches, err := e.watchesOn(ctx, s.Name)
	if err != nil {
		return err
	}
	if err := e.storeTurns(ctx, s, e.conditionTurns(ctx, s, watches)); err != nil {
		return err
	}
	if !slices.ContainsFunc(watches, isOnJobs) {
		return nil
	}
	return e.observeJobs(ctx, s)
}

func (e *Engine) watchesOn(ctx context.Context, cluster string) (watches []store.Watch, err error) {
	err = e.options.Store.Read(ctx, func(tx *store.Tx) (err error) {
		watches, err = tx.Watches(cluster)
		return err
	})
	return watches, err
}

func (e *Engine) conditionTurns(ctx context.Context, s *condition.Survey, watches []store.Watch) []turn {
	var turns []turn
	var told []interest
	for _, w := range watches {
		if w.Kind != store.WatchCondition && w.Kind != store.WatchNodes {
			continue
		}
		c, p, err := subscription(w)
		switch {
		case err != nil:
			turns = append(turns, farewell(w, chat.Textf("I no longer understand it. Please set it again.")))
			continue
		case !w.Expires.IsZero() && !e.options.Clock.Trusted(s.Now).Before(w.Expires):
			turns = append(turns, expiry(w))
			continue
		case !covers(w.Cluster, s.Name):
			continue
		}
		s, asker, ready := e.forOwner(ctx, s, c, w.Owner)
		if !ready || !e.mayTotal(ctx, w.Owner, s.Name, c.Account) {
			continue
		}
		found, known := s.Observe(c, 0)
		if !known {
			continue
		}
		next, n := step(p, decode[state](w.State), observation{Finding: found, now: s.Now})
		t := turn{watch: w, state: next.stored(p)}
		if n.Kind != condition.NoNews {
			message := e.announce(ctx, s, c, w.Owner, n)
			message.Discloses = append(message.Discloses, store.Disclosure{Cluster: s.Name, Of: facts.HiddenNodes})
			if asker != "" {
				message.Premise.Login = asker
				message.Discloses = append(message.Discloses, store.Disclosure{Cluster: s.Name, Login: asker, Of: facts.HiddenLimits})
			}
			t.message, t.over = &message, w.Kind == store.WatchCondition
			if t.over && c.OffersCapacity() {
				told = append(told, interest{s.GPUTypesOffered(c), w.Owner, &message.Reply})
			}
		}
		turns = append(turns, t)
	}
	mentionRivals(told)
	return turns
}

// forOwner has a request follow the limits of a watch's owner, and returns their login if it may be used. It is not ready
// while those limits are about to be read, lest each start of the bot fire the watches that they hold back.
func (e *Engine) forOwner(ctx context.Context, s *condition.Survey, c condition.Condition, owner chat.Destination) (_ *condition.Survey, login string, ready bool) {
	if c.Subject != condition.RequestFits || s.Snapshot == nil {
		return s, "", true
	}
	viewer, err := e.options.Viewer(ctx, owner)
	if err != nil {
		return s, "", false
	}
	st := viewer.Standing(s.Cluster)
	awaited := st.State == slurmstate.LimitsNotRead && st.Failure == nil || st.State.Unknown() && s.Snapshot.Settings.AwaitsAccounting()
	return s.For(st), st.Login, !awaited || !s.Snapshot.Live || s.Now.Sub(e.started) >= settingsPatience
}

// subscription puts a watch in a rule's terms.
func subscription(w store.Watch) (condition.Condition, policy, error) {
	if w.Kind == store.WatchNodes {
		nodes, err := slurmstate.ExpandHostlist(w.Target)
		c, p := nodeSubscription(nodes)
		return c, p, err
	}
	c, err := condition.Parse(w.Target)
	return c, policy{}, err
}

// nodeSubscription hears of each failure and each return.
func nodeSubscription(nodes []string) (condition.Condition, policy) {
	return condition.Condition{Subject: condition.NodesOutOfService, Count: 1, Nodes: nodes}, policy{Recovery: true, Damp: true}
}

func expiry(w store.Watch) turn {
	t := farewell(w, chat.Textf("It expired without coming true."))
	t.message.Reply.Offer("Watch again", "watch "+w.Target)
	return t
}

// farewell ends a watch that has nothing to report but its own end.
func farewell(w store.Watch, why chat.Text) turn {
	reply := chat.Reply{Headline: chat.Textf("I have stopped watching %s", subjectOf(w))}
	reply.Add(why)
	return turn{watch: w, over: true, message: &store.Outgoing{To: w.Owner, Reply: reply}}
}

// interest is a person who is being told that something is free.
type interest struct {
	// gpuTypes is empty for CPUs.
	gpuTypes []string
	owner    chat.Destination
	reply    *chat.Reply
}

// mentionRivals says how many other people hear of the same kind of resource in this poll.
func mentionRivals(told []interest) {
	for _, mine := range told {
		rivals := map[chat.Destination]bool{}
		for _, other := range told {
			shared := slices.ContainsFunc(other.gpuTypes, func(t string) bool { return slices.Contains(mine.gpuTypes, t) })
			if other.owner != mine.owner && (shared || len(mine.gpuTypes)+len(other.gpuTypes) == 0) {
				rivals[other.owner] = true
			}
		}
		if len(rivals) == 0 {
			mine.reply.Addf("No other watcher was told. This watch is over.")
		} else {
			mine.reply.Addf("%d other %s told too. This watch is over.", len(rivals), chat.Plural(len(rivals), "person was", "people were"))
		}
	}
}

func (e *Engine) storeTurns(ctx context.Context, s *condition.Survey, turns []turn) error {
	turns = slices.DeleteFunc(turns, func(t turn) bool { return !t.over && t.message == nil && t.state == t.watch.State })
	if len(turns) == 0 {
		return nil
	}
	return e.options.Store.Write(ctx, func(tx *store.Tx) error {
		for _, t := range turns {
			if err := t.store(tx, s); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t turn) store(tx *store.Tx, s *condition.Survey) error {
	// Since it was read, its owner or a poll of another cluster may have ended it.
	if watching, err := tx.Watching(t.watch.ID); !watching {
		return err
	}
	if t.message != nil {
		message := *t.message
		message.At, message.Origin = s.Now, fmt.Sprintf("watch %d", t.watch.ID)
		message.Reply.Footer = footer(s, chat.Quote(message.Origin))
		if t.over {
			return tx.FireWatch(t.watch.ID, message)
		}
		message.Reply.Offer("Stop watching", unwatchWords(t.watch.ID))
		if err := tx.Enqueue(message); err != nil {
			return err
		}
	}
	return tx.SaveWatchState(t.watch.ID, s.Name, t.state)
}

func unwatchWords(id int64) string { return fmt.Sprintf("unwatch %d", id) }
