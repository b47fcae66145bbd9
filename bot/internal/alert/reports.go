package alert

import (
	"slices"
	"time"

	"slurmbot/slurmstate"
)

// reportPatience is how long the news of an end waits for accounting, which hears of it a little after the controller.
const reportPatience = 2 * FollowEvery

// needsAccounting holds for a job whose outcome the controller has forgotten, and for one that has just ended: only
// accounting knows of its steps and what it used.
func (r *roll) needsAccounting(id slurmstate.JobID, f followed, seen sighting) bool {
	if lacksOutcomes(id, f, seen) {
		return true
	}
	if !r.accounting || len(seen.records) == 0 {
		return false
	}
	_, event := follow(f, id, seen.records, seen.whole, seen.at)
	return event == jobEnded
}

// withReports gives an ended job's records what accounting tells of them. While that is still to come, it takes the news
// back and leaves the job as it was before.
func (r *roll) withReports(n jobNews, before followed) jobNews {
	if n.event != jobEnded || !r.accounting || r.accountingFailed {
		return n
	}
	accounted := slurmstate.Copies(n.job.own(pointers(r.finished[n.id])))
	records, listed := slurmstate.WithReports(slurmstate.Copies(n.records), accounted), map[slurmstate.JobID]bool{}
	told := map[slurmstate.JobID]bool{}
	for i := range accounted {
		told[accounted[i].ID] = true
	}
	lacking := false
	for _, job := range n.records {
		listed[job.ID], lacking = true, lacking || !told[job.ID] && len(job.Tasks) == 0
	}
	if before.MissingSince == 0 {
		before.MissingSince = r.now.Unix()
	}
	if lacking && r.now.Sub(time.Unix(before.MissingSince, 0)) < reportPatience {
		return jobNews{id: n.id, job: before}
	}
	if n.isArray() { // the tasks that the controller has forgotten
		records = append(records, slices.DeleteFunc(accounted, func(job slurmstate.Job) bool { return listed[job.ID] })...)
	}
	n.records = pointers(records)
	return n
}
