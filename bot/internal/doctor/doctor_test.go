package doctor_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/doctor"
	"slurmbot/bot/internal/store"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// Nothing dials these: the platform is the stand-in below.
const withSlack = "slack: {bot_token: xoxb-1, app_token: xapp-1, api_url: 'http://127.0.0.1:1'}\n"

// platform knows every channel but CGONE, and cannot post in CMUTE.
type platform struct{ posted []string }

func (*platform) Check(_ context.Context, destinations []chat.Destination) (checks []chat.Check) {
	for _, to := range destinations {
		checks = append(checks, chat.Check{Subject: to.String(), Detail: "#gpu", Err: map[string]error{"CGONE": errors.New("invite the bot")}[to.ID]})
	}
	return checks
}

func (p *platform) Send(_ context.Context, message chat.Message) error {
	if message.To.ID == "CMUTE" {
		return errors.New("read-only")
	}
	p.posted = append(p.posted, message.To.ID)
	return nil
}

// options reads the snapshot, or fails to if it is nil.
func options(t *testing.T, text string, snapshot *slurmstate.Snapshot) doctor.Options {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(withSlack+"state_dir: state\n"+text), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return doctor.Options{
		Config: cfg, Platforms: map[chat.Platform]doctor.Platform{chat.Slack: &platform{}},
		LookUp: func(context.Context, config.Cluster, slurmstate.JobID) error { return nil },
		Read: func(context.Context, config.Cluster) (*slurmstate.Snapshot, error) {
			if snapshot == nil {
				return nil, errors.New("no route\x1b[2J")
			}
			return snapshot, nil
		},
	}
}

// expect checks what is printed, and that Run fails exactly when a failure is wanted.
func expect(t *testing.T, o doctor.Options, wanted ...string) {
	t.Helper()
	out := &strings.Builder{}
	o.Out = out
	err := doctor.Run(t.Context(), o)
	if (err != nil) != strings.Contains(strings.Join(wanted, ""), "FAIL") || strings.Contains(out.String(), "\x1b") {
		t.Errorf("Run gave %v after:\n%q", err, out)
	}
	for _, want := range wanted {
		if !strings.Contains(out.String(), want) {
			t.Errorf("want %q in:\n%s", want, out)
		}
	}
}

func TestTheLabIsWell(t *testing.T) {
	for _, release := range []string{"20.11", "22.05", "24.11", "26.05"} {
		o := options(t, "", fixture.Lab(t, release))
		expect(t, o, "12 nodes and 3 partitions", "Slurm "+release, "4 a100, 12 h100, 2 t4, 4 untyped, 16 v100", "no accounting", "0 failures and 0 warnings")
		if _, err := os.Stat(o.Config.StateDir); err == nil {
			t.Error("the doctor made the state folder")
		}
	}
}

// A limit on the size of files stands in for a full disk or quota.
func TestNoRoomIsAFailure(t *testing.T) {
	o := options(t, "", fixture.Lab(t, "24.11"))
	var before syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 128 << 10, Max: before.Max}); err != nil {
		t.Fatal(err)
	}
	defer syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before) //nolint:errcheck // the hard limit is unchanged
	expect(t, o, "FAIL  there is no room", "Free some space")
	if left, _ := os.ReadDir(filepath.Dir(o.Config.File)); len(left) != 1 {
		t.Errorf("beside the config are %v", left)
	}
}

func TestAccountingIsTried(t *testing.T) {
	contents := fixture.Lab(t, "24.11").Contents
	contents.Live, contents.Settings.Accounting = true, true
	contents.Queue = slurmstate.NewQueue(slurmstate.QueueContents{
		Coverage: slurmstate.AllJobs, Jobs: []slurmstate.Job{{ID: slurmstate.JobID{Number: 1}, Number: 1}},
	})
	o := options(t, "", slurmstate.NewSnapshot(contents))
	expect(t, o, "ok    accounting answers")
	o.LookUp = func(context.Context, config.Cluster, slurmstate.JobID) error { return errors.New("connection refused") }
	expect(t, o, "warn  old jobs cannot be looked up: connection refused", "sacct -j 2")
}

