package nodes

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// pickedNode is a node that a question covers.
type pickedNode struct {
	*slurmstate.Node
	cluster  *facts.Cluster
	now      time.Time
	problems []slurmstate.Problem
	// free is what a new job could get, through the partition if one is named.
	free slurmstate.Availability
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
	// unsized names those that were left out only because the memory of their GPUs is not known.
	unsized []string
	question.Sight
	several bool
}

// pickNodes returns a Failure if the filter names what does not exist, or what the audience may not know.
func pickNodes(filter Filter, given facts.Facts) (pickedNodes, question.Result) {
	picked := pickedNodes{several: len(given.Clusters) > 1}
	failure := missingForNodes(filter, given)
	if failure == nil && filtersByJob(filter) {
		picked.Sight, failure = question.SightOf(ownersIn(filter), given)
	}
	if failure != nil {
		return picked, failure
	}
	thresholds := cmp.Or(given.Thresholds, slurmstate.DefaultThresholds())
	for i := range given.Clusters {
		c := &given.Clusters[i]
		picked.searched += len(c.Snapshot.Nodes)
		now, reserved := c.Snapshot.AsOf(given.Now), reservedNodes(c.Snapshot, filter.Reservation)
		free, isExcepted := freeIn(c.Snapshot, filter.Partition), excepts(filter.Except, c.Snapshot)
		for _, node := range c.Snapshot.NodesNamed(filter.Names) {
			if !given.Within.HasNode(node) || !nodeMatches(filter, c.Snapshot, node) || isExcepted(node) ||
				!hostsMatchingJob(filter, c, node) || filter.Reservation != "" && !reserved[node.Name] {
				continue
			}
			n := pickedNode{node, c, now, c.Snapshot.Problems(node, thresholds, now), free(node)}
			switch enough := hasGPUMemory(filter, c.Snapshot, node); {
			case filter.Flagged && len(n.problems) == 0, filter.Red && !n.red():
			case !enough.Known:
				picked.unsized = append(picked.unsized, node.Name)
			case enough.Value:
				picked.nodes = append(picked.nodes, n)
			}
		}
	}
	return picked, nil
}

func hasGPUMemory(f Filter, s *slurmstate.Snapshot, node *slurmstate.Node) slurmstate.Optional[bool] {
	if f.GPUMemory == 0 {
		return slurmstate.Some(true)
	}
	known := true
	for _, gpus := range node.GPUs {
		if len(f.GPUTypes) > 0 && !slices.ContainsFunc(f.GPUTypes, func(word string) bool { return slurmstate.MatchGPUType(word, gpus.Type) }) {
			continue
		}
		enough := s.GPUSize(node, gpus.Type).AtLeast(f.GPUMemory)
		if enough.Known && enough.Value {
			return enough
		}
		known = known && enough.Known
	}
	return slurmstate.KnownIf(false, known)
}

func (p pickedNodes) unsizedWords() chat.Text {
	if len(p.unsized) == 0 {
		return nil
	}
	return chat.Textf("Left out, as Slurm does not tell their GPUs' memory: %s", phrase.Hosts(p.unsized))
}

func freeIn(s *slurmstate.Snapshot, partition string) func(*slurmstate.Node) slurmstate.Availability {
	if partition == "" {
		return s.AvailabilityOf
	}
	byName := map[string]slurmstate.Availability{}
	for _, a := range s.Availability(partition) {
		byName[a.Node.Name] = a
	}
	return func(node *slurmstate.Node) slurmstate.Availability {
		if a, found := byName[node.Name]; found {
			return a
		}
		return s.AvailabilityOf(node)
	}
}

