package source

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"slurmbot/slurmstate"
)

func runUntilCleanup(t *testing.T, p *Poller) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { p.Run(ctx, func(slurmstate.Cluster) {}) })
	t.Cleanup(func() { cancel(); running.Wait() })
}

func TestLimitsHaveTheirOwnClockAndOutliveSlurmdbd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var hangs atomic.Bool
		played := &limitedSlurm{t: t, edit: func(ctx context.Context, command, output string) (string, error) {
			if !strings.HasPrefix(command, "sacctmgr") || !hangs.Load() {
				return output, nil
			}
			select {
			case <-ctx.Done():
			case <-time.After(defaultTimeout):
			}
			return "", errors.New("sacctmgr gave no answer")
		}}
		hangs.Store(true)
		poller := NewPoller(played.source(), 10*time.Second, nil)
		runUntilCleanup(t, poller)
		after := func(wait time.Duration) *slurmstate.Policy {
			time.Sleep(wait)
			synctest.Wait()
			return poller.Current().Snapshot.Policy
		}
		if p := after(21 * time.Second); p != nil || poller.Stats().Nodes.Reads != 3 {
			t.Fatalf("while slurmdbd hangs: %+v, %+v", p, poller.Stats())
		}
		if p := after(10 * time.Second); p.Failure == nil || qosOf(t, p, "high").Described || !qosOf(t, p, "partshort").Lacking {
			t.Errorf("from the controller alone: %+v", p)
		}
		hangs.Store(false)
		first := after(20 * time.Second)
		if first.Failure != nil || len(played.called("assoc_mgr")) != 1 {
			t.Errorf("after a retry: %v, and %q", first.Failure, played.called("assoc_mgr"))
		}
		hangs.Store(true)
		if after(9*time.Minute) != first {
			t.Error("the limits were read again within 10 minutes")
		}
		old := after(2 * time.Minute)
		if old.Failure == nil || time.Since(old.At) < 11*time.Minute || time.Since(old.UsedAt) > 2*time.Minute || !qosOf(t, old, "high").Described {
			t.Errorf("with slurmdbd down again: %v, at %v and %v", old.Failure, old.At, old.UsedAt)
		}
		if stats := poller.Stats(); poller.Current().Failure != nil || stats.Nodes.Reads != 72 || stats.Policy.Failures != 2 {
			t.Errorf("%+v", stats)
		}
	})
}

func TestNothingIsAskedWhereThereIsNothing(t *testing.T) {
	for accounting, licenseCalls := range map[string]int{"(null)": 0, "accounting_storage/slurmdbd": 1} {
		synctest.Test(t, func(t *testing.T) {
			played := &limitedSlurm{t: t, edit: func(_ context.Context, command, output string) (string, error) {
				if strings.Contains(command, "licenses") {
					return "No licenses configured in Slurm.\n", nil
				}
				return strings.NewReplacer("accounting_storage/slurmdbd", accounting, "matlab:4,ansys:10", "(null)").Replace(output), nil
			}}
			poller := NewPoller(played.source(), 10*time.Second, nil)
			runUntilCleanup(t, poller)
			time.Sleep(time.Minute)
			s := poller.Current().Snapshot
			if !s.HasLicenses || len(played.called("licenses")) != licenseCalls || len(played.called("assoc")) != 2*licenseCalls {
				t.Errorf("with %s: %q", accounting, played.called(""))
			}
		})
	}
}

func TestTheTerminalAsksOnlyForWellFormedLogins(t *testing.T) {
	played := &limitedSlurm{t: t}
	poller := NewPoller(played.source(), time.Hour, nil)
	poller.Refresh(t.Context(), true)
	poller.RefreshPolicy(t.Context(), []string{"", "a,b", "x y", "-i", "a=b"})
	if calls := played.called("assoc"); len(calls) > 0 {
		t.Errorf("no login, and yet %q", calls)
	}
	for range 2 {
		poller.RefreshPolicy(t.Context(), []string{"erin", "bob", "a,b", "bob"})
	}
	if len(played.called("assoc")) != 2 || len(played.called("=bob,erin")) != 2 {
		t.Errorf("got %q", played.called("assoc"))
	}
	if p := poller.Current().Snapshot.Policy; p.MayHide("erin") || !p.MayHide("zed") {
		t.Errorf("only %q were read", p.Only)
	}
}

func TestAskersShareAJobsPriority(t *testing.T) {
	played := &limitedSlurm{t: t, edit: func(_ context.Context, command, output string) (string, error) {
		if strings.HasPrefix(command, "sprio") { // made up, for a job in two partitions
			return "5020|10|0|0|0|0|5000|20|0|cpu=10,mem=20\n5120|10|0|0|0|100|5000|20|0|cpu=10,mem=20\n", nil
		}
		return output, nil
	}}
	poller := NewPoller(played.source(), time.Hour, nil)
	for range 50 {
		parts, err := poller.Priority(t.Context(), &slurmstate.Job{Number: 71})
		if err != nil {
			t.Fatal(err)
		}
		expectEqual(t, "the parts", parts, []slurmstate.PriorityPart{
			{Factor: "age", Points: 10}, {Factor: "partition", Points: 100}, {Factor: "qos", Points: 5000}, {Factor: "nice", Points: -20}, {Factor: "tres", Points: 30},
		})
	}
	expectEqual(t, "calls", len(played.called("--jobs=71")), 1)
}

func TestWhatRESTCannotTellOfLimitsIsUnknown(t *testing.T) {
	for release, version := range map[string]int{"22.05": 38, "24.11": 42} {
		src := openREST(t, REST{URL: serveHTTP(t, newSlurmrestd(t, release, version))})
		if s := mustRead(t, src); s.Standing("alice").State != slurmstate.LimitsNotRead || !errors.Is(s.Policy.Failure, errNoSlurmdb) || s.HasLicenses {
			t.Errorf("v0.0.%d without slurmdb: %+v", version, s.Policy)
		}
	}
}
