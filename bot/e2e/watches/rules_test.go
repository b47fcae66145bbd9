//go:build slurm

package watches_test

import (
	"fmt"
	"strings"
	"testing"

	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/lab"
	"slurmbot/bot/internal/testkit/slackfake"
)

func TestConditionsForOperators(t *testing.T) {
	t.Parallel()
	cluster := lab.Start(t, "24.11", "SLURM_LAB_ACCOUNTING=1", "SLURM_LAB_MIN_JOB_AGE=2")
	cluster.As("root", "sacctmgr", "-i", "add", "account", "science")
	cluster.As("root", "sacctmgr", "-i", "modify", "account", "physics", "set", "parent=science")
	s := &scene{t: t, cluster: cluster, slack: slackfake.Start(t), home: harness.NewHome(t, "PATH="+cluster.Path())}
	s.slack.SetAckDeadline(harness.Patience)
	to, config := s.slack.Channel(1), []string{
		"clusters: [{name: lab, poll: 1s}]",
		fmt.Sprintf("slack: {bot_token: %s, app_token: %s, api_url: %q}", slackfake.BotToken, slackfake.AppToken, s.slack.URL()), "alerts:",
	}
	for i, when := range []string{
		"stuck jobs > 0 account science", "partition short down", "used gpus > 10%", "nodes down > 10%", "failed jobs >= 3 within 15m",
	} {
		config = append(config, fmt.Sprintf("  - {name: r%d, when: %q, recovery: true, to: [%q]}", i, when, to))
	}
	s.home.WriteConfig(config...)
	s.serve()
	update := func(args ...string) { cluster.As("root", append([]string{"scontrol", "update"}, args...)...) }

	watcher := s.watch("failed jobs >= 3 within 15m account physics")
	for _, when := range []string{"stuck jobs > 0", "partition short down", "used gpus > 10%", "nodes down > 10%"} {
		defer s.hears(s.watch(when), "watch", 1)
	}
	array := s.submit("--array=0-1", "--wrap", "exit 3")
	s.submit("--hold", "--wrap", "true")
	s.submit("-p", "short", "-t", "120", "--wrap", "true")
	s.submit("-p", "gpu", "--gres=gpu:v100:4", "--wrap", "sleep 600")
	update("NodeName=c-0-04,hop01", "State=DOWN", "Reason=test")
	for _, words := range []string{"1 job of account science is stuck", "4 of 38 GPUs are in use (10.5%)", "2 of 12 nodes are down"} {
		s.hears(to, words, 1)
	}
	update("PartitionName=short", "State=DOWN")
	s.hears(to, "Partition short is down", 1)

	harness.Eventually(t, "the controller has forgotten the array", func() bool {
		return !strings.Contains(cluster.As("root", "squeue", "-h", "-t", "all", "-o", "<%F>"), "<"+array+">")
	})
	s.daemon.Stop()
	s.serve()
	s.submit("--wrap", "exit 4")
	s.hears(to, "3 jobs failed in the last 15m", 1)
	s.hears(watcher, "3 jobs of account physics failed", 1)
	s.hears(to, "Cleared", 0)
	if listed := fmt.Sprint(s.home.Run("ask", "alerts")); !strings.Contains(listed, "Alerts firing: 5 of 5") {
		t.Error(listed)
	}
}
