package alert_test

import (
	"strings"
	"testing"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// limitedRig is the cluster of testdata/limits/README.md, where alice's job 61 holds 3 of her 4 GPUs, and physics 7 of its 8.
func limitedRig(t *testing.T, alerts ...config.Alert) *rig {
	r, limited := newRig(t, alerts...), fixture.Limits(t)
	r.now, r.contents, r.queue = limited.NodesAt.UTC(), limited.Contents, limited.Queue.QueueContents
	r.contents.Live, r.queue.Jobs = true, append([]slurmstate.Job{}, r.queue.Jobs...)
	r.restart(0)
	return r
}

func TestAWatchFollowsItsOwnersLimits(t *testing.T) {
	r := limitedRig(t)
	r.says(alice, "watch 2 v100 2h", "within your limits", "you can take only 1 more GPU")
	r.says(bob, "watch 3 v100 2h", "within your limits")
	r.says(alice, "watch 5 v100 2h", "can never come true", "QOS normal")
	r.says(alice, "watch 1 v100 2h", "true already")
	r.silent(2)

	r.end(r.job("61"), slurmstate.JobCompleted, 0)
	told := r.posts("There is room for 2 v100 2h now", "sbatch --partition=gpu") // bob still holds 2 of his 4
	if told.To != alice.DM() || r.engine.Holds(*told.Premise) != slurmstate.Some(true) {
		t.Errorf("%v is told, on the premise %+v", told.To, told.Premise)
	}
	r.job("61").State = slurmstate.JobRunning
	r.silent(1)
	if r.engine.Holds(*told.Premise) != slurmstate.Some(false) {
		t.Error("the message would be delivered with the limit reached again")
	}
}

func TestARestartFiresNoWatchBeforeLimitsAreRead(t *testing.T) {
	r := limitedRig(t)
	r.says(alice, "watch 2 v100 2h", "I will")
	r.contents.Policy = nil
	r.restart(0)
	r.silent(9)
	r.posts("The hardware for 2 v100 2h is free now", "not read them yet")
}

func TestAWatchSaysThatItKnowsNoLimits(t *testing.T) {
	r := limitedRig(t)
	delete(r.logins, alice.DM())
	r.says(alice, "watch 8 v100 2h", "I go by the hardware alone", "i am LOGIN")
	r.freeV100s(8)
	r.posts("The hardware for 8 v100 2h is free now", "i am LOGIN")
}

func TestAWatchsMessageIsVettedForItsOwnersLimits(t *testing.T) {
	r := limitedRig(t)
	r.hidden = facts.HiddenLimits
	r.says(alice, "watch 2 v100 2h", "within your limits")
	r.forget("61")
	if told := r.posts("There is room").Discloses; told[len(told)-1].Login != "alice" || told[len(told)-1].Of != facts.HiddenLimits {
		t.Errorf("it discloses %+v", told)
	}
}

func TestARuleHasNoAsker(t *testing.T) {
	r := limitedRig(t, config.Alert{When: "fit 6 v100 2h"})
	if text := r.plain(r.posts("There is room for 6 v100").Reply); strings.Contains(strings.ToLower(text), "limit") {
		t.Errorf("a rule speaks of limits:\n%s", text)
	}
}
