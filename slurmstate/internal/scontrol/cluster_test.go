package scontrol

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"slurmbot/slurmstate"
)

func readFile(t testing.TB, elements ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(elements...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// captured joins files of real output.
func captured(t testing.TB, release string, kinds ...string) (text string) {
	t.Helper()
	for _, kind := range kinds {
		text += readFile(t, "../../../testdata/lab", release, kind+".txt")
	}
	return text
}

func readCluster(t testing.TB, text string) slurmstate.Contents {
	t.Helper()
	var c Cluster
	output, err := c.Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return output.Contents
}

// madeUpNode reads a node with the given fields, which win over the rest.
func madeUpNode(t *testing.T, fields string) slurmstate.Node {
	t.Helper()
	contents := readCluster(t, "NodeName=n1 "+fields+"\n   CPUAlloc=6 CPUTot=32 RealMemory=64000 State=MIXED\n")
	if len(contents.Nodes) != 1 {
		t.Fatalf("%s: no node; skipped %q", fields, contents.Skipped)
	}
	return contents.Nodes[0]
}

func TestReadsARealNode(t *testing.T) {
	got := slurmstate.NewSnapshot(readCluster(t, captured(t, "24.11", "nodes"))).Node("hop02")
	// The figures are those in the lab's slurm.conf and workload; the rest vary from run to run.
	want := &slurmstate.Node{
		Name: "hop02", Address: "127.0.0.1", State: slurmstate.NodeState{"IDLE", "DRAIN"}, Reason: "GPU 2 fell off the bus, ticket=4711", ReasonBy: "root",
		Partitions: []string{"gpu"}, Features: []string{"nvlink"}, Sockets: 2, CoresPerSocket: 32, ThreadsPerCore: 1,
		CPUs: 64, UsableCPUs: 64, Memory: 1000000, AllocatedMemory: slurmstate.Some[slurmstate.MiB](0),
		TmpDisk: slurmstate.Some[slurmstate.MiB](0), GPUs: []slurmstate.NodeGPUs{{Type: "h100", Total: 4, Used: slurmstate.Some(0)}},
		ReasonAt: got.ReasonAt, Load: slurmstate.Some(got.Load.Value), FreeMemory: slurmstate.Some(got.FreeMemory.Value),
	}
	if diff := cmp.Diff(want, got); diff != "" || got.ReasonAt.IsZero() {
		t.Errorf("drained at %v; (-want +got):\n%s", got.ReasonAt, diff)
	}
}

func TestOneLinersReadAsTheLongFormDoes(t *testing.T) {
	for _, release := range []string{"20.11", "26.05"} {
		long := captured(t, release, "nodes", "partitions", "reservations", "jobs")
		short := readFile(t, "testdata", "oneliner-"+release+".txt")
		if diff := cmp.Diff(readCluster(t, long), readCluster(t, short)); diff != "" {
			t.Errorf("%s (-long +short):\n%s", release, diff)
		}
		if diff := cmp.Diff(readJobs(t, long, "").Jobs, readJobs(t, short, "").Jobs); diff != "" {
			t.Errorf("%s (-long +short):\n%s", release, diff)
		}
	}
}

func TestNodeGPUs(t *testing.T) {
	const tres = " CfgTRES=cpu=32,mem=64G AllocTRES=cpu=6,mem=8G"
	for fields, want := range map[string]string{
		"Gres=gpu:6(S:0-1) GresUsed=gpu:(null):2(IDX:1,4)": "[{ 6 {2 true} 0}]",
		"Gres=gpu:2(S:1,5)": "[{ 2 {0 false} 0}]",
		"Gres=gpu:t4:1,gpu:l40:3 GresUsed=gpu:t4:1(IDX:0),gpu:l40:1(IDX:2)": "[{t4 1 {1 true} 0} {l40 3 {1 true} 0}]",
		"Gres=gpu:l40:4 GresUsed=gpu:l40:3(IDX:0-2)" + tres:                 "[{l40 4 {3 true} 0}]",
		"Gres=gpu:l40:4" + tres: "[{l40 4 {0 false} 0}]",
		"Gres=gpu:l40:4 CfgTRES=gres/gpu=4 AllocTRES=gres/gpu=2,gres/gpumem=0":    "[{l40 4 {2 true} 0}]",
		"Gres=gpu:3090:5,gpu:1g.10gb:21 GresUsed=gpu:3090:5,gpu:1g.10gb:1(IDX:5)": "[{3090 5 {5 true} 0} {1g.10gb 21 {1 true} 0}]",
		"Gres=(null)": "[]",
	} {
		if got := fmt.Sprint(madeUpNode(t, fields).GPUs); got != want {
			t.Errorf("%s: got %s, want %s", fields, got, want)
		}
	}
}

func TestDrainingNodeHasNoFreeGPUs(t *testing.T) {
	node := madeUpNode(t, "State=MIXED+DRAIN Gres=gpu:4 GresUsed=gpu:1")
	if node.State.TakesJobs() || node.GPUs[0].Used != slurmstate.Some(1) {
		t.Errorf("got %v with %v", node.State, node.GPUs)
	}
}

func TestNodeStates(t *testing.T) {
	for text, want := range map[string]string{
		"IDLE+CLOUD+POWERED_DOWN": "[IDLE CLOUD POWERED_DOWN]",
		"IDLE+DYNAMIC_FUTURE":     "[IDLE DYNAMIC_FUTURE]",
		"HIBERNATING+NEW_FLAG":    "[HIBERNATING NEW_FLAG]",
		"DOWN*+DRAIN":             "[DOWN NOT_RESPONDING DRAIN]",
		"MIXED$":                  "[MIXED MAINTENANCE]",
		"MAINT*":                  "[MIXED MAINTENANCE NOT_RESPONDING]",
		"RESERVED CPUAlloc=0":     "[IDLE RESERVED]",
		"REBOOT CPUAlloc=32":      "[ALLOCATED REBOOT_REQUESTED]",
		"IDLE~+POWER":             "[IDLE POWERED_DOWN]",
		"ALLOCATED#+CLOUD":        "[ALLOCATED POWERING_UP CLOUD]",
		"ALLOCATED+":              "[ALLOCATED COMPLETING]",
		"IDLE%":                   "[IDLE POWERING_DOWN]",
		"IDLE!":                   "[IDLE POWER_DOWN]",
		"MIXED@":                  "[MIXED REBOOT_REQUESTED]",
		"DOWN^":                   "[DOWN REBOOT_ISSUED]",
		"MIXED-":                  "[MIXED PLANNED]",
		"draining":                "[MIXED DRAIN]",
		"PERFCTRS CPUAlloc=0":     "[IDLE PERFCTRS]",
	} {
		if got := fmt.Sprint(madeUpNode(t, "State="+text).State); got != want {
			t.Errorf("State=%s: got %s, want %s", text, got, want)
		}
	}
}

func TestSpecialisedCoresAreNotUsable(t *testing.T) {
	for fields, want := range map[string]int{
		"CPUEfctv=28 CoreSpecCount=1":                                  28,
		"CoreSpecCount=2 ThreadsPerCore=2 Sockets=2 CoresPerSocket=8":  28,
		"CoreSpecCount=2 ThreadsPerCore=2 Sockets=2 CoresPerSocket=16": 30,
		"CoreSpecCount=1 CPUSpecList=0-1,31":                           29,
	} {
		if got := madeUpNode(t, fields).UsableCPUs; got != want {
			t.Errorf("%s: got %d, want %d", fields, got, want)
		}
	}
}

func TestUnknownFiguresStayUnknown(t *testing.T) {
	if node := madeUpNode(t, "CPULoad=N/A FreeMem=N/A Owner=N/A"); node.Load.Known || node.FreeMemory.Known || node.Owner != "" {
		t.Errorf("got %+v", node)
	}
}

func TestReasonIsFreeText(t *testing.T) {
	const node = "NodeName=n1 CPUAlloc=0 CPUTot=1 RealMemory=1 State=DOWN Owner=bob(1001)"
	for _, rest := range []string{
		"\n   \n   Reason=ask [ops@site] State=IDLE [root@1700000000]\n          NodeName=n2\n   Comment=a Reason=b\n   ReservationName=r\n",
		" Reason=ask [ops@site] State=IDLE [root@1700000000]        NodeName=n2 Comment=a Reason=b ReservationName=r\n",
	} {
		contents := readCluster(t, node+rest)
		n := contents.Nodes[0]
		got := fmt.Sprintf("%v %q %s %d %s %d", n.State, n.Reason, n.ReasonBy, n.ReasonAt.Unix(), n.Owner, len(contents.Skipped))
		if want := `[DOWN] "ask [ops@site] State=IDLE\nNodeName=n2" root 1700000000 bob 0`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestABadRecordCostsOnlyItself(t *testing.T) {
	text := strings.Replace(captured(t, "24.11", "nodes", "partitions"), "CPUTot=96", "CPUTot=lots", 1)
	text = strings.Replace(text, "Nodes=c-0-[02-04]", "Nodes=c-0-[0-999999999]", 1)
	c := readCluster(t, text)
	if len(c.Nodes) != 11 || len(c.Partitions) != 2 || len(c.Skipped) != 2 ||
		!strings.HasPrefix(c.Skipped[0].String(), "node m-4-06: CPUTot=lots") || !strings.Contains(c.Skipped[1].Why, "limit of 200000") {
		t.Errorf("%d nodes, %d partitions, skipped %q", len(c.Nodes), len(c.Partitions), c.Skipped)
	}
}

func TestANodeInAJobsCommentIsNoNode(t *testing.T) {
	text := record61(t, "   StdErr=", "   Comment=x\nNodeName=n1 CPUAlloc=0 CPUTot=1 RealMemory=1 State=IDLE\n   StdErr=")
	if c := readCluster(t, text); c.HasNodes {
		t.Errorf("got %+v", c.Nodes)
	}
}

func TestPartition(t *testing.T) {
	got := readCluster(t, `PartitionName=own AllowGroups=a,b DenyAccounts=x AllowQos=ALL Default=YES QoS=q DefaultTime=01:00:00
   Exclusive=USER Hidden=YES MaxNodes=UNLIMITED MaxTime=UNLIMITED MinNodes=2 MaxCPUsPerNode=8 Nodes=n[1-2] PriorityTier=5
   RootOnly=YES ReqResv=YES OverSubscribe=EXCLUSIVE PreemptMode=REQUEUE State=DRAIN
   JobDefaults=DefCpuPerGPU=4,DefMemPerGPU=8000 DefMemPerCPU=500 MaxMemPerNode=UNLIMITED`).Partitions
	want := []slurmstate.Partition{{
		Name: "own", State: "DRAIN", Nodes: []string{"n1", "n2"}, Default: true, Hidden: true, RootOnly: true, NeedsReservation: true,
		Exclusive: true, ExclusiveUser: true, AllowGroups: []string{"a", "b"}, DenyAccounts: []string{"x"}, QOS: "q",
		MaxTime: slurmstate.Some(slurmstate.Unlimited), DefaultTime: slurmstate.Some(time.Hour), MinNodes: 2, MaxCPUsPerNode: 8,
		DefaultMemory: slurmstate.Memory{PerCPU: 500, PerGPU: 8000}, DefaultCPUsPerGPU: 4, PriorityTier: 5, PreemptMode: "REQUEUE",
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

const coreReservation = `ReservationName=cores StartTime=1700000000 EndTime=1700003600 Duration=01:00:00
   Nodes=n[1-2] NodeCnt=2 CoreCnt=8 Features=(null) PartitionName=cpu Flags=MAINT,SPEC_NODES
     NodeName=n1 CoreIDs=0-3,12
     NodeName=n2 CoreIDs=0
   Users=-bob Groups=(null) Accounts=(null) State=ACTIVE
`

func TestReservationOfCores(t *testing.T) {
	for _, text := range []string{coreReservation, strings.ReplaceAll(coreReservation, "\n", " ")} {
		c := readCluster(t, text)
		r := c.Reservations[0]
		got := fmt.Sprint(r.Nodes, r.Cores, r.Users, r.Flags, r.End.Sub(r.Start), c.HasNodes, c.HasPartitions, c.Skipped)
		if want := "[n1 n2] map[n1:0-3,12 n2:0] [-bob] [MAINT SPEC_NODES] 1h0m0s false false []"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestMomentAgreesWithTheReservations(t *testing.T) {
	var c Cluster
	if _, err := c.Read(strings.NewReader(coreReservation)); err != nil {
		t.Fatal(err)
	}
	for guess, want := range map[int64]int64{1700000060: 1700000060, 1800000000: 1700000000, 1600000000: 1700000000} {
		if got := c.Moment(time.Unix(guess, 0)).Unix(); got != want {
			t.Errorf("Moment(%d) = %d, want %d", guess, got, want)
		}
	}
}

func TestSettings(t *testing.T) {
	for _, release := range []string{"20.11", "22.05", "24.11", "26.05"} {
		got := readCluster(t, captured(t, release, "config")).Settings
		want := &slurmstate.Settings{
			ClusterName: "lab", Version: got.Version, SelectType: "select/cons_tres", SelectParameters: []string{"CR_CORE_MEMORY"},
			DefaultMemory: slurmstate.Memory{PerCPU: 1000}, PreemptMode: "OFF", SlurmUser: "root", Scheduler: "sched/backfill",
		}
		if release >= "24.11" { // priority/multifactor is the default, and only it has a half-life
			want.UsageHalfLife = slurmstate.Some(7 * 24 * time.Hour)
		}
		if diff := cmp.Diff(want, got); diff != "" || !strings.HasPrefix(got.Version, release) {
			t.Errorf("%s is %s; (-want +got):\n%s", release, got.Version, diff)
		}
	}
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestLimits(t *testing.T) {
	var manyLists strings.Builder
	for i := range 51 {
		fmt.Fprintf(&manyLists, "PartitionName=p%d State=UP MaxTime=1:00 Nodes=[1-200000]\n", i)
	}
	for want, r := range map[error]io.Reader{
		errLongLine: endless('x'), errManyListed: strings.NewReader(manyLists.String()),
		errManyNodes: strings.NewReader(strings.Repeat("NodeName=n CPUAlloc=0 CPUTot=1 RealMemory=1 State=IDLE\n", 200_001)),
	} {
		if _, err := new(Cluster).Read(r); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func FuzzCluster(f *testing.F) {
	f.Add(coreReservation)
	f.Add(captured(f, "24.11", "nodes")[:1500])
	f.Add(captured(f, "26.05", "partitions")[:700])
	f.Add("NodeName=n CPUAlloc=0 CPUTot=1 RealMemory=1 State=DOWN*+DRAIN Reason=x [a@1]\nSelectType = select/linear\n")
	f.Fuzz(func(t *testing.T, text string) {
		var c Cluster
		output, err := c.Read(strings.NewReader(text))
		if err != nil {
			return
		}
		for _, n := range slurmstate.NewSnapshot(output.Contents).Nodes {
			if n.Name == "" || len(n.State) == 0 || n.UsableCPUs < 0 || n.Memory < 0 || !utf8.ValidString(n.Name+n.Reason) {
				t.Errorf("read %+v", n)
			}
		}
	})
}
