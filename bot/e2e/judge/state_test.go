//go:build slurm

package judge

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"slurmbot/slurmstate"
)

type dice struct{ *rand.Rand }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

// between includes both ends.
func (d dice) between(low, high int) int { return low + d.IntN(max(low, high)-low+1) }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// settings draws the lab's configuration: partitions with defaults and limits beside its three, all of which it names,
// and nodes with more to them. What a release does not know is left out.
func (d dice) settings(release string) (env, partitions []string) {
	lines := []string{
		"SchedulerParameters=bf_interval=1,sched_interval=2,batch_sched_delay=0",
		"MCSPlugin=mcs/user",
		"MCSParameters=ondemand,ondemandselect",
		fmt.Sprintf("PartitionName=pergpu Nodes=hop[01-03],share01,junogpu002 MaxTime=1-0 DefaultTime=%d DefCpuPerGPU=%d DefMemPerGPU=%d",
			pick(d, 30, 240), pick(d, 3, 4, 8), pick(d, 16000, 60000)),
		fmt.Sprintf("PartitionName=capped Nodes=c-0-[03-04],m-4-06,mixed01 MaxTime=12:00:00 MaxNodes=2 DefMemPerCPU=%d MaxMemPerCPU=%d MaxCPUsPerNode=%d",
			pick(d, 2000, 3000), pick(d, 4000, 6000), pick(d, 16, 20)),
		"PartitionName=whole Nodes=c-0-02,plain01,hop03 OverSubscribe=EXCLUSIVE " + pick(d, "DefMemPerNode=30000", "MaxTime=3-0"),
		fmt.Sprint("PartitionName=shared Nodes=c-0-02,plain01,junogpu001 MaxTime=1-0 OverSubscribe=", pick(d, "FORCE:2", "FORCE:3")),
		"PartitionName=mayshare Nodes=mixed01,junogpu001 MaxTime=1-0 OverSubscribe=" + pick(d, "YES:2", "YES:2", "FORCE:1", "FORCE:2"),
	}
	edits := []string{"s/^GresTypes=.*/&,dcu/", fmt.Sprintf("/^NodeName=c-0-04 /s/$/ Gres=dcu:4 CoreSpecCount=%d/", d.between(1, 2))}
	bySocket := "SelectTypeParameters=CR_Socket_Memory"
	if release >= "24.11" {
		bySocket = pick(d, bySocket, "MaxCPUsPerSocket=6", "MaxCPUsPerSocket=9")
		edits = append(edits,
			fmt.Sprintf("/^NodeName=\\(junogpu002\\|share01\\) NodeHost/s/$/ RestrictedCoresPerGPU=%d/", d.between(1, 2)),
			"/^NodeName=share01 Name=gpu/s/$/ Cores=0-7/",
			`/^NodeName=junogpu.* Name=gpu/s/\(.*\)\[0-7\]/\1[0-3] Cores=0-11\n\1[4-7] Cores=12-23/`)
	}
	lines = append(lines, "PartitionName=sockets Nodes=c-0-03,m-4-06,hop02 MaxTime=1-0 "+bySocket)
	env = []string{"SLURM_LAB_EXTRA_CONF=" + strings.Join(lines, "\n"), "SLURM_LAB_EDIT_CONF=" + strings.Join(edits, "\n")}
	if release == withAccounting {
		env = append(env, "SLURM_LAB_ACCOUNTING=1")
	}
	return env, []string{"cpu", "gpu", "short", "pergpu", "capped", "whole", "shared", "mayshare", "sockets"}
}

// withAccounting is the release that is given a database, without which Slurm reserves no GPUs.
const withAccounting = "24.11"

// buildState empties the cluster, and fills it at random.
func (c *cluster) buildState() {
	c.empty()
	snapshot := c.read()
	node := func() *slurmstate.Node { return &snapshot.Nodes[c.IntN(len(snapshot.Nodes))] }
	for i := range c.between(0, 3) {
		c.reserve(fmt.Sprint("r", i), node())
	}
	// Enough jobs on one node for their cores to overlap.
	crowded := snapshot.Node(pick(c.dice, "c-0-02", "plain01", "junogpu001"))
	for range c.between(0, 4) {
		c.offer("bob", "-p", "shared", "-w", crowded.Name, "-t", "100", "--mem=2000",
			fmt.Sprint("-c", pick(c.dice, crowded.CPUs, c.between(1, crowded.CPUs))))
	}
	if c.chance(40) {
		c.offer("bob", "-p", "mayshare", "-t", "100", "-c", "4", pick(c.dice, "--oversubscribe", "--oversubscribe", "--requeue"))
	}
	for range c.between(8, 16) {
		c.occupy(node())
	}
	c.root("scontrol", "update", "NodeName=hop01", "AvailableFeatures=nvlink,spare", "ActiveFeatures="+pick(c.dice, "nvlink", "nvlink,spare", "spare"))
	if c.chance(60) {
		c.offer("carol", "-p", "gpu", "-w", "share01", fmt.Sprint("--gres=shard:", c.between(1, 4)), "-t", "180")
	}
	for range c.between(0, 2) {
		c.root("scontrol", "update", "NodeName="+node().Name, "State=DRAIN", "Reason=test")
	}
	if c.chance(15) {
		c.root("scontrol", "update", "PartitionName="+pick(c.dice, "short", "capped"), "State="+pick(c.dice, "DOWN", "DRAIN"))
	}
	// Whatever can start has then started, and what cannot has been planned.
	c.awaitBackfill(func() bool { return c.root("squeue", "-h", "-t", "PD") == "" })
}

