package scontrol

import (
	"cmp"
	"slices"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/gres"
)

// cutLength is the length from which CPU_IDs may have been cut, silently, by the 128-byte buffer of releases up to 25.05.
const cutLength = 126

type held struct {
	gpus   []slurmstate.HeldGPUs
	others []slurmstate.HeldGRES
}

// group is the run of shares that one line tells of.
type group struct {
	// from and to are places in the job's shares.
	from, to int
	maybeCut bool
}

// shares reads the lines such as "Nodes=n[1-2] CPU_IDs=0-3 Mem=8192 GRES=gpu:2(IDX:0-1)", whose values are for each node.
func (b *builder) shares(r *jobRecord, size slurmstate.JobSize) ([]slurmstate.Share, error) {
	lines, listed, most := r.placement, &b.listed, maxListed
	if r.nodeLists > 1 {
		listed, most = &b.listedInDoubt, maxListedInDoubt
	}
	if len(lines) == 0 {
		return nil, nil
	}
	shares := make([]slurmstate.Share, 0, min(size.Nodes, 64*len(lines)))
	b.groups = b.groups[:0]
	for _, line := range lines {
		if *listed > most {
			return nil, errManyListed
		}
		names, err := slurmstate.ExpandHostlist(field(line, "Nodes="))
		if err != nil {
			return nil, err
		}
		*listed += len(names)
		ids := field(line, "CPU_IDs=")
		share := slurmstate.Share{Memory: gres.Memory(field(line, "Mem=")), CPUIDs: b.ranges.of(ids, cpuIDs)}
		h := b.held.of(cmp.Or(field(line, "GRES="), field(line, "GRES_IDX=")), b.parseHeld)
		for _, name := range names {
			node := b.cluster.Node(name)
			share.Node, share.GPUs, share.GRES = b.text(name), h.gpus, h.others
			if slices.ContainsFunc(h.gpus, func(g slurmstate.HeldGPUs) bool { return g.Type == "" }) {
				share.GPUs = slices.Clone(h.gpus)
				gres.NameTypes(share.GPUs, node)
			}
			share.CPUs = slurmstate.Some(share.CPUIDs.Len() / threadsPerCPU(node))
			shares = append(shares, share)
		}
		b.groups = append(b.groups, group{len(shares) - len(names), len(shares), len(ids) >= cutLength || share.CPUIDs == nil})
	}
	reconcile(shares, b.groups, size)
	return shares, nil
}

func cpuIDs(text string) slurmstate.Ranges {
	ids, _ := slurmstate.ParseRanges(text) // nil where the list is cut in the middle of a range
	return ids
}

func (b *builder) parseHeld(list string) held {
	gpus, others := gres.Held(b.text(list))
	return held{gpus, others}
}

func sumCPUs(shares []slurmstate.Share) int {
	sum := 0
	for i := range shares {
		sum += shares[i].CPUs.Value
	}
	return sum
}

// reconcile makes the CPUs on the nodes add up to the job's, and leaves unknown what cannot be worked out.
func reconcile(shares []slurmstate.Share, groups []group, size slurmstate.JobSize) {
	sum := sumCPUs(shares)
	if sum == size.CPUs && !slices.ContainsFunc(shares, func(s slurmstate.Share) bool { return s.CPUIDs == nil }) {
		return
	}
	var cut []group
	for _, g := range groups {
		if g.maybeCut {
			cut, sum = append(cut, g), sum-sumCPUs(shares[g.from:g.to])
		}
	}
	whole := len(shares) == size.Nodes
	for _, g := range cut {
		left, nodes := size.CPUs-sum, max(1, g.to-g.from)
		for i := g.from; i < g.to; i++ {
			shares[i].CPUIDs, shares[i].CPUs = nil, slurmstate.Optional[int]{}
			if whole && len(cut) == 1 && left > 0 && left%nodes == 0 {
				shares[i].CPUs = slurmstate.Some(left / nodes)
			}
		}
	}
	if len(cut) == 0 && whole && size.CPUs > 0 && sum > 0 {
		rescale(shares, sum, size.CPUs, len(groups) == 1)
	}
}

// rescale serves where ids count threads and the job counts cores, or the reverse.
func rescale(shares []slurmstate.Share, ids, cpus int, alike bool) {
	exact := alike || ids%cpus == 0 || cpus%ids == 0
	for i := range shares {
		exact = exact && shares[i].CPUs.Value*cpus%ids == 0
	}
	for i := range shares {
		if exact {
			shares[i].CPUs.Value = shares[i].CPUs.Value * cpus / ids
		} else {
			shares[i].CPUs = slurmstate.Optional[int]{}
		}
	}
}
