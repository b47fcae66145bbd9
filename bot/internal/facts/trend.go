package facts

import (
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// TrendQuery says what to draw: GPUs, or CPUs if that is set.
type TrendQuery struct {
	Period  slurmstate.Period
	CPUs    bool
	GPUType string
}

// Resource says what a chart counts.
func (q TrendQuery) Resource() string {
	if q.CPUs {
		return "CPUs"
	}
	return strings.TrimSpace(q.GPUType + " GPUs")
}

// Trend is use and demand over a period, as a picture and in figures. It names nobody.
type Trend struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Resource is "CPUs", "GPUs" or, say, "a100 GPUs".
	Resource string      `json:"resource"`
	Lines    []TrendLine `json:"trends"`
	// PNG is nil if nothing was observed.
	PNG []byte `json:"png_base64"`
}

// Files holds the picture, if there is one.
func (t *Trend) Files() []chat.File {
	if t.PNG == nil {
		return nil
	}
	return []chat.File{{Name: "chart.png", Data: t.PNG}}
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

// Place names the cluster and the partition.
func (l TrendLine) Place() string {
	if l.Partition == "" {
		return l.Cluster
	}
	return l.Cluster + ", partition " + l.Partition
}
