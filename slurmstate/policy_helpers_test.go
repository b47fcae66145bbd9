package slurmstate

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// The policies in these tests are made up. What is expected of them is what real Slurm was seen to do.

// limitedSite is a testSite with a second node and accounting. alice and bob are in physics, under science; alice is in
// biology too. All may use the QOS normal and short, and nobody secret. No limit is set.
type limitedSite struct{ *testSite }

func newLimitedSite() limitedSite {
	s := limitedSite{newTestSite()}
	s.addNode("n2")
	s.Settings.Version, s.Settings.Accounting, s.Settings.Enforce = "24.11.5", true, []string{"associations", "limits", "qos"}
	s.Settings.UsageHalfLife, s.HasLicenses = Some(time.Duration(0)), true
	s.Policy = &Policy{At: surveyTime}
	for _, a := range []Association{
		{Account: "root"}, {Account: "science", ParentAccount: "root"}, {Account: "physics", ParentAccount: "science"},
		{Account: "biology", ParentAccount: "root"}, {Account: "biology", User: "alice"},
		{Account: "physics", User: "alice", Default: true}, {Account: "physics", User: "bob", Default: true},
	} {
		a.QOS, a.Limits, a.Used = []string{"normal", "short"}, Figures{}, Figures{}
		s.Policy.Associations = append(s.Policy.Associations, a)
	}
	for _, name := range []string{"normal", "short", "secret", "part"} {
		s.Policy.QOS = append(s.Policy.QOS, QOS{Name: name, Described: true, Limits: Figures{}, Used: Figures{}})
	}
	return s
}

// association finds an account's row or, for "alice", her row in physics.
func (s limitedSite) association(name string) *Association {
	for i := range s.Policy.Associations {
		if a := &s.Policy.Associations[i]; a.User == "" && a.Account == name || a.User == name && a.Default {
			return a
		}
	}
	return nil
}

func (s limitedSite) qos(name string) *QOS {
	for i := range s.Policy.QOS {
		if s.Policy.QOS[i].Name == name {
			return &s.Policy.QOS[i]
		}
	}
	return nil
}

// limit sets one on a QOS or an association. One on the QOS part makes that the partition's.
func (s limitedSite) limit(on string, name LimitName, tres TRES, value int64) {
	if on == "part" {
		s.Partitions[0].QOS = on
	}
	if q := s.qos(on); q != nil {
		q.Limits[LimitKey{name, tres}] = value
		return
	}
	s.association(on).Limits[LimitKey{name, tres}] = value
}

// start runs a job of physics and normal on n1, which has just begun.
func (s limitedSite) start(user string, cpus, gpus int, left time.Duration) *Job {
	job := s.run(0, cpus, MiB(1000*cpus), gpus, left)
	job.User, job.Account, job.QOS, job.NodeList, job.Started = user, "physics", "normal", "n1", surveyTime
	job.Size = JobSize{Nodes: 1, CPUs: cpus, Memory: Some(MiB(1000 * cpus)), GPUs: []GPUCount{{"a100", gpus}}}
	return job
}

func (s limitedSite) fit(want Want) Verdict {
	snapshot := s.snapshot()
	return snapshot.FitFor(snapshot.Standing("alice"), want, surveyTime)
}

// gist is a verdict in a few words.
func gist(v Verdict) string {
	switch b := v.Limit; {
	case !v.Fits.Known:
		return doubted(v.Doubts)
	case v.Fits.Value:
		return "starts"
	case v.Bar != nil:
		return barred(v.Bar.Cause)
	case b == nil:
		return lacking(v.Shortage.Lack)
	}
	b := v.Limit
	fate := "waits"
	if b.Rejected {
		fate = "rejected"
	} else if !b.WaitingHelps {
		fate = "never"
	}
	return strings.Join(strings.Fields(fmt.Sprintf("%s: %s %s of %s", fate, b.Name, b.TRES, b.SetOn)), " ")
}

func doubted(doubts Doubts) string { return fmt.Sprintf("doubts %b", doubts) }
func barred(cause BarCause) string { return fmt.Sprint("bar ", cause) }
func lacking(lack Lack) string     { return fmt.Sprint("lack ", lack) }

// limitCase is what becomes of one of alice's requests.
type limitCase struct {
	name  string
	build func(limitedSite)
	want  Want
	gist  string
}

func checkLimits(t *testing.T, common func(limitedSite), cases ...limitCase) {
	t.Helper()
	for _, c := range cases {
		s := newLimitedSite()
		for _, build := range []func(limitedSite){common, c.build} {
			if build != nil {
				build(s)
			}
		}
		v := s.fit(c.want)
		if got := gist(v); got != c.gist {
			t.Errorf("%s: got %q, want %q", c.name, got, c.gist)
		}
		snapshot := s.snapshot()
		if room, _ := snapshot.HasRoomFor(snapshot.Standing("alice"), c.want, surveyTime); v.Fits.Known && room != v.Fits {
			t.Errorf("%s: HasRoomFor says %v, and FitFor %v", c.name, room, v.Fits)
		}
	}
}

func limited(on string, name LimitName, tres TRES, value int64) func(limitedSite) {
	return func(s limitedSite) { s.limit(on, name, tres, value) }
}

func flagged(qos, flag string) func(limitedSite) {
	return func(s limitedSite) { s.qos(qos).Flags = []string{flag} }
}

func enforcing(words ...string) func(limitedSite) {
	return func(s limitedSite) { s.Settings.Enforce = words }
}

func safely(s limitedSite) { s.Settings.Enforce = append(s.Settings.Enforce, "safe") }
