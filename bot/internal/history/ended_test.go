package history

import (
	"testing"
	"time"

	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

func failed(job slurmstate.Job, at time.Time) slurmstate.Job {
	job = ended(job, at)
	job.State, job.Exit = slurmstate.JobFailed, slurmstate.Some(slurmstate.Exit{Code: 3})
	return job
}

func TestEndedJobsAreListedByTheirLastRun(t *testing.T) {
	r := newRig(t)
	job := func(number uint32, user string) slurmstate.Job {
		return running(number, user, minute(0), share("hop01", 2, 1))
	}
	again := running(3, "alice", minute(12), share("hop01", 2, 1))
	again.Restarts = 1
	r.poll(minute(1), job(1, "alice"), job(2, "bob"), job(3, "alice"), job(4, "alice"), job(5, "alice"))
	r.poll(minute(11), failed(job(1, "alice"), minute(5)), failed(job(2, "bob"), minute(9)), failed(job(3, "alice"), minute(10)), job(5, "alice"))
	r.poll(minute(20), ended(again, minute(19)), job(5, "alice"))
	r.failPoll()
	r.poll(minute(50), job(5, "alice"))

	read := func(asked facts.EndedQuery) (*facts.Ended, []string) {
		found, err := r.Ended(r.Context(), "lab", asked, minute(50))
		r.must(err)
		var jobs []string
		for _, job := range found.Jobs {
			jobs = append(jobs, job.Label()+" "+string(job.State))
		}
		return found, jobs
	}
	found, jobs := read(facts.EndedQuery{Period: slurmstate.Last(day), Login: "alice"})
	r.equal([]string{"3 COMPLETED", "1 FAILED", "4 "}, jobs)
	r.equal(true, found.Since.Equal(minute(1)))
	r.equal(30*time.Minute, found.Unobserved)
	_, jobs = read(facts.EndedQuery{Period: slurmstate.Last(day), States: slurmstate.FailedStates()})
	r.equal([]string{"2 FAILED", "1 FAILED"}, jobs)
	found, jobs = read(facts.EndedQuery{Period: slurmstate.Last(43 * time.Minute), Word: "WRAP"})
	r.equal([]string{"3 COMPLETED", "2 FAILED"}, jobs)
	r.equal(true, found.Since.Equal(minute(7)))
}

// BenchmarkFailuresOfOnePerson is what `my jobs` reads, where 33,000 jobs end in a day.
func BenchmarkFailuresOfOnePerson(b *testing.B) {
	r := newRig(b)
	const month = 33_000 // all of which the period takes in
	recordJobs(r, month)
	defer reportCPU(b)()
	for b.Loop() {
		_, err := r.Ended(b.Context(), "lab", facts.EndedQuery{Period: slurmstate.Last(31 * day), Login: "user007", States: slurmstate.FailedStates()}, noon)
		r.must(err)
	}
}
