package nodes

import (
	"cmp"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/slurmstate"
)

// Filter picks nodes. All the parts that are set must hold.
type Filter struct {
	Names              []string
	Partition, Feature string
	// GPUs keeps nodes that have some, of any of GPUTypes if there are any.
	GPUs     bool
	GPUTypes []string
	// GPUMemory keeps nodes on which such a GPU is known to have at least so much.
	GPUMemory slurmstate.MiB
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
	// These bound what is installed.
	RAM  []Bound[slurmstate.MiB]
	CPUs []Bound[int]
	// Except leaves out the nodes that any of them would keep. They go by the node alone, and not by its jobs.
	Except []Filter
}

// Bound compares a figure with an amount. Is is Above, AtLeast, AtMost or Below.
type Bound[T cmp.Ordered] struct {
	Is     grammar.Concept
	Amount T
}

func within[T cmp.Ordered](figure T, bounds []Bound[T]) bool {
	return !slices.ContainsFunc(bounds, func(b Bound[T]) bool {
		if figure == b.Amount {
			return b.Is == grammar.Above || b.Is == grammar.Below
		}
		return figure > b.Amount == (b.Is == grammar.Below || b.Is == grammar.AtMost)
	})
}

var isComparison = grammar.Means(grammar.Above, grammar.AtLeast, grammar.AtMost, grammar.Below)

// isCPUs leaves out the "cpu" of "cpu nodes", where that is a partition.
func isCPUs(s *grammar.Sentence) func(*grammar.Token) bool {
	return func(t *grammar.Token) bool { return t.Concept == grammar.CPU && !s.Known.IsPartition(t.Text) }
}

// takeGPUMemory reads "80G vram" and "vram >= 80G".
func takeGPUMemory(s *grammar.Sentence) slurmstate.MiB {
	isVRAM, isSize := func(t *grammar.Token) bool { return strings.EqualFold(t.Text, "vram") }, grammar.OfKind(grammar.MemoryToken)
	for i := range s.Tokens {
		near := s.Tokens[i:]
		if len(near) > 2 && (isVRAM(&near[0]) && near[1].Concept == grammar.AtLeast && isSize(&near[2]) ||
			near[0].Concept == grammar.AtLeast && isSize(&near[1]) && isVRAM(&near[2])) {
			near[0].Used, near[1].Used, near[2].Used = true, true, true
			return near[1].Memory + near[2].Memory
		}
	}
	size, _ := s.Pair(isSize, isVRAM)
	if s.Find(isVRAM) != nil {
		s.Fail(chat.Textf("I pick nodes only by the least memory of a GPU, as in `nodes 80G vram`."))
	}
	return size.Memory
}

// takeBounds reads "cpus >= 64" and "ram >= 500G". Any other word for memory, and "free", means the operating system's figure.
func takeBounds(s *grammar.Sentence, f *Filter) {
	for s.Has(grammar.CPU) {
		is, amount := s.Pair(isComparison, grammar.OfKind(grammar.NumberToken))
		if !is.Used {
			break
		}
		f.CPUs = append(f.CPUs, Bound[int]{is.Concept, amount.Number})
	}
	if len(f.CPUs) > 0 {
		if !s.TakeFirst(isCPUs(s)).Used {
			s.Take(grammar.CPU)
		}
	}
	for s.SaysWord("ram") && !s.Has(grammar.Free) {
		is, amount := s.Pair(isComparison, grammar.OfKind(grammar.MemoryToken))
		if !is.Used {
			break
		}
		f.RAM = append(f.RAM, Bound[slurmstate.MiB]{is.Concept, amount.Memory})
	}
	_, below := s.Pair(grammar.Means(grammar.Below, grammar.AtMost), grammar.OfKind(grammar.MemoryToken))
	_, above := s.Pair(grammar.Means(grammar.Above, grammar.AtLeast), grammar.OfKind(grammar.MemoryToken))
	f.MemoryBelow, f.MemoryAbove = below.Memory, above.Memory
	if below.Used || above.Used || len(f.RAM) > 0 {
		s.Take(grammar.Memory, grammar.Free)
	}
}

