package alert_test

import (
	"testing"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

func TestAWatchTellsAPrivatePastOnlyToItsOwner(t *testing.T) {
	for watcher, want := range map[chat.User]string{alice: "exit code 3", bob: "unknown"} {
		r := newRig(t)
		r.hidden, r.queue.Jobs = facts.HiddenPastJobs, nil
		job := r.submit(1, "alice")
		r.start(job)
		r.says(watcher, "watch job 1", "I will message you")
		r.end(job, slurmstate.JobFailed, 3)
		r.accounting, r.queue.Jobs = r.queue.Jobs, nil
		r.posts("Job 1", want)
	}
}
