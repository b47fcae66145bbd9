package slurmstate

import (
	"strings"
	"testing"
	"time"
)

func forceSharing(s *testSite, jobsPerCore int) {
	s.Partitions[0].ForcesSharing, s.Partitions[0].JobsPerCore = true, jobsPerCore
}

// share starts a job on CPUs of n1 that others hold already.
func (s *testSite) share(first, last int32) {
	held := s.Nodes[0].AllocatedCPUs
	s.run(0, int(last-first+1), 1000, 0, time.Hour).Shares[0].CPUIDs = Ranges{{first, last, 1}}
	s.Nodes[0].AllocatedCPUs = held
}

func (s *testSite) reserveGPUs(in time.Duration, count int) {
	s.reserve(in, 0).GRES = map[string]int{"gpu": count}
}

func TestWhatCannotBeJudgedIsADoubt(t *testing.T) {
	unknownAccess := func(user, partition, reservation string) func(*testSite) {
		return func(s *testSite) {
			s.Partitions[0].AccessUnknown = true
			job := s.run(0, 2, 1, 0, time.Hour)
			job.User, job.Partition, job.Reservation = user, partition, reservation
		}
	}
	tree := func(s *testSite) { s.addNode("n2"); s.Settings.SetTopology("topology/tree") }
	inactive := func(s *testSite) { s.Nodes[0].Features, s.Nodes[0].InactiveFeatures = []string{"x"}, []string{"x"} }
	unlisted := func(s *testSite) { s.jobs = nil }
	both := func(builds ...func(*testSite)) func(*testSite) {
		return func(s *testSite) {
			for _, build := range builds {
				build(s)
			}
		}
	}
	keptCores := func(s *testSite) {
		s.Nodes[0].GPUCores, s.Nodes[0].CoresPerGPU = Ranges{{0, 3, 1}}, 1
		s.run(0, 2, 1, 1, time.Hour)
	}
	full := func(s *testSite) { forceSharing(s, 2); s.run(0, 16, 1000, 0, time.Hour) }
	mightShare := func(version string) func(*testSite) {
		return func(s *testSite) {
			s.addPartition(Partition{Name: "yes", JobsPerCore: 2})
			s.Settings.Version, s.run(0, 2, 1, 0, time.Hour).Partition = version, "yes"
		}
	}
	yes, no, open := Some(true), Some(false), Optional[bool]{}
	for _, c := range []struct {
		name   string
		build  func(*testSite)
		want   Want
		room   Optional[bool]
		doubts Doubts
	}{
		{"a plain cluster", nil, Want{}, yes, 0},
		{"access, with only root's job", unknownAccess("root", "main", ""), Want{}, yes, DoubtAccess},
		{"access, with a job in a reservation", unknownAccess("bob", "main", "r"), Want{}, yes, DoubtAccess},
		{"access, with a job that lists several", unknownAccess("bob", "main,other", ""), Want{}, yes, DoubtAccess},
		{"access, shown by a job", unknownAccess("bob", "main", ""), Want{}, yes, 0},
		{"access, where the request names it", unknownAccess("root", "main", ""), Want{Partition: "main"}, yes, 0},
		{"access, where the config names it", both(unknownAccess("root", "main", ""), func(s *testSite) { s.Site.OpenPartitions = []string{"main"} }), Want{}, yes, 0},
		{"a sure partition wins", both(unknownAccess("root", "main", ""), func(s *testSite) { s.addPartition(Partition{Name: "other"}) }), Want{}, yes, 0},
		{"access, and no room", unknownAccess("root", "main", ""), Want{CPUs: 16}, no, 0},
		{"AllocNodes", func(s *testSite) { s.Partitions[0].SubmitHosts = "login" }, Want{Partition: "main"}, yes, DoubtSubmitHost},
		{"hidden reservations", func(s *testSite) { s.ReservationsHidden = true }, Want{}, yes, DoubtReservations},
		{"hidden reservations, and no room", func(s *testSite) { s.ReservationsHidden = true }, Want{GPUs: 5}, no, 0},
		{"an unreadable reservation", func(s *testSite) { s.Skipped = []Skip{{Kind: SkippedReservation}} }, Want{}, yes, DoubtReservations},
		{"hidden partitions", func(s *testSite) { s.Partitions, s.HasPartitions = nil, false }, Want{}, yes, DoubtLimits},
		{"topology, on one node", tree, Want{Tasks: 16}, yes, 0},
		{"topology, on two", tree, Want{Tasks: 17}, yes, DoubtTopology},
		{"a flat topology", func(s *testSite) { s.addNode("n2"); s.Settings.SetTopology("topology/flat") }, Want{Nodes: 2}, yes, 0},
		{"bound GPUs", func(s *testSite) { s.Settings.SelectParameters = []string{"ENFORCE_BINDING_GRES"} }, Want{GPUs: 1}, yes, DoubtBinding},
		{"no backfill, and no queue", func(s *testSite) { s.Settings.Scheduler = "sched/builtin" }, Want{}, yes, 0},
		{"no backfill", func(s *testSite) { s.Settings.Scheduler = "sched/builtin"; s.wait(Want{}, time.Hour) }, Want{}, yes, DoubtQueue},
		{"an MCS label", func(s *testSite) { s.Nodes[0].Labelled = true }, Want{}, open, DoubtLabel},
		{"a sure node wins", func(s *testSite) { s.Nodes[0].Labelled = true; s.addNode("n2") }, Want{}, yes, 0},
		{"an MCS label, and no room", func(s *testSite) { s.Nodes[0].Labelled = true; s.run(0, 2, 1, 0, time.Hour) }, Want{CPUs: 16}, no, 0},
		{"a feature that nothing activates", inactive, Want{Features: []string{"x"}}, no, 0},
		{"a feature after a reboot", both(inactive, func(s *testSite) { s.Settings.ChangesFeatures = true }), Want{Features: []string{"x"}}, open, DoubtInactiveFeature},
		{"kept cores, by the job's CPU ids", keptCores, Want{CPUs: 8}, yes, 0},
		{"kept cores, without them", both(keptCores, unlisted), Want{CPUs: 8}, open, DoubtGPUCores},
		{"kept cores, wherever the job is", both(keptCores, unlisted), Want{CPUs: 6}, yes, 0},
		{"shared cores, without the jobs", both(full, unlisted), Want{}, open, DoubtSharedCores},
		{"shared cores, all taken twice", both(full, func(s *testSite) { s.share(0, 15) }), Want{}, no, 0},
		{"shared cores, with gang scheduling", both(full, func(s *testSite) { s.Settings.PreemptMode = "GANG" }), Want{}, open, DoubtSharedCores},
		{"shared cores, on several nodes", both(full, func(s *testSite) { s.addNode("n2") }), Want{Nodes: 2}, open, DoubtSharedCores},
		{"shared cores, for an exclusive job", full, Want{Exclusive: true}, open, DoubtSharedCores},
		{"tasks by the socket", func(s *testSite) { s.Partitions[0].SelectParameters = []string{"CR_SOCKET"} }, Want{Tasks: 3}, yes, DoubtSockets},
		{"a job that might have shared, on 22.05", mightShare("22.05.8"), Want{Partition: "main"}, open, DoubtSharedCores},
		{"a job that might have shared, on 24.11", mightShare("24.11.5"), Want{Partition: "main"}, yes, 0},
		{"a socket that the partition uses", func(s *testSite) { s.Partitions[0].MaxCPUsPerSocket = 4; s.run(0, 2, 1, 0, time.Hour) }, Want{CPUs: 8}, open, DoubtSockets},
		{"GPUs reserved ahead", func(s *testSite) { s.reserveGPUs(time.Hour, 3) }, Want{GPUs: 2}, no, 0},
		{"GPUs reserved after the job", func(s *testSite) { s.reserveGPUs(time.Hour, 3) }, Want{GPUs: 2, Time: time.Minute}, yes, 0},
		{"reserved GPUs of either type", func(s *testSite) {
			s.Nodes[0].GPUs = append(s.Nodes[0].GPUs, NodeGPUs{Type: "t4", Total: 2, Used: Some(0)})
			s.reserveGPUs(0, 1)
		}, Want{GPUs: 2, GPUType: "t4"}, open, DoubtReservedGPUs},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := builtSite(c.build)
			if room, doubts := s.HasRoom(c.want, surveyTime); room != c.room || doubts != c.doubts {
				t.Errorf("room is %v with doubts %b, want %v with %b", room, doubts, c.room, c.doubts)
			}
			fits := c.room
			if c.doubts != 0 {
				fits = open
			}
			if v := s.Fit(c.want, surveyTime); v.Fits != fits || v.Doubts != c.doubts || s.Fits(c.want, surveyTime) != fits {
				t.Errorf("got %+v, want %v", v, fits)
			}
		})
	}
}

