// Package prom gives a test a real Prometheus on loopback, filled with made-up series of GPU exporters. It needs Debian's
// prometheus package, so the tests that use it have the build tag "slurm".
package prom

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"slurmbot/bot/internal/testkit/harness"
)

// Start backfills what write writes as OpenMetrics, and returns the server's URL. It stops when its test ends.
func Start(t testing.TB, write func(io.Writer)) string {
	t.Helper()
	dir := t.TempDir()
	backfill(t, dir, write)
	return Serve(t, dir, "")
}

func backfill(t testing.TB, dir string, write func(io.Writer)) {
	file, err := os.Create(filepath.Join(dir, "made-up.txt"))
	if err != nil {
		t.Fatal(err)
	}
	text := bufio.NewWriterSize(file, 1<<20)
	write(text)
	fmt.Fprintln(text, "# EOF")
	if err := errors.Join(text.Flush(), file.Close()); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "promtool", "tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=24h", file.Name(), filepath.Join(dir, "data"))
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("promtool, of Debian's prometheus package: %v\n%s", err, out)
	}
}

// Serve starts a server with those settings on the folder data in dir, and returns its URL.
func Serve(t testing.TB, dir, settings string) string {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, "prometheus.yml"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, "prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0")
	cmd.Dir, cmd.Stderr = dir, log
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v: install Debian's prometheus package", err)
	}
	t.Cleanup(func() {
		stop()
		_, _ = cmd.Wait(), log.Close()
	})
	var listening [][]byte
	harness.Eventually(t, "Prometheus is ready", func() bool {
		text, _ := os.ReadFile(log.Name())
		listening = regexp.MustCompile(`"Listening on".* address=(\S+)`).FindSubmatch(text)
		return listening != nil && bytes.Contains(text, []byte("Server is ready"))
	})
	return "http://" + string(listening[1])
}
