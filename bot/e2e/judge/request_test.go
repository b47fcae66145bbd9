//go:build slurm

package judge

import (
	"fmt"
	"slices"
	"strings"

	"slurmbot/slurmstate"
)

// request is the test's own account of what it asks for. It shares no code with the bot's.
type request struct {
	partition, gpuType, feature, node, exclude string
	nodes, gpus, cpus, memory, minutes         int
	tasks, totalGPUs, memoryPerCPU             int
	tasksPerNode, cpusPerGPU, memoryPerGPU     int
	dcus                                       int
	account, qos, reservation                  string
	licenses, array                            int
	exclusive, allMemory                       bool
	// pasted asks with sbatch's options in place of words.
	pasted bool
}

// drawRequest aims at what one node has left, so that most verdicts turn on a CPU, a GPU or a megabyte. It reads only
// the node's own figures. A modest request stays within them, and any other goes past one of them more often than not.
func (c *cluster) drawRequest(snapshot *slurmstate.Snapshot, modest bool) request {
	node := &snapshot.Nodes[c.IntN(len(snapshot.Nodes))]
	partition := pick(c.dice, node.Partitions...)
	if c.chance(25) { // the partitions with the rarer settings, on a node that is in use if a few draws find one
		partition = pick(c.dice, "shared", "shared", "mayshare", "sockets")
		for range 3 {
			node = snapshot.Node(pick(c.dice, snapshot.Partition(partition).Nodes...))
			if node.AllocatedCPUs > 0 {
				break
			}
		}
	}
	near := func(left int) int {
		if modest {
			return max(1, pick(c.dice, left, c.between(1, left), c.between(1, left/3)))
		}
		return max(1, pick(c.dice, left, left, left+1, c.between(1, left)))
	}
	r := request{partition: partition, pasted: c.chance(30)}
	if len(node.GPUs) > 0 && c.chance(85) {
		gpus := pick(c.dice, node.GPUs...)
		if r.gpus = near(gpus.Total - gpus.Used.Value); c.chance(75) {
			r.gpuType = gpus.Type
		}
	}
	if hasDCUs(node) && c.chance(70) {
		r.dcus = near(int(node.GRES[0].Free.Value))
	}
	if c.chance(65) {
		// Cores that are shared, kept for GPUs or counted by socket move the bound away from the idle ones.
		r.cpus = near(pick(c.dice, node.IdleCPUs(), node.IdleCPUs(), c.between(1, node.CPUs)))
	}
	switch left := int(node.UnallocatedMemory().Value); {
	case c.chance(40):
		r.memory = near(left)
	case c.chance(10):
		r.allMemory, r.pasted = true, true
	case c.chance(20):
		r.memoryPerCPU, r.pasted = min(near(left/max(1, r.cpus)), 9000), true
	case c.chance(20) && r.gpus > 0:
		r.memoryPerGPU, r.pasted = near(left/r.gpus), true
	}
	if r.cpus == 0 && r.gpus > 0 && c.chance(30) {
		r.cpusPerGPU, r.pasted = near(node.IdleCPUs()/r.gpus), true
	}
	if c.chance(85) {
		r.minutes = pick(c.dice, 5, 20, 60, 120, 300, 720, 1800)
	}
	c.drawShape(&r, node)
	// Tasks without -c, as scripts often have them, leave the CPUs to the partition's default for each GPU.
	if r.gpus > 0 && r.tasks+r.tasksPerNode == 0 && c.chance(25) {
		r.cpus, r.pasted = 0, true
		if slices.Contains(node.Partitions, "pergpu") && r.partition != "" {
			r.partition = "pergpu"
		}
		if tasks := pick(c.dice, 1, r.gpus, c.between(2, 12)); r.nodes == 0 && c.chance(60) {
			r.tasks, r.nodes = tasks, c.between(0, 1)
		} else {
			r.tasksPerNode = tasks
		}
	}
	return r
}

