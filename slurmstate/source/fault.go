package source

import (
	"errors"

	"slurmbot/slurmstate"
)

// A read with a fault counts as failed, so it changes no state. These say what questions are answered from meanwhile.

// betterOf prefers what was last read whole to what has lost its end. faulty is nil where nothing could be read.
func betterOf(last, faulty *slurmstate.Snapshot) *slurmstate.Snapshot {
	switch {
	case faulty == nil:
		return last
	case last == nil:
		return faulty
	case errors.Is(faulty.Fault, slurmstate.ErrIncomplete) && !errors.Is(last.Fault, slurmstate.ErrIncomplete):
		return last
	}
	return faulty.WithQueue(last.Queue)
}

// betterQueue does the same for jobs.
func betterQueue(last, faulty *slurmstate.Queue) *slurmstate.Queue {
	if faulty == nil || last.Listed() {
		return last
	}
	return faulty
}

// hasLatestNodes reports whether the snapshot is from the latest read, so that the jobs of that read go with it.
func hasLatestNodes(c slurmstate.Cluster) bool {
	return c.Failure == nil || c.Snapshot != nil && errors.Is(c.Failure, c.Snapshot.Fault)
}
