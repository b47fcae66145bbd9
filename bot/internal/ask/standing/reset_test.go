package standing

import (
	"testing"
	"time"
)

func TestNextReset(t *testing.T) {
	wednesday := time.Date(2026, time.August, 12, 15, 0, 0, 0, time.UTC)
	for period, want := range map[string]string{
		"DAILY": "2026-08-13", "WEEKLY": "2026-08-16", "MONTHLY": "2026-09-01", "QUARTERLY": "2026-10-01", "YEARLY": "2027-01-01", "NONE": "0001-01-01",
	} {
		if got := nextReset(period, wednesday).Format(time.DateOnly); got != want {
			t.Errorf("%s: got %s, want %s", period, got, want)
		}
	}
}
