package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"slurmbot/bot/internal/testkit/harness"
)

func (r *rig) awaitReadiness(t *testing.T, status int) {
	t.Helper()
	harness.Eventually(t, "/readyz answers "+http.StatusText(status), func() bool { return r.Status("/readyz") == status })
}

func (r *rig) awaitAlive(t *testing.T, code int) {
	t.Helper()
	// The daemon's own config leaves the port of its metrics open.
	probe := harness.NewHome(t)
	probe.WriteConfig(savedLab(), "state_dir: "+filepath.Join(r.Dir, ".local/state/slurmbot"), fmt.Sprintf("metrics: {listen: %q}", r.MetricsAddress()))
	harness.Eventually(t, "doctor --alive agrees", func() bool { return probe.Run("doctor", "--alive").Code == code })
}

func TestAnAlertOutlastsARevokedTokenAndEveryReportSaysSo(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure(savedLab())
	r.start(t)
	r.awaitReadiness(t, http.StatusOK)
	r.awaitAlive(t, 0)
	r.slack.RevokeBotToken()
	r.configure(savedLab(), "alerts: [{name: drained, when: nodes drained, to: ["+r.slack.Channel(1).String()+"]}]")
	r.Signal(syscall.SIGHUP)
	r.awaitReadiness(t, http.StatusServiceUnavailable)
	r.awaitAlive(t, 1)
	if slack, discord := r.Metric(`slurmbot_platform_up{platform="slack"`), r.Metric(`slurmbot_platform_up{platform="discord"`); slack != 0 || discord != 1 {
		t.Errorf("platform_up is %v for Slack and %v for Discord", slack, discord)
	}
	wantText(t, "alerts", r.discord.Slash(r.discord.Member(1), "alerts").Text, "I cannot post on slack")
	wantText(t, "ask", r.Run("ask", "--json", "alerts").Out, `"last_posted": null`, "I cannot post on slack")
	wantText(t, "doctor", r.Run("doctor").Out, "the running daemon says: I cannot post on slack")
	r.Stop()

	r.slack.RestoreBotToken()
	r.start(t)
	wantText(t, "the alert", r.slack.WaitPosts(r.slack.Channel(1), 1)[0].Text, "hop02")
	harness.Eventually(t, "it counts as posted", func() bool { return strings.Contains(r.Run("ask", "alerts").Out, "posted") })
	r.awaitAlive(t, 0)
}

func TestAStoreThatCannotBeWrittenIsNotHealthyAndLosesNoAlert(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure(savedLab())
	r.start(t)
	r.awaitReadiness(t, http.StatusOK)
	limitFiles := func(size uint64) {
		if err := unix.Prlimit(r.Pid(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil); err != nil {
			t.Fatal(err)
		}
	}
	limitFiles(0)
	r.configure(savedLab(), "alerts: [{name: drained, when: nodes drained, to: "+r.channels(1)+"}]")
	r.Signal(syscall.SIGHUP)
	r.awaitReadiness(t, http.StatusServiceUnavailable)
	r.awaitAlive(t, 1)
	wantText(t, "alerts", r.slack.Slash(r.slack.Member(1), "alerts").Text, "I cannot write to my store", "disk")
	wantText(t, "ask", r.Run("ask", "alerts").Out, "I cannot write to my store")

	limitFiles(unix.RLIM_INFINITY)
	r.awaitReadiness(t, http.StatusOK)
	r.awaitAlive(t, 0)
	for _, p := range r.platforms {
		p.WaitPosts(p.Channel(1), 1)
	}
	r.Stop()
	if posts := r.slack.Posts(r.slack.Channel(1)); len(posts) != 1 {
		t.Errorf("%d posts", len(posts))
	}
}
