package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/alert"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/condition"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/question"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

const unchecked = "was not compared with the cluster, which could not be read"

func checkAlerts(r *report, cfg *config.Config, clusters []slurmstate.Cluster) {
	alerts := slices.Concat(cfg.Alerts, madeInChat(cfg.StateDir).Alerts())
	if len(alerts) > 0 {
		r.heading("Alerts")
	}
	gate := gateOf(cfg)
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
