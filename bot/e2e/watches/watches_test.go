//go:build slurm

// Package watches_test sets watches on the built binary, and has real Slurm make them come true.
package watches_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/testkit/chatfake"
	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/lab"
	"slurmbot/bot/internal/testkit/slackfake"
)

func TestMain(m *testing.M) { harness.Main(m) }

type scene struct {
	t       *testing.T
	cluster *lab.Cluster
	slack   *slackfake.Fake
	home    *harness.Home
	daemon  *harness.Daemon
	people  int
}

func newScene(t *testing.T, cluster *lab.Cluster, config ...string) *scene {
	s := &scene{t: t, cluster: cluster, slack: slackfake.Start(t), home: harness.NewHome(t, "PATH="+cluster.Path())}
	s.slack.SetAckDeadline(harness.Patience)
	s.home.WriteConfig(append(config, "clusters: [{name: lab, poll: 1s}]",
		fmt.Sprintf("slack: {bot_token: %s, app_token: %s, api_url: %q}", slackfake.BotToken, slackfake.AppToken, s.slack.URL()))...)
	s.serve()
	return s
}

func (s *scene) serve() {
	connections := s.slack.Connections()
	s.daemon = s.home.Serve()
	s.slack.WaitConnections(connections + 1)
	harness.Eventually(s.t, "Slurm has been read", func() bool { return strings.Contains(s.ask("free gpus"), "GPUs are free") })
}

// ask is someone new each time, so that no limit on a person is reached.
func (s *scene) ask(words string) string {
	s.people++
	return s.slack.Slash(s.slack.Member(s.people), words).Text
}

func (s *scene) watch(what string) chat.Destination {
	s.t.Helper()
	if reply := s.ask("watch " + what); !strings.HasPrefix(reply, "I will") {
		s.t.Fatalf("watch %s: %s", what, reply)
	}
	return s.slack.Member(s.people).DM()
}

func (s *scene) submit(args ...string) string {
	return strings.TrimSpace(s.cluster.As("alice", append([]string{"sbatch", "--parsable", "-o", "/dev/null", "-t", "10"}, args...)...))
}

func (s *scene) hears(to chat.Destination, words string, times int) {
	s.t.Helper()
	defer func() {
		if s.t.Failed() {
			s.t.Log(s.slack.Posts(to))
		}
	}()
	harness.Eventually(s.t, fmt.Sprintf("%s hears %q", to, words), func() bool {
		return len(slices.DeleteFunc(s.slack.Posts(to), func(m chatfake.Message) bool { return !strings.Contains(m.Text, words) })) == times
	})
}

func TestJobsAndNodes(t *testing.T) {
	for _, release := range []string{"22.05", "26.05"} {
		t.Run(release, func(t *testing.T) {
			s := newScene(t, lab.Start(t, release))
			admin := func(args ...string) { s.cluster.As("root", append([]string{"scontrol"}, args...)...) }
			failing := s.submit("--hold", "--wrap", "exit 3")
			array := s.submit("--hold", "--array=0-3%2", "--wrap", "test $SLURM_ARRAY_TASK_ID != 2")
			long := s.submit("--hold", "--requeue", "-p", "gpu", "--gres=gpu:v100:1", "--wrap", "sleep 600")
			onFailing, onArray, onLong, onNode := s.watch("job "+failing), s.watch("job "+array), s.watch("job "+long), s.watch("node hop02")

			admin("release", failing+","+array+","+long)
			s.hears(onFailing, "failed with exit code 3", 1)
			s.hears(onArray, "has ended: 3 completed, 1 failed\n1 failed: task 2", 1)
			s.hears(onLong, "has started on junogpu", 1)

			admin("requeue", long)
			s.hears(onLong, "put back in the queue", 1)
			harness.Eventually(t, "the requeued job may start", func() bool {
				if s.cluster.As("root", "squeue", "-h", "-t", "CG") != "" {
					return false // the end of its clean-up would put it off for two minutes again
				}
				_, err := s.cluster.Try("root", "scontrol", "update", "job", long, "StartTime=now")
				return err == nil
			})
			s.hears(onLong, "has started on junogpu", 2)
			onCapacity := s.watch("free v100 >= 16")
			s.cluster.As("alice", "scancel", long)
			s.hears(onLong, "was cancelled", 1)
			s.hears(onCapacity, "16 v100 GPUs are free", 1)

			admin("update", "nodename=hop02", "state=drain", "reason=bad fan")
			s.hears(onNode, "hop02 is drained: bad fan", 1)
			admin("update", "nodename=hop02", "state=resume")
			s.hears(onNode, "no longer out of service", 1)
		})
	}
}

