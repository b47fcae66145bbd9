package bot

import (
	"context"
	"log/slog"
	"slices"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/alert"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/health"
	"slurmbot/bot/internal/here"
	"slurmbot/bot/internal/history"
	"slurmbot/bot/internal/store"
	"slurmbot/bot/internal/summary"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// storedAlerts answers `alerts` from the states as they are stored when the question comes.
func storedAlerts(cfg *config.Config, kept *store.Store) alert.Keeper {
	return func() (*alert.Engine, error) {
		set, err := readSettings(cfg)
		if err != nil {
			return nil, err
		}
		book, err := here.Open(context.Background(), kept, slog.New(slog.DiscardHandler))
		if err != nil {
			return nil, err
		}
		set, _ = set.withMade(book) // one that cannot be read is still listed, by its words
		return alert.New(alert.Options{
			Store: kept, Rules: set.rules, Nameless: cfg.Clusters[0].Name == "", Watches: cfg.Watches, Zone: cfg.Timezone,
			Faults:  func() ([]health.Fault, error) { return health.Read(cfg.StateDir) },
			History: history.NewReader(kept, cfg.Timezone),
			Centre:  func() alert.Centre { return centreOf(cfg, book, access.NewGate(set.policy, nil)) },
		})
	}
}

// centreOf gathers what `alerts` tells of besides rules.
func centreOf(cfg *config.Config, book *here.Book, gate *access.Gate) alert.Centre {
	centre := alert.Centre{Audience: gate.Audience}
	for _, m := range book.All() {
		centre.Made = append(centre.Made, alert.Made{Made: m, Group: here.DefaultsOf(m, cfg.Channels).Account})
	}
	centre.Barred = func(clusters []slurmstate.Cluster) (barred []alert.BarredSummary) {
		for _, s := range slices.Concat(cfg.Summaries, book.Summaries(cfg.Channels)) {
			if to := summary.Barred(s, clusters, func(to chat.Destination) access.Viewer { return gate.Audience(to, clusters) }); len(to) > 0 {
				barred = append(barred, alert.BarredSummary{Name: s.Name, Accounts: s.Accounts, To: to})
			}
		}
		return barred
	}
	return centre
}
