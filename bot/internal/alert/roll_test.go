package alert_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/alert"
	"slurmbot/slurmstate"
)

// stopReadingTheQueue is the minutes for which a large queue is not read again.
func (r *rig) stopReadingTheQueue() { r.queueAt = r.cluster().Snapshot.Queue }

func TestNewsOfAJobDoesNotWaitForTheQueue(t *testing.T) {
	r := newRig(t)
	r.says(alice, "watch my jobs", "I will")
	r.stopReadingTheQueue()
	r.start(r.job("71"))
	r.posts("Job 71", "has started")
	r.end(r.job("61"), slurmstate.JobFailed, 3)
	r.now = r.now.Add(alert.FollowEvery)
	r.engine.FollowJobs(t.Context(), "lab")
	if messages := r.take(); len(messages) != 1 || !strings.Contains(r.plain(messages[0].Reply), "Job 61 (wrap) failed") {
		t.Errorf("between polls came %v", messages)
	}
	// The old queue still has 61 running and 71 waiting.
	r.forget("61")
	r.silent(3)
	r.queueAt = nil
	r.silent(3)
}

func TestAnOldQueueDoesNotReviveAnArray(t *testing.T) {
	r := newRig(t)
	r.says(bob, "watch my jobs", "I will")
	r.stopReadingTheQueue()
	for i := range r.queue.Jobs {
		if job := &r.queue.Jobs[i]; job.ID.Number == 76 {
			r.end(job, slurmstate.JobCancelled, 0)
		}
	}
	r.posts("Array 76", "10 cancelled")
	r.silent(3)
}

func TestJobsThatEndedInDowntimeAreToldAtOnce(t *testing.T) {
	r := newRig(t)
	for number := range uint32(43) {
		r.start(r.submit(500+number, "alice"))
	}
	r.says(alice, "watch my jobs", "I will")
	for number := range 43 {
		job := r.job(strconv.Itoa(500 + number))
		r.end(job, slurmstate.JobCompleted, 0)
		r.accounting = append(r.accounting, *job)
		r.forget(job.Label())
	}
	r.restart(time.Minute)
	r.posts("43 finished")
	r.silent(2)
	if r.calls["accounting"] != 1 || r.calls["controller"] != 0 {
		t.Errorf("the calls were %v", r.calls)
	}
}

func TestAccountingIsAskedBeforeAnArrayIsSummedUp(t *testing.T) {
	for failure, want := range map[error]string{nil: "8 failed, 2 completed", errDown: "2 completed, 8 with outcome unknown"} {
		r := newRig(t)
		r.says(bob, "watch job 76", "I will")
		r.lookupFailure = failure
		for task := range uint32(8) {
			job := *r.job("76_0")
			job.ID.Index, job.State = task+2, slurmstate.JobFailed
			r.accounting = append(r.accounting, job)
		}
		r.forget("76_[2-9]")
		r.end(r.job("76_0"), slurmstate.JobCompleted, 0)
		r.end(r.job("76_1"), slurmstate.JobCompleted, 0)
		r.posts(want)
	}
}
