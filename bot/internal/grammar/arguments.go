package grammar

import (
	"slurmbot/bot/internal/facts"
)

// TypeAndPartition reads "gpus a100 short". In "gpus gpu", the second word is the partition.
func (s *Sentence) TypeAndPartition() (gpuType, partition string) {
	s.TakeFirst(Means(GPU))
	gpuType = s.GPUType() // first, as many sites name a partition after its GPUs
	partition = s.PartitionFromRest()
	s.Take(GPU, Type)
	return gpuType, partition
}

// PartitionFromRest takes the partition where what is left can be nothing else, even a command word or an unknown name.
func (s *Sentence) PartitionFromRest() string {
	if partition := s.TakePartition(); partition != "" {
		return partition
	}
	if partition := s.PartitionLikeKeyword(); partition != "" {
		return partition
	}
	return s.StrangeName()
}

// PartitionLikeKeyword takes a partition whose name is also a command word, once the command has taken its own.
// "All jobs" is not about a partition called all.
func (s *Sentence) PartitionLikeKeyword() string {
	return s.TakeFirst(func(t *Token) bool { return t.Concept != All && s.Known.IsPartition(t.Text) }).Text
}

var groupingWords = map[facts.Grouping]Concept{
	facts.ByUser: User, facts.ByAccount: Account, facts.ByNode: Node, facts.ByType: Type, facts.ByPartition: Partition, facts.ByQOS: QOS,
}

// Grouping takes the first of the allowed groupings that is named. The default is by user.
func (s *Sentence) Grouping(allowed ...facts.Grouping) facts.Grouping {
	for _, by := range allowed {
		if s.Take(groupingWords[by]) {
			return by
		}
	}
	return facts.ByUser
}

// GroupingAfterBy takes only one that follows "by" or "per", and so is no label. It is "" if there is none.
func (s *Sentence) GroupingAfterBy(allowed ...facts.Grouping) facts.Grouping {
	for _, by := range allowed {
		if s.TakeFirst(func(t *Token) bool { return Means(groupingWords[by])(t) && among(t.After, "by per each") }).Used {
			return by
		}
	}
	return ""
}
