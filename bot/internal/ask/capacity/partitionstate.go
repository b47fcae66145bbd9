package capacity

import (
	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// PartitionStanding says in one line what a partition's own state is, and what that means.
func PartitionStanding(p *slurmstate.Partition) chat.Text {
	if p.State == slurmstate.PartitionUp {
		return chat.Textf("Partition %s is up", p.Name)
	}
	return chat.Textf("Partition %s is %s", p.Name, partitionStateWords(p.State))
}