func TestClusterFindings(t *testing.T) {
	changed := func(change func(*slurmstate.Contents, *slurmstate.QueueContents)) *slurmstate.Snapshot {
		contents := fixture.Lab(t, "24.11").Contents
		queue := contents.Queue.QueueContents
		change(&contents, &queue)
		contents.Queue = slurmstate.NewQueue(queue)
		return slurmstate.NewSnapshot(contents)
	}
	type (
		c = slurmstate.Contents
		q = slurmstate.QueueContents
	)
	private := changed(func(c *c, q *q) { c.Settings.PrivateData, q.Coverage = []string{"jobs"}, slurmstate.OwnJobs })
	expect(t, options(t, "", private), "warn  PrivateData hides", "AdminLevel=Operator", "only their own jobs")
	expect(t, options(t, "privacy: open", private), "warn  Slurm has PrivateData=jobs, but")
	expect(t, options(t, "", changed(func(c *c, _ *q) { c.Settings, c.Live = nil, true })), "PrivateData is not known")
	expect(t, options(t, "", changed(func(c *c, _ *q) { c.Settings.Version = "19.05.5" })), "warn  Slurm 19.05.5 is older")
	expect(t, options(t, "", changed(func(c *c, _ *q) {
		c.Skipped = []slurmstate.Skip{{Kind: slurmstate.SkippedNode, Name: "x", Why: "no CPUTot"}}
	})), "warn  1 record could not be read", "node x")
	expect(t, options(t, "", changed(func(c *c, _ *q) { c.Nodes[0].GPUs = []slurmstate.NodeGPUs{{Total: 3}} })), "whether 3 of them")
	expect(t, options(t, "", changed(func(_ *c, q *q) { q.Unverified = true })), "warn  scontrol ignores")
	expect(t, options(t, "", changed(func(_ *c, q *q) { q.Coverage = slurmstate.TooManyJobs })), "rest.max_jobs")
	expect(t, options(t, "", changed(func(_ *c, q *q) { q.Failure = errors.New("slow") })), "FAIL  the jobs cannot be read: slow")
	expect(t, options(t, "clusters: {open_partitions: gpus}", fixture.Lab(t, "24.11")), "FAIL  open_partitions", "cpu, gpu, short")
	expect(t, options(t, "clusters: {ssh: login}", nil), "FAIL  no route", "ssh -o BatchMode=yes login scontrol ping")
}

func TestRulesAreHeldAgainstTheCluster(t *testing.T) {
	lab := fixture.Lab(t, "24.11")
	alert := func(when string) string { return "alerts: {name: a, to: slack:C1, when: '" + when + "'}" }
	for when, want := range map[string]string{
		"free v100 >= 16":            "ok    a:",
		"fit 4 h100":                 "ok    a:",
		"nodes down":                 "ok    a:",
		"free a10 >= 1":              "FAIL  a: There are no a10 GPUs. Types here: a100,",
		"fit 1 a10":                  "FAIL  a: There are no a10 GPUs",
		"free v100 >= 17":            "FAIL  a: it can never fire. lab has at most 16 v100",
		"free cpus >= 5000":          "FAIL  a: it can never fire. lab has at most",
		"free a100 < 1 in cpu":       "FAIL  a: it can never fire. On lab, no node",
		"nodes down >= 20":           "FAIL  a: it can never fire. lab has only 12 nodes",
		"stranded gpus >= 50":        "FAIL  a: it can never fire. lab has at most 38 GPUs",
		"free v100 >= 9 on one node": "FAIL  a: it can never fire. lab has at most 8",
		"fit 5 h100":                 "FAIL  a: it can never fire",
		"free gpus >= 1 in gpux":     "FAIL  a: I know no partition gpux",
		"free gpus >= 1 on far":      "FAIL  a: there is no cluster far",
		"nodes hop1 down":            "FAIL  a: I know no node hop1",
	} {
		expect(t, options(t, alert(when), lab), want)
	}
	expect(t, options(t, alert("free v100 >= many"), lab), "FAIL", `config.yaml:3: alert "a": when:`)
	expect(t, options(t, alert("free a10 >= 1"), nil), "FAIL  no route", "warn  a was not compared")

	summary := func(keys string) string { return "summaries: {name: s, to: slack:C1, " + keys + "}" }
	expect(t, options(t, summary("at: '0 9 * * mon'"), lab), "ok    s, in the time zone")
	expect(t, options(t, summary("at: '9:00'"), lab), "FAIL", `config.yaml:3: summary "s": at:`)
	expect(t, options(t, summary("at: '0 9 * * *', partitions: [gpu, gpux]"), lab), "FAIL  s: I know no partition gpux")
}

