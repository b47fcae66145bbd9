package history

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

// madeUpAccounting gives the runs that touch a window, as sacct does.
type madeUpAccounting struct {
	scope             slurmstate.PastScope
	runs              []slurmstate.Job
	failure           error
	asked             []Window
	showsOthersBefore time.Time
}

func (a *madeUpAccounting) Scope() slurmstate.PastScope { return a.scope }

func (a *madeUpAccounting) Read(_ context.Context, from, to time.Time, take func([]slurmstate.Job) error) error {
	a.asked = append(a.asked, Window{from, to})
	if to.Before(a.showsOthersBefore) {
		a.scope.OnlyOf = ""
	}
	return errors.Join(a.failure, take(slices.DeleteFunc(slices.Clone(a.runs), func(j slurmstate.Job) bool {
		return j.Submitted.After(to) || !j.Ends.IsZero() && j.Ends.Before(from)
	})))
}

// accounted is a run as accounting has it: with no split, no types of GPUs and no count of restarts.
func accounted(job slurmstate.Job, state slurmstate.JobState, end time.Time) slurmstate.Job {
	job.State, job.Ends, job.Shares, job.Restarts, job.Eligible = state, end, nil, 0, job.Submitted
	if gpus := job.Size.TotalGPUs(); gpus > 0 {
		job.Size.GPUs = []slurmstate.GPUCount{{Count: gpus}}
	}
	return job
}

func (r *rig) importFrom(a *madeUpAccounting, now time.Time) error {
	a.scope.Until = now
	im, since := Import{Store: r.store, Cluster: "lab", Accounting: a}, noon.Add(-3*day)
	windows, err := im.Plan(r.Context(), since, since, now)
	r.must(err)
	_, err = im.Run(r.Context(), windows, func() {})
	return err
}

func (r *rig) imports(now time.Time, runs ...slurmstate.Job) {
	r.Helper()
	r.must(r.importFrom(&madeUpAccounting{runs: runs}, now))
}

func (r *rig) listed(asked facts.EndedQuery, now time.Time) (lines []string) {
	found, err := r.Ended(r.Context(), "lab", asked, now)
	r.must(err)
	for _, job := range found.Jobs {
		lines = append(lines, job.Label()+" "+string(job.State))
	}
	return lines
}

func TestAnImportKeepsTheSplitThatWasSeenAndInventsNone(t *testing.T) {
	r := newRig(t)
	seen, unseen := job61(minute(0)), running(62, "bob", minute(-120), share("hop01", 2, 1), share("hop02", 2, 1))
	r.poll(minute(1), seen)
	r.poll(minute(30))
	told := accounted(seen, slurmstate.JobFailed, minute(15))
	told.Report = &slurmstate.Report{
		CPUTime: slurmstate.Some(1500 * time.Millisecond), PeakMemory: slurmstate.Some[slurmstate.MiB](7), StepsOverlap: true, StepKilled: true,
		FailedNode: "hop01", CancelledBy: slurmstate.Some(slurmstate.Canceller{UID: 5, Owner: true, Login: "alice"}),
		BadStep:     slurmstate.Some(slurmstate.Step{ID: "0", Name: "a", State: "FAILED", Exit: slurmstate.Exit{Code: 1, Signal: 9}, KilledForMemory: true}),
		DerivedExit: slurmstate.Some(slurmstate.Exit{}), Logs: slurmstate.Logs{Out: "o", Err: "e", Guessed: true},
	}
	purged := told
	purged.Report = &slurmstate.Report{}
	for _, record := range []slurmstate.Job{told, purged} {
		r.imports(minute(40), record, accounted(unseen, slurmstate.JobCompleted, minute(-60)))
		r.equal(byName{"junogpu001": {6, 1}, "junogpu002": {0.5, 1}, facts.NodeNotSeen: {4, 2}}, r.hours(facts.ByNode))
		r.equal(byName{"v100": {0, 2}, "": {0, 2}, facts.NoGPUType: {10.5, 0}}, r.hours(facts.ByType))
		r.equal(told.Report, r.runs("61")[0].Report)
	}
}

