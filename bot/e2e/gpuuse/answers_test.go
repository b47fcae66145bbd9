//go:build slurm

package gpuuse

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/prom"
	"slurmbot/bot/internal/testkit/slackfake"
)

const workloadWaste = "61 junogpu002 [0 1 2 3] idle 180m; 66 plain01 [0] parked 180m"

func (s saved) scrapes() prom.Scrapes {
	return prom.Scrapes{Now: s.at, Back: jobsAge + 10*minute, Every: minute}
}

// gate stands before Prometheus. It counts the requests, and lets a test answer them in its place.
type gate struct {
	URL      string
	requests atomic.Int64
	instead  atomic.Pointer[http.HandlerFunc]
}

func newGate(t *testing.T, prometheus string) *gate {
	target, err := url.Parse(prometheus)
	if err != nil {
		t.Fatal(err)
	}
	g, proxy := &gate{}, httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.requests.Add(1)
		if instead := g.instead.Load(); instead != nil {
			(*instead)(w, r)
		} else {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	g.URL = server.URL
	return g
}

func TestEveryExporterGivesTheSameAnswers(t *testing.T) {
	t.Parallel()
	s := save(t, false)
	url := prom.Start(t, func(out io.Writer) {
		for _, exporter := range prom.Exporters() {
			s.scrapes().Write(out, exporter, string(exporter), prom.Workload())
		}
		s.scrapes().Write(out, prom.DCGM, "two", prom.Node("junogpu002", 8, idle, idle, idle, idle, busy))
		s.scrapes().Write(out, prom.AMD, "two", with(prom.Node("plain01", 4), 0, func(g *prom.GPU) { g.UsedMiB = 5000 }))
		s.scrapes().Write(out, prom.DCGM, "pods", prom.Node("dcgm-exporter-x7k2p", 4))
	})
	for _, exporter := range prom.Exporters() {
		t.Run(string(exporter), func(t *testing.T) {
			t.Parallel()
			home := homeWith(t, s.cluster(url, string(exporter)))
			if got := wasted(t, home); got != workloadWaste {
				t.Errorf("wasted: %q, want %q", got, workloadWaste)
			}
			has(t, home.Run("ask", "job 61").Out, "has left 4 of its 8 GPUs idle for 3h", "junogpu001 v100 0-3 94% 12G of 32G", "junogpu002 v100 0-3 0% 0G of 32G")
			has(t, home.Run("ask", "problems").Out, "hop03 (warning): GPU 2 works though Slurm has given it to nobody")
			has(t, home.Run("ask", "a100 gpus with 80gb").Out, "1 of 2", "mixed01", "NOT share01")
			has(t, home.Run("doctor").Out, "which matches 7 of 8 nodes with GPUs")
		})
	}
	two := homeWith(t, s.cluster(url, "two"))
	if got := wasted(t, two); got != workloadWaste {
		t.Errorf("with two exporters, wasted: %q, want %q", got, workloadWaste)
	}
	has(t, two.Run("doctor").Out, "dcgm-exporter, which matches 1 of 8", "device-metrics-exporter, which matches 1 of 8")
	pods := homeWith(t, s.cluster(url, "pods"))
	has(t, pods.Run("doctor").Out, "FAIL", `it has Hostname="dcgm-exporter-x7k2p" where Slurm has hop01`)
	has(t, pods.Run("ask", "wasted gpus").Out, "I cannot tell", "slurmbot doctor")
	has(t, homeWith(t, s.cluster(url, "none")).Run("doctor").Out, "FAIL Prometheus answers, but has no series", "prometheus.selector")

	g := newGate(t, url)
	home := homeWith(t, s.cluster(g.URL, string(prom.DCGM)))
	for words, want := range map[string]int64{"free gpus": 0, "why 79": 0, "status": 0, "wasted gpus": 6, "jobs": 6} {
		if out := home.Run("ask", words); out.Code != 0 || g.requests.Load() != want {
			t.Errorf("%s made %d queries, want %d: %+v", words, g.requests.Load(), want, out)
		}
		g.requests.Store(0)
	}
}

func TestTheDaemonAlertsOnceKeepsSecretsAndOutlivesPrometheus(t *testing.T) {
	t.Parallel()
	s, slack := save(t, true), slackfake.Start(t)
	slack.SetAckDeadline(harness.Patience)
	g := newGate(t, prom.Start(t, func(out io.Writer) { s.scrapes().Write(out, prom.DCGM, "lab", prom.Workload()) }))
	alice, bob, carol, channel := slack.Member(1), slack.Member(2), slack.Member(3), slack.Channel(1)
	config := func(poll string) []string {
		return []string{
			s.cluster(g.URL, "lab", "token: made-up-bearer-token", "timeout: 3s", "poll: "+poll), "privacy: own", harness.Metrics,
			fmt.Sprintf("slack: {bot_token: %s, app_token: %s, api_url: %q}", slackfake.BotToken, slackfake.AppToken, slack.URL()),
			fmt.Sprintf("access: {questions_per_minute: 6000, links: [{user: %q, login: alice}, {user: %q, login: bob}, {user: %q, login: carol}]}",
				alice.User, bob.User, carol.User),
			fmt.Sprintf("alerts: [{name: waste, when: wasted gpus >= 5, recovery: true, to: [%q]}]", channel),
		}
	}
	home := homeWith(t, config("1h")...)
	daemon := home.Serve()
	slack.WaitConnected()
	has(t, slack.WaitPosts(channel, 1)[0].Text, "5 GPUs are wasted", "NOT alice", "NOT Job", "NOT junogpu")
	queries := g.requests.Load()
	has(t, slack.DM(alice, "watch my jobs").Text, "leaves GPUs idle")
	has(t, slack.WaitPosts(alice.DM(), 1)[0].Text, "Job 61 (wrap) has left 4 of its 8 GPUs idle for 3h", "NOT plain01")
	has(t, slack.DM(bob, "wasted gpus").Text, "Job 66 (bob) has left its GPU parked", "NOT alice", "NOT junogpu")
	for _, words := range []string{"wasted gpus", "wasted gpus user alice", "node junogpu002", "job 61", "jobs", "summary"} {
		for _, reply := range []string{slack.DM(carol, words).Text, slack.Mention(alice, words).Text} {
			has(t, reply, "NOT has left", "NOT of 32G", "NOT parked")
		}
	}
	if more := g.requests.Load() - queries; more != 0 {
		t.Errorf("askers caused %d queries", more)
	}

	daemon.Stop()
	home.WriteConfig(config("1s")...)
	connections := slack.Connections()
	daemon = home.Serve()
	slack.WaitConnections(connections + 1)
	slack.WaitConnected()
	says := func(phrase string) {
		harness.Eventually(t, "wasted gpus says "+phrase, func() bool { return strings.Contains(slack.DM(alice, "wasted gpus").Text, phrase) })
	}
	says("GPU use is from")
	for cause, answer := range map[string]http.HandlerFunc{
		"no answer within 3s":   func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body); <-r.Context().Done() },
		"not Prometheus's JSON": func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "<html>", r.Header.Get("Authorization")) },
		"may be partial": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"status":"success","data":[],"warnings":["a store is down"]}`)
		},
		"no GPU series": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"status":"success","data":[]}`) },
	} {
		g.instead.Store(&answer)
		says(cause)
		has(t, slack.DM(alice, "free gpus").Text, "9 of 38 GPUs are free")
	}
	g.instead.Store(nil)
	says("GPU use is from")
	time.Sleep(2 * time.Second) // for any message that a poll has caused
	if alerts, told := slack.Posts(channel), slack.Posts(alice.DM()); len(alerts) != 1 || len(told) != 1 {
		t.Errorf("want one alert and one message, got %+v and %+v", alerts, told)
	}
	has(t, daemon.Log()+strings.Join(slack.Payloads(), ""), "NOT made-up-bearer")
}

func TestAskWithoutAWorkingPrometheus(t *testing.T) {
	t.Parallel()
	s := save(t, false)
	off := harness.NewHome(t).Run("ask", "--from", s.dir, "wasted gpus")
	has(t, off.Err, "add prometheus: {url: http://HOST:9090} to the cluster")

	g := newGate(t, "")
	g.instead.Store(new(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })))
	home := homeWith(t, s.cluster(g.URL, "lab", "timeout: 300ms"))
	if out := home.Run("ask", "wasted gpus"); out.Code != 1 {
		t.Errorf("want exit code 1: %+v", out)
	} else {
		has(t, out.Err, "Prometheus gave no answer within 300ms")
	}
	out := homeWith(t, s.cluster(g.URL, "lab")).Run("ask", "job 61")
	has(t, out.Out, "is running", "The use of GPUs is unknown, as Prometheus gave no answer within 2s")
}
