package nodes_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/ask/nodes"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/bot/internal/testkit/lab"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

func TestEveryNodeFilter(t *testing.T) {
	s := scene.Lab(t).WithJob(66, func(j *slurmstate.Job) { j.Account, j.QOS = "physics", "high" }).
		WithNode("hop01", func(n *slurmstate.Node) { n.FreeMemory = slurmstate.Some[slurmstate.MiB](100) }).
		WithNode("c-0-02", func(n *slurmstate.Node) { n.FreeMemory = slurmstate.Optional[slurmstate.MiB]{} }).
		WithNode("m-4-06", func(n *slurmstate.Node) { n.FreeMemory = slurmstate.Some[slurmstate.MiB](900000) })
	s.Login = "carol"
	for words, want := range map[string]string{
		"nodes in short":                        "junogpu001 junogpu002 mixed01",
		"nodes user bob":                        "c-0-02 c-0-03 c-0-04 m-4-06 plain01",
		"nodes group carol":                     "m-4-06 share01",
		"my nodes":                              "m-4-06 share01",
		"nodes account physics":                 "plain01",
		"nodes qos high":                        "plain01",
		"nodes reservation deadline":            "hop03",
		"nodes hop[01-02]":                      "hop01 hop02",
		"nodes job 61 62":                       "c-0-02 c-0-03 junogpu001 junogpu002",
		"idle nodes":                            "",
		"drained nodes":                         "hop02",
		"allocated nodes in cpu":                "c-0-02 c-0-03 c-0-04",
		"h100 nodes up":                         "hop01 hop03",
		"a100 nodes":                            "mixed01 share01",
		"nodes feature bigmem":                  "m-4-06",
		"flagged nodes":                         "hop02 junogpu002",
		"red nodes":                             "hop02",
		"nodes memory below 1G":                 "hop01",
		"nodes memory above 800G":               "m-4-06",
		"down nodes":                            "hop02",
		"any nodes down?":                       "hop02",
		"h100 nodes except down":                "hop01 hop03",
		"h100 nodes except out of service":      "hop01 hop03",
		"h100 nodes except reserved or drained": "hop01",
		"h100 nodes except idle":                "hop01 hop02 hop03",
		"h100 nodes except hop[01,03]":          "hop02",
		"nodes except gpus":                     "c-0-02 c-0-03 c-0-04 m-4-06",
		"nodes except v100 in short":            "mixed01",
		"gpu nodes except short, nvlink":        "plain01 share01",
		"nodes except gpu, c-0-03 and bigmem":   "c-0-02 c-0-04",
		"a100 or h100 nodes":                    "hop01 hop02 hop03 mixed01 share01",
		"drained or reserved nodes":             "hop02 hop03",
		"nodes ram >= 500G":                     "hop01 hop02 hop03 m-4-06",
		"nodes ram <= 100G":                     "plain01",
		"nodes cpus >= 64":                      "hop01 hop02 hop03 m-4-06",
		"nodes cpus > 64":                       "m-4-06",
		"nodes cpus >= 32 < 64 ram >= 200G":     "share01",
		"nodes 80G vram":                        "hop01 hop02 hop03",
		"nodes vram >= 80G except down":         "hop01 hop03",
		"problems except hop02":                 "junogpu002",
		"problems":                              "hop02 junogpu002",
		"red problems":                          "hop02",
		"what's down":                           "hop02",
	} {
		s.Prints(words, "nodes.name", want)
	}
	for _, words := range []string{"nodes in nowhere", "nodes feature quantum", "nodes reservation party", "nodes job 999", "node hop4", "a100 or h200 nodes", "nodes except hop[04-05]"} {
		s.Expect(words, question.NotFound)
	}
}

func TestNodesInDetail(t *testing.T) {
	s := scene.Lab(t)
	s.Says("nodes in full", "cores", "24/0/0/24", "0/0/64/64", "12/84/0/96", "unalloc", "unused")
	s.Says("nodes c-0-02 with accounts, start, end, elapsed", "13s ago", "in 23h 59m")
	s.WithNode("hop01", func(n *slurmstate.Node) {
		n.Load, n.GPUs = slurmstate.Optional[float64]{}, []slurmstate.NodeGPUs{{Type: "h100", Total: 4}}
	}).Says("nodes hop01 in detail", "?/4", " ? ")
}

func TestTwoJobsOnANodeAreToldApart(t *testing.T) {
	s := scene.Lab(t)
	s.Prints("node c-0-03", "nodes.jobs.id", "62 63")
	s.Prints("node c-0-03", "nodes.jobs.cpus", "12 12")
	s.Prints("node junogpu002", "nodes.jobs.gpus.indices", "[0,1,2,3] [4]")
}

func TestEveryGPUTypeIsCountedAndNoneInvented(t *testing.T) {
	s := scene.Lab(t)
	s.Prints("node mixed01", "nodes.gpus.type", "a100 t4")
	s.Prints("node plain01", "nodes.gpus.total", "4")
	s.Prints("node m-4-06", "nodes.gpus", "[]")
	s.Says("nodes mixed01", "2/4")
}

func TestTheJobColumnIsThereOnEveryRelease(t *testing.T) {
	for _, release := range []string{"20.11", "22.05", "24.11", "26.05"} {
		scene.Scene{TB: t, Snapshot: fixture.Lab(t, release)}.Says("nodes c-0-03 with jobs", "62   bob", "63   bob")
	}
}