// Whichever of the two comes first, and however often, each second is counted once.
func TestTheDaemonAndAnImportAgreeOnEachRun(t *testing.T) {
	first := running(7, "bob", minute(0), share("a1", 2, 0), share("a2", 2, 0))
	shrunk := running(7, "bob", minute(0), share("a1", 2, 0))
	laterPart := shrunk
	laterPart.Submitted, laterPart.Started = minute(30), minute(30)
	again := running(7, "bob", minute(45), share("a1", 2, 0), share("a2", 2, 0))
	again.Restarts = 1
	shownAgain := ended(first, minute(30))
	shownAgain.State, shownAgain.Restarts, shownAgain.Submitted = slurmstate.JobCancelled, 1, minute(31)
	waited := slurmstate.Job{ID: first.ID, Number: 7, User: "bob", State: slurmstate.JobCancelled, Submitted: minute(31), Ends: minute(40)}
	for name, c := range map[string]struct {
		polls   []slurmstate.Job
		records []slurmstate.Job
		hours   float64
		last    string
	}{
		"ended": {[]slurmstate.Job{first, first, ended(first, minute(60))}, []slurmstate.Job{accounted(first, "COMPLETED", minute(60))}, 4, "7 COMPLETED"},
		"requeued": {[]slurmstate.Job{first, again, ended(again, minute(60))},
			[]slurmstate.Job{accounted(first, "NODE_FAIL", minute(30)), accounted(again, "COMPLETED", minute(60))}, 3, "7 COMPLETED"},
		"resized": {[]slurmstate.Job{first, shrunk, ended(shrunk, minute(60))},
			[]slurmstate.Job{accounted(first, "RESIZING", minute(30)), accounted(laterPart, "COMPLETED", minute(60))}, 3, "7 COMPLETED"},
		"cancelled after a requeue": {[]slurmstate.Job{first, shownAgain, shownAgain},
			[]slurmstate.Job{accounted(first, "REQUEUED", minute(30)), waited}, 2, "7 CANCELLED"},
	} {
		for from := range 4 {
			for to := from; to < 4; to++ {
				r := newMemoryRig(t)
				for i := from; i < min(to, 3); i++ {
					r.poll(minute([]int{10, 50, 61}[i]), c.polls[i])
				}
				r.imports(minute(62), c.records...)
				r.restart()
				r.poll(minute(63), c.polls[2])
				got, jobs := r.hours(facts.ByUser)["bob"][0], r.listed(facts.EndedQuery{Period: slurmstate.Last(day)}, minute(64))
				r.imports(minute(64), c.records...)
				if got != c.hours || r.hours(facts.ByQOS)["normal"][0] != c.hours || !slices.Equal(jobs, []string{c.last}) {
					t.Errorf("%s, after polls %d to %d: %v CPU hours, %q, %q", name, from, to, got, jobs, r.outline("7"))
				}
			}
		}
	}
}

func TestAResizeThatChangedNothingKeepsTheSplit(t *testing.T) {
	r, job := newRig(t), job61(minute(0))
	later := job
	later.Submitted, later.Started = minute(20), minute(20)
	r.poll(minute(1), job)
	r.poll(minute(61), ended(job, minute(60)))
	r.imports(minute(62), accounted(job, "RESIZING", minute(20)), accounted(later, "COMPLETED", minute(60)))
	r.equal(byName{"junogpu001": {24, 4}, "junogpu002": {2, 4}}, r.hours(facts.ByNode))
}

func TestARunningJobCountsUntilAccountingWasRead(t *testing.T) {
	r := newRig(t)
	job, lost := running(1, "alice", minute(0), share("a1", 2, 0)), running(2, "bob", noon.Add(-2*day), share("a1", 1, 0))
	r.poll(minute(1), job)
	r.imports(minute(60), accounted(job, "RUNNING", time.Time{}), accounted(lost, "RUNNING", time.Time{}))
	r.equal(byName{"alice": {2, 0}, "bob": {8, 0}}, r.hours(facts.ByUser)) // bob's had a limit of 8 hours
	r.equal([]string{"2 "}, r.listed(facts.EndedQuery{Period: slurmstate.Last(3 * day)}, minute(60)))
	r.poll(minute(90), job)
	r.imports(minute(91), accounted(job, "RUNNING", time.Time{}))
	r.poll(minute(120), job)
	r.equal([2]float64{4, 0}, r.hours(facts.ByUser)["alice"])
}

