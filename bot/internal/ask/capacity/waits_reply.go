package capacity

import (
	"cmp"
	"slices"
	"time"

	"slurmbot/bot/internal/chart"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

func (r *waitsResult) Reply(page chat.Page) chat.Reply {
	if len(r.Waits) == 0 {
		return chat.Reply{Headline: chat.Textf("No partition has such GPUs, so no job waits for them.")}
	}
	reply := chat.Reply{Headline: r.headline()}
	if r.PNG != nil {
		reply.Files = []chat.File{{Name: "waits.png", Data: r.PNG}}
	}
	columns := []chat.Column{{}, {Title: "queued", Right: true}, {Title: "small", Right: true}, {Title: "lately", Right: true}}
	phrase.AddRows(&reply, columns, len(r.Waits), page, func(i int) []chat.Text {
		row := &r.Waits[i]
		queued := chat.If(row.Waiting.Known, chat.Textf("%d", row.Waiting.Value)).Or(chat.Textf("?"))
		return []chat.Text{chat.Quote(row.name()), queued, waitCell(row.Bound), waitCell(row.Lately)}
	})
	reply.Addf("Small: 4 in 5 new jobs of 1 GPU or CPU, for up to %s, start within that.", sampleTime)
	from := cmp.Or(r.since, r.From)
	period := chat.If(r.To.Before(r.now), chat.Textf("from %s to %s", from, r.To)).Or(chat.Textf("since %s", from))
	if slices.ContainsFunc(r.Waits, func(row waitRow) bool { return row.Lately.Known }) {
		reply.Addf("Lately: 4 in 5 jobs that started %s had waited no longer.", period)
	} else if r.gap == "" {
		reply.Addf("Lately: too few of the jobs that I learn from, the latest, started %s.", period)
	}
	reply.Add(phrase.NoForecast(r.gap))
	reply.Addf("For your own job, ask `how long for` and what it needs.")
	return reply
}

func (r *waitsResult) headline() chat.Text {
	longest := slices.MaxFunc(r.Waits, func(a, b waitRow) int { return cmp.Compare(a.Bound.Value, b.Bound.Value) })
	switch {
	case longest.Bound.Value > 0 && len(r.Waits) == 1:
		return chat.Textf("Waits for %s: 4 in 5 small jobs start within %s", longest.name(), waitCell(longest.Bound))
	case longest.Bound.Value > 0:
		return chat.Textf("Waits are longest for %s: 4 in 5 small jobs start within %s", longest.name(), waitCell(longest.Bound))
	}
	open := len(slices.DeleteFunc(slices.Clone(r.Waits), func(row waitRow) bool { return !row.Bound.Known }))
	if len(r.Waits) == 1 {
		return chat.Textf("Waits for %s: %s", longest.name(), chat.If(open == 1, chat.Textf("there is room for a small job now")).Or(chat.Textf("I have no forecast")))
	}
	return chat.Textf("Waits: there is room for a small job now in %d of %d places", open, len(r.Waits))
}

// name reads "a100 in gpu", or "CPUs in main" for jobs without GPUs.
func (row *waitRow) name() string {
	what := "CPUs"
	if row.GPUType.Known {
		what = cmp.Or(row.GPUType.Value, "GPUs")
	}
	if row.label != "" {
		return what + " in " + row.Partition + " on " + row.label
	}
	return what + " in " + row.Partition
}

func waitCell(seconds slurmstate.Optional[int64]) chat.Text {
	switch {
	case !seconds.Known:
		return chat.Textf("?")
	case seconds.Value == 0:
		return chat.Textf("now")
	}
	return chat.Textf("%s", time.Duration(seconds.Value)*time.Second)
}

// mostBars keeps the picture from growing so tall that a phone shrinks it.
const mostBars = 12

// bars draws the rows with the longest waits.
func (r *waitsResult) bars() chart.Waits {
	rows := slices.SortedStableFunc(slices.Values(r.Waits), func(a, b waitRow) int {
		return cmp.Compare(max(b.Bound.Value, b.Lately.Value), max(a.Bound.Value, a.Lately.Value))
	})
	picture := chart.Waits{At: r.now}
	for _, row := range rows[:min(len(rows), mostBars)] {
		picture.Rows = append(picture.Rows, chart.WaitRow{Name: chat.Clean(row.name()), Now: row.Bound, Lately: row.Lately})
	}
	return picture
}
