package capacity_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

// The figures are those of scripts/README.md, which were found by submitting jobs until one had to wait.
func TestFreeGPUsOfTheStandardWorkload(t *testing.T) {
	for _, release := range []string{"22.05", "24.11", "26.05"} {
		t.Run(release, func(t *testing.T) {
			s := scene.Scene{TB: t, Snapshot: fixture.Lab(t, release)}
			for path, want := range map[string]string{
				"gpus.type":        " a100 h100 t4 v100",
				"gpus.total":       "4 4 12 2 16",
				"gpus.used":        "1 2 1 1 9",
				"gpus.free":        "0 2 3 1 3",
				"gpus.stranded":    "3 0 0 0 4",
				"gpus.reserved":    "0 0 4 0 0",
				"gpus.unavailable": "0 0 4 0 0",
				"gpus.unknown":     "0 0 0 0 0",
				"nodes.name":       "hop01 junogpu002 mixed01 share01",
				"nodes.free":       `{"h100":3} {"v100":3} {"a100":1,"t4":1} {"a100":1}`,
			} {
				s.Prints("free gpus", path, want)
			}
			s.Prints("stranded gpus", "nodes.jobs.id", "61 66")
		})
	}
	// 20.11 spreads job 61 evenly, which leaves CPUs for 4 more.
	scene.Scene{TB: t, Snapshot: fixture.Lab(t, "20.11")}.Says("free gpus", "13 of 38 GPUs")
}

func TestFreeGPUsCarryTheirConditions(t *testing.T) {
	s := scene.Lab(t)
	ahead := s.WithReservation("course", 2*time.Hour-5*time.Second, nil, "hop01", "mixed01")
	ahead.Says("free gpus", "9 of 38", "hop01,mixed01: for jobs under 2h (then reservation course)")
	ahead.Prints("free h100", "nodes.conditions", `["for jobs under 2h (then reservation course)"]`)
	ahead.Says("fit 1 h100 4h", "Not now", "reservation course takes them at", "fit 1 h100 1h45m")

	s.WithNode("share01", func(n *slurmstate.Node) { n.AllocatedMemory.Value = n.Memory - 1500 }).
		Says("free a100", "share01: with --mem up to 1.4G")
	s.WithNode("hop01", func(n *slurmstate.Node) { n.State = append(n.State, slurmstate.NodePoweredDown) }).
		Says("free gpus", "hop01: the node boots first")

	owned := s.WithPartition("gpu", func(p *slurmstate.Partition) { p.AllowGroups = []string{"x"} })
	owned.Says("free gpus", "9 of 38 GPUs are free now, 4 of them not for everyone", "hop01,share01: only for group x")
	owned.Says("fit 1 h100", "No:", "It does fit in partition gpu, which is only for group x.")
	owned.Says("fit 1 h100 in gpu", "Yes:", "Partition gpu is only for group x.")
}

func TestWaitingJobsAreShownBesideTheGPUsThatTheyWant(t *testing.T) {
	s := scene.Lab(t)
	s.Says("free gpus", "NOT waiting") // 69, 70 and 72 want GPUs, but could not start if they had them
	s = s.WithJob(70, func(j *slurmstate.Job) {
		j.Reason, j.Size.GPUs = "Priority", []slurmstate.GPUCount{{Type: "h100", Count: 2}}
	})
	s.Says("free h100", "1 waiting job wants 2 of the same kind")
	s.Says("free v100", "NOT waiting")

	s = s.WithJob(70, func(j *slurmstate.Job) {
		j.Size.GPUs = []slurmstate.GPUCount{{Type: "a100", Count: 1}, {Type: "t4", Count: 2}}
	})
	s.Says("free a100", "1 waiting job wants 1 of the same kind")
	s.Says("free t4", "1 waiting job wants 2 of the same kind")
	s.Says("free gpus", "1 waiting job wants 3")
	s.Says("partitions gpu", "1 of them for resources (1 CPU, 3 GPUs)")
}

func TestWithNoneFreeTheNextIsNamed(t *testing.T) {
	s := scene.Lab(t).WithNode("mixed01", func(n *slurmstate.Node) {
		n.GPUs = slices.Clone(n.GPUs)
		n.GPUs[1].Used.Value = 2
	})
	ends := s.Snapshot.Queue.Find(slurmstate.JobID{Number: 65})[0].Ends
	s.Says("free t4", "0 of 2 t4 GPUs", "free by "+chat.Clock{Now: s.Now()}.Format(ends), "[Tell me when: watch 1 t4]")
}

