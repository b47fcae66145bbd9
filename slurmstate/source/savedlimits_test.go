package source

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/scontrol"
)

// savedWith reads the capture with some files replaced. An empty text removes one.
func savedWith(t *testing.T, texts map[string]string) *slurmstate.Snapshot {
	t.Helper()
	paths, _ := filepath.Glob(limitsCapture + "/*")
	var kept []string
	for _, path := range paths {
		if text, replaced := texts[strings.TrimSuffix(filepath.Base(path), ".txt")]; !replaced {
			kept = append(kept, path)
		} else if text != "" {
			kept = append(kept, saveFile(t, filepath.Join(t.TempDir(), filepath.Base(path)), text))
		}
	}
	s := mustRead(t, savedSource(kept...))
	if s.Fault != nil {
		t.Fatalf("the limits spoilt the rest: %v", s.Fault)
	}
	return s
}

func TestACutFileOfLimitsCostsNobodyTheirAccount(t *testing.T) {
	for name, others := range map[string][]string{"assoc_mgr": {"associations"}, "associations": {"assoc_mgr"}, "qos": nil} {
		whole, _ := os.ReadFile(filepath.Join(limitsCapture, name+".txt"))
		for _, end := range regexp.MustCompile(`\n`).FindAllIndex(whole[:len(whole)-1], -1)[1:] {
			for _, at := range []int{end[1], min(end[1]+40, len(whole)-3)} {
				texts := map[string]string{name: string(whole[:at])}
				for _, other := range others {
					texts[other] = ""
				}
				if s := savedWith(t, texts); s.Policy.Failure == nil || s.Standing("dave").State == slurmstate.NoAccount {
					t.Errorf("%s cut at %d: dave is in state %d, with the failure %v", name, at, s.Standing("dave").State, s.Policy.Failure)
				}
			}
		}
	}
}

func TestLimitsSavedByHand(t *testing.T) {
	want := timeless(savedWith(t, nil).Policy)
	manyLines, err := os.ReadFile("testdata/assoc_mgr-lines.txt")
	if err != nil {
		t.Fatal(err)
	}
	p := savedWith(t, map[string]string{"assoc_mgr": "$ scontrol show assoc_mgr users=dave\n" + string(manyLines), "associations": ""}).Policy
	expectEqual(t, "QOS high without -o", qosOf(t, p, "high"), qosOf(t, &want, "high"))
	expectEqual(t, "astro without -o", associationOf(t, p, "astro", "").Used, figures{mem(slurmstate.GrpTRES): 49152})
	if !p.MayHide("alice") {
		t.Error("output for one user passes for everyone's")
	}
	withBars := func(name string) string { return strings.ReplaceAll(limitsText(t, name), "\n", "|\r\n") }
	p = savedWith(t, map[string]string{"assoc_mgr": limitsText(t, "assoc_mgr"), "qos": withBars("qos"), "associations": withBars("associations")}).Policy
	expectEqual(t, "with -p", timeless(p), want)

	if s := savedWith(t, map[string]string{"assoc_mgr": "", "qos": "", "associations": ""}); s.Standing("alice").State != slurmstate.LimitsNotRead {
		t.Errorf("with none, alice is in state %d", s.Standing("alice").State)
	}
	config := regexp.MustCompile(`AccountingStorageEnforce.*\n`).ReplaceAllString(limitsText(t, "config"), "")
	if s := savedWith(t, map[string]string{"config": config}); s.Standing("alice").State != slurmstate.LimitsKnown || !s.Standing("erin").State.Unknown() {
		t.Errorf("with no word on enforcement, alice and erin are in states %d and %d", s.Standing("alice").State, s.Standing("erin").State)
	}
}

func TestAnonymousLimitsKeepTheirFiguresAndOwners(t *testing.T) {
	server := newSlurmrestd(t, "26.05", 45)
	for _, path := range []string{"slurmdb/qos", "slurmdb/associations", "slurm/shares", "slurm/licenses"} {
		plugin, name, _ := strings.Cut(path, "/")
		server.replies[fmt.Sprintf("/%s/v0.0.45/%s", plugin, name)] = labReply(t, "../../../source/testdata/every/v45/"+name+".json.gz")
	}
	for name, src := range map[string]*Source{"scontrol": replayedScontrol(t), "rest": openREST(t, REST{URL: serveHTTP(t, server)})} {
		live := mustRead(t, src)
		saved, content := captureAndRead(t, src, true)
		if leaks := regexp.MustCompile(`alice|bob|carol|dave|physics|biology|astro|science|\b100[0-4][)=]=?\{`).FindAllString(content, 5); leaks != nil {
			t.Errorf("%s leaks %q", name, leaks)
		}
		// Job 61 is alice's, in physics.
		job := saved.Queue.Find(slurmstate.JobID{Number: 61})[0]
		got, want := associationOf(t, saved.Policy, job.Account, job.User), associationOf(t, live.Policy, "physics", "alice")
		want.Account, want.User = got.Account, got.User
		expectEqual(t, name+": her row", got, want)
		expectEqual(t, name+": her account", associationOf(t, saved.Policy, job.Account, "").Limits, associationOf(t, live.Policy, "physics", "").Limits)
		normal := qosOf(t, saved.Policy, "normal")
		expectEqual(t, name+": her QOS", []figures{normal.Limits, normal.UsedByUser[job.User]},
			[]figures{qosOf(t, live.Policy, "normal").Limits, qosOf(t, live.Policy, "normal").UsedByUser["alice"]})
		expectEqual(t, name+": the rest", []any{saved.Licenses, saved.Policy.Partial, len(saved.Licenses)}, []any{live.Licenses, false, 2})
	}
}

func FuzzLimits(f *testing.F) {
	for _, name := range []string{"assoc_mgr", "qos", "associations"} {
		f.Add(limitsText(f, name))
	}
	f.Add(scontrol.AssocMgrHeading + "\nQOS Records\nQOS=a User LimitsMaxJobsPMaxJobsP MaxTRES\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(io.Reader) (*scontrol.Limits, error){scontrol.ReadAssocMgr, scontrol.ReadSacctmgr} {
			if read, err := parse(strings.NewReader(text)); err == nil {
				parts := policyParts{held: policyPart{Part: &read.Part}, stored: policyPart{Part: &read.Part}}
				if p := parts.join(&slurmstate.Contents{}); len(p.Associations) > 2*len(read.Associations) {
					t.Errorf("%d rows became %d", len(read.Associations), len(p.Associations))
				}
			}
		}
	})
}
