package alert_test

import (
	"fmt"
	"strings"
	"testing"

	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// chain submits 2 to follow 1, which runs, and 3 to follow 2. Reasons and dependencies are as Slurm 24.11 prints them.
func (r *rig) chain() {
	r.start(r.submit(1, "alice"))
	for i, on := range []string{"1", "2"} {
		job := r.submit(uint32(i)+2, "alice")
		job.Reason, job.Dependency = "Dependency", "afterok:"+on+"(unfulfilled)"
	}
}

func (r *rig) markSecondNever() {
	job := r.job("2")
	job.Reason, job.Dependency = "DependencyNeverSatisfied", strings.Replace(job.Dependency, "unfulfilled", "failed", 1)
}

func TestAFailureTellsOnceOfTheJobsThatCanNowNeverStart(t *testing.T) {
	r := newRig(t)
	r.chain()
	r.says(alice, "watch my jobs", "I will")
	r.end(r.job("1"), slurmstate.JobFailed, 2)
	r.posts("1 failed, 2 can never start", "Job 2 (train) can never start: it needed job 1 to finish successfully, but 1 failed with exit code 2",
		"Job 3 (train) can never start: it waits behind job 2")
	r.silent(2)
	r.markSecondNever()
	r.restart(0)
	r.silent(2)
	r.forget("1")
	r.silent(2)

	r.job("2").Reason, r.job("2").Dependency = "Priority", ""
	r.silent(2)
	r.end(r.job("2"), slurmstate.JobTimeout, 0)
	r.posts("1 failed, 1 can never start", "it needed job 2")
}

func TestAWatchOnEitherJobOfAChainTellsOfItsBreak(t *testing.T) {
	for words, want := range map[string]string{
		"watch job 1": "Jobs 2, 3 depended on it, and can now never start",
		"watch job 2": "Job 2 (train) can never start: it needed job 1 to finish successfully, but 1 failed",
		"watch job 3": "it waits behind job 2",
	} {
		r := newRig(t)
		r.chain()
		r.says(alice, words, "I will")
		r.end(r.job("1"), slurmstate.JobFailed, 2)
		r.posts(want)
		r.silent(2)
	}
}

func TestAJobThatSlurmCancelsForItsDependencySaysSo(t *testing.T) {
	r := newRig(t)
	r.chain()
	r.says(alice, "watch job 2", "I will")
	r.end(r.job("1"), slurmstate.JobFailed, 2)
	r.markSecondNever()
	r.end(r.job("2"), slurmstate.JobCancelled, 0)
	r.posts("Job 2 (train) was cancelled and will never start: it needed job 1", "exit code 2")
	r.says(alice, "watches", "no watches")
}

func TestTheCauseIsNotToldAgainWhenSlurmCancelsTheJobLater(t *testing.T) {
	r := newRig(t)
	r.chain()
	r.forget("3")
	r.says(alice, "watch job 2", "I will")
	r.end(r.job("1"), slurmstate.JobFailed, 2)
	r.posts("can never start")
	r.markSecondNever()
	r.end(r.job("2"), slurmstate.JobCancelled, 0)
	r.posts("Job 2 (train) was cancelled, as its dependency could never be met")
}

// The state is as releases wrote it that did not know of jobs that can never start.
func TestAWatchStoredByAnEarlierReleaseTellsOfAStuckJob(t *testing.T) {
	r := newRig(t)
	r.chain()
	r.says(alice, "watch job 2", "watch 1")
	stored := fmt.Sprintf(`{"jobs":{"2":{"user":"alice","submitted":%d,"name":"train"}}}`, r.job("2").Submitted.Unix())
	must(t, r.store.Write(t.Context(), func(tx *store.Tx) error { return tx.SaveWatchState(1, "lab", stored) }))
	r.markSecondNever()
	r.restart(0)
	r.posts("Job 2 (train) can never start")
	r.silent(2)
}

func TestAnothersFailureIsNotToldWithTheJobThatItStops(t *testing.T) {
	r := newRig(t)
	r.private = true
	r.chain()
	r.job("1").User = "bob"
	r.says(alice, "watch job 2", "I will")
	r.end(r.job("1"), slurmstate.JobFailed, 2)
	r.silent(1)
	r.markSecondNever()
	if text := r.plain(r.posts("can never start").Reply); strings.Contains(text, "exit code") {
		t.Errorf("it tells of bob's job: %s", text)
	}
}

func TestOneOfSeveralDependenciesMayFailIfAnyWillDo(t *testing.T) {
	r := newRig(t)
	r.chain()
	r.job("2").Dependency = "afterok:1(unfulfilled)?afterok:61(unfulfilled)"
	r.says(alice, "watch job 2", "I will")
	r.end(r.job("1"), slurmstate.JobFailed, 2)
	r.silent(2)
}

func TestAJobThatCouldNeverStartIsNoNewsToANewWatch(t *testing.T) {
	r := newRig(t)
	r.says(bob, "watch job 72", "can never start: its time limit")
	r.says(bob, "watch my jobs", "1 job can never start already")
	r.silent(2)
}
