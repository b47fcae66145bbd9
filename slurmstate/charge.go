package slurmstate

import (
	"cmp"
	"slices"
	"strings"
)

// charge is what a trial's job would count as in accounting. That is known only within bounds where Slurm has a choice
// of nodes that differ, or of how many to use.
type charge struct {
	*trial
	nodes span
	// groups lists those among which Slurm would choose.
	groups []int
}

func (t *trial) charge() *charge {
	c := &charge{trial: t}
	fewest, _ := t.gather(&t.tally)
	c.nodes = span{int64(max(fewest, t.minNodes)), int64(max(fewest, t.minNodes, min(t.maxNodes, t.tally.nodes)))}
	for i := range t.terms.rules { // Slurm looks for no more nodes than any limit allows
		if r := &t.terms.rules[i]; r.capsNodes() {
			c.nodes.most = max(c.nodes.least, min(c.nodes.most, r.value))
		}
	}
	for i := range t.outcomes {
		if o := &t.outcomes[i]; o.shortage.Lack == LacksNothing && o.nodes > 0 && len(t.required) < t.maxNodes {
			c.groups = append(c.groups, i)
		}
	}
	return c
}

func (c *charge) of(tres TRES) span {
	if name, isLicense := strings.CutPrefix(string(tres), "license/"); isLicense {
		return exactly(licenseCount(c.want.Licenses, name))
	}
	switch {
	case tres == "":
		return exactly(1)
	case tres == TRESNode:
		return c.nodes
	case tres == TRESBilling:
		weigh := func(end func(span) int64) int64 {
			return c.standing.cluster.billing(&c.pool.Partition, func(part TRES) int64 { return end(c.of(part)) })
		}
		return span{weigh(func(x span) int64 { return x.least }), weigh(func(x span) int64 { return x.most })}
	case c.want.Spreads() && !c.wholeNode && c.nodes.most > 1:
		return c.spreadOut(tres)
	}
	return c.overNodes(func(r *room) int64 {
		if c.nodes.most == 1 {
			return c.onNode(r, tres, max(1, c.total.tasks), max(c.gpus, c.total.gpus))
		}
		return c.onNode(r, tres, 1, c.gpus)
	})
}

// onNode is what so many tasks and GPUs count as on one node.
func (c *charge) onNode(r *room, tres TRES, tasks, gpus int) int64 {
	switch tres {
	case TRESCPU:
		cpus, _ := c.needs(r, tasks, gpus)
		return int64(cpus)
	case TRESMemory:
		counted := *r // memory that is asked for counts, even where no job waits for it
		counted.schedulesMemory = r.schedulesMemory || !c.allMemory
		_, memory := c.needs(&counted, tasks, gpus)
		return int64(memory)
	}
	name, kind, _ := strings.Cut(c.gres, ":")
	if !c.wholeNode {
		if tres.counts(name, kind) {
			return int64(gpus)
		}
		return 0
	}
	var all int64
	for _, g := range r.node.GPUs {
		if own, _ := strings.CutPrefix(strings.TrimPrefix(g.Type, name+":"), name); tres.counts(name, g.Type) || tres.counts(name, own) {
			all += int64(g.Total)
		}
	}
	return all
}

// overNodes adds up an amount over the required nodes, and over those of the others that give least and most.
func (c *charge) overNodes(amount func(*room) int64) (sum span) {
	for _, member := range c.required {
		sum = sum.plus(exactly(amount(&c.grouping.groups[c.grouping.of[member]].room)))
	}
	type kind struct{ each, nodes int64 }
	kinds := make([]kind, len(c.groups))
	for i, at := range c.groups {
		kinds[i] = kind{amount(&c.grouping.groups[at].room), int64(c.outcomes[at].nodes)}
	}
	take := func(nodes int64) (total int64) {
		nodes -= int64(len(c.required))
		for _, k := range kinds {
			n := max(0, min(nodes, k.nodes))
			total, nodes = total+n*k.each, nodes-n
		}
		return total
	}
	slices.SortFunc(kinds, func(a, b kind) int { return cmp.Compare(a.each, b.each) })
	sum.least += take(c.nodes.least)
	slices.Reverse(kinds)
	sum.most += take(c.nodes.most)
	return sum
}

// spreadOut bounds a job whose tasks or GPUs Slurm deals out. It takes no less than on one node, nor than the least on
// each; and each further node adds no more than that least.
func (c *charge) spreadOut(tres TRES) span {
	each := c.overNodes(func(r *room) int64 { return c.onNode(r, tres, 1, c.gpus) })
	if tres == TRESMemory && (c.allMemory || c.memory.PerCPU+c.memory.PerGPU == 0) || tres != TRESCPU && tres != TRESMemory && c.total.gpus == 0 {
		return each
	}
	whole := span{least: boundless}
	for at := range c.outcomes {
		if c.outcomes[at].shortage.Lack != LacksNothing {
			continue
		}
		r := &c.grouping.groups[at].room
		on := func(nodes int64) int64 {
			return c.onNode(r, tres, max(c.total.tasks, int(nodes)*c.leastTasks), max(c.total.gpus, int(nodes)*c.gpus))
		}
		most, perCPU := on(c.nodes.most), int64(1)
		if tres == TRESMemory {
			perCPU = int64(c.memory.PerCPU)
		}
		switch {
		case tres != TRESCPU && tres != TRESMemory:
		case c.total.tasks > 0 && c.gpus > 0 && c.cpusPerGPU > 0, c.leastCPUs > c.cpusPerTask, c.memory.PerNode > 0 && tres == TRESMemory:
			most = 2*most + each.most // either of two needs can decide on each node
		case c.cpusPerTask%r.grain != 0 && (c.gpus == 0 || c.cpusPerGPU == 0) || c.gpus > 0 && c.cpusPerGPU%r.grain != 0:
			most += perCPU * (c.nodes.most - 1) * int64(r.grain-1) / int64(r.grain) * int64(r.grain)
			most += perCPU * int64(r.grain-1)
		}
		whole = span{min(whole.least, on(c.nodes.least)), max(whole.most, most)}
	}
	return span{max(whole.least, each.least), max(whole.most, each.most)}
}

// newNodes is how many of the job's nodes would be new to a group of jobs, which counts each node once.
func (c *charge) newNodes(held map[string]int) span {
	if len(held) == 0 {
		return c.nodes
	}
	var required, old, fresh int64
	rooms := c.pool.rooms()
	for member, at := range c.grouping.of {
		isHeld := held[rooms[member].node.Name] > 0
		switch {
		case c.requires(member):
			if !isHeld {
				required++
			}
		case c.outcomes[at].shortage.Lack != LacksNothing || c.excludes(member):
		case isHeld:
			old++
		default:
			fresh++
		}
	}
	chosen := c.nodes.plus(exactly(-int64(len(c.required))))
	return span{required + max(0, chosen.least-old), required + min(chosen.most, fresh)}
}
