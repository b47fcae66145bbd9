package setup_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"slurmbot/bot/internal/alert"
	"slurmbot/bot/internal/condition"
	"slurmbot/bot/internal/setup"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// options finds the snapshot, or no cluster if it is nil.
func options(t *testing.T, snapshot *slurmstate.Snapshot) (setup.Options, *strings.Builder) {
	out := &strings.Builder{}
	return setup.Options{
		Path: filepath.Join(t.TempDir(), "new", "config.yaml"), Out: out,
		Apps: setup.Apps{SlackScopes: []string{"commands"}, DiscordPermissions: 42},
		Read: func(context.Context, config.Cluster) (*slurmstate.Snapshot, error) {
			if snapshot == nil {
				return nil, errors.New("no scontrol")
			}
			return snapshot, nil
		},
	}, out
}

func run(t *testing.T, o setup.Options) *config.Config {
	t.Helper()
	if err := setup.Run(t.Context(), o); err != nil {
		t.Fatal(err)
	}
	return load(t, o.Path)
}

func load(t *testing.T, path string) *config.Config {
	t.Helper()
	cfg, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

// fillIn does to the file what its comments ask of the reader.
func fillIn(t *testing.T, path string) *config.Config {
	t.Helper()
	text, _ := os.ReadFile(path)
	filled := strings.NewReplacer(`bot_token: ""`, "bot_token: xoxb-1", `app_token: ""`, "app_token: xapp-1", ` token: ""`, " token: t",
		"guilds: []", "guilds: [1]", "CHANNEL_ID", "C1").Replace(regexp.MustCompile(`(?m)^( *)# `).ReplaceAllString(string(text), "$1"))
	if err := os.WriteFile(path, []byte(filled), 0o600); err != nil {
		t.Fatal(err)
	}
	return load(t, path)
}

func answers(t *testing.T, lines ...string) setup.Prompter {
	return func(prompt string, hidden bool) (string, error) {
		if hidden != strings.Contains(strings.ToLower(prompt), "token") {
			t.Errorf("%q: hidden is %v", prompt, hidden)
		}
		if len(lines) == 0 {
			return "", io.EOF
		}
		line := lines[0]
		lines = lines[1:]
		return line, nil
	}
}

func TestWithoutATerminal(t *testing.T) {
	o, out := options(t, fixture.Lab(t, "24.11"))
	cfg := run(t, o)
	if cfg.Clusters[0].Name != "lab" || cfg.Slack != nil || cfg.Discord != nil || len(cfg.Alerts) > 0 {
		t.Errorf("got %+v, want the lab alone", cfg)
	}
	if info, err := os.Stat(o.Path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v, %v; want 0600", info.Mode(), err)
	}
	for _, want := range []string{"lab, with 12 nodes and 38 GPUs", `"socket_mode_enabled": true`, "client_id=APPLICATION_ID", "permissions=42", "slurmbot doctor --config " + o.Path} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the output lacks %q:\n%s", want, out)
		}
	}
	if cfg = fillIn(t, o.Path); cfg.Slack == nil || cfg.Discord == nil || len(cfg.Alerts) != 1 || len(cfg.Summaries) != 1 {
		t.Errorf("filled in, got %+v", cfg)
	}
}

