package health

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/store"
)

const (
	heraldEvery  = time.Second
	writeTimeout = 5 * time.Second
)

// Herald tells people once of each fault that lasts, and again when it ends.
type Herald struct {
	State *State
	Store *store.Store
	// Admins returns their DMs.
	Admins func() []chat.Destination
	// Readers returns the destinations of the rules that a fault silences, and whether a rule tells of the fault itself.
	Readers func(Fault) (to []chat.Destination, covered bool)
	// PostUnstored takes a message for which the store has no room.
	PostUnstored func(store.Outgoing)

	told map[store.Notice]bool
	// unsaved is set while the store lacks a change to told.
	unsaved bool
}

// Run works until ctx ends. It fails only if it cannot read who has been told what.
func (h *Herald) Run(ctx context.Context) error {
	h.told = map[store.Notice]bool{}
	err := h.Store.Read(context.WithoutCancel(ctx), func(tx *store.Tx) error {
		notices, err := tx.Notices()
		for _, n := range notices {
			h.told[n] = true
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("reading who was told of faults: %w", err)
	}
	for ticks := time.Tick(heraldEvery); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
			h.send(ctx, h.news())
		}
	}
}

// news brings told up to date, and returns the lines for each destination.
func (h *Herald) news() map[chat.Destination][]chat.Text {
	lines, admins := map[chat.Destination][]chat.Text{}, h.Admins()
	for _, f := range h.State.all() {
		notice := store.Notice{Kind: string(f.Kind), Of: f.Of, What: f.What}
		switch {
		case f.Since.IsZero():
			for n := range h.told {
				if notice.To = n.To; n == notice {
					lines[n.To] = append(lines[n.To], f.recovery())
					delete(h.told, n)
				}
			}
		case f.hasLasted(Lasting):
			for _, to := range h.audience(f, admins) {
				if notice.To = to; !h.told[notice] {
					lines[to] = append(lines[to], f.announcement(slices.Contains(admins, to)))
					h.told[notice] = true
				}
			}
		}
	}
	return lines
}

func (f Fault) announcement(toAdmin bool) chat.Text {
	switch {
	case f.Kind == Rule: // its cause may name a record that is not for these readers
		return chat.Textf("%s (since %s). `alerts` and `slurmbot doctor` say why.", f.Headline(), f.Since)
	case toAdmin:
		return chat.Textf("%s (since %s)", f.Describe(), f.Since)
	}
	return chat.Textf("%s (since %s)", f.Headline(), f.Since)
}

// audience is the admins or, if the fault leaves none who can be reached, those who rely on the rules.
func (h *Herald) audience(f Fault, admins []chat.Destination) []chat.Destination {
	readers, covered := h.Readers(f)
	if covered {
		return nil
	}
	cutOff := func(to chat.Destination) bool {
		return f.Kind == Platform && f.Of == string(to.Platform) || f.Kind == Channel && f.Of == to.String()
	}
	if reachable := slices.DeleteFunc(slices.Clone(admins), cutOff); len(reachable) > 0 {
		return reachable
	}
	return slices.DeleteFunc(readers, cutOff)
}

func (h *Herald) send(ctx context.Context, news map[chat.Destination][]chat.Text) {
	if len(news) == 0 && !h.unsaved {
		return
	}
	var messages []store.Outgoing
	for to, lines := range news {
		reply := chat.Reply{Headline: lines[0], Footer: chat.Textf("the bot's health · %s", time.Now())}
		reply.Add(lines[1:]...)
		messages = append(messages, store.Outgoing{To: to, Reply: reply, Origin: store.FromHealth, At: time.Now()})
	}
	bounded, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	h.unsaved = h.Store.Write(bounded, func(tx *store.Tx) error {
		for _, message := range messages {
			if err := tx.Enqueue(message); err != nil {
				return err
			}
		}
		return tx.ReplaceNotices(slices.Collect(maps.Keys(h.told)))
	}) != nil
	if h.unsaved {
		for _, message := range messages {
			h.PostUnstored(message)
		}
	}
}
