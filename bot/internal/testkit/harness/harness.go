// Package harness builds the binary once for a test package, and runs it as a user would.
package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"slurmbot/bot/internal/testkit/lab"
)

// Patience is how long a test waits for what must happen. It is long, as it only passes in full when a test fails.
const Patience = 3 * time.Minute

// binaryDir is removed by Main.
var binaryDir = sync.OnceValues(func() (string, error) { return os.MkdirTemp("", "slurmbot-e2e-") })

var build = sync.OnceValues(func() (string, error) {
	dir, err := binaryDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "slurmbot")
	cmd := exec.Command("go", append(append([]string{"build", "-o", path}, buildFlags...), "./cmd/slurmbot")...)
	cmd.Dir = lab.Path()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return path, nil
})

// Main is a test package's TestMain.
func Main(m *testing.M) {
	m.Run()
	if dir, err := binaryDir(); err == nil {
		_ = os.RemoveAll(dir)
	}
}

// Binary returns the built binary, which has the race detector if the test does.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Home is a user's home folder, with no config or state at first.
type Home struct {
	Dir string
	// Env is the whole environment. A later entry overrides an earlier one.
	Env []string
	t   testing.TB
}

// NewHome returns an empty home. env adds to its environment, as "PATH="+cluster.Path() does.
func NewHome(t testing.TB, env ...string) *Home {
	dir := t.TempDir()
	return &Home{Dir: dir, t: t, Env: append([]string{"HOME=" + dir, "TMPDIR=" + dir, "PATH=" + os.Getenv("PATH"), "TZ=UTC", "GORACE=atexit_sleep_ms=0"}, env...)}
}

// ConfigPath is where the binary looks for its config by default.
func (h *Home) ConfigPath() string { return filepath.Join(h.Dir, ".config", "slurmbot", "config.yaml") }

// WriteConfig writes the config from its parts.
func (h *Home) WriteConfig(parts ...string) {
	h.t.Helper()
	path := h.ConfigPath()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(strings.Join(parts, "\n")+"\n"), 0o600)); err != nil {
		h.t.Fatal(err)
	}
}

func (h *Home) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, Binary(h.t), args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = h.Dir, h.Env, time.Second
	return cmd
}

// Output is what a subcommand printed, and its exit code.
type Output struct {
	Out, Err string
	Code     int
}

// Run runs a subcommand to its end.
func (h *Home) Run(args ...string) Output {
	h.t.Helper()
	Binary(h.t) // built before the clock starts
	ctx, cancel := context.WithTimeout(h.t.Context(), Patience)
	defer cancel()
	cmd := h.command(ctx, args...)
	var out, errOut bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if err := cmd.Run(); cmd.ProcessState == nil || !cmd.ProcessState.Exited() {
		h.t.Fatalf("slurmbot %q: %v\n%s", args, err, &errOut)
	}
	return Output{out.String(), errOut.String(), cmd.ProcessState.ExitCode()}
}

// Eventually waits until something holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
