package nodes

import (
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// addJobTable has a row for each job on each node, with that job's own share of it.
func (l nodeList) addJobTable(reply *chat.Reply, page chat.Page) {
	type row struct {
		node   *pickedNode
		tenant slurmstate.Tenant
	}
	var rows []row
	for i := range l.nodes {
		tenants := l.nodes[i].tenants()
		if len(tenants) == 0 {
			rows = append(rows, row{node: &l.nodes[i]})
		}
		for _, t := range tenants {
			if named := l.asked.Filter.Jobs; len(named) == 0 || slices.ContainsFunc(named, t.Job.Matches) {
				rows = append(rows, row{&l.nodes[i], t})
			}
		}
	}
	columns := []chat.Column{
		phrase.Titled(chat.Column{Title: "cluster"}, l.several), {Title: "node"}, {Title: "job"},
		{Title: "user", MaxWidth: 10}, {Title: "CPU", Right: true},
	}
	details := slices.DeleteFunc(slices.Clone(l.asked.Columns), func(c JobColumn) bool { return c == ColumnJobs })
	for _, detail := range details {
		column := chat.Column{Title: string(detail)}
		if detail == ColumnName || detail == ColumnAccount {
			column.MaxWidth = 12
		}
		columns = append(columns, column)
	}
	reply.AddTable(columns, len(rows), page, func(i int) []chat.Text {
		n, t := rows[i].node, rows[i].tenant
		cells := []chat.Text{chat.If(l.several, chat.Quote(n.cluster.Name)), chat.Quote(n.Name)}
		if t.Job == nil {
			return append(cells, chat.Textf("-"))
		}
		cpus := chat.Textf("?")
		if held := t.Held().CPUs; held.Known {
			cpus = chat.Textf("%d", held.Value)
		}
		cells = append(append(cells, tenantNames(t.Job)...), cpus)
		for _, detail := range details {
			cells = append(cells, tenantDetail(t, detail, n.now))
		}
		return cells
	})
}

func tenantDetail(t slurmstate.Tenant, detail JobColumn, now time.Time) chat.Text {
	ran, end := t.Job.RunTime(now), t.Job.Deadline()
	switch {
	case detail == ColumnName:
		return phrase.JobName(t.Job)
	case detail == ColumnAccount:
		return chat.Quote(t.Job.Account)
	case detail == ColumnGPUs && t.Share != nil:
		return phrase.ShareDevices(t.Share, true)
	case detail == ColumnStart && !t.Job.Started.IsZero():
		return chat.Textf("%s ago", now.Sub(t.Job.Started))
	case detail == ColumnElapsed && ran.Known:
		return chat.Textf("%s", ran.Value)
	case detail == ColumnEnd && !end.IsZero():
		return chat.Textf("in %s", end.Sub(now))
	case detail == ColumnEnd && t.Job.TimeLimit.Value == slurmstate.Unlimited:
		return chat.Textf("no limit")
	}
	return chat.Textf("?")
}
