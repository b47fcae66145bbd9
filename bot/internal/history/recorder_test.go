package history

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"slurmbot/bot/internal/clock"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

type byName = map[string][2]float64

func TestSplitOutlivesTheJobAndARestart(t *testing.T) {
	r, job := newRig(t), job61(noon)
	job.Shares[1].GRES = []slurmstate.HeldGRES{{Name: "mic", Count: slurmstate.Some[int64](1)}}
	r.poll(minute(1), job)

	// While it completes, Slurm lists only the nodes that still clean up.
	completing := ended(job, minute(30))
	completing.State, completing.CleaningUp, completing.NodeList, completing.Size.CPUs = slurmstate.JobCompleting, true, "junogpu002", 2
	r.poll(minute(31), completing)
	r.restart()
	over := ended(job, minute(30))
	over.State, over.Exit, over.Size.GPUs = slurmstate.JobFailed, slurmstate.Some(slurmstate.Exit{Code: 3}), nil
	r.poll(minute(32), over)
	r.restart()
	r.poll(minute(33), over)
	r.poll(minute(40))

	beside, err := store.OpenReadOnly(r.dir)
	r.must(err)
	defer func() { r.must(beside.Close()) }()
	r.Reader = NewReader(beside, time.UTC)
	job.State, job.Exit, job.Ends = over.State, over.Exit, over.Ends
	r.equal([]slurmstate.Job{job}, r.runs("61"))
	r.equal(byName{"alice": {13, 4}}, r.hours(facts.ByUser))
	r.equal(byName{"physics": {13, 4}}, r.hours(facts.ByAccount))
	r.equal(byName{"junogpu001": {12, 2}, "junogpu002": {1, 2}}, r.hours(facts.ByNode))
	r.equal(byName{"v100": {0, 4}, "(CPUs)": {13, 0}}, r.hours(facts.ByType))
}

func TestJobFirstSeenEndedHasNoGPUSplit(t *testing.T) {
	r := newRig(t)
	unknown := ended(running(62, "bob", noon, share("c-0-02", 2, 0)), minute(30))
	unknown.Size.GPUsUnknown = true
	r.poll(minute(31), ended(job61(noon), minute(30)), unknown)
	r.equal(byName{"junogpu001": {12, 0}, "junogpu002": {1, 0}, "c-0-02": {1, 0}, "(not seen)": {0, 4}}, r.hours(facts.ByNode))
	r.equal(1.0, r.usage(noon, minute(31), facts.ByUser).Gaps[0].GPUsUnknownCPUHours)
	for _, row := range r.rows(ExportOptions{}) {
		if row.SplitSeen || row.GPUCount.Known || row.GPUs != nil || row.JobGPUs.Known != (row.JobID == "61") {
			t.Errorf("a split was guessed: %+v", row)
		}
	}
}

func TestEachRequeueIsARun(t *testing.T) {
	r, first := newRig(t), job61(noon)
	r.poll(minute(30), first)
	// Slurm shows the old nodes, the new count of restarts, the present as the start and the limit as the end.
	cleaning := ended(first, minute(31+480))
	cleaning.State, cleaning.Restarts, cleaning.Started = slurmstate.JobCompleting, 1, minute(31)
	r.poll(minute(31), cleaning)
	r.poll(minute(32), slurmstate.Job{ID: first.ID, Number: 61, User: "alice", State: slurmstate.JobPending, Restarts: 1, Submitted: minute(32)})
	second := running(61, "alice", minute(60), share("hop01", 4, 1))
	second.Restarts = 1
	r.poll(minute(75), second)
	third := running(61, "alice", minute(80), share("hop02", 6, 2))
	third.Restarts = 2
	r.poll(minute(81), third)
	r.poll(minute(111), ended(third, minute(110)))

	r.equal([]string{"61 REQUEUED 12:00-12:30", "61 REQUEUED 13:00-13:15", "61 COMPLETED 13:20-13:50"}, r.outline("61"))
	r.equal(byName{"junogpu001": {12, 2}, "junogpu002": {1, 2}, "hop01": {1, 0.25}, "hop02": {3, 1}}, r.hours(facts.ByNode))
}

func TestCancelDuringARequeueIsNoSecondRun(t *testing.T) {
	r, job := newRig(t), job61(noon)
	r.poll(minute(29), job)
	job = ended(job, minute(30))
	job.State, job.Restarts = slurmstate.JobCancelled, 1
	r.poll(minute(31), job)
	r.equal([]string{"61 CANCELLED 12:00-12:30"}, r.outline("61"))
}

