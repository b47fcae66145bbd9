package gres

import (
	"slices"
	"strings"

	"slurmbot/slurmstate"
)

// A GPU that holds a shard or MPS cannot be given out whole, and the reverse. GresUsed shows neither effect.

func nodeGPUs(gpus stock, stocks []stock) slurmstate.NodeGPUs {
	result := slurmstate.NodeGPUs{Type: gpus.kind, Total: deviceCount(gpus.total)}
	if !gpus.used.Known {
		return result
	}
	whole := deviceCount(gpus.used.Value)
	shared := 0
	for _, shares := range stocks {
		if !slurmstate.SharesGPU(shares.name) || whole == result.Total {
			continue
		}
		hosts := hostsOf(shares, stocks)
		if !slices.ContainsFunc(hosts, func(s stock) bool { return s.kind == gpus.kind }) {
			continue
		}
		touched, known := gpusTouched(shares, wholeIndices(hosts))
		if !known || touched > 0 && len(hosts) > 1 {
			return result
		}
		shared += touched
	}
	result.Shared = min(shared, result.Total-whole)
	result.Used = slurmstate.Some(whole + result.Shared)
	return result
}

// hostsOf finds the GPUs that shards may sit on: those of their own type, or else any.
func hostsOf(shares stock, stocks []stock) []stock {
	var hosts []stock
	for _, s := range stocks {
		if s.name == gpu && s.kind == shares.kind {
			return []stock{s}
		} else if s.name == gpu {
			hosts = append(hosts, s)
		}
	}
	return hosts
}

func wholeIndices(gpus []stock) slurmstate.Ranges {
	var indices slurmstate.Ranges
	for _, s := range gpus {
		for _, e := range s.usage {
			indices = append(indices, e.indices()...)
		}
	}
	return indices
}

// gpusTouched counts the GPUs that hold shards, leaving out any that are also counted as allocated whole.
func gpusTouched(shares stock, whole slurmstate.Ranges) (touched int, known bool) {
	if len(shares.usage) == 0 {
		return 0, shares.used == slurmstate.Some[int64](0)
	}
	for _, e := range shares.usage {
		slots, indices := e.slots(), e.indices()
		switch {
		case slots != nil:
			touched += len(busySlots(slots))
		case e.indicesMayBeCut():
			touched += deviceCount(e.count)
		case indices != nil:
			touched += len(slices.DeleteFunc(indices.Ints(), whole.Contains))
		case e.count > 0:
			return 0, false
		}
	}
	return touched, true
}

func busySlots(slots []slot) []int {
	var busy []int
	for i, s := range slots {
		if s.used > 0 {
			busy = append(busy, i)
		}
	}
	return busy
}

func nodeShares(shares stock, stocks []stock) slurmstate.NodeGRES {
	result := slurmstate.NodeGRES{Name: shares.name, Type: shares.kind, Total: shares.total}
	var slots []slot
	for _, e := range shares.usage {
		if e.count > 0 && strings.HasPrefix(e.detail, "IDX:") {
			return result // up to 23.02 the count is of GPUs touched, not of shards
		}
		slots = append(slots, e.slots()...)
	}
	result.Used = shares.used
	if blocked, known := sharesOnWholeGPUs(shares, slots, stocks); known && shares.used.Known {
		result.Free = slurmstate.Some(max(0, shares.total-shares.used.Value-blocked))
	}
	return result
}

// sharesOnWholeGPUs counts the shards that nobody can have because their GPU is allocated whole.
func sharesOnWholeGPUs(shares stock, slots []slot, stocks []stock) (blocked int64, known bool) {
	hosts := hostsOf(shares, stocks)
	var whole, total int64
	for _, s := range hosts {
		if !s.used.Known {
			return 0, false
		}
		whole, total = whole+s.used.Value, total+s.total
	}
	if whole == 0 {
		return 0, true
	}
	_, onNode := supply(stocks, gpu)
	indices := wholeIndices(hosts)
	if int64(len(slots)) != onNode || int64(indices.Len()) != whole {
		// Slots and indices cannot be paired, so rely on Slurm's even spread of shards over GPUs.
		return min(shares.total/total*whole, shares.total), true
	}
	for i, s := range slots {
		if indices.Contains(i) {
			blocked = min(blocked+s.total, shares.total)
		}
	}
	return blocked, true
}
