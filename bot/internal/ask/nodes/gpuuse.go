package nodes

import (
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/phrase"
)

// addGPUUse shows what the GPUs of the jobs that the audience may see are doing.
func (n pickedNode) addGPUUse(reply *chat.Reply, now time.Time, page chat.Page) {
	use := n.cluster.Snapshot.GPUUse
	var rows []phrase.GPURow
	for _, tenant := range n.tenants() {
		rows = append(rows, phrase.GPURows(use, tenant.Job, n.Name)...)
	}
	phrase.AddGPURows(reply, rows, page, func(r phrase.GPURow) []chat.Text {
		state := r.GPUs[0].State
		return []chat.Text{chat.Quote(r.Job.Label()), r.Which(), chat.If(state.Wasted(), chat.Quote(string(state)))}
	})
	reply.Add(phrase.GPUUseNote(use, rows, now))
}

// strayCaveats says where GPUs that work for nobody could not be looked for, or were some time ago.
func strayCaveats(given facts.Facts) (lines []chat.Text) {
	for _, c := range given.Clusters {
		if use := c.Snapshot.GPUUse; use != nil && use.Failure != nil {
			lines = append(lines, phrase.Labelled(phrase.ClusterLabel(c, given), phrase.GPUUseAge(use, given.Now)))
		}
	}
	return lines
}