func TestReusedIDMeansTheLatestJob(t *testing.T) {
	r := newRig(t)
	r.poll(minute(30), job61(noon), task(76, 0, 77, noon), task(76, 1, 76, noon))
	r.equal([]string{"76_0  12:00-12:30", "76_1  12:00-12:30"}, r.outline("76"))
	r.equal([]string{"76_0  12:00-12:30"}, r.outline("77"))
	r.restart()
	r.poll(minute(120), running(61, "alice", minute(90), share("hop01", 2, 0)), task(76, 5, 76, minute(100)))
	r.equal([]string{"61  13:30-14:00"}, r.outline("61"))
	r.equal([]string{"76_5  13:40-14:00"}, r.outline("76"))
	r.equal([]string{"76_1  12:00-12:30"}, r.outline("76_1"))
	r.equal([]string(nil), r.outline("76+1"))
	r.equal([2]float64{14, 4}, r.hours(facts.ByUser)["alice"])
}

func TestSuspendedTimeIsNotUse(t *testing.T) {
	r, job := newRig(t), job61(noon)
	job.State, job.SuspendedAt, job.RanBefore = slurmstate.JobSuspended, minute(30), 30*time.Minute
	r.poll(minute(45), job)
	r.equal(byName{"alice": {13, 4}}, r.hours(facts.ByUser))
	job.State, job.SuspendedAt = slurmstate.JobRunning, minute(60)
	r.poll(minute(75), job)
	r.equal(byName{"alice": {19.5, 6}}, r.hours(facts.ByUser))
	r.poll(minute(91), ended(job, minute(90)))
	r.equal(byName{"alice": {26, 8}}, r.hours(facts.ByUser))
	r.equal(1800, r.rows(ExportOptions{})[0].SuspendedSeconds)
}

func TestShrunkJobCountsEachAllocation(t *testing.T) {
	r := newRig(t)
	r.poll(minute(30), job61(noon))
	shrunk := running(61, "alice", noon, share("junogpu002", 2, 4))
	r.poll(minute(31), shrunk)
	r.restart()
	r.poll(minute(61), ended(shrunk, minute(60)))
	r.equal([]string{"61 RESIZING 12:00-12:30", "61 COMPLETED 12:30-13:00"}, r.outline("61"))
	r.equal(byName{"junogpu001": {12, 2}, "junogpu002": {2, 4}}, r.hours(facts.ByNode))
}

func TestStartMovesWhenNodesHaveBooted(t *testing.T) {
	r, job := newRig(t), job61(noon)
	job.State = slurmstate.JobConfiguring
	r.poll(minute(1), job)
	job.State, job.Started = slurmstate.JobRunning, minute(5)
	r.poll(minute(6), job)
	r.equal([]string{"61  12:05-12:06"}, r.outline("61"))
}

func TestVanishedJobEndedBetweenTwoReads(t *testing.T) {
	r := newRig(t)
	r.poll(noon, job61(noon))
	r.poll(minute(30), job61(noon))
	r.restart()
	r.poll(minute(150))
	row := r.rows(ExportOptions{})[0]
	r.equal([]maybeText{{}, {}, slurmstate.Some("2026-03-10T12:30:00Z"), slurmstate.Some("2026-03-10T14:30:00Z")},
		[]maybeText{row.State, row.Ended, row.LastSeen, row.EndedBy})
	gaps := r.usage(noon, minute(151), facts.ByUser).Gaps[0]
	r.equal(13.0, gaps.EndUnseenCPUHours)
	r.equal(int64(2*3600), gaps.UnobservedSeconds)
}

func TestHiddenOrMissingJobsEndNothing(t *testing.T) {
	for name, queue := range map[string]slurmstate.QueueContents{
		"private":  {Coverage: slurmstate.OwnJobs},
		"not read": {Coverage: slurmstate.NoJobs},
		"too many": {Coverage: slurmstate.TooManyJobs},
		"skipped":  {Coverage: slurmstate.AllJobs, Skipped: []slurmstate.Skip{{Why: "a record without an id"}}},
		"failed":   {Coverage: slurmstate.AllJobs, Failure: errors.New("timed out")},
	} {
		t.Run(name, func(t *testing.T) {
			r, job := newRig(t), job61(noon)
			r.poll(minute(30), job)
			queue.At = minute(40)
			r.observe(clusterOf(queue))
			r.failPoll()
			if row := r.rows(ExportOptions{})[0]; row.Ended.Known || row.EndedBy.Known {
				t.Errorf("an end was claimed: %+v", row)
			}
			r.equal(byName{"alice": {13, 4}}, r.hours(facts.ByUser))
			r.poll(minute(50), job)
			r.poll(minute(61), ended(job, minute(60)))
			r.equal([]string{"61 COMPLETED 12:00-13:00"}, r.outline("61"))
			r.equal(byName{"junogpu001": {24, 4}, "junogpu002": {2, 4}}, r.hours(facts.ByNode))
		})
	}
}

