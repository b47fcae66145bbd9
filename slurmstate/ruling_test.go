package slurmstate

import (
	"testing"
	"time"
)

func TestEachKindOfLimitStopsAJobJustOverIt(t *testing.T) {
	want := Want{GPUs: 2, Time: time.Hour}
	for _, c := range []struct {
		on     string
		name   LimitName
		tres   TRES
		enough int64
		gist   string
	}{
		{"normal", MaxSubmitJobsPerUser, "", 5, "rejected"}, {"normal", MaxSubmitJobsPerAccount, "", 6, "rejected"},
		{"alice", MaxSubmitJobs, "", 5, "rejected"}, {"physics", GrpSubmitJobs, "", 6, "rejected"},
		{"normal", MaxJobsPerUser, "", 2, "waits"}, {"normal", MaxJobsPerAccount, "", 3, "waits"}, {"normal", GrpJobs, "", 3, "waits"},
		{"normal", MaxWall, "", 60, "never"}, {"normal", GrpTRES, TRESGPU, 4, "waits"}, {"physics", GrpTRESRunMins, TRESGPU, 180, "waits"},
		{"normal", MaxTRESPerJob, TRESGPU, 2, "never"}, {"alice", MaxTRESPerNode, TRESGPU, 2, "never"},
		{"normal", MaxTRESPerUser, TRESGPU, 3, "waits"}, {"normal", MaxTRESPerAccount, TRESGPU, 4, "waits"},
		{"normal", MaxTRESMinsPerJob, TRESGPU, 120, "never"}, {"normal", MaxTRESRunMinsPerUser, TRESGPU, 150, "waits"},
		{"normal", MaxTRESRunMinsPerAccount, TRESGPU, 180, "waits"}, {"normal", MaxTRESPerUser, TRESMemory, 4000, "waits"},
	} {
		for _, value := range []int64{c.enough, c.enough - 1} {
			s := newLimitedSite()
			s.start("alice", 2, 1, 30*time.Minute)
			s.start("bob", 2, 1, 30*time.Minute)
			array := s.wait(Want{}, time.Hour)
			array.User, array.Account, array.QOS, array.Tasks = "alice", "physics", "normal", Ranges{{1, 3, 1}}
			s.limit(c.on, c.name, c.tres, value)
			v := s.fit(want)
			if got := gist(v); value == c.enough && got != "starts" ||
				value < c.enough && (v.Limit == nil || v.Limit.Name != c.name || got[:len(c.gist)] != c.gist || v.HardwareFree != Some(true)) {
				t.Errorf("%s %s=%d: %s", c.name, c.tres, value, got)
			}
		}
	}
	checkLimits(t, nil,
		limitCase{"a minimum", limited("normal", MinTRESPerJob, TRESGPU, 1), Want{}, "never: MinTRESPerJob gres/gpu of qos normal"},
		limitCase{"a minimum that is met", limited("normal", MinTRESPerJob, TRESGPU, 1), Want{GPUs: 1}, "starts"},
		limitCase{"an array's tasks", limited("alice", MaxSubmitJobs, "", 3), Want{Array: "1-4%1"}, "rejected: MaxSubmitJobs of user alice"},
		limitCase{"a node's is the mean", limited("normal", MaxTRESPerNode, TRESGPU, 2), Want{Nodes: 2, GPUs: 2}, "starts"},
	)
}

func TestAJobThatAloneIsOverALimitWaitsForEverOrIsDenied(t *testing.T) {
	const limit = ": MaxTRESPerUser gres/gpu of qos normal"
	checkLimits(t, func(s limitedSite) { s.limit("normal", MaxTRESPerUser, TRESGPU, 2); s.start("alice", 2, 1, time.Hour) },
		limitCase{"accepted", nil, Want{GPUs: 3}, "never" + limit},
		limitCase{"DenyOnLimit", flagged("normal", "DenyOnLimit"), Want{GPUs: 3}, "rejected" + limit},
		limitCase{"on the partition's QOS", func(s limitedSite) { s.Partitions[0].QOS = "part"; flagged("part", "DenyOnLimit")(s) }, Want{GPUs: 3}, "rejected" + limit},
		limitCase{"over only with present use", flagged("normal", "DenyOnLimit"), Want{GPUs: 2}, "waits" + limit},
	)
}

