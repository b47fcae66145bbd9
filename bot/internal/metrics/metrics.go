// Package metrics serves Prometheus metrics and health checks. A scrape reads only what is already in memory, and no
// label names a user, a job or a reservation.
package metrics

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/health"
	"slurmbot/bot/internal/outbox"
	"slurmbot/slurmstate"
	"slurmbot/slurmstate/source"
)

// maxScrapes bounds the memory that scrapes of a large cluster can take at once.
const maxScrapes = 4

// Poller is what is known of one cluster. Neither method may wait for Slurm.
type Poller interface {
	Current() slurmstate.Cluster
	Stats() source.Stats
}

// Options says what to report on. Outbox may be nil.
type Options struct {
	Pollers []Poller
	Health  *health.State
	Outbox  func() outbox.Stats
	Now     func() time.Time
}

// Handler serves /metrics, /healthz (the process answers) and /readyz (the health state has no fault).
func Handler(options Options) http.Handler {
	registry := prometheus.NewRegistry()
	// The default figures of the heap rise and fall with garbage; this one shows a leak.
	liveHeap := collectors.WithGoCollectorRuntimeMetrics(collectors.GoRuntimeMetricsRule{Matcher: regexp.MustCompile(`^/gc/heap/live:bytes$`)})
	registry.MustRegister(collector{options}, collectors.NewGoCollector(liveHeap), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError, MaxRequestsInFlight: maxScrapes,
	}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", options.serveReady)
	return mux
}

// serveReady leaves the cause of a failure to the log, since anyone who reaches the port can read this.
func (o Options) serveReady(w http.ResponseWriter, _ *http.Request) {
	var unready []string
	for _, f := range o.Health.Faults() {
		if f.Kind != health.Channel { // the bot works for all its other readers
			unready = append(unready, f.Headline().Plain(chat.Clock{}))
		}
	}
	if len(unready) > 0 {
		http.Error(w, strings.Join(unready, "\n"), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ready")
}

type collector struct{ Options }

// Describe sends nothing, which tells the registry that the series come and go with the clusters.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	for _, poller := range c.Pollers {
		cluster, stats := poller.Current(), poller.Stats()
		if stats.Nodes.Reads == 0 {
			continue // It may not have learnt its name yet, and is neither up nor down.
		}
		in := scope{out, []string{"cluster"}, []string{cluster.Name}}
		collectHealth(in, cluster, stats, c.Now())
		// The last good figures would draw a flat line through an outage. A gap is the truth.
		if cluster.Snapshot != nil && cluster.Failure == nil {
			collectNodes(in, cluster.Snapshot)
			collectJobs(in, cluster.Snapshot.Queue)
		}
	}
	collectFaults(scope{out: out}, c.Health)
	if c.Outbox != nil {
		collectOutbox(scope{out: out}, c.Outbox())
	}
}

// A scope makes families of series that share its labels.
type scope struct {
	out           chan<- prometheus.Metric
	names, values []string
}

// A family adds one series, given its value and the values of the family's own labels.
type family func(value float64, labels ...string)

func (s scope) gauge(name, help string, labels ...string) family {
	return s.family(prometheus.GaugeValue, name, help, labels)
}

func (s scope) counter(name, help string, labels ...string) family {
	return s.family(prometheus.CounterValue, name, help, labels)
}

func (s scope) family(kind prometheus.ValueType, name, help string, names []string) family {
	desc := prometheus.NewDesc("slurmbot_"+name, help, slices.Concat(s.names, names), nil)
	return func(value float64, labels ...string) {
		labels = slices.Concat(s.values, labels)
		for i := range labels {
			labels[i] = strings.ToValidUTF8(labels[i], "\uFFFD")
		}
		s.out <- prometheus.MustNewConstMetric(desc, kind, value, labels...)
	}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
