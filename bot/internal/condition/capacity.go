package condition

import (
	"iter"
	"math"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// FreeGPUCount is `free a100 >= 4`.
var FreeGPUCount = counting(freeGPUs, Subject{
	name: "free gpus", read: readGPUs, offers: true, excepts: true,
	match: func(s *grammar.Sentence) bool {
		mayBeType := func(name string) bool {
			// With no cluster to ask, a bare name must look like a model's.
			return !s.Known.IsPartition(name) && !s.Known.IsNodes(name) && (len(s.Known) > 0 || grammar.HasDigit(name))
		}
		return s.Has(grammar.Free, grammar.Idle, grammar.GPU) || s.HasName(mayBeType) && (len(s.Known) > 0 || s.Has(comparisons...))
	},
})

// StrandedGPUCount is `stranded gpus >= 4`.
var StrandedGPUCount = counting(strandedGPUs, Subject{name: "stranded gpus", match: grammar.Says(grammar.Stranded), read: readGPUs, excepts: true})

// FreeCPUCount is `free cpus >= 100`.
var FreeCPUCount = counting(freeCPUs, Subject{
	name: "free cpus", offers: true,
	match: func(s *grammar.Sentence) bool { return s.Has(grammar.CPU) && !s.Has(grammar.GPU) },
	read: func(s *grammar.Sentence, c *Condition) {
		takePlace(s, c)
		takeBound(s, c)
		s.Take(grammar.Free, grammar.Idle, grammar.CPU)
		c.OnOneNode = s.Take(grammar.OneNode)
	},
})

func readGPUs(s *grammar.Sentence, c *Condition) {
	sized := s.SaysGPUMemory()
	if c.Filter = s.GPUFilter(); sized && c.Filter.GPUMemory == 0 {
		s.Fail(chat.Textf("How much GPU memory? Say it like `free gpus 40G vram >= 2`."))
	}
	if len(c.Filter.OrTypes) > 0 {
		c.GPUType = s.FirstOfTypes(&c.Filter) // before a partition of the same name
	}
	takePlace(s, c)
	s.Take(grammar.Stranded)
	takeBound(s, c)
	s.Take(grammar.Free, grammar.Idle, grammar.GPU)
	if c.OnOneNode = s.Take(grammar.OneNode); c.GPUType == "" {
		takeGPUType(s, c)
	}
}

// anyAmount is the doubt of a node of which nothing is known.
const anyAmount = math.MaxInt32

// stock is what such a subject counts.
type stock uint8

const (
	freeGPUs stock = iota
	strandedGPUs
	freeCPUs
)

func counting(k stock, subject Subject) *Subject {
	subject.needs, subject.measure, subject.hopeless, subject.standing, subject.describe = someNodes, k.measure, k.hopeless, k.standing, k.describe
	subject.spoiltBy = bearOnCapacity
	return &subject
}

// supply is one node's part in a count of GPUs or CPUs.
type supply struct {
	*slurmstate.Availability
	figure, doubt, installed int
}

// supplies yields the nodes that have what a condition counts. It passes over those that belong to some group, unless
// their partition is named.
func (k stock) supplies(s *Survey, c Condition) iter.Seq[supply] {
	return func(yield func(supply) bool) {
		for node, gpus := range s.scope(c) {
			part := supply{node, gpus.Free, gpus.Unknown, gpus.Total}
			switch {
			case node.Restricted && c.Partition == "":
				continue
			case k == freeCPUs:
				part = supply{node, node.FreeCPUs, 0, node.Node.UsableCPUs}
			case gpus.Total == 0:
				continue
			case k == strandedGPUs:
				part.figure = gpus.Stranded
			}
			switch {
			case !unregistered(node.Node):
			case k == freeCPUs:
				part.doubt = node.Node.IdleCPUs()
			default:
				part.doubt += gpus.Unavailable
			}
			if !yield(part) {
				return
			}
		}
	}
}

// total adds up a figure over the nodes, or takes the best node's.
func (k stock) total(s *Survey, c Condition, figure func(supply) int) (total int) {
	for part := range k.supplies(s, c) {
		if c.OnOneNode {
			total = max(total, figure(part))
		} else {
			total += figure(part)
		}
	}
	return total
}

func (k stock) measure(s *Survey, c Condition) reading {
	if k.total(s, c, func(supply) int { return 1 }) == 0 {
		if s.unsized(c) != nil {
			return nothingToCount(chat.Textf("I know of no %s: Slurm does not tell the memory of some", k.noun(c, 2)))
		}
		return nothingToCount(chat.Textf("no node that is open to all has such %s (name the partition, if it is a restricted one)", k.noun(c, 2)))
	}
	least := k.total(s, c, func(part supply) int { return part.figure })
	if len(s.unreadNodes(c)) > 0 {
		return reading{figure: least, doubt: anyAmount}
	}
	return reading{figure: least, doubt: k.total(s, c, func(part supply) int { return part.figure + part.doubt }) - least}
}

func (k stock) hopeless(s *Survey, c Condition) chat.Text {
	if most := k.total(s, c, func(part supply) int { return part.installed }); most < c.Count {
		return chat.Textf("%s has at most %d %s%s.", s.Name, most, k.noun(c, most), whereabouts(c))
	}
	return nil
}

func (k stock) standing(s *Survey, c Condition, r reading) chat.Text {
	figure, verb := chat.Textf("%d", r.figure), chat.Plural(r.figure, "is", "are")
	if r.doubt == anyAmount {
		figure = chat.Textf("At least %d", r.figure)
	} else if r.doubt > 0 {
		figure = chat.Textf("%d to %d", r.figure, r.figure+r.doubt)
	}
	if k == strandedGPUs {
		return chat.Textf("%s %s %s stranded%s, idle for want of CPUs or RAM%s", figure, k.noun(c, r.figure), verb, whereabouts(c), s.unsized(c))
	}
	return chat.Textf("%s %s %s free%s%s", figure, k.noun(c, r.figure), verb, whereabouts(c), s.unsized(c))
}

// unsized ends a line with the word that GPUs of unknown memory were left out, if any were.
func (s *Survey) unsized(c Condition) chat.Text {
	scope := c.gpus()
	if scope.Filter.GPUMemory == 0 {
		return nil
	}
	nodes := s.Snapshot.Sieve(scope.GPUType, scope.Filter).Unsized(scope.Partition)
	if !slices.ContainsFunc(nodes, func(a slurmstate.Availability) bool { return len(a.GPUs) > 0 }) {
		return nil
	}
	return chat.Textf("; GPUs of unknown memory do not count")
}

func (k stock) describe(s *Survey, c Condition, n News) chat.Reply {
	reply := s.inOneLine(c, n)
	if n.Kind != Recovered && !c.AtMost {
		k.addSupplies(s, &reply, c)
		reply.Offer("Look now", s.freeWords(c))
	}
	return reply
}

// noun names what a condition counts, to follow the number n.
func (k stock) noun(c Condition, n int) chat.Text {
	if k == freeCPUs {
		return chat.Plural(n, "CPU", "CPUs")
	}
	scope := c.gpus()
	scope.Partition = "" // whereabouts has it
	return chat.Textf("%s%s", chat.Join([]chat.Text{scope.Types(), chat.Plural(n, "GPU", "GPUs")}, " "), scope.Narrowing())
}

func (k stock) addSupplies(s *Survey, reply *chat.Reply, c Condition) {
	var parts []supply
	for part := range k.supplies(s, c) {
		if part.figure > 0 && (!c.OnOneNode || part.figure >= c.Count) {
			parts = append(parts, part)
		}
	}
	slices.SortStableFunc(parts, func(a, b supply) int { return b.figure - a.figure })
	shown := min(len(parts), phrase.MaxLines)
	columns := []chat.Column{{}, {Right: true}, {Right: true}, {Right: true}}
	phrase.AddRows(reply, columns, shown, chat.AllPages, func(i int) []chat.Text {
		part := parts[i]
		row := []chat.Text{chat.Quote(part.Node.Name), nil, chat.Count(part.FreeCPUs, "CPU"), nil}
		if k != freeCPUs {
			row[1], row[2] = chat.Count(part.figure, "GPU"), chat.Count(part.CPUsWithGPUs, "CPU")
		}
		if part.FreeMemory.Known {
			row[3] = chat.Textf("%s RAM", part.FreeMemory.Value)
		}
		return row
	})
	if rest := len(parts) - shown; rest > 0 {
		reply.Addf("… and %d more %s", rest, chat.Plural(rest, "node", "nodes"))
	}
}

// freeWords asks for what a capacity condition counts, with the conditions and the demand that a message leaves out.
func (s *Survey) freeWords(c Condition) string {
	words := strings.TrimPrefix(c.gpus().Words(), "gpus")
	return c.Subject.name + words + grammar.OnCluster(s.Name)
}
