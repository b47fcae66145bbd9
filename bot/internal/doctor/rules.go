package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"slurmbot/bot/internal/alert"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/condition"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/summary"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

const unchecked = "was not compared with the cluster, which could not be read"

func checkAlerts(r *report, cfg *config.Config, clusters []slurmstate.Cluster) {
	if len(cfg.Alerts) > 0 {
		r.heading("Alerts")
	}
	for _, configured := range cfg.Alerts {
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
		switch {
		case err != nil:
			r.fail("%s: %v\n%sChange its `when`, which is now: %s", name, err, configured.Place, configured.When)
		case !allRead:
			r.warn("%s %s", name, unchecked)
		default:
			r.ok("%s: %s", name, when)
		}
	}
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
