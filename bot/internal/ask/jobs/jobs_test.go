package jobs_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/mattn/go-runewidth"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

func TestJobSaysHowItEnded(t *testing.T) {
	scene.Lab(t).Says("job 73", "failed with exit code 3")
	scene.Lab(t).Prints("job 73", "jobs.exit_code", "3")
	scene.Lab(t).Prints("job 61", "jobs.exit_code", "null")
	for _, c := range []struct {
		state slurmstate.JobState
		exit  slurmstate.Exit
		want  string
	}{
		{"FAILED", slurmstate.Exit{Signal: 11}, "signal 11 (SIGSEGV"},
		{"FAILED", slurmstate.Exit{Code: 137}, "exit code 137 (usually SIGKILL"},
		{"FAILED", slurmstate.Exit{Code: 127}, "not found"},
		{"OUT_OF_MEMORY", slurmstate.Exit{Signal: 125}, "larger --mem"},
		{"TIMEOUT", slurmstate.Exit{Signal: 15}, "time limit"},
		{"CANCELLED", slurmstate.Exit{Signal: 15}, "was cancelled"},
		{"", slurmstate.Exit{}, "last seen running"},
		{"NEW_STATE", slurmstate.Exit{}, "is new state"},
	} {
		scene.Lab(t).WithJob(73, func(j *slurmstate.Job) { j.State, j.Exit = c.state, slurmstate.Some(c.exit) }).Says("job 73", c.want)
	}
}

func TestJobTimesAreNotMadeUp(t *testing.T) {
	s := scene.Lab(t)
	cancelled := s.WithJob(70, func(j *slurmstate.Job) { j.State, j.Started, j.Ends = slurmstate.JobCancelled, s.Now(), s.Now() })
	cancelled.Says("job 70", "without having run", "NOT hold")
	cancelled.Prints("job 70", "jobs.started", "null")
	s.Prints("job 79", "jobs.started", "null")

	endless := s.WithJob(62, func(j *slurmstate.Job) { j.TimeLimit.Value, j.Ends = slurmstate.Unlimited, s.Now().AddDate(1, 0, 0) })
	endless.Says("job 62", "no time limit", "NOT ends by")
	endless.Prints("job 62", "jobs.ends_by", "null")

	resumed := s.WithJob(62, func(j *slurmstate.Job) {
		j.Started, j.RanBefore, j.SuspendedAt = s.Now().Add(-5*time.Hour), time.Hour, s.Now().Add(-time.Hour)
	})
	resumed.Says("job 62", "2h of 1d")
}

func TestAnArrayIsCountedByState(t *testing.T) {
	s := scene.Lab(t)
	s.Prints("job 76", "counts", `{"PENDING":8,"RUNNING":2}`)
	s.Edited(func(c *slurmstate.Contents) {
		for _, j := range c.Queue.Find(slurmstate.JobID{Number: 76}) {
			if j.State.Active() {
				j.State, j.Exit = slurmstate.JobFailed, slurmstate.Some(slurmstate.Exit{Code: 2})
			}
		}
	}).Says("job 76", "8 waiting, 2 failed", "tasks 0-1 failed with exit code 2")
}

func TestJobLists(t *testing.T) {
	s := scene.Lab(t)
	s.Expect("my jobs", question.Refused, "i am LOGIN")
	s.Expect("queue nowhere", question.NotFound, "I know no partition nowhere")
	s.Prints("pending", "jobs.id", "69 71 72 76_[2-9] 79 70")
	s.Prints("pending", "waiting", "13")
	s.Prints("queue short", "jobs.id", "72")
	s.Prints("jobs dave", "jobs", "[]")
	s.Login = "carol"
	s.Prints("my jobs", "jobs.id", "64 67 79 70")
	s.Prints("my running jobs", "jobs.id", "64 67")
	s.WithJob(79, func(j *slurmstate.Job) { j.Partition = "cpu,short" }).Prints("queue short", "jobs.id", "72 79")
}

func TestTopAddsUp(t *testing.T) {
	s := scene.Lab(t)
	// alice has jobs 61, 65, 68 and 74+1; bob has 66; carol has only shards.
	s.Prints("who has the gpus", "rows.name", "alice bob carol")
	s.Prints("who has the gpus", "rows.gpus", "12 1 0")
	s.Prints("who has the gpus", "rows.waiting_gpus", "0 2 2")
	s.Prints("top cpus", "rows.name", "bob alice carol")
	s.Says("who has the a100", "1 of the 1", "parts of GPUs")
	s.Says("who has the v100", "9 of the 9", "NOT parts of GPUs")
	s.WithJob(66, func(j *slurmstate.Job) { j.Account = "physics" }).Prints("top accounts", "rows.gpus", "12 1")
}

func TestHiddenJobsAreNotCalledNone(t *testing.T) {
	s := scene.Lab(t)
	s.Private, s.Login = true, "carol"
	for _, words := range []string{"jobs bob", "jobs nobody", "nodes user bob", "problems user bob"} {
		s.Expect(words, question.Refused, "hidden", "NOT no jobs")
	}
	s.Says("my jobs", "You have 4 jobs", "NOT hidden")
	s.Says("queue gpu", "8 jobs", "hidden", "6 of these")
	s.Says("jobs account physics", "I can see no jobs", "hidden")
	s.Says("top", "(others)", "carol")
	s.Says("node c-0-03", "(hidden)  12 CPUs")
	s.Says("why 79", "another user's job holds")
	s.Prints("node c-0-03", "nodes.jobs.user", "null null")
	for _, words := range []string{"queue", "top", "top accounts", "nodes with names in full", "node m-4-06", "why 79"} {
		s.Says(words, "NOT alice", "NOT bob", "NOT cfd", "NOT ()")
	}
	s.Login = ""
	s.Expect("my jobs", question.Refused, "in private")

	unread := scene.Lab(t).Edited(func(c *slurmstate.Contents) { c.Queue.QueueContents = slurmstate.QueueContents{} })
	for _, words := range []string{"jobs bob", "top", "nodes user bob", "nodes job 61"} {
		unread.Expect(words, question.Unreadable, "not been read")
	}
	unread.Says("node c-0-03", "not been read")
	unread.Prints("node c-0-03", "nodes.jobs", "null")
}

