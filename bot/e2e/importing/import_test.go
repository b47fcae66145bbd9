package importing_test

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"slurmbot/bot/internal/testkit/harness"
)

type usage struct {
	Clusters []struct {
		Unobserved int64 `json:"unobserved_seconds"`
	}
	Usage []struct {
		Name  string
		Hours float64 `json:"cpu_hours"`
	}
}

func (s site) usage(t testing.TB, period string) (u usage) {
	t.Helper()
	if out := s.Run("ask", "--json", "usage", period); json.Unmarshal([]byte(out.Out), &u) != nil || len(u.Clusters) != 1 {
		t.Fatalf("%+v", out)
	}
	return u
}

// wantAllOnce compares each user's CPU seconds with those of the made-up jobs.
func (s site) wantAllOnce(t testing.TB, period string) {
	t.Helper()
	want, got := map[string]int64{}, map[string]int64{}
	for i := range s.jobs {
		j := s.job(i)
		want[j.login()] += j.cpus * (j.end - j.start)
	}
	u := s.usage(t, period)
	for _, row := range u.Usage {
		got[row.Name] = int64(math.Round(row.Hours * 3600))
	}
	if diff := cmp.Diff(want, got); diff != "" || u.Clusters[0].Unobserved != 0 {
		t.Errorf("%d s are missing, and (-made up +recorded)\n%s", u.Clusters[0].Unobserved, diff)
	}
}

func (s site) mustImport(t testing.TB, args ...string) {
	t.Helper()
	out := s.Run(append([]string{"import"}, args...)...)
	if out.Code != 0 {
		t.Fatalf("%+v", out)
	}
}

// mark names a day for the made-up sacct to fail or hang in, until the returned function is called.
func (s site) mark(t *testing.T, file string, daysAgo int) (unmark func()) {
	path := filepath.Join(s.Dir, file)
	if err := os.WriteFile(path, []byte(time.Now().UTC().AddDate(0, 0, -daysAgo).Format(time.DateOnly)), 0o600); err != nil {
		t.Fatal(err)
	}
	unmark = func() { _ = os.Remove(path) }
	t.Cleanup(unmark)
	return unmark
}

func (s site) command(t testing.TB, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), harness.Binary(t), args...)
	cmd.Env = s.Env
	return cmd
}

func TestAKilledImportGoesOnWhereItWas(t *testing.T) {
	t.Parallel()
	s := newSite(t, 400, 4)
	unmark := s.mark(t, "hang", 2)
	first := s.command(t, "import", "--since", "6d")
	if err := first.Start(); err != nil {
		t.Fatal(err)
	}
	asked := 0
	harness.Eventually(t, "the third day is asked for", func() bool { asked += len(s.windows()); return asked == 3 })
	_ = first.Process.Signal(syscall.SIGKILL)
	_ = first.Wait() // it was killed
	unmark()

	s.mustImport(t, "--since", "6d")
	// The day that was cut off and the four before it, and the last hour again, which may take in a midnight.
	if windows := s.windows(); len(windows) < 6 || len(windows) > 7 || slices.Max(windows) > day {
		t.Errorf("asked for %v", windows)
	}
	s.wantAllOnce(t, "5d")
	s.mustImport(t, "--since", "6d", "--again")
	s.wantAllOnce(t, "5d")
}

func TestADayThatFailsIsNotOnRecordUntilItIsRead(t *testing.T) {
	t.Parallel()
	s := newSite(t, 400, 4)
	s.WriteConfig("history: {retention: 6d}")
	unmark := s.mark(t, "fail", 2)
	if out := s.Run("import"); out.Code != 1 || !strings.Contains(out.Err, "slurmdbd cannot be reached") || !strings.Contains(out.Out, "history.retention") {
		t.Errorf("%+v", out)
	}
	if missing := s.usage(t, "5d").Clusters[0].Unobserved; missing != 86400 {
		t.Errorf("%d s are missing", missing)
	}
	unmark()
	s.WriteConfig("history: {retention: 6d}", harness.Metrics)
	daemon := s.Serve()
	daemon.MetricsAddress()
	s.mustImport(t)
	s.wantAllOnce(t, "5d")
	daemon.Stop()
}

func TestImportSaysWhyItCannot(t *testing.T) {
	t.Parallel()
	s := newSite(t, 1, 1)
	for since, want := range map[string]string{"soon": "is not a time such as", "2999-01-01": "not in the past"} {
		if out := s.Run("import", "--since", since); out.Code != 2 || !strings.Contains(out.Err, want) {
			t.Errorf("%s: %+v", since, out)
		}
	}
	s.Env = append(s.Env, "CAPTURE="+filepath.Join(s.capture, "..", "..", "lab", "24.11"))
	if out := s.Run("import"); out.Code != 1 || strings.Count(out.Err, "\n") != 1 || !strings.Contains(out.Err, "keeps no accounting") {
		t.Errorf("without accounting: %+v", out)
	}
}

// BenchmarkImportOfAMillionJobs takes some minutes. Run it with -benchtime 1x.
func BenchmarkImportOfAMillionJobs(b *testing.B) {
	s := newSite(b, 1_000_000, 30)
	measure := func(b *testing.B, args ...string) {
		var used *os.ProcessState
		for b.Loop() {
			cmd := s.command(b, args...)
			if out, err := cmd.CombinedOutput(); err != nil || len(out) == 0 {
				b.Fatalf("%v: %s", err, out)
			}
			used = cmd.ProcessState
		}
		// Both take in the programs that it ran.
		b.ReportMetric(float64(used.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MiB")
		b.ReportMetric((used.UserTime() + used.SystemTime()).Seconds(), "CPU-s")
	}
	harness.Binary(b)
	b.Run("import", func(b *testing.B) {
		measure(b, "import", "--since", "32d")
		b.ReportMetric(slices.Max(s.windows()).Hours(), "widest-window-h")
		if info, err := os.Stat(filepath.Join(s.Dir, ".local", "state", "slurmbot", "slurmbot.db")); err == nil {
			b.ReportMetric(float64(info.Size())/float64(s.jobs), "stored-B/job")
		}
	})
	s.wantAllOnce(b, "31d")
	for _, words := range []string{"usage 30d", "usage by qos 30d", "usage account project07 30d", "my failed jobs", "my failed jobs 30d", "failed jobs 30d"} {
		b.Run(words, func(b *testing.B) { measure(b, "ask", "--as", "user007", words) })
	}
}
