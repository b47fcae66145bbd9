package capacity

import (
	"cmp"
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// sizedGPUs is a cluster's GPUs of one type and one size.
type sizedGPUs struct {
	Cluster string `json:"cluster"`
	Type    string `json:"type"`
	// Least and Most bound the memory of each. They are null where nothing is known.
	Least slurmstate.Optional[slurmstate.MiB] `json:"least_memory_mib"`
	Most  slurmstate.Optional[slurmstate.MiB] `json:"most_memory_mib"`
	Total int                                 `json:"total"`
	Free  int                                 `json:"free"`

	size    slurmstate.GPUSize
	unknown int
}

// addUpSizes adds up the nodes' GPUs that pass the sieve, in order of type.
func addUpSizes(cluster string, sieve *slurmstate.Sieve, nodes []slurmstate.Availability) []sizedGPUs {
	var all []sizedGPUs
	for i := range nodes {
		for _, gpus := range nodes[i].GPUs {
			if !slices.Contains(sieve.Types, gpus.Type) {
				continue
			}
			size := sieve.Snapshot.GPUSize(nodes[i].Node, gpus.Type)
			at := slices.IndexFunc(all, func(g sizedGPUs) bool { return g.Type == gpus.Type && g.size == size })
			if at < 0 {
				at, all = len(all), append(all, sizedGPUs{
					Cluster: cluster, Type: gpus.Type, Least: slurmstate.UnlessZero(size.Least), Most: slurmstate.UnlessZero(size.Most), size: size,
				})
			}
			g := &all[at]
			g.Total, g.Free, g.unknown = g.Total+gpus.Total, g.Free+gpus.Free, g.unknown+gpus.Unknown
		}
	}
	slices.SortFunc(all, func(a, b sizedGPUs) int {
		return cmp.Or(falseFirst(a.Type == "", b.Type == ""), cmp.Compare(a.Type, b.Type), cmp.Compare(a.size.Least, b.size.Least), cmp.Compare(a.size.Most, b.size.Most))
	})
	return all
}

// sizeOfAll is the one size that all the GPUs of a type have, if that is known.
func sizeOfAll(sizes []sizedGPUs, gpuType string) (memory slurmstate.Optional[slurmstate.MiB]) {
	for i := range sizes {
		switch g := &sizes[i]; {
		case g.Type != gpuType:
		case memory.Known || !g.size.Exact().Known: // a second entry is another size
			return slurmstate.Optional[slurmstate.MiB]{}
		default:
			memory = g.size.Exact()
		}
	}
	return memory
}

func sizeWords(size slurmstate.GPUSize) chat.Text {
	switch {
	case size.Exact().Known:
		return chat.Textf("%s", size.Least)
	case size.Most > 0:
		return chat.Textf("unknown (%s to %s)", size.Least, size.Most)
	}
	return chat.Textf("unknown")
}

// mostTypesListed keeps a line about types to a few lines on a phone.
const mostTypesListed = 12

func listedTypes(parts []chat.Text) chat.Text {
	if left := len(parts) - mostTypesListed; left > 1 {
		return chat.Textf("%s and %d more (see `free gpus vram`)", chat.Join(parts[:mostTypesListed], ", "), left)
	}
	return chat.Join(parts, ", ")
}

// sizesWords reads "t4 16G, a100 unknown (40G to 80G)".
func sizesWords(sizes []sizedGPUs) chat.Text {
	var parts []chat.Text
	for i, g := range sizes {
		if !slices.ContainsFunc(sizes[:i], func(other sizedGPUs) bool { return other.Type == g.Type && other.size == g.size }) {
			parts = append(parts, chat.Textf("%s %s", typeName(g.Type), sizeWords(g.size)))
		}
	}
	return listedTypes(parts)
}

// unsizedLine tells of the GPUs that were left out because they may be too small.
func unsizedLine(unsized []sizedGPUs) chat.Text {
	parts := make([]chat.Text, len(unsized))
	for i, g := range unsized {
		parts[i] = phrase.WithAside(chat.Quote(typeName(g.Type)), chat.If(g.size.Most > 0, chat.Textf("%s to %s", g.size.Least, g.size.Most)),
			chat.Textf("%s free", freeOfTotal(g.Free, g.unknown, g.Total)))
	}
	return chat.If(len(parts) > 0, chat.Textf("Not counted, as their memory is unknown: %s", listedTypes(parts)))
}

// freeOfTotal reads "3/12". The first figure is "?" if the use of all is unknown, and the least if that of some is.
func freeOfTotal(free, unknown, total int) chat.Text {
	switch {
	case unknown == 0:
		return chat.Textf("%d/%d", free, total)
	case free == 0:
		return chat.Textf("?/%d", total)
	}
	return chat.Textf("%d+/%d", free, total)
}

// sizesReply puts each type's memory first.
func (r *freeGPUs) sizesReply(page chat.Page) chat.Reply {
	reply := chat.Reply{Headline: chat.Textf("GPU memory%s: %s", r.asked.Narrowing(), sizesWords(r.Sizes))}
	columns := []chat.Column{{}, {Title: "type"}, {Title: "memory", Right: true}, {Title: "free/total", Right: true}}
	phrase.AddRows(&reply, columns, len(r.Sizes), page, func(i int) []chat.Text {
		g := &r.Sizes[i]
		size := chat.If(g.size.Exact().Known, sizeWords(g.size)).Or(chat.Textf("unknown"))
		return []chat.Text{chat.If(r.severalClusters, chat.Quote(g.Cluster)), chat.Quote(typeName(g.Type)), size, freeOfTotal(g.Free, g.unknown, g.Total)}
	})
	if slices.ContainsFunc(r.Sizes, func(g sizedGPUs) bool { return !g.size.Exact().Known }) {
		reply.Addf("Slurm does not tell a GPU's memory. The bot's admin can set it with `gpu_memory`.")
	}
	reply.Add(unsizedLine(r.Unsized), r.absent)
	return reply
}
