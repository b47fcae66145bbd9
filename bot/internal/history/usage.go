package history

import (
	"context"
	"slices"
	"time"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/store"
)

// Usage adds up the CPU and GPU hours within a period. Whole UTC days come from the daily sums; only the runs at the
// period's two ends, and the open ones, are read one by one.
func (r *Reader) Usage(ctx context.Context, clusters []string, asked facts.UsageQuery, now time.Time) (*facts.Usage, error) {
	from, to := asked.Period.Bounds(now)
	by := asked.By
	count := usageCount{Reader: r, from: from, to: to, by: by, clusters: map[string]*clusterCount{}}
	for _, name := range clusters {
		count.clusters[name] = &clusterCount{uses: map[facts.Grouping]map[string]store.Use{by: {}, byDoubt: {}}}
	}
	if err := r.store.Read(ctx, count.read); err != nil {
		return nil, err
	}
	usage := &facts.Usage{From: from, To: to, By: by}
	for _, name := range clusters {
		c := count.clusters[name]
		for key, use := range c.uses[by] {
			if use != (store.Use{}) {
				usage.Rows = append(usage.Rows, facts.UsageRow{Cluster: name, Name: shownName(key, by),
					CPUHours: hours(use.CPUSeconds), GPUHours: hours(use.GPUSeconds)})
			}
		}
		usage.Gaps = append(usage.Gaps, c.gaps(name, from, to))
	}
	slices.SortFunc(usage.Rows, facts.CompareUsage)
	return usage, nil
}

func hours(seconds int64) float64 { return float64(seconds) / time.Hour.Seconds() }

type usageCount struct {
	*Reader
	from, to time.Time
	by       facts.Grouping
	clusters map[string]*clusterCount
}

type clusterCount struct {
	observed observations
	lastRead time.Time
	uses     map[facts.Grouping]map[string]store.Use
}

func (u usageCount) read(tx *store.Tx) error {
	// The whole days lie between these. With none, the first end is the whole period.
	first := earliest(u.from.Add(day-1).Truncate(day), u.to)
	last := latest(u.to.Truncate(day), first)
	lastEnd, err := tx.LastRunEnd()
	if err != nil {
		return err
	}
	if !lastEnd.After(u.to) { // as for any period up to now: the last day's sums hold nothing from after it
		last = last.Add(day)
	}
	for name, c := range u.clusters {
		if err := u.readDays(tx, name, c, first, last); err != nil {
			return err
		}
	}
	for _, end := range [][2]time.Time{{u.from, first}, {last, u.to}} {
		if from, to := end[0], end[1]; from.Before(to) {
			if err := tx.ScanClosedRuns(from, to, u.scan(from, to)); err != nil {
				return err
			}
		}
	}
	return tx.ScanOpenRuns(u.scan(u.from, u.to))
}

func (u usageCount) readDays(tx *store.Tx, name string, c *clusterCount, from, to time.Time) (err error) {
	if c.observed, err = jobObservations(tx, name); err != nil {
		return err
	}
	c.lastRead = c.observed.end()
	for by, uses := range c.uses {
		sums, err := tx.DailyUsage(name, string(by), u.partitions, from, to)
		if err != nil {
			return err
		}
		for _, sum := range sums {
			uses[sum.Name] = sum.Use
		}
	}
	return nil
}

func (u usageCount) scan(from, to time.Time) store.UsageScan {
	return store.UsageScan{Shares: u.by == facts.ByNode, Visit: func(run *store.Run) {
		c := u.clusters[run.Cluster]
		if c == nil || !u.covers(run.Partition) {
			return
		}
		if run.Open() {
			countUntil(run, c.lastRead)
			run.EndedBy = run.Ends // it has no end to doubt
		}
		seconds := secondsRun(run, from, to)
		for _, by := range []facts.Grouping{u.by, byDoubt} {
			uses := c.uses[by]
			rates(run, by, func(name string, held rate) { uses[name] = held.over(seconds, uses[name]) })
		}
	}}
}

func (c *clusterCount) gaps(name string, from, to time.Time) facts.UsageGaps {
	gaps := facts.UsageGaps{
		Cluster:             name,
		UnobservedSeconds:   int64(c.observed.missed(from, c.observed.caughtUp(to)) / time.Second),
		EndUnseenCPUHours:   hours(c.uses[byDoubt][endUnseen].CPUSeconds),
		GPUsUnknownCPUHours: hours(c.uses[byDoubt][gpusUnknown].CPUSeconds),
	}
	for _, o := range c.observed {
		if !o.Until.Before(from) && !o.Since.After(to) {
			gaps.Observed = true
			gaps.OwnJobsOnly = gaps.OwnJobsOnly || o.Subject == store.SubjectOwnJobs
		}
	}
	return gaps
}
