package slurmstate

import (
	"slices"
	"strings"
)

// Filter narrows a question about GPUs beyond one type and one partition. The zero Filter leaves all.
type Filter struct {
	// OrTypes would do as well as the type that was named first.
	OrTypes []string
	// GPUMemory is the least that each GPU must have.
	GPUMemory MiB
	// Except holds words for types, nodes, partitions or features: the first of these that the cluster has.
	Except []string
	// ExceptPartitions are not submitted to. Their nodes still count where another partition has them too.
	ExceptPartitions []string
}

// IsZero reports whether the filter leaves all.
func (f Filter) IsZero() bool {
	return f.GPUMemory == 0 && len(f.OrTypes)+len(f.Except)+len(f.ExceptPartitions) == 0
}

// Types lists the word that was named first, and those that would do as well.
func (f Filter) Types(first string) []string { return append([]string{first}, f.OrTypes...) }

// Sieve is a type of GPU and a Filter, with their words looked up in one cluster.
type Sieve struct {
	// Snapshot is the cluster as Counting gives it for the type.
	Snapshot *Snapshot
	// Types lists those that may pass. With no type named, MIG slices are among them.
	Types []string

	filter Filter
	// wanted is nil where Types says it all.
	wanted, unwanted     []gpuKind
	nodes                map[string]bool
	partitions, features []string
}

// gpuKind is the GPUs that a word finds: those of some types, and those on nodes with a feature.
type gpuKind struct {
	types   []string
	feature string
}

func (k gpuKind) has(node *Node, gpuType string) bool {
	byFeature := k.feature != "" && (gpuType == "" || len(k.types) == 0 && !IsMIG(gpuType))
	return slices.Contains(k.types, gpuType) || byFeature && slices.Contains(node.Features, k.feature)
}

// Sieve looks the words up. One that the cluster does not have finds nothing.
func (s *Snapshot) Sieve(gpuType string, f Filter) *Sieve {
	v := &Sieve{Snapshot: s, Types: s.gpuTypes, filter: f, partitions: slices.Clone(f.ExceptPartitions), nodes: map[string]bool{}}
	switch {
	case len(f.OrTypes) > 0:
		for _, word := range f.Types(gpuType) {
			kind := gpuKind{types: s.GPUTypesMeant(word)}
			if len(kind.types) == 0 {
				kind.feature = s.Feature(word)
			}
			v.wanted = append(v.wanted, kind)
		}
	case gpuType != "":
		v.Snapshot = s.Counting(gpuType)
		v.Types = v.Snapshot.GPUTypesMeant(gpuType)
	}
	for _, word := range f.Except {
		v.except(s, word)
	}
	return v
}

// CanExcept reports whether a word after "except" names anything here. Each node of a list must exist.
func (s *Snapshot) CanExcept(word string) bool {
	return (&Sieve{Snapshot: s, nodes: map[string]bool{}}).except(s, word)
}

func (v *Sieve) except(s *Snapshot, word string) (found bool) {
	types := s.GPUTypesMeant(word)
	if strings.EqualFold(word, UntypedGPUs) && slices.Contains(s.gpuTypes, "") {
		types = []string{"", v.Snapshot.lens.feature}
	}
	names, _ := ExpandHostlist(word) // a list that does not expand names no node
	known := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return s.Node(name) == nil })
	switch feature := s.Feature(word); {
	case len(types) > 0:
		v.unwanted = append(v.unwanted, gpuKind{types, feature})
	case len(known) > 0:
		for _, name := range known {
			v.nodes[name] = true
		}
		return len(known) == len(names)
	// Sites that leave GPUs untyped often name both a partition and a feature after the model.
	case feature != "" || containsFold(s.PartitionNames(), word):
		if feature != "" {
			v.features = append(v.features, feature)
		}
		v.partitions = append(v.partitions, word)
	default:
		return false
	}
	return true
}

// ExceptedPartition names one that the node is in, or is "".
func (v *Sieve) ExceptedPartition(node *Node) string {
	for _, name := range node.Partitions {
		if !v.hasPartition(name) {
			return name
		}
	}
	return ""
}

func (v *Sieve) hasPartition(name string) bool { return !containsFold(v.partitions, name) }

func (v *Sieve) hasNode(node *Node) bool {
	return !v.nodes[node.Name] && !slices.ContainsFunc(v.features, func(f string) bool { return slices.Contains(node.Features, f) })
}

// passes is unknown for GPUs that pass if they are large enough, which is not known.
func (v *Sieve) passes(node *Node, gpuType string) Optional[bool] {
	own := gpuType
	if own == v.Snapshot.lens.feature {
		own = ""
	}
	has := func(k gpuKind) bool { return k.has(node, own) }
	switch {
	case !slices.Contains(v.Types, gpuType), v.wanted != nil && !slices.ContainsFunc(v.wanted, has), slices.ContainsFunc(v.unwanted, has):
		return Some(false)
	case v.filter.GPUMemory == 0:
		return Some(true)
	}
	return v.Snapshot.GPUSize(node, gpuType).AtLeast(v.filter.GPUMemory)
}

// Availability is the snapshot's for the nodes that pass. Of Types, each has only the GPUs that are sure to pass.
// Callers must not change the result.
func (v *Sieve) Availability(partition string) []Availability {
	if v.filter.IsZero() {
		return v.Snapshot.Availability(partition)
	}
	return v.sift(partition, func(passes Optional[bool]) bool { return passes.Value })
}

// Unsized follows Availability with the GPUs that may or may not have the memory. It is nil if none was asked for.
func (v *Sieve) Unsized(partition string) []Availability {
	if v.filter.GPUMemory == 0 {
		return nil
	}
	return v.sift(partition, func(passes Optional[bool]) bool { return !passes.Known })
}

func (v *Sieve) sift(partition string, keeps func(Optional[bool]) bool) []Availability {
	all := v.Snapshot.Availability(partition)
	switch {
	case partition != "" && !v.hasPartition(partition):
		return nil
	case partition == "" && len(v.partitions) > 0:
		all = v.Snapshot.classifyThrough(without(v.Snapshot.survey.pools, func(p *pool) bool { return !v.hasPartition(p.Name) }))
	}
	kept := make([]Availability, 0, len(all))
	for _, a := range all {
		if a.Node != nil && v.hasNode(a.Node) {
			a.GPUs = without(a.GPUs, func(g TypedGPUs) bool { return !keeps(v.passes(a.Node, g.Type)) })
			a.Preemptible = without(a.Preemptible, func(g GPUCount) bool { return !keeps(v.passes(a.Node, g.Type)) })
			kept = append(kept, a)
		}
	}
	return kept
}
