package nodes_test

import (
	"strings"
	"testing"

	"slurmbot/bot"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

func TestTheFirstLineShowsTheReading(t *testing.T) {
	s := scene.Lab(t)
	for words, want := range map[string]string{
		"any nodes down?":          "1 down or drained node: hop02",
		"idle a100 nodes in gpu":   "no idle nodes with a100 in partition gpu",
		"nodes except down":        "11 nodes, leaving out those down or drained",
		"nodes except v100":        "10 nodes, leaving out those with v100",
		"a100 or h100 nodes":       "5 nodes with a100 or h100",
		"nodes user bob":           "5 nodes with jobs of bob",
		"nodes ram >= 2T":          "no nodes with at least 2T of RAM",
		"nodes memory":             "hop[01-03] have the most RAM: 977G each",
		"nodes cpus":               "m-4-06 has the most CPUs: 96",
		"what's down in short":     "among 3 nodes in partition short",
		"node hop01 memory":        "hop01 has 969G of 977G RAM free",
		"node hop01 cpus":          "hop01 has 56 of 64 CPUs free",
		"node hop01 gpus":          "hop01 has 3 of 4 h100 free",
		"node hop01 jobs":          "hop01 has 1 job (alice)",
		"node hop01 features":      "hop01 has feature nvlink",
		"node c-0-02 gpus":         "c-0-02 has no GPUs",
		"node plain01 gpus":        "3 idle but out of reach, as no RAM is left",
		"node junogpu001 gpus":     "4 idle but out of reach, as no CPUs are left",
		"node hop03 gpus and cpus": "(4 reserved); 0 of 64 CPUs free",
	} {
		if got := s.Ask(words).Reply.Headline.Plain(chat.Clock{}); !strings.Contains(got, want) {
			t.Errorf("%s: %q lacks %q", words, got, want)
		}
	}
}

func TestWhatCannotNarrowIsRefused(t *testing.T) {
	known := grammar.Vocabulary{{Snapshot: scene.Lab(t).Snapshot}}
	for words, want := range map[string]string{
		"is that node free": "Which node?", "nodes except banana": "banana", "nodes except nodes": "Except what?",
		"idle or a100 nodes": "or", "nodes vram <= 40G": "vram", "nodes <= 40G vram": "<=",
	} {
		if _, err := bot.Questions(bot.Keepers{}).Parse(words, known); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", words, err)
		}
	}
}

func TestGPUsOfUnknownSizeAreNamed(t *testing.T) {
	scene.Lab(t).Says("nodes 80G vram", "their GPUs' memory: mixed01,plain01,share01")
}

func TestHardwareIsOnlyInDetail(t *testing.T) {
	s := scene.Lab(t)
	s.Says("node hop01", "NOT socket", "NOT disk")
	s.Says("node hop01 in detail", "2 sockets × 32 cores", "No temporary disk")
}

func TestHiddenJobsOnANodeAreNotNamed(t *testing.T) {
	s := scene.Lab(t)
	s.Private, s.Login = true, "alice"
	s.Says("node m-4-06 jobs", "has 4 jobs", "NOT bob", "NOT carol")
}

func TestTheTableFitsAPhone(t *testing.T) {
	lab := scene.Lab(t)
	for _, s := range []scene.Scene{lab, lab.WithNode("hop01", func(n *slurmstate.Node) { n.CPUs, n.UsableCPUs = 256, 256 })} {
		for _, line := range s.Ask("nodes").Reply.Blocks[0].Table.Lines(chat.Clock{}) {
			if len(line) > 40 {
				t.Errorf("%q is too wide", line)
			}
		}
	}
}
