package past

import (
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// Chart asks for a picture of use and demand.
type Chart struct{ facts.TrendQuery }

func (Chart) Kind() question.Kind {
	return question.Kind{
		Name: "chart", Usage: "chart [gpus | TYPE | cpus] [PERIOD]", Summary: "Use and demand as a picture",
		Examples: []string{"chart gpus 24h"},
		Words:    grammar.Words{"chart": "chart,charts,graph,plot,trend"},
		Match:    grammar.Says("chart"),
		Read: func(s *grammar.Sentence) question.Request {
			s.Take("chart", grammar.Usage, grammar.Using, grammar.Above)
			q := facts.TrendQuery{Period: s.Period(slurmstate.Last(24 * time.Hour)), CPUs: !s.Take(grammar.GPU) && s.Take(grammar.CPU)}
			if !q.CPUs {
				q.GPUType = s.GPUType()
			}
			return Chart{q}
		},
	}
}

func (q Chart) Needs() facts.Needs { return facts.Needs{Trend: &q.TrendQuery} }

func (q Chart) Answer(given facts.Facts) question.Result {
	if fault := phrase.PeriodFault(q.Period, given.Now); fault != nil {
		return question.Fail(question.NotUnderstood, fault)
	}
	if given.Trend == nil {
		return noHistory()
	}
	if len(given.Trend.Lines) == 0 && len(given.Readable()) == len(given.Clusters) {
		if missing := question.Missing(given, q.GPUType, "", nil); missing != nil {
			return missing
		}
	}
	drawn := drawnTrend{Trend: given.Trend}
	if _, to := q.Period.Bounds(given.Now); to.Before(given.Now) {
		drawn.dates = phrase.Dates(drawn.From.In(to.Location()), drawn.To, given.Now)
	}
	return drawn
}

// drawnTrend answers `chart`.
type drawnTrend struct {
	*facts.Trend
	// dates is set for a period that is over.
	dates chat.Text
}

func (t drawnTrend) Reply(chat.Page) chat.Reply {
	if t.PNG == nil {
		reply := chat.Reply{Headline: chat.Textf("Nothing about %s was recorded %s.", t.Resource, t.dates.Or(chat.Textf("in the last %s", t.To.Sub(t.From))))}
		reply.Addf("`slurmbot serve` records use while it runs. For a cluster without GPUs, ask for `chart cpus`.")
		return reply
	}
	reply := chat.Reply{Files: t.Files()}
	if len(t.Lines) == 1 && t.dates == nil {
		reply.Headline = chat.Textf("Since %s, %s", t.From, useWords(t.Lines[0], t.Resource))
	} else {
		reply.Headline = chat.Textf("Use of %s %s", t.Resource, t.dates.Or(chat.Textf("since %s", t.From)))
	}
	for _, line := range t.Lines {
		if len(t.Lines) > 1 || t.dates != nil {
			reply.Addf("%s: %s.", line.Place(), useWords(line, t.Resource))
		}
		if !line.MeanInService.Known {
			continue
		}
		reply.Add(demandWords(line))
		if gap := time.Duration(line.UnobservedSeconds) * time.Second; gap >= notableGap {
			reply.Addf("I did not observe %s of that time.", gap)
		}
		if !line.Drawn {
			reply.Addf("It does not fit in the picture; add `on %s`.", line.Cluster)
		}
	}
	return reply
}

func useWords(l facts.TrendLine, resource string) chat.Text {
	if !l.MeanUsed.Known {
		return chat.Textf("the use of %s was not observed", resource)
	}
	return chat.Textf("%s of %s %s were in use on average, and %s at the peak",
		roundFigure(l.MeanUsed.Value), roundFigure(l.MeanInService.Value), resource, roundFigure(float64(l.PeakUsed.Value)))
}

func demandWords(l facts.TrendLine) chat.Text {
	switch {
	case !l.PeakWaiting.Known:
		return chat.Textf("Demand is unknown, as I could not read everyone's jobs.")
	case l.PeakWaiting.Value == 0:
		return chat.Textf("I saw no job waiting for them.")
	}
	return chat.Textf("Waiting jobs wanted %s on average, and %s at the peak.",
		roundFigure(l.MeanWaiting.Value), roundFigure(float64(l.PeakWaiting.Value)))
}
