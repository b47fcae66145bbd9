package answer

import (
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/command"
	"slurmbot/slurmstate"
)

// nodeList answers "nodes", with pestat's filters and job columns.
type nodeList struct {
	pickedNodes
	question command.Nodes
}

func listNodes(q command.Nodes, facts Facts) Result {
	picked, failure := pickNodes(q.Filter, facts)
	if failure != nil {
		return failure
	}
	return nodeList{picked, q}
}

func (l nodeList) Reply(page chat.Page) chat.Reply {
	reply := chat.Reply{Headline: l.headline()}
	if len(l.question.Columns) > 0 {
		l.addJobTable(&reply, page)
		reply.Add(l.jobCaveats()...)
		return reply
	}
	columns, legend := l.columns(l.question.Details || page == chat.AllPages)
	heads := make([]chat.Column, len(columns))
	for i, c := range columns {
		heads[i] = c.Column
	}
	reply.AddTable(heads, len(l.nodes), page, func(i int) []chat.Text {
		cells := make([]chat.Text, len(columns))
		for at, c := range columns {
			cells[at] = c.cell(l.nodes[i])
		}
		return cells
	})
	if len(l.nodes) > 0 {
		reply.Add(legend)
	}
	if slices.ContainsFunc(l.nodes, func(n pickedNode) bool { return len(n.problems) > 0 }) {
		reply.Addf("! is a red flag and ? a warning. For the causes: `problems`")
	}
	reply.Add(l.caveats...)
	return reply
}

func (l nodeList) headline() chat.Text {
	switch {
	case len(l.nodes) == 0 && l.partial:
		return chat.Textf("I can see no such nodes")
	case len(l.nodes) == 0:
		return chat.Textf("None of the %s matches", chat.Count(l.searched, "node"))
	}
	allocated, cpus, out := 0, 0, 0
	for _, n := range l.nodes {
		allocated, cpus = allocated+n.AllocatedCPUs, cpus+n.CPUs
		if n.State.OutOfService() {
			out++
		}
	}
	count := chat.Count(l.searched, "node")
	if len(l.nodes) < l.searched {
		count = chat.Textf("%d of %s", len(l.nodes), count)
	}
	if out > 0 {
		count = chat.Textf("%s, %d out of service", count, out)
	}
	return chat.Textf("%s: %d of %d CPUs allocated", count, allocated, cpus)
}

type nodeColumn struct {
	chat.Column
	cell func(pickedNode) chat.Text
}

func nodeFigure(title string, cell func(pickedNode) chat.Text) nodeColumn {
	return nodeColumn{chat.Column{Title: title, Right: true}, cell}
}

// columns picks the figures that fit a phone, unless all are asked for, and says how to read them.
func (l nodeList) columns(all bool) (columns []nodeColumn, legend chat.Text) {
	columns = []nodeColumn{
		{titled(chat.Column{Title: "cluster"}, l.several), func(n pickedNode) chat.Text { return clusterCell(n.cluster.Name, l.several) }},
		{chat.Column{Title: "node"}, flaggedName},
		{chat.Column{Title: "state"}, nodeStateCell},
	}
	load := nodeFigure("load", func(n pickedNode) chat.Text { return loadText(n.Load) })
	total := nodeFigure("mem", func(n pickedNode) chat.Text { return chat.Textf("%s", n.Memory) })
	unallocated := nodeFigure("unalloc", func(n pickedNode) chat.Text { return memoryText(n.UnallocatedMemory()) })
	free := nodeFigure("free", func(n pickedNode) chat.Text { return memoryText(n.FreeMemory) })
	gpus := nodeFigure("GPU", usedGPUsCell)
	if !slices.ContainsFunc(l.nodes, func(n pickedNode) bool { return len(n.GPUs) > 0 }) {
		gpus.Title = ""
	}
	switch filter := l.question.Filter; {
	case all:
		cores := nodeFigure("cores", func(n pickedNode) chat.Text { return chat.Textf("%d", n.Sockets*n.CoresPerSocket) })
		cpus := nodeFigure("CPU", func(n pickedNode) chat.Text {
			idle, other := n.Node.SpareCPUs()
			return chat.Textf("%d/%d/%d/%d", n.AllocatedCPUs, idle, other, n.CPUs)
		})
		return append(columns, cores, cpus, load, total, unallocated, free, gpus),
			chat.Textf("CPUs are allocated/idle/other/total, GPUs used/total. Free memory is the OS's figure, which counts cache as used.")
	case filter.MemoryBelow > 0 || filter.MemoryAbove > 0:
		return append(columns, total, unallocated, free), chat.Textf("Free memory is the OS's figure, which counts cache as used.")
	}
	cpus := nodeFigure("CPU", func(n pickedNode) chat.Text { return chat.Textf("%d/%d", n.AllocatedCPUs, n.CPUs) })
	unallocated.Title = "mem"
	return append(columns, cpus, load, unallocated, gpus),
		chat.Textf("CPU and GPU are used/total; mem is unallocated. For more: `nodes in detail`")
}

