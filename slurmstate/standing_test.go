package slurmstate

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestUnknownLimitsLeaveOnlyTheHardwareKnown(t *testing.T) {
	for _, c := range []struct {
		name, login string
		build       func(limitedSite)
		state       LimitsState
		gist        string
	}{
		{"not enforced", "", enforcing(), LimitsNotEnforced, "starts"},
		{"no login", "", func(limitedSite) {}, LimitsNeedLogin, doubted(DoubtAskerLimits)},
		{"not read", "alice", func(s limitedSite) { s.Policy = nil }, LimitsNotRead, doubted(DoubtAskerLimits)},
		{"perhaps hidden", "dave", func(s limitedSite) { s.Policy.Partial = true }, LimitsHidden, doubted(DoubtAskerLimits)},
		{"no account", "dave", func(limitedSite) {}, NoAccount, barred(BarNoAccount)},
		{"a login with capitals", "Alice", func(limitedSite) {}, LimitsKnown, "starts"},
		{"old limits stay in use", "alice", func(s limitedSite) { s.Policy.Failure = errors.New("down") }, LimitsKnown, "starts"},
		{"her accounts' rows are hidden", "alice", func(s limitedSite) { s.Policy.Associations = s.Policy.Associations[4:] }, LimitsKnown, doubted(DoubtAskerLimits)},
		{"accounts in a circle", "alice", func(s limitedSite) { s.association("science").ParentAccount = "physics" }, LimitsKnown, doubted(DoubtAskerLimits)},
	} {
		s := newLimitedSite()
		c.build(s)
		snapshot := s.snapshot()
		standing := snapshot.Standing(c.login)
		v := snapshot.FitFor(standing, Want{GPUs: 1}, surveyTime)
		if standing.State != c.state || gist(v) != c.gist || v.HardwareFree != Some(true) {
			t.Errorf("%s: state %d, %s, hardware %v", c.name, standing.State, gist(v), v.HardwareFree)
		}
		if v := snapshot.FitFor(standing, Want{GPUs: 5}, surveyTime); v.Fits != Some(false) || v.HardwareFree != Some(false) {
			t.Errorf("%s: without room, %s", c.name, gist(v))
		}
	}
}

