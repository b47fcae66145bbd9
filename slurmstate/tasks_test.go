package slurmstate

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// twoV100Nodes is the lab's junogpu001 and junogpu002, idle, under DefCpuPerGPU=3.
func twoV100Nodes(version string) *testSite {
	s := newTestSite()
	s.addNode("n2")
	s.Settings.Version, s.Partitions[0].DefaultCPUsPerGPU = version, 3
	for i := range s.Nodes {
		n := &s.Nodes[i]
		n.CoresPerSocket, n.ThreadsPerCore, n.CPUs, n.UsableCPUs, n.GPUs[0].Total = 12, 1, 24, 24, 8
	}
	return s
}

// Slurm 22.05 started all of these. 24.11 and 26.05 refused those that are marked false.
func TestTasksGetOnlyTheCPUsOfTheirGPUs(t *testing.T) {
	for options, c := range map[string]struct {
		want   Want
		starts bool
	}{
		"-N1 -n8 --gres=gpu:2":                 {Want{Nodes: 1, Tasks: 8, GPUs: 2}, true},
		"-N2 --ntasks-per-node=8 --gres=gpu:2": {Want{Nodes: 2, TasksPerNode: 8, GPUs: 2}, true},
		"-n8 --gres=gpu:2":                     {Want{Tasks: 8, GPUs: 2}, true},
		"-n8 --gres=gpu:2 -x n2":               {Want{Tasks: 8, GPUs: 2, ExcludedNodes: []string{"n2"}}, false},
		"-n14 --gres=gpu:2":                    {Want{Tasks: 14, GPUs: 2}, false},
		"-N2 -n14 --gres=gpu:2":                {Want{Nodes: 2, Tasks: 14, GPUs: 2}, false},
		"-n14 --gres=gpu:2 --cpus-per-gpu=3":   {Want{Tasks: 14, GPUs: 2, CPUsPerGPU: 3}, false},
		"-n14 --gres=gpu:2 --exclusive":        {Want{Tasks: 14, GPUs: 2, Exclusive: true}, false},
		"-n2 --gres=gpu:2 --exclusive":         {Want{Tasks: 2, GPUs: 2, Exclusive: true}, true},
		"-n8 --gpus=1":                         {Want{Tasks: 8, TotalGPUs: 1}, false},
		"-n8 --gpus=2":                         {Want{Tasks: 8, TotalGPUs: 2}, true},
		"-n20 --gpus=2":                        {Want{Tasks: 20, TotalGPUs: 2}, false},
		"-N2 -n8 --gpus=2":                     {Want{Nodes: 2, Tasks: 8, TotalGPUs: 2}, false},
	} {
		for version, starts := range map[string]bool{"22.05.8": true, "24.11.5": c.starts, "26.05.1": c.starts} {
			if got := twoV100Nodes(version).snapshot().Fits(c.want, surveyTime); got != Some(starts) {
				t.Errorf("%s on %s: got %v, want %t", options, version, got, starts)
			}
		}
	}
}

func TestNearestKeepsTasksWithTheirGPUs(t *testing.T) {
	s := twoV100Nodes("24.11.5")
	s.run(0, 1, 1, 5, time.Hour)
	s.run(1, 1, 1, 5, time.Hour)
	for _, c := range []struct{ want, nearest Want }{
		{Want{TasksPerNode: 4, GPUs: 4}, Want{TasksPerNode: 3, GPUs: 3}},
		{Want{TasksPerNode: 2, GPUs: 4, CPUs: 8}, Want{GPUs: 2, CPUs: 4}},
		{Want{Tasks: 14, GPUs: 2}, Want{Tasks: 14, GPUs: 2, CPUsPerTask: 1}},
	} {
		if diff := cmp.Diff(&c.nearest, s.snapshot().Fit(c.want, surveyTime).Nearest); diff != "" {
			t.Errorf("%+v (-want +got):\n%s", c.want, diff)
		}
	}
}

func TestAllOfANodesMemory(t *testing.T) {
	largerNode := func(s *testSite) { s.addNode("n2").Memory = 1000000 }
	for name, c := range map[string]struct {
		build func(*testSite)
		lack  Lack
	}{
		"an idle node":                    {nil, LacksNothing},
		"100 MiB in use":                  {func(s *testSite) { s.run(0, 2, 100, 0, time.Hour) }, LacksMemory},
		"only the smaller node is idle":   {func(s *testSite) { largerNode(s); s.run(1, 2, 100, 0, time.Hour) }, LacksNothing},
		"within MaxMemPerNode":            {func(s *testSite) { s.Partitions[0].MaxMemory.PerNode = 900000 }, LacksNothing},
		"another node over MaxMemPerNode": {func(s *testSite) { largerNode(s); s.Partitions[0].MaxMemory.PerNode = 300000 }, OverMaxMemory},
		"CPUs for the largest node":       {func(s *testSite) { largerNode(s); s.Partitions[0].MaxMemory.PerCPU = 20000 }, LacksCPUs},
		"DefMemPerGPU is more than it":    {func(s *testSite) { s.Partitions[0].DefaultMemory.PerGPU = 70000 }, LacksMemory},
	} {
		v := builtSite(c.build).Fit(Want{AllMemory: true, GPUs: 1}, surveyTime)
		if v.Shortage.Lack != c.lack || v.Fits != Some(c.lack == LacksNothing) {
			t.Errorf("%s: got %+v, want lack %d", name, v, c.lack)
		}
	}
}

// Slurm 24.11 and 26.05 did this on two sockets with four GPUs, under MaxCPUsPerSocket=9.
func TestAWholeNodeMayAskOnlyForWhatItsSocketsAllow(t *testing.T) {
	s := builtSite(func(s *testSite) {
		n := &s.Nodes[0]
		n.CoresPerSocket, n.ThreadsPerCore, n.CPUs, n.UsableCPUs = 32, 1, 64, 64
		s.Partitions[0].MaxCPUsPerSocket = 9
	})
	for _, c := range []struct {
		want   Want
		starts bool
	}{
		{Want{CPUs: 18}, true}, {Want{CPUs: 19}, false}, {Want{TasksPerNode: 19}, false}, {Want{Tasks: 40}, false},
		{Want{GPUs: 1, CPUsPerGPU: 4}, true}, {Want{GPUs: 1, CPUsPerGPU: 6}, false},
	} {
		if c.want.Exclusive = true; s.Fits(c.want, surveyTime) != Some(c.starts) {
			t.Errorf("%+v: want %t", c.want, c.starts)
		}
	}
}
