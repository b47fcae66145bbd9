package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// The jobs here are made up, in the shapes that Slurm 24.11 gives them as they run, end and are requeued.

var noon = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

func minute(n int) time.Time { return noon.Add(time.Duration(n) * time.Minute) }

// rig is a recorder and a reader on one store.
type rig struct {
	testing.TB
	dir      string
	store    *store.Store
	recorder *Recorder
	*Reader
}

func newRig(t testing.TB) *rig { return rigIn(t, t.TempDir()) }

func rigIn(t testing.TB, dir string) *rig {
	s, err := store.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return &rig{t, dir, s, NewRecorder(s, 0), NewReader(s, time.UTC)}
}

func (r *rig) restart() { r.recorder = NewRecorder(r.store, r.recorder.retention) }

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) equal(want, got any) {
	r.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		r.Errorf("(-want +got)\n%s", diff)
	}
}

func clusterOf(queue slurmstate.QueueContents, nodes ...slurmstate.Node) slurmstate.Cluster {
	return slurmstate.Cluster{Name: "lab", Snapshot: slurmstate.NewSnapshot(slurmstate.Contents{
		Cluster: "lab", Live: true, NodesAt: queue.At, HasNodes: true, Nodes: nodes, Queue: slurmstate.NewQueue(queue)})}
}

func allJobs(at time.Time, jobs ...slurmstate.Job) slurmstate.QueueContents {
	return slurmstate.QueueContents{At: at, Coverage: slurmstate.AllJobs, Jobs: jobs}
}

func (r *rig) observe(cluster slurmstate.Cluster) {
	r.Helper()
	r.must(r.recorder.Observe(r.Context(), cluster))
}

func (r *rig) poll(at time.Time, jobs ...slurmstate.Job) {
	r.Helper()
	r.observe(clusterOf(allJobs(at, jobs...)))
}

func (r *rig) failPoll() {
	r.Helper()
	r.observe(slurmstate.Cluster{Name: "lab", Failure: errors.New("the controller is down")})
}

func (r *rig) runs(id string) []slurmstate.Job {
	r.Helper()
	parsed, err := slurmstate.ParseJobID(id)
	r.must(err)
	runs, err := r.Runs(r.Context(), "lab", parsed)
	r.must(err)
	return runs
}

// outline gives each run's id, state, start and end.
func (r *rig) outline(id string) []string {
	r.Helper()
	var lines []string
	for _, run := range r.runs(id) {
		lines = append(lines, run.ID.String()+" "+string(run.State)+" "+run.Started.UTC().Format("15:04-")+run.Ends.UTC().Format("15:04"))
	}
	return lines
}

func (r *rig) usage(from, to time.Time, by facts.Grouping) *facts.Usage {
	r.Helper()
	usage, err := r.Usage(r.Context(), []string{"lab"}, facts.UsageQuery{Period: slurmstate.Between(from, to), By: by}, to)
	r.must(err)
	return usage
}

// hours gives the CPU and GPU hours of the days around noon.
func (r *rig) hours(by facts.Grouping) map[string][2]float64 {
	r.Helper()
	hours := map[string][2]float64{}
	for _, row := range r.usage(noon.Add(-3*day), noon.Add(3*day), by).Rows {
		hours[row.Name] = [2]float64{row.CPUHours, row.GPUHours}
	}
	return hours
}

func (r *rig) export(options ExportOptions) string {
	r.Helper()
	var out bytes.Buffer
	r.must(r.Export(r.Context(), &out, options))
	return out.String()
}

func (r *rig) rows(options ExportOptions) (rows []exportRow) {
	r.Helper()
	options.JSON = true
	r.must(json.Unmarshal([]byte(r.export(options)), &rows))
	return rows
}

func share(node string, cpus, gpus int) slurmstate.Share {
	s := slurmstate.Share{Node: node, CPUs: slurmstate.Some(cpus), Memory: slurmstate.Some(slurmstate.MiB(1000 * cpus)),
		CPUIDs: slurmstate.Ranges{{First: 0, Last: 1, Step: 1}}}
	if gpus > 0 {
		s.GPUs = []slurmstate.HeldGPUs{{Type: "v100", Count: gpus, Indices: slurmstate.RangesOf([]int{0, 1, 2, 3}[:gpus])}}
	}
	return s
}

func running(number uint32, user string, start time.Time, shares ...slurmstate.Share) slurmstate.Job {
	job := slurmstate.Job{ID: slurmstate.JobID{Number: number}, Number: number, Name: "wrap", User: user, Group: "users",
		Account: "physics", QOS: "normal", Partition: "gpu", State: slurmstate.JobRunning, Submitted: start.Add(-time.Second),
		Started: start, Ends: start.Add(8 * time.Hour), TimeLimit: slurmstate.Some(8 * time.Hour), Shares: shares}
	var nodes []string
	for _, s := range shares {
		nodes, job.Size.CPUs = append(nodes, s.Node), job.Size.CPUs+s.CPUs.Value
	}
	job.NodeList, job.Size.Nodes = slurmstate.CompressHostlist(nodes), len(nodes)
	if gpus := heldGPUs(shares); gpus > 0 {
		job.Size.GPUs = []slurmstate.GPUCount{{Type: "v100", Count: gpus}}
	}
	return job
}

func job61(start time.Time) slurmstate.Job {
	return running(61, "alice", start, share("junogpu001", 24, 4), share("junogpu002", 2, 4))
}

// ended drops the shares' GPUs, as Slurm does.
func ended(job slurmstate.Job, at time.Time) slurmstate.Job {
	job.State, job.Ends, job.Exit = slurmstate.JobCompleted, at, slurmstate.Some(slurmstate.Exit{})
	job.Shares = append([]slurmstate.Share(nil), job.Shares...)
	for i := range job.Shares {
		job.Shares[i].GPUs, job.Shares[i].GRES = nil, nil
	}
	return job
}

func task(array, index, number uint32, start time.Time) slurmstate.Job {
	job := running(number, "bob", start, share("c-0-01", 2, 0))
	job.ID = slurmstate.JobID{Number: array, Index: index, Form: slurmstate.ArrayTask}
	return job
}

// newMemoryRig spares the disk, for tests that need many stores.
func newMemoryRig(t testing.TB) *rig {
	s, err := store.OpenMemory()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return &rig{t, "", s, NewRecorder(s, 0), NewReader(s, time.UTC)}
}
