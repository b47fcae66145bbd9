package gres

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"slurmbot/slurmstate"
)

// Size reads a job's TRES, such as cpu=26,mem=26000M,node=2,gres/gpu=8. No GPUs in it may mean that the site does not
// track them; GPUsUnknown is left for the caller to judge.
func Size(tres string) slurmstate.JobSize {
	var size slurmstate.JobSize
	allGPUs := 0
	for item := range strings.SplitSeq(tres, ",") {
		key, value, _ := strings.Cut(item, "=")
		switch key {
		case "cpu":
			size.CPUs = tresNumber(value)
		case "node":
			size.Nodes = tresNumber(value)
		case "mem":
			size.Memory = Memory(value)
		case "gres/gpu":
			allGPUs = tresNumber(value)
		default:
			if gpuType, typed := strings.CutPrefix(key, "gres/gpu:"); typed {
				size.GPUs = withCount(size.GPUs, gpuType, tresNumber(value))
			}
		}
	}
	// gres/gpu takes in the typed figures, which exist only for the types that the site lists.
	size.GPUs = withCount(size.GPUs, "", max(0, allGPUs-size.TotalGPUs()))
	return size
}

// Reserved reads the generic resources of a reservation's TRES. It is nil if there are none.
func Reserved(tres string) (counts map[string]int) {
	for item := range strings.SplitSeq(tres, ",") {
		key, value, _ := strings.Cut(item, "=")
		if name, isGRES := strings.CutPrefix(key, "gres/"); isGRES && len(counts) < maxStocks {
			if counts == nil {
				counts = map[string]int{}
			}
			counts[name] = tresNumber(value)
		}
	}
	for name, typed := range maps.Clone(counts) {
		if bare, _, hasType := strings.Cut(name, ":"); hasType {
			counts[bare] = max(counts[bare], typed)
		}
	}
	return counts
}

// MayBeUntracked reports whether a job whose TRES names no GPU may have had some: it may, unless it ran on nodes that
// have none.
func MayBeUntracked(job *slurmstate.Job, cluster *slurmstate.Snapshot) bool {
	if len(job.Size.GPUs) > 0 {
		return false
	}
	names, _ := slurmstate.ExpandHostlist(job.NodeList) // a list that does not expand names no node
	return len(names) == 0 || slices.ContainsFunc(names, func(name string) bool {
		node := cluster.Node(name)
		return node == nil || len(node.GPUs) > 0
	})
}

// TypedByNodes returns a job's GPUs. Accounting often drops their type, which is known all the same where the job's
// nodes have only one.
func TypedByNodes(job *slurmstate.Job, cluster *slurmstate.Snapshot) []slurmstate.GPUCount {
	gpus := job.Size.GPUs
	if len(gpus) != 1 || gpus[0].Type != "" {
		return gpus
	}
	names, _ := slurmstate.ExpandHostlist(job.NodeList) // a list that does not expand names no node
	types := map[string]bool{}
	only := ""
	for _, name := range names {
		node := cluster.Node(name)
		if node == nil {
			return gpus
		}
		for _, stock := range node.GPUs {
			only, types[stock.Type] = stock.Type, true
		}
	}
	if len(types) != 1 {
		return gpus
	}
	return []slurmstate.GPUCount{{Type: only, Count: gpus[0].Count}}
}

// tresNumber reads a count, which sacct may write as 1.50K.
func tresNumber(text string) int {
	n, _ := scaled(text, 1)
	return int(min(math.Round(n), math.MaxInt32))
}

// Count reads one figure of a list of TRES.
func Count(tres, key string) slurmstate.Optional[int64] {
	for item := range strings.SplitSeq(tres, ",") {
		if name, value, _ := strings.Cut(item, "="); name == key {
			n, ok := scaled(value, 1)
			return slurmstate.KnownIf(int64(n), ok)
		}
	}
	return slurmstate.Optional[int64]{}
}

// Memory reads a size such as 4000, 500M, 62.50G or 2T. A bare number is MiB. Words such as N/A are unknown.
func Memory(text string) slurmstate.Optional[slurmstate.MiB] {
	const mib = 1 << 20
	bytes, ok := scaled(text, mib)
	return slurmstate.KnownIf(slurmstate.MiB(math.Round(bytes/mib)), ok)
}

// scaled reads a decimal number and multiplies it by its binary suffix or, if it has none, by unit.
func scaled(text string, unit float64) (float64, bool) {
	if text == "" || text[0] < '0' || text[0] > '9' {
		return 0, false
	}
	if power := strings.IndexByte("KMGTP", text[len(text)-1]) + 1; power > 0 {
		text, unit = text[:len(text)-1], float64(int64(1)<<(10*power))
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || n*unit > 1<<62 {
		return 0, false
	}
	return n * unit, true
}

// Amount reads a figure of a TRES as sacctmgr prints it. Memory and burst buffers are in MiB.
func Amount(tres slurmstate.TRES, text string) slurmstate.Optional[int64] {
	if tres == slurmstate.TRESMemory || strings.HasPrefix(string(tres), "bb/") {
		size := Memory(text)
		return slurmstate.KnownIf(int64(size.Value), size.Known)
	}
	n, ok := scaled(text, 1)
	return slurmstate.KnownIf(int64(math.Round(n)), ok)
}

// BillingWeights reads TRESBillingWeights, such as CPU=1,Mem=0.25G,GRES/gpu=10. A suffix is the amount that the weight
// is for, so memory's comes out for each MiB. It is nil if there are none.
func BillingWeights(text string) (weights map[slurmstate.TRES]float64) {
	for item := range strings.SplitSeq(text, ",") {
		key, value, _ := strings.Cut(item, "=")
		kind, name, hasName := strings.Cut(key, "/")
		tres := strings.ToLower(kind)
		if hasName {
			tres += "/" + name
		}
		figure := strings.TrimRight(value, "KMGTPkmgtp")
		weight, err := strconv.ParseFloat(figure, 64)
		if err != nil || !(weight >= 0) || math.IsInf(weight, 0) || len(weights) >= maxStocks {
			continue
		}
		if per := Amount(slurmstate.TRES(tres), "1024"+strings.ToUpper(value[len(figure):])); per.Value > 0 {
			weight /= float64(per.Value) / 1024
		}
		if weights == nil {
			weights = map[slurmstate.TRES]float64{}
		}
		weights[slurmstate.TRES(strings.Clone(tres))] = weight
	}
	return weights
}
