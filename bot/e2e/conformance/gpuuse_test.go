//go:build slurm

package conformance

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/prom"
)

func TestMain(m *testing.M) { harness.Main(m) }

// The series are made up, and reach into the future, so that they stay fresh while the test runs.
func TestEveryRouteFindsTheWastedGPUsOfEveryExporter(t *testing.T) {
	const idleAfter = 5 * time.Second
	cluster := startWorkload(t, "24.11")
	running, exporters := time.Now(), []prom.Exporter{prom.DCGM, prom.NvidiaSMI, prom.Jobstats, prom.AMD}
	url := prom.Start(t, func(out io.Writer) {
		for _, exporter := range exporters {
			prom.Scrapes{Now: running, Back: time.Minute, Ahead: 5 * time.Minute, Every: time.Second}.Write(out, exporter, string(exporter), prom.Workload())
		}
	})
	time.Sleep(time.Until(running.Add(idleAfter + 2*time.Second)))
	startSSHD(t, cluster, "bash")
	home, saved := harness.NewHome(t, "PATH="+cluster.Bin+":"+os.Getenv("PATH")), filepath.Join(t.TempDir(), "saved")
	if out := home.Run("capture", saved); out.Code != 0 {
		t.Fatalf("%+v", out)
	}
	for route, keys := range map[string]string{
		"local": "poll: 30s", "ssh": "ssh: root@login", "from": "from: " + saved,
		"rest": fmt.Sprintf("rest: {url: %q, user: root, token: %s}", cluster.REST, cluster.JWT),
	} {
		for _, exporter := range exporters {
			home.WriteConfig(fmt.Sprintf(`clusters: [{%s, prometheus: {url: %q, idle_after: %s, selector: 'scene="%s"'}}]`, keys, url, idleAfter, exporter))
			out := home.Run("ask", "--json", "wasted gpus")
			var answer struct {
				Wasted []struct {
					Job, User, Node, State string
					Indices                []int
				}
			}
			const want = "[{61 alice junogpu002 idle [0 1 2 3]} {66 bob plain01 parked [0]}]"
			if err := json.Unmarshal([]byte(out.Out), &answer); err != nil || fmt.Sprint(answer.Wasted) != want {
				t.Errorf("%s, %s: want %s, got %+v", route, exporter, want, out)
			}
		}
	}
}
