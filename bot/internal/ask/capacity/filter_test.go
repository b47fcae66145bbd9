package capacity_test

import (
	"slices"
	"testing"
	"time"

	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

// The counts are those of scripts/README.md.

func withFeature(s scene.Scene, node, feature string) scene.Scene {
	return s.WithNode(node, func(n *slurmstate.Node) { n.Features = append(slices.Clone(n.Features), feature) })
}

func TestFreeGPUsWithAlternativesAndExceptions(t *testing.T) {
	s := scene.Lab(t)
	for words, nodes := range map[string]string{
		"free gpus a100 or h100":                  "hop01 mixed01 share01",
		"free t4, v100s or h100 in gpu":           "hop01 junogpu002 mixed01",
		"free gpus except v100, t4":               "hop01 mixed01 share01",
		"free gpus except hop01 and mixed01":      "junogpu002 share01",
		"free gpus except hop[01,03], the a100s":  "junogpu002 mixed01",
		"free gpus except gpu":                    "junogpu002 mixed01", // they are in short too
		"free gpus except in partition gpu":       "junogpu002 mixed01",
		"free gpus except a100 with 40gb in gpu":  "hop01",
		"free gpus at least 16G vram except h100": "junogpu002 mixed01 share01",
	} {
		s.Prints(words, "nodes.name", nodes)
	}
	s.Says("free gpus except v100, t4", "5 of 20 GPUs (except v100, t4) are free now", "a100 2/4, h100 3/12, untyped 0/4")
	s.Says("free gpus except short", "9 of 38", "Nodes of partition short count where another partition has them too.")
	s.Says("free a100 or h200", "2 of 4 a100 or h200 GPUs", "There are no h200 GPUs.")
	withFeature(s, "hop01", "old").Prints("free gpus except old", "nodes.name", "junogpu002 mixed01 share01")
	withFeature(s, "plain01", "v100").Prints("free gpus except v100", "gpus.type", "a100 h100 t4")
	withFeature(s, "plain01", "a40").Prints("free a40 or t4", "gpus.total", "4 2")
	s.Prints("stranded gpus except v100", "nodes.name", "plain01")
	for words, named := range map[string]string{
		"free gpus except v10": "v10", "fit 1 gpu except hop[01-09]": "hop04", "free gpus except partition nope": "nope", "free b100 or b200": "b100",
	} {
		s.Expect(words, question.NotFound, named)
	}
}

func TestFreeGPUsByMemory(t *testing.T) {
	s := scene.Lab(t)
	s.Prints("free gpus", "gpus.memory_mib", "null null null 16384 null")
	s.Says("gpus with 80gb", "3 of 12 GPUs with at least 80G of GPU memory", "unknown: a100 (40G to 80G, 2/4 free), untyped", "NOT v100")
	s.Says("free a100 80G vram", "I cannot tell whether there are a100 GPUs with at least 80G")
	s.Says("free v100 with 80gb", "There are no v100 GPUs with at least 80G", "v100 unknown (16G to 32G)")
	s.Says("free gpus t4 vram", "GPU memory: t4 16G")

	mixed := withFeature(withFeature(s, "share01", "vram80"), "mixed01", "a100_40gb")
	mixed.Says("free gpus a100 vram", "GPU memory: a100 40G, a100 80G")
	mixed.Prints("free a100", "gpus.memory_mib", "null")
	mixed.Prints("free a100 80G vram", "gpus.memory_mib", "81920")
	mixed.Says("fit 1 a100 80gb", "Yes:", "--gres=gpu:a100:1 --constraint=vram80")
	withFeature(s, "mixed01", "a100_40gb").Says("fit 1 a100 80gb", "I cannot tell", "--gres=gpu:a100:1 --exclude=mixed01")

	told := s.Edited(func(c *slurmstate.Contents) { c.Site.GPUMemory = map[string]slurmstate.MiB{"a100": 80 << 10} })
	told.Prints("gpus with 80gb", "gpus.free", "2 3")
}

func TestFitChoosesAmongGPUs(t *testing.T) {
	s := scene.Lab(t)
	for words, args := range map[string]string{
		"fit 1 gpu 40G vram":                    `["--partition=gpu","--gres=gpu:a100:1"]`,
		"fit 80G gpu memory":                    `["--partition=gpu","--gres=gpu:h100:1"]`,
		"fit 2 gpus except v100 for 8h":         `["--partition=gpu","--gres=gpu:h100:2","--time=8:00:00"]`,
		"fit 3 gpus except hop01":               `["--partition=gpu","--gres=gpu:3","--exclude=hop01"]`,
		"fit 3 gpus except gpu":                 `["--partition=short","--gres=gpu:3"]`,
		"fit 2 a100 or 2 h100":                  `["--partition=gpu","--gres=gpu:h100:2"]`,
		"fit 2 80gb gpus":                       `["--partition=gpu","--gres=gpu:h100:2"]`,
		"fit 1 gpu with 80gb 200G":              `["--partition=gpu","--gres=gpu:h100:1","--mem=200G"]`,
		"fit 1 gpu ram 100gb vram 40G":          `["--partition=gpu","--gres=gpu:a100:1","--mem=100G"]`,
		"fit 1 t4 80gb ram":                     `["--partition=gpu","--gres=gpu:t4:1","--mem=80G"]`,
		"fit 1 h100 500gb":                      `["--partition=gpu","--gres=gpu:h100:1","--mem=500G"]`,
		"fit 4 gpus 40G vram any nodes":         `["--partition=gpu","--gpus=4","--exclude=junogpu[001-002],mixed01,plain01"]`,
		"fit 6 gpus any nodes":                  `["--partition=gpu","--gpus=6"]`,
		"fit 6 gpus 12 cpus any nodes":          `["--partition=gpu","--ntasks=12","--gpus=6","--cpus-per-task=1"]`,
		"fit 6 gpus 76 cpus across 2 nodes":     `["--partition=gpu","--nodes=2","--ntasks=76","--gpus=6","--cpus-per-task=1"]`,
		"fit 4 gpus 84 cpus across 2 nodes":     `["--partition=gpu","--nodes=2","--ntasks=84","--gpus=4","--cpus-per-task=1"]`,
		"fit 128 cpus any nodes":                `["--partition=gpu","--ntasks=128"]`,
		"fit 96 cpus across 4 nodes":            `["--partition=gpu","--nodes=4","--ntasks=96"]`,
		"fit 2 nodes 6 gpus total 8G":           `["--partition=gpu","--nodes=2","--gpus=6","--mem=8G"]`,
		"fit 3 gpus per node across 2 nodes":    `["--partition=gpu","--nodes=2","--gres=gpu:3"]`,
		"fit 2 gpus with 80gb each on any node": `["--partition=gpu","--gres=gpu:h100:2"]`,
	} {
		s.Prints(words, "sbatch_args", args)
	}
	s.Prints("fit 1 a100 80G vram", "fits", "null")
	s.Prints("fit 1 a100 80G vram", "doubts.cause", "gpu_memory")
	s.Prints("fit 6 gpus 76 cpus across 2 nodes", "fits", "true")
	s.Prints("fit 4 gpus 84 cpus across 2 nodes", "doubts.cause", "packing") // Slurm 24.11 left it waiting, and started 86
	s.Prints("fit 5 gpus 86 cpus across 2 nodes", "fits", "false")
	s.Prints("fit 12 gpus 88 cpus across 2 nodes", "never", "false") // it started on the idle cluster
	s.Prints("fit 1 v100 80G vram", "fits", "false")
	s.Says("fit 1 t4 80gb", "No: 1 t4 with 80G of GPU memory", "GPU memory: t4 16G", "[I meant RAM: fit 1 t4 80G]")
	s.Says("fit 1 gpu 100G vram", "Not now", "Only GPUs of unknown memory could ever serve it", "NOT Tell me when")
	s.Says("fit 1 t4 80G vram", "No:", "NOT I meant RAM")
	s.Says("fit 1 t4 16G", "Yes: 1 t4 16G RAM fits now in partition gpu")
	s.Says("fit 2 nodes 6 gpus total 8G", "6 gpus across 2 nodes 8G RAM per node")
	s.Expect("fit 2 h20s", question.NotFound, "no h20s GPUs")
}

func TestFitSaysWhatIsInTheWay(t *testing.T) {
	s := scene.Lab(t)
	s.Says("fit 6 gpus", "does not fit on one node", "Spread over 2 nodes, it could start now: sbatch --partition=gpu --gpus=6")
	s.Says("fit 10 gpus", "NOT Spread")
	s.Says("fit 6 gpus on one node", "NOT Spread")
	s.Says("fit 4 v100", "junogpu001 has 4 idle v100, but job 61 (alice) holds all its CPUs.")
	s.Says("fit 1 gpu -w plain01", "plain01 has 3 idle GPUs, but job 66 (bob) holds all its RAM.")

	// Job 68 has hop01's fourth GPU for six hours.
	planned := s.WithJob(70, func(j *slurmstate.Job) {
		j.Reason, j.Partition, j.PlannedNodes, j.Started = "Resources", "gpu", "hop01", s.Now().Add(6*time.Hour)
	})
	planned.Says("fit 1 h100 12h", "job 70 (carol) takes them at", "NOT freed")
	planned.Prints("fit 1 h100 12h", "freed_by", "null")
	planned.Says("fit 4 h100 1h", "but Slurm plans to give it to a waiting job")
}

func TestTheFigureThatWasAskedComesFirst(t *testing.T) {
	s := scene.Lab(t)
	s.Says("partitions limit", "Time limits by partition: cpu 7d, gpu 2d, short 1h")
	s.Says("limits short", "Time limit of partition short: 1h")
	s.Says("free memory in cpu", "of RAM in partition cpu is free now; the most on one node is 91")
	s.Says("free gpus", "Free/total: a100 2/4, h100 3/12, t4 1/2, v100 3/16, untyped 0/4", "The most on one node: 3")
}

func BenchmarkFilteredQuestions(b *testing.B) {
	s := unevenCluster(scene.Scene{TB: b, Snapshot: fixture.Large(5000, 50000)})
	for _, words := range []string{"free gpus with 80gb except gh0501", "fit 9 gpus 80G vram", "fit 8 gpus except a100", "fit 900 gpus 20000 cpus across 200 nodes"} {
		b.Run(words, func(b *testing.B) {
			s.Ask(words)
			for b.Loop() {
				s.Ask(words)
			}
		})
	}
}

func TestMoreGPUsThanANodeHasMayBeSpread(t *testing.T) {
	scene.Lab(t).Says("fit 8 h100", "can never run on one node", "[On any nodes: fit --gpus=h100:8]")
}
