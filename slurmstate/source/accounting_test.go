package source

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"slurmbot/slurmstate"
)

// runFunc stands in for Slurm's commands.
type runFunc func(c call) (output string, err error)

func (f runFunc) run(_ context.Context, c call, read func(io.Reader) error) error {
	output, err := f(c)
	if err != nil {
		return err
	}
	return read(strings.NewReader(output))
}

func (runFunc) close() error { return nil }

func TestAFailureOfSacctIsReported(t *testing.T) {
	for stderr, want := range map[string]string{
		"sacct: fatal: AllocGRES is deprecated, please use AllocTRES": "sacct failed: sacct: fatal: AllocGRES",
		"Slurm accounting storage is disabled":                        "",
	} {
		c := commands{runner: runFunc(func(c call) (string, error) {
			if args := strings.Join(c.args, " "); args != "--helpformat" && !strings.Contains(args, "AllocTRES") || strings.Contains(args, "GRES") {
				t.Errorf("asked for %s", args)
			}
			return "", &exitError{program: c.program, code: 1, stderr: stderr}
		})}
		_, err := c.finishedJob(t.Context(), slurmstate.NewSnapshot(slurmstate.Contents{}), slurmstate.JobID{Number: 61})
		if (err == nil) != (want == "") || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v", stderr, err)
		}
	}
}

func TestLatestRun(t *testing.T) {
	day := int64(0)
	record := func(label, user, name string, state slurmstate.JobState) slurmstate.Job {
		id, _ := slurmstate.ParseJobID(label)
		day++
		return slurmstate.Job{ID: id, Number: id.Number, User: user, Name: name, State: state, Submitted: time.Unix(day*86400, 0)}
	}
	const done = slurmstate.JobCompleted
	for want, records := range map[string][]slurmstate.Job{
		"new":   {record("7_1", "alice", "old", done), record("7", "alice", "new", done)},
		"b c":   {record("7_0", "bob", "a", done), record("7_1", "alice", "b", done), record("7_2", "alice", "c", done)},
		"again": {record("7", "alice", "first", slurmstate.JobNodeFail), record("7", "alice", "again", done)},
		"":      {record("7", "alice", "old", done), record("7", "bob", "runaway", slurmstate.JobRunning), record("8", "bob", "other", done)},
	} {
		var names []string
		for _, job := range latestRun(records, slurmstate.JobID{Number: 7}) {
			names = append(names, job.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
