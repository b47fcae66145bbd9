package jobs_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

// The figures are those that scripts/README.md gives for the standard workload.
func TestWhereGivesEachNodesShare(t *testing.T) {
	for release, cpus := range map[string]string{"20.11": "13 13", "22.05": "24 2", "24.11": "24 2", "26.05": "24 2"} {
		t.Run(release, func(t *testing.T) {
			s := scene.Scene{TB: t, Snapshot: fixture.Lab(t, release)}
			s.Prints("where is job 61", "jobs.nodes.name", "junogpu001 junogpu002")
			s.Prints("where is job 61", "jobs.nodes.cpus", cpus)
			s.Prints("where is job 61", "jobs.nodes.gpus", `[{"type":"v100","count":4,"indices":[0,1,2,3]}] [{"type":"v100","count":4,"indices":[0,1,2,3]}]`)
			s.Prints("where is job 74", "jobs.id", "74+0 74+1")
			s.Prints("where is job 76_5", "jobs.id", "76_5")
			s.Prints("where is job 79", "jobs.nodes", "[]")
			s.Prints("where is job 64", "jobs.nodes.gpus", "[]")
			s.Expect("where is job 999", question.NotFound)
		})
	}
}

func TestWhereSaysWhatAJobStrands(t *testing.T) {
	s := scene.Lab(t)
	s.Says("where is job 61", "It takes all of junogpu001's CPUs, so nobody can use 4 idle GPUs there.")
	s.Says("where is job 66", "all of plain01's RAM, so nobody can use 3 idle GPUs")
	drained := s.WithNode("junogpu001", func(n *slurmstate.Node) { n.State = slurmstate.NodeState{"ALLOCATED", "DRAIN"} })
	drained.Says("where is job 61", "NOT idle GPU")
}

func TestOtherGRESAreNotGPUs(t *testing.T) {
	s := scene.Lab(t).WithJob(67, func(j *slurmstate.Job) {
		j.Shares = []slurmstate.Share{{Node: "m-4-06", GRES: []slurmstate.HeldGRES{{Name: "mic", Count: slurmstate.Some[int64](1)}}}}
	}).WithNode("m-4-06", func(n *slurmstate.Node) { n.GRES = []slurmstate.NodeGRES{{Name: "mic", Total: 2}} })
	s.Says("where is job 67", "mic:1", "? CPUs")
	s.Says("node m-4-06", "mic:1", "mic:2", "NOT GPUs")
	s.Prints("where is job 67", "jobs.nodes.gpus", "[]")
	s.Prints("where is job 67", "jobs.nodes.cpus", "null")
}

// endJob leaves of a job what Slurm does.
func endJob(j *slurmstate.Job) {
	j.State, j.Ends = slurmstate.JobCompleted, j.Started.Add(5*time.Second)
	shares := make([]slurmstate.Share, len(j.Shares))
	for i, share := range j.Shares {
		shares[i] = slurmstate.Share{Node: share.Node, CPUs: share.CPUs, Memory: share.Memory}
	}
	j.Shares = shares
}

func TestAnEndedJobsGPUsAreRecordedOrUnknown(t *testing.T) {
	run := *scene.Lab(t).Snapshot.Queue.Find(slurmstate.JobID{Number: 61})[0]
	s := scene.Lab(t).WithJob(61, endJob)
	s.Says("where is job 61", "finished successfully", "8 v100", "GPUs on each node are unknown", "NOT idle GPU")
	s.Prints("where is job 61", "jobs.nodes.gpus", "null null")
	s.Prints("where is job 61", "jobs.nodes.cpus", "24 2")

	s.Gather = func(f *facts.Facts) { f.Clusters[0].Lookup.Runs = []slurmstate.Job{run} }
	s.Says("where is job 61", "v100 0-3", "NOT unknown", "NOT run 1")
	s.Prints("where is job 61", "jobs.nodes.gpus.count", "4 4")

	run.Started, run.Submitted = run.Started.Add(-time.Hour), run.Submitted.Add(-time.Hour) // another job with the same id
	s.Prints("where is job 61", "jobs.nodes.gpus", "null null")
	s.Prints("where is job 61", "jobs.earlier_runs", "[]")

	fromAccounting := scene.Lab(t).WithJob(61, func(j *slurmstate.Job) { endJob(j); j.Shares = nil })
	fromAccounting.Prints("where is job 61", "jobs.nodes.name", "junogpu001 junogpu002")
	fromAccounting.Prints("where is job 61", "jobs.nodes.cpus", "null null")
}

