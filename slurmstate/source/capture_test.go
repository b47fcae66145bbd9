package source

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"slurmbot/slurmstate"
)

// replayedScontrol prints what the lab's did, with a comment on a node and a key from a later release added.
func replayedScontrol(t *testing.T) *Source {
	t.Helper()
	cluster := strings.NewReplacer(
		"ticket=4711 [root@", "ticket=4711 [alice@", "\n\nNodeName=hop03", "\n   Comment=ask\n   Weight=alice\n\nNodeName=hop03",
		" Boards=1", " Boards=1 LastUser=alice").Replace(labReply(t, "26.05-cluster.txt.gz"))
	sections := map[string]string{}
	for _, section := range [...]struct{ what, next string }{
		{"node", "\nPartitionName="}, {"partition", "\nReservationName="}, {"reservation", "\nConfiguration data"},
	} {
		text, rest, _ := strings.Cut(cluster, section.next)
		sections[section.what], cluster = text, section.next+rest
	}
	sections["config"] = cluster
	return newSource(Options{}, &commands{runner: runFunc(func(c call) (string, error) {
		what := c.args[len(c.args)-1]
		if text, ok := sections[what]; ok {
			return text + "\n", nil
		}
		if text, ok := limitsOutput(t, c); ok {
			return text, nil
		}
		jobs := regexp.MustCompile(`SubmitTime=\d+`).ReplaceAllString(labReply(t, "26.05-jobs.txt.gz"), "${0}"+strings.TrimPrefix(c.timeFormat, "%s"))
		if what == "job" {
			return jobs, nil
		}
		for _, record := range regexp.MustCompile(`(?ms)^JobId=(\d+) .*?^   StdOut=\S*`).FindAllStringSubmatch(jobs, -1) {
			if record[1] == what {
				return record[0] + "\n", nil
			}
		}
		return "", &exitError{program: "scontrol", code: 1, stderr: "slurm_load_jobs error: Invalid job id specified"}
	})})
}

func captureAndRead(t *testing.T, src *Source, anonymize bool) (saved *slurmstate.Snapshot, content string) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "new")
	if err := Capture(t.Context(), src, dir, CaptureOptions{Anonymize: anonymize}); err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, file := range files {
		data, _ := os.ReadFile(file)
		content += string(data)
	}
	return mustRead(t, savedSource(dir)), content
}

func TestACaptureReadsAsTheLiveClusterDid(t *testing.T) {
	private := regexp.MustCompile(`alice|bob|carol|physics|biology|deadline"?[ ,]|cfd-a|données|forged|fell off|/lab|/tmp|jwt|127\.0|sbatch|\(100\d\)`)
	names := cmp.Options{
		cmpopts.IgnoreFields(slurmstate.Job{}, "Name", "User", "Group", "Account"),
		cmpopts.IgnoreFields(slurmstate.Node{}, "Address", "Reason", "ReasonBy"),
		cmpopts.IgnoreFields(slurmstate.Partition{}, "AllowGroups", "AllowAccounts", "DenyAccounts"),
		cmpopts.IgnoreFields(slurmstate.Reservation{}, "Name", "Users", "Accounts"),
	}
	oneLine := cmpopts.AcyclicTransformer("oneLine", func(s string) string { return strings.ReplaceAll(s, "\n", " ") })
	for name, src := range map[string]*Source{
		"scontrol": replayedScontrol(t),
		"v0.0.37":  openREST(t, REST{URL: serveHTTP(t, newSlurmrestd(t, "22.05", 37))}),
		"v0.0.40":  openREST(t, REST{URL: serveHTTP(t, newSlurmrestd(t, "24.11", 40))}),
		"v0.0.45":  openREST(t, REST{URL: serveHTTP(t, newSlurmrestd(t, "26.05", 45))}),
	} {
		live := mustRead(t, src)
		if len(live.Queue.Jobs) < 25 {
			t.Fatalf("%s has %d jobs: %v", name, len(live.Queue.Jobs), live.Queue.Failure)
		}
		for anonymize, options := range map[bool]cmp.Option{false: oneLine, true: names} {
			saved, content := captureAndRead(t, src, anonymize)
			figures := func(s *slurmstate.Snapshot) []any {
				return []any{s.Nodes, s.Partitions, s.Reservations, s.Settings, s.Skipped, s.Queue.Jobs, s.Queue.Coverage, s.Queue.Skipped}
			}
			if diff := cmp.Diff(figures(live), figures(saved), options, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("%s, anonymize %v: -live +saved\n%s", name, anonymize, diff)
			}
			if leaks := private.FindAllString(content, 5); anonymize && leaks != nil {
				t.Errorf("%s leaks %q", name, leaks)
			}
			waits := saved.Queue.Find(slurmstate.JobID{Number: 79})[0]
			if anonymize && !strings.Contains(strings.Join(saved.Reservations[0].Users, ""), waits.User) {
				t.Errorf("%s: carol is %s in her job and %q in her reservation", name, waits.User, saved.Reservations[0].Users)
			}
		}
	}
}

func TestACaptureOverwritesNothing(t *testing.T) {
	dir := t.TempDir()
	mine := saveFile(t, filepath.Join(dir, "nodes.txt"), "mine")
	err := Capture(t.Context(), replayedScontrol(t), dir, CaptureOptions{})
	content, _ := os.ReadFile(mine)
	files, _ := os.ReadDir(dir)
	if err == nil || !strings.Contains(err.Error(), "name a new folder") || string(content) != "mine" || len(files) != 1 {
		t.Errorf("got %v, %q and %v", err, content, files)
	}
}

func TestACaptureWithoutJobsSaysSo(t *testing.T) {
	dir := t.TempDir()
	server := newSlurmrestd(t, "24.11", 42)
	server.replies["/slurm/v0.0.42/diag"] = `{"statistics":{"jobs_pending":2000,"jobs_running":1}}`
	err := Capture(t.Context(), openREST(t, REST{URL: serveHTTP(t, server)}), dir, CaptureOptions{})
	if err == nil || !strings.Contains(err.Error(), "rest.max_jobs") {
		t.Errorf("got %v", err)
	}
	if saved := mustRead(t, savedSource(dir)); len(saved.Nodes) != 12 || saved.Queue.Coverage != slurmstate.NoJobs {
		t.Errorf("saved %d nodes, coverage %v", len(saved.Nodes), saved.Queue.Coverage)
	}
}
