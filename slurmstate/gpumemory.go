package slurmstate

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// GPUSize bounds the memory of one GPU, which Slurm does not tell. The zero GPUSize knows nothing.
type GPUSize struct{ Least, Most MiB }

func exactSize(m MiB) GPUSize { return GPUSize{m, m} }

// Exact is the memory, where the bounds leave no choice.
func (z GPUSize) Exact() Optional[MiB] {
	if z.Least == 0 || z.Least != z.Most {
		return Optional[MiB]{}
	}
	return Some(z.Least)
}

// AtLeast reports whether the GPU has that much, where the bounds settle it.
func (z GPUSize) AtLeast(memory MiB) Optional[bool] {
	return KnownIf(z.Least >= memory, z.Least >= memory || z.Most > 0 && z.Most < memory)
}

// allows reports whether other lies within the bounds.
func (z GPUSize) allows(other GPUSize) bool {
	return z.Most == 0 || z.Least <= other.Least && other.Most <= z.Most
}

// GPUMemory is the memory of each of the node's GPUs of a type, where that is sure.
func (s *Snapshot) GPUMemory(node *Node, gpuType string) Optional[MiB] {
	return s.GPUSize(node, gpuType).Exact()
}

// GPUSize goes by the site's word, the exporter, the type's name, the node's features and the model, in that order.
func (s *Snapshot) GPUSize(node *Node, gpuType string) GPUSize {
	if gpuType == s.lens.feature {
		gpuType = ""
	}
	return s.gpuSizes()[gpusAt{node.Name, gpuType}]
}

// LargestGPU is the most memory that any GPU is taken to have: that of today's largest, unless one here has more.
func (s *Snapshot) LargestGPU() MiB {
	largest := CommonLargestGPU
	for _, size := range s.gpuSizes() {
		largest = max(largest, size.Most)
	}
	return largest
}

// CommonLargestGPU is LargestGPU where no cluster is known.
const CommonLargestGPU MiB = 192 << 10

// IsUsualGPUSize holds for the sizes in which most GPUs come. 64G and 128G are far more often a job's RAM.
func IsUsualGPUSize(memory MiB) bool {
	return memory%1024 == 0 && slices.Contains(usualGiB, memory/1024)
}

var usualGiB = []MiB{8, 10, 11, 12, 16, 20, 24, 32, 40, 48, 80, 94, 96, 141, 180, 192}

// sizeAsSold gives the size by which people know a GPU. It reports less: 79.6G of 80G, or with error correction 45G of 48G.
func sizeAsSold(reported MiB) MiB {
	for _, gib := range usualGiB {
		if sold := gib << 10; reported <= sold+sold/200 && reported >= sold-sold/12 {
			return sold
		}
	}
	return (reported + 1023) >> 10 << 10
}

// measuredSize picks a type's size among those that the exporter gives for the node, which says nothing of types. With
// several, the size must be the only one that fits the type's number and its name.
func measuredSize(node *Node, gpus NodeGPUs, named GPUSize, measured []MiB) (GPUSize, bool) {
	counts := map[MiB]int{}
	for _, size := range measured {
		counts[size]++
	}
	whole := gpus.Total
	for _, other := range node.GPUs {
		if other.Type != gpus.Type && !isSlice(other.Type) {
			whole += other.Total
		}
	}
	if len(counts) == 1 && (whole == gpus.Total || len(measured) == whole) {
		return exactSize(measured[0]), true
	}
	maps.DeleteFunc(counts, func(size MiB, count int) bool { return count < gpus.Total || !named.allows(exactSize(size)) })
	if len(counts) != 1 || len(measured) != whole {
		return GPUSize{}, false
	}
	return exactSize(slices.Collect(maps.Keys(counts))[0]), true
}

func (n *Node) gpuCount() (count int) {
	for _, gpus := range n.GPUs {
		count += gpus.Total
	}
	return count
}

type gpusAt struct{ node, gpuType string }

// sizeGPUs reads each name once, since thousands of nodes share a few.
func sizeGPUs(nodes []Node, site map[string]MiB, use *GPUUse) func() map[gpusAt]GPUSize {
	return sync.OnceValue(func() map[gpusAt]GPUSize {
		sizes, known := map[gpusAt]GPUSize{}, map[string]GPUSize{}
		ofFeature := remembered(readSizeFeature)
		ofType := remembered(func(gpuType string) GPUSize { return sizeOfType(gpuType, site) })
		// The site's word is final, and a slice must never be given its card's memory.
		settled := remembered(func(gpuType string) bool {
			_, set := siteSize(gpuType, site)
			return set || isSlice(gpuType)
		})
		for i := range nodes {
			node := &nodes[i]
			for _, gpus := range node.GPUs {
				likeness := strconv.Itoa(len(node.GPUs)) + " " + gpus.Type + " " + strings.Join(node.Features, " ")
				size, found := known[likeness]
				if !found {
					size = ofType(gpus.Type)
					if !settled(gpus.Type) {
						size = sizeByFeatures(node, gpus.Type, size, site, ofFeature)
					}
					known[likeness] = size
				}
				if measured := use.on(node.Name).sizes; len(measured) > 0 && !settled(gpus.Type) {
					if exact, found := measuredSize(node, gpus, size, measured); found {
						size = exact
					}
				}
				sizes[gpusAt{node.Name, gpus.Type}] = size
			}
		}
		return sizes
	})
}

func remembered[T any](read func(string) T) func(string) T {
	known := map[string]T{}
	return func(name string) T {
		value, found := known[name]
		if !found {
			value = read(name)
			known[name] = value
		}
		return value
	}
}

// UntypedGPUs is the word for GPUs that have no type, where one is needed.
const UntypedGPUs = "untyped"

