package slurmstate

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestRequestsThatFit(t *testing.T) {
	for _, c := range []struct {
		name        string
		build       func(*testSite)
		want        Want
		args, nodes string
	}{
		{"all of a node", nil, Want{GPUs: 4, GPUType: "A100", CPUs: 16, Memory: Memory{PerNode: 64000}, Time: 36 * time.Hour},
			"--partition=main --gres=gpu:a100:4 --cpus-per-task=16 --mem=64000M --time=1-12:00:00", "n1"},
		{"the type as Slurm spells it", func(s *testSite) { s.Nodes[0].GPUs[0].Type = "nvidia_a100_80gb" }, Want{GPUs: 1, GPUType: "a100"},
			"--partition=main --gres=gpu:nvidia_a100_80gb:1", "n1"},
		{"any type mixes types", func(s *testSite) {
			s.Nodes[0].GPUs = append(s.Nodes[0].GPUs, NodeGPUs{Type: "t4", Total: 2, Used: Some(0)})
		},
			Want{GPUs: 6}, "--partition=main --gres=gpu:6", "n1"},
		{"beside MIG slices the type is named", func(s *testSite) { s.addNode("n2").GPUs[0].Type = "1g.10gb" }, Want{GPUs: 1},
			"--partition=main --gres=gpu:a100:1", "n1"},
		{"the last 1500 MiB, asked for", func(s *testSite) { s.run(0, 2, 62500, 0, time.Hour) }, Want{Memory: Memory{PerNode: 1500}},
			"--partition=main --mem=1500M", "n1"},
		{"-c overrides DefCpuPerGPU", func(s *testSite) { s.Partitions[0].DefaultCPUsPerGPU = 8 }, Want{GPUs: 4, CPUs: 2},
			"--partition=main --gres=gpu:4 --cpus-per-task=2", "n1"},
		{"before a reservation", func(s *testSite) { s.reserve(2 * time.Hour) }, Want{Time: time.Hour}, "--partition=main --time=1:00:00", "n1"},
		{"beside cores reserved ahead", func(s *testSite) { s.reserve(time.Hour, 0, 1) }, Want{CPUs: 12}, "--partition=main --cpus-per-task=12", "n1"},
		{"a higher tier passes a planned job", func(s *testSite) { s.plan(time.Hour); s.addPartition(Partition{Name: "top", PriorityTier: 5}) },
			Want{}, "--partition=top", "n1"},
		{"tasks spread", func(s *testSite) { s.addNode("n2"); s.run(0, 6, 1, 0, time.Hour) }, Want{Tasks: 26}, "--partition=main --ntasks=26", "n1 n2"},
		{"tasks stay tasks", nil, Want{CPUs: 8, TasksPerNode: 4}, "--partition=main --ntasks-per-node=4 --cpus-per-task=2", "n1"},
		{"no more nodes than tasks", nil, Want{Tasks: 1, Nodes: 3}, "--partition=main --nodes=1 --ntasks=1", "n1"},
		{"GPUs spread", func(s *testSite) { s.addNode("n2"); s.run(0, 2, 1, 1, time.Hour) }, Want{TotalGPUs: 7}, "--partition=main --gpus=7", "n1 n2"},
		{"a feature in another case", func(s *testSite) { s.addNode("n2").Features = []string{"NVLink"} }, Want{Features: []string{"nvlink"}},
			"--partition=main --constraint=NVLink", "n2"},
		{"one of two like nodes excluded", func(s *testSite) { s.addNode("n2") }, Want{ExcludedNodes: []string{"n1"}}, "--partition=main --exclude=n1", "n2"},
		{"one of two like nodes required", func(s *testSite) { s.addNode("n2") }, Want{RequiredNodes: []string{"n2"}}, "--partition=main --nodelist=n2", "n2"},
	} {
		t.Run(c.name, func(t *testing.T) {
			v := builtSite(c.build).Fit(c.want, surveyTime)
			if v.Fits != Some(true) || strings.Join(v.SbatchArgs, " ") != c.args || strings.Join(v.Nodes, " ") != c.nodes {
				t.Errorf("got %+v, want %s on %s", v, c.args, c.nodes)
			}
		})
	}
}

