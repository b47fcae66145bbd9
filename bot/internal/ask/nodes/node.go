// Package nodes describes and lists nodes.
package nodes

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// Node asks about named nodes in detail.
type Node struct{ Names []string }

func (Node) Kind() question.Kind {
	return question.Kind{
		Name: "node", Usage: "node NAME | HOSTLIST", Summary: "What a node is doing, and who is on it",
		Examples: []string{"node {node}"}, Common: 5,
		Menu: question.Menu("node", "node", chat.Option{Name: "name", Description: "A node or a hostlist", Required: true, Complete: chat.CompleteNode}),
		Match: func(s *grammar.Sentence) bool {
			return s.NamesNodes() && !s.SaysWord("nodes") && !s.SaysWord("problems")
		},
		Read: func(s *grammar.Sentence) question.Request {
			s.Take(grammar.Node)
			s.Tolerate(grammar.Who, grammar.Using, grammar.Running, grammar.Job, grammar.Free, grammar.Idle, grammar.GPU, grammar.CPU,
				grammar.Memory, grammar.Why, grammar.Down, grammar.Drained, grammar.Up, grammar.Problems)
			return Node{Names: s.Nodes(true)}
		},
	}
}

func (Node) Needs() facts.Needs { return facts.Needs{Nodes: true, Queue: true} }

func (q Node) Answer(given facts.Facts) question.Result {
	filter := Filter{Names: q.Names}
	picked, failure := pickNodes(filter, given)
	switch {
	case failure != nil:
		return failure
	case len(picked.nodes) > mostDescribed || len(picked.nodes) == 0:
		return nodeList{picked, Nodes{Filter: filter}}
	}
	return nodeDescriptions{picked}
}

// mostDescribed is how many nodes are described in full. More than that get a row each.
const mostDescribed = 3

// nodeDescriptions answers "node c-0-02".
type nodeDescriptions struct{ pickedNodes }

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
	reply := chat.Reply{Headline: chat.Textf("%s is %s: %d of %d CPUs allocated, load %s",
		d.qualified(chat.Quote(n.Name), n.cluster), phrase.NodeStateWords(n.Node), n.AllocatedCPUs, n.CPUs, loadText(n.Load))}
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
	reply.Add(nodeGPULine(n.cluster.Snapshot.AvailabilityOf(n.Node)), nodeGRESLine(n.Node), nodeMemoryLine(n.Node), nodeHardwareLine(n.Node))
	return reply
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
		claims = append(claims, chat.Textf("It is in reservation %s until %s.", next.Name, next.End))
	}
	return claims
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

// nodeGPULine writes "GPUs: 8 v100 (4 used, 4 stranded with no CPUs left)".
func nodeGPULine(a slurmstate.Availability) chat.Text {
	lack := chat.Textf("memory")
	if a.Obstacle == slurmstate.NoCPUsLeft {
		lack = chat.Textf("CPUs")
	}
	var types []chat.Text
	for _, g := range a.GPUs {
		classes := phrase.CountedParts([]int{g.Used, g.Free, g.Stranded, g.Reserved, g.Unavailable, g.Unknown},
			chat.Textf("used"), chat.Textf("free"), chat.Textf("stranded with no %s left", lack), chat.Textf("reserved"),
			chat.Textf("unavailable"), chat.Textf("whose use Slurm does not tell"))
		types = append(types, phrase.WithAside(phrase.JobGPUs([]slurmstate.GPUCount{{Type: g.Type, Count: g.Total}}), classes))
	}
	return chat.If(len(types) > 0, chat.Textf("GPUs: %s", chat.Join(types, "; ")))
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

func nodeMemoryLine(node *slurmstate.Node) chat.Text {
	parts := []chat.Text{chat.Textf("Memory: %s", node.Memory)}
	if unallocated := node.UnallocatedMemory(); unallocated.Known {
		parts = append(parts, chat.Textf("%s unallocated", unallocated.Value))
	}
	if node.FreeMemory.Known {
		parts = append(parts, chat.Textf("%s free by the OS", node.FreeMemory.Value))
	}
	line := chat.Join(parts, ", ")
	switch {
	case node.TmpDisk.Value > 0:
		return chat.Textf("%s. Temporary disk: %s", line, node.TmpDisk.Value)
	case node.TmpDisk.Known:
		return chat.Textf("%s. No temporary disk", line)
	}
	return line
}

func nodeHardwareLine(node *slurmstate.Node) chat.Text {
	var parts []chat.Text
	if node.Sockets > 0 {
		parts = append(parts, chat.Textf("%s × %s × %s",
			chat.Count(node.Sockets, "socket"), chat.Count(node.CoresPerSocket, "core"), chat.Count(node.ThreadsPerCore, "thread")))
	}
	if len(node.Partitions) > 0 {
		parts = append(parts, chat.Textf("%s %s", chat.Plural(len(node.Partitions), "partition", "partitions"), phrase.Listed(node.Partitions)))
	}
	if len(node.Features) > 0 {
		parts = append(parts, chat.Textf("%s %s", chat.Plural(len(node.Features), "feature", "features"),
			phrase.Shortened(strings.Join(node.Features, ", "), 200)))
	}
	return chat.Join(parts, "; ")
}
