//go:build slurm

package conformance

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/lab"
	"slurmbot/slurmstate"
)

// wantGPUs is the table in scripts/README.md, whose free GPUs were found by submitting jobs until one had to wait.
func wantGPUs(release string) map[string]slurmstate.GPUClasses {
	want := map[string]slurmstate.GPUClasses{
		"junogpu001 v100": {Total: 8, Used: 4, Stranded: 4},
		"junogpu002 v100": {Total: 8, Used: 5, Free: 3},
		"mixed01 a100":    {Total: 2, Used: 1, Free: 1},
		"mixed01 t4":      {Total: 2, Used: 1, Free: 1},
		"share01 a100":    {Total: 2, Used: 1, Free: 1},
		"plain01 ":        {Total: 4, Used: 1, Stranded: 3},
		"hop01 h100":      {Total: 4, Used: 1, Free: 3},
		"hop02 h100":      {Total: 4, Unavailable: 4},
		"hop03 h100":      {Total: 4, Reserved: 4},
	}
	if release == "20.11" {
		want["junogpu001 v100"] = slurmstate.GPUClasses{Total: 8, Used: 4, Free: 4}
	}
	return want
}

// wantJobs is what the script submits: owner, state, why it waits, GPUs and name.
var wantJobs = map[string]string{
	"61":       "alice RUNNING [{v100 8}] wrap",
	"62":       "bob RUNNING [] cfd-a",
	"63":       "bob RUNNING [] cfd-b",
	"64":       "carol RUNNING [] notebook",
	"65":       "alice RUNNING [{a100 1} {t4 1}] both-types",
	"66":       "bob RUNNING [{ 1}] all-memory",
	"67":       "carol RUNNING [] x JobState=FAILED <!channel> @everyone ```",
	"68":       "alice RUNNING [{h100 1}] données 日本語",
	"69":       "bob PENDING Dependency [{ 1}] after-61",
	"70":       "carol PENDING JobHeldUser [{ 2}] held",
	"71":       "alice PENDING BeginTime [] later",
	"72":       "bob PENDING PartitionTimeLimit [{ 1}] too-long",
	"73":       "carol FAILED {3 0} [] fails",
	"74+0":     "alice RUNNING [] het",
	"74+1":     "alice RUNNING [{v100 1}] het",
	"76_0":     "bob RUNNING [] sweep",
	"76_1":     "bob RUNNING [] sweep",
	"76_[2-9]": "bob PENDING JobArrayTaskLimit [] sweep",
	"79":       "carol PENDING Resources [] waits",
}

func describeJob(job *slurmstate.Job) string {
	state := string(job.State)
	if job.State.Waiting() {
		state += " " + job.Reason
	} else if job.Exit.Known {
		state += fmt.Sprint(" ", job.Exit.Value)
	}
	return fmt.Sprintf("%s %s %v %s", job.User, state, job.Size.GPUs, job.Name)
}

// startWorkload returns once the scheduler has dealt with every job, by squeue's word and the jobs' own.
func startWorkload(t *testing.T, release string, env ...string) *lab.Cluster {
	t.Helper()
	cluster := lab.Start(t, release, append(env, "SLURM_LAB_MIN_JOB_AGE=3600")...)
	cluster.Workload()
	harness.Eventually(t, "the workload to settle", func() bool {
		queue := cluster.As("root", "squeue", "-h", "-o", "%T %r")
		started, _ := filepath.Glob(filepath.Join(cluster.Root, "lab/seen/[67][0-9]"))
		return strings.Count(queue, "RUNNING") == 12 && len(started) >= 11 && strings.Contains(queue, "PENDING Resources") &&
			!strings.Contains(queue, "PENDING None") && !strings.Contains(queue, "COMPLETING")
	})
	return cluster
}

func checkWorkload(t *testing.T, cluster *lab.Cluster, snapshot *slurmstate.Snapshot) {
	t.Helper()
	queue := snapshot.Queue
	if len(snapshot.Nodes) != 12 || queue.Coverage != slurmstate.AllJobs || len(snapshot.Skipped)+len(queue.Skipped) > 0 {
		t.Fatalf("%d nodes, coverage %v (%v), skipped %q %q", len(snapshot.Nodes), queue.Coverage, queue.Failure, snapshot.Skipped, queue.Skipped)
	}
	gpus := map[string]slurmstate.GPUClasses{}
	for _, node := range snapshot.Availability("") {
		for _, g := range node.GPUs {
			gpus[node.Node.Name+" "+g.Type] = g.GPUClasses
		}
	}
	if diff := cmp.Diff(wantGPUs(cluster.Release), gpus); diff != "" {
		t.Errorf("GPUs:\n%s", diff)
	}
	jobs := map[string]string{}
	for i := range queue.Jobs {
		job := &queue.Jobs[i]
		jobs[job.Label()] += describeJob(job)
		if job.State.Active() {
			checkPlacement(t, cluster, job)
		}
	}
	if diff := cmp.Diff(wantJobs, jobs); diff != "" {
		t.Errorf("jobs:\n%s", diff)
	}
	if node := snapshot.Node("hop02"); node.Reason != "GPU 2 fell off the bus, ticket=4711" || node.ReasonBy != "root" {
		t.Errorf("hop02 was drained by %q for %q", node.ReasonBy, node.Reason)
	}
}

// seen reads a value that Slurm handed to a job or to a node's prolog, which owes nothing to scontrol or slurmrestd.
func seen(cluster *lab.Cluster, file, key string) (value string, found bool) {
	content, err := os.ReadFile(filepath.Join(cluster.Root, "lab/seen", file))
	if match := regexp.MustCompile(key + `=(\S*)`).FindSubmatch(content); match != nil {
		value = string(match[1])
	}
	return value, err == nil
}

func checkPlacement(t *testing.T, cluster *lab.Cluster, job *slurmstate.Job) {
	t.Helper()
	number := strconv.Itoa(int(job.Number))
	var cpus []string
	for _, share := range job.Shares {
		cpus = append(cpus, strconv.Itoa(share.CPUs.Value))
		given, found := seen(cluster, number+"."+share.Node, "gpus")
		if !found {
			t.Errorf("job %s never ran on %s", job.Label(), share.Node)
		}
		// The prolog names no GPU on 20.11, and only those of one type.
		if given != "" && len(share.GPUs) > 0 && !slices.ContainsFunc(share.GPUs, func(g slurmstate.HeldGPUs) bool {
			return strings.ReplaceAll(fmt.Sprint(g.Indices.Ints()), " ", ",") == "["+given+"]"
		}) {
			t.Errorf("job %s was given GPUs %s on %s, not %v", job.Label(), given, share.Node, share.GPUs)
		}
	}
	if job.ID.Form == slurmstate.HetComponent {
		return // the components have one script between them
	}
	given, _ := seen(cluster, number, "cpus")
	if given = regexp.MustCompile(`(\d+)\(x2\)`).ReplaceAllString(given, "$1,$1"); given != strings.Join(cpus, ",") {
		t.Errorf("job %s was given CPUs %s, not %v", job.Label(), given, cpus)
	}
}
