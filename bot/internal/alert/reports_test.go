package alert_test

import (
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// The reports here are made up.

func newAccountedRig(t *testing.T) *rig {
	r := newRig(t)
	r.contents.Settings, r.queue.Jobs = new(*r.contents.Settings), nil
	r.contents.Settings.Accounting = true
	return r
}

func (r *rig) account(job slurmstate.Job, report slurmstate.Report) {
	job.Report = &report
	r.accounting = append(r.accounting, job)
}

var killedForMemory = slurmstate.Report{
	PeakMemory: slurmstate.Some[slurmstate.MiB](900), Logs: slurmstate.Logs{Out: "/home/alice/slurm-1.out"},
	BadStep: slurmstate.Some(slurmstate.Step{ID: "0", Name: "python", State: slurmstate.JobCancelled, KilledForMemory: true}),
}

func TestTheNewsOfAnEndWaitsForAccountingAndSaysWhy(t *testing.T) {
	for _, watcher := range []chat.User{alice, bob} {
		r := newAccountedRig(t)
		job := r.submit(1, "alice")
		job.Size.Memory = slurmstate.Some[slurmstate.MiB](300)
		r.start(job)
		r.says(watcher, "watch job 1", "I will message you")
		r.now = r.now.Add(5 * time.Minute)
		r.end(job, slurmstate.JobCompleted, 0)
		r.silent(1)
		r.account(*job, killedForMemory)
		told := r.plain(r.posts("finished, but its step 0 (python) ran out of memory", "larger --mem", "100% of its 300M").Reply)
		if strings.Contains(told, "slurm-1.out") != (watcher == alice) || strings.Contains(told, "successfully") {
			t.Errorf("%s was told:\n%s", watcher.ID, told)
		}
		r.silent(2)
	}
}

func TestTheNewsOfAnEndOutlastsAccounting(t *testing.T) {
	for failure, polls := range map[error]int{errDown: 0, nil: 1} {
		r := newAccountedRig(t)
		job := r.submit(1, "alice")
		r.start(job)
		r.says(alice, "watch job 1", "I will message you")
		r.end(job, slurmstate.JobFailed, 3)
		r.lookupFailure = failure
		r.silent(polls)
		r.posts("failed with exit code 3")
	}
}

func TestAnArraysLastMessageSumsItUp(t *testing.T) {
	r := newAccountedRig(t)
	for index := range uint32(4) {
		task := r.submit(10+index, "alice")
		task.ID = slurmstate.JobID{Number: 10, Index: index, Form: slurmstate.ArrayTask}
		r.start(task)
	}
	r.says(alice, "watch job 10", "I will sum up")
	for i, state := range []slurmstate.JobState{slurmstate.JobFailed, slurmstate.JobCompleted, slurmstate.JobTimeout, slurmstate.JobCompleted} {
		r.now = r.now.Add(time.Minute)
		r.end(&r.queue.Jobs[i], state, 0)
		r.account(r.queue.Jobs[i], map[int]slurmstate.Report{0: killedForMemory}[i])
	}
	r.posts("2 completed, 1 out of memory, 1 timed out", "1 out of memory: task 0", "ran for 1m to 4m", "--array=0,2", "slurm-1.out")
}
