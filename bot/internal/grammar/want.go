package grammar

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// HasWant reports whether the sentence asks for an amount of something.
func (s *Sentence) HasWant() bool {
	for i := 1; i < len(s.Tokens) && !s.AsksJobsShare(); i++ {
		number, t := &s.Tokens[i-1], &s.Tokens[i]
		isName := t.Kind == NameToken && !s.Known.IsNodes(t.Text) && !isWord("or")(t) && !isWord(vram)(t)
		counted := Means(GPU, CPU, Node, Tasks, Free, Idle, Exclusive)(t) || isName || IsModelNumber(t) && s.Known.countsAsGPUs(t.Text) ||
			t.Kind == MemoryToken && !IsModelNumber(number) && (s.namesGPUs(i+1) || s.SaysGPUMemory())
		if number.Kind == NumberToken && !number.Used && !t.Used && counted && (i < 2 || s.Tokens[i-2].Concept != Job) {
			return true
		}
	}
	return s.options != nil
}

// Want reads a request in words, on top of any sbatch options.
func (s *Sentence) Want() slurmstate.Want {
	var options sbatchOptions
	if s.options != nil {
		options, s.options, s.ignored = *s.options, nil, s.options.ignored
	}
	s.takeNamed(&options.Want)
	s.takeExceptions(&options.Filter)
	s.dropAtLeastBeforeSize()
	options.Exclusive = s.Has(Exclusive) || options.Exclusive
	// Deleted, not just taken, so that "4 free a100" has its number beside its type.
	aside := Means(Fit, Can, Free, Idle, Where, When, Running, Submit, Job, Start, Using, Mine, Exclusive, AtLeast, Limit)
	s.Tokens = slices.DeleteFunc(s.Tokens, func(t Token) bool { return aside(&t) })
	options.Filter.OrTypes = s.takeOrTypes()
	options.Filter.GPUMemory = s.wantGPUMemory()
	spread := s.takeSpreading()
	s.refuseLookalikes()
	s.takeRates(&options)
	if options.CPUsPerTask > 0 && options.CPUsPerGPU > 0 {
		s.Fail(chat.Textf("sbatch takes CPUs for each task or for each GPU, and not both."))
	}
	if s.Take(OneNode) {
		settle(s, &options.Nodes, 1)
	}
	settle(s, &options.Nodes, s.takeKindOfNodes())
	if options.CPUsPerTask+options.tasksPerNode > 0 { // these are worked out from the tasks
		settle(s, &options.Tasks, s.count(Means(Tasks)))
	}
	isJob := options.fromScript || options.Tasks+options.tasksPerNode > 0
	options.resolveTasks()
	w := options.Want
	if feature := s.Labelled(Feature); feature != "" {
		w.Features = append(w.Features, feature)
	}
	s.wantGPUs(&w)
	s.settleOrTypes(w.GPUType, &w.Filter)
	s.wantOtherGRES(&w)
	settle(s, &w.Partition, s.TakePartition())
	settle(s, &w.CPUs, s.count(Means(CPU)))
	settle(s, &w.Tasks, s.count(Means(Tasks)))
	settle(s, &w.Nodes, s.count(Means(Node)))
	settle(s, &w.Memory.PerNode, s.TakeFirst(OfKind(MemoryToken)).Memory)
	settle(s, &w.Time, s.Duration(0))
	if s.Take(Node); w.Memory.PerNode > 0 {
		s.Take(Memory)
	}
	w.RequiredNodes = append(slices.Clone(w.RequiredNodes), s.Nodes(false)...)
	for name := s.Name(s.Known.IsFeature); name != ""; name = s.Name(s.Known.IsFeature) {
		name, _ = s.Known.Feature(name)
		w.Features = append(w.Features, name)
	}
	if w.Partition == "" {
		w.Partition = s.PartitionLikeKeyword()
	}
	if isJob && len(wantWords(w, false)) == 0 {
		w.CPUs = 1 // what Slurm gives a job that asks for nothing
	}
	s.spreadWant(&w, spread)
	s.checkWant(w)
	return w
}

