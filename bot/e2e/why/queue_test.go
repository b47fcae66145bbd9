//go:build slurm

package why_test

import (
	"strings"
	"testing"

	"slurmbot/bot/internal/testkit/harness"
)

func (c cluster) run(options string) string {
	c.t.Helper()
	job := c.submit("bob", options)
	c.await(job, "RUNNING")
	return job
}

func (c cluster) wait(options, reason string) string {
	c.t.Helper()
	job := c.submit("bob", options)
	c.await(job, reason)
	return job
}

// plannedOn waits until the backfill scheduler has made a plan for the job, and returns its nodes.
func (c cluster) plannedOn(job string) (nodes string) {
	c.t.Helper()
	harness.Eventually(c.t, "job "+job+" is planned", func() bool {
		nodes = c.As("root", "squeue", "-h", "-j", job, "-o", "%Y")
		return nodes != "(null)"
	})
	return nodes
}

func (c cluster) scontrol(words string) {
	c.t.Helper()
	c.As("root", strings.Fields("scontrol "+words)...)
}

func TestTheQueueIsExplainedAsSlurmWorksThroughIt(t *testing.T) {
	shared := start(t, "24.11")
	for name, test := range map[string]func(cluster){
		"untying": untyingIsAdvisedOnlyIfItHelps, "spread": aJobThatSpreadsWaitsForTheFirstNode,
		"maintenance": jobsThatMeetMaintenanceAreNotInLine, "requeue": aRequeuedJobGoesBehind, "types": eachGPUTypeCountsUnderItsName,
	} {
		t.Run(name, func(t *testing.T) {
			c := cluster{shared.Cluster, t, shared.home}
			test(c)
			c.As("root", "scancel", "-u", "bob")
			harness.Eventually(t, "the queue is empty", func() bool { return c.As("root", "squeue", "-h") == "" })
		})
	}
}

func untyingIsAdvisedOnlyIfItHelps(c cluster) {
	holder := c.run("-w c-0-02 -c 24 -t 4:00:00")
	c.scontrol("create reservation ReservationName=course Nodes=c-0-[03-04],m-4-06 Users=carol StartTime=now+1hour Duration=600")
	defer c.scontrol("delete reservation=course")
	untied := c.wait("-c 8 -t 6:00:00", "PENDING")
	if nodes := c.plannedOn(untied); nodes != "c-0-02" {
		c.t.Fatalf("Slurm plans an untied job on %s", nodes)
	}
	c.As("bob", "scancel", untied)
	long := c.wait("-w c-0-02 -c 8 -t 6:00:00", "Resources")
	if reply := c.says("why "+long, "job "+holder+" (bob) holds the CPUs"); strings.Contains(reply, "untie") {
		c.t.Errorf("untied, it would still wait:\n%s", reply)
	}
	c.As("bob", "scancel", long)
	short := c.wait("-w c-0-02 -c 8 -t 30", "Resources")
	c.follow("bob", c.says("why "+short, "To untie it"))
	c.await(short, "RUNNING")
}

func aJobThatSpreadsWaitsForTheFirstNode(c cluster) {
	c.run("-w c-0-02 -c 24 -t 4:00:00")
	large, first := c.run("-w m-4-06 -c 96 -t 5:00:00"), c.run("-w c-0-03 -c 24 -t 2:00:00")
	c.run("-w c-0-04 -c 20 -t 3:00:00")
	single := c.wait("-N 1 -n 28 -t 30", "Resources")
	c.says("why "+single, "On "+c.plannedOn(single)+", job "+large+" (bob) holds the CPUs")
	c.As("bob", "scancel", single)
	spread := c.wait("-n 28 -t 30", "Resources")
	c.plannedOn(spread)
	c.says("why "+spread, "On c-0-03, job "+first+" (bob) holds the CPUs")
	c.As("bob", "scancel", first)
	c.await(spread, "RUNNING")
}

func jobsThatMeetMaintenanceAreNotInLine(c cluster) {
	c.scontrol("create reservation ReservationName=upgrade Nodes=ALL Users=root Flags=MAINT StartTime=now+2hours Duration=60")
	defer c.scontrol("delete reservation=upgrade")
	holder := c.run("-p gpu -N 3 --gres=gpu:h100:3 -t 60")
	tasks := c.wait("-p gpu --array=1-6 --gres=gpu:h100:1 -t 4:00:00", "maintenance")
	later := c.wait("-p gpu --gres=gpu:h100:2 -t 30", "Resources")
	c.says("why "+later, "first in line")
	c.says("partitions gpu", "7 waiting, 1 of them for resources (1 CPU, 2 GPUs)")
	c.says("free h100", "1 waiting job wants 2 of the same kind")
	c.As("bob", "scancel", holder)
	c.await(later, "RUNNING")
	c.await(tasks, "PENDING")
}

func aRequeuedJobGoesBehind(c cluster) {
	const whole = "-w c-0-02 -c 24 -t 60"
	requeued := c.run(whole)
	second, third := c.wait(whole, "PENDING"), c.wait(whole, "PENDING")
	c.As("root", "sleep", "1") // submit times are whole seconds
	c.scontrol("requeue " + requeued)
	c.await(second, "RUNNING")
	c.scontrol("update job=" + requeued + " StartTime=now")
	c.plannedOn(requeued)
	c.await(third, "Resources")
	c.says("why "+third, "first in line")
	if list := c.says("pending"); !strings.Contains(list[max(0, strings.Index(list, "\n"+third+" ")):], "\n"+requeued+" ") {
		c.t.Errorf("job %s is not listed below job %s:\n%s", requeued, third, list)
	}
	c.As("bob", "scancel", second)
	c.await(third, "RUNNING")
}

func eachGPUTypeCountsUnderItsName(c cluster) {
	c.run("-p gpu -w mixed01 --gres=gpu:t4:1 -t 60")
	c.wait("-p gpu --gres=gpu:a100:1,gpu:t4:2 -t 30", "Resources")
	c.says("free a100", "1 waiting job wants 1 of the same kind")
	c.says("free t4", "1 waiting job wants 2 of the same kind")
	c.says("free gpus", "1 waiting job wants 3")
	c.says("partitions gpu", "1 waiting, 1 of them for resources (1 CPU, 3 GPUs)")
}
