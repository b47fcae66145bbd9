package command

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// hasWant reports whether the sentence asks for an amount of something.
func (s *sentence) hasWant() bool {
	for i := 1; i < len(s.tokens); i++ {
		number, t := &s.tokens[i-1], &s.tokens[i]
		counted := means(cGPU, cCPU, cNode, cTasks, cFree, cIdle, cExclusive)(t) || t.kind == nameToken && !s.known.isNodes(t.text) ||
			isModelNumber(t) && s.known.isGPUType(t.text)
		if number.kind == numberToken && !number.used && !t.used && counted && (i < 2 || s.tokens[i-2].concept != cJob) {
			return true
		}
	}
	return s.options != nil
}

func readFit(s *sentence) Question { return Fit{s.want()} }

// want reads a request in words, on top of any sbatch options.
func (s *sentence) want() slurmstate.Want {
	var options sbatchOptions
	if s.options != nil {
		options, s.options = *s.options, nil
	}
	options.Exclusive = s.has(cExclusive) || options.Exclusive
	// Deleted, not just taken, so that "4 free a100" has its number beside its type.
	aside := means(cFit, cCan, cFree, cIdle, cWhere, cWhen, cRunning, cSubmit, cJob, cStart, cUsing, cMine, cExclusive, cAtLeast, cLimit)
	s.tokens = slices.DeleteFunc(s.tokens, func(t token) bool { return aside(&t) })
	s.refuseLookalikes()
	s.takeRates(&options)
	if options.CPUsPerTask > 0 && options.CPUsPerGPU > 0 {
		s.fail(chat.Textf("sbatch takes CPUs for each task or for each GPU, and not both."))
	}
	if s.take(cOneNode) {
		settle(s, &options.Nodes, 1)
	}
	settle(s, &options.Nodes, s.takeKindOfNodes())
	if options.CPUsPerTask+options.tasksPerNode > 0 { // these are worked out from the tasks
		settle(s, &options.Tasks, s.count(means(cTasks)))
	}
	options.resolveTasks()
	w := options.Want
	if feature := s.labelled(cFeature); feature != "" {
		w.Features = append(w.Features, feature)
	}
	s.wantGPUs(&w)
	settle(s, &w.Partition, s.takePartition())
	settle(s, &w.CPUs, s.count(means(cCPU)))
	settle(s, &w.Tasks, s.count(means(cTasks)))
	settle(s, &w.Nodes, s.count(means(cNode)))
	settle(s, &w.Memory.PerNode, s.takeFirst(ofKind(memoryToken)).memory)
	settle(s, &w.Time, s.duration(0))
	if s.take(cNode); w.Memory.PerNode > 0 {
		s.take(cMemory)
	}
	w.RequiredNodes = append(slices.Clone(w.RequiredNodes), s.nodes(false)...)
	for name := s.name(s.known.isFeature); name != ""; name = s.name(s.known.isFeature) {
		name, _ = s.known.feature(name)
		w.Features = append(w.Features, name)
	}
	if w.Partition == "" {
		w.Partition = s.partitionLikeKeyword()
	}
	s.checkWant(w)
	return w
}

func (s *sentence) checkWant(w slurmstate.Want) {
	s.refuseOtherScopes(w.Nodes, w.Tasks)
	if m := w.Memory; m.PerNode+m.PerCPU+m.PerGPU > max(m.PerNode, m.PerCPU, m.PerGPU) {
		s.fail(chat.Textf("sbatch takes memory for each node, each CPU or each GPU, and only one of them."))
	}
	if len(wantWords(w)) == 0 && s.find(ofKind(nameToken)) == nil {
		s.fail(chat.Textf("Say what you need: GPUs, CPUs, memory, time or nodes."))
	}
}

var modelName = regexp.MustCompile(`^[\w-]*\d[\w-]*$`)

func (s *sentence) wantGPUs(w *slurmstate.Want) {
	gpuType, count := "", 0
	if t := s.findGPUType(); t != nil {
		number, _ := s.pair(ofKind(numberToken), func(other *token) bool { return other == t })
		// With no count, a word that no cluster knows is a type only if it looks like a model's name.
		if number.used || len(s.known) == 0 || s.known.isGPUType(t.text) || modelName.MatchString(t.text) {
			gpuType, count, t.used = strings.ToLower(t.text), s.askable(number), true
		}
	}
	if count > 0 {
		s.takeFirst(means(cGPU)) // 4 a100 gpus
	} else if count = s.count(means(cGPU)); count == 0 {
		if named := s.takeFirst(means(cGPU)).used; w.GPUs+w.TotalGPUs == 0 && (named || gpuType != "") {
			count = 1
		}
	}
	settle(s, &w.GPUType, gpuType)
	settle(s, &w.GPUs, count)
}

