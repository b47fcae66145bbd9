// Package summary reports on clusters, when asked and on a schedule. Its sections are other questions' answers, cut short.
package summary

import (
	"context"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/history"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/store"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// material is all that a summary is made from, read once for all its audiences.
type material struct {
	config.Summary
	now      time.Time
	clusters []clusterMaterial
	// unknown holds the configured partitions that no cluster has.
	unknown []string
}

// clusterMaterial has facts of one cluster alone.
type clusterMaterial struct {
	facts.Facts
	historyFailure error
	// group is nil unless the summary is of some accounts.
	group *groupTotals
}

func (m material) has(section config.Section) bool {
	return len(m.Sections) == 0 || slices.Contains(m.Sections, section)
}

func clustersOf(summary config.Summary, given facts.Facts) []facts.Cluster {
	return slices.DeleteFunc(slices.Clone(given.Clusters), func(c facts.Cluster) bool {
		return summary.Cluster != "" && !strings.EqualFold(c.Name, summary.Cluster)
	})
}

// outline finds the clusters and partitions that a summary covers, and reads nothing of them.
func outline(summary config.Summary, given facts.Facts) material {
	m := material{Summary: summary, now: given.Now, unknown: slices.Clone(summary.Partitions)}
	for _, cluster := range clustersOf(summary, given) {
		c := clusterMaterial{Facts: given}
		c.Clusters = []facts.Cluster{cluster}
		// A cluster that cannot be read may have any of the partitions.
		c.Within.Partitions = slices.DeleteFunc(slices.Clone(summary.Partitions), func(name string) bool {
			return cluster.Snapshot != nil && question.Missing(c.Facts, "", name, nil) != nil
		})
		if len(summary.Partitions) > 0 && len(c.Within.Partitions) == 0 {
			continue
		}
		m.unknown = slices.DeleteFunc(m.unknown, func(name string) bool { return slices.Contains(c.Within.Partitions, name) })
		m.clusters = append(m.clusters, c)
	}
	return m
}

func gather(ctx context.Context, summary config.Summary, given facts.Facts, recorded *history.Reader, since time.Time) material {
	m := outline(summary, given)
	for i := range m.clusters {
		c := &m.clusters[i]
		if len(summary.Accounts) > 0 {
			c.group, c.Within = &groupTotals{Accounts: summary.Accounts}, c.Within.OfAccounts(c.Clusters[0].Snapshot.AccountsUnder(summary.Accounts...))
		}
		if recorded != nil && (m.has(config.SectionUsage) || m.has(config.SectionTop)) {
			c.historyFailure = c.readHistory(ctx, recorded.In(c.Within.Partitions), since, m.has(config.SectionUsage) && c.group == nil)
		}
		if c.group != nil {
			c.addUpGroup()
		}
	}
	return m
}

func (c *clusterMaterial) readHistory(ctx context.Context, recorded *history.Reader, since time.Time, withChart bool) (err error) {
	names := []string{c.Clusters[0].Name}
	use := facts.UsageQuery{Period: slurmstate.Between(since, c.Now), By: facts.ByUser}
	if c.group != nil {
		use.Accounts = c.Clusters[0].Snapshot.AccountsUnder(c.group.Accounts...)
	}
	if c.Usage, err = recorded.Usage(ctx, names, use, c.Now); err != nil || !withChart {
		return err
	}
	asked := facts.TrendQuery{Period: slurmstate.Between(since, c.Now)}
	if c.Trend, err = recorded.Trend(ctx, names, asked, c.Now); err == nil && c.Trend.PNG == nil {
		asked.CPUs = true
		c.Trend, err = recorded.Trend(ctx, names, asked, c.Now)
	}
	return err
}

// disclosures lists what a summary for the viewer may tell.
func (m material) disclosures(viewer access.Viewer) []store.Disclosure {
	var all []store.Disclosure
	for _, c := range m.clusters {
		name := c.Clusters[0].Name
		for _, account := range m.Accounts {
			all = append(all, store.Disclosure{Cluster: name, Account: account})
		}
		for _, things := range []facts.Hidden{facts.HiddenJobs, facts.HiddenUsage, facts.HiddenReservations, facts.HiddenNodes, facts.HiddenPartitions} {
			if viewer.May(name, things, "") {
				all = append(all, store.Disclosure{Cluster: name, Of: things})
			} else if login := viewer.Logins[name]; things == facts.HiddenJobs && login != "" {
				all = append(all, store.Disclosure{Cluster: name, Login: login})
			}
		}
	}
	return all
}
