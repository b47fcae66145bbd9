package slurmstate

import "strings"

// Demand is the waiting jobs that ask the same partitions for the same type of GPU, or for none.
type Demand struct {
	Partitions []string
	// GPUType is "" for any type. A job that asks for several counts under its first.
	GPUType          string
	Jobs, CPUs, GPUs int
	// Ready is set where they lack only resources or their turn: they are not held, deferred or over a limit.
	Ready bool
}

// Demand adds up the waiting jobs. Callers must not change the result.
func (s *Snapshot) Demand() []Demand { return s.surveyed().demand() }

func (s *Snapshot) addUpDemand() []Demand {
	type kind struct {
		partitions, gpuType string
		gpus, ready         bool
	}
	var all []Demand
	known := map[kind]int{}
	for _, job := range s.Queue.Waiting() {
		gpus := job.Size.TotalGPUs()
		k := kind{partitions: job.Partition, gpus: gpus > 0, ready: job.contends()}
		if k.gpus {
			k.gpuType = job.Size.GPUs[0].Type
		}
		at, found := known[k]
		if !found {
			at = len(all)
			known[k], all = at, append(all, Demand{Partitions: strings.Split(k.partitions, ","), GPUType: k.gpuType, Ready: k.ready})
		}
		count := job.Count()
		all[at].Jobs += count
		all[at].CPUs += count * job.Size.CPUs
		all[at].GPUs += count * gpus
	}
	return all
}
