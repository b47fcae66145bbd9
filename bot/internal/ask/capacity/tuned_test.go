package capacity_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

// tuned is the lab that testdata/tuned/README.md describes. It set no limit, and its capture has no accounts.
func tuned(t *testing.T) scene.Scene {
	return scene.Scene{TB: t, Snapshot: fixture.Tuned(t)}.Edited(func(c *slurmstate.Contents) {
		c.Settings = new(*c.Settings)
		c.Settings.Enforce = nil
	})
}

func TestFitSaysWhatSlurmDidOnTheTunedLab(t *testing.T) {
	trials, err := os.ReadFile(filepath.Join(fixture.TunedDir(), "trials.txt"))
	if err != nil {
		t.Fatal(err)
	}
	verdicts := map[string]string{"RUNNING": "true", "CONFIGURING": "true", "PENDING": "false", "REJECT": "false"}
	doubted := map[string]string{"-p bysocket -c 33 --mem-per-cpu=16000": "sockets", "-p yes -c 30": "shared_cores"}
	s := tuned(t)
	for _, s.Private = range []bool{false, true} {
		for line := range strings.Lines(string(trials)) {
			outcome, options, _ := strings.Cut(strings.TrimSpace(line), " ")
			if doubt := doubted[options]; doubt != "" {
				s.Prints("fit -t 60 "+options, "doubts.cause", doubt)
			} else {
				s.Prints("fit -t 60 "+options, "fits", verdicts[outcome])
			}
		}
	}
}

func TestFreeAgreesWithFitOnTheTunedLab(t *testing.T) {
	s := tuned(t)
	s.Says("node hop01", "1 of 4 h100 free (1 used, 2 reserved)")
	s.Says("free h100", "9 of 12", "2 more are idle but out of reach: 2 reserved")
	s.Says("free gpus in force", "3 of 4")
	s.Says("free v100", "16 of 16")
	s.Says("free cpus in short", "8 of 80") // those of junogpu002 that are not kept; mixed01 has a job that shares
	s.Says("free l4", "7 of 8", "the node boots first", "NOT not responding")
	s.Says("node cl1", "booting", "NOT not responding")
}

func TestCloudNodesAreAProblemOnlyWhenStuck(t *testing.T) {
	s := tuned(t)
	s.Says("problems in cloud", "No problems")
	stuck := s.WithNode("cl2", func(n *slurmstate.Node) {
		n.State = slurmstate.NodeState{"IDLE", "CLOUD", "POWERED_DOWN", "NOT_RESPONDING"}
	})
	stuck.Says("problems in cloud", "cl2: not responding")
	stuck.Says("status", "1 out of service")
	stuck.Prints("fit 4 l4", "fits", "false")
}

func TestDoubtsAreNamed(t *testing.T) {
	s := tuned(t)
	s.Says("fit 1 cpu on c-0-03", "I cannot tell whether", "MCS label")
	s.Says("fit 1 gpu in alloc", "The hardware for", "AllocNodes", "not for QOS onegpu", "NOT Yes")
	s.Prints("fit 1 gpu in topo", "doubts.cause", "topology")
	s.Prints("fit 1 a100 on share01", "doubts", "[]")

	hidden := scene.Lab(t).Edited(func(c *slurmstate.Contents) { c.ReservationsHidden = true })
	hidden.Says("fit 2 h100 24h", "The hardware for 2 h100 1d is free", "reservations that are hidden", "sbatch", "NOT Yes")
	hidden.Prints("fit 2 h100 24h", "fits", "null")
	hidden.Says("fit 4 h100", "Not now", "The nearest for which the hardware is free")

	overREST := scene.Lab(t).Edited(func(c *slurmstate.Contents) {
		c.Partitions = append(c.Partitions, slurmstate.Partition{Name: "long", Nodes: []string{"mixed01"}})
		for i := range c.Partitions {
			c.Partitions[i].AccessUnknown = true
		}
	})
	for _, overREST.Private = range []bool{false, true} {
		overREST.Prints("fit 1 t4 10d", "doubts.cause", "partition_access")
		overREST.Prints("fit 1 t4 10d in long", "fits", "true")
		overREST.Prints("fit 1 t4 1d", "fits", "true")
	}
}

func TestTypesAsPeopleSpellThem(t *testing.T) {
	s := scene.Lab(t)
	for node, gpuType := range map[string]string{"hop01": "nvidia_geforce_rtx_2080_ti", "junogpu002": "RTX3090", "share01": "rtxa6000"} {
		s = s.WithNode(node, func(n *slurmstate.Node) {
			gpus := n.GPUs[0]
			gpus.Type, n.GPUs = gpuType, nil
			n.GPUs = append(n.GPUs, gpus)
		})
	}
	for words, free := range map[string]string{"2080ti": "3", "2080 ti": "3", "rtx 2080 ti": "3", "3090": "3", "rtx 3090": "3", "a6000": "1"} {
		s.Prints("free "+words, "gpus.free", free)
	}
	s.Says("fit 2 3090", "Yes", "--gres=gpu:RTX3090:2")
	s.Expect("free a10", question.NotFound, "no a10 GPUs")
}

func TestAModelThatIsOnlyAFeature(t *testing.T) {
	s := tuned(t)
	s.Prints("free rtx8000", "nodes.name", "plain01")
	s.Prints("free rtx8000", "gpus.free", "3")
	s.Says("fit 2 rtx8000", "Yes", "--gres=gpu:2 --constraint=rtx8000")
	s.Prints("fit 4 rtx8000s", "fits", "false")
	s.Says("fit 2 cpus feature spare", "--constraint=spare") // also a word for free
	s.Says("fit 2 cpus nvlink", "Yes", "NOT --gres")
}

func TestOtherGRESCountAsGPUsDo(t *testing.T) {
	s := tuned(t)
	s.Says("free dcu", "3 of 4 dcu are free", "c-0-04")
	s.Says("free npu", "2 of 2 npu are free")
	s.Says("fit 2 npus", "--gres=npu:2")
	s.Prints("nodes dcu", "nodes.name", "c-0-04")
	s.Says("fit 3 dcu", "Yes", "--gres=dcu:3")
	s.Says("fit --gres=npu:910b:2", "Yes", "--gres=npu:910b:2")
	s.Says("fit --gres=dcu:4", "Not now", "has 3 free", "will have freed it")
	s.Prints("fit --gres=dcu:1,gpu:1", "fits", "null")
	s.Prints("fit --gres=shard:1", "fits", "null")
}

func TestWhatOneAskerCountedDoesNotShowTheirJobsToTheNext(t *testing.T) {
	s := scene.Lab(t).WithNode("junogpu001", func(n *slurmstate.Node) { n.Features = []string{"volta"} })
	s.Private, s.Login = true, "alice"
	s.Says("stranded volta", "alice")
	s.Login = "bob"
	s.Says("stranded volta", "junogpu001", "NOT alice")
}
