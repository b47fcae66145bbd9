package past

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// UsageResult answers `usage`.
type UsageResult struct {
	From     time.Time      `json:"from"`
	To       time.Time      `json:"to"`
	By       facts.Grouping `json:"by"`
	Clusters []UsageTotal   `json:"clusters"`
	Rows     []UsageEntry   `json:"usage"`
	// These narrow the use. Accounts has the one that was asked for, and then those under it.
	User      string   `json:"user,omitempty"`
	Accounts  []string `json:"accounts,omitempty"`
	Partition string   `json:"partition,omitempty"`

	// calendar is set if the period was not named by its length.
	calendar, mine bool
	now            time.Time
	notes          []chat.Text
	importAdvice   chat.Text
}

// UsageTotal is all the use of one cluster, which is unknown if nothing of the period was recorded.
type UsageTotal struct {
	facts.UsageGaps
	CPUHours slurmstate.Optional[float64] `json:"cpu_hours"`
	GPUHours slurmstate.Optional[float64] `json:"gpu_hours"`
}

func (t UsageTotal) unobserved() time.Duration {
	return time.Duration(t.UnobservedSeconds) * time.Second
}

// UsageEntry is a row of the result. GPU types have no CPU hours.
type UsageEntry struct {
	Cluster  string                       `json:"cluster"`
	Name     string                       `json:"name"`
	CPUHours slurmstate.Optional[float64] `json:"cpu_hours"`
	GPUHours float64                      `json:"gpu_hours"`
}

// UsageOf ranks and totals recorded use, which must have been redacted.
func UsageOf(usage *facts.Usage) UsageResult {
	result := UsageResult{From: usage.From, To: usage.To, By: usage.By, Partition: usage.Partition, now: usage.To, Clusters: []UsageTotal{}, Rows: []UsageEntry{}}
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
	for _, row := range slices.SortedFunc(slices.Values(usage.Rows), facts.CompareUsage) {
		switch {
		case usage.By != facts.ByType:
			result.Rows = append(result.Rows, UsageEntry{row.Cluster, row.Name, slurmstate.Some(row.CPUHours), row.GPUHours})
		case row.Name != facts.NoGPUType:
			result.Rows = append(result.Rows, UsageEntry{Cluster: row.Cluster, Name: row.Name, GPUHours: row.GPUHours})
		}
	}
	return result
}

func (u *UsageResult) narrowTo(subject facts.UsageSubject, mine bool) {
	u.User, u.mine = cmp.Or(u.User, subject.Login), mine
	for _, account := range subject.Accounts {
		if !slices.Contains(u.Accounts, account) {
			u.Accounts = append(u.Accounts, account)
		}
	}
	if subject.TreeUnknown {
		u.notes = append(u.notes, chat.Textf("Any accounts under %s on %s may be missing, as I cannot tell them.", subject.Accounts[0], subject.Cluster))
	}
}

// Reply implements Result.
func (u UsageResult) Reply(page chat.Page) chat.Reply {
	reply := chat.Reply{Headline: u.Headline()}
	if u.User == "" || u.By != facts.ByUser {
		u.addTable(&reply, page)
	}
	if slices.ContainsFunc(u.Rows, func(row UsageEntry) bool { return u.By == facts.ByNode && row.Name == facts.NodeNotSeen }) {
		reply.Addf("%s is use whose split over nodes Slurm had dropped before I read it.", facts.NodeNotSeen)
	}
	if len(u.Accounts) > 1 {
		reply.Addf("That takes in the %s under it: %s.", chat.Plural(len(u.Accounts)-1, "account", "accounts"), phrase.Listed(u.Accounts[1:]))
	}
	reply.Add(u.notes...)
	reply.Add(u.Caveats()...)
	reply.Add(u.importAdvice)
	reply.Addf("%sHours are allocated, not busy, time.%s", chat.If(!u.calendar, chat.Textf("That is %s. ", phrase.Dates(u.From, u.To, u.now))),
		chat.If(slices.ContainsFunc(u.Clusters, func(t UsageTotal) bool { return !t.Imported }),
			chat.Textf(" Jobs that came and went between two reads are missing.")))
	return reply
}

// subject writes "Your use", "Use by bob in partition gpu" or "Use by account physics".
func (u UsageResult) subject() chat.Text {
	parts := []chat.Text{chat.Textf("Use")}
	switch {
	case u.mine:
		parts[0] = chat.Textf("Your use")
	case u.User != "":
		parts[0] = chat.Textf("Use by %s", u.User)
	}
	if len(u.Accounts) > 0 {
		parts = append(parts, chat.Textf("%s account %s", chat.If(u.User == "", chat.Textf("by")).Or(chat.Textf("under")), u.Accounts[0]))
	}
	return chat.Join(append(parts, chat.If(u.Partition != "", chat.Textf("in partition %s", u.Partition))), " ")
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
	if u.calendar {
		return chat.Textf("%s %s: %s", u.subject(), phrase.Dates(u.From, u.To, u.now), chat.Join(totals, "; "))
	}
	period := max(time.Minute, u.To.Sub(u.From).Round(time.Minute))
	return chat.Textf("%s in the last %s: %s", u.subject(), period, chat.Join(totals, "; "))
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
	if u.By != facts.ByType {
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
		cells[1] = chat.Quote(cmp.Or(row.Name, "(none)"))
		if u.By == facts.ByType {
			cells[1] = chat.Quote(phrase.GPUName(row.Name))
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
		if gap := c.unobserved(); gap >= notableGap {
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

// roundFigure writes 0, <0.1, 2.5, 27314, 270k or 1.2M.
func roundFigure(figure float64) chat.Text {
	unit := ""
	switch {
	case figure >= 999_500:
		figure, unit = figure/1e6, "M"
	case figure >= 100_000:
		figure, unit = figure/1e3, "k"
	case figure > 0 && figure < 0.05:
		return chat.Quote("<0.1")
	}
	if figure >= 10 {
		return chat.Textf("%.0f%s", figure, unit)
	}
	return chat.Quote(strings.TrimSuffix(strconv.FormatFloat(figure, 'f', 1, 64), ".0") + unit)
}
