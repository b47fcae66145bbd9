package slurmstate

import (
	"slices"
	"time"
)

// sbatch knows no "or", no "except" and no GPU memory. A request with a Filter is therefore judged as each of the plain
// requests that honour it, and the verdict gives the options of one of those.

// asks lists the ways to submit the request that are sure to give what it wants.
func (s *Snapshot) asks(st *Standing, want *Want, now time.Time) []ask {
	return append(s.ownAsks(st, want, now), s.attractedAsks(st, want, now)...)
}

func (s *Snapshot) ownAsks(st *Standing, want *Want, now time.Time) []ask {
	if want.Filter.IsZero() {
		return s.plainAsks(st, want, now)
	}
	return s.filteredAsks(st, want, now, false)
}

// unsizedAsks lists the ways that also take GPUs whose memory is not known to be too small.
func (s *Snapshot) unsizedAsks(st *Standing, want *Want, now time.Time) []ask {
	if want.Filter.GPUMemory == 0 {
		return nil
	}
	return s.filteredAsks(st, want, now, true)
}

func (s *Snapshot) filteredAsks(st *Standing, want *Want, now time.Time, unsized bool) []ask {
	var asks []ask
	filter := want.Filter
	filter.OrTypes = nil
	for _, word := range want.Filter.Types(want.GPUType) {
		plain, sieve := *want, s.meeting(&Want{Reservation: want.Reservation}).Sieve(word, filter)
		plain.GPUType, plain.Filter = word, Filter{}
		for _, a := range s.plainAsks(st, &plain, now) {
			if sieve.hasPartition(a.pool.Name) {
				asks = append(asks, sieve.narrow(a, unsized)...)
			}
		}
	}
	return asks
}

// narrow keeps an ask off what does not pass. One for any type is first tried with each type named, as that needs no
// list of nodes.
func (v *Sieve) narrow(a ask, unsized bool) (asks []ask) {
	if s := v.Snapshot; a.gpus > 0 && a.gpuOption == "" && (v.filter.GPUMemory > 0 || len(v.unwanted) > 0) {
		for i, gpuType := range a.gpuTypes {
			if s.gresOf(gpuType) == s.gresName() {
				continue // it has no name
			}
			named := s.naming(a, a.gpuTypes[i:i+1], gpuType)
			if good, wrongGPUs, shunned := v.sortNodes(&named, unsized); len(good) > 0 {
				asks = append(asks, v.avoiding(named, good, wrongGPUs, shunned))
			}
		}
	}
	good, wrongGPUs, shunned := v.sortNodes(&a, unsized)
	return append(asks, v.avoiding(a, good, wrongGPUs, shunned))
}

// sortNodes parts the nodes on which the ask could land: those that will do, those on which it could be handed a GPU
// that will not, and those that were excepted.
func (v *Sieve) sortNodes(a *ask, unsized bool) (good, wrongGPUs, shunned []*Node) {
	anyType := a.gres == v.Snapshot.gresName()
	for _, at := range a.pool.members {
		node := &v.Snapshot.Nodes[at]
		suits, wrong := a.gpus == 0, false
		for _, gpus := range node.GPUs {
			counts := slices.Contains(a.gpuTypes, gpus.Type)
			if a.gpus == 0 || counts || anyType {
				suits, wrong = suits || counts, wrong || !v.passes(node, gpus.Type).Or(unsized)
			}
		}
		switch {
		case !suits:
		case !v.hasNode(node):
			shunned = append(shunned, node)
		case wrong:
			wrongGPUs = append(wrongGPUs, node)
		default:
			good = append(good, node)
		}
	}
	return good, wrongGPUs, shunned
}

// avoiding uses a constraint where a feature for the GPUs' size tells the nodes apart, and otherwise excludes them.
func (v *Sieve) avoiding(a ask, good, wrongGPUs, shunned []*Node) ask {
	want := *a.want
	if feature := featureOnlyOf(good, wrongGPUs); feature != "" {
		wrongGPUs = nil
		if !slices.Contains(want.Features, feature) {
			want.Features = append(slices.Clone(want.Features), feature)
		}
	}
	want.ExcludedNodes = slices.Clone(want.ExcludedNodes)
	for _, node := range slices.Concat(wrongGPUs, shunned) {
		want.ExcludedNodes = append(want.ExcludedNodes, node.Name)
	}
	slices.Sort(want.ExcludedNodes)
	want.ExcludedNodes = slices.Compact(want.ExcludedNodes)
	narrowed := v.Snapshot.newAsk(a.standing, &want, a.pool, a.now)
	narrowed.gpuTypes, narrowed.gpuOption, narrowed.gres = a.gpuTypes, a.gpuOption, a.gres
	narrowed.minutes, narrowed.untimed = a.minutes, a.untimed
	narrowed.bar, narrowed.doubts = a.bar, a.doubts
	return narrowed
}

func featureOnlyOf(nodes, others []*Node) string {
	if len(nodes) == 0 || len(others) == 0 {
		return ""
	}
	for _, feature := range nodes[0].Features {
		has := func(n *Node) bool { return slices.Contains(n.Features, feature) }
		lacks := func(n *Node) bool { return !has(n) || slices.Contains(n.InactiveFeatures, feature) }
		if !slices.ContainsFunc(others, has) && !slices.ContainsFunc(nodes, lacks) && readSizeFeature(feature).size.Least > 0 {
			return feature
		}
	}
	return ""
}
