package jobs_test

import (
	"testing"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

// The jobs and limits are those of testdata/limits/README.md.
func TestWhyGivesTheLimitAndWhatToChange(t *testing.T) {
	s := scene.Limits(t, "alice")
	s.Says("why 66", "QOS normal allows 4 GPUs for each user", "Your job 61 holds 3 until", "this job needs 2", "Waiting helps", "at most 1 GPU", "NOT sacctmgr")
	s.Prints("why 66", "waits.limit", `{"name":"MaxTRESPerUser","scope":"qos normal","tres":"gres/gpu","value":4,"used":3}`)
	s.Prints("why 66", "waits.waits_for", `["61"]`)
	s.Says("why 67", "account physics allows 96 CPUs in all", "hold 82", "dave's job 65", "job=67 Account=biology")
	s.Says("why 68", "cannot start", "at most 1d, and this job needs 3d", "job=68 QOS=long", "NOT Tell me")
	s.Says("why 69", "QOS onegpu allows 1 GPU", "carol's job 64", "QOS=normal")
	s.Says("why 70", "waits for the budget of account biology", "of 50 GPU hours are spent", "this job needs 48", "refills", "job=70 TimeLimit=")
	s.Says("why 71", "1 running job for each user", "dave's job 65 runs until")
	s.Says("why 72", "account astro allows 64G RAM", "at most 16G RAM")
	s.Says("why 73", "Of matlab, 1 of 4 is free")
	for job, want := range map[string][2]string{
		"67": {"GrpTRES", "clears"}, "68": {"MaxWall", "never"}, "70": {"GrpTRESMins", "depends"}, "71": {"MaxJobsPerUser", "clears"},
	} {
		s.Prints("why "+job, "waits.limit.name", want[0])
		s.Prints("why "+job, "waits.outlook", want[1])
	}
	s.Prints("why 73", "waits.limit", "null")

	s.Edited(func(c *slurmstate.Contents) {
		c.Settings = new(*c.Settings)
		c.Settings.UsageHalfLife.Value, c.Settings.UsageReset = 0, "NONE"
	}).Says("why 70", "does not refill, so waiting will not help")
	s.WithJob(61, func(j *slurmstate.Job) { j.State = slurmstate.JobCompleted }).Says("why 66", "nothing is sure to hold it")
}

func TestWhyKeepsAnothersLimits(t *testing.T) {
	s := scene.Limits(t, "bob")
	s.Hidden = facts.HiddenLimits
	s.Says("why 66", "limit on GPUs", "Limits are private", "NOT job 61", "NOT allows 4")
	s.Prints("why 66", "waits.limit", "null")
	s.Prints("why 67", "waits.waits_for", "[]")
	s.As("alice").Says("why 67", "hold 82", "your job 61", "NOT bob", "NOT dave")
}
