package slurmstate

import (
	"testing"
	"time"
)

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"2w": 336 * time.Hour, "90min": 90 * time.Minute, "1d12h": 36 * time.Hour, "1d 12h": 36 * time.Hour, "1.5D": 36 * time.Hour,
		"2 Hours": 2 * time.Hour, ".5h": 30 * time.Minute, "250ms": 250 * time.Millisecond, "+5m": 5 * time.Minute, "0": 0, "0s": 0,
	} {
		if got, ok := ParseDuration(text); !ok || got != want {
			t.Errorf("%q is %v (%t), want %v", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "+", "30", "h", "-5m", "6M", "2 fortnights", "1h30", "00:30", "999years"} {
		if got, ok := ParseDuration(text); ok {
			t.Errorf("%q is read as %v", text, got)
		}
	}
}

func TestParseMoment(t *testing.T) {
	zone := time.FixedZone("east", 3600)
	now := time.Date(2026, time.March, 15, 12, 0, 0, 0, zone)
	for text, want := range map[string]string{
		"2w": "2026-03-01T11:00:00Z", "90min": "2026-03-15T09:30:00Z", "1d12h": "2026-03-13T23:00:00Z",
		"2026-03-01": "2026-02-28T23:00:00Z", "2026-03-01 09:00": "2026-03-01T08:00:00Z", "2026-03-01T09:00:00Z": "2026-03-01T09:00:00Z",
	} {
		if got, ok := ParseMoment(text, now); !ok || got.UTC().Format(time.RFC3339) != want {
			t.Errorf("%q is %v (%t), want %s", text, got, ok, want)
		}
	}
}
