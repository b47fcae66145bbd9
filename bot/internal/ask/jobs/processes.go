package jobs

import (
	"cmp"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// Processes asks for a job's processes on its nodes.
type Processes struct{ Job slurmstate.JobID }

func (Processes) Kind() question.Kind {
	return question.Kind{
		Name: "processes", Usage: "processes ID", Summary: "A job's processes on each node, for its owner and admins",
		Examples: []string{"processes {job}"}, Traits: question.Personal,
		Words: grammar.Words{"processes": "processes,process,procs,ps,psjob"},
		Match: grammar.Says("processes"),
		Read: func(s *grammar.Sentence) question.Request {
			s.Take("processes", grammar.Mine, grammar.Running)
			return Processes{s.JobID()}
		},
	}
}

func (q Processes) Needs() facts.Needs { return facts.Needs{Job: q.Job, Processes: true} }

func (q Processes) Answer(given facts.Facts) question.Result {
	return withJob(q.Job, given, q.list)
}

func (q Processes) list(search jobSearch) question.Result {
	f := search.found[max(0, slices.IndexFunc(search.found, func(f foundJob) bool { return len(f.Processes) > 0 }))]
	list := &processList{Job: q.Job.String(), Processes: []processRow{}, Unreached: []unreachedNode{}, subject: f.subject()}
	for _, node := range f.Processes {
		list.add(f.Name, node)
	}
	if list.reached == 0 && f.has(slurmstate.JobState.Active) {
		return question.Fail(question.Unreadable, chat.Textf("I could not list the processes of job %s.", q.Job), list.unreached())
	}
	return list
}

// processList answers "processes 61".
type processList struct {
	Job string `json:"job"`
	// Processes is in the order of the job's nodes, and busiest first on each.
	Processes []processRow    `json:"processes"`
	Unreached []unreachedNode `json:"unreached_nodes"`

	subject chat.Text
	reached int
}

type processRow struct {
	Cluster    string         `json:"cluster"`
	Node       string         `json:"node"`
	PID        int            `json:"pid"`
	Program    string         `json:"program"`
	State      string         `json:"state"`
	Threads    int            `json:"threads"`
	CPUPercent float64        `json:"cpu_percent"`
	Memory     slurmstate.MiB `json:"memory_mib"`
	CPUSeconds float64        `json:"cpu_seconds"`
}

type unreachedNode struct {
	Cluster string `json:"cluster"`
	Node    string `json:"node"`
	Error   string `json:"error"`
}

func (l *processList) add(cluster string, node facts.NodeProcesses) {
	if node.Failure != nil {
		l.Unreached = append(l.Unreached, unreachedNode{cluster, node.Node, node.Failure.Error()})
		return
	}
	l.reached++
	first := len(l.Processes)
	for _, p := range node.Processes {
		l.Processes = append(l.Processes,
			processRow{cluster, node.Node, p.PID, p.Program, p.State, p.Threads, p.CPUPercent, p.Memory, p.CPUTime.Seconds()})
	}
	slices.SortStableFunc(l.Processes[first:], func(a, b processRow) int { return cmp.Compare(b.CPUPercent, a.CPUPercent) })
}

func (l *processList) Reply(page chat.Page) chat.Reply {
	if l.reached == 0 {
		return chat.Reply{Headline: chat.Textf("%s is not running, so it has no processes", l.subject)}
	}
	var percent float64
	var memory slurmstate.MiB
	threads := 0
	for _, p := range l.Processes {
		percent, memory, threads = percent+p.CPUPercent, memory+p.Memory, threads+p.Threads
	}
	count := len(l.Processes)
	reply := chat.Reply{Headline: chat.Textf("%s has %d %s on %s",
		l.subject, count, chat.Plural(count, "process", "processes"), chat.Count(l.reached, "node"))}
	columns := []chat.Column{
		{Title: "node"}, {Title: "pid", Right: true}, {Title: "program", MaxWidth: 12},
		{Title: "CPU%", Right: true}, {Title: "RAM", Right: true},
	}
	phrase.AddRows(&reply, columns, count, page, func(i int) []chat.Text {
		p := l.Processes[i]
		return []chat.Text{
			chat.Quote(p.Node), chat.Textf("%d", p.PID), chat.Quote(p.Program), chat.Textf("%.0f", p.CPUPercent), chat.Textf("%s", p.Memory),
		}
	})
	if count > 0 {
		reply.Addf("In all: %s, %.1f CPUs busy on average, %s in RAM.", chat.Count(threads, "thread"), percent/100, memory)
	}
	reply.Add(l.inState("D", chat.Textf("Waiting on a disk or the network")), l.inState("T", chat.Textf("Stopped")),
		l.inState("Z", chat.Textf("Ended but not collected")), l.unreached())
	return reply
}

func (l *processList) inState(letter string, meaning chat.Text) chat.Text {
	var programs []string
	for _, p := range l.Processes {
		if strings.HasPrefix(p.State, letter) {
			programs = append(programs, p.Program)
		}
	}
	if len(programs) == 0 {
		return nil
	}
	return chat.Textf("%s: %s", meaning, phrase.Listed(programs))
}

// unreached gives the first few causes, each with its nodes.
func (l *processList) unreached() chat.Text {
	const mostCauses = 3
	causes := phrase.GroupNodes(l.Unreached, func(n *unreachedNode) (string, string) { return n.Node, n.Error })
	var parts []chat.Text
	untold := len(l.Unreached)
	for _, cause := range causes[:min(len(causes), mostCauses)] {
		untold -= len(cause.Names)
		parts = append(parts, chat.Textf("%s: %.120s", phrase.HostsWithin(cause.Names, phrase.HostsInLine), cause.First.Error))
	}
	parts = append(parts, chat.If(untold > 0, chat.Count(untold, "more node")))
	return chat.If(len(causes) > 0, chat.Textf("Not listed for %s", chat.Join(parts, "; ")))
}
