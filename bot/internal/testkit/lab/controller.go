package lab

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// FreezeController stops slurmctld where it is, so that it accepts connections and answers none, until thaw is called.
func (c *Cluster) FreezeController() (thaw func()) {
	c.t.Helper()
	c.signalController(syscall.SIGSTOP)
	return func() { c.signalController(syscall.SIGCONT) }
}

// RestartController shuts slurmctld down, and starts it again after a pause.
func (c *Cluster) RestartController(pause time.Duration) {
	c.t.Helper()
	c.signalController(syscall.SIGTERM)
	for deadline := time.Now().Add(time.Minute); len(c.processes("slurmctld")) > 0; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatal("slurmctld did not shut down")
		}
	}
	time.Sleep(pause)
	// Within the cluster's namespaces, so that it ends with the cluster.
	inside := strconv.Itoa(c.processes("munged")[0])
	if err := exec.Command("nsenter", "--target", inside, "--pid", "--mount", "--root", "--wd", "/usr/sbin/slurmctld").Run(); err != nil {
		c.t.Fatalf("starting slurmctld: %v", err)
	}
}

// StopSlurmdbd shuts it down for good.
func (c *Cluster) StopSlurmdbd() {
	c.t.Helper()
	for _, pid := range c.processes("slurmdbd") {
		if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
			c.t.Fatal(err)
		}
	}
}

func (c *Cluster) signalController(signal syscall.Signal) {
	c.t.Helper()
	pids := c.processes("slurmctld")
	if len(pids) == 0 {
		c.t.Fatal("slurmctld is not running")
	}
	for _, pid := range pids {
		if err := syscall.Kill(pid, signal); err != nil {
			c.t.Fatal(err)
		}
	}
}

// processes finds this cluster's own by their root folder, as its pid files count in another namespace.
func (c *Cluster) processes(program string) (pids []int) {
	folders, _ := filepath.Glob("/proc/[0-9]*") // the pattern is well formed
	for _, folder := range folders {
		// A process that has ended meanwhile has neither.
		root, _ := os.Readlink(folder + "/root")
		name, _ := os.ReadFile(folder + "/comm")
		if root == c.Root && strings.TrimSpace(string(name)) == program {
			pid, _ := strconv.Atoi(filepath.Base(folder))
			pids = append(pids, pid)
		}
	}
	return pids
}
