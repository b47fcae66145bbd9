package bot

import (
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/slurmstate"
)

const (
	// heapHeadroom replaces Go's 100%. Login nodes often cap each user's memory, and the daemon is mostly idle.
	heapHeadroom = 25
	// largeHeadroom replaces that beside a large queue, where it still leaves megabytes between collections.
	largeHeadroom = 10
	// largeQueue is the number of jobs from which a queue is most of the daemon's memory.
	largeQueue = 10_000
)

func keepHeapSmall() { setHeadroom(heapHeadroom) }

func setHeadroom(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

// putOffCollecting lets a process that ends with its answer allocate so much more before it collects garbage. The ballast
// is never touched, so it takes no memory.
func putOffCollecting() (done func()) {
	ballast := make([]byte, 128<<20)
	return func() { runtime.KeepAlive(ballast) }
}

// collectingOldQueues wraps observe, and collects garbage once a large queue has been replaced. A collection during a
// read finds two queues, and would otherwise let the heap grow from that size.
func collectingOldQueues(observe func(slurmstate.Cluster)) func(slurmstate.Cluster) {
	var seen time.Time
	return func(cluster slurmstate.Cluster) {
		isLarge := isNewLargeQueue(cluster.Snapshot, &seen)
		if isLarge {
			setHeadroom(largeHeadroom)
		}
		if observe(cluster); isLarge {
			runtime.GC()
		}
	}
}

// preparingInFreedMemory returns the gate's Prepare, which first collects the garbage of reading a large queue that it
// is about to copy. The old queue and its copy are still in use then, so this is when the daemon is largest.
func preparingInFreedMemory(gate *access.Gate) func(slurmstate.Cluster) {
	var seen time.Time
	return func(cluster slurmstate.Cluster) {
		if isNewLargeQueue(cluster.Snapshot, &seen) && !gate.IsOpen(cluster) {
			runtime.GC()
		}
		gate.Prepare(cluster)
	}
}

// isNewLargeQueue notes in seen when the queue was read.
func isNewLargeQueue(s *slurmstate.Snapshot, seen *time.Time) bool {
	if s == nil || len(s.Queue.Jobs) < largeQueue || s.Live && s.Queue.At.Equal(*seen) {
		return false
	}
	*seen = s.Queue.At
	return true
}
