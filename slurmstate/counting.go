package slurmstate

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"
)

// lens is what a snapshot counts as GPUs, where that is not just Slurm's gpu. At most one of its fields is set.
type lens struct {
	// gres is another generic resource, such as dcu. Its types are spelt as --gres takes them: dcu, or dcu:z100.
	gres string
	// feature leaves only the GPUs of nodes that have it, and names those that have no type.
	feature string
	// reservation asks for the view from inside one. That view's own lens is empty, so that it can count too.
	reservation string
}

// Counting returns the cluster in which the word finds GPUs, as in `free WORD` or `fit 2 WORD`. For a type of GPU, or a
// word that means nothing, that is s itself. For another generic resource it is a copy that has those in place of
// GPUs, and for a feature one with only the GPUs of its nodes.
func (s *Snapshot) Counting(word string) *Snapshot {
	if word == "" || s.lens != (lens{}) || slices.Contains(s.gpuTypes, word) ||
		slices.ContainsFunc(s.gpuTypes, func(t string) bool { return MatchGPUType(word, t) }) {
		return s
	}
	l := lens{gres: s.GRESMeant(word)}
	if l.gres == "" {
		l.feature = s.Feature(word)
	}
	if l == (lens{}) {
		return s
	}
	if view := s.surveyed().through(l); len(view.gpuTypes) > 0 {
		return view.Unmasking(s.Queue.unmasked)
	}
	return s
}

// GRESMeant names the generic resource that a word finds by its name or its type, or is "". Shards and MPS are parts
// of GPUs, and are not found.
func (s *Snapshot) GRESMeant(word string) string {
	for _, spelling := range s.otherGRES {
		if name, _, _ := strings.Cut(spelling, ":"); word != "" && MatchGPUType(word, spelling) {
			return name
		}
	}
	return ""
}

// OtherGRES lists the generic resources that Counting knows, as --gres takes them.
func (s *Snapshot) OtherGRES() []string { return s.otherGRES }

// CountsGPUs is false where Counting has put another resource in their place.
func (s *Snapshot) CountsGPUs() bool { return s.lens.gres == "" }

// Finds reports whether the word means that one of the snapshot's types.
func (s *Snapshot) Finds(word, gpuType string) bool {
	return MatchGPUType(word, gpuType) || s.lens.feature != "" && strings.EqualFold(word, s.lens.feature) && !IsMIG(gpuType)
}

func (s *Snapshot) gresName() string { return cmp.Or(s.lens.gres, "gpu") }

// gresOf spells one of the snapshot's types as --gres and TRES do. The empty type is any.
func (s *Snapshot) gresOf(gpuType string) string {
	switch {
	case gpuType == "" || gpuType == s.lens.feature:
		return s.gresName()
	case s.lens.gres != "":
		return gpuType
	}
	return "gpu:" + gpuType
}

func gresSpelling(name, kind string) string {
	if kind == "" {
		return name
	}
	return name + ":" + kind
}

// views makes each view once. They belong to the survey, which is of the masked jobs, so that all may share them.
func (s *Snapshot) views() func(lens) *Snapshot {
	var lock sync.Mutex
	made := map[lens]*Snapshot{}
	return func(l lens) *Snapshot {
		lock.Lock()
		defer lock.Unlock()
		if made[l] == nil {
			made[l] = s.through(l)
		}
		return made[l]
	}
}

func (s *Snapshot) through(l lens) *Snapshot {
	if l.reservation != "" {
		return s.inside(s.reservation(l.reservation))
	}
	contents := s.Contents
	contents.Nodes = slices.Clone(s.Nodes)
	for i := range contents.Nodes {
		l.recount(&contents.Nodes[i])
	}
	if l.gres != "" {
		contents.Queue, contents.Partitions = l.recountJobs(s.Queue), slices.Clone(s.Partitions)
		for i := range contents.Partitions { // while the jobs' owners can still be told
			p := &contents.Partitions[i]
			p.AccessUnknown = p.AccessUnknown && !s.holdsOrdinaryJob(p.Name)
		}
	}
	view := NewSnapshot(contents)
	if view.lens, view.within = l, s.within; l.gres == "" {
		view.gpuSizes = s.gpuSizes
	}
	return view
}

func (l lens) recount(node *Node) {
	if l.gres == "" {
		node.GPUs = slices.Clone(node.GPUs)
		for i := range node.GPUs {
			node.GPUs[i].Type = cmp.Or(node.GPUs[i].Type, l.feature)
		}
		if !slices.Contains(node.Features, l.feature) || slices.Contains(node.InactiveFeatures, l.feature) {
			node.GPUs = nil
		}
		return
	}
	node.GPUs, node.CoresPerGPU = nil, 0
	for _, g := range node.GRES {
		if g.Name == l.gres {
			used := KnownIf(gresCount(g.Used.Value), g.Used.Known)
			node.GPUs = append(node.GPUs, NodeGPUs{Type: gresSpelling(g.Name, g.Type), Total: gresCount(g.Total), Used: used})
		}
	}
	node.GRES = nil
}

func gresCount(n int64) int { return int(min(n, math.MaxInt)) }

func (l lens) recountJobs(queue *Queue) *Queue {
	contents := queue.QueueContents
	contents.Jobs = slices.Clone(contents.Jobs)
	for i := range contents.Jobs {
		job := &contents.Jobs[i]
		job.Size.GPUs, job.Shares = nil, slices.Clone(job.Shares)
		for j := range job.Shares {
			share := &job.Shares[j]
			share.GPUs = nil
			for _, g := range share.GRES {
				if g.Name == l.gres {
					share.GPUs = append(share.GPUs, HeldGPUs{Type: gresSpelling(g.Name, g.Type), Count: gresCount(g.Count.Value)})
				}
			}
			share.GRES = nil
		}
	}
	return NewQueue(contents)
}
