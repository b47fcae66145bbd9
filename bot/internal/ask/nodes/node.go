// Package nodes describes and lists nodes.
package nodes

import (
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// Node asks about named nodes in detail.
type Node struct {
	Names []string
	// About holds what to say first, and Details adds the hardware that few jobs care about.
	About   []Aspect
	Details bool
}

func (Node) Kind() question.Kind {
	return question.Kind{
		Name: "node", Usage: "node NAME | HOSTLIST [memory | cpus | gpus | jobs | features | in detail]", Summary: "What a node is doing, and who is on it",
		Examples: []string{"node {node}"}, Common: 5,
		Menu: question.Menu("node", "node", chat.Option{Name: "name", Description: "A node or a hostlist", Required: true, Complete: chat.CompleteNode}),
		Match: func(s *grammar.Sentence) bool {
			return s.NamesNodes() && !s.SaysWord("nodes") && !s.SaysWord("problems")
		},
		Read: readNode,
	}
}

func readNode(s *grammar.Sentence) question.Request {
	s.Take(grammar.Node)
	q := Node{Details: s.Take(grammar.Details)}
	for i := range s.Tokens {
		if t := &s.Tokens[i]; !t.Used && aspects[t.Concept] != "" && !slices.Contains(q.About, aspects[t.Concept]) {
			q.About = append(q.About, aspects[t.Concept])
		}
	}
	s.Tolerate(grammar.Who, grammar.Using, grammar.Running, grammar.Job, grammar.Free, grammar.Idle, grammar.GPU, grammar.CPU,
		grammar.Memory, grammar.Feature, grammar.Why, grammar.Down, grammar.Drained, grammar.Up, grammar.Problems)
	q.Names = s.Nodes(true)
	return q
}

func (Node) Needs() facts.Needs { return facts.Needs{Nodes: true, Queue: true, GPUUse: true} }

func (q Node) Answer(given facts.Facts) question.Result {
	filter := Filter{Names: q.Names}
	picked, failure := pickNodes(filter, given)
	switch {
	case failure != nil:
		return failure
	case len(picked.nodes) > mostDescribed || len(picked.nodes) == 0:
		return listOf(picked, q.asList(filter))
	}
	return nodeDescriptions{picked, q, given.Now}
}

func (q Node) asList(filter Filter) Nodes {
	list := Nodes{Filter: filter, Details: q.Details}
	switch {
	case slices.Contains(q.About, AboutJobs):
		list.Columns = []JobColumn{ColumnJobs}
	case len(q.About) == 1:
		list.About = q.About[0]
	}
	return list
}

// mostDescribed is how many nodes are described in full. More than that get a row each.
const mostDescribed = 3

// nodeDescriptions answers "node c-0-02".
type nodeDescriptions struct {
	pickedNodes
	asked Node
	// askedAt is the present, also for saved output.
	askedAt time.Time
}

func (d nodeDescriptions) Reply(page chat.Page) chat.Reply {
	replies := make([]chat.Reply, len(d.nodes))
	for i, n := range d.nodes {
		replies[i] = d.describe(n, page)
	}
	reply := phrase.StackReplies(replies)
	reply.Add(d.jobCaveats()...)
	return reply
}

func (d nodeDescriptions) describe(n pickedNode, page chat.Page) chat.Reply {
	name, about := d.qualified(chat.Quote(n.Name), n.cluster), d.asked.About
	cpus := chat.Textf("%d of %d CPUs free", n.free.FreeCPUs, n.CPUs)
	if n.free.Obstacle == slurmstate.NoMemoryLeft {
		cpus = AboutCPUs.of(n)
	}
	state := chat.Textf("%s: %s, load %s", phrase.NodeStateWords(n.Node), cpus, loadText(n.Load))
	reply := chat.Reply{Headline: chat.Textf("%s is %s", name, state)}
	if len(about) > 0 {
		var told []chat.Text
		for _, aspect := range about {
			told = append(told, aspect.of(n))
		}
		reply.Headline = chat.Textf("%s has %s", name, chat.Join(told, "; "))
		if slices.Contains(about, AboutCPUs) {
			state = chat.Textf("%s, with load %s", phrase.NodeStateWords(n.Node), loadText(n.Load))
		}
		reply.Addf("It is %s.", state)
	}
	if n.Reason != "" {
		reply.Addf("Reason: %s", phrase.NodeReason(n.Node))
	}
	for _, p := range n.problems {
		if p.Kind != slurmstate.ProblemState {
			reply.Addf("%s: %s", problemSeverity(p.Red), phrase.ProblemWords(n.Node, p))
		}
	}
	reply.Add(n.claims()...)
	if cleanup := n.cleanupWords(); cleanup != nil {
		reply.Addf("No job can start here, as %s.", cleanup)
	}
	tenants := n.tenants()
	columns := []chat.Column{{}, {MaxWidth: 10}, {Right: true}, {Right: true}, {}, {}}
	reply.AddTable(columns, len(tenants), page, func(i int) []chat.Text {
		cells := append(tenantNames(tenants[i].Job), phrase.ShareCells(tenants[i].Held(), true)...)
		if state := tenants[i].Job.State; state != slurmstate.JobRunning {
			cells = append(cells, phrase.JobStateWord(state))
		}
		return cells
	})
	if len(about) == 0 || slices.Contains(about, AboutGPUs) || slices.Contains(about, AboutJobs) {
		n.addGPUUse(&reply, d.askedAt, page)
	}
	if slices.Contains(about, AboutJobs) {
		reply.Add(endWords(tenants))
	}
	// Sites that give their GPUs no type tend to name the model in a feature.
	if untyped := func(g slurmstate.NodeGPUs) bool { return g.Type == "" }; slices.Contains(about, AboutGPUs) && len(n.Features) > 0 && slices.ContainsFunc(n.GPUs, untyped) {
		reply.Addf("Slurm gives them no type. The node has the %s.", featureWords(n.Node))
	}
	if len(about) == 0 || d.asked.Details {
		reply.Add(chat.If(len(n.GPUs) > 0, gpuWords(n)), nodeGRESLine(n.Node), ramWords(n), nodePlaceLine(n.Node))
	}
	if d.asked.Details {
		reply.Add(nodeHardwareLines(n.Node)...)
	}
	return reply
}

// endWords says when the jobs on a node will have left it, if each has a time limit.
func endWords(tenants []slurmstate.Tenant) chat.Text {
	if len(tenants) == 0 {
		return nil
	}
	last := slices.MaxFunc(tenants, func(a, b slurmstate.Tenant) int { return slurmstate.CompareDeadlines(a.Job, b.Job) }).Job.Deadline()
	return chat.If(!last.IsZero(), chat.Textf("%s by %s.", chat.Plural(len(tenants), "It ends", "The last of them ends"), last))
}

// claims says whom a node is kept for.
func (n pickedNode) claims() []chat.Text {
	var claims []chat.Text
	// Slurm makes the user whose jobs run there the owner.
	if n.Owner == facts.Withheld && slices.ContainsFunc(n.tenants(), func(t slurmstate.Tenant) bool { return t.Job.User != "" }) {
		claims = append(claims, chat.Textf("Only jobs of %s can start on it for now.", n.cluster.Login))
	} else if n.Owner != "" {
		claims = append(claims, chat.Textf("Only jobs of %s can start on it for now.", n.Owner))
	}
	switch next := n.nextReservation(); {
	case next == nil:
	case next.Start.After(n.now):
		claims = append(claims, chat.Textf("Reservation %s takes it from %s to %s.", next.Name, next.Start, next.End))
	default:
		claims = append(claims, chat.Textf("It is in reservation %s until %s.", phrase.WithAside(chat.Quote(next.Name), holders(next)), next.End))
	}
	return claims
}

// holders names whom a reservation is for, unless it lists those whom it keeps out.
func holders(r *slurmstate.Reservation) chat.Text {
	names := slices.Concat(r.Users, r.Accounts, r.Groups)
	return chat.If(len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "-") }),
		chat.Textf("for %s", phrase.Listed(names)))
}

