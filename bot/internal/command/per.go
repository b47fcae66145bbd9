package command

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
)

// A request's amounts are for each node, and it is for now. The functions here find the words that say otherwise.

// takeRates reads "8 cpus per gpu" and its like as the sbatch options that they stand for.
func (s *sentence) takeRates(o *sbatchOptions) {
	for i := 1; i < len(s.tokens); i++ {
		unit := &s.tokens[i]
		if unit.used || unit.after != "per" && unit.after != "each" || !means(cGPU, cCPU, cTasks, cNode)(unit) {
			continue
		}
		amount, what := &s.tokens[max(0, i-2)], &s.tokens[i-1]
		if what.kind == memoryToken {
			amount = what
		}
		counts := func(thing, per concept) bool {
			return amount.kind == numberToken && what.concept == thing && unit.concept == per
		}
		isMemory := amount.kind == memoryToken && (amount == what || what.concept == cMemory)
		switch {
		case isMemory && unit.concept == cCPU:
			settle(s, &o.Memory.PerCPU, amount.memory)
		case isMemory && unit.concept == cGPU:
			settle(s, &o.Memory.PerGPU, amount.memory)
		case counts(cCPU, cGPU):
			settle(s, &o.CPUsPerGPU, s.askable(*amount))
		case counts(cCPU, cTasks):
			settle(s, &o.CPUsPerTask, s.askable(*amount))
		case counts(cTasks, cNode):
			settle(s, &o.tasksPerNode, s.askable(*amount))
		case unit.concept == cNode:
			unit.used = true
			continue
		default:
			s.fail(chat.Textf("I cannot read “%s %s” there. Give it as an sbatch option.", unit.after, unit.text))
		}
		amount.used, what.used, unit.used = true, true, true
	}
}

// takeKindOfNodes reads the number of "2 h100 nodes", which counts nodes and not GPUs. It is 0 if there is none.
func (s *sentence) takeKindOfNodes() int {
	for i := 2; i < len(s.tokens); i++ {
		number, kind, nodes := &s.tokens[i-2], &s.tokens[i-1], &s.tokens[i]
		if i > 2 && number.kind == nameToken && kind.concept == cGPU { // 2 h100 gpu nodes
			number = &s.tokens[i-3]
		}
		countFollows := i+2 == len(s.tokens) && s.tokens[i+1].kind == numberToken // 4 gpus nodes=2
		if number.kind == numberToken && !number.used && (means(cGPU, cCPU)(kind) || kind.kind == nameToken) && !kind.used &&
			means(cNode)(nodes) && nodes.after == "" && isPlural(nodes) && (kind.kind == nameToken || !isPlural(kind)) && !countFollows {
			number.used, nodes.used = true, true
			return s.askable(*number)
		}
	}
	return 0
}

func isPlural(t *token) bool { return strings.HasSuffix(strings.ToLower(t.text), "s") }

// refuseLookalikes fails on what would pass for a job's length or its memory, and is neither.
func (s *sentence) refuseLookalikes() {
	for i, t := range s.tokens {
		next := append(slices.Clone(s.tokens[i+1:min(i+3, len(s.tokens))]), token{}, token{})
		counts := next[0].after == "" && next[0].text != "" && (means(cGPU, cCPU, cNode, cTasks)(&next[0]) || named(s.known.isGPUType)(&next[0]))
		switch {
		case t.used:
		case t.kind == durationToken && (strings.EqualFold(t.text, "today") || slices.Contains([]string{"in", "within", "at", "by", "next", "this"}, t.after)):
			s.fail(chat.Textf("I judge a start now, and not at another time. For how long a job runs, say `for 2h`."))
		case t.kind == durationToken && counts && strings.Contains(t.text, "-") && !strings.Contains(t.text, ":"):
			s.fail(chat.Textf("Give one number, and not the range %s.", t.text))
		case t.kind == memoryToken && next[0].concept == cGPU && next[0].after != "per" && next[1].concept == cMemory:
			s.fail(chat.Textf("Slurm does not say how much memory a GPU has. Name a type of GPU instead."))
		}
	}
}

// refuseOtherScopes fails where "each" or "total" can mean that an amount is not for each node.
func (s *sentence) refuseOtherScopes(nodes, tasks int) {
	looseEach := s.saysFiller("each") && !slices.ContainsFunc(s.tokens, func(t token) bool { return t.after == "each" && t.kind == conceptToken })
	switch {
	case looseEach && (nodes == 0 || tasks > 0):
		s.fail(chat.Textf("Each of what? Say `per gpu`, `per cpu`, `per task` or `per node`."))
	case s.saysFiller("total") && nodes > 1:
		s.fail(chat.Textf("Give GPUs, CPUs and memory for each node, or totals with `--gpus` and `--ntasks`."))
	}
}
