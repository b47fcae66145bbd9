package source

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"slurmbot/slurmstate"
)

// labSaved is when the lab's jobs were printed: job 61 started at 1798203844, and had run for 13 seconds.
var labSaved = time.Unix(1798203857, 0)

// labFolder is the lab's output as people save it, with no line that states its moment.
type labFolder struct {
	t   *testing.T
	dir string
}

func newLabFolder(t *testing.T, kinds ...string) labFolder {
	f := labFolder{t, t.TempDir()}
	for _, kind := range kinds {
		f.save(kind+".txt", labText(t, kind), labSaved)
	}
	return f
}

func (f labFolder) save(name, text string, at time.Time) {
	f.t.Helper()
	if err := os.Chtimes(saveFile(f.t, filepath.Join(f.dir, name), text), at, at); err != nil {
		f.t.Fatal(err)
	}
}

func (f labFolder) read() *slurmstate.Snapshot {
	f.t.Helper()
	snapshot, err := savedSource(f.dir).Read(f.t.Context())
	if err != nil {
		f.t.Fatal(err)
	}
	return snapshot
}

var allKinds = []string{"nodes", "jobs", "partitions", "reservations", "config"}

func doubted(s *slurmstate.Snapshot) bool {
	return s.Fault != nil || len(s.Skipped) > 0 || !s.Queue.Whole()
}

func before(text, mark string) string {
	head, _, _ := strings.Cut(text, mark)
	return head
}

func withoutJob(text, number string) string {
	from := strings.Index(text, "JobId="+number+" ")
	return text[:from] + text[from+strings.Index(text[from:], "\n\n")+2:]
}

func TestNoRandomCutLosesRecordsInSilence(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // the cuts must be the same each time
	for _, kinds := range [][]string{allKinds, {"nodes", "jobs"}} {
		for _, kind := range []string{"nodes", "jobs"} {
			f, text := newLabFolder(t, kinds...), labText(t, kind)
			for range 150 {
				cut := text[:random.IntN(len(text))]
				f.save(kind+".txt", cut, labSaved)
				s := f.read()
				// One that stops after a record's last field is what scontrol prints for a shorter queue.
				betweenJobs := kind == "jobs" && strings.HasPrefix(strings.TrimLeft(text[len(cut):], " \n"), "JobId=")
				if (len(s.Nodes) != 12 || len(s.Queue.Jobs) != 19) && !doubted(s) && !betweenJobs {
					t.Errorf("%s beside %s: %d nodes and %d jobs are believed, after a cut at %q", kind, kinds, len(s.Nodes), len(s.Queue.Jobs), cut[max(0, len(cut)-60):])
				}
			}
		}
	}
}

func TestACutBetweenRecordsIsToldByTheOtherFiles(t *testing.T) {
	for _, kinds := range [][]string{allKinds, {"nodes", "jobs"}} {
		for kind, mark := range map[string]string{"nodes": "NodeName=hop02", "jobs": "JobId=63 "} {
			f := newLabFolder(t, kinds...)
			f.save(kind+".txt", before(labText(t, kind), mark), labSaved)
			if !doubted(f.read()) {
				t.Errorf("%s beside %s are believed", kind, kinds)
			}
		}
	}
}

func TestAGapIsNoLostEnd(t *testing.T) {
	for _, kinds := range [][]string{allKinds, {"nodes", "jobs"}} {
		for _, number := range []string{"61", "66"} {
			f := newLabFolder(t, kinds...)
			f.save("jobs.txt", withoutJob(labText(t, "jobs"), number), labSaved)
			f.save("partitions.txt", strings.Replace(labText(t, "partitions"), " Nodes=", " Nodes=future1,", 1), labSaved)
			if s := f.read(); doubted(s) {
				t.Errorf("without job %s: %v, %v, %v", number, s.Fault, s.Queue.Failure, s.Queue.Skipped)
			}
		}
	}
}

