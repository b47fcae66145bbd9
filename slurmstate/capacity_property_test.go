package slurmstate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// forRandomSites checks a property of many seeded clusters.
func forRandomSites(t *testing.T, check func(s *testSite, random *rand.Rand) error) {
	t.Helper()
	for seed := range uint64(1000) {
		random := rand.New(rand.NewPCG(seed, 0))
		if err := check(randomSite(random), random); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomSite(random *rand.Rand) *testSite {
	s := newTestSite()
	s.Partitions[0].DefaultCPUsPerGPU, s.Partitions[0].MaxCPUsPerNode = oneOf(random, 0, 0, 4), oneOf(random, 0, 0, 0, 12)
	for i := range random.IntN(5) {
		node := s.addNode(fmt.Sprint("n", i+2))
		node.GPUs[0].Type = oneOf(random, "a100", "a100", "t4", "", "1g.10gb")
		node.State = append(node.State, oneOf(random, NodePlanned, NodePlanned, NodePlanned, NodeDrain, NodeReserved, NodePoweredDown))
	}
	for range random.IntN(12) {
		at := random.IntN(len(s.Nodes))
		if node := &s.Nodes[at]; node.IdleCPUs() > 0 {
			s.run(at, 2+2*random.IntN(node.IdleCPUs()/2), MiB(random.IntN(int(node.UnallocatedMemory().Value)+1)),
				random.IntN(5-node.GPUs[0].Used.Value), time.Duration(1+random.IntN(9))*time.Hour)
		}
	}
	return s
}

// complicate adds what the end of a job does not undo.
func complicate(s *testSite, random *rand.Rand) {
	for range random.IntN(3) {
		s.reserve(oneOf(random, 0, time.Hour), oneOf(random, nil, []int{0, 1}, []int{1, 2, 3, 4, 5, 6, 7})...)
	}
	switch random.IntN(8) {
	case 0:
		s.plan(time.Hour)
	case 1:
		s.addPartition(Partition{Name: "whole", Exclusive: true})
	case 2:
		s.Nodes[0].GPUs[0].Used = Optional[int]{}
	case 3:
		s.Nodes[0].GPUs[0].Used.Value = 9 // more than there are, as after gres.conf is cut down
	case 4:
		s.Partitions[0].State = PartitionDown
	}
}

func randomWant(random *rand.Rand) Want {
	want := Want{
		Nodes: oneOf(random, 0, 0, 2), GPUs: oneOf(random, 0, 1, 3), CPUs: oneOf(random, 0, 3, 12), Time: oneOf(random, 0, 30*time.Minute),
		Memory: oneOf(random, Memory{}, Memory{PerNode: 30000}, Memory{PerCPU: 4000}), Exclusive: random.IntN(9) == 0,
		RequiredNodes: oneOf(random, nil, nil, nil, []string{"n1"}), ExcludedNodes: oneOf(random, nil, nil, nil, []string{"n2"}),
	}
	switch random.IntN(4) {
	case 0:
		want.Tasks, want.CPUs = 2+random.IntN(30), 0
	case 1:
		want.TotalGPUs, want.GPUs = 2+random.IntN(7), 0
	}
	return want
}

func TestClassesAddUpToTheTotal(t *testing.T) {
	forRandomSites(t, func(s *testSite, random *rand.Rand) error {
		complicate(s, random)
		snapshot := s.snapshot()
		for _, a := range slices.Concat(snapshot.Availability(""), snapshot.Availability("main")) {
			c := a.GPUs[0]
			classes := []int{c.Unknown, c.Used, c.Unavailable, c.Reserved, c.Stranded, c.Free}
			if c.Unknown+c.Used+c.Unavailable+c.Reserved+c.Stranded+c.Free != 4 || c.Total != 4 || slices.Min(classes) < 0 {
				return fmt.Errorf("%s: %+v", a.Node.Name, c)
			}
		}
		return nil
	})
}

func TestFreeMeansThatASmallShortJobFits(t *testing.T) {
	forRandomSites(t, func(s *testSite, random *rand.Rand) error {
		complicate(s, random)
		snapshot := s.snapshot()
		for _, a := range snapshot.Availability("") {
			gpus := a.GPUs[0]
			small := Want{GPUs: max(1, gpus.Free), GPUType: gpus.Type, CPUs: 1, Memory: Memory{PerNode: 1}, Time: time.Minute, RequiredNodes: []string{a.Node.Name}}
			if fits := snapshot.Fits(small, surveyTime).Value; fits != (gpus.Free > 0) {
				return fmt.Errorf("%s has %+v, and fits is %t", a.Node.Name, gpus, fits)
			}
		}
		return nil
	})
}

func TestVerdictsAreConsistent(t *testing.T) {
	forRandomSites(t, func(s *testSite, random *rand.Rand) error {
		complicate(s, random)
		snapshot, want := s.snapshot(), randomWant(random)
		switch v := snapshot.Fit(want, surveyTime); {
		case v.Fits != snapshot.Fits(want, surveyTime):
			return fmt.Errorf("Fits disagrees with %+v for %+v", v, want)
		case v.Fits.Value != (v.Shortage.Lack == LacksNothing), v.Fits.Value && (v.NodeCount == 0 || v.NodeCount > len(v.Nodes)):
			return fmt.Errorf("%+v contradicts itself for %+v", v, want)
		case v.Nearest != nil && !snapshot.Fits(*v.Nearest, surveyTime).Value:
			return fmt.Errorf("the nearest, %+v, does not fit", *v.Nearest)
		}
		return nil
	})
}

// The forecast is checked by ending the jobs, an hour at a time, and asking again.
func TestFreedByIsWhenTheRequestFirstFits(t *testing.T) {
	forRandomSites(t, func(s *testSite, random *rand.Rand) error {
		want := randomWant(random)
		v := s.snapshot().Fit(want, surveyTime)
		var first time.Time
		for hour := 1; hour < 10 && first.IsZero() && !v.Fits.Value; hour++ {
			now := surveyTime.Add(time.Duration(hour) * time.Hour)
			if s.endJobs(now); s.snapshot().Fits(want, now).Value {
				first = now
			}
		}
		if !v.FreedBy.Equal(first) {
			return fmt.Errorf("%+v is freed by %s, and first fits at %s", want, v.FreedBy, first)
		}
		return nil
	})
}

func (s *testSite) endJobs(now time.Time) {
	s.jobs = slices.DeleteFunc(s.jobs, func(job Job) bool {
		if job.Ends.After(now) {
			return false
		}
		share := job.Shares[0]
		node := &s.Nodes[slices.IndexFunc(s.Nodes, func(n Node) bool { return n.Name == share.Node })]
		node.AllocatedCPUs -= share.CPUs.Value
		node.AllocatedMemory.Value -= share.Memory.Value
		for _, gpus := range share.GPUs {
			node.GPUs[0].Used.Value -= gpus.Count
		}
		return true
	})
}
