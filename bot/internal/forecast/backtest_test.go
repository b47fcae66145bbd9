package forecast_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"slurmbot/bot/internal/forecast"
	"slurmbot/bot/internal/forecast/simulated"
	"slurmbot/slurmstate"
	"slurmbot/slurmstate/source"
)

var epoch = time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)

// madeUp has several partitions, GPU types, cancelled jobs and bursts within a second. About half its waits are 0.
func madeUp(seed uint64, jobs, largestBurst int) []slurmstate.Job {
	return simulated.Site{Seed: seed, LargestBurst: largestBurst, Pools: []simulated.Pool{
		{Partition: "cpu", Size: 512, Load: 0.7}, {Partition: "short", Size: 64, Load: 0.35},
		{Partition: "gpu", GPUType: "a100", Size: 32, Load: 0.8}, {Partition: "gpu", GPUType: "v100", Size: 48, Load: 0.6},
	}}.History(jobs, epoch)
}

func historyOf(runs []slurmstate.Job) []forecast.Job {
	var past forecast.History
	for i := range runs {
		past.Add(&runs[i])
	}
	return past.Jobs()
}

func replay(t testing.TB, jobs []forecast.Job) *forecast.Backtest {
	b, err := forecast.Replay(t.Context(), jobs, func() {})
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func wantWithinTheBars(t *testing.T, b *forecast.Backtest) {
	t.Helper()
	t.Logf("loss ratio %.3f; forecast %+v, blocked %+v, waiting %+v", b.LossRatio.Value, b.Forecast, b.Blocked, b.Waiting)
	for name, score := range map[string]forecast.Score{"arriving": b.Forecast, "blocked": b.Blocked, "waiting": b.Waiting} {
		if least := map[bool]float64{true: 0.77, false: 0.75}[name == "arriving"]; score.Coverage.Value < least || score.Coverage.Value > 0.85 {
			t.Errorf("the coverage of %s jobs is %.3f", name, score.Coverage.Value)
		}
	}
	if !b.LossRatio.Known || b.LossRatio.Value > 0.92 || b.Bounded < b.Scored*95/100 {
		t.Errorf("the loss ratio is %v, with %d of %d jobs bounded", b.LossRatio, b.Bounded, b.Scored)
	}
}

// The baseline's figures were measured by another program.
func TestRealTraces(t *testing.T) {
	shared := os.Getenv("SLURMBOT_SHARED")
	if shared == "" {
		t.Skip("SLURMBOT_SHARED is not set, so the traces are not at hand")
	}
	for name, baseline := range map[string]string{"mira": "78.2% 0.752", "thetagpu": "80.1% 0.735", "kth-sp2": "80.1% 0.855"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file, err := os.Open(filepath.Join(shared, "corpus", "traces", name+".sacct.gz"))
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close() //nolint:errcheck // it was only read
			var past forecast.History
			if err := source.ReadJobLog(file, time.UTC, past.Add); err != nil {
				t.Fatal(err)
			}
			b := replay(t, past.Jobs())
			wantWithinTheBars(t, b)
			if got := fmt.Sprintf("%.1f%% %.3f", 100*b.Baseline.Coverage.Value, b.Baseline.Loss.Value); got != baseline {
				t.Errorf("the baseline has %s, want %s", got, baseline)
			}
		})
	}
}

func TestAMadeUpSiteWithBursts(t *testing.T) {
	t.Parallel()
	runs := madeUp(4, 20_000, 1000)
	b := replay(t, historyOf(runs))
	wantWithinTheBars(t, b)
	var started, held, loss float64
	for i, run := range runs[forecast.WarmUp:] {
		if bound := float64(b.Jobs[forecast.WarmUp+i].Seconds.Value); !run.Started.IsZero() {
			wait := run.Started.Sub(run.Eligible).Seconds()
			miss := math.Log((1 + wait) / (1 + bound))
			if started, loss = started+1, loss+max(0.8*miss, -0.2*miss); wait <= bound {
				held++
			}
		}
	}
	if math.Abs(held/started-b.Forecast.Coverage.Value)+math.Abs(loss/started-b.Forecast.Loss.Value) > 1e-6 {
		t.Errorf("the score is %+v, but the bounds give %f and %f", b.Forecast, held/started, loss/started)
	}
}

