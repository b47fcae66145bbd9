package alert

import (
	"cmp"
	"slices"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/condition"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// noteIdle finds the followed jobs whose owner has not been told that their GPUs are idle, and marks them as told. Use
// that could not be read anew is no news.
func noteIdle(s *slurmstate.Snapshot, r *roll, state jobsState) (wasteful []slurmstate.WastefulJob) {
	if !s.GPUUse.Read() || s.GPUUse.Failure != nil {
		return nil
	}
	for key, f := range state.Jobs {
		id, err := slurmstate.ParseJobID(key)
		if err != nil || f.ToldIdle || f.Over {
			continue
		}
		for _, job := range r.sight(id, f).records {
			if waste := s.GPUUse.WasteOf(job); len(waste.GPUs) > 0 {
				f.ToldIdle, wasteful = true, append(wasteful, waste)
				state.Jobs[key] = f
			}
		}
	}
	slices.SortFunc(wasteful, func(a, b slurmstate.WastefulJob) int {
		return cmp.Or(cmp.Compare(b.Hours, a.Hours), cmp.Compare(a.Job.Number, b.Job.Number))
	})
	return wasteful
}

func describeIdle(use *slurmstate.GPUUse, wasteful []slurmstate.WastefulJob) chat.Reply {
	lines := make([]chat.Text, len(wasteful))
	for i, w := range wasteful {
		lines[i] = chat.Textf("%s %s", phrase.WithAside(chat.Textf("Job %s", w.Job.Label()), phrase.JobName(w.Job)), phrase.JobWaste(use, w))
	}
	reply := chat.Reply{Headline: lines[0]}
	if len(wasteful) == 1 {
		phrase.AddGPURows(&reply, phrase.GPURows(use, wasteful[0].Job, ""), 0, func(r phrase.GPURow) []chat.Text {
			return []chat.Text{chat.Quote(r.GPUs[0].Node), r.Which()}
		})
	} else {
		reply.Headline = chat.Textf("%d watched jobs have left GPUs idle", len(wasteful))
		phrase.AddCapped(&reply, lines)
	}
	reply.Addf("A job that is done with its GPUs frees them by ending. I say this once for each job.")
	return reply
}

// addWasteful names the jobs behind a count of wasted GPUs.
func addWasteful(s *condition.Survey, c condition.Condition, viewer access.Viewer, message *store.Outgoing) {
	for _, w := range s.WastefulJobs(c, func(job *slurmstate.Job) bool { return viewer.Sees(s.Name, job.User) }) {
		message.Reply.Addf("Job %s (%s) %s", w.Job.Label(), w.Job.User, phrase.JobWaste(s.Snapshot.GPUUse, w))
		message.Discloses = append(message.Discloses, store.Disclosure{Cluster: s.Name, Login: w.Job.User})
	}
}
