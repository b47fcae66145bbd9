package bot_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"slurmbot/bot/internal/ask/capacity"
	"slurmbot/bot/internal/ask/jobs"
	"slurmbot/bot/internal/ask/nodes"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// These tests hold words that are easily taken for another question, with no sign of it in the reply.

func expectReadings(t *testing.T, known grammar.Vocabulary, readings map[string]question.Request) {
	t.Helper()
	for text, wanted := range readings {
		if request, err := questions.Parse(text, known); err != nil || !cmp.Equal(wanted, request.Request, asRead) {
			t.Errorf("%q: %v\n got %T%+[3]v\nwant %T%+[4]v", text, err, request.Request, wanted)
		}
	}
}

func expectRequests(t *testing.T, requests map[string]want) {
	t.Helper()
	for text, wanted := range requests {
		fit := capacity.Fit{Want: wanted}
		expectReadings(t, vocabulary(), map[string]question.Request{text: fit, "fit " + grammar.FitWords(wanted): fit})
	}
}

func TestPastedCommandsAreReadAsSbatchReadsThem(t *testing.T) {
	const script = "```bash\n#!/bin/bash -l\n# for 2 days on 8 gpus\n#SBATCH -c 4   # 8 is too many\n##SBATCH --gres=gpu:4\n" +
		"# SBATCH -N 9\n#SBATCH --mem=16G\n\nmodule load cuda\nsrun -n 500 ./a.out\n```"
	expectRequests(t, map[string]want{
		script: {CPUs: 4, Memory: perNode(16)},
		"#SBATCH -c 4 # 2 gpus #SBATCH --mem=16G srun -n 500 a.out": {CPUs: 4, Memory: perNode(16)},
		"srun -p gpu --gres=gpu:1 --pty /bin/bash -l":               {GPUs: 1, Partition: "gpu"},
		"srun -c 4 python train.py -n 500":                          {CPUs: 4},
		"will sbatch -c 4 fit in short?":                            {CPUs: 4, Partition: "short"},
		`sbatch -J"4 gpus" -c 2`:                                    {CPUs: 2},
		"fit --mem 16 GB -t 2 days":                                 {Memory: perNode(16), Time: 2 * day},
		"sbatch -c 2 --gres=gpu:0 --time=00:00:00":                  {CPUs: 2, Time: slurmstate.Unlimited},
		"sbatch -c 2 --gres=gpu:a100:2 --gres=none":                 {CPUs: 2},
		"sbatch -N 2-4 --gres=gpu:1":                                {Nodes: 2, GPUs: 1},
		"sbatch -n 1":                                               {CPUs: 1},
		"sbatch -N2 -n1 --gres=gpu:1":                               {Nodes: 1, GPUs: 1},
		"sbatch -N1 -n4 --gpus-per-task=1":                          {Nodes: 1, GPUs: 4, TasksPerNode: 4},
		"fit 4 gpus --ntasks-per-node=4 --cpus-per-task=1":          {GPUs: 4, CPUs: 4, TasksPerNode: 4},
		"sbatch --mem=4G --mem=0G":                                  {AllMemory: true},
		"sbatch --mem=0 --mem=4G":                                   {Memory: perNode(4)},
		"sbatch -N 2-4 -n 150":                                      {Tasks: 150, Unjudged: []string{"--nodes=2-4"}},
		"sbatch --gpus=2 --gpus-per-task=1":                         {TotalGPUs: 2, Unjudged: []string{"--gpus-per-task=1"}},
	})
	expectReadings(t, vocabulary(), map[string]question.Request{
		"fit --gres=gpu:1 run.sh -n 500 -t 3":           capacity.Fit{Want: want{GPUs: 1, Unjudged: []string{"run.sh"}}},
		"sbatch --gres=gpu:1 train.py --epochs 10":      capacity.Fit{Want: want{GPUs: 1, Unjudged: []string{"train.py"}}},
		"sbatch --gres=gpu:a100:1 --gpus-per-node=t4:2": capacity.Fit{Want: want{GPUs: 1, GPUType: "a100", Unjudged: []string{"--gpus-per-node=t4:2"}}},
	})
}

func TestAmountsKeepWhatTheyAreFor(t *testing.T) {
	expectRequests(t, map[string]want{
		"fit 4 gpus 8 cpus per gpu":          {GPUs: 4, CPUsPerGPU: 8},
		"fit 2 gpus, 16G of ram per gpu":     {GPUs: 2, Memory: slurmstate.Memory{PerGPU: 16384}},
		"fit 4 cpus with 4G for each core":   {CPUs: 4, Memory: slurmstate.Memory{PerCPU: 4096}},
		"fit 4 tasks 8 cpus per task":        {Tasks: 4, CPUsPerTask: 8},
		"fit 2 nodes 4 tasks per node":       {Nodes: 2, TasksPerNode: 4},
		"fit 2 nodes, 4 gpus on each node":   {Nodes: 2, GPUs: 4},
		"fit 2 h100 nodes with 8 cpus each":  {Nodes: 2, GPUs: 1, GPUType: "h100", CPUs: 8},
		"fit 2 h100 gpu nodes":               {Nodes: 2, GPUs: 1, GPUType: "h100"},
		"fit 2 cpu nodes":                    {Nodes: 2, Partition: "cpu"},
		"fit 1 task 8 cpus":                  {Tasks: 1, CPUs: 8},
		"fit a 4 gpu node":                   {GPUs: 4},
		"fit 1 gpu .5h":                      {GPUs: 1, Time: 30 * time.Minute},
		"fit 2 a100 80GB":                    {GPUs: 2, GPUType: "a100_80gb"},
		"fit 2 a100 80GB ram":                {GPUs: 2, GPUType: "a100", Memory: perNode(80)},
		"fit 1 gpu gpu with a time limit 2h": {GPUs: 1, Partition: "gpu", Time: 2 * time.Hour},
	})
}