func TestAJobIsJudgedByItsLastRun(t *testing.T) {
	r := newRig(t)
	run := func(number uint32, start time.Time, state slurmstate.JobState) slurmstate.Job {
		return accounted(running(number, "bob", start, share("a1", 1, 0)), state, start.Add(time.Hour))
	}
	waits := slurmstate.Job{ID: slurmstate.JobID{Number: 2}, Number: 2, User: "bob", State: slurmstate.JobPending, Submitted: minute(-60)}
	r.imports(noon, run(1, noon.Add(-day-2*time.Hour), "NODE_FAIL"), run(1, noon.Add(-11*time.Hour), "COMPLETED"), run(2, minute(-120), "NODE_FAIL"), waits,
		run(3, noon.Add(-2*day), "FAILED"), run(3, minute(-200), "COMPLETED"), run(4, minute(-300), "NODE_FAIL"))
	failures := facts.EndedQuery{Period: slurmstate.Last(3 * day), States: slurmstate.FailedStates()}
	r.equal([]string{"4 NODE_FAIL", "3 FAILED"}, r.listed(failures, noon))
	r.equal([]int{2, 1}, []int{len(r.runs("1")), len(r.runs("3"))})
	failures.Period = slurmstate.Between(noon.Add(-3*day), minute(-240))
	r.equal([]string{"3 FAILED"}, r.listed(failures, noon))
	failures.Overlapping = true
	r.equal([]string{"4 NODE_FAIL", "3 FAILED"}, r.listed(failures, noon))
}

func TestOnlyWhatWasReadForEveryoneCountsAsObserved(t *testing.T) {
	r := newRig(t)
	gaps := func(login string) (facts.UsageGaps, time.Time) {
		usage, err := r.Usage(t.Context(), []string{"lab"}, facts.UsageQuery{Period: slurmstate.Last(day), By: facts.ByUser, Login: login}, noon)
		r.must(err)
		found, err := r.Ended(t.Context(), "lab", facts.EndedQuery{Period: slurmstate.Last(day), Login: login}, noon)
		r.must(err)
		return usage.Gaps[0], found.Since
	}
	want := func(login string, observed, own bool, missed time.Duration) {
		t.Helper()
		if got, since := gaps(login); got.Observed != observed || got.OwnJobsOnly != own || got.UnobservedSeconds != int64(missed.Seconds()) || since.IsZero() != (missed > 0) {
			t.Errorf("for %q: %+v since %v", login, got, since)
		}
	}
	down := &madeUpAccounting{failure: errors.New("slurmdbd is down")}
	if err := r.importFrom(down, noon); err == nil || len(down.asked) != mostFailures {
		t.Errorf("%d reads gave %v", len(down.asked), err)
	}
	want("", false, false, day)
	r.must(r.importFrom(&madeUpAccounting{scope: slurmstate.PastScope{OnlyOf: "bot"}}, noon))
	want("", true, true, day)
	want("alice", true, true, day)
	want("bot", true, false, 0)
	windows, err := Import{Store: r.store, Cluster: "lab", Accounting: &madeUpAccounting{}}.Plan(t.Context(), noon.Add(-day), noon, noon)
	r.must(err)
	r.equal(2, len(windows))
	// Only the oldest of the days, which comes last, shows that nothing is hidden.
	r.must(r.importFrom(&madeUpAccounting{scope: slurmstate.PastScope{OnlyOf: "bot", PrivacyUntold: true}, showsOthersBefore: noon.Add(-2 * day)}, noon))
	want("alice", true, false, 0)
}

