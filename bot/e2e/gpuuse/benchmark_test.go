//go:build slurm

package gpuuse

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/prom"
	"slurmbot/slurmstate"
	"slurmbot/slurmstate/source"
)

// record cuts the one that begins so out of scontrol's output.
func record(text, begins string) string {
	_, rest, _ := strings.Cut(text, begins)
	body, _, _ := strings.Cut(rest, "\n\n")
	return begins + body + "\n\n"
}

// BenchmarkRefresh reads a real Prometheus for 5,000 nodes of 8 GPUs, each with a job of its own, a tenth of them idle.
func BenchmarkRefresh(b *testing.B) {
	const nodes, each = 5000, 8
	s := save(b, false)
	name := func(node int) string { return fmt.Sprintf("g%04d", node) }
	multiply := func(file, begins string, count int, changes func(i int) []string) {
		s.edit(b, file, func(text string) string {
			var all strings.Builder
			for one, i := record(text, begins), 0; i < count; i++ {
				all.WriteString(strings.NewReplacer(changes(i)...).Replace(one))
			}
			return all.String()
		})
	}
	multiply("nodes.txt", "NodeName=hop01 ", nodes, func(i int) []string {
		return []string{"hop01", name(i), "h100:4", "h100:8", "h100:1(IDX:0)", "h100:8(IDX:0-7)"}
	})
	multiply("jobs.txt", "JobId=68 ", nodes*each, func(i int) []string {
		return []string{"JobId=68", fmt.Sprint("JobId=", i+1), "hop01", name(i / each), "IDX:0", fmt.Sprint("IDX:", i%each)}
	})
	s.edit(b, "partitions.txt", func(string) string { return "" })
	s.edit(b, "reservations.txt", func(string) string { return "" })
	url := prom.Start(b, func(out io.Writer) {
		for node := range nodes {
			gpus := prom.Node(name(node), each)
			for i := range gpus {
				if (node*each+i)%10 > 0 {
					gpus[i].Use = busy
				}
			}
			prom.Scrapes{Now: s.at, Back: 62 * minute, Every: minute}.Write(out, prom.DCGM, "big", gpus)
		}
	})
	cpu := func() time.Duration {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	src, err := source.Open(source.Options{From: []string{s.dir}, Prometheus: &source.Prometheus{URL: url, Poll: time.Nanosecond, Timeout: 5 * minute}})
	if err != nil {
		b.Fatal(err)
	}
	var spent time.Duration
	served := -serverCPU(b, url)
	b.ReportAllocs()
	for b.Loop() {
		b.StopTimer()
		poller := source.NewPoller(src, time.Hour, nil)
		poller.Refresh(b.Context(), true)
		b.StartTimer()
		before := cpu()
		poller.RefreshGPUUse(b.Context(), true)
		spent += cpu() - before
		snapshot := poller.Current().Snapshot
		if w := snapshot.Waste(slurmstate.Scope{}, nil); w.Wasted != nodes*each/10 || w.Unknown > 0 {
			b.Fatalf("%d of %d are wasted, and %d unknown: %v", w.Wasted, w.Held, w.Unknown, snapshot.GPUUse.Failure)
		}
	}
	b.ReportMetric(spent.Seconds()/float64(b.N), "bot-cpu-s/op")
	b.ReportMetric((served+serverCPU(b, url))/float64(b.N), "prometheus-cpu-s/op")
}

// serverCPU is the seconds that Prometheus has used so far, by its own account.
func serverCPU(b *testing.B, url string) (seconds float64) {
	response, err := (&http.Client{Timeout: harness.Patience}).Get(url + "/metrics")
	if err != nil {
		b.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err == nil {
		_, figure, _ := strings.Cut(string(text), "\nprocess_cpu_seconds_total ")
		_, err = fmt.Sscan(figure, &seconds)
	}
	if err != nil {
		b.Fatal(err)
	}
	return seconds
}
