// Package pending puts Slurm's reasons for a job's wait into words.
package pending

import (
	"cmp"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// Outlook says whether waiting helps.
type Outlook string

// The outlooks.
const (
	// Clears means that the cause passes by itself.
	Clears Outlook = "clears"
	// Depends is for a limit that frees up as jobs end, unless the job alone is over it.
	Depends Outlook = "depends"
	// NeedsAction means that someone must do something, though the job itself may be sound.
	NeedsAction Outlook = "needs_action"
	// Never means that the job cannot start as it is.
	Never Outlook = "never"
	// Unknown is for a reason that does not tell.
	Unknown Outlook = "unknown"
)

// Reason is what one of Slurm's reasons means. Its Code is "" for text that is not known, and "None" for no reason.
type Reason struct {
	slurmstate.Reason
	// Meaning is a clause about the job, such as "its owner holds it".
	Meaning chat.Text
	Outlook Outlook
	// Advice is what to do about it, in whole sentences. It can be empty.
	Advice chat.Text
}

// Explain reads a code, or a sentence that stands for one. job is the id to put in suggested commands.
func Explain(text, job string) Reason {
	r := slurmstate.ReadReason(text)
	r.Code = cmp.Or(r.Code, "None")
	switch {
	case r.Limit != nil:
		return Reason{r, limitMeaning(r.Limit), outlookOf(r), limitAdvice(r)}
	case meanings[r.Code] != nil:
		return Reason{r, meanings[r.Code], outlookOf(r), adviceOn(r.Code, job)}
	}
	return Reason{Meaning: chat.Textf("Slurm says “%.200s”", text), Outlook: Unknown}
}

func outlookOf(r slurmstate.Reason) Outlook {
	switch {
	case r.Class == slurmstate.WaitsForever:
		return Never
	case r.Class == slurmstate.WaitsOnHold:
		return NeedsAction
	case r.Limit != nil:
		return limitOutlook(r.Limit)
	}
	switch r.Code {
	case "AssociationResourceLimit", "QOSResourceLimit":
		return Depends
	case "PartitionNodeLimit", // Slurm also says this when too few of the partition's nodes are in service
		"PartitionDown", "PartitionInactive", "InvalidAccount", "InvalidQOS", "AssociationTimeLimit", "QOSTimeLimit",
		"FrontEndDown", "BlockMaxError":
		return NeedsAction
	case "AccountingPolicy", "ReqNodeNotAvail", "NodeDown", "SystemFailure",
		"NonZeroExitCode", "RaisedSignal", "OutOfMemory", "TimeLimit", "InactiveLimit": // a requeued job can still show these
		return Unknown
	}
	return Clears
}

var meanings = map[string]chat.Text{
	"None":                     chat.Textf("the scheduler has not looked at it yet"),
	"Resources":                chat.Textf("the resources it needs are not free"),
	"Priority":                 chat.Textf("jobs of higher priority are ahead of it"),
	"Dependency":               chat.Textf("it depends on another job"),
	"BeginTime":                chat.Textf("its earliest start time has not come"),
	"JobArrayTaskLimit":        chat.Textf("its array already runs as many tasks as it may at once"),
	"Licenses":                 chat.Textf("the licenses it needs are in use"),
	"Reservation":              chat.Textf("its reservation has not begun, or has no room for it"),
	"Constraints":              chat.Textf("no nodes with the features it asks for are free"),
	"Cleaning":                 chat.Textf("it was requeued, and its last run is still being cleaned up"),
	"Prolog":                   chat.Textf("the site's start-up script for it is still running"),
	"SchedDefer":               chat.Textf("it asked to start at once, but this site schedules in batches"),
	"FedJobLock":               chat.Textf("the clusters of the federation are settling which one runs it"),
	"BurstBufferResources":     chat.Textf("the burst buffer has no room for it yet"),
	"BurstBufferStageIn":       chat.Textf("its files are being copied to the burst buffer"),
	"MpiPortsBusy":             chat.Textf("the network ports set aside for MPI are all taken"),
	"NvidiaImexChannels":       chat.Textf("the NVIDIA IMEX channels, which link GPUs across nodes, are all taken"),
	"MaxPoweredUpNodes":        chat.Textf("as many nodes are switched on as the site allows"),
	"PowerNotAvail":            chat.Textf("starting it would take the cluster over its power cap"),
	"PowerReserved":            chat.Textf("the electrical power it needs is set aside for others"),
	"JobHeldUser":              chat.Textf("it is on hold"),
	"JobHeldAdmin":             chat.Textf("an administrator put it on hold"),
	"JobHoldMaxRequeue":        chat.Textf("it was put on hold after too many requeues"),
	"JobLaunchFailure":         chat.Textf("it could not be launched on its nodes"),
	"BurstBufferOperation":     chat.Textf("a burst buffer step for it failed"),
	"ReservationDeleted":       chat.Textf("its reservation was deleted"),
	"ReservationInvalid":       chat.Textf("it may not use the reservation it names"),
	"DependencyNeverSatisfied": chat.Textf("a job it depends on did not end as required"),
	"PartitionTimeLimit":       chat.Textf("its time limit is over its partition's"),
	"PartitionNodeLimit":       chat.Textf("its partition does not allow, or cannot supply, that number of nodes"),
	"PartitionConfig":          chat.Textf("its partition does not allow, or has no nodes for, such a job"),
	"MaxMemPerLimit":           chat.Textf("it asks for more RAM for each CPU or node than is allowed"),
	"BadConstraints":           chat.Textf("no set of nodes can meet its constraints"),
	"DeadLine":                 chat.Textf("it can no longer finish by its deadline"),
	"AccountNotAllowed":        chat.Textf("its account may not use its partition"),
	"QOSNotAllowed":            chat.Textf("its QOS may not be used with its partition or account"),
	"InvalidAccount":           chat.Textf("Slurm does not accept its account"),
	"InvalidQOS":               chat.Textf("Slurm does not accept its QOS"),
	"AccountingPolicy":         chat.Textf("an accounting limit stops it, and Slurm does not say which"),
	"AssociationJobLimit":      chat.Textf("its user or account has as many jobs as allowed"),
	"AssociationResourceLimit": chat.Textf("it would take its user or account over a resource limit"),
	"AssociationTimeLimit":     chat.Textf("it would take its user or account over a time limit"),
	"QOSJobLimit":              chat.Textf("its QOS has as many jobs as allowed"),
	"QOSResourceLimit":         chat.Textf("it would go over a resource limit of its QOS"),
	"QOSTimeLimit":             chat.Textf("it would go over a time limit of its QOS"),
	"QOSUsageThreshold":        chat.Textf("recent use has put its fair share below what its QOS demands"),
	"ReqNodeNotAvail":          chat.Textf("nodes it needs are down, drained or reserved"),
	"NodeDown":                 chat.Textf("a node it needs is down"),
	"PartitionDown":            chat.Textf("its partition is down"),
	"PartitionInactive":        chat.Textf("its partition is switched off"),
	"FrontEndDown":             chat.Textf("no front-end node is up to launch it"),
	"SystemFailure":            chat.Textf("Slurm, a file system or the network failed"),
	"BlockFreeAction":          chat.Textf("the BlueGene block it needs is being freed"),
	"BlockMaxError":            chat.Textf("the BlueGene block it needs has too many faults"),
	"NonZeroExitCode":          chat.Textf("its last run exited with an error"),
	"RaisedSignal":             chat.Textf("a signal ended its last run"),
	"OutOfMemory":              chat.Textf("its last run ran out of memory (RAM)"),
	"TimeLimit":                chat.Textf("its last run reached its time limit"),
	"InactiveLimit":            chat.Textf("its last run was ended because srun or salloc stopped answering"),
}

func adviceOn(code, job string) chat.Text {
	switch code {
	case "Priority":
		return chat.Textf("A shorter time limit can let it slip in earlier.")
	case "BeginTime":
		return chat.Textf("To let it start now: `scontrol update job=%s StartTime=now`", job)
	case "JobArrayTaskLimit":
		return chat.Textf("To allow more: `scontrol update job=%s ArrayTaskThrottle=N`", job)
	case "JobHeldUser":
		return chat.Textf("Its owner can free it: `scontrol release %s`", job)
	case "JobHeldAdmin":
		return chat.Textf("Only an administrator can free it, with `scontrol release %s`", job)
	case "JobHoldMaxRequeue":
		return chat.Textf("Find out why its runs fail, then: `scontrol release %s`", job)
	case "JobLaunchFailure":
		return chat.Textf("Check that its folder and output file can be reached, then: `scontrol release %s`", job)
	case "BurstBufferOperation":
		return chat.Textf("`scontrol show job %s` has the error.", job)
	case "ReservationDeleted", "ReservationInvalid":
		return chat.Textf("Submit it again without that reservation.")
	case "DependencyNeverSatisfied":
		return chat.Textf("Cancel it, or drop the dependency: `scontrol update job=%s Dependency=`", job)
	case "PartitionTimeLimit":
		return chat.Textf("Shorten it, or use another partition.")
	case "PartitionNodeLimit":
		return chat.Textf("Change the number of nodes, or use another partition.")
	case "PartitionConfig":
		return chat.Textf("Ask for less, or use another partition.")
	case "MaxMemPerLimit":
		return chat.Textf("Ask for less RAM, or for more CPUs.")
	case "BadConstraints":
		return chat.Textf("Check its features and the layout of its tasks, and submit it again.")
	case "DeadLine":
		return chat.Textf("Submit it again with a later --deadline.")
	case "AccountNotAllowed":
		return chat.Textf("Use another account or partition.")
	case "QOSNotAllowed":
		return chat.Textf("Use another QOS or partition.")
	case "InvalidAccount", "InvalidQOS":
		return chat.Textf("Use another, or ask an administrator.")
	case "AccountingPolicy", "AssociationJobLimit", "AssociationResourceLimit", "AssociationTimeLimit":
		return chat.Textf("`sacctmgr show assoc` lists the limits.")
	case "QOSJobLimit", "QOSResourceLimit", "QOSTimeLimit":
		return chat.Textf("`sacctmgr show qos` lists the limits.")
	case "QOSUsageThreshold":
		return chat.Textf("`sshare` shows the share, which recovers with time.")
	case "PartitionDown", "PartitionInactive":
		return chat.Textf("Use another partition, or ask an administrator.")
	case "NodeDown", "FrontEndDown", "SystemFailure", "BlockMaxError":
		return chat.Textf("If this lasts, tell an administrator.")
	}
	return nil
}
