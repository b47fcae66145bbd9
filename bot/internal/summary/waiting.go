package summary

import (
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// longWait is how long a job must have been free to start for a summary to mention it.
const longWait = time.Hour

// waitingJob is an entry of the long waits, or of the jobs that can never start. Its id and user are empty if withheld.
type waitingJob struct {
	Cluster string `json:"cluster"`
	ID      string `json:"id"`
	User    string `json:"user"`
	// Jobs counts each of an array's tasks.
	Jobs   int       `json:"jobs"`
	Since  time.Time `json:"since"`
	Reason string    `json:"reason"`

	reason chat.Text
}

// addWaits counts from when a job became eligible, which leaves out holds, dependencies and begin times.
func (r *clusterReport) addWaits(c clusterMaterial) {
	asOf := c.Clusters[0].Snapshot.Queue.At
	r.Waits = r.findWaiting(c, func(job *slurmstate.Job) (time.Time, bool) {
		return job.Eligible, waitsLong(job, c.Clusters[0].Snapshot)
	})
	r.add(longWaitsLine(countJobs(r.Waits)))
	r.addExamples(r.Waits, asOf)
}

func waitsLong(job *slurmstate.Job, s *slurmstate.Snapshot) bool {
	return job.FreeToStart(s.Queue.At.Add(-longWait))
}

func longWaitsLine(count int) chat.Text {
	return chat.If(count > 0, chat.Textf("%s %s waited over %s", chat.Count(count, "job"), chat.Plural(count, "has", "have"), longWait))
}

func stuckLine(count int) chat.Text {
	return chat.If(count > 0, chat.Textf("%s can never start as %s", chat.Count(count, "job"), chat.Plural(count, "it is", "they are")))
}

func (r *clusterReport) addStuck(c clusterMaterial) {
	r.Stuck = r.findWaiting(c, func(job *slurmstate.Job) (time.Time, bool) {
		return job.Submitted, job.Stuck()
	})
	r.add(stuckLine(countJobs(r.Stuck)))
	r.addExamples(r.Stuck, c.Clusters[0].Snapshot.Queue.At)
}

// findWaiting returns the jobs that pick takes, the longest wait first, or nil if the jobs were not read.
func (r *clusterReport) findWaiting(c clusterMaterial, pick func(job *slurmstate.Job) (since time.Time, ok bool)) []waitingJob {
	r.add(phrase.JobsCaveat(c.Clusters[0]))
	queue := c.Clusters[0].Snapshot.Queue
	if !queue.Listed() {
		return nil
	}
	found := []waitingJob{}
	for _, job := range queue.Waiting() {
		if since, ok := pick(job); ok && c.Within.HasJob(job) {
			reason := phrase.ReasonOf(job).Meaning
			found = append(found, waitingJob{r.Cluster, job.Label(), job.User, job.Count(), since, reason.Plain(chat.Clock{}), reason})
		}
	}
	slices.SortStableFunc(found, func(a, b waitingJob) int { return a.Since.Compare(b.Since) })
	return found
}

func countJobs(jobs []waitingJob) int {
	count := 0
	for _, job := range jobs {
		count += job.Jobs
	}
	return count
}

// addExamples shows each user once: one person's hundred like jobs say no more than the first.
func (r *clusterReport) addExamples(jobs []waitingJob, asOf time.Time) {
	var shown []string
	for _, job := range jobs {
		if len(shown) == r.examples || slices.Contains(shown, job.User) {
			continue
		}
		shown = append(shown, job.User)
		if job.ID == "" {
			r.add(chat.Textf("• one for %s: %s", asOf.Sub(job.Since), job.reason))
		} else {
			r.add(chat.Textf("• %.30s (%s), for %s: %s", job.ID, job.User, asOf.Sub(job.Since), job.reason))
		}
	}
}
