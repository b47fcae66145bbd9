// Package summary reports on clusters, when asked and on a schedule. Its sections are other questions' answers, cut short.
package summary

import (
	"context"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/answer"
	"slurmbot/bot/internal/command"
	"slurmbot/bot/internal/history"
	"slurmbot/bot/internal/store"
	"slurmbot/config"
)

// askedPeriod is the use that a summary covers when someone asks for one.
const askedPeriod = 24 * time.Hour

// Now answers `summary`, with every section. It redacts the facts itself, together with what it reads of history.
// past is nil where none is kept.
func Now(ctx context.Context, facts answer.Facts, viewer access.Viewer, past *history.Reader) answer.Answer {
	report := gather(ctx, config.Summary{}, facts, past, facts.Now.Add(-askedPeriod)).report(viewer)
	summary := answer.Of(report, 0)
	summary.Outcome = answer.Unreadable
	for _, c := range report.Clusters {
		if summary.Warnings = append(summary.Warnings, c.warnings...); c.Readable {
			summary.Outcome = answer.Answered
		}
	}
	return summary
}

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
	answer.Facts
	// partitions is empty for the whole cluster.
	partitions     []string
	historyFailure error
}

func (m material) has(section config.Section) bool {
	return len(m.Sections) == 0 || slices.Contains(m.Sections, section)
}

func clustersOf(summary config.Summary, facts answer.Facts) []answer.Cluster {
	return slices.DeleteFunc(slices.Clone(facts.Clusters), func(c answer.Cluster) bool {
		return summary.Cluster != "" && !strings.EqualFold(c.Name, summary.Cluster)
	})
}

func gather(ctx context.Context, summary config.Summary, facts answer.Facts, past *history.Reader, since time.Time) material {
	m := material{Summary: summary, now: facts.Now, unknown: slices.Clone(summary.Partitions)}
	for _, cluster := range clustersOf(summary, facts) {
		c := clusterMaterial{Facts: facts}
		c.Clusters = []answer.Cluster{cluster}
		// A cluster that cannot be read may have any of the partitions.
		c.partitions = slices.DeleteFunc(slices.Clone(summary.Partitions), func(name string) bool {
			return cluster.Snapshot != nil && answer.Missing(c.Facts, "", name, nil) != nil
		})
		if len(summary.Partitions) > 0 && len(c.partitions) == 0 {
			continue
		}
		m.unknown = slices.DeleteFunc(m.unknown, func(name string) bool { return slices.Contains(c.partitions, name) })
		if past != nil && (m.has(config.SectionUsage) || m.has(config.SectionTop)) {
			c.historyFailure = c.readHistory(ctx, past.In(c.partitions), since, m.has(config.SectionUsage))
		}
		m.clusters = append(m.clusters, c)
	}
	return m
}

func (c *clusterMaterial) readHistory(ctx context.Context, past *history.Reader, since time.Time, withChart bool) (err error) {
	names := []string{c.Clusters[0].Name}
	if c.Usage, err = past.Usage(ctx, names, since, c.Now, command.ByUser); err != nil || !withChart {
		return err
	}
	question := command.Chart{Period: c.Now.Sub(since)}
	if c.Trend, err = past.Trend(ctx, names, question, c.Now); err == nil && c.Trend.PNG == nil {
		question.CPUs = true
		c.Trend, err = past.Trend(ctx, names, question, c.Now)
	}
	return err
}

// disclosures lists whose jobs a summary for the viewer may name.
func (m material) disclosures(viewer access.Viewer) []store.Disclosure {
	var all []store.Disclosure
	for _, c := range m.clusters {
		if name := c.Clusters[0].Name; viewer.Open[name] {
			all = append(all, store.Disclosure{Cluster: name})
		} else if login := viewer.Logins[name]; login != "" {
			all = append(all, store.Disclosure{Cluster: name, Login: login})
		}
	}
	return all
}
