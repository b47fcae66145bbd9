// Package lab gives a test a real Slurm cluster of its own, through scripts/slurm-lab. It needs root on Debian, so the
// tests that use it have the build tag "slurm".
package lab

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	// scriptTimeout allows for unpacking a release the first time.
	scriptTimeout = 10 * time.Minute
	maxInstances  = 99
)

// Cluster is a running cluster. It stops when its test ends.
type Cluster struct {
	Release string
	// Bin holds scontrol, sbatch and the rest, run as root. Root is the cluster's own file system.
	Bin, Root string
	// REST is slurmrestd's URL, and JWT is root's token for it.
	REST, JWT string

	t   testing.TB
	env []string
}

// Start starts an empty cluster. env holds the script's settings, such as SLURM_LAB_EXTRA_CONF=PrivateData=jobs.
func Start(t testing.TB, release string, env ...string) *Cluster {
	t.Helper()
	c := &Cluster{Release: release, t: t, env: append(os.Environ(), env...)}
	first, _ := strconv.Atoi(os.Getenv("SLURM_LAB_INSTANCE")) // to keep clear of clusters that were started by hand
	c.env = append(c.env, "SLURM_LAB_INSTANCE="+strconv.Itoa(claim(t, "lab", max(1, first), maxInstances, nil)))
	t.Cleanup(func() { c.Script("down") })
	c.Script("up")
	exports := map[string]string{}
	for line := range strings.Lines(c.Script("env")) {
		name, value, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(line, "export ")), "=")
		exports[name] = value
	}
	c.Bin = strings.TrimSuffix(exports["PATH"], ":$PATH")
	c.Root, c.REST, c.JWT = exports["SLURM_LAB_ROOT"], exports["SLURM_LAB_REST"], exports["SLURM_LAB_JWT"]
	return c
}

// Path is a PATH on which this cluster's commands come first.
func (c *Cluster) Path() string { return c.Bin + string(os.PathListSeparator) + os.Getenv("PATH") }

// Workload submits the standard jobs, which scripts/README.md describes.
func (c *Cluster) Workload() {
	c.t.Helper()
	c.Script("workload")
}

// As runs a command inside the cluster as alice, bob, carol or root, and returns its output. It must succeed.
func (c *Cluster) As(user string, command ...string) string {
	c.t.Helper()
	return c.Script("as", append([]string{user}, command...)...)
}

// Try is As for a command that may fail.
func (c *Cluster) Try(user string, command ...string) (string, error) {
	return c.run("as", append([]string{user}, command...))
}

// Script runs one of the script's commands on this cluster. It must succeed.
func (c *Cluster) Script(command string, args ...string) string {
	c.t.Helper()
	out, err := c.run(command, args)
	if err != nil {
		c.t.Fatal(err)
	}
	return out
}

func (c *Cluster) run(command string, args []string) (string, error) {
	// Not the test's context, which has ended by the time the cluster is stopped.
	ctx, cancel := context.WithTimeout(context.Background(), scriptTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, Path("scripts", "slurm-lab"), append([]string{command, c.Release}, args...)...)
	var stderr bytes.Buffer
	cmd.Env, cmd.Stderr, cmd.WaitDelay = c.env, &stderr, time.Second
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("slurm-lab %s %s %q: %w: %s", command, c.Release, args, err, stderr.String())
	}
	return strings.TrimSpace(string(out)), err
}

// Path returns the path of a file in the project.
func Path(elements ...string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(append([]string{filepath.Dir(here), "..", "..", "..", ".."}, elements...)...)
}
