package bot

import (
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"slurmbot/slurmstate"
)

const (
	// heapHeadroom replaces Go's 100%. Login nodes often cap each user's memory, and the daemon is mostly idle.
	heapHeadroom = 25
	// largeQueue is the number of jobs from which a queue is most of the daemon's memory.
	largeQueue = 10_000
)

func keepHeapSmall() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(heapHeadroom)
	}
}

// collectingOldQueues wraps observe, and collects garbage once a large queue has been replaced. A collection during a
// read finds two queues, and would otherwise let the heap grow from that size.
func collectingOldQueues(observe func(slurmstate.Cluster)) func(slurmstate.Cluster) {
	var seen time.Time
	return func(cluster slurmstate.Cluster) {
		observe(cluster)
		if s := cluster.Snapshot; s != nil && len(s.Queue.Jobs) >= largeQueue && (!s.Live || !s.Queue.At.Equal(seen)) {
			seen = s.Queue.At
			runtime.GC()
		}
	}
}
