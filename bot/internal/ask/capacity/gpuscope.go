package capacity

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// GPUScope is the GPUs that a question or a condition is about.
type GPUScope struct {
	GPUType, Partition string
	Filter             slurmstate.Filter
}

func readGPUScope(s *grammar.Sentence) (q GPUScope) {
	q.Filter = s.GPUFilter()
	q.GPUType = s.FirstOfTypes(&q.Filter)   // before the partition, as many sites name one after its GPUs
	s.TakeFirst(grammar.Means(grammar.GPU)) // in "gpus gpu", the second word is the partition
	q.Partition = s.PartitionFromRest()
	s.Take(grammar.GPU, grammar.Type)
	return q
}

// Missing returns a Failure if no cluster has any of the types, or has something that is excepted.
func (q GPUScope) Missing(given facts.Facts) question.Result {
	if len(q.absentTypes(given)) > len(q.Filter.OrTypes) {
		return question.Missing(question.Counting(given, q.GPUType), q.GPUType, "", nil)
	}
	clusters := given.Readable()
	for _, word := range q.Filter.Types(q.GPUType) {
		if len(q.Filter.OrTypes) > 0 && slices.ContainsFunc(clusters, func(c facts.Cluster) bool { return !c.Snapshot.Counting(word).CountsGPUs() }) {
			return question.Fail(question.NotUnderstood, chat.Textf("Slurm does not count %s as GPUs, so ask about it alone.", word))
		}
	}
	for _, word := range q.Filter.Except {
		if !slices.ContainsFunc(clusters, func(c facts.Cluster) bool { return c.Snapshot.CanExcept(word) }) {
			return nothingToExcept(word, given)
		}
	}
	for _, name := range q.Filter.ExceptPartitions {
		if failure := question.Missing(given, "", name, nil); failure != nil {
			return failure
		}
	}
	return nil
}

func nothingToExcept(word string, given facts.Facts) question.Result {
	if names, _ := slurmstate.ExpandHostlist(word); strings.Contains(word, "[") { // the grammar has checked the list
		if failure := question.Missing(given, "", "", names); failure != nil {
			return failure
		}
	}
	var types []string
	for _, c := range given.Readable() {
		for _, gpuType := range c.Snapshot.GPUTypes() {
			types = append(types, typeName(gpuType))
		}
	}
	return question.Fail(question.NotFound, chat.Textf("There is no GPU type, node, partition or feature %.40s to leave out.", word),
		question.Choices(chat.Textf("Types here"), types))
}

func (q GPUScope) absentTypes(given facts.Facts) []string {
	return slices.DeleteFunc(q.Filter.Types(q.GPUType), func(word string) bool {
		return question.Missing(question.Counting(given, word), word, "", nil) == nil
	})
}

// absentLine names the types after "or" that no cluster has.
func (q GPUScope) absentLine(given facts.Facts) chat.Text {
	absent := q.absentTypes(given)
	return chat.If(len(absent) > 0, chat.Textf("There are no %s GPUs.", strings.Join(absent, " or ")))
}

// Types reads "a100 or h100", or nothing.
func (q GPUScope) Types() chat.Text {
	return chat.Quote(strings.Join(q.Filter.Types(q.GPUType), " or "))
}

// Narrowing follows the noun: " with at least 80G of GPU memory in partition gpu (except v100)". It may be empty.
func (q GPUScope) Narrowing() chat.Text {
	size := chat.If(q.Filter.GPUMemory > 0, chat.Textf(" with at least %s of GPU memory", q.Filter.GPUMemory))
	return chat.Textf("%s%s%s", size, phrase.InPartition(q.Partition), exceptWords(q.Filter))
}

// exceptWords reads " (except v100, partition short)", or nothing.
func exceptWords(f slurmstate.Filter) chat.Text {
	names := slices.Clone(f.Except)
	for _, name := range f.ExceptPartitions {
		names = append(names, "partition "+name)
	}
	return chat.If(len(names) > 0, chat.Textf(" (except %s)", strings.Join(names, ", ")))
}

// Words writes the scope as it follows `free` or `stranded`.
func (q GPUScope) Words() string {
	words := []string{"gpus"}
	if q.GPUType != "" {
		words = append(words, grammar.TypeWords(q.GPUType, q.Filter))
	}
	words = append(words, grammar.GPUMemoryWords(q.Filter))
	if q.Partition != "" {
		words = append(words, "in", grammar.PartitionWord(q.Partition))
	}
	return strings.Join(slices.DeleteFunc(append(words, grammar.ExceptWords(q.Filter)), func(w string) bool { return w == "" }), " ")
}

// typeName is for a list of types, where "gpu" would read as all of them.
func typeName(gpuType string) string {
	if gpuType == "" {
		return slurmstate.UntypedGPUs
	}
	return gpuType
}

// siftedCluster is a cluster with the nodes and GPUs that are in a scope.
type siftedCluster struct {
	facts.Cluster
	sieve          *slurmstate.Sieve
	nodes          []slurmstate.Availability
	sizes, unsized []sizedGPUs
}

func (q GPUScope) sift(c facts.Cluster) siftedCluster {
	sieve := c.Snapshot.Sieve(q.GPUType, q.Filter)
	c.Snapshot = sieve.Snapshot
	nodes := sieve.Availability(q.Partition)
	return siftedCluster{c, sieve, nodes, addUpSizes(c.Name, sieve, nodes), addUpSizes(c.Name, sieve, sieve.Unsized(q.Partition))}
}

// overlapLine says why nodes of a partition that was excepted are counted.
func (c siftedCluster) overlapLine() chat.Text {
	for i := range c.nodes {
		if name := c.sieve.ExceptedPartition(c.nodes[i].Node); name != "" && len(c.nodes[i].GPUs) > 0 {
			return chat.Textf("Nodes of partition %s count where another partition has them too.", name)
		}
	}
	return nil
}

// sizesLine says what memory the GPUs do have, where a size was asked for.
func (q GPUScope) sizesLine(given facts.Facts) chat.Text {
	if q.Filter.GPUMemory == 0 {
		return nil
	}
	q.Filter.GPUMemory = 0
	var sizes []sizedGPUs
	for _, c := range given.Clusters {
		sizes = append(sizes, q.sift(c).sizes...)
	}
	return chat.If(len(sizes) > 0, chat.Textf("GPU memory: %s", sizesWords(sizes)))
}

// gpuStock is a cluster's GPUs of one type.
type gpuStock struct {
	Cluster string `json:"cluster"`
	slurmstate.TypedGPUs
	MIG bool `json:"mig"`
	// Memory is that of each. It is null where it is unknown, or not the same for all.
	Memory slurmstate.Optional[slurmstate.MiB] `json:"memory_mib"`
}

// stock adds up the GPUs by type.
func (c siftedCluster) stock() []gpuStock {
	stock := make([]gpuStock, len(c.sieve.Types))
	for i, gpuType := range c.sieve.Types {
		stock[i] = gpuStock{c.Name, slurmstate.TypedGPUs{Type: gpuType}, slurmstate.IsMIG(gpuType), sizeOfAll(c.sizes, gpuType)}
	}
	for i := range c.nodes {
		for _, gpus := range c.nodes[i].GPUs {
			if at := slices.Index(c.sieve.Types, gpus.Type); at >= 0 {
				stock[at].Add(gpus.GPUClasses)
			}
		}
	}
	return slices.DeleteFunc(stock, func(g gpuStock) bool { return g.Total == 0 })
}
