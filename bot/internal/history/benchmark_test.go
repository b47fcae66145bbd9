package history

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

var keep = flag.String("keep", "", "a folder that keeps the million jobs from one run of the benchmark to the next")

// madeUpJob is on one of 5,000 nodes or, one time in ten, on four. A quarter have GPUs. There are 500 users in 50 accounts.
func madeUpJob(random *rand.Rand, number uint32, start time.Time) slurmstate.Job {
	node, user, cpus, gpus := random.IntN(4997), random.IntN(500), 1+random.IntN(32), 0
	if node%4 == 0 {
		gpus = 1 + random.IntN(4)
	}
	var shares []slurmstate.Share
	for i := 0; i == 0 || number%10 == 0 && i < 4; i++ {
		shares = append(shares, share(fmt.Sprintf("node%04d", node+i), cpus+i%2, gpus))
	}
	job := running(number, fmt.Sprintf("user%03d", user), start, shares...)
	job.Name, job.Account = fmt.Sprintf("train-model-%04d", number%10000), fmt.Sprintf("project%02d", user%50)
	return job
}

// recordJobs passes jobs through the recorder, evenly over the 30 days before noon. Each is seen running, then ended.
func recordJobs(r *rig, count int) {
	const polls = 1000
	random, interval := rand.New(rand.NewPCG(1, 2)), 30*day/polls
	var before []slurmstate.Job
	for poll := range polls + 1 {
		at := noon.Add(-30*day + time.Duration(poll)*interval)
		var started []slurmstate.Job
		for i := 0; poll < polls && i < count/polls; i++ {
			start := at.Add(-time.Duration(random.IntN(3600)) * time.Second)
			started = append(started, madeUpJob(random, uint32(10_000_000+poll*(count/polls)+i), start))
		}
		for i, job := range before {
			before[i] = ended(job, at.Add(-time.Duration(random.IntN(2000))*time.Second))
		}
		r.poll(at, append(before, started...)...)
		before = started
	}
}

func stillRunning(count int) []slurmstate.Job {
	random, jobs := rand.New(rand.NewPCG(3, 4)), make([]slurmstate.Job, count)
	for i := range jobs {
		jobs[i] = madeUpJob(random, uint32(20_000_000+i), minute(-random.IntN(480)))
	}
	return jobs
}

func (r *rig) fileSize() float64 {
	info, err := os.Stat(filepath.Join(r.dir, store.FileName))
	r.must(err)
	return float64(info.Size())
}

// reportCPU adds a figure that other work on the machine hardly changes.
func reportCPU(b *testing.B) (stop func()) {
	began := cpuTime(b)
	return func() { b.ReportMetric((cpuTime(b)-began).Seconds()*1000/float64(b.N), "CPU-ms/op") }
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkMillionJobs takes some minutes to record them first.
func BenchmarkMillionJobs(b *testing.B) {
	const finished, open = 1_000_000, 30_000
	dir := *keep
	if dir == "" {
		dir = b.TempDir()
	}
	r := rigIn(b, dir)
	if len(r.runs("20000000")) == 0 {
		recordJobs(r, finished)
		r.poll(noon, stillRunning(open)...)
	}
	for _, by := range []facts.Grouping{facts.ByUser, facts.ByAccount, facts.ByNode, facts.ByType} {
		b.Run("usage 30d by "+string(by), func(b *testing.B) {
			defer reportCPU(b)()
			for b.Loop() {
				r.usage(noon.Add(-30*day), noon, by)
			}
		})
	}
	b.Run("one job", func(b *testing.B) {
		for b.Loop() {
			r.equal(1, len(r.runs("10500000")))
		}
		b.ReportMetric(r.fileSize()/(finished+open), "stored-B/job")
	})
}

func BenchmarkPollOf30000RunningJobs(b *testing.B) {
	r, jobs := newRig(b), stillRunning(30_000)
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / 1e6
	}
	before, began := heap(), cpuTime(b)
	r.poll(noon, jobs...)
	first, kept := cpuTime(b)-began, heap()-before
	reads := []slurmstate.Cluster{clusterOf(allJobs(noon, jobs...)), clusterOf(allJobs(noon, jobs...))}
	defer reportCPU(b)()
	for i := 0; b.Loop(); i++ {
		r.observe(reads[i%2])
	}
	b.ReportMetric(first.Seconds(), "first-poll-CPU-s")
	b.ReportMetric(kept, "kept-MB")
}

func BenchmarkChartOf30Days(b *testing.B) {
	r := newRig(b)
	for at := noon.Add(-30 * day); !at.After(noon); at = at.Add(10 * time.Minute) {
		r.observe(clusterOf(allJobs(at), gpuNode(at.Minute()/10+at.Hour()/8)))
	}
	defer reportCPU(b)()
	for b.Loop() {
		r.trend(facts.TrendQuery{Period: slurmstate.Last(30 * day)}, noon)
	}
}
