package condition

import (
	"strings"

	"slurmbot/bot/internal/ask/capacity"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/slurmstate"
)

const partitionName = "partition"

// PartitionDown is `partition short down`: its own state is not UP, whatever its nodes' are.
var PartitionDown = &Subject{
	name: partitionName, needs: goodRead, measure: (*Survey).measurePartition,
	match: func(s *grammar.Sentence) bool {
		return s.Has(grammar.Down) && !s.Has(grammar.Node) && s.SaysFiller(partitionName)
	},
	read: func(s *grammar.Sentence, c *Condition) {
		s.Take(grammar.Down)
		s.TakeFirst(func(t *grammar.Token) bool { return strings.EqualFold(t.Text, partitionName) })
		if c.Partition = s.TakePartition(); c.Partition == "" {
			s.Fail(chat.Textf("Which partition? Say it like `partition short down`."))
		}
	},
	argument: func(c Condition) string { return labelledWord(c.Partition, grammar.PartitionWord) + " down" },
	standing: func(s *Survey, c Condition, _ reading) chat.Text {
		return capacity.PartitionStanding(s.Snapshot.Partition(c.Partition))
	},
	describe: func(s *Survey, c Condition, n News) chat.Reply {
		if n.Kind == Recovered {
			return chat.Reply{Headline: chat.Textf("Cleared: %s again", s.Standing(c))}
		}
		return s.inOneLine(c, n)
	},
}

func (s *Survey) measurePartition(c Condition) reading {
	switch p := s.Snapshot.Partition(c.Partition); {
	case !s.Snapshot.HasPartitions:
		return reading{blind: chat.Textf("the partitions have not been read")}
	case p == nil:
		return nothingToCount(chat.Textf("I know no partition %s", c.Partition))
	case p.State == "":
		return reading{blind: chat.Textf("Slurm does not give the partition's state")}
	default:
		return truth(p.State != slurmstate.PartitionUp)
	}
}
