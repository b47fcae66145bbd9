package slurmstate

import (
	"errors"
	"time"
)

// Period is a stretch of the past as someone names it. Where it lies may depend on when they ask.
type Period struct {
	// Length is set for a period that ends now.
	Length time.Duration
	// From and To are set for a fixed one.
	From, To time.Time
	// First and Final are set for one of the calendar, which takes in both. Without Final it ends now.
	First, Final Span
}

// Last is the period of that length which ends now.
func Last(length time.Duration) Period { return Period{Length: length} }

// Between is the period between two fixed moments.
func Between(from, to time.Time) Period { return Period{From: from, To: to} }

// During is the period of one day, week, month or the like.
func During(span Span) Period { return Period{First: span, Final: span} }

// IsCalendar reports whether the period is named by days, weeks or months, and not by a length or two moments.
func (p Period) IsCalendar() bool { return p.First != Span{} }

// Why a period holds none of the past.
var (
	ErrPeriodAhead     = errors.New("it has not begun")
	ErrPeriodBackwards = errors.New("it ends before it begins")
)

// Check says why nothing can be told of the period, or is nil.
func (p Period) Check(now time.Time) error {
	switch from, to := p.place(now); {
	case from.After(now):
		return ErrPeriodAhead
	case to.Before(from) || to.Equal(from) && p.Final != Span{}:
		return ErrPeriodBackwards
	}
	return nil
}

// Bounds places the period, in now's zone. It takes in from and not to. One of the calendar stops at now, and is empty if
// Check fails.
func (p Period) Bounds(now time.Time) (from, to time.Time) {
	from, to = p.place(now)
	if p.IsCalendar() && to.After(now) {
		to = now
	}
	if from.After(to) {
		from = to
	}
	return from, to
}

func (p Period) place(now time.Time) (from, to time.Time) {
	switch {
	case !p.To.IsZero():
		return p.From, p.To
	case !p.IsCalendar():
		return now.Add(-p.Length), now
	case p.Final == Span{}:
		from, _ = p.First.place(now)
		return from, now
	case p.First == p.Final:
		return p.First.place(now)
	}
	return placeRange(p.First, p.Final, now)
}

// placeRange puts an end that recurs, such as monday or november, next to the other end.
func placeRange(first, final Span, now time.Time) (from, to time.Time) {
	from, _ = first.place(now)
	finalFrom, to := final.place(now)
	sameMonth := first.Month != 0 && first.Month == final.Month && final.Day != 0 && final.Day < first.Day
	switch {
	case sameMonth && first.recurs() && final.recurs(): // 10 to 3 November is a slip, and not 51 weeks
		return from, from
	case !final.recurs():
		if first.recurs() {
			from, _ = first.place(to.Add(-time.Second))
		}
		return from, to
	}
	next := final.endAfter(from)
	// Now lies within "monday to friday": that means this week's if its end is nearer than the last one's.
	if first.recurs() && next.After(now) && !to.After(from) && now.Sub(finalFrom) < next.Sub(now) {
		from, _ = first.place(finalFrom)
		return from, to
	}
	return from, next
}
