package capacity_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

// The figures in this file follow from the tables in testdata/limits/README.md.

func TestFitNamesTheLimitAndWhatWouldStart(t *testing.T) {
	s := scene.Limits(t, "alice")
	s.Says("fit 1 v100 2h", "Yes", "NOT limit")
	s.Says("fit 2 v100 2h", "Not now", "you can take only 1 more GPU", "QOS normal allows 4 GPUs for each user, and your job 61 holds 3 until",
		"Account physics allows 8 GPUs in all", "--gres=gpu:v100:1", "Waiting helps", "[Tell me when I can: watch 2 v100 2h]", "[My limits")
	for path, want := range map[string]string{
		"fits": "false", "hardware_free": "true", "sbatch_args": "[]", "account": "physics",
		"limit": `{"name":"MaxTRESPerUser","scope":"qos normal","tres":"gres/gpu","value":4,"used":3}`,
	} {
		s.Prints("fit 2 v100 2h", path, want)
	}
	s.Prints("fit 1 v100 2h", "limit", "null")
	s.Says("fit 24 cpus 1h", "only 14 more CPUs", "running jobs hold 82", "With account biology it could start now", "--account=biology")
	s.Says("fit 1 cpu 3d", "No:", "at most 1d, and this job needs 3d", "QOS long (up to 14d)", "--time=1-00:00:00", "Waiting will not help", "NOT Tell me")
	s.Prints("fit 1 cpu 3d", "limit", `{"name":"MaxWall","scope":"qos normal","tres":null,"value":1440,"used":null}`)
	s.Says("fit 1 v100 2d account biology qos onegpu", "budget of account biology", "of 50 GPU hours are spent", "this job needs 48", "refills")
	s.Says("fit 3 v100 30m in short", "No:", "QOS partshort of partition short allows a job at most 2 GPUs")
	s.Says("fit 99 v100", "can never run", "NOT QOS")
	s.As("dave").Says("fit --qos=high -t 5:00:00", "sbatch will refuse it")
	s.As("dave").Says("fit 32G 1h", "Account astro allows 64G RAM in all, and your job 65 holds 48G", "--mem=16G")
	s.As("dave").Says("fit 8 v100 1h qos high", "The hardware is not free either")
}

func TestFitNamesWhatElseStopsAJob(t *testing.T) {
	s := scene.Limits(t, "carol")
	s.Says("fit -A physics -c 2", "No:", "physics is not an account of carol", "The accounts of carol: biology")
	s.Says("fit --qos=high -c 2", "high is not a QOS that carol may use", "normal, onegpu")
	s.Says("fit 1 h100 1h in hopper", "No:", "only for account physics")
	s.Says("fit 4 h100 1h on hop01", "NOT hopper")
	s.Says("fit -L matlab:2 -t 60", "Not now", "needs 2 matlab licenses, and 1 is free", "Waiting helps")
	s.As("erin").Says("fit 1 cpu", "No:", "erin has no Slurm account", "--as LOGIN")
	s.As("alice").Says("fit 1 h100 1h in hopper", "Yes", "NOT only for")
}

func withPolicy(s scene.Scene, edit func(*slurmstate.Policy)) scene.Scene {
	return s.Edited(func(c *slurmstate.Contents) {
		c.Policy = new(*c.Policy)
		edit(c.Policy)
	})
}

