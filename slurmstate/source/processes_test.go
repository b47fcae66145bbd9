package source

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"slurmbot/slurmstate"

	"github.com/google/go-cmp/cmp"
)

func TestProcessesAreAskedForByNumberAndWithoutArguments(t *testing.T) {
	node := runFunc(func(c call) (string, error) {
		switch command := c.program + " " + strings.Join(c.args, " "); command {
		case "scontrol listpids 61 n1":
			return "PID JOBID STEPID LOCALID GLOBALID\n437 61 batch 0 0\n-1 61 extern 0 0\n500 61 0 - -\n437 61 0 - -\n9 62 0 0 0\n", nil
		case "ps -o pid=,stat=,nlwp=,pcpu=,rss=,time=,comm= -p 437,500":
			return "  437 S     1  0.0  1536 00:00:00 sh\n  500 Rl   12  987 2097152 1-02:03:04 my solver\n", nil
		default:
			t.Errorf("ran %s", command)
			return "", nil
		}
	})
	got, err := jobProcesses(t.Context(), node, "n1", 61)
	want := []slurmstate.Process{
		{PID: 437, Program: "sh", State: "S", Threads: 1, Memory: 2},
		{PID: 500, Program: "my solver", State: "Rl", Threads: 12, CPUPercent: 987, Memory: 2048, CPUTime: 26*time.Hour + 184*time.Second},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestOnlyAHostsNameReachesSSH(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for _, node := range []string{"", "n1;id", "root@n1", "n1 n2", "-V"} {
		if _, err := (NodeAccess{}).Processes(t.Context(), node, "", 61); err == nil || strings.Contains(err.Error(), "PATH") {
			t.Errorf("%q gave %v", node, err)
		}
	}
}

func TestANodeIsDialledAtItsAddress(t *testing.T) {
	node := mustRead(t, savedSource(labCapture)).Node("c-0-02")
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	for reachable, want := range map[string]string{"127.0.0.1": "127.0.0.1\n", "c-0-02": "127.0.0.1\nc-0-02\n"} {
		dialled := filepath.Join(t.TempDir(), "dialled")
		script := fmt.Sprintf("#!/bin/sh\nwhile [ \"$1\" != -- ]; do shift; done\necho $2 >>%s\n[ $2 = %s ] || exit 255\necho '%s'\n", dialled, reachable, outputMark)
		if err := os.WriteFile(filepath.Join(dir, "ssh"), []byte(script), 0o700); err != nil { //nolint:gosec // it is a program
			t.Fatal(err)
		}
		_, err := NodeAccess{}.Processes(t.Context(), node.Name, node.Address, 61)
		if got, _ := os.ReadFile(dialled); err != nil || string(got) != want {
			t.Errorf("with %s reachable: dialled %q, %v", reachable, got, err)
		}
	}
}

func FuzzProcessRow(f *testing.F) {
	f.Add("  500 Rl   12  987 2097152 1-02:03:04 my solver")
	f.Add("1 S 1 NaN -5000 00:00 sh")
	f.Fuzz(func(t *testing.T, row string) {
		p, err := parseProcess(strings.Fields(row))
		if err != nil {
			return
		}
		if _, err := json.Marshal(p); err != nil || p.PID < 0 || p.Threads < 0 || p.CPUPercent < 0 || p.Memory < 0 || p.CPUTime < 0 {
			t.Errorf("%q gave %+v, %v", row, p, err)
		}
	})
}
