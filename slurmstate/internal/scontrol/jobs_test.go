package scontrol

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"slurmbot/slurmstate"
)

func readJobs(t testing.TB, text, secret string) Jobs {
	t.Helper()
	jobs, err := ReadJobs(strings.NewReader(text), JobOptions{Secret: secret})
	if err != nil {
		t.Fatal(err)
	}
	return jobs
}

// record61 is the real record of job 61 on 24.11, with pairs of old and new text replaced.
func record61(t testing.TB, pairs ...string) string {
	t.Helper()
	text := captured(t, "24.11", "jobs")
	text = text[strings.Index(text, "JobId=61 "):strings.Index(text, "JobId=62 ")]
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.Contains(text, pair[0]) {
			t.Fatalf("job 61 has no %q", pair[0])
		}
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	return text
}

func job61(t *testing.T, pairs ...string) slurmstate.Job {
	t.Helper()
	read := readJobs(t, record61(t, pairs...), "")
	if len(read.Jobs) != 1 {
		t.Fatalf("%q: %d jobs, skipped %q", pairs, len(read.Jobs), read.Skipped)
	}
	return read.Jobs[0]
}

const placement61 = `     Nodes=junogpu001 CPU_IDs=0-23 Mem=24000 GRES=gpu:v100:4(IDX:0-3)
     Nodes=junogpu002 CPU_IDs=0,12 Mem=2000 GRES=gpu:v100:4(IDX:0-3)
`

