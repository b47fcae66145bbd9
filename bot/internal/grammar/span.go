package grammar

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// This file reads and writes one end of a period: a day, a week, a month or the like.

var (
	yearFirst  = regexp.MustCompile(`^((?:19|20)\d\d)[-/.](\d\d?)(?:[-/.](\d\d?)(?:t(.+))?)?$`)
	yearLast   = regexp.MustCompile(`^(\d\d?)([-/.])(\d\d?)[-/.](\d{4})$`)
	dayOfMonth = regexp.MustCompile(`^(\d\d?)(?:st|nd|rd|th)?$`)
	timeOfDay  = regexp.MustCompile(`^(\d\d?)(?::(\d\d))?(?::(\d\d))?(am|pm)?$`)
	countedAgo = regexp.MustCompile(`^(\d{1,4})(day|week|month|year)s?$`)

	partsOfDay = map[string]slurmstate.Hours{
		"morning": slurmstate.Morning, "afternoon": slurmstate.Afternoon, "evening": slurmstate.Evening, "night": slurmstate.Night,
	}
	daysBack  = map[string]int{"today": 0, "yesterday": 1, "tomorrow": -1}
	stepsBack = map[string]int{"this": 0, "current": 0, "last": 1, "previous": 1, "next": -1}
)

func isYear(n int) bool { return n >= 1990 && n < 2100 }

// count is the next word as a small number, or 0.
func (r *periodReader) count() int {
	if word := r.word(0); HasDigit(word) && len(word) <= len("2026") {
		return number(word)
	}
	return max(0, slices.Index(numberWords, r.word(0)))
}

func abridges(word, name string) bool {
	if len(word) < 3 || len(word) > len(name) || !strings.EqualFold(word, name[:len(word)]) {
		return false
	}
	return len(word) == 3 || len(word) == len(name) || among(word, "sept tues thur thurs")
}

func monthOf(word string) time.Month {
	for month := time.January; month <= time.December; month++ {
		if abridges(word, month.String()) {
			return month
		}
	}
	return 0
}

func weekdayOf(word string) slurmstate.Optional[time.Weekday] {
	for weekday := time.Sunday; weekday <= time.Saturday; weekday++ {
		if abridges(word, weekday.String()) {
			return slurmstate.Some(weekday)
		}
	}
	return slurmstate.Optional[time.Weekday]{}
}

// span reads what follows the preposition lead, which may be "".
func (r *periodReader) span(lead string) (slurmstate.Span, bool) {
	start := r.at
	for _, read := range []func(lead string) slurmstate.Span{r.relativeSpan, r.spanAgo, r.numericDate, r.spelledDate, r.namedSpan} {
		if span := read(lead); span.Unit != "" {
			return r.withHours(span), true
		}
		r.at = start
	}
	if among(lead, "since from between to") { // since 9:00
		if span := r.withHours(slurmstate.Span{Unit: slurmstate.UnitDay}); span.Hours.Known && span.Hours.Value.From == span.Hours.Value.To {
			return span, true
		}
	}
	r.at = start
	return slurmstate.Span{}, false
}

// relativeSpan reads yesterday, "this week", "last friday" and "the weekend".
func (r *periodReader) relativeSpan(string) (span slurmstate.Span) {
	article := r.skip("the")
	first, second := r.word(0), r.word(1)
	if back, found := daysBack[first]; found {
		r.at++
		return slurmstate.Span{Unit: slurmstate.UnitDay, Back: back}
	}
	back, stepped := stepsBack[first]
	hours, isPart := partsOfDay[second]
	switch {
	case first == "day" && second == "before" && r.word(2) == "yesterday":
		r.at += 3
		return slurmstate.Span{Unit: slurmstate.UnitDay, Back: 2}
	case first == "overnight":
		r.at++
		return slurmstate.Span{Unit: slurmstate.UnitDay, Back: 1, Hours: slurmstate.Some(slurmstate.Night)}
	case article && first == "weekend" && !r.known.isListed(first):
		r.at++
		return slurmstate.Span{Unit: slurmstate.UnitWeekend}
	case !stepped || first == "next" && (article || r.word(-1) == "the"): // "the next week" is a length
		return span
	case among(second, "weekend week month quarter year"):
		span.Unit = slurmstate.CalendarUnit(second)
	case isPart:
		span = slurmstate.Span{Unit: slurmstate.UnitDay, Hours: slurmstate.Some(hours)}
	case weekdayOf(second).Known:
		span = slurmstate.Span{Unit: slurmstate.UnitDay, Weekday: weekdayOf(second)}
	case monthOf(second) != 0:
		span = slurmstate.Span{Unit: slurmstate.UnitMonth, Month: monthOf(second)}
	}
	span.Back, r.at = back, r.at+2
	return span
}

