package history

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// Accounting is one cluster's record of its past jobs.
type Accounting interface {
	Scope() slurmstate.PastScope
	// Read hands on each run that went on between two moments. Without an error, none is missing.
	Read(ctx context.Context, from, to time.Time, take func([]slurmstate.Job) error) error
}

// Window is a stretch of time that is read at once. It lies within one UTC day.
type Window struct{ From, To time.Time }

// Import fills one cluster's history from accounting. It can be stopped at any point, and can run beside a recorder.
type Import struct {
	Store      *store.Store
	Cluster    string
	Accounting Accounting
	// Thorough also plans the days of which only one login's jobs were shown, where that may have changed.
	Thorough bool
}

// Plan lists what has not been imported between since and now, and all from again on, the latest first.
func (im Import) Plan(ctx context.Context, since, again, now time.Time) ([]Window, error) {
	var imported observations
	err := im.Store.Read(ctx, func(tx *store.Tx) (err error) {
		imported, err = tx.Imports(im.Cluster)
		return err
	})
	scope := im.Accounting.Scope()
	if !scope.Until.IsZero() {
		now = earliest(now, scope.Until)
	}
	from, now := latest(since, scope.Since).Truncate(time.Second), now.Truncate(time.Second)
	again = earliest(again.Truncate(time.Second), now)
	if im.Thorough && scope.PrivacyUntold {
		scope.OnlyOf = ""
	}
	var windows []Window
	add := func(to time.Time) {
		for from.Before(to) {
			windows = append(windows, Window{from, earliest(from.Truncate(day).Add(day), to)})
			from = windows[len(windows)-1].To
		}
	}
	for _, done := range imported.only(store.SubjectImported(""), store.SubjectImported(scope.OnlyOf)) {
		if done.Since.Before(again) {
			add(done.Since)
			from = latest(from, earliest(done.Until, again))
		}
	}
	add(now)
	slices.Reverse(windows)
	return windows, err
}

// mostFailures is how many windows in a row may fail before the rest are left alone.
const mostFailures = 3

// Run reads the windows, and calls done after each. It goes on past one that fails, which stays to be imported. It
// returns how many jobs, or runs of them, ended within those that were read.
func (im Import) Run(ctx context.Context, windows []Window, done func()) (runs int, err error) {
	failures := 0
	// A later window can show that nothing was hidden from those before it.
	var doubted []Window
	for _, window := range windows {
		count, failure := im.read(ctx, window)
		if onlyOf := im.Accounting.Scope().OnlyOf; failure == nil && onlyOf != "" {
			doubted, failure = append(doubted, window), im.note(ctx, onlyOf, window)
		} else if failure == nil {
			doubted, failure = nil, im.note(ctx, "", append(doubted, window)...)
		}
		if runs += count; ctx.Err() != nil {
			return runs, ctx.Err()
		}
		if failures++; failure == nil {
			failures = 0
		} else if err == nil {
			err = fmt.Errorf("the jobs of %s: %w", window.From.UTC().Format(time.DateOnly), failure)
		}
		if failures == mostFailures || errors.Is(failure, store.ErrFull) {
			break
		}
		done()
	}
	return runs, err
}

// TopUp reads what has happened since a long import began, so that the record reaches the present.
func (im Import) TopUp(ctx context.Context, began time.Time) error {
	windows, err := im.Plan(ctx, began, began, time.Now())
	if err == nil {
		_, err = im.Run(ctx, windows, func() {})
	}
	return err
}

func (im Import) read(ctx context.Context, window Window) (int, error) {
	scope := im.Accounting.Scope()
	read := accountingRead{cluster: im.Cluster, at: time.Now().Truncate(time.Second)}
	if !scope.Until.IsZero() {
		read.at = scope.Until
	}
	ended := map[[2]int64]bool{}
	err := im.Accounting.Read(ctx, window.From, window.To, func(records []slurmstate.Job) error {
		for i := range records {
			if r := &records[i]; r.Ends.After(window.From) && !r.Ends.After(window.To) {
				ended[[2]int64{int64(r.Number), r.Submitted.Unix()}] = true
			}
		}
		return im.Store.Write(ctx, func(tx *store.Tx) error {
			polled, err := jobObservations(tx, im.Cluster)
			if read.lastPoll = polled.end(); err != nil {
				return err
			}
			return read.write(tx, records)
		})
	})
	if err != nil {
		return 0, err
	}
	return len(ended), nil
}

// note records that windows have been read whole, for everyone or for one login.
func (im Import) note(ctx context.Context, onlyOf string, windows ...Window) error {
	return im.Store.Write(ctx, func(tx *store.Tx) (err error) {
		for i := 0; i < len(windows) && err == nil; i++ {
			err = tx.SaveImport(im.Cluster, store.Observation{Subject: store.SubjectImported(onlyOf), Since: windows[i].From, Until: windows[i].To})
		}
		return err
	})
}

// KeptSince is from when a retention keeps history. It is zero for one of 0, which keeps all.
func KeptSince(retention time.Duration, now time.Time) time.Time {
	if retention <= 0 {
		return time.Time{}
	}
	return now.Add(-retention).Truncate(day)
}

// OnRecord is when a cluster's jobs are on record.
type OnRecord struct {
	// Since is zero if they never are. Missed is how much of the time since then they are not, or only one login's.
	Since  time.Time
	Missed time.Duration
	// Imported is the end of the latest import, or zero.
	Imported time.Time
}

// OnRecord says from when, and how fully, a cluster's jobs are recorded.
func (r *Reader) OnRecord(ctx context.Context, cluster string, now time.Time) (record OnRecord, err error) {
	var covered coverage
	if err := r.store.Read(ctx, func(tx *store.Tx) (err error) {
		covered, err = readCoverage(tx, cluster)
		return err
	}); err != nil || len(covered.all) == 0 {
		return record, err
	}
	whole := covered.of("")
	record.Since = covered.all[0].Since
	record.Missed = whole.missed(record.Since, whole.caughtUp(now))
	for _, o := range covered.all {
		if o.Subject != store.SubjectJobs && o.Subject != store.SubjectOwnJobs {
			record.Imported = latest(record.Imported, o.Until)
		}
	}
	return record, nil
}
