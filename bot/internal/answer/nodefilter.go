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
	thresholds := cmp.Or(facts.Thresholds, slurmstate.DefaultThresholds())
	for i := range facts.Clusters {
		c := &facts.Clusters[i]
		picked.searched += len(c.Snapshot.Nodes)
		now, reserved := asOf(*c, facts.Now), reservedNodes(c.Snapshot, filter.Reservation)
		for _, node := range namedNodes(c.Snapshot, filter.Names) {
			if !nodeMatches(filter, node) || filter.Reservation != "" && !reserved[node.Name] || !hostsMatchingJob(filter, c, node) {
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

// namedNodes returns every node if there are no names.
func namedNodes(s *slurmstate.Snapshot, names []string) []*slurmstate.Node {
	var nodes []*slurmstate.Node
	for i := 0; len(names) == 0 && i < len(s.Nodes); i++ {
		nodes = append(nodes, &s.Nodes[i])
	}
	seen := map[string]bool{}
	for _, name := range names {
		if node := s.Node(name); node != nil && !seen[name] {
			seen[name], nodes = true, append(nodes, node)
		}
	}
	return nodes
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

func nodeMatches(f command.NodeFilter, node *slurmstate.Node) bool {
	has := func(names []string, name string) bool {
		return name == "" || slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
	}
	ofType := func(g slurmstate.NodeGPUs) bool { return f.GPUType == "" || slurmstate.MatchGPUType(f.GPUType, g.Type) }
	free := node.FreeMemory
	return has(node.Partitions, f.Partition) && has(node.Features, f.Feature) &&
		(!f.GPUs && f.GPUType == "" || slices.ContainsFunc(node.GPUs, ofType)) &&
		(len(f.States) == 0 || inAnyState(node.State, f.States)) &&
		(!f.InService || !node.State.OutOfService()) &&
		(f.MemoryBelow == 0 || free.Known && free.Value < f.MemoryBelow) &&
		(f.MemoryAbove == 0 || free.Known && free.Value > f.MemoryAbove)
}

// inAnyState does not count a drained or reserved node as idle, although Slurm's base state for it is IDLE.
func inAnyState(state slurmstate.NodeState, flags []slurmstate.NodeFlag) bool {
	return slices.ContainsFunc(flags, func(flag slurmstate.NodeFlag) bool {
		return state.Has(flag) && (flag != slurmstate.NodeIdle || state.TakesJobs() && !state.Has(slurmstate.NodeReserved))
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
			return queue.Coverage == slurmstate.NoJobs || queue.Coverage == slurmstate.TooManyJobs || len(queue.Find(id)) > 0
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
