//go:build slurm

package conformance

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/processes"
	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/lab"
	"slurmbot/config"
	"slurmbot/slurmstate"
	"slurmbot/slurmstate/source"
)

// route is one way of reaching a cluster.
type route func(t *testing.T, cluster *lab.Cluster) *source.Source

func open(t *testing.T, options source.Options) *source.Source {
	t.Helper()
	src, err := source.Open(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = src.Close() })
	return src
}

func read(t *testing.T, src *source.Source) *slurmstate.Snapshot {
	t.Helper()
	snapshot, err := src.Read(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func local(t *testing.T, cluster *lab.Cluster) *source.Source {
	t.Setenv("PATH", cluster.Path())
	return open(t, source.Options{})
}

func restAs(user string) route {
	return func(t *testing.T, cluster *lab.Cluster) *source.Source {
		token := cluster.As(user, "scontrol", "token")
		return open(t, source.Options{REST: &source.REST{URL: cluster.REST, User: user, Token: token}})
	}
}

func ssh(shell string) route {
	return func(t *testing.T, cluster *lab.Cluster) *source.Source {
		server := startSSHD(t, cluster, shell)
		t.Cleanup(func() {
			if logins := server.logins(); logins != 1 {
				t.Errorf("%d logins, where one connection should have served", logins)
			}
		})
		return open(t, source.Options{SSH: "root@login"})
	}
}

func captured(live route) route {
	return func(t *testing.T, cluster *lab.Cluster) *source.Source {
		dir := t.TempDir()
		if err := source.Capture(t.Context(), live(t, cluster), dir, source.CaptureOptions{Past: true}); err != nil {
			t.Fatal(err)
		}
		return open(t, source.Options{From: []string{dir}})
	}
}

func TestEveryRouteGivesTheStandardWorkload(t *testing.T) {
	all := []string{"20.11", "22.05", "24.11", "26.05"}
	routes := []struct {
		name     string
		reach    route
		releases []string
	}{
		{"local", local, all},
		{"capture", captured(local), all},
		{"rest", restAs("bob"), all[1:]},
		{"rest capture", captured(restAs("bob")), all[1:]},
		{"ssh", ssh("bash"), all[2:3]},
		{"ssh csh", ssh("tcsh"), all[2:3]},
		{"ssh capture", captured(ssh("bash")), all[2:3]},
	}
	for _, release := range all {
		t.Run(release, func(t *testing.T) {
			cluster := startWorkload(t, release)
			for _, route := range routes {
				if slices.Contains(route.releases, release) {
					t.Run(route.name, func(t *testing.T) {
						src := route.reach(t, cluster)
						snapshot := read(t, src)
						checkWorkload(t, cluster, snapshot)
						if snapshot.Live {
							expectBatch(t, src)
						}
					})
				}
			}
		})
	}
}

func submit(cluster *lab.Cluster, user string, options ...string) string {
	return cluster.As(user, append([]string{"sbatch", "--parsable", "-o", "/dev/null", "-t", "60"}, options...)...)
}

func waitForQueue(t *testing.T, cluster *lab.Cluster, states string) {
	t.Helper()
	harness.Eventually(t, "the queue to be "+states, func() bool { return cluster.As("root", "squeue", "-h", "-t", "all", "-o", "%T") == states })
}

func TestACaptureLetsNoForgedRecordIn(t *testing.T) {
	cluster := lab.Start(t, "24.11")
	submit(cluster, "alice", "-J", "real", "-w", "hop01", "-p", "gpu", "--gres=gpu:1", "/lab/job")
	waitForQueue(t, cluster, "RUNNING")
	record := "\n\n" + cluster.As("root", "scontrol", "-d", "show", "job", "61") + "\n"
	head := "x\n\nJobId=61 JobName=real\n   UserId=alice(1000) GroupId=alice(1000) MCS_label=N/A"
	submit(cluster, "bob", "--hold", "-J", head, "/lab/job")
	submit(cluster, "bob", "--hold", "--comment", strings.ReplaceAll(record, "JobId=61", "JobId=999")[:1000], "/lab/job")
	submit(cluster, "carol", "--hold", "-D", record, "/lab/job")
	placed := submit(cluster, "bob", "--hold", "-w", "c-0-02", "/lab/job")
	cluster.As("bob", "scontrol", "update", "job", placed, "ExcNodeList=x\n   NodeList=hop01\n   NumNodes=1 NumCPUs=64\n"+
		"     Nodes=hop01 CPU_IDs=0-63 Mem=1 GRES=gpu:h100:4(IDX:0-3)\n   MinCPUsNode=1 c-0-04")
	cluster.As("bob", "scontrol", "release", placed)
	harness.Eventually(t, "it to start", func() bool { return cluster.As("root", "squeue", "-h", "-j", placed, "-o", "%T") == "RUNNING" })

	queue := read(t, captured(local)(t, cluster)).Queue
	if on := queue.On("hop01"); len(on) != 1 || on[0].Share == nil || on[0].Share.GPUs[0].Count != 1 {
		t.Errorf("on hop01: %+v", on)
	}
	var got []string
	for _, job := range queue.Jobs {
		got = append(got, strings.TrimSpace(strings.Join([]string{job.Label(), job.User, string(job.State), job.NodeList}, " ")))
	}
	want := []string{"61 alice RUNNING hop01", "62 bob PENDING", "63 bob PENDING", "64 carol PENDING", "65 bob RUNNING c-0-02"}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestPrivateJobsOverRESTAreHiddenAndNotNone(t *testing.T) {
	for _, release := range []string{"22.05", "24.11", "26.05"} {
		t.Run(release, func(t *testing.T) {
			cluster := lab.Start(t, release, "SLURM_LAB_EXTRA_CONF=PrivateData=jobs")
			submit(cluster, "alice", "-w", "hop01", "-p", "gpu", "--gres=gpu:3", "/lab/job")
			waitForQueue(t, cluster, "RUNNING")
			for _, reach := range []route{restAs("bob"), captured(restAs("bob"))} {
				s := read(t, reach(t, cluster))
				if used := s.Node("hop01").GPUs[0].Used; s.Queue.Coverage != slurmstate.OwnJobs || len(s.Queue.Jobs) > 0 || used.Value != 3 {
					t.Errorf("bob sees %d jobs with coverage %v, and %v GPUs in use", len(s.Queue.Jobs), s.Queue.Coverage, used)
				}
			}
			if queue := read(t, restAs("root")(t, cluster)).Queue; queue.Coverage != slurmstate.AllJobs || len(queue.Jobs) != 1 {
				t.Errorf("root sees %d jobs with coverage %v", len(queue.Jobs), queue.Coverage)
			}
		})
	}
}

func TestProcessesThroughSSH(t *testing.T) {
	for _, release := range []string{"20.11", "26.05"} {
		t.Run(release, func(t *testing.T) {
			cluster := lab.Start(t, release)
			submit(cluster, "alice", "-N", "2", "-w", "c-0-[02-03]", "--wrap", "exec sleep 86400")
			waitForQueue(t, cluster, "RUNNING")
			harness.Eventually(t, "the job's program", func() bool {
				return strings.Contains(cluster.Script("enter", "ps", "-e", "-o", "args="), "sleep 86400")
			})
			snapshot := read(t, local(t, cluster))
			server := startSSHD(t, cluster, "tcsh")
			for _, access := range []config.Processes{{User: "root"}, {User: "root", Jump: "root@gateway"}} {
				nodes := processes.List(t.Context(), access, snapshot, snapshot.Queue.Jobs[0])
				if len(nodes) != 2 || nodes[0].Failure != nil || nodes[1].Failure != nil || len(nodes[0].Processes) != 1 || len(nodes[1].Processes) > 0 {
					t.Fatalf("%+v: got %+v", access, nodes)
				}
				if p := nodes[0].Processes[0]; p.Program != "sleep" || p.Threads != 1 || !strings.HasPrefix(p.State, "S") {
					t.Errorf("got %+v", p)
				}
			}
			if logins := server.logins(); logins != 6 {
				t.Errorf("%d logins, want one for each node and one more for each jump", logins)
			}
		})
	}
}

// expectBatch asks for several jobs at once: a plain one, the one whose comment imitates a job 999, an array and one of its
// tasks, a heterogeneous job, and 999.
func expectBatch(t *testing.T, src *source.Source) {
	t.Helper()
	poller := source.NewPoller(src, time.Minute, nil)
	poller.Refresh(t.Context(), false)
	want := map[slurmstate.JobID]int{
		{Number: 61}: 1, {Number: 67}: 1, {Number: 76}: 3, {Number: 76, Index: 1, Form: slurmstate.ArrayTask}: 1, {Number: 74}: 2, {Number: 999}: 0,
	}
	found, err := poller.PresentJobs(t.Context(), slices.Collect(maps.Keys(want)))
	for id, count := range want {
		if records, asked := found[id]; err != nil || !asked || len(records) != count {
			t.Errorf("job %s has %d records, want %d (asked: %t, error: %v)", id, len(records), count, asked, err)
		}
	}
}
