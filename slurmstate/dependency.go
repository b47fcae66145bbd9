package slurmstate

import (
	"regexp"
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

// DependencyFailed holds for a job that waits in vain, and for one that Slurm has cancelled for that (kill_invalid_depend).
func (j *Job) DependencyFailed() bool {
	return j.Reason == "DependencyNeverSatisfied" && (j.State.Waiting() || j.State == JobCancelled)
}

// DeadEnds finds the jobs that wait for one that cannot start, which Slurm shows as an ordinary dependency. It remembers
// what it has found, so that a long chain is walked once.
type DeadEnds struct {
	queue *Queue
	found map[JobID]*Job
}

// DeadEnds is for one goroutine.
func (q *Queue) DeadEnds() DeadEnds { return DeadEnds{q, map[JobID]*Job{}} }

// Of returns the job itself if it cannot start as it is, or else the one that cannot at the head of its chain, or nil.
func (d DeadEnds) Of(job *Job) *Job {
	switch {
	case !job.State.Waiting():
		return nil
	case job.WaitClass() == WaitsForever:
		return job
	}
	var head *Job
	all, anyOf := job.Dependencies()
	for _, dependency := range all {
		behind := d.behind(dependency.On)
		if behind != nil && !anyOf {
			return behind
		}
		if behind == nil && anyOf && !dependency.Failed {
			return nil
		}
		if behind != nil {
			head = behind
		}
	}
	return head
}

// behind finds nothing for an array of which some task has run or may, as that can be the one that is waited for.
func (d DeadEnds) behind(id JobID) *Job {
	head, known := d.found[id]
	if known {
		return head
	}
	d.found[id] = nil // ends a circle
	for _, job := range d.queue.Find(id) {
		if head = d.Of(job); head == nil {
			break
		}
	}
	d.found[id] = head
	return head
}