func TestEachRunOfARequeuedJobStandsApart(t *testing.T) {
	first := *scene.Lab(t).Snapshot.Queue.Find(slurmstate.JobID{Number: 68})[0]
	first.ID.Number, first.State = 61, "REQUEUED"
	first.Started, first.Ends = first.Started.Add(-2*time.Hour), first.Started.Add(-time.Hour)
	s := scene.Lab(t).WithJob(61, func(j *slurmstate.Job) { j.Restarts = 1 })
	s.Says("where is job 61", "requeued 1 time, and I have no record")

	s.Gather = func(f *facts.Facts) {
		f.Clusters[0].Lookup.Runs = []slurmstate.Job{first, f.Clusters[0].Lookup.Jobs[0]}
	}
	s.Says("where is job 61", "run 1 · hop01", "run 2 · junogpu001", "Run 1 started at", "NOT run 3")
	s.Prints("where is job 61", "jobs.earlier_runs.nodes.gpus.type", "h100")
	s.Prints("where is job 61", "jobs.nodes.gpus.type", "v100 v100")
}

// wideScene gives job 1 the first 500 nodes with GPUs, and fewer CPUs on the last of them.
func wideScene(t testing.TB, nodes, jobs int) scene.Scene {
	return scene.Scene{TB: t, Snapshot: fixture.Large(nodes, jobs)}.WithJob(1, func(j *slurmstate.Job) {
		j.Shares, j.Size.Nodes = nil, 500
		for i := range int32(500) {
			j.Shares = append(j.Shares, slurmstate.Share{
				Node: fmt.Sprintf("ga%04d", i+1), CPUs: slurmstate.Some(64), Memory: slurmstate.Some[slurmstate.MiB](8192),
				GPUs: []slurmstate.HeldGPUs{{Type: "a100", Count: 1, Indices: slurmstate.Ranges{{First: i % 4, Last: i % 4, Step: 1}}}},
			})
		}
		j.Shares[499].CPUs = slurmstate.Some(2)
	})
}

func TestAWideJobIsGroupsOfLikeNodes(t *testing.T) {
	s := wideScene(t, 4000, 1000)
	s.Says("where is job 1", "runs on 500 nodes", "ga[0001-0499] · ×499 · 64 CPUs · 8G · 1 a100\n", "2 CPUs · 8G · a100 #3", "for each node")
	s.Says(s.Ask("where is job 1").Reply.Buttons[0].Command, "500 nodes with job 1", "a100 #0")
}

func TestAJobThatCannotBeSeenIsNotSaidNotToExist(t *testing.T) {
	s := scene.Lab(t)
	s.Expect("job 999", question.NotFound, "There is no job 999")

	s.Private = true
	s.Expect("where is job 61", question.NotFound, "someone else's", "in private", "i am LOGIN", "NOT There is no", "NOT alice")
	s.Login = "bob"
	if hidden, absent := s.Ask("job 61").Reply, s.Ask("job 99").Reply; len(s.Text(hidden)) != len(s.Text(absent)) {
		t.Errorf("a hidden job differs from none:\n%s\n%s", s.Text(hidden), s.Text(absent))
	}
	s.Says("where is job 62", "runs on 2 nodes")

	s = scene.Lab(t).Edited(func(c *slurmstate.Contents) { c.Queue.Coverage = slurmstate.OwnJobs })
	s.Expect("why 999", question.NotFound, "someone else's", "PrivateData")

	s.Gather = func(f *facts.Facts) { f.Clusters[0].Lookup.Failure = errors.New("scontrol timed out") }
	s.Expect("job 999", question.Unreadable, "scontrol timed out", "NOT There is no")
	s.Says("job 61", "is running", "scontrol timed out")
}

func TestSeveralClustersAreNamed(t *testing.T) {
	s := scene.Lab(t)
	s.Gather = func(f *facts.Facts) {
		f.Clusters = append(f.Clusters, f.Clusters[0])
		f.Clusters[1].Name = "twin"
	}
	s.Says("why 79", "Job 79 (waits) on lab", "Job 79 (waits) on twin", "watch job 79 on twin")
	s.Says("node hop02", "hop02 on lab", "hop02 on twin")
	s.Says("problems", "hop02 on twin")
	for _, words := range []string{"pending", "nodes in full", "top"} {
		s.Says(words, "lab", "twin")
	}
	s.Prints("where is job 61", "jobs.cluster", "lab twin")
}
