//go:build linux

// Speed measures slurmbot against Slurm's own commands on two clusters, for scripts/bench. docs/performance.md
// gives the method.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"text/tabwriter"
	"time"
)

// cluster is one of the two sizes, and what was measured on it.
type cluster struct {
	// bin holds Slurm's commands, and dir is scratch space.
	bin, dir    string
	nodes, jobs int

	sinfo, pestat         time.Duration
	scontrolCPU, parseCPU time.Duration
	coldAskCPU            time.Duration
	scontrolPeak, peak    int64
	answers               []latency
	extraCalls            int
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: speed SLURMBOT SMALL_CLUSTER_BIN LARGE_CLUSTER_BIN")
	}
	if err := run(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func run(slurmbot, smallBin, largeBin string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "slurmbot-speed-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	small, large := &cluster{bin: smallBin, dir: filepath.Join(dir, "small")}, &cluster{bin: largeBin, dir: filepath.Join(dir, "large")}
	path := os.Getenv("PATH")
	// Peaks come first: Linux starts a child's at that of its parent, which is small only until it has parsed jobs.
	for _, step := range []struct {
		name    string
		measure func(*cluster, context.Context) error
	}{
		{"Slurm's own commands", (*cluster).measureSlurm},
		{"the daemon's memory", func(c *cluster, ctx context.Context) error { return c.measureDaemon(ctx, slurmbot) }},
		{"calls to Slurm", func(c *cluster, ctx context.Context) error { return c.countCalls(ctx, slurmbot) }},
		{"a cold ask", func(c *cluster, ctx context.Context) error { return c.measureColdAsk(ctx, slurmbot) }},
		{"parsing", (*cluster).measureParsing},
		{"answers", (*cluster).measureAnswers},
	} {
		log.Println("measuring", step.name)
		for _, c := range []*cluster{small, large} {
			if err := errors.Join(os.Setenv("PATH", c.bin+":"+path), step.measure(c, ctx)); err != nil {
				return fmt.Errorf("%s: %w", step.name, err)
			}
		}
	}
	return report(small, large)
}

// report prints the table, and fails if the large cluster misses a target.
func report(small, large *cluster) error {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "\t%d nodes, %d jobs\t%d nodes, %d jobs\ttarget\t\n", small.nodes, small.jobs, large.nodes, large.jobs)
	missed := 0
	verdict := func(met bool) string {
		if met {
			return "met"
		}
		missed++
		return "MISSED"
	}
	row := func(name, target string, cell func(*cluster) (text string, met bool)) {
		first, _ := cell(small)
		second, met := cell(large)
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", name, first, second, target, verdict(met))
	}
	row("CPU to parse the jobs, of scontrol's", "at most 15%", func(c *cluster) (string, bool) {
		part := 100 * float64(c.parseCPU) / float64(c.scontrolCPU)
		return fmt.Sprintf("%s of %s = %.0f%%", short(c.parseCPU), short(c.scontrolCPU), part), part <= 15
	})
	row("CPU of a cold ask --from, of scontrol's", "at most 15%", (*cluster).coldAskCell)
	row("daemon's peak memory, of scontrol's", "at most 50%", func(c *cluster) (string, bool) {
		return fmt.Sprintf("%d of %d MiB = %d%%", c.peak>>10, c.scontrolPeak>>10, 100*c.peak/c.scontrolPeak), 2*c.peak <= c.scontrolPeak
	})
	faster := func(c *cluster, took, times time.Duration) (string, bool) {
		return fmt.Sprintf("%s vs %s = %dx", short(took), short(c.sinfo), c.sinfo/took), c.sinfo >= times*took
	}
	for i, answer := range large.answers {
		row(answer.name+", median, vs sinfo", "100x", func(c *cluster) (string, bool) { return faster(c, c.answers[i].median, 100) })
		row(answer.name+", p99 in a refresh", "20x", func(c *cluster) (string, bool) { return faster(c, c.answers[i].p99, 20) })
	}
	row(fmt.Sprintf("Slurm calls for %d free gpus", questions), "none", func(c *cluster) (string, bool) {
		return fmt.Sprint(c.extraCalls), c.extraCalls == 0
	})
	growth := func(name string, from, to int64) {
		fmt.Fprintf(w, "growth of %s\t\t%.1fx\tat most 12x\t%s\n", name, float64(to)/float64(from), verdict(to <= 12*from))
	}
	growth("CPU to parse", int64(small.parseCPU), int64(large.parseCPU))
	growth("peak memory", small.peak, large.peak)
	for i, answer := range large.answers {
		growth(answer.name, int64(small.answers[i].median), int64(answer.median))
	}
	if large.pestat > 0 {
		fmt.Fprintf(w, "pestat -G\t%s\t%s\t\t\n", short(small.pestat), short(large.pestat))
	}
	if err := w.Flush(); err != nil || missed == 0 {
		return err
	}
	return fmt.Errorf("%d targets were missed", missed)
}

func short(d time.Duration) string {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit).String()
}
