package slurmstate

import (
	"cmp"
	"strings"
)

// Contends reports whether a waiting job is in line for its partitions' nodes. One in a reservation has nodes of its own.
func (j *Job) Contends() bool { return j.Reservation == "" && j.WaitClass() == WaitsForRoom }

// CompareWaiting orders waiting jobs as the scheduler does within a partition. A requeue renews the submit time.
func CompareWaiting(a, b *Job) int {
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), a.Submitted.Compare(b.Submitted),
		cmp.Compare(a.ID.Number, b.ID.Number), cmp.Compare(a.ID.Index, b.ID.Index))
}

// Place counts the jobs that contend for a waiting job's one partition: those ahead of it, and all, itself included.
// It is not known for a job that is in no line or in several, or where jobs are missing.
func (q *Queue) Place(job *Job) (ahead, all int, known bool) {
	if !q.Whole() || !job.Contends() || strings.Contains(job.Partition, ",") {
		return 0, 0, false
	}
	for _, other := range q.Waiting() {
		if other.ID == job.ID || !other.InPartition(job.Partition) || !other.Contends() {
			continue
		}
		all += other.Count()
		if CompareWaiting(other, job) < 0 {
			ahead += other.Count()
		}
	}
	return ahead, all + job.Count(), true
}

// Demand is the waiting jobs that ask the same partitions for the same types of GPU, or for none.
type Demand struct {
	Partitions []string
	Jobs, CPUs int
	GPUs       []GPUCount
	// Ready is set for jobs that contend.
	Ready bool
}

// Demand adds up the waiting jobs. Callers must not change the result.
func (s *Snapshot) Demand() []Demand { return s.surveyed().demand() }

func (s *Snapshot) addUpDemand() []Demand {
	type kind struct {
		partitions, gpuTypes string
		ready                bool
	}
	var all []Demand
	known := map[kind]int{}
	for _, job := range s.Queue.Waiting() {
		k := kind{partitions: job.Partition, ready: job.Contends()}
		for _, gpus := range job.Size.GPUs {
			k.gpuTypes += gpus.Type + ","
		}
		at, found := known[k]
		if !found {
			at, known[k] = len(all), len(all)
			all = append(all, Demand{Partitions: strings.Split(k.partitions, ","), GPUs: make([]GPUCount, len(job.Size.GPUs)), Ready: k.ready})
		}
		d, count := &all[at], job.Count()
		d.Jobs += count
		d.CPUs += count * job.Size.CPUs
		for i, gpus := range job.Size.GPUs {
			d.GPUs[i] = GPUCount{gpus.Type, d.GPUs[i].Count + count*gpus.Count}
		}
	}
	return all
}
