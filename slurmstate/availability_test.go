package slurmstate

import (
	"slices"
	"testing"
	"time"
)

func TestEachGPUIsInTheFirstClassThatHolds(t *testing.T) {
	state := func(flags ...NodeFlag) func(*testSite) {
		return func(s *testSite) { s.run(0, 2, 2000, 1, time.Hour); s.Nodes[0].State = flags }
	}
	for _, c := range []struct {
		name  string
		build func(*testSite)
		want  GPUClasses
		cpus  int
	}{
		{"idle", nil, GPUClasses{Free: 4}, 16},
		{"one core serves any number of GPUs", func(s *testSite) { s.run(0, 14, 2000, 1, time.Hour) }, GPUClasses{Used: 1, Free: 3}, 2},
		{"no core left", func(s *testSite) { s.run(0, 16, 2000, 1, time.Hour) }, GPUClasses{Used: 1, Stranded: 3}, 0},
		{"specialised cores are not for jobs", func(s *testSite) { s.Nodes[0].UsableCPUs = 14; s.run(0, 14, 1, 0, time.Hour) }, GPUClasses{Stranded: 4}, 0},
		{"no memory left", func(s *testSite) { s.run(0, 2, 64000, 1, time.Hour) }, GPUClasses{Used: 1, Stranded: 3}, 0},
		{"only the system's memory left", func(s *testSite) { s.Nodes[0].SystemMemory = 4000; s.run(0, 2, 60000, 0, time.Hour) }, GPUClasses{Stranded: 4}, 0},
		{"memory is not scheduled", func(s *testSite) {
			s.Settings.SelectParameters = []string{"CR_CORE"}
			s.run(0, 2, 64000, 1, time.Hour)
		}, GPUClasses{Used: 1, Free: 3}, 14},
		{"RealMemory=1 without settings", func(s *testSite) { s.Settings, s.Nodes[0].Memory = nil, 1; s.run(0, 2, 1, 0, time.Hour) }, GPUClasses{Free: 4}, 14},
		{"draining", state(NodeMixed, NodeDrain), GPUClasses{Used: 1, Unavailable: 3}, 0},
		{"maintenance is not a mere reservation", state(NodeMixed, NodeMaintenance, NodeReserved), GPUClasses{Used: 1, Unavailable: 3}, 0},
		{"the PLANNED flag alone", state(NodeMixed, NodePlanned), GPUClasses{Used: 1, Free: 3}, 14},
		{"the RESERVED flag alone", state(NodeMixed, NodeReserved), GPUClasses{Used: 1, Reserved: 3}, 0},
		{"use unknown, even when down", func(s *testSite) {
			s.Nodes[0].GPUs[0].Used, s.Nodes[0].State = Optional[int]{}, NodeState{NodeDown}
		}, GPUClasses{Unknown: 4}, 0},
		{"partition down", func(s *testSite) { s.Partitions[0].State = PartitionDown }, GPUClasses{Unavailable: 4}, 0},
		{"another partition up", func(s *testSite) {
			s.Partitions[0].State = PartitionDrain
			s.addPartition(Partition{Name: "b"})
		}, GPUClasses{Free: 4}, 16},
		{"in no partition", func(s *testSite) { s.Nodes[0].Partitions = nil }, GPUClasses{Unavailable: 4}, 0},
		{"partitions not read", func(s *testSite) { s.Nodes[0].Partitions, s.Partitions, s.HasPartitions = nil, nil, false }, GPUClasses{Free: 4}, 16},
		{"held for one user", func(s *testSite) { s.Nodes[0].Owner = "bob" }, GPUClasses{Reserved: 4}, 0},
		{"reserved, with no flag as in 20.11", func(s *testSite) { s.reserve(0); s.Nodes[0].State = NodeState{NodeMixed} }, GPUClasses{Reserved: 4}, 0},
		{"magnetic", func(s *testSite) { s.reserve(0).Flags = []string{"MAGNETIC"} }, GPUClasses{Reserved: 4}, 0},
		{"reserved ahead", func(s *testSite) { s.reserve(time.Hour) }, GPUClasses{Free: 4}, 16},
		{"some cores reserved", func(s *testSite) { s.reserve(0, 0, 1, 2) }, GPUClasses{Free: 4}, 10},
		{"reserved cores in use count once", func(s *testSite) {
			s.reserve(0, 0, 1, 2, 3, 4, 5, 6)
			s.run(0, 8, 1000, 0, time.Hour)
		}, GPUClasses{Free: 4}, 2},
		{"the other cores in use", func(s *testSite) { s.reserve(0, 4, 5, 6, 7); s.run(0, 8, 1000, 0, time.Hour) }, GPUClasses{Stranded: 4}, 0},
		{"two reservations cover all cores", func(s *testSite) { s.reserve(0, 0, 1, 2, 3, 4); s.reserve(0, 4, 5, 6, 7) }, GPUClasses{Reserved: 4}, 0},
		{"select/linear", func(s *testSite) { s.Settings.SelectType = "select/linear"; s.run(0, 2, 0, 1, time.Hour) }, GPUClasses{Used: 1, Stranded: 3}, 0},
		{"exclusive partition", func(s *testSite) { s.Partitions[0].Exclusive = true; s.run(0, 2, 1, 0, time.Hour) }, GPUClasses{Stranded: 4}, 0},
		{"MaxCPUsPerNode reached", func(s *testSite) { s.Partitions[0].MaxCPUsPerNode = 4; s.run(0, 4, 1, 0, time.Hour) }, GPUClasses{Stranded: 4}, 0},
		{"in 24.11 others' jobs count against an empty partition", func(s *testSite) {
			s.Partitions[0].MaxCPUsPerNode, s.Settings.Version = 4, "24.11.5"
			s.run(0, 4, 1, 0, time.Hour).Partition = "other"
		}, GPUClasses{Stranded: 4}, 0},
		{"MaxCPUsPerNode counts its own jobs", func(s *testSite) {
			s.Partitions[0].MaxCPUsPerNode = 4
			s.run(0, 4, 1, 0, time.Hour).Partition = "other"
		}, GPUClasses{Free: 4}, 4},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := builtSite(c.build).Availability("")[0]
			if c.want.Total = 4; got.GPUs[0].GPUClasses != c.want || got.FreeCPUs != c.cpus {
				t.Errorf("got %+v and %d CPUs, want %+v and %d", got.GPUs[0].GPUClasses, got.FreeCPUs, c.want, c.cpus)
			}
		})
	}
}

