package alert

import (
	"slices"
	"time"

	"slurmbot/slurmstate"
)

// A job is near its limit for the last tenth of it, within these bounds.
const (
	leastWarning = time.Minute
	mostWarning  = time.Hour
)

// submissionSeconds allows for a heterogeneous job, whose components are submitted one after another.
const submissionSeconds = 3

// maxTasks is above Slurm's largest array, and keeps a nonsensical record from being expanded.
const maxTasks = 4_000_001

// jobsState is what a watch on jobs remembers of one cluster. It is stored, so its keys must not change.
type jobsState struct {
	// Login is set for `watch my jobs`, which takes up each new job of that login.
	Login string `json:"login,omitempty"`
	// Jobs is keyed by id. An array or a heterogeneous job is one entry.
	Jobs map[string]followed `json:"jobs,omitempty"`
}

// followed is one job's story so far. It only moves forward.
type followed struct {
	// User and the times of submission, first and latest, tell the job from a later one with the same id.
	User        string `json:"user"`
	Submitted   int64  `json:"submitted"`
	Resubmitted int64  `json:"resubmitted,omitempty"`
	Name        string `json:"name,omitempty"`
	Restarts    int32  `json:"restarts,omitempty"`

	Started bool `json:"started,omitempty"`
	// WarnedOf is the end that its owner has been warned of. A limit that is raised earns a new warning.
	WarnedOf int64 `json:"warned_of,omitempty"`
	Over     bool  `json:"over,omitempty"`
	// Stuck is set while its owner knows that it can never start.
	Stuck bool `json:"stuck,omitempty"`

	// ToldIdle is set once its owner knows that GPUs of this run, or of any of an array's tasks, are idle.
	ToldIdle bool `json:"told_idle,omitempty"`

	// Tasks lists every task seen of an array, and Outcomes those that have ended, since Slurm forgets the first
	// tasks long before the last has run.
	Tasks    string                         `json:"tasks,omitempty"`
	Outcomes map[slurmstate.JobState]string `json:"outcomes,omitempty"`

	// Private is set if the job was visible though Slurm hid other people's.
	Private bool `json:"private,omitempty"`
	// AsOf is the time of the read that last moved it on. The queue can be older than a look at the job alone.
	AsOf int64 `json:"as_of,omitempty"`
	// MissingSince is when it was first absent from the queue with Slurm unable to say why.
	MissingSince int64 `json:"missing_since,omitempty"`
}

// jobEvent is ordered by weight, which is also the order within a message.
type jobEvent uint8

const (
	noEvent jobEvent = iota
	jobStarted
	jobRequeued
	jobNearLimit
	jobStuck
	jobEnded
)

func startFollowing(records []*slurmstate.Job) followed {
	first := slices.MinFunc(records, func(a, b *slurmstate.Job) int { return a.Submitted.Compare(b.Submitted) })
	return followed{User: first.User, Name: first.Name, Submitted: first.Submitted.Unix(), Restarts: first.Restarts}
}

// own keeps the records that are this job's. A requeue gives a job a new time of submission.
func (f followed) own(records []*slurmstate.Job) []*slurmstate.Job {
	return slices.DeleteFunc(records, func(job *slurmstate.Job) bool {
		at := job.Submitted.Unix()
		later := at > f.Submitted+submissionSeconds && at != f.Resubmitted
		return job.User != f.User || at < f.Submitted || later && job.Restarts == 0
	})
}

// follow advances a job by its records, of which there is at least one, and says what, if anything, to announce.
// whole is false if some of its records may be missing.
func follow(f followed, id slurmstate.JobID, records []*slurmstate.Job, whole bool, now time.Time) (followed, jobEvent) {
	f.MissingSince = 0
	ended := !slices.ContainsFunc(records, func(job *slurmstate.Job) bool { return !job.State.Ended() })
	if f.Tasks != "" || isArray(id, records) {
		return followArray(f, records, ended, whole)
	}
	job := records[0]
	if job.Restarts > 0 {
		f.Resubmitted = max(f.Resubmitted, job.Submitted.Unix())
	}
	requeued := job.Restarts > f.Restarts
	if requeued {
		f.Restarts, f.Started, f.Over, f.ToldIdle = job.Restarts, false, false, false
	}
	switch {
	case f.Over || job.Restarts < f.Restarts && !ended: // accounting may not count restarts
	case ended:
		f.Over = true
		return f, jobEnded
	case job.State.Active() && !f.Started:
		f.Started = true
		return f, jobStarted
	case requeued:
		return f, jobRequeued
	case nearLimit(job, now) && job.Ends.Unix() > f.WarnedOf+int64(leastWarning.Seconds()):
		f.WarnedOf = job.Ends.Unix()
		return f, jobNearLimit
	}
	return f, noEvent
}

