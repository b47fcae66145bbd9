package slurmstate

import (
	"time"
)

// The clusters in these tests are made up. What is expected of them is what real Slurm was seen to do.

var surveyTime = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)

// testSite is a cluster being put together. It starts with one idle node, n1, in one partition, main.
type testSite struct {
	Contents
	jobs []Job
}

func newTestSite() *testSite {
	s := &testSite{Contents: Contents{
		Live: true, NodesAt: surveyTime, HasNodes: true, HasPartitions: true, HasReservations: true,
		Partitions: []Partition{{Name: "main", State: PartitionUp, Default: true, MaxTime: Some(48 * time.Hour)}},
		Settings:   &Settings{SelectType: "select/cons_tres", SelectParameters: []string{"CR_CORE_MEMORY"}, DefaultMemory: Memory{PerCPU: 1000}},
	}}
	s.addNode("n1")
	return s
}

// addNode adds 8 cores of two threads, 64000 MiB and 4 a100.
func (s *testSite) addNode(name string) *Node {
	s.Nodes = append(s.Nodes, Node{
		Name: name, State: NodeState{NodeIdle}, Partitions: []string{"main"}, Sockets: 2, CoresPerSocket: 4, ThreadsPerCore: 2,
		CPUs: 16, UsableCPUs: 16, Memory: 64000, AllocatedMemory: Some[MiB](0), GPUs: []NodeGPUs{{Type: "a100", Total: 4, Used: Some(0)}},
	})
	return &s.Nodes[len(s.Nodes)-1]
}

// run starts a job on the lowest idle CPUs of the node at that index.
func (s *testSite) run(at, cpus int, memory MiB, gpus int, left time.Duration) *Job {
	node, number := &s.Nodes[at], uint32(len(s.jobs)+1)
	share := Share{Node: node.Name, CPUs: Some(cpus), Memory: Some(memory), CPUIDs: Ranges{{int32(node.AllocatedCPUs), int32(node.AllocatedCPUs + cpus - 1), 1}}}
	if gpus > 0 {
		share.GPUs = []HeldGPUs{{Type: node.GPUs[0].Type, Count: gpus}}
		node.GPUs[0].Used.Value += gpus
	}
	node.AllocatedCPUs += cpus
	node.AllocatedMemory.Value += memory
	s.jobs = append(s.jobs, Job{ID: JobID{Number: number}, Number: number, Partition: "main", State: JobRunning, Ends: surveyTime.Add(left), Shares: []Share{share}})
	return &s.jobs[len(s.jobs)-1]
}

// plan adds a waiting job that the scheduler means to start on n1.
func (s *testSite) plan(in time.Duration) *Job {
	s.jobs = append(s.jobs, Job{Partition: "main", State: JobPending, Reason: "Resources", PlannedNodes: "n1", Started: surveyTime.Add(in)})
	return &s.jobs[len(s.jobs)-1]
}

// wait adds a job that waits for resources in main, behind those added before it.
func (s *testSite) wait(asks Want, limit time.Duration) *Job {
	number := uint32(len(s.jobs) + 1)
	asks.Memory.PerCPU = 1000
	s.jobs = append(s.jobs, Job{
		ID: JobID{Number: number}, Number: number, Partition: "main", State: JobPending, Reason: "Resources",
		Asks: &asks, TimeLimit: Some(limit),
	})
	return &s.jobs[len(s.jobs)-1]
}

// reserve reserves n1 for a day: all of it, or the cores given.
func (s *testSite) reserve(in time.Duration, cores ...int) *Reservation {
	r := Reservation{Name: "r", Start: surveyTime.Add(in), End: surveyTime.Add(in + 24*time.Hour), Nodes: []string{"n1"}}
	if len(cores) > 0 {
		r.Cores = map[string]Ranges{"n1": RangesOf(cores)}
	}
	if in <= 0 {
		s.Nodes[0].State = append(s.Nodes[0].State, NodeReserved)
	}
	s.Reservations = append(s.Reservations, r)
	return &s.Reservations[len(s.Reservations)-1]
}

// addPartition puts n1 in a further partition.
func (s *testSite) addPartition(p Partition) {
	p.State, p.Nodes = PartitionUp, []string{"n1"}
	s.Partitions, s.Nodes[0].Partitions = append(s.Partitions, p), append(s.Nodes[0].Partitions, p.Name)
}

func (s *testSite) snapshot() *Snapshot {
	contents := s.Contents
	contents.Queue = NewQueue(QueueContents{At: surveyTime, Coverage: AllJobs, Jobs: s.jobs})
	return NewSnapshot(contents)
}

func builtSite(build func(*testSite)) *Snapshot {
	s := newTestSite()
	if build != nil {
		build(s)
	}
	return s.snapshot()
}
