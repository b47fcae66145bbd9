package answer_test

import (
	"testing"
	"time"

	"slurmbot/bot/internal/answer"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/slurmstate"
)

func TestWhyExplainsTheLabsWaitingJobs(t *testing.T) {
	for _, release := range []string{"22.05", "24.11", "26.05"} {
		t.Run(release, func(t *testing.T) {
			s := scene{TB: t, snapshot: fixture.Lab(t, release)}
			s.says("why 69", "job 61 to finish successfully", "Job 61 (alice) is running", "[Tell me when it starts: watch job 69]")
			s.says("why 70", "held by its owner, carol", "scontrol release 70")
			s.says("why 71", "may not start before", "29d 23h")
			s.says("why 72", "asks for 5h, and partition short allows 1h", "Waiting will not help", "NOT Tell me")
			s.says("why 79", "24 CPUs on c-0-02", "job 62 (bob) holds", "m-4-06 has 84 CPUs free", "first in line")
			s.prints("why 79", "waits.waits_for", `["62"]`)
			s.prints("why 72", "waits.outlook", "never")
			s.prints("why 61", "waits", "[]")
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
		labScene(t).withJob(69, func(j *slurmstate.Job) { j.Dependency = dependency }).says("why 69", want...)
	}
	labScene(t).withJob(69, func(j *slurmstate.Job) {
		j.Reason, j.Dependency = "DependencyNeverSatisfied", "afterok:61(unfulfilled),afterok:73(failed)"
	}).says("why 69", "cannot start: it needed job 73", "failed with exit code 3", "NOT Tell me")
}

func TestWhyPassesOnOnlyCredibleEstimates(t *testing.T) {
	s := labScene(t)
	for ahead, phrase := range map[time.Duration]string{
		-time.Hour: "NOT expects", 5 * time.Second: "NOT expects", 3 * time.Hour: "expects", 365 * 24 * time.Hour: "NOT expects",
	} {
		s.withJob(79, func(j *slurmstate.Job) { j.Started = s.now().Add(ahead) }).says("why 79", phrase)
	}
	s.withJob(70, func(j *slurmstate.Job) { j.Started = s.now().Add(time.Hour) }).says("why 70", "NOT expects")
}

func TestWhyNamesWhoMustEndFirst(t *testing.T) {
	wants := func(cpus int, gpus slurmstate.GPUCount) scene {
		return labScene(t).withJob(70, func(j *slurmstate.Job) {
			j.Reason, j.Size.CPUs, j.Size.GPUs = "Resources", cpus, []slurmstate.GPUCount{gpus}
		})
	}
	// Job 74+1 ends first, and its one GPU makes junogpu002's three idle ones four.
	wants(1, slurmstate.GPUCount{Type: "v100", Count: 4}).says("why 70", "On junogpu002, job 74+1 (alice) holds the GPUs")
	// Of the nodes with h100, hop02 is drained and hop03 reserved.
	wants(1, slurmstate.GPUCount{Type: "h100", Count: 4}).prints("why 70", "waits.waits_for", `["68"]`)
	wants(1, slurmstate.GPUCount{Type: "h100", Count: 9}).prints("why 70", "waits.waits_for", `[]`)
	labScene(t).withJob(62, func(j *slurmstate.Job) { j.TimeLimit.Value = slurmstate.Unlimited }).says("why 79", "no end in sight")
}

func TestWhyGivesThePlaceInTheQueue(t *testing.T) {
	s := labScene(t).withJob(79, func(j *slurmstate.Job) { j.Reason = "Priority" })
	s.prints("why 79", "waits.place_in_queue", "1") // jobs 71 and 76 are older, and wait for other things
	s = s.withJob(71, func(j *slurmstate.Job) { j.Reason = "Resources" })
	s.says("why 79", "number 2 of 2 in line for partition cpu")
	s.edited(func(c *slurmstate.Contents) { c.Queue.Coverage = slurmstate.OwnJobs }).prints("why 79", "waits.place_in_queue", "null")
}

func TestWhyExplainsUnavailableNodes(t *testing.T) {
	on := func(node, reason string) scene {
		return labScene(t).withJob(70, func(j *slurmstate.Job) { j.Reason, j.RequiredNodes = reason, node })
	}
	on("hop02", "ReqNodeNotAvail, UnavailableNodes:hop02").says("why 70", "hop02 is drained: GPU 2 fell off the bus", "without -w")
	on("hop03", "ReqNodeNotAvail, May be reserved for other job").says("why 70", "Reservation deadline holds")
	s := on("", "ReqNodeNotAvail, Reserved for maintenance")
	s.edited(func(c *slurmstate.Contents) {
		c.Reservations = []slurmstate.Reservation{{
			Name: "upgrade", Flags: []string{"MAINT"}, Nodes: []string{"hop01"}, Start: s.now().Add(30 * time.Minute), End: s.now().Add(5 * time.Hour),
		}}
	}).says("why 70", "before maintenance", "reservation upgrade", "time limit under 30m")
}

func TestWhySetsARequestAgainstItsLimit(t *testing.T) {
	s := labScene(t).edited(func(c *slurmstate.Contents) {
		for i := range c.Queue.Jobs {
			c.Queue.Jobs[i].QOS, c.Queue.Jobs[i].Account = "normal", "physics"
		}
	})
	limited := func(reason string) scene { return s.withJob(69, func(j *slurmstate.Job) { j.Reason = reason }) }
	limited("QOSMaxGRESPerUser").says("why 69", "limit on GPUs", "Its QOS is normal", "asks for 1 CPU, 1 GPU",
		"bob already holds 1 GPU", "next to end is job 66", "show qos normal format=Name,MaxTRESPU")
	limited("AssocGrpCpuLimit").says("why 69", "Account physics already holds 127 CPUs", "show assoc account=physics")
	limited("QOSMaxWallDurationPerJobLimit").says("why 69", "cannot start", "for 1h", "MaxWall", "NOT already holds")
	limited("QOSMaxGRESPerUser").withJob(69, func(j *slurmstate.Job) { j.User = "dave" }).says("why 69", "this job alone may be over")
	limited("PartitionNodeLimit").withJob(69, func(j *slurmstate.Job) { j.Size.Nodes = 9 }).says("why 69", "9 nodes, and partition gpu has only 8")
	limited("SomethingNew").says("why 69", "“SomethingNew”", "cannot tell")

	hidden := limited("AssocGrpCpuLimit")
	hidden.private, hidden.login = true, "bob"
	hidden.says("why 69", "NOT already holds")
}

func TestPendingReasonTellsAHoldFromNever(t *testing.T) {
	for number, want := range map[uint32]bool{69: false, 70: false, 71: false, 72: true, 79: false} {
		if _, never := answer.PendingReason(fixture.Lab(t, "24.11").Queue.Find(slurmstate.JobID{Number: number})[0]); never != want {
			t.Errorf("job %d: never is %v", number, never)
		}
	}
}
