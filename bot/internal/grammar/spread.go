package grammar

import (
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

const across = "across"

// spreading is what a request's words say of whether its amounts are for each node or for all.
type spreading struct {
	// asked is set by "any nodes" and "across".
	asked bool
	// These are set where "per node" follows the amount.
	gpusPerNode, cpusPerNode bool
}

// takeSpreading removes "any nodes" and "across". "Any node" is one.
func (s *Sentence) takeSpreading() (spread spreading) {
	for i := 0; i < len(s.Tokens); i++ {
		t := &s.Tokens[i]
		switch nodes := !t.Used && Means(Node)(t); {
		case isWord(across)(t), nodes && t.After == "any" && isPlural(t):
			end := i + 1
			if !nodes && end < len(s.Tokens) && Means(Node)(&s.Tokens[end]) {
				end++
			}
			s.Tokens, spread.asked, i = slices.Delete(s.Tokens, i, end), true, i-1
		case nodes && i > 0 && (t.After == "per" || t.After == "each"):
			what := &s.Tokens[i-1]
			spread.cpusPerNode = spread.cpusPerNode || Means(CPU)(what)
			spread.gpusPerNode = spread.gpusPerNode || Means(GPU)(what) || what.Kind == NameToken
		}
	}
	return spread
}

// spreadWant makes totals of the amounts, where the words say that they are.
func (s *Sentence) spreadWant(w *slurmstate.Want, spread spreading) {
	looseEach := s.SaysFiller("each") && !slices.ContainsFunc(s.Tokens, func(t Token) bool { return t.After == "each" && t.Kind == conceptToken })
	if w.Filter.GPUMemory > 0 && w.Nodes == 0 && w.CPUs == 0 && !w.NamesMemory() {
		looseEach = false // 2 gpus with 40gb each
	}
	total := s.SaysFiller("total") && w.Nodes > 1
	switch {
	case looseEach && (w.Nodes == 0 || w.Tasks > 0 || total):
		s.Fail(chat.Textf("Each of what? Say `per gpu`, `per cpu`, `per task` or `per node`."))
		return
	case looseEach || !spread.asked && !total:
		return
	}
	if w.GPUs > 0 && !spread.gpusPerNode {
		if s.Known.IsGRES(w.GPUType) && !s.Known.IsGPUType(w.GPUType) {
			s.Fail(chat.Textf("Slurm takes a total only of GPUs. Give %.40s for each node.", w.GPUType))
		}
		settle(s, &w.TotalGPUs, w.GPUs)
		w.GPUs = 0
	}
	switch {
	case w.CPUs == 0 || spread.cpusPerNode:
	case w.TasksPerNode > 0 || w.CPUsPerGPU+w.CPUsPerTask > 0:
		s.Fail(chat.Textf("Give CPUs as a total or by the task or GPU, and not both."))
	case w.Tasks > 0 && w.CPUs%w.Tasks != 0:
		s.Fail(chat.Textf("%d tasks cannot share %s evenly.", w.Tasks, chat.Count(w.CPUs, "CPU")))
	case w.Tasks > 0:
		w.CPUs, w.CPUsPerTask = 0, w.CPUs/w.Tasks
	default:
		w.SpreadCPUs()
	}
}
