package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/bot/internal/testkit/harness"
)

func TestCommandLine(t *testing.T) {
	bin := filepath.Dir(harness.Binary(t))
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		env.Setenv("PATH", bin) // and so no scontrol
		env.Setenv("HOME", env.WorkDir)
		env.Setenv("LAB", fixture.LabDir("24.11"))
		env.Setenv("GORACE", "atexit_sleep_ms=0")
		return nil
	}})
}

func askJSON[T any](t *testing.T, home *harness.Home, args ...string) (result T) {
	t.Helper()
	out := home.Run(append([]string{"ask", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(out.Out), &result); err != nil || out.Code != 0 {
		t.Fatalf("ask %q: %v\n%+v", args, err, out)
	}
	return result
}

// wantStandardFigures checks ask's JSON, by its promised keys, against the table in scripts/README.md.
func wantStandardFigures(t *testing.T, home *harness.Home, flags ...string) {
	t.Helper()
	type classes struct{ Total, Used, Free, Stranded, Reserved, Unavailable, Unknown int }
	type freeNode struct {
		Name string
		Free map[string]int
	}
	free := askJSON[struct {
		GPUs  []classes
		Nodes []freeNode
	}](t, home, append(flags, "free", "gpus")...)
	var sum classes
	for _, c := range free.GPUs {
		sum = classes{sum.Total + c.Total, sum.Used + c.Used, sum.Free + c.Free, sum.Stranded + c.Stranded, sum.Reserved + c.Reserved,
			sum.Unavailable + c.Unavailable, sum.Unknown + c.Unknown}
	}
	if want := (classes{Total: 38, Free: 9, Used: 14, Stranded: 7, Reserved: 4, Unavailable: 4}); sum != want {
		t.Errorf("the GPUs add up to %+v, want %+v", sum, want)
	}
	if diff := cmp.Diff([]freeNode{{"hop01", map[string]int{"h100": 3}}, {"junogpu002", map[string]int{"v100": 3}},
		{"mixed01", map[string]int{"a100": 1, "t4": 1}}, {"share01", map[string]int{"a100": 1}}}, free.Nodes); diff != "" {
		t.Error(diff)
	}

	type gpus struct {
		Type    string
		Count   int
		Indices []int
	}
	type share struct {
		Name   string
		CPUs   int
		Memory int `json:"memory_mib"`
		GPUs   []gpus
	}
	type job struct {
		ID, Name, User, State string
		Nodes                 []share
	}
	four := []gpus{{"v100", 4, []int{0, 1, 2, 3}}}
	if diff := cmp.Diff([]job{{"61", "wrap", "alice", "RUNNING", []share{{"junogpu001", 24, 24000, four}, {"junogpu002", 2, 2000, four}}}},
		askJSON[struct{ Jobs []job }](t, home, append(flags, "where is job 61")...).Jobs); diff != "" {
		t.Error(diff)
	}

	type tenant struct {
		ID, User string
		CPUs     int
	}
	type node struct {
		Name      string
		CPUs      int
		Allocated int `json:"allocated_cpus"`
		Jobs      []tenant
	}
	if diff := cmp.Diff([]node{{"c-0-03", 24, 24, []tenant{{"62", "bob", 12}, {"63", "bob", 12}}}},
		askJSON[struct{ Nodes []node }](t, home, append(flags, "node", "c-0-03")...).Nodes); diff != "" {
		t.Error(diff)
	}
}

func TestAskFromSavedOutput(t *testing.T) {
	home := harness.NewHome(t)
	wantStandardFigures(t, home, "--from", fixture.LabDir("24.11"))
	if left, err := os.ReadDir(home.Dir); err != nil || len(left) > 0 {
		t.Errorf("ask left %v in the home folder (%v)", left, err)
	}
}
