package summary

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"slurmbot/config"
)

func schedulesIn(t *testing.T, zoneName string, summaries ...config.Summary) []Schedule {
	t.Helper()
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	schedules, err := Parse(summaries, zone)
	if err != nil {
		t.Fatal(err)
	}
	return schedules
}

// In 2026, Oslo skips 02:00-03:00 on 29 March and repeats it on 25 October. New York does the like on 8 March and
// 1 November, Santiago skips midnight on 6 September, and Lord Howe repeats half an hour on 5 April.
func TestDaylightSaving(t *testing.T) {
	for _, c := range []struct{ zone, at, after, want string }{
		{"Europe/Oslo", "0 9 * * *", "03-27T09:00+01", "03-28T09:00+01 03-29T09:00+02 03-30T09:00+02"},
		{"Europe/Oslo", "30 2 * * *", "03-28T09:00+01", "03-29T03:00+02 03-30T02:30+02"},
		{"Europe/Oslo", "0 * * * *", "03-29T00:30+01", "03-29T01:00+01 03-29T03:00+02 03-29T04:00+02"},
		{"Europe/Oslo", "30 2 * * *", "10-24T09:00+02", "10-25T02:30+02 10-26T02:30+01"},
		{"Europe/Oslo", "30 2 * * *", "10-25T02:10+01", "10-26T02:30+01"},
		{"Europe/Oslo", "0 * * * *", "10-25T01:30+02", "10-25T02:00+02 10-25T03:00+01"},
		{"Europe/Oslo", "0 9 * * mon-fri", "10-23T09:00+02", "10-26T09:00+01"},
		{"America/New_York", "30 2 * * *", "03-07T09:00-05", "03-08T03:00-04 03-09T02:30-04"},
		{"America/New_York", "30 1 * * *", "10-31T09:00-04", "11-01T01:30-04 11-02T01:30-05"},
		{"America/Santiago", "@daily", "09-05T09:00-04", "09-06T01:00-03 09-07T00:00-03"},
		{"Australia/Lord_Howe", "45 1 * * *", "04-04T09:00+11", "04-05T01:45+11 04-06T01:45+10"},
		{"UTC", "* * * * *", "01-01T00:00+00", "01-01T00:01+00"},
	} {
		schedule := schedulesIn(t, c.zone, config.Summary{At: c.at})[0]
		at, err := time.Parse("2006-01-02T15:04-07", "2026-"+c.after)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for range strings.Fields(c.want) {
			at = schedule.next(at)
			got = append(got, at.In(schedule.zone).Format("01-02T15:04-07"))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%q in %s after %s: got %s, want %s", c.at, c.zone, c.after, got, c.want)
		}
	}
}

func TestBadSchedulesNameTheSummaryAndTheRemedy(t *testing.T) {
	for at, want := range map[string]string{
		"": "0 9 * * mon-fri", "9am": "0 9 * * mon-fri", "0 25 * * *": "0 9 * * mon-fri", "0 9 * * 7": "0-6", "0 0 9 * * *": "0 9 * * mon-fri",
		"@every 5m": "an interval", "TZ=UTC": "`timezone`", "0 9 30 feb *": "never comes", "0 8 * * *": "its own `name`",
	} {
		_, err := Parse([]config.Summary{{Name: "morning", At: "0 9 * * *"}, {Name: "morning", At: at}}, time.UTC)
		if err == nil || !strings.Contains(err.Error(), `summary "morning"`) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want a mention of %s", at, err, want)
		}
	}
}
