package slurmstate

import (
	"slices"
	"strings"
	"time"
)

// TRES is something that Slurm's accounting counts, as it spells it: cpu, mem, node, billing, gres/gpu, gres/gpu:a100,
// license/matlab. It is "" for a limit on jobs or on time.
type TRES string

// The TRES that every cluster has, and GPUs.
const (
	TRESCPU     TRES = "cpu"
	TRESMemory  TRES = "mem"
	TRESNode    TRES = "node"
	TRESBilling TRES = "billing"
	TRESGPU     TRES = "gres/gpu"
)

// LimitName is a limit's name in sacctmgr.
type LimitName string

// The limits.
const (
	GrpJobs                  LimitName = "GrpJobs"
	GrpSubmitJobs            LimitName = "GrpSubmitJobs"
	GrpWall                  LimitName = "GrpWall"
	GrpTRES                  LimitName = "GrpTRES"
	GrpTRESMins              LimitName = "GrpTRESMins"
	GrpTRESRunMins           LimitName = "GrpTRESRunMins"
	MaxJobs                  LimitName = "MaxJobs"
	MaxJobsPerUser           LimitName = "MaxJobsPerUser"
	MaxJobsPerAccount        LimitName = "MaxJobsPerAccount"
	MaxSubmitJobs            LimitName = "MaxSubmitJobs"
	MaxSubmitJobsPerUser     LimitName = "MaxSubmitJobsPerUser"
	MaxSubmitJobsPerAccount  LimitName = "MaxSubmitJobsPerAccount"
	MaxWall                  LimitName = "MaxWall"
	MaxTRESPerJob            LimitName = "MaxTRESPerJob"
	MinTRESPerJob            LimitName = "MinTRESPerJob"
	MaxTRESPerNode           LimitName = "MaxTRESPerNode"
	MaxTRESPerUser           LimitName = "MaxTRESPerUser"
	MaxTRESPerAccount        LimitName = "MaxTRESPerAccount"
	MaxTRESMinsPerJob        LimitName = "MaxTRESMinsPerJob"
	MaxTRESRunMinsPerUser    LimitName = "MaxTRESRunMinsPerUser"
	MaxTRESRunMinsPerAccount LimitName = "MaxTRESRunMinsPerAccount"
)

// LimitKey is one limit on one TRES.
type LimitKey struct {
	Name LimitName
	TRES TRES
}

// Figures gives limits' values, or what is used of them. A limit that is absent is not set, and 0 is a limit. Times
// are minutes, and memory is MiB.
type Figures map[LimitKey]int64

// Association is an account, or a user's place in one.
type Association struct {
	// User is "" for an account's own row, and Partition unless the row is for one partition.
	Account, User, Partition string
	// ParentAccount is set on an account's row, other than root's. A user's parent is the row of their account.
	ParentAccount string
	// Default marks the user's default account.
	Default bool
	// QOS lists those that may be used, already inherited. It is nil where that could not be read.
	QOS        []string
	DefaultQOS string
	// Limits has the Max limits that a user's row inherits. Used is the controller's own count at Policy.UsedAt, of the
	// limits that are set; it is nil where the source has none, and over REST has only the minutes spent.
	Limits, Used Figures
	Share        FairShare
}

// FairShare is where an association stands. NormalShares and EffectiveUsage are parts of the whole cluster's shares and
// use, also under Fair Tree, where sshare's are parts of one level. Factor, which only a user has, is
// what priority is given for it, from 0 to 1.
type FairShare struct {
	NormalShares, EffectiveUsage, Factor Optional[float64]
}

// QOS is a quality of service.
type QOS struct {
	Name     string
	Priority int
	// Flags are as sacctmgr spells them: DenyOnLimit, OverPartQOS, PartitionTimeLimit. With the factors, they are
	// unknown unless Described is set, as only slurmdbd tells them.
	Flags                    []string
	UsageFactor, LimitFactor Optional[float64]
	Described                bool
	// Lacking is set where the QOS may have limits that the source does not tell.
	Lacking bool
	// Limits are absolute, also for a Relative QOS. The rest are as Association.Used.
	Limits, Used              Figures
	UsedByUser, UsedByAccount map[string]Figures
}

// Policy is one read of the associations and the QOS. It is immutable, and successive snapshots share one until it is read anew.
type Policy struct {
	// At is when the read of its oldest part began, and is zero where no read has worked. UsedAt is the same for the
	// controller's counts, which are renewed while slurmdbd is down.
	At, UsedAt time.Time
	// Failure is why a later read failed, or why this one is not whole.
	Failure error
	// Partial is set where PrivateData may hide associations, so that a user with none may well have some.
	Partial bool
	// Only is nil unless just these logins were asked for, as at the terminal.
	Only         []string
	Associations []Association
	QOS          []QOS
}

// MayHide reports whether a login may have associations that the policy lacks.
func (p *Policy) MayHide(login string) bool {
	return p.Partial || p.Only != nil && !slices.ContainsFunc(p.Only, func(read string) bool { return strings.EqualFold(read, login) })
}

// License is one of the licenses that jobs ask for with -L.
type License struct {
	// Name has the @server of a remote one.
	Name                        string
	Total, Used, Free, Reserved int
}

// The factors of a priority. Nice is the only one that usually takes points away.
const (
	FactorAge         = "age"
	FactorAssociation = "association"
	FactorFairShare   = "fair_share"
	FactorJobSize     = "job_size"
	FactorPartition   = "partition"
	FactorQOS         = "qos"
	FactorNice        = "nice"
	FactorSite        = "site"
	FactorTRES        = "tres"
)

// PriorityPart is what one factor, such as age or fair share, adds to a waiting job's priority.
type PriorityPart struct {
	Factor string
	Points float64
}
