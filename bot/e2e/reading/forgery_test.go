//go:build slurm

// Package reading tests the reading of real Slurm where its text misleads: forged records and hidden data.
package reading

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/lab"
	"slurmbot/slurmstate"
	"slurmbot/slurmstate/source"
)

func releases() []string { return []string{"20.11", "22.05", "24.11", "26.05"} }

func open(t *testing.T, path string) *source.Source {
	t.Helper()
	t.Setenv("PATH", path)
	s, err := source.Open(source.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func read(t *testing.T, s *source.Source) *slurmstate.Snapshot {
	t.Helper()
	snapshot, err := s.Read(t.Context())
	if err == nil {
		err = snapshot.Queue.Failure
	}
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func submit(c *lab.Cluster, user string, options ...string) string {
	return c.As(user, slices.Concat([]string{"sbatch", "--parsable", "-o", "/dev/null", "-t", "60"}, options, []string{"/lab/job"})...)
}

func awaitRunning(t *testing.T, c *lab.Cluster, count int) {
	t.Helper()
	harness.Eventually(t, "the jobs run", func() bool {
		return len(strings.Fields(c.As("root", "squeue", "-h", "-t", "RUNNING", "-o", "%A"))) == count
	})
}

// line is a job as truth prints it. The nodes are those that the job's shares name, if it has any.
func line(job slurmstate.Job) string {
	nodes := job.NodeList
	if len(job.Shares) > 0 {
		nodes = ""
	}
	for _, share := range job.Shares {
		nodes += share.Node
	}
	return fmt.Sprintf("%s|%s|%s|%s|%s", job.Label(), job.User, job.State, job.Partition, nodes)
}

// expectTruth compares the queue, and each job asked for singly, with fields of squeue that hold no free text.
func expectTruth(t *testing.T, c *lab.Cluster) *slurmstate.Queue {
	t.Helper()
	want := strings.Fields(c.As("root", "squeue", "-h", "-o", "%i|%u|%T|%P|%N"))
	s := open(t, c.Path())
	queue := read(t, s).Queue
	var got []string
	for _, job := range queue.Jobs {
		got = append(got, line(job))
	}
	slices.Sort(want)
	if slices.Sort(got); !slices.Equal(got, want) || len(queue.Skipped) > 0 || queue.Unverified {
		t.Errorf("got  %q\nwant %q\nskipped %q", got, want, queue.Skipped)
	}
	for _, truth := range want {
		id, _ := slurmstate.ParseJobID(strings.Split(truth, "|")[0])
		poller := source.NewPoller(s, time.Minute, nil)
		poller.Refresh(t.Context(), false)
		if jobs, _, err := poller.Job(t.Context(), id); err != nil || !slices.ContainsFunc(jobs, func(j slurmstate.Job) bool { return line(j) == truth }) {
			t.Errorf("singly, %s is %+v, %v", truth, jobs, err)
		}
	}
	return queue
}

func TestJobsCannotBeForged(t *testing.T) {
	for _, release := range releases() {
		t.Run(release, func(t *testing.T) {
			c := lab.Start(t, release)
			victim := submit(c, "alice", "-p", "gpu", "-w", "hop01", "--gres=gpu:h100:1")
			awaitRunning(t, c, 1)
			// Slurm takes only 1,024 bytes in some fields, so the copy loses the tail that follows the placement.
			record := c.As("root", "env", "SLURM_TIME_FORMAT=%s", "scontrol", "-d", "show", "job", victim)
			record, _, _ = strings.Cut(record, "   Features=")
			stolen := "x\n\n" + strings.NewReplacer("alice", "carol", "hop01", "hop03").Replace(record)
			invented := strings.Replace(stolen, "JobId="+victim, "JobId=999", 1)

			running := 1
			forge := func(options ...string) {
				submit(c, "carol", append(options, "-w", "m-4-06")...)
				submit(c, "bob", "-w", "c-0-02") // the record after a forgery is the one most at risk
				running += 2
			}
			forge("--comment", stolen)
			forge("--job-name", stolen)
			awaitRunning(t, c, running)
			expectTruth(t, c)

			// With this many, the reader turns from single jobs to squeue.
			forge("--comment", invented)
			forge("--job-name", invented)
			forge("--chdir", "/tmp/"+stolen)
			forge("--account", "a\n   UserId=bob(1001) GroupId=bob(1001)\n   JobState=FAILED\n\nJobId=998 JobName=x")
			forge("--job-name", "x\n   UserId=bob(1001) GroupId=bob(1001)", "--array=0-1")
			awaitRunning(t, c, running+1)
			queue := expectTruth(t, c)
			if on := queue.On("hop01"); len(on) != 1 || on[0].Share.GPUs[0].Count != 1 || len(queue.On("hop03")) > 0 {
				t.Errorf("on hop01: %+v; on hop03: %+v", on, queue.On("hop03"))
			}
		})
	}
}

// 24.11 checks only the last name in a list of nodes, and prints the list as it was given.
func TestPlacementCannotBeForgedThroughExcludedNodes(t *testing.T) {
	c := lab.Start(t, "24.11")
	id := submit(c, "carol", "--hold", "-w", "c-0-02")
	c.As("carol", "scontrol", "update", "job", id, "ExcNodeList=x\n   NodeList=c-0-02\n   NumNodes=1 NumCPUs=64\n"+
		"     Nodes=hop01 CPU_IDs=0-63 Mem=1 GRES=gpu:h100:4(IDX:0-3)\n   MinCPUsNode=1 c-0-04")
	c.As("carol", "scontrol", "release", id)
	submit(c, "bob", "-w", "c-0-03")
	awaitRunning(t, c, 2)
	if queue := expectTruth(t, c); len(queue.On("hop01")) > 0 || len(queue.On("c-0-02")) != 1 {
		t.Errorf("on hop01: %+v; on c-0-02: %+v", queue.On("hop01"), queue.On("c-0-02"))
	}
}
