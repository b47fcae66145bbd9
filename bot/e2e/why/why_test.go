//go:build slurm

// Package why_test has real Slurm hold jobs back, and checks the explanations and that the advice in them works.
package why_test

import (
	"regexp"
	"strings"
	"testing"

	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/lab"
)

func TestMain(m *testing.M) { harness.Main(m) }

type cluster struct {
	*lab.Cluster
	t    *testing.T
	home *harness.Home
}

func start(t *testing.T, release string, env ...string) cluster {
	c := lab.Start(t, release, env...)
	return cluster{c, t, harness.NewHome(t, "PATH="+c.Path())}
}

func (c cluster) submit(user, options string) string {
	c.t.Helper()
	return c.As(user, append(strings.Fields("sbatch --parsable -o /dev/null "+options), "--wrap", "sleep 3600")...)
}

// await waits until squeue gives the job's state or reason as status.
func (c cluster) await(job, status string) {
	c.t.Helper()
	harness.Eventually(c.t, "job "+job+" shows "+status, func() bool {
		return strings.Contains(c.As("root", "squeue", "-h", "-t", "all", "-j", job, "-o", "%T %r"), status)
	})
}

func (c cluster) says(words string, phrases ...string) string {
	c.t.Helper()
	got := c.home.Run("ask", words)
	c.t.Logf("%s\n%s", words, got.Out)
	for _, phrase := range phrases {
		if got.Code != 0 || !strings.Contains(got.Out, phrase) {
			c.t.Errorf("%s: exit %d, want %q in:\n%s%s", words, got.Code, phrase, got.Out, got.Err)
		}
	}
	return got.Out
}

// follow runs, as user, the last command that a reply suggests.
func (c cluster) follow(user, reply string) {
	c.t.Helper()
	commands := regexp.MustCompile(`scontrol (?:update job=\d+|release) [\w=,]+`).FindAllString(reply, -1)
	if len(commands) == 0 {
		c.t.Fatalf("no command in:\n%s", reply)
	}
	c.As(user, strings.Fields(commands[len(commands)-1])...)
}

func TestTheStandardWaitsAreExplainedAndTheAdviceWorks(t *testing.T) {
	for _, release := range []string{"22.05", "26.05"} {
		t.Run(release, func(t *testing.T) {
			c := start(t, release)
			c.Workload()
			c.says("why 69", "job 61 to finish successfully", "Job 61 (alice) is running")
			for _, wait := range []struct{ job, owner, reason, phrase string }{
				{"79", "carol", "Resources", "job 62 (bob) holds"},
				{"70", "carol", "JobHeldUser", "held by its owner"},
				{"71", "alice", "BeginTime", "may not start before"},
				{"72", "bob", "PartitionTimeLimit", "asks for 5h, and partition short allows 1h"},
			} {
				c.await(wait.job, wait.reason)
				c.follow(wait.owner, c.says("why "+wait.job, wait.phrase))
				c.await(wait.job, "RUNNING")
			}
			c.As("alice", "scancel", "61")
			c.await("69", "DependencyNeverSatisfied")
			c.follow("bob", c.says("why 69", "cannot start: it needed job 61", "was cancelled"))
			c.await("69", "RUNNING")
		})
	}
}

func TestLimitsAreExplained(t *testing.T) {
	c := start(t, "24.11", "SLURM_LAB_ACCOUNTING=1")
	const oneGPU = "-p gpu --qos=onegpu --gres=gpu:1 -t 30"
	first := c.submit("alice", oneGPU)
	c.await(first, "RUNNING")
	second := c.submit("alice", oneGPU)
	c.await(second, "QOSMaxGRESPerUser")
	c.follow("alice", c.says("why "+second, "QOS onegpu allows 1 GPU for each user", "job "+first+" holds 1", "Waiting helps", "QOS=normal"))
	c.await(second, "RUNNING")

	tooLarge := c.submit("bob", "-p gpu --qos=onegpu --gres=gpu:2 -t 30")
	c.await(tooLarge, "QOSMaxGRESPerUser")
	c.says("why "+tooLarge, "cannot start", "this job needs 2", "Waiting will not help")

	c.As("root", "sacctmgr", "-i", "modify", "account", "biology", "set", "GrpTRES=cpu=4")
	c.await(c.submit("carol", "-w c-0-02 -c 4 -t 30"), "RUNNING")
	shared := c.submit("carol", "-c 4 -t 30")
	c.await(shared, "AssocGrpCpuLimit")
	c.says("why "+shared, "account biology allows 4 CPUs in all", "holds 4")
}

func TestUnavailableNodesAreExplained(t *testing.T) {
	c := start(t, "24.11")
	c.As("root", "scontrol", "update", "NodeName=c-0-02", "State=DRAIN", "Reason=bad fan")
	tied := c.submit("bob", "-w c-0-02 -t 30")
	harness.Eventually(t, "the scheduler has looked at the job", func() bool {
		return c.As("root", "squeue", "-h", "-j", tied, "-o", "%r") != "None"
	})
	c.says("why "+tied, "c-0-02 is drained: bad fan")

	c.As("root", strings.Fields("scontrol create reservation ReservationName=upgrade Nodes=ALL Users=root Flags=MAINT StartTime=now+2hours Duration=60")...)
	long := c.submit("bob", "-p gpu -t 4:00:00")
	c.await(long, "maintenance")
	c.says("why "+long, "before maintenance", "reservation upgrade", "time limit under 1h 5")
}