func TestProcessesAreWorded(t *testing.T) {
	s := scene.Lab(t)
	down := facts.NodeProcesses{Node: "junogpu002", Failure: errors.New("ssh timed out")}
	nodes := []facts.NodeProcesses{{Node: "junogpu001", Processes: []slurmstate.Process{
		{PID: 10, Program: "bash", State: "S", Threads: 1, Memory: 4},
		{PID: 11, Program: "python", State: "Dl", Threads: 8, CPUPercent: 250, Memory: 2044},
	}}, down}
	s.Gather = func(f *facts.Facts) { f.Clusters[0].Processes = nodes }
	s.Says("processes 61", "2 processes on 1 node", "9 threads, 2.5 CPUs", "2G in RAM", "network: python", "junogpu002: ssh timed out")
	s.Prints("processes 61", "processes.pid", "11 10")
	nodes = nodes[1:]
	s.Expect("processes 61", question.Unreadable, "ssh timed out")
	nodes = nil
	s.Says("processes 79", "is not running")
}

// questionsAtScale are about a job on 500 nodes (1), a job that waits for 2,500 (50000), and whole lists.
func questionsAtScale() []string {
	return []string{
		"where is job 20000", "where is job 1", "node gh0002", "node c[0001-3000]", "job 1", "why 50000", "why 44000",
		"jobs", "jobs bob", "pending", "nodes", "nodes user bob", "nodes with gpus", "problems", "top",
	}
}

func largeScene(t testing.TB) scene.Scene {
	return wideScene(t, 5000, 50000).WithJob(44000, func(j *slurmstate.Job) { j.Reason = "Resources" })
}

func TestRepliesStayShortOnALargeCluster(t *testing.T) {
	s := largeScene(t)
	for _, words := range questionsAtScale() {
		reply := s.Ask(words).Reply
		text := s.Text(reply)
		if lines := strings.Count(text, "\n") + 1; lines > 13 || len(text) > 900 || reply.More && !strings.Contains(text, " more ") {
			t.Errorf("%s:\n%s", words, text)
		}
		for _, block := range reply.Blocks {
			if block.Table == nil {
				continue
			}
			for _, line := range block.Table.Lines(chat.Clock{}) {
				if runewidth.StringWidth(line) > 40 {
					t.Errorf("%s: too wide for a phone: %s", words, line)
				}
			}
		}
	}
}

func TestEveryLabJobIsDescribedOnEveryRelease(t *testing.T) {
	for _, release := range []string{"20.11", "22.05", "24.11", "26.05"} {
		s := scene.Scene{TB: t, Snapshot: fixture.Lab(t, release)}
		for _, job := range s.Snapshot.Queue.Jobs {
			for _, words := range []string{"where is job ", "job ", "why "} {
				s.Says(words+job.ID.String(), "NOT %!", "NOT MISSING", "NOT Slurm says", "NOT 0001")
			}
		}
	}
}

func BenchmarkJobsAndNodes(b *testing.B) {
	s := largeScene(b)
	s.Snapshot.Availability("") // worked out once for each snapshot
	for _, words := range questionsAtScale() {
		request, given := s.Prepare(words)
		b.Run(words, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				question.Ask(request.Request.(question.Query), given, 0)
			}
		})
	}
}

func TestASuspendedJobIsNotCountedAsRunning(t *testing.T) {
	s := scene.Lab(t).WithJob(62, func(job *slurmstate.Job) { job.State = slurmstate.JobSuspended })
	s.Expect("jobs user bob in cpu", question.Answered, "running, 1 suspended")
	s.Expect("running", question.Answered, "11 running jobs", "NOT suspended")
	s.Expect("status", question.Answered, "11 running")
}

func TestTheLineToPasteQuotesWhatIsNotJudged(t *testing.T) {
	scene.Lab(t).Expect(`fit -c 2 -C "bigmem|nvlink"`, question.Answered, `--cpus-per-task=2 '--constraint=bigmem|nvlink'`)
}

func TestAListThatLacksARecordIsNotComplete(t *testing.T) {
	s := scene.Lab(t)
	s.Prints("pending", "complete", "true")
	s = s.Edited(func(c *slurmstate.Contents) {
		c.Queue.Skipped = []slurmstate.Skip{{Kind: slurmstate.SkippedJob, Name: "80", Why: "it has no UserId"}}
	})
	s.Prints("pending", "complete", "false")
	s.Says("jobs dave", "I can see no jobs of dave", "Left out as unreadable")
	s.Prints("why 79", "waits.place_in_queue", "null")
}

func TestRunningJobsByTheirEnd(t *testing.T) {
	// The time limits of the standard workload: 1h for the array, 2h for 65 and 74, 6h for 68 and 8h for 61.
	scene.Lab(t).Prints("jobs user alice by end", "jobs.id", "65 74+0 74+1 68 61")
}
