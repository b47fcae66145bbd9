// Package facts is what an answer may draw on, and how a question says what it needs of that.
package facts

import (
	"slices"
	"time"

	"slurmbot/slurmstate"
)

// Facts is all that an answer may draw on. What the audience may not see is already gone: such a job has no id, name,
// user or account, and any other user's name reads Withheld.
type Facts struct {
	Now time.Time
	// Clusters holds those that the request covers.
	Clusters []Cluster
	// Private is set where the answer is to one person's own question, and only they read it.
	Private bool
	// Within narrows a question beyond its words, as to a summary's partitions.
	Within slurmstate.Scope
	// Thresholds say when a node has a problem.
	Thresholds slurmstate.Thresholds
	// Usage and Trend are set for the questions that read history, unless none is kept.
	Usage *Usage
	Trend *Trend
}

// Needs says what a request is answered from. Only that is fetched.
type Needs struct {
	// Nodes, Reservations and Queue are parts of a snapshot. The queue is dear to read.
	Nodes, Reservations, Queue bool
	// GPUType and Partition, if set, must be on some cluster.
	GPUType, Partition string
	// Job is looked up if it is set. Processes also lists what it runs, which takes a login on its nodes.
	Job       slurmstate.JobID
	Processes bool
	// Limits is set where the answer follows the limits of the asker, or of the owner of Job.
	Limits bool
	// GPUUse is set where the answer draws on the GPUs' exporter, and AwaitsGPUUse where it is nothing without it.
	GPUUse, AwaitsGPUUse bool
	// Priority fetches Cluster.Priorities: for Job if it is set, or else for the asker's first waiting jobs.
	Priority bool
	// Login is someone else whose limits are asked about.
	Login string
	// People is set where the answer is about particular people's jobs.
	People bool
	Ended  *EndedQuery
	Usage  *UsageQuery
	Trend  *TrendQuery
}

// Snapshot reports whether a cluster that cannot be read has nothing to add to the answer.
func (n Needs) Snapshot() bool { return n.Nodes || n.Reservations || n.Queue || n.Job.Number != 0 }

// Withheld stands for the name of someone whom the audience may not know about.
const Withheld = "(someone)"

// Cluster is what is known of one cluster.
type Cluster struct {
	slurmstate.Cluster
	// Login is who the asker is here, or "" if that is not known.
	Login string
	// Standings is set by redaction, for Standing and StandingOf. A question never reads a Policy.
	Standings Standings
	// Forecasts is nil where no history can be kept. A question calls Forecaster.
	Forecasts Forecasts
	// Redacted is set when the audience may see only its own jobs, or none.
	Redacted bool
	// Hidden is all that has been kept from the audience.
	Hidden Hidden
	// Lookup is set for a question about one job.
	Lookup Lookup
	// Ended is set for a list with ended jobs, unless no history is kept or the audience may see none of it.
	Ended *Ended
	// Priorities has the parts that add anything to a few waiting jobs' priorities. It lacks a job where that is not known.
	Priorities map[slurmstate.JobID][]slurmstate.PriorityPart
	// Processes is set for that question, in the order of the job's nodes.
	Processes []NodeProcesses
}

// Lookup is the search for one job: in the queue, then at the controller, then in accounting and recorded history.
type Lookup struct {
	// Jobs holds the records that the id means, and At is when they were read.
	Jobs []slurmstate.Job
	At   time.Time
	// Runs holds what history recorded of a job that has ended or was requeued, oldest first: one Job for each run,
	// with the Shares that it held. Where Slurm has forgotten the job, Jobs holds each record's last run.
	Runs []slurmstate.Job
	// Forgotten is set when Jobs comes from history alone. A run whose end was not seen has state "".
	Forgotten bool
	// Failure is why Slurm could not be asked. Jobs may still hold older records.
	Failure error
}

// NodeProcesses is a job's processes on one node, or why they could not be listed.
type NodeProcesses struct {
	Node      string
	Processes []slurmstate.Process
	Failure   error
}

// Readable returns the clusters that have a snapshot.
func (f Facts) Readable() []Cluster {
	return slices.DeleteFunc(slices.Clone(f.Clusters), func(c Cluster) bool { return c.Snapshot == nil })
}
