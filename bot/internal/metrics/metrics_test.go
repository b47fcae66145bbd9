package metrics_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"slurmbot/bot/internal/health"
	"slurmbot/bot/internal/metrics"
	"slurmbot/bot/internal/outbox"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/slurmstate"
	"slurmbot/slurmstate/source"
)

type poller struct {
	cluster slurmstate.Cluster
	stats   source.Stats
}

func (p poller) Current() slurmstate.Cluster { return p.cluster }
func (p poller) Stats() source.Stats         { return p.stats }

func polled(snapshot *slurmstate.Snapshot, failure error) poller {
	return poller{
		slurmstate.Cluster{Name: snapshot.Cluster, Snapshot: snapshot, Failure: failure},
		source.Stats{Nodes: source.ReadStats{Reads: 7, Failures: 2, LastTook: 250 * time.Millisecond}},
	}
}

func scrape(pollers ...poller) string {
	options := metrics.Options{
		Now:    time.Now,
		Outbox: func() outbox.Stats { return outbox.Stats{Depth: 3, Delivered: 10, Failed: 1} },
	}
	for _, p := range pollers {
		options.Pollers = append(options.Pollers, p)
		if p.cluster.Snapshot != nil {
			options.Now = func() time.Time { return p.cluster.Snapshot.NodesAt.Add(12 * time.Second) }
		}
	}
	recorder := httptest.NewRecorder()
	metrics.Handler(options).ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return recorder.Body.String()
}

const absent = -1

// expectSums adds up the series that each pattern matches.
func expectSums(t *testing.T, page string, sums map[string]float64) {
	t.Helper()
	for pattern, want := range sums {
		got := float64(absent)
		for _, series := range regexp.MustCompile(`(?m)^slurmbot_`+pattern+`.* (\S+)$`).FindAllStringSubmatch(page, -1) {
			value, _ := strconv.ParseFloat(series[1], 64)
			got = max(got, 0) + value
		}
		if got != want {
			t.Errorf("%s = %v, want %v", pattern, got, want)
		}
	}
}

// The figures are those of the standard workload in scripts/README.md, and of the lab's slurm.conf.
func TestTheLab(t *testing.T) {
	page := scrape(polled(fixture.Lab(t, "24.11"), nil))
	expectSums(t, page, map[string]float64{
		`gpus{`: 38, `gpus{class="free"`: 9, `gpus{class="used"`: 14, `gpus{class="stranded"`: 7,
		`gpus{class="reserved"`: 4, `gpus{class="unavailable"`: 4, `gpus{class="unknown"`: 0,
		`gpus{class="free",cluster="lab",node="junogpu002",type="v100"`:     3,
		`gpus{class="stranded",cluster="lab",node="plain01",type="untyped"`: 3,

		`node_cpus{.*"c-0-03"`: 24, `node_allocated_cpus{.*"c-0-03"`: 24, `node_free_cpus{.*"hop01"`: 56, `node_free_cpus{.*"hop02"`: 0,
		`node_memory_bytes{.*"plain01"`: 64000 << 20, `node_allocated_memory_bytes{.*"plain01"`: 64000 << 20,
		`node_takes_jobs{`: 11, `node_restricted`: absent,

		`jobs{.*"pending"`: 5 + 8, `jobs{.*"running"`: 8 + 2 + 2,
		`waiting_jobs{.*"JobArrayTaskLimit"`: 8, `waiting_jobs{.*"Dependency"`: 1, `waiting_jobs{`: 13,

		`cluster_up`: 1, `snapshot_age_seconds{.*"nodes"`: 12, `poll_duration_seconds{.*"nodes"`: 0.25, `poll_duration_seconds{.*"jobs"`: absent,
		`polls_total`: 7, `poll_failures_total`: 2, `outbox_messages`: 3, `deliveries_total{outcome="failed"`: 1,
	})
	if found := regexp.MustCompile(`alice|bob|carol|deadline|cfd-|ticket`).FindString(page); found != "" {
		t.Errorf("the page names %s", found)
	}
	if !strings.Contains(page, "\ngo_goroutines ") {
		t.Error("the page lacks Go's own metrics")
	}
	if problems, err := promlint.New(strings.NewReader(page)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("lint: %v %v", problems, err)
	}
}

func madeUp(queue slurmstate.QueueContents, gpus ...slurmstate.NodeGPUs) *slurmstate.Snapshot {
	return slurmstate.NewSnapshot(slurmstate.Contents{
		Cluster: "made-up", HasNodes: true, Queue: slurmstate.NewQueue(queue),
		Nodes: []slurmstate.Node{{Name: "n\xff\"1", State: slurmstate.NodeState{slurmstate.NodeIdle}, CPUs: 4, UsableCPUs: 4, Memory: 100, GPUs: gpus}},
	})
}

func TestUnknownIsNeverZero(t *testing.T) {
	for name, queue := range map[string]slurmstate.QueueContents{
		"unread":   {},
		"private":  {Coverage: slurmstate.OwnJobs, Jobs: []slurmstate.Job{{State: slurmstate.JobRunning}}},
		"too many": {Coverage: slurmstate.TooManyJobs},
		"failing":  {Coverage: slurmstate.AllJobs, Failure: io.EOF},
	} {
		t.Run(name, func(t *testing.T) {
			page := scrape(polled(madeUp(queue, slurmstate.NodeGPUs{Type: "a100", Total: 4}), nil))
			expectSums(t, page, map[string]float64{
				`jobs{`: absent, `node_allocated_memory_bytes`: absent, `gpus{class="unknown"`: 4, `gpus{class="free"`: absent, `node_cpus`: 4,
			})
		})
	}
}