func (c *cluster) empty() {
	if ids := strings.Fields(c.root("squeue", "-h", "-o", "%i")); len(ids) > 0 {
		c.root("scancel", ids...)
	}
	c.await("the jobs to go", func() bool { return c.root("squeue", "-h") == "" })
	snapshot := c.read()
	for _, r := range snapshot.Reservations {
		c.root("scontrol", "delete", "ReservationName="+r.Name)
	}
	for _, node := range snapshot.Nodes {
		if node.State.Has(slurmstate.NodeDrain) {
			c.root("scontrol", "update", "NodeName="+node.Name, "State=RESUME")
		}
	}
	for _, p := range snapshot.Partitions {
		if p.State != slurmstate.PartitionUp {
			c.root("scontrol", "update", "PartitionName="+p.Name, "State=UP")
		}
	}
	c.await("the nodes to be idle", func() bool { return c.root("sinfo", "-h", "-p", "cpu,gpu", "-o", "%T") == "idle" })
}

// reserve sets aside a node or some of its cores, now or ahead. Slurm refuses one that overlaps another.
func (c *cluster) reserve(name string, node *slurmstate.Node) {
	start := pick(c.dice, "now", "now", "now+50minutes", "now+170minutes", "now+590minutes")
	spec := []string{"scontrol", "create", "reservation", "ReservationName=" + name, "Users=carol", "Nodes=" + node.Name, "StartTime=" + start, "Duration=300"}
	partial := c.chance(50)
	if partial {
		spec = append(spec, fmt.Sprint("CoreCnt=", c.between(2, node.Sockets*node.CoresPerSocket-2)))
		if len(node.GPUs) > 0 && c.Release == withAccounting && c.chance(80) {
			spec = append(spec, fmt.Sprint("TRESPerNode=gres/gpu=", c.between(1, node.GPUs[0].Total-1)))
		}
	} else if c.chance(30) {
		spec = append(spec, "Flags="+pick(c.dice, "MAINT", "MAGNETIC", "FLEX", "DAILY"))
	}
	if _, err := c.Try("root", spec...); err == nil && partial && start == "now" {
		c.offer("carol", "-p", node.Partitions[0], "--reservation="+name, "-c", "2", "-t", "120")
	}
}

// occupy submits another user's job to a node. If it has to wait, the scheduler plans it there.
func (c *cluster) occupy(node *slurmstate.Node) {
	partition, minutes := node.Partitions[0], pick(c.dice, 40, 100, 220, 460, 700)
	if slices.Contains(node.Partitions, "capped") && c.chance(30) {
		partition = "capped"
	} else if slices.Contains(node.Partitions, "sockets") && c.chance(30) {
		partition = "sockets"
	}
	user := pick(c.dice, "bob", "carol")
	options := []string{"-p", partition, "-w", node.Name, "-t", fmt.Sprint(minutes)}
	cpus := pick(c.dice, c.between(1, 4), c.between(1, node.CPUs/2), c.between(1, node.CPUs))
	options = append(options, "-c", fmt.Sprint(cpus))
	if len(node.GPUs) > 0 && c.chance(75) {
		gpus := pick(c.dice, node.GPUs...)
		options = append(options, "--gres=gpu:"+typed(gpus.Type, c.between(1, gpus.Total/2)))
	}
	if hasDCUs(node) && c.chance(70) {
		options = append(options, fmt.Sprint("--gres=dcu:", c.between(1, 3)))
	}
	switch memory := int(node.Memory); {
	case c.chance(10):
		options = append(options, fmt.Sprint("--mem=", memory-pick(c.dice, 0, 500, 1500)))
	case c.chance(35):
		options = append(options, fmt.Sprint("--mem=", c.between(memory/10, memory*2/3)))
	case c.chance(8):
		options = append(options, pick(c.dice, "--exclusive", "--exclusive=user"))
	case c.chance(5):
		options = append(options, "--exclusive=mcs", "--mcs-label="+user)
	}
	c.offer(user, options...)
}

// offer submits a job that is part of a state. Slurm may refuse it, which only makes for another state.
func (c *cluster) offer(user string, options ...string) {
	if _, err := c.submit(user, options...); err != nil {
		c.t.Logf("the state goes without: %s", strings.Join(options, " "))
	}
}

func hasDCUs(node *slurmstate.Node) bool { return len(node.GRES) > 0 && node.GRES[0].Name == "dcu" }

func typed(gpuType string, count int) string {
	return strings.TrimPrefix(fmt.Sprintf("%s:%d", gpuType, count), ":")
}
