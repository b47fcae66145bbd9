package slurmstate

import (
	"slices"
	"testing"
)

func withHiddenPartition(site Site) Contents {
	return Contents{
		Site: site, HasNodes: true, HasPartitions: true,
		Partitions: []Partition{{Name: "GPU"}, {Name: "secret", Hidden: true}},
		Nodes: []Node{
			{Name: "both", Partitions: []string{"secret", "GPU"}, GPUs: []NodeGPUs{{Type: "t4"}, {Type: "a100"}}},
			{Name: "hidden", Partitions: []string{"secret"}, GPUs: []NodeGPUs{{Type: "h100"}}},
			{Name: "in-none", GPUs: []NodeGPUs{{Type: "t4"}}},
		},
	}
}

func TestSnapshotLeavesOutWhatIsHidden(t *testing.T) {
	contents := withHiddenPartition(Site{})
	s := NewSnapshot(contents)
	if s.Node("hidden") != nil || s.Node("in-none") == nil || !slices.Equal(s.Node("both").Partitions, []string{"GPU"}) {
		t.Errorf("nodes: %+v", s.Nodes)
	}
	if !slices.Equal(s.GPUTypes(), []string{"a100", "t4"}) || s.Partition("secret") != nil || s.Partition("gpu") == nil {
		t.Errorf("types %q, partitions %q", s.GPUTypes(), s.PartitionNames())
	}
	if contents.Nodes[0].Partitions[0] != "secret" {
		t.Error("the lists that nodes share were changed")
	}
	if shown := NewSnapshot(withHiddenPartition(Site{ShowHidden: true})); shown.Node("hidden") == nil {
		t.Error("ShowHidden did not show the node")
	}
}

func TestPartitionNamesComeFromNodesWhereTheyWereNotRead(t *testing.T) {
	contents := withHiddenPartition(Site{})
	contents.Partitions, contents.HasPartitions = nil, false
	if got := NewSnapshot(contents).PartitionNames(); !slices.Equal(got, []string{"secret", "GPU"}) {
		t.Errorf("got %q", got)
	}
}

func TestWithQueueChangesOnlyTheCopy(t *testing.T) {
	s := NewSnapshot(withHiddenPartition(Site{}))
	if next := s.WithQueue(madeUpQueue()); next.Node("both") == nil || next.Queue.Coverage != AllJobs || s.Queue.Coverage != NoJobs {
		t.Errorf("coverage is %v in the copy and %v in the original", next.Queue.Coverage, s.Queue.Coverage)
	}
}
