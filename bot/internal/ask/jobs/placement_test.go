package jobs

import (
	"testing"

	"slurmbot/slurmstate"
)

func TestAnEndedJobsOneNodeHeldAllItsGPUs(t *testing.T) {
	job := slurmstate.Job{
		State: slurmstate.JobCompleted, NodeList: "n1", Size: slurmstate.JobSize{Nodes: 1, CPUs: 1, GPUs: []slurmstate.GPUCount{{Count: 2}}},
	}
	if p := placementOf(&job); !p.gpusKnown || p.shares[0].GPUs[0].Count != 2 || len(p.shares[0].GPUs[0].Indices) > 0 {
		t.Errorf("on one node: got %+v", p)
	}
	job.NodeList, job.Size.Nodes = "n[1-2]", 2
	if p := placementOf(&job); p.gpusKnown {
		t.Errorf("on two nodes: got %+v", p)
	}
}
