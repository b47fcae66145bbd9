//go:build slurm

package gpuuse

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/testkit/prom"
)

const minute = time.Minute

// trap is a scene on hop01, of whose four GPUs job 68 holds number 0, unless it names another job.
type trap struct {
	name string
	gpus []prom.GPU
	// exporters defaults to DCGM alone, and every to 30 seconds.
	exporters []prom.Exporter
	every     time.Duration
	idleAfter string
	job       string
	edit      func(*testing.T, saved)
	// wasted is the whole answer, and use the job's figures.
	wasted, use string
}

func hop01(uses ...prom.Use) []prom.GPU { return prom.Node("hop01", 4, uses...) }

func with(gpus []prom.GPU, index int, edit func(*prom.GPU)) []prom.GPU {
	edit(&gpus[index])
	return gpus
}

func labelled(gpus []prom.GPU, index int, job string) []prom.GPU {
	return with(gpus, index, func(g *prom.GPU) { g.Job = job })
}

func job68(fields func(saved) []string) func(*testing.T, saved) {
	return func(t *testing.T, s saved) { s.setInJob(t, "JobId=68 ", fields(s)...) }
}

func startedAgo(d time.Duration) func(*testing.T, saved) {
	return job68(func(s saved) []string { return []string{"StartTime=" + s.ago(d)} })
}

var (
	idle, busy, absent = prom.Always(0), prom.Always(90), prom.Always(prom.NoSample)
	namingJobs         = []prom.Exporter{prom.DCGM, prom.Jobstats, prom.JobstatsValue, prom.AMD}
	bothScales         = []prom.Exporter{prom.DCGM, prom.NvidiaSMI}
)

const idleThroughout = "68 hop01 [0] idle 180m"

func indexTraps() []trap {
	wholeNode := job68(func(saved) []string { return []string{"GRES=gpu:h100:4(IDX:0-3)"} })
	return []trap{
		{name: "nothing contradicts the index", gpus: hop01(), wasted: idleThroughout, use: "0"},
		{name: "another GPU works", gpus: hop01(idle, idle, busy), exporters: bothScales, use: "null"},
		{name: "another GPU worked in the window", gpus: hop01(idle, idle, idle.Except(40*minute, 39*minute, 90)), use: "null"},
		{name: "another GPU worked before its job began", gpus: prom.Node("junogpu002", 8, idle, idle, idle, idle, busy), job: "61", use: strings.Repeat("null ", 7) + "null",
			edit: func(t *testing.T, s saved) { s.setInJob(t, "JobId=75 ", "StartTime="+s.ago(10*minute)) }},
		{name: "the label says busy", gpus: labelled(hop01(idle, idle, busy), 2, "68"), exporters: namingJobs, use: "90"},
		{name: "the label says idle", gpus: labelled(hop01(busy), 2, "68"), exporters: namingJobs, wasted: idleThroughout, use: "0"},
		{name: "the label is stale", gpus: labelled(hop01(busy), 2, "12"), use: "90"},
		{name: "the label is also on the GPU of its last run", gpus: labelled(labelled(hop01(idle, idle, busy), 2, "68"), 0, "68"), use: "null"},
		{name: "it holds them all", gpus: hop01(busy, idle, busy, busy), edit: wholeNode, wasted: "68 hop01 [1] idle 180m", use: "90 0 90 90"},
		{name: "the exporter has more GPUs than Slurm", gpus: prom.Node("hop01", 8), use: "null"},
	}
}

func sampleTraps() []trap {
	const ever = 24 * time.Hour
	spikes := idle.Except(100*minute, 100*minute, 4294967295).Except(31*minute, 31*minute, 4294967295).Except(9*minute, 9*minute, 3000).
		Except(5*minute, 5*minute, math.NaN()).Except(0, 0, 4294967295)
	bursts := func(ago time.Duration) float64 { return idle.Except(11*minute, 10*minute, 100)(ago % (20 * minute)) }
	return []trap{
		{name: "impossible samples", gpus: hop01(spikes, spikes), exporters: bothScales, wasted: idleThroughout, use: "0"},
		{name: "an impossible sample beside a burst", gpus: hop01(spikes.Except(31*minute-30*time.Second, 31*minute-30*time.Second, 80)), use: "0"},
		{name: "an impossible sample in work", gpus: hop01(busy.Except(minute, minute, 4294967295)), use: "90"},
		{name: "only impossible samples", gpus: hop01(prom.Always(4294967295)), use: "null"},
		{name: "MIG", gpus: with(hop01(), 0, func(g *prom.GPU) { g.Labels = `GPU_I_ID="1",` }), use: "null"},
		{name: "shards", gpus: prom.Node("share01", 2), job: "64"},
		{name: "no series", gpus: hop01(absent), use: "null"},
		{name: "the exporter died", gpus: hop01(idle.Except(10*minute, 0, prom.NoSample)), use: "null"},
		{name: "the exporter is new", gpus: hop01(idle.Except(ever, 40*minute, prom.NoSample)), use: "0"},
		{name: "a gap", gpus: hop01(idle.Except(25*minute, 21*minute, prom.NoSample)), use: "0"},
		{name: "one missed scrape", gpus: hop01(idle.Except(25*minute, 25*minute, prom.NoSample)), wasted: idleThroughout, use: "0"},
		{name: "slow scrapes", gpus: hop01(), every: 2 * minute, idleAfter: "20m", wasted: idleThroughout, use: "0"},
		{name: "bursts", gpus: hop01(bursts), exporters: bothScales, use: "0"},
		{name: "one second of work", gpus: hop01(idle.Except(433*time.Second, 433*time.Second, 3))[:1], every: time.Second, use: "0"},
		{name: "more samples than a range query may have", gpus: hop01()[:1], every: time.Second, idleAfter: "179m", wasted: idleThroughout, use: "0"},
		{name: "parked", gpus: with(hop01(), 0, func(g *prom.GPU) { g.UsedMiB = 9000 }), wasted: "68 hop01 [0] parked 180m", use: "0"},
		{name: "it stopped working", gpus: hop01(idle.Except(ever, 90*minute+30*time.Second, 90)), wasted: "68 hop01 [0] idle 90m", use: "0"},
	}
}