func TestRequestsThatDoNotFit(t *testing.T) {
	const never, unknown = -1, 0
	for _, c := range []struct {
		name    string
		build   func(*testSite)
		want    Want
		short   Shortage
		freedIn time.Duration
		nearest *Want
	}{
		{"GPUs come free one job at a time", func(s *testSite) {
			s.run(0, 2, 1, 1, 3*time.Hour)
			s.run(0, 2, 1, 1, time.Hour)
			s.run(0, 2, 1, 1, 2*time.Hour)
		}, Want{GPUs: 3}, Shortage{Lack: LacksGPUs, Need: 3, Have: 1}, 2 * time.Hour, &Want{GPUs: 1}},
		{"a job without a limit frees nothing", func(s *testSite) { s.run(0, 2, 1, 4, time.Hour).TimeLimit = Some(Unlimited) },
			Want{GPUs: 1}, Shortage{Lack: LacksGPUs, Need: 1}, unknown, nil},
		{"a job that has gone frees nothing twice", func(s *testSite) {
			s.run(0, 2, 1, 2, time.Hour)
			s.run(0, 2, 1, 2, 5*time.Hour)
			s.Nodes[0].GPUs[0].Used.Value = 2
		}, Want{GPUs: 4}, Shortage{Lack: LacksGPUs, Need: 4, Have: 2}, 5 * time.Hour, &Want{GPUs: 2}},
		{"shards hold a GPU until the last is gone", func(s *testSite) {
			s.Nodes[0].GPUs[0] = NodeGPUs{Type: "a100", Total: 1, Used: Some(1), Shared: 1}
			s.run(0, 2, 1, 0, time.Hour).Shares[0].GRES = []HeldGRES{{Name: "shard"}}
			s.run(0, 2, 1, 0, 2*time.Hour).Shares[0].GRES = []HeldGRES{{Name: "shard"}}
		}, Want{GPUs: 1}, Shortage{Lack: LacksGPUs, Need: 1}, 2 * time.Hour, nil},
		{"whole cores", func(s *testSite) { s.run(0, 14, 1, 0, time.Hour) }, Want{CPUs: 3}, Shortage{Lack: LacksCPUs, Need: 4, Have: 2}, time.Hour, &Want{CPUs: 2}},
		{"default memory for both threads", func(s *testSite) { s.run(0, 2, 62500, 0, time.Hour) }, Want{},
			Shortage{Lack: LacksMemory, Need: 2000, Have: 1500}, time.Hour, &Want{Memory: Memory{PerNode: 1500}}},
		{"DefCpuPerGPU", func(s *testSite) { s.Partitions[0].DefaultCPUsPerGPU = 8 }, Want{GPUs: 3},
			Shortage{Lack: LacksCPUs, Need: 24, Have: 16}, never, &Want{GPUs: 3, CPUs: 16}},
		{"MaxMemPerCPU adds CPUs", func(s *testSite) { s.Partitions[0].MaxMemory.PerCPU = 2000; s.run(0, 12, 1, 0, time.Hour) },
			Want{Memory: Memory{PerNode: 12000}}, Shortage{Lack: LacksCPUs, Need: 6, Have: 4}, time.Hour, nil},
		{"exclusive", func(s *testSite) { s.run(0, 2, 1, 0, time.Hour) }, Want{Exclusive: true},
			Shortage{Lack: LacksIdleNodes, Need: 1, InAll: true}, time.Hour, &Want{}},
		{"the second node comes later", func(s *testSite) {
			s.addNode("n2")
			s.run(0, 16, 1, 0, time.Hour)
			s.run(1, 12, 1, 0, 4*time.Hour)
		}, Want{Nodes: 2, CPUs: 8}, Shortage{Lack: LacksCPUs, Need: 8}, 4 * time.Hour, &Want{Nodes: 1, CPUs: 4}},
		{"two of three nodes", func(s *testSite) { s.addNode("n2"); s.addNode("n3"); s.run(0, 2, 1, 4, time.Hour) }, Want{Nodes: 3, GPUs: 4},
			Shortage{Lack: LacksGPUs, Need: 4, Suiting: 2}, time.Hour, &Want{Nodes: 2, GPUs: 4}},
		{"in 24.11 cores reserved ahead count against an empty partition", func(s *testSite) {
			s.Partitions[0].MaxCPUsPerNode, s.Settings.Version = 4, "24.11.5"
			s.reserve(time.Hour, 0, 1)
		}, Want{}, Shortage{Lack: LacksTime, Need: 2880, Have: 58}, unknown, &Want{Time: 45 * time.Minute}},
		{"MaxMemPerCPU keeps tasks on one node", func(s *testSite) {
			s.Partitions[0].MaxMemory.PerCPU, s.Settings.Version = 2000, "26.05.1"
			s.addNode("n2")
		}, Want{Tasks: 20, Memory: Memory{PerNode: 8000}}, Shortage{Lack: LacksCPUs, Need: 20, Have: 16}, never, nil},
		{"a whole node has memory for each of its GPUs", nil, Want{GPUs: 2, Exclusive: true, Memory: Memory{PerGPU: 32000}},
			Shortage{Lack: LacksMemory, Need: 128000, Have: 64000}, never, nil},
		{"whole sockets", func(s *testSite) {
			s.Settings.SelectParameters = []string{"CR_SOCKET_MEMORY"}
			s.run(0, 8, 1, 0, time.Hour)
		},
			Want{CPUs: 9}, Shortage{Lack: LacksCPUs, Need: 16, Have: 8}, time.Hour, &Want{CPUs: 8}},
		{"one task to a core", func(s *testSite) { s.Settings.SelectParameters = []string{"CR_CORE_MEMORY", "CR_ONE_TASK_PER_CORE"} },
			Want{Tasks: 9}, Shortage{Lack: LacksCPUs, Need: 9, Have: 8, InAll: true}, never, &Want{Tasks: 8}},
		{"over MaxMemPerNode", func(s *testSite) { s.Partitions[0].MaxMemory.PerNode = 2048 }, Want{Memory: Memory{PerNode: 4096}},
			Shortage{Lack: OverMaxMemory, Need: 4096, Have: 2048}, never, &Want{Memory: Memory{PerNode: 2048}}},
		{"under MinNodes", func(s *testSite) { s.addNode("n2"); s.Partitions[0].MinNodes = 2 }, Want{},
			Shortage{Lack: UnderMinNodes, Need: 1, Have: 2}, never, &Want{Nodes: 2}},
		{"tasks in all", func(s *testSite) {
			s.addNode("n2")
			s.run(0, 8, 1, 0, time.Hour)
			s.run(1, 8, 1, 0, 2*time.Hour)
		}, Want{Tasks: 24}, Shortage{Lack: LacksCPUs, Need: 24, Have: 16, InAll: true}, time.Hour, &Want{Tasks: 16}},
		{"into a reservation", func(s *testSite) { s.reserve(2 * time.Hour) }, Want{Time: 4 * time.Hour},
			Shortage{Lack: LacksTime, Need: 240, Have: 118}, unknown, &Want{Time: 105 * time.Minute}},
		{"no limit runs into a planned job", func(s *testSite) { s.plan(2 * time.Hour) }, Want{},
			Shortage{Lack: LacksTime, Need: 2880, Have: 118}, unknown, &Want{Time: 105 * time.Minute}},
		{"drained", func(s *testSite) { s.Nodes[0].State = NodeState{NodeIdle, NodeDrain} }, Want{},
			Shortage{Lack: LacksNodesInService, Need: 1, InAll: true}, unknown, nil},
		{"partition down", func(s *testSite) { s.Partitions[0].State = PartitionDown }, Want{}, Shortage{Lack: PartitionNotUp}, unknown, nil},
		{"more GPUs than a node has", func(s *testSite) { s.addNode("n2") }, Want{GPUs: 8}, Shortage{Lack: LacksGPUs, Need: 8, Have: 4}, never, &Want{GPUs: 4}},
		{"more nodes than there are", nil, Want{Nodes: 3}, Shortage{Lack: LacksNodes, Need: 3, Have: 1, InAll: true, Suiting: 1}, never, &Want{Nodes: 1}},
		{"over MaxTime", nil, Want{Time: 72 * time.Hour}, Shortage{Lack: OverMaxTime, Need: 4320, Have: 2880}, never, &Want{Time: 48 * time.Hour}},
		{"over MaxNodes", func(s *testSite) { s.addNode("n2"); s.Partitions[0].MaxNodes = 1 }, Want{Nodes: 2},
			Shortage{Lack: OverMaxNodes, Need: 2, Have: 1}, never, &Want{Nodes: 1}},
		{"more nodes than GPUs", func(s *testSite) { s.addNode("n2") }, Want{Nodes: 2, TotalGPUs: 1},
			Shortage{Lack: MoreNodesThanGPUs, Need: 2, Have: 1}, never, &Want{Nodes: 1, TotalGPUs: 1}},
		{"a MIG slice is no GPU", func(s *testSite) { s.Nodes[0].GPUs[0].Type = "1g.10gb" }, Want{GPUs: 1},
			Shortage{Lack: LacksNodes, Need: 1, InAll: true}, never, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			v := builtSite(c.build).Fit(c.want, surveyTime)
			want := Verdict{Fits: Some(false), HardwareFree: Some(false), Partition: "main", Shortage: c.short, Never: c.freedIn == never, Nearest: c.nearest}
			if want.Shortage.Claim = v.Shortage.Claim; c.freedIn > 0 {
				want.FreedBy = surveyTime.Add(c.freedIn)
			}
			want.Closest, want.Spread = v.Closest, v.Spread // the replies' tests have these
			if diff := cmp.Diff(want, v); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestFitDoesNotGuess(t *testing.T) {
	unknownUse := builtSite(func(s *testSite) { s.Nodes[0].GPUs[0].Used = Optional[int]{} })
	for _, c := range []struct {
		name     string
		snapshot *Snapshot
		want     Want
		fits     Optional[bool]
	}{
		{"an option that cannot be judged", builtSite(nil), Want{Unjudged: []string{"--switches=1"}}, Optional[bool]{}},
		{"GPUs whose use is unknown", unknownUse, Want{GPUs: 1}, Optional[bool]{}},
		{"more than there are, in use or not", unknownUse, Want{GPUs: 5}, Some(false)},
		{"no need of them", unknownUse, Want{CPUs: 2}, Some(true)},
		{"no nodes read", NewSnapshot(Contents{}), Want{}, Optional[bool]{}},
	} {
		if full, cheap := c.snapshot.Fit(c.want, surveyTime).Fits, c.snapshot.Fits(c.want, surveyTime); full != c.fits || cheap != c.fits {
			t.Errorf("%s: Fit gives %v and Fits %v, want %v", c.name, full, cheap, c.fits)
		}
	}
}

func TestWindowsShrinkAsALiveSnapshotAges(t *testing.T) {
	s := newTestSite()
	s.reserve(2 * time.Hour)
	want, later := Want{Time: time.Hour}, surveyTime.Add(90*time.Minute)
	if s.snapshot().Fits(want, later).Value {
		t.Error("an hour fits in the 30 minutes before a reservation")
	}
	if s.Live = false; !s.snapshot().Fits(want, later).Value {
		t.Error("saved output is not judged as of when it was saved")
	}
}
