package jobs_test

import (
	"testing"
	"time"

	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

func TestWhyExplainsTheLabsWaitingJobs(t *testing.T) {
	for _, release := range []string{"22.05", "24.11", "26.05"} {
		t.Run(release, func(t *testing.T) {
			s := scene.Scene{TB: t, Snapshot: fixture.Lab(t, release)}
			s.Says("why 69", "job 61 to finish successfully", "Job 61 (alice) is running", "[Tell me when it starts: watch job 69]")
			s.Says("why 70", "held by its owner, carol", "scontrol release 70")
			s.Says("why 71", "may not start before", "29d 23h")
			s.Says("why 72", "asks for 5h, and partition short allows 1h", "Waiting will not help", "NOT Tell me")
			s.Says("why 79", "24 CPUs on c-0-02", "job 62 (bob) holds", "there is room for it on", "To untie it", "first in line")
			s.Prints("why 79", "waits.waits_for", `["62"]`)
			s.Prints("why 72", "waits.outlook", "never")
			s.Prints("why 61", "waits", "[]")
		})
	}
}

func TestWhyFollowsDependencies(t *testing.T) {
	for dependency, want := range map[string][]string{
		"afterany:76_*(unfulfilled)":                         {"job 76 to end", "8 waiting, 2 running"},
		"after:79+10(unfulfilled)":                           {"job 79 to start, and 10 minutes more", "waits too"},
		"afterok:70(unfulfilled)":                            {"Job 70 (carol) waits too", "will not help"},
		"afterok:61(unfulfilled),afterok:72(unfulfilled)":    {"2 other jobs", "will not help"},
		"afterok:61(unfulfilled)?afternotok:72(unfulfilled)": {"any one of 2", "job 72 to fail", "Waiting is enough"},
		"afterok:5":              {"I cannot see job 5"},
		"singleton(unfulfilled)": {"same name"},
		"whenever:[1]":           {"whenever:[1]"},
	} {
		scene.Lab(t).WithJob(69, func(j *slurmstate.Job) { j.Dependency = dependency }).Says("why 69", want...)
	}
	scene.Lab(t).WithJob(69, func(j *slurmstate.Job) {
		j.Reason, j.Dependency = "DependencyNeverSatisfied", "afterok:61(unfulfilled),afterok:73(failed)"
	}).Says("why 69", "cannot start: it needed job 73", "failed with exit code 3", "NOT Tell me")
}

func TestWhyPassesOnOnlyCredibleEstimates(t *testing.T) {
	s := scene.Lab(t)
	for ahead, wanted := range map[time.Duration]string{
		-time.Hour: "NOT expects", 5 * time.Second: "NOT expects", 3 * time.Hour: "expects", 365 * 24 * time.Hour: "NOT expects",
	} {
		s.WithJob(79, func(j *slurmstate.Job) { j.Started = s.Now().Add(ahead) }).Says("why 79", wanted)
	}
	s.WithJob(70, func(j *slurmstate.Job) { j.Started = s.Now().Add(time.Hour) }).Says("why 70", "NOT expects")
}

func TestWhyNamesWhoMustEndFirst(t *testing.T) {
	wants := func(cpus int, gpus slurmstate.GPUCount) scene.Scene {
		return scene.Lab(t).WithJob(70, func(j *slurmstate.Job) {
			j.Reason, j.Size.CPUs, j.Size.GPUs = "Resources", cpus, []slurmstate.GPUCount{gpus}
			j.Asks = &slurmstate.Want{CPUs: cpus, GPUs: gpus.Count, GPUType: gpus.Type, Memory: j.Asks.Memory}
		})
	}
	// Job 74+1 ends first, and its one GPU makes junogpu002's three idle ones four.
	wants(1, slurmstate.GPUCount{Type: "v100", Count: 4}).Says("why 70", "On junogpu002, job 74+1 (alice) holds the GPUs")
	// Of the nodes with h100, hop02 is drained and hop03 reserved.
	wants(1, slurmstate.GPUCount{Type: "h100", Count: 4}).Prints("why 70", "waits.waits_for", `["68"]`)
	wants(1, slurmstate.GPUCount{Type: "h100", Count: 9}).Prints("why 70", "waits.waits_for", `[]`)
	scene.Lab(t).WithJob(62, func(j *slurmstate.Job) { j.TimeLimit.Value = slurmstate.Unlimited }).Says("why 79", "no end in sight")
}

func TestWhyGivesThePlaceInTheQueue(t *testing.T) {
	s := scene.Lab(t).WithJob(79, func(j *slurmstate.Job) { j.Reason = "Priority" })
	s.Prints("why 79", "waits.place_in_queue", "1") // jobs 71 and 76 are older, and wait for other things
	s = s.WithJob(71, func(j *slurmstate.Job) { j.Reason = "Resources" })
	s.Says("why 79", "number 2 of 2 in line for partition cpu")
	s.Edited(func(c *slurmstate.Contents) { c.Queue.Coverage = slurmstate.OwnJobs }).Prints("why 79", "waits.place_in_queue", "null")
}

func TestWhyExplainsUnavailableNodes(t *testing.T) {
	on := func(node, reason string) scene.Scene {
		return scene.Lab(t).WithJob(70, func(j *slurmstate.Job) { j.Reason, j.RequiredNodes = reason, node })
	}
	on("hop02", "ReqNodeNotAvail, UnavailableNodes:hop02").Says("why 70", "hop02 is drained: GPU 2 fell off the bus", "without -w")
	on("hop03", "ReqNodeNotAvail, May be reserved for other job").Says("why 70", "Reservation deadline holds")
	s := on("", "ReqNodeNotAvail, Reserved for maintenance")
	s.Edited(func(c *slurmstate.Contents) {
		c.Reservations = []slurmstate.Reservation{{
			Name: "upgrade", Flags: []string{"MAINT"}, Nodes: []string{"hop01"}, Start: s.Now().Add(30 * time.Minute), End: s.Now().Add(5 * time.Hour),
		}}
	}).Says("why 70", "before maintenance", "reservation upgrade", "time limit under 30m")
}

func TestWhySetsARequestAgainstItsLimit(t *testing.T) {
	s := scene.Lab(t).Edited(func(c *slurmstate.Contents) {
		for i := range c.Queue.Jobs {
			c.Queue.Jobs[i].QOS, c.Queue.Jobs[i].Account = "normal", "physics"
		}
	})
	limited := func(reason string) scene.Scene { return s.WithJob(69, func(j *slurmstate.Job) { j.Reason = reason }) }
	limited("QOSMaxGRESPerUser").Says("why 69", "limit on GPUs", "Its QOS is normal", "asks for 1 CPU, 1 GPU",
		"bob already holds 1 GPU", "next to end is job 66", "show qos normal format=Name,MaxTRESPU")
	limited("AssocGrpCpuLimit").Says("why 69", "Account physics already holds 127 CPUs", "show assoc account=physics")
	limited("QOSMaxWallDurationPerJobLimit").Says("why 69", "cannot start", "for 1h", "MaxWall", "NOT already holds")
	limited("QOSMaxGRESPerUser").WithJob(69, func(j *slurmstate.Job) { j.User = "dave" }).Says("why 69", "this job alone may be over")
	limited("PartitionNodeLimit").WithJob(69, func(j *slurmstate.Job) { j.Size.Nodes = 9 }).Says("why 69", "9 nodes, and partition gpu has only 8")
	limited("SomethingNew").Says("why 69", "“SomethingNew”", "cannot tell")

	hidden := limited("AssocGrpCpuLimit")
	hidden.Private, hidden.Login = true, "bob"
	hidden.Says("why 69", "NOT already holds")
}

func TestWhyAdvisesUntyingOnlyIfTheJobWouldFitNow(t *testing.T) {
	s := scene.Lab(t)
	s.WithJob(79, func(j *slurmstate.Job) { j.Licenses = "matlab|octave" }).Says("why 79", "NOT untie", "NOT holds")
	reserved := s.WithReservation("course", 2*time.Hour, nil, "c-0-03", "c-0-04", "m-4-06")
	reserved.Says("why 79", "To untie it")
	reserved.WithJob(79, func(j *slurmstate.Job) { j.TimeLimit.Value = 6 * time.Hour }).Says("why 79", "job 62 (bob) holds", "NOT untie")
}

func TestAPlaceInLineCountsTheJobsThatAreReady(t *testing.T) {
	for reason, want := range map[string][2]string{
		"ReqNodeNotAvail, Reserved for maintenance":      {"first in line", "1 of them for resources"},
		"ReqNodeNotAvail, May be reserved for other job": {"number 9 of 9 in line", "9 of them for resources"},
	} {
		s := scene.Lab(t).Edited(func(c *slurmstate.Contents) {
			for i := range c.Queue.Jobs {
				if job := &c.Queue.Jobs[i]; len(job.Tasks) > 0 {
					job.Reason = reason
				}
			}
		})
		for _, s.Private = range []bool{false, true} {
			s.Login = "carol"
			s.Says("why 79", want[0])
			s.Says("partitions cpu", want[1])
		}
	}
}

func TestPendingAndWhyPutARequeuedJobBehind(t *testing.T) {
	s := scene.Lab(t)
	s = s.WithJob(71, func(j *slurmstate.Job) { j.Reason, j.Submitted = "Priority", s.Now() })
	s.Says("why 71", "number 2 of 2")
	s.Prints("pending in cpu", "jobs.id", "76_[2-9] 79 71")
}

// Until such a job starts, with 24 CPUs, Slurm's record counts one for each task, and has CpusPerTres=gpu:6.
func TestWhyCountsTheCPUsThatComeWithGPUs(t *testing.T) {
	waiting := func(cpus int, asks slurmstate.Want) scene.Scene {
		s := scene.Lab(t).WithPartition("gpu", func(p *slurmstate.Partition) { p.DefaultCPUsPerGPU = 6 })
		return s.WithJob(70, func(j *slurmstate.Job) {
			asks.GPUs, asks.GPUType, asks.Memory = 4, "v100", j.Asks.Memory
			j.Reason, j.Partition, j.Asks = "Resources", "gpu", &asks
			j.Size.CPUs, j.Size.GPUs = cpus, []slurmstate.GPUCount{{Type: "v100", Count: 4}}
		})
	}
	waiting(1, slurmstate.Want{CPUsPerGPU: 6}).Says("why 70", "it needs 24 CPUs, 4 v100", "6 CPUs for each GPU")
	waiting(4, slurmstate.Want{TasksPerNode: 4, CPUs: 4, CPUsPerGPU: 6}).Says("why 70", "it needs 24 CPUs, 4 v100")
	waiting(1, slurmstate.Want{CPUsPerTask: 1}).Says("why 70", "it needs 1 CPU, 4 v100", "NOT for each GPU")
}
