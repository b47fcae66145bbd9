package nodes

import (
	"cmp"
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

// Filter picks nodes. All the parts that are set must hold.
type Filter struct {
	Names              []string
	Partition, Feature string
	// GPUs keeps nodes that have some, of GPUType if that is set.
	GPUs    bool
	GPUType string
	// GRES is another generic resource, by its name or its type.
	GRES string
	// These keep the nodes of running jobs.
	Mine                      bool
	User, Group, Account, QOS string
	Jobs                      []slurmstate.JobID
	Reservation               string
	// States keeps nodes that have any of them; InService those that are neither down nor drained.
	States    []slurmstate.NodeFlag
	InService bool
	// Flagged keeps nodes with any problem, and Red those with a serious one.
	Flagged, Red bool
	// These bound the operating system's free memory; 0 is no bound.
	MemoryBelow, MemoryAbove slurmstate.MiB
}

func takeLabelledFilter(s *grammar.Sentence) Filter {
	f := Filter{
		User: s.Labelled(grammar.User), Group: s.Labelled(grammar.Group), Account: s.Labelled(grammar.Account), QOS: s.Labelled(grammar.QOS),
		Reservation: s.Labelled(grammar.Reservation), Feature: s.Labelled(grammar.Feature),
	}
	_, below := s.Pair(grammar.Means(grammar.Below, grammar.AtMost), grammar.OfKind(grammar.MemoryToken))
	_, above := s.Pair(grammar.Means(grammar.Above, grammar.AtLeast), grammar.OfKind(grammar.MemoryToken))
	f.MemoryBelow, f.MemoryAbove = below.Memory, above.Memory
	if below.Used || above.Used {
		s.Take(grammar.Memory, grammar.Free)
	}
	for s.Has(grammar.Job) && s.HasJobID() {
		f.Jobs = append(f.Jobs, s.TakeFirst(grammar.IsJobID).Job)
	}
	if len(f.Jobs) > 0 {
		s.TakeFirst(grammar.Means(grammar.Job))
	}
	return f
}

func takeBareFilter(s *grammar.Sentence, f *Filter) {
	s.Take(grammar.Node, grammar.Using)
	f.Mine, f.Red, f.InService = s.Take(grammar.Mine), s.Take(grammar.Red), s.Take(grammar.Up) || f.InService
	f.Names, f.GPUType = s.Nodes(false), strings.ToLower(s.Name(s.Known.IsGPUType))
	f.Partition = s.TakePartition()
	f.GPUs = s.Take(grammar.GPU) || f.GPUType != ""
	f.GRES = s.Name(func(name string) bool { return s.Known.IsGRES(name) && !s.Known.IsFeature(name) })
	if f.Partition == "" {
		f.Partition = s.PartitionLikeKeyword()
	}
	if f.Feature == "" {
		f.Feature = s.Name(s.Known.IsFeature)
	}
	if f.Feature != "" {
		f.Feature, _ = s.Known.Feature(f.Feature)
	}
	if f.User == "" {
		f.User = s.User(false)
	}
	if s.HasName(grammar.HasDigit) { // "without" is no node's name
		f.Names = append(f.Names, s.Nodes(true)...)
	}
}

// pickedNode is a node that a question covers.
type pickedNode struct {
	*slurmstate.Node
	cluster  *facts.Cluster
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
	scope := slurmstate.ScopeOf(filter.Partition, filter.GPUType, nil)
	thresholds := cmp.Or(given.Thresholds, slurmstate.DefaultThresholds())
	for i := range given.Clusters {
		c := &given.Clusters[i]
		picked.searched += len(c.Snapshot.Nodes)
		now, reserved := c.Snapshot.AsOf(given.Now), reservedNodes(c.Snapshot, filter.Reservation)
		for _, node := range c.Snapshot.NodesNamed(filter.Names) {
			if !scope.HasNode(node) || !given.Within.HasNode(node) || !nodeMatches(filter, c.Snapshot, node) ||
				!hostsMatchingJob(filter, c, node) || filter.Reservation != "" && !reserved[node.Name] {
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

func nodeMatches(f Filter, s *slurmstate.Snapshot, node *slurmstate.Node) bool {
	isFeature := func(name string) bool { return strings.EqualFold(name, f.Feature) }
	isGRES := func(g slurmstate.NodeGRES) bool { return slurmstate.MatchGPUType(f.GRES, g.Name+":"+g.Type) }
	free := node.FreeMemory
	return (f.Feature == "" || slices.ContainsFunc(node.Features, isFeature)) &&
		(f.GRES == "" || slices.ContainsFunc(node.GRES, isGRES)) &&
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
	if failure := question.Missing(given, f.GPUType, f.Partition, f.Names); failure != nil {
		return failure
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