func TestConditionsOnFreeGPUs(t *testing.T) {
	type conditions struct {
		until                     time.Duration
		lowMemory, lowCPUs, boots bool
	}
	for _, c := range []struct {
		name  string
		build func(*testSite)
		want  conditions
	}{
		{"none", nil, conditions{}},
		{"a reservation ahead", func(s *testSite) { s.reserve(2 * time.Hour) }, conditions{until: 2 * time.Hour}},
		{"one that no job could reach", func(s *testSite) { s.reserve(72 * time.Hour) }, conditions{}},
		{"one that leaves cores", func(s *testSite) { s.reserve(time.Hour, 0, 1) }, conditions{}},
		{"a short partition hides none", func(s *testSite) {
			s.addPartition(Partition{Name: "short", MaxTime: Some(time.Hour)})
			s.reserve(2 * time.Hour)
		}, conditions{until: 2 * time.Hour}},
		{"the earlier of a plan and a reservation", func(s *testSite) { s.reserve(3 * time.Hour); s.plan(time.Hour) }, conditions{until: time.Hour}},
		{"the plan of a job since held", func(s *testSite) { s.plan(time.Hour).Reason = "JobHeldUser" }, conditions{}},
		{"a plan long past", func(s *testSite) { s.plan(-time.Hour) }, conditions{}},
		{"less memory than a core's default", func(s *testSite) { s.run(0, 2, 62500, 0, time.Hour) }, conditions{lowMemory: true}},
		{"no default means all memory", func(s *testSite) { s.Settings.DefaultMemory = Memory{}; s.run(0, 2, 1, 0, time.Hour) }, conditions{lowMemory: true}},
		{"fewer CPUs than DefCpuPerGPU", func(s *testSite) { s.Partitions[0].DefaultCPUsPerGPU = 4; s.run(0, 14, 1, 0, time.Hour) }, conditions{lowCPUs: true}},
		{"powered down", func(s *testSite) { s.Nodes[0].State = NodeState{NodeIdle, NodePoweredDown} }, conditions{boots: true}},
	} {
		t.Run(c.name, func(t *testing.T) {
			a := builtSite(c.build).Availability("")[0]
			got := conditions{lowMemory: a.Conditions.LowMemory, lowCPUs: a.Conditions.LowCPUs, boots: a.Conditions.Boots}
			if at := a.Conditions.Until.At; !at.IsZero() {
				got.until = at.Sub(surveyTime)
			}
			if got != c.want || a.GPUs[0].Free != 4 {
				t.Errorf("got %+v on %d free GPUs, want %+v on 4", got, a.GPUs[0].Free, c.want)
			}
		})
	}
}

