package source

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"slurmbot/slurmstate"
)

const limitsCapture = "../../testdata/limits/24.11"

// limitsText is real output, without the lines that a capture adds.
func limitsText(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(limitsCapture, name+".txt"))
	if err != nil {
		t.Fatal(err)
	}
	_, text, _ := strings.Cut(string(data), "\n")
	return strings.TrimSuffix(text, captureEnd+"\n")
}

// limitsOutput answers a call for limits or licenses as the lab did.
func limitsOutput(t testing.TB, c call) (text string, isOne bool) {
	for word, file := range map[string]string{"assoc_mgr": "assoc_mgr", "qos": "qos", "assoc": "associations", "licenses": "licenses"} {
		if slices.Contains(c.args, word) && !slices.Contains(c.args, "flags=users") {
			return limitsText(t, file), true
		}
	}
	return "", false
}

// Short names for the tables below.
type (
	figures = slurmstate.Figures
	key     = slurmstate.LimitKey
)

func cpu(name slurmstate.LimitName) key { return key{Name: name, TRES: slurmstate.TRESCPU} }
func gpu(name slurmstate.LimitName) key { return key{Name: name, TRES: slurmstate.TRESGPU} }
func mem(name slurmstate.LimitName) key { return key{Name: name, TRES: slurmstate.TRESMemory} }

func associationOf(t *testing.T, p *slurmstate.Policy, account, user string) slurmstate.Association {
	t.Helper()
	at := slices.IndexFunc(p.Associations, func(a slurmstate.Association) bool { return a.Account == account && a.User == user })
	if at < 0 {
		t.Fatalf("no association of %q in %s, with the failure %v", user, account, p.Failure)
	}
	return p.Associations[at]
}

func qosOf(t *testing.T, p *slurmstate.Policy, name string) slurmstate.QOS {
	t.Helper()
	at := slices.IndexFunc(p.QOS, func(q slurmstate.QOS) bool { return q.Name == name })
	if at < 0 {
		t.Fatalf("no QOS %s, with the failure %v", name, p.Failure)
	}
	return p.QOS[at]
}

func expectEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 0.001)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// limitedSlurm plays the capture with limits. edit may change each output, or fail in its place.
type limitedSlurm struct {
	t    testing.TB
	edit func(ctx context.Context, command, output string) (string, error)

	mu    sync.Mutex
	calls []string
}

func (l *limitedSlurm) run(ctx context.Context, c call, read func(io.Reader) error) (err error) {
	command := c.program + " " + strings.Join(c.args, " ")
	l.mu.Lock()
	l.calls = append(l.calls, command)
	l.mu.Unlock()
	output, found := limitsOutput(l.t, c)
	switch last := c.args[len(c.args)-1]; {
	case found:
	case last == "config":
		output = limitsText(l.t, last)
	case last == "job":
		output = "No jobs in the system\n"
	case c.program == "scontrol" && !slices.Contains(c.args, "assoc_mgr"):
		output = limitsText(l.t, last+"s")
	}
	if l.edit != nil {
		if output, err = l.edit(ctx, command, output); err != nil {
			return err
		}
	}
	return read(strings.NewReader(output))
}

func (*limitedSlurm) close() error { return nil }

func (l *limitedSlurm) source() *Source { return newSource(Options{}, &commands{runner: l}) }

func (l *limitedSlurm) called(part string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.calls), func(command string) bool { return !strings.Contains(command, part) })
}

