package slurmstate_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"slurmbot/slurmstate"
)

// gpuRig is a made-up node of four GPUs, whose exporter is scraped every 30 seconds and judged read after read.
type gpuRig struct {
	now   time.Time
	nodes []slurmstate.Node
	queue slurmstate.QueueContents
	host  string
	// use gives an exported GPU's sample, and label the job that it names.
	use   func(index int, at time.Time) float64
	label map[int]string
	sizes []float64
	last  *slurmstate.GPUUse
}

var gpuEpoch = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)

func newGPURig() *gpuRig {
	return &gpuRig{
		now: gpuEpoch, host: "g1", queue: slurmstate.QueueContents{Coverage: slurmstate.AllJobs}, use: func(int, time.Time) float64 { return 0 },
		nodes: []slurmstate.Node{{Name: "g1", GPUs: []slurmstate.NodeGPUs{{Type: "a100", Total: 4, Used: slurmstate.Some(0)}}}},
	}
}

func (r *gpuRig) start(number uint32, ago time.Duration, indices ...int) {
	held := slurmstate.HeldGPUs{Type: r.nodes[0].GPUs[0].Type, Count: len(indices), Indices: slurmstate.RangesOf(indices)}
	r.queue.Jobs = append(r.queue.Jobs, slurmstate.Job{
		ID: slurmstate.JobID{Number: number}, Number: number, User: "alice", State: slurmstate.JobRunning, Started: r.now.Add(-ago),
		Shares: []slurmstate.Share{{Node: r.nodes[0].Name, GPUs: []slurmstate.HeldGPUs{held}}},
	})
}

func (r *gpuRig) thirdWorks(until time.Time) {
	r.use = func(i int, at time.Time) float64 {
		if i == 2 && at.Before(until) {
			return 90
		}
		return 0
	}
}

// read moves the clock on, and judges.
func (r *gpuRig) read(after time.Duration) *slurmstate.Snapshot {
	r.now = r.now.Add(after)
	queue := r.queue
	queue.At, queue.Jobs = r.now, slices.Clone(queue.Jobs)
	s := slurmstate.NewSnapshot(slurmstate.Contents{Live: true, NodesAt: r.now, Nodes: r.nodes, Queue: slurmstate.NewQueue(queue)})
	e := slurmstate.NewGPUEvidence(s, time.Hour)
	for index := range 4 {
		series := slurmstate.GPUSeries{Host: slurmstate.ExportedHost{Exporter: "made up", Value: r.host}, Index: index, Job: r.label[index]}
		var samples []slurmstate.GPUSample
		for at := e.Window.Start().Add(time.Second); !at.After(r.now); at = at.Add(30 * time.Second) {
			samples = append(samples, slurmstate.GPUSample{At: at, Value: r.use(index, at)})
		}
		e.AddWhole(series, samples)
		e.AddRecent(series, samples[len(samples)-10:])
		if r.sizes != nil {
			e.AddSize(series, []slurmstate.GPUSample{{At: r.now, Value: r.sizes[index]}})
		}
	}
	r.last = e.Judge(r.last)
	return s.WithGPUUse(r.last)
}

// expect reads, and checks the first job's first GPU and the node's strays.
func (r *gpuRig) expect(t *testing.T, after time.Duration, state slurmstate.GPUState, strays string) {
	t.Helper()
	s, got := r.read(after), ""
	for _, p := range s.Problems(&s.Nodes[0], slurmstate.DefaultThresholds(), r.now) {
		got += p.GPUs
	}
	if gpu := s.GPUUse.Of(&s.Queue.Jobs[0])[0]; gpu.State != state || got != strays {
		t.Errorf("after %s the GPU is %s with strays %q, want %s with %q", r.now.Sub(gpuEpoch), gpu.State, got, state, strays)
	}
}

func TestAContradictionOutlastsTheGPUBeingGivenOut(t *testing.T) {
	r := newGPURig()
	r.start(1, 3*time.Hour, 0)
	r.thirdWorks(gpuEpoch.Add(2 * time.Hour))
	r.expect(t, 0, slurmstate.GPUUnknown, "2")
	r.start(2, 0, 2)
	r.expect(t, time.Minute, slurmstate.GPUUnknown, "")
	r.expect(t, 90*time.Minute, slurmstate.GPUUnknown, "")
	r.expect(t, 2*time.Hour, slurmstate.GPUIdle, "")
}

func TestTheWorkOfAJobThatWasSeenContradictsNothing(t *testing.T) {
	r := newGPURig()
	r.start(1, 3*time.Hour, 0)
	r.start(2, 3*time.Hour, 2)
	r.thirdWorks(gpuEpoch.Add(55 * time.Second))
	r.expect(t, 0, slurmstate.GPUIdle, "")
	r.queue.Jobs = r.queue.Jobs[:1]
	r.expect(t, time.Minute, slurmstate.GPUIdle, "")
	r.expect(t, 10*time.Minute, slurmstate.GPUIdle, "")
	r.last = nil
	r.expect(t, 0, slurmstate.GPUUnknown, "")
}

func TestAJobThatHasJustEndedIsNoStray(t *testing.T) {
	r := newGPURig()
	r.start(1, 3*time.Hour, 0)
	r.queue.Jobs = append(r.queue.Jobs, slurmstate.Job{State: slurmstate.JobCompleted, NodeList: "g1", Ends: r.now.Add(-10 * time.Second)})
	r.thirdWorks(gpuEpoch.Add(time.Hour))
	r.expect(t, 0, slurmstate.GPUUnknown, "")
	r.expect(t, 3*time.Minute, slurmstate.GPUUnknown, "2")
}