// siteSize looks a name up in Site.GPUMemory. The name itself wins, and then the longest word that finds it.
func siteSize(name string, site map[string]MiB) (GPUSize, bool) {
	name, best := strings.ToLower(cmp.Or(name, UntypedGPUs)), ""
	if memory, found := site[name]; found {
		return exactSize(memory), true
	}
	for word := range site {
		if cmp.Or(len(word)-len(best), strings.Compare(best, word)) > 0 && MatchGPUType(word, name) {
			best = word
		}
	}
	return exactSize(site[best]), best != ""
}

var (
	// sliceInName finds a MIG profile however it is spelt, with its memory if that is given: 3g.20gb, 3g_20gb, 3g.
	sliceInName = regexp.MustCompile(`(?:^|[^a-z0-9]|\dc\.|mig)[1-7]g(?:[._-]?(\d{1,3})(?:gb?)?)?(?:$|[^a-z0-9])`)
	// sizeInName finds the 80 of a100_80gb and a100-80g.
	sizeInName = regexp.MustCompile(`(?:^|[^a-z0-9])(\d{1,3})(?:gi?b(?:$|[^a-z])|g(?:$|[^a-z0-9.]))`)
	// labelledSize is a whole feature that says whose memory it is: vram80, gpu80gb, gpu_mem:32GB, 80gb_vram.
	labelledSize = regexp.MustCompile(`^(?:(?:vram|gpu[_:-]?(?:v?ram|mem(?:ory)?))[_:=-]?(\d{1,3})(?:g|gi?b)?` +
		`|gpu[_:=-]?(\d{1,3})(?:g|gi?b)|(\d{1,3})(?:g|gi?b)[_-]?(?:vram|gpu(?:[_-]?mem)?))$`)
	mayBeRAM = regexp.MustCompile(`(?:^|[^a-z])(?:ram|[a-z]*mem(?:ory)?|ib|eth|ssd|nvme|disk|scratch)(?:$|[^a-z])`)
)

// isSlice holds for more than IsMIG does, since a slice must never be given its card's memory.
func isSlice(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "mig") || sliceInName.MatchString(name)
}

func gibibytes(digits string) GPUSize {
	n, _ := strconv.Atoi(digits) // no digits are no size
	return exactSize(MiB(n) << 10)
}

func sizeOfType(gpuType string, site map[string]MiB) GPUSize {
	if size, set := siteSize(gpuType, site); set {
		return size
	}
	name := strings.ToLower(gpuType)
	if slice := sliceInName.FindStringSubmatch(name); slice != nil {
		return gibibytes(slice[1])
	}
	_, model, rest := gpuModelIn(name)
	if isSlice(name) {
		model = GPUSize{}
	}
	return cmp.Or(sizeNamed(rest, model), model)
}

// sizeNamed reads the size in what is left of a name without its model. A bare number, as in a100_80, counts only if it
// is one of the model's bounds.
func sizeNamed(rest string, model GPUSize) GPUSize {
	if found := sizeInName.FindStringSubmatch(rest); found != nil {
		return gibibytes(found[1])
	}
	for part := range strings.FieldsFuncSeq(rest, isTypeSeparator) {
		if size := gibibytes(part); size.Least > 0 && (size.Least == model.Least || size.Most == model.Most) {
			return size
		}
	}
	return GPUSize{}
}

// sizeFeature is what a feature says of GPUs' memory. Model is "" where it does not say of which.
type sizeFeature struct {
	model string
	size  GPUSize
	// stated is set where the feature has the figure, and not only a model's name.
	stated bool
}

func readSizeFeature(feature string) sizeFeature {
	feature = strings.ToLower(feature)
	if found := labelledSize.FindStringSubmatch(feature); found != nil {
		return sizeFeature{size: gibibytes(found[1] + found[2] + found[3]), stated: true}
	}
	name, model, rest := gpuModelIn(feature)
	if name == "" || isSlice(feature) || mayBeRAM.MatchString(rest) {
		return sizeFeature{}
	}
	// A figure that the model never has, as in v100-256g, is something else's.
	if size := sizeNamed(rest, model); size.Least > 0 && model.allows(size) {
		return sizeFeature{name, size, true}
	}
	// Racks and switches have short names too, so a model counts only among words for GPUs.
	for part := range strings.FieldsFuncSeq(rest, isTypeSeparator) {
		if !slices.Contains(gpuBrands, part) && !gpuVariant.MatchString(part) && !slices.Contains([]string{"gpu", "sku", "model", "type"}, part) {
			return sizeFeature{}
		}
	}
	return sizeFeature{model: name, size: model}
}

// sizeByFeatures narrows what the type tells. Features that disagree, with each other or with the type, tell nothing.
func sizeByFeatures(node *Node, gpuType string, byType GPUSize, site map[string]MiB, read func(string) sizeFeature) GPUSize {
	ownModel, _, _ := gpuModelIn(strings.ToLower(gpuType))
	alone := len(node.GPUs) == 1
	var bySite, stated, byModel []GPUSize
	for _, name := range node.Features {
		f := read(name)
		// Where GPUs have no type, features stand for types, and the site names them.
		if size, set := siteSize(name, site); set && gpuType == "" && alone {
			bySite = append(bySite, size)
		}
		concerns := f.model != "" && f.model == ownModel || alone && (f.model == "" || ownModel == "")
		switch {
		case f.size.Least == 0 || !concerns || !byType.allows(f.size):
		case f.stated:
			stated = append(stated, f.size)
		default:
			byModel = append(byModel, f.size)
		}
	}
	for _, sizes := range [][]GPUSize{bySite, stated, byModel} {
		if sizes = slices.Compact(sizes); len(sizes) == 1 {
			return sizes[0]
		} else if len(sizes) > 1 {
			break
		}
	}
	return byType
}
