package grammar_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/grammar"
	"slurmbot/slurmstate"
)

func readPeriod(text string) (slurmstate.Period, error) {
	return grammar.Understand(grammar.NewLexicon(), "usage "+text, nil, func(s *grammar.Sentence) slurmstate.Period {
		s.Take(grammar.Usage)
		period := s.Period(slurmstate.Period{})
		s.Finish(nil)
		return period
	})
}

func zoned(t *testing.T, zone, wall string) time.Time {
	t.Helper()
	location, err := time.LoadLocation(zone)
	if err != nil {
		t.Fatal(err)
	}
	moment, err := time.ParseInLocation(time.DateTime, wall, location)
	if err != nil {
		t.Fatal(err)
	}
	return moment
}

func TestPeriodsArePlacedAndSurviveTheirWords(t *testing.T) {
	now := zoned(t, "Europe/Berlin", "2026-12-30 10:30:00") // a Wednesday
	for spellings, want := range map[string]string{
		"today|for today|Today?|on wednesday|since wednesday":                                   "2026-12-30 .. now",
		"yesterday|from yesterday|yesterday's|tuesday|1 day ago|29 dec|on the 29th of December": "2026-12-29 .. 2026-12-30",
		"on monday|last monday|the day before yesterday|two days ago":                           "2026-12-28 .. 2026-12-29",
		"last wednesday": "2026-12-23 .. 2026-12-24",
		"this week|since monday|from monday to friday|from monday to now|from monday onwards": "2026-12-28 .. now",
		"last week|previous week|a week ago":                                                  "2026-12-21 .. 2026-12-28",
		"this month|in december|2026-12":                                                      "2026-12-01 .. now",
		"last month|in november|november|Nov 2026|2026-11|2026/11|last november|for november": "2026-11-01 .. 2026-12-01",
		"november 2025|in nov. 2025":                                                          "2025-11-01 .. 2025-12-01",
		"last december":                                                                       "2025-12-01 .. 2026-01-01",
		"may|in may|for may":                                                                  "2026-05-01 .. 2026-06-01",
		"this year|in 2026|2026|since january":                                                "2026-01-01 .. now",
		"last year|in 2025":                                                                   "2025-01-01 .. 2026-01-01",
		"last quarter":                                                                        "2026-07-01 .. 2026-10-01",
		"2026-11-03|on 2026-11-3|3.11.2026|nov 3rd, 2026|3 november":                          "2026-11-03 .. 2026-11-04",
		"11/23/2026|23/11/2026":                                                               "2026-11-23 .. 2026-11-24",
		"29 february":                                                                         "2024-02-29 .. 2024-03-01",
		"since 2026-11-03|from 2026-11-03":                                                    "2026-11-03 .. now",
		"since 2026-11-03T09:15|since 3 nov at 9:15am":                                        "2026-11-03 09:15 .. now",
		"since 9am|since 9:00":                                                                "2026-12-30 09:00 .. now",
		"from 2026-11-03 to 2026-11-10|between 3 nov and 10 nov|2026-11-03 - 2026-11-10|from nov 3 until nov 10 2026": "2026-11-03 .. 2026-11-11",
		"from september to november|sep to nov":              "2026-09-01 .. 2026-12-01",
		"from december to november|from 2025-12 to november": "2025-12-01 .. 2026-12-01",
		"from 20 dec to 5 jan":                               "2026-12-20 .. now",
		"from friday to monday":                              "2026-12-25 .. 2026-12-29",
		"last night|overnight":                               "2026-12-29 18:00 .. 2026-12-30 09:00",
		"yesterday afternoon":                                "2026-12-29 12:00 .. 2026-12-29 18:00",
		"this weekend|last weekend|over the weekend":         "2026-12-26 .. 2026-12-28",
		"7d|past week|in the last week|last 7 days|over the past seven days|since 7 days ago|week": "2026-12-23 10:30 .. now",
		"30 days|the last month|past month|last 30d":                                               "2026-11-30 10:30 .. now",
		"last 1d 12h|last 1.5 days":                                                                "2026-12-28 22:30 .. now",
		"last hour":                                                                                "2026-12-30 09:30 .. now",
	} {
		for text := range strings.SplitSeq(spellings, "|") {
			period, err := readPeriod(text)
			if err != nil || period.Check(now) != nil {
				t.Errorf("%s: %v, %v", text, err, period.Check(now))
				continue
			}
			from, to := period.Bounds(now)
			const layout = "2006-01-02 15:04"
			got := strings.NewReplacer(" 00:00", "", now.Format(layout), "now").Replace(from.Format(layout) + " .. " + to.Format(layout))
			if got != want {
				t.Errorf("%s is %s, want %s", text, got, want)
			}
			if again, err := readPeriod(grammar.PeriodWords(period)); err != nil || again != period {
				t.Errorf("%s is written as %q, which reads as %+v (%v)", text, grammar.PeriodWords(period), again, err)
			}
		}
	}
}

