package jobs_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

// The jobs here are made up, after what Slurm 24.11 recorded of such ends.

type (
	report = slurmstate.Report
	step   = slurmstate.Step
	exit   = slurmstate.Exit
)

const endedLog = "/home/alice/slurm-900.out"

// endedJob ran for ten minutes of its hour, on 8 CPUs and 16G.
func endedJob(s scene.Scene, state slurmstate.JobState, how exit, told report) slurmstate.Job {
	end := s.Now().Add(-time.Hour)
	told.Logs.Out = endedLog
	return slurmstate.Job{
		ID: slurmstate.JobID{Number: 900}, Number: 900, Name: "train", User: "alice", Account: "physics", Partition: "gpu", State: state,
		Exit: slurmstate.Some(how), Submitted: end.Add(-time.Hour), Started: end.Add(-10 * time.Minute), Ends: end, NodeList: "hop01",
		TimeLimit: slurmstate.Some(time.Hour), Size: slurmstate.JobSize{Nodes: 1, CPUs: 8, Memory: slurmstate.Some[slurmstate.MiB](16384)}, Report: &told,
	}
}

func usedUp(cpu time.Duration, memory slurmstate.MiB) report {
	return report{CPUTime: slurmstate.Some(cpu), PeakMemory: slurmstate.Some(memory)}
}

// remembering has accounting and history hold the jobs, since a week ago.
func remembering(s scene.Scene, jobs ...slurmstate.Job) scene.Scene {
	s.Gather = func(given *facts.Facts) {
		given.Clusters[0].Lookup.Jobs = jobs
		given.Clusters[0].Ended = &facts.Ended{Jobs: jobs, Since: s.Now().AddDate(0, 0, -7)}
	}
	return s
}

func TestAnEndedJobSaysWhyAndWhatToChange(t *testing.T) {
	s := scene.Lab(t).As("alice")
	forMemory := func(id string) report {
		return report{PeakMemory: slurmstate.Some[slurmstate.MiB](49000), StepKilled: true,
			BadStep: slurmstate.Some(step{ID: id, Name: id, State: slurmstate.JobCancelled, KilledForMemory: true})}
	}
	cancelled := func(by slurmstate.Canceller) report {
		return report{CancelledBy: slurmstate.Some(by), BadStep: slurmstate.Some(step{ID: "0", State: slurmstate.JobCancelled, Exit: exit{Signal: 15}})}
	}
	badStep := report{BadStep: slurmstate.Some(step{ID: "1", Name: "python", State: slurmstate.JobFailed, Exit: exit{Code: 1}})}
	for _, c := range []struct {
		state slurmstate.JobState
		exit  exit
		told  report
		want  string
	}{
		{slurmstate.JobOutOfMemory, exit{Signal: 125}, report{}, "ran out of memory|larger --mem|NOT 125|NOT used it all"},
		{slurmstate.JobFailed, exit{Signal: 9}, forMemory("batch"), "ran out of memory|It had 16G and used it all|100% of its 16G|NOT signal|NOT step"},
		{slurmstate.JobCompleted, exit{}, forMemory("0"), "finished, but its step 0 ran out of memory|larger --mem|NOT success"},
		{slurmstate.JobCompleted, exit{}, badStep, "its step 1 (python) failed with exit code 1|set -e|NOT success"},
		{slurmstate.JobCompleted, exit{}, report{DerivedExit: slurmstate.Some(exit{Signal: 9})}, "one of its steps failed on signal 9|NOT success"},
		{slurmstate.JobFailed, exit{Code: 1}, badStep, "failed with exit code 1\nIts step 1 (python) failed"},
		{slurmstate.JobFailed, exit{Code: 137}, usedUp(time.Minute, 16300), "likely killed for memory"},
		{slurmstate.JobFailed, exit{Signal: 9}, usedUp(time.Minute, 300), "SIGKILL|NOT --mem"},
		{slurmstate.JobTimeout, exit{}, usedUp(time.Minute, 300), "time limit|longer --time|NOT --mem|NOT exit code"},
		{slurmstate.JobNodeFail, exit{Code: 1}, report{FailedNode: "hop03"}, "when node hop03 failed|submit it again|NOT %|NOT exit code"},
		{slurmstate.JobCancelled, exit{}, cancelled(slurmstate.Canceller{UID: 1001, Owner: true}), "cancelled by its owner|NOT step"},
		{slurmstate.JobCancelled, exit{}, cancelled(slurmstate.Canceller{Login: "root"}), "cancelled by root (an admin"},
		{slurmstate.JobCancelled, exit{}, cancelled(slurmstate.Canceller{UID: 1002, Login: "bob"}), "cancelled by bob"},
		{slurmstate.JobCancelled, exit{}, cancelled(slurmstate.Canceller{UID: 1002}), "someone else (uid 1002)"},
		{slurmstate.JobFailed, exit{Code: 127}, report{}, "command not found|spelling"},
		{slurmstate.JobFailed, exit{Code: 126}, report{}, "chmod +x"},
		{slurmstate.JobFailed, exit{Signal: 11}, report{}, "segmentation fault|Log: " + endedLog},
		{slurmstate.JobFailed, exit{Signal: 53}, report{}, "It left no log|folder|NOT Log:"},
	} {
		job := endedJob(s, c.state, c.exit, c.told)
		job.Reason = "BeginTime" // why it last waited, and not why it ended
		for _, words := range []string{"job 900", "why 900"} {
			remembering(s, job).Says(words, append(strings.Split(c.want, "|"), "NOT BeginTime", "NOT start time")...)
		}
	}
}

