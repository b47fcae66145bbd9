package gres

import (
	"slices"
	"strings"

	"slurmbot/slurmstate"
)

// Layout is what a waiting job's record says about spreading its request over nodes.
type Layout struct {
	Request
	MaxNodes, TasksPerNode, CPUsPerTask, CPUsPerNode int
	Memory                                           slurmstate.Memory
	// CPUsPerGPU and MemoryPerGPU are CpusPerTres and MemPerTres.
	CPUsPerGPU, MemoryPerGPU string
}

// Want is the job's Asks. It is nil for GRES that a Want cannot hold.
func (l Layout) Want() *slurmstate.Want {
	perJob, perNode, perTask := gpuCount(l.PerJob), gpuCount(l.PerNode), gpuCount(l.PerTask)
	want := &slurmstate.Want{
		Nodes: l.Nodes, GPUs: max(perNode, perTask*max(1, l.TasksPerNode)), TotalGPUs: perJob,
		TasksPerNode: l.TasksPerNode, CPUsPerGPU: gpuCount(l.CPUsPerGPU), Memory: l.Memory,
		// The record has a 1 where the job named none, and that must not override DefCpuPerGPU.
		CPUs: aboveOne(l.CPUsPerNode), CPUsPerTask: aboveOne(l.CPUsPerTask),
	}
	if slices.Contains(strings.Split(l.PerTask, ","), "cpu=1") { // how 24.11 and 26.05 show that it was named
		want.CPUsPerTask = max(1, want.CPUsPerTask)
	}
	if l.TasksPerNode == 0 {
		want.Tasks = aboveOne(l.Tasks)
	}
	if perTask > 0 && want.Tasks > 0 && l.MaxNodes == 1 { // all the tasks' GPUs are on the one node
		want.GPUs, perTask = perTask*want.Tasks, 0
	}
	gpus := l.GPUs()
	if len(gpus) > 1 || !onlyGPUs(l.PerJob) || !onlyGPUs(l.PerNode) || !isEmpty(l.PerSocket) || perTask > 0 && want.Tasks > 0 {
		return nil
	}
	if len(gpus) == 1 {
		want.GPUType = gpus[0].Type
	}
	if perGPU := gpuCount(l.MemoryPerGPU); perGPU > 0 {
		want.Memory = slurmstate.Memory{PerGPU: slurmstate.MiB(perGPU)}
	}
	// Without -N the count is Slurm's guess. It then gives no upper end or, in 26.05, a node for each task.
	if parts := max(want.Tasks, perJob); parts > 0 && (l.MaxNodes == 0 || l.MaxNodes == parts && parts > l.Nodes) {
		want.Nodes = 0
	}
	return want
}

func gpuCount(list string) int { return slurmstate.JobSize{GPUs: Counts(list, 1)}.TotalGPUs() }

func onlyGPUs(list string) bool {
	return isEmpty(list) || len(Counts(list, 1)) > strings.Count(list, ",")
}

func aboveOne(n int) int {
	if n > 1 {
		return n
	}
	return 0
}
