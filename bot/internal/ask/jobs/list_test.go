package jobs_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

func as(t *testing.T, login string) scene.Scene {
	s := scene.Lab(t)
	s.Login = login
	return s
}

// recording gives the scene a made-up history that began so long ago, in which bob's jobs 1, 2 and so on ended an hour apart.
func recording(s scene.Scene, since time.Duration, states ...slurmstate.JobState) scene.Scene {
	ended := &facts.Ended{Since: s.Now().Add(-since)}
	for i, state := range states {
		n := uint32(i + 1)
		ended.Jobs = append(ended.Jobs, slurmstate.Job{
			ID: slurmstate.JobID{Number: n}, Number: n, User: "bob", Name: fmt.Sprint("llama-ft-lr3e-4-seed", n), Partition: "gpu",
			State: state, Ends: s.Now().Add(-time.Duration(n) * time.Hour),
		})
	}
	s.Gather = func(f *facts.Facts) { f.Clusters[0].Ended = ended }
	return s
}

func TestMyJobsPutsFirstWhatNeedsAction(t *testing.T) {
	s := as(t, "bob")
	s = s.WithJob(66, func(j *slurmstate.Job) { j.Ends = s.Now().Add(20 * time.Minute) })
	s = recording(s, 24*time.Hour, "TIMEOUT", "COMPLETED", "OUT_OF_MEMORY", "FAILED", "NODE_FAIL", "")
	s.Says("my jobs", "4 jobs failed, 1 can never start, 1 is near its time limit. You have 15 jobs", "seed1 · was stopped at its time limit, 1h ago",
		"seed3 · ran out of memory", "only 20m left", "why 72", "in the last 24h", "how 1 other job ended", "[All that failed: my failed jobs]")
	var order []string
	for _, line := range strings.Split(s.Text(s.Ask("my jobs").Reply), "\n")[1:6] {
		order = append(order, strings.Fields(line)[0])
	}
	if got := strings.Join(order, " "); got != "1 3 4 72 66" {
		t.Errorf("the rows begin with %s", got)
	}
	s.Prints("my jobs", "jobs.id", "62 63 66 76_0 76_1 69 72 76_[2-9]")
	s.Prints("my jobs", "jobs.attention", "null null ends_soon null null null never_starts null")
	s.Prints("my jobs", "failed.id", "1 3 4 5")
	s.Prints("my failed jobs", "jobs.id", "1 3 4 5")
	s.Prints("my failed jobs 3h", "jobs.id", "1 3")
	s.Prints("my finished jobs", "ended", "6")
	s.Says("my failed jobs in cpu", "You have no failed jobs in partition cpu in the last 24h")
}

func TestAChainBehindAJobThatCannotStartIsStuckToo(t *testing.T) {
	s := as(t, "bob").WithJob(69, func(j *slurmstate.Job) { j.Dependency = "afterok:72(unfulfilled)" })
	s.Says("my jobs", "2 jobs can never start", "stuck behind 72", "why 72")
	s.Says("why 69", "Job 72, on which it depends, needs attention first")
	s.WithJob(69, func(j *slurmstate.Job) { j.Dependency = "afterok:73(unfulfilled)" }).Says("why 69", "cannot start: it needed job 73")
}

func TestEndedJobsSayHowFarBackTheyGo(t *testing.T) {
	s := as(t, "bob")
	s.Says("my failed jobs", "I can see no failed jobs of yours", "only a few minutes", "NOT 24h")
	recording(s, 2*time.Hour, "FAILED").Says("my failed jobs 7d", "1 failed job since 11:04", "records of ended jobs begin at 11:04")
	s.Says("failed jobs user carol", "carol has 1 failed job", "exit code 3")

	failure := *s.Snapshot.Queue.Find(slurmstate.JobID{Number: 73})[0]
	failure.Size.GPUs = []slurmstate.GPUCount{{Type: "t4", Count: 1}}
	s.Gather = func(f *facts.Facts) { f.Clusters[0].Ended = &facts.Ended{Jobs: []slurmstate.Job{failure}} }
	s.Prints("failed jobs", "jobs.id", "73")
	s.Prints("failed jobs type t4", "jobs.id", "73")
}

