package capacity

import (
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// shortageWords says in a sentence what keeps a request from starting, or nothing if it fits.
func shortageWords(s *slurmstate.Snapshot, want *slurmstate.Want, v *slurmstate.Verdict) chat.Text {
	short, partition := v.Shortage, v.Partition
	switch short.Lack {
	case slurmstate.LacksNothing, slurmstate.LacksKnowledge: // for which the doubts speak
		return nil
	case slurmstate.LacksPartition:
		return noPartitionWords(s, want)
	case slurmstate.LacksNodes, slurmstate.LacksNodesInService, slurmstate.LacksUnreservedNodes, slurmstate.LacksIdleNodes:
		return fewNodesWords(want, v)
	case slurmstate.LacksGPUs, slurmstate.LacksCPUs, slurmstate.LacksMemory:
		return tooLittleWords(s, want, v)
	case slurmstate.LacksTime:
		return tooLongWords(want, short)
	case slurmstate.MoreNodesThanGPUs:
		return chat.Textf("Slurm cannot spread %s over %d nodes.", chat.Count(short.Have, "GPU"), short.Need)
	case slurmstate.OverMaxMemory:
		return chat.Textf("Partition %s allows at most %s of RAM on a node.", partition, memoryAtMost(slurmstate.MiB(short.Have)))
	case slurmstate.OverMaxNodes:
		return chat.Textf("Partition %s allows a job at most %s.", partition, chat.Count(short.Have, "node"))
	case slurmstate.UnderMinNodes:
		return chat.Textf("Partition %s takes only jobs of at least %d nodes.", partition, short.Have)
	case slurmstate.OverMaxTime:
		return chat.Textf("Partition %s allows at most %s.", partition, time.Duration(short.Have)*time.Minute)
	}
	return chat.Textf("Partition %s is %s.", partition, partitionStateWords(s.Partition(partition).State))
}

func noPartitionWords(s *slurmstate.Snapshot, want *slurmstate.Want) chat.Text {
	nodes := phrase.HostsWithin(want.RequiredNodes, phrase.HostsInLine)
	switch {
	case want.Partition != "" && s.Availability(want.Partition) == nil:
		return chat.Textf("I know no partition %s.", want.Partition)
	case len(want.RequiredNodes) == 0 && len(want.Filter.Except)+len(want.Filter.ExceptPartitions) > 0:
		return chat.Textf("No partition is left%s.", exceptWords(want.Filter))
	case len(want.RequiredNodes) == 0:
		return chat.Textf("No partition is open to everyone: name one.")
	case len(want.ExcludedNodes) > 0:
		return chat.Textf("No one partition has all of %s, or one of them is also excluded.", nodes)
	case want.Partition != "":
		return chat.Textf("Partition %s does not have all of %s.", want.Partition, nodes)
	}
	return chat.Textf("No one open partition has all of %s.", nodes)
}

// nodeKind reads " with h100 and nvlink", or nothing for a request that any node suits.
func nodeKind(want *slurmstate.Want) chat.Text {
	parts := []chat.Text{GPUScope{GPUType: want.GPUType, Filter: want.Filter}.Types()}
	if want.GPUType == "" && want.GPUs+want.TotalGPUs > 0 {
		parts[0] = chat.Textf("GPUs")
	}
	if size := want.Filter.GPUMemory; size > 0 {
		parts[0] = chat.Textf("%s of at least %s", parts[0], size)
	}
	if len(want.Features) > 0 {
		parts = append(parts, chat.Textf("%s %s", chat.Plural(len(want.Features), "feature", "features"), strings.Join(want.Features, ", ")))
	}
	if kind := chat.Join(parts, " and "); len(kind) > 0 {
		return chat.Textf(" with %s%s", kind, exceptWords(want.Filter))
	}
	return exceptWords(want.Filter)
}

func fewNodesWords(want *slurmstate.Want, v *slurmstate.Verdict) chat.Text {
	short := v.Shortage
	state := chat.Plural(max(1, short.Have), "exists", "exist")
	switch verb := chat.Plural(max(1, short.Have), "is", "are"); short.Lack {
	case slurmstate.LacksNodesInService:
		state = chat.Textf("%s taking jobs now", verb)
	case slurmstate.LacksUnreservedNodes:
		state = chat.Textf("%s taking jobs and not reserved", verb)
	case slurmstate.LacksIdleNodes:
		state = chat.Textf("%s wholly idle, as this job needs", verb)
	}
	scope := phrase.InPartition(v.Partition)
	switch {
	case len(want.RequiredNodes) > 0:
		scope = chat.Textf(" among %s", phrase.HostsWithin(want.RequiredNodes, phrase.HostsInLine))
	case short.Have == 0 && short.Lack == slurmstate.LacksNodes && want.Partition == "":
		return chat.Textf("No partition that is open to everyone has a node%s.", nodeKind(want))
	}
	if short.Have == 0 {
		return chat.Textf("No node%s%s %s.", nodeKind(want), scope, state)
	}
	return chat.Textf("Only %s%s%s %s; it asks for %d.", chat.Count(short.Have, "node"), nodeKind(want), scope, state, short.Need)
}

func tooLittleWords(s *slurmstate.Snapshot, want *slurmstate.Want, v *slurmstate.Verdict) chat.Text {
	short := v.Shortage
	need, have := chat.Count(short.Need, "CPU"), chat.Textf("%d", short.Have)
	nodes := max(want.Nodes, len(want.RequiredNodes), 1)
	// Which nodes Have speaks of: those that have all that is looked for first.
	given := chat.If(want.GPUs+want.TotalGPUs > 0, chat.Textf(" with the GPUs"))
	switch short.Lack {
	case slurmstate.LacksGPUs:
		need, given = chat.Count(short.Need, "GPU"), nil
		if want.GPUType != "" && len(want.Filter.OrTypes) == 0 {
			need = chat.Textf("%d %s", short.Need, want.GPUType)
		} else if v.GPUType != "" && !want.Filter.IsZero() {
			need = chat.Textf("%d %s", short.Need, v.GPUType)
		}
	case slurmstate.LacksMemory:
		need, have = memoryShortWords(want, short)
		if given == nil && want.CPUs+want.CPUsPerTask > 1 {
			given = chat.Textf(" with the CPUs")
		}
	default:
		if want.CPUs+want.CPUsPerTask+want.CPUsPerGPU == 0 && !short.InAll && short.Need > max(2, want.TasksPerNode+1, want.Tasks+1) {
			need = chat.Textf("%s (by the partition's rules)", need)
		}
	}
	if words := idleGPUsWords(s, v, need, have); words != nil {
		return words
	}
	best, where := chat.Textf("largest"), phrase.InPartition(v.Partition)
	if !v.Never {
		best, have = chat.Textf("best"), chat.Textf("%s free", have)
	}
	switch {
	case short.ByGPUs:
		return chat.Textf("It needs %s in all, but without `-c` its tasks get only those that come with its GPUs: %d%s.", need, short.Have, where)
	case short.InAll:
		return chat.Textf("It needs %s in all, and the nodes that it may use%s have %s.", need, where, have)
	case len(want.RequiredNodes) == 1 && nodes == 1:
		return chat.Textf("It needs %s, and %s has %s.", need, want.RequiredNodes[0], have)
	case short.Suiting > 0:
		need = chat.Textf("%s%s", chat.If(want.Spreads(), chat.Textf("at least ")), need)
		return chat.Textf("It needs %s on each of %d nodes, and only %d%s %s room for it.", need, nodes, short.Suiting, where,
			chat.Plural(short.Suiting, "has", "have"))
	case nodes > 1:
		return chat.Textf("It needs %s on each of %d nodes, and one of the %s %d%s%s has %s.", need, nodes, best, nodes, given, where, have)
	case v.Closest != nil && short.Have > 0:
		return chat.Textf("It needs %s on one node, and the best%s%s, %s, has %s.", need, given, where, v.Closest.Node.Name, have)
	}
	return chat.Textf("It needs %s on one node, and the %s%s%s has %s.", need, best, given, where, have)
}

func memoryShortWords(want *slurmstate.Want, short slurmstate.Shortage) (need, have chat.Text) {
	needed, there := slurmstate.MiB(short.Need), slurmstate.MiB(short.Have)
	need, have = chat.Quote(needed.String()), memoryAtMost(there)
	if needed.String() == there.String() {
		need, have = chat.Textf("%dM", short.Need), chat.Textf("%dM", short.Have)
	}
	if want.AllMemory {
		return chat.Textf("%s of RAM (by `--mem=0`)", need), have
	}
	if !want.NamesMemory() || want.Memory.PerNode > 0 && needed > want.Memory.PerNode {
		return chat.Textf("%s of RAM (by default)", need), have
	}
	return chat.Textf("%s of RAM", need), have
}

func tooLongWords(want *slurmstate.Want, short slurmstate.Shortage) chat.Text {
	clash := chat.Textf("The resources are there, but %s takes them at %s", claimantWords(short.Claim), short.Claim.At)
	if want.Time == 0 {
		return chat.Textf("%s, before the default time limit would end.", clash)
	}
	return chat.Textf("%s, before the job would end.", clash)
}
