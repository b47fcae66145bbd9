package slurmstate

import (
	"regexp"
	"slices"
	"strings"
)

// dependencyText reads one of "afterok:61(unfulfilled)", "after:76_*+10(failed)" and "singleton".
var dependencyText = regexp.MustCompile(`^([a-z]+)(?::(\d+(?:_\d+)?)(?:_\*)?(?:\+(\d+))?)?(?:\(([a-z]+)\))?$`)

// Dependency is one thing that a job waits for. One that cannot be read has only its Text.
type Dependency struct {
	Text, Kind string
	// Delay is in minutes, as Slurm prints it.
	Delay  string
	On     JobID
	Failed bool
}

// Dependencies reads the list that Slurm prints, from which it drops those that are met. With anyOf, one is enough.
func (j *Job) Dependencies() (all []Dependency, anyOf bool) {
	for text := range strings.FieldsFuncSeq(j.Dependency, func(r rune) bool { return r == ',' || r == '?' }) {
		d := Dependency{Text: text}
		if parts := dependencyText.FindStringSubmatch(text); parts != nil {
			d.Kind, d.Delay, d.Failed = parts[1], parts[3], parts[4] == "failed"
			d.On, _ = ParseJobID(parts[2]) // singleton has none
		}
		all = append(all, d)
	}
	return all, strings.Contains(j.Dependency, "?")
}

// CancelledInVain holds for a job that was cancelled when its dependency could no longer be met, as Slurm itself does
// with kill_invalid_depend.
func (j *Job) CancelledInVain() bool {
	return j.State == JobCancelled && j.Reason == "DependencyNeverSatisfied"
}

// DeadEnd is why a waiting job cannot start as things are.
type DeadEnd struct {
	// Head is the job itself, or the one at the head of the chain in which it waits.
	Head *Job
	// Unmet is the head's dependency that can no longer be met. It is zero if the cause is another.
	Unmet Dependency
}

// DeadEnds finds the jobs that cannot start. Slurm marks one only some seconds after its dependency has failed, and never
// marks those behind it. What has been found is remembered, so that a long chain is walked once.
type DeadEnds struct {
	find  func(JobID) []*Job
	found map[JobID]DeadEnd
}

// NewDeadEnds looks jobs up with find. It is for one goroutine.
func NewDeadEnds(find func(JobID) []*Job) DeadEnds { return DeadEnds{find, map[JobID]DeadEnd{}} }

// Of returns no Head for a job that may yet start, or does not wait.
func (d DeadEnds) Of(job *Job) DeadEnd {
	if !job.State.Waiting() {
		return DeadEnd{}
	}
	var end DeadEnd
	all, anyOf := job.Dependencies()
	for _, dependency := range all {
		if end = d.through(job, dependency); (end.Head != nil) != anyOf {
			break
		}
	}
	if end.Head != job && job.WaitClass() == WaitsForever {
		return DeadEnd{Head: job}
	}
	return end
}

func (d DeadEnds) through(job *Job, dependency Dependency) DeadEnd {
	if dependency.Failed || dependency.BrokenBy(d.find(dependency.On)) {
		return DeadEnd{job, dependency}
	}
	end, known := d.found[dependency.On]
	if known {
		return end
	}
	d.found[dependency.On] = DeadEnd{} // ends a circle
	// An array of which some task has run, or may, is no dead end, as that can be the one that is waited for.
	for _, record := range d.find(dependency.On) {
		if end = d.Of(record); end.Head == nil {
			break
		}
	}
	d.found[dependency.On] = end
	return end
}

// BrokenBy reports whether the job that is depended on, given by its records, has ended otherwise than was needed.
func (d Dependency) BrokenBy(records []*Job) bool {
	if len(records) == 0 || slices.ContainsFunc(records, func(job *Job) bool { return !job.State.Ended() }) {
		return false
	}
	first := records[0]
	if d.Kind == "afternotok" { // of an array, a task that failed may have been forgotten
		return len(records) == 1 && first.ID.Form == PlainID && first.State == JobCompleted
	}
	return d.Kind == "afterok" && first.ID.Form != HetComponent &&
		slices.ContainsFunc(records, func(job *Job) bool { return job.State.Failed() || job.State == JobCancelled })
}
