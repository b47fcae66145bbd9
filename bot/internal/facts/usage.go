package facts

import (
	"cmp"
	"strings"
	"time"

	"slurmbot/slurmstate"
)

// Grouping is what figures are added up by.
type Grouping string

// The groupings.
const (
	ByUser      Grouping = "user"
	ByAccount   Grouping = "account"
	ByNode      Grouping = "node"
	ByType      Grouping = "type"
	ByPartition Grouping = "partition"
	ByQOS       Grouping = "qos"
)

// UsageQuery says which use to add up. The parts that are set must all hold.
type UsageQuery struct {
	Period slurmstate.Period
	By     Grouping
	// Mine is turned into Login, which differs from cluster to cluster, before history is asked.
	Mine  bool
	Login string
	// Accounts holds an account and those under it.
	Accounts []string
}

// Usage is recorded use over a period.
type Usage struct {
	From, To time.Time
	By       Grouping
	// A cluster's rows add up to all its use.
	Rows []UsageRow
	// Gaps has an entry for each cluster.
	Gaps []UsageGaps
}

// UsageRow is the use by one user, account, node or GPU type.
type UsageRow struct {
	Cluster, Name      string
	CPUHours, GPUHours float64
}

// Two rows stand for use that cannot be divided without guessing.
const (
	// NodeNotSeen is the use whose split over nodes was never seen.
	NodeNotSeen = "(not seen)"
	// NoGPUType holds all the CPU hours of a grouping by GPU type.
	NoGPUType = "(CPUs)"
)

// UsageGaps says what a cluster's figures lack.
type UsageGaps struct {
	Cluster string `json:"cluster"`
	// Observed is false if the jobs were never read in the period.
	Observed          bool  `json:"observed"`
	UnobservedSeconds int64 `json:"unobserved_seconds"`
	// OwnJobsOnly is set if PrivateData hid other people's jobs for any of the period.
	OwnJobsOnly bool `json:"own_jobs_only"`
	// These are the CPU hours of runs that count only until they were last seen, and of those whose GPUs are unknown.
	EndUnseenCPUHours   float64 `json:"end_unseen_cpu_hours"`
	GPUsUnknownCPUHours float64 `json:"gpus_unknown_cpu_hours"`
}

// CompareUsage puts the largest first, by GPU hours and then by CPU hours.
func CompareUsage(a, b UsageRow) int {
	return cmp.Or(cmp.Compare(b.GPUHours, a.GPUHours), cmp.Compare(b.CPUHours, a.CPUHours),
		strings.Compare(a.Cluster, b.Cluster), strings.Compare(a.Name, b.Name))
}