func TestEfficiencyAndAdvice(t *testing.T) {
	s := scene.Lab(t).As("alice")
	with := func(edit func(*slurmstate.Job)) scene.Scene {
		job := endedJob(s, slurmstate.JobCompleted, exit{}, usedUp(20*time.Minute, 2048)) // of 80 minutes and 16G
		edit(&job)
		return remembering(s, job)
	}
	plain := with(func(*slurmstate.Job) {})
	plain.Prints("job 900", "jobs.efficiency.cpu", "0.25")
	plain.Prints("my finished jobs account physics", "jobs.efficiency.memory", "0.125")
	plain.Says("job 900", "finished successfully", "It used 25% of its 8 CPUs and 12% of its 16G RAM.", ": 3 CPUs, --mem=3G.")
	for _, words := range []string{"job 900 efficiency", "seff 900", "efficiency 900", "job 900 cpu efficiency"} {
		plain.Says(words, "alice) used 25% of its 8 CPUs", "NOT It used")
	}
	with(func(j *slurmstate.Job) { j.TimeLimit.Value = 24 * time.Hour }).Says("job 900", "--time=0:30:00")
	with(func(j *slurmstate.Job) { j.Report.StepsOverlap = true }).Says("job 900", "at least 12% of its 16G", "side by side", "3 CPUs", "NOT --mem")
	with(func(j *slurmstate.Job) { j.Report.StepKilled = true }).Says("job 900", "at least 25%", "--mem=3G", "NOT 3 CPUs")
	with(func(j *slurmstate.Job) { j.Size.Nodes, j.NodeList = 2, "hop[01-02]" }).Says("job 900", "--mem=3G", "NOT 3 CPUs")
	for _, edit := range []func(*slurmstate.Job){
		func(j *slurmstate.Job) { j.Started, j.Report.CPUTime.Value = j.Ends.Add(-59*time.Second), time.Second },
		func(j *slurmstate.Job) { j.State = slurmstate.JobCancelled },
		func(j *slurmstate.Job) { j.Restarts = 1 },
		func(j *slurmstate.Job) { *j.Report = usedUp(70*time.Minute, 12000) },
	} {
		with(edit).Says("job 900", "It used", "NOT may do")
	}
	with(func(j *slurmstate.Job) { *j.Report = usedUp(90*time.Minute, 49000) }).Prints("job 900", "jobs.efficiency", `{"cpu":1,"memory":1}`)
	unmeasured := with(func(j *slurmstate.Job) { j.Report = nil })
	unmeasured.Prints("job 900", "jobs.efficiency", `{"cpu":null,"memory":null}`)
	unmeasured.Says("seff 900", "no known efficiency", "NOT %")
	s.Says("seff 61", "no efficiency until it ends")
}

func endedArray(s scene.Scene, count int, edit func(index int, task *slurmstate.Job)) scene.Scene {
	tasks := make([]slurmstate.Job, count)
	for i := range tasks {
		tasks[i] = endedJob(s, slurmstate.JobCompleted, exit{}, usedUp(40*time.Minute, 4096))
		tasks[i].ID = slurmstate.JobID{Number: 900, Index: uint32(i), Form: slurmstate.ArrayTask}
		edit(i, &tasks[i])
	}
	return remembering(s, tasks...)
}

