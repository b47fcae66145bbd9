package slurmstate

import "time"

// Process is one process of a job. Its arguments can hold secrets, and are never read.
type Process struct {
	PID        int
	Program    string
	State      string
	Threads    int
	CPUPercent float64
	// Memory is the resident size.
	Memory  MiB
	CPUTime time.Duration
}
