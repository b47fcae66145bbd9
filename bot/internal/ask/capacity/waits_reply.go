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
	columns := []chat.Column{{}, {Title: "queued", Right: true}, {Title: "expect", Right: true}, {Title: "waited", Right: true}}
	phrase.AddRows(&reply, columns, len(r.Waits), page, func(i int) []chat.Text {
		row := &r.Waits[i]
		queued := chat.If(row.Waiting.Known, chat.Textf("%d", row.Waiting.Value)).Or(chat.Textf("?"))
		return []chat.Text{chat.Quote(row.name()), queued, waitCell(row.Bound), waitCell(row.Lately)}
	})
	reply.Addf("Expect: 4 in 5 new small jobs (1 GPU or CPU, up to %s) start within that.", sampleTime)
	from := cmp.Or(r.since, r.From)
	period := chat.If(r.To.Before(r.now), chat.Textf("from %s to %s", from, r.To)).Or(chat.Textf("since %s", from))
	if slices.ContainsFunc(r.Waits, func(row waitRow) bool { return row.Lately.Known }) {
		reply.Addf("Waited: 4 in 5 jobs of any size that started %s had waited no longer.", period)
	} else if r.gap == "" {
		reply.Addf("Waited: too few of the jobs that I learn from, the latest, started %s.", period)
	}
	reply.Add(phrase.NoForecast(r.gap))
	reply.Addf("For your own job, ask `how long for` and what it needs.")
	return reply
}

func (r *waitsResult) headline() chat.Text {
	longest := slices.MaxFunc(r.Waits, func(a, b waitRow) int { return cmp.Compare(a.Bound.Value, b.Bound.Value) })
	known := slices.DeleteFunc(slices.Clone(r.Waits), func(row waitRow) bool { return !row.Bound.Known })
	switch {
	case longest.Bound.Value > 0 && len(r.Waits) == 1:
		return chat.Textf("Waits for %s: 4 in 5 small jobs start within %s", longest.name(), waitCell(longest.Bound))
	case longest.Bound.Value > 0:
		return chat.Textf("Waits for a small job: %slongest for %s (within %s)", shortestOf(known, longest), longest.name(), waitCell(longest.Bound))
	}
	open := len(known)
	if len(r.Waits) == 1 {
		return chat.Textf("Waits for %s: %s", longest.name(), chat.If(open == 1, chat.Textf("there is room for a small job now")).Or(chat.Textf("I have no forecast")))
	}
	return chat.Textf("Waits: there is room for a small job now in %d of %d places", open, len(r.Waits))
}

// shortestOf reads "shortest for v100 in gpu (within 20m), ". Beside a wait for GPUs, it is one for GPUs if it can be.
func shortestOf(known []waitRow, longest waitRow) chat.Text {
	shorter := slices.DeleteFunc(slices.Clone(known), func(row waitRow) bool { return row.Bound.Value == longest.Bound.Value })
	if len(shorter) == 0 {
		return nil
	}
	row := slices.MinFunc(shorter, func(a, b waitRow) int {
		return cmp.Or(falseFirst(a.GPUType.Known != longest.GPUType.Known, b.GPUType.Known != longest.GPUType.Known), cmp.Compare(a.Bound.Value, b.Bound.Value))
	})
	return chat.Textf("shortest for %s (%s%s), ", row.name(), chat.If(row.Bound.Value > 0, chat.Textf("within ")), waitCell(row.Bound))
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
