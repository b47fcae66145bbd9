package history

import (
	"cmp"
	"slices"
	"time"

	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// overrun is how long past its time limit a run is believed to go on. Accounting holds a job for running for ever
// when the news of its end was lost.
const overrun = day

// accountingRead is one read of a cluster's accounting.
type accountingRead struct {
	cluster string
	// at is when it was made, and lastPoll when the daemon last read the controller's jobs.
	at, lastPoll time.Time
}

// write takes accounting's records into the runs. Taking one in again changes nothing.
func (read accountingRead) write(tx *store.Tx, records []slurmstate.Job) error {
	byNumber := make(map[uint32][]*slurmstate.Job, len(records))
	var numbers []uint32
	for i := range records {
		number := records[i].Number
		if byNumber[number] = append(byNumber[number], &records[i]); len(byNumber[number]) == 1 {
			numbers = append(numbers, number)
		}
	}
	return rewrite(tx, read.cluster, numbers, func(number uint32, stored []store.Run) []store.Run {
		runs := slices.Clone(stored)
		for _, record := range byNumber[number] {
			runs = read.merge(runs, record)
		}
		chain(runs, byNumber[number])
		return runs
	})
}

// merge returns the runs of one job number, with what a record says of one of them.
func (read accountingRead) merge(runs []store.Run, record *slurmstate.Job) []store.Run {
	told, ok := read.runOf(record)
	if !ok {
		return runs
	}
	at := read.find(runs, &told)
	switch {
	case at < 0:
		at, runs = len(runs), append(runs, told)
	case record.Ends.IsZero() && !read.mayLengthen(&runs[at]):
		return runs
	default:
		runs[at] = withSeen(told, &runs[at])
	}
	if told.State == stateResized {
		// The daemon may have known only the later nodes, and have counted them from the start.
		for i := range runs {
			if later := &runs[i]; i != at && !later.Accounted && later.Submitted.Equal(told.Submitted) && (later.Open() || later.Ends.After(told.Ends)) {
				later.Started = latest(later.Started, told.Ends)
			}
		}
	}
	return runs
}

// runOf is how a record is stored. A job that waits is not.
func (read accountingRead) runOf(record *slurmstate.Job) (run store.Run, ok bool) {
	if neverStarted(record) {
		run = unstartedRun(read.cluster, record)
		run.Accounted = true
		return run, true
	}
	if record.NodeList == "" || record.Started.IsZero() || record.Ends.IsZero() && !record.State.Active() {
		return run, false
	}
	run = store.Run{Cluster: read.cluster, Job: *record, Accounted: true}
	if !record.SuspendedAt.IsZero() {
		run.Suspended, run.SuspendedAt, run.RanBefore = record.TimeSuspended(), time.Time{}, 0
	}
	if record.Ends.IsZero() {
		run.Ends, run.Report = read.at, nil
		if limit := record.TimeLimit; limit.Known && read.at.Sub(run.Started)-run.Suspended-overrun > limit.Value {
			run.State, run.Ends = stateUnseen, run.Started.Add(limit.Value+run.Suspended)
			return run, true
		}
	}
	run.Ends = latest(run.Ends, run.Started)
	run.EndedBy = run.Ends
	return run, true
}

// mayLengthen reports whether accounting's word that a run goes on is the best there is. The controller knows better.
func (read accountingRead) mayLengthen(run *store.Run) bool {
	switch {
	case run.Open():
		return read.at.Sub(read.lastPoll) > lag
	case run.State == stateUnseen:
		return run.EndedBy.IsZero()
	}
	return run.State.Active() && run.State != stateResized && run.Ends.Before(read.at)
}

// find returns the place of the run that told is about, or -1. A run is known by its time of submission, but the
// controller and accounting date it differently after a resize, or where it was cancelled just after a requeue.
func (read accountingRead) find(runs []store.Run, told *store.Run) int {
	best, bestFit := -1, 0
	for i := range runs {
		run, fit := &runs[i], 0
		end := run.Ends
		if run.Open() {
			end = read.lastPoll
		}
		switch submitted, nodes := run.Submitted.Equal(told.Submitted), sameNodes(run.NodeList, told.NodeList); {
		case submitted && nodes:
			fit = 3
		case nodes && told.NodeList != "" && !run.Accounted && run.User == told.User && run.ID == told.ID &&
			(run.Started.Equal(told.Started) || run.Started.Before(told.Ends) && end.After(told.Started)):
			fit = 2
		case submitted && (told.State != stateResized || !run.Open() && !run.Ends.After(told.Ends)):
			fit = 1
		}
		if fit > bestFit {
			best, bestFit = i, fit
		}
	}
	return best
}

// withSeen adds to accounting's run what only the daemon saw of it, and what accounting has since purged.
func withSeen(told store.Run, before *store.Run) store.Run {
	told.Row, told.Restarts = before.Row, max(told.Restarts, before.Restarts)
	told.Outlived = before.Outlived || before.State == stateRequeued
	if !before.Submitted.Equal(told.Submitted) && before.Restarts > 0 && told.State == stateRequeued {
		told.Restarts = before.Restarts - 1 // the controller had shown this run under the next one's count
	}
	if sameNodes(before.NodeList, told.NodeList) {
		told.Shares, told.SplitSeen = before.Shares, before.SplitSeen
		if size := before.Size; !size.GPUsUnknown && (before.SplitSeen || told.Size.GPUsUnknown || size.TotalGPUs() == told.Size.TotalGPUs() &&
			!slices.ContainsFunc(size.GPUs, func(g slurmstate.GPUCount) bool { return g.Type == "" })) {
			told.Size.GPUs, told.Size.GPUsUnknown = size.GPUs, false
		}
	}
	if told.Report == nil || before.Report != nil && before.Report.CPUTime.Known && !told.Report.CPUTime.Known {
		told.Report = before.Report
	}
	return told
}

// shareSplit is for the parts of a resize that changed nothing, which the daemon saw as one run.
func shareSplit(seen, other *store.Run) {
	if seen.SplitSeen && !other.SplitSeen && sameNodes(seen.NodeList, other.NodeList) && seen.Size.CPUs == other.Size.CPUs &&
		(other.Size.GPUsUnknown || seen.Size.TotalGPUs() == other.Size.TotalGPUs()) {
		other.Size, other.Shares, other.SplitSeen = seen.Size, seen.Shares, true
	}
}

// chain marks the runs after which their job went on, and counts restarts, which only newer releases keep.
func chain(runs []store.Run, records []*slurmstate.Job) {
	if len(runs) == 1 && len(records) == 1 && !records[0].State.Waiting() {
		return
	}
	inOrder := make([]*store.Run, len(runs))
	for i := range runs {
		inOrder[i] = &runs[i]
	}
	slices.SortStableFunc(inOrder, func(a, b *store.Run) int {
		return cmp.Or(a.Submitted.Compare(b.Submitted), a.Started.Compare(b.Started))
	})
	for i, run := range inOrder {
		follows := func(later *slurmstate.Job) bool {
			return later.Submitted.After(run.Submitted) && later.Continues(&run.Job)
		}
		run.Outlived = run.Outlived || slices.ContainsFunc(records, follows)
		if i+1 == len(inOrder) || !follows(&inOrder[i+1].Job) {
			continue
		}
		next, restarts := inOrder[i+1], run.Restarts
		if run.Outlived = true; run.State != stateResized {
			restarts++
		} else {
			shareSplit(run, next)
			shareSplit(next, run)
		}
		if next.Accounted {
			next.Restarts = max(next.Restarts, restarts)
		}
	}
}
