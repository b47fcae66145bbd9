package crash_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// cluster is made-up saved output with a node and a job for each round. But for the v100s, each thing changes once and
// for good, so the messages that are due do not depend on which polls a kill prevents.
type cluster struct {
	t      *testing.T
	dir    string
	rounds int
	// Nodes d1 to d<drained> are drained. The GPUs of g1 to g<released> are free, and the jobs of those numbers have failed.
	drained, released int
	v100sFree         bool
}

func (c *cluster) write() {
	var nodes, jobs strings.Builder
	node := func(name, state, gpuType string, free bool) {
		used := "8(IDX:0-7)"
		if free {
			used = "0(IDX:N/A)"
		}
		fmt.Fprintf(&nodes, `NodeName=%s CoresPerSocket=12
   CPUAlloc=0 CPUTot=24 CPULoad=0.00
   Gres=gpu:%[3]s:8
   GresUsed=gpu:%[3]s:%[4]s
   RealMemory=256000 AllocMem=0 Sockets=2
   State=%[2]s ThreadsPerCore=1
   Partitions=gpu
`, name, state, gpuType, used)
	}
	node("v1", "MIXED", "v100", c.v100sFree)
	for n := 1; n <= c.rounds; n++ {
		node(fmt.Sprint("g", n), "MIXED", "a100", n <= c.released)
		if n <= c.drained {
			node(fmt.Sprint("d", n), "IDLE+DRAIN", "t4", true)
			fmt.Fprintf(&nodes, "   Reason=%s\n", fault(n))
		} else {
			node(fmt.Sprint("d", n), "IDLE", "t4", true)
		}
		state, exit := "RUNNING", 0
		if n <= c.released {
			state, exit = "FAILED", 3
		}
		fmt.Fprintf(&jobs, `JobId=%d JobName=train
   UserId=alice(1000) GroupId=alice(1000)
   JobState=%s Reason=None Dependency=(null)
   Requeue=1 Restarts=0 BatchFlag=1 Reboot=0 ExitCode=%d:0
   RunTime=00:00:13 TimeLimit=UNLIMITED TimeMin=N/A
   SubmitTime=1700000000 EligibleTime=1700000000
   StartTime=1700000000 EndTime=Unknown Deadline=N/A
   Partition=gpu
   NodeList=g%[1]d
   NumNodes=1 NumCPUs=1 NumTasks=1
   MinCPUsNode=1 MinMemoryCPU=1000M MinTmpDiskNode=0
   Features=(null) DelayBoot=00:00:00
   OverSubscribe=OK Contiguous=0 Licenses=(null) Network=(null)
   Command=/job

`, n, state, exit)
	}
	c.replace("nodes.txt", nodes.String())
	c.replace("jobs.txt", jobs.String())
}

func fault(n int) string { return fmt.Sprintf("fault-%03d", n) }

func (c *cluster) replace(name, text string) {
	draft := filepath.Join(filepath.Dir(c.dir), "draft")
	must(c.t, os.WriteFile(draft, []byte(text), 0o600))
	must(c.t, os.Rename(draft, filepath.Join(c.dir, name)))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
