package command

import (
	"time"

	"slurmbot/slurmstate"
)

// Subject is what a condition is about.
type Subject string

// The subjects, as they are typed.
const (
	FreeGPUCount     Subject = "free gpus"
	FreeCPUCount     Subject = "free cpus"
	StrandedGPUCount Subject = "stranded gpus"
	PendingCount     Subject = "pending jobs"
	LongestWait      Subject = "longest wait"
	RequestFits      Subject = "fit"
	NodesDown        Subject = "nodes down"
	NodesDrained     Subject = "nodes drained"
	NodesFlagged     Subject = "nodes flagged"
	MaintenanceAhead Subject = "maintenance"
	Unreachable      Subject = "slurm unreachable"
)

// Condition is the language of `watch` and of an alert's `when`. It holds or fails for each cluster apart.
type Condition struct {
	Subject Subject
	// Count bounds a counted subject: from above if AtMost is set, else from below. Both include the bound.
	Count  int
	AtMost bool
	// Span is the least LongestWait, or how near MaintenanceAhead must be.
	Span time.Duration

	Cluster, Partition, GPUType string
	// Nodes keeps only these nodes. OnOneNode takes the best single node in place of the sum.
	Nodes     []string
	OnOneNode bool
	// Ignore passes over nodes whose reason contains any of these, whatever the case.
	Ignore []string

	Want slurmstate.Want
}
