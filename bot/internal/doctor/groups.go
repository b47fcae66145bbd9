package doctor

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/condition"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/here"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/store"
	"slurmbot/bot/internal/summary"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// checkChannels has one line for all that are well, as a centre has dozens.
func checkChannels(r *report, cfg *config.Config, clusters []slurmstate.Cluster) {
	if len(cfg.Channels) == 0 {
		return
	}
	r.heading("Channels")
	well, unread := 0, 0
	for _, channel := range cfg.Channels {
		switch compared, err := checkScope(channel.Cluster, strings.Fields(channel.Partition), strings.Fields(channel.Account), clusters); {
		case err != nil:
			r.fail("%s: %v\n%sChange its entry in `channels`.", channel.ID, err, channel.Place)
		case compared:
			well++
		default:
			unread++
		}
	}
	if well > 0 {
		r.ok("the defaults of %s", plain(chat.Count(well, "channel")))
	}
	if unread > 0 {
		r.warn("what is set for %s %s", plain(chat.Count(unread, "channel")), unchecked)
	}
}

func checkSummaries(r *report, cfg *config.Config, clusters []slurmstate.Cluster) {
	summaries := slices.Concat(cfg.Summaries, madeInChat(cfg.StateDir).Summaries(cfg.Channels))
	if len(summaries) > 0 {
		r.heading("Summaries")
	}
	gate := gateOf(cfg)
	for i, configured := range summaries {
		if _, err := summary.Parse([]config.Summary{configured}, cfg.Timezone); err != nil {
			r.fail("%v", err)
			continue
		}
		compared, err := checkScope(configured.Cluster, configured.Partitions, configured.Accounts, clusters)
		barred := summary.Barred(configured, clusters, func(to chat.Destination) access.Viewer { return gate.Audience(to, clusters) })
		switch {
		case err != nil && i >= len(cfg.Summaries):
			r.fail("%s: %v\nChange the entry of %s in `channels`.", configured.Name, err, configured.To[0])
		case err != nil:
			r.fail("%s: %v\n%sChange its cluster, partitions or accounts.", configured.Name, err, configured.Place)
		case len(barred) > 0:
			r.fail("%s is not posted to %s, as %s\n%sGive each account a summary of its own, in its own channel.",
				configured.Name, strings.Trim(fmt.Sprint(barred), "[]"), access.NotTheirChannel, configured.Place)
		case !compared:
			r.warn("%s %s", configured.Name, unchecked)
		default:
			r.ok("%s, in the time zone %s", configured.Name, time.Now().In(cfg.Timezone).Format("MST"))
		}
	}
}

// checkScope looks for the names on the cluster or, with none, on any. compared is false if one could not be read.
func checkScope(cluster string, partitions, accounts []string, clusters []slurmstate.Cluster) (compared bool, err error) {
	given, allRead, err := covered(cluster, clusters)
	if err != nil || !allRead {
		return len(partitions)+len(accounts) == 0, err
	}
	for _, partition := range partitions {
		if err := asError(question.Missing(given, "", partition, nil)); err != nil {
			return true, err
		}
	}
	for _, account := range accounts {
		if !slices.ContainsFunc(given.Clusters, func(c facts.Cluster) bool { return !condition.NoSuchAccount(c.Snapshot, account) }) {
			return true, fmt.Errorf("there is no account %s; `sacctmgr show account` lists them", account)
		}
	}
	return true, nil
}

func gateOf(cfg *config.Config) *access.Gate {
	return access.NewGate(access.Policy{Access: cfg.Access, Groups: cfg.Channels, Privacy: cfg.Privacy}, nil)
}

// madeInChat is nil if the store cannot be read. Why is for checkStore to say.
func madeInChat(dir string) *here.Book {
	kept, err := store.OpenReadOnly(dir)
	if err != nil {
		return nil
	}
	defer kept.Close() //nolint:errcheck // it was only read
	book, _ := here.Open(context.Background(), kept, slog.New(slog.DiscardHandler))
	return book
}
