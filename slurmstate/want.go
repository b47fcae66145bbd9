package slurmstate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Want is a request for resources. What is left zero takes Slurm's default.
type Want struct {
	// Nodes is 1 when left out, unless Tasks or TotalGPUs let Slurm spread the job.
	Nodes int
	// GPUs and CPUs are for each node. GPUType is a word for Snapshot.Counting, so it can also name a feature or another
	// generic resource.
	GPUs    int
	GPUType string
	CPUs    int
	// TasksPerNode, if above 1, is how many tasks share CPUs evenly. Otherwise one task gets them all. Tasks alone
	// name no CPUs, so DefCpuPerGPU still applies.
	TasksPerNode int
	// Tasks and TotalGPUs are for the whole job, as sbatch's --ntasks and --gpus are.
	Tasks, TotalGPUs        int
	CPUsPerTask, CPUsPerGPU int
	Memory                  Memory
	// AllMemory is --mem=0.
	AllMemory bool
	Time      time.Duration

	Partition string
	// Features must all be present.
	Features []string
	// The job must include RequiredNodes and avoid ExcludedNodes.
	RequiredNodes, ExcludedNodes []string
	Exclusive                    bool
	Filter                       Filter

	// Account and QOS are the asker's defaults when left out.
	Account, QOS, Reservation string
	Licenses                  []LicenseCount
	// Array is the value of --array. All its tasks count as submitted, and the verdict is on the first.
	Array string

	// Unjudged holds sbatch options that bear on whether the job starts and that slurmbot cannot weigh.
	Unjudged []string
}

// ArrayTasks counts the tasks of an --array such as 0-99%4. It is 0 for one that cannot be read, or that has an index
// which the site's MaxArraySize may not allow.
func ArrayTasks(array string) int {
	const lastByDefault = 1000
	list, throttle, throttled := strings.Cut(array, "%")
	ranges, err := ParseRanges(list)
	if _, bad := strconv.ParseUint(throttle, 10, 16); err != nil || throttled && bad != nil {
		return 0
	}
	tasks := 0
	for index := range lastByDefault + 1 {
		if ranges.Contains(index) {
			tasks++
		}
	}
	if slices.ContainsFunc(ranges, func(r Range) bool { return r.Last > lastByDefault }) {
		return 0
	}
	return tasks
}

func (w *Want) usesGPUs() bool { return w.GPUs > 0 || w.TotalGPUs > 0 }

// Spreads reports whether Slurm decides how much of the job each node takes.
func (w *Want) Spreads() bool { return w.Tasks > 0 || w.TotalGPUs > 0 }

// SpreadCPUs makes a total of CPUs, as so many tasks. Beside GPUs, each names its one CPU, lest DefCpuPerGPU apply.
func (w *Want) SpreadCPUs() {
	w.Tasks, w.CPUs = w.CPUs, 0
	if w.Tasks > 0 && w.usesGPUs() {
		w.CPUsPerTask = 1
	}
}

// taskCPUs is the request's --cpus-per-task, or 0. Without Tasks, CPUs is shared out among a node's tasks.
func (w *Want) taskCPUs() int {
	if w.Tasks > 0 || w.CPUsPerGPU > 0 {
		return w.CPUsPerTask
	}
	return max(ceilDiv(w.CPUs, w.leastTasks()), w.CPUsPerTask)
}

// NamesMemory reports whether the request says how much memory it needs.
func (w *Want) NamesMemory() bool { return w.AllMemory || w.Memory != Memory{} }

// leastTasks is how many tasks each node must run.
func (w *Want) leastTasks() int { return max(1, w.TasksPerNode) }

// minutes is the time limit as Slurm keeps it.
func (w *Want) minutes() int {
	whole := int(w.Time / time.Minute)
	if w.Time%time.Minute > 0 {
		whole++
	}
	return whole
}

// sbatchArgs writes the request as options. It names nothing that was left to a default, since Slurm treats a default
// and the same figure spelt out differently.
func (w *Want) sbatchArgs(partition, gres string, nodes int) []string {
	var args []string
	add := func(wanted bool, format string, values ...any) {
		if wanted {
			args = append(args, fmt.Sprintf(format, values...))
		}
	}
	add(partition != "", "--partition=%s", partition)
	add(w.Account != "", "--account=%s", w.Account)
	add(w.QOS != "", "--qos=%s", w.QOS)
	add(w.Reservation != "", "--reservation=%s", w.Reservation)
	add(nodes > 1 || w.Nodes > 0 && w.Spreads(), "--nodes=%d", nodes)
	add(w.Tasks > 0, "--ntasks=%d", w.Tasks)
	add(w.TasksPerNode > 1, "--ntasks-per-node=%d", w.TasksPerNode)
	add(w.GPUs > 0, "--gres=%s:%d", gres, w.GPUs)
	add(w.TotalGPUs > 0, "--gpus=%s", strings.TrimPrefix(fmt.Sprintf("%s:%d", gres, w.TotalGPUs), "gpu:"))
	add(w.taskCPUs() > 0, "--cpus-per-task=%d", w.taskCPUs())
	add(w.CPUs > w.taskCPUs()*w.leastTasks(), "--mincpus=%d", w.CPUs)
	add(w.CPUsPerGPU > 0, "--cpus-per-gpu=%d", w.CPUsPerGPU)
	add(w.Memory.PerNode > 0, "--mem=%s", exactMemory(w.Memory.PerNode))
	add(w.AllMemory, "--mem=0")
	add(w.Memory.PerCPU > 0, "--mem-per-cpu=%s", exactMemory(w.Memory.PerCPU))
	add(w.Memory.PerGPU > 0, "--mem-per-gpu=%s", exactMemory(w.Memory.PerGPU))
	add(w.Time > 0, "--time=%s", w.timeOption())
	add(len(w.Features) > 0, "--constraint=%s", strings.Join(w.Features, "&"))
	add(len(w.RequiredNodes) > 0, "--nodelist=%s", CompressHostlist(w.RequiredNodes))
	add(len(w.ExcludedNodes) > 0, "--exclude=%s", CompressHostlist(w.ExcludedNodes))
	add(w.Exclusive, "--exclusive")
	add(len(w.Licenses) > 0, "--licenses=%s", JoinLicenses(w.Licenses))
	add(w.Array != "", "--array=%s", w.Array)
	return args
}

func exactMemory(m MiB) string {
	if m%1024 == 0 {
		return fmt.Sprintf("%dG", m/1024)
	}
	return fmt.Sprintf("%dM", int64(m))
}

func (w *Want) timeOption() string {
	const hour, day = 60, 24 * 60
	switch m := w.minutes(); {
	case w.Time == Unlimited:
		return "UNLIMITED"
	case m >= day:
		return fmt.Sprintf("%d-%02d:%02d:00", m/day, m%day/hour, m%hour)
	default:
		return fmt.Sprintf("%d:%02d:00", m/hour, m%hour)
	}
}
