package slurmstate

import (
	"slices"
	"testing"
	"time"
)

func TestTheAccountIsTheNamedOrTheDefaultAndAPartitionsAssociationComesFirst(t *testing.T) {
	checkLimits(t, limited("alice", MaxTRESPerJob, TRESCPU, 2),
		limitCase{"the default", nil, Want{CPUs: 4}, "never: MaxTRESPerJob cpu of user alice"},
		limitCase{"a named one, in any case", nil, Want{CPUs: 4, Account: "Biology"}, "starts"},
		limitCase{"another's", nil, Want{Account: "science"}, barred(BarAccount)},
		limitCase{"the partition's has its own limits", func(s limitedSite) {
			s.Policy.Associations = append(s.Policy.Associations, Association{Account: "physics", User: "alice", Partition: "main", QOS: []string{"normal"}})
		}, Want{CPUs: 4}, "starts"},
		limitCase{"only one for another partition", func(s limitedSite) { s.association("alice").Partition = "other" },
			Want{Partition: "main"}, barred(BarPartitionAccount)},
	)
}

func TestTheQOSIsTheNamedTheDefaultTheOnlyOneOrNormal(t *testing.T) {
	const inShort = "never: MaxTRESPerJob cpu of qos short"
	checkLimits(t, limited("short", MaxTRESPerJob, TRESCPU, 2),
		limitCase{"normal", nil, Want{CPUs: 4}, "starts"},
		limitCase{"named, in any case", nil, Want{CPUs: 4, QOS: "SHORT"}, inShort},
		limitCase{"the default", func(s limitedSite) { s.association("alice").DefaultQOS = "short" }, Want{CPUs: 4}, inShort},
		limitCase{"the only one", func(s limitedSite) { s.association("alice").QOS = []string{"short"} }, Want{CPUs: 4}, inShort},
		limitCase{"outside the list", nil, Want{QOS: "secret"}, barred(BarQOS)},
		limitCase{"normal is outside the list", func(s limitedSite) { s.association("alice").QOS = []string{"short", "secret"} },
			Want{Partition: "main"}, barred(BarQOS)},
	)
}

func TestAccountingStorageEnforceDecides(t *testing.T) {
	checkLimits(t, limited("physics", GrpTRES, TRESCPU, 2),
		limitCase{"limits", nil, Want{CPUs: 4}, "never: GrpTRES cpu of account physics"},
		limitCase{"no limits", enforcing("associations", "qos"), Want{CPUs: 4}, "starts"},
		limitCase{"no such QOS", nil, Want{QOS: "nope"}, barred(BarQOS)},
		limitCase{"no qos", enforcing("associations", "limits"), Want{QOS: "secret"}, "starts"},
		limitCase{"nothing", enforcing(), Want{CPUs: 4, Account: "any", QOS: "any"}, "starts"},
	)
}

func TestAPartitionTakesOnlyItsAccountsAndQOS(t *testing.T) {
	partition := func(change func(*Partition)) func(limitedSite) {
		return func(s limitedSite) { change(&s.Partitions[0]) }
	}
	inMain, ofScience := Want{Partition: "main"}, partition(func(p *Partition) { p.AllowAccounts = []string{"science"} })
	checkLimits(t, nil,
		limitCase{"a sub-account", ofScience, Want{}, "starts"},
		limitCase{"a sub-account before 23.02", func(s limitedSite) { ofScience(s); s.Settings.Version = "22.05.8" }, Want{}, barred(BarPartitionAccount)},
		limitCase{"another account", ofScience, Want{Account: "biology"}, barred(BarPartitionAccount)},
		limitCase{"a denied account", partition(func(p *Partition) { p.DenyAccounts = []string{"physics"} }), inMain, barred(BarPartitionAccount)},
		limitCase{"another QOS", partition(func(p *Partition) { p.AllowQOS = []string{"short"} }), inMain, barred(BarPartitionQOS)},
		limitCase{"a denied QOS", partition(func(p *Partition) { p.DenyQOS = []string{"normal"} }), inMain, barred(BarPartitionQOS)},
		limitCase{"a group that no job shows", partition(func(p *Partition) { p.AllowGroups = []string{"hpc"} }), Want{}, lacking(LacksPartition)},
		limitCase{"a group that a job shows", func(s limitedSite) {
			s.Partitions[0].AllowGroups = []string{"hpc"}
			job := s.wait(Want{}, time.Hour)
			job.User, job.Group = "alice", "hpc"
		}, Want{}, "starts"},
	)
}