// The values are those of testdata/limits/README.md.
func TestThePolicyJoinsTheControllerAndSlurmdbd(t *testing.T) {
	played := &limitedSlurm{t: t}
	for name, src := range map[string]*Source{"live": played.source(), "saved": savedSource(limitsCapture)} {
		t.Run(name, func(t *testing.T) {
			s := mustRead(t, src)
			p := s.Policy
			if p.Partial || p.Failure != nil || p.At.IsZero() || len(p.Associations) != 12 || len(p.QOS) != 5 {
				t.Fatalf("got %+v", p)
			}
			physics := associationOf(t, p, "physics", "")
			expectEqual(t, "physics", []figures{physics.Limits, physics.Used},
				[]figures{{cpu(slurmstate.GrpTRES): 96, gpu(slurmstate.GrpTRES): 8}, {cpu(slurmstate.GrpTRES): 82, gpu(slurmstate.GrpTRES): 7}})
			expectEqual(t, "its share, 3/4 of science's half", physics.Share.NormalShares, slurmstate.Some(0.375))
			carol := associationOf(t, p, "biology", "carol")
			expectEqual(t, "carol's QOS", append([]string{carol.DefaultQOS}, carol.QOS...), []string{"onegpu", "normal", "onegpu"})
			expectEqual(t, "her use, which sshare gave as NormUsage", carol.Share.EffectiveUsage, slurmstate.Some(0.0578))
			expectEqual(t, "her factor", carol.Share.Factor, slurmstate.Some(0.71))
			expectEqual(t, "alice's default", []bool{associationOf(t, p, "physics", "alice").Default, associationOf(t, p, "biology", "alice").Default}, []bool{true, false})
			high := qosOf(t, p, "high")
			expectEqual(t, "high", []any{high.Flags, high.Priority, high.UsageFactor, high.UsedByUser["dave"]}, []any{
				[]string{"DenyOnLimit"}, 100, slurmstate.Some(2.0), figures{{Name: slurmstate.MaxJobsPerUser}: 1, {Name: slurmstate.MaxSubmitJobsPerUser}: 2},
			})
			expectEqual(t, "settings", []any{s.Settings.Enforce, s.Settings.UsageHalfLife, s.Settings.UsageReset},
				[]any{[]string{"associations", "limits", "qos", "safe"}, slurmstate.Some(14 * 24 * time.Hour), "QUARTERLY"})
			expectEqual(t, "weights", s.Partition("gpu").BillingWeights["mem"]*1024, 0.25)
			expectEqual(t, "licenses", s.Licenses, []slurmstate.License{{Name: "ansys", Total: 10, Free: 10}, {Name: "matlab", Total: 4, Used: 3, Free: 1}})

			t.Run("a limit for each user holds before anyone has had a job", func(t *testing.T) {
				partshort := qosOf(t, p, "partshort")
				expectEqual(t, "partshort", partshort.Limits, figures{{Name: slurmstate.MaxJobsPerUser}: 2, gpu(slurmstate.MaxTRESPerJob): 2})
				expectEqual(t, "its users", partshort.UsedByUser, map[string]figures{})
			})
			t.Run("only accounts have a parent", func(t *testing.T) {
				expectEqual(t, "parents", []string{associationOf(t, p, "root", "").ParentAccount, physics.ParentAccount, carol.ParentAccount}, []string{"", "science", ""})
			})
		})
	}
	if calls := played.called("sbatch"); len(calls) > 0 {
		t.Errorf("sbatch --test-only is no judge, and yet: %q", calls)
	}
}

func TestTheControllerIsBelievedOverSlurmdbd(t *testing.T) {
	notInForce := strings.NewReplacer("cpu=96", "cpu=1", "astro|dave|||high,long,normal,onegpu||", "astro|dave|||high,long,normal,onegpu||1",
		"gres/gpu:h100=2,gres/gpu=4", "gres/gpu=1")
	played := &limitedSlurm{t: t, edit: func(_ context.Context, command, output string) (string, error) {
		if strings.HasPrefix(command, "sacctmgr") {
			output = notInForce.Replace(output)
		}
		return output, nil
	}}
	expectEqual(t, "the policy", timeless(mustRead(t, played.source()).Policy), timeless(mustRead(t, savedSource(limitsCapture)).Policy))
}

func timeless(p *slurmstate.Policy) slurmstate.Policy {
	copied := *p
	copied.At, copied.UsedAt = time.Time{}, time.Time{}
	return copied
}