func TestMIGSlicesAreListedApart(t *testing.T) {
	s := scene.Lab(t).WithNode("hop01", func(n *slurmstate.Node) {
		n.GPUs = []slurmstate.NodeGPUs{{Type: "1g.10gb", Total: 21, Used: slurmstate.Some(1)}}
	})
	s.Says("free gpus", "6 of 34 GPUs", "MIG slices free: 20 1g.10gb", "NOT hop01")
	s.Prints("free gpus", "gpus.mig", "false true false false false false")
	s.Says("free mig", "20 of 21 MIG slices", "hop01")
	s.Says("status", "6 of 34 GPUs")
}

func TestPreemptibleGPUsAreListedApart(t *testing.T) {
	scene.Lab(t).Edited(func(c *slurmstate.Contents) {
		settings := *c.Settings
		settings.PreemptType, c.Settings = "preempt/partition_prio", &settings
	}).WithPartition("gpu", func(p *slurmstate.Partition) { p.PreemptMode = "REQUEUE" }).
		WithPartition("short", func(p *slurmstate.Partition) { p.PriorityTier = 9 }).
		Says("free v100", "3 of 16", "9 in use on junogpu[001-002] can be preempted")
}

func TestUnknownUseIsNeverFree(t *testing.T) {
	s := scene.Lab(t).WithNode("hop01", func(n *slurmstate.Node) { n.GPUs = []slurmstate.NodeGPUs{{Type: "h100", Total: 4}} })
	s.Says("free gpus", "6 of 38 GPUs are free now, 4 unknown", "NOT hop01")
	s.Says("fit 1 h100", "I cannot tell", "NOT Tell me when")
	s.Prints("fit 1 h100", "fits", "null")
}

func TestCapacityWithPartsMissing(t *testing.T) {
	s := scene.Lab(t).Edited(func(c *slurmstate.Contents) {
		*c = slurmstate.Contents{Cluster: "lab", NodesAt: c.NodesAt, Nodes: c.Nodes, HasNodes: true, Queue: slurmstate.NewQueue(slurmstate.QueueContents{})}
	})
	s.Says("free gpus", "9 of 38")
	s.Says("stranded gpus", "7 GPUs", "held by jobs that I cannot see", "has no jobs")
	s.Says("fit 2 h100", "Yes", "--partition=gpu", "I cannot see partition limits, the cluster's default RAM, coming reservations")
	s.Says("partitions", "were not read")
	s.Prints("status", "clusters.running_jobs", "null")
	s.Expect("reservations", question.Unreadable, "were not read")

	s = s.Edited(func(c *slurmstate.Contents) { c.Nodes, c.HasNodes = nil, false })
	for _, words := range []string{"free gpus", "free cpus", "fit 1 cpu", "status"} {
		s.Expect(words, question.Unreadable, "has no nodes")
	}
}

func TestCapacityNamesNobodyWhoIsWithheld(t *testing.T) {
	s := scene.Lab(t).WithJob(79, func(j *slurmstate.Job) { j.PlannedNodes = "hop01" })
	s.Says("free gpus", "(then job 79 (carol))")
	s.Login, s.Private = "alice", true
	s.Says("free gpus", "(then a waiting job)", "NOT carol")
	s.Says("stranded gpus", "job 61 (alice)", "NOT 66", "NOT bob")
	s.Says("reservations", "deadline", "NOT carol")
}

func TestCapacityOfWhatDoesNotExist(t *testing.T) {
	for _, words := range []string{"free b200", "fit 1 b200", "free cpus in nowhere", "fit 1 cpu -w hop09", "partition nowhere"} {
		scene.Lab(t).Expect(words, question.NotFound)
	}
}

func TestFitPrintsWhatCanBePasted(t *testing.T) {
	s := scene.Lab(t)
	s.Prints("fit 1 a100 4h", "sbatch_args", `["--partition=gpu","--gres=gpu:a100:1","--time=4:00:00"]`)
	s.Prints("fit 1 a100 4h", "nodes.name", "mixed01 share01")
	s.Prints("fit 2 a100 4h", "fits", "false")
	s.Prints("fit 2 a100 4h", "nodes", "[]")
	s.WithNode("hop01", func(n *slurmstate.Node) { n.Features = []string{"a", "b"} }).
		Says("fit --constraint=a,b", "'--constraint=a&b'")
}

func TestFitMentionsAMagneticReservation(t *testing.T) {
	s := scene.Lab(t).WithReservation("course", 0, []string{"MAGNETIC"}, "hop01")
	s.Says("free h100", "0 of 12", "7 reserved")
	s.Says("fit 1 h100", "Not now", "If reservation course admits you")
	s.Says("reservations", "course: their jobs enter it without asking")
}

