package jobs

import (
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// addGPUUse shows what the GPUs of a job, or of its running tasks or parts, are doing. now is the reader's, also for saved output.
func (f foundJob) addGPUUse(reply *chat.Reply, now time.Time, page chat.Page) {
	use := f.Snapshot.GPUUse
	var rows []phrase.GPURow
	var wastes []chat.Text
	for i := range f.Lookup.Jobs {
		job := &f.Lookup.Jobs[i]
		rows = append(rows, phrase.GPURows(use, job, "")...)
		if waste := phrase.JobWaste(use, use.WasteOf(job)); waste != nil {
			wastes = append(wastes, chat.Textf("%s %s.", chat.If(f.only() != nil, chat.Textf("It")).Or(chat.Textf("Job %s", job.Label())), waste))
		}
	}
	phrase.AddCapped(reply, wastes)
	phrase.AddGPURows(reply, rows, page, func(r phrase.GPURow) []chat.Text {
		if f.only() == nil {
			return jobAndPlace(r)
		}
		return []chat.Text{chat.Quote(r.GPUs[0].Node), r.Which()}
	})
	reply.Add(phrase.GPUUseNote(use, rows, now))
	if job := f.only(); use != nil && len(rows) == 0 && job != nil && job.State.Active() && sharesGPU(job) {
		reply.Addf("It shares its GPU, whose figures cannot tell what this job does.")
	}
}

func jobAndPlace(r phrase.GPURow) []chat.Text {
	return []chat.Text{listedID(r.Job), chat.Quote(r.GPUs[0].Node), chat.Quote(slurmstate.RangesOf(phrase.GPUIndices(r.GPUs)).String())}
}

// showsGPUUse holds for the lists that can have running jobs.
func (q Jobs) showsGPUUse() bool { return q.Ended == "" && !q.Held && (q.Running || !q.Waiting) }

// addGPUUse shows what the GPUs in one person's list are doing.
func (l *jobList) addGPUUse(reply *chat.Reply, page chat.Page) {
	if !l.personal() || page > 0 {
		return
	}
	for at := range l.given.Clusters {
		c := &l.given.Clusters[at]
		use, label := c.Snapshot.GPUUse, phrase.ClusterLabel(*c, l.given)
		var rows []phrase.GPURow
		var most slurmstate.WastefulJob
		wasteful := 0
		for i := 0; use != nil && i < len(l.rows); i++ {
			if row := l.rows[i]; row.cluster == c {
				rows = append(rows, phrase.GPURows(use, row.Job, "")...)
				if waste := use.WasteOf(row.Job); len(waste.GPUs) > 0 {
					if wasteful++; waste.Hours > most.Hours {
						most = waste
					}
				}
			}
		}
		if most.Job != nil {
			others := chat.If(wasteful > 1, chat.Textf("; %d more %s idle GPUs", wasteful-1, chat.Plural(wasteful-1, "has", "have")))
			reply.Add(phrase.Labelled(label, chat.Textf("Job %s %s%s.", most.Job.Label(), phrase.JobWaste(use, most), others)))
		}
		phrase.AddGPURows(reply, rows, page, jobAndPlace)
		reply.Add(phrase.Labelled(label, phrase.GPUUseNote(use, rows, l.given.Now)))
	}
}
