// Package madeup invents what no test cluster has, for the demo and for tests: GPUs that compute.
package madeup

import (
	"slices"
	"time"

	"slurmbot/slurmstate"
)

// Aged returns the snapshot with each active job that has GPUs started that much earlier, and due to end when it was.
func Aged(s *slurmstate.Snapshot, by time.Duration) *slurmstate.Snapshot {
	queue := s.Queue.QueueContents
	queue.Jobs = slices.Clone(queue.Jobs)
	for i := range queue.Jobs {
		if job := &queue.Jobs[i]; job.State.Active() && job.Size.TotalGPUs() > 0 {
			job.Submitted, job.Eligible, job.Started = job.Submitted.Add(-by), job.Eligible.Add(-by), job.Started.Add(-by)
			if job.TimeLimit.Value != slurmstate.Unlimited {
				job.TimeLimit.Value += by
			}
		}
	}
	return s.WithQueue(slurmstate.NewQueue(queue))
}

// GPULoad is what a made-up GPU of 32G has always done.
type GPULoad struct {
	Percent, MiB float64
}

// GPUUse makes up an exporter that reports every GPU, with an idle_after of an hour. Those that Slurm has given out do
// 94% with 28G, and the others nothing, unless loads has them by node and index.
func GPUUse(s *slurmstate.Snapshot, loads map[string]map[int]GPULoad) *slurmstate.GPUUse {
	e := slurmstate.NewGPUEvidence(s, time.Hour)
	w := e.Window
	for _, node := range s.Nodes {
		for index := range GPUCount(&node) {
			load, given := loads[node.Name][index]
			if !given && IsHeld(s, node.Name, index) {
				load = GPULoad{94, 28 << 10}
			}
			series := slurmstate.GPUSeries{Host: slurmstate.ExportedHost{Exporter: "made up", Label: "host", Value: node.Name}, Index: index}
			peaks := make([]slurmstate.GPUSample, w.Steps)
			for i := range peaks {
				peaks[i] = slurmstate.GPUSample{At: w.Start().Add(time.Duration(i+1) * w.Step), Value: load.Percent}
			}
			e.AddPeaks(series, peaks)
			e.AddRecent(series, peaks[w.Steps-1:])
			e.AddMemory(series, []slurmstate.GPUSample{{At: w.End, Value: load.MiB}})
			e.AddSize(series, []slurmstate.GPUSample{{At: w.End, Value: 32510}})
			e.AddEarlier(series, 24*time.Hour, []slurmstate.GPUSample{{At: w.Start(), Value: load.Percent}})
		}
	}
	return e.Judge(nil)
}

// GPUCount adds up a node's GPUs of all types.
func GPUCount(node *slurmstate.Node) (count int) {
	for _, gpus := range node.GPUs {
		count += gpus.Total
	}
	return count
}

// IsHeld reports whether a job has that GPU, or a part of it.
func IsHeld(s *slurmstate.Snapshot, node string, index int) bool {
	return slices.ContainsFunc(s.Queue.On(node), func(t slurmstate.Tenant) bool {
		return slices.ContainsFunc(t.Held().GPUs, func(g slurmstate.HeldGPUs) bool { return g.Indices.Contains(index) }) ||
			slices.ContainsFunc(t.Held().GRES, func(g slurmstate.HeldGRES) bool { return g.Indices.Contains(index) })
	})
}

// HalfIdle has alice's job 61 leave its four GPUs on junogpu002 idle, and bob's job 66 park its one.
func HalfIdle() map[string]map[int]GPULoad {
	return map[string]map[int]GPULoad{"junogpu002": {0: {}, 1: {}, 2: {}, 3: {}}, "plain01": {0: {MiB: 20 << 10}}}
}
