package source

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"slurmbot/slurmstate"
)

const labCapture = "../../testdata/lab/24.11"

// labText is real output, without the line that states its moment.
func labText(t testing.TB, kind string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(labCapture, kind+".txt"))
	if err != nil {
		t.Fatal(err)
	}
	_, text, _ := strings.Cut(string(data), "\n")
	return text
}

// playedJob is a copy of the real job 61 under another number. Its name and comment are printed raw, as Slurm does.
type playedJob struct {
	number              int
	user, name, comment string
}

// playedSlurm is a runner that plays the lab's capture with other jobs, all submitted in the same second.
type playedSlurm struct {
	t    *testing.T
	jobs []playedJob
	// account is who runs the commands, and private is the value of PrivateData.
	account, private string
	ignoresFormat    bool
	calls            []string
}

const playedSubmitTime = "1700000000"

var submitTimeField = regexp.MustCompile(`SubmitTime=\d+`)

func (p *playedSlurm) record(job playedJob, timeFormat string) string {
	record, _, _ := strings.Cut(labText(p.t, "jobs"), "JobId=62 ")
	record = submitTimeField.ReplaceAllString(record, "SubmitTime="+strings.Replace(timeFormat, "%s", playedSubmitTime, 1))
	return strings.NewReplacer("JobId=61", fmt.Sprint("JobId=", job.number), "UserId=alice", "UserId="+job.user,
		"JobName=wrap", "JobName="+job.name, "   StdErr=", "   Comment="+job.comment+"\n   StdErr=").Replace(record)
}

func (p *playedSlurm) run(_ context.Context, c call, read func(io.Reader) error) error {
	if text, ok := limitsOutput(p.t, c); ok {
		return read(strings.NewReader(text))
	}
	p.calls = append(p.calls, c.program+" "+strings.Join(c.args, " "))
	var output string
	switch last := c.args[len(c.args)-1]; last {
	case "-un":
		output = p.account + "\n"
	case "config":
		output = regexp.MustCompile(`(PrivateData +=) none`).ReplaceAllString(labText(p.t, last), "$1 "+p.private)
	case "node", "partition", "reservation":
		output = labText(p.t, last+"s")
	default:
		if p.ignoresFormat {
			c.timeFormat = "%s"
		}
		for _, job := range p.jobs {
			number := fmt.Sprint(job.number)
			if last != "job" && last != "all" && last != number {
				continue
			} else if c.program == "scontrol" {
				output += p.record(job, c.timeFormat)
				continue
			}
			output += strings.NewReplacer("SQUEUE_FORMAT=", "", "%A", number, "%i", number, "%V", playedSubmitTime, "%u", job.user,
				"%j", job.name, "%T", "RUNNING", "%N", "junogpu[001-002]").Replace(c.env[0]) + "\n"
		}
	}
	if output == "" {
		return &exitError{program: c.program, code: 1, stderr: "slurm_load_jobs error: Invalid job id specified"}
	}
	return read(strings.NewReader(output))
}

func (*playedSlurm) close() error { return nil }

func (p *playedSlurm) read() *slurmstate.Snapshot {
	p.t.Helper()
	return mustRead(p.t, newSource(Options{}, &commands{runner: p}))
}

func mustRead(t testing.TB, s *Source) *slurmstate.Snapshot {
	t.Helper()
	snapshot, err := s.Read(t.Context())
	if err == nil {
		err = snapshot.Queue.Failure
	}
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func (p *playedSlurm) count(part string) (n int) {
	for _, call := range p.calls {
		n += min(1, strings.Count(call, part))
	}
	return n
}

// expectTruth checks that the queue holds just the jobs that were played.
func (p *playedSlurm) expectTruth(queue *slurmstate.Queue) {
	p.t.Helper()
	for _, want := range p.jobs {
		got := queue.Find(slurmstate.JobID{Number: uint32(want.number)})
		if len(got) != 1 || got[0].User != want.user || got[0].Name != want.name || len(got[0].Shares) != 2 {
			p.t.Errorf("job %d: got %+v", want.number, got)
		}
	}
	if len(queue.Jobs) != len(p.jobs) {
		p.t.Errorf("%d jobs, want %d", len(queue.Jobs), len(p.jobs))
	}
}

func TestAnHonestQueueTakesOneRequestAndTheConfigIsSeldomRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slurm := &playedSlurm{t: t, jobs: []playedJob{{1, "alice", "a", "two\nlines"}, {2, "bob", "b\nc", ""}}}
		source := newSource(Options{}, &commands{runner: slurm})
		for range 15 {
			slurm.expectTruth(mustRead(t, source).Queue)
			time.Sleep(time.Minute)
		}
		if slurm.count("job") != 15 || slurm.count("config") != 2 || len(slurm.calls) != 15*4+2 || source.Name() != "lab" {
			t.Errorf("cluster %s got the calls %q", source.Name(), slurm.calls)
		}
	})
}

func TestAFewDoubtsAreSettledSingly(t *testing.T) {
	slurm := &playedSlurm{t: t}
	copyOf1 := "\n\n" + slurm.record(playedJob{1, "carol", "stolen", ""}, "%s")
	slurm.jobs = []playedJob{
		{1, "alice", "a", ""}, {2, "carol", "b", copyOf1}, {3, "bob", "c", ""},
		{4, "carol", "d" + copyOf1, ""}, {5, "carol", "e", "\nJobId=999 JobName=x"}, {6, "bob", "f", ""},
	}
	slurm.expectTruth(slurm.read().Queue)
	if slurm.count("squeue") != slurm.count("-j ") {
		t.Errorf("calls: %q", slurm.calls)
	}
}