// drawShape says where the job goes and how it spreads.
func (c *cluster) drawShape(r *request, node *slurmstate.Node) {
	switch shape := c.IntN(100); {
	case shape < 12:
		r.nodes = c.between(2, 3)
	case shape < 24:
		r.tasks, r.cpus, r.nodes, r.pasted = c.between(4, 60), pick(c.dice, 0, 0, 2, 3), pick(c.dice, 0, 0, 2), true
		r.gpus, r.cpusPerGPU = min(r.gpus, 2), 0
	case shape < 32 && r.gpus > 0:
		r.totalGPUs, r.gpus, r.pasted = r.gpus+c.between(0, 4), 0, true
	case shape < 38:
		r.exclusive = true
	case shape < 58:
		r.node = node.Name
	case shape < 63:
		r.exclude, r.pasted = node.Name, true
	case shape < 75 && len(node.Features) > 0:
		r.feature = pick(c.dice, node.Features...)
	case shape >= 75 && shape < 83 && r.cpus > 3:
		r.tasksPerNode, r.cpus, r.nodes, r.pasted = r.cpus/2, 2, c.between(1, 2), true
	case shape >= 85:
		r.partition = ""
	}
}

// spelling collects the parts of a request that are set.
type spelling []string

func (s *spelling) add(set bool, format string, args ...any) {
	if set {
		*s = append(*s, fmt.Sprintf(format, args...))
	}
}

func (r request) words() string {
	s := spelling{"fit"}
	if r.pasted {
		s = append(s, r.options()...)
		s.add(r.partition != "", "-p %s", r.partition)
		s.add(len(s) == 1, "-c 1")
		return strings.Join(s, " ")
	}
	s.add(r.nodes > 0, "%d nodes with", r.nodes)
	s.add(r.gpus > 0 && r.gpuType != "", "%d %s", r.gpus, r.gpuType)
	s.add(r.gpus > 0 && r.gpuType == "", "%d gpus", r.gpus)
	s.add(r.dcus > 0, "%d dcu", r.dcus)
	s.add(r.cpus > 0, "%d cpus", r.cpus)
	s.add(r.cpus+r.gpus == 0, "1 cpu")
	s.add(r.memory > 0, "%dMB", r.memory)
	s.add(r.minutes > 0, "%d minutes", r.minutes)
	s.add(r.exclusive, "exclusive")
	s.add(r.feature != "", "feature %s", r.feature)
	s.add(r.node != "", "on %s", r.node)
	s.add(r.partition != "", "in partition %s", r.partition)
	s.add(r.account != "", "account %s", r.account)
	s.add(r.qos != "", "qos %s", r.qos)
	s.add(r.reservation != "", "reservation %s", r.reservation)
	s.add(r.licenses > 0, "license matlab:%d", r.licenses)
	return strings.Join(s, " ")
}

// options leaves out the partition.
func (r request) options() []string {
	var s spelling
	s.add(r.nodes > 0, "-N%d", r.nodes)
	s.add(r.tasks > 0, "-n%d", r.tasks)
	s.add(r.gpus > 0, "--gres=gpu:%s", typed(r.gpuType, r.gpus))
	s.add(r.dcus > 0, "--gres=dcu:%d", r.dcus)
	s.add(r.totalGPUs > 0, "--gpus=%s", typed(r.gpuType, r.totalGPUs))
	s.add(r.cpus > 0, "-c%d", r.cpus)
	s.add(r.memory > 0, "--mem=%d", r.memory)
	s.add(r.allMemory, "--mem=0")
	s.add(r.memoryPerCPU > 0, "--mem-per-cpu=%d", r.memoryPerCPU)
	s.add(r.memoryPerGPU > 0, "--mem-per-gpu=%d", r.memoryPerGPU)
	s.add(r.cpusPerGPU > 0, "--cpus-per-gpu=%d", r.cpusPerGPU)
	s.add(r.tasksPerNode > 0, "--ntasks-per-node=%d", r.tasksPerNode)
	s.add(r.minutes > 0, "-t%d", r.minutes)
	s.add(r.exclusive, "--exclusive")
	s.add(r.feature != "", "-C%s", r.feature)
	s.add(r.node != "", "-w%s", r.node)
	s.add(r.exclude != "", "-x%s", r.exclude)
	s.add(r.account != "", "-A%s", r.account)
	s.add(r.qos != "", "--qos=%s", r.qos)
	s.add(r.reservation != "", "--reservation=%s", r.reservation)
	s.add(r.licenses > 0, "-Lmatlab:%d", r.licenses)
	s.add(r.array > 0, "--array=1-%d", r.array)
	return s
}