func TestAPlanForAHiddenJobIsADoubtOnItsNodeAlone(t *testing.T) {
	s := newTestSite()
	s.Nodes[0].State = append(s.Nodes[0].State, NodePlanned)
	s.addNode("n2")
	private := s.snapshot().WithQueue(NewQueue(QueueContents{Coverage: OwnJobs}))
	for nodes, want := range map[int]Doubts{1: 0, 2: DoubtHiddenPlan} {
		if v := private.Fit(Want{Nodes: nodes}, surveyTime); v.Doubts != want {
			t.Errorf("%d nodes: %+v", nodes, v)
		}
	}
}

// These are the flags of scontrol(1). They say who gets in and how Slurm moves a reservation, and it prints where and
// when that is now. FLEX, REPLACE, TIME_FLOAT, ANY_NODES and DAILY were tried.
func TestNoFlagOpensAReservationToOthers(t *testing.T) {
	for flag := range strings.FieldsSeq(`ALL_NODES ANY_NODES DAILY FLEX FORCE_START HOURLY IGNORE_JOBS LICENSE_ONLY MAGNETIC MAINT
		NO_HOLD_JOBS_AFTER_END OVERLAP PART_NODES PURGE_COMP=00:05:00 REPLACE REPLACE_DOWN SPEC_NODES STATIC TIME_FLOAT
		USER_DELETE WEEKDAY WEEKEND WEEKLY`) {
		s := builtSite(func(s *testSite) { s.reserve(30 * time.Minute).Flags = []string{flag} })
		if s.Fits(Want{Time: time.Hour}, surveyTime) != Some(false) || s.Fits(Want{Time: 10 * time.Minute}, surveyTime) != Some(true) {
			t.Errorf("%s changes the verdict", flag)
		}
	}
}

func TestSharedCoresComeFreeOnlyWhenSure(t *testing.T) {
	s := builtSite(func(s *testSite) {
		forceSharing(s, 2)
		s.run(0, 16, 1000, 0, 3*time.Hour)
		s.share(0, 15)
	})
	if v := s.Fit(Want{Exclusive: true}, surveyTime); !v.FreedBy.Equal(surveyTime.Add(3 * time.Hour)) {
		t.Errorf("the node is idle when its last job ends, and not at %s", v.FreedBy)
	}
}