func TestSendPostsOnceToEachDestinationThatPassed(t *testing.T) {
	o := options(t, "alerts: {name: a, when: nodes down, to: [slack:C1, slack:CGONE, slack:CMUTE]}\nsummaries: {at: 0 9 * * *, to: [slack:C1, slack:C2]}",
		fixture.Lab(t, "24.11"))
	expect(t, o, "FAIL  slack:CGONE: invite the bot")
	o.Send = true
	expect(t, o, "FAIL  slack:CMUTE: the test message was not posted: read-only", "ok    slack:C2: posted")
	if got := strings.Join(o.Platforms[chat.Slack].(*platform).posted, " "); got != "C1 C2" {
		t.Errorf("posted to %q", got)
	}
}

func TestFiles(t *testing.T) {
	o := options(t, "", fixture.Lab(t, "24.11"))
	if err := os.Chmod(o.Config.File, 0o644); err != nil {
		t.Fatal(err)
	}
	daemon, err := store.Open(o.Config.StateDir)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, o, "warn  it holds a token", "is sound", "is running on it")

	path := filepath.Join(o.Config.StateDir, store.FileName)
	if err := errors.Join(daemon.Close(), os.WriteFile(path, []byte(strings.Repeat("not a database", 100)), 0o600)); err != nil {
		t.Fatal(err)
	}
	expect(t, o, "FAIL  "+path)
	o.Config.StateDir = filepath.Join(path, "below-a-file")
	expect(t, o, "FAIL", "set state_dir")
}

func TestAlive(t *testing.T) {
	cfg := options(t, "", nil).Config
	alive := func(when string, want bool) {
		t.Helper()
		if err := doctor.Alive(t.Context(), cfg); (err == nil) != want {
			t.Errorf("%s: got %v", when, err)
		}
	}
	alive("before the first start", false)
	daemon, err := store.Open(cfg.StateDir)
	if err != nil {
		t.Fatal(err)
	}
	alive("running", true)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	cfg.Metrics.Listen = server.Listener.Addr().String()
	alive("serving metrics", true)
	server.Close()
	alive("not answering", false)
	if cfg.Metrics.Listen = ""; daemon.Close() != nil {
		t.Fatal("cannot close the store")
	}
	alive("stopped", false)
}

func TestLimits(t *testing.T) {
	limited := fixture.Limits(t)
	expect(t, options(t, "", limited), "read the limits of 12 associations and 5 QOS", "Slurm enforces associations, limits, qos, safe")
	for policy, wanted := range map[*slurmstate.Policy]string{
		nil: "the saved output has no limits", {Partial: true}: "associations are hidden",
		{Failure: errors.New("slurmdbd is down")}:    "cannot all be read: slurmdbd is down",
		{Associations: []slurmstate.Association{{}}}: "which QOS other people may use",
	} {
		expect(t, options(t, "", limited.WithPolicy(policy)), wanted)
	}
}