func TestLookalikesAreRefused(t *testing.T) {
	for text, told := range map[string]string{
		"fit 4 gpus with 8 cpus each":           "Each of what",
		"fit 4 tasks 1 gpu per task":            "sbatch option",
		"fit 1 gpu for half an hour":            "half",
		"can I get a gpu in 2 hours":            "start now",
		"fit 1 gpu by 17:00":                    "start now",
		"fit 1 gpu today":                       "start now",
		"fit 2-4 gpus":                          "range",
		"sbatch -n 2-4":                         "--ntasks",
		"sbatch --mem=4G --mem-per-cpu=2G":      "only one",
		"sbatch -G 1 -c 4 --cpus-per-gpu=2":     "not both",
		"sbatch -c 2 : -c 4":                    "heterogeneous",
		"#SBATCH -c 2\n#SBATCH hetjob\n#SBATCH": "heterogeneous",
		"squeue -u bob":                         "options of squeue",
		"jobs" + strings.Repeat(" z", 900):      "60 words",
		"fit titan":                             "titan",
		"my jobs bob":                           "bob",
		"my last job":                           "in the queue",
		"nodes without gpus":                    "without",
	} {
		if request, err := questions.Parse(text, vocabulary()); err == nil || !strings.Contains(err.Error(), told) {
			t.Errorf("%q: got %T%+[2]v and error %v; want an error with %q", text, request.Request, err, told)
		}
	}
}

func TestTheUsualPartitionsAreWrittenBare(t *testing.T) {
	if words := grammar.FitWords(want{GPUs: 2, Partition: "gpu"}); words != "2 gpus in gpu" {
		t.Errorf("the request is written as %s", words)
	}
}

func TestNamesThatAreAlsoWords(t *testing.T) {
	awkward := slurmstate.NewSnapshot(slurmstate.Contents{ // made up
		Nodes: []slurmstate.Node{{Name: "down", GPUs: []slurmstate.NodeGPUs{{Type: "A100", Total: 4}}}}, HasPartitions: true,
		Partitions: []slurmstate.Partition{{Name: "a"}, {Name: "all"}, {Name: "top"}, {Name: "a100"}, {Name: "gpu"}},
		Queue:      slurmstate.NewQueue(slurmstate.QueueContents{Jobs: []slurmstate.Job{{User: "ram", Account: "physics"}}}),
	})
	expectReadings(t, grammar.Vocabulary{{Name: "lab", Snapshot: awkward}}, map[string]question.Request{
		"free gpus in a":        capacity.FreeGPUs{Partition: "a"},
		"is there a free gpu":   capacity.FreeGPUs{},
		"show all free gpus":    capacity.FreeGPUs{},
		"all jobs":              jobs.Jobs{},
		"all partitions":        capacity.Partitions{},
		"queue all":             jobs.Jobs{Partition: "all"},
		"queue top":             jobs.Jobs{Partition: "top"},
		"queue fall":            jobs.Jobs{Partition: "fall"},
		"fit 2 a100":            capacity.Fit{Want: want{GPUs: 2, GPUType: "a100"}},
		"free a100":             capacity.FreeGPUs{GPUType: "a100"},
		"free gpus in a100":     capacity.FreeGPUs{Partition: "a100"},
		"queue a100":            jobs.Jobs{Partition: "a100"},
		"node down":             nodes.Node{Names: []string{"down"}},
		"jobs ram":              jobs.Jobs{User: "ram"},
		"jobs will":             jobs.Jobs{User: "will"},
		"jobs thanos":           jobs.Jobs{User: "thanos"},
		"jobs physics":          jobs.Jobs{Account: "physics"},
		"job 76_*":              jobs.Job{Job: id("76")},
		"nodes in use":          nodesBy(nodes.Filter{States: []slurmstate.NodeFlag{slurmstate.NodeMixed, slurmstate.NodeAllocated}}),
		"gpus in use":           jobs.Top{By: facts.ByUser},
		"gpu time limit":        capacity.Partitions{Name: "gpu", Limits: true},
		"is slurm down?":        capacity.Status{},
		"was 73 cancelled?":     jobs.Job{Job: id("73")},
		"time left on 61":       jobs.Job{Job: id("61"), Fact: jobs.End},
		"scontrol show job 61":  jobs.Job{Job: id("61")},
		"which nodes in drain?": nodesBy(nodes.Filter{States: []slurmstate.NodeFlag{slurmstate.NodeDrain}}),
	})
}

func TestAGPUTypeIsNeverATime(t *testing.T) {
	expectRequests(t, map[string]want{
		"can i get 2 h100s right now": {GPUs: 2, GPUType: "h100"},
		"fit 4 H100s for 2 h":         {GPUs: 4, GPUType: "h100", Time: 2 * time.Hour},
		"fit 2h100s":                  {GPUs: 2, GPUType: "h100"},
		"fit 2 h200s":                 {GPUs: 2, GPUType: "h200s"}, // which the cluster lacks, as the answer says
		"fit 1 m60s":                  {GPUs: 1, GPUType: "m60s"},
	})
}