func excepts(exceptions []Filter, s *slurmstate.Snapshot) func(*slurmstate.Node) bool {
	scopes := make([]slurmstate.Scope, len(exceptions))
	for i, f := range exceptions {
		scopes[i] = slurmstate.ScopeOf("", "", f.Names)
	}
	return func(node *slurmstate.Node) bool {
		for i, f := range exceptions {
			if scopes[i].HasNode(node) && nodeMatches(f, s, node) {
				return true
			}
		}
		return false
	}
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

func nodeMatches(f Filter, s *slurmstate.Snapshot, node *slurmstate.Node) bool {
	isFeature := func(name string) bool { return strings.EqualFold(name, f.Feature) }
	isGRES := func(g slurmstate.NodeGRES) bool { return slurmstate.MatchGPUType(f.GRES, g.Name+":"+g.Type) }
	hasType := func(gpuType string) bool { return slurmstate.ScopeOf("", gpuType, nil).HasNode(node) }
	free := node.FreeMemory
	return slurmstate.ScopeOf(f.Partition, "", nil).HasNode(node) &&
		(len(f.GPUTypes) == 0 || slices.ContainsFunc(f.GPUTypes, hasType)) &&
		within(node.Memory, f.RAM) && within(node.CPUs, f.CPUs) &&
		(f.Feature == "" || slices.ContainsFunc(node.Features, isFeature)) &&
		(f.GRES == "" || slices.ContainsFunc(node.GRES, isGRES)) &&
		(!f.GPUs || len(node.GPUs) > 0) &&
		(len(f.States) == 0 || inAnyState(s, node, f.States)) &&
		(!f.InService || !node.State.OutOfService()) &&
		(f.MemoryBelow == 0 || free.Known && free.Value < f.MemoryBelow) &&
		(f.MemoryAbove == 0 || free.Known && free.Value > f.MemoryAbove)
}

// inAnyState goes by the node's class for idle, since Slurm's base state for a drained or reserved node is IDLE too.
// Down takes in all that is out of service, as "what's down" does.
func inAnyState(s *slurmstate.Snapshot, node *slurmstate.Node, flags []slurmstate.NodeFlag) bool {
	return slices.ContainsFunc(flags, func(flag slurmstate.NodeFlag) bool {
		switch flag {
		case slurmstate.NodeIdle:
			return s.ClassOf(node) == slurmstate.ClassIdle
		case slurmstate.NodeDown:
			return node.State.OutOfService()
		case slurmstate.NodeReserved:
			return node.State.Has(flag) || s.ClassOf(node) == slurmstate.ClassReserved
		}
		return node.State.Has(flag)
	})
}

func ownersIn(f Filter) question.Owners {
	return question.Owners{Mine: f.Mine, User: f.User, Group: f.Group, Account: f.Account}
}

func filtersByJob(f Filter) bool {
	return ownersIn(f) != question.Owners{} || f.QOS != "" || len(f.Jobs) > 0
}

func hostsMatchingJob(f Filter, c *facts.Cluster, node *slurmstate.Node) bool {
	return !filtersByJob(f) || slices.ContainsFunc(c.Snapshot.Queue.On(node.Name), func(t slurmstate.Tenant) bool {
		return ownersIn(f).Match(c, t.Job) && (f.QOS == "" || strings.EqualFold(t.Job.QOS, f.QOS)) &&
			(len(f.Jobs) == 0 || slices.ContainsFunc(f.Jobs, t.Job.Matches))
	})
}

func missingForNodes(f Filter, given facts.Facts) question.Result {
	for _, id := range f.Jobs {
		mayHave := func(c facts.Cluster) bool {
			queue := c.Snapshot.Queue
			return !queue.Listed() || len(queue.Find(id)) > 0
		}
		if !slices.ContainsFunc(given.Clusters, mayHave) {
			return question.NoSuchJob(id, given.Clusters)
		}
	}
	for _, gpuType := range f.GPUTypes {
		if failure := question.Missing(given, gpuType, "", nil); failure != nil {
			return failure
		}
	}
	if failure := question.Missing(given, "", f.Partition, f.Names); failure != nil {
		return failure
	}
	for _, exception := range f.Except {
		if failure := missingForNodes(exception, given); failure != nil {
			return failure
		}
	}
	if failure := missingFeature(f.Feature, given); failure != nil {
		return failure
	}
	return missingReservation(f.Reservation, given)
}

func missingFeature(feature string, given facts.Facts) question.Result {
	if feature == "" {
		return nil
	}
	var features []string
	for _, c := range given.Clusters {
		features = append(features, c.Snapshot.Features()...)
	}
	if slices.ContainsFunc(features, func(f string) bool { return strings.EqualFold(f, feature) }) {
		return nil
	}
	return question.Fail(question.NotFound, chat.Textf("No node has the feature %s.", feature),
		question.Choices(chat.Textf("Features here"), features))
}

func missingReservation(name string, given facts.Facts) question.Result {
	var names []string
	for _, c := range given.Clusters {
		for _, r := range c.Snapshot.Reservations {
			names = append(names, r.Name)
		}
	}
	if name == "" || slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) }) {
		return nil
	}
	return question.Fail(question.NotFound, chat.Textf("I can see no reservation %s.", name), question.Choices(chat.Textf("Reservations"), names))
}

// jobCaveats says why the jobs shown for these nodes may not be all that there are.
func (p pickedNodes) jobCaveats() []chat.Text {
	if len(p.Caveats) > 0 {
		return p.Caveats
	}
	var caveats []chat.Text
	for i, n := range p.nodes {
		if i == 0 || n.cluster != p.nodes[i-1].cluster {
			caveats = append(caveats, phrase.JobsCaveat(*n.cluster))
		}
	}
	return caveats
}

// qualified names a node, with its cluster if there are several.
func (p pickedNodes) qualified(nodes chat.Text, cluster *facts.Cluster) chat.Text {
	if p.several {
		return chat.Textf("%s on %s", nodes, cluster.Name)
	}
	return nodes
}