func flaggedName(n pickedNode) chat.Text {
	switch {
	case n.red():
		return chat.Textf("%s!", n.Name)
	case len(n.problems) > 0:
		return chat.Textf("%s?", n.Name)
	}
	return chat.Quote(n.Name)
}

// nodeStateCell is a state in one short word: the node's class, or the flag that says more.
func nodeStateCell(n pickedNode) chat.Text {
	switch state, class := n.State, n.cluster.Snapshot.ClassOf(n.Node); {
	case state.Has(slurmstate.NodeDown):
		return chat.Textf("down")
	case state.Has(slurmstate.NodeNotResponding):
		return chat.Textf("silent")
	case state.Has(slurmstate.NodeDrain):
		return nodeFlagWords(n.Node, slurmstate.NodeDrain)
	case state.Has(slurmstate.NodeMaintenance):
		return chat.Textf("maint.")
	case class == slurmstate.ClassOutOfService:
		return chat.Textf("faulty")
	case class == slurmstate.ClassReserved:
		return chat.Textf("reserved")
	case state.Has(slurmstate.NodePoweringUp, slurmstate.NodeRebootIssued):
		return chat.Textf("booting")
	case state.Has(slurmstate.NodePoweredDown, slurmstate.NodePoweringDown):
		return chat.Textf("off")
	case state.Has(slurmstate.NodeCompleting):
		return chat.Textf("cleanup")
	case class == slurmstate.ClassClosed:
		return chat.Textf("closed")
	case state.Has(slurmstate.NodeAllocated):
		return chat.Textf("busy")
	case class == slurmstate.ClassBusy:
		return chat.Textf("mixed")
	}
	return chat.Textf("idle")
}

func usedGPUsCell(n pickedNode) chat.Text {
	used, total, known := 0, 0, true
	for _, g := range n.GPUs {
		used, total, known = used+g.Used.Value, total+g.Total, known && g.Used.Known
	}
	switch {
	case total == 0:
		return nil
	case !known:
		return chat.Textf("?/%d", total)
	}
	return chat.Textf("%d/%d", used, total)
}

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
			if named := l.question.Filter.Jobs; len(named) == 0 || slices.ContainsFunc(named, t.Job.Matches) {
				rows = append(rows, row{&l.nodes[i], t})
			}
		}
	}
	columns := []chat.Column{
		titled(chat.Column{Title: "cluster"}, l.several), {Title: "node"}, {Title: "job"},
		{Title: "user", MaxWidth: 10}, {Title: "CPU", Right: true},
	}
	details := slices.DeleteFunc(slices.Clone(l.question.Columns), func(c command.JobColumn) bool { return c == command.ColumnJobs })
	for _, detail := range details {
		column := chat.Column{Title: string(detail)}
		if detail == command.ColumnName || detail == command.ColumnAccount {
			column.MaxWidth = 12
		}
		columns = append(columns, column)
	}
	reply.AddTable(columns, len(rows), page, func(i int) []chat.Text {
		n, t := rows[i].node, rows[i].tenant
		cells := []chat.Text{clusterCell(n.cluster.Name, l.several), chat.Quote(n.Name)}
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

func tenantDetail(t slurmstate.Tenant, detail command.JobColumn, now time.Time) chat.Text {
	ran, end := t.Job.RunTime(now), t.Job.Deadline()
	switch {
	case detail == command.ColumnName:
		return jobName(t.Job)
	case detail == command.ColumnAccount:
		return chat.Quote(t.Job.Account)
	case detail == command.ColumnGPUs && t.Share != nil:
		return shareDevices(t.Share, true)
	case detail == command.ColumnStart && !t.Job.Started.IsZero():
		return chat.Textf("%s ago", now.Sub(t.Job.Started))
	case detail == command.ColumnElapsed && ran.Known:
		return chat.Textf("%s", ran.Value)
	case detail == command.ColumnEnd && !end.IsZero():
		return chat.Textf("in %s", end.Sub(now))
	case detail == command.ColumnEnd && t.Job.TimeLimit.Value == slurmstate.Unlimited:
		return chat.Textf("no limit")
	}
	return chat.Textf("?")
}