// asSeenAt is the history as sacct would have printed it at a moment.
func asSeenAt(runs []slurmstate.Job, cut time.Time) (seen []slurmstate.Job) {
	for _, run := range runs {
		switch {
		case run.Eligible.After(cut):
			continue
		case run.Ends.Before(cut):
		case !run.Started.IsZero() && run.Started.Before(cut):
			run.State, run.Ends = slurmstate.JobRunning, time.Time{}
		default:
			run.State, run.Started, run.Ends = slurmstate.JobPending, time.Time{}, time.Time{}
		}
		seen = append(seen, run)
	}
	return seen
}

// withAnotherFuture gives what is open at the cut other ends, and adds other jobs after it.
func withAnotherFuture(runs []slurmstate.Job, cut time.Time, random *rand.Rand) []slurmstate.Job {
	runs = asSeenAt(runs, cut)
	for i := range 200 {
		late := runs[random.IntN(len(runs))]
		late.ID.Number, late.State, late.Started, late.Eligible = uint32(1e6+i), slurmstate.JobPending, time.Time{}, cut.Add(time.Duration(i/3)*time.Minute)
		late.Size.CPUs, runs = 1e6, append(runs, late)
	}
	after := func(t time.Time) time.Time {
		return t.Add(time.Duration(random.IntN(2)*random.IntN(1e5)) * time.Second)
	}
	for i := range runs {
		switch run, from := &runs[i], slices.MaxFunc([]time.Time{cut, runs[i].Eligible}, time.Time.Compare); {
		case run.State == slurmstate.JobRunning:
			run.State, run.Ends = slurmstate.JobFailed, after(from)
		case run.State != slurmstate.JobPending:
		case random.IntN(3) == 0:
			run.State, run.Ends = slurmstate.JobCancelled, after(from)
		default:
			run.State, run.Started = slurmstate.JobCompleted, after(from)
			run.Ends = after(run.Started)
		}
	}
	return runs
}

func TestTheFutureChangesNoEarlierBound(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		random, runs := rand.New(rand.NewPCG(seed, 0)), madeUp(seed, 900, 150)
		whole := replay(t, historyOf(runs))
		// A cut at an arrival or a start falls among events of the same second.
		at := runs[500+random.IntN(350)]
		for _, cut := range []time.Time{at.Eligible, slices.MaxFunc([]time.Time{at.Started, at.Eligible.Add(time.Second)}, time.Time.Compare)} {
			earlier := len(asSeenAt(runs, cut))
			if !whole.Jobs[earlier-1].Seconds.Known {
				t.Fatalf("seed %d: there is no bound to compare", seed)
			}
			for name, other := range map[string][]slurmstate.Job{"cut": asSeenAt(runs, cut), "changed": withAnotherFuture(runs, cut, random)} {
				random.Shuffle(len(other), func(i, j int) { other[i], other[j] = other[j], other[i] })
				if !slices.Equal(replay(t, historyOf(other)).Jobs[:earlier], whole.Jobs[:earlier]) {
					t.Errorf("seed %d: with the future %s at %v, earlier bounds differ", seed, name, cut)
				}
			}
		}
	}
}

func TestACancelledWaitIsNoStart(t *testing.T) {
	runs := madeUp(1, 1200, 10)
	for i := range runs { // as Slurm 22.05 notes it
		runs[i].State, runs[i].Started, runs[i].Ends = slurmstate.JobCancelled, runs[i].Eligible, runs[i].Eligible
	}
	if b := replay(t, historyOf(runs)); b.Scored != 0 || b.Jobs[len(runs)-1].Seconds.Known {
		t.Errorf("%d jobs are scored, and the last has the bound %v", b.Scored, b.Jobs[len(runs)-1])
	}
}

func BenchmarkReplay(b *testing.B) {
	for _, size := range [][2]int{{20_000, 200}, {200_000, 200}, {20_000, 10_000}, {200_000, 10_000}} {
		b.Run(fmt.Sprintf("%d jobs, bursts up to %d", size[0], size[1]), func(b *testing.B) {
			jobs := historyOf(madeUp(1, size[0], size[1]))
			for b.Loop() {
				replay(b, jobs)
			}
		})
	}
}
