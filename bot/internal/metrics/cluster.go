package metrics

import (
	"cmp"
	"regexp"
	"strings"

	"slurmbot/bot/internal/phrase/pending"
	"slurmbot/slurmstate"
)

const bytesPerMiB = 1 << 20

func collectNodes(in scope, snapshot *slurmstate.Snapshot) {
	const classes = " by class: free, used, stranded, reserved, unavailable or unknown."
	var (
		gpus            = in.gauge("gpus", "Whole GPUs"+classes, "node", "type", "class")
		migSlices       = in.gauge("mig_slices", "MIG slices"+classes, "node", "type", "class")
		takesJobs       = in.gauge("node_takes_jobs", "1 if the node's state lets a job start.", "node")
		restricted      = in.gauge("node_restricted", "Present for a node that only restricted partitions reach.", "node")
		cpus            = in.gauge("node_cpus", "CPUs that jobs can be given.", "node")
		allocatedCPUs   = in.gauge("node_allocated_cpus", "CPUs that jobs hold.", "node")
		freeCPUs        = in.gauge("node_free_cpus", "CPUs that a new job could get.", "node")
		memory          = in.gauge("node_memory_bytes", "Memory that jobs can be given.", "node")
		allocatedMemory = in.gauge("node_allocated_memory_bytes", "Memory that jobs hold.", "node")
		freeMemory      = in.gauge("node_free_memory_bytes", "Memory that a new job could get.", "node")
	)
	for _, available := range snapshot.Availability("") {
		node := available.Node
		for _, typed := range available.GPUs {
			if slurmstate.IsMIG(typed.Type) {
				addClasses(migSlices, node.Name, typed)
			} else {
				addClasses(gpus, node.Name, typed)
			}
		}
		takesJobs(oneIf(node.State.TakesJobs()), node.Name)
		if available.Restricted {
			restricted(1, node.Name)
		}
		cpus(float64(node.UsableCPUs), node.Name)
		allocatedCPUs(float64(node.AllocatedCPUs), node.Name)
		freeCPUs(float64(available.FreeCPUs), node.Name)
		addBytes(memory, node.Name, slurmstate.Some(node.Memory-node.SystemMemory))
		addBytes(allocatedMemory, node.Name, node.AllocatedMemory)
		addBytes(freeMemory, node.Name, available.FreeMemory)
	}
}

func addClasses(add family, node string, gpus slurmstate.TypedGPUs) {
	// Prometheus treats an empty label as no label.
	gpuType := cmp.Or(gpus.Type, "untyped")
	add(float64(gpus.Unknown), node, gpuType, "unknown")
	if gpus.Unknown == gpus.Total {
		return
	}
	add(float64(gpus.Free), node, gpuType, "free")
	add(float64(gpus.Used), node, gpuType, "used")
	add(float64(gpus.Stranded), node, gpuType, "stranded")
	add(float64(gpus.Reserved), node, gpuType, "reserved")
	add(float64(gpus.Unavailable), node, gpuType, "unavailable")
}

func addBytes(add family, node string, amount slurmstate.Optional[slurmstate.MiB]) {
	if amount.Known {
		add(float64(amount.Value)*bytesPerMiB, node)
	}
}

// collectJobs reports nothing of a queue that was not read whole, since a part would pass for all of it.
func collectJobs(in scope, queue *slurmstate.Queue) {
	if !queue.Whole() {
		return
	}
	counts := map[slurmstate.JobState]int{slurmstate.JobPending: 0, slurmstate.JobRunning: 0}
	for i := range queue.Jobs {
		counts[queue.Jobs[i].State] += queue.Jobs[i].Count()
	}
	addFolded(in.gauge("jobs", "Jobs that the controller remembers, by state. Each task of an array counts.", "state"), counts, stateLabel)

	reasons := map[string]int{}
	for _, job := range queue.Waiting() {
		reasons[job.Reason] += job.Count()
	}
	addFolded(in.gauge("waiting_jobs", "Waiting jobs, by Slurm's reason code.", "reason"), reasons, reasonLabel)
}

// addFolded adds up the counts whose keys have the same label.
func addFolded[K comparable](add family, counts map[K]int, label func(K) string) {
	folded := map[string]int{}
	for key, count := range counts {
		folded[label(key)] += count
	}
	for name, count := range folded {
		add(float64(count), name)
	}
}

var stateCode = regexp.MustCompile(`^[A-Z_]{1,20}$`)

func stateLabel(state slurmstate.JobState) string {
	if !stateCode.MatchString(string(state)) {
		return "other"
	}
	return strings.ToLower(string(state))
}

// reasonLabel never passes Slurm's text on, which can name nodes, users and reservations.
func reasonLabel(reason string) string {
	return cmp.Or(pending.Explain(reason, "").Code, "Other")
}
