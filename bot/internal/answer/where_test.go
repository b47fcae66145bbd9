package answer_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"slurmbot/bot/internal/answer"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/slurmstate"
)

// The figures are those that scripts/README.md gives for the standard workload.
func TestWhereGivesEachNodesShare(t *testing.T) {
	for release, cpus := range map[string]string{"20.11": "13 13", "22.05": "24 2", "24.11": "24 2", "26.05": "24 2"} {
		t.Run(release, func(t *testing.T) {
			s := scene{TB: t, snapshot: fixture.Lab(t, release)}
			s.prints("where is job 61", "jobs.nodes.name", "junogpu001 junogpu002")
			s.prints("where is job 61", "jobs.nodes.cpus", cpus)
			s.prints("where is job 61", "jobs.nodes.gpus", `[{"type":"v100","count":4,"indices":[0,1,2,3]}] [{"type":"v100","count":4,"indices":[0,1,2,3]}]`)
			s.prints("where is job 74", "jobs.id", "74+0 74+1")
			s.prints("where is job 76_5", "jobs.id", "76_5")
			s.prints("where is job 79", "jobs.nodes", "[]")
			s.prints("where is job 64", "jobs.nodes.gpus", "[]")
			s.expect("where is job 999", answer.NotFound)
		})
	}
}

func TestWhereSaysWhatAJobStrands(t *testing.T) {
	s := labScene(t)
	s.says("where is job 61", "It takes all of junogpu001's CPUs, which strands 4 GPUs.")
	s.says("where is job 66", "all of plain01's memory, which strands 3 GPUs")
	drained := s.withNode("junogpu001", func(n *slurmstate.Node) { n.State = slurmstate.NodeState{"ALLOCATED", "DRAIN"} })
	drained.says("where is job 61", "NOT strands")
}

func TestOtherGRESAreNotGPUs(t *testing.T) {
	s := labScene(t).withJob(67, func(j *slurmstate.Job) {
		j.Shares = []slurmstate.Share{{Node: "m-4-06", GRES: []slurmstate.HeldGRES{{Name: "mic", Count: slurmstate.Some[int64](1)}}}}
	}).withNode("m-4-06", func(n *slurmstate.Node) { n.GRES = []slurmstate.NodeGRES{{Name: "mic", Total: 2}} })
	s.says("where is job 67", "mic:1", "? CPUs")
	s.says("node m-4-06", "mic:1", "mic:2", "NOT GPUs")
	s.prints("where is job 67", "jobs.nodes.gpus", "[]")
	s.prints("where is job 67", "jobs.nodes.cpus", "null")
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
	run := *labScene(t).snapshot.Queue.Find(slurmstate.JobID{Number: 61})[0]
	s := labScene(t).withJob(61, endJob)
	s.says("where is job 61", "finished successfully", "8 v100", "GPUs on each node are unknown", "NOT strands")
	s.prints("where is job 61", "jobs.nodes.gpus", "null null")
	s.prints("where is job 61", "jobs.nodes.cpus", "24 2")

	s.gather = func(f *answer.Facts) { f.Clusters[0].Lookup.Runs = []slurmstate.Job{run} }
	s.says("where is job 61", "v100 0-3", "NOT unknown", "NOT run 1")
	s.prints("where is job 61", "jobs.nodes.gpus.count", "4 4")

	run.Started, run.Submitted = run.Started.Add(-time.Hour), run.Submitted.Add(-time.Hour) // another job with the same id
	s.prints("where is job 61", "jobs.nodes.gpus", "null null")
	s.prints("where is job 61", "jobs.earlier_runs", "[]")

	fromAccounting := labScene(t).withJob(61, func(j *slurmstate.Job) { endJob(j); j.Shares = nil })
	fromAccounting.prints("where is job 61", "jobs.nodes.name", "junogpu001 junogpu002")
	fromAccounting.prints("where is job 61", "jobs.nodes.cpus", "null null")
}

func TestEachRunOfARequeuedJobStandsApart(t *testing.T) {
	first := *labScene(t).snapshot.Queue.Find(slurmstate.JobID{Number: 68})[0]
	first.ID.Number, first.State = 61, "REQUEUED"
	first.Started, first.Ends = first.Started.Add(-2*time.Hour), first.Started.Add(-time.Hour)
	s := labScene(t).withJob(61, func(j *slurmstate.Job) { j.Restarts = 1 })
	s.says("where is job 61", "requeued 1 time, and I have no record")

	s.gather = func(f *answer.Facts) {
		f.Clusters[0].Lookup.Runs = []slurmstate.Job{first, f.Clusters[0].Lookup.Jobs[0]}
	}
	s.says("where is job 61", "run 1  hop01", "run 2  junogpu001", "Run 1 started at", "NOT run 3")
	s.prints("where is job 61", "jobs.earlier_runs.nodes.gpus.type", "h100")
	s.prints("where is job 61", "jobs.nodes.gpus.type", "v100 v100")
}

// wideScene gives job 1 the first 500 nodes with GPUs, and fewer CPUs on the last of them.
func wideScene(t testing.TB, nodes, jobs int) scene {
	return scene{TB: t, snapshot: fixture.Large(nodes, jobs)}.withJob(1, func(j *slurmstate.Job) {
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
	s.says("where is job 1", "runs on 500 nodes", "ga[0001-0499]  ×499  64 CPUs  8G  1 a100\n", "2 CPUs  8G  a100 #3", "for each node")
	s.says(s.ask("where is job 1").Reply.Buttons[0].Command, "500 of 4000 nodes", "a100 #0")
}

func TestAJobThatCannotBeSeenIsNotSaidNotToExist(t *testing.T) {
	s := labScene(t)
	s.expect("job 999", answer.NotFound, "There is no job 999")

	s.private = true
	s.expect("where is job 61", answer.NotFound, "someone else's", "in private", "i am LOGIN", "NOT There is no", "NOT alice")
	s.login = "bob"
	if hidden, absent := s.ask("job 61").Reply, s.ask("job 99").Reply; len(s.text(hidden)) != len(s.text(absent)) {
		t.Errorf("a hidden job differs from none:\n%s\n%s", s.text(hidden), s.text(absent))
	}
	s.says("where is job 62", "runs on 2 nodes")

	s = labScene(t).edited(func(c *slurmstate.Contents) { c.Queue.Coverage = slurmstate.OwnJobs })
	s.expect("why 999", answer.NotFound, "someone else's", "PrivateData")

	s.gather = func(f *answer.Facts) { f.Clusters[0].Lookup.Failure = errors.New("scontrol timed out") }
	s.expect("job 999", answer.Unreadable, "scontrol timed out", "NOT There is no")
	s.says("job 61", "is running", "scontrol timed out")
}

func TestSeveralClustersAreNamed(t *testing.T) {
	s := labScene(t)
	s.gather = func(f *answer.Facts) {
		f.Clusters = append(f.Clusters, f.Clusters[0])
		f.Clusters[1].Name = "twin"
	}
	s.says("why 79", "Job 79 on lab", "Job 79 on twin", "watch job 79 on twin")
	s.says("node hop02", "hop02 on lab", "hop02 on twin")
	s.says("problems", "hop02 on twin")
	for _, words := range []string{"pending", "nodes in full", "top"} {
		s.says(words, "cluster", "twin")
	}
	s.prints("where is job 61", "jobs.cluster", "lab twin")
}
