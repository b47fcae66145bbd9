package here

import (
	"strings"
	"testing"

	"slurmbot/bot/internal/chat"
)

func TestTimesAsPeopleSayThem(t *testing.T) {
	for spellings, want := range map[string][2]string{
		"at 8:35 on weekdays|weekdays at 08:35|at 8.35 Mon-Fri|at 8:35 am every weekday": {"at 08:35 on weekdays", "35 8 * * 1,2,3,4,5"},
		"at 17:00 daily|at 5pm|every day at 5 PM|at 17":                                  {"at 17:00 daily", "0 17 * * 1,2,3,4,5,6,0"},
		"at 12am on mondays|at midnight on Monday":                                       {"at 00:00 on Mondays", "0 0 * * 1"},
		"at noon on sun, tues and thurs":                                                 {"at 12:00 on Tuesdays, Thursdays, Sundays", "0 12 * * 2,4,0"},
		"at 9:00 on saturdays and sundays":                                               {"at 09:00 on weekends", "0 9 * * 6,0"},
	} {
		for words := range strings.SplitSeq(spellings+"|"+want[0], "|") {
			if got, problem := readTimes(words); problem != nil || [2]string{got.String(), got.cron()} != want {
				t.Errorf("%q: got %s, %s (%s), want %q", words, got, got.cron(), problem.Plain(chat.Clock{}), want)
			}
		}
	}
}

func TestTimesThatCannotBeReadAreRefused(t *testing.T) {
	for words, want := range map[string]string{
		"": "At what time", "on mondays": "At what time", "at 25:00": "“25:00”", "at 9:00 and 17:00": "one time of day",
		"at 9:00 except sundays": "“except”", "at 9:00 utc": "“utc”", "at 9:00 monthly": "“monthly”", "every 2 hours": "“hours”",
	} {
		if _, problem := readTimes(words); !strings.Contains(problem.Plain(chat.Clock{}), want) {
			t.Errorf("%q: got %q, want %q", words, problem.Plain(chat.Clock{}), want)
		}
	}
}
