package history

import (
	"context"
	"slices"
	"time"

	"slurmbot/bot/internal/store"
)

const (
	day = 24 * time.Hour
	// heartbeat is how often an idle recorder notes that it still observes, and so how much of that a restart loses.
	heartbeat = time.Minute
	// silence is the longest time between two good reads that is not a gap, as when the bot's machine slept.
	silence = time.Hour
	// lag is how far behind the present the record of a working daemon may be.
	lag = 5 * time.Minute
)

// observationLog keeps the time for which a recorder has been observing without a break.
type observationLog struct {
	store   *store.Store
	cluster string
	// current is zero after a break. The store has it up to savedUntil.
	current    store.Observation
	savedUntil time.Time
}

// continues reports whether a read lengthens the current observation.
func (l *observationLog) continues(subject store.Subject, at time.Time) bool {
	return subject == l.current.Subject && at.Sub(l.current.Until) <= silence
}

// due reports whether a read must be written even if nothing has changed.
func (l *observationLog) due(subject store.Subject, at time.Time) bool {
	return !l.continues(subject, at) || at.Sub(l.savedUntil) >= heartbeat
}

// pass notes a read without writing.
func (l *observationLog) pass(at time.Time) { l.current.Until = latest(l.current.Until, at) }

// save writes a read, in one transaction with what it found.
func (l *observationLog) save(ctx context.Context, subject store.Subject, at time.Time, found func(*store.Tx) error) error {
	if !l.continues(subject, at) {
		if err := l.interrupt(ctx); err != nil {
			return err
		}
		l.current = store.Observation{Subject: subject, Since: at}
	}
	l.pass(at)
	err := l.store.Write(ctx, func(tx *store.Tx) error {
		if err := found(tx); err != nil {
			return err
		}
		return tx.SaveObservation(l.cluster, l.current)
	})
	if l.savedUntil = l.current.Until; err != nil {
		l.current = store.Observation{}
	}
	return err
}

// interrupt ends the current observation at its last read.
func (l *observationLog) interrupt(ctx context.Context) error {
	ended := l.current
	if l.current = (store.Observation{}); !ended.Until.After(l.savedUntil) {
		return nil
	}
	return l.store.Write(ctx, func(tx *store.Tx) error { return tx.SaveObservation(l.cluster, ended) })
}

// observations are in the order in which they began.
type observations []store.Observation

// jobObservations leaves out those made by a clock that was far ahead at a start, up to which running jobs would count.
func jobObservations(tx *store.Tx, cluster string) (observations, error) {
	all, err := tx.Observations(cluster, store.SubjectJobs, store.SubjectOwnJobs)
	return slices.DeleteFunc(all, func(o store.Observation) bool { return time.Until(o.Since) > day }), err
}

// coverage is when a cluster's jobs are on record.
type coverage struct {
	// polled is the daemon's own reads of the controller, and all has accounting's too.
	polled, all observations
}

func readCoverage(tx *store.Tx, cluster string) (coverage, error) {
	polled, err := jobObservations(tx, cluster)
	if err != nil {
		return coverage{}, err
	}
	imported, err := tx.Imports(cluster)
	all := slices.Concat(polled, imported)
	slices.SortStableFunc(all, func(a, b store.Observation) int { return a.Since.Compare(b.Since) })
	return coverage{polled, all}, err
}

// of leaves out the imports from which that login's jobs, or with none anyone's, were hidden.
func (c coverage) of(login string) observations {
	return c.all.only(store.SubjectJobs, store.SubjectOwnJobs, store.SubjectImported(""), store.SubjectImported(login))
}

// hidden reports whether, for some of a period, all that was read may have lacked that login's jobs, or with none anyone's.
func (c coverage) hidden(login string, from, to time.Time) bool {
	whole := c.all.only(store.SubjectJobs, store.SubjectImported(""), store.SubjectImported(login))
	return slices.ContainsFunc(c.all.within(from, to), func(o store.Observation) bool {
		since, until := latest(o.Since, from), earliest(o.Until, to)
		return len(whole.within(since, until)) == 0 || whole.missed(since, whole.caughtUp(until)) > 0
	})
}

// accounted reports whether accounting was read for all of a period that the daemon polled, and for some of it at all.
func (c coverage) accounted(login string, from, to time.Time) bool {
	imported := c.all.only(store.SubjectImported(""), store.SubjectImported(login))
	return len(imported.within(from, to)) > 0 && !slices.ContainsFunc(c.polled, func(o store.Observation) bool {
		return imported.missed(latest(o.Since, from), earliest(o.Until, imported.caughtUp(to))) > 0
	})
}

func (all observations) only(subjects ...store.Subject) observations {
	return slices.DeleteFunc(slices.Clone(all), func(o store.Observation) bool { return !slices.Contains(subjects, o.Subject) })
}

// within keeps those that touch a period.
func (all observations) within(from, to time.Time) observations {
	return slices.DeleteFunc(slices.Clone(all), func(o store.Observation) bool { return o.Until.Before(from) || o.Since.After(to) })
}

// end is the time of the last read, or zero.
func (all observations) end() time.Time {
	var end time.Time
	for _, o := range all {
		end = latest(end, o.Until)
	}
	return end
}

// caughtUp returns now, or the last read if the record lags no more than a working daemon's.
func (all observations) caughtUp(now time.Time) time.Time {
	if end := all.end(); end.Before(now) && now.Sub(end) <= lag {
		return end
	}
	return now
}

// missed is how much of a period no observation covers.
func (all observations) missed(from, to time.Time) time.Duration {
	var missed time.Duration
	for _, o := range all {
		missed += max(0, earliest(o.Since, to).Sub(from))
		from = latest(from, o.Until)
	}
	return missed + max(0, to.Sub(from))
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
