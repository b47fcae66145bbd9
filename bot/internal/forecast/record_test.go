package forecast_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"slurmbot/slurmstate"
)

func sized(gpuType string, gpus int, limit time.Duration) *slurmstate.Job {
	job := asking(gpuType)
	job.Size.GPUs[0].Count, job.TimeLimit = gpus, slurmstate.Some(limit)
	return job
}

// site is made up. Its waits depend on the request alone, and scatter by a factor.
type site struct {
	jobs    int
	scatter float64
	usual   func(*slurmstate.Job) time.Duration
	// atOnce is the share of jobs that start at once.
	atOnce float64
	// crowd is how many more jobs have just been queued.
	crowd int
}

// runs ends with a queue unlike any before: jobs of each type that have just started at once, and others that wait behind them.
func (s site) runs() (runs []slurmstate.Job) {
	random, types := rand.New(rand.NewPCG(uint64(s.jobs), 0)), []string{"a100", "v100"}
	for i := range s.jobs {
		run := *sized(types[random.IntN(2)], 1<<random.IntN(3), []time.Duration{time.Hour, 4 * time.Hour, 8 * time.Hour}[random.IntN(3)])
		wait := time.Duration(float64(s.usual(&run)) * math.Exp(s.scatter*random.NormFloat64()))
		if random.Float64() < s.atOnce {
			wait = time.Second
		}
		run.Number, run.State, run.User, run.Size.CPUs = uint32(i+1), slurmstate.JobCompleted, []string{"alice", "bob"}[random.IntN(2)], 4*run.Size.TotalGPUs()
		run.Eligible = epoch.Add(time.Duration(i-s.jobs-100) * 40 * time.Minute)
		run.Started, run.Ends = run.Eligible.Add(wait), run.Eligible.Add(wait+run.TimeLimit.Value/3)
		runs = append(runs, run)
	}
	for i := range 12 + s.crowd {
		run := *sized(types[i%2], 4, 12*time.Hour)
		run.Number, run.Eligible = uint32(s.jobs+1+i), epoch.Add(-3*time.Minute)
		if i < 6 {
			run.State, run.Started = slurmstate.JobRunning, run.Eligible
		}
		runs = append(runs, run)
	}
	return runs
}

func TestForecastsKeepToTheRecordOfLikeJobs(t *testing.T) {
	t.Parallel()
	byType := func(j *slurmstate.Job) time.Duration {
		return map[string]time.Duration{"a100": 3 * time.Hour, "v100": 20 * time.Minute}[j.Size.GPUs[0].Type]
	}
	bySize := func(j *slurmstate.Job) time.Duration { return byType(j) * time.Duration(j.Size.TotalGPUs()) }
	byLimit := func(j *slurmstate.Job) time.Duration { return byType(j) * (j.TimeLimit.Value / time.Hour) / 4 }
	for name, s := range map[string]site{
		"by type, exactly":   {jobs: 200, usual: byType},
		"by type":            {jobs: 1500, scatter: 0.2, usual: byType},
		"in a crowd":         {jobs: 300, scatter: 0.2, usual: byType, crowd: 60},
		"by size":            {jobs: 400, scatter: 0.2, usual: bySize},
		"by size, scattered": {jobs: 2000, scatter: 0.6, usual: bySize},
		"by limit":           {jobs: 1000, scatter: 0.3, usual: byLimit},
		"mostly at once":     {jobs: 1200, scatter: 0.2, usual: byType, atOnce: 0.85},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := learnt(t, s.runs())
			for _, job := range []*slurmstate.Job{sized("a100", 4, 8*time.Hour), sized("a100", 1, time.Hour), sized("v100", 4, 8*time.Hour), sized("v100", 2, 4*time.Hour)} {
				want := float64(s.usual(job)) * math.Exp(0.8416*s.scatter) // the normal distribution's 80th percentile
				unsaid, queued := *job, *job
				unsaid.Size.CPUs, queued.Eligible = 0, epoch.Add(-2*time.Minute)
				for how, asked := range map[string]*slurmstate.Job{"with 1 CPU": job, "with CPUs unsaid": &unsaid, "queued": &queued} {
					if got := f.Wait(asked, epoch).Within; float64(got) < want/1.4 || float64(got) > want*1.4 {
						t.Errorf("%v for %v, %s: %v, want about %v", job.Size.GPUs, job.TimeLimit.Value, how, got, time.Duration(want))
					}
				}
			}
			if rare, usual := f.Wait(sized("a100", 8, 4*time.Hour), epoch), f.Wait(sized("a100", 4, 4*time.Hour), epoch); rare.Within < usual.Within*2/3 {
				t.Errorf("8 GPUs, which no job has had, get %v, and 4 get %v", rare.Within, usual.Within)
			}
		})
	}
}

func TestWhereNoJobHasWaitedTheRunningJobsTell(t *testing.T) {
	t.Parallel()
	f := learnt(t, site{jobs: 300, usual: func(*slurmstate.Job) time.Duration { return 5 * time.Second }}.runs())
	if got := f.Wait(asking("a100"), epoch).Within; (got - 12*time.Hour).Abs() > time.Hour {
		t.Errorf("behind jobs with 12 hours left, it gets %v", got)
	}
}
