package gres

import (
	"strings"

	"slurmbot/slurmstate"
)

// Held reads what a job holds on one node: the value of GRES= or GRES_IDX=, or one string of JSON's gres_detail.
func Held(list string) (gpus []slurmstate.HeldGPUs, others []slurmstate.HeldGRES) {
	for !isEmpty(list) {
		var item string
		item, list = cutItem(list)
		e := parseEntry(item)
		indices := e.indices()
		e = e.withHeldCount(indices)
		switch {
		case e.name == "", e.counted() && e.count == 0, !e.counted() && e.detail == "IDX:":
		case e.name == gpu:
			held := slurmstate.HeldGPUs{Type: e.kind, Count: deviceCount(e.countOrOne())}
			if indices.Len() == held.Count {
				held.Indices = indices
			}
			gpus = append(gpus, held)
		default:
			if slots := e.slots(); slots != nil {
				indices = slurmstate.RangesOf(busySlots(slots))
			}
			count := slurmstate.KnownIf(e.count, e.counted())
			others = append(others, slurmstate.HeldGRES{Name: e.name, Type: e.kind, Count: count, Indices: indices})
		}
	}
	return gpus, others
}

// withHeldCount settles the forms that have no count field: gpu(IDX:0,2), gpu:3090(IDX:0) and tmp(CNT:100).
func (e entry) withHeldCount(indices slurmstate.Ranges) entry {
	text, isCount := strings.CutPrefix(e.detail, "CNT:")
	count, ok := int64(indices.Len()), indices != nil && !slurmstate.SharesGPU(e.name)
	if isCount {
		count, ok = parseCount(text)
	}
	if !ok || e.counted() && (e.count == count || e.kind != "" || e.indicesMayBeCut()) {
		return e
	}
	if e.counted() {
		e.kind = e.countText
	}
	e.count, e.countText = count, e.detail
	return e
}

// NameTypes gives a type to GPUs that a job's record leaves untyped, as releases up to 20.11 do for a request without
// one, where the node has only one type. The node may be nil.
func NameTypes(held []slurmstate.HeldGPUs, node *slurmstate.Node) {
	if node == nil || len(node.GPUs) != 1 {
		return
	}
	for i := range held {
		if held[i].Type == "" {
			held[i].Type = node.GPUs[0].Type
		}
	}
}

// TotalHeld adds up a job's GPUs by type over its nodes.
func TotalHeld(shares []slurmstate.Share) []slurmstate.GPUCount {
	var counts []slurmstate.GPUCount
	for i := range shares {
		for _, held := range shares[i].GPUs {
			counts = withCount(counts, held.Type, countOf(counts, held.Type)+held.Count)
		}
	}
	return counts
}

func countOf(counts []slurmstate.GPUCount, gpuType string) int {
	for _, c := range counts {
		if c.Type == gpuType {
			return c.Count
		}
	}
	return 0
}

func withCount(counts []slurmstate.GPUCount, gpuType string, count int) []slurmstate.GPUCount {
	for i := range counts {
		if counts[i].Type == gpuType {
			counts[i].Count = count
			return counts
		}
	}
	if count <= 0 || len(counts) >= maxStocks {
		return counts
	}
	return append(counts, slurmstate.GPUCount{Type: gpuType, Count: count})
}

// Request is a job's TresPerJob, TresPerNode (Gres in 17.11), TresPerSocket and TresPerTask, with what they multiply by.
// A multiplier that is not known counts as one.
type Request struct {
	PerJob, PerNode, PerSocket, PerTask string
	Nodes, SocketsPerNode, Tasks        int
}

// GPUs is the total that the job asks for.
func (r Request) GPUs() []slurmstate.GPUCount {
	times := func(n int) int { return max(1, min(n, maxDevices)) }
	if counts := Counts(r.PerJob, 1); counts != nil {
		return counts
	}
	if counts := Counts(r.PerNode, times(r.Nodes)); counts != nil {
		return counts
	}
	if counts := Counts(r.PerSocket, times(r.Nodes)*times(r.SocketsPerNode)); counts != nil {
		return counts
	}
	return Counts(r.PerTask, times(r.Tasks))
}

// Refine adds the request to the GPUs in a job's TRES, which has the truer count where the site tracks GPUs, but seldom
// their type.
func (r Request) Refine(tracked []slurmstate.GPUCount) []slurmstate.GPUCount {
	asked := slurmstate.JobSize{GPUs: r.GPUs()}
	if len(tracked) == 0 || tracked[0].Type == "" && tracked[0].Count == asked.TotalGPUs() {
		return asked.GPUs
	}
	return tracked
}

// Counts reads the GPUs in a request or in JOB_GRES (gpu:2, gres:gpu:a100, gres/gpu=2) and multiplies them.
// An entry that repeats counts once.
func Counts(list string, times int) []slurmstate.GPUCount {
	var counts []slurmstate.GPUCount
	for !isEmpty(list) {
		var item string
		item, list = cutItem(list)
		item = strings.TrimPrefix(strings.TrimPrefix(item, "gres:"), "gres/")
		if !strings.HasPrefix(item, gpu) {
			continue
		}
		if e := parseEntry(strings.Replace(item, "=", ":", 1)); e.name == gpu {
			counts = withCount(counts, e.kind, deviceCount(e.countOrOne())*times)
		}
	}
	return counts
}
