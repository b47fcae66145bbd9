package bot

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/alert"
	"slurmbot/bot/internal/summary"
	"slurmbot/config"
)

// settings is the part of a config that can be replaced while the daemon runs, checked.
type settings struct {
	policy    access.Policy
	rules     []alert.Rule
	schedules []summary.Schedule
}

// readSettings checks what package config cannot.
func readSettings(cfg *config.Config) (settings, error) {
	s := settings{policy: access.Policy{Access: cfg.Access, Privacy: cfg.Privacy, AllowGuests: cfg.Slack != nil && cfg.Slack.AllowExternal}}
	var rulesErr, schedulesErr error
	s.rules, rulesErr = alert.ParseRules(cfg.Alerts)
	s.schedules, schedulesErr = summary.Parse(cfg.Summaries, cfg.Timezone)
	if err := errors.Join(rulesErr, schedulesErr, checkClusters(s.rules, cfg.Clusters)); err != nil {
		return s, inConfig(cfg, err)
	}
	return s, nil
}

// checkClusters finds rules that could never fire. A cluster with no name takes Slurm's, which is not known yet.
func checkClusters(rules []alert.Rule, configured []config.Cluster) (err error) {
	for _, rule := range rules {
		name := rule.Condition.Cluster
		if name != "" && !slices.ContainsFunc(configured, func(c config.Cluster) bool { return c.Name == "" || strings.EqualFold(c.Name, name) }) {
			err = errors.Join(err, fmt.Errorf("alert %q: when: there is no cluster %q; name one from `clusters`, "+
				"or write `on node NAME` for a node and `in NAME` for a partition", rule.Name, name))
		}
	}
	return err
}
