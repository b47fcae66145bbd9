package alert_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/grammar"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// The figures are those of the standard workload, which were established by submitting jobs to real Slurm.
func TestConditionsOnTheLab(t *testing.T) {
	for _, test := range []struct{ holds, fails, says string }{
		{"free gpus >= 9", "free gpus >= 10", "9 GPUs are free"},
		{"free gpus < 10", "free gpus < 9", "9 GPUs are free"},
		{"free a100 >= 2", "free a100 >= 3", "2 a100 GPUs are free"},
		{"free a100 >= 1 on one node", "free a100 >= 2 on one node", "1 a100 GPU is free on one node"},
		{"free gpus >= 3 on node hop01", "free gpus >= 1 on node hop02", "3 GPUs are free on hop01"},
		{"free v100 >= 3 in gpu", "free v100 >= 4 in gpu", "3 v100 GPUs are free in partition gpu"},
		{"free gpus >= 9 on lab", "free gpus >= 9 on other", "9 GPUs"},
		{"free cpus >= 20 on node junogpu002", "free cpus >= 1 on node junogpu001", "20 CPUs are free"},
		{"stranded gpus >= 7", "stranded gpus >= 8", "7 GPUs are stranded"},
		{"fit 3 h100", "fit 4 h100", "hop01"},
		{"nodes drained", "nodes down", "hop02 is drained"},
		{"nodes flagged on node hop02", "nodes flagged on node hop03", "hop02 is drained"},
		{"nodes drained <= 1", "nodes drained >= 2", "1 node is drained"},
		{"pending jobs >= 5", "pending jobs >= 100", "jobs are waiting"},
		{"longest wait > 10s", "longest wait > 4h", "The longest wait is"},
		{"stuck jobs > 0", "stuck jobs > 1", "1 job is stuck: it can never start as it is\nJob 72 (bob)"},
		{"used gpus > 36.8%", "used gpus > 36.9%", "14 of 38 GPUs are in use (36.8%)"},
		{"used gpus >= 14", "used gpus < 14", "14 of 38"},
		{"used v100 >= 56.25%", "used v100 > 56.25%", "9 of 16 v100 GPUs"},
		{"used v100 <= 56.25%", "used v100 < 56.25%", "9 of 16"},
		{"nodes drained > 8%", "nodes drained > 10%", "1 of 12 nodes is drained (8.3%)"},
		{"failed jobs >= 1 within 15m", "failed jobs >= 2 within 15m", "1 job failed in the last 15m\nJob 73 (carol) failed with exit code 3"},
		{"free t4 <= 1", "free b200 <= 0", "1 t4 GPU is free"},
	} {
		t.Run(test.holds, func(t *testing.T) {
			r := newRig(t, config.Alert{When: test.holds}, config.Alert{Name: "never", When: test.fails})
			for _, button := range r.posts(test.says, "alert test").Reply.Buttons {
				if _, err := r.questions().Parse(button.Command, grammar.Vocabulary{r.cluster()}); err != nil {
					t.Errorf("button %q: %v", button.Command, err)
				}
			}
		})
	}
}

func TestRuleThatCannotBeJudgedIsLoggedOnce(t *testing.T) {
	r := newRig(t, config.Alert{Name: "typo", When: "free v10 >= 1"})
	r.silent(3)
	r.says(alice, "alerts", "I cannot tell")
	if strings.Count(r.log.String(), "alert typo cannot be judged") != 1 {
		t.Errorf("log:\n%s", &r.log)
	}
}

func TestRestrictedNodesCountOnlyWhereTheirPartitionIsNamed(t *testing.T) {
	r := newRig(t, config.Alert{Name: "open", When: "free h100 >= 1"}, config.Alert{Name: "named", When: "free h100 >= 1 in owned"})
	for i := range r.contents.Partitions {
		p := &r.contents.Partitions[i]
		p.Nodes = slices.DeleteFunc(p.Nodes, func(name string) bool { return name == "hop01" })
	}
	r.contents.Partitions = append(r.contents.Partitions, slurmstate.Partition{
		Name: "owned", State: slurmstate.PartitionUp, Nodes: []string{"hop01"}, AllowGroups: []string{"physics"},
	})
	r.node("hop01").Partitions = []string{"owned"}
	r.posts("3 h100 GPUs are free in partition owned", "alert named")
}

func TestLongestWaitPassesOverHeldJobsAndNamesOnlyWhatMayBeSeen(t *testing.T) {
	for _, private := range []bool{false, true} {
		r := newRig(t, config.Alert{When: "longest wait > 4h"})
		r.private, r.queue.Jobs = private, nil
		r.submit(1, "alice").Reason = "JobHeldUser"
		r.submit(2, "alice").Eligible = time.Time{}
		r.submit(4, "alice").Reason = "PartitionTimeLimit"
		r.now = r.now.Add(5 * time.Hour)
		r.submit(3, "bob").Reason = "Resources"
		r.silent(1)
		r.now = r.now.Add(4 * time.Hour)
		m := r.posts("The longest wait is 4h")
		if named := strings.Contains(r.plain(m.Reply), "Job 3 (bob)"); named == private || named != (len(m.Discloses) == 1) {
			t.Errorf("private %t: %s, disclosing %v", private, r.plain(m.Reply), m.Discloses)
		}
	}
}

func TestEachMaintenanceWindowIsToldOnce(t *testing.T) {
	r := newRig(t, config.Alert{When: "maintenance within 1h", Recovery: true})
	window := func(name string, in time.Duration, nodes ...string) slurmstate.Reservation {
		return slurmstate.Reservation{Name: name, Flags: []string{"MAINT"}, Nodes: nodes, Start: r.now.Add(in), End: r.now.Add(in + time.Hour)}
	}
	r.contents.Reservations = []slurmstate.Reservation{window("carol_1", 65*time.Minute, "hop01", "hop02"), window("later", 95*time.Minute, "hop03")}
	r.silent(9)
	if m := r.posts("Maintenance takes 2 nodes from"); strings.Contains(r.plain(m.Reply), "carol") {
		t.Error("the message has a login in it")
	}
	r.silent(59)
	r.posts("Maintenance takes 1 node from")
	r.silent(179)
	r.posts("is over")
}
