package phrase

import (
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

// Dates writes the bounds of a period: "on Tue 29 Dec 2026", "from 1 to 30 Nov 2026", "since 23 Dec 10:30". Whole days are
// those of from's zone, which the period was placed in, whatever the reader's.
func Dates(from, to, now time.Time) chat.Text {
	beginsDay := func(t time.Time) bool { return t.Add(-time.Nanosecond).Day() != t.Day() }
	const date = "2 Jan 2006"
	last := to.In(from.Location()).Add(-time.Second)
	switch {
	case !to.Before(now) && beginsDay(from) && from.Format(date) == now.In(from.Location()).Format(date):
		return chat.Textf("today (%s)", from.Format("Mon "+date))
	case !to.Before(now) && beginsDay(from):
		return chat.Textf("since %s", from.Format("Mon "+date))
	case !to.Before(now):
		return chat.Textf("since %s", from)
	case !beginsDay(from) || !beginsDay(to.In(from.Location())):
		return chat.Textf("from %s to %s", from, to)
	case from.Format(date) == last.Format(date):
		return chat.Textf("on %s", from.Format("Mon "+date))
	case from.Year() != last.Year():
		return chat.Textf("from %s to %s", from.Format(date), last.Format(date))
	case from.Month() != last.Month():
		return chat.Textf("from %s to %s", from.Format("2 Jan"), last.Format(date))
	}
	return chat.Textf("from %d to %s", from.Day(), last.Format(date))
}

// ImportAdvice says how to get the jobs that were not recorded, where accounting has them.
func ImportAdvice(c facts.Cluster) chat.Text {
	s := c.Snapshot
	return chat.If(s != nil && s.Live && s.Settings != nil && s.Settings.Accounting,
		chat.Textf("An admin can add past jobs from accounting with `slurmbot import`."))
}

// PeriodFault says why nothing can be told of a period, or is empty.
func PeriodFault(period slurmstate.Period, now time.Time) chat.Text {
	if err := period.Check(now); err != nil {
		return chat.Textf("I cannot answer for that period: %s. Today is %s.", err, now.Format("Mon 2 Jan 2006"))
	}
	return nil
}
