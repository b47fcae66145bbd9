// Package here keeps the rules, summaries and boards that admins make in chat for the channel that they are in.
package here

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"slurmbot/bot/internal/store"
	"slurmbot/config"
)

// mostInChannel is how many a channel may have.
const mostInChannel = 20

var errChannelFull = errors.New("the channel has as many as it may")

// Book is all that has been made. It is safe for concurrent use.
type Book struct {
	store *store.Store
	log   *slog.Logger
	// Changed, if set, is called after each change has been stored, and before it is acknowledged.
	Changed func()

	changing sync.Mutex
	all      atomic.Pointer[[]store.Made]
}

// Open reads the book from the store.
func Open(ctx context.Context, kept *store.Store, log *slog.Logger) (*Book, error) {
	b := &Book{store: kept, log: log}
	err := kept.Read(ctx, func(tx *store.Tx) error {
		all, err := tx.AllMade()
		b.all.Store(&all)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading what was made in chat: %w", err)
	}
	return b, nil
}

// All lists them, the oldest first. A nil Book has none. Callers must not change the result.
func (b *Book) All() []store.Made {
	if b == nil {
		return nil
	}
	return *b.all.Load()
}

// Of lists those of one kind.
func (b *Book) Of(kind store.MadeKind) []store.Made {
	return b.matching(func(m store.Made) bool { return m.Kind == kind })
}

func (b *Book) matching(wanted func(store.Made) bool) []store.Made {
	return slices.DeleteFunc(slices.Clone(b.All()), func(m store.Made) bool { return !wanted(m) })
}

// add returns the one that is there already, if the channel has one with the same words.
func (b *Book) add(ctx context.Context, m store.Made) (_ store.Made, isNew bool, err error) {
	b.changing.Lock()
	defer b.changing.Unlock()
	neighbours := b.matching(func(other store.Made) bool { return other.To == m.To })
	if at := slices.IndexFunc(neighbours, func(other store.Made) bool { return other.Kind == m.Kind && other.Words == m.Words }); at >= 0 {
		return neighbours[at], false, nil
	}
	if len(neighbours) >= mostInChannel {
		return m, false, errChannelFull
	}
	if err := b.store.Write(ctx, func(tx *store.Tx) error { return tx.AddMade(&m) }); err != nil {
		return m, false, err
	}
	b.log.Info("made in chat", "name", m.Name(), "kind", m.Kind, "words", m.Words, "to", m.To, "by", string(m.To.Platform)+":"+m.Maker)
	b.publish(append(slices.Clip(b.All()), m))
	return m, true, nil
}

// Remove ends them all or none. by is for the log.
func (b *Book) Remove(ctx context.Context, by string, ended ...store.Made) error {
	b.changing.Lock()
	defer b.changing.Unlock()
	err := b.store.Write(ctx, func(tx *store.Tx) (err error) {
		for _, m := range ended {
			err = errors.Join(err, tx.DeleteMade(m))
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, m := range ended {
		b.log.Info("removed", "name", m.Name(), "kind", m.Kind, "words", m.Words, "to", m.To, "by", by)
	}
	b.publish(b.matching(func(m store.Made) bool {
		return !slices.ContainsFunc(ended, func(gone store.Made) bool { return gone.Number == m.Number })
	}))
	return nil
}

func (b *Book) publish(all []store.Made) {
	if b.all.Store(&all); b.Changed != nil {
		b.Changed()
	}
}

func addressOf(m store.Made) []config.Address {
	return []config.Address{{Platform: string(m.To.Platform), ID: m.To.ID}}
}

// Alerts writes the rules as the config would.
func (b *Book) Alerts() (alerts []config.Alert) {
	for _, m := range b.Of(store.MadeAlert) {
		alerts = append(alerts, config.Alert{Name: m.Name(), When: m.Words, Recovery: true, To: addressOf(m)})
	}
	return alerts
}

// Summaries writes the summaries as the config would, each for what its channel's defaults now are.
func (b *Book) Summaries(channels config.Channels) (summaries []config.Summary) {
	for _, m := range b.Of(store.MadeSummary) {
		times, _ := readTimes(m.Words) // summary.Parse reports what is left of one that cannot be read
		defaults := DefaultsOf(m, channels)
		summaries = append(summaries, config.Summary{
			Name: m.Name(), At: times.cron(), To: addressOf(m), Cluster: defaults.Cluster,
			Partitions: listOf(defaults.Partition), Accounts: listOf(defaults.Account),
		})
	}
	return summaries
}

// DefaultsOf returns those of the channel that it was made for.
func DefaultsOf(m store.Made, channels config.Channels) config.Channel {
	return channels.Find(string(m.To.Platform), m.To.ID, m.Parent)
}

func listOf(name string) []string {
	if name == "" {
		return nil
	}
	return []string{name}
}
