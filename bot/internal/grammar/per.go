package grammar

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
)

// A request's amounts are for each node, and it is for now. The functions here find the words that say otherwise.

// takeRates reads "8 cpus per gpu" and its like as the sbatch options that they stand for.
func (s *Sentence) takeRates(o *sbatchOptions) {
	for i := 1; i < len(s.Tokens); i++ {
		unit := &s.Tokens[i]
		if unit.Used || unit.After != "per" && unit.After != "each" || !Means(GPU, CPU, Tasks, Node)(unit) {
			continue
		}
		amount, what := &s.Tokens[max(0, i-2)], &s.Tokens[i-1]
		if what.Kind == MemoryToken {
			amount = what
		}
		counts := func(thing, per Concept) bool {
			return amount.Kind == NumberToken && what.Concept == thing && unit.Concept == per
		}
		isMemory := amount.Kind == MemoryToken && (amount == what || what.Concept == Memory)
		switch {
		case isMemory && unit.Concept == CPU:
			settle(s, &o.Memory.PerCPU, amount.Memory)
		case isMemory && unit.Concept == GPU:
			settle(s, &o.Memory.PerGPU, amount.Memory)
		case counts(CPU, GPU):
			settle(s, &o.CPUsPerGPU, s.askable(*amount))
		case counts(CPU, Tasks):
			settle(s, &o.CPUsPerTask, s.askable(*amount))
		case counts(Tasks, Node):
			settle(s, &o.tasksPerNode, s.askable(*amount))
		case unit.Concept == Node:
			unit.Used = true
			continue
		default:
			s.Fail(chat.Textf("I cannot read “%s %s” there. Give it as an sbatch option.", unit.After, unit.Text))
		}
		amount.Used, what.Used, unit.Used = true, true, true
	}
}

// takeKindOfNodes reads the number of "2 h100 nodes", which counts nodes and not GPUs. It is 0 if there is none.
func (s *Sentence) takeKindOfNodes() int {
	for i := 2; i < len(s.Tokens); i++ {
		number, kind, nodes := &s.Tokens[i-2], &s.Tokens[i-1], &s.Tokens[i]
		if i > 2 && number.Kind == NameToken && kind.Concept == GPU { // 2 h100 gpu nodes
			number = &s.Tokens[i-3]
		}
		countFollows := i+2 == len(s.Tokens) && s.Tokens[i+1].Kind == NumberToken // 4 gpus nodes=2
		if number.Kind == NumberToken && !number.Used && (Means(GPU, CPU)(kind) || kind.Kind == NameToken) && !kind.Used &&
			Means(Node)(nodes) && nodes.After == "" && isPlural(nodes) && (kind.Kind == NameToken || !isPlural(kind)) && !countFollows {
			number.Used, nodes.Used = true, true
			return s.askable(*number)
		}
	}
	return 0
}

func isPlural(t *Token) bool { return strings.HasSuffix(strings.ToLower(t.Text), "s") }

// refuseLookalikes fails on what would pass for a job's length, and is not.
func (s *Sentence) refuseLookalikes() {
	howLong := chat.Textf("For how long a job runs, say `for 2h`.")
	if s.HasPeriod() {
		s.Fail(chat.Textf("I judge a start now, and not at another time such as “%.40s”. %s", s.period.text, howLong))
	}
	for i, t := range s.Tokens {
		next := append(slices.Clone(s.Tokens[i+1:min(i+2, len(s.Tokens))]), Token{})[0]
		counts := next.After == "" && next.Text != "" && (Means(GPU, CPU, Node, Tasks)(&next) || named(s.Known.IsGPUType)(&next))
		switch {
		case t.Used:
		case t.Kind == DurationToken && (strings.EqualFold(t.Text, "today") ||
			slices.Contains([]string{"in", "within", "at", "by", "next", "this"}, t.After)):
			s.Fail(chat.Textf("I judge a start now, and not at another time. %s", howLong))
		case t.Kind == DurationToken && counts && strings.Contains(t.Text, "-") && !strings.Contains(t.Text, ":"):
			s.Fail(chat.Textf("Give one number, and not the range %s.", t.Text))
		}
	}
}