// spanAgo reads "3 days ago", which is all of that day.
func (r *periodReader) spanAgo(string) slurmstate.Span {
	counted := r.word(0)
	if count := r.count(); count > 0 || counted == "a" {
		r.at++
		counted = strconv.Itoa(max(1, count)) + r.word(0)
	}
	match := countedAgo.FindStringSubmatch(counted)
	if r.at++; match == nil || !r.skip("ago") {
		return slurmstate.Span{}
	}
	return slurmstate.Span{Unit: slurmstate.CalendarUnit(match[2]), Back: number(match[1])}
}

// number is 0 for what is not one.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// numericDate reads 2026-11, 2026-11-03, 2026-11-03T09:00 and 3.11.2026, and 11/23/2026 where only one order can be meant.
func (r *periodReader) numericDate(string) slurmstate.Span {
	text := r.word(0)
	r.at++
	if match := yearFirst.FindStringSubmatch(text); match != nil && !r.known.isListed(text) {
		span := r.date(text, number(match[1]), number(match[2]), slurmstate.KnownIf(number(match[3]), match[3] != ""))
		if span.Hours = moment(match[4]); match[4] != "" && !span.Hours.Known {
			r.problem = chat.Textf("I cannot read the time of day in %.40s.", text)
		}
		return span
	}
	match := yearLast.FindStringSubmatch(text)
	if match == nil {
		return slurmstate.Span{}
	}
	day, month := number(match[1]), number(match[3])
	if match[2] != "." && month > 12 {
		day, month = month, day
	} else if match[2] != "." && day <= 12 && day != month {
		r.problem = chat.Textf("In %s I cannot tell the day from the month. Write it as year-month-day.", text)
	}
	return r.date(text, number(match[4]), month, slurmstate.Some(day))
}

// date checks a day or a month. The year may be 0.
func (r *periodReader) date(text string, year, month int, day slurmstate.Optional[int]) slurmstate.Span {
	const leapYear = 2024
	probe := time.Date(slurmstate.UnlessZero(year).Or(leapYear), time.Month(month), day.Or(1), 0, 0, 0, 0, time.UTC)
	if int(probe.Month()) != month || probe.Day() != day.Or(1) || year != 0 && !isYear(year) {
		r.problem = chat.Textf("There is no such date as %.40s.", text)
	}
	if !day.Known {
		return slurmstate.Span{Unit: slurmstate.UnitMonth, Year: year, Month: time.Month(month)}
	}
	return slurmstate.Span{Unit: slurmstate.UnitDay, Year: year, Month: time.Month(month), Day: day.Value}
}

// spelledDate reads "november 2025", "3 november" and "nov 3rd, 2025".
func (r *periodReader) spelledDate(lead string) slurmstate.Span {
	start := r.at
	takeDay := func() slurmstate.Optional[int] {
		match := dayOfMonth.FindStringSubmatch(r.word(0))
		if match == nil || slurmstate.TimeUnit(r.word(1)) > 0 {
			return slurmstate.Optional[int]{}
		}
		r.at++
		return slurmstate.Some(number(match[1]))
	}
	if lead == "" && among(r.word(-1), "job page why") { // job 12 may …
		return slurmstate.Span{}
	}
	r.skip("the")
	day := takeDay()
	if day.Known {
		r.skip("of")
	}
	month, year := monthOf(r.word(0)), 0
	if r.at++; month != 0 && !day.Known {
		day = takeDay()
	}
	if isYear(r.count()) {
		year, r.at = r.count(), r.at+1
	}
	if month == 0 || !day.Known && year == 0 {
		return slurmstate.Span{}
	}
	return r.date(strings.Join(r.words[start:r.at], " "), year, int(month), day)
}