func TestListsAreNarrowedAndSaySo(t *testing.T) {
	s := as(t, "alice")
	for words, want := range map[string][2]string{
		"held jobs user carol":               {"70", "carol has 1 held job"},
		"my jobs type a100":                  {"65", "with a100 GPUs"},
		"jobs type v100 user alice in gpu":   {"61 74+1", "alice has 2 jobs with v100 GPUs in partition gpu"},
		"pending jobs with gpus":             {"69 72 70", "3 waiting jobs with GPUs"},
		"running jobs with gpus user carol":  {"64", "parts of GPUs for 1 job"},
		"jobs named cfd-a":                   {"62", "named cfd-a"},
		`my jobs named "données 日本語"`:        {"68", "named données"},
		"jobs named held":                    {"70", "named held"},
		"jobs after-61":                      {"69", "named after-61"},
		"pending jobs except bob":            {"71 79 70", "except user bob"},
		"pending jobs except mine, carol":    {"69 72 76_[2-9]", "except yours and user carol"},
		"pending jobs except short user bob": {"69 76_[2-9]", "bob has 9 waiting jobs (except partition short)"},
		"my running jobs":                    {"61 65 68 74+0 74+1", "12 GPUs and 44 CPUs in use"},
	} {
		s.Prints(words, "jobs.id", want[0])
		if headline, _, _ := strings.Cut(s.Text(s.Ask(words).Reply), "\n"); !strings.Contains(headline, want[1]) {
			t.Errorf("%s: want %q in %q", words, want[1], headline)
		}
	}
	s.Says("jobs except bob page 2", "rows 9 to 10")
	s.Says("jobs except bobb", "no job of a user named bobb to leave out")
	s.Says("pending jobs type v100", "no waiting jobs with v100 GPUs", "3 jobs with GPUs of no named type")
	s.Says("pending", "1 waits for room", "1 held, 1 can never start")
	s.WithJob(79, func(j *slurmstate.Job) { j.Reason = "QOSMaxGRESPerUser" }).Says("pending", "QOS limit")
}

func TestAStrangeLoginIsNotSaidToHaveNoJobs(t *testing.T) {
	s := as(t, "alice")
	s.Expect("jobs bobb", question.NotUnderstood, "Did you mean bob?")
	asked := s.Ask("pending jobs user bobb with gpus except short").Reply
	s.Prints(asked.Buttons[0].Command, "jobs.id", "69")
	s.Says("jobs dave", "No job of a user named dave is in the queue")
	s.Private = true
	s.Says("jobs both-types", "named both-types", "65")
	for _, words := range []string{"jobs bobb", "jobs cfd-a", "jobs except bob"} {
		s.Expect(words, question.Refused, "hidden", "NOT bob", "NOT cfd")
	}
	s.Says("jobs named cfd-a", "I can see no jobs named cfd-a", "NOT 62")
}

func TestTheFactThatWasAskedComesFirst(t *testing.T) {
	s := scene.Lab(t)
	for words, want := range map[string]string{
		"job 61 end":      "Job 61 (wrap, alice) ends by 21:04: it has 7h 59m left",
		"job 73 end":      "Job 73 (fails, carol) ended at 13:04",
		"job 71 end":      "Job 71 (later, alice) has not started",
		"job 61 elapsed":  "Job 61 (wrap, alice) has run for 13s, since 13:04",
		"job 79 elapsed":  "Job 79 (waits, carol) has waited for 4s",
		"job 61 limit":    "Job 61 (wrap, alice) has a time limit of 8h",
		"job 76 owner":    "Array 76 (sweep, bob) belongs to bob",
		"why 71 start":    "Job 71 (later, alice) starts at 24 Jan 13:04 at the earliest",
		"eta 79":          "Job 79 (waits, carol) is expected to start at Sat 13:04",
		"why 69 start":    "Job 69 (after-61, bob) has no expected start time",
		"why 72 start":    "Job 72 (too-long, bob) will never start",
		"why 61 start":    "Job 61 (wrap, alice) started at 13:04",
		"where 61 gpus":   "Job 61 (wrap, alice) holds 8 v100 GPUs on 2 nodes",
		"where 61 cpus":   "Job 61 (wrap, alice) holds 26 CPUs",
		"where 62 gpus":   "Job 62 (cfd-a, bob) holds no GPUs",
		"where 79 memory": "Job 79 (waits, carol) asks for 23G RAM",
	} {
		if text := s.Text(s.Ask(words).Reply); !strings.HasPrefix(text, want) {
			t.Errorf("%s: want %q first in:\n%s", words, want, text)
		}
	}
	s.Prints("where 61 gpus", "jobs.nodes.cpus", "24 2")
	s.Says("job 72", "asks for 1 CPU, 1 GPU, 1G RAM for 5h", "Waiting will not help")
	s.Expect("where 4 gpus", question.NotFound, "fit 4 gpus")
}

func TestTopNamesWhoWaitsForMostAndWhoHasMostJobs(t *testing.T) {
	scene.Lab(t).Says("top cpus", "most CPUs (“wants”): carol, 25", "Most jobs, running or waiting: bob, 15")
}