func TestALostEndIsAFailedReadThatKeepsTheLastWholeOne(t *testing.T) {
	f := newLabFolder(t, "nodes", "jobs")
	synctest.Test(t, func(t *testing.T) {
		poller := NewPoller(savedSource(f.dir), time.Second, nil)
		poll := func(name, text string) slurmstate.Cluster {
			f.save(name, text, labSaved)
			time.Sleep(time.Minute)
			poller.Refresh(t.Context(), true)
			return poller.Current()
		}
		jobs, nodes := labText(t, "jobs"), labText(t, "nodes")
		poll("jobs.txt", jobs)
		for _, cut := range []string{before(jobs, "JobId=63 "), before(jobs, "JobId=74 "), jobs[:len(jobs)-80], ""} {
			queue := poll("jobs.txt", cut).Snapshot.Queue
			if queue.Gap() != slurmstate.JobsStale || !errors.Is(queue.Failure, slurmstate.ErrIncomplete) || len(queue.Jobs) != 19 {
				t.Errorf("after %d bytes: %d jobs, %v", len(cut), len(queue.Jobs), queue.Failure)
			}
		}
		if queue := poll("jobs.txt", withoutJob(jobs, "66")).Snapshot.Queue; !queue.Whole() || len(queue.Jobs) != 18 {
			t.Errorf("without job 66: %d jobs, %v", len(queue.Jobs), queue.Failure)
		}
		for _, cut := range []string{before(nodes, "NodeName=hop02"), ""} {
			if c := poll("nodes.txt", cut); !errors.Is(c.Failure, slurmstate.ErrIncomplete) || len(c.Snapshot.Nodes) != 12 {
				t.Errorf("after %d bytes: %d nodes, %v", len(cut), len(c.Snapshot.Nodes), c.Failure)
			}
		}
		if c := poll("nodes.txt", nodes); c.Failure != nil {
			t.Error(c.Failure)
		}
	})
}

func TestOldOutputIsAFailedReadThatStillAnswers(t *testing.T) {
	f := newLabFolder(t, "nodes", "jobs")
	synctest.Test(t, func(t *testing.T) {
		poller := NewPoller(newSource(Options{}, newSaved([]string{f.dir}, time.Hour)), time.Second, nil)
		for _, age := range []time.Duration{59 * time.Minute, 61 * time.Minute} {
			time.Sleep(time.Until(labSaved.Add(age)))
			poller.Refresh(t.Context(), true)
			if c := poller.Current(); (c.Failure != nil) != (age > time.Hour) || len(c.Snapshot.Queue.Jobs) != 19 {
				t.Errorf("after %s: %v, %d jobs", age, c.Failure, len(c.Snapshot.Queue.Jobs))
			}
		}
	})
}

func TestJoinedFilesLoseNoRecord(t *testing.T) {
	joined := ""
	for _, kind := range allKinds {
		joined += "\uFEFF" + labText(t, kind)
	}
	if s := mustRead(t, savedFolder(t, joined)); len(s.Queue.Jobs) != 19 || len(s.Partitions) != 3 || len(s.Reservations) != 1 {
		t.Errorf("text: %d jobs, %d partitions, %d reservations", len(s.Queue.Jobs), len(s.Partitions), len(s.Reservations))
	}
	joined = "\uFEFF" + labReply(t, "24.11-42-cluster.json.gz") + "\uFEFF" + labReply(t, "24.11-42-jobs.json.gz")
	if s := mustRead(t, savedFolder(t, joined)); len(s.Queue.Jobs) == 0 {
		t.Error("JSON: no jobs")
	}
}

func TestTheNewerRecordWins(t *testing.T) {
	nodes, jobs := labText(t, "nodes"), labText(t, "jobs")
	down := strings.ReplaceAll(nodes, "State=MIXED", "State=DOWN")
	fewer := strings.Replace(withoutJob(jobs, "69"), "JobState=RUNNING", "JobState=FAILED", 1)
	for name, save := range map[string]func(f labFolder, kind, old, next string){
		"appended": func(f labFolder, kind, old, next string) { f.save(kind, old+next, labSaved) },
		"old first": func(f labFolder, kind, old, next string) {
			f.save(kind+".old", old, labSaved.Add(-time.Second))
			f.save(kind+".txt", next, labSaved)
		},
		"old last": func(f labFolder, kind, old, next string) {
			f.save(kind+".txt.bak", old, labSaved.Add(-time.Hour))
			f.save(kind+".txt", next, labSaved)
		},
	} {
		f := newLabFolder(t)
		save(f, "nodes", nodes, down)
		save(f, "jobs", jobs, fewer)
		s := f.read()
		if len(s.Nodes) != 12 || !s.Node("hop01").State.Has(slurmstate.NodeDown) || !s.OldestAt().Equal(labSaved) {
			t.Errorf("%s: %d nodes of %v, hop01 is %v", name, len(s.Nodes), s.OldestAt(), s.Node("hop01").State)
		}
		if job := s.Queue.Find(slurmstate.JobID{Number: 61})[0]; len(s.Queue.Jobs) != 18 || job.State != slurmstate.JobFailed {
			t.Errorf("%s: %d jobs, job 61 is %s", name, len(s.Queue.Jobs), job.State)
		}
	}
}

func TestOneJobBesideTheQueueReplacesOnlyItself(t *testing.T) {
	f := newLabFolder(t, "nodes", "jobs")
	f.save("61.txt", strings.Replace(before(labText(t, "jobs"), "JobId=62 "), "RUNNING", "FAILED", 1), labSaved.Add(time.Hour))
	if jobs := f.read().Queue.Jobs; len(jobs) != 19 || jobs[0].State != slurmstate.JobFailed {
		t.Errorf("%d jobs, job 61 is %s", len(jobs), jobs[0].State)
	}
}

