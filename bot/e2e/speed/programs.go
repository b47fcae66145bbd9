//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	refreshes = 20
	questions = 1000
	repeats   = 5
)

func (c *cluster) capture() string { return filepath.Join(c.dir, "capture") }

// peakKiB is the most memory that a finished process had resident.
func peakKiB(cmd *exec.Cmd) int64 { return cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss }

func percentile(samples []time.Duration, percent int) time.Duration {
	slices.Sort(samples)
	return samples[len(samples)*percent/100]
}

func medianTime(ctx context.Context, runs int, program string, args ...string) (time.Duration, error) {
	var samples []time.Duration
	for range runs {
		began := time.Now()
		if err := exec.CommandContext(ctx, program, args...).Run(); err != nil {
			return 0, fmt.Errorf("%s: %w", program, err)
		}
		samples = append(samples, time.Since(began))
	}
	return percentile(samples, 50), nil
}

// measureSlurm takes the baselines, and keeps scontrol's output as a capture.
func (c *cluster) measureSlurm(ctx context.Context) (err error) {
	if err := os.MkdirAll(c.capture(), 0o700); err != nil {
		return err
	}
	for _, what := range []string{"node", "partition", "reservation", "config"} {
		if _, err := c.save(ctx, what, ""); err != nil {
			return err
		}
	}
	if c.scontrolPeak, err = c.save(ctx, "job", "BENCHMARK"); err != nil {
		return err
	}
	if _, err := exec.LookPath("pestat"); err == nil {
		if c.pestat, err = medianTime(ctx, 1, "pestat", "-G"); err != nil {
			return err
		}
	}
	c.sinfo, err = medianTime(ctx, repeats, "sinfo", "-N", "-O", "NodeList,Gres,GresUsed")
	return err
}

func (c *cluster) save(ctx context.Context, what, secret string) (peak int64, err error) {
	file, err := os.Create(filepath.Join(c.capture(), what))
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	fmt.Fprintf(file, "# slurmbot capture %d secret=%s\n", time.Now().Unix(), secret)
	cmd := exec.CommandContext(ctx, "scontrol", "-a", "-d", "show", what)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "SLURM_TIME_FORMAT=%s~"+secret), file, os.Stderr
	if err := cmd.Run(); err != nil {
		return 0, fmt.Errorf("scontrol show %s: %w", what, err)
	}
	return peakKiB(cmd), nil
}

func (c *cluster) writeConfig(clusterKeys string) (path string, err error) {
	path = filepath.Join(c.dir, "config.yaml")
	text := fmt.Sprintf("clusters: [{name: big, %s}]\nstate_dir: %s/state\nmetrics: {listen: '127.0.0.1:0'}\n", clusterKeys, c.dir)
	return path, os.WriteFile(path, []byte(text), 0o600)
}

// measureDaemon gives the daemon the capture, since from a live cluster of this size it would take over an hour to
// allow itself 20 reads.
func (c *cluster) measureDaemon(ctx context.Context, slurmbot string) error {
	config, err := c.writeConfig("poll: 1s, from: " + c.capture())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, slurmbot, "serve", "--verbose", "--config", config)
	logged, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	err = awaitRefreshes(logged)
	cancel()
	_ = cmd.Wait() // it was killed
	c.peak = peakKiB(cmd)
	return err
}

var (
	metricsAddress = regexp.MustCompile(`"serving metrics" address=(\S+)`)
	jobReads       = regexp.MustCompile(`(?m)^slurmbot_polls_total\{.*"jobs".*\} (\d+)$`)
)

func awaitRefreshes(logged io.Reader) error {
	var address []string
	for lines := bufio.NewScanner(logged); address == nil; address = metricsAddress.FindStringSubmatch(lines.Text()) {
		if last := lines.Text(); !lines.Scan() {
			return fmt.Errorf("the daemon ended: %s", last)
		}
	}
	go func() { _, _ = io.Copy(io.Discard, logged) }()
	for reads := 0; reads < refreshes; time.Sleep(2 * time.Second) {
		response, err := http.Get("http://" + address[1] + "/metrics")
		if err != nil {
			return err
		}
		body, err := io.ReadAll(response.Body)
		if err := errors.Join(err, response.Body.Close()); err != nil {
			return err
		}
		if found := jobReads.FindSubmatch(body); found != nil {
			reads, _ = strconv.Atoi(string(found[1])) // digits, by the pattern
		}
	}
	return nil
}

// countCalls compares the Slurm commands that one question causes with those of many more.
func (c *cluster) countCalls(ctx context.Context, slurmbot string) error {
	config, err := c.writeConfig("poll: 1h")
	if err != nil {
		return err
	}
	record := filepath.Join(c.dir, "calls")
	for _, program := range []string{"scontrol", "squeue", "sinfo", "sacct"} {
		script := fmt.Sprintf("#!/bin/sh\necho >>'%s'\nexec '%s/%s' \"$@\"\n", record, c.bin, program)
		if err := os.WriteFile(filepath.Join(c.dir, program), []byte(script), 0o700); err != nil {
			return err
		}
	}
	var calls []int
	for _, asked := range []int{1, 1 + questions} {
		cmd := exec.CommandContext(ctx, slurmbot, "chat", "--config", config)
		cmd.Env, cmd.Stdin = append(os.Environ(), "PATH="+c.dir), strings.NewReader(strings.Repeat("free gpus\n", asked))
		output, err := cmd.Output()
		if answered := bytes.Count(output, []byte("GPUs are free")); err != nil || answered != asked {
			return errors.Join(fmt.Errorf("%d of %d questions were answered", answered, asked), err)
		}
		lines, err := os.ReadFile(record)
		if err := errors.Join(err, os.Remove(record)); err != nil {
			return err
		}
		calls = append(calls, len(lines))
	}
	c.extraCalls = calls[1] - calls[0]
	return nil
}