func budget(limit, spent int64) func(limitedSite) {
	return func(s limitedSite) {
		s.limit("physics", GrpTRESMins, TRESGPU, limit)
		s.association("physics").Used[LimitKey{GrpTRESMins, TRESGPU}] = spent
	}
}

const overBudget = ": GrpTRESMins gres/gpu of account physics"

func TestALimitOnWhatAJobDoesNotAskForNeverStopsIt(t *testing.T) {
	checkLimits(t, budget(100, 200),
		limitCase{"no GPU", nil, Want{CPUs: 2}, "starts"},
		limitCase{"a GPU", nil, Want{GPUs: 1}, "never" + overBudget},
	)
}

func TestOnlySafeKeepsAJobWithinWhatIsLeftOfABudget(t *testing.T) {
	hour := Want{GPUs: 1, Time: time.Hour}
	checkLimits(t, budget(1000, 950),
		limitCase{"without safe", nil, hour, "starts"},
		limitCase{"with safe", safely, hour, "never" + overBudget},
		limitCase{"just within", safely, Want{GPUs: 1, Time: 50 * time.Minute}, "starts"},
		limitCase{"running jobs have a claim", func(s limitedSite) { safely(s); s.start("bob", 2, 1, 10*time.Minute) },
			Want{GPUs: 1, Time: 50 * time.Minute}, "never" + overBudget},
		limitCase{"use decays", func(s limitedSite) { safely(s); s.Settings.UsageHalfLife = Some(168 * time.Hour) }, hour, "waits" + overBudget},
		limitCase{"use is reset", func(s limitedSite) { safely(s); s.Settings.UsageReset = "MONTHLY" }, hour, "waits" + overBudget},
		limitCase{"minutes lag", func(s limitedSite) {
			s.Policy.At = surveyTime.Add(-20 * time.Minute)
			s.start("bob", 2, 2, time.Hour).Started = surveyTime.Add(-time.Hour)
		}, hour, doubted(DoubtLimitUse)},
		limitCase{"what is spent was not read", func(s limitedSite) { s.association("physics").Used = nil }, hour, doubted(DoubtLimitUse)},
	)
}

func TestFactorsScaleLimitsAndUse(t *testing.T) {
	doubled := func(s limitedSite) { s.qos("normal").LimitFactor = Some(2.0) }
	checkLimits(t, doubled,
		limitCase{"an account's GrpTRES", limited("physics", GrpTRES, TRESGPU, 2), Want{GPUs: 4}, "starts"},
		limitCase{"MaxTRESPerJob", limited("alice", MaxTRESPerJob, TRESGPU, 2), Want{GPUs: 4}, "starts"},
		limitCase{"the partition's factor comes first", func(s limitedSite) {
			s.Partitions[0].QOS, s.qos("part").LimitFactor = "part", Some(0.5)
			s.limit("physics", GrpTRES, TRESGPU, 2)
		}, Want{GPUs: 2}, "never: GrpTRES gres/gpu of account physics"},
		limitCase{"a factor that was not read", func(s limitedSite) {
			s.qos("normal").Described, s.qos("normal").LimitFactor = false, Optional[float64]{}
			s.limit("physics", GrpTRES, TRESGPU, 2)
		}, Want{GPUs: 4}, doubted(DoubtQOS)},
		limitCase{"not a QOS's", limited("normal", GrpTRES, TRESGPU, 2), Want{GPUs: 4}, "never: GrpTRES gres/gpu of qos normal"},
	)
	checkLimits(t, func(s limitedSite) { safely(s); budget(100, 100)(s); s.qos("normal").UsageFactor = Some(0.0) },
		limitCase{"UsageFactor=0 ignores what is spent", nil, Want{GPUs: 1, Time: time.Hour}, "starts"},
		limitCase{"and not the job's own", nil, Want{GPUs: 2, Time: time.Hour}, "never" + overBudget},
	)
}

