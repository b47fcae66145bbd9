package demo

import (
	"time"

	"slurmbot/bot/internal/madeup"
	"slurmbot/slurmstate"
)

// withIdleGPUs makes up an exporter, and gives the running jobs the hours that it takes to call a GPU idle.
func withIdleGPUs(s *slurmstate.Snapshot) *slurmstate.Snapshot {
	s = madeup.Aged(s, 3*time.Hour)
	return s.WithGPUUse(madeup.GPUUse(s, madeup.HalfIdle()))
}
