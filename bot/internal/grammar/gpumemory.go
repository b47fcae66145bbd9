package grammar

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

const vram = "vram"

// gpuMemoryLabel is how many tokens from there on say "vram" or "gpu memory". In "1 gpu memory 40G" the GPU is
// counted, and the memory is RAM.
func (s *Sentence) gpuMemoryLabel(at int) int {
	t := &s.Tokens[at]
	isNumber := func(i int) bool { return i >= 0 && s.Tokens[i].Kind == NumberToken }
	switch {
	case isWord(vram)(t):
		return 1
	case t.Used || !Means(GPU)(t) || isPlural(t) || at+1 == len(s.Tokens) || !Means(Memory)(&s.Tokens[at+1]) || s.Tokens[at+1].After != "":
		return 0
	case t.After == "" && (isNumber(at-1) || isNumber(at-2) && s.Tokens[at-1].Kind == NameToken && s.exact):
		return 0
	}
	return 2
}

// SaysGPUMemory reports whether "vram" or "gpu memory" is there and not yet placed.
func (s *Sentence) SaysGPUMemory() bool {
	for i := range s.Tokens {
		if s.gpuMemoryLabel(i) > 0 {
			return true
		}
	}
	return false
}

// takeGPUMemoryLabels removes those that have no size, and reports whether there was one.
func (s *Sentence) takeGPUMemoryLabels() (found bool) {
	for i := 0; i < len(s.Tokens); i++ {
		if length := s.gpuMemoryLabel(i); length > 0 {
			s.Tokens, found, i = slices.Delete(s.Tokens, i, i+length), true, i-1
		}
	}
	return found
}

func (s *Sentence) isSize(at int) bool {
	return at >= 0 && at < len(s.Tokens) && s.Tokens[at].Kind == MemoryToken && !s.Tokens[at].Used
}

// dropAtLeastBeforeSize passes over what every size means anyway.
func (s *Sentence) dropAtLeastBeforeSize() {
	for i := 0; i < len(s.Tokens); i++ {
		if Means(AtLeast)(&s.Tokens[i]) && s.isSize(i+1) {
			s.Tokens[i+1].After = s.Tokens[i].After
			s.Tokens = slices.Delete(s.Tokens, i, i+1)
		}
	}
}

// takeLabelledGPUMemory removes "40G vram" or "vram 40G". A label goes with the size before it, unless that has its own.
func (s *Sentence) takeLabelledGPUMemory() (memory slurmstate.MiB) {
	claimed := -1
	for i := 0; i < len(s.Tokens); i++ {
		length := s.gpuMemoryLabel(i)
		if length == 0 && !Means(Memory)(&s.Tokens[i]) {
			continue
		}
		size, from, to := i-1, i-1, i+length
		if !s.isSize(size) || size == claimed {
			size, from, to = i+max(1, length), i, i+length+1
		}
		switch {
		case !s.isSize(size):
		case length == 0:
			claimed = size
		default:
			settle(s, &memory, s.Tokens[size].Memory)
			if to < len(s.Tokens) && Means(GPU)(&s.Tokens[to]) && (s.Tokens[to].After == "per" || s.Tokens[to].After == "each") {
				to++
			}
			s.Tokens, i = slices.Delete(s.Tokens, from, to), from-1
		}
	}
	return memory
}

// isLabelledRAM holds for a size beside "ram" or "mem". "Memory" is as clear, but for "a gpu with 40gb of memory".
func (s *Sentence) isLabelledRAM(at int) bool {
	label := func(i int) bool { return i >= 0 && i < len(s.Tokens) && Means(Memory)(&s.Tokens[i]) }
	return label(at-1) || label(at+1) && (s.Tokens[at].After != "with" || !strings.EqualFold(s.Tokens[at+1].Text, "memory"))
}

// takeAttachedGPUMemory removes the size of "1 t4 80gb" and "2 80gb gpus". People write GB of a GPU, and Slurm's G of RAM.
// In a request, where it could be either, a size that follows must also be one in which GPUs come.
func (s *Sentence) takeAttachedGPUMemory(inRequest bool) slurmstate.MiB {
	for i, t := range s.Tokens {
		if !s.isSize(i) || s.exact || !strings.HasSuffix(strings.ToLower(t.Text), "gb") || s.isLabelledRAM(i) {
			continue
		}
		end := i + 1
		if end < len(s.Tokens) && Means(Memory)(&s.Tokens[end]) {
			end++
		}
		next := append(slices.Clone(s.Tokens[end:]), Token{})[0]
		follows := s.namesGPUs(i-1) && slices.Contains([]string{"", "with", "of"}, t.After) &&
			(!inRequest || slurmstate.IsUsualGPUSize(t.Memory))
		isRate := (next.After == "per" || next.After == "each") && Means(GPU, CPU, Node, Tasks)(&next)
		if (follows || s.namesGPUs(end) && next.After == "") && !isRate && t.Memory <= s.largestGPU() {
			s.Tokens = slices.Delete(s.Tokens, i, end)
			return t.Memory
		}
	}
	return 0
}

// namesGPUs holds for the word, and for a type that does not have a size in it already.
func (s *Sentence) namesGPUs(at int) bool {
	if at < 0 || at >= len(s.Tokens) || s.Tokens[at].Used {
		return false
	}
	t := &s.Tokens[at]
	if t.Kind != NameToken && !IsModelNumber(t) || strings.HasSuffix(strings.ToLower(t.Text), "gb") {
		return Means(GPU)(t)
	}
	name, counted := s.singular(t.Text), at > 0 && s.Tokens[at-1].Kind == NumberToken
	return s.Known.IsGPUType(name) || counted && s.Known.countsAsGPUs(name) && !s.Known.IsGRES(name) ||
		t.Kind == NameToken && HasDigit(name) && !s.Known.isListed(name)
}

func (s *Sentence) largestGPU() slurmstate.MiB {
	largest := slurmstate.CommonLargestGPU
	for _, c := range s.Known {
		if c.Snapshot != nil {
			largest = max(largest, c.Snapshot.LargestGPU())
		}
	}
	return largest
}

// wantGPUMemory reads the memory that each of a request's GPUs must have, or 0.
func (s *Sentence) wantGPUMemory() slurmstate.MiB {
	memory := s.takeLabelledGPUMemory()
	if s.takeGPUMemoryLabels() {
		s.Fail(chat.Textf("How much GPU memory? Say it like `40G vram`. `free gpus vram` lists each type's."))
	}
	if memory == 0 {
		return s.takeAttachedGPUMemory(true)
	}
	return memory
}
