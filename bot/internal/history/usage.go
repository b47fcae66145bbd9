package history

import (
	"context"
	"slices"
	"time"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// Usage adds up the CPU and GPU hours within a period. Whole UTC days come from the daily sums; only the runs at the
// period's two ends, and the open ones, are read one by one.
func (r *Reader) Usage(ctx context.Context, clusters []string, asked facts.UsageQuery, now time.Time) (*facts.Usage, error) {
	if asked.Partition != "" {
		r = r.In([]string{asked.Partition})
	}
	from, to := asked.Period.Bounds(now)
	by := asked.By
	count := usageCount{Reader: r, from: from, to: to, by: by, clusters: map[string]*clusterCount{},
		whose: store.Whose{Login: asked.Login, Accounts: asked.Accounts}}
	for _, name := range clusters {
		count.clusters[name] = &clusterCount{uses: map[facts.Grouping]map[string]store.Use{by: {}, byDoubt: {}}}
	}
	if err := r.store.Read(ctx, count.read); err != nil {
		return nil, err
	}
	usage := &facts.Usage{From: from, To: to, By: by, Partition: asked.Partition}
	for _, name := range clusters {
		c := count.clusters[name]
		for key, use := range c.uses[by] {
			if use != (store.Use{}) {
				usage.Rows = append(usage.Rows, facts.UsageRow{Cluster: name, Name: shownName(key, by),
					CPUHours: hours(use.CPUSeconds), GPUHours: hours(use.GPUSeconds)})
			}
		}
		usage.Gaps = append(usage.Gaps, c.gaps(name, asked.Login, from, earliest(to, now)))
	}
	slices.SortFunc(usage.Rows, facts.CompareUsage)
	return usage, nil
}

func hours(seconds int64) float64 { return float64(seconds) / time.Hour.Seconds() }

type usageCount struct {
	*Reader
	from, to time.Time
	by       facts.Grouping
	whose    store.Whose
	clusters map[string]*clusterCount
}

type clusterCount struct {
	covered  coverage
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
	if u.byCharges() && (u.by == facts.ByNode || u.by == facts.ByType || !tx.HasDailyCharges()) {
		first, last = u.to, u.to // no sums are kept of this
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

// byCharges reports whether the sums that are kept for each grouping cannot answer.
func (u usageCount) byCharges() bool {
	return u.whose.Login != "" || len(u.whose.Accounts) > 0 || u.by == facts.ByQOS || u.by == facts.ByPartition
}

func (u usageCount) readDays(tx *store.Tx, name string, c *clusterCount, from, to time.Time) (err error) {
	if c.covered, err = readCoverage(tx, name); err != nil {
		return err
	}
	if c.lastRead = c.covered.polled.end(); !from.Before(to) {
		return nil
	}
	if u.byCharges() {
		return u.readCharges(tx, name, c, from, to)
	}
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

func (u usageCount) readCharges(tx *store.Tx, name string, c *clusterCount, from, to time.Time) error {
	charges, err := tx.DailyCharges(name, u.whose, from, to)
	add := func(by facts.Grouping, name string, more store.Use) {
		use := c.uses[by][name]
		c.uses[by][name] = store.Use{CPUSeconds: use.CPUSeconds + more.CPUSeconds, GPUSeconds: use.GPUSeconds + more.GPUSeconds}
	}
	for _, charge := range charges {
		if !u.covers(charge.Partition) {
			continue
		}
		payer := store.Run{Job: slurmstate.Job{User: charge.Login, Account: charge.Account, QOS: charge.QOS, Partition: charge.Partition}}
		rates(&payer, u.by, func(name string, _ rate) { add(u.by, name, charge.Use) })
		add(byDoubt, endUnseen, store.Use{CPUSeconds: charge.EndUnseen})
		add(byDoubt, gpusUnknown, store.Use{CPUSeconds: charge.GPUsUnknown})
	}
	return err
}

func (u usageCount) scan(from, to time.Time) store.UsageScan {
	return store.UsageScan{Shares: u.by == facts.ByNode, Whose: u.whose, Visit: func(run *store.Run) {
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

func (c *clusterCount) gaps(name, login string, from, to time.Time) facts.UsageGaps {
	observed := c.covered.of(login)
	return facts.UsageGaps{
		Cluster:             name,
		Observed:            len(c.covered.all.within(from, to)) > 0,
		UnobservedSeconds:   int64(observed.missed(from, observed.caughtUp(to)) / time.Second),
		OwnJobsOnly:         c.covered.hidden(login, from, to),
		Imported:            c.covered.accounted(login, from, to),
		EndUnseenCPUHours:   hours(c.uses[byDoubt][endUnseen].CPUSeconds),
		GPUsUnknownCPUHours: hours(c.uses[byDoubt][gpusUnknown].CPUSeconds),
	}
}
