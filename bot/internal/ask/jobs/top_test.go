package jobs_test

import (
	"testing"

	"slurmbot/bot/internal/testkit/scene"
)

// The figures follow from the tables in testdata/limits/README.md, where dave's account astro is under physics.
func TestTopWithinAnAccount(t *testing.T) {
	s := scene.Limits(t, "carol")
	s.Says("top account physics", "alice has the most GPUs in account physics: 3 of the 7", "NOT carol")
	s.Prints("top gpus account physics", "rows.name", "alice bob dave")
	s.Prints("top cpus account physics", "rows.name", "bob alice dave")
	s.Prints("top users cpus account physics", "rows.name", "bob alice dave")
	s.Says("top account nope", "Nobody holds any GPUs in account nope")
	for _, words := range []string{"top accounts", "top account cpus", "top accounts v100", "top account v100"} {
		s.Prints(words, "by", "account")
	}
}