func TestOptionsNameTheAccountAndQOSThatAPartitionNeeds(t *testing.T) {
	s := newLimitedSite()
	if got := s.fit(Want{}).SbatchArgs; !slices.Equal(got, []string{"--partition=main"}) {
		t.Errorf("with the defaults: %v", got)
	}
	s.Partitions[0].AllowAccounts, s.Partitions[0].AllowQOS = []string{"biology"}, []string{"short"}
	if got := s.fit(Want{}).SbatchArgs; !slices.Equal(got, []string{"--partition=main", "--account=biology", "--qos=short"}) {
		t.Errorf("got %v", got)
	}
	snapshot := s.snapshot()
	for login, want := range map[string]Optional[bool]{"alice": Some(true), "bob": Some(false), "dave": Some(false), "": {}} {
		if got := snapshot.Standing(login).MayUse("main"); got.Known != want.Known || got.Value != want.Value {
			t.Errorf("%q may use it: %v", login, got)
		}
	}
}

func TestTheFirstLimitThatIsSetWinsEvenIfLooser(t *testing.T) {
	build := func(s limitedSite) {
		s.limit("alice", MaxTRESPerJob, TRESCPU, 2)
		s.limit("normal", MaxTRESPerJob, TRESCPU, 4)
	}
	looser := limited("part", MaxTRESPerJob, TRESCPU, 8)
	checkLimits(t, build,
		limitCase{"the QOS before the association", nil, Want{CPUs: 4}, "starts"},
		limitCase{"the partition's before the job's", looser, Want{CPUs: 8}, "starts"},
		limitCase{"OverPartQOS", func(s limitedSite) { looser(s); flagged("normal", "OverPartQOS")(s) }, Want{CPUs: 8}, "never: MaxTRESPerJob cpu of qos normal"},
		limitCase{"each TRES by itself", limited("part", MaxTRESPerJob, TRESGPU, 8), Want{CPUs: 8}, "never: MaxTRESPerJob cpu of qos normal"},
		limitCase{"unread flags that matter", func(s limitedSite) { looser(s); s.qos("normal").Described = false }, Want{CPUs: 8}, doubted(DoubtQOS)},
		limitCase{"unread flags that do not", func(s limitedSite) { looser(s); s.qos("normal").Described = false }, Want{CPUs: 4}, "starts"},
	)
}

func TestOtherKindsOfLimitStillApply(t *testing.T) {
	checkLimits(t, limited("physics", GrpTRES, TRESCPU, 2),
		limitCase{"MaxTRESPerUser hides no GrpTRES", limited("normal", MaxTRESPerUser, TRESCPU, 8), Want{CPUs: 4}, "never: GrpTRES cpu of account physics"},
		limitCase{"GrpTRES does", limited("normal", GrpTRES, TRESCPU, 8), Want{CPUs: 4}, "starts"},
	)
	checkLimits(t, func(s limitedSite) { s.limit("alice", MaxJobs, "", 1); s.start("alice", 2, 0, time.Hour) },
		limitCase{"MaxJobs", nil, Want{}, "waits: MaxJobs of user alice"},
		limitCase{"MaxJobsPerUser hides it", limited("normal", MaxJobsPerUser, "", 2), Want{}, "starts"},
		limitCase{"MaxJobsPerAccount hides it", limited("normal", MaxJobsPerAccount, "", 2), Want{}, "starts"},
	)
}

func TestAJobCountsTowardsBothQOS(t *testing.T) {
	checkLimits(t, func(s limitedSite) { s.start("alice", 2, 2, time.Hour).QOS = "short" },
		limitCase{"the partition's", limited("part", MaxTRESPerUser, TRESGPU, 2), Want{GPUs: 1}, "waits: MaxTRESPerUser gres/gpu of qos part"},
		limitCase{"its own", limited("short", MaxTRESPerUser, TRESGPU, 2), Want{GPUs: 1, QOS: "short"}, "waits: MaxTRESPerUser gres/gpu of qos short"},
		limitCase{"no third", limited("normal", MaxTRESPerUser, TRESGPU, 2), Want{GPUs: 1}, "starts"},
		limitCase{"that of a hidden partition", func(s limitedSite) {
			s.limit("part", MaxTRESPerUser, TRESGPU, 2)
			s.addPartition(Partition{Name: "back", Hidden: true, QOS: "part"})
			s.jobs[0].Partition = "back"
		}, Want{GPUs: 1}, "waits: MaxTRESPerUser gres/gpu of qos part"},
	)
}

func TestGrpLimitsBindAtEveryLevelAndMaxLimitsEachUser(t *testing.T) {
	inherited := func(s limitedSite) {
		for _, on := range []string{"physics", "alice", "bob"} {
			s.limit(on, MaxJobs, "", 1)
		}
	}
	checkLimits(t, func(s limitedSite) { s.start("bob", 2, 2, time.Hour) },
		limitCase{"two levels up", limited("science", GrpTRES, TRESGPU, 3), Want{GPUs: 2}, "waits: GrpTRES gres/gpu of account science"},
		limitCase{"root", limited("root", GrpJobs, "", 1), Want{Account: "biology"}, "waits: GrpJobs of account root"},
		limitCase{"her own row", limited("alice", GrpTRES, TRESGPU, 3), Want{GPUs: 2}, "starts"},
		limitCase{"one job for each", inherited, Want{}, "starts"},
		limitCase{"named where it is set", func(s limitedSite) { inherited(s); s.start("alice", 2, 0, time.Hour) }, Want{}, "waits: MaxJobs of account physics"},
	)
}

