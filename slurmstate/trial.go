package slurmstate

import (
	"cmp"
	"iter"
	"slices"
)

// trial is an ask tried on every group of a pool's nodes.
type trial struct {
	*ask
	grouping
	// outcomes follows the groups.
	outcomes []outcome
	tally    tally
}

type outcome struct {
	offer    offer
	shortage Shortage
	// nodes leaves out those that are required or excluded.
	nodes int
}

func (a *ask) try(g grouping) *trial {
	t := &trial{ask: a, grouping: g, outcomes: make([]outcome, len(g.groups)), tally: tally{others: map[offer]int{}}}
	for i := range g.groups {
		r, o := &g.groups[i].room, &t.outcomes[i]
		o.offer, o.shortage = a.offer(r, &r.stock, r.claims, a.now)
		o.nodes = g.groups[i].size
	}
	for _, member := range slices.Concat(a.required, a.excluded) {
		t.outcomes[g.of[member]].nodes--
	}
	for _, member := range a.required {
		if o := &t.outcomes[g.of[member]]; o.shortage.Lack == LacksNothing {
			t.tally.nodes++
			t.tally.required = append(t.tally.required, o.offer)
		}
	}
	for i := range t.outcomes {
		if o := &t.outcomes[i]; o.shortage.Lack == LacksNothing && o.nodes > 0 {
			t.tally.nodes += o.nodes
			t.tally.others[o.offer] += o.nodes
		}
	}
	return t
}

// fitsNow spares the common case a trial's records, and stops as soon as it has enough nodes.
func (a *ask) fitsNow() bool {
	// There are few kinds of empty node, so this rules out the wrong partition at little cost.
	if !a.try(a.pool.emptied()).fits() {
		return false
	}
	present := a.pool.present()
	if a.want.Spreads() || len(a.required)+len(a.excluded) > 0 {
		return a.try(present).fits()
	}
	nodes := 0
	for i := 0; i < len(present.groups) && nodes < a.minNodes; i++ {
		if g := &present.groups[i]; g.cpus >= a.leastCPUs && (a.allMemory || g.memory >= a.memory.PerNode) {
			if _, short := a.offer(&g.room, &g.stock, g.claims, a.now); short.Lack == LacksNothing {
				nodes += g.size
			}
		}
	}
	return nodes >= a.minNodes
}

func (t *trial) fits() bool { return !t.outside && t.suffices(&t.tally) }

// candidates yields the nodes among which Slurm would choose.
func (t *trial) candidates() iter.Seq[*room] {
	return func(yield func(*room) bool) {
		rooms, onlyRequired := t.pool.rooms(), len(t.required) == t.maxNodes
		for member, at := range t.of {
			eligible := t.outcomes[at].shortage.Lack == LacksNothing && !t.excludes(member) && (!onlyRequired || t.requires(member))
			if eligible && !yield(&rooms[member]) {
				return
			}
		}
	}
}

// shortage says why the trial failed.
func (t *trial) shortage() Shortage {
	if t.outside {
		return Shortage{Lack: LacksPartition}
	}
	var worst Shortage
	for _, member := range t.required {
		s := t.outcomes[t.of[member]].shortage
		if s.Lack != LacksNothing && (worst.Lack == LacksNothing || compareCloseness(s, worst) < 0) {
			worst = s
		}
	}
	switch {
	case worst.Lack != LacksNothing:
		return t.counted(worst)
	case t.tally.nodes < t.minNodes:
		short := t.counted(t.bottleneck(t.minNodes - t.tally.nodes))
		short.Suiting = t.tally.nodes
		return short
	}
	nodes, sum := t.gather(&t.tally)
	// Nodes that a shorter job could have may be all that is missing.
	if next := t.bottleneck(1); next.Lack == LacksTime && nodes < t.maxNodes {
		return next
	}
	if sum.gpus < t.total.gpus {
		return Shortage{Lack: LacksGPUs, Need: t.total.gpus, Have: sum.gpus, InAll: true}
	}
	short := Shortage{Lack: LacksCPUs, Need: t.total.tasks * t.cpusPerTask, Have: sum.tasks * t.cpusPerTask, InAll: true}
	if t.capsTasks {
		uncapped := *t.ask
		uncapped.capsTasks = false
		short.ByGPUs = uncapped.try(t.grouping).fits()
	}
	return short
}

// counted gives the number of nodes to a lack that has no other figure.
func (t *trial) counted(s Shortage) Shortage {
	if s.Need > 0 {
		return s
	}
	s.Need, s.InAll = t.minNodes, true
	passes := func(o *outcome) bool { return o.shortage.Lack == LacksNothing || o.shortage.Lack > s.Lack }
	for _, member := range t.required {
		if passes(&t.outcomes[t.of[member]]) {
			s.Have++
		}
	}
	for i := range t.outcomes {
		if passes(&t.outcomes[i]) {
			s.Have += min(t.outcomes[i].nodes, t.minNodes-len(t.required))
		}
	}
	s.Have = min(s.Have, s.Need-1)
	return s
}

// bottleneck ranks the nodes that failed by how close they came, and returns what the nth of them lacks.
func (t *trial) bottleneck(nth int) Shortage {
	var counts [LacksKnowledge + 1]int
	for i := range t.outcomes {
		counts[t.outcomes[i].shortage.Lack] += t.outcomes[i].nodes
	}
	lack := LacksKnowledge
	for ; lack > LacksNodes && counts[lack] < nth; lack-- {
		nth -= counts[lack]
	}
	var failed []*outcome
	for i := range t.outcomes {
		if o := &t.outcomes[i]; o.shortage.Lack == lack && o.nodes > 0 {
			failed = append(failed, o)
		}
	}
	byFigure := func(a, b *outcome) int { return cmp.Compare(a.shortage.Have, b.shortage.Have) }
	if nth == 1 && len(failed) > 0 {
		return slices.MaxFunc(failed, byFigure).shortage
	}
	slices.SortFunc(failed, byFigure)
	for _, o := range slices.Backward(failed) {
		if nth -= o.nodes; nth <= 0 {
			return o.shortage
		}
	}
	return Shortage{Lack: LacksNodes}
}

// compareCloseness is positive if a request came closer with a than with b.
func compareCloseness(a, b Shortage) int {
	return cmp.Or(cmp.Compare(a.Lack, b.Lack), cmp.Compare(a.Have, b.Have))
}
