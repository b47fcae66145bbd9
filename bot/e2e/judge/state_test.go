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

// partitionLines adds partitions with defaults and limits to the lab's three, and names all of them.
func (d dice) partitionLines() (conf string, names []string) {
	lines := []string{
		"SchedulerParameters=bf_interval=1,sched_interval=2,batch_sched_delay=0",
		fmt.Sprintf("PartitionName=pergpu Nodes=hop[01-03],share01,junogpu002 MaxTime=1-0 DefaultTime=%d DefCpuPerGPU=%d DefMemPerGPU=%d",
			pick(d, 30, 240), pick(d, 3, 4, 8), pick(d, 16000, 60000)),
		fmt.Sprintf("PartitionName=capped Nodes=c-0-[03-04],m-4-06,mixed01 MaxTime=12:00:00 MaxNodes=2 DefMemPerCPU=%d MaxMemPerCPU=%d MaxCPUsPerNode=%d",
			pick(d, 2000, 3000), pick(d, 4000, 6000), pick(d, 16, 20)),
		"PartitionName=whole Nodes=c-0-02,plain01,hop03 OverSubscribe=EXCLUSIVE " + pick(d, "DefMemPerNode=30000", "MaxTime=3-0"),
	}
	return strings.Join(lines, "\n"), []string{"cpu", "gpu", "short", "pergpu", "capped", "whole"}
}

// buildState empties the cluster, and fills it at random.
func (c *cluster) buildState() {
	c.empty()
	snapshot := c.read()
	node := func() *slurmstate.Node { return &snapshot.Nodes[c.IntN(len(snapshot.Nodes))] }
	for i := range c.between(0, 3) {
		c.reserve(fmt.Sprint("r", i), node())
	}
	for range c.between(8, 18) {
		c.occupy(node())
	}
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
	partial := c.chance(40)
	if partial {
		spec = append(spec, fmt.Sprint("CoreCnt=", c.between(2, node.Sockets*node.CoresPerSocket-2)))
	} else if c.chance(30) {
		spec = append(spec, "Flags="+pick(c.dice, "MAINT", "MAGNETIC"))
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
	}
	options := []string{"-p", partition, "-w", node.Name, "-t", fmt.Sprint(minutes)}
	cpus := pick(c.dice, c.between(1, 4), c.between(1, node.CPUs/2), c.between(1, node.CPUs))
	options = append(options, "-c", fmt.Sprint(cpus))
	if len(node.GPUs) > 0 && c.chance(75) {
		gpus := pick(c.dice, node.GPUs...)
		options = append(options, "--gres=gpu:"+typed(gpus.Type, c.between(1, gpus.Total/2)))
	}
	switch memory := int(node.Memory); {
	case c.chance(10):
		options = append(options, fmt.Sprint("--mem=", memory-pick(c.dice, 0, 500, 1500)))
	case c.chance(35):
		options = append(options, fmt.Sprint("--mem=", c.between(memory/10, memory*2/3)))
	case c.chance(8):
		options = append(options, pick(c.dice, "--exclusive", "--exclusive=user"))
	}
	c.offer(pick(c.dice, "bob", "carol"), options...)
}

// offer submits a job that is part of a state. Slurm may refuse it, which only makes for another state.
func (c *cluster) offer(user string, options ...string) {
	if _, err := c.submit(user, options...); err != nil {
		c.t.Logf("the state goes without: %s", strings.Join(options, " "))
	}
}

func typed(gpuType string, count int) string {
	return strings.TrimPrefix(fmt.Sprintf("%s:%d", gpuType, count), ":")
}