func TestJobsThatNeverRanAreNotRecorded(t *testing.T) {
	r := newRig(t)
	waiting, cancelled := job61(minute(60)), ended(running(62, "bob", noon), noon)
	waiting.State = slurmstate.JobPending
	r.poll(minute(1), waiting, cancelled)
	r.equal("[]\n", r.export(ExportOptions{JSON: true}))
}

func TestIdlePollsWriteOnlyAHeartbeat(t *testing.T) {
	r := newRig(t)
	file := func() []byte {
		data, err := os.ReadFile(filepath.Join(r.dir, store.FileName))
		r.must(err)
		return data
	}
	poll := func(second int) {
		r.observe(clusterOf(allJobs(minute(10).Add(time.Duration(second)*time.Second), job61(noon), ended(task(76, 0, 77, noon), minute(5))), gpuNode(3)))
	}
	poll(0)
	before := file()
	for second := 1; second < 60; second++ {
		poll(second)
	}
	if !bytes.Equal(before, file()) {
		t.Error("a poll that found nothing new wrote to the store")
	}
	poll(60)
	const pageSize = 4096
	after, changed := file(), 0
	for at := 0; at < len(before); at += pageSize {
		if !bytes.Equal(before[at:at+pageSize], after[at:at+pageSize]) {
			changed++
		}
	}
	r.equal(2, changed) // the file's header and the observations
}

func TestFailedWriteIsMadeUpByTheNextPoll(t *testing.T) {
	r := newRig(t)
	r.poll(minute(10), task(76, 0, 77, noon))
	cluster := clusterOf(allJobs(minute(30), job61(noon)))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := r.recorder.Observe(cancelled, cluster); err == nil {
		t.Fatal("the write did not fail")
	}
	if err := r.recorder.Observe(cancelled, cluster); err != nil {
		t.Errorf("the same failure would be logged at every poll: %v", err)
	}
	r.observe(cluster)
	r.equal(job61(noon).Shares, r.runs("61")[0].Shares)
	r.equal([]string{"76_0  12:00-12:10"}, r.outline("76"))
}

func TestRetention(t *testing.T) {
	r, now := newRig(t), time.Now().Truncate(time.Second)
	old, recent := now.Add(-40*day), now.Add(-time.Hour)
	var jobs []slurmstate.Job
	for number := range uint32(batchSize + 5) {
		jobs = append(jobs, ended(running(100+number, "bob", old, share("c-0-01", 2, 0)), old.Add(time.Minute)))
	}
	r.observe(clusterOf(allJobs(old.Add(time.Hour), jobs...), gpuNode(1)))
	r.observe(clusterOf(allJobs(old.Add(2*time.Hour)), gpuNode(3)))
	removed := clusterOf(allJobs(old, job61(old)))
	removed.Name = "removed"
	r.observe(removed)

	// A clock that has just leapt from then to now prunes nothing.
	r.recorder = NewRecorder(r.store, 30*day)
	r.recorder.Clock = clock.NewGuard(old, time.Hour)
	r.observe(slurmstate.Cluster{Name: "unread"})
	if kept := len(r.rows(ExportOptions{})); kept < batchSize {
		t.Errorf("%d rows are left after a leap", kept)
	}

	r.recorder = NewRecorder(r.store, 30*day)
	r.observe(clusterOf(allJobs(now, job61(recent)), gpuNode(3)))
	r.equal(2, len(r.rows(ExportOptions{})))
	r.equal(1, len(r.usage(now.Add(-60*day), now, facts.ByUser).Rows))
	// The level has not changed since before the cutoff, and still holds.
	r.equal(slurmstate.Some(3.0), r.trend(facts.TrendQuery{Period: slurmstate.Last(time.Hour)}, now).Lines[0].MeanUsed)
}

func TestClustersAreRecordedApart(t *testing.T) {
	r := newRig(t)
	var group sync.WaitGroup
	for i := range 4 {
		group.Go(func() {
			cluster := clusterOf(allJobs(minute(30*(i+1)), job61(noon)))
			cluster.Name = fmt.Sprint("c", i)
			if err := r.recorder.Observe(t.Context(), cluster); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	usage, err := r.Usage(t.Context(), []string{"c0", "c3"}, facts.UsageQuery{Period: slurmstate.Between(noon, minute(200)), By: facts.ByUser}, minute(200))
	r.must(err)
	r.equal("[{c3 alice 52 16} {c0 alice 13 4}]", fmt.Sprint(usage.Rows))
	r.equal(2, len(r.rows(ExportOptions{Cluster: "c1"})))
}

func TestAStartUnderAClockFarAheadLengthensNoRun(t *testing.T) {
	r := newRig(t)
	for _, at := range []time.Time{minute(1), time.Now().Add(400 * day), minute(2)} {
		r.recorder = NewRecorder(r.store, 0)
		r.poll(at, job61(noon))
	}
	r.equal([]string{"61  12:00-12:02"}, r.outline("61"))
}
