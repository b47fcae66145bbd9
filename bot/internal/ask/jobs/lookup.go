package jobs

import (
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// foundJob is what one cluster has under the id that was asked about. Its Lookup.Jobs is not empty.
type foundJob struct {
	facts.Cluster
	id  slurmstate.JobID
	now time.Time
	// several is set when the question covers more than one cluster.
	several bool
	// private is set where only the asker reads the answer.
	private bool
}

// jobSearch is the part that the results of all questions about one job share.
type jobSearch struct {
	found []foundJob
	// failures names the clusters that could not be asked.
	failures []chat.Text
}

// withJob answers about a job that some cluster has, and otherwise fails.
func withJob(id slurmstate.JobID, given facts.Facts, answer func(jobSearch) question.Result) question.Result {
	var search jobSearch
	for _, c := range given.Clusters {
		if len(c.Lookup.Jobs) > 0 {
			search.found = append(search.found, foundJob{c, id, c.Snapshot.AsOf(given.Now), len(given.Clusters) > 1, given.Private})
		}
		if c.Lookup.Failure != nil {
			search.failures = append(search.failures, chat.Textf("Asking %s about it failed: %s", c.Name, c.Lookup.Failure))
		}
	}
	switch {
	case len(search.found) > 0:
		return answer(search)
	case len(search.failures) > 0:
		return question.Fail(question.Unreadable, chat.Textf("I cannot tell whether there is a job %s.", id), search.failures...)
	}
	return question.NoSuchJob(id, given.Clusters)
}

// reply words each cluster's job in turn.
func (s jobSearch) reply(word func(foundJob) chat.Reply) chat.Reply {
	replies := make([]chat.Reply, len(s.found))
	for i, f := range s.found {
		replies[i] = word(f)
		if f.Lookup.Forgotten {
			replies[i].Addf("Slurm has forgotten it; this is from my own records.")
		}
	}
	reply := phrase.StackReplies(replies)
	reply.Add(s.failures...)
	return reply
}

// only returns the record if the id means just one job, and nil for an array or a heterogeneous job.
func (f foundJob) only() *slurmstate.Job {
	if job := &f.Lookup.Jobs[0]; len(f.Lookup.Jobs) == 1 && (len(job.Tasks) == 0 || f.id.Form == slurmstate.ArrayTask) {
		return job
	}
	return nil
}

func (f foundJob) heterogeneous() bool { return f.Lookup.Jobs[0].ID.Form == slurmstate.HetComponent }

// label is a record's id, narrowed to the one waiting task if that is what was asked about.
func (f foundJob) label(job *slurmstate.Job) string {
	if f.id.Form == slurmstate.ArrayTask {
		return f.id.String()
	}
	return job.Label()
}

// subject writes "Job 61 (wrap, alice)" or "Array 76 (sweep, bob)".
func (f foundJob) subject() chat.Text {
	job := &f.Lookup.Jobs[0]
	subject := chat.Textf("Array %d", job.ID.Number)
	if f.only() != nil {
		subject = chat.Textf("Job %.40s", f.label(job))
	} else if f.heterogeneous() {
		subject = chat.Textf("Job %d", job.ID.Number)
	}
	return f.onCluster(phrase.WithAside(subject, phrase.JobName(job), chat.Quote(job.User)))
}

func (f foundJob) onCluster(text chat.Text) chat.Text {
	if f.several {
		return chat.Textf("%s on %s", text, f.Name)
	}
	return text
}

// offer adds a button with words about this job.
func (f foundJob) offer(reply *chat.Reply, label, words string) {
	words += " " + f.id.String()
	if f.several {
		words += grammar.OnCluster(f.Name)
	}
	reply.Offer(label, words)
}

func (f foundJob) has(state func(slurmstate.JobState) bool) bool {
	return slices.ContainsFunc(f.Lookup.Jobs, func(job slurmstate.Job) bool { return state(job.State) })
}
