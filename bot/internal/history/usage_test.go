package history

import (
	"bytes"
	"image/png"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"slurmbot/bot/internal/ask/past"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// The daily sums, the period's two ends and the open runs must add up to each job's plain overlap with any period.
func TestUsageIsTheOverlapWithThePeriod(t *testing.T) {
	r, random := newRig(t), rand.New(rand.NewPCG(1, 2))
	moment := func() time.Time { return noon.Add(time.Duration(random.IntN(6*86400)) * time.Second) }
	now := noon.Add(6 * day)
	var jobs []slurmstate.Job
	for number := range uint32(300) {
		job := running(number+1, "alice", moment(), share("a", 1+random.IntN(9), random.IntN(3)), share("b", 2, 0))
		job.Partition, job.Ends = []string{"gpu", "long"}[number%2], now
		if end := moment(); end.After(job.Started) {
			job = ended(job, end)
		}
		jobs = append(jobs, job)
	}
	r.poll(now, jobs...)
	whole := r.Reader
	for trial := range 30 {
		a, b := moment(), moment()
		from, to := earliest(a, b), latest(a, b)
		if trial%3 == 0 {
			from = from.Truncate(day)
		}
		if trial%5 == 0 {
			to = now
		}
		if r.Reader = whole; trial%2 == 0 {
			r.Reader = whole.In([]string{"GPU"})
		}
		var wantCPU, wantGPU float64
		for _, job := range jobs {
			if overlap := earliest(to, job.Ends).Sub(latest(from, job.Started)).Hours(); overlap > 0 && (trial%2 == 1 || job.Partition == "gpu") {
				wantCPU, wantGPU = wantCPU+overlap*float64(job.Size.CPUs), wantGPU+overlap*float64(job.Size.TotalGPUs())
			}
		}
		for _, by := range []facts.Grouping{facts.ByUser, facts.ByAccount, facts.ByNode, facts.ByType} {
			total := past.UsageOf(r.usage(from, to, by)).Clusters[0]
			if math.Abs(total.CPUHours.Value-wantCPU)+math.Abs(total.GPUHours.Value-wantGPU) > 1e-6 {
				t.Fatalf("%v to %v by %s: got %+v, want %v CPU and %v GPU hours", from, to, by, total, wantCPU, wantGPU)
			}
		}
	}
}

func TestUnobservedTime(t *testing.T) {
	r := newRig(t)
	r.poll(minute(0))
	r.poll(minute(10))
	r.poll(minute(10).Add(30 * time.Second))
	r.failPoll()
	r.poll(minute(20))
	r.observe(clusterOf(slurmstate.QueueContents{At: minute(20), Coverage: slurmstate.OwnJobs}))
	r.observe(clusterOf(slurmstate.QueueContents{At: minute(30), Coverage: slurmstate.OwnJobs}))
	for _, c := range []struct {
		from, to int
		want     facts.UsageGaps
	}{
		{1, 9, facts.UsageGaps{Observed: true}},
		{-5, 31, facts.UsageGaps{Observed: true, UnobservedSeconds: 300 + 570, OwnJobsOnly: true}},
		{25, 60, facts.UsageGaps{Observed: true, UnobservedSeconds: 1800, OwnJobsOnly: true}},
		{40, 60, facts.UsageGaps{UnobservedSeconds: 1200}},
	} {
		c.want.Cluster = "lab"
		r.equal(c.want, r.usage(minute(c.from), minute(c.to), facts.ByUser).Gaps[0])
	}
}

func gpuNode(used int) slurmstate.Node {
	return slurmstate.Node{Name: "junogpu001", State: slurmstate.NodeState{slurmstate.NodeMixed}, Partitions: []string{"gpu"},
		CPUs: 24, UsableCPUs: 24, AllocatedCPUs: 2 * used, GPUs: []slurmstate.NodeGPUs{{Type: "v100", Total: 8, Used: slurmstate.Some(used)}}}
}

func (r *rig) trend(asked facts.TrendQuery, now time.Time) *facts.Trend {
	r.Helper()
	trend, err := r.Trend(r.Context(), []string{"lab"}, asked, now)
	r.must(err)
	return trend
}

func TestTrendAveragesOnlyWhatWasObserved(t *testing.T) {
	r := newRig(t)
	queued := slurmstate.Job{ID: slurmstate.JobID{Number: 9}, Number: 9, State: slurmstate.JobPending, Reason: "Resources", Priority: 1,
		Partition: "gpu", Size: slurmstate.JobSize{CPUs: 4, GPUs: []slurmstate.GPUCount{{Type: "v100", Count: 6}}}}
	held := queued
	held.Reason, held.Priority = "JobHeldUser", 0
	drained := gpuNode(0)
	drained.Name, drained.State, drained.Partitions, drained.GPUs[0].Type = "hop02", slurmstate.NodeState{slurmstate.NodeDrain}, []string{"other"}, "h100"
	for at := 0; at <= 20; at += 5 {
		r.observe(clusterOf(allJobs(minute(at), queued, held), gpuNode(8), drained))
	}
	r.restart()
	for at := 60; at <= 80; at += 5 {
		r.observe(clusterOf(allJobs(minute(at)), gpuNode(2), drained))
	}

	trend := r.trend(facts.TrendQuery{Period: slurmstate.Last(day)}, minute(81))
	r.equal([]time.Time{minute(0), minute(80)}, []time.Time{trend.From, trend.To})
	want := facts.TrendLine{Cluster: "lab", MeanInService: slurmstate.Some(8.0), MeanUsed: slurmstate.Some(5.0), PeakUsed: slurmstate.Some(8),
		MeanWaiting: slurmstate.Some(3.0), PeakWaiting: slurmstate.Some(6), UnobservedSeconds: 2400, Drawn: true}
	r.equal([]facts.TrendLine{want}, trend.Lines)
	_, err := png.Decode(bytes.NewReader(trend.PNG))
	r.must(err)

	r.equal(slurmstate.Some(10.0), r.trend(facts.TrendQuery{Period: slurmstate.Last(day), CPUs: true}, minute(81)).Lines[0].MeanUsed)
	r.equal(slurmstate.Some(0), r.trend(facts.TrendQuery{Period: slurmstate.Last(day), GPUType: "h100"}, minute(81)).Lines[0].PeakUsed)
	r.equal([]byte(nil), r.trend(facts.TrendQuery{Period: slurmstate.Last(day), GPUType: "a100"}, minute(81)).PNG)
	r.equal([]byte(nil), r.trend(facts.TrendQuery{Period: slurmstate.Last(time.Hour)}, minute(500)).PNG)
	r.Reader, want.Partition = r.In([]string{"gpu"}), "gpu"
	r.equal([]facts.TrendLine{want}, r.trend(facts.TrendQuery{Period: slurmstate.Last(day)}, minute(81)).Lines)
}

func TestTrendDoesNotTakeHiddenDemandForNone(t *testing.T) {
	r := newRig(t)
	r.observe(clusterOf(slurmstate.QueueContents{At: noon, Coverage: slurmstate.OwnJobs}, gpuNode(2)))
	line := r.trend(facts.TrendQuery{Period: slurmstate.Last(day)}, noon).Lines[0]
	if line.PeakWaiting.Known || line.MeanUsed != slurmstate.Some(2.0) {
		t.Errorf("got %+v", line)
	}
}

func TestRemovedGPUsLeaveTheTrend(t *testing.T) {
	r := newRig(t)
	r.observe(clusterOf(allJobs(noon), gpuNode(2)))
	r.restart()
	r.observe(clusterOf(allJobs(minute(60))))
	r.observe(clusterOf(allJobs(minute(61))))
	r.equal(slurmstate.Some(0.0), r.trend(facts.TrendQuery{Period: slurmstate.Last(time.Minute)}, minute(61)).Lines[0].MeanInService)
}

func TestEachTypeThatAJobWaitsForHasItsOwnLevel(t *testing.T) {
	mixed := slurmstate.Job{State: slurmstate.JobPending, Reason: "Resources", Partition: "gpu",
		Size: slurmstate.JobSize{CPUs: 4, GPUs: []slurmstate.GPUCount{{Type: "a100", Count: 1}, {Type: "t4", Count: 2}}}}
	levels := levelsOf(clusterOf(allJobs(noon, mixed), gpuNode(0)).Snapshot)
	for series, want := range map[store.Series]int{
		{Resource: store.CPU}: 4, {Resource: store.GPU, Type: "a100"}: 1, {Resource: store.GPU, Type: "t4"}: 2,
	} {
		if got := levels[series].Waiting; got != slurmstate.Some(want) {
			t.Errorf("%+v: %+v", series, got)
		}
	}
}
