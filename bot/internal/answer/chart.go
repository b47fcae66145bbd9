package answer

import (
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/command"
	"slurmbot/slurmstate"
)

// Trend is use and demand over a period, as a picture and in figures. It names nobody, and answers `chart`.
type Trend struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Resource is "CPUs", "GPUs" or, say, "a100 GPUs".
	Resource string      `json:"resource"`
	Lines    []TrendLine `json:"trends"`
	// PNG is nil if nothing was observed.
	PNG []byte `json:"png_base64"`
}

// TrendLine is one cluster or partition, over the part of the period that was observed. Peaks are those of the samples.
type TrendLine struct {
	Cluster           string                       `json:"cluster"`
	Partition         string                       `json:"partition,omitempty"`
	MeanInService     slurmstate.Optional[float64] `json:"mean_in_service"`
	MeanUsed          slurmstate.Optional[float64] `json:"mean_used"`
	PeakUsed          slurmstate.Optional[int]     `json:"peak_used"`
	MeanWaiting       slurmstate.Optional[float64] `json:"mean_waiting"`
	PeakWaiting       slurmstate.Optional[int]     `json:"peak_waiting"`
	UnobservedSeconds int64                        `json:"unobserved_seconds"`
	// Drawn is set if the picture has a panel for it.
	Drawn bool `json:"drawn"`
}

// ResourceName says what a chart counts.
func ResourceName(question command.Chart) string {
	if question.CPUs {
		return "CPUs"
	}
	return strings.TrimSpace(question.GPUType + " GPUs")
}

// Place names the cluster and the partition.
func (l TrendLine) Place() string {
	if l.Partition == "" {
		return l.Cluster
	}
	return l.Cluster + ", partition " + l.Partition
}

// Reply implements Result.
func (t *Trend) Reply(chat.Page) chat.Reply {
	if t.PNG == nil {
		reply := chat.Reply{Headline: chat.Textf("Nothing about %s was recorded in the last %s.", t.Resource, t.To.Sub(t.From))}
		reply.Addf("`slurmbot serve` records use while it runs. For a cluster without GPUs, ask for `chart cpus`.")
		return reply
	}
	reply := chat.Reply{Files: t.Files()}
	if len(t.Lines) == 1 {
		reply.Headline = chat.Textf("Since %s, %s", t.From, t.Lines[0].use(t.Resource))
	} else {
		reply.Headline = chat.Textf("Use of %s since %s", t.Resource, t.From)
	}
	for _, line := range t.Lines {
		if len(t.Lines) > 1 {
			reply.Addf("%s: %s.", line.Place(), line.use(t.Resource))
		}
		if !line.MeanInService.Known {
			continue
		}
		reply.Add(line.demand())
		if gap := time.Duration(line.UnobservedSeconds) * time.Second; gap >= notableGap {
			reply.Addf("I did not observe %s of that time.", gap)
		}
		if !line.Drawn {
			reply.Addf("It does not fit in the picture; add `on %s`.", line.Cluster)
		}
	}
	return reply
}

// Files holds the picture, if there is one.
func (t *Trend) Files() []chat.File {
	if t.PNG == nil {
		return nil
	}
	return []chat.File{{Name: "chart.png", Data: t.PNG}}
}

func (l TrendLine) use(resource string) chat.Text {
	if !l.MeanUsed.Known {
		return chat.Textf("the use of %s was not observed", resource)
	}
	return chat.Textf("%s of %s %s were in use on average, and %s at the peak",
		roundFigure(l.MeanUsed.Value), roundFigure(l.MeanInService.Value), resource, roundFigure(float64(l.PeakUsed.Value)))
}

func (l TrendLine) demand() chat.Text {
	switch {
	case !l.PeakWaiting.Known:
		return chat.Textf("Demand is unknown, as I could not read everyone's jobs.")
	case l.PeakWaiting.Value == 0:
		return chat.Textf("I saw no job waiting for them.")
	}
	return chat.Textf("Waiting jobs wanted %s on average, and %s at the peak.",
		roundFigure(l.MeanWaiting.Value), roundFigure(float64(l.PeakWaiting.Value)))
}

func recordedTrend(q command.Chart, facts Facts) Result {
	if facts.Trend == nil {
		return noHistory()
	}
	if len(facts.Trend.Lines) == 0 && len(readable(facts.Clusters)) == len(facts.Clusters) {
		if missing := Missing(facts, q.GPUType, "", nil); missing != nil {
			return missing
		}
	}
	return facts.Trend
}
