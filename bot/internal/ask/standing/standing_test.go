package standing_test

import (
	"slices"
	"strings"
	"testing"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

// The figures in this file follow from the tables in testdata/limits/README.md.

func TestMyLimits(t *testing.T) {
	s := scene.Limits(t, "alice")
	s.Says("my limits", "You can take 1 more GPU, and a job can run for up to 1d (account physics, QOS normal)", "QOS normal: 1 of 4 GPUs left (3 in use)", "a job at most 1d",
		"Account physics: 14 of 96 CPUs left (shared; your jobs have 6)", "Account science: 4 of 12 GPUs left",
		"Account physics (default) has QOS normal (default), high, long, onegpu", "Account biology has")
	s.Says("my limits in full", "With another QOS or account", "QOS onegpu: 1 of 1 GPU left", "shared within account physics")
	s.Says("my limits account biology", "(account biology,", "of 50 GPU hours left (shared; a budget that refills)", "NOT 96")
	s.Says("my limits qos high in gpu", "QOS high allows a job at most 4h", "3 of 3 running or waiting jobs left", "NOT 1d", "NOT partshort")
	s.Prints("my limits account biology qos onegpu in gpu", "limits.name", "MaxJobs GrpTRESMins MaxTRESPerUser GrpTRES")
	s.Prints("my limits account biology qos onegpu in gpu", "limits.value", "2 3000 1 12")
	s.Expect("my limits account astro", question.NotFound, "astro is not an account of alice", "physics, biology")
	s.Expect("my limits qos nope", question.NotFound, "not a QOS that alice may use")
	s.Says("limits user bob", "bob can take 1 more GPU", "0 of 2 h100 left")
	s.WithPartition("short", func(p *slurmstate.Partition) { p.QOS = "" }).Says("limits user bob in short", "bob's own limit in account physics in partition short: 1 of 1 running job left")
	s.As("carol").Says("my limits", "no more GPUs now", "QOS onegpu)", "0 of 1 GPU left")
	s.Says("limits", "Time limits by partition")
	s.Says("job 61 limit", "time limit of 8h")
}

func TestLimitsThatCannotBeTold(t *testing.T) {
	s := scene.Limits(t, "alice")
	s.Expect("limits user erin", question.NotFound, "erin has no Slurm account")
	for _, words := range []string{"my limits", "my priority"} {
		s.As("").Expect(words, question.Refused, "i am LOGIN")
		s.Edited(func(c *slurmstate.Contents) { c.Policy = nil }).Expect(words, question.Unreadable, "not read them yet")
		s.As("erin").Edited(func(c *slurmstate.Contents) {
			c.Policy = new(*c.Policy)
			c.Policy.Partial = true
		}).Expect(words, question.Unreadable, "PrivateData", "NOT no Slurm account")
		scene.Lab(t).As("alice").Says(words, "lab has no accounting", "NOT \n")
	}
	scene.Lab(t).Prints("my limits", "limits", "[]")
	s.Hidden = facts.HiddenLimits | facts.HiddenGroupUse
	s.Expect("limits user bob", question.Refused, "only their own")
	s.Expect("limits user erin", question.Refused, "only their own")
	s.Says("limits user alice", "1 of 4 GPUs left", "keeps private", "NOT 96")
}

func TestPriority(t *testing.T) {
	s := scene.Limits(t, "carol")
	s.Gather = func(given *facts.Facts) { // made up
		given.Clusters[0].Priorities = map[slurmstate.JobID][]slurmstate.PriorityPart{
			{Number: 69}: {{Factor: slurmstate.FactorAge, Points: 43}, {Factor: slurmstate.FactorFairShare, Points: 7200}, {Factor: slurmstate.FactorNice, Points: -100}},
		}
	}
	s.Says("my priority", "fair share in account biology is high: 0.71", "by half in 14d", "Job 69 has priority 7,143",
		"7,200 for fair share, 43 for time waited, -100 for its nice value", "Job 73", "NOT Job 66")
	s.Prints("my priority", "shares.account", "biology")
	s.Prints("my priority", "shares.user", "carol")
	s.As("alice").Prints("my fairshare", "shares.account", "physics biology")
	s.As("bob").Says("my priority", "no waiting jobs")
	s.As("bob").Says("priority 69", "7,200 for fair share", "NOT Your fair share")
	s.Says("priority 73", "has not told me")
	s.Says("priority 61", "only while a job waits")
	s.Expect("priority 999", question.NotFound, "no job 999")
	scene.Lab(t).Says("priority 70", "no priority while")
	scene.Lab(t).Says("priority 79", "number 1 of 1 in line for partition cpu")

	s.Hidden = facts.HiddenLimits
	s.Says("priority 69", "7,200")
	s.As("bob").Says("priority 69", "only to its owner", "NOT 7,200")
}

func TestAPartitionMayBeCalledPriority(t *testing.T) {
	s := scene.Limits(t, "carol").WithPartition("hopper", func(p *slurmstate.Partition) { p.Name = "priority" })
	s.Says("priority", "In partition priority")
	s.Says("my jobs in priority", "NOT fair share")
	s.Says("my priority", "fair share")
}

func TestOneTopicOfTheLimits(t *testing.T) {
	s := scene.Limits(t, "alice")
	s.Says("my limits gpus", "You can take 1 more GPU (", "4 of 12 GPUs left", "NOT CPUs", "NOT has QOS")
	s.Says("my limits gpus qos high", "You can take 1 more GPU (account physics, QOS high)")
	s.Says("my limits cpus", "You can take 14 more CPUs", "NOT GPU")
	s.Says("my limits memory", "No limit caps your RAM")
	s.As("dave").Says("my limits memory", "You can take 16G more RAM")
	s.As("carol").Says("my limits jobs", "You can start 1 more job", "Your own limit in account biology: 1 of 2", "NOT GPU")
	s.Says("my limits walltime", "A job can run for up to 1d", "With --qos=long a job can run for up to 14d", "By partition:", "NOT GPU")
	s.Says("my limits budget", "The budget of account biology has", "it is reset on 1 ", "by half in 14d", "No budget binds your jobs in account physics", "NOT CPUs")
	s.As("bob").Says("my limits budget", "No budget binds")
	for _, words := range []string{"my limits accounts", "my limits qos"} {
		s.Says(words, "You can use accounts physics, biology and QOS", "Partitions open to you", "NOT left")
	}
	s.Prints("my limits cpus account biology qos onegpu in gpu", "limits.value", "2 3000 1 12")
}

func TestWhatIsOpen(t *testing.T) {
	s := scene.Limits(t, "bob")
	s.Says("my limits", "Account physics (default)", "NOT short (default)", "NOT Partitions open")
	s.Prints("my priority", "shares.account", "physics physics")
	if first := s.Text(s.Ask("my priority").Result.Reply(0)); !strings.HasPrefix(strings.TrimLeft(first, "*"), "Your fair share in account physics is") {
		t.Error(first)
	}
	s.Edited(func(c *slurmstate.Contents) {
		c.Partitions = slices.Clone(c.Partitions)
		for i := range c.Partitions {
			c.Partitions[i].Default = c.Partitions[i].Name == "hopper"
		}
	}).As("carol").Says("my limits", "Partitions open to you", "The default, hopper, is not, so a job needs -p")
}
