package phrase

import (
	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// GPUName is what replies call a GPU type.
func GPUName(gpuType string) string {
	if gpuType == "" {
		return "gpu"
	}
	return gpuType
}

// GPUCounts writes "1 a100, 1 t4".
func GPUCounts(counts []slurmstate.GPUCount) chat.Text {
	parts := make([]chat.Text, len(counts))
	for i, c := range counts {
		parts[i] = chat.Textf("%d %s", c.Count, GPUName(c.Type))
	}
	return chat.Join(parts, ", ")
}

// JobGPUs is as gpuCounts, for a sentence: untyped GPUs read "2 GPUs".
func JobGPUs(counts []slurmstate.GPUCount) chat.Text {
	if len(counts) == 1 && counts[0].Type == "" {
		return chat.Count(counts[0].Count, "GPU")
	}
	return GPUCounts(counts)
}

// JobHolding writes what a job holds, or asks for while it waits: "26 CPUs, 8 v100".
func JobHolding(size slurmstate.JobSize) chat.Text {
	cpus := chat.If(size.CPUs > 0, chat.Count(size.CPUs, "CPU"))
	return chat.Join([]chat.Text{cpus, JobGPUs(size.GPUs)}, ", ")
}

// JobRequest writes "24 CPUs, 23G RAM" or "2 nodes with 26 CPUs, 8 GPUs, 25G RAM in all".
func JobRequest(size slurmstate.JobSize) chat.Text {
	request := JobHolding(size)
	if size.Memory.Value > 0 {
		request = chat.Join([]chat.Text{request, chat.Textf("%s RAM", size.Memory.Value)}, ", ")
	}
	if size.Nodes > 1 {
		return chat.Textf("%d nodes with %s in all", size.Nodes, request)
	}
	return request
}

// MemoryText writes "?" for what is unknown.
func MemoryText(memory slurmstate.Optional[slurmstate.MiB]) chat.Text {
	if !memory.Known {
		return chat.Textf("?")
	}
	return chat.Quote(memory.Value.String())
}

// ShareCells writes a share as three cells: "24 CPUs", "23G" and "v100 0-3".
func ShareCells(share *slurmstate.Share, withIndices bool) []chat.Text {
	cpus := chat.Textf("? CPUs")
	if n := share.CPUs.Value; share.CPUs.Known {
		cpus = chat.Textf("%d %s", n, chat.Plural(n, "CPU ", "CPUs"))
	}
	return []chat.Text{cpus, MemoryText(share.Memory), ShareDevices(share, withIndices)}
}

// ShareDevices writes GPUs as "v100 0-3" or, without indices, "4 v100", and other GRES as "shard:3".
func ShareDevices(share *slurmstate.Share, withIndices bool) chat.Text {
	var parts []chat.Text
	for _, gpus := range share.GPUs {
		switch {
		case !withIndices || gpus.Indices.Len() != gpus.Count:
			parts = append(parts, chat.Textf("%d %s", gpus.Count, GPUName(gpus.Type)))
		case gpus.Count == 1: // a lone number would read as a count
			parts = append(parts, chat.Textf("%s #%s", GPUName(gpus.Type), gpus.Indices))
		default:
			parts = append(parts, chat.Textf("%s %s", GPUName(gpus.Type), gpus.Indices))
		}
	}
	for _, gres := range share.GRES {
		part := GRESName(gres.Name, gres.Type)
		if gres.Count.Known {
			part = chat.Textf("%s:%d", part, gres.Count.Value)
		}
		parts = append(parts, part)
	}
	return chat.Join(parts, ", ")
}

// GRESName writes "shard" or "shard:a100".
func GRESName(name, gresType string) chat.Text {
	return chat.Join([]chat.Text{chat.Quote(name), chat.Quote(gresType)}, ":")
}

// ShareJSON is a job's part of one node. GPUs and GRES are null where Slurm no longer tells.
type ShareJSON struct {
	CPUs   slurmstate.Optional[int]            `json:"cpus"`
	Memory slurmstate.Optional[slurmstate.MiB] `json:"memory_mib"`
	GPUs   []heldJSON                          `json:"gpus"`
	GRES   []heldJSON                          `json:"gres"`
}

type heldJSON struct {
	Name    string                     `json:"name,omitempty"`
	Type    string                     `json:"type"`
	Count   slurmstate.Optional[int64] `json:"count"`
	Indices []int                      `json:"indices"`
}

// NewShareJSON leaves null what is not known.
func NewShareJSON(share *slurmstate.Share, gpusKnown, gresKnown bool) ShareJSON {
	held := func(name, gresType string, count slurmstate.Optional[int64], indices slurmstate.Ranges) heldJSON {
		if len(indices) == 0 {
			return heldJSON{name, gresType, count, nil}
		}
		return heldJSON{name, gresType, count, indices.Ints()}
	}
	j := ShareJSON{CPUs: share.CPUs, Memory: share.Memory}
	if gpusKnown {
		j.GPUs = []heldJSON{}
	}
	if gresKnown {
		j.GRES = []heldJSON{}
	}
	for _, gpus := range share.GPUs {
		j.GPUs = append(j.GPUs, held("", gpus.Type, slurmstate.Some(int64(gpus.Count)), gpus.Indices))
	}
	for _, gres := range share.GRES {
		j.GRES = append(j.GRES, held(gres.Name, gres.Type, gres.Count, gres.Indices))
	}
	return j
}
