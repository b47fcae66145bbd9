package slurmstate

import (
	"fmt"
	"testing"
	"time"
)

func holderNames(v Verdict) string {
	var names []string
	for _, h := range v.Holders {
		names = append(names, fmt.Sprintf("%s@%s", h.Job.ID, h.Node))
	}
	return fmt.Sprint(names)
}

func TestAJobThatSpreadsUnevenlyWaitsOnlyForTheFirstNode(t *testing.T) {
	s := newTestSite()
	s.addNode("n2")
	s.addNode("n3")
	s.run(0, 16, 1000, 0, 4*time.Hour)
	s.run(1, 16, 1000, 0, 2*time.Hour)
	s.run(2, 12, 1000, 0, 3*time.Hour)
	for _, c := range []struct {
		asks    Want
		holders string
		freed   time.Duration
	}{
		{Want{Tasks: 20}, "[2@n2]", 2 * time.Hour},
		{Want{Tasks: 20, Nodes: 2}, "[2@n2]", 2 * time.Hour},
		{Want{Nodes: 2, TasksPerNode: 10}, "[2@n2 3@n3]", 3 * time.Hour},
	} {
		v := s.snapshot().FitJob(s.wait(c.asks, time.Hour), surveyTime)
		if v.Fits != Some(false) || holderNames(v) != c.holders || v.FreedBy.Sub(surveyTime) != c.freed {
			t.Errorf("%+v: %s by %s", c.asks, holderNames(v), v.FreedBy)
		}
	}
}

func TestHoldersAreOnlyThoseWhoHoldWhatIsLacking(t *testing.T) {
	s := newTestSite()
	s.run(0, 2, 1000, 0, time.Hour)
	s.run(0, 2, 1000, 2, 2*time.Hour)
	s.run(0, 2, 1000, 2, 3*time.Hour).TimeLimit = Some(Unlimited)
	if v := s.snapshot().FitJob(s.wait(Want{GPUs: 2}, time.Hour), surveyTime); holderNames(v) != "[2@n1]" || v.Holders[0].Lack != LacksGPUs {
		t.Errorf("for 2 GPUs: %+v", v)
	}
	if v := s.snapshot().FitJob(s.wait(Want{GPUs: 4}, time.Hour), surveyTime); holderNames(v) != "[2@n1 3@n1]" || !v.FreedBy.IsZero() {
		t.Errorf("for 4 GPUs: %+v", v)
	}
}

func TestAWaitingJobMeetsReservationsAndOnlyThePlansAheadOfIt(t *testing.T) {
	plan := func(j *Job) { j.PlannedNodes, j.Started = "n1", surveyTime.Add(time.Hour) }
	for name, c := range map[string]struct {
		change func(s *testSite, earlier, job, later *Job)
		fits   Optional[bool]
	}{
		"its own plan":       {func(_ *testSite, _, job, _ *Job) { plan(job) }, Some(true)},
		"a later job's":      {func(_ *testSite, _, _, later *Job) { plan(later) }, Some(true)},
		"an earlier job's":   {func(_ *testSite, earlier, _, _ *Job) { plan(earlier) }, Some(false)},
		"a reservation":      {func(s *testSite, _, _, _ *Job) { s.reserve(time.Hour) }, Some(false)},
		"one after its end":  {func(s *testSite, _, _, _ *Job) { s.reserve(7 * time.Hour) }, Some(true)},
		"in a reservation":   {func(_ *testSite, _, job, _ *Job) { job.Reservation = "r" }, Optional[bool]{}},
		"a license":          {func(_ *testSite, _, job, _ *Job) { job.Licenses = "matlab:1" }, Optional[bool]{}},
		"either feature":     {func(_ *testSite, _, job, _ *Job) { job.Features = "a|b" }, Optional[bool]{}},
		"an unread request":  {func(_ *testSite, _, job, _ *Job) { job.Asks = nil }, Optional[bool]{}},
		"a type is not part": {func(s *testSite, _, job, _ *Job) { s.Nodes[0].GPUs[0].Type, job.Asks.GPUType = "a100_80gb", "a100" }, Some(false)},
		"--mem=0": {func(s *testSite, _, job, _ *Job) {
			s.Nodes[0].AllocatedMemory.Value, job.Asks.Memory = 1000, Memory{}
		}, Some(false)},
		"a second partition": {func(s *testSite, _, job, _ *Job) {
			s.addPartition(Partition{Name: "short", MaxTime: Some(time.Hour)})
			job.Partition = "short,main"
		}, Some(true)},
		"one that bars it": {func(s *testSite, _, job, _ *Job) {
			s.addPartition(Partition{Name: "short", MaxTime: Some(time.Hour)})
			s.Partitions[0].DenyAccounts, job.Account, job.Partition = []string{"physics"}, "physics", "short,main"
		}, Some(false)},
	} {
		s := newTestSite()
		for range 3 {
			s.wait(Want{CPUs: 8}, 6*time.Hour)
		}
		c.change(s, &s.jobs[0], &s.jobs[1], &s.jobs[2])
		v := s.snapshot().FitJob(&s.jobs[1], surveyTime)
		if v.Fits != c.fits || len(v.Holders) > 0 || (len(v.Reservations) > 0) != (name == "a reservation") {
			t.Errorf("%s: %+v", name, v)
		}
	}
}
