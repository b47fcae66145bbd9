package source

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/anonymous"
	"slurmbot/slurmstate/internal/scontrol"
)

const pastCapture = "../../testdata/past/24.11"

func describeReports(t *testing.T, src *Source, id string) string {
	t.Helper()
	poller := NewPoller(src, time.Minute, nil)
	poller.Refresh(t.Context(), true)
	parsed, _ := slurmstate.ParseJobID(id)
	jobs, _, err := poller.Job(t.Context(), parsed)
	if err != nil || len(jobs) == 0 {
		t.Fatalf("job %s: %v", id, err)
	}
	job, r := &jobs[0], jobs[0].Report
	return fmt.Sprintf("%d× %s %q ran %v restarts %d cpu %v memory %v by %v step %v exit %v node %s logs %v", len(jobs), job.State, job.Name,
		job.RunTime(job.Started).Value, job.Restarts, r.CPUTime, r.PeakMemory, r.CancelledBy.Value, r.BadStep.Value, r.DerivedExit.Value, r.FailedNode, r.Logs)
}

// The expected figures are sacct's, as past.txt has them.
func TestEachWayOfEndingIsReported(t *testing.T) {
	for id, want := range map[string]string{
		"63":   "step {batch batch CANCELLED {0 9} true}",
		"64":   "logs {/home/bob/convert-0064.out /home/bob/convert-bob.err false}",
		"65":   "cpu {46ms true} memory {11M true} by {0 false } step {1 solve FAILED {1 0} false} exit {1 0}",
		"66":   "memory {255M true} by {0 false } step {0 big CANCELLED {0 9} true} exit {0 9}",
		"67":   "by {1002 true carol} step {   {0 0} false}",
		"68":   "by {0 false root}",
		"69":   "ran 0s restarts 0 cpu {0s false} memory {0M false} by {1002 true carol} step {   {0 0} false} exit {0 0} node  logs {  false}",
		"70":   "cpu {0s false} memory {0M false} by {0 false } step {   {0 0} false} exit {0 0} node c-0-04",
		"71":   `1× COMPLETED "retry" ran 3s restarts 1`,
		"74":   "2× COMPLETED",
		"76":   "8× COMPLETED",
		"76_2": "logs {/home/bob/slurm-76_2.out  false}",
		"84_7": `1× CANCELLED "grid"`,
		"85":   `"a|b\nc"`,
		"86":   "logs {/home/bob/serve-86-junogpu001.log  false}",
		"87":   "ran 6s",
	} {
		if got := describeReports(t, savedSource(pastCapture), id); !strings.Contains(got, want) {
			t.Errorf("job %s: %s\nlacks %s", id, got, want)
		}
	}
}

// playedPast answers as the captured cluster did, for an account, with further lines of slurmdbd.conf. sacct may be nil.
func playedPast(t *testing.T, account, slurmdbd string, sacct func(c call) error) *commands {
	data, err := os.ReadFile(filepath.Join(pastCapture, "past.txt"))
	if err != nil {
		t.Fatal(err)
	}
	first, rows, _ := strings.Cut(strings.TrimSuffix(string(data), captureEnd+"\n"), "\n")
	saved := savedFile{head: first, captured: true}
	return &commands{runner: runFunc(func(c call) (string, error) {
		switch {
		case c.program == "id":
			return account + "\n", nil
		case c.program == "sacctmgr":
			return "PrivateData = none\nSlurmDBD configuration:\n" + slurmdbd + "\n", nil
		case c.program == "scontrol":
			return "UserName=olga(7) DefAccount=x AdminLevel=Operator\n", nil
		case c.args[0] == "--helpformat":
			return strings.ReplaceAll(saved.remark("fields"), ",", " ") + "\n", nil
		case sacct != nil:
			if err := sacct(c); err != nil {
				return "", err
			}
		}
		return strings.ReplaceAll(rows, "|"+saved.remark("sacct")+"|", optionOf(c, "--delimiter")), nil
	})}
}

func optionOf(c call, name string) string {
	for _, arg := range c.args {
		if value, found := strings.CutPrefix(arg, name+"="); found {
			return value
		}
	}
	return ""
}

func openPast(t *testing.T, c *commands) *Past {
	t.Helper()
	past, err := c.past(t.Context(), mustRead(t, savedSource(pastCapture)))
	if err != nil {
		t.Fatal(err)
	}
	return past
}