func (s *Sentence) checkWant(w slurmstate.Want) {
	if m := w.Memory; m.PerNode+m.PerCPU+m.PerGPU > max(m.PerNode, m.PerCPU, m.PerGPU) || w.AllMemory && m != (slurmstate.Memory{}) {
		s.Fail(chat.Textf("sbatch takes RAM for each node, each CPU or each GPU, and only one of them."))
	}
	if w.TasksPerNode > 0 && w.CPUs%w.TasksPerNode != 0 {
		s.Fail(chat.Textf("%d tasks cannot share %s evenly.", w.TasksPerNode, chat.Count(w.CPUs, "CPU")))
	}
	if len(wantWords(w, false)) == 0 && s.Find(OfKind(NameToken)) == nil {
		s.Fail(chat.Textf("Say what you need: GPUs, CPUs, RAM, time or nodes."))
	}
}

// isNoMemory finds the 0 or 0G with which --mem asks for all of a node's.
var isNoMemory = regexp.MustCompile(`(?i)^0+([kmgt]b?)?$`).MatchString

var modelName = regexp.MustCompile(`^[\w-]*\d[\w-]*$`)

// HasDigit reports whether a name looks like a node's or a model's.
func HasDigit(name string) bool { return modelName.MatchString(name) }

func (s *Sentence) wantGPUs(w *slurmstate.Want) {
	gpuType, count := "", 0
	t := s.findGPUType()
	// A feature is a model only where it is counted: "2 a100", and not "2 gpus nvlink".
	for i := 1; t == nil && i < len(s.Tokens); i++ {
		if number := &s.Tokens[i-1]; number.Kind == NumberToken && !number.Used && s.Tokens[i].After == "" && s.standsForGPUs(&s.Tokens[i]) {
			t = &s.Tokens[i]
		}
	}
	if t != nil {
		number, _ := s.Pair(OfKind(NumberToken), func(other *Token) bool { return other == t })
		// With no count, a word that no cluster knows is a type only if it looks like a model's name.
		if number.Used || len(s.Known) == 0 || s.Known.IsGPUType(t.Text) || s.Known.IsGRES(t.Text) && !s.Has(GPU) || HasDigit(t.Text) {
			gpuType, count, t.Used = strings.ToLower(t.Text), s.askable(number), true
		}
	}
	if count > 0 {
		s.TakeFirst(Means(GPU)) // 4 a100 gpus
	} else if count = s.count(Means(GPU)); count == 0 {
		if named := s.TakeFirst(Means(GPU)).Used; w.GPUs+w.TotalGPUs == 0 && (named || gpuType != "" || w.Filter.GPUMemory > 0) {
			count = 1
		}
	}
	settle(s, &w.GPUType, gpuType)
	settle(s, &w.GPUs, count)
}

// wantOtherGRES judges --gres=dcu:2 as it would GPUs. A request holds one kind, so beside GPUs it stays unjudged.
func (s *Sentence) wantOtherGRES(w *slurmstate.Want) {
	isGRES := func(option string) bool { return strings.HasPrefix(option, "--gres=") }
	at := slices.IndexFunc(w.Unjudged, isGRES)
	if at < 0 || slices.ContainsFunc(w.Unjudged[at+1:], isGRES) || w.GPUs+w.TotalGPUs+w.CPUsPerGPU > 0 || w.Memory.PerGPU > 0 {
		return
	}
	parts := otherGRES.FindStringSubmatch(strings.ToLower(w.Unjudged[at]))
	if parts == nil || parts[1] == "gpu" || slurmstate.SharesGPU(parts[1]) || len(s.Known) > 0 && !s.Known.IsGRES(parts[1]) {
		return
	}
	if count, ok := parseCount(cmp.Or(parts[3], "1")); ok {
		w.GPUType, w.GPUs = strings.TrimSuffix(parts[1]+"_"+parts[2], "_"), count
		w.Unjudged = append([]string(nil), slices.Concat(w.Unjudged[:at], w.Unjudged[at+1:])...)
	}
}

var otherGRES = regexp.MustCompile(`^--gres=([a-z]\w*)(?::([\w.-]+))??(?::(\d+[kmgtp]?))?$`)

// settle sets a part of a request that words gave, unless an option has already given another value.
func settle[T comparable](s *Sentence, part *T, value T) {
	var unset T
	switch {
	case value == unset:
	case *part != unset && *part != value:
		s.Fail(chat.Textf("The request says both %v and %v.", *part, value))
	default:
		*part = value
	}
}
