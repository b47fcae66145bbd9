package crash_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"slurmbot/bot/internal/testkit/fixture"
)

// cluster is made-up saved output with a node and a job for each round. But for the v100s, each thing changes once and
// for good, so the messages that are due do not depend on which polls a kill prevents.
type cluster struct {
	t      *testing.T
	dir    string
	rounds int
	// job is a running job's record from the lab, without its first line.
	job string
	// Nodes d1 to d<drained> are drained. The GPUs of g1 to g<released> are free, and the jobs of those numbers have failed.
	drained, released int
	v100sFree         bool
	// lastDown is set after the last kill, for the rules that were made in chat.
	lastDown bool
}

func newCluster(t *testing.T, dir string, rounds int) *cluster {
	captured, err := os.ReadFile(filepath.Join(fixture.LabDir("24.11"), "jobs.txt"))
	must(t, errors.Join(err, os.Mkdir(dir, 0o700)))
	_, job, _ := strings.Cut(string(captured), "JobId=61 JobName=wrap\n")
	job, _, _ = strings.Cut(job, "\nJobId=")
	c := &cluster{t: t, dir: dir, rounds: rounds, job: job}
	c.write()
	return c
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
	node("last", map[bool]string{false: "IDLE", true: "DOWN"}[c.lastDown], "t4", true)
	for n := 1; n <= c.rounds; n++ {
		node(fmt.Sprint("g", n), "MIXED", "a100", n <= c.released)
		if n <= c.drained {
			node(fmt.Sprint("d", n), "IDLE+DRAIN", "t4", true)
			fmt.Fprintf(&nodes, "   Reason=%s\n", fault(n))
		} else {
			node(fmt.Sprint("d", n), "IDLE", "t4", true)
		}
		job := c.job
		if n <= c.released {
			job = strings.NewReplacer("JobState=RUNNING", "JobState=FAILED", " ExitCode=0:0", " ExitCode=3:0").Replace(job)
		}
		fmt.Fprintf(&jobs, "JobId=%d JobName=train\n%s\n", n, job)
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
