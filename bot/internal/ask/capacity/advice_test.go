package capacity_test

import (
	"slices"
	"testing"
	"time"

	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

func TestWhatIsSuggestedUnderABudgetIsSure(t *testing.T) {
	for _, age := range []time.Duration{0, 5 * time.Minute, 20 * time.Minute, time.Hour} {
		s := withPolicy(scene.Limits(t, "alice"), func(p *slurmstate.Policy) { p.UsedAt = p.UsedAt.Add(-age) })
		st := s.Snapshot.Standing("alice")
		for gpus := 1; gpus <= 4; gpus++ {
			want := slurmstate.Want{Account: "biology", GPUs: gpus, Time: 48 * time.Hour}
			if gpus == 1 {
				want.QOS = "onegpu"
			}
			nearest := s.Snapshot.FitFor(st, want, s.Now()).Nearest
			if nearest == nil || !s.Snapshot.FitFor(st, *nearest, s.Now()).Fits.Value {
				t.Errorf("counts %s old, %d GPUs: suggests %+v", age, gpus, nearest)
			}
		}
	}
	scene.Limits(t, "alice").Says("fit 1 v100 2d account biology qos onegpu", "it could start now", "NOT might")
}

func TestOptionsBeforeAScriptAreJudged(t *testing.T) {
	s := scene.Limits(t, "alice")
	const fits = "sbatch --gres=gpu:v100:1 -p gpu -t 60 train.sh"
	s.Says(fits, "Yes:", "#SBATCH lines in train.sh could change that; paste the script", "NOT cannot judge")
	s.Prints(fits, "fits", "null")
	s.Prints(fits, "unjudged", `["train.sh"]`)
	s.Says("sbatch -c 24 -t 60 train.sh", "Not now: the hardware", "With account biology it could start now", "NOT might", "NOT cannot judge")
	s.Prints("sbatch -c 24 -t 60 train.sh", "fits", "null")
}

func TestPartitionLimitsAddTheAskersOwn(t *testing.T) {
	s := scene.Limits(t, "alice")
	s.Says("partitions limit", "For you, QOS normal allows a job at most 1d. With --qos=long a job can run for up to 14d.")
	s.Says("partitions limit cpu", "For you, QOS normal")
	s.Says("partitions limit short", "NOT For you")
	s.As("carol").Says("partitions limit", "NOT For you")
	s.InChannel = true
	s.Says("partitions limit", "NOT For you")
}

func TestFitSaysWhatTheAskerCannotKnow(t *testing.T) {
	s := scene.Limits(t, "carol")
	s.Says("fit -L comsol -t 60", "no license comsol", "The licenses here:", "matlab", "ansys")
	s.Edited(func(c *slurmstate.Contents) {
		c.Partitions = slices.Clone(c.Partitions)
		for i := range c.Partitions {
			c.Partitions[i].Default = c.Partitions[i].Name == "hopper"
		}
	}).Says("fit 1 cpu 1h", "Yes", "It needs -p", "hopper, does not take your jobs")
	billed := withPolicy(s, func(p *slurmstate.Policy) {
		p.QOS = slices.Clone(p.QOS)
		for i := range p.QOS {
			p.QOS[i].Limits = slurmstate.Figures{{Name: slurmstate.MaxTRESPerJob, TRES: slurmstate.TRESBilling}: 2}
		}
	})
	billed.Says("fit 4 cpus 1h", "2 billing units", "Billing units are")
	billed.Says("my limits", "Billing units are")
}
