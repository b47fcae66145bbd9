package answer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/command"
	"slurmbot/slurmstate"
)

// Usage is recorded use over a period.
type Usage struct {
	From, To time.Time
	By       command.Grouping
	// A cluster's rows add up to all its use.
	Rows []UsageRow
	// Gaps has an entry for each cluster.
	Gaps []UsageGaps
}

// UsageRow is the use by one user, account, node or GPU type.
type UsageRow struct {
	Cluster, Name      string
	CPUHours, GPUHours float64
}

// Two rows stand for use that cannot be divided without guessing.
const (
	// NodeNotSeen is the use whose split over nodes was never seen.
	NodeNotSeen = "(not seen)"
	// NoGPUType holds all the CPU hours of a grouping by GPU type.
	NoGPUType = "(CPUs)"
)

// UsageGaps says what a cluster's figures lack.
type UsageGaps struct {
	Cluster string `json:"cluster"`
	// Observed is false if the jobs were never read in the period.
	Observed          bool  `json:"observed"`
	UnobservedSeconds int64 `json:"unobserved_seconds"`
	// OwnJobsOnly is set if PrivateData hid other people's jobs for any of the period.
	OwnJobsOnly bool `json:"own_jobs_only"`
	// These are the CPU hours of runs that count only until they were last seen, and of those whose GPUs are unknown.
	EndUnseenCPUHours   float64 `json:"end_unseen_cpu_hours"`
	GPUsUnknownCPUHours float64 `json:"gpus_unknown_cpu_hours"`
}

// CompareUsage puts the largest first, by GPU hours and then by CPU hours.
func CompareUsage(a, b UsageRow) int {
	return cmp.Or(cmp.Compare(b.GPUHours, a.GPUHours), cmp.Compare(b.CPUHours, a.CPUHours),
		strings.Compare(a.Cluster, b.Cluster), strings.Compare(a.Name, b.Name))
}

// UsageResult answers `usage`.
type UsageResult struct {
	From     time.Time        `json:"from"`
	To       time.Time        `json:"to"`
	By       command.Grouping `json:"by"`
	Clusters []UsageTotal     `json:"clusters"`
	Rows     []UsageEntry     `json:"usage"`
}

// UsageTotal is all the use of one cluster, which is unknown if nothing of the period was recorded.
type UsageTotal struct {
	UsageGaps
	CPUHours slurmstate.Optional[float64] `json:"cpu_hours"`
	GPUHours slurmstate.Optional[float64] `json:"gpu_hours"`
}

// UsageEntry is a row of the result. GPU types have no CPU hours.
type UsageEntry struct {
	Cluster  string                       `json:"cluster"`
	Name     string                       `json:"name"`
	CPUHours slurmstate.Optional[float64] `json:"cpu_hours"`
	GPUHours float64                      `json:"gpu_hours"`
}

// UsageOf ranks and totals recorded use, which must have been redacted.
func UsageOf(usage *Usage) UsageResult {
	result := UsageResult{From: usage.From, To: usage.To, By: usage.By, Clusters: []UsageTotal{}, Rows: []UsageEntry{}}
	for _, gaps := range usage.Gaps {
		total := UsageTotal{UsageGaps: gaps}
		total.CPUHours.Known, total.GPUHours.Known = gaps.Observed, gaps.Observed
		for _, row := range usage.Rows {
			if row.Cluster == gaps.Cluster {
				total.CPUHours = slurmstate.Some(total.CPUHours.Value + row.CPUHours)
				total.GPUHours = slurmstate.Some(total.GPUHours.Value + row.GPUHours)
			}
		}
		result.Clusters = append(result.Clusters, total)
	}
	for _, row := range slices.SortedFunc(slices.Values(usage.Rows), CompareUsage) {
		switch {
		case usage.By != command.ByType:
			result.Rows = append(result.Rows, UsageEntry{row.Cluster, row.Name, slurmstate.Some(row.CPUHours), row.GPUHours})
		case row.Name != NoGPUType:
			result.Rows = append(result.Rows, UsageEntry{Cluster: row.Cluster, Name: row.Name, GPUHours: row.GPUHours})
		}
	}
	return result
}

// Reply implements Result.
func (u UsageResult) Reply(page chat.Page) chat.Reply {
	reply := chat.Reply{Headline: u.Headline()}
	u.addTable(&reply, page)
	if slices.ContainsFunc(u.Rows, func(row UsageEntry) bool { return u.By == command.ByNode && row.Name == NodeNotSeen }) {
		reply.Addf("%s is use whose split over nodes Slurm had dropped before I read it.", NodeNotSeen)
	}
	reply.Add(u.Caveats()...)
	reply.Addf("Hours are allocated, not busy, time. Jobs that came and went between two reads are missing.")
	return reply
}

