package restjson_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/scontrol"
)

func TestAWaitingJobAsksWhatItWasSubmittedWith(t *testing.T) {
	type memory = slurmstate.Memory
	usual := memory{PerCPU: 1000}
	want := map[string]*slurmstate.Want{
		"-n 28":               {Tasks: 28, Memory: usual},
		"-N 1 -n 28":          {Nodes: 1, Tasks: 28, Memory: usual},
		"-N 2-4":              {Nodes: 4, Tasks: 2, Memory: usual}, // Slurm shows 4-4; a job needs no more nodes than it has tasks
		"-c 8":                {Nodes: 1, CPUs: 8, CPUsPerTask: 8, Memory: usual},
		"--mincpus=6 --mem=0": {Nodes: 1, CPUs: 6},

		"-N 2 --ntasks-per-node=4 -c 2 --mem=3G":         {Nodes: 2, TasksPerNode: 4, CPUs: 8, CPUsPerTask: 2, Memory: memory{PerNode: 3072}},
		"-p gpu -G 12 --cpus-per-gpu=2 --mem-per-gpu=2G": {TotalGPUs: 12, CPUsPerGPU: 2, Memory: memory{PerGPU: 2048}},
		"-p gpu -N 2 --gres=gpu:v100:2":                  {Nodes: 2, Tasks: 2, GPUs: 2, GPUType: "v100", Memory: usual},
		"-p gpu --gpus-per-task=2 -n 1":                  {Nodes: 1, GPUs: 2, Memory: usual},

		"-p gpu -n 3 --gpus-per-task=1":     nil,
		"-p gpu --gres=gpu:a100:1,gpu:t4:2": nil,
		"-p gpu --gres=shard:2":             nil,
		"-n 4 --hint=nomultithread":         nil,
		"--exclusive=user":                  nil,
	}
	text, err := scontrol.ReadJobs(open(t, "testdata/24.11-asks.txt.gz"), scontrol.JobOptions{})
	if err != nil {
		t.Fatal(err)
	}
	json := readWhole(t, open(t, "testdata/24.11-asks.json.gz"), slurmstate.NewSnapshot(slurmstate.Contents{}))
	for form, jobs := range map[string][]slurmstate.Job{"text": text.Jobs, "JSON": json.Jobs} {
		got := map[string]*slurmstate.Want{}
		for _, job := range jobs {
			if job.State.Waiting() {
				got[job.Name] = job.Asks
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", form, diff)
		}
	}
}
