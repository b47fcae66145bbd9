package slurmstate

import "time"

// Period is a stretch of time as someone names it. Where it lies may depend on when they ask.
type Period struct {
	// Length is set for a period that ends now.
	Length time.Duration
	// From and To are set for a fixed one.
	From, To time.Time
}

// Last is the period of that length which ends now.
func Last(length time.Duration) Period { return Period{Length: length} }

// Between is the period between two fixed moments.
func Between(from, to time.Time) Period { return Period{From: from, To: to} }

// Bounds places the period, in now's zone. It takes in from and not to.
func (p Period) Bounds(now time.Time) (from, to time.Time) {
	if !p.To.IsZero() {
		return p.From, p.To
	}
	return now.Add(-p.Length), now
}