func TestOnlyUsageFactorSafeScalesAJobsOwnMinutes(t *testing.T) {
	checkLimits(t, func(s limitedSite) { safely(s); budget(100, 0)(s); s.qos("normal").UsageFactor = Some(2.0) },
		limitCase{"without", nil, Want{GPUs: 1, Time: time.Hour}, "starts"},
		limitCase{"with", flagged("normal", "UsageFactorSafe"), Want{GPUs: 1, Time: time.Hour}, "never" + overBudget},
	)
}

func TestSbatchRejectsByWhatWasTyped(t *testing.T) {
	checkLimits(t, flagged("normal", "DenyOnLimit"),
		limitCase{"whole cores", limited("normal", MaxTRESPerJob, TRESCPU, 3), Want{CPUs: 3}, "never: MaxTRESPerJob cpu of qos normal"},
		limitCase{"a whole node's GPUs", limited("normal", MaxTRESPerJob, TRESGPU, 2), Want{GPUs: 1, Exclusive: true}, "never: MaxTRESPerJob gres/gpu of qos normal"},
		limitCase{"a budget, even without safe", budget(100, 0), Want{GPUs: 2, Time: time.Hour}, "rejected" + overBudget},
		limitCase{"what no node has", limited("normal", MaxTRESPerJob, TRESGPU, 2), Want{GPUs: 9}, "rejected: MaxTRESPerJob gres/gpu of qos normal"},
		limitCase{"where the partition bars it too", func(s limitedSite) { s.Partitions[0].DenyQOS = []string{"normal"} }, Want{Partition: "main"}, barred(BarPartitionQOS)},
	)
}

func TestLimitsAreTestedOnWhatWouldBeAllocated(t *testing.T) {
	singleThreaded := func(s limitedSite) {
		s.limit("normal", MaxTRESPerJob, TRESCPU, 3)
		s.Nodes[1].CoresPerSocket, s.Nodes[1].ThreadsPerCore = 8, 1
	}
	oneNode := func(s limitedSite) {
		s.limit("normal", MaxTRESPerUser, TRESNode, 1)
		s.start("alice", 2, 0, time.Hour)
		s.start("alice", 2, 0, time.Hour)
	}
	checkLimits(t, nil,
		limitCase{"whole cores", limited("normal", MaxTRESPerJob, TRESCPU, 3), Want{CPUs: 3}, "never: MaxTRESPerJob cpu of qos normal"},
		limitCase{"nodes that differ", singleThreaded, Want{CPUs: 3}, doubted(DoubtPlacement)},
		limitCase{"only one of them has room", func(s limitedSite) { singleThreaded(s); s.start("bob", 16, 0, time.Hour) }, Want{CPUs: 3}, "starts"},
		limitCase{"default memory", limited("normal", MaxTRESPerJob, TRESMemory, 3999), Want{CPUs: 4}, "never: MaxTRESPerJob mem of qos normal"},
		limitCase{"--mem=0", limited("normal", MaxTRESPerJob, TRESMemory, 63999), Want{AllMemory: true}, "never: MaxTRESPerJob mem of qos normal"},
		limitCase{"a node counts once", oneNode, Want{RequiredNodes: []string{"n1"}}, "starts"},
		limitCase{"a further node", oneNode, Want{CPUs: 14}, "waits: MaxTRESPerUser node of qos normal"},
		limitCase{"spread tasks", limited("normal", MaxTRESPerJob, TRESCPU, 19), Want{Tasks: 20}, "never: MaxTRESPerJob cpu of qos normal"},
		limitCase{"tasks are kept to the nodes allowed", limited("normal", MaxTRESPerJob, TRESNode, 1), Want{Tasks: 4}, "starts"},
		limitCase{"spread GPUs", limited("normal", MaxTRESPerJob, TRESGPU, 6), Want{TotalGPUs: 6}, "starts"},
	)
}

