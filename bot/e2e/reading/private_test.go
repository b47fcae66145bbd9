//go:build slurm

package reading

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/lab"
	"slurmbot/slurmstate"
)

func TestMain(m *testing.M) { harness.Main(m) }

// pathAs is a PATH on which commands run inside the cluster as a user.
func pathAs(t *testing.T, c *lab.Cluster, user string) string {
	t.Helper()
	dir := t.TempDir()
	for _, program := range []string{"scontrol", "squeue", "id"} {
		script := fmt.Sprintf("#!/bin/sh\nexec chroot --userspec=%s %s /usr/bin/%s \"$@\"\n", user, c.Root, program)
		if err := os.WriteFile(filepath.Join(dir, program), []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return dir + string(os.PathListSeparator) + c.Path()
}

func TestHiddenJobsAreNotNoJobs(t *testing.T) {
	for _, release := range releases() {
		t.Run(release, func(t *testing.T) {
			c := lab.Start(t, release, "SLURM_LAB_EXTRA_CONF=PrivateData=jobs,reservations")
			c.As("root", "scontrol", "create", "reservation", "Nodes=hop03", "Users=carol", "StartTime=now", "Duration=60")
			bobs := submit(c, "bob", "-p", "gpu", "-w", "hop01", "--gres=gpu:h100:3")
			awaitRunning(t, c, 1)

			if s := read(t, open(t, c.Path())); s.Queue.Coverage != slurmstate.AllJobs || !s.HasReservations {
				t.Errorf("as root: %+v", s.Contents)
			}
			for user, jobs := range map[string]int{"alice": 0, "bob": 1} {
				s := read(t, open(t, pathAs(t, c, user)))
				if s.Queue.Coverage != slurmstate.OwnJobs || len(s.Queue.Jobs) != jobs || s.HasReservations ||
					s.Node("hop01").GPUs[0].Used != slurmstate.Some(3) {
					t.Errorf("as %s: %+v with %+v", user, s.Contents, s.Queue)
				}
			}
			home := harness.NewHome(t, "PATH="+pathAs(t, c, "alice"))
			for _, asked := range []string{"node hop01", "jobs", "where is job " + bobs} {
				if out := home.Run("ask", asked); !strings.Contains(out.Out+out.Err, "hid") {
					t.Errorf("%q does not say that jobs are hidden: %+v", asked, out)
				}
			}
		})
	}
}

func TestAnOperatorSeesEverything(t *testing.T) {
	c := lab.Start(t, "24.11", "SLURM_LAB_ACCOUNTING=1", "SLURM_LAB_EXTRA_CONF=PrivateData=jobs,partitions")
	path := pathAs(t, c, "alice")
	if _, err := open(t, path).Read(t.Context()); err == nil || !strings.Contains(err.Error(), "make it a Slurm operator") {
		t.Errorf("as an ordinary user: %v", err)
	}
	c.As("root", "sacctmgr", "-i", "modify", "user", "alice", "set", "AdminLevel=Operator")
	harness.Eventually(t, "alice is known to see an empty queue in full", func() bool {
		s, err := open(t, path).Read(t.Context())
		return err == nil && s.Queue.Coverage == slurmstate.AllJobs && s.HasPartitions
	})
}
