package forecast_test

import (
	"slices"
	"testing"
	"time"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/forecast"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/slurmstate"
)

func asking(gpuType string) *slurmstate.Job {
	return &slurmstate.Job{
		User: "alice", Partition: "gpu", QOS: "normal", State: slurmstate.JobPending, TimeLimit: slurmstate.Some(time.Hour),
		Size: slurmstate.JobSize{Nodes: 1, CPUs: 1, GPUs: []slurmstate.GPUCount{{Type: gpuType, Count: 1}}},
	}
}

// steady is made up: every half hour a job asks for an a100 and waits 3 to 5 hours, and one for a v100 and waits 5 to 10 minutes.
func steady(count int, edit func(*slurmstate.Job)) (runs []slurmstate.Job) {
	for i := range count {
		run, wait := *asking("a100"), 3*time.Hour+time.Duration(i*37%120)*time.Minute
		if i%2 == 0 {
			run, wait = *asking("v100"), 5*time.Minute+time.Duration(i*37%300)*time.Second
		}
		run.Number, run.State, run.Eligible = uint32(i+1), slurmstate.JobCompleted, epoch.Add(time.Duration(i-count)*15*time.Minute)
		run.Started, run.Ends = run.Eligible.Add(wait), run.Eligible.Add(wait+time.Hour)
		edit(&run)
		runs = append(runs, run)
	}
	return asSeenAt(runs, epoch)
}

// learnt splits the runs as the store and the queue would hold them.
func learnt(t *testing.T, runs []slurmstate.Job) facts.Forecaster {
	queue := slurmstate.NewQueue(slurmstate.QueueContents{Jobs: slices.DeleteFunc(slices.Clone(runs), func(j slurmstate.Job) bool { return j.State.Ended() })})
	recorded := slices.DeleteFunc(runs, func(j slurmstate.Job) bool { return j.State.Waiting() })
	model, err := forecast.Learn(t.Context(), historyOf(recorded), fixture.Lab(t, "24.11").WithQueue(queue), epoch)
	if err != nil {
		t.Fatal(err)
	}
	return model.On(queue, epoch)
}

func TestForecastsFollowThePoolAndTheTimeWaited(t *testing.T) {
	t.Parallel()
	f := learnt(t, steady(1500, func(*slurmstate.Job) {}))
	since := func(gpuType string, ago time.Duration) *slurmstate.Job {
		job := asking(gpuType)
		job.Eligible = epoch.Add(-ago)
		return job
	}
	stranger := asking("a100")
	stranger.User = ""
	for name, c := range map[string]struct {
		job         *slurmstate.Job
		least, most time.Duration
	}{
		"a100":             {asking("a100"), 4 * time.Hour, 7 * time.Hour},
		"a stranger's":     {stranger, 3 * time.Hour, 8 * time.Hour},
		"v100":             {asking("v100"), 7 * time.Minute, 15 * time.Minute},
		"any type":         {asking(""), 7 * time.Minute, 15 * time.Minute},
		"after 3 hours":    {since("a100", 3*time.Hour), time.Hour, 3 * time.Hour},
		"free in two days": {since("v100", -48*time.Hour), 48*time.Hour + 7*time.Minute, 49 * time.Hour},
	} {
		if got := f.Wait(c.job, epoch); got.Gap != "" || got.Within < c.least || got.Within > c.most || got.Held < got.Judged*7/10 || got.Judged < 100 {
			t.Errorf("%s: %+v, want %v to %v", name, got, c.least, c.most)
		}
	}
	if got := f.Wait(asking("h100"), epoch); got.Gap != facts.TooLittleHistory {
		t.Errorf("a type that no job has had gets %+v", got)
	}
	pool := facts.Pool{Partition: "gpu", GPUs: true, GPUType: "v100"}
	if got := f.Pool(pool, epoch.AddDate(0, 0, -7), epoch).Lately.Value; (got - 9*time.Minute).Abs() > 15*time.Second {
		t.Errorf("4 in 5 of waits from 5 to 10 minutes are within %v", got)
	}
	if got := f.Pool(pool, epoch.Add(-2*time.Hour), epoch); got.Lately.Known {
		t.Errorf("four jobs give %+v", got)
	}
}

func TestHistoryThatTellsLess(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string]func(*slurmstate.Job){
		"no types": func(j *slurmstate.Job) { j.Size.GPUs[0].Type = "" },
		"no GPUs":  func(j *slurmstate.Job) { j.Size.GPUs, j.Size.GPUsUnknown = nil, true },
	} {
		f := learnt(t, steady(300, edit))
		if a, v := f.Wait(asking("a100"), epoch), f.Wait(asking("v100"), epoch); a.Gap != "" || a != v {
			t.Errorf("with %s, an a100 gets %+v and a v100 %+v", name, a, v)
		}
	}
	if got := learnt(t, steady(90, func(*slurmstate.Job) {})).Wait(asking("a100"), epoch); got.Gap != facts.TooLittleHistory {
		t.Errorf("90 jobs give %+v", got)
	}
}

func TestHistoryKeepsTheLatestOfEachPool(t *testing.T) {
	past := forecast.History{Most: 6}
	for number := range uint32(100) {
		run := asking(map[bool]string{true: "a100", false: "v100"}[number < 2])
		run.Number = 1 + number
		past.Add(run)
	}
	var kept []uint32
	for _, job := range past.Jobs() {
		kept = append(kept, job.ID.Number)
	}
	if !slices.Equal(kept, []uint32{1, 2, 97, 98, 99, 100}) {
		t.Errorf("it kept %v", kept)
	}
}