func TestTheFirstLimitThatFailsIsNamed(t *testing.T) {
	want := Want{GPUs: 2, Time: 2 * time.Hour}
	checkLimits(t, func(s limitedSite) { s.limit("physics", GrpTRES, TRESGPU, 2); s.start("alice", 2, 1, time.Hour) },
		limitCase{"the QOS before the account", limited("normal", MaxTRESPerUser, TRESGPU, 2), want, "waits: MaxTRESPerUser gres/gpu of qos normal"},
		limitCase{"jobs before TRES", limited("alice", MaxJobs, "", 1), want, "waits: MaxJobs of user alice"},
		limitCase{"time before TRES", limited("alice", MaxWall, "", 60), want, "never: MaxWall of user alice"},
		limitCase{"too many nodes before other TRES", limited("root", GrpTRES, TRESNode, 1), Want{GPUs: 2, Nodes: 2}, "never: GrpTRES node of account root"},
		limitCase{"even more than there are", limited("root", GrpTRES, TRESNode, 1), Want{Nodes: 3}, "never: GrpTRES node of account root"},
		limitCase{"a rejection before all", func(s limitedSite) { s.limit("normal", GrpJobs, "", 1); s.limit("alice", MaxSubmitJobs, "", 1) },
			want, "rejected: MaxSubmitJobs of user alice"},
	)
}

func TestTheTimeIsDefaultTimeThenMaxWallThenMaxTime(t *testing.T) {
	checkLimits(t, nil,
		limitCase{"DefaultTime over MaxWall", func(s limitedSite) {
			s.Partitions[0].DefaultTime = Some(2 * time.Hour)
			s.limit("normal", MaxWall, "", 60)
		},
			Want{}, "never: MaxWall of qos normal"},
		limitCase{"MaxWall", limited("normal", MaxWall, "", 60), Want{}, "starts"},
		limitCase{"MaxWall over MaxTime", limited("normal", MaxWall, "", 5000), Want{}, lacking(OverMaxTime)},
		limitCase{"under DenyOnLimit, what minutes allow", func(s limitedSite) {
			flagged("normal", "DenyOnLimit")(s)
			s.limit("alice", MaxTRESMinsPerJob, TRESGPU, 392)
		},
			Want{GPUs: 3}, "starts"},
		limitCase{"GrpWall", func(s limitedSite) { s.limit("normal", GrpWall, "", 5000) }, Want{}, lacking(OverMaxTime)},
		limitCase{"MaxTime runs into a reservation", func(s limitedSite) { s.reserve(47 * time.Hour) }, Want{Nodes: 2}, lacking(LacksTime)},
	)
}

func TestAJobThatOnlyMaxTimeLimitsCountsAsEndless(t *testing.T) {
	const held = "never: GrpTRESRunMins cpu of account physics"
	limit := limited("physics", GrpTRESRunMins, TRESCPU, 10_000_000)
	checkLimits(t, limit,
		limitCase{"no time", nil, Want{}, held},
		limitCase{"MaxTime spelt out", nil, Want{Time: 48 * time.Hour}, "starts"},
		limitCase{"DefaultTime", func(s limitedSite) { s.Partitions[0].DefaultTime = Some(48 * time.Hour) }, Want{}, "starts"},
		limitCase{"unlimited", func(s limitedSite) { s.Partitions[0].MaxTime = Some(Unlimited) }, Want{Time: Unlimited}, held},
	)
	s := newLimitedSite()
	limit(s)
	if v := s.fit(Want{}); !v.Limit.Endless || v.Nearest == nil || v.Nearest.Time != 48*time.Hour {
		t.Errorf("got %+v, and instead %+v", v.Limit, v.Nearest)
	}
}

func TestMaxTimeBindsBesideMaxWallWithoutPartitionTimeLimit(t *testing.T) {
	checkLimits(t, limited("normal", MaxWall, "", 6000),
		limitCase{"without", nil, Want{Time: 72 * time.Hour}, lacking(OverMaxTime)},
		limitCase{"with", flagged("normal", "PartitionTimeLimit"), Want{Time: 72 * time.Hour}, "starts"},
	)
}

func TestAJobSubmitPluginLeavesAYesInDoubt(t *testing.T) {
	checkLimits(t, func(s limitedSite) { s.Settings.FiltersJobs = true },
		limitCase{"a yes", nil, Want{}, doubted(DoubtSubmitFilter)},
		limitCase{"no room", nil, Want{GPUs: 5}, lacking(LacksGPUs)},
		limitCase{"no limits", enforcing(), Want{}, "starts"},
	)
}
