package capacity_test

import (
	"testing"

	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

// With DefCpuPerGPU=6, Slurm 24.11 wanted 24 CPUs for each of these, and started them with 22 idle only under -c.
func TestTasksAloneLeaveTheCPUsToTheDefault(t *testing.T) {
	s := scene.Lab(t).WithPartition("gpu", func(p *slurmstate.Partition) { p.DefaultCPUsPerGPU = 6 })
	s = s.WithNode("junogpu002", func(n *slurmstate.Node) {
		n.AllocatedCPUs, n.GPUs = 2, []slurmstate.NodeGPUs{{Type: "v100", Total: 8, Used: slurmstate.Some(4)}}
	})
	for _, options := range []string{
		"-n 1 --gres=gpu:v100:4", "-N 1 -n 1 --gres=gpu:v100:4", "--ntasks-per-node=4 --gres=gpu:v100:4",
		"-N1 -n4 --gres=gpu:v100:4", "-N1 -n4 --gpus-per-task=v100:1",
	} {
		s.Says("fit -p gpu -t 60 "+options, "Not now", "needs 24 CPUs", "has 22 free", "The nearest that fits now")
		s.Says("fit #!/bin/bash\n#SBATCH -p gpu -t 60 "+options, "Not now")
		s.Says("fit -p gpu -t 60 -c 1 "+options, "Yes", "--cpus-per-task=1")
	}
	s.Says("fit -p gpu -N1 -n1 -w plain01 --gres=gpu:4 -t 60", "can never run", "24 CPUs", "has 16")
	s.Says("fit -p gpu -N1 -n2 --gres=gpu:v100:2 -t 60", "Yes", "NOT --cpus-per-task")
	s.Says("fit -p gpu -n14 --gres=gpu:v100:1 -t 60", "can never run", "without -c", "--cpus-per-task=1")
}

func TestOptionsAreToldToNameThePartition(t *testing.T) {
	s := scene.Lab(t)
	s.Says("fit --gres=gpu:1 -t 10", "Yes", "Add -p gpu", "default partition, cpu")
	s.Says("fit #!/bin/bash\n#SBATCH --gres=gpu:1", "Add -p gpu")
	for _, words := range []string{"fit -p gpu --gres=gpu:1 -t 10", "fit -c 1 -t 10", "fit 1 gpu", "fit --gres=gpu:9"} {
		s.Says(words, "NOT Add -p")
	}
}

func TestAllMemoryIsJudged(t *testing.T) {
	s := scene.Lab(t)
	s.Says("fit -p cpu -w c-0-02 --mem=0 -t 60", "Not now", "NOT cannot judge")
	s = s.WithNode("c-0-02", func(n *slurmstate.Node) { n.AllocatedCPUs, n.AllocatedMemory.Value = 0, 0 })
	s.Says("fit -p cpu --mem=0 -t 60", "Yes", "--mem=0", "NOT cannot judge")
}

func TestHiddenAndUnknownPartitionsGetOneTrueReply(t *testing.T) {
	const words = "fit -p secret --gres=gpu:1"
	unknown := scene.Lab(t)
	hidden := unknown.Edited(func(c *slurmstate.Contents) {
		c.Partitions = append(c.Partitions, slurmstate.Partition{Name: "secret", Hidden: true, Nodes: []string{"plain01"}})
	})
	hidden.Expect(words, question.NotFound, "I know no partition secret.")
	if got, want := hidden.Text(hidden.Ask(words).Reply), unknown.Text(unknown.Ask(words).Reply); got != want {
		t.Errorf("hidden:\n%s\nunknown:\n%s", got, want)
	}
}
