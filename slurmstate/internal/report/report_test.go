package report

import (
	"fmt"
	"testing"
	"time"

	"slurmbot/slurmstate"
)

// step is made up. It used a second of CPU, unless it has no memory, and then it has no figures.
func step(id string, state slurmstate.JobState, start, end, memory int64) Step {
	s := Step{ID: id, State: state, Started: time.Unix(start, 0), Ends: time.Unix(end, 0)}
	if memory > 0 {
		s.CPUTime, s.MemoryBytes, s.Sampled = time.Second, memory*mib, true
	}
	return s
}

func TestWhatStepsTell(t *testing.T) {
	const done, failed, killed, oom = slurmstate.JobCompleted, slurmstate.JobFailed, slurmstate.JobCancelled, slurmstate.JobOutOfMemory
	batch, byRoot := step("batch", done, 0, 100, 5), step("0", killed, 1, 9, 300)
	byRoot.KilledByRoot = true
	for _, c := range []struct {
		name  string
		state slurmstate.JobState
		steps []Step
		want  string
	}{
		{"one after another", done, []Step{batch, step("0", done, 0, 50, 300), step("1", done, 50, 99, 200)}, "3s 300"},
		{"side by side", done, []Step{batch, step("0", done, 0, 50, 300), step("1", done, 1, 50, 300)}, "3s 300 overlap"},
		{"nothing gathered", done, []Step{step("batch", done, 0, 100, 0)}, "unknown"},
		{"all purged", done, nil, "unknown"},
		{"the first purged", done, []Step{batch, step("2", done, 90, 99, 1)}, "unknown"},
		{"a node failed", slurmstate.JobNodeFail, []Step{step("batch", killed, 0, 100, 0), step("0", done, 0, 9, 7)}, "unknown killed"},
		{"still running", slurmstate.JobRunning, []Step{step("0", done, 0, 9, 7)}, "unknown"},
		{"the first to fail", done, []Step{batch, step("0", failed, 0, 60, 1), step("1", failed, 9, 20, 1)}, "3s 5 overlap bad 1 false"},
		{"out of memory", oom, []Step{step("batch", oom, 0, 100, 5), step("0", failed, 0, 5, 1), step("1", oom, 9, 99, 1)}, "3s 5 killed bad 1 true"},
		{"root killed it within its memory", done, []Step{batch, byRoot}, "2s 300 killed bad 0 false"},
		{"out of time", slurmstate.JobTimeout, []Step{step("batch", killed, 0, 100, 5), step("0", killed, 0, 100, 9)}, "2s 9 killed"},
	} {
		job := slurmstate.Job{State: c.state, Ends: time.Unix(100, 0), Size: slurmstate.JobSize{Memory: slurmstate.Some[slurmstate.MiB](800)}}
		r, got := OfSteps(&job, c.steps), "unknown"
		if r.CPUTime.Known || r.PeakMemory.Known {
			got = fmt.Sprint(r.CPUTime.Value, " ", int(r.PeakMemory.Value))
		}
		if r.StepsOverlap {
			got += " overlap"
		}
		if r.StepKilled {
			got += " killed"
		}
		if r.BadStep.Known {
			got += fmt.Sprint(" bad ", r.BadStep.Value.ID, " ", r.BadStep.Value.KilledForMemory)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestTheNamesOfLogs(t *testing.T) {
	plain := slurmstate.Job{ID: slurmstate.JobID{Number: 90}, Number: 90, Name: "n%j", User: "bob", State: slurmstate.JobRunning, NodeList: "c-0-[02-03]"}
	task, waiting, dropped := plain, plain, plain
	task.ID = slurmstate.JobID{Number: 76, Index: 3, Form: slurmstate.ArrayTask}
	waiting.State, waiting.NodeList, waiting.Tasks = slurmstate.JobPending, "", slurmstate.RangesOf([]int{3, 4})
	dropped.State, dropped.NodeList = slurmstate.JobCancelled, ""
	for _, c := range []struct {
		job   slurmstate.Job
		paths Paths
		want  slurmstate.Logs
	}{
		// As 24.11 printed these two, and as its sacct --expand-patterns filled them in.
		{plain, Paths{Out: "/a-%%-%4j-%x-%N-%J-%s-%n-%t-%A-%a-%b-%u-%q.o"}, slurmstate.Logs{Out: "/a-%-0090-n%j-c-0-02-90-batch-0-0-90-4294967294-4-bob-%q.o"}},
		{plain, Paths{Out: "/a-%-0090-n%j-%N-%J-%s-%n-%t.o", Filled: true}, slurmstate.Logs{Out: "/a-%-0090-n%j-c-0-02-90-batch-0-0.o"}},
		{plain, Paths{Out: "o%99j%", Err: `e\%j`, WorkDir: "/w%j"}, slurmstate.Logs{Out: "/w%j/o0000000090%", Err: "/w%j/e%j"}},
		{plain, Paths{Out: "/o", Err: "/o"}, slurmstate.Logs{Out: "/o"}},
		{plain, Paths{Out: "/dev/null", WorkDir: "/w", Batch: true}, slurmstate.Logs{}},
		{plain, Paths{WorkDir: "/w"}, slurmstate.Logs{}},
		{task, Paths{WorkDir: "/w", Batch: true}, slurmstate.Logs{Out: "/w/slurm-76_3.out", Guessed: true}},
		{waiting, Paths{Out: "/slurm-90_4294967294-%N.out", Filled: true}, slurmstate.Logs{Out: "/slurm-90_%a-%N.out"}},
		{dropped, Paths{Out: "/o"}, slurmstate.Logs{}},
	} {
		if got := c.paths.Logs(&c.job); got != c.want {
			t.Errorf("%+v: got %+v, want %+v", c.paths, got, c.want)
		}
	}
}