func TestACopyIsDatedByItsRunningJobs(t *testing.T) {
	for _, kinds := range [][]string{{"jobs"}, {"nodes", "jobs"}, allKinds} {
		f := newLabFolder(t)
		for _, kind := range kinds {
			f.save(kind+".txt", labText(t, kind), labSaved.Add(4*24*time.Hour))
		}
		if s := f.read(); !s.NodesAt.Equal(labSaved) || !s.Queue.At.Equal(labSaved) {
			t.Errorf("%s: nodes of %v, jobs of %v", kinds, s.NodesAt, s.Queue.At)
		}
	}
}

func TestAFileThatGivesNothingIsNamedWithTheCause(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(labText(t, "jobs"))
	for text, want := range map[string]string{
		utf16: "b.txt is in UTF-16 without a byte order mark",
		"slurm_load_jobs error: Unable to contact slurm controller (connect failure)\n": "b.txt holds only an error: slurm_load_jobs error: Unable",
	} {
		f := newLabFolder(t, "nodes")
		f.save("b.txt", text, labSaved)
		if err := f.read().Queue.Failure; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if _, err := savedSource(filepath.Join(f.dir, "b.txt")).Read(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("alone: got %v, want %q", err, want)
		}
	}
	f := newLabFolder(t, "nodes", "jobs")
	f.save("README", "Saved by cron.\n", labSaved)
	f.save("c.txt", "slurm_load_partitions error: Socket timed out on send/recv operation\n", labSaved)
	if skipped := f.read().Skipped; len(skipped) != 1 || !strings.Contains(skipped[0].Why, "c.txt holds only an error") {
		t.Errorf("got %v", skipped)
	}
}

// cutSlurm stops one command's output at a mark, and reports no failure.
type cutSlurm struct {
	*playedSlurm
	what, mark string
}

func (c cutSlurm) run(ctx context.Context, command call, read func(io.Reader) error) error {
	return c.playedSlurm.run(ctx, command, func(r io.Reader) error {
		if !slices.Contains(command.args, c.what) {
			return read(r)
		}
		text, _ := io.ReadAll(r)
		return read(strings.NewReader(before(string(text), c.mark)))
	})
}

func TestLiveOutputThatIsCutShortIsAFailedRead(t *testing.T) {
	for _, cut := range [][2]string{
		{"job", "mp\n   Comment"}, {"job", "   Comment=b"}, {"job", "   Requeue="}, {"node", "mem=115000M"}, {"node", "   BootTime"},
		{"node", " AveWatts="}, // the record looks whole, so only the missing newline tells
	} {
		slurm := &playedSlurm{t: t, jobs: []playedJob{{number: 1, user: "alice", name: "a"}, {number: 2, user: "bob", name: "b", comment: "b"}}}
		s, err := newSource(Options{}, &commands{runner: cutSlurm{slurm, cut[0], cut[1]}}).Read(t.Context())
		if err == nil {
			err = s.Queue.Failure
		}
		if !errors.Is(err, errCutOutput) {
			t.Errorf("%q: got %v", cut, err)
		}
	}
}

func TestTheSecretIsTriedAgainWithinAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slurm := &playedSlurm{t: t, ignoresFormat: true, jobs: []playedJob{{number: 1, user: "alice", name: "a"}}}
		src := newSource(Options{}, &commands{runner: slurm})
		if !mustRead(t, src).Queue.Unverified {
			t.Error("a read without the secret counts as verified")
		}
		slurm.ignoresFormat = false
		time.Sleep(time.Minute)
		if mustRead(t, src).Queue.Unverified {
			t.Error("the secret was not tried again")
		}
	})
}

func TestAMangledRecordIsLeftOutAndTold(t *testing.T) {
	for _, c := range []struct{ kind, old, mangled string }{
		{"nodes", "State=IDLE+DRAIN", "State=IDLE+DR#IN"}, {"nodes", "NodeName=hop02", "Node#ame=hop02"},
		{"nodes", "NodeName=c-0-02", "Node#ame=c-0-02"}, {"jobs", "JobState=PENDING", "JobState=PEN#ING"},
	} {
		f := newLabFolder(t, allKinds...)
		whole := f.read()
		f.save(c.kind+".txt", strings.Replace(labText(t, c.kind), c.old, c.mangled, 1), labSaved)
		s := f.read()
		if lost := len(whole.Nodes) + len(whole.Queue.Jobs) - len(s.Nodes) - len(s.Queue.Jobs); lost != 1 || len(s.Skipped)+len(s.Queue.Skipped) != 1 {
			t.Errorf("%s loses %d records, and tells of %v and %v", c.mangled, lost, s.Skipped, s.Queue.Skipped)
		}
	}
}
