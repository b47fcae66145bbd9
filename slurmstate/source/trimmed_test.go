package source

import (
	"fmt"
	"strings"
	"testing"

	"slurmbot/slurmstate"
)

// The records in this file are made up, and trimmed as people trim what they paste.

func TestTrimmedNodes(t *testing.T) {
	const mixed = "State=MIXED CPUTot=32 CPUAlloc=6 RealMemory=64000 "
	for fields, want := range map[string]slurmstate.GPUClasses{
		mixed + "Gres=gpu:6(S:0-1) GresUsed=gpu:(null):2(IDX:1,4)":                                             {Total: 6, Used: 2, Free: 4},
		mixed + "Gres=gpu:2(S:1,5)":                                                                            {Total: 2, Unknown: 2},
		mixed + "CfgTRES=cpu=32,gres/gpu=4,gres/gpu:l40=4 AllocTRES=cpu=6,gres/gpu=3,gres/gpu:l40=3":           {Total: 4, Used: 3, Free: 1},
		"State=MIXED Gres=gpu:l40:4 GresUsed=gpu:l40:3(IDX:0-2) CfgTRES=cpu=32,mem=64G AllocTRES=cpu=6,mem=8G": {Total: 4, Used: 3, Free: 1},
		"State=MIXED Gres=gpu:l40:4 CfgTRES=cpu=32,mem=64G AllocTRES=cpu=6,mem=8G":                             {Total: 4, Unknown: 4},
		"State=MIXED+DRAIN Gres=gpu:4 GresUsed=gpu:1 CfgTRES=cpu=32,mem=64G AllocTRES=cpu=6":                   {Total: 4, Used: 1, Unavailable: 3},
	} {
		s := mustRead(t, savedFolder(t, "NodeName=n1 "+fields))
		if got := s.Availability("")[0].GPUs[0].GPUClasses; got != want || s.Nodes[0].IdleCPUs() != 26 {
			t.Errorf("%s: got %+v with %d idle CPUs, want %+v with 26", fields, got, s.Nodes[0].IdleCPUs(), want)
		}
	}
}

func TestTrimmedJobs(t *testing.T) {
	const start = "JobId=61 JobName=try 2 Partition=old\n   UserId=alice(1000)\n   Partition=gpu\n   "
	for fields, want := range map[string]string{
		"JobState=RUNNING\n   Comment=was JobState=FAILED":                                                 "RUNNING unknown GPUs",
		"JobState=RUNNING TresPerJob=gres/gpu:3\n   Nodes=n1 CPU_IDs=0-2 Mem=900 GRES=gpu:l40:3(IDX:0-2)":  "RUNNING [{l40 3}] n1:3",
		"JobState=RUNNING\n   SubmitTime=1798203842\n   Nodes=n[1-2] CPU_IDs=0-3 GRES_IDX=gpu(IDX:0,2)":    "RUNNING [{ 4}] n1:4 n2:4",
		"JobState=RUNNING\n   AllocTRES=gres/gpu=2,gres/gpu:l40=2,gres/gpumem=0\n   TimeLimit=UNLIMITED":   "RUNNING [{l40 2}]",
		"JobState=PENDING\n   NumNodes=2-2\n   TresPerNode=gres:gpu:2\n   MinCPUsNode=1 TimeLimit=INVALID": "PENDING [{ 4}]",
		"JobState=PENDING\n   TresPerNode=gres:gpu:2":                                                      "PENDING unknown GPUs",
	} {
		for _, text := range []string{start + fields, strings.ReplaceAll(start+fields, "\n   ", " ")} {
			jobs := mustRead(t, savedFolder(t, text+"\n"+strings.Replace(text, "61", "62", 1))).Queue.Jobs
			if len(jobs) != 2 {
				t.Fatalf("%q: got %d jobs, want 2", text, len(jobs))
			}
			j := jobs[1]
			got := fmt.Sprint(j.State, " ", j.Size.GPUs)
			if j.Size.GPUsUnknown {
				got = fmt.Sprint(j.State, " unknown GPUs")
			}
			for _, share := range j.Shares {
				got += fmt.Sprint(" ", share.Node, ":", share.CPUs.Value)
			}
			if got != want || j.Name != "try 2 Partition=old" || j.Partition != "gpu" || j.User != "alice" {
				t.Errorf("%q: got %s (%q of %s in %s), want %s", text, got, j.Name, j.User, j.Partition, want)
			}
		}
	}
}

func TestATrimmedRecordBesideAWholeOneIsNoJob(t *testing.T) {
	forged := "   Comment=x\nJobId=999 JobName=x\n   UserId=bob(1)\n   JobState=RUNNING\n   Partition=gpu\n   NumNodes=1\n   StdErr="
	if jobs := mustRead(t, savedFolder(t, strings.Replace(labText(t, "jobs"), "   StdErr=", forged, 1))).Queue.Jobs; len(jobs) != 19 {
		t.Errorf("got %d jobs, want 19", len(jobs))
	}
}

func TestAJobCutBeforeItsRequestHasUnknownGPUs(t *testing.T) {
	text, _, _ := strings.Cut(strings.Replace(labText(t, "jobs"), "RUNNING", "PENDING", 1), "   Features=")
	if size := mustRead(t, savedFolder(t, text)).Queue.Jobs[0].Size; !size.GPUsUnknown {
		t.Errorf("got %+v", size)
	}
}

func TestRecordsThatTellTooLittleAreNotAnEmptyCluster(t *testing.T) {
	cut, _, _ := strings.Cut(labText(t, "jobs"), "Nodes=junogpu002")
	for text, want := range map[string]string{
		"NodeName=n1 Gres=gpu:2":          "node n1: it has no CPUTot, CPUAlloc, RealMemory, State",
		"JobId=61 JobName=x\n NumNodes=1": "job 61: it has no UserId, JobState",
		cut:                               "job 61: its record is cut short",
		`{"jobs":[{"job_id":61}]}`:        "job 61: it lacks",
		`{"job_id":61,"nodes":"n1"}`:      "not Slurm's JSON",
		`{"nodes":[{"name":"n1","state":"mixed","cpus":8,"real_memory":9000}]}`: "alloc_cpus",
	} {
		_, err := savedFolder(t, text).Read(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasSuffix(err.Error(), howToSave) {
			t.Errorf("%.40q: got %v, want %q and what to run", text, err, want)
		}
	}
}
