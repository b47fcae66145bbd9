// Package slurmstate models a Slurm cluster at one moment and answers questions about it: which GPUs are free,
// whether a request fits, where jobs run and which nodes look unwell. It does no I/O; package source reads Slurm.
//
// A figure that Slurm may leave out is an [Optional], and a time that it may leave out is the zero [time.Time].
package slurmstate
