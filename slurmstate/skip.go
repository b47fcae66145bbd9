package slurmstate

import (
	"strings"
)

// SkipKind is what a record that could not be read is about.
type SkipKind string

// The kinds. SkippedAny may have been a record of any kind, or several.
const (
	SkippedAny         SkipKind = ""
	SkippedNode        SkipKind = "node"
	SkippedPartition   SkipKind = "partition"
	SkippedReservation SkipKind = "reservation"
	SkippedJob         SkipKind = "job"
)

// Skip is a record that could not be read. It is a doubt about that record alone: the others stand.
type Skip struct {
	Kind SkipKind
	// Name is the record's name, or a job's Number. It is "" if unknown.
	Name string
	Why  string
}

func (s Skip) String() string {
	if s.Kind == SkippedAny {
		return s.Why
	}
	return strings.TrimSpace(string(s.Kind)+" "+s.Name) + ": " + s.Why
}