func TestWhatAccountingShowsIsKnownBeforeItIsRead(t *testing.T) {
	for account, want := range map[string]string{"bob": "bob", "olga": "", "root": ""} {
		if got := openPast(t, playedPast(t, account, "PrivateData = jobs,usage", nil)).Scope(); got.OnlyOf != want || !got.Since.IsZero() {
			t.Errorf("%s: got %+v", account, got)
		}
	}
	scope := openPast(t, playedPast(t, "bob", "PrivateData = none\nPurgeJobAfter = 30 days*", nil)).Scope()
	if days := time.Since(scope.Since).Round(24*time.Hour) / (24 * time.Hour); scope.OnlyOf != "" || days != 30 {
		t.Errorf("got %+v", scope)
	}
	for _, untold := range []string{"", "PrivateData = none\nStorageType = accounting_storage/slurmdbd"} {
		past := openPast(t, playedPast(t, "bob", untold, nil))
		before := past.Scope()
		err := past.Read(t.Context(), time.Unix(1e9, 0), time.Unix(1e9+1, 0), func([]slurmstate.Job) error { return nil })
		if err != nil || before.OnlyOf != "bob" || past.Scope().OnlyOf != "" {
			t.Errorf("%q: %+v, and after others' jobs were shown %+v: %v", untold, before, past.Scope(), err)
		}
	}
}

func TestAWindowThatIsTooWideIsSplit(t *testing.T) {
	from := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	reached := from
	past := openPast(t, playedPast(t, "root", "", func(c call) error {
		start, _ := time.Parse("2006-01-02T15:04:05", optionOf(c, "--starttime"))
		end, _ := time.Parse("2006-01-02T15:04:05", optionOf(c, "--endtime"))
		if end.Sub(start) >= 7*time.Hour {
			return &exitError{program: "sacct", code: 1, stderr: "sacct: error: slurmdbd: Too wide of a date range in query"}
		}
		if !start.Equal(reached) || !slices.Contains(c.args, "--duplicates") || !slices.Contains(c.env, "TZ=UTC") {
			t.Errorf("after %v: %q", reached, c.args)
		}
		reached = end
		return nil
	}))
	if err := past.Read(t.Context(), from, from.Add(24*time.Hour), func([]slurmstate.Job) error { return nil }); err != nil || reached.Sub(from) != 24*time.Hour {
		t.Errorf("reached %v: %v", reached, err)
	}
}

func TestARunThatAWindowCutsIsAskedForByItsID(t *testing.T) {
	var asked []string
	past := openPast(t, playedPast(t, "root", "", func(c call) error {
		if ids := optionOf(c, "--jobs"); ids != "" {
			asked = strings.Split(ids, ",")
			return errors.New("stopped")
		}
		return nil
	}))
	from := time.Date(2026, 12, 30, 6, 21, 0, 0, time.UTC)
	err := past.Read(t.Context(), from, from.Add(45*time.Second), func([]slurmstate.Job) error { return errors.New("a failed window's runs came") })
	// 61 ends after the window, and 87 lies within it.
	if err == nil || err.Error() != "stopped" || !slices.Contains(asked, "76_7") || slices.Contains(asked, "61") || slices.Contains(asked, "87") {
		t.Errorf("asked for %q: %v", asked, err)
	}
}

func TestAGPUsTypeIsTakenOnlyFromNodesThatHaveOne(t *testing.T) {
	cluster := mustRead(t, savedSource(pastCapture))
	for nodes, want := range map[string]string{"hop[01-02]": "h100", "mixed01": "", "hop01,junogpu001": "", "gone01": ""} {
		out := pastBatches{Past: &Past{cluster: cluster}}
		err := out.add(slurmstate.Job{NodeList: nodes, Size: slurmstate.JobSize{GPUs: []slurmstate.GPUCount{{Count: 2}}}})
		if got := out.runs[0].Size.GPUs; err != nil || !slices.Equal(got, []slurmstate.GPUCount{{Type: want, Count: 2}}) {
			t.Errorf("%s: got %v", nodes, got)
		}
	}
}

func TestOnlyFieldsThatTheReleaseKnowsAreAskedFor(t *testing.T) {
	fields := scontrol.AccountingFields("ExitCode  FailedNode  Flags\nWorkDir\n")
	if !slices.Contains(fields, "FailedNode") || slices.Contains(fields, "StdOut") || slices.Contains(fields, "Restarts") {
		t.Errorf("got %q", fields)
	}
}