func runTraps() []trap {
	return []trap{
		{name: "a young job", gpus: hop01(), edit: startedAgo(20 * minute), use: "0"},
		{name: "the previous holder's recent work", gpus: hop01(busy.Except(2*minute, 0, 0)), edit: startedAgo(2 * minute), use: "0"},
		{name: "the previous holder's work", gpus: hop01(busy.Except(80*minute, 0, 0)), edit: startedAgo(70 * minute), wasted: "68 hop01 [0] idle 70m", use: "0"},
		{name: "suspended", gpus: hop01(), use: "0", edit: job68(func(s saved) []string { return []string{"JobState=SUSPENDED", "SuspendTime=" + s.ago(2*time.Hour)} })},
		{name: "resumed", gpus: hop01(), use: "0", edit: job68(func(s saved) []string { return []string{"SuspendTime=" + s.ago(10*minute), "SecsPreSuspend=60"} })},
	}
}

func seriesTraps() []trap {
	second := func(use prom.Use) []prom.GPU {
		return with(hop01(use), 0, func(g *prom.GPU) { g.Labels = `pod="new",` })[:1]
	}
	before, after := func(u prom.Use) prom.Use { return u.Except(30*minute, 0, prom.NoSample) }, idle.Except(24*time.Hour, 30*minute+time.Second, prom.NoSample)
	const hostile = `h"o\p|.*01`
	rename := func(t *testing.T, s saved) {
		for _, name := range []string{"nodes.txt", "jobs.txt"} {
			s.edit(t, name, func(text string) string { return strings.ReplaceAll(text, "hop01", hostile) })
		}
	}
	return []trap{
		{name: "a restart splits idle series", gpus: append(hop01(before(idle)), second(after)...), wasted: idleThroughout, use: "0"},
		{name: "a restart hides work", gpus: append(hop01(before(busy)), second(after)...), use: "0"},
		{name: "duplicates disagree", gpus: append(hop01(), second(busy)...), use: "45"},
		{name: "a domain and a port", gpus: prom.Node("Hop01.hpc.example.org", 4), exporters: bothScales, wasted: idleThroughout, use: "0"},
		{name: "short names collide", gpus: slices.Concat(prom.Node("hop01.a.org", 4), prom.Node("hop01.b.org", 1, absent.Except(5*minute, 0, 0))), use: "null"},
		{name: "two clusters have the name", gpus: append(hop01(), prom.GPU{Host: "hop01", UUID: "other", Use: idle}), use: "null"},
		{name: "a longer name", gpus: prom.Node("hop011", 4), use: "null"},
		{name: "a name that means something in PromQL", gpus: prom.Node(hostile, 4), edit: rename, wasted: "68 " + hostile + " [0] idle 180m", use: "0"},
	}
}

// Each trap is one scene of a Prometheus that holds them all, at the moment when the output was saved.
func TestNoBusyJobIsCalledIdle(t *testing.T) {
	t.Parallel()
	traps, at := slices.Concat(indexTraps(), sampleTraps(), runTraps(), seriesTraps()), save(t, false).at
	each := func(do func(trap, prom.Exporter, string)) {
		for _, trap := range traps {
			if trap.exporters == nil {
				trap.exporters = []prom.Exporter{prom.DCGM}
			}
			for _, exporter := range trap.exporters {
				do(trap, exporter, strings.ReplaceAll(trap.name, "'", "")+", "+string(exporter))
			}
		}
	}
	url := prom.Start(t, func(out io.Writer) {
		each(func(trap trap, exporter prom.Exporter, scene string) {
			prom.Scrapes{Now: at, Back: jobsAge + 10*minute, Every: cmp.Or(trap.every, 30*time.Second)}.Write(out, exporter, scene, trap.gpus)
		})
	})
	each(func(trap trap, _ prom.Exporter, scene string) {
		t.Run(scene, func(t *testing.T) {
			t.Parallel()
			s := save(t, false)
			if trap.edit != nil {
				trap.edit(t, s)
			}
			home := homeWith(t, s.cluster(url, scene, "idle_after: "+cmp.Or(trap.idleAfter, "1h")))
			if got := wasted(t, home); got != trap.wasted {
				t.Errorf("wasted: %q, want %q", got, trap.wasted)
			}
			if got := utilization(t, home, cmp.Or(trap.job, "68")); got != trap.use {
				t.Errorf("use: %q, want %q", got, trap.use)
			}
		})
	})
}
