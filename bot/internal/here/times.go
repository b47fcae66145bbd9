package here

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
)

// times is when a summary is posted.
type times struct {
	hour, minute int
	// days has a bit for each time.Weekday.
	days uint8
}

const (
	weekends = 1<<time.Saturday | 1<<time.Sunday
	everyDay = 1<<7 - 1
	weekdays = everyDay &^ weekends
)

var timesAdvice = chat.Textf("Say it like `summary here at 9:00 on weekdays`, `at 17:30 daily` or `at 8am on mondays`.")

var looseSpelling = strings.NewReplacer(",", " ", " am", "am", " pm", "pm", "mon-fri", "weekdays", "monday to friday", "weekdays", "noon", "12:00", "midnight", "0:00")

// readTimes reads "at 8:35 on weekdays", and says what is wrong with any other words. With no days, it is every day.
func readTimes(words string) (t times, problem chat.Text) {
	timed := false
	for word := range strings.FieldsSeq(looseSpelling.Replace(strings.ToLower(words))) {
		at, isTime := timeOfDay(word)
		switch days := daysNamed(word); {
		case slices.Contains([]string{"at", "on", "every", "each", "and"}, word):
		case days != 0:
			t.days |= days
		case isTime && timed:
			return times{}, chat.Textf("A summary has one time of day. Make another for the second.")
		case isTime:
			t.hour, t.minute, timed = at.Hour(), at.Minute(), true
		default:
			return times{}, chat.Textf("I cannot read “%.40s” as a time of day or as days of the week.", word)
		}
	}
	if !timed {
		return times{}, chat.Textf("At what time?")
	}
	if t.days == 0 {
		t.days = everyDay
	}
	return t, nil
}

func timeOfDay(word string) (time.Time, bool) {
	for _, layout := range []string{"15:04", "15.04", "3:04pm", "3pm", "15"} {
		if at, err := time.Parse(layout, word); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}

func daysNamed(word string) uint8 {
	switch word = strings.TrimSuffix(word, "s"); word {
	case "daily", "day", "everyday":
		return everyDay
	case "weekday", "workday":
		return weekdays
	case "weekend":
		return weekends
	}
	for day := range time.Weekday(7) {
		if len(word) >= 3 && strings.HasPrefix(strings.ToLower(day.String()), word) {
			return 1 << day
		}
	}
	return 0
}

func (t times) each(write func(time.Weekday) string) (days []string) {
	for i := range time.Weekday(7) {
		if day := (i + 1) % 7; t.days&(1<<day) != 0 {
			days = append(days, write(day))
		}
	}
	return days
}

// String writes what readTimes reads back. Summaries are stored in this form.
func (t times) String() string {
	days, named := map[uint8]string{everyDay: "daily", weekdays: "on weekdays", weekends: "on weekends"}[t.days]
	if !named {
		days = "on " + strings.Join(t.each(func(day time.Weekday) string { return day.String() + "s" }), ", ")
	}
	return fmt.Sprintf("at %02d:%02d %s", t.hour, t.minute, days)
}

func (t times) cron() string {
	return fmt.Sprintf("%d %d * * %s", t.minute, t.hour, strings.Join(t.each(func(day time.Weekday) string { return fmt.Sprint(int(day)) }), ","))
}
