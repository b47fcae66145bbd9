package slurmstate

import "time"

// Want is a request for resources. What is left zero takes Slurm's default.
type Want struct {
	// Nodes is 1 when left out, unless Tasks or TotalGPUs let Slurm spread the job.
	Nodes int
	// GPUs and CPUs are for each node. GPUType is matched as by MatchGPUType.
	GPUs    int
	GPUType string
	CPUs    int
	// Tasks and TotalGPUs are for the whole job, as sbatch's --ntasks and --gpus are.
	Tasks, TotalGPUs        int
	CPUsPerTask, CPUsPerGPU int
	Memory                  Memory
	Time                    time.Duration

	Partition string
	// Features must all be present.
	Features []string
	// The job must include RequiredNodes and avoid ExcludedNodes.
	RequiredNodes, ExcludedNodes []string
	Exclusive                    bool

	// Unjudged holds sbatch options that bear on whether the job starts and that slurmbot cannot weigh.
	Unjudged []string
}