func nearLimit(job *slurmstate.Job, now time.Time) bool {
	limit, left := job.TimeLimit.Value, job.Ends.Sub(now)
	if job.State != slurmstate.JobRunning || limit == slurmstate.Unlimited || limit <= 2*leastWarning {
		return false
	}
	return 0 < left && left <= min(max(limit/10, leastWarning), mostWarning)
}

// isArray is false for an id that names one task, as 76_3 and that task's own number do.
func isArray(id slurmstate.JobID, records []*slurmstate.Job) bool {
	job := records[0]
	return id.Form == slurmstate.PlainID && job.ID.Number == id.Number && (len(job.Tasks) > 0 || job.ID.Form == slurmstate.ArrayTask)
}

// followArray tells of the first start and the last end alone.
func followArray(f followed, records []*slurmstate.Job, ended, whole bool) (followed, jobEvent) {
	states := f.taskStates()
	begun := false
	for _, job := range records {
		outcome := job.State
		if !outcome.Ended() {
			outcome = ""
		}
		begun = begun || job.State.Active()
		for _, task := range tasksOf(job) {
			states[task] = outcome
		}
	}
	f.setTaskStates(states)
	switch {
	case ended && !f.Over && (whole || len(f.unaccounted()) == 0):
		f.Over = true
		return f, jobEnded
	case !ended && f.Over: // tasks were requeued
		f.Over = false
	case !ended && !f.Started && (begun || len(f.Outcomes) > 0):
		f.Started = true
		return f, jobStarted
	}
	return f, noEvent
}

func tasksOf(job *slurmstate.Job) []int {
	if job.ID.Form == slurmstate.ArrayTask {
		return []int{int(job.ID.Index)}
	}
	return expand(job.Tasks)
}

func expand(ranges slurmstate.Ranges) []int {
	if ranges.Len() > maxTasks {
		return nil
	}
	return ranges.Ints()
}

func storedRanges(text string) slurmstate.Ranges {
	ranges, _ := slurmstate.ParseRanges(text) // written by Ranges.String
	return ranges
}

// taskStates gives each task's outcome, or "" where none has been seen.
func (f followed) taskStates() map[int]slurmstate.JobState {
	states := map[int]slurmstate.JobState{}
	for _, task := range expand(storedRanges(f.Tasks)) {
		states[task] = ""
	}
	for outcome, tasks := range f.Outcomes {
		for _, task := range expand(storedRanges(tasks)) {
			states[task] = outcome
		}
	}
	return states
}

func (f *followed) setTaskStates(states map[int]slurmstate.JobState) {
	var all []int
	byOutcome := map[slurmstate.JobState][]int{}
	for task, outcome := range states {
		all = append(all, task)
		if outcome != "" {
			byOutcome[outcome] = append(byOutcome[outcome], task)
		}
	}
	folded := func(tasks []int) string {
		slices.Sort(tasks)
		return slurmstate.RangesOf(tasks).String()
	}
	f.Tasks, f.Outcomes = folded(all), map[slurmstate.JobState]string{}
	for outcome, tasks := range byOutcome {
		f.Outcomes[outcome] = folded(tasks)
	}
}

// unaccounted lists the tasks whose end has not been seen.
func (f followed) unaccounted() []int {
	var tasks []int
	for task, outcome := range f.taskStates() {
		if outcome == "" {
			tasks = append(tasks, task)
		}
	}
	slices.Sort(tasks)
	return tasks
}
