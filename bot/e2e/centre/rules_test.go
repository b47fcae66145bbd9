//go:build slurm

package centre

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"slurmbot/bot/internal/testkit/chatfake"
	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/lab"
)

// onCall is a member and a group whom a rule pings.
const onCall = 7

func openRules(r *rig) string {
	rota := r.onBoth(func(p chatfake.Platform) string {
		p.AllowPings(p.Member(onCall).ID, p.Group(onCall))
		return fmt.Sprintf(`"%s", "%s:%s"`, p.Member(onCall).User, p.Name(), p.Group(onCall))
	})
	return fmt.Sprintf(`
alerts:
  - &ops {name: stuck, when: stuck jobs > 0, recovery: true, to: %s}
  - {<<: *ops, name: backlog, when: pending jobs > 5 account physics}
  - {<<: *ops, name: no-backlog, when: pending jobs > 5 account biology}
  - {<<: *ops, name: busy, when: used gpus > 25%%}
  - {<<: *ops, name: not-so-busy, when: used gpus > 40%%}
  - {<<: *ops, name: failing, when: failed jobs >= 3 within 15m}
  - {<<: *ops, name: closed, when: partition annex down}
  - {<<: *ops, name: outage, when: nodes down > 10%%, mention: [%s], note: "See runbook RB7 @everyone <!channel>"}`, r.to(ops), rota)
}

func ownRules(r *rig) string {
	return fmt.Sprintf(`
alerts:
  - {name: backlog, when: pending jobs > 5 account physics, to: %s}
  - {name: stuck, when: stuck jobs > 0, to: %s}`, r.to(physics, biology, lobby), r.to(ops))
}

func testConditions(s side) {
	s.gets(ops, "can never start", "1 job", "72", "NOT 69 70 71")
	s.gets(ops, "account physics", "12 jobs", noBiology)
	s.gets(ops, "14 of 38")
	s.hasPosts(ops, "", 3)
	s.says(admin, scratch, "alert here when nodes down account physics", "only a condition about jobs")
	s.says(admin, scratch, "alert here when pending jobs > 1 account chemistry", "no account chemistry")
	s.makes(biology, "alert here when pending jobs > 1", "account biology")
	s.gets(biology, "2 jobs of account biology", noPhysics)
}

func testPrivateRules(s side, r *rig) {
	s.gets(physics, "12 jobs of account physics", noNames)
	s.gets(ops, "can never start", noNames)
	s.hasPosts(lobby, "", 0)
	want(s.t, "the log", r.Log(), "posts nothing to "+s.Channel(lobby).String())

	s.slashes(admin, lobby, "alert here when pending jobs > 1 account physics", "I made no rule")
	s.slashes(admin, biology, "alert here when pending jobs > 1 account physics", "I made no rule")
	s.makes(biology, "alert here when pending jobs > 1")
	s.gets(biology, "2 jobs of account biology", noNames)

	s.writes(operator, "alerts", "12 jobs", "totals are private", "physics-news")
	s.says(operator, physics, "alerts", "backlog", "NOT 12.jobs")
	s.writes(anyone, "alerts", "NOT 12.jobs", noPhysics, noBiology)
	s.writes(anyone, "watch pending jobs > 50 account physics", "operators")
	s.writes(operator, "watch pending jobs > 50 account physics", "I will")
	s.writes(operator, "watch job 61", "I will")
	s.says(operator, ops, "watches", "2 watches", noNames, noPhysics)
	s.writes(operator, "watches", "job 61", "account physics")
}

// testIncident has nodes fail, one by one, and then jobs and a partition. hop02 and hop03 have no jobs, and hop02 is all of annex.
func testIncident(t *testing.T, cluster *lab.Cluster, r *rig) {
	set := func(changes ...string) { cluster.As("root", append([]string{"scontrol", "update"}, changes...)...) }
	// A rule has had its say on a change once the bot has read the cluster twice since.
	settle := func() {
		const polls = `slurmbot_polls_total{cluster="lab",part="nodes"}`
		before := r.Metric(polls)
		harness.Eventually(t, "the nodes have been read twice more", func() bool { return r.Metric(polls) >= before+2 })
	}
	r.each(t, "muting a node", func(s side) {
		s.makes(pager, "alert here when nodes down")
		s.says(anyone, ops, "mute all", "Only this bot's admins and operators")
		s.says(operator, ops, "mute node hop03 2d", "muted until")
	})
	set("NodeName=hop02", "State=DOWN", "Reason=psu")
	r.each(t, "one node of 12", func(s side) { s.gets(pager, "hop02") })
	set("NodeName=hop03", "State=DOWN", "Reason=psu")
	r.Kill()
	r.start(t)
	settle()
	r.each(t, "a muted node, after a kill", func(s side) {
		s.hasPosts(pager, "", 1)
		s.hasPosts(ops, "", 3)
		s.writes(operator, "alerts", "hop03", "muted until", "by "+r.discord.Member(operator).String()) // who muted it last
	})

	r.each(t, "muting all", func(s side) {
		s.says(operator, ops, "mute all", "muted until")
		s.says(operator, ops, "unmute node hop03")
	})
	settle()
	r.each(t, "all are muted", func(s side) { s.hasPosts(ops, "", 3) })
	r.each(t, "two nodes of 12", func(s side) {
		s.says(operator, ops, "unmute")
		s.gets(pager, "hop03")
		s.gets(ops, "2 of 12", "See runbook RB7")
		s.hasPosts(ops, "annex", 0)
	})

	for range 2 { // job 73 was the first
		_, _ = cluster.Try("carol", "sbatch", "-o", "/dev/null", "-w", "m-4-06", "-t", "5", "--wrap", "exit 1")
	}
	set("PartitionName=annex", "State=DOWN")
	set("NodeName=hop03", "State=RESUME") // it is reserved, so the boards stay as they are
	r.each(t, "the rest", func(s side) {
		s.gets(ops, "3 jobs failed")
		s.gets(ops, "annex")
		s.gets(ops, "hop03 is no longer down", "NOT RB7")
		s.gets(pager, "hop03 is no longer down")
		if pinged := s.Pinged(); !slices.Equal(pinged, []string{s.Member(onCall).ID, s.Group(onCall)}) {
			s.t.Errorf("pinged were %s", strings.Join(pinged, ", "))
		}
	})
}
