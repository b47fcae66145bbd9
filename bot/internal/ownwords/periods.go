package ownwords

import (
	"cmp"
	"slices"
	"strings"

	"slurmbot/bot/internal/grammar"
)

// anyDay stands for a date or a month, which the scorer is to take as it takes a day of the week.
const anyDay = "monday"

// markPeriods gives the terms of each period its words for a command. A date becomes one term, lest it pass for numbers and names.
func (f *finder) markPeriods(ts terms) terms {
	texts := make([]string, len(ts))
	for i, t := range ts {
		texts[i] = onlyIf(!t.Quoted(), t.Text)
	}
	found, is := grammar.FindPeriod(texts, f.known)
	if !is {
		return ts
	}
	rest := f.markPeriods(ts[found.To:])
	if ts = ts[:found.To:found.To]; found.To-found.From == 1 && (ts[found.From].word == "may" || ts[found.From].role != "") {
		return append(ts, rest...)
	}
	named, said := ts[found.From:found.To], strings.Join(texts[found.From:found.To], " ")
	for i := range named {
		if named[i].period = said; found.Problem == nil { // or else the command says what is wrong with it
			named[i].period = grammar.PeriodWords(found.Period)
		}
	}
	if found.Period.Length > 0 || !named.any(func(t *term) bool { return t.role != "" || !f.isEveryday(t.word) || f.isRare(t.word) }) ||
		named.any(func(t *term) bool { return hourOfDay.MatchString(t.word) || t.word == "ago" }) {
		return append(ts, rest...)
	}
	date := term{period: named[0].period, ends: named[len(named)-1].ends}
	date.setWord(anyDay)
	date.Text = said
	if named[0].among("since from between in on during over for") {
		found.From++
	}
	return slices.Concat(ts[:found.From], terms{date}, rest)
}

// period takes a stretch of the past, as a command writes it, or is "".
func (d *draft) period() string {
	at := d.index(func(t *term) bool { return t.period != "" && !t.background })
	if at < 0 {
		at = d.index(func(t *term) bool { return t.period != "" })
	}
	if words := d.at(at).period; words != "" {
		d.takeIf(func(t *term) bool { return t.period == words })
		d.silentOnPeriod() // a second one
		// Whoever asks in the morning about the night also wants to know of 9:30.
		return onlyIf(words == "last night", "since ") + words
	}
	for i, t := range d.terms {
		if t.role == duration {
			d.placed[i] = true
			return grammar.DurationWord(t.Length())
		}
	}
	return cmp.Or(onlyIf(d.hasWord("year yearly"), "365d"), onlyIf(d.hasWord("month monthly"), "30d"), onlyIf(d.hasWord("week weekly"), "7d"),
		onlyIf(d.hasWord("day daily"), "24h"), onlyIf(d.hasWord("yesterday yesterdays"), "yesterday"), onlyIf(d.hasWord("today todays"), "today"))
}

// silentOnPeriod holds the answer to account for a past period that it has not taken. "Since monday" and "today" also describe the present.
func (d *draft) silentOnPeriod() {
	for i, t := range d.terms {
		if t.period != "" && !d.placed[i] && !t.background && !strings.HasPrefix(t.period, "since") && !strings.HasPrefix(t.period, "today") {
			d.bound = append(d.bound, *d.at(d.lastOfPeriod(i)))
			return
		}
	}
}

func (d *draft) lastOfPeriod(i int) int {
	for d.at(i+1).period != "" {
		i++
	}
	return i
}

// namesPeriod holds for one that the asking clause names.
func (d *draft) namesPeriod() bool {
	return d.any(func(t *term) bool { return t.period != "" && !t.background })
}