func TestManyDoubtsAreSettledByOneSqueue(t *testing.T) {
	slurm := &playedSlurm{t: t}
	for n := 1; n < 100; n += 2 {
		slurm.jobs = append(slurm.jobs, playedJob{n, "carol", "x", fmt.Sprintf("\nJobId=%d\nJobId=%d", n, 1000+n)}, playedJob{n + 1, "bob", "y", ""})
	}
	slurm.expectTruth(slurm.read().Queue)
	if slurm.count("job") != 1 || slurm.count("squeue") != 1 {
		t.Errorf("calls: %q", slurm.calls)
	}
}

func TestJobsThatCannotBeToldApartComeFromSqueue(t *testing.T) {
	slurm := &playedSlurm{t: t}
	for n := 1; n <= 30; n++ {
		slurm.jobs = append(slurm.jobs, playedJob{n, "carol", "x\nJobId=1\nJobId=100", "\nJobId=1"})
	}
	slurm.jobs = append(slurm.jobs, playedJob{100, "bob", "y", ""})
	queue := slurm.read().Queue
	victim := queue.Find(slurmstate.JobID{Number: 100})
	if len(victim) != 1 || victim[0].User != "bob" || victim[0].Shares != nil || len(queue.On("junogpu001")) != 31 || slurm.count("job") != 1 {
		t.Errorf("job 100 is %+v among %d; calls %q", victim, len(queue.Jobs), slurm.calls)
	}
}

func TestAWrapperThatDropsTheEnvironmentIsNoticed(t *testing.T) {
	slurm := &playedSlurm{t: t, ignoresFormat: true, jobs: []playedJob{{1, "alice", "a", ""}}}
	queue := slurm.read().Queue
	if slurm.expectTruth(queue); !queue.Unverified {
		t.Error("the queue passes for verified")
	}
}

func TestOneJob(t *testing.T) {
	reader := &commands{runner: &playedSlurm{t: t, jobs: []playedJob{{1, "alice", "a\n   UserId=bob(1)", ""}}}}
	if jobs, err := reader.job(t.Context(), nil, slurmstate.JobID{Number: 1}); err != nil || len(jobs) != 1 || jobs[0].User != "alice" {
		t.Errorf("job 1: %+v, %v", jobs, err)
	}
	if jobs, err := reader.job(t.Context(), nil, slurmstate.JobID{Number: 2}); err != nil || len(jobs) != 0 {
		t.Errorf("job 2: %+v, %v", jobs, err)
	}
}

func TestPrivateReservationsAreNotNone(t *testing.T) {
	for account, want := range map[string]bool{"root": true, "alice": false} {
		slurm := &playedSlurm{t: t, account: account, private: "reservations", jobs: []playedJob{{1, "alice", "a", ""}}}
		if s := slurm.read(); s.HasReservations != want || !s.HasPartitions || s.Queue.Coverage != slurmstate.AllJobs {
			t.Errorf("as %s: %+v", account, s.Contents)
		}
	}
}

func TestCoverageUnderPrivateData(t *testing.T) {
	cluster := slurmstate.NewSnapshot(slurmstate.Contents{
		Settings: &slurmstate.Settings{PrivateData: []string{"jobs"}}, Nodes: []slurmstate.Node{{Name: "n1", AllocatedCPUs: 1}},
	})
	running := func(user string) slurmstate.Job { return slurmstate.Job{User: user, NodeList: "n1"} }
	for name, c := range map[string]struct {
		reader account
		jobs   []slurmstate.Job
		want   slurmstate.Coverage
	}{
		"no jobs":          {account{name: "bot"}, nil, slurmstate.OwnJobs},
		"its own":          {account{name: "bot"}, []slurmstate.Job{running("bot")}, slurmstate.OwnJobs},
		"another's":        {account{name: "bot"}, []slurmstate.Job{running("bob")}, slurmstate.AllJobs},
		"a coordinator":    {account{name: "bot"}, []slurmstate.Job{{User: "bob"}}, slurmstate.OwnJobs},
		"an operator":      {account{name: "bot", privileged: true}, []slurmstate.Job{running("bot")}, slurmstate.AllJobs},
		"unknown, one":     {account{}, []slurmstate.Job{running("bob")}, slurmstate.OwnJobs},
		"unknown, several": {account{}, []slurmstate.Job{running("bob"), running("carol")}, slurmstate.AllJobs},
	} {
		if got := coverage(cluster, c.jobs, c.reader); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestSilenceIsNotAnEmptyQueue(t *testing.T) {
	for output, isQueue := range map[string]bool{"": false, "sudo: a password is required\n": false, "No jobs in the system\n": true} {
		slurm := &commands{runner: runFunc(func(call) (string, error) { return output, nil })}
		if _, err := slurm.jobs(t.Context(), slurmstate.NewSnapshot(slurmstate.Contents{})); (err == nil) != isQueue {
			t.Errorf("%q gave %v", output, err)
		}
	}
}
