package summary

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/phrase"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// groupTotals is what some accounts hold and wait for. It is taken before redaction, and so has nothing but counts.
type groupTotals struct {
	Accounts []string `json:"accounts"`
	// Listed is false, and the counts mean nothing, if the jobs were not read.
	Listed    bool `json:"listed"`
	Running   int  `json:"running_jobs"`
	GPUs      int  `json:"gpus"`
	CPUs      int  `json:"cpus"`
	Waiting   int  `json:"waiting_jobs"`
	LongWaits int  `json:"long_waits"`
	Stuck     int  `json:"stuck_jobs"`
	// WastedGPUs is unknown without an exporter.
	WastedGPUs slurmstate.Optional[int] `json:"wasted_gpus"`
	// The hours are unknown without history.
	GPUHours slurmstate.Optional[float64] `json:"gpu_hours"`
	CPUHours slurmstate.Optional[float64] `json:"cpu_hours"`
}

func (c clusterMaterial) addUpGroup() {
	t, s := c.group, c.Clusters[0].Snapshot
	if c.Usage != nil && slices.ContainsFunc(c.Usage.Gaps, func(g facts.UsageGaps) bool { return g.Observed }) {
		t.GPUHours.Known, t.CPUHours.Known = true, true
		for _, row := range c.Usage.Rows {
			t.GPUHours.Value, t.CPUHours.Value = t.GPUHours.Value+row.GPUHours, t.CPUHours.Value+row.CPUHours
		}
	}
	if t.Listed = s != nil && s.Queue.Listed(); !t.Listed {
		return
	}
	for job := range s.Queue.All() {
		switch {
		case !c.Within.HasJob(job):
		case job.State.Active():
			t.Running, t.GPUs, t.CPUs = t.Running+1, t.GPUs+job.Size.TotalGPUs(), t.CPUs+job.Size.CPUs
		case job.State.Waiting():
			t.Waiting += job.Count()
			if waitsLong(job, s) {
				t.LongWaits += job.Count()
			}
			if job.Stuck() {
				t.Stuck += job.Count()
			}
		}
	}
	if s.GPUUse.Read() {
		t.WastedGPUs = slurmstate.Some(s.Waste(slurmstate.Scope{}, c.Within.HasJob).Wasted)
	}
}

func (t *groupTotals) name() chat.Text {
	return chat.Textf("%s %s", chat.Plural(len(t.Accounts), "account", "accounts"), strings.Join(t.Accounts, ", "))
}

func (t *groupTotals) jobsLine() chat.Text {
	return chat.If(t.Listed, chat.Textf("Jobs: %d running, with %s and %s; %d waiting",
		t.Running, chat.Count(t.GPUs, "GPU"), chat.Count(t.CPUs, "CPU"), t.Waiting))
}

// addTotals stands in for a section that could name a person or a job.
func (r *clusterReport) addTotals(section config.Section, c clusterMaterial) {
	switch t := c.group; section {
	case config.SectionUsage:
		r.add(chat.If(c.historyFailure != nil, chat.Textf("History cannot be read")))
		if t.GPUHours.Known {
			r.add(chat.Textf("%.1f GPU hours and %.1f CPU hours were recorded since %s", t.GPUHours.Value, t.CPUHours.Value, c.Usage.From))
		}
	case config.SectionWasted:
		r.add(chat.If(t.WastedGPUs.Value > 0, chat.Textf("%s held and idle", chat.Count(t.WastedGPUs.Value, "GPU"))))
	case config.SectionWaits:
		r.add(phrase.JobsCaveat(c.Clusters[0]), longWaitsLine(t.LongWaits))
	case config.SectionStuck:
		r.add(phrase.JobsCaveat(c.Clusters[0]), stuckLine(t.Stuck))
	}
}

// isKeptFrom reports whether, on any of its clusters, the audience may not learn the totals of the summary's accounts.
func (m material) isKeptFrom(viewer access.Viewer) bool {
	return slices.ContainsFunc(m.clusters, func(c clusterMaterial) bool {
		return slices.ContainsFunc(m.Accounts, func(account string) bool { return !viewer.MayTotal(c.Clusters[0].Name, account) })
	})
}

// Barred lists the destinations that a summary is not posted to, for the reason that access.NotTheirChannel gives.
// A cluster that has not been read bars none, as what it keeps private is not known yet.
func Barred(summary config.Summary, clusters []slurmstate.Cluster, audience func(chat.Destination) access.Viewer) (barred []chat.Destination) {
	if len(summary.Accounts) == 0 {
		return nil
	}
	var read facts.Facts
	for _, cluster := range clusters {
		if cluster.Snapshot != nil {
			read.Clusters = append(read.Clusters, facts.Cluster{Cluster: cluster})
		}
	}
	covered := outline(summary, read)
	for _, address := range summary.To {
		if to := (chat.Destination{Platform: chat.Platform(address.Platform), ID: address.ID}); covered.isKeptFrom(audience(to)) {
			barred = append(barred, to)
		}
	}
	return barred
}
