package slurmstate_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"slurmbot/slurmstate"
)

// patient is a made-up node, well until a case changes it: one old job keeps 22 of its 24 CPUs busy.
type patient struct {
	slurmstate.Node
	jobs    []slurmstate.Job
	jobsAge time.Duration
	now     time.Time
}

func newPatient() *patient {
	p := &patient{now: time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC), Node: slurmstate.Node{
		Name: "n1", State: slurmstate.NodeState{"MIXED"}, Sockets: 2, CoresPerSocket: 12, ThreadsPerCore: 1,
		CPUs: 24, UsableCPUs: 24, AllocatedCPUs: 22, Load: slurmstate.Some(22.0),
		Memory: 100000, AllocatedMemory: slurmstate.Some[slurmstate.MiB](50000), FreeMemory: slurmstate.Some[slurmstate.MiB](60000),
	}}
	p.addJob(0, 22)
	return p
}

func (p *patient) addJob(firstCPU, cpus int32) {
	ids := slurmstate.Ranges{{First: firstCPU, Last: firstCPU + cpus - 1, Step: 1}}
	p.jobs = append(p.jobs, slurmstate.Job{
		State: slurmstate.JobRunning, Started: p.now.Add(-time.Hour), Size: slurmstate.JobSize{Nodes: 1},
		Shares: []slurmstate.Share{{Node: "n1", CPUs: slurmstate.Some(int(cpus)), CPUIDs: ids}},
	})
}

func (p *patient) findings() string {
	s := slurmstate.NewSnapshot(slurmstate.Contents{
		Live: true, NodesAt: p.now, Nodes: []slurmstate.Node{p.Node},
		Queue: slurmstate.NewQueue(slurmstate.QueueContents{At: p.now.Add(-p.jobsAge), Coverage: slurmstate.AllJobs, Jobs: p.jobs}),
	})
	var found []string
	for _, problem := range s.Problems(&s.Nodes[0], slurmstate.DefaultThresholds(), p.now) {
		found = append(found, fmt.Sprint(problem.Kind, map[bool]string{true: "!", false: "?"}[problem.Red]))
	}
	return strings.Join(found, " ")
}

func TestProblems(t *testing.T) {
	oneGPU := []slurmstate.NodeGPUs{{Type: "a100", Total: 4}, {Type: "t4", Total: 1, Used: slurmstate.Some(1)}}
	oneGPU[0].Used.Known = true
	twoJobsOneCPU := func(p *patient, secondCPU int32) {
		p.jobs, p.AllocatedCPUs, p.Load.Value = nil, 1, 1
		p.addJob(0, 1)
		p.addJob(secondCPU, 1)
	}
	for _, c := range []struct {
		name   string
		change func(*patient)
		want   string // ! is red and ? a warning
	}{
		{"well", func(*patient) {}, ""},
		{"22 CPUs with a load of 1.07", func(p *patient) { p.Load.Value = 1.07 }, "low_load!"},
		{"load over by 2", func(p *patient) { p.Load.Value = 24 }, ""},
		{"load over by 4", func(p *patient) { p.Load.Value = 26 }, "high_load?"},
		{"load over by more", func(p *patient) { p.Load.Value = 26.1 }, "high_load!"},
		{"one thread busy on each core", func(p *patient) { p.Sockets, p.ThreadsPerCore, p.Load.Value = 1, 2, 11 }, ""},
		{"cores counted as CPUs", func(p *patient) { p.ThreadsPerCore, p.Load.Value = 2, 11 }, "low_load!"},
		{"unknown figures", func(p *patient) {
			p.Load.Known, p.Load.Value, p.FreeMemory.Known, p.FreeMemory.Value = false, 0, false, 0
		}, ""},
		{"busy CPUs beside one GPU", func(p *patient) { p.GPUs = oneGPU }, ""},
		{"one busy CPU beside one GPU of the second type", func(p *patient) { p.GPUs, p.Load.Value = oneGPU, 1 }, ""},
		{"down*, with its last load", func(p *patient) { p.State, p.Load.Value = slurmstate.NodeState{"DOWN", "NOT_RESPONDING"}, 99 }, "state!"},
		{"idle*", func(p *patient) { p.State = slurmstate.NodeState{"IDLE", "NOT_RESPONDING"} }, "state!"},
		{"fail", func(p *patient) { p.State = slurmstate.NodeState{"MIXED", "FAIL"} }, "state!"},
		{"saving power", func(p *patient) { p.State = slurmstate.NodeState{"IDLE", "POWERED_DOWN"} }, ""},
		{"a new job", func(p *patient) { p.jobs[0].Started, p.Load.Value = p.now.Add(-14*time.Minute), 0 }, ""},
		{"a new job on a draining node", func(p *patient) { p.jobs[0].Started, p.State = p.now, slurmstate.NodeState{"MIXED", "DRAIN"} }, "state!"},
		{"a job newer than the list of jobs", func(p *patient) { p.jobs, p.jobsAge, p.Load.Value = nil, time.Minute, 0 }, ""},
		{"cache on an idle node", func(p *patient) { p.jobs, p.AllocatedCPUs, p.Load.Value, p.FreeMemory.Value = nil, 0, 0, 500 }, ""},
		{"jobs use the memory that they were given", func(p *patient) { p.AllocatedMemory.Value, p.FreeMemory.Value = 100000, 500 }, ""},
		{"more in use than was given", func(p *patient) { p.FreeMemory.Value = 500 }, "low_memory?"},
		{"the same under overload", func(p *patient) { p.FreeMemory.Value, p.Load.Value = 500, 60 }, "high_load! low_memory!"},
		{"unbounded jobs at 9%", func(p *patient) { p.AllocatedMemory.Value, p.FreeMemory.Value = 0, 9000 }, "low_memory!"},
		{"unbounded jobs at 19%", func(p *patient) { p.AllocatedMemory.Value, p.FreeMemory.Value = 0, 19000 }, "low_memory?"},
		{"a multi-node job", func(p *patient) { p.jobs[0].Size.Nodes = 2 }, "partly_used?"},
		{"two jobs on one CPU", func(p *patient) { twoJobsOneCPU(p, 0); p.jobsAge = time.Minute }, "oversubscribed!"},
		{"one of them suspended", func(p *patient) { twoJobsOneCPU(p, 0); p.jobs[0].State = slurmstate.JobSuspended }, ""},
		{"a job ended after the jobs were read", func(p *patient) { twoJobsOneCPU(p, 1); p.jobsAge = time.Minute }, ""},
	} {
		p := newPatient()
		c.change(p)
		if got := p.findings(); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