func TestTheAlertFitsTheCluster(t *testing.T) {
	with := func(name string, gpus ...slurmstate.NodeGPUs) *slurmstate.Snapshot {
		return slurmstate.NewSnapshot(slurmstate.Contents{Cluster: name, Nodes: []slurmstate.Node{{Name: "n1", GPUs: gpus}}})
	}
	nodesDown := condition.Condition{Subject: condition.NodesDown, Count: 1}
	for name, c := range map[string]struct {
		snapshot *slurmstate.Snapshot
		want     condition.Condition
	}{
		"lab":        {fixture.Lab(t, "24.11"), condition.Condition{Subject: condition.FreeGPUCount, GPUType: "v100", Count: 8}},
		"untyped":    {with("007", slurmstate.NodeGPUs{Total: 2}), condition.Condition{Subject: condition.FreeGPUCount, Count: 2}},
		"MIG only":   {with("x", slurmstate.NodeGPUs{Type: "1g.10gb", Total: 7}), nodesDown},
		"odd names":  {with("a\nprivacy: open", slurmstate.NodeGPUs{Type: "x\nprivacy: open", Total: 1}), nodesDown},
		"no cluster": {nil, nodesDown},
	} {
		t.Run(name, func(t *testing.T) {
			o, _ := options(t, c.snapshot)
			run(t, o)
			cfg := fillIn(t, o.Path)
			rules, err := alert.ParseRules(cfg.Alerts)
			if err != nil || cfg.Privacy != config.PrivacyAuto {
				t.Fatal(err, cfg.Privacy)
			}
			if diff := cmp.Diff(c.want.String(), rules[0].Condition.String()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestTheWayToTheClusterIsKept(t *testing.T) {
	for _, cluster := range []config.Cluster{
		{SSH: "me@login"}, {From: []string{"/saved: #1"}}, {REST: &config.REST{URL: "https://slurm.example.org", TokenFile: "/jwt"}},
	} {
		o, _ := options(t, nil)
		o.Cluster, cluster.Poll = cluster, config.Default().Clusters[0].Poll
		if diff := cmp.Diff(cluster, run(t, o).Clusters[0]); diff != "" {
			t.Error(diff)
		}
	}
}

func TestInATerminal(t *testing.T) {
	const discordToken = "MTIzNDU2Nzg5MDEyMzQ1Njc4.made.up" // The first part is 123456789012345678.
	o, out := options(t, fixture.Lab(t, "24.11"))
	o.Prompter = answers(t, "teams", "Both", "xapp-swapped", " xoxb-made-up ", "xapp-made-up", "#gpu", "C0123", discordToken, "223456789012345678", "323456789012345678")
	cfg := run(t, o)
	to := []config.Address{{Platform: "slack", ID: "C0123"}, {Platform: "discord", ID: "323456789012345678"}}
	if cfg.Slack.BotToken != "xoxb-made-up" || cfg.Slack.AppToken != "xapp-made-up" || cfg.Discord.Token != discordToken ||
		cfg.Discord.Guilds[0] != "223456789012345678" || !cmp.Equal(cfg.Alerts[0].To, to) || !cmp.Equal(cfg.Summaries[0].To, to) {
		t.Errorf("got %+v", cfg)
	}
	if text := out.String(); !strings.Contains(text, "client_id=123456789012345678&") || regexp.MustCompile(`made.up|swapped`).MatchString(text) {
		t.Errorf("want the invite link and no token:\n%s", text)
	}
}

func TestGivingUpWritesNothing(t *testing.T) {
	o, _ := options(t, nil)
	o.Prompter = answers(t, "slack", "xoxb-1")
	err := setup.Run(t.Context(), o)
	if _, statErr := os.Stat(o.Path); err == nil || statErr == nil {
		t.Errorf("Run gave %v, and the file %v", err, statErr)
	}
}

func TestNothingIsReplaced(t *testing.T) {
	for _, when := range []string{"before", "meanwhile"} {
		o, _ := options(t, nil)
		o.Path = filepath.Join(t.TempDir(), "config.yaml")
		o.Prompter = func(string, bool) (string, error) { return "", os.WriteFile(o.Path, []byte("mine"), 0o600) }
		if when == "before" {
			_, _ = o.Prompter("", false)
		}
		err := setup.Run(t.Context(), o)
		if text, _ := os.ReadFile(o.Path); err == nil || !strings.Contains(err.Error(), "left as it is") || string(text) != "mine" {
			t.Errorf("a file made %s: Run gave %v, and left %q", when, err, text)
		}
	}
}

func TestAVariableThatIsWrongDoesNotHideTheSteps(t *testing.T) {
	t.Setenv("SLURMBOT_SLACK_BOT_TOKEN", "xoxb-1")
	o, out := options(t, nil)
	err := setup.Run(t.Context(), o)
	if err == nil || !strings.Contains(err.Error(), "app_token: missing") || !strings.Contains(out.String(), "connections:write") {
		t.Errorf("got %v after:\n%s", err, out)
	}
}