// settle sets a part of a request that words gave, unless an option has already given another value.
func settle[T comparable](s *sentence, part *T, value T) {
	var unset T
	switch {
	case value == unset:
	case *part != unset && *part != value:
		s.fail(chat.Textf("The request says both %v and %v.", *part, value))
	default:
		*part = value
	}
}

// FitWords writes a request so that `fit` and `watch` read it back the same on any cluster.
func FitWords(w slurmstate.Want) string {
	words := wantWords(w)
	if len(words) == 0 || len(words) == 1 && w.Partition != "" {
		words = slices.Insert(words, 0, "1 cpu") // what Slurm gives a job that asks for nothing
	}
	return strings.Join(words, " ")
}

func wantWords(w slurmstate.Want) []string {
	var words []string
	add := func(given bool, format string, args ...any) {
		if given {
			words = append(words, fmt.Sprintf(format, args...))
		}
	}
	add(w.Nodes > 0, "%s", chat.Count(w.Nodes, "node").Plain(chat.Clock{}))
	add(w.GPUs > 0 && w.GPUType == "", "%s", chat.Count(w.GPUs, "gpu").Plain(chat.Clock{}))
	add(w.GPUs > 0 && w.GPUType != "", "%d %s", w.GPUs, nameWord(w.GPUType))
	add(w.TasksPerNode > 0, "--ntasks-per-node=%d", w.TasksPerNode)
	add(w.TasksPerNode > 0 && w.CPUsPerGPU == 0, "--cpus-per-task=%d", w.CPUs/max(1, w.TasksPerNode))
	add(w.CPUs > 0 && w.TasksPerNode == 0, "%s", chat.Count(w.CPUs, "cpu").Plain(chat.Clock{}))
	add(w.Memory.PerNode > 0, "%s", memoryWord(w.Memory.PerNode))
	add(w.Time > 0 && w.Time != slurmstate.Unlimited, "%s", durationWord(w.Time))
	add(w.Time == slurmstate.Unlimited, "--time=UNLIMITED")
	add(w.Partition != "", "in %s", partitionWord(w.Partition))
	add(w.Tasks > 0 && w.CPUs == 0, "--ntasks=%d", w.Tasks)
	add(w.Tasks > 0 && w.CPUs > 0, "%s", chat.Count(w.Tasks, "task").Plain(chat.Clock{})) // the option would set the CPUs too
	add(w.TotalGPUs > 0, "--gpus=%s", strings.TrimPrefix(fmt.Sprintf("%s:%d", w.GPUType, w.TotalGPUs), ":"))
	add(w.CPUsPerTask > 0, "--cpus-per-task=%d", w.CPUsPerTask)
	add(w.CPUsPerGPU > 0, "--cpus-per-gpu=%d", w.CPUsPerGPU)
	add(w.Memory.PerCPU > 0, "--mem-per-cpu=%s", memoryWord(w.Memory.PerCPU))
	add(w.Memory.PerGPU > 0, "--mem-per-gpu=%s", memoryWord(w.Memory.PerGPU))
	add(len(w.Features) > 0, "--constraint=%s", strings.Join(w.Features, "&"))
	add(len(w.RequiredNodes) > 0, "--nodelist=%s", slurmstate.CompressHostlist(w.RequiredNodes))
	add(len(w.ExcludedNodes) > 0, "--exclude=%s", slurmstate.CompressHostlist(w.ExcludedNodes))
	add(w.Exclusive, "--exclusive")
	return append(words, w.Unjudged...)
}

// nameWord writes a name, in quotes if it would otherwise be read as something else.
func nameWord(name string) string {
	tokens := tokenize(pieces(fields(name), nil), nil, 0)
	if len(tokens) == 1 && tokens[0].kind == nameToken && tokens[0].text == name && !strings.Contains(name, "[") {
		return name
	}
	return quoted(name)
}

// partitionWord writes a partition's name, to follow "in".
func partitionWord(name string) string {
	if isUsualPartition(name) {
		return name
	}
	return nameWord(name)
}

func quoted(text string) string {
	if strings.Contains(text, `"`) {
		return "'" + text + "'"
	}
	return `"` + text + `"`
}

// OnCluster returns the words that, put after a question, narrow it to a cluster. For "" there are none.
func OnCluster(name string) string {
	if name == "" {
		return ""
	}
	return " on " + nameWord(name)
}
