package e2e

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"slurmbot/bot/internal/forecast/simulated"
	"slurmbot/bot/internal/store"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/bot/internal/testkit/harness"
)

// recordMadeUp fills a store with a made-up past of the lab.
func recordMadeUp(b *testing.B, dir string, jobs int) {
	kept, err := store.Open(dir)
	if err != nil {
		b.Fatal(err)
	}
	site := simulated.SiteOf(fixture.Lab(b, "24.11"))
	for i := range site.Pools {
		site.Pools[i].Size *= 50
	}
	var runs []store.Run
	for _, job := range site.History(1+jobs, time.Now()) {
		if !job.Started.IsZero() {
			job.NodeList = "hop01"
		}
		runs = append(runs, store.Run{Cluster: "lab", Job: job, EndedBy: job.Ends, Accounted: true})
	}
	if err := errors.Join(kept.Write(b.Context(), func(tx *store.Tx) error { return tx.SaveRuns(runs) }), kept.Close()); err != nil {
		b.Fatal(err)
	}
}

// BenchmarkLearning starts the daemon without history and with much. It times the start, the longest time between
// polls that are due each second, and the first forecast; and then `ask` for what fits and for what must wait.
func BenchmarkLearning(b *testing.B) {
	for _, jobs := range []int{0, 200_000} {
		b.Run(fmt.Sprint(jobs, " jobs"), func(b *testing.B) {
			harness.Binary(b)
			r := newRig(b)
			state := filepath.Join(r.Dir, "state")
			recordMadeUp(b, state, jobs)
			r.configure(savedLab(), "state_dir: "+state, "access: {"+unhurried+"}")
			began := time.Now()
			r.start(b)
			b.ReportMetric(time.Since(began).Seconds(), "s-to-start")
			var longestGap time.Duration
			var watching sync.WaitGroup
			var done atomic.Bool
			watching.Go(func() {
				for polls, polled := 0.0, time.Now(); !done.Load() || time.Since(began) < 5*time.Second; time.Sleep(20 * time.Millisecond) {
					if count := r.Metric(`slurmbot_polls_total{cluster="lab",part="nodes"}`); count != polls {
						polls, polled, longestGap = count, time.Now(), max(longestGap, time.Since(polled))
					}
				}
			})
			for strings.Contains(r.slack.Slash(r.slack.Member(1), "fit 4 h100 8h").Text, "still learning") {
				time.Sleep(100 * time.Millisecond)
			}
			learnt := time.Since(began)
			done.Store(true)
			watching.Wait()
			r.Stop()
			b.ReportMetric(longestGap.Seconds(), "s-between-polls")
			b.ReportMetric(learnt.Seconds(), "s-to-learn")
			for unit, asked := range map[string]string{"s-ask-fits": "fit 2 h100 4h", "s-ask-waits": "fit 4 h100 8h"} {
				began := time.Now()
				out := r.Run("ask", asked).Out
				if b.ReportMetric(time.Since(began).Seconds(), unit); strings.Contains(out, "4 in 5") != (jobs > 0 && unit == "s-ask-waits") {
					b.Errorf("%s: %s", asked, out)
				}
			}
		})
	}
}
