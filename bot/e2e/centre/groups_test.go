//go:build slurm

package centre

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/lab"
)

// awaitAccounts waits until the daemons know that optics is under physics, which they read on a clock of its own.
func awaitAccounts(t *testing.T, rigs ...*rig) {
	for _, r := range rigs {
		harness.Eventually(t, "accounts have been read", func() bool {
			return strings.Contains(r.discord.DM(r.discord.Member(operator), "queue account physics").Text, "22 jobs")
		})
	}
}

func headline(text string) string { return strings.SplitN(text, "\n", 2)[0] }

func testDefaults(s side) {
	want(s.t, "the headline", headline(s.says(anyone, biology, "queue", "79", noPhysics).Text), "biology")
	want(s.t, "the headline", headline(s.says(anyone, short, "free gpus", "junogpu002", "NOT hop01").Text), "short")
	s.slashes(anyone, biology, "queue", "79", noPhysics)
	s.slashes(anyone, short, "are there any gpus free right now?", "junogpu002", "NOT hop01")
	s.says(anyone, physics, "queue", "22 jobs", noBiology)
	s.says(anyone, biology, "top", "carol", noPhysics)
	s.says(anyone, biology, "usage", "biology", noPhysics)
	s.says(anyone, biology, "summary", "biology", noPhysics)
	s.says(anyone, short, "nodes", "mixed01", "NOT hop01")

	s.says(anyone, short, "free gpus in gpu", "hop01")
	s.says(anyone, biology, "jobs account physics", "alice", "NOT carol")
	s.says(anyone, biology, "queue everywhere", "26 jobs")
	s.says(anyone, biology, "job 61", "alice")
	s.says(anyone, short, "node hop01", "h100")
	s.says(anyone, lobby, "queue", "26 jobs")
	s.writes(anyone, "free gpus", "9 of 38")

	shared := s.Click(s.Member(anyone).In(s.Channel(short)), s.slashes(anyone, short, "free gpus"), "Share")
	want(s.t, "what is shared", shared.Text, "junogpu002", "NOT hop01")
}

func testThread(t *testing.T, r *rig) {
	who := r.discord.Member(anyone).In(r.discord.Thread(biology))
	want(t, "a mention", r.discord.Mention(who, "queue").Text, "79", noPhysics)
	want(t, "a slash command", r.discord.Slash(who, "queue").Text, "79", noPhysics)
	want(t, "a subcommand", r.discord.Subcommand(who, "jobs", nil).Text, "79", noPhysics)
}

func testReloadOfChannels(t *testing.T, r *rig, configure func(map[int]string)) {
	more := maps.Clone(groups)
	more[ops] = "account: biology"
	configure(more)
	r.reload(t)
	r.each(t, "added", func(s side) { s.says(anyone, ops, "queue", "79", noPhysics) })
	configure(groups)
	r.reload(t)
	r.each(t, "removed", func(s side) { s.says(anyone, ops, "queue", "26 jobs") })
}

func testDefaultCluster(t *testing.T, cluster *lab.Cluster) {
	r := newRig(t, cluster.Path())
	saved := filepath.Join(r.Dir, "saved")
	fixture.SaveLabAnew(t, "24.11", saved)
	r.configure(fmt.Sprintf("clusters: [{name: near}, {name: far, poll: 1s, from: %q}]", saved), "privacy: open", r.access(""),
		r.channels(map[int]string{short: "cluster: far, partition: short"}))
	r.start(t)
	defer r.Stop()
	r.each(t, "asked", func(s side) {
		harness.Eventually(t, "both have been read", func() bool { return strings.Contains(s.writes(anyone, "job 80").Text, "lens") })
		want(s.t, "the headline", headline(s.says(anyone, short, "free gpus", "junogpu002", "NOT near hop01").Text), "far", "short")
		s.says(anyone, short, "free gpus on near", "hop01", "NOT far")
		s.says(anyone, short, "job 80", "lens")
		s.says(anyone, lobby, "free gpus", "near", "far")
		s.makes(short, "alert here when nodes drained", "far", "short")
		s.makes(short, "board here")
		s.gets(short, "GPUs", "far", "junogpu002", "NOT near hop01")
	})

	if err := os.RemoveAll(saved); err != nil {
		t.Fatal(err)
	}
	harness.Eventually(t, "far cannot be read", func() bool { return r.Metric(`slurmbot_cluster_up{cluster="far"}`) == 0 })
	r.each(t, "a board in an outage", func(s side) {
		s.makes(lobby, "board here")
		want(s.t, "its first line", headline(s.gets(lobby, "GPUs").Text), "far cannot be read")
	})
}

func testDoctor(t *testing.T, cluster *lab.Cluster, own *rig) {
	r := newRig(t, cluster.Path())
	r.configure(liveLab, r.channels(groups), fmt.Sprintf(`summaries: [{at: "@daily", accounts: [optics, Biology], to: %s}]`, r.to(lobby)))
	if sound := r.Run("doctor"); sound.Code != 0 {
		t.Errorf("a sound config gets %+v", sound)
	}
	r.platforms[0].KillChannel(r.platforms[0].Channel(ops))
	r.configure(liveLab, r.channels(map[int]string{biology: "account: biolgy", short: "partition: shrot", ops: "account: physics"}),
		fmt.Sprintf(`summaries: [{name: typo, at: "@daily", accounts: [physics, chemistry], to: %s}]`, r.to(lobby)))
	unsound := r.Run("doctor")
	want(t, "doctor", unsound.Out+unsound.Err, "no account biolgy", "no partition shrot", "no account chemistry", "5 failures",
		r.platforms[0].Channel(ops).String()+", which is in `channels`")
	want(t, "doctor under own", own.Run("doctor").Out, "physics-news is not posted to "+own.platforms[0].Channel(biology).String(), "totals are private")
}

func scheduleSummary(s side) {
	s.makes(biology, "summary here at "+nextMinute()+" daily", "daily", "UTC", "account biology")
}

// The figures are those of scripts/README.md. Waiting in physics are jobs 69, 71, 72, 80 and eight tasks of 76.
func testSummaries(s side) {
	s.gets(lobby, "Summary of lab, for account physics", "12 waiting", "72 (bob)", "alice", noBiology)
	s.gets(biology, "Summary of lab, for account biology", "2 running", "2 waiting", noPhysics)
}

func testPrivateSummaries(s side, r *rig) {
	s.gets(physics, "Summary of lab, for account physics", "12 waiting", "1 job can never start", noNames, noBiology)
	s.gets(biology, "Summary of lab, for account biology", "2 running", "2 waiting", noNames, noPhysics)
	s.hasPosts(lobby, "Summary", 0)
	want(s.t, "the log", r.Log(), "totals are private", "summary=physics-news to="+s.Channel(lobby).String())
}
