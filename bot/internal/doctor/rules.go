package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/alert"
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

const unchecked = "was not compared with the cluster, which could not be read"

func checkAlerts(r *report, cfg *config.Config, clusters []slurmstate.Cluster) {
	alerts := slices.Concat(cfg.Alerts, madeAlerts(cfg.StateDir))
	if len(alerts) > 0 {
		r.heading("Alerts")
	}
	gate := access.NewGate(access.Policy{Access: cfg.Access, Groups: cfg.Channels, Privacy: cfg.Privacy}, nil)
	for i, configured := range alerts {
		rules, err := alert.ParseRules([]config.Alert{configured})
		if err != nil {
			r.fail("%v", err)
			continue
		}
		name, when := configured.Name, rules[0].Condition
		given, allRead, err := covered(when.Cluster, clusters)
		if err == nil && allRead {
			err = cmp.Or(asError(when.Missing(given)), outOfReach(when, given))
		}
		barred := slices.DeleteFunc(slices.Clone(rules[0].To()), func(to chat.Destination) bool {
			return when.Account == "" || !slices.ContainsFunc(given.Readable(), func(c facts.Cluster) bool {
				return !gate.Audience(to, clusters).MayTotal(c.Name, when.Account)
			})
		})
		switch {
		case err != nil && i >= len(cfg.Alerts):
			r.fail("%s: %v\nSay `remove %s` in chat. Its condition is: %s", name, err, name, configured.When)
		case err != nil:
			r.fail("%s: %v\n%sChange its `when`, which is now: %s", name, err, configured.Place, configured.When)
		case len(barred) > 0:
			r.fail("%s posts nothing to %s, as %s\n%sIf that is the channel of %s, say so in `channels`.",
				name, strings.Trim(fmt.Sprint(barred), "[]"), access.NotTheirChannel, configured.Place, when.Account)
		case !allRead:
			r.warn("%s %s", name, unchecked)
		default:
			r.ok("%s: %s", name, when)
		}
	}
}

// madeAlerts returns the rules that were made in chat. Why a store cannot be read is for checkStore to say.
func madeAlerts(dir string) []config.Alert {
	kept, err := store.OpenReadOnly(dir)
	if err != nil {
		return nil
	}
	defer kept.Close() //nolint:errcheck // it was only read
	book, err := here.Open(context.Background(), kept, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil
	}
	return book.Alerts()
}

func checkSummaries(r *report, cfg *config.Config, clusters []slurmstate.Cluster) {
	if len(cfg.Summaries) > 0 {
		r.heading("Summaries")
	}
	for _, configured := range cfg.Summaries {
		if _, err := summary.Parse([]config.Summary{configured}, cfg.Timezone); err != nil {
			r.fail("%v", err)
			continue
		}
		given, allRead, err := covered(configured.Cluster, clusters)
		for _, partition := range configured.Partitions {
			if err == nil && allRead {
				err = asError(question.Missing(given, "", partition, nil))
			}
		}
		switch {
		case err != nil:
			r.fail("%s: %v\n%sChange its cluster or partitions.", configured.Name, err, configured.Place)
		case !allRead && len(configured.Partitions) > 0:
			r.warn("%s %s", configured.Name, unchecked)
		default:
			r.ok("%s, in the time zone %s", configured.Name, time.Now().In(cfg.Timezone).Format("MST"))
		}
	}
}

// covered picks the named cluster, or all of them.
func covered(name string, clusters []slurmstate.Cluster) (given facts.Facts, allRead bool, err error) {
	var names []string
	allRead = true
	for _, cluster := range clusters {
		names = append(names, cluster.Name)
		// A cluster that has no name could not be read, and may be the one.
		if name == "" || cluster.Name == "" || strings.EqualFold(name, cluster.Name) {
			given.Clusters = append(given.Clusters, facts.Cluster{Cluster: cluster})
			allRead = allRead && cluster.Snapshot != nil
		}
	}
	if len(given.Clusters) == 0 {
		err = fmt.Errorf("there is no cluster %s, only %s", name, strings.Join(names, ", "))
	}
	return given, allRead, err
}

func asError(failure question.Result) error {
	if failure == nil {
		return nil
	}
	return errors.New(strings.Join(failure.Reply(0).Plain(chat.Clock{}), " "))
}

// outOfReach explains a condition that can come true on none of the clusters.
func outOfReach(when condition.Condition, given facts.Facts) error {
	var why chat.Text
	for _, c := range given.Clusters {
		why = condition.NewSurvey(c.Cluster, c.Snapshot.NodesAt, slurmstate.DefaultThresholds()).Hopeless(when)
		if why == nil {
			return nil
		}
	}
	return fmt.Errorf("it can never fire. %s", plain(why))
}