// Headline gives each cluster's total.
func (u UsageResult) Headline() chat.Text {
	totals := make([]chat.Text, len(u.Clusters))
	for i, total := range u.Clusters {
		switch {
		case !total.CPUHours.Known:
			totals[i] = chat.Textf("nothing recorded")
		case total.GPUHours.Value > 0:
			totals[i] = chat.Textf("%s GPU hours and %s CPU hours", roundFigure(total.GPUHours.Value), roundFigure(total.CPUHours.Value))
		default:
			totals[i] = chat.Textf("%s CPU hours", roundFigure(total.CPUHours.Value))
		}
		if len(u.Clusters) > 1 {
			totals[i] = chat.Textf("%s on %s", totals[i], total.Cluster)
		}
	}
	period := max(time.Minute, u.To.Sub(u.From).Round(time.Minute))
	return chat.Textf("Use in the last %s: %s", period, chat.Join(totals, "; "))
}

// Leaders names the first few rows in one line, with the hours that they are ranked by. There must be a row.
func (u UsageResult) Leaders(count int) chat.Text {
	byGPUs := u.Rows[0].GPUHours > 0
	var leaders []chat.Text
	for _, row := range u.Rows[:min(count, len(u.Rows))] {
		if !byGPUs {
			leaders = append(leaders, chat.Textf("%s %s", row.Name, roundFigure(row.CPUHours.Value)))
		} else if row.GPUHours > 0 {
			leaders = append(leaders, chat.Textf("%s %s", row.Name, roundFigure(row.GPUHours)))
		}
	}
	if byGPUs {
		return chat.Textf("Most GPU hours: %s", chat.Join(leaders, ", "))
	}
	return chat.Textf("Most CPU hours: %s", chat.Join(leaders, ", "))
}

func (u UsageResult) addTable(reply *chat.Reply, page chat.Page) {
	columns := []chat.Column{{MaxWidth: 10}, {Title: string(u.By), MaxWidth: 16}, {Right: true}, {Right: true}}
	withGPUs := slices.ContainsFunc(u.Rows, func(row UsageEntry) bool { return row.GPUHours > 0 })
	if withGPUs {
		columns[2].Title = "GPU h"
	}
	if u.By != command.ByType {
		columns[3].Title = "CPU h"
	}
	if len(u.Clusters) == 1 {
		columns[1].MaxWidth = 26
	}
	reply.AddTable(columns, len(u.Rows), page, func(i int) []chat.Text {
		row, cells := u.Rows[i], make([]chat.Text, len(columns))
		if len(u.Clusters) > 1 {
			cells[0] = chat.Quote(row.Cluster)
		}
		if cells[1] = chat.Quote(cmp.Or(row.Name, "(none)")); u.By == command.ByType {
			cells[1] = chat.Quote(gpuName(row.Name))
		}
		if withGPUs {
			cells[2] = roundFigure(row.GPUHours)
		}
		if row.CPUHours.Known {
			cells[3] = roundFigure(row.CPUHours.Value)
		}
		return cells
	})
}

// notableGap is the least unobserved time that replies mention.
const notableGap = time.Minute

// Caveats says what the figures lack.
func (u UsageResult) Caveats() []chat.Text {
	var lines []chat.Text
	for _, c := range u.Clusters {
		if gap := time.Duration(c.UnobservedSeconds) * time.Second; gap >= notableGap {
			lines = append(lines, chat.Textf("I did not observe %s for %s of that time, so jobs from then may be missing.", c.Cluster, gap))
		}
		if c.OwnJobsOnly {
			lines = append(lines, chat.Textf("%s hid other people's jobs from this account (PrivateData), so they are missing.", c.Cluster))
		}
		if c.EndUnseenCPUHours > 0 {
			lines = append(lines, chat.Textf("%s CPU hours on %s are from runs whose end I did not see; they count until last seen.",
				roundFigure(c.EndUnseenCPUHours), c.Cluster))
		}
		if c.GPUsUnknownCPUHours > 0 {
			lines = append(lines, chat.Textf("%s CPU hours on %s are from runs whose GPUs are unknown, and not counted.",
				roundFigure(c.GPUsUnknownCPUHours), c.Cluster))
		}
	}
	return lines
}

// roundFigure writes 0, <0.1, 2.5, 314, 27k or 1.2M.
func roundFigure(figure float64) chat.Text {
	unit := ""
	switch {
	case figure >= 999_500:
		figure, unit = figure/1e6, "M"
	case figure >= 10_000:
		figure, unit = figure/1e3, "k"
	case figure > 0 && figure < 0.05:
		return chat.Quote("<0.1")
	}
	if figure >= 10 {
		return chat.Textf("%.0f%s", figure, unit)
	}
	return chat.Quote(strings.TrimSuffix(strconv.FormatFloat(figure, 'f', 1, 64), ".0") + unit)
}

func recordedUsage(facts Facts) Result {
	if facts.Usage == nil {
		return noHistory()
	}
	return UsageOf(facts.Usage)
}

func noHistory() Failure {
	return Fail(Unreadable, chat.Textf("No history has been recorded here."),
		chat.Textf("`slurmbot serve` records it while it runs. Ask as the same user, with the same config."))
}
