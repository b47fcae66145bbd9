package history

import (
	"cmp"
	"context"
	"time"
)

const (
	// mostCaughtUp is how far back the daemon reads accounting unasked. What is older is for `slurmbot import`.
	mostCaughtUp = 30 * day
	// catchUpRest is how many times its own duration passes after the read of one window.
	catchUpRest = 10
)

// CatchUp keeps one cluster's history in step with accounting, from when its record begins.
// That closes the daemon's gaps, and brings the reports of ended jobs and the jobs too short to be seen.
type CatchUp struct {
	Retention time.Duration
	// again is where the previous pass took up. Each stretch is read twice, as records can reach accounting late.
	again time.Time
}

// Pass reads what is due. It rests between windows, so a long gap takes a while.
func (c *CatchUp) Pass(ctx context.Context, im Import, now time.Time) error {
	record, err := NewReader(im.Store, time.UTC).OnRecord(ctx, im.Cluster, now)
	if err != nil || record.Since.IsZero() {
		return err
	}
	since := latest(record.Since, latest(now.Add(-mostCaughtUp), KeptSince(c.Retention, now)))
	takenUp := latest(record.Imported, since)
	windows, err := im.Plan(ctx, since, cmp.Or(c.again, takenUp.Add(-lag)), now)
	if err != nil {
		return err
	}
	began, left := time.Now(), len(windows)
	_, err = im.Run(ctx, windows, func() {
		if left--; left > 0 {
			select {
			case <-ctx.Done():
			case <-time.After(catchUpRest * time.Since(began)):
			}
		}
		began = time.Now()
	})
	c.again = takenUp
	return err
}