// nextReservation returns the one that the node is in, or else will be in first, or nil.
func (n pickedNode) nextReservation() (next *slurmstate.Reservation) {
	for i := range n.cluster.Snapshot.Reservations {
		r := &n.cluster.Snapshot.Reservations[i]
		if r.End.After(n.now) && (next == nil || r.Start.Before(next.Start)) && slices.Contains(r.Nodes, n.Name) {
			next = r
		}
	}
	return next
}

func nodeGRESLine(node *slurmstate.Node) chat.Text {
	var parts []chat.Text
	for _, g := range node.GRES {
		part := chat.Textf("%s:%d", phrase.GRESName(g.Name, g.Type), g.Total)
		if g.Used.Known {
			part = chat.Textf("%s (%d used)", part, g.Used.Value)
		}
		parts = append(parts, part)
	}
	return chat.If(len(parts) > 0, chat.Textf("Other resources: %s", chat.Join(parts, ", ")))
}

func nodePlaceLine(node *slurmstate.Node) chat.Text {
	partitions := chat.Textf("In no partition")
	if len(node.Partitions) > 0 {
		partitions = chat.Textf("In %s %s", chat.Plural(len(node.Partitions), "partition", "partitions"), phrase.Listed(node.Partitions))
	}
	return chat.Join([]chat.Text{partitions, chat.If(len(node.Features) > 0, featureWords(node))}, "; ")
}

func nodeHardwareLines(node *slurmstate.Node) []chat.Text {
	disk := chat.If(node.TmpDisk.Known, chat.Textf("No temporary disk"))
	if node.TmpDisk.Value > 0 {
		disk = chat.Textf("Temporary disk: %s", node.TmpDisk.Value)
	}
	return []chat.Text{
		chat.If(node.FreeMemory.Known, chat.Textf("%s of RAM is unused, even by the file cache", node.FreeMemory.Value)),
		chat.If(node.Sockets > 0, chat.Textf("%s × %s × %s",
			chat.Count(node.Sockets, "socket"), chat.Count(node.CoresPerSocket, "core"), chat.Count(node.ThreadsPerCore, "thread"))),
		disk,
	}
}