func TestNothingSpansClusters(t *testing.T) {
	s := scene.Lab(t)
	other := s.Edited(func(c *slurmstate.Contents) { c.Cluster = "annex" }).
		WithNode("hop02", func(n *slurmstate.Node) { n.State = slurmstate.NodeState{slurmstate.NodeIdle} })
	s.Gather = func(f *facts.Facts) {
		f.Clusters = append(f.Clusters, facts.Cluster{Cluster: slurmstate.Cluster{Name: "annex", Snapshot: other.Snapshot}})
	}
	s.Says("fit 4 h100", "Yes: 4 h100 fits now in partition gpu on annex", "lab: It needs 4 h100")
	s.Prints("fit --gpus=h100:8", "fits", "false") // 3 here and 7 there
	s.Says("free h100", "10 of 24", "annex  hop02", "lab    hop01")
	s.Says("status", "lab: 9 of 38", "annex: 13 of 38")
	s.Says("reservations", "lab: deadline: for carol", "annex: deadline: for carol")
}

func TestMaintenanceComesInDateOrder(t *testing.T) {
	maintenance := []string{"MAINT"}
	s := scene.Lab(t).WithReservation("later", 96*time.Hour, maintenance, "hop01").WithReservation("sooner", 24*time.Hour, maintenance, "hop01", "hop02")
	s.Prints("reservations", "reservations.name", "deadline sooner later")
	s.Says("maintenance", "Maintenance takes 2 nodes from", "NOT deadline")
	s.Says("status", "Maintenance takes 2 nodes from")
}

var capacityQuestions = []string{
	"free gpus", "stranded gpus", "free cpus", "fit 4 a100 32 cpus 200G 8h", "fit 600 nodes 8 h100", "fit --ntasks=9000",
	"partitions", "partition gpu", "reservations", "status",
}

// unevenCluster is the large cluster with no two neighbours alike, which is the worst case for grouping.
func unevenCluster(even scene.Scene) scene.Scene {
	return even.Edited(func(c *slurmstate.Contents) {
		for i := range c.Nodes {
			c.Nodes[i].AllocatedMemory.Value += slurmstate.MiB(i % 997 * 100)
		}
	})
}

func TestCapacityRepliesStayShort(t *testing.T) {
	even := scene.Scene{TB: t, Snapshot: fixture.Large(5000, 50000)}
	uneven := unevenCluster(even)
	for _, s := range []scene.Scene{even, uneven} {
		for _, words := range capacityQuestions {
			reply := s.Ask(words).Reply
			text := s.Text(reply)
			if strings.Count(text, "\n") > 14 || len(text) > 900 || reply.More && !strings.Contains(text, "more row") {
				t.Errorf("%s:\n%s", words, text)
			}
		}
	}
	uneven.Says("free gpus", "more rows", "Free/total: a100 500/2500, h100 1000/5000")
}

func BenchmarkCapacityQuestions(b *testing.B) {
	even := scene.Scene{TB: b, Snapshot: fixture.Large(5000, 50000)}
	for name, s := range map[string]scene.Scene{"even": even, "uneven": unevenCluster(even)} {
		for _, words := range capacityQuestions {
			b.Run(name+"/"+words, func(b *testing.B) {
				s.Ask(words)
				for b.Loop() {
					s.Ask(words)
				}
			})
		}
	}
}

// BenchmarkSurvey is the work that the first question about a snapshot does for all the others.
func BenchmarkSurvey(b *testing.B) {
	contents := fixture.Large(5000, 50000).Contents
	for b.Loop() {
		slurmstate.NewSnapshot(contents).Availability("")
	}
}

// BenchmarkThousandFits judges 1,000 different requests on a new snapshot, as watches do at each poll.
func BenchmarkThousandFits(b *testing.B) {
	wants := make([]slurmstate.Want, 1000)
	for i := range wants {
		wants[i] = slurmstate.Want{
			Nodes: []int{0, 0, 2, 16, 600}[i%5], GPUs: i % 9, CPUs: 1 + i%64, Memory: slurmstate.Memory{PerNode: slurmstate.MiB(500 * (i + 1))},
			Time: time.Duration(1+i%48) * time.Hour,
		}
		if wants[i].GPUs > 0 {
			wants[i].GPUType = []string{"a100", "h100"}[i%2]
		}
	}
	even := scene.Scene{TB: b, Snapshot: fixture.Large(5000, 50000)}
	for shape, contents := range map[string]slurmstate.Contents{"even": even.Snapshot.Contents, "uneven": unevenCluster(even).Snapshot.Contents} {
		for name, judge := range map[string]func(*slurmstate.Snapshot, slurmstate.Want){
			"Fits": func(s *slurmstate.Snapshot, w slurmstate.Want) { s.Fits(w, s.NodesAt) },
			"Fit":  func(s *slurmstate.Snapshot, w slurmstate.Want) { s.Fit(w, s.NodesAt) },
		} {
			b.Run(shape+"/"+name, func(b *testing.B) {
				for b.Loop() {
					snapshot := slurmstate.NewSnapshot(contents)
					for _, want := range wants {
						judge(snapshot, want)
					}
				}
			})
		}
	}
}