func TestAnArrayGetsOneSummary(t *testing.T) {
	s := endedArray(scene.Lab(t).As("alice"), 10, func(i int, task *slurmstate.Job) {
		switch i {
		case 1, 2, 3:
			task.State, task.Exit.Value.Code = slurmstate.JobFailed, 2
		case 5:
			task.State, task.Started = slurmstate.JobTimeout, task.Ends.Add(-time.Hour)
		case 6:
			task.Report.PeakMemory.Value = 15360
		case 7:
			task.Report.DerivedExit = slurmstate.Some(exit{Code: 1})
		case 8:
			task.State = slurmstate.JobCancelled
		case 9:
			task.Started = task.Ends.Add(-5 * time.Second)
		}
	})
	s.Says("job 900", "4 completed, 3 failed, 1 cancelled, 1 timed out, 1 with a failed step", "tasks 1-3 failed with exit code 2",
		"ran for 5s to 1h, and used 4G to 15G RAM", "task 5 took over twice the usual 10m", "task 9 finished in under a tenth", "task 6 used over twice",
		"a longer --time, and --array=1-3,5\n", "Log of 900_1: ", "NOT may do")
	s.Says("my failed jobs account physics", "4 failed jobs", "900_[1-3] · train · each of 3 failed with exit code 2", "900_5 ")
	s.Prints("my failed jobs account physics", "jobs.id", "900_1 900_2 900_3 900_5")
	s.Prints("job 900", "arrays.rerun", "--array=1-3,5")
	endedArray(s, 5, func(i int, task *slurmstate.Job) { task.Report.PeakMemory.Value += slurmstate.MiB(100 * i) }).
		Says("job 900", "5 completed", "--mem=7G", "NOT --array", "NOT Standing out")
}

func TestALongListOfFailedTasksIsNeverCut(t *testing.T) {
	failing := func(fails func(int) bool) scene.Scene {
		return endedArray(scene.Lab(t), 3000, func(i int, task *slurmstate.Job) {
			if fails(i) {
				task.State = slurmstate.JobFailed
			}
		})
	}
	failing(func(i int) bool { return i%2 == 1 }).Says("job 900", "--array=1-2999:2\n")
	scattered := func(i int) bool { return i*i%7 == 1 || i%11 == 0 }
	reply := failing(scattered).Ask("job 900").Reply
	if len(reply.Files) != 1 {
		t.Fatalf("no file with:\n%s", scene.Lab(t).Text(reply))
	}
	listed, err := slurmstate.ParseRanges(strings.TrimSpace(strings.TrimPrefix(string(reply.Files[0].Data), "--array=")))
	for i := range 3000 {
		if err != nil || listed.Contains(i) != scattered(i) {
			t.Fatalf("task %d is wrong in %s (%v)", i, reply.Files[0].Data, err)
		}
	}
}

func TestListsKeepToTheirPeriod(t *testing.T) {
	s := scene.Lab(t).As("alice")
	year, month, day := s.Now().Date()
	today := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	var jobs []slurmstate.Job
	for i, hours := range [][2]time.Duration{{-30, -25}, {-30, -24}, {-3, -2}, {-1, 0}} {
		job := endedJob(s, slurmstate.JobFailed, exit{Code: 1}, report{})
		job.Number += uint32(i)
		job.ID.Number, job.Started, job.Ends = job.Number, today.Add(hours[0]*time.Hour), today.Add(hours[1]*time.Hour)
		jobs = append(jobs, job)
	}
	jobs[2].State, jobs[2].Report.DerivedExit = slurmstate.JobCompleted, slurmstate.Some(exit{Code: 1})
	slices.Reverse(jobs)
	s = remembering(s, jobs...).WithJob(61, func(job *slurmstate.Job) { job.Started = today.Add(-time.Minute) })
	yesterday := today.AddDate(0, 0, -1).Format("on Mon 2 Jan 2006")

	s.Prints("my failed jobs yesterday", "jobs.id", "901")
	s.Prints("jobs alice yesterday", "jobs.id", "61 903 902 901")
	s.Prints("jobs except bob yesterday", "jobs.id", "61 903 902 901")
	s.Says("jobs alice yesterday", "alice had 4 jobs "+yesterday+": 2 failed, 1 running, 1 with a failed step", "finished, but a step failed", "NOT success")
	s.Says("my failed jobs last year", "I can see no failed jobs of yours from 1 Jan to 31 Dec", "My records of ended jobs begin")
	s.Says("my jobs today", "Not listed: 1 waiting job.")
	s.Says("queue today", "13 waiting")
	s.Expect("my failed jobs tomorrow", question.NotUnderstood, "has not begun")
	s.Hidden = facts.HiddenPastJobs
	s.As("bob").Says("failed jobs alice yesterday", "I can see no failed jobs", "only to their proven owner", "NOT 901")
}