// namedSpan reads a month, a weekday or a year that stands alone, unless it is likelier a name.
func (r *periodReader) namedSpan(lead string) slurmstate.Span {
	word, year := r.word(0), r.count()
	personal := len(word) <= len("june") || among(word, "april august")
	// June may be a login, and may is a verb.
	doubtful := personal && among(lead, "of for") && r.word(-2) != "usage" ||
		personal && lead == "" && r.word(-1) != "usage" && !among(r.word(1), "to until till through")
	r.at++
	switch month, weekday := monthOf(word), weekdayOf(word); {
	case month == 0 && !weekday.Known && !isYear(year), doubtful:
	case !among(lead, "since during between to") && r.known.isListed(word) && (lead != "in" || !r.known.IsUser(word)):
	case month != 0:
		return slurmstate.Span{Unit: slurmstate.UnitMonth, Month: month}
	case weekday.Known:
		return slurmstate.Span{Unit: slurmstate.UnitDay, Weekday: weekday}
	case among(lead, "in since during from between to"):
		return slurmstate.Span{Unit: slurmstate.UnitYear, Year: year}
	}
	return slurmstate.Span{}
}

// withHours reads the "evening" or "at 14:00" that may follow a day.
func (r *periodReader) withHours(span slurmstate.Span) slurmstate.Span {
	if span.Unit != slurmstate.UnitDay || span.Hours.Known {
		return span
	}
	start := r.at
	r.skip("at")
	hours, isPart := partsOfDay[r.word(0)]
	if span.Hours = slurmstate.KnownIf(hours, isPart); !isPart {
		span.Hours = moment(r.word(0))
	}
	if r.at++; !span.Hours.Known {
		r.at = start
	}
	return span
}

// moment reads 14:00, 9am or noon.
func moment(text string) (at slurmstate.Optional[slurmstate.Hours]) {
	match := timeOfDay.FindStringSubmatch(strings.NewReplacer("noon", "12:00", "midnight", "0:00").Replace(text))
	if match == nil || match[2]+match[4] == "" {
		return at
	}
	hour, minute, second := number(match[1]), number(match[2]), number(match[3])
	if hour > 23 || minute > 59 || second > 59 || match[4] != "" && hour > 12 {
		return at
	}
	if match[4] != "" {
		hour = hour%12 + map[string]int{"pm": 12}[match[4]]
	}
	clock := time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute + time.Duration(second)*time.Second
	return slurmstate.Some(slurmstate.Hours{From: clock, To: clock})
}

// PeriodWords writes a period so that Sentence.Period reads it back as it is. The zero Period is "". A fixed one is
// written in its own zone.
func PeriodWords(p slurmstate.Period) string {
	const layout = "2006-01-02T15:04:05"
	switch words := spanWords(p.First); {
	case !p.To.IsZero():
		return "from " + p.From.Format(layout) + " to " + p.To.Format(layout)
	case !p.IsCalendar():
		return DurationWord(p.Length)
	case p.Final == slurmstate.Span{}:
		return "since " + words
	case p.Final != p.First:
		return "between " + words + " and " + spanWords(p.Final)
	case !strings.Contains(words, " ") && (p.First.Month != 0 && p.First.Year == 0 || p.First.Weekday.Known || p.First.Unit == slurmstate.UnitYear):
		return "during " + words // which no name can follow
	default:
		return words
	}
}

func spanWords(s slurmstate.Span) string {
	step := map[int]string{1: "last ", -1: "next "}[s.Back]
	var words string
	switch {
	case s.Weekday.Known:
		words = step + s.Weekday.Value.String()
	case s.Year != 0 && s.Day != 0:
		words = fmt.Sprintf("%d-%02d-%02d", s.Year, s.Month, s.Day)
	case s.Year != 0 && s.Month != 0:
		words = fmt.Sprintf("%d-%02d", s.Year, s.Month)
	case s.Year != 0:
		words = strconv.Itoa(s.Year)
	case s.Day != 0:
		words = fmt.Sprintf("%d %s", s.Day, s.Month)
	case s.Month != 0:
		words = step + s.Month.String()
	case s.Back > 1:
		words = fmt.Sprintf("%d %ss ago", s.Back, s.Unit)
	case s.Unit == slurmstate.UnitDay && s.Back == 1 && s.Hours.Value == slurmstate.Night:
		return "last night"
	case s.Unit == slurmstate.UnitDay:
		words = []string{"tomorrow", "today", "yesterday"}[s.Back+1]
	default:
		words = slurmstate.UnlessZero(step).Or("this ") + string(s.Unit)
	}
	return strings.ToLower(words + hoursWords(s.Hours))
}

func hoursWords(hours slurmstate.Optional[slurmstate.Hours]) string {
	if !hours.Known {
		return ""
	}
	for name, part := range partsOfDay {
		if part == hours.Value {
			return " " + name
		}
	}
	return " " + strings.TrimSuffix(time.Time{}.Add(hours.Value.From).Format(time.TimeOnly), ":00")
}
