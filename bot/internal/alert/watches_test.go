package alert_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

func TestCapacityWatchFiresOnce(t *testing.T) {
	r := newRig(t)
	r.says(alice, "ping me when 4 v100 are free", "I will message you once", "expires")
	r.silent(2)
	r.restart(time.Hour)
	r.freeV100s(4)
	if m := r.posts("There is room for", "junogpu002", "No other watcher"); m.To != alice.DM() {
		t.Errorf("sent to %s", m.To)
	}
	r.freeV100s(0)
	r.silent(2)
	r.freeV100s(8)
	r.silent(2)
	r.says(alice, "watches", "no watches")
}

func TestWatchCountsOthersWhoWereToldOfTheSameGPUs(t *testing.T) {
	r := newRig(t)
	carol := chat.User{Platform: chat.Slack, ID: "UCAROL"}
	r.says(alice, "watch 4 v100", "I will")
	r.says(bob, "watch free v100 >= 5", "I will")
	r.says(bob, "watch 6 v100", "I will")
	r.says(carol, "watch 4 h100", "I will")
	r.freeV100s(8)
	r.setState("hop02", "", slurmstate.NodeIdle)
	r.observe()
	messages := r.take()
	for _, m := range messages {
		if m.To == carol.DM() {
			r.contains(r.plain(m.Reply), "No other watcher")
		} else {
			r.contains(r.plain(m.Reply), "1 other person was told")
		}
	}
	if len(messages) != 4 {
		t.Errorf("%d messages", len(messages))
	}
}

func TestWatchOnSeveralClustersFiresOnce(t *testing.T) {
	r := newRig(t)
	r.says(alice, "watch 4 v100", "I will")
	r.says(bob, "watch 4 v100 on lab", "I will")
	r.freeV100s(8)
	var polls sync.WaitGroup
	for _, name := range []string{"a", "b", "c", "d"} {
		cluster := r.cluster()
		cluster.Name = name
		polls.Go(func() { r.engine.Observe(t.Context(), cluster) })
	}
	polls.Wait()
	if messages := r.take(); len(messages) != 1 || messages[0].To != alice.DM() {
		t.Errorf("got %v, want one message, for alice", messages)
	}
}

func TestWithdrawnMessageRevivesItsWatch(t *testing.T) {
	r := newRig(t)
	r.says(alice, "watch 4 v100", "I will")
	r.freeV100s(4)
	r.observe()
	r.observe()
	r.freeV100s(3)
	r.restart(0)
	must(t, r.engine.Withdraw(t.Context(), r.waiting()[0]))
	r.silent(2)
	r.says(alice, "watches", "#1")
	r.freeV100s(4)
	r.posts("There is room")
}

func TestWatchExpiresEvenDuringAnOutage(t *testing.T) {
	r := newRig(t)
	r.says(alice, "watch 4 v100", "watch 1")
	r.now = r.now.Add(time.Hour)
	r.says(alice, "watch 4 v100", "watch 1")
	r.now, r.failure = r.now.Add(24*time.Hour-2*pollInterval), errDown
	r.silent(1)
	again := r.posts("expired").Reply.Buttons[0].Command
	r.failure = nil
	r.says(alice, "watches", "no watches")
	r.says(alice, again, "watch 2")
}

func TestWatchesThatAreNotSet(t *testing.T) {
	r := newRig(t)
	r.private = true
	for words, want := range map[string]struct {
		outcome question.Outcome
		says    string
	}{
		"watch 2 v100":                     {question.Answered, "true already"},
		"watch nodes drained":              {question.Answered, "hop02 is drained"},
		"watch 4 b200":                     {question.NotFound, "no b200"},
		"watch free gpus >= 20 in nowhere": {question.NotFound, "no partition"},
		"watch node hop09":                 {question.NotFound, "nearest name"},
		"watch job 999":                    {question.NotFound, "no job 999"},
		"watch job 62":                     {question.NotFound, "no job 62"}, // bob's
		"watch 4 a100":                     {question.Refused, "watch free a100 >= 4 counts over several"},
		"watch free a100 >= 5":             {question.Refused, "at most 4 a100"},
		"watch free cpus >= 5000":          {question.Refused, "at most"},
		"watch free a100 < 1 in cpu":       {question.Refused, "no node"},
		"watch nodes down >= 20":           {question.Refused, "only 12 nodes"},
		"watch stranded gpus >= 50":        {question.Refused, "at most 38 GPUs"},
	} {
		if got := r.says(alice, words, want.says); got.Outcome != want.outcome {
			t.Errorf("%s: %s, want %s", words, got.Outcome, want.outcome)
		}
	}
	r.end(r.job("61"), slurmstate.JobFailed, 3)
	r.says(alice, "watch job 61", "failed with exit code 3", "over already")
	r.says(chat.User{Platform: chat.Slack, ID: "UNEW"}, "watch my jobs", "i am LOGIN")
	r.says(alice, "watches", "no watches")
}

