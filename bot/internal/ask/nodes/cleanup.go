package nodes

import (
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// cleanupWords names the ended job that has kept new ones off the node for longest, if there is one.
func (n pickedNode) cleanupWords() chat.Text {
	jobs := n.cluster.Snapshot.Queue.CleaningUpOn(n.Name)
	if len(jobs) == 0 {
		return nil
	}
	first := slices.MinFunc(jobs, func(a, b *slurmstate.Job) int { return a.Ends.Compare(b.Ends) })
	// A job that was requeued has a forecast in place of its end.
	length := chat.If(!first.Ends.IsZero() && !first.Ends.After(n.now), chat.Textf(" for %s", n.now.Sub(first.Ends)))
	others := chat.If(len(jobs) > 1, chat.Textf(", like %s", chat.Count(len(jobs)-1, "other")))
	return chat.Textf("%s has been cleaning up%s%s", phrase.JobAndOwner(first), length, others)
}