func TestAHiddenJobExplainsOneWorkingGPU(t *testing.T) {
	r := newGPURig()
	r.start(1, 3*time.Hour, 0)
	r.queue.Coverage, r.nodes[0].GPUs[0].Used = slurmstate.OwnJobs, slurmstate.Some(2)
	r.thirdWorks(gpuEpoch.Add(time.Hour))
	r.expect(t, 0, slurmstate.GPUIdle, "")
	r.use = func(index int, _ time.Time) float64 { return float64(index / 2 * 90) }
	r.expect(t, time.Minute, slurmstate.GPUUnknown, "")
}

func TestASliceIsNeverIdle(t *testing.T) {
	r := newGPURig()
	r.nodes[0].GPUs[0].Type, r.label = "a100_3g.20gb", map[int]string{0: "1"}
	r.start(1, 3*time.Hour, 0)
	r.expect(t, 0, slurmstate.GPUUnknown, "")
}

func TestAVerdictBelongsToOneRun(t *testing.T) {
	r := newGPURig()
	r.start(1, 3*time.Hour, 0)
	s := r.read(0)
	if len(s.GPUUse.WasteOf(&s.Queue.Jobs[0]).GPUs) != 1 {
		t.Fatal("the job is not idle to begin with")
	}
	for name, change := range map[string]func(*slurmstate.Job){
		"requeued":  func(j *slurmstate.Job) { j.Started = r.now },
		"resumed":   func(j *slurmstate.Job) { j.SuspendedAt = r.now },
		"stopped":   func(j *slurmstate.Job) { j.State = "STOPPED" },
		"ended":     func(j *slurmstate.Job) { j.State = slurmstate.JobCompleted },
		"another's": func(j *slurmstate.Job) { j.User = "bob" },
	} {
		job := s.Queue.Jobs[0]
		if change(&job); len(s.GPUUse.WasteOf(&job).GPUs) > 0 {
			t.Errorf("a job that is %s is called idle", name)
		}
	}
}

func TestLabelsNameNodes(t *testing.T) {
	for _, c := range []struct {
		// The job is on the first node. A name may have its address after a slash.
		nodes, label string
		matches      bool
	}{
		{"g1", "G1.hpc.example.org.:9400", true}, {"g1.a.org", "g1:9400", true}, {"g1.a g1.b", "g1.a.org", true},
		{"g1/10.0.0.7", "10.0.0.7:9400", true}, {"g1/fd00::7", "[fd00::7]:9400", true}, {"g1/node7.ib", "node7", true},
		{"g1.a g1.b", "g1", false}, {"g1.a.org", "g1.b.org", false}, {"10", "10.0.0.7", false}, {"g1", "g10", false},
		{"g1/127.0.0.1 g2/127.0.0.1", "127.0.0.1", false}, {"g1/g2 g2", "g2", false}, {"g1", "", false},
	} {
		r := newGPURig()
		model := r.nodes[0]
		r.nodes, r.host = nil, c.label
		for node := range strings.FieldsSeq(c.nodes) {
			model.Name, model.Address, _ = strings.Cut(node, "/")
			r.nodes = append(r.nodes, model)
		}
		r.start(1, 3*time.Hour, 0)
		if got := r.read(0).Waste(slurmstate.Scope{}, nil).Wasted == 1; got != c.matches {
			t.Errorf("%q names the first of %s: %t", c.label, c.nodes, got)
		}
	}
}

// The reported sizes are nvidia-smi's for an H100, an A100, an A40, a T4, an H200 and an H100 NVL.
func TestTheExporterTellsSizesAsSold(t *testing.T) {
	for reported, want := range map[float64]slurmstate.MiB{81559: 80, 40960: 40, 46068: 48, 15360: 16, 143771: 141, 95830: 94, 65520: 64, 4294967295: 0} {
		r := newGPURig()
		r.nodes[0].GPUs[0].Type, r.sizes = "", slices.Repeat([]float64{reported}, 4)
		r.read(0)
		r.sizes = nil
		if s := r.read(time.Minute); s.GPUMemory(&s.Nodes[0], "").Value != want<<10 {
			t.Errorf("%.0f MiB is taken as %s, want %dG", reported, s.GPUMemory(&s.Nodes[0], "").Value, want)
		}
	}
	r := newGPURig()
	r.sizes = []float64{40960, 40960, 81920, 81920}
	if s := r.read(0); s.GPUMemory(&s.Nodes[0], "a100").Known {
		t.Error("GPUs of one type and two sizes are given one")
	}
}

// Slurm's index is shuffled, so only a label, a whole node or a contradiction can save a busy job.
func TestNoBusyJobIsCalledIdleWhateverTheNumbering(t *testing.T) {
	random, idle := rand.New(rand.NewPCG(16, 1)), 0
	for round := range 500 {
		r, actual, count := newGPURig(), random.Perm(4), 1+random.IntN(4)
		r.start(1, time.Duration(random.IntN(240))*time.Minute, []int{0, 1, 2, 3}[:count]...)
		if r.label = map[int]string{}; random.IntN(2) == 0 {
			for _, index := range actual[:count] {
				r.label[index] = "1"
			}
		}
		// Each of the first few GPUs works for one sample.
		busy, burst := actual[:random.IntN(count+1)], r.now.Add(-time.Duration(random.IntN(118)+1)*30*time.Second)
		r.use = func(index int, at time.Time) float64 {
			if slices.Contains(busy, index) && !at.Before(burst) && at.Sub(burst) < 30*time.Second {
				return 1
			}
			return 0
		}
		wasted := r.read(0).Waste(slurmstate.Scope{}, nil).Wasted
		if idle += wasted; wasted > count-len(busy) {
			t.Fatalf("round %d: %d of %d are called idle, and %d work", round, wasted, count, len(busy))
		}
	}
	if idle < 100 {
		t.Errorf("only %d GPUs were found idle", idle)
	}
}