func TestAnAnonymousPastKeepsItsFigures(t *testing.T) {
	c, dir := capture{at: time.Now(), files: map[string][]byte{}, names: &anonymous.Names{}}, t.TempDir()
	if err := errors.Join(c.addPast(t.Context(), playedPast(t, "bob", "PrivateData = jobs", nil), mustRead(t, savedSource(pastCapture))), writeNew(dir, c.files)); err != nil {
		t.Fatal(err)
	}
	if found := regexp.MustCompile(`alice|bob|carol|physics|biology|/home|solve|train`).Find(c.files["past.txt"]); found != nil {
		t.Errorf("it holds %q", found)
	}
	src := savedSource(filepath.Join(pastCapture, "nodes.txt"), dir)
	for id, want := range map[string]string{"66": `memory \{255M true\} .* step \{0 job\d+ CANCELLED \{0 9\} true`, "67": `by \{100\d true user\d\}`} {
		if got := describeReports(t, src, id); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("job %s: %s", id, got)
		}
	}
	path := filepath.Join(dir, "past.txt")
	if err := os.WriteFile(path, c.files["past.txt"][:5000], 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := src.Past(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("a cut file gave %v", err)
	}
}

func TestAnArrayGetsTheTasksThatTheControllerHasForgotten(t *testing.T) {
	task := func(index uint32, state slurmstate.JobState, at int64) slurmstate.Job {
		return slurmstate.Job{ID: slurmstate.JobID{Number: 7, Index: index, Form: slurmstate.ArrayTask}, Number: 10 + index, State: state,
			Submitted: time.Unix(at, 0), Ends: time.Unix(at+5, 0)}
	}
	var got []string
	for _, job := range withForgottenTasks([]slurmstate.Job{task(1, "RUNNING", 100)},
		[]slurmstate.Job{task(0, "FAILED", 100), task(1, "NODE_FAIL", 100), task(9, "FAILED", 1)}) {
		got = append(got, job.Label()+" "+string(job.State))
	}
	if !slices.Equal(got, []string{"7_0 FAILED", "7_1 RUNNING"}) {
		t.Errorf("got %q", got)
	}
}

func TestOnlyAJobThatIsLookedUpNamesItsLogs(t *testing.T) {
	slurm := &playedSlurm{t: t, account: "root", private: "none", jobs: []playedJob{{61, "alice", "x", "\n   StdOut=/forged"}}}
	src := newSource(Options{}, &commands{runner: runFunc(func(c call) (output string, err error) {
		output = shortOutput(t.Context(), slurm, c)
		return strings.ReplaceAll(output, "StdOut=/dev/null", "StdOut=/w/%N-%4j.out"), nil
	})})
	if got := describeReports(t, src, "61"); !strings.HasSuffix(got, "logs {/w/junogpu001-0061.out  false}") {
		t.Error(got)
	}
	if mustRead(t, src).Queue.Jobs[0].Report != nil {
		t.Error("the queue holds reports")
	}
}

// 26.05's sacctmgr prints slurm.conf's PrivateData and StorageType in the place of slurmdbd.conf's.
func TestUntoldPrivacyHidesUntilAnOrdinaryAccountIsShownOthersJobs(t *testing.T) {
	for _, c := range []struct {
		account, shown string
		hidden         bool
	}{
		{"bob", "bob|physics\ncarol|biology\n", false}, {"bob", "bob|physics\n", true}, {"bob", "dave|astro\n", true},
		{"olga", "carol|biology\n", true}, {"root", "carol|biology\n", true},
	} {
		slurm := runFunc(func(call call) (string, error) {
			return map[string]string{
				"-un": c.account + "\n", "-o": "UserName=olga(7) AdminLevel=Operator\n", "-nP": "astro\n", "--local": c.shown,
				"show": "SlurmDBD configuration:\nPrivateData = none\nStorageType = accounting_storage/slurmdbd\n",
			}[call.args[0]], nil
		})
		got := new(accountingSettings).addTo(t.Context(), &slurmstate.Settings{Accounting: true}, slurm)
		if got.AwaitsAccounting() || got.AccountingHides("jobs") != c.hidden || got.AccountingHides("usage") != c.hidden {
			t.Errorf("%s, shown %q: got %+v", c.account, c.shown, got.Slurmdbd)
		}
	}
}
