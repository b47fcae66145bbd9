package anonymous

import (
	"regexp"
	"strings"

	"slurmbot/slurmstate"
)

var textRules = rules(`
	NodeName Arch CoresPerSocket CPUAlloc CPUEfctv CPUTot CPULoad AvailableFeatures ActiveFeatures Gres GresDrain GresUsed
	Version RealMemory AllocMem FreeMem Sockets Boards CoreSpecCount CPUSpecList MemSpecLimit RestrictedCoresPerGPU State
	NextState ThreadsPerCore TmpDisk Weight Partitions BootTime SlurmdStartTime LastBusyTime CfgTRES AllocTRES

	PartitionName AllowQos DenyQos Default QoS DefaultTime ExclusiveUser ExclusiveTopo Exclusive Hidden MaxNodes MaxTime
	MinNodes MaxCPUsPerNode MaxCPUsPerSocket Nodes PriorityJobFactor PriorityTier RootOnly ReqResv OverSubscribe
	OverTimeLimit TotalCPUs TotalNodes TRES PreemptMode JobDefaults DefMemPerNode DefMemPerCPU MaxMemPerNode MaxMemPerCPU
	AllocNodes SelectTypeParameters Topology TRESBillingWeights

	LicenseName Total Used Free Reserved Remote

	StartTime EndTime Duration NodeCnt CoreCnt Features Flags CoreIDs Licenses

	JobId ArrayJobId ArrayTaskId ArrayTaskThrottle HetJobId HetJobOffset HetJobIdSet PackJobId PackJobOffset PackJobIdSet
	JobName UserId GroupId Priority Account QOS JobState Dependency Requeue Restarts BatchFlag ExitCode RunTime TimeLimit
	TimeMin SubmitTime EligibleTime AccrueTime Deadline SuspendTime SecsPreSuspend PreemptTime Partition ReqNodeList
	ExcNodeList NodeList SchedNodeList BatchHost NumNodes NumCPUs NumTasks CPUs/Task ReqB:S:C:T ReqTRES Socks/Node
	NtasksPerN:B:S:C CoreSpec JOB_GRES CPU_IDs Mem GRES GRES_IDX MinCPUsNode Reservation Contiguous TresPerJob
	TresPerNode CpusPerTres MemPerTres MinMemoryCPU MinMemoryNode MinTmpDiskNode`,
	map[string]rule{
		"Owner": replaceEach(user), "Users": replaceEach(user),
		"AllowGroups": replaceEach(group), "Groups": replaceEach(group),
		"AllowAccounts": replaceEach(account), "DenyAccounts": replaceEach(account), "Accounts": replaceEach(account),
		"ReservationName": replace(reservation), "Reason": (*Names).jobReason,
		"StdIn": func(*Names, string) string { return "N/A" }, "MCS_label": replace(group),
	})

// Job replaces a job's names. The record that is made from it then goes through Text.
func (n *Names) Job(job *slurmstate.Job) {
	job.Name, job.User, job.Group = n.one(jobName, job.Name), n.one(user, job.User), n.one(group, job.Group)
	job.Account, job.Reservation = n.one(account, job.Account), n.one(reservation, job.Reservation)
}

var (
	settingLine = regexp.MustCompile(`^(\w+)\s+= (.*)`)
	// freeText is a line of a node or reservation that an administrator wrote. It can go on over further lines.
	freeText = regexp.MustCompile(`^\s+(Reason|Comment|Extra)=(.*?)(?: \[(\S+)@(\S+)\])?\s*$`)
	// reservationStart allows for spaces in the name.
	reservationStart = regexp.MustCompile(`^ReservationName=(.*)( StartTime=.*)`)
	recordStart      = regexp.MustCompile(`^(NodeName|PartitionName|ReservationName)=`)
	prose            = regexp.MustCompile(`^(No \w+ in the system|No licenses configured in Slurm\.|Configuration data as of \S+|)$`)
)

// Text rewrites scontrol's nodes, partitions, reservations or configuration, or jobs that have been through Job.
func (n *Names) Text(text string) string {
	var b strings.Builder
	inFreeText := false
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \r\n")
		inFreeText = inFreeText && !recordStart.MatchString(line)
		if parts := freeText.FindStringSubmatch(line); parts != nil {
			if inFreeText = true; parts[1] == "Reason" {
				b.WriteString(n.reasonLine(parts[2], parts[3], parts[4]))
			}
		} else if prose.MatchString(line) {
			b.WriteString(line + "\n")
		} else if !inFreeText {
			b.WriteString(n.line(line))
		}
	}
	return b.String()
}

func (n *Names) reasonLine(reason, who, when string) string {
	line := "   Reason=" + n.one(nodeReason, reason)
	if who != "" {
		line += " [" + n.one(user, who) + "@" + when + "]"
	}
	return line + "\n"
}

// line keeps the known keys of a line. It is empty if there are none.
func (n *Names) line(line string) string {
	if parts := settingLine.FindStringSubmatch(line); parts != nil {
		if change := settingRules[parts[1]]; change != nil {
			return parts[1] + " = " + change(n, parts[2]) + "\n"
		}
		return ""
	}
	var kept []string
	if parts := reservationStart.FindStringSubmatch(line); parts != nil {
		kept, line = append(kept, "ReservationName="+n.one(reservation, parts[1])), strings.TrimSpace(parts[2])
	}
	for word := range strings.FieldsSeq(line) {
		if key, value, isPair := strings.Cut(word, "="); isPair && textRules[key] != nil {
			kept = append(kept, key+"="+textRules[key](n, value))
		}
	}
	if kept == nil {
		return ""
	}
	return line[:len(line)-len(strings.TrimLeft(line, " "))] + strings.Join(kept, " ") + "\n"
}