func TestHiddenJobsAreCountedByTheController(t *testing.T) {
	key := LimitKey{GrpTRES, TRESGPU}
	for want, used := range map[string]Figures{"starts": {key: 2}, "waits: GrpTRES gres/gpu of account physics": {key: 3}, doubted(DoubtLimitUse): nil} {
		s := newLimitedSite()
		s.limit("physics", GrpTRES, TRESGPU, 4)
		s.association("physics").Used, s.Queue = used, NewQueue(QueueContents{At: surveyTime, Coverage: OwnJobs})
		snapshot := NewSnapshot(s.Contents)
		if got := gist(snapshot.FitFor(snapshot.Standing("alice"), Want{GPUs: 2}, surveyTime)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// busySite has physics at 3 of its 4 GPUs: 2 of bob's for an hour, and 1 of alice's for two.
func busySite() limitedSite {
	s := newLimitedSite()
	s.limit("physics", GrpTRES, TRESGPU, 4)
	s.start("alice", 2, 1, 2*time.Hour)
	s.start("bob", 2, 2, time.Hour)
	return s
}

func TestABreachSaysWhatUsesTheLimitAndUntilWhen(t *testing.T) {
	snapshot := busySite().snapshot()
	standing := snapshot.Standing("alice")
	for gpus, freedIn := range map[int]time.Duration{3: time.Hour, 4: 2 * time.Hour} {
		b := snapshot.FitFor(standing, Want{GPUs: gpus}, surveyTime).Limit
		if b.Value != 4 || b.Used != Some[int64](3) || b.Asked != int64(gpus) || !b.FreedBy.Equal(surveyTime.Add(freedIn)) || len(b.Jobs) != 2 || b.Jobs[0].User != "bob" {
			t.Errorf("%d GPUs: %+v", gpus, b)
		}
	}
	private := standing.Redacted(func(job *Job) bool { return job.User == "alice" }, false)
	if b := snapshot.FitFor(private, Want{GPUs: 3}, surveyTime).Limit; b.Used.Known || len(b.Jobs) != 1 || b.Jobs[0].User != "alice" {
		t.Errorf("redacted: %+v", b)
	}

	s := busySite()
	s.limit("physics", GrpTRESRunMins, TRESGPU, 270) // 240 are promised, and fall by 3 a minute
	if b := s.fit(Want{GPUs: 1, Time: time.Hour}).Limit; b.FreedBy.Sub(surveyTime) != 11*time.Minute {
		t.Errorf("running minutes: %+v", b)
	}
}

func TestARefusalOffersWhatWouldStartNow(t *testing.T) {
	for _, c := range []struct {
		build           func(limitedSite)
		want            Want
		nearest, change *Want
	}{
		{func(limitedSite) {}, Want{GPUs: 3, GPUType: "a100"}, &Want{GPUs: 1, GPUType: "a100"}, &Want{GPUs: 3, GPUType: "a100", Account: "biology"}},
		{limited("normal", MaxWall, "", 90), Want{Time: 4 * time.Hour}, &Want{Time: 90 * time.Minute}, &Want{Time: 4 * time.Hour, QOS: "short"}},
		{limited("part", MaxTRESPerUser, TRESCPU, 8), Want{CPUs: 12}, &Want{CPUs: 6}, nil},
		{limited("part", MaxTRESPerJob, TRESMemory, 8192), Want{Memory: Memory{PerNode: 20000}}, &Want{Memory: Memory{PerNode: 8192}}, nil},
		{limited("part", MaxTRESPerJob, TRESNode, 1), Want{Nodes: 2}, &Want{Nodes: 1}, nil},
		{limited("part", MaxTRESMinsPerJob, TRESCPU, 240), Want{CPUs: 4, Time: 2 * time.Hour}, &Want{CPUs: 4, Time: time.Hour}, nil},
		{limited("part", MaxJobsPerUser, "", 1), Want{CPUs: 4}, nil, nil},
		{func(limitedSite) {}, Want{QOS: "secret"}, nil, &Want{}},
	} {
		s := busySite()
		c.build(s)
		v := s.fit(c.want)
		if diff := cmp.Diff([]*Want{c.nearest, c.change}, []*Want{v.Nearest, v.Switch}); diff != "" {
			t.Errorf("%s (-want +got):\n%s", gist(v), diff)
		}
	}
}

func TestAWaitingJobIsHeldByTheLimitThatSlurmNames(t *testing.T) {
	for reason, want := range map[string]LimitName{"AssocGrpGRES": GrpTRES, "QOSMaxGRESPerUser": MaxTRESPerUser, "Priority": MaxTRESPerUser} {
		s := busySite()
		s.limit("normal", MaxTRESPerUser, TRESGPU, 2)
		s.limit("alice", MaxSubmitJobs, "", 2) // it is one of the two
		job := s.wait(Want{GPUs: 2}, time.Hour)
		job.User, job.Account, job.QOS, job.Reason = "alice", "physics", "normal", reason
		snapshot := s.snapshot()
		v := snapshot.FitJobFor(snapshot.Standing("alice"), job, surveyTime)
		if v.Limit == nil || v.Limit.Name != want || len(v.OtherLimits) != 1 || v.HardwareFree != Some(true) {
			t.Errorf("%s: %s, and %d more", reason, gist(v), len(v.OtherLimits))
		}
	}
}

func TestAWaitingJobMayListSeveralQOS(t *testing.T) {
	s := newLimitedSite()
	s.limit("normal", MaxTRESPerJob, TRESGPU, 1)
	job := s.wait(Want{GPUs: 2}, time.Hour)
	job.User, job.Account, job.QOS = "alice", "physics", "normal,short"
	snapshot := s.snapshot()
	if v := snapshot.FitJobFor(snapshot.Standing("alice"), job, surveyTime); gist(v) != "starts" || v.QOS != "short" {
		t.Errorf("%s under %s", gist(v), v.QOS)
	}
}

func TestSlurmsReasonSettlesADoubtAboutAWaitingJob(t *testing.T) {
	for reason, want := range map[string]string{"AssocGrpNodeLimit": "waits: GrpTRES node of account physics", "Priority": doubted(DoubtPlacement)} {
		s := busySite()
		s.limit("physics", GrpTRES, TRESNode, 1)
		job := s.wait(Want{}, time.Hour)
		job.User, job.Account, job.QOS, job.Reason = "alice", "physics", "normal", reason
		snapshot := s.snapshot()
		if got := gist(snapshot.FitJobFor(snapshot.Standing("alice"), job, surveyTime)); got != want {
			t.Errorf("%s: got %q, want %q", reason, got, want)
		}
	}
}

func TestBoundsListWhatBindsAndGPUsLeftTheTightest(t *testing.T) {
	s := busySite()
	s.limit("normal", MaxTRESPerUser, "gres/gpu:a100", 1)
	s.limit("normal", MaxWall, "", 60)
	s.limit("short", MaxWall, "", 30)
	s.limit("alice", MaxWall, "", 10) // both QOS override it
	s.limit("secret", MaxWall, "", 10)
	standing := s.snapshot().Standing("alice")
	var rows []string
	for _, b := range standing.Bounds() {
		rows = append(rows, fmt.Sprint(b.SetOn, " ", b.Name, " ", b.Used.Or(-1), "/", b.Value))
	}
	want := []string{"qos normal MaxWall -1/60", "qos normal MaxTRESPerUser 1/1", "account physics GrpTRES 3/4", "qos short MaxWall -1/30"}
	if !slices.Equal(rows, want) {
		t.Errorf("got %q", rows)
	}
	if left, by := standing.GPUsLeft("", ""); left != 1 || by.Name != GrpTRES {
		t.Errorf("of any type: %d by %+v", left, by)
	}
	if left, by := standing.GPUsLeft("a100", "main"); left != 0 || by.Name != MaxTRESPerUser {
		t.Errorf("of a100: %d by %+v", left, by)
	}
	if _, by := newLimitedSite().snapshot().Standing("alice").GPUsLeft("", ""); by != nil {
		t.Errorf("without limits: %+v", by)
	}
}
