package scontrol

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// keyClasses says, for every key of one kind of record, what it means to `fit`. docs/accuracy.md has it in short.
type keyClasses struct {
	// base is a made-up record with only what the parser insists on.
	base string
	// read holds the keys that are judged, or that raise a doubt, each with a value that must change what is read.
	read string
	// passed holds the others, under the reason why they have no bearing. A last * stands for any ending.
	passed map[string]string
}

var classes = map[string]keyClasses{
	nodeKey: {
		base: "CPUTot=8 CPUAlloc=2 RealMemory=900 State=MIXED Gres=gpu:2 AvailableFeatures=a,b CfgTRES=gres/gpu=2",
		read: `CPUTot=9 CPUEfctv=6 CPUAlloc=3 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 CoreSpecCount=1 CPUSpecList=7
			RestrictedCoresPerGPU=1(0-1) RealMemory=800 AllocMem=1 MemSpecLimit=1 Gres=gpu:3 GresUsed=gpu:1 CfgTRES=cpu=8
			AllocTRES=gres/gpu=1 AvailableFeatures=c ActiveFeatures=a State=DOWN Owner=bob(1) MCS_label=x Partitions=p Topology=t:s1`,
		passed: map[string]string{
			"names and describes": `NodeName NodeAddr NodeHostName BcastAddr Port Arch OS Version Comment Extra Reason InstanceId
				InstanceType TLSCert* BootTime SlurmdStartTime LastBusyTime`,
			"measured, and not scheduled by":        "CPULoad FreeMem CurrentWatts AveWatts CapWatts ExtSensors*",
			"chooses among nodes or cores that fit": "Weight CpuBind",
			"changes State when its time comes":     "NextState ResumeAfterTime SuspendTime",
			"told by other keys":                    "Boards ReservationName",
			"always N/A":                            "GresDrain",
			"only for --tmp, which is not judged":   "TmpDisk",
		},
	},
	partitionKey: {
		base: "Nodes=n1 State=UP MaxTime=UNLIMITED",
		read: `Nodes=n2 State=DOWN Default=YES Hidden=YES RootOnly=YES ReqResv=YES AllowGroups=g AllowAccounts=a AllowQos=q
			AllocNodes=login MaxTime=01:00:00 DefaultTime=01:00:00 MinNodes=2 MaxNodes=2 MaxCPUsPerNode=2 MaxCPUsPerSocket=2
			DefMemPerCPU=1 DefMemPerNode=1 MaxMemPerCPU=1 MaxMemPerNode=1 JobDefaults=DefCpuPerGPU=2 OverSubscribe=FORCE:2
			Exclusive=NODE ExclusiveUser=YES ExclusiveTopo=YES Topology=t SelectTypeParameters=CR_SOCKET PriorityTier=2
			PreemptMode=CANCEL DenyAccounts=a DenyQos=q`,
		passed: map[string]string{
			"names and adds up":                     "PartitionName NodeSets TotalCPUs TotalNodes TRES",
			"the asker's limits and priority":       "QoS PriorityJobFactor TRESBillingWeights DisableRootJobs",
			"chooses among nodes or cores that fit": "LLN CpuBind",
			"about a job's end":                     "GraceTime OverTimeLimit",
			"shows in the nodes' State":             "PowerDownOnIdle ResumeTimeout SuspendTime SuspendTimeout",
			"only where this one takes no jobs":     "Alternate",
		},
	},
	reservationKey: {
		base: "StartTime=1800000000 EndTime=1800009000 Nodes=n1",
		read: "StartTime=1800000001 EndTime=1800009001 Nodes=n2 TRES=gres/gpu=1 Flags=MAINT",
		passed: map[string]string{
			"names and describes":                   "ReservationName Comment",
			"told by other keys":                    "Duration State NodeCnt CoreCnt Features PartitionName",
			"see TestReservationOfCores":            "NodeName CoreIDs",
			"for the jobs that it admits":           "Users Groups Accounts QOS AllowedPartitions MaxStartDelay",
			"only for options that are not judged ": "Licenses BurstBuffer Watts",
		},
	},
	settingsKind: {
		base: "SelectType=select/cons_tres",
		read: `SelectType=select/linear SelectTypeParameters=CR_CORE DefMemPerCPU=1 DefMemPerNode=1 MaxMemPerCPU=1 MaxMemPerNode=1
			JobDefaults=DefCpuPerGPU=2 PreemptType=preempt/qos PreemptMode=GANG SchedulerType=sched/builtin TopologyPlugin=topology/tree
			NodeFeaturesPlugins=helpers JobSubmitPlugins=lua CliFilterPlugins=lua PrivateData=jobs SLURM_VERSION=24.11.5`,
		passed: map[string]string{
			"shows in the nodes' own keys": `GresTypes MCS* CoreSpecPlugin HealthCheck* Resume* Suspend* ReturnToService RebootProgram
				Power* Slurmd* TmpFS`,
			"the asker's limits and priority": "Accounting* Priority* FairShare* DisableRootJobs MaxJobCount TrackWCKey",
			"only for options that are not judged": `AllowSpecResourcesUsage BurstBufferType License* MaxArraySize DependencyParameters
				FederationParameters CpuFreq* GpuFreqDef Switch* ScronParameters`,
			"how soon Slurm looks, or which nodes it prefers": "SchedulerParameters SchedulerTimeSlice CompleteWait TopologyParam",
			"refuses a job that would otherwise wait":         "EnforcePartLimits",
			"about a job that has started": `BatchStartTimeout *cast* Epilog* Prolog* PrEp* Resv* Srun* Task* InactiveLimit Kill* Launch*
				InteractiveStepOptions JobAcct* JobComp* JobContainerType JobFileAppend JobRequeue MaxBatchRequeue MaxStepCount
				MaxTasksPerNode MinJobAge Mpi* PMIx* NamespaceType OverTimeLimit PlugStackConfig PreemptExemptTime PreemptParameters
				ProctrackType Propagate* Requeue* Unkillable* UsePam VSizeFactor WaitTime X11Parameters GetEnvTimeout`,
			"about the daemons": `AcctGather* Auth* BOOT_TIME Cert* CliFilterParameters ClusterName CommunicationParameters CredType
				DataParserParameters DebugFlags EioTimeout ExtSensors* FirstJobId GroupUpdate* HASH_VAL HashPlugin HttpParserType
				JobCredential* KeepAliveTime LogTimeFormat MULTIPLE_SLURMD Mail* MaxDBDMsgs MaxJobId MaxNodeCount MessageTimeout Metrics*
				NEXT_JOB_ID PluginDir ReconfigFlags RoutePlugin SLURM_CONF SlurmSched* SlurmUser Slurmctld* StateSaveLocation TCPTimeout
				TLS* TreeWidth UrlParserType`,
		},
	},
}