var nodeStates = []struct {
	word grammar.Concept
	flag slurmstate.NodeFlag
}{
	{grammar.Idle, slurmstate.NodeIdle}, {grammar.Mixed, slurmstate.NodeMixed}, {grammar.Allocated, slurmstate.NodeAllocated},
	{grammar.Down, slurmstate.NodeDown}, {grammar.Drained, slurmstate.NodeDrain}, {grammar.Reserved, slurmstate.NodeReserved},
	{grammar.Completing, slurmstate.NodeCompleting}, {grammar.Planned, slurmstate.NodePlanned}, {grammar.Maintenance, slurmstate.NodeMaintenance},
}

func takeStates(s *grammar.Sentence, f *Filter) {
	for _, state := range nodeStates {
		if s.Take(state.word) {
			f.States = append(f.States, state.flag)
		}
	}
	if s.TakeFirst(func(t *grammar.Token) bool { return t.Concept == grammar.Using && t.After == "in" }).Used {
		f.States = append(f.States, slurmstate.NodeMixed, slurmstate.NodeAllocated)
	}
	if s.Take(grammar.Free) {
		f.States, f.InService = append(f.States, slurmstate.NodeIdle), true
	}
}

func isGPUType(s *grammar.Sentence) func(*grammar.Token) bool {
	return func(t *grammar.Token) bool {
		return (t.Kind == grammar.NameToken || grammar.IsModelNumber(t)) && s.Known.IsGPUType(t.Text)
	}
}

// takeAlternatives takes the GPU types, and each "or" that stands between two types or two states. Any other is left, and fails.
func takeAlternatives(s *grammar.Sentence) (gpuTypes []string) {
	isType := isGPUType(s)
	isState := func(t *grammar.Token) bool {
		for _, state := range nodeStates {
			if t.Concept == state.word {
				return true
			}
		}
		return t.Concept == grammar.Free
	}
	// A type that the cluster lacks is taken too, so that the answer can say so.
	mayBeType := func(t *grammar.Token) bool {
		return isType(t) || t.Kind == grammar.NameToken && grammar.HasDigit(t.Text) && !s.Known.IsNodes(t.Text) && !s.Known.IsFeature(t.Text)
	}
	types := map[*grammar.Token]bool{}
	for i := 1; i < len(s.Tokens)-1; i++ {
		switch left, or, right := &s.Tokens[i-1], &s.Tokens[i], &s.Tokens[i+1]; {
		case !strings.EqualFold(or.Text, "or"):
		case isState(left) && isState(right):
			or.Used = true
		case mayBeType(left) && mayBeType(right) && s.Find(isType) != nil:
			or.Used, types[left], types[right] = true, true, true
		}
	}
	// A second type may be the partition that is named after it.
	isAnother := func(t *grammar.Token) bool {
		return types[t] || isType(t) && (len(gpuTypes) == 0 || len(types) > 0 || !s.Known.IsPartition(t.Text))
	}
	for t := s.TakeFirst(isAnother); t.Used; t = s.TakeFirst(isAnother) {
		gpuTypes = append(gpuTypes, strings.ToLower(t.Text))
	}
	return gpuTypes
}

func takeLabelledFilter(s *grammar.Sentence) Filter {
	f := Filter{
		Except: takeExceptions(s),
		User:   s.Labelled(grammar.User), Group: s.Labelled(grammar.Group), Account: s.Labelled(grammar.Account), QOS: s.Labelled(grammar.QOS),
		Reservation: s.Labelled(grammar.Reservation), Feature: s.Labelled(grammar.Feature),
	}
	f.GPUMemory = takeGPUMemory(s)
	takeBounds(s, &f)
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
	f.Names, f.GPUTypes = s.Nodes(false), takeAlternatives(s)
	f.Partition = s.TakePartition()
	f.GPUs = s.Take(grammar.GPU) || len(f.GPUTypes) > 0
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