func TestDaysFollowTheClocksOfTheirZone(t *testing.T) {
	for _, c := range []struct {
		zone, now, words string
		hours            float64
	}{
		{"Europe/Berlin", "2026-03-30 00:30:00", "yesterday", 23},
		{"Europe/Berlin", "2026-10-26 12:00:00", "yesterday", 25},
		{"Europe/Berlin", "2026-03-31 12:00:00", "last month", 28 * 24},
		{"America/New_York", "2026-12-31 23:00:00", "last month", 30*24 + 1},
		{"America/New_York", "2026-11-01 12:00:00", "last night", 16},
		{"America/Santiago", "2026-09-07 12:00:00", "yesterday", 23}, // which had no midnight
		{"America/Santiago", "2026-09-07 12:00:00", "on saturday", 24},
		{"UTC", "2026-12-27 12:00:00", "this weekend", 36},
		{"UTC", "2026-12-27 12:00:00", "last weekend", 48},
		{"UTC", "2026-12-28 12:00:00", "from monday to friday", 5 * 24},
	} {
		period, err := readPeriod(c.words)
		if from, to := period.Bounds(zoned(t, c.zone, c.now)); err != nil || to.Sub(from).Hours() != c.hours {
			t.Errorf("%+v: %s to %s (%v)", c, from, to, err)
		}
	}
}

func TestPeriodsWithNoPastAreRefused(t *testing.T) {
	now := zoned(t, "UTC", "2026-12-30 10:30:00")
	for text, want := range map[string]error{
		"tomorrow": slurmstate.ErrPeriodAhead, "next week": slurmstate.ErrPeriodAhead, "2027-01": slurmstate.ErrPeriodAhead,
		"since 2027-01-01": slurmstate.ErrPeriodAhead, "next monday": slurmstate.ErrPeriodAhead, "this evening": slurmstate.ErrPeriodAhead,
		"from 2026-11-10 to 2026-11-03": slurmstate.ErrPeriodBackwards, "from 10 nov to 3 nov": slurmstate.ErrPeriodBackwards,
		"from today to yesterday": slurmstate.ErrPeriodBackwards,
	} {
		period, err := readPeriod(text)
		if from, to := period.Bounds(now); err != nil || !errors.Is(period.Check(now), want) || !from.Equal(to) {
			t.Errorf("%s: %v, %v, from %s to %s", text, err, period.Check(now), from, to)
		}
	}
	for text, want := range map[string]string{
		"2026-02-30": "no such date", "2026-13": "no such date", "31 november": "no such date", "3/11/2026": "day from the month",
		"yesterday and today": "one period", "before monday": "first day", "the next 7 days": "not begun", "last month 7d": "7d",
		"yesterday 14:00": "both ends",
	} {
		if _, err := readPeriod(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestNamesAreNoPeriods(t *testing.T) {
	for _, text := range []string{
		"jobs june", "jobs of april", "may i run 4 gpus", "usage user november", "jobs account friday", "job 2025", "job 12 may fail",
		"my last job", "my last 5 jobs", "maintenance in the next week", "fit 4 a100 for 2 days", "fit 4 gpus 2-12", "from 2 to 4 gpus",
	} {
		if found, ok := grammar.FindPeriod(strings.Fields(text), nil); ok {
			t.Errorf("%s has the period %+v", text, found)
		}
	}
}

func TestALengthIsNeverMadeOfACalendarPeriod(t *testing.T) {
	length := func(text string) (time.Duration, error) {
		return grammar.Understand(grammar.NewLexicon(), text, nil, func(s *grammar.Sentence) time.Duration { return s.Duration(time.Hour) })
	}
	for _, text := range []string{"last month", "today", "this week", "2026-11", "in november"} {
		if got, err := length(text); err == nil || !strings.Contains(err.Error(), "length of time") {
			t.Errorf("%s is %s (%v)", text, got, err)
		}
	}
	if got, err := length("the last 3 days"); err != nil || got != 72*time.Hour {
		t.Errorf("got %s (%v)", got, err)
	}
}