func TestAnEmptyQueueIsZeroAndSlicesAreNotGPUs(t *testing.T) {
	snapshot := madeUp(slurmstate.QueueContents{Coverage: slurmstate.AllJobs}, slurmstate.NodeGPUs{Type: "1g.10gb", Total: 7, Used: slurmstate.Some(2)})
	page := scrape(polled(snapshot, nil))
	expectSums(t, page, map[string]float64{`jobs{.*"pending"`: 0, `jobs{.*"running"`: 0, `gpus{`: absent, `mig_slices{`: 7})
}

func TestReasonsAreCodes(t *testing.T) {
	queue := slurmstate.QueueContents{Coverage: slurmstate.AllJobs}
	for _, reason := range []string{
		"ReqNodeNotAvail, UnavailableNodes:secret[1-2]", "ReqNodeNotAvail, Reserved for maintenance", "Reservation secret was deleted", "ask secret", "secret",
	} {
		queue.Jobs = append(queue.Jobs, slurmstate.Job{State: slurmstate.JobPending, Reason: reason})
	}
	page := scrape(polled(madeUp(queue), nil))
	expectSums(t, page, map[string]float64{
		`waiting_jobs{.*"ReqNodeNotAvail"`: 2, `waiting_jobs{.*"ReservationDeleted"`: 1, `waiting_jobs{.*"Other"`: 2, `.*secret`: absent,
	})
}

func TestAnOutageIsAGap(t *testing.T) {
	page := scrape(polled(fixture.Lab(t, "24.11"), errors.New("down")), polled(fixture.Large(8, 8), nil))
	expectSums(t, page, map[string]float64{
		`cluster_up{cluster="lab"`: 0, `gpus{.*"lab"`: absent, `jobs{.*"lab"`: absent, `polls_total{cluster="lab"`: 7,
		`cluster_up{cluster="big"`: 1, `gpus{.*"big"`: 4 + 8,
	})
}

func TestHealthChecks(t *testing.T) {
	slack := health.Check{Kind: health.Platform, Of: "slack", What: health.Posts}
	for series, c := range map[string]struct {
		fault health.Fault
		ready int
	}{
		"go_goroutines":                   {health.Fault{Check: health.Check{Kind: health.Slurm}, Cause: "secret"}, http.StatusServiceUnavailable},
		`platform_up{platform="slack"} 0`: {health.Fault{Check: slack, Cause: "secret"}, http.StatusServiceUnavailable},
		`platform_up{platform="slack"} 1`: {health.Fault{Check: slack, Grace: time.Hour}, http.StatusOK},
		"store_writable 0":                {health.Fault{Check: health.Check{Kind: health.Store}}, http.StatusServiceUnavailable},
		`blind_rules{cluster="lab"} 1`:    {health.Fault{Check: health.Check{Kind: health.Rule, Of: "lab"}}, http.StatusServiceUnavailable},
		"go_threads":                      {health.Fault{Check: health.Check{Kind: health.Channel, Of: "slack:@secret"}}, http.StatusOK},
	} {
		state := &health.State{}
		state.Fail(c.fault)
		for path, want := range map[string]int{"/readyz": c.ready, "/healthz": http.StatusOK, "/metrics": http.StatusOK} {
			got := httptest.NewRecorder()
			metrics.Handler(metrics.Options{Health: state}).ServeHTTP(got, httptest.NewRequest(http.MethodGet, path, nil))
			if body := got.Body.String(); got.Code != want || strings.Contains(body, "secret") || path == "/metrics" && !strings.Contains(body, series) {
				t.Errorf("with %v, %s gave %d %q", c.fault, path, got.Code, body)
			}
		}
	}
}

func BenchmarkScrapeOf5000Nodes(b *testing.B) {
	large := polled(fixture.Large(5000, 50000), nil)
	b.ReportAllocs()
	for b.Loop() {
		page := scrape(large)
		b.ReportMetric(float64(strings.Count(page, "\nslurmbot_")), "series")
	}
}

func TestAQueueThatLacksARecordIsNotCounted(t *testing.T) {
	lab := fixture.Lab(t, "24.11")
	queue := lab.Queue.QueueContents
	queue.Skipped = []slurmstate.Skip{{Kind: slurmstate.SkippedJob, Name: "80", Why: "it has no UserId"}}
	page := scrape(polled(lab.WithQueue(slurmstate.NewQueue(queue)), nil))
	expectSums(t, page, map[string]float64{`jobs{`: absent, `skipped_records{.*part="jobs"`: 1})
}

func TestLimitsThatCannotBeRenewed(t *testing.T) {
	s := fixture.Limits(t)
	p := polled(s.WithPolicy(&slurmstate.Policy{At: s.NodesAt.Add(-time.Minute), Failure: errors.New("slurmdbd is down")}), nil)
	p.stats.Policy = source.ReadStats{Reads: 4, Failures: 3}
	expectSums(t, scrape(p), map[string]float64{
		"limits_up": 0, "cluster_up": 1, `snapshot_age_seconds.*"limits"`: 72, `poll_failures_total.*"limits"`: 3,
	})
	expectSums(t, scrape(polled(fixture.Lab(t, "24.11"), nil)), map[string]float64{"limits_up": absent, `polls_total.*"limits"`: absent})
}
