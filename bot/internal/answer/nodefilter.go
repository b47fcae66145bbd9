package answer

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/command"
	"slurmbot/slurmstate"
)

// pickedNode is a node that a question covers.
type pickedNode struct {
	*slurmstate.Node
	cluster  *Cluster
	now      time.Time
	problems []slurmstate.Problem
}

func (n pickedNode) tenants() []slurmstate.Tenant { return n.cluster.Snapshot.Queue.On(n.Name) }

func (n pickedNode) red() bool {
	return slices.ContainsFunc(n.problems, func(p slurmstate.Problem) bool { return p.Red })
}

// pickedNodes is the part that the results of all questions about nodes share.
type pickedNodes struct {
	nodes []pickedNode
	// searched is how many nodes the clusters have.
	searched int
	jobSight
	several bool
}

// pickNodes returns a Failure if the filter names what does not exist, or what the audience may not know.
func pickNodes(filter command.NodeFilter, facts Facts) (pickedNodes, Result) {
	picked := pickedNodes{several: len(facts.Clusters) > 1}
	failure := missingForNodes(filter, facts)
	if failure == nil && filtersByJob(filter) {
		picked.jobSight, failure = sightOf(ownersIn(filter), facts)
	}
	if failure != nil {
		return picked, failure
	}
	scope := slurmstate.ScopeOf(filter.Partition, filter.GPUType, nil)
	thresholds := cmp.Or(facts.Thresholds, slurmstate.DefaultThresholds())
	for i := range facts.Clusters {
		c := &facts.Clusters[i]
		picked.searched += len(c.Snapshot.Nodes)
		now, reserved := c.Snapshot.AsOf(facts.Now), reservedNodes(c.Snapshot, filter.Reservation)
		for _, node := range c.Snapshot.NodesNamed(filter.Names) {
			if !scope.HasNode(node) || !nodeMatches(filter, c.Snapshot, node) || !hostsMatchingJob(filter, c, node) ||
				filter.Reservation != "" && !reserved[node.Name] {
				continue
			}
			n := pickedNode{node, c, now, c.Snapshot.Problems(node, thresholds, now)}
			if (!filter.Flagged || len(n.problems) > 0) && (!filter.Red || n.red()) {
				picked.nodes = append(picked.nodes, n)
			}
		}
	}
	return picked, nil
}

func reservedNodes(s *slurmstate.Snapshot, reservation string) map[string]bool {
	nodes := map[string]bool{}
	for _, r := range s.Reservations {
		for i := 0; strings.EqualFold(r.Name, reservation) && i < len(r.Nodes); i++ {
			nodes[r.Nodes[i]] = true
		}
	}
	return nodes
}

func nodeMatches(f command.NodeFilter, s *slurmstate.Snapshot, node *slurmstate.Node) bool {
	isFeature := func(name string) bool { return strings.EqualFold(name, f.Feature) }
	free := node.FreeMemory
	return (f.Feature == "" || slices.ContainsFunc(node.Features, isFeature)) &&
		(!f.GPUs || len(node.GPUs) > 0) &&
		(len(f.States) == 0 || inAnyState(s, node, f.States)) &&
		(!f.InService || !node.State.OutOfService()) &&
		(f.MemoryBelow == 0 || free.Known && free.Value < f.MemoryBelow) &&
		(f.MemoryAbove == 0 || free.Known && free.Value > f.MemoryAbove)
}

// inAnyState goes by the node's class for idle, since Slurm's base state for a drained or reserved node is IDLE too.
func inAnyState(s *slurmstate.Snapshot, node *slurmstate.Node, flags []slurmstate.NodeFlag) bool {
	return slices.ContainsFunc(flags, func(flag slurmstate.NodeFlag) bool {
		switch flag {
		case slurmstate.NodeIdle:
			return s.ClassOf(node) == slurmstate.ClassIdle
		case slurmstate.NodeReserved:
			return node.State.Has(flag) || s.ClassOf(node) == slurmstate.ClassReserved
		}
		return node.State.Has(flag)
	})
}

func ownersIn(f command.NodeFilter) jobOwners { return jobOwners{f.Mine, f.User, f.Group, f.Account} }

func filtersByJob(f command.NodeFilter) bool {
	return ownersIn(f) != jobOwners{} || f.QOS != "" || len(f.Jobs) > 0
}

func hostsMatchingJob(f command.NodeFilter, c *Cluster, node *slurmstate.Node) bool {
	return !filtersByJob(f) || slices.ContainsFunc(c.Snapshot.Queue.On(node.Name), func(t slurmstate.Tenant) bool {
		return ownersIn(f).match(c, t.Job) && (f.QOS == "" || strings.EqualFold(t.Job.QOS, f.QOS)) &&
			(len(f.Jobs) == 0 || slices.ContainsFunc(f.Jobs, t.Job.Matches))
	})
}

func missingForNodes(f command.NodeFilter, facts Facts) Result {
	for _, id := range f.Jobs {
		mayHave := func(c Cluster) bool {
			queue := c.Snapshot.Queue
			return !queue.Listed() || len(queue.Find(id)) > 0
		}
		if !slices.ContainsFunc(facts.Clusters, mayHave) {
			return noSuchJob(id, facts.Clusters)
		}
	}
	if failure := Missing(facts, f.GPUType, f.Partition, f.Names); failure != nil {
		return failure
	}
	if failure := missingFeature(f.Feature, facts); failure != nil {
		return failure
	}
	return missingReservation(f.Reservation, facts)
}

func missingFeature(feature string, facts Facts) Result {
	if feature == "" {
		return nil
	}
	var features []string
	for _, c := range facts.Clusters {
		for i := range c.Snapshot.Nodes {
			features = append(features, c.Snapshot.Nodes[i].Features...)
		}
	}
	if slices.ContainsFunc(features, func(f string) bool { return strings.EqualFold(f, feature) }) {
		return nil
	}
	return Fail(NotFound, chat.Textf("No node has the feature %s.", feature), choices(chat.Textf("Features here"), features))
}

func missingReservation(name string, facts Facts) Result {
	var names []string
	for _, c := range facts.Clusters {
		for _, r := range c.Snapshot.Reservations {
			names = append(names, r.Name)
		}
	}
	if name == "" || slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) }) {
		return nil
	}
	return Fail(NotFound, chat.Textf("I can see no reservation %s.", name), choices(chat.Textf("Reservations"), names))
}

// jobCaveats says why the jobs shown for these nodes may not be all that there are.
func (p pickedNodes) jobCaveats() []chat.Text {
	if len(p.caveats) > 0 {
		return p.caveats
	}
	var caveats []chat.Text
	for i, n := range p.nodes {
		if i == 0 || n.cluster != p.nodes[i-1].cluster {
			caveats = append(caveats, JobsCaveat(*n.cluster))
		}
	}
	return caveats
}

// qualified names a node, with its cluster if there are several.
func (p pickedNodes) qualified(nodes chat.Text, cluster *Cluster) chat.Text {
	if p.several {
		return chat.Textf("%s on %s", nodes, cluster.Name)
	}
	return nodes
}