const settingsKind = "slurm.conf"

func (c keyClasses) has(key string) bool {
	known := strings.Fields(c.read)
	for _, keys := range c.passed {
		known = append(known, strings.Fields(keys)...)
	}
	return slices.ContainsFunc(known, func(entry string) bool {
		pattern, _, _ := strings.Cut(entry, "=")
		matches, _ := filepath.Match(pattern, key) // the patterns are well formed
		return matches
	})
}

var (
	printedKey     = regexp.MustCompile(`(?:^| )([A-Z][A-Za-z_]*)=`)
	printedSetting = regexp.MustCompile(`^(\w+)(?:\[\d+\])? += `)
	untilLineEnd   = regexp.MustCompile(`\b(Reason|Comment|Extra|OS)=.*`)
)

// eachKey finds the keys of nodes, partitions, reservations and settings, without the parser's help.
func eachKey(text string, visit func(kind, key string)) {
	kind := ""
	for line := range strings.Lines(text) {
		if setting := printedSetting.FindStringSubmatch(line); setting != nil {
			visit(settingsKind, setting[1])
			continue
		}
		if line[0] != ' ' {
			kind, _, _ = strings.Cut(line, "=")
		}
		if _, classed := classes[kind]; classed {
			for _, found := range printedKey.FindAllStringSubmatch(untilLineEnd.ReplaceAllString(line, "$1="), -1) {
				visit(kind, found[1])
			}
		}
	}
}

func TestEveryKeyThatSlurmPrintsIsClassed(t *testing.T) {
	folders := []string{"../../../testdata"}
	if shared := os.Getenv("SLURMBOT_SHARED"); shared != "" {
		folders = append(folders, filepath.Join(shared, "corpus"))
	}
	seen := map[[2]string]string{}
	for _, folder := range folders {
		err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && !slices.Contains([]string{".md", ".gz", ".json"}, filepath.Ext(path)) {
				eachKey(readFile(t, path), func(kind, key string) { seen[[2]string{kind, key}] = path })
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	for kind := range classes {
		if kind != settingsKind && seen[[2]string{kind, kind}] == "" || seen[[2]string{settingsKind, "SelectType"}] == "" {
			t.Errorf("found no %s", kind)
		}
	}
	for key, path := range seen {
		if !classes[key[0]].has(key[1]) {
			t.Errorf("%s: judge %s of %s, make it a doubt, or say why it has no bearing on fit", path, key[1], key[0])
		}
	}
}

func TestKeysWithABearingAreRead(t *testing.T) {
	for kind, c := range classes {
		write := func(pair string) string {
			if kind == settingsKind {
				return "Configuration data as of 1800000000\n" + strings.Replace(c.base, "=", " = ", 1) + "\n" + strings.Replace(pair, "=", " = ", 1) + "\n"
			}
			return kind + "=x " + pair + " " + c.base + "\n" // the first value of a key counts
		}
		for pair := range strings.FieldsSeq(c.read) {
			if reflect.DeepEqual(readCluster(t, write(pair)), readCluster(t, write(""))) {
				t.Errorf("%s of %s makes no difference", pair, kind)
			}
		}
	}
}
