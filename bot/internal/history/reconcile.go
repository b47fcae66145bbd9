package history

import (
	"slices"
	"time"

	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// The states of runs that their job outlived, as sacct spells them, and of one whose outcome nobody saw.
const (
	stateRequeued slurmstate.JobState = "REQUEUED"
	stateResized  slurmstate.JobState = "RESIZING"
	stateUnseen   slurmstate.JobState = ""
)

// queueRead is one read of a cluster's jobs: when it and the one before were made, and whether it saw them all.
type queueRead struct {
	cluster      string
	previous, at time.Time
	// whole is set if a job that is not listed must have ended.
	whole bool
}

// hasRun reports whether a record describes a run, going on or over.
func hasRun(job *slurmstate.Job) bool {
	if job.Number == 0 || job.State.Waiting() || len(job.Tasks) > 0 || job.Started.IsZero() || job.NodeList == "" {
		return false
	}
	return job.State.Active() || !job.Ends.Before(job.Started)
}

// neverStarted reports whether a record is of a job, or of an array's tasks, that left the queue without starting.
func neverStarted(job *slurmstate.Job) bool {
	return job.Number != 0 && job.State.Ended() && !job.CleaningUp && job.NodeList == "" && len(job.Shares) == 0 && !job.Ends.IsZero()
}

// unstartedRun is how such a job is stored.
func unstartedRun(cluster string, job *slurmstate.Job) store.Run {
	run := store.Run{Cluster: cluster, Job: *job, EndedBy: job.Ends}
	run.Started, run.Eligible, run.SuspendedAt = job.Ends, eligible(job), time.Time{}
	return run
}

// eligible is zero for a job that ended before the time for which it was put off.
func eligible(job *slurmstate.Job) time.Time {
	if job.State.Ended() && job.Eligible.After(job.Ends) {
		return time.Time{}
	}
	return job.Eligible
}

// reconcile returns the runs of one job number, given those stored and the record that has that number now, if any.
// The stored runs keep their places, and new ones follow.
func (read queueRead) reconcile(stored []store.Run, job *slurmstate.Job) []store.Run {
	runs := slices.Clone(stored)
	current := -1
	for i := range runs {
		if job != nil && hasRun(job) && describes(job, &runs[i]) {
			current = i
		}
	}
	for i := range runs {
		if i != current {
			read.leave(&runs[i], job, i == len(runs)-1)
		}
	}
	switch {
	case job != nil && neverStarted(job):
		if !slices.ContainsFunc(runs, func(run store.Run) bool { return run.Submitted.Equal(job.Submitted) }) {
			runs = append(runs, unstartedRun(read.cluster, job))
		}
		return runs
	case job == nil || !hasRun(job):
		return runs
	case current < 0 && job.State == slurmstate.JobCompleting && job.Restarts > 0:
		// While a requeued job's nodes clean up, Slurm shows the old ones with the new count of restarts and forecast times.
		return runs
	case current < 0, runs[current].Accounted && runs[current].State == stateResized:
		runs, current = append(runs, store.Run{Cluster: read.cluster}), len(runs)
	case runs[current].Accounted && !runs[current].State.Active():
		addSplit(&runs[current], job)
		return runs
	case resized(&runs[current], job):
		read.loseSight(&runs[current], stateResized, read.at)
		runs, current = append(runs, store.Run{Cluster: read.cluster}), len(runs)
	}
	update(&runs[current], job, earlierParts(runs[:current], job))
	return runs
}

// describes reports whether a record is of that very run. The start cannot tell, as Slurm moves it when nodes boot. It
// does tell that a job cancelled just after a requeue shows its previous run again.
func describes(job *slurmstate.Job, run *store.Run) bool {
	if job.ID != run.ID || job.User != run.User {
		return false
	}
	if run.Accounted {
		// Accounting may not count restarts, and dates each part of a resized job anew.
		return job.Submitted.Equal(run.Submitted) || run.NodeList != "" && !run.Started.Before(job.Started) && run.Submitted.Equal(run.Started) ||
			job.State.Ended() && job.Started.Equal(run.Started)
	}
	return job.Restarts == run.Restarts && job.Submitted.Equal(run.Submitted) ||
		job.Restarts == run.Restarts+1 && job.State.Ended() && job.Started.Equal(run.Started)
}

// addSplit gives a run that accounting has closed what only the controller knows.
func addSplit(run *store.Run, job *slurmstate.Job) {
	if !run.SplitSeen && !job.CleaningUp && sameNodes(run.NodeList, job.NodeList) {
		run.Size, run.Shares, run.SplitSeen = sizeOf(job, run.Size), job.Shares, splitShown(job)
	}
}

func sameNodes(a, b string) bool {
	if a == b {
		return true
	}
	these, errA := slurmstate.ExpandHostlist(a)
	those, errB := slurmstate.ExpandHostlist(b)
	return errA == nil && errB == nil && slices.Equal(slices.Sorted(slices.Values(these)), slices.Sorted(slices.Values(those)))
}

func resized(run *store.Run, job *slurmstate.Job) bool {
	return job.State == slurmstate.JobRunning && run.State != slurmstate.JobConfiguring && run.SplitSeen && job.NodeList != run.NodeList
}

// earlierParts returns what the same run held before it was resized.
func earlierParts(runs []store.Run, job *slurmstate.Job) []store.Run {
	return slices.DeleteFunc(slices.Clone(runs), func(run store.Run) bool { return run.State != stateResized || !describes(job, &run) })
}

// leave settles a run that the job's record, if there is one, does not describe.
func (read queueRead) leave(run *store.Run, job *slurmstate.Job, last bool) {
	requeued := job != nil && job.ID == run.ID && job.User == run.User && job.Restarts > run.Restarts
	switch {
	case !run.Open():
		if requeued && last && run.State == stateUnseen {
			run.State = stateRequeued
		}
		run.Outlived = run.Outlived || requeued && run.Accounted && job.Continues(&run.Job)
	case requeued && job.Submitted.After(latest(read.previous, run.Submitted)):
		// Slurm submits the job anew once its nodes have cleaned up.
		read.loseSight(run, stateRequeued, earliest(read.at, job.Submitted))
	case requeued:
		read.loseSight(run, stateRequeued, read.at)
	case job != nil || read.whole:
		read.loseSight(run, stateUnseen, read.at)
	default:
		// It may only be hidden, so no end is claimed. If it shows again, it is taken up where it was.
		read.loseSight(run, stateUnseen, time.Time{})
	}
}

// loseSight closes a run at the last read that showed it.
func (read queueRead) loseSight(run *store.Run, state slurmstate.JobState, endedBy time.Time) {
	if run.Open() {
		countUntil(run, read.previous)
	}
	if run.State, run.EndedBy = state, endedBy; !endedBy.IsZero() {
		run.EndedBy = latest(endedBy, run.Ends.Add(time.Second)) // an EndedBy that equals Ends would claim an exact end
	}
}

// countUntil gives an open run an end, which also ends its suspension.
func countUntil(run *store.Run, end time.Time) {
	run.Ends = latest(end, run.Started)
	if !run.SuspendedAt.IsZero() {
		run.Suspended += max(0, run.Ends.Sub(run.SuspendedAt))
	}
	run.SuspendedAt = time.Time{}
}

// update makes a run say what its job's record does, but keeps what the record has lost.
func update(run *store.Run, job *slurmstate.Job, earlier []store.Run) {
	if run.Row == 0 {
		run.ID, run.Number, run.Restarts, run.Submitted = job.ID, job.Number, job.Restarts, job.Submitted
	}
	run.Name, run.User, run.Group, run.Account, run.QOS = job.Name, job.User, job.Group, job.Account, job.QOS
	run.Partition, run.TimeLimit, run.Accounted = job.Partition, job.TimeLimit, false
	if job.Restarts == run.Restarts || job.Submitted.Equal(run.Submitted) { // or else the times are those of the next wait
		run.Eligible, run.Restarts = job.Eligible, job.Restarts
	}
	// A job that has ended has lost its GPUs, and one that is completing lists only the nodes that still clean up.
	if seen := splitShown(job); seen || !run.SplitSeen && (run.Row == 0 || job.State.Active() || !job.CleaningUp) {
		run.NodeList, run.Size, run.Shares, run.SplitSeen = job.NodeList, sizeOf(job, run.Size), job.Shares, seen
	}
	stillSuspended := run.SuspendedAt
	run.Started, run.SuspendedAt = job.Started, time.Time{}
	if !job.SuspendedAt.IsZero() {
		run.Suspended = job.TimeSuspended()
	}
	for _, part := range earlier {
		// Until the read that showed the new nodes, the job is known to have held at least those.
		run.Started = latest(run.Started, part.Ends)
		if !job.SuspendedAt.IsZero() {
			run.Suspended -= part.Suspended
		}
	}
	run.Suspended = max(0, run.Suspended)
	run.State, run.Exit, run.Ends, run.EndedBy = job.State, slurmstate.Optional[slurmstate.Exit]{}, time.Time{}, time.Time{}
	if job.State == slurmstate.JobSuspended || !job.State.Active() && stillSuspended.Equal(job.SuspendedAt) {
		run.SuspendedAt = job.SuspendedAt
	}
	if job.State.Active() {
		return
	}
	countUntil(run, job.Ends)
	if run.State, run.EndedBy = stateUnseen, run.Ends; job.State.Ended() {
		run.State, run.Exit = job.State, job.Exit
	}
}

// splitShown reports whether a record's shares are whole.
func splitShown(job *slurmstate.Job) bool {
	return job.State.Active() && len(job.Shares) > 0 && (heldGPUs(job.Shares) > 0 || job.Size.TotalGPUs() == 0 && !job.Size.GPUsUnknown)
}

// sizeOf returns the job's size, with the GPUs known from before if the record has lost them.
func sizeOf(job *slurmstate.Job, before slurmstate.JobSize) slurmstate.JobSize {
	size := job.Size
	if !job.State.Active() && len(before.GPUs) > 0 {
		size.GPUs, size.GPUsUnknown = before.GPUs, false
	}
	return size
}

func heldGPUs(shares []slurmstate.Share) int {
	count := 0
	for i := range shares {
		for _, gpus := range shares[i].GPUs {
			count += gpus.Count
		}
	}
	return count
}
