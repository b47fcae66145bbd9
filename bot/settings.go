package bot

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/alert"
	"slurmbot/bot/internal/condition"
	"slurmbot/bot/internal/summary"
	"slurmbot/config"
)

// settings is the part of a config that can be replaced while the daemon runs, checked.
type settings struct {
	config    *config.Config
	policy    access.Policy
	rules     []alert.Rule
	schedules []summary.Schedule
}

// readSettings checks what package config cannot.
func readSettings(cfg *config.Config) (settings, error) {
	s := settings{config: cfg, policy: access.Policy{Access: cfg.Access, Groups: cfg.Channels, Privacy: cfg.Privacy, AllowGuests: cfg.Slack != nil && cfg.Slack.AllowExternal}}
	var rulesErr, schedulesErr error
	s.rules, rulesErr = alert.ParseRules(cfg.Alerts)
	s.schedules, schedulesErr = summary.Parse(cfg.Summaries, cfg.Timezone)
	if err := errors.Join(rulesErr, checkClusters(cfg), schedulesErr); err != nil {
		return s, fmt.Errorf("%w:\n%w", ErrBadConfig, err)
	}
	return s, nil
}

// checkDraft finds the same mistakes in a config that has others, so that all come at once. It takes each entry
// alone, and passes over what has been reported.
func checkDraft(draft *config.Config) error {
	var errs []error
	for _, rule := range draft.Alerts {
		if rule.To = nil; rule.When != "" {
			_, err := alert.ParseRules([]config.Alert{rule})
			errs = append(errs, err)
		}
	}
	errs = append(errs, checkClusters(draft))
	for _, scheduled := range draft.Summaries {
		if scheduled.At != "" {
			_, err := summary.Parse([]config.Summary{scheduled}, draft.Timezone)
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// checkClusters finds rules that could never fire. A cluster with no name takes Slurm's, which is not known yet.
func checkClusters(cfg *config.Config) (err error) {
	for _, rule := range cfg.Alerts {
		when, misread := condition.Parse(rule.When)
		if misread != nil || when.Cluster == "" {
			continue
		}
		if !slices.ContainsFunc(cfg.Clusters, func(c config.Cluster) bool { return c.Name == "" || strings.EqualFold(c.Name, when.Cluster) }) {
			err = errors.Join(err, fmt.Errorf("%salert %q: when: there is no cluster %q; name one from `clusters`, "+
				"or write `on node NAME` for a node and `in NAME` for a partition", rule.Place, rule.Name, when.Cluster))
		}
	}
	return err
}
