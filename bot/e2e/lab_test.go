//go:build slurm

package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/lab"
)

func TestFromRealSlurmToBothPlatforms(t *testing.T) {
	t.Parallel()
	for _, release := range []string{"22.05", "24.11", "26.05"} {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			harness.Binary(t)
			cluster := lab.Start(t, release)
			cluster.Workload()
			r.Env = append(r.Env, "PATH="+cluster.Path())
			wantStandardFigures(t, r.Home)

			r.configure(liveLab, "alerts: [{name: v100s-free, when: free v100 >= 8, for: 2s, to: "+r.channels(1)+"}]",
				"summaries: [{at: '* * * * *', to: "+r.channels(2)+"}]")
			r.start(t)
			for _, p := range r.platforms {
				wantThreeAnswers(t, p)
				wantJob67Inert(t, p)
				if posts := p.Posts(p.Channel(1)); len(posts) > 0 {
					t.Errorf("%s: an alert came before its time: %s", p.Name(), posts[0].Text)
				}
			}
			fresh := cluster.As("bob", "sbatch", "--parsable", "--hold", "--wrap=true")
			wantText(t, "a job just submitted", r.slack.Slash(r.slack.Member(1), "why "+fresh).Text, "held")

			cluster.As("alice", "scancel", "61")
			for _, p := range r.platforms {
				wantText(t, "the alert", p.WaitPosts(p.Channel(1), 1)[0].Text, "v100 GPUs are free", "junogpu001")
				wantText(t, "the summary", p.WaitPosts(p.Channel(2), 1)[0].Text, "Summary of lab", "of 38 GPUs")
			}
			// Neither further polls nor a restart repeat the alert.
			r.awaitPolls(t, 5)
			r.Stop()
			r.start(t)
			r.awaitPolls(t, 5)
			r.Stop()
			for _, p := range r.platforms {
				if posts := p.Posts(p.Channel(1)); len(posts) != 1 {
					t.Errorf("%s got %d alerts, want 1", p.Name(), len(posts))
				}
			}
		})
	}
}

func (r *rig) awaitPolls(t *testing.T, more float64) {
	t.Helper()
	const polls = `slurmbot_polls_total{cluster="lab",part="nodes"}`
	until := r.Metric(polls) + more
	harness.Eventually(t, "Slurm has been polled again", func() bool { return r.Metric(polls) >= until })
}

func TestProvingALinkWherePrivateDataHidesJobs(t *testing.T) {
	t.Parallel()
	cluster := lab.Start(t, "26.05", "SLURM_LAB_EXTRA_CONF=PrivateData=jobs")
	cluster.Workload()
	r := newRig(t, "PATH="+cluster.Path())
	r.configure(liveLab)
	r.start(t)
	for _, p := range r.platforms {
		who := p.Member(1)
		proof := strings.Fields(regexp.MustCompile(`sbatch .*--wrap=true`).FindString(p.Slash(who, "i am alice").Text))
		cluster.As("bob", proof...)
		r.awaitPolls(t, 5)
		if reply := p.Slash(who, "where is job 61").Text; strings.Contains(reply, "junogpu001") {
			t.Errorf("%s: with only bob's job as proof, it tells: %s", p.Name(), reply)
		}
		cluster.As("alice", proof...)
		wantText(t, "the news", p.WaitPosts(who.DM(), 1)[0].Text, "proved that you are alice")
		wantText(t, "her job", p.Slash(who, "where is job 61").Text, "junogpu001 24 CPUs")
		if reply := p.Mention(who, "my jobs").Text; strings.Contains(reply, "61") {
			t.Errorf("%s: the channel is told: %s", p.Name(), reply)
		}
		p.Slash(who, "forget me")
		if reply := p.Slash(who, "where is job 61").Text; strings.Contains(reply, "junogpu001") {
			t.Errorf("%s: after forget me, it tells: %s", p.Name(), reply)
		}
	}
}

var bigHome = flag.String("big", "", "the `folder` of a running scripts/slurm-big to use, in place of starting one of 500 nodes")

func TestEveryCommandOnTheLargeCluster(t *testing.T) {
	t.Parallel()
	home := *bigHome
	if home == "" {
		home = filepath.Join("/var/tmp", "slurm-big-test")
		script := func(args ...string) {
			cmd := exec.Command("timeout", append([]string{"900", lab.Path("scripts", "slurm-big")}, args...)...)
			cmd.Env, cmd.WaitDelay = append(os.Environ(), "SLURM_BIG_HOME="+home, "SLURM_BIG_PORT=27500"), time.Second
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("slurm-big %q: %v\n%s", args, err, out)
			}
		}
		t.Cleanup(func() { script("down") })
		script("up", "500", "5000")
	}
	r := newRig(t, fmt.Sprintf("PATH=%s/bin:%s", home, os.Getenv("PATH")))
	r.configure("clusters: [{name: big}]", "access: {"+unhurried+"}")
	r.start(t)
	questions := append(examples("1", "gh0002", "h100"), "node c[0001-0300]", "nodes with jobs gpus names", "why 4900", "fit 60 nodes 8 h100")
	for _, p := range r.platforms {
		walk(t, p, p.Member(1), questions)
		for _, asked := range questions {
			if reply := p.Slash(p.Member(1), asked); strings.Count(reply.Text, "\n") > 24 || len(reply.Text) > 1800 {
				t.Errorf("%s: %q is not short:\n%s", p.Name(), asked, reply.Text)
			}
		}
		if whole := p.Slash(p.Member(1), "jobs in full"); len(whole.Files) == 0 {
			t.Errorf("%s: all jobs came without a file:\n%s", p.Name(), whole.Text)
		}
	}
}
