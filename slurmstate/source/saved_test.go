package source

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"slurmbot/slurmstate"
)

// savedFolder writes files with the given contents, and opens their folder.
func savedFolder(t *testing.T, contents ...string) *Source {
	t.Helper()
	dir := t.TempDir()
	for i, text := range contents {
		if err := os.WriteFile(filepath.Join(dir, "file "+string(rune('a'+i))), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return savedSource(dir)
}

func savedSource(paths ...string) *Source { return newSource(Options{From: paths}, newSaved(paths, 0)) }

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text)) // a buffer cannot fail
	_ = w.Close()
	return packed.String()
}

func TestSavedOutputAsPeopleBringIt(t *testing.T) {
	figures := func(s *slurmstate.Snapshot) []any {
		return []any{s.Cluster, s.Settings, s.Nodes, s.Partitions, s.Reservations, s.Skipped, s.Queue.Jobs, s.Queue.Skipped}
	}
	want := figures(mustRead(t, savedSource(labCapture)))
	for name, change := range map[string]func(string) string{
		"plain":      func(s string) string { return s },
		"gzip":       gzipped,
		"CRLF":       func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":         func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"BOM":        func(s string) string { return "\uFEFF" + s },
		"no newline": strings.TrimSpace,
		"banner": func(s string) string {
			return "Last login: today\n*** x=1 ***\n[bob@login ~]$ scontrol show\n" + s + "[bob@login ~]$ "
		},
		"typescript": func(s string) string { return "$ scontrol show\r\n\x1b[?2004l\r" + s },
		"indented":   func(s string) string { return "    " + strings.ReplaceAll(s, "\n", "\n    ") },
		"UTF-16": func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return s
		},
	} {
		var apart []string
		together := ""
		for _, kind := range []string{"reservations", "config", "jobs", "nodes", "partitions"} {
			apart, together = append(apart, change(labText(t, kind))), together+labText(t, kind)
		}
		for _, files := range [][]string{apart, {change(together), "\x00\x01 no text"}, {change(together), together}} {
			if diff := cmp.Diff(want, figures(mustRead(t, savedFolder(t, files...)))); diff != "" {
				t.Errorf("%s in %d files (-want +got):\n%s", name, len(files), diff)
			}
		}
	}
}

func TestOneKindAlone(t *testing.T) {
	nodes := mustRead(t, savedFolder(t, labText(t, "nodes")))
	if len(nodes.Nodes) != 12 || nodes.HasPartitions || nodes.HasReservations || nodes.Queue.Coverage != slurmstate.NoJobs || nodes.Live {
		t.Errorf("nodes alone: %+v", nodes.Contents)
	}
	if jobs := mustRead(t, savedFolder(t, labText(t, "jobs"))); jobs.HasNodes || len(jobs.Queue.Jobs) != 19 || jobs.NodesAt.IsZero() {
		t.Errorf("jobs alone: %+v", jobs.Contents)
	}
}

func TestACaptureStatesItsMoment(t *testing.T) {
	s := mustRead(t, savedFolder(t,
		captureHeader+"1700000000\n"+labText(t, "nodes"), captureHeader+"1700000005 private\nNo jobs in the system\n"))
	if s.NodesAt.Unix() != 1700000000 || s.Queue.At.Unix() != 1700000005 || s.Queue.Coverage != slurmstate.OwnJobs {
		t.Errorf("nodes of %v, jobs of %v, coverage %v", s.NodesAt, s.Queue.At, s.Queue.Coverage)
	}
}

func TestSavedOutputIsReadAnewAndDatedByItsFile(t *testing.T) {
	source := savedFolder(t, labText(t, "nodes"))
	mustRead(t, source)
	path, changed := filepath.Join(source.options.From[0], "file a"), time.Unix(1800000000, 0)
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(labText(t, "nodes"), "hop0", "new0")), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Chtimes(path, changed, changed); err != nil {
		t.Fatal(err)
	}
	if s := mustRead(t, source); s.Node("new01") == nil || !s.NodesAt.Equal(changed) {
		t.Errorf("got %v of %v", s.Node("new01"), s.NodesAt)
	}
}

func TestUselessFilesSayWhatToRun(t *testing.T) {
	nodes := labText(t, "nodes")
	for text, want := range map[string]string{
		"": `holds no output of scontrol: save "scontrol -a -d show node"`,
		"PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST\ngpu up infinite 1 idle n1\n": "output of sinfo",
		"$ squeue\n   JOBID PARTITION     NAME     USER ST\n":                            "output of squeue",
		nodes[:100]:          "no whole record (node c-0-02: it has no",
		gzipped(nodes)[:300]: "unexpected EOF",
	} {
		if _, err := savedFolder(t, text).Read(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %q", text, err, want)
		}
	}
	if _, err := savedSource("no/such").Read(t.Context()); err == nil || !strings.Contains(err.Error(), "reading no/such: ") {
		t.Errorf("got %v", err)
	}
}
