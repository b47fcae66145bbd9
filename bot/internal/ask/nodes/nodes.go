package nodes

import (
	"cmp"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
)

// Nodes asks for a row for each node.
type Nodes struct {
	Filter Filter
	// Columns adds each node's jobs, with these details.
	Columns []JobColumn
	// Details asks for every figure of each node, in a table too wide for a phone.
	Details bool
	// About picks the columns. RAM and CPUs also put the nodes with the most first.
	About Aspect
}

func (Nodes) Kind() question.Kind {
	return question.Kind{
		Name: "nodes", Usage: "nodes [FILTER] [except WORDS] [memory | cpus | in detail] [with jobs | gpus | names | accounts | start | end | elapsed]",
		Summary: "A row for each node", Examples: []string{"nodes", "idle nodes", "{type} nodes with jobs"},
		Menu: question.Menu("nodes", "nodes", question.PartitionOption),
		Match: func(s *grammar.Sentence) bool {
			first := s.Find(func(t *grammar.Token) bool { return isGPUType(s)(t) || t.Concept == grammar.Ignoring })
			asksForType := first != nil && first.Concept != grammar.Ignoring
			return s.Has(grammar.Node) && (!s.Has(grammar.Free) || !s.Has(grammar.GPU, grammar.CPU) && !asksForType)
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
	takeStates(s, &q.Filter)
	q.About = takeSubject(s)
	q.Filter.Flagged, q.Details = s.Take(grammar.Flagged), s.Take(grammar.Details, grammar.Memory)
	pointsAtOne := s.Find(func(t *grammar.Token) bool {
		return t.Concept == grammar.Node && (t.After == "that" || t.After == "this") && !strings.HasSuffix(t.Text, "s")
	}) != nil
	takeBareFilter(s, &q.Filter)
	if pointsAtOne && len(q.Filter.Names) == 0 {
		s.Fail(chat.Textf("Which node? Give its name; `nodes` lists them."))
	}
	return q
}

// takeSubject takes the last word of "nodes memory", "nodes cpus" or "nodes features". Before "nodes" it would be a kind of node.
func takeSubject(s *grammar.Sentence) Aspect {
	for i := slices.IndexFunc(s.Tokens, func(t grammar.Token) bool { return t.Concept == grammar.Node }) + 1; i < len(s.Tokens); i++ {
		t := &s.Tokens[i]
		if !t.Used && (t.Concept == grammar.Memory && t.After != "with" || isCPUs(s)(t) || t.Concept == grammar.Feature) {
			t.Used = true
			return aspects[t.Concept]
		}
	}
	return ""
}

func (q Nodes) Needs() facts.Needs {
	return facts.Needs{Nodes: true, Queue: true, GPUUse: q.Filter.Flagged || q.Filter.GPUMemory > 0 || len(q.Filter.Names) > 0}
}

func (q Nodes) Answer(given facts.Facts) question.Result {
	picked, failure := pickNodes(q.Filter, given)
	if failure != nil {
		return failure
	}
	return listOf(picked, q)
}

func listOf(picked pickedNodes, asked Nodes) nodeList {
	slices.SortStableFunc(picked.nodes, func(a, b pickedNode) int { return cmp.Compare(asked.About.size(b), asked.About.size(a)) })
	return nodeList{picked, asked}
}

// nodeList answers "nodes", with pestat's filters and job columns.
type nodeList struct {
	pickedNodes
	asked Nodes
}

func (l nodeList) Reply(page chat.Page) chat.Reply {
	reply := chat.Reply{Headline: l.headline()}
	reply.Add(l.unsizedWords())
	if len(l.asked.Columns) > 0 {
		l.addJobTable(&reply, page)
		reply.Add(l.jobCaveats()...)
		return reply
	}
	l.addNodeTable(&reply, page)
	if slices.ContainsFunc(l.nodes, func(n pickedNode) bool { return len(n.problems) > 0 }) {
		reply.Addf("! is a red flag and ? a warning. For the causes: `problems`")
	}
	reply.Add(l.Caveats...)
	return reply
}

func (l nodeList) headline() chat.Text {
	filter := l.asked.Filter
	switch {
	case len(l.nodes) == 0 && l.Partial:
		return chat.Textf("I can see %s", filter.counted(chat.Textf("no"), 0))
	case len(l.nodes) == 0:
		return chat.Textf("There are %s", filter.counted(chat.Textf("no"), 0))
	case l.asked.About == AboutRAM || l.asked.About == AboutCPUs:
		return l.biggest()
	case l.asked.About == AboutFeatures:
		return chat.Textf("Features of %s", filter.number(len(l.nodes)))
	}
	free, cpus, out := 0, 0, 0
	for _, n := range l.nodes {
		free, cpus = free+n.free.FreeCPUs, cpus+n.CPUs
		if n.State.OutOfService() {
			out++
		}
	}
	if out == len(l.nodes) && len(filter.States) > 0 {
		names := make([]string, out)
		for i, n := range l.nodes {
			names[i] = n.Name
		}
		return chat.Textf("%s: %s", filter.number(out), phrase.HostsWithin(names, phrase.HostsInLine))
	}
	return phrase.WithAside(chat.Textf("%s: %d of %d CPUs free", filter.number(len(l.nodes)), free, cpus),
		chat.If(out > 0, chat.Textf("%s out of service", chat.Count(out, "node"))))
}

// biggest names the nodes that have the most of what is asked about.
func (l nodeList) biggest() chat.Text {
	about, first := l.asked.About, l.nodes[0]
	var names []string
	for _, n := range l.nodes {
		if about.size(n) == about.size(first) {
			names = append(names, n.Name)
		}
	}
	most := chat.Textf("RAM: %s", first.Memory)
	if about == AboutCPUs {
		most = chat.Textf("CPUs: %d", first.CPUs)
	}
	return chat.Textf("Of %s, %s %s the most %s%s", l.asked.Filter.number(len(l.nodes)), phrase.HostsWithin(names, phrase.HostsInLine),
		chat.Plural(len(names), "has", "have"), most, chat.If(len(names) > 1, chat.Textf(" each")))
}
