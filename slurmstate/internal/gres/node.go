package gres

import (
	"slices"

	"slurmbot/slurmstate"
)

// Node is what a node's record says about its generic resources.
type Node struct {
	Gres, Used string
	// UsedPrinted tells a GresUsed that is empty or (null) from one that is absent, as it is without scontrol's -d.
	UsedPrinted        bool
	CfgTRES, AllocTRES string
	// Idle says that the node's base state is IDLE. Only then does a printed GresUsed that omits a resource mean none.
	Idle bool
}

// stock is a node's supply of one name and type.
type stock struct {
	name, kind string
	total      int64
	noConsume  bool
	used       slurmstate.Optional[int64]
	// usage is the entries of GresUsed that speak of this stock.
	usage []entry
}

// Resources works out the node's GPUs and its other resources, in the order of Gres.
func (n Node) Resources() ([]slurmstate.NodeGPUs, []slurmstate.NodeGRES) {
	stocks := parseStocks(n.Gres)
	if n.Gres == "" { // trimmed from what was pasted
		for _, gpus := range Size(n.CfgTRES).GPUs {
			stocks = append(stocks, stock{name: gpu, kind: gpus.Type, total: int64(gpus.Count)})
		}
	}
	usage := parseEntries(n.Used)
	for i := range stocks {
		n.findUse(&stocks[i], stocks, usage)
	}
	var gpus []slurmstate.NodeGPUs
	var others []slurmstate.NodeGRES
	for _, s := range stocks {
		switch {
		case s.name == gpu:
			gpus = append(gpus, nodeGPUs(s, stocks))
		case slurmstate.SharesGPU(s.name):
			others = append(others, nodeShares(s, stocks))
		default:
			free := slurmstate.Optional[int64]{}
			if s.used.Known {
				free = slurmstate.Some(s.total - s.used.Value)
			}
			others = append(others, slurmstate.NodeGRES{Name: s.name, Type: s.kind, Total: s.total, Used: s.used, Free: free})
		}
	}
	return gpus, others
}

// maxStocks keeps the matching of Gres with GresUsed quick whatever the input. Real nodes have a handful.
const maxStocks = 256

// parseStocks merges entries that repeat, as they do when a type is listed once for each socket.
func parseStocks(list string) []stock {
	var stocks []stock
	for _, e := range parseEntries(list) {
		count := e.countOrOne()
		at := slices.IndexFunc(stocks, func(s stock) bool { return s.name == e.name && s.kind == e.kind })
		if at >= 0 {
			stocks[at].total = min(stocks[at].total+count, maxCount)
		} else if count > 0 && len(stocks) < maxStocks {
			stocks = append(stocks, stock{name: e.name, kind: e.kind, total: count, noConsume: e.noConsume})
		}
	}
	return stocks
}

// supply counts the types of a resource and adds them up.
func supply(stocks []stock, name string) (types int, total int64) {
	for _, s := range stocks {
		if s.name == name {
			types++
			total += s.total
		}
	}
	return types, total
}

// findUse fills in how much of a stock is allocated: from GresUsed, or else from TRES where the site tracks it.
func (n Node) findUse(s *stock, stocks []stock, usage []entry) {
	types, total := supply(stocks, s.name)
	var own, unplaced int64
	mentioned := false
	for _, e := range usage {
		if e.name != s.name || !e.counted() {
			continue
		}
		mentioned = true
		if e.kind == s.kind || types == 1 {
			s.usage = append(s.usage, e)
			own = min(own+e.count, maxCount)
		} else if !slices.ContainsFunc(stocks, func(o stock) bool { return o.name == e.name && o.kind == e.kind }) {
			unplaced = min(unplaced+e.count, maxCount)
		}
	}
	key := "gres/" + s.name
	switch {
	case s.noConsume:
		s.used = slurmstate.Some[int64](0)
	case len(s.usage) > 0:
		s.used = slurmstate.Some(min(own, s.total))
	case mentioned:
		s.used = partOf(unplaced, total, s.total)
	case s.kind != "" && Count(n.CfgTRES, key+":"+s.kind).Known:
		s.used = slurmstate.Some(min(Count(n.AllocTRES, key+":"+s.kind).Or(0), s.total))
	case Count(n.CfgTRES, key).Known:
		s.used = partOf(Count(n.AllocTRES, key).Or(0), total, s.total)
	case n.UsedPrinted && n.Idle:
		s.used = slurmstate.Some[int64](0)
	}
}

// partOf says how much of one type is used when only the use over all types is known.
func partOf(usedOfAll, totalOfAll, totalOfType int64) slurmstate.Optional[int64] {
	if usedOfAll == 0 || usedOfAll >= totalOfAll || totalOfType == totalOfAll {
		return slurmstate.Some(min(usedOfAll, totalOfType))
	}
	return slurmstate.Optional[int64]{}
}
