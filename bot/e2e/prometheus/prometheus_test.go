//go:build slurm

// Package prometheus tests the metrics and the dashboard against real Slurm and Debian's prometheus package.
package prometheus

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/lab"
	"slurmbot/bot/internal/testkit/prom"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestPrometheusScrapesTheBot(t *testing.T) {
	cluster := lab.Start(t, "26.05")
	cluster.Workload()
	home := harness.NewHome(t, "PATH="+cluster.Path())
	home.WriteConfig("clusters: [{poll: 1h}]", harness.Metrics)
	daemon := home.Serve()
	harness.Eventually(t, "the jobs are read", func() bool { return daemon.Metric("slurmbot_jobs{") > 0 })
	callsBefore := slurmCalls(t, cluster)

	promtool := exec.CommandContext(t.Context(), "promtool", "check", "metrics")
	promtool.Stdin = bytes.NewReader(get(t, "http://"+daemon.MetricsAddress()+"/metrics"))
	if out, err := promtool.CombinedOutput(); err != nil {
		t.Errorf("promtool check metrics: %v\n%s", err, out)
	}

	server := startPrometheus(t, daemon.MetricsAddress())
	harness.Eventually(t, "there are scrapes enough for a rate", func() bool { return len(query(t, server, "count_over_time(slurmbot_cluster_up[1m]) > 1")) > 0 })
	for _, expression := range dashboardQueries(t) {
		if len(query(t, server, expression)) == 0 {
			t.Errorf("no data for %s", expression)
		}
	}
	// The standard workload, as scripts/README.md gives it.
	for class, want := range map[string]string{"free": "9", "used": "14", "stranded": "7", "reserved": "4", "unavailable": "4"} {
		if got := query(t, server, `sum(slurmbot_gpus{cluster="lab",class="`+class+`"})`); len(got) != 1 || got[0] != want {
			t.Errorf("%s GPUs: got %v, want %s", class, got, want)
		}
	}
	if after := slurmCalls(t, cluster); after != callsBefore {
		t.Errorf("scrapes reached Slurm, whose counts went from\n%s\nto\n%s", callsBefore, after)
	}
	get(t, "http://"+daemon.MetricsAddress()+"/readyz")
	daemon.Stop()
}

// slurmCalls returns the controller's own counts of requests for nodes and jobs.
func slurmCalls(t *testing.T, cluster *lab.Cluster) string {
	counts := regexp.MustCompile(`REQUEST_(NODE|JOB)_INFO .*? count:\d+`).FindAllString(cluster.As("root", "sdiag"), -1)
	if len(counts) == 0 {
		t.Fatal("sdiag counts no requests")
	}
	return strings.Join(counts, "\n")
}

// startPrometheus returns the URL of a server that scrapes target.
func startPrometheus(t *testing.T, target string) string {
	settings := fmt.Sprintf("scrape_configs: [{job_name: slurmbot, scrape_interval: 2s, static_configs: [{targets: [%q]}]}]", target)
	return prom.Serve(t, t.TempDir(), settings)
}

func dashboardQueries(t *testing.T) (expressions []string) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	text, err := os.ReadFile(lab.Path("deploy", "grafana-dashboard.json"))
	if err != nil || json.Unmarshal(text, &dashboard) != nil || len(dashboard.Panels) == 0 {
		t.Fatalf("cannot read the dashboard's panels: %v", err)
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			expressions = append(expressions, strings.ReplaceAll(target.Expr, "$cluster", "lab"))
		}
	}
	return expressions
}

func query(t *testing.T, server, expression string) (values []string) {
	var answer struct {
		Data struct {
			Result []struct{ Value [2]json.Number }
		}
	}
	if err := json.Unmarshal(get(t, server+"/api/v1/query?query="+url.QueryEscape(expression)), &answer); err != nil {
		t.Fatalf("%s: %v", expression, err)
	}
	for _, sample := range answer.Data.Result {
		values = append(values, sample.Value[1].String())
	}
	return values
}

func get(t *testing.T, address string) []byte {
	t.Helper()
	response, err := (&http.Client{Timeout: harness.Patience}).Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s, %v\n%s", address, response.Status, err, body)
	}
	return body
}
