package slurmstate

import "cmp"

// size says how many CPUs and how much memory Slurm gives a request on a node, once defaults and limits are applied.
type size struct {
	cpusPerTask, cpusPerGPU, leastCPUs, leastTasks int
	memory                                         Memory
	// allMemory is what a job gets with --mem=0, or that names none where there is no default.
	allMemory, wholeNode, taskPerCore bool
}

func (s *Snapshot) sizeOf(want *Want, p *pool) size {
	z := size{
		cpusPerTask: max(1, want.taskCPUs()), cpusPerGPU: want.CPUsPerGPU, leastCPUs: want.CPUs, memory: want.Memory,
		wholeNode: want.Exclusive || p.Exclusive, leastTasks: want.leastTasks(), taskPerCore: s.selects("ONE_TASK_PER_CORE"),
	}
	if want.taskCPUs() == 0 {
		z.cpusPerGPU = cmp.Or(z.cpusPerGPU, p.DefaultCPUsPerGPU)
	}
	// --mem does not override DefMemPerGPU: the node must have room for both.
	if want.usesGPUs() {
		z.memory.PerGPU = cmp.Or(z.memory.PerGPU, p.DefaultMemory.PerGPU)
	} else {
		z.memory.PerGPU = 0
	}
	if want.AllMemory {
		// The partition's limits go by its largest node, wherever the job lands.
		z.allMemory = true
		for _, at := range p.members {
			z.memory.PerNode = max(z.memory.PerNode, s.Nodes[at].jobMemory())
		}
	} else if z.memory == (Memory{}) {
		z.memory = Memory{PerNode: p.DefaultMemory.PerNode, PerCPU: p.DefaultMemory.PerCPU}
		z.allMemory = z.memory == Memory{} && s.Settings != nil && p.described
	}
	if most := p.MaxMemory.PerCPU; most > 0 {
		z.meetMaxMemPerCPU(most, want, s.isOldRelease())
	}
	return z
}

// isOldRelease reports whether Slurm is 22.05 or older.
func (s *Snapshot) isOldRelease() bool { return s.Settings != nil && s.Settings.Version < "23" }

// meetMaxMemPerCPU adds CPUs until none has more than the most memory. For --mem, Slurm 22.05 only raises each node's
// least CPUs. 24.11 and 26.05 add them to the tasks, as if those had to fit on as few nodes as the job asked for.
func (z *size) meetMaxMemPerCPU(most MiB, want *Want, oldRelease bool) {
	if factor := ceilDiv(z.memory.PerCPU, most); factor > 1 {
		z.cpusPerTask *= int(factor)
		z.memory.PerCPU = ceilDiv(z.memory.PerCPU, factor)
	}
	cpus := int(ceilDiv(z.memory.PerNode, most))
	if cpus > z.cpusPerTask && !oldRelease {
		tasks := max(z.leastTasks, ceilDiv(want.Tasks, max(1, want.Nodes)))
		z.cpusPerTask, cpus = max(z.cpusPerTask, ceilDiv(cpus, tasks)), roundUp(cpus, tasks)
	}
	z.leastCPUs = max(z.leastCPUs, cpus)
}

// asked is what so many tasks and GPUs come to on a node, before the rest of a whole node's CPUs are added.
func (z *size) asked(r *room, tasks, gpus int) (cpus, givenGPUs int) {
	perTask := z.cpusPerTask
	if z.taskPerCore {
		perTask = roundUp(perTask, r.node.cpusPerCore())
	}
	if z.wholeNode && gpus > 0 { // it is given every GPU, with what goes with each
		gpus = 0
		for _, typed := range r.node.GPUs {
			gpus += typed.Total
		}
	}
	return roundUp(max(max(tasks, z.leastTasks)*perTask, gpus*z.cpusPerGPU, z.leastCPUs), r.grain), gpus
}

// needs is what so many tasks and GPUs take of a node. It never falls as either rises.
func (z *size) needs(r *room, tasks, gpus int) (cpus int, memory MiB) {
	cpus, gpus = z.asked(r, tasks, gpus)
	if z.wholeNode {
		cpus = max(cpus, r.node.UsableCPUs)
	}
	switch {
	case !r.schedulesMemory:
		return cpus, 0
	case z.allMemory:
		return cpus, max(r.node.jobMemory(), z.memory.PerGPU*MiB(gpus))
	}
	return cpus, max(1, z.memory.PerNode, z.memory.PerCPU*MiB(cpus), z.memory.PerGPU*MiB(gpus))
}

func ceilDiv[N int | MiB](n, by N) N { return (n + by - 1) / by }

func roundUp(n, step int) int {
	if step == 1 {
		return n
	}
	return ceilDiv(n, step) * step
}