func TestAHiddenUserNeverLooksLikeOneWithNoAccount(t *testing.T) {
	// PrivateData leaves bob his own rows, and every QOS.
	onlyBobs := regexp.MustCompile(`(?m)^(?:UserName=[^b]|ClusterName=\S+ \S+ UserName=[^b]|[a-z]+\|(?:[acdr][a-z]+)?\|\w*\|\w*\|[a-z]).*\n`)
	for _, c := range []struct {
		hiding      string
		alice, erin slurmstate.LimitsState
	}{
		{"^$", slurmstate.LimitsKnown, slurmstate.NoAccount},
		{"assoc_mgr", slurmstate.LimitsKnown, slurmstate.NoAccount},
		{"show assoc ", slurmstate.LimitsKnown, slurmstate.NoAccount},
		{"assoc", slurmstate.LimitsHidden, slurmstate.LimitsHidden},
	} {
		played := &limitedSlurm{t: t, edit: func(_ context.Context, command, output string) (string, error) {
			if regexp.MustCompile(c.hiding).MatchString(command) {
				output = onlyBobs.ReplaceAllString(output, "")
			}
			return output, nil
		}}
		s := mustRead(t, played.source())
		expectEqual(t, c.hiding, []slurmstate.LimitsState{s.Standing("alice").State, s.Standing("erin").State, s.Standing("bob").State},
			[]slurmstate.LimitsState{c.alice, c.erin, slurmstate.LimitsKnown})
		expectEqual(t, "what the QOS tell of alice even so", qosOf(t, s.Policy, "normal").UsedByUser["alice"][gpu(slurmstate.MaxTRESPerUser)], 3)
	}
}

func TestEveryLimitIsReadFromEverySource(t *testing.T) {
	account := figures{
		{Name: slurmstate.GrpJobs}: 31, {Name: slurmstate.GrpSubmitJobs}: 32, {Name: slurmstate.GrpWall}: 33, cpu(slurmstate.GrpTRES): 34,
		cpu(slurmstate.GrpTRESMins): 35, cpu(slurmstate.GrpTRESRunMins): 36, {Name: slurmstate.MaxJobs}: 37, {Name: slurmstate.MaxSubmitJobs}: 38,
		{Name: slurmstate.MaxWall}: 39, cpu(slurmstate.MaxTRESPerJob): 40, cpu(slurmstate.MaxTRESPerNode): 41, cpu(slurmstate.MaxTRESMinsPerJob): 42,
	}
	for _, files := range []string{"22.05/*", "24.11/*", "26.05/*", "24.11/[aq][so]*[s].txt.gz", "v37/*", "v38/*", "v40/*", "v42/*", "v45/*"} {
		t.Run(files, func(t *testing.T) {
			qos := figures{
				{Name: slurmstate.GrpJobs}: 11, {Name: slurmstate.GrpSubmitJobs}: 12, {Name: slurmstate.GrpWall}: 13,
				cpu(slurmstate.GrpTRES): 14, mem(slurmstate.GrpTRES): 1536, cpu(slurmstate.GrpTRESMins): 15, cpu(slurmstate.GrpTRESRunMins): 16,
				{Name: slurmstate.MaxJobsPerUser}: 17, {Name: slurmstate.MaxJobsPerAccount}: 18, {Name: slurmstate.MaxSubmitJobsPerUser}: 19,
				{Name: slurmstate.MaxSubmitJobsPerAccount}: 20, {Name: slurmstate.MaxWall}: 21, cpu(slurmstate.MaxTRESPerJob): 22,
				cpu(slurmstate.MinTRESPerJob): 2, cpu(slurmstate.MaxTRESPerNode): 23, cpu(slurmstate.MaxTRESPerUser): 24,
				mem(slurmstate.MaxTRESPerUser): 1500, gpu(slurmstate.MaxTRESPerUser): 0, cpu(slurmstate.MaxTRESPerAccount): 25, cpu(slurmstate.MaxTRESMinsPerJob): 26,
			}
			old, lacking := strings.HasPrefix(files, "22") || strings.HasPrefix(files, "v3"), files >= "v" && files < "v42"
			if !old {
				qos[cpu(slurmstate.MaxTRESRunMinsPerUser)], qos[cpu(slurmstate.MaxTRESRunMinsPerAccount)] = 27, 28
			}
			if lacking {
				delete(qos, key{Name: slurmstate.GrpSubmitJobs})
				delete(qos, cpu(slurmstate.GrpTRESMins))
			}
			paths, _ := filepath.Glob("testdata/every/" + files)
			p := mustRead(t, savedSource(append(paths, limitsCapture+"/nodes.txt", limitsCapture+"/partitions.txt")...)).Policy
			q, a := qosOf(t, p, "every"), associationOf(t, p, "every", "")
			expectEqual(t, "the QOS", q.Limits, qos)
			expectEqual(t, "its rest", []any{q.Lacking, q.UsageFactor.Value, q.LimitFactor.Value, slices.Sorted(slices.Values(q.Flags))}, []any{lacking, 0.5, 1.5,
				strings.Fields("EnforceUsageThreshold NoDecay NoReserve PartitionMaxNodes PartitionMinNodes RequiresReservation UsageFactorSafe")})
			expectEqual(t, "the account", []any{a.Limits, a.QOS, a.DefaultQOS}, []any{account, []string{"every"}, "every"})
			if used := qosOf(t, p, "high").UsedByUser; strings.HasSuffix(files, "5/*") && files < "v" {
				expectEqual(t, "dave's jobs, whom 22.05 names by his id", used["dave"][key{Name: slurmstate.MaxJobsPerUser}], 1)
			}
			if !old && !lacking { // as the controller of 24.11 printed them once bob had used it
				expectEqual(t, "a Relative QOS", qosOf(t, p, "half").Limits, figures{
					cpu(slurmstate.GrpTRES): 244, cpu(slurmstate.GrpTRESMins): 244, cpu(slurmstate.GrpTRESRunMins): 244, cpu(slurmstate.MaxTRESPerNode): 244,
					cpu(slurmstate.MaxTRESMinsPerJob): 244, cpu(slurmstate.MinTRESPerJob): 4, cpu(slurmstate.MaxTRESPerAccount): 48,
					mem(slurmstate.MaxTRESPerUser): 525500, {Name: slurmstate.MaxTRESPerUser, TRES: slurmstate.TRESNode}: 6, gpu(slurmstate.MaxTRESPerUser): 9,
				})
			}
		})
	}
}