func TestLimitAndUnwatch(t *testing.T) {
	r := newRig(t)
	for _, words := range []string{"watch job 61", "watch node hop02", "watch 4 h100"} {
		r.says(alice, words, "I will")
	}
	r.says(alice, "watch 8 v100", "3 watches, which is the limit")
	r.says(bob, "watch 8 v100", "watch 4")
	r.says(bob, "unwatch 1", "no watch 1")
	r.says(bob, "unwatch job 61", "no watch on job 61")
	r.says(bob, "unwatch my jobs", "no watch on all your jobs")
	r.says(bob, "watch my jobs", "I will")
	r.says(bob, "unwatch my jobs", "stopped watching")
	r.says(bob, "unwatch all", "stopped watching")
	r.says(alice, "watches", "3 watches", "#1 job 61", "#2 node hop02", "#3 fit")
	r.says(alice, "unwatch", "say which")
	r.says(alice, "unwatch job 61", "stopped watching job 61")
	r.says(alice, "unwatch 3", "stopped watching fit")
	r.says(alice, "unwatch", "stopped watching node hop02")
	r.setState("hop02", "", slurmstate.NodeIdle)
	r.silent(1)
}

func TestNodeWatchHearsOfEachReturnAndFailure(t *testing.T) {
	r := newRig(t)
	r.says(alice, "watch node hop02", "It is now drained")
	r.silent(2)
	r.setState("hop02", "", slurmstate.NodeIdle)
	r.posts("hop02 is no longer out of service")
	r.restart(time.Hour)
	r.silent(2)
	r.setState("hop02", "bad fan", slurmstate.NodeDown)
	stop := r.posts("hop02 is down: bad fan").Reply.Buttons[0].Command
	r.says(alice, stop, "stopped watching")
}

func TestJobWatchTellsTheWholeStory(t *testing.T) {
	r := newRig(t)
	job := r.submit(100, "alice")
	r.says(alice, "watch job 100", "starts, nears its time limit or ends")
	r.silent(2)
	r.start(job)
	r.posts("Job 100 (train) has started on hop01", "2 CPUs")

	job.State, job.Restarts, job.Submitted = slurmstate.JobPending, 1, r.now
	r.posts("put back in the queue")
	r.start(job)
	r.posts("has started")
	r.restart(0)
	r.silent(106)
	r.posts("reaches its time limit in 6m")
	r.silent(5)

	job.State = slurmstate.JobCompleting
	r.silent(1)
	r.end(job, slurmstate.JobFailed, 3)
	if m := r.posts("failed with exit code 3", "FAILED"); len(m.Discloses) != 1 || m.Discloses[0].Login != "alice" {
		t.Errorf("discloses %v", m.Discloses)
	}
	r.silent(2)
	r.says(alice, "watches", "no watches")
}

func TestJobThatVanishes(t *testing.T) {
	const unknown = "Job 61 (wrap) ended, outcome unknown"
	for name, test := range map[string]struct {
		arrange func(r *rig, old slurmstate.Job)
		want    string
	}{
		"is found in accounting": {func(r *rig, old slurmstate.Job) {
			r.end(&old, slurmstate.JobCompleted, 0)
			r.accounting = append(r.accounting, old)
		}, "exit code 0"},
		"is found nowhere":        {func(*rig, slurmstate.Job) {}, unknown},
		"has its id reused":       {func(r *rig, _ slurmstate.Job) { r.end(r.submit(61, "alice"), slurmstate.JobCompleted, 0) }, unknown},
		"has its id taken by bob": {func(r *rig, old slurmstate.Job) { r.submit(61, "bob").Submitted = old.Submitted }, unknown},
		"has an older namesake in accounting": {func(r *rig, old slurmstate.Job) {
			old.State, old.Submitted = slurmstate.JobCompleted, old.Submitted.Add(-time.Hour)
			r.accounting = append(r.accounting, old)
		}, unknown},
		"cannot be looked up for ten minutes": {func(r *rig, _ slurmstate.Job) { r.lookupFailure = errDown; r.silent(20) }, unknown},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.says(alice, "watch job 61", "nears its time limit or ends")
			r.silent(2)
			old := *r.job("61")
			r.forget("61")
			test.arrange(r, old)
			r.posts(test.want)
			r.silent(2)
		})
	}
}

