package slurmstate

import (
	"strings"
	"time"
)

// WaitClass says what kind of thing keeps a job waiting.
type WaitClass uint8

// The classes.
const (
	// WaitsOtherwise is for licenses, reservations, faults, and whatever is not known.
	WaitsOtherwise WaitClass = iota
	// WaitsForRoom means that it lacks only resources or its turn.
	WaitsForRoom
	// WaitsForMaintenance means that it could not end in time, so later jobs pass it.
	WaitsForMaintenance
	// WaitsByChoice is for what its owner asked it to wait for.
	WaitsByChoice
	WaitsOnHold
	// WaitsAtLimit is for a limit of a QOS or an association that other jobs, or past use, count against.
	WaitsAtLimit
	// WaitsForever means that it cannot start as it is.
	WaitsForever
)

// Reason is what Slurm says of a waiting job.
type Reason struct {
	// Code is Slurm's code, also where it printed a sentence for one. Text that is not known is kept as it is.
	Code  string
	Class WaitClass
	// Limit is set where the code names a limit of a QOS or an association.
	Limit *Limit
}

// ReadReason reads a code, or a sentence that stands for one.
func ReadReason(text string) Reason {
	if text == "ReqNodeNotAvail, Reserved for maintenance" {
		return Reason{Code: "ReqNodeNotAvail", Class: WaitsForMaintenance}
	}
	code := codeOf(text)
	if class := classOf(code); class != WaitsOtherwise {
		return Reason{Code: code, Class: class}
	}
	switch limit := parseLimit(code); {
	case limit == nil:
		return Reason{Code: code}
	case limit.Scope == Minimum || limit.Scope == PerJob || limit.Scope == PerNode:
		return Reason{code, WaitsForever, limit}
	default:
		return Reason{code, WaitsAtLimit, limit}
	}
}

// WaitClass classes the reason of a waiting job.
func (j *Job) WaitClass() WaitClass { return ReadReason(j.Reason).Class }

// FreeToStart reports whether a waiting job has been kept only by the cluster since Eligible. A hold or a dependency
// can come later, and leaves that time standing.
func (j *Job) FreeToStart(at time.Time) bool {
	class := j.WaitClass()
	return !j.Eligible.IsZero() && !j.Eligible.After(at) && class != WaitsByChoice && class != WaitsOnHold && class != WaitsForever
}

func classOf(code string) WaitClass {
	switch code {
	case "", "Resources", "Priority", "ReqNodeNotAvail", "SchedDefer":
		return WaitsForRoom
	case "Dependency", "BeginTime", "JobArrayTaskLimit":
		return WaitsByChoice
	case "JobHeldUser", "JobHeldAdmin", "JobHoldMaxRequeue", "JobLaunchFailure", "BurstBufferOperation":
		return WaitsOnHold
	case "AccountingPolicy", "AssociationJobLimit", "AssociationResourceLimit", "AssociationTimeLimit",
		"QOSJobLimit", "QOSResourceLimit", "QOSTimeLimit", "QOSUsageThreshold":
		return WaitsAtLimit
	case "DependencyNeverSatisfied", "PartitionTimeLimit", "PartitionConfig", "MaxMemPerLimit", "BadConstraints", "DeadLine",
		"AccountNotAllowed", "QOSNotAllowed", "ReservationDeleted", "ReservationInvalid":
		return WaitsForever
	}
	return WaitsOtherwise
}

// codeOf maps the sentences that Slurm prints in place of a code back to it.
func codeOf(text string) string {
	starts := func(prefix string) bool { return strings.HasPrefix(text, prefix) }
	switch {
	case starts("ReqNodeNotAvail"):
		return "ReqNodeNotAvail"
	case starts("Nodes required for job are"):
		return "Resources"
	case starts("launch failure limit exceeded"):
		return "JobHoldMaxRequeue"
	case starts("launch failed requeued"), starts("user env retrieval failed"):
		return "JobLaunchFailure"
	case starts("job requeued in"):
		return "JobHeldUser"
	case starts("Reservation ") && strings.HasSuffix(text, " was deleted"):
		return "ReservationDeleted"
	case starts("Reservation ") && strings.HasSuffix(text, " is invalid"):
		return "ReservationInvalid"
	case starts("Job is at or exceeds QOS"):
		return "QOSResourceLimit"
	case starts("Job's account not permitted"):
		return "AccountNotAllowed"
	case starts("Job's QOS not permitted"):
		return "QOSNotAllowed"
	case starts("uid ") && strings.Contains(text, "not in group permitted"):
		return "PartitionConfig"
	}
	return text
}