// BenchmarkPolicy reads made-up output for 5,000 users in 500 accounts, each of whom has had a job in one QOS.
func BenchmarkPolicy(b *testing.B) {
	held, stored := limitsText(b, "assoc_mgr"), limitsText(b, "associations")
	find := func(text, pattern string) string { return regexp.MustCompile(pattern).FindString(text) }
	models := []string{
		find(held, `ClusterName=lab Account=physics UserName= .*\n`), find(stored, `physics\|\|.*\n`),
		find(held, `UserName=alice.*\n`), find(held, `ClusterName=lab Account=physics UserName=alice.*\n`), find(stored, `physics\|alice.*\n`),
		find(held, ` alice\(1000\)=\{.*?\}`),
	}
	var made [6]strings.Builder
	for i := range 5000 {
		names := strings.NewReplacer("physics", fmt.Sprint("acct", i%500), "alice", fmt.Sprint("u", i), "(1000)", fmt.Sprintf("(%d)", 2000+i))
		for kind, model := range models {
			if kind > 1 || i < 500 {
				made[kind].WriteString(names.Replace(model))
			}
		}
	}
	held = strings.Replace(held, "QOS Records", made[2].String()+made[0].String()+made[3].String()+"QOS Records", 1)
	held = strings.Replace(held, "User Limits=", "User Limits="+made[5].String(), 1)
	stored += made[1].String() + made[4].String()
	src := (&limitedSlurm{t: b, edit: func(_ context.Context, command, output string) (string, error) {
		if strings.Contains(command, "assoc_mgr") {
			return held, nil
		} else if strings.Contains(command, "show assoc") {
			return stored, nil
		}
		return output, nil
	}}).source()
	mustRead(b, src)
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / (1 << 20)
	}
	var policy *slurmstate.Policy
	var parts policyParts
	before := heap()
	b.SetBytes(int64(len(held) + len(stored)))
	b.ReportAllocs()
	for b.Loop() {
		policy, parts = src.readPolicy(b.Context(), policyParts{}, time.Now())
	}
	b.ReportMetric(heap()-before, "MiB-kept")
	if len(policy.Associations) != 5512 || parts.held.err != nil {
		b.Fatal(len(policy.Associations), policy.Failure)
	}
	runtime.KeepAlive(src)
}