func TestRestrictedPartitions(t *testing.T) {
	s := newTestSite()
	s.Partitions[0].AllowGroups = []string{"x"}
	check := func(what, partition string, restricted, conditional bool) {
		t.Helper()
		snapshot := s.snapshot()
		a := snapshot.Availability(partition)[0]
		if a.Restricted != restricted || (a.Conditions.OnlyFor != nil) != conditional || a.GPUs[0].Free != 4 {
			t.Errorf("%s: got %+v", what, a)
		}
		if fits := snapshot.Fits(Want{GPUs: 1, Partition: partition}, surveyTime); fits != Some(!restricted) {
			t.Errorf("%s: fits is %v", what, fits)
		}
	}
	check("not named", "", true, true)
	check("named", "MAIN", false, true)
	s.Site.OpenPartitions = []string{"main"}
	check("opened by the site", "", false, true)
	s.Site.OpenPartitions = nil
	s.addPartition(Partition{Name: "all"})
	check("also in an open partition", "", false, false)
}

func TestPreemptibleGPUsStayUsed(t *testing.T) {
	for mode, want := range map[string][]GPUCount{"REQUEUE": {{"a100", 3}}, "OFF": nil, "SUSPEND,GANG": nil} {
		snapshot := builtSite(func(s *testSite) {
			s.Settings.PreemptType, s.Settings.PreemptMode = "preempt/partition_prio", mode
			s.addPartition(Partition{Name: "urgent", PriorityTier: 2})
			s.run(0, 2, 1000, 3, time.Hour)
			s.run(0, 2, 1000, 1, time.Hour).Partition = "urgent"
		})
		if got := snapshot.Availability("")[0]; !slices.Equal(got.Preemptible, want) || got.GPUs[0].Used != 4 {
			t.Errorf("%s: got %+v, want %v preemptible of 4 used", mode, got, want)
		}
		if got := snapshot.Availability("main")[0].Preemptible; got != nil {
			t.Errorf("%s: the lower tier can preempt %v", mode, got)
		}
	}
}

func TestMatchGPUType(t *testing.T) {
	for _, c := range []struct {
		word, gpuType string
		want          bool
	}{
		{"a100", "nvidia_a100_80gb_pcie", true}, {"a10", "nvidia_a100_80gb_pcie", false}, {"V100", "tesla_v100-sxm3-32gb", true},
		{"gtx_1080ti", "GTX-1080ti", true}, {"3090", "3090", true}, {"", "", true}, {"a100", "", false},
		{"", "1g.10gb", false}, {"a100", "a100_3g.20gb", false}, {"3g.20gb", "a100_3g.20gb", true}, {"mig", "1g.10gb", true}, {"mig", "a100", false},
		{"2080ti", "nvidia_geforce_rtx_2080_ti", true}, {"a6000", "rtxa6000", true}, {"3090", "RTX3090", true}, {"rtx3090", "3090", true},
		{"2080", "rtx2080ti", true}, {"t4", "TeslaT4", true}, {"a10080gb", "a100-80gb", true}, {"rtx", "rtx3090", true},
		{"a10", "a100", false}, {"a10", "a10g", false}, {"l40", "l40s", false}, {"h200", "gh200", false}, {"a40", "rtxa4000", false},
		{"2080ti", "rtx2080", false}, {"rtx6000", "rtxa6000", false}, {"100", "a100", false}, {"_", "a100", false},
	} {
		if got := MatchGPUType(c.word, c.gpuType); got != c.want {
			t.Errorf("MatchGPUType(%q, %q) = %t", c.word, c.gpuType, got)
		}
	}
}