func TestReadsARealJob(t *testing.T) {
	got := job61(t)
	memory := slurmstate.Some[slurmstate.MiB]
	gpus := []slurmstate.HeldGPUs{{Type: "v100", Count: 4, Indices: slurmstate.RangesOf([]int{0, 1, 2, 3})}}
	want := slurmstate.Job{
		ID: slurmstate.JobID{Number: 61}, Number: 61, Name: "wrap", User: "alice", Group: "alice", Partition: "gpu",
		State: "RUNNING", Priority: 1, TimeLimit: slurmstate.Some(8 * time.Hour),
		Submitted: got.Submitted, Eligible: got.Submitted, Started: got.Started, Ends: got.Started.Add(8 * time.Hour),
		Size:     slurmstate.JobSize{Nodes: 2, CPUs: 26, Memory: memory(26000), GPUs: []slurmstate.GPUCount{{Type: "v100", Count: 8}}},
		NodeList: "junogpu[001-002]", RequiredNodes: "junogpu[001-002]",
		Shares: []slurmstate.Share{
			{Node: "junogpu001", CPUs: slurmstate.Some(24), Memory: memory(24000), CPUIDs: slurmstate.Ranges{{Last: 23, Step: 1}}, GPUs: gpus},
			{Node: "junogpu002", CPUs: slurmstate.Some(2), Memory: memory(2000), CPUIDs: slurmstate.RangesOf([]int{0, 12}), GPUs: gpus},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" || got.Submitted.IsZero() {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestReadsTheStandardWorkload(t *testing.T) {
	const want = "61 62 63 64 65 66 67 68 69 70 71 72 73 74+0 74+1 76_0 76_1 76_[2-9] 79"
	for _, release := range []string{"20.11", "22.05", "24.11", "26.05"} {
		read := readJobs(t, captured(t, release, "jobs"), "")
		var labels []string
		for _, job := range read.Jobs {
			labels = append(labels, job.Label())
			if job.Number == 73 && (job.State != "FAILED" || job.Exit != slurmstate.Some(slurmstate.Exit{Code: 3})) {
				t.Errorf("%s: job 73 is %s with %v", release, job.State, job.Exit)
			}
		}
		if slices.Sort(labels); strings.Join(labels, " ") != want || len(read.Skipped) > 0 {
			t.Errorf("%s: got %s, skipped %q", release, labels, read.Skipped)
		}
	}
}

// A made-up record in the form of 17.11.
const oldJob = `JobId=5 PackJobId=4 PackJobOffset=1 JobName=old one
   PackJobIdSet=4-5
   UserId=bob(1001) GroupId=domain users(513) MCS_label=N/A
   Priority=4294901756 Nice=0 Account=physics QOS=normal
   JobState=SUSPENDED Reason=None Dependency=(null)
   Requeue=1 Restarts=2 BatchFlag=1 Reboot=0 ExitCode=0:0
   RunTime=00:01:30 TimeLimit=UNLIMITED TimeMin=N/A
   SubmitTime=2018-03-01T10:00:00 EligibleTime=2018-03-01T10:00:00
   StartTime=2018-03-01T10:00:00 EndTime=Unknown Deadline=N/A
   PreemptTime=None SuspendTime=2018-03-01T10:01:30 SecsPreSuspend=90
   Partition=gpu AllocNode:Sid=login:1
   ReqNodeList=(null) ExcNodeList=(null)
   NodeList=n1
   NumNodes=1 NumCPUs=4 NumTasks=1 CPUs/Task=4 ReqB:S:C:T=0:0:*:*
   TRES=cpu=4,mem=8G,node=1
     Nodes=n1 CPU_IDs=0-3 Mem=8192 GRES_IDX=gpu(IDX:0,2)
   MinCPUsNode=4 MinMemoryNode=8G MinTmpDiskNode=0
   Features=(null) DelayBoot=00:00:00
   Gres=gpu:2 Reservation=course
   OverSubscribe=NO Contiguous=0 Licenses=(null) Network=(null)
`

func TestReadsAJobOf1711(t *testing.T) {
	for _, text := range []string{oldJob, strings.ReplaceAll(oldJob, "\n   ", " ")} {
		j := readJobs(t, text, "").Jobs[0]
		got := fmt.Sprintln(j.Label(), j.Name, j.Group, j.Account, j.QOS, j.Priority, j.Restarts, j.Reservation, j.Exclusive,
			j.RanBefore, j.SuspendedAt.Sub(j.Started), j.Started.Local().Hour(), j.Shares[0].GPUs)
		if want := "4+1 old one domain users physics normal 4294901756 2 course true 1m30s 1m30s 10 [{ 2 0,2}]\n"; got != want {
			t.Errorf("got %swant %s", got, want)
		}
	}
	if got := readJobs(t, strings.Replace(oldJob, "SUSPENDED", "PENDING", 1), "").Jobs[0].Size.TotalGPUs(); got != 2 {
		t.Errorf("while waiting it asks for %d GPUs, want 2", got)
	}
}

func TestFreeTextDoesNotPassForFields(t *testing.T) {
	text := record61(t, "JobName=wrap", "JobName=try 2 Partition=old\xff", "   StdErr=", "   Comment=was JobState=FAILED\n   StdErr=")
	for _, text := range []string{text, strings.ReplaceAll(text, "\n   ", " ")} {
		if j := readJobs(t, text, "").Jobs[0]; j.Name != "try 2 Partition=old\uFFFD" || j.Partition != "gpu" || j.State != "RUNNING" {
			t.Errorf("got %q in %s, %s", j.Name, j.Partition, j.State)
		}
	}
}

func TestArrays(t *testing.T) {
	for tasks, want := range map[string]string{
		"3": "60_3 1 0", "28-59%100": "60_[28-59] 32 100", "1-9:2": "60_[1-9:2] 5 0", "1,3,5-7,1...": "60_[1,3,5-7] 5 0",
	} {
		j := job61(t, "JobId=61", "JobId=61 ArrayJobId=60 ArrayTaskId="+tasks)
		if got := fmt.Sprintf("%s %d %d", j.Label(), j.Count(), j.Throttle); got != want {
			t.Errorf("ArrayTaskId=%s: got %s, want %s", tasks, got, want)
		}
	}
}

func TestAWaitingJobsGPUsAreTotalled(t *testing.T) {
	for request, want := range map[string]string{
		"TresPerNode=gpu:2": "[{ 4}]", "TresPerNode=gres:gpu:2": "[{ 4}]", "TresPerNode=gres/gpu:2": "[{ 4}]",
		"TresPerNode=gres:gpu": "[{ 2}]", "TresPerNode=gpu:l40": "[{l40 2}]", "TresPerJob=gres/gpu:3": "[{ 3}]",
		"TresPerTask=cpu=1,gres/gpu=1": "[{ 26}]", "TresPerNode=gres/shard:3": "[]",
	} {
		j := job61(t, "RUNNING", "PENDING", "NumNodes=2", "NumNodes=2-4", "TresPerNode=gres/gpu:4", request)
		if got := fmt.Sprint(j.Size.GPUs); got != want || j.Shares != nil || j.Size.GPUsUnknown {
			t.Errorf("%s: got %+v, want %s", request, j.Size, want)
		}
	}
	if j := job61(t, "RUNNING", "PENDING", "   StdErr=", "   Comment=x\n   TresPerNode=gpu:99\n   StdErr="); !j.Size.GPUsUnknown {
		t.Errorf("with two requests: got %+v, want unknown", j.Size)
	}
}

func TestGPUsWithoutDetails(t *testing.T) {
	for tres, want := range map[string]string{
		",gres/gpu:l40=2": "[{l40 2}]", ",gres/gpu=2,gres/gpu:l40=2,gres/gpumem=0": "[{l40 2}]", "": "[{ 8}]",
	} {
		j := job61(t, "   JOB_GRES=gpu:v100:8\n"+placement61, "", "AllocTRES=cpu=26", "AllocTRES=cpu=26"+tres)
		if got := fmt.Sprint(j.Size.GPUs); got != want || j.Shares != nil {
			t.Errorf("TRES %q: got %s, want %s", tres, got, want)
		}
	}
}

func TestCPUsOnEachNode(t *testing.T) {
	var even []string
	for id := 0; id < 120; id += 2 {
		even = append(even, fmt.Sprint(id))
	}
	sixty := strings.Join(even, ",")
	cut := sixty[:127]
	for _, c := range []struct {
		name  string
		cpus  int
		lines []string
		want  string
	}{
		{"long but whole", 62, []string{"a " + sixty, "b 0-1"}, "60 2"},
		{"cut on one node", 62, []string{"a " + cut, "b 0-1"}, "60 2"},
		{"cut inside a range", 62, []string{"a 0-3,115-", "b 0-1"}, "60 2"},
		{"cut alike on both", 120, []string{"n[1-2] " + cut}, "60 60"},
		{"cut on two lines", 120, []string{"a " + cut, "b " + cut}, "? ?"},
		{"ids count threads", 6, []string{"a 0-7", "b 0-3"}, "4 2"},
		{"ids count cores", 12, []string{"a 0-3", "b 0-1"}, "8 4"},
		{"no way to tell", 10, []string{"a 0-7", "b 0-3"}, "? ?"},
	} {
		var lines string
		for _, line := range c.lines {
			lines += "     Nodes=" + strings.Replace(line, " ", " CPU_IDs=", 1) + " Mem=1 GRES=\n"
		}
		var counts []string
		for _, share := range job61(t, placement61, lines, "AllocTRES=cpu=26", fmt.Sprint("AllocTRES=cpu=", c.cpus)).Shares {
			counts = append(counts, map[bool]string{true: fmt.Sprint(share.CPUs.Value), false: "?"}[share.CPUs.Known])
		}
		if got := strings.Join(counts, " "); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestTheClusterFillsIn(t *testing.T) {
	cluster := slurmstate.NewSnapshot(slurmstate.Contents{
		Partitions: []slurmstate.Partition{{Name: "gpu", MaxTime: slurmstate.Some(time.Hour)}},
		Nodes: []slurmstate.Node{{
			Name: "junogpu001", CPUs: 12, Sockets: 2, CoresPerSocket: 6, ThreadsPerCore: 2, GPUs: []slurmstate.NodeGPUs{{Type: "l40"}},
		}},
	})
	text := record61(t, "08:00:00", "Partition_Limit", "AllocTRES=cpu=26", "AllocTRES=cpu=14", "GRES=gpu:v100:4", "GRES=gpu:4")
	read, err := ReadJobs(strings.NewReader(text), JobOptions{Cluster: cluster})
	if err != nil {
		t.Fatal(err)
	}
	j := read.Jobs[0]
	if got := fmt.Sprint(j.TimeLimit, j.Shares[0].CPUs, j.Shares[1].CPUs, j.Size.GPUs); got != "{1h0m0s true} {12 true} {2 true} [{l40 4} {v100 4}]" {
		t.Errorf("got %s", got)
	}
}

func TestReasonGetsItsSpacesBack(t *testing.T) {
	if got := job61(t, "Reason=None", "Reason=ReqNodeNotAvail,_UnavailableNodes:n_[1-2]").Reason; got != "ReqNodeNotAvail, UnavailableNodes:n_[1-2]" {
		t.Errorf("got %q", got)
	}
}

func TestABadJobCostsOnlyItself(t *testing.T) {
	good := record61(t, "JobId=61", "JobId=62")
	cut, _, _ := strings.Cut(record61(t), "CPU_IDs")
	for want, bad := range map[string]string{
		"job 61: it has no JobState":      record61(t, "JobState=", "Other="),
		"job 61: it has no SubmitTime":    record61(t, "SubmitTime=", "Other="),
		"job 61: its record is cut short": cut + "\n",
		"job 61: hostlist":                record61(t, "Nodes=junogpu002", "Nodes=n[1-"),
		"job x: ":                         record61(t, "JobId=61", "JobId=x"),
	} {
		for _, text := range []string{bad + good, good + bad} {
			read := readJobs(t, text, "")
			if len(read.Jobs) != 1 || read.Jobs[0].Number != 62 || len(read.Skipped) != 1 || !strings.HasPrefix(read.Skipped[0].String(), want) {
				t.Errorf("%d jobs, skipped %q; want job 62 and %q", len(read.Jobs), read.Skipped, want)
			}
		}
	}
}

func TestEmptyQueueDiffersFromOtherText(t *testing.T) {
	if !readJobs(t, "No jobs in the system\n", "").Found || readJobs(t, captured(t, "24.11", "nodes"), "").Found {
		t.Error("Found is wrong")
	}
}

func TestMissingSecretIsNotAnEmptyQueue(t *testing.T) {
	if _, err := ReadJobs(strings.NewReader(record61(t)), JobOptions{Secret: testSecret}); !errors.Is(err, ErrNoSecret) {
		t.Errorf("got %v", err)
	}
}

func TestTimesAndDurations(t *testing.T) {
	var unknown slurmstate.Optional[time.Duration]
	for text, want := range map[string]slurmstate.Optional[time.Duration]{
		"UNLIMITED": slurmstate.Some(slurmstate.Unlimited), "365-00:00:00": slurmstate.Some(365 * 24 * time.Hour),
		"01:02:03": slurmstate.Some(3723 * time.Second), "4:05": slurmstate.Some(245 * time.Second),
		"INVALID": unknown, "NONE": unknown, "Partition_Limit": unknown, "": unknown, "5": unknown, "999999999-00:00:00": unknown,
	} {
		if got := Duration(text); got != want {
			t.Errorf("Duration(%q) = %v, want %v", text, got, want)
		}
	}
	for _, text := range []string{"Unknown", "None", "N/A", "", "14:24:22", "4", "2026-13-45T00:00:00"} {
		if got := Time(text); !got.IsZero() {
			t.Errorf("Time(%q) = %v", text, got)
		}
	}
}

func FuzzJobs(f *testing.F) {
	f.Add("JobId=61 JobName=trimmed\n UserId=alice JobState=RUNNING NumNodes=1\n Nodes=n1 CPU_IDs=0-2 GRES=gpu:3(IDX:0-2)\n")
	f.Add(record61(f))
	f.Add(oldJob)
	f.Add(strings.ReplaceAll(oldJob, "\n   ", " "))
	f.Fuzz(func(t *testing.T, text string) {
		read, _ := ReadJobs(strings.NewReader(text), JobOptions{})
		for _, job := range read.Jobs {
			if job.ID.Number == 0 || job.State == "" || slices.ContainsFunc(job.Shares, func(s slurmstate.Share) bool { return s.CPUs.Value < 0 }) {
				t.Errorf("read %+v", job)
			}
		}
	})
}
