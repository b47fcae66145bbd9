package alert_test

import (
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/madeup"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

func agedRig(t *testing.T, alerts ...config.Alert) *rig {
	r := newRig(t, alerts...)
	r.queue = madeup.Aged(r.cluster().Snapshot, 3*time.Hour).Queue.QueueContents
	r.gpusDo(nil)
	return r
}

func (r *rig) gpusDo(loads map[string]map[int]madeup.GPULoad) {
	r.contents.GPUUse = madeup.GPUUse(r.cluster().Snapshot, loads)
}

func TestARuleOnWastedGPUsRestsWhileTheirUseIsNotKnown(t *testing.T) {
	r := agedRig(t, config.Alert{When: "wasted gpus >= 5", Recovery: true})
	r.silent(1)
	r.gpusDo(madeup.HalfIdle())
	fresh := r.contents.GPUUse
	r.contents.GPUUse = fresh.Failed(errDown)
	r.silent(2)
	r.contents.GPUUse = fresh
	r.posts("5 GPUs are wasted", "Job 61 (alice) has left 4 of its 8 GPUs idle", "Job 66 (bob)")

	r.restart(time.Minute)
	r.contents.GPUUse = &slurmstate.GPUUse{}
	r.silent(1)
	r.contents.GPUUse = slurmstate.NewGPUEvidence(r.cluster().Snapshot, time.Hour).Judge(nil)
	r.silent(1)
	r.gpusDo(nil)
	r.posts("Cleared: 0 GPUs are wasted")
}

func TestAPrivateAlertOnWastedGPUsNamesNobody(t *testing.T) {
	r := agedRig(t, config.Alert{When: "wasted v100 >= 4 in gpu"})
	r.private = true
	r.gpusDo(madeup.HalfIdle())
	reply := r.posts("4 v100 GPUs in partition gpu are wasted").Reply
	if len(reply.Blocks) > 0 || !strings.HasPrefix(reply.Buttons[0].Command, "wasted gpus v100") {
		t.Errorf("got %+v", reply)
	}
}

func TestAWatchTellsOfIdleGPUsOnce(t *testing.T) {
	r := agedRig(t)
	r.private = true
	r.says(alice, "watch my jobs", "leaves GPUs idle")
	r.silent(1)
	r.gpusDo(madeup.HalfIdle())
	if told := r.posts("Job 61 (wrap) has left 4 of its 8 GPUs idle for 3h"); told.To != alice.DM() {
		t.Errorf("it went to %s", told.To)
	}
	r.says(bob, "watch job 66")
	r.posts("Job 66 (all-memory) has left its GPU parked")
	r.restart(time.Minute)
	r.silent(1)
	r.gpusDo(nil)
	r.silent(1)
	r.gpusDo(madeup.HalfIdle())
	r.silent(1)
}

func TestAWatchOnWastedGPUsNeedsPrometheus(t *testing.T) {
	newRig(t).says(alice, "watch wasted gpus >= 1", "no prometheus is in the config")
	agedRig(t).says(alice, "watch wasted gpus >= 1", "I will message you once when wasted gpus >= 1")
}
