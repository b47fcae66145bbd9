package slurmstate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// PartitionState is UP, DOWN, DRAIN or INACTIVE, or "" where the source does not say.
type PartitionState string

// The states of a partition.
const (
	PartitionUp       PartitionState = "UP"
	PartitionDown     PartitionState = "DOWN"
	PartitionDrain    PartitionState = "DRAIN"
	PartitionInactive PartitionState = "INACTIVE"
)

// Partition is a queue with its nodes and limits. A count limit of 0 is no limit.
type Partition struct {
	Name  string
	State PartitionState
	Nodes []string

	Default, Hidden, RootOnly, NeedsReservation bool
	// AccessUnknown is set where the source cannot tell RootOnly or NeedsReservation, which are then false.
	AccessUnknown bool
	// Exclusive gives jobs whole nodes; ExclusiveUser lets only one user's jobs share a node.
	Exclusive, ExclusiveUser bool
	// ExclusiveTopology gives a job its whole part of the network. Topology names the partition's own layout, if any.
	ExclusiveTopology bool
	Topology          string
	// JobsPerCore is the count of OverSubscribe=YES or FORCE, and otherwise 0. Under FORCE jobs share without asking.
	JobsPerCore   int
	ForcesSharing bool
	// SelectParameters replaces the cluster's, unless it is empty.
	SelectParameters []string
	// SubmitHosts is the hostlist from which jobs may be submitted, or "" for anywhere.
	SubmitHosts string
	// An empty Allow list admits all.
	AllowGroups, AllowAccounts, AllowQOS, DenyAccounts, DenyQOS []string
	// QOS is the one whose limits apply to the partition's jobs.
	QOS string
	// BillingWeights is TRESBillingWeights, with that of memory for each MiB.
	BillingWeights map[TRES]float64

	// MaxTime can be Unlimited.
	MaxTime, DefaultTime             Optional[time.Duration]
	MinNodes, MaxNodes               int
	MaxCPUsPerNode, MaxCPUsPerSocket int
	DefaultMemory, MaxMemory         Memory
	DefaultCPUsPerGPU                int

	PriorityTier int
	PreemptMode  string
}

// SetOverSubscribe reads the YES:4 or FORCE:4 of OverSubscribe. Any other value shares nothing.
func (p *Partition) SetOverSubscribe(value string) {
	const byDefault = 4
	mode, count, _ := strings.Cut(strings.ToUpper(value), ":")
	if mode == "YES" || mode == "FORCE" {
		jobs, _ := strconv.ParseUint(count, 10, 16) // 0 if there is none
		p.JobsPerCore, p.ForcesSharing = cmp.Or(int(jobs), byDefault), mode == "FORCE"
	}
}

// Reservation sets nodes or cores aside for a time.
type Reservation struct {
	Name       string
	Start, End time.Time
	Nodes      []string
	// Cores lists the reserved core ids of those nodes that are not reserved whole.
	Cores map[string]Ranges
	// GRES is the generic resources of all its nodes together, by their names in TRES: gpu, which takes in gpu:h100.
	GRES map[string]int
	// A name that starts with - is denied.
	Users, Groups, Accounts []string
	// Flags are as Slurm spells them: MAINT, MAGNETIC, DAILY and so on.
	Flags     []string
	Partition string
}

// ReserveCores notes a node's reserved core ids. A list that cannot be read, such as (null), leaves the node reserved
// whole, so that nothing is wrongly called free.
func (r *Reservation) ReserveCores(node, list string) {
	if ids, err := ParseRanges(list); err == nil && len(ids) > 0 {
		if r.Cores == nil {
			r.Cores = map[string]Ranges{}
		}
		r.Cores[node] = ids
	}
}

// IsMaintenance reports whether the nodes are set aside to be worked on.
func (r *Reservation) IsMaintenance() bool { return slices.Contains(r.Flags, "MAINT") }

// Settings is what slurmbot uses of slurm.conf.
type Settings struct {
	ClusterName, Version string
	// SelectType and SelectParameters are as in slurm.conf: select/cons_tres and CR_CORE_MEMORY, in upper case.
	SelectType       string
	SelectParameters []string

	DefaultMemory, MaxMemory Memory
	DefaultCPUsPerGPU        int
	PreemptType, PreemptMode string
	// Scheduler is SchedulerType. Topology is TopologyPlugin, or "" for one that puts no bounds on a job's nodes.
	Scheduler, Topology string
	// ChangesFeatures is set where a plugin reboots nodes to change their features, and FiltersJobs where one can
	// change or refuse a job as it is submitted.
	ChangesFeatures, FiltersJobs bool

	// PrivateData lists what Slurm hides from ordinary users, in lower case: jobs, reservations and so on.
	PrivateData []string
	// PrivateDataUnknown is set where the output lacks that line, or a job's text could have forged it.
	PrivateDataUnknown bool
	Accounting         bool
	// Enforce is AccountingStorageEnforce in lower case, with what its words imply: associations, limits, qos, safe.
	Enforce []string
	// EnforceUnknown is set where the output lacks that line, so that an empty Enforce proves nothing.
	EnforceUnknown bool
	// PriorityFlags is in upper case. UsageHalfLife is 0 where use never decays, and UsageReset is PriorityUsageResetPeriod.
	PriorityFlags []string
	UsageHalfLife Optional[time.Duration]
	UsageReset    string
	// Slurmdbd is nil until slurmdbd has told its settings.
	Slurmdbd *AccountingSettings
	// SlurmUser is the account that the controller runs as, from which nothing is hidden.
	SlurmUser string
}

// SetTopology reads TopologyPlugin.
func (s *Settings) SetTopology(plugin string) {
	if !slices.Contains([]string{"none", "flat", "default", "3d_torus"}, strings.TrimPrefix(plugin, "topology/")) {
		s.Topology = plugin
	}
}

// SetEnforce reads AccountingStorageEnforce. Slurm itself spells out what its words imply.
func (s *Settings) SetEnforce(words []string) {
	for _, word := range words {
		if word = strings.ToLower(word); word != "none" {
			s.Enforce = append(s.Enforce, word)
		}
	}
}

// Hides reports whether PrivateData lists a kind of data. Settings that are nil hide nothing.
func (s *Settings) Hides(kind string) bool { return s != nil && slices.Contains(s.PrivateData, kind) }

// AccountingSettings is what slurmbot uses of slurmdbd.conf.
type AccountingSettings struct {
	PrivateData []string
}

// AccountingHides reports whether slurmdbd's own PrivateData is known to list a kind of data.
func (s *Settings) AccountingHides(kind string) bool {
	return s != nil && s.Slurmdbd != nil && slices.Contains(s.Slurmdbd.PrivateData, kind)
}

// AwaitsAccounting reports whether there is a slurmdbd whose settings are not known.
func (s *Settings) AwaitsAccounting() bool { return s != nil && s.Accounting && s.Slurmdbd == nil }