func TestTheDaemonCatchesUpOnlyFromWhenItFirstRan(t *testing.T) {
	r, a := newRig(t), &madeUpAccounting{}
	var follower CatchUp
	pass := func(now time.Time) (from, to time.Time) {
		a.asked = nil
		r.must(follower.Pass(t.Context(), Import{Store: r.store, Cluster: "lab", Accounting: a}, now))
		return a.asked[len(a.asked)-1].From, a.asked[0].To
	}
	r.poll(noon)
	for _, c := range [][2]int{{0, 10}, {0, 20}, {10, 30}} { // each stretch is read twice
		from, to := pass(minute(c[1]))
		r.equal([]time.Time{minute(c[0]), minute(c[1])}, []time.Time{from, to})
	}
	from, _ := pass(noon.Add(400 * day))
	r.equal(noon.Add(370*day), from)
}

func TestWaitsComeInTheOrderOfEligibility(t *testing.T) {
	r := newRig(t)
	early, late := running(1, "alice", minute(9), share("a1", 1, 0)), running(2, "bob", minute(5), share("a1", 1, 0))
	early.Eligible, late.Eligible = minute(1), minute(4)
	dropped := slurmstate.Job{ID: slurmstate.JobID{Number: 3}, Number: 3, User: "bob", State: slurmstate.JobCancelled, Tasks: slurmstate.RangesOf([]int{1, 2, 3}),
		Submitted: minute(2), Eligible: minute(2), Started: minute(8), Ends: minute(8)}
	r.poll(minute(10), ended(late, minute(7)), early, dropped)
	r.imports(minute(11), dropped)
	var got []string
	r.must(r.Waits(t.Context(), "lab", minute(0), func(j *slurmstate.Job) {
		got = append(got, j.Label()+j.Eligible.UTC().Format(" 15:04")+j.Started.UTC().Format(" 15:04")+j.Ends.UTC().Format(" 15:04"))
	}))
	r.equal([]string{"1 12:01 12:09 00:00", "3_[1-3] 12:02 00:00 12:08", "2 12:04 12:05 12:07"}, got)
	r.equal([]int{1, 0, 2}, []int{len(r.runs("3_2")), len(r.runs("3_4")), len(r.rows(ExportOptions{}))})
}

func TestUsageIsPickedAndGroupedWithinAnyBounds(t *testing.T) {
	r, random := newMemoryRig(t), rand.New(rand.NewPCG(5, 6))
	pick := func(names ...string) string { return names[random.IntN(len(names))] }
	var runs []slurmstate.Job
	for number := range uint32(60) {
		start := noon.Add(-3 * day).Add(time.Duration(random.IntN(2*86400)) * time.Second)
		run := accounted(running(number+1, pick("alice", "bob"), start, share("a1", 1+random.IntN(8), 0)), "COMPLETED", start.Add(time.Duration(random.IntN(86400))*time.Second))
		run.Account, run.QOS, run.Partition = pick("physics", "astro", "biology"), pick("normal", "high"), pick("cpu", "gpu")
		runs = append(runs, run)
	}
	r.imports(noon, runs...)
	for range 60 {
		from := noon.Add(-4 * day).Add(time.Duration(random.IntN(150)) * 30 * time.Minute)
		to := earliest(noon, from.Add(time.Duration(random.IntN(150))*30*time.Minute))
		asked := facts.UsageQuery{Period: slurmstate.Between(from, to), By: facts.Grouping(pick("user", "account", "qos", "partition", "node")),
			Login: pick("", "bob"), Accounts: []string{"physics", "astro"}[:random.IntN(3)]}
		want, got := map[string]float64{}, map[string]float64{}
		for _, run := range runs {
			name := map[facts.Grouping]string{"user": run.User, "account": run.Account, "qos": run.QOS, "partition": run.Partition, "node": facts.NodeNotSeen}[asked.By]
			ran := earliest(run.Ends, to).Sub(latest(run.Started, from))
			if ran > 0 && (asked.Login == "" || run.User == "bob") && (len(asked.Accounts) == 0 || slices.Contains(asked.Accounts, run.Account)) {
				want[name] += ran.Seconds() * float64(run.Size.CPUs)
			}
		}
		usage, err := r.Usage(t.Context(), []string{"lab"}, asked, noon)
		r.must(err)
		for _, row := range usage.Rows {
			got[row.Name] = math.Round(row.CPUHours * 3600)
		}
		r.equal(want, got)
	}
}
