//go:build slurm

package conformance

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/lab"
	"slurmbot/slurmstate"
	"slurmbot/slurmstate/source"
)

// steady leaves out what moves between two reads, and the order of lists.
var steady = cmp.Options{
	cmpopts.IgnoreFields(slurmstate.Policy{}, "At", "UsedAt"), cmpopts.IgnoreFields(slurmstate.FairShare{}, "EffectiveUsage", "Factor"),
	cmpopts.EquateApprox(0, 1e-9), cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare),
	cmpopts.SortSlices(func(a, b slurmstate.License) bool { return a.Name < b.Name }),
}

func withoutMinutesUsed(policy *slurmstate.Policy) *slurmstate.Policy {
	copied := *policy
	copied.Associations = slices.Clone(policy.Associations)
	for i := range copied.Associations {
		a := &copied.Associations[i]
		a.Used = maps.Clone(a.Used)
		maps.DeleteFunc(a.Used, func(key slurmstate.LimitKey, _ int64) bool { return key.Name == slurmstate.GrpTRESMins })
	}
	return &copied
}

func association(t *testing.T, policy *slurmstate.Policy, account, user string) slurmstate.Association {
	t.Helper()
	at := slices.IndexFunc(policy.Associations, func(a slurmstate.Association) bool { return a.Account == account && a.User == user })
	if at < 0 {
		t.Fatalf("no association of %q in %s, with the failure %v", user, account, policy.Failure)
	}
	return policy.Associations[at]
}

func TestEveryRouteGivesTheSameLimits(t *testing.T) {
	uncounted := cmp.Options{
		cmpopts.IgnoreFields(slurmstate.Association{}, "Used"), cmpopts.IgnoreFields(slurmstate.QOS{}, "Used", "UsedByUser", "UsedByAccount"),
	}
	for _, release := range []string{"22.05", "24.11", "26.05"} {
		t.Run(release, func(t *testing.T) {
			cluster := lab.Start(t, release, "SLURM_LAB_ACCOUNTING=1")
			cluster.Script("limits")
			want := read(t, local(t, cluster))
			gpus := slurmstate.LimitKey{Name: slurmstate.GrpTRES, TRES: slurmstate.TRESGPU}
			if physics := association(t, want.Policy, "physics", ""); physics.Limits[gpus] != 8 || physics.Used[gpus] != 7 || len(want.Licenses) != 2 {
				t.Fatalf("physics is %+v, and the licenses are %+v", physics, want.Licenses)
			}
			for name, reach := range map[string]route{
				"capture": captured(local), "ssh": ssh("tcsh"), "rest": restAs("bob"), "rest capture": captured(restAs("bob")),
			} {
				t.Run(name, func(t *testing.T) {
					got, options := read(t, reach(t, cluster)), steady
					if strings.HasPrefix(name, "rest") {
						options = cmp.Options{steady, uncounted}
						if release == "22.05" { // it leaves out two of a QOS's limits, and says so
							options = append(options, cmpopts.IgnoreFields(slurmstate.QOS{}, "Lacking"))
						}
					}
					told := func(s *slurmstate.Snapshot) []any {
						return []any{withoutMinutesUsed(s.Policy), s.Licenses, s.Partition("gpu").BillingWeights}
					}
					if diff := cmp.Diff(told(want), told(got), options); diff != "" {
						t.Errorf("-local +%s\n%s", name, diff)
					}
					if s := got.Settings; s != nil && (!slices.Equal(s.Enforce, want.Settings.Enforce) || s.UsageHalfLife.Value != 14*24*time.Hour) {
						t.Errorf("the settings are %+v", s)
					}
				})
			}
			t.Run("one user", func(t *testing.T) { expectOneUser(t, ssh("tcsh")(t, cluster)) })
			if release == "24.11" {
				t.Run("private", func(t *testing.T) { expectHiddenUsers(t, cluster) })
			}
		})
	}
}

func expectOneUser(t *testing.T, src *source.Source) {
	poller := source.NewPoller(src, time.Minute, nil)
	poller.Refresh(t.Context(), true)
	poller.RefreshPolicy(t.Context(), []string{"dave", "erin"})
	s := poller.Current().Snapshot
	for login, want := range map[string]slurmstate.LimitsState{
		"dave": slurmstate.LimitsKnown, "erin": slurmstate.NoAccount, "bob": slurmstate.LimitsHidden,
	} {
		if got := s.Standing(login).State; got != want {
			t.Errorf("%s is in state %d, want %d", login, got, want)
		}
	}
	if dave := association(t, s.Policy, "astro", "dave"); len(dave.QOS) != 4 || association(t, s.Policy, "science", "").ParentAccount != "root" {
		t.Errorf("dave has %+v", dave)
	}
	parts, err := poller.Priority(t.Context(), s.Queue.Find(slurmstate.JobID{Number: 71})[0])
	if !slices.Contains(parts, slurmstate.PriorityPart{Factor: slurmstate.FactorQOS, Points: 5000}) {
		t.Errorf("job 71 has %+v, with the error %v", parts, err)
	}
}

// localAs runs Slurm's commands as an ordinary user.
func localAs(user string) route {
	return func(t *testing.T, cluster *lab.Cluster) *source.Source {
		dir := t.TempDir()
		for _, tool := range []string{"scontrol", "sacctmgr", "id"} {
			script := "#!/bin/sh\nexec chroot --userspec=" + user + " " + cluster.Root + " /usr/bin/" + tool + ` "$@"` + "\n"
			if err := os.WriteFile(filepath.Join(dir, tool), []byte(script), 0o700); err != nil { //nolint:gosec // it is to be run
				t.Fatal(err)
			}
		}
		t.Setenv("PATH", dir+string(os.PathListSeparator)+cluster.Path())
		return open(t, source.Options{})
	}
}

// expectHiddenUsers sets PrivateData in slurm.conf, and then in slurmdbd.conf too.
func expectHiddenUsers(t *testing.T, cluster *lab.Cluster) {
	for _, step := range []struct {
		file, reload string
		alice        slurmstate.LimitsState
	}{{"slurm.conf", "scontrol", slurmstate.LimitsKnown}, {"slurmdbd.conf", "sacctmgr", slurmstate.LimitsHidden}} {
		cluster.As("root", "sh", "-c", "echo PrivateData=usage,users >>/etc/slurm/"+step.file)
		cluster.As("root", step.reload, "reconfigure")
		harness.Eventually(t, "the setting to hold", func() bool {
			config, _ := cluster.Try("root", step.reload, "show", "config")
			return strings.Count(config, "usage,users") > strings.Count(step.file, "dbd")
		})
		for name, reach := range map[string]route{"bob": localAs("bob"), "erin": localAs("erin"), "rest": restAs("bob"), "capture": captured(localAs("bob"))} {
			t.Run(step.file+" "+name, func(t *testing.T) {
				s := read(t, reach(t, cluster))
				if got := s.Standing("alice").State; got != step.alice {
					t.Fatalf("alice is in state %d, want %d; the failure is %v", got, step.alice, s.Policy.Failure)
				}
				if step.alice == slurmstate.LimitsKnown && !association(t, s.Policy, "physics", "alice").Default {
					t.Error("alice has lost her default account")
				}
			})
		}
		if policy := read(t, local(t, cluster)).Policy; policy.Partial {
			t.Errorf("%s hides something from root", step.file)
		}
	}
}
