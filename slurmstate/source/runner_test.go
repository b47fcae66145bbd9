//go:build unix

package source

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// installScript puts a shell script first on PATH, and returns its folder.
func installScript(t *testing.T, name, script string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	return dir
}

// eachRunner runs a test locally, and through a stand-in for ssh whose login prints banners and sets a variable.
func eachRunner(t *testing.T, timeout time.Duration, test func(*testing.T, runner)) {
	installScript(t, "ssh", `for last; do :; done; echo Welcome >&2; printf 'NodeName=banner'; SQUEUE_USERS=me exec sh -c "$last"`)
	for name, destination := range map[string]string{"local": "", "ssh": "login"} {
		t.Run(name, func(t *testing.T) {
			r, err := newRunner(Options{SSH: destination, Timeout: timeout})
			if err != nil {
				t.Fatal(err)
			}
			test(t, r)
			if err := r.close(); err != nil {
				t.Error(err)
			}
		})
	}
}

func outputOf(ctx context.Context, r runner, c call) (string, error) {
	var output strings.Builder
	err := r.run(ctx, c, func(from io.Reader) error {
		_, err := io.Copy(&output, from)
		return err
	})
	return output.String(), err
}

func TestCommandsGetOnlyTheEnvironmentThatTheyNeed(t *testing.T) {
	for name, value := range map[string]string{
		"SQUEUE_FORMAT": "%u", "SQUEUE_PARTITION": "cpu", "SLURM_TIME_FORMAT": "relative", "SLURM_JSON": "1",
		"SLURMBOT_SLACK_BOT_TOKEN": "xoxb-1", "SLURM_CONF": "/etc/other.conf", "KRB5CCNAME": "ticket",
	} {
		t.Setenv(name, value)
	}
	installScript(t, "scontrol", `env | grep -E '^(SQUEUE_|SLURM_(TIME|JSON|CONF=|BITSTR)|SLURMBOT_SLACK|KRB5CC)' | LC_ALL=C sort`)
	eachRunner(t, 0, func(t *testing.T, r runner) {
		const want = "KRB5CCNAME=ticket\nSLURM_BITSTR_LEN=0\nSLURM_CONF=/etc/other.conf\nSLURM_TIME_FORMAT=%s\n"
		if got, err := outputOf(t.Context(), r, call{program: "scontrol"}); got != want || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestArgumentsStayText(t *testing.T) {
	installScript(t, "scontrol", `printf '<%s>' "$@"; cat`)
	eachRunner(t, 0, func(t *testing.T, r runner) {
		got, err := outputOf(t.Context(), r, call{program: "scontrol", args: []string{"a b", "it's", "$(echo x);`echo y`!\n*", ""}})
		if got != "<a b><it's><$(echo x);`echo y`!\n*><>" || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestFailuresAreExplained(t *testing.T) {
	installScript(t, "scontrol", `eval "$1"; exit 1`)
	eachRunner(t, 0, func(t *testing.T, r runner) {
		for script, want := range map[string]string{
			"echo 'slurm_load_node error: Unable to contact slurm controller (connect failure)' >&2": "cannot be reached (try scontrol ping)",
			"echo 'slurm_load_partitions error: Access/permission denied' >&2":                       "PrivateData",
			"head -c 100000 /dev/zero | tr '\\0' x >&2":                                              "failed: xxx",
		} {
			_, err := outputOf(t.Context(), r, call{program: "scontrol", args: []string{script}})
			if err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 200 {
				t.Errorf("%s: got %v, want %q", script, err, want)
			}
		}
		if _, err := outputOf(t.Context(), r, call{program: "no-such-command"}); err == nil || !strings.Contains(err.Error(), "not on PATH") {
			t.Errorf("got %v", err)
		}
	})
}

func TestAHungCommandIsStopped(t *testing.T) {
	installScript(t, "scontrol", "sleep 3600 & wait")
	eachRunner(t, 100*time.Millisecond, func(t *testing.T, r runner) {
		if _, err := outputOf(t.Context(), r, call{program: "scontrol"}); err == nil || !strings.Contains(err.Error(), "no answer within 100ms") {
			t.Errorf("got %v", err)
		}
	})
}

func TestAFloodIsStoppedOnceItIsRefused(t *testing.T) {
	installScript(t, "scontrol", "exec yes")
	eachRunner(t, time.Hour, func(t *testing.T, r runner) {
		err := r.run(t.Context(), call{program: "scontrol"}, func(io.Reader) error { return errLongOutput })
		if !errors.Is(err, errLongOutput) {
			t.Errorf("got %v", err)
		}
	})
}

func TestOutputPastTheLimitIsAnErrorAndNotAnEnd(t *testing.T) {
	if _, err := io.ReadAll(&limited{io.LimitedReader{R: strings.NewReader("12345"), N: 3}}); !errors.Is(err, errLongOutput) {
		t.Errorf("got %v", err)
	}
}

func TestSSHNeverPromptsAndKeepsTheSecretOutOfSight(t *testing.T) {
	dir := installScript(t, "ssh", `echo "$@" >"$(dirname "$0")/args"; echo 'Host key verification failed.' >&2; exit 255`)
	r, err := newSSH("login", time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	_, err = outputOf(t.Context(), r, call{program: "scontrol", timeFormat: "%s~SECRET"})
	if err == nil || !strings.Contains(err.Error(), `Host key verification failed. ("ssh login true" must work`) {
		t.Errorf("got %v", err)
	}
	data, _ := os.ReadFile(filepath.Join(dir, "args"))
	args := string(data)
	if !strings.Contains(args, "BatchMode=yes") || !strings.Contains(args, "ControlMaster=auto") ||
		!strings.HasSuffix(args, "-- login sh -s\n") || strings.Contains(args, "SECRET") || strings.Contains(args, "HostKey") {
		t.Errorf("ssh was run with %s", args)
	}
	if err := r.close(); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(r.dir); err == nil {
		t.Error("the socket's folder was left behind")
	}
}

func TestOpenRefuses(t *testing.T) {
	for _, options := range []Options{{SSH: "-oProxyCommand=x"}, {SSH: "login -p 22"}, {SSH: "login", From: []string{"."}}} {
		if _, err := Open(options); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
}

func TestAPipeIsReadOnceAndKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	if err := unix.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	source := savedSource(path)
	impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := source.Read(impatient); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("before anything is written: %v", err)
	}
	text, written := labText(t, "nodes")+labText(t, "jobs"), make(chan error)
	go func() { written <- os.WriteFile(path, []byte(text), 0) }()
	if s := mustRead(t, source); len(s.Nodes) != 12 || len(s.Queue.Jobs) != 19 {
		t.Errorf("%d nodes and %d jobs", len(s.Nodes), len(s.Queue.Jobs))
	}
	if err := <-written; err != nil {
		t.Error(err)
	}
}

func TestAKilledCommandsLastLineIsNotItsError(t *testing.T) {
	installScript(t, "scontrol", "echo NodeName=n1; kill -9 $$")
	_, err := outputOf(t.Context(), local{time.Minute}, scontrolShow("node"))
	if err == nil || !strings.Contains(err.Error(), "did not finish (signal: killed)") {
		t.Errorf("got %v", err)
	}
}
