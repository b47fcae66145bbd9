//go:build slurm

package watches_test

import (
	"strings"
	"syscall"
	"testing"

	"slurmbot/bot/internal/testkit/chatfake"
	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/lab"
)

// The lab's QOS onegpu allows each user one GPU.
func TestAWatchWaitsOnItsOwnersLimitAlsoWithSlurmdbdDown(t *testing.T) {
	const request = "--qos=onegpu -p gpu --gres=gpu:h100:1 -t 10"
	s := newScene(t, lab.Start(t, "24.11", "SLURM_LAB_ACCOUNTING=1"))
	alice, bob := s.slack.Member(1000), s.slack.Member(1001)
	says := func(who chatfake.Person, words, want string) {
		t.Helper()
		if reply := s.slack.Slash(who, words).Text; !strings.Contains(reply, want) {
			t.Fatalf("%s: want %q in:\n%s", words, want, reply)
		}
	}
	held := s.submit(append(strings.Fields(request), "--wrap", "sleep 600")...)
	says(alice, "i am alice", "alice")
	says(bob, "i am bob", "bob")
	harness.Eventually(t, "alice's job counts against her limit", func() bool {
		return strings.Contains(s.ask("limits user alice qos onegpu"), "0 of 1 GPU left")
	})
	says(alice, "fit "+request, "your job "+held+" holds 1")
	says(alice, "watch --qos=onegpu -p gpu --gres=gpu:h100:2 -t 10", "can never come true")
	says(alice, "watch "+request, "I will message you")
	says(bob, "watch "+request, "true already")

	s.cluster.StopSlurmdbd()
	s.daemon.Signal(syscall.SIGHUP) // which has the limits read anew
	harness.Eventually(t, "the old limits are used, with their age", func() bool {
		reply := s.ask("limits user alice qos onegpu")
		return strings.Contains(reply, "0 of 1 GPU left") && strings.Contains(reply, "The limits are as they were")
	})
	says(alice, "fit "+request, "QOS onegpu allows 1 GPU for each user")
	if posts := s.slack.Posts(alice.DM()); len(posts) > 0 {
		t.Fatalf("the watch fired while the limit held: %v", posts)
	}
	s.cluster.As("alice", "scancel", held)
	s.hears(alice.DM(), "There is room for", 1)
	started := s.submit(append(strings.Fields(request), "--wrap", "sleep 600")...)
	harness.Eventually(t, "Slurm starts what the watch promised", func() bool {
		return strings.TrimSpace(s.cluster.As("root", "squeue", "-h", "-j", started, "-o", "%T")) == "RUNNING"
	})
}
