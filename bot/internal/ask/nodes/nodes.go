package nodes

import (
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// Nodes asks for a row for each node.
type Nodes struct {
	Filter Filter
	// Columns adds each node's jobs, with these details.
	Columns []JobColumn
	// Details asks for every figure of each node, in a table too wide for a phone.
	Details bool
}

func (Nodes) Kind() question.Kind {
	return question.Kind{
		Name: "nodes", Usage: "nodes [FILTER] [in detail] [with jobs | gpus | names | accounts | start | end | elapsed]",
		Summary: "A row for each node", Examples: []string{"nodes", "idle nodes", "{type} nodes with jobs"},
		Menu: question.Menu("nodes", "nodes", question.PartitionOption),
		Match: func(s *grammar.Sentence) bool {
			return s.Has(grammar.Node) && (!s.Has(grammar.Free) || !s.Has(grammar.GPU, grammar.CPU) && !s.HasName(s.Known.IsGPUType))
		},
		Read: readNodes,
	}
}

// JobColumn is a detail of each job in a list of nodes.
type JobColumn string

// The details. ColumnJobs alone gives ids, users and CPUs.
const (
	ColumnJobs    JobColumn = "jobs"
	ColumnGPUs    JobColumn = "gpus"
	ColumnName    JobColumn = "names"
	ColumnAccount JobColumn = "accounts"
	ColumnStart   JobColumn = "start"
	ColumnEnd     JobColumn = "end"
	ColumnElapsed JobColumn = "elapsed"
)

var jobColumns = map[grammar.Concept]JobColumn{
	grammar.Job: ColumnJobs, grammar.User: ColumnJobs, grammar.GPU: ColumnGPUs, grammar.Name: ColumnName, grammar.Account: ColumnAccount,
	grammar.Start: ColumnStart, grammar.End: ColumnEnd, grammar.Elapsed: ColumnElapsed,
}

var nodeStates = []struct {
	word grammar.Concept
	flag slurmstate.NodeFlag
}{
	{grammar.Idle, slurmstate.NodeIdle}, {grammar.Mixed, slurmstate.NodeMixed}, {grammar.Allocated, slurmstate.NodeAllocated},
	{grammar.Down, slurmstate.NodeDown}, {grammar.Drained, slurmstate.NodeDrain}, {grammar.Reserved, slurmstate.NodeReserved},
	{grammar.Completing, slurmstate.NodeCompleting}, {grammar.Planned, slurmstate.NodePlanned}, {grammar.Maintenance, slurmstate.NodeMaintenance},
}

func readNodes(s *grammar.Sentence) question.Request {
	var q Nodes
	q.Filter = takeLabelledFilter(s)
	// Columns are the run of such words that "with" begins.
	inColumns := false
	for i := range s.Tokens {
		t := &s.Tokens[i]
		column, isColumn := jobColumns[t.Concept]
		if inColumns = !t.Used && isColumn && (inColumns || t.After == "with"); inColumns {
			t.Used = true
			if !slices.Contains(q.Columns, column) {
				q.Columns = append(q.Columns, column)
			}
		}
	}
	if s.Take(grammar.Job) && len(q.Columns) == 0 {
		q.Columns = []JobColumn{ColumnJobs}
	}
	for _, state := range nodeStates {
		if s.Take(state.word) {
			q.Filter.States = append(q.Filter.States, state.flag)
		}
	}
	if s.TakeFirst(func(t *grammar.Token) bool { return t.Concept == grammar.Using && t.After == "in" }).Used {
		q.Filter.States = append(q.Filter.States, slurmstate.NodeMixed, slurmstate.NodeAllocated)
	}
	if s.Take(grammar.Free) {
		q.Filter.States, q.Filter.InService = append(q.Filter.States, slurmstate.NodeIdle), true
	}
	q.Filter.Flagged, q.Details = s.Take(grammar.Flagged), s.Take(grammar.Details, grammar.Memory)
	takeBareFilter(s, &q.Filter)
	return q
}

func (Nodes) Needs() facts.Needs { return facts.Needs{Nodes: true, Queue: true} }

func (q Nodes) Answer(given facts.Facts) question.Result {
	picked, failure := pickNodes(q.Filter, given)
	if failure != nil {
		return failure
	}
	return nodeList{picked, q}
}

// nodeList answers "nodes", with pestat's filters and job columns.
type nodeList struct {
	pickedNodes
	asked Nodes
}

func (l nodeList) Reply(page chat.Page) chat.Reply {
	reply := chat.Reply{Headline: l.headline()}
	if len(l.asked.Columns) > 0 {
		l.addJobTable(&reply, page)
		reply.Add(l.jobCaveats()...)
		return reply
	}
	columns, legend := l.columns(l.asked.Details || page == chat.AllPages)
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
	reply.Add(l.Caveats...)
	return reply
}

func (l nodeList) headline() chat.Text {
	switch {
	case len(l.nodes) == 0 && l.Partial:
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
		{phrase.Titled(chat.Column{Title: "cluster"}, l.several),
			func(n pickedNode) chat.Text { return chat.If(l.several, chat.Quote(n.cluster.Name)) }},
		{chat.Column{Title: "node"}, flaggedName},
		{chat.Column{Title: "state"}, nodeStateCell},
	}
	load := nodeFigure("load", func(n pickedNode) chat.Text { return loadText(n.Load) })
	total := nodeFigure("mem", func(n pickedNode) chat.Text { return chat.Textf("%s", n.Memory) })
	unallocated := nodeFigure("unalloc", func(n pickedNode) chat.Text { return phrase.MemoryText(n.UnallocatedMemory()) })
	free := nodeFigure("free", func(n pickedNode) chat.Text { return phrase.MemoryText(n.FreeMemory) })
	gpus := nodeFigure("GPU", usedGPUsCell)
	if !slices.ContainsFunc(l.nodes, func(n pickedNode) bool { return len(n.GPUs) > 0 }) {
		gpus.Title = ""
	}
	switch filter := l.asked.Filter; {
	case all:
		cores := nodeFigure("cores", func(n pickedNode) chat.Text { return chat.Textf("%d", n.Sockets*n.CoresPerSocket) })
		cpus := nodeFigure("CPU", func(n pickedNode) chat.Text {
			idle, other := n.SpareCPUs()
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
		return phrase.NodeFlagWords(n.Node, slurmstate.NodeDrain)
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