func TestProblemsGiveTheirCauses(t *testing.T) {
	s := scene.Lab(t).WithNode("c-0-02", func(n *slurmstate.Node) { n.Load, n.FreeMemory.Value = slurmstate.Some(40.0), n.Memory })
	s.Says("problems", "NOT overloaded") // its job has only just started
	s.Gather = func(f *facts.Facts) { f.Now = f.Now.Add(time.Hour) }
	s.Says("problems in cpu", "c-0-02: overloaded, with load 40.0 on 24 allocated CPUs", "c-0-03: underused")
	s.Says("node c-0-02", "Problem: overloaded")
	s.Prints("node c-0-02", "nodes.problems.kind", "high_load")

	s.Gather = func(f *facts.Facts) { f.Thresholds = slurmstate.Thresholds{LoadWarning: 10, LoadRed: 30} }
	s.Says("node c-0-02", "Warning: overloaded")
}

func TestADrainedRackTakesOneLine(t *testing.T) {
	scene.Scene{TB: t, Snapshot: fixture.Large(400, 0)}.Edited(func(c *slurmstate.Contents) {
		for i := range c.Nodes[:200] {
			c.Nodes[i].State, c.Nodes[i].Reason = slurmstate.NodeState{"DOWN", "NOT_RESPONDING"}, "power cut"
		}
	}).Says("what's down", "201 of 400", "c[0001-0200] (200 nodes): down, not responding: power cut")
}

func TestPartlyUsedNodesShareOneLine(t *testing.T) {
	scene.Scene{TB: t, Snapshot: fixture.Large(500, 5000)}.Says("problems", "nodes, warning): each runs part of a multi-node job", "NOT more rows")
}

func TestSavedOutputIsJudgedAsOfItsTime(t *testing.T) {
	s := scene.Scene{TB: t, Snapshot: fixture.Lab(t, "24.11"), Gather: func(f *facts.Facts) { f.Now = f.Now.AddDate(1, 0, 0) }}
	s.Says("job 61", "s of 8h")
	s.Says("node hop03", "in reservation deadline")
	s.Says("node c-0-02", "NOT underused")
}

func TestThePestatTableIsUnderstood(t *testing.T) {
	page, err := os.ReadFile(lab.Path("docs", "pestat.md"))
	if err != nil {
		t.Fatal(err)
	}
	s, options := scene.Lab(t), ""
	s.Login = "alice"
	for _, row := range regexp.MustCompile("(?m)^\\| ([`(].*?) \\| (.*?) \\|").FindAllStringSubmatch(string(page), -1) {
		options += row[1]
		for _, wanted := range regexp.MustCompile("`(.*?)`").FindAllStringSubmatch(row[2], -1) {
			request, _ := s.Prepare(wanted[1])
			switch request.Request.(type) {
			case nodes.Nodes, nodes.Problems:
				s.Says(wanted[1])
			default:
				t.Errorf("%s is read as %T", wanted[1], request.Request)
			}
		}
	}
	for _, letter := range "pugAqRnwjstfFmMdPGNaSET12cC" {
		if !strings.Contains(options, "`-"+string(letter)) {
			t.Errorf("the table lacks -%c", letter)
		}
	}
}

func TestStatusAndListsAgreeOnWhatIsIdle(t *testing.T) {
	for state, idle := range map[string]bool{
		"IDLE": true, "IDLE+CLOUD+POWERED_DOWN": true, "IDLE+CLOUD+POWERING_DOWN": false, "IDLE+REBOOT_ISSUED": false, "FUTURE": false,
		"IDLE+RESERVED": false, "IDLE+COMPLETING": false, "IDLE+DRAIN": false,
	} {
		s := scene.Lab(t).WithNode("c-0-04", func(n *slurmstate.Node) {
			n.State, n.AllocatedCPUs = nil, 0
			for flag := range strings.SplitSeq(state, "+") {
				n.State = append(n.State, slurmstate.NodeFlag(flag))
			}
		})
		count, names := "0", ""
		if idle {
			count, names = "1", "c-0-04"
		}
		s.Prints("status", "clusters.nodes.idle", count)
		s.Prints("idle nodes", "nodes.name", names)
	}
}

func TestAJobThatCleansUpIsInEveryList(t *testing.T) {
	s := scene.Lab(t)
	s = s.WithJob(68, func(j *slurmstate.Job) {
		j.State, j.CleaningUp, j.Ends = slurmstate.JobCompleting, true, s.Now().Add(-12*time.Minute)
	}).WithNode("hop01", func(n *slurmstate.Node) {
		n.State = slurmstate.NodeState{slurmstate.NodeIdle, slurmstate.NodeCompleting}
	})
	s.Says("jobs alice", "1 cleaning up", "cleaning up for 12m")
	s.Prints("queue", "cleaning_up", "1")
	s.Says("running", "NOT cleanup")
	s.Says("node hop01", "job 68 (alice) has been cleaning up for 12m")
	s.Prints("node hop01", "nodes.jobs.state", "COMPLETING")
	s.Says("problems", "hop01", "job 68 (alice) has been cleaning up for 12m")
	s.Private = true
	s.Says("problems", "another user's job has been cleaning up", "NOT 68")
}