func TestJobNewerThanTheQueueIsNotTakenForGone(t *testing.T) {
	r := newRig(t)
	r.stopReadingTheQueue()
	job := r.submit(100, "alice")
	r.says(alice, "watch job 100", "is waiting")
	r.silent(2)
	r.stopReadingTheQueue() // a slow read, begun while it was waiting
	r.start(job)
	r.posts("has started")
	r.silent(1)
	r.queueAt = nil
	r.silent(1)
}

func TestArrayIsOneSummary(t *testing.T) {
	r := newRig(t)
	array := *r.submit(100, "alice")
	r.job("100").Tasks = slurmstate.RangesOf([]int{0, 1, 2, 3})
	r.says(alice, "watch job 100", "4 waiting")
	r.queue.Jobs = nil
	task := func(index uint32) *slurmstate.Job {
		job := array
		job.ID, job.Number = slurmstate.JobID{Number: 100, Index: index, Form: slurmstate.ArrayTask}, 101+index
		r.start(&job)
		r.queue.Jobs = append(r.queue.Jobs, job)
		return r.job(job.Label())
	}
	task(0)
	task(1)
	task(2)
	last := *task(3)
	r.posts("Array 100 (train) has started")
	r.end(r.job("100_0"), slurmstate.JobCompleted, 0)
	r.end(r.job("100_1"), slurmstate.JobFailed, 1)
	r.silent(1)
	r.restart(time.Hour)
	r.queue.Jobs = []slurmstate.Job{last}
	r.silent(1)
	r.end(r.job("100_3"), slurmstate.JobCompleted, 0)
	r.posts("has ended: 2 completed, 1 failed, 1 with outcome unknown", "1 failed: task 1")
}

func TestHeterogeneousJobEndsWithItsLastComponent(t *testing.T) {
	r := newRig(t)
	r.job("74+1").Submitted = r.job("74+0").Submitted.Add(time.Second)
	r.says(alice, "watch job 74", "I will")
	r.end(r.job("74+0"), slurmstate.JobCompleted, 0)
	r.silent(1)
	r.end(r.job("74+1"), slurmstate.JobFailed, 2)
	r.posts("Job 74", "exit code 2")
}

func TestMyJobs(t *testing.T) {
	r := newRig(t)
	r.private, r.queue.Jobs = true, nil
	r.start(r.submit(1, "alice"))
	r.end(r.submit(2, "alice"), slurmstate.JobCompleted, 0)
	r.says(alice, "watch my jobs", "every job of alice")
	r.start(r.submit(3, "bob"))
	r.submit(4, "alice")
	r.silent(2)

	r.end(r.submit(5, "alice"), slurmstate.JobCompleted, 0)
	r.posts("Job 5 (train) finished")
	r.forget("5")
	r.silent(2)

	for number := range uint32(40) {
		r.start(r.submit(100+number, "alice"))
	}
	r.end(r.job("1"), slurmstate.JobTimeout, 0)
	r.posts("1 failed, 40 started\nJob 1 (train) was stopped", "35 more")
	r.silent(2)
}

func TestJobWatchEndsWithoutDetailsOnceItsOwnerMayNotSee(t *testing.T) {
	for _, words := range []string{"watch job 61", "watch my jobs"} {
		r := newRig(t)
		r.private = true
		r.says(alice, words, "I will")
		r.logins[alice.DM()] = ""
		r.end(r.job("61"), slurmstate.JobFailed, 3)
		if text := r.plain(r.posts("stopped watching").Reply); strings.Contains(text, "wrap") || strings.Contains(text, "failed") {
			t.Errorf("it tells of the job: %s", text)
		}
		r.says(alice, "watches", "no watches")
	}
}

// Slurm 24.11 gives RunTime=00:00:09 for a job that ran 4s, was suspended for 30s, and ran 5s more.
func TestTimeSpentSuspendedIsNoRunTime(t *testing.T) {
	r := newRig(t)
	r.says(alice, "watch job 61", "I will")
	job := r.job("61")
	r.end(job, slurmstate.JobCompleted, 0)
	job.RanBefore, job.SuspendedAt, job.Ends = 4*time.Second, job.Started.Add(34*time.Second), job.Started.Add(39*time.Second)
	r.posts("after 9s on")
}
