//go:build slurm

// Package centre runs the built binary as a centre with many groups would, on real Slurm with accounting and both fakes.
package centre

import (
	"fmt"
	"strings"
	"testing"

	"slurmbot/bot/internal/testkit/lab"
)

// The people.
const (
	admin = iota + 1
	operator
	bob
	anyone
)

// The channels. Those up to short have defaults.
const (
	biology = iota + 1
	physics
	short
	lobby
	ops
	scratch
	pager
	abandoned
)

var groups = map[int]string{biology: "account: biology", physics: "account: physics", short: "partition: short"}

// What the standard workload has of each group, as scripts/README.md lists it, and job 80 of optics, which is under physics.
const (
	noPhysics = "NOT physics optics alice bob 61 62 63 65 66 68 69 71 72 74 76 80 cfd too-long lens"
	noBiology = "NOT biology carol 67 70 79 notebook"
	noNames   = "NOT alice bob carol 61 62 63 65 66 67 68 69 70 71 72 74 76 79 80 cfd too-long lens notebook"
)

const liveLab = "clusters: [{name: lab, poll: 1s}]"

// TestCentre begins with what takes a minute, a board's rest and a summary's schedule, and ends with its outcome.
// Until hop01 is drained, the cluster stays as it is.
func TestCentre(t *testing.T) {
	cluster := lab.Start(t, "24.11", "SLURM_LAB_ACCOUNTING=1")
	cluster.As("root", "sacctmgr", "-i", "add", "account", "optics", "parent=physics")
	cluster.As("root", "sacctmgr", "-i", "add", "user", "bob", "account=optics")
	cluster.As("root", "scontrol", "create", "PartitionName=annex", "Nodes=hop02")
	cluster.Workload()
	cluster.As("bob", "sbatch", "-A", "optics", "-J", "lens", "--hold", "-t", "5", "--wrap", "true")

	open, own := newRig(t, cluster.Path()), newRig(t, cluster.Path())
	configureOpen := func(defaults map[int]string) {
		open.configure(liveLab, "privacy: open", open.access(""), open.channels(defaults), openRules(open),
			fmt.Sprintf(`summaries: [{name: physics-news, at: "* * * * *", accounts: [physics], to: %s}]`, open.to(lobby)))
	}
	configureOpen(groups)
	writeLinks(t, own, "")
	own.configure(liveLab, "privacy: own", own.access("links_file: links.csv"), own.channels(groups), ownRules(own),
		fmt.Sprintf(`summaries: [{name: physics-news, at: "* * * * *", accounts: [physics], to: %s}]`, own.to(physics, biology, lobby)))
	open.start(t)
	own.start(t)
	awaitAccounts(t, open, own)
	open.each(t, "boards are placed", func(s side) { placeBoards(s, open) })
	own.each(t, "private boards are placed", func(s side) { placeBoards(s, own) })
	open.each(t, "a summary is scheduled", scheduleSummary)
	own.each(t, "a private summary is scheduled", scheduleSummary)

	open.each(t, "defaults", testDefaults)
	t.Run("defaults in a thread", func(t *testing.T) { testThread(t, open) })
	t.Run("defaults are reloaded", func(t *testing.T) { testReloadOfChannels(t, open, configureOpen) })
	t.Run("a default cluster", func(t *testing.T) { testDefaultCluster(t, cluster) })
	t.Run("doctor", func(t *testing.T) { testDoctor(t, cluster, own) })
	own.each(t, "defaults show nobody's jobs", testPrivateDefaults)
	own.each(t, "operators", testOperators)
	t.Run("the links file", func(t *testing.T) { testLinksFile(t, own) })
	open.each(t, "making and removing", func(s side) { testMaking(s, open) })
	open.each(t, "conditions", testConditions)
	own.each(t, "private rules", func(s side) { testPrivateRules(s, own) })

	cluster.As("root", "scontrol", "update", "NodeName=hop01", "State=DRAIN", "Reason=fan")
	t.Run("an incident", func(t *testing.T) { testIncident(t, cluster, open) })

	open.each(t, "summaries", testSummaries)
	own.each(t, "private summaries", func(s side) { testPrivateSummaries(s, own) })
	open.each(t, "boards follow", func(s side) { testBoards(s, open) })
	own.each(t, "private boards follow", func(s side) { testBoards(s, own) })
	if waits := strings.Count(own.Log(), "a board is not current"); waits != 2 {
		t.Errorf("%d edits were put off, and each platform told one to wait", waits)
	}
	own.each(t, "no channel has learnt of another group", testNothingLeaked)
}