func TestAnExclusiveJobCountsAllItsNodesCPUsAndGPUs(t *testing.T) {
	checkLimits(t, nil,
		limitCase{"CPUs", limited("normal", MaxTRESPerUser, TRESCPU, 15), Want{Exclusive: true}, "never: MaxTRESPerUser cpu of qos normal"},
		limitCase{"GPUs", limited("normal", MaxTRESPerUser, TRESGPU, 3), Want{Exclusive: true, GPUs: 1}, "never: MaxTRESPerUser gres/gpu of qos normal"},
		limitCase{"GPUs not asked for", limited("normal", MaxTRESPerUser, TRESGPU, 3), Want{Exclusive: true}, "never: MaxTRESPerUser gres/gpu of qos normal"},
	)
}

func TestAnUntypedRequestPassesATypedLimitAndThenCountsTowardsIt(t *testing.T) {
	typed := limited("normal", MaxTRESPerUser, "gres/gpu:a100", 2)
	checkLimits(t, typed,
		limitCase{"typed", nil, Want{GPUs: 3, GPUType: "a100"}, "never: MaxTRESPerUser gres/gpu:a100 of qos normal"},
		limitCase{"untyped", nil, Want{GPUs: 3}, "starts"},
		limitCase{"typed counts as any too", limited("normal", GrpTRES, TRESGPU, 1), Want{GPUs: 2, GPUType: "a100"}, "never: GrpTRES gres/gpu of qos normal"},
		limitCase{"once it runs", func(s limitedSite) { s.start("alice", 2, 3, time.Hour).Size.GPUs[0].Type = "" },
			Want{GPUs: 1, GPUType: "a100"}, "waits: MaxTRESPerUser gres/gpu:a100 of qos normal"},
		limitCase{"shards are no GPUs", func(s limitedSite) {
			s.limit("normal", GrpTRES, TRESGPU, 1)
			s.start("alice", 2, 0, time.Hour).Shares[0].GRES = []HeldGRES{{Name: "shard", Count: Some[int64](3)}}
		}, Want{GPUs: 1}, "starts"},
	)
	s := newLimitedSite()
	typed(s)
	s.start("alice", 2, 2, time.Hour)
	s.Nodes[1].GPUs[0].Type = "t4"
	for _, gpus := range []int{1, 3} {
		if v := s.fit(Want{GPUs: gpus, GPUType: "a100"}); v.Nearest != nil {
			t.Errorf("for %d, dropping the type was offered: %+v", gpus, v.Nearest)
		}
	}
}

func TestBillingWeighsEachTRES(t *testing.T) {
	weights := map[TRES]float64{TRESCPU: 1, TRESMemory: 0.25 / 1024, TRESGPU: 2.5}
	for _, c := range []struct {
		weights map[TRES]float64
		flags   []string
		billing int64
	}{{nil, nil, 4}, {weights, nil, 13}, {weights, []string{"MAX_TRES"}, 7}} {
		s := newLimitedSite()
		s.Partitions[0].BillingWeights, s.Settings.PriorityFlags = c.weights, c.flags
		s.limit("normal", MaxTRESPerJob, TRESBilling, 1)
		if b := s.fit(Want{CPUs: 4, GPUs: 3, Memory: Memory{PerNode: 8192}}).Limit; b == nil || b.Asked != c.billing {
			t.Errorf("%v %v: got %+v, want %d", c.weights, c.flags, b, c.billing)
		}
	}
}