func TestFitSpeaksOnlyOfHardwareWhereLimitsAreUnknown(t *testing.T) {
	s := scene.Limits(t, "alice")
	hidden := withPolicy(s.As("erin"), func(p *slurmstate.Policy) { p.Partial = true })
	for advice, s := range map[string]scene.Scene{
		"i am LOGIN": s.As(""), "Operator": hidden, "not read them yet": s.Edited(func(c *slurmstate.Contents) { c.Policy = nil }),
	} {
		s.Says("fit 2 v100 2h", "The hardware for 2 v100 2h is free in partition gpu\n", advice, "NOT Yes", "NOT no Slurm account")
		s.Prints("fit 2 v100 2h", "fits", "null")
		s.Prints("fit 2 v100 2h", "hardware_free", "true")
		s.Prints("fit 8 v100 2h", "fits", "false")
	}
	scene.Lab(t).Says("fit 1 h100 8h", "Yes", "NOT limit")
	old := withPolicy(s, func(p *slurmstate.Policy) {
		p.At, p.Failure = s.Now().Add(-3*time.Hour), errors.New("slurmdbd is down")
	})
	old.Says("fit 2 v100 2h", "QOS normal allows 4 GPUs", "as they were 3h ago")
	old.Says("fit 1 v100 2h", "Yes", "as they were 3h ago")
}

func TestFitKeepsAGroupsFiguresWhereSlurmDoes(t *testing.T) {
	s := scene.Limits(t, "alice")
	s.Hidden = facts.HiddenLimits
	s.Says("fit 24 cpus 1h", "running jobs hold 82", "your job 61 has 6", "NOT bob", "NOT dave", "NOT 62")
	s.Hidden |= facts.HiddenGroupUse
	s.Says("fit 24 cpus 1h", "Not now", "account physics", "keeps private", "NOT 96", "NOT 82", "NOT 14", "NOT at the latest")
	s.Prints("fit 24 cpus 1h", "limit", `{"name":"GrpTRES","scope":"account physics","tres":"cpu","value":null,"used":null}`)
}

func TestFreeSaysWhatTheAskerCanTake(t *testing.T) {
	s := scene.Limits(t, "alice")
	s.Says("free gpus", "30 of 38 GPUs are free now, but you can take only 1", "your job 61 holds 3", "[My limits")
	s.Prints("free gpus", "allowed.gpus", "1")
	s.Says("free t4", "but you can take only 1")
	s.As("bob").Says("free h100", "but you can take none", "allows 2 h100 for each user")
	s.As("carol").Says("free gpus", "but you can take none", "QOS onegpu")
	for _, stranger := range []string{"", "erin"} {
		s.As(stranger).Says("free gpus", "30 of 38 GPUs are free now\n", "NOT you")
	}
	s.InChannel = true
	s.Says("free gpus", "30 of 38 GPUs are free now\n", "NOT you")
}

func TestPartitionsThatBarTheAskerAreNotOffered(t *testing.T) {
	// Made up: only hopper reaches the h100, and partition cpu denies biology.
	s := scene.Limits(t, "carol").WithPartition("cpu", func(p *slurmstate.Partition) { p.DenyAccounts = []string{"biology"} })
	for _, name := range []string{"hop01", "hop02", "hop03"} {
		s = s.WithNode(name, func(n *slurmstate.Node) { n.Partitions = []string{"hopper"} }).WithPartition("gpu", func(p *slurmstate.Partition) {
			p.Nodes = slices.DeleteFunc(slices.Clone(p.Nodes), func(node string) bool { return node == name })
		})
	}
	s.Says("free gpus", "10 of them not for you", "Left out: partition hopper", "NOT hop0", "NOT hop[")
	s.Says("free h100", "but not for you")
	s.Says("free cpus", "not for you", "NOT c-0-", "junogpu001")
	s.Says("partitions", "cpu is not for you", "hopper is not for you: only for account physics", "NOT gpu is")
	s.Prints("partitions", "partitions.may_use", "false true true false")
	s.Says("fit 2 cpus 1h", "Yes", "NOT partition cpu", "NOT partition=cpu")
	s.Says("fit 1 h100 1h", "No:", "NOT sbatch --partition=hopper", "NOT does fit")
	s.As("alice").Says("free h100", "hop01", "NOT not for", "NOT only for")
	s.As("alice").Says("fit 1 h100 1h", "Yes", "--partition=hopper")
	s.As("").Says("free h100", "10 of them not for everyone", "only for account physics")
}