func TestJobThatSlurmForgetsWhileTheBotIsDown(t *testing.T) {
	for accounting, want := range map[string]string{"": "ended, outcome unknown", "1": "failed with exit code 3"} {
		t.Run("accounting="+accounting, func(t *testing.T) {
			s := newScene(t, lab.Start(t, "24.11", "SLURM_LAB_MIN_JOB_AGE=2", "SLURM_LAB_ACCOUNTING="+accounting))
			job := s.submit("--hold", "--wrap", "exit 3")
			to := s.watch("job " + job)
			s.daemon.Stop()
			s.cluster.As("root", "scontrol", "release", job)
			harness.Eventually(t, "Slurm forgets the job", func() bool {
				_, err := s.cluster.Try("root", "scontrol", "show", "job", job)
				return err != nil
			})
			s.serve()
			s.hears(to, want, 1)
		})
	}
}

func TestJobsThatAFailureLeavesUnableToStart(t *testing.T) {
	for setting, want := range map[string]struct{ last, firstLook string }{
		"": {"can never start", "1 job failed, 2 can never start"},
		"DependencyParameters=kill_invalid_depend": {"was cancelled", "1 job failed"},
	} {
		t.Run(setting, func(t *testing.T) {
			s := newScene(t, lab.Start(t, "24.11", "SLURM_LAB_MIN_JOB_AGE=10", "SLURM_LAB_EXTRA_CONF="+setting))
			prepare := s.submit("--hold", "-J", "prepare", "--wrap", "sleep 2; exit 3")
			train := s.submit("-J", "train", "-d", "afterok:"+prepare, "--wrap", "true")
			judge := s.submit("-J", "judge", "-d", "afterok:"+train, "--wrap", "true")
			onPrepare, onTrain := s.watch("job "+prepare), s.watch("job "+train)
			alice := s.slack.Member(1000)
			says := func(words, want string) {
				t.Helper()
				if reply := s.slack.Slash(alice, words).Text; !strings.Contains(reply, want) {
					t.Errorf("%s: want %q in:\n%s", words, want, reply)
				}
			}
			harness.Eventually(t, "the queue shows alice", func() bool { return strings.Contains(s.ask("jobs alice"), "3 jobs") })
			says("i am alice", "alice")
			says("watch my jobs", "I will")

			s.cluster.As("root", "scontrol", "release", prepare)
			cause := fmt.Sprintf("never start: it needed job %[1]s to finish successfully, but %[1]s failed with exit code 3", prepare)
			s.hears(onPrepare, "depended on it, and can now never start", 1)
			harness.Eventually(t, "Slurm forgets the failure", func() bool {
				_, err := s.cluster.Try("root", "scontrol", "show", "job", prepare)
				return err != nil
			})
			s.daemon.Stop()
			s.serve()
			s.cluster.As("alice", "srun", "-J", "marker", "true")
			s.hears(alice.DM(), "(marker) finished", 1)
			for _, to := range []chat.Destination{onTrain, alice.DM()} {
				s.hears(to, cause, 1)
			}
			s.hears(alice.DM(), "Job "+judge+" (judge) "+want.last, 1)
			says("my failed jobs", "failed with exit code 3")
			says("my jobs", want.firstLook)
		})
	}
}

func TestFullDisk(t *testing.T) {
	disk := t.TempDir()
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=2m"); err != nil {
		t.Skip("cannot mount a small disk:", err)
	}
	t.Cleanup(func() {
		if err := syscall.Unmount(disk, syscall.MNT_DETACH); err != nil {
			t.Error(err)
		}
	})
	s := newScene(t, lab.Start(t, "24.11"), "state_dir: "+disk)
	to := s.watch("node hop02")
	s.daemon.Stop()
	ballast := filepath.Join(disk, "ballast")
	if err := os.WriteFile(ballast, make([]byte, 2<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatal("the disk did not fill:", err)
	}

	s.serve()
	s.cluster.As("root", "scontrol", "update", "nodename=hop02", "state=drain", "reason=bad fan")
	s.daemon.AwaitLog("alerts and watches are held back")
	for words, want := range map[string]string{"node hop02": "bad fan", "alerts": "No alerts", "watch node hop01": "The disk is full"} {
		if reply := s.ask(words); !strings.Contains(reply, want) {
			t.Errorf("%s: %s", words, reply)
		}
	}
	s.hears(to, "bad fan", 0)
	if err := os.Remove(ballast); err != nil {
		t.Fatal(err)
	}
	s.hears(to, "bad fan", 1)
}
