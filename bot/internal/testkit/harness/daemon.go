package harness

import (
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Metrics is the part of a config that serves metrics on a free port, which Daemon.MetricsAddress then tells.
const Metrics = `metrics: {listen: "127.0.0.1:0"}`

// Daemon is a running `slurmbot serve`. It is killed when its test ends.
type Daemon struct {
	t       testing.TB
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
}

// Serve starts the daemon, without waiting for it to be ready.
func (h *Home) Serve() *Daemon {
	h.t.Helper()
	log, err := os.CreateTemp(h.Dir, "serve-*.log")
	if err != nil {
		h.t.Fatal(err)
	}
	defer log.Close() //nolint:errcheck // the daemon writes through its own descriptor
	d := &Daemon{t: h.t, cmd: h.command(context.Background(), "serve", "--verbose"), logPath: log.Name(), exited: make(chan struct{})}
	d.cmd.Stdout, d.cmd.Stderr = log, log
	if err := d.cmd.Start(); err != nil {
		h.t.Fatal(err)
	}
	go func() {
		_ = d.cmd.Wait() // ProcessState tells the rest
		close(d.exited)
	}()
	h.t.Cleanup(func() {
		d.Kill()
		text := d.Log()
		if strings.Contains(text, "DATA RACE") || strings.Contains(text, "panic") {
			h.t.Error("the daemon raced or panicked")
		}
		if h.t.Failed() {
			h.t.Logf("the daemon's log ends:\n%s", text[max(0, len(text)-6000):])
		}
	})
	return d
}

// Log returns all that the daemon has printed.
func (d *Daemon) Log() string {
	text, err := os.ReadFile(d.logPath)
	if err != nil {
		d.t.Error(err)
	}
	return string(text)
}

// AwaitLog waits until the log holds the text.
func (d *Daemon) AwaitLog(text string) {
	d.t.Helper()
	Eventually(d.t, "the log says "+text, func() bool { return strings.Contains(d.Log(), text) })
}

// Signal sends a signal, unless the daemon has ended.
func (d *Daemon) Signal(signal syscall.Signal) { _ = d.cmd.Process.Signal(signal) }

// Wait waits for the daemon to end, and returns its exit code.
func (d *Daemon) Wait() int {
	d.t.Helper()
	select {
	case <-d.exited:
	case <-time.After(Patience):
		d.t.Fatal("the daemon did not end")
	}
	return d.cmd.ProcessState.ExitCode()
}

// Stop sends SIGTERM, after which the daemon must exit with 0.
func (d *Daemon) Stop() {
	d.t.Helper()
	d.Signal(syscall.SIGTERM)
	if code := d.Wait(); code != 0 {
		d.t.Errorf("after SIGTERM the daemon exited with %d", code)
	}
}

// Kill sends SIGKILL, and waits.
func (d *Daemon) Kill() {
	d.Signal(syscall.SIGKILL)
	<-d.exited
}

// MetricsAddress waits until metrics are served, and returns where.
func (d *Daemon) MetricsAddress() string {
	d.t.Helper()
	d.AwaitLog("serving metrics")
	return regexp.MustCompile(`"serving metrics" address=(\S+)`).FindStringSubmatch(d.Log())[1]
}

// Metric scrapes the daemon, and adds up the samples whose line starts with prefix.
func (d *Daemon) Metric(prefix string) float64 {
	d.t.Helper()
	response := d.get("/metrics")
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		d.t.Fatal(err)
	}
	total := 0.0
	for line := range strings.Lines(string(body)) {
		if fields := strings.Fields(line); strings.HasPrefix(line, prefix) {
			value, _ := strconv.ParseFloat(fields[len(fields)-1], 64)
			total += value
		}
	}
	return total
}

// Status is that of the answer to a path at the metrics' address.
func (d *Daemon) Status(path string) int {
	d.t.Helper()
	response := d.get(path)
	defer response.Body.Close()
	return response.StatusCode
}

func (d *Daemon) get(path string) *http.Response {
	d.t.Helper()
	client := http.Client{Timeout: Patience, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get("http://" + d.MetricsAddress() + path)
	if err != nil {
		d.t.Fatal(err)
	}
	return response
}

// Pid is the daemon's process id.
func (d *Daemon) Pid() int { return d.cmd.Process.Pid }
