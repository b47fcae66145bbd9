package slurmstate

import (
	"cmp"
	"regexp"
	"strings"
)

// LimitScope is what a limit is counted over.
type LimitScope string

// The scopes.
const (
	// Shared counts all the jobs of a QOS, or of an association and those below it.
	Shared     LimitScope = "Grp"
	PerUser    LimitScope = "User"
	PerAccount LimitScope = "Account"
	PerJob     LimitScope = "Job"
	PerNode    LimitScope = "Node"
	// Minimum is the least that a job must ask for.
	Minimum LimitScope = "Min"
)

// LimitResource is what a limit counts.
type LimitResource string

// The resources that a job's record gives figures for. The others keep Slurm's spelling.
const (
	LimitCPUs      LimitResource = "Cpu"
	LimitMemory    LimitResource = "Mem"
	LimitNodes     LimitResource = "Node"
	LimitGRES      LimitResource = "GRES"
	LimitJobs      LimitResource = "Jobs"
	LimitSubmitted LimitResource = "Submit"
	LimitWallTime  LimitResource = "Wall"
)

// LimitMeasure is "" where a limit counts a resource itself, and otherwise says by what time it is multiplied.
type LimitMeasure string

// The measures.
const (
	// UsedMinutes is a budget that use eats up.
	UsedMinutes LimitMeasure = "Mins"
	// RunMinutes counts what running jobs have left of their time limits.
	RunMinutes LimitMeasure = "RunMins"
)

// Limit is one limit of a QOS or an association, read from the parts of its code.
type Limit struct {
	// QOS is false for an association's limit.
	QOS      bool
	Scope    LimitScope
	Resource LimitResource
	Measure  LimitMeasure
}

// limitCode's groups hold each part's spelling in sacctmgr or in the constants above; the rest absorbs Slurm's variants.
var limitCode = regexp.MustCompile(`^(Assoc|QOS|)(Grp|Max|Min)` +
	`(BB|Billing|Cpu|Energy|GRES|License|Mem|Node|Unknown|Submit|Jobs|Wall)(?:ory|Jobs?|Duration)?` +
	`(RunMins|Mins|)(?:Per(Job|Node|User|Account))?(?:Limit|NotSatisfied)?$`)

func parseLimit(code string) *Limit {
	parts := limitCode.FindStringSubmatch(strings.Replace(strings.Replace(code, "CPU", "Cpu", 1), "Minutes", "Mins", 1))
	if parts == nil {
		return nil
	}
	limit := &Limit{parts[1] != "Assoc", LimitScope(parts[2]), LimitResource(parts[3]), LimitMeasure(parts[4])}
	if parts[2] == "Max" {
		limit.Scope = cmp.Or(LimitScope(parts[5]), PerUser) // an association's MaxJobs and MaxSubmit name none
	}
	return limit
}

// Field is the limit's name in sacctmgr.
func (l Limit) Field() string {
	counted := "TRES" + string(l.Measure)
	if l.Resource == LimitJobs || l.Resource == LimitSubmitted || l.Resource == LimitWallTime {
		counted = string(l.Resource)
	}
	switch {
	case l.Scope == Shared || l.Scope == Minimum:
		return string(l.Scope) + counted
	case l.Scope == PerNode:
		return "Max" + counted + "PerNode"
	case l.Scope == PerAccount:
		return "Max" + counted + "PA"
	case l.Scope == PerUser && l.QOS:
		return "Max" + counted + "PU"
	}
	return "Max" + counted
}

// IsBudget reports whether use counts against the limit for good, and not only while a job runs.
func (l Limit) IsBudget() bool {
	return l.Scope == Shared && (l.Measure == UsedMinutes || l.Resource == LimitWallTime)
}

// limitKinds gives each limit's parts, in the order in which Slurm tests those of one QOS or association.
var limitKinds = []struct {
	name LimitName
	Limit
}{
	{GrpSubmitJobs, Limit{Scope: Shared, Resource: LimitSubmitted}},
	{MaxSubmitJobsPerAccount, Limit{Scope: PerAccount, Resource: LimitSubmitted}},
	{MaxSubmitJobsPerUser, Limit{Scope: PerUser, Resource: LimitSubmitted}},
	{MaxSubmitJobs, Limit{Scope: PerUser, Resource: LimitSubmitted}},
	{GrpJobs, Limit{Scope: Shared, Resource: LimitJobs}},
	{GrpWall, Limit{Scope: Shared, Resource: LimitWallTime}},
	{MaxJobsPerAccount, Limit{Scope: PerAccount, Resource: LimitJobs}},
	{MaxJobsPerUser, Limit{Scope: PerUser, Resource: LimitJobs}},
	{MaxJobs, Limit{Scope: PerUser, Resource: LimitJobs}},
	{MaxWall, Limit{Scope: PerJob, Resource: LimitWallTime}},
	{GrpTRESMins, Limit{Scope: Shared, Measure: UsedMinutes}},
	{GrpTRES, Limit{Scope: Shared}},
	{GrpTRESRunMins, Limit{Scope: Shared, Measure: RunMinutes}},
	{MaxTRESRunMinsPerAccount, Limit{Scope: PerAccount, Measure: RunMinutes}},
	{MaxTRESRunMinsPerUser, Limit{Scope: PerUser, Measure: RunMinutes}},
	{MaxTRESMinsPerJob, Limit{Scope: PerJob, Measure: UsedMinutes}},
	{MaxTRESPerJob, Limit{Scope: PerJob}},
	{MaxTRESPerNode, Limit{Scope: PerNode}},
	{MinTRESPerJob, Limit{Scope: Minimum}},
	{MaxTRESPerAccount, Limit{Scope: PerAccount}},
	{MaxTRESPerUser, Limit{Scope: PerUser}},
}

// place is the limit's in limitKinds, or -1.
func (k LimitKey) place() int {
	for i := range limitKinds {
		if limitKinds[i].name == k.Name {
			return i
		}
	}
	return -1
}

// kind is the limit as Slurm's reason would give it, if it were an association's.
func (k LimitKey) kind() Limit {
	kind := limitKinds[k.place()].Limit
	family, _, _ := strings.Cut(string(k.TRES), "/")
	kind.Resource = cmp.Or(kind.Resource, tresResources[family], "Unknown")
	return kind
}

var tresResources = map[string]LimitResource{
	"cpu": LimitCPUs, "mem": LimitMemory, "node": LimitNodes, "gres": LimitGRES,
	"billing": "Billing", "license": "License", "energy": "Energy", "bb": "BB",
}
