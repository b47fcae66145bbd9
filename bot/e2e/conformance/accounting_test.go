//go:build slurm

package conformance

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/lab"
	"slurmbot/slurmstate"
	"slurmbot/slurmstate/source"
)

const forgedName = "two\nlines|COMPLETED"

// finishJobs runs jobs 61 to 66 and waits until only accounting knows of them.
func finishJobs(t *testing.T, cluster *lab.Cluster) {
	submit(cluster, "alice", "-J", forgedName, "-p", "gpu", "-w", "hop01", "--gres=gpu:2", "--wrap", "exit 7")
	submit(cluster, "bob", "-J", "killed", "-w", "c-0-02", "--wrap", "kill -9 $$")
	cluster.As("bob", "scancel", submit(cluster, "bob", "-J", "dropped", "--hold", "--array=2-4", "--wrap", "true"))
	submit(cluster, "carol", "-J", "pair", "-w", "c-0-03", "--wrap", "true", ":", "-p", "gpu", "-w", "hop02", "--gres=gpu:1")
	submit(cluster, "bob", "-J", "tasks", "-w", "c-0-04", "--array=1-2", "--wrap", "true")
	waitForQueue(t, cluster, "")
	harness.Eventually(t, "accounting to catch up", func() bool {
		return strings.Count(cluster.As("root", "sacct", "-aXn", "-j", "64,66", "-o", "state"), "COMPLETED") == 4
	})
}

func TestJobsThatTheControllerHasForgotten(t *testing.T) {
	want := map[string]string{
		"61":   "61 alice FAILED {7 0} [{ 2}] " + forgedName + " physics hop01",
		"62":   "62 bob FAILED {0 9} [] killed physics c-0-02",
		"63_3": "63_[2-4] bob CANCELLED {0 0} [] dropped physics ",
		"64+1": "64+1 carol COMPLETED {0 0} [{ 1}] pair biology hop02",
		"66_2": "66_2 bob COMPLETED {0 0} [] tasks physics c-0-04",
		"66":   "2 records",
		"64":   "2 records",
		"9999": "0 records",
	}
	for _, release := range []string{"22.05", "24.11", "26.05"} {
		t.Run(release, func(t *testing.T) {
			cluster := lab.Start(t, release, "SLURM_LAB_ACCOUNTING=1", "SLURM_LAB_MIN_JOB_AGE=2")
			finishJobs(t, cluster)
			for name, reach := range map[string]route{"sacct": local, "ssh": ssh("tcsh"), "rest": restAs("bob")} {
				t.Run(name, func(t *testing.T) {
					poller := source.NewPoller(reach(t, cluster), time.Minute, slog.New(slog.DiscardHandler))
					poller.Refresh(t.Context(), true)
					for id, want := range want {
						if release == "22.05" && name == "rest" {
							want = strings.Replace(want, " {7 0}", "", 1) // it gives 0 for every exit code
						}
						if got := lookUp(t, poller, id); got != want {
							t.Errorf("%s: got %q, want %q", id, got, want)
						}
					}
				})
			}
		})
	}
}

func lookUp(t *testing.T, poller *source.Poller, text string) string {
	t.Helper()
	id, _ := slurmstate.ParseJobID(text)
	jobs, _, err := poller.Job(t.Context(), id)
	if err != nil {
		t.Fatal(err)
	}
	if len(jobs) != 1 {
		return fmt.Sprint(len(jobs), " records")
	}
	return strings.Join([]string{jobs[0].Label(), describeJob(&jobs[0]), jobs[0].Account, jobs[0].NodeList}, " ")
}
