//go:build slurm

package judge

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"slurmbot/bot/internal/testkit/lab"
	"slurmbot/slurmstate"
	"slurmbot/slurmstate/source"
)

// asker submits the trials. No reservation or node is held for her.
const asker = "alice"

const (
	patience  = 2 * time.Minute
	pollEvery = 500 * time.Millisecond
)

// cluster is a lab cluster with random partitions.
type cluster struct {
	*lab.Cluster
	dice
	t          *testing.T
	partitions []string
}

func startCluster(t *testing.T, release string, d dice) *cluster {
	env, partitions := d.settings(release)
	t.Log(env)
	return &cluster{Cluster: lab.Start(t, release, env...), dice: d, t: t, partitions: partitions}
}

// onPath lets one cluster at a time be the Slurm on PATH, which is where the source looks.
var onPath sync.Mutex

func (c *cluster) read() *slurmstate.Snapshot {
	onPath.Lock()
	defer onPath.Unlock()
	setPath := func(path string) {
		if err := os.Setenv("PATH", path); err != nil {
			c.t.Fatal(err)
		}
	}
	defer setPath(os.Getenv("PATH"))
	setPath(c.Path())
	local, err := source.Open(source.Options{})
	if err != nil {
		c.t.Fatal(err)
	}
	snapshot, err := local.Read(c.t.Context())
	if err == nil {
		err = snapshot.Queue.Failure
	}
	if err != nil {
		c.t.Fatal(err)
	}
	return snapshot
}

// root runs one of Slurm's commands directly, which costs far less than going through the lab's script.
func (c *cluster) root(program string, args ...string) string {
	out, err := exec.CommandContext(c.t.Context(), filepath.Join(c.Bin, program), args...).CombinedOutput()
	if err != nil {
		c.t.Fatalf("%s %q: %v: %s", program, args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (c *cluster) submit(user string, options ...string) (id string, err error) {
	return c.Try(user, slices.Concat([]string{"sbatch", "--parsable", "--output=/dev/null"}, options, []string{"/lab/job"})...)
}

// starts submits a job, reports whether it runs within two backfill cycles, and takes it away again.
func (c *cluster) starts(options []string) (started bool, account string) {
	id, err := c.submit(asker, options...)
	if err != nil {
		// Only the controller's refusal is a verdict. A mistake in the options is the test's or the bot's.
		if !strings.Contains(err.Error(), "Batch job submission failed") {
			c.t.Fatal(err)
		}
		return false, err.Error()
	}
	c.awaitBackfill(func() bool {
		started = c.root("squeue", "-h", "-j", id, "-o", "%T") == "RUNNING"
		return started
	})
	account = strings.Join(options, " ") + "\n" + c.root("scontrol", "-d", "show", "job", id)
	c.root("scancel", id)
	c.await("the job to go", func() bool { return c.root("squeue", "-h", "-j", id, "-t", "PD,R,CF,CG") == "" })
	return started, account
}

// startsAnywhere submits a request as the test itself spells it. One that names no partition is tried in each, in
// turn, so that the tries do not queue behind one another.
func (c *cluster) startsAnywhere(r request) (started bool, account string) {
	partitions := c.partitions
	if r.partition != "" {
		partitions = []string{r.partition}
	}
	for _, partition := range partitions {
		if started, account = c.starts(append(r.options(), "--partition="+partition)); started {
			break
		}
	}
	return started, account
}

var (
	backfillCycles = regexp.MustCompile(`(?s)Backfilling stats.*?Total cycles:\s*(\d+)`)
	mainCycles     = regexp.MustCompile(`(?s)Main schedule statistics.*?Total cycles:\s*(\d+)`)
)

func (c *cluster) cycles(scheduler *regexp.Regexp) int {
	match := scheduler.FindStringSubmatch(c.root("sdiag"))
	if match == nil {
		c.t.Fatal("sdiag does not count cycles")
	}
	n, _ := strconv.Atoi(match[1]) // digits
	return n
}

// awaitBackfill returns when done does, or once the backfill scheduler has run twice. That counts no cycle in which it
// finds no job worth a try, so the wait also ends when it has let many intervals pass.
func (c *cluster) awaitBackfill(done func() bool) { c.awaitCycles(backfillCycles, done) }

// awaitScheduler does the same for the main scheduler, which runs also when all that waits is at a limit.
func (c *cluster) awaitScheduler(done func() bool) { c.awaitCycles(mainCycles, done) }

func (c *cluster) awaitCycles(scheduler *regexp.Regexp, done func() bool) {
	const quiet = 8 * time.Second
	first := c.cycles(scheduler)
	latest, since := first, time.Now()
	c.await("two cycles", func() bool {
		if n := c.cycles(scheduler); n != latest {
			latest, since = n, time.Now()
		}
		return done() || latest >= first+2 || time.Since(since) > quiet
	})
}

func (c *cluster) await(what string, holds func() bool) {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(pollEvery) {
		if time.Now().After(deadline) {
			c.t.Fatalf("timed out waiting for %s\n%s", what, c.describe())
		}
	}
}

// describe shows the state, for whoever has to explain a wrong verdict.
func (c *cluster) describe() string {
	return strings.Join([]string{
		c.root("sinfo", "-h", "-N", "-p", "cpu,gpu", "-O", "NodeList:12,StateLong:12,CPUsState:14,Memory:9,AllocMem:9,GresUsed:70"),
		c.root("squeue", "-o", "%i %u %P %t cpus=%C mem=%m %b on=%N planned=%Y start=%S end=%e %r"),
		c.root("scontrol", "-o", "show", "reservation"),
	}, "\n")
}
