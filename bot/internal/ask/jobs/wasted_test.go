package jobs_test

import (
	"errors"
	"testing"
	"time"

	"slurmbot/bot/internal/madeup"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

// halfIdle is the lab three hours on, with made-up use.
func halfIdle(t testing.TB) scene.Scene {
	s := scene.Lab(t).As("alice")
	s.Snapshot = madeup.Aged(s.Snapshot, 3*time.Hour)
	s.Snapshot = s.Snapshot.WithGPUUse(madeup.GPUUse(s.Snapshot, madeup.HalfIdle()))
	return s
}

func TestWastedGPUs(t *testing.T) {
	s := halfIdle(t)
	s.Says("wasted gpus", "5 of the 13 held GPUs have done nothing for 1h or more: 15 GPU hours wasted",
		"Job 61 (alice) has left 4 of its 8 GPUs idle for 3h: junogpu002 GPU 0-3, 12 GPU hours\nJob 66 (bob) has left its GPU parked")
	s.Prints("wasted gpus", "wasted.job", "61 66")
	s.Prints("wasted gpus", "wasted.indices", "[0,1,2,3] [0]")
	s.Says("my wasted gpus", "4 of your 12 held GPUs", "NOT bob")
	s.Says("wasted gpus bob", "1 of bob's 1 held GPU has")
	s.Says("wasted v100 in gpu", "4 of the 9 held v100 GPUs in partition gpu")
	s.Says("wasted h100", "None of the 1 held h100 GPU has been idle for 1h")
	s.Says("wasted gpus in cpu", "No running job in partition cpu holds GPUs")
	s.Says("idle gpus", "9 of 38 GPUs are free")
	s.Expect("wasted gpus type b200", question.NotFound, "no b200 GPUs")
}

func TestJobsAndNodesShowTheirGPUs(t *testing.T) {
	s := halfIdle(t)
	s.Says("job 61", "It has left 4 of its 8 GPUs idle for 3h.", "junogpu001  v100 0-3  94%  28G of 32G\njunogpu002  v100 0-3   0%   0G of 32G")
	s.Prints("job 61", "jobs.gpu_use.utilization", "94 94 94 94 0 0 0 0")
	s.Prints("job 66", "jobs.gpu_use.memory_used_mib", "20480")
	s.Says("job 62", "NOT GPU use")
	s.Says("my jobs", "Job 61 has left 4 of its 8 GPUs idle", "junogpu002  0-3   0%")
	s.Prints("node junogpu002", "nodes.jobs.gpu_use.state", "idle idle idle idle working")
	s.Says("node junogpu002", "v100 0-3  idle   0%")
}

func TestOnlyTheOwnerLearnsWhoseGPUsAreIdle(t *testing.T) {
	s := halfIdle(t).As("bob")
	s.Private = true
	s.Says("wasted gpus", "5 of the 13", "Job 66 (bob)", "Other people's jobs are hidden", "NOT 61", "NOT junogpu")
	s.Prints("wasted gpus", "wasted.user", "bob")
	s.Says("wasted gpus account physics", "NOT 4 of")
	s.Says("node junogpu002", "NOT of 32G", "NOT idle")
	s.Expect("wasted gpus user alice", question.Refused, "NOT idle")
}

func TestWastedGPUsWithoutPrometheus(t *testing.T) {
	s, down := halfIdle(t), errors.New("Prometheus cannot be reached")
	old := *s.Snapshot.GPUUse.Failed(down)
	old.At = old.At.Add(-20 * time.Minute)
	s.Snapshot = s.Snapshot.WithGPUUse(&old)
	s.Says("wasted gpus", "had done nothing for 1h or more, as of 20m ago", "Reading it fails: Prometheus cannot be reached")
	s.Says("job 61", "GPU use is as it was 20m ago")
	s.Snapshot = s.Snapshot.WithGPUUse(&slurmstate.GPUUse{Failure: down})
	s.Expect("wasted gpus", question.Unreadable, "Prometheus cannot be reached")
	s.Prints("job 66", "jobs.gpu_use.utilization", "null")
	scene.Lab(t).Expect("wasted gpus", question.Unreadable, "add prometheus:")
}

// BenchmarkWithGPUUse asks of 5,000 nodes with 8 h100 each, among others, with and without their use.
func BenchmarkWithGPUUse(b *testing.B) {
	without := madeup.Aged(fixture.Large(40000, 50000), 3*time.Hour)
	with := without.WithGPUUse(madeup.GPUUse(without, nil))
	for _, c := range []struct {
		name, words string
		snapshot    *slurmstate.Snapshot
	}{{"without", "free gpus", without}, {"with", "free gpus", with}, {"with", "wasted gpus", with}} {
		b.Run(c.name+"/"+c.words, func(b *testing.B) {
			s := scene.Scene{TB: b, Snapshot: c.snapshot}
			s.Ask(c.words)
			for b.Loop() {
				s.Ask(c.words)
			}
		})
	}
}
