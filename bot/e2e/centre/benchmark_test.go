//go:build slurm

package centre

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/testkit/chatfake"
	"slurmbot/bot/internal/testkit/harness"
)

// BenchmarkChannels gives 200 groups' channels on Slack a board, a rule and a summary each, on 5,000 nodes with 50,000 jobs.
// A node fails as all the summaries fall due. Three rules in four are about that, and the rest about their group's jobs.
func BenchmarkChannels(b *testing.B) {
	const channels, poll, longestDelay = 200, 3 * time.Second, 5 * time.Second
	cluster := newLargeCluster(b, 5000, 50000, channels)
	r := newRig(b, cluster.dir+":"+os.Getenv("PATH"))
	defaults := map[int]string{}
	for n := range channels {
		defaults[n] = fmt.Sprint("account: group", n)
	}
	r.configure(fmt.Sprintf("clusters: [{name: big, poll: %s}]", poll), "privacy: own", r.access(""), r.channels(defaults))
	r.start(b)
	s := side{b, r.platforms[0]}
	arrived := func(text string, count int) time.Time {
		harness.Eventually(b, fmt.Sprint(count, " posts have ", text), func() bool {
			return len(slices.DeleteFunc(s.Messages(), func(m chatfake.Message) bool { return m.Asked || !strings.Contains(m.Text, text) })) >= count
		})
		return time.Now()
	}
	time.Sleep(15 * time.Second) // for history's first sight of the queue
	alone, quietFor := cluster.callsDuring(func() { time.Sleep(30 * time.Second) })

	var alerts, summaries time.Duration
	crowded, busyFor := cluster.callsDuring(func() {
		for n := range channels {
			s.makes(n, "board here")
			s.makes(n, "alert here when "+map[bool]string{true: "pending jobs > 1000", false: "nodes down"}[n%4 == 0])
		}
		due := time.Now().UTC().Add(80 * time.Second).Truncate(time.Minute)
		for n := range channels {
			s.makes(n, "summary here at "+due.Format("15:04"))
		}
		time.Sleep(time.Until(due))
		cluster.failNode()
		alerts = arrived("is down", channels*3/4).Sub(cluster.firstSeenDown())
		summaries = arrived("Summary of", channels).Sub(due)
	})
	s.gets(1, "Summary of big, for account group1", "150 running", "100 waiting")
	r.Stop()

	perMinute := func(counts map[string]int, took time.Duration) (all float64) {
		for _, count := range counts {
			all += float64(count) / took.Minutes()
		}
		return all
	}
	b.ReportMetric(perMinute(alone, quietFor), "calls/min-with-none")
	b.ReportMetric(perMinute(crowded, busyFor), "calls/min-with-200")
	b.ReportMetric(alerts.Seconds(), "s-last-alert")
	b.ReportMetric(summaries.Seconds(), "s-last-summary")
	for call, count := range crowded {
		// Either stretch may just miss a poll.
		if most := float64(alone[call]+1)*busyFor.Seconds()/quietFor.Seconds() + 1; float64(count) > most {
			b.Errorf("%s ran %d times in %v, and %d times in %v without the channels", call, count, busyFor, alone[call], quietFor)
		}
	}
	if alerts > longestDelay || s.EditsRefused() > 0 {
		b.Errorf("the last alert came %v after its poll began, and %d edits were refused; the targets are %v and none", alerts, s.EditsRefused(), longestDelay)
	}
}
