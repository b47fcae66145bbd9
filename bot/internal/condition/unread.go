package condition

import (
	"slices"
	"strings"

	"slurmbot/slurmstate"
)

// spoiler returns a record that could not be read, and without which the condition cannot be measured at all.
func (s *Survey) spoiler(c Condition) *slurmstate.Skip {
	at := slices.IndexFunc(s.Snapshot.Skipped, func(skip slurmstate.Skip) bool {
		anonymous := skip.Kind == slurmstate.SkippedAny || skip.Kind == slurmstate.SkippedNode && skip.Name == ""
		ownPartition := skip.Kind == slurmstate.SkippedPartition && c.Partition != "" && strings.EqualFold(skip.Name, c.Partition)
		return slices.Contains(c.Subject.spoiltBy, skip.Kind) || anonymous && c.Subject.needs == someNodes || ownPartition
	})
	if at < 0 {
		return nil
	}
	return &s.Snapshot.Skipped[at]
}

// bearOnCapacity lists the records that can keep a GPU from being free.
var bearOnCapacity = []slurmstate.SkipKind{slurmstate.SkippedPartition, slurmstate.SkippedReservation}

// unreadNodes names those whose records could not be read, and that the condition may cover.
func (s *Survey) unreadNodes(c Condition) (names []string) {
	partition := s.Snapshot.Partition(c.Partition)
	for _, skip := range s.Snapshot.Skipped {
		if skip.Kind == slurmstate.SkippedNode && (len(c.Nodes) == 0 || slices.Contains(c.Nodes, skip.Name)) &&
			(partition == nil || slices.Contains(partition.Nodes, skip.Name)) {
			names = append(names, skip.Name)
		}
	}
	return names
}
