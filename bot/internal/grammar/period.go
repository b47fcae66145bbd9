package grammar

import (
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// FoundPeriod is a stretch of the past that some words name.
type FoundPeriod struct {
	Period slurmstate.Period
	// From and To bound the words, with the preposition that leads them.
	From, To int
	// Problem is set, in place of Period, where the words are surely about a time and cannot be read.
	Problem chat.Text
}

// FindPeriod finds the first period in the words, which may be the texts of Terms. Give "" for a word in quotes. A bare
// length, such as 7d, is not looked for, as it may as well be a job's.
func FindPeriod(words []string, known Vocabulary) (FoundPeriod, bool) {
	lower := make([]string, len(words))
	for i, word := range words {
		lower[i] = strings.TrimSuffix(strings.Trim(strings.ToLower(word), "?!.,;:()"), "'s")
	}
	for at := range lower {
		r := periodReader{words: lower, at: at, known: known}
		if period, found := r.period(); found || r.problem != nil {
			return FoundPeriod{Period: period, From: at, To: max(r.at, at+1), Problem: r.problem}, true
		}
	}
	return FoundPeriod{}, false
}

// periodReader reads on from a word. A step that finds nothing leaves it where it was.
type periodReader struct {
	words   []string
	at      int
	known   Vocabulary
	problem chat.Text
}

func (r *periodReader) word(offset int) string {
	if at := r.at + offset; at >= 0 && at < len(r.words) {
		return r.words[at]
	}
	return ""
}

func among(word, list string) bool {
	for listed := range strings.SplitSeq(list, " ") {
		if listed == word {
			return true
		}
	}
	return false
}

// skip passes the next word if it is one of the list.
func (r *periodReader) skip(list string) bool {
	found := among(r.word(0), list)
	if found {
		r.at++
	}
	return found
}

func (r *periodReader) period() (slurmstate.Period, bool) {
	lead := r.word(0)
	if among(r.word(-1), "user account partition cluster node qos named feature type") && r.word(-2) != "by" && r.word(-2) != "per" &&
		!among(lead, periodLeads+" this last past") {
		return slurmstate.Period{}, false // a name, whatever it looks like
	}
	if !r.skip(periodLeads) {
		lead = ""
	}
	opens := among(lead, "since from between")
	if length := r.length(lead == "since"); length > 0 {
		return slurmstate.Last(length), true
	}
	first, found := r.span(lead)
	switch {
	case !found:
		return slurmstate.Period{}, false
	case among(lead, "before until till after"):
		r.problem = chat.Textf("Give the period's first day, as in `since monday` or `from 2026-11-03 to 2026-11-10`.")
		return slurmstate.Period{}, false
	}
	if end := r.at; r.skip("to until till through - --") || lead == "between" && r.skip("and") {
		if r.skip("now") {
			return slurmstate.Period{First: first}, true
		}
		if final, found := r.span("to"); found {
			return slurmstate.Period{First: first, Final: final}, true
		}
		r.at = end
	}
	// "Jobs from yesterday" are that day's, while "from 3 November" goes on.
	isMoment := first.Hours.Known && first.Hours.Value.From == first.Hours.Value.To
	if lead == "since" || isMoment && opens || lead == "from" && (r.skip("onwards onward") || first.Day != 0) {
		return slurmstate.Period{First: first}, true
	}
	if isMoment || lead == "between" {
		r.problem = chat.Textf("Give both ends of the period, as in `from monday to friday`, or say `since`.")
	}
	return slurmstate.During(first), true
}

const periodLeads = "since from between in on during over for of within before until till after"

// length reads "the last 30 days", "past week" or "the last month", and after "since" also "3 days ago".
func (r *periodReader) length(since bool) time.Duration {
	start := r.at
	article := r.skip("the this")
	rolling := r.word(0) == "past" || article
	if r.skip("last past") {
		if length := r.amountOfTime(); length > 0 {
			return length
		}
		if length := unitAlone(r.word(0)); length > 0 && r.word(0) != "today" && !strings.HasSuffix(r.word(0), "s") && (rolling || length <= day) {
			r.at++
			return length
		}
	} else if since {
		if length := r.amountOfTime(); length > 0 {
			r.skip("ago")
			return length
		}
	}
	r.at = start
	return 0
}

// amountOfTime reads 7d, "30 days", "two weeks" or "1d 12h".
func (r *periodReader) amountOfTime() (total time.Duration) {
	for last := longestDuration + 1; ; {
		text, words := r.word(0), 1
		if slurmstate.TimeUnit(r.word(1)) > 0 && r.count() > 0 {
			text, words = DurationWord(time.Duration(r.count())*slurmstate.TimeUnit(r.word(1))), 2
		}
		length, ok := parseDuration(text)
		if !ok || !isLowerUnit(length, last) {
			return total
		}
		total, last, r.at = total+length, length, r.at+words
	}
}

// setPeriodAside takes the period out of the words, lest "in november" pass for a partition or 2026-11 for a length.
func setPeriodAside(words []word, known Vocabulary) (rest []word, period *namedPeriod) {
	texts := make([]string, len(words))
	for i, w := range words {
		if !w.quoted {
			texts[i] = w.Text
		}
	}
	found, ok := FindPeriod(texts, known)
	if !ok {
		return words, nil
	}
	period = &namedPeriod{found, strings.Trim(strings.Join(texts[found.From:found.To], " "), "?!.,")}
	if _, another := FindPeriod(texts[found.To:], known); another && found.Problem == nil {
		period.Problem = chat.Textf("I take one period at a time, such as `yesterday` or `from monday to friday`.")
	}
	return slices.Concat(words[:found.From], words[found.To:]), period
}

// namedPeriod is a sentence's period, and the words that named it.
type namedPeriod struct {
	FoundPeriod
	text string
}

// HasPeriod reports whether a period other than a bare length was named, and is not yet placed.
func (s *Sentence) HasPeriod() bool { return s.period != nil }

// Period takes a stretch of the past: one of the calendar, or a length that ends now.
func (s *Sentence) Period(fallback slurmstate.Period) slurmstate.Period {
	if named := s.period; named != nil {
		if s.period = nil; named.Problem != nil {
			s.Fail(named.Problem)
		}
		return named.Period
	}
	if s.Find(func(t *Token) bool { return t.Kind == DurationToken && among(t.After, "next coming upcoming") }) != nil {
		s.Fail(chat.Textf("That period has not begun, and this question is about the past."))
	}
	if year := s.TakeFirst(func(t *Token) bool { return t.Kind == NumberToken && isYear(t.Number) }); year.Used {
		return slurmstate.During(slurmstate.Span{Unit: slurmstate.UnitYear, Year: year.Number})
	}
	if length := s.Duration(0); length > 0 {
		return slurmstate.Last(length)
	}
	return fallback
}

// takePastLength takes "the last 7 days" for a question that knows only lengths, and refuses any other period.
func (s *Sentence) takePastLength() time.Duration {
	if s.period == nil {
		return 0
	}
	text := s.period.text
	period := s.Period(slurmstate.Period{})
	if period.Length == 0 {
		s.Fail(chat.Textf("That takes a length of time, such as `8h` or `7d`, and not “%.40s”.", text))
	}
	return period.Length
}
