package capacity_test

import (
	"testing"

	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/bot/internal/testkit/scene"
)

// BenchmarkFitUnderLimits asks the same with and without 5,000 users in 500 accounts. With, it may take twice as long.
func BenchmarkFitUnderLimits(b *testing.B) {
	scenes := map[string]scene.Scene{
		"without": {TB: b, Snapshot: fixture.Large(5000, 50000), Login: "u4999"},
		"with":    {TB: b, Snapshot: fixture.LargeWithLimits(5000, 50000), Login: "u4999"},
	}
	for _, words := range []string{
		"fit 4 a100 32 cpus 200G 8h", "fit 8 cpus 1h", "fit --ntasks=900 -t 60",
		// These are over a limit. The last lacks the hardware too.
		"fit 3 nodes 8 h100 8h", "fit 600 nodes 8 h100",
	} {
		for _, name := range []string{"without", "with"} {
			b.Run(words+"/"+name, func(b *testing.B) {
				scenes[name].Ask(words)
				for b.Loop() {
					scenes[name].Ask(words)
				}
			})
		}
	}
}

// BenchmarkLedger is the work that is done for all askers, once for each read of the jobs or the limits.
func BenchmarkLedger(b *testing.B) {
	snapshot := fixture.LargeWithLimits(5000, 50000)
	for b.Loop() {
		policy := *snapshot.Policy
		snapshot.WithPolicy(&policy).Standing("alice")
	}
}
