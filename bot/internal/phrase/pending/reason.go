package pending

import (
	"strings"

	"slurmbot/bot/internal/chat"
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

// Reason is what one of Slurm's reasons means.
type Reason struct {
	// Code is Slurm's code, also where Slurm printed a sentence for it. It is "" for text that is not known.
	Code string
	// Meaning is a clause about the job, such as "its owner holds it".
	Meaning chat.Text
	Outlook Outlook
	// Advice is what to do about it, in whole sentences. It can be empty.
	Advice chat.Text
	// Limit is set for the limits of a QOS or an association.
	Limit *Limit
}

// Explain reads a code, or a sentence that stands for one. job is the id to put in suggested commands.
func Explain(text, job string) Reason {
	if limit, ok := parseLimit(text); ok {
		return Reason{text, limit.meaning(), limit.outlook(), limit.advice(), &limit}
	}
	code := codeOf(text)
	for _, family := range []func(code, job string) Reason{queued, held, refused, limited, unavailable, over} {
		if reason := family(code, job); reason.Meaning != nil {
			reason.Code = code
			return reason
		}
	}
	return Reason{Meaning: chat.Textf("Slurm says “%.200s”", text), Outlook: Unknown}
}

// codeOf maps the sentences that Slurm prints in place of a code back to it.
func codeOf(text string) string {
	starts := func(prefix string) bool { return strings.HasPrefix(text, prefix) }
	switch {
	case text == "":
		return "None"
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

func means(outlook Outlook, meaning chat.Text, advice ...chat.Text) Reason {
	return Reason{Meaning: meaning, Outlook: outlook, Advice: chat.Join(advice, " ")}
}

// queued covers the ordinary waits.
func queued(code, job string) Reason {
	switch code {
	case "None":
		return means(Clears, chat.Textf("the scheduler has not looked at it yet"))
	case "Resources":
		return means(Clears, chat.Textf("the resources it needs are not free"))
	case "Priority":
		return means(Clears, chat.Textf("jobs of higher priority are ahead of it"),
			chat.Textf("A shorter time limit can let it slip in earlier."))
	case "Dependency":
		return means(Clears, chat.Textf("it depends on another job"))
	case "BeginTime":
		return means(Clears, chat.Textf("its earliest start time has not come"),
			chat.Textf("To let it start now: `scontrol update job=%s StartTime=now`", job))
	case "JobArrayTaskLimit":
		return means(Clears, chat.Textf("its array already runs as many tasks as it may at once"),
			chat.Textf("To allow more: `scontrol update job=%s ArrayTaskThrottle=N`", job))
	case "Licenses":
		return means(Clears, chat.Textf("the licenses it needs are in use"), chat.Textf("`scontrol show licenses` counts them."))
	case "Reservation":
		return means(Clears, chat.Textf("its reservation has not begun, or has no room for it"))
	case "Constraints":
		return means(Clears, chat.Textf("no nodes with the features it asks for are free"))
	case "Cleaning":
		return means(Clears, chat.Textf("it was requeued, and its last run is still being cleaned up"))
	case "Prolog":
		return means(Clears, chat.Textf("the site's start-up script for it is still running"))
	case "SchedDefer":
		return means(Clears, chat.Textf("it asked to start at once, but this site schedules in batches"))
	case "FedJobLock":
		return means(Clears, chat.Textf("the clusters of the federation are settling which one runs it"))
	case "BurstBufferResources":
		return means(Clears, chat.Textf("the burst buffer has no room for it yet"))
	case "BurstBufferStageIn":
		return means(Clears, chat.Textf("its files are being copied to the burst buffer"))
	case "MpiPortsBusy":
		return means(Clears, chat.Textf("the network ports set aside for MPI are all taken"))
	case "NvidiaImexChannels":
		return means(Clears, chat.Textf("the NVIDIA IMEX channels, which link GPUs across nodes, are all taken"))
	case "MaxPoweredUpNodes":
		return means(Clears, chat.Textf("as many nodes are switched on as the site allows"))
	case "PowerNotAvail":
		return means(Clears, chat.Textf("starting it would take the cluster over its power cap"))
	case "PowerReserved":
		return means(Clears, chat.Textf("the electrical power it needs is set aside for others"))
	}
	return Reason{}
}

// held covers jobs that stay put until someone releases them.
func held(code, job string) Reason {
	release := chat.Textf("`scontrol release %s`", job)
	switch code {
	case "JobHeldUser":
		return means(NeedsAction, chat.Textf("it is on hold"), chat.Textf("Its owner can free it: %s", release))
	case "JobHeldAdmin":
		return means(NeedsAction, chat.Textf("an administrator put it on hold"),
			chat.Textf("Only an administrator can free it, with %s", release))
	case "JobHoldMaxRequeue":
		return means(NeedsAction, chat.Textf("it was put on hold after too many requeues"),
			chat.Textf("Find out why its runs fail, then: %s", release))
	case "JobLaunchFailure":
		return means(NeedsAction, chat.Textf("it could not be launched on its nodes"),
			chat.Textf("Check that its folder and output file can be reached, then: %s", release))
	case "BurstBufferOperation":
		return means(NeedsAction, chat.Textf("a burst buffer step for it failed"),
			chat.Textf("`scontrol show job %s` has the error.", job))
	case "ReservationDeleted":
		return means(Never, chat.Textf("its reservation was deleted"), chat.Textf("Submit it again without that reservation."))
	case "ReservationInvalid":
		return means(Never, chat.Textf("it may not use the reservation it names"), chat.Textf("Submit it again without that reservation."))
	}
	return Reason{}
}

// refused covers requests that are at odds with the cluster's rules.
func refused(code, job string) Reason {
	switch code {
	case "DependencyNeverSatisfied":
		return means(Never, chat.Textf("a job it depends on did not end as required"),
			chat.Textf("Cancel it, or drop the dependency: `scontrol update job=%s Dependency=`", job))
	case "PartitionTimeLimit":
		return means(Never, chat.Textf("its time limit is over its partition's"), chat.Textf("Shorten it, or use another partition."))
	case "PartitionNodeLimit":
		// Slurm also says this when too few of the partition's nodes are in service.
		return means(NeedsAction, chat.Textf("its partition does not allow, or cannot supply, that number of nodes"),
			chat.Textf("Change the number of nodes, or use another partition."))
	case "PartitionConfig":
		return means(Never, chat.Textf("its partition does not allow, or has no nodes for, such a job"),
			chat.Textf("Ask for less, or use another partition."))
	case "MaxMemPerLimit":
		return means(Never, chat.Textf("it asks for more memory for each CPU or node than is allowed"),
			chat.Textf("Ask for less memory, or for more CPUs."))
	case "BadConstraints":
		return means(Never, chat.Textf("no set of nodes can meet its constraints"),
			chat.Textf("Check its features and the layout of its tasks, and submit it again."))
	case "DeadLine":
		return means(Never, chat.Textf("it can no longer finish by its deadline"), chat.Textf("Submit it again with a later --deadline."))
	case "AccountNotAllowed":
		return means(Never, chat.Textf("its account may not use its partition"), chat.Textf("Use another account or partition."))
	case "QOSNotAllowed":
		return means(Never, chat.Textf("its QOS may not be used with its partition or account"), chat.Textf("Use another QOS or partition."))
	case "InvalidAccount":
		return means(NeedsAction, chat.Textf("Slurm does not accept its account"), chat.Textf("Use another, or ask an administrator."))
	case "InvalidQOS":
		return means(NeedsAction, chat.Textf("Slurm does not accept its QOS"), chat.Textf("Use another, or ask an administrator."))
	}
	return Reason{}
}

// limited covers the accounting limits whose codes do not say which limit it is.
func limited(code, _ string) Reason {
	qos, association := chat.Textf("`sacctmgr show qos` lists the limits."), chat.Textf("`sacctmgr show assoc` lists the limits.")
	switch code {
	case "AccountingPolicy":
		return means(Unknown, chat.Textf("an accounting limit stops it, and Slurm does not say which"), association)
	case "AssociationJobLimit":
		return means(Clears, chat.Textf("its user or account has as many jobs as allowed"), association)
	case "AssociationResourceLimit":
		return means(Depends, chat.Textf("it would take its user or account over a resource limit"), association)
	case "AssociationTimeLimit":
		return means(NeedsAction, chat.Textf("it would take its user or account over a time limit"), association)
	case "QOSJobLimit":
		return means(Clears, chat.Textf("its QOS has as many jobs as allowed"), qos)
	case "QOSResourceLimit":
		return means(Depends, chat.Textf("it would go over a resource limit of its QOS"), qos)
	case "QOSTimeLimit":
		return means(NeedsAction, chat.Textf("it would go over a time limit of its QOS"), qos)
	case "QOSUsageThreshold":
		return means(Clears, chat.Textf("recent use has put its fair share below what its QOS demands"),
			chat.Textf("`sshare` shows the share, which recovers with time."))
	}
	return Reason{}
}

// unavailable covers parts of the cluster that are out of action.
func unavailable(code, _ string) Reason {
	elsewhere, report := chat.Textf("Use another partition, or ask an administrator."), chat.Textf("If this lasts, tell an administrator.")
	switch code {
	case "ReqNodeNotAvail":
		return means(Unknown, chat.Textf("nodes it needs are down, drained or reserved"))
	case "NodeDown":
		return means(Unknown, chat.Textf("a node it needs is down"), report)
	case "PartitionDown":
		return means(NeedsAction, chat.Textf("its partition is down"), elsewhere)
	case "PartitionInactive":
		return means(NeedsAction, chat.Textf("its partition is switched off"), elsewhere)
	case "FrontEndDown":
		return means(NeedsAction, chat.Textf("no front-end node is up to launch it"), report)
	case "SystemFailure":
		return means(Unknown, chat.Textf("Slurm, a file system or the network failed"), report)
	case "BlockFreeAction":
		return means(Clears, chat.Textf("the BlueGene block it needs is being freed"))
	case "BlockMaxError":
		return means(NeedsAction, chat.Textf("the BlueGene block it needs has too many faults"), report)
	}
	return Reason{}
}

// over covers the reasons that describe how a run ended. A requeued job can still show one.
func over(code, _ string) Reason {
	switch code {
	case "NonZeroExitCode":
		return means(Unknown, chat.Textf("its last run exited with an error"))
	case "RaisedSignal":
		return means(Unknown, chat.Textf("a signal ended its last run"))
	case "OutOfMemory":
		return means(Unknown, chat.Textf("its last run ran out of memory"))
	case "TimeLimit":
		return means(Unknown, chat.Textf("its last run reached its time limit"))
	case "InactiveLimit":
		return means(Unknown, chat.Textf("its last run was ended because srun or salloc stopped answering"))
	}
	return Reason{}
}
