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
	// Partition narrows it to the runs there.
	Partition string
	Login     string
	// Accounts holds an account and those under it.
	Accounts []string
	// These are turned into Login and Accounts, which differ from cluster to cluster, before history is asked. Name is a
	// login or, failing that, an account.
	Mine          bool
	Account, Name string
}

// Narrowed reports whether the query is about a person or an account.
func (q UsageQuery) Narrowed() bool {
	return q.Mine || q.Login != "" || q.Account != "" || q.Name != ""
}

// Usage is recorded use over a period.
type Usage struct {
	From, To time.Time
	By       Grouping
	// A cluster's rows add up to all its use.
	Rows []UsageRow
	// Gaps has an entry for each cluster.
	Gaps []UsageGaps
	// Partition is the query's.
	Partition string
	// Subjects has an entry for each cluster if the query was Narrowed. One that is Unknown or Withheld has no Rows or Gaps.
	Subjects []UsageSubject
}

// UsageSubject is the person or the account whose use was asked for, on one cluster.
type UsageSubject struct {
	Cluster, Login string
	// Accounts holds an account and then those under it. TreeUnknown is set if there may be more of those.
	Accounts    []string
	TreeUnknown bool
	// Unknown is set if the cluster has no trace of the account or, without one, of the login.
	Unknown bool
	// Withheld is set, and nothing else, if the audience may not see that use.
	Withheld bool
}

// UsageRow is the use by one user, account, node, GPU type, partition or QOS.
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
	// Imported is set if accounting was read for all that was observed, so that no job was too short to be seen.
	Imported bool `json:"imported"`
	// These are the CPU hours of runs that count only until they were last seen, and of those whose GPUs are unknown.
	EndUnseenCPUHours   float64 `json:"end_unseen_cpu_hours"`
	GPUsUnknownCPUHours float64 `json:"gpus_unknown_cpu_hours"`
}

// CompareUsage puts the largest first, by GPU hours and then by CPU hours.
func CompareUsage(a, b UsageRow) int {
	return cmp.Or(cmp.Compare(b.GPUHours, a.GPUHours), cmp.Compare(b.CPUHours, a.CPUHours),
		strings.Compare(a.Cluster, b.Cluster), strings.Compare(a.Name, b.Name))
}
