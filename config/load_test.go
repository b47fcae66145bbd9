package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"slurmbot/slurmstate"
)

// isolate gives the test an empty home folder and no SLURMBOT_* variable.
func isolate(t *testing.T) (home string) {
	t.Helper()
	home = t.TempDir()
	t.Setenv("HOME", home)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "SLURMBOT_") || strings.HasPrefix(name, "XDG_") {
			t.Setenv(name, "")
		}
	}
	return home
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func loadText(t *testing.T, text string) (*Config, error) {
	t.Helper()
	return Load(write(t, filepath.Join(t.TempDir(), "c.yaml"), text))
}

func mustLoad(t *testing.T, text string) *Config {
	t.Helper()
	cfg, err := loadText(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	sameZone := cmp.Comparer(func(a, b *time.Location) bool { return a.String() == b.String() })
	if diff := cmp.Diff(want, got, sameZone, cmpopts.IgnoreTypes(Place(""))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestEveryKeyIsRead(t *testing.T) {
	isolate(t)
	got, err := Load("testdata/full.yaml")
	if err != nil {
		t.Fatal(err)
	}
	dir, _ := filepath.Abs("testdata")
	oslo, _ := time.LoadLocation("Europe/Oslo")
	channel, user := Address{"slack", "C0123456789"}, Address{"slack", "U012ABC"}
	expect(t, got, &Config{
		File: "testdata/full.yaml",
		Clusters: []Cluster{
			{
				Name: "lab", Poll: 10 * time.Second, LimitsPoll: 5 * time.Minute, Timeout: time.Minute, SSH: "bot@login.example.org",
				OpenPartitions: []string{"owned", "scavenge"}, ShowHidden: true,
				GPUMemory: map[string]slurmstate.MiB{"a100": 81920, "1g.10gb": 9728, "3090": 24576},
				Processes: &Processes{User: "monitor", Jump: "login.example.org"},
				Prometheus: &Prometheus{
					URL: "https://prometheus.example.org", User: "bot", TokenFile: "/etc/slurmbot/prometheus", CAFile: "/etc/ssl/site.pem",
					Selector: `cluster="lab", env!~"test|dev"`, IdleAfter: 2 * time.Hour, Poll: 5 * time.Minute, Timeout: time.Minute,
				},
			},
			{Name: "far", Poll: 30 * time.Second, REST: &REST{
				URL: "https://slurm.example.org:6820", User: "bot", TokenFile: dir + "/jwt", CAFile: "/etc/ssl/site.pem", MaxJobs: 2000,
			}},
			{Name: "socket", Poll: 30 * time.Second, REST: &REST{URL: "unix:///run/slurmrestd.sock", Token: "made-up-jwt"}},
			{
				Name: "saved", Poll: 30 * time.Second, From: []string{dir + "/saved", "/srv/nodes.txt"},
				Prometheus: &Prometheus{URL: "http://localhost:9090", Token: "made-up-bearer"},
			},
		},
		Slack: &Slack{
			BotToken: "xoxb-made-up", SigningSecret: "made-up-signing", Listen: "127.0.0.1:3000",
			APIURL: "http://127.0.0.1:1/api/", Command: "/hpc", AllowExternal: true,
		},
		Discord: &Discord{Token: "made-up-discord", Guilds: []string{"123456789012345678"}, APIURL: "http://127.0.0.1:2/api/", Prefix: "!"},
		Access: Access{
			Channels: []Address{channel}, Users: []Address{user, {"discord", "345678901234567890"}}, Admins: []Address{user},
			Links: []Link{{User: user, Login: "alice", Cluster: "lab"}}, QuestionsPerMinute: 5, Operators: []Address{user},
		},
		Channels: Channels{{ID: channel, Account: "physics", Partition: "gpu", Cluster: "lab"}},
		Privacy:  PrivacyOwn,
		Alerts: []Alert{{
			Name: "v100s-free", When: "free v100 >= 8", For: time.Minute, Margin: 2, Rearm: time.Hour, Repeat: 36 * time.Hour,
			Recovery: true, Quiet: &QuietHours{From: 22 * time.Hour, To: 450 * time.Minute},
			To: []Address{channel, {"discord", "234567890123456789"}}, Mention: []Address{{"slack", "S42"}}, Note: "See runbook RB7",
		}},
		Watches: Watches{PerUser: 3, Expire: 48 * time.Hour},
		Summaries: []Summary{{
			Name: "morning", At: "0 9 * * mon-fri", To: []Address{channel},
			Sections: []Section{SectionCapacity, SectionProblems}, Cluster: "lab", Partitions: []string{"gpu"}, Accounts: []string{"physics"},
		}},
		History:  History{Retention: 2160 * time.Hour},
		Problems: Problems{LoadWarning: 1.5, LoadRed: 3, MemoryWarning: 15, MemoryRed: 5, Grace: 5 * time.Minute},
		Timezone: oslo,
		StateDir: dir + "/state",
		Metrics:  Metrics{Listen: "127.0.0.1:9817"},
	})
}

func TestDefaults(t *testing.T) {
	home := isolate(t)
	want := &Config{
		Clusters: []Cluster{{Poll: 30 * time.Second}},
		Access:   Access{QuestionsPerMinute: 30},
		Watches:  Watches{PerUser: 10, Expire: 168 * time.Hour},
		History:  History{Retention: 8760 * time.Hour},
		Problems: Problems{LoadWarning: 2, LoadRed: 4, MemoryWarning: 20, MemoryRed: 10, Grace: 15 * time.Minute},
		Timezone: time.Local,
		StateDir: home + "/.local/state/slurmbot",
	}
	for _, text := range []string{"", "# nothing yet\n", "---\n", "clusters:\nalerts:\naccess:\n"} {
		got := mustLoad(t, text)
		got.File = ""
		expect(t, got, want)
	}
	t.Setenv("SLURMBOT_PRIVACY", "own")
	expect(t, Default(), want)
}

func TestWhichFileIsRead(t *testing.T) {
	home := isolate(t)
	found := func(path string) string {
		cfg, err := Load(path)
		if err != nil {
			t.Fatal(err)
		}
		return cfg.File
	}
	inHome := write(t, home+"/.config/slurmbot/config.yaml", "")
	expect(t, found(""), inHome)
	t.Setenv("XDG_CONFIG_HOME", home+"/xdg")
	inXDG := write(t, home+"/xdg/slurmbot/config.yaml", "")
	expect(t, found(""), inXDG)
	t.Setenv("SLURMBOT_CONFIG", write(t, home+"/named.yaml", ""))
	expect(t, found(""), home+"/named.yaml")
	expect(t, found(inHome), inHome)

	expect(t, firstPresent(home+"/none", inHome), inHome)
	expect(t, firstPresent(home+"/none", home+"/none"), "")
	if _, err := Load(home + "/none"); err == nil || !strings.Contains(err.Error(), "slurmbot init") {
		t.Errorf("a named file that is missing gave %v", err)
	}
}

func TestEnvironmentAlone(t *testing.T) {
	home := isolate(t)
	for name, value := range map[string]string{
		"CLUSTERS_0_NAME": "lab", "CLUSTERS_0_REST_URL": "http://127.0.0.1:6820", "CLUSTERS_1_NAME": "far", "CLUSTERS_1_SSH": "far",
		"DISCORD_TOKEN_FILE": write(t, home+"/token", "\ufeffmade-up\r\n"), "DISCORD_GUILDS": "11, 22",
		"ALERTS_0_NAME": "a", "ALERTS_0_WHEN": "free >= 1", "ALERTS_0_FOR": "2m", "ALERTS_0_TO": "discord:33",
		"STATE_DIR": "~/s", "SHARED": "not ours to read",
	} {
		t.Setenv("SLURMBOT_"+name, value)
	}
	cfg := mustLoad(t, "")
	expect(t, cfg.Clusters, []Cluster{
		{Name: "lab", Poll: 30 * time.Second, REST: &REST{URL: "http://127.0.0.1:6820"}}, {Name: "far", Poll: 30 * time.Second, SSH: "far"},
	})
	expect(t, cfg.Discord, &Discord{Token: "made-up", Guilds: []string{"11", "22"}, APIURL: "https://discord.com/api/"})
	expect(t, cfg.Alerts, []Alert{{Name: "a", When: "free >= 1", For: 2 * time.Minute, Rearm: 2 * time.Minute, To: []Address{{"discord", "33"}}}})
	expect(t, cfg.StateDir, home+"/s")
}

func TestAnAPIURLVariableAloneTurnsNothingOn(t *testing.T) {
	isolate(t)
	t.Setenv("SLURMBOT_SLACK_API_URL", "http://127.0.0.1:1/")
	t.Setenv("SLURMBOT_DISCORD_API_URL", "http://127.0.0.1:2/")
	cfg := mustLoad(t, "discord: {token: made-up, guilds: 11}")
	expect(t, cfg.Slack, nil)
	expect(t, cfg.Discord.APIURL, "http://127.0.0.1:2/")
}

func TestEnvironmentBeatsTheFile(t *testing.T) {
	home := isolate(t)
	t.Setenv("SLURMBOT_CLUSTERS_0_POLL", "5s")
	t.Setenv("SLURMBOT_SLACK_BOT_TOKEN", "xoxb-variable")
	t.Setenv("SLURMBOT_SLACK_APP_TOKEN_FILE", write(t, home+"/app", "xapp-file\n"))
	cfg := mustLoad(t, "clusters: [{name: lab, poll: 1m}]\nslack: {bot_token_file: missing, app_token: xapp-config}")
	expect(t, cfg.Clusters, []Cluster{{Name: "lab", Poll: 5 * time.Second}})
	expect(t, cfg.Slack, &Slack{BotToken: "xoxb-variable", AppToken: "xapp-file", APIURL: "https://slack.com/api/", Command: "/slurm"})
}

func TestConfigAsPeopleTypeIt(t *testing.T) {
	isolate(t)
	const tidy = `clusters:
  - name: lab
    show_hidden: true
discord:
  token: made-up
  guilds: ["123456789012345679"]
access:
  links:
    - user: "discord:234567890123456789"
      login: "007"
summaries:
  - at: "0 9 * * *"
    to: ["discord:234567890123456789"]
`
	want := mustLoad(t, tidy)
	expect(t, want.Access.Links[0].Login, "007")
	expect(t, want.Discord.Guilds, []string{"123456789012345679"})
	expect(t, len(want.Summaries[0].Sections), 8)
	for name, text := range map[string]string{
		"CRLF":              strings.ReplaceAll(tidy, "\n", "\r\n"),
		"BOM":               "\ufeff" + tidy,
		"UTF-16":            "\xff\xfe" + strings.Join(strings.Split(tidy, ""), "\x00") + "\x00",
		"no quotes":         strings.ReplaceAll(tidy, `"`, ""),
		"no brackets":       strings.NewReplacer("[", "", "]", "").Replace(tidy),
		"no dashes":         strings.ReplaceAll(tidy, "- ", "  "),
		"tab after a colon": strings.ReplaceAll(tidy, ": ", ":\t"),
		"capitals":          strings.NewReplacer("clusters", "Clusters", "token", "TOKEN", `"discord:`, `"Discord:`).Replace(tidy),
		"yes":               strings.ReplaceAll(tidy, "true", "yes"),
		"Bot prefix":        strings.ReplaceAll(tidy, "made-up", "Bot made-up"),
		"document marks":    "---\n" + tidy + "---\n",
		"anchor":            strings.NewReplacer(`user: "`, `user: &a "`, `["discord:234567890123456789"]`, "[*a, *a]").Replace(tidy),
	} {
		t.Run(name, func(t *testing.T) {
			got := mustLoad(t, text)
			got.File = want.File
			expect(t, got, want)
		})
	}
}

func TestAnEmptyVariableOpensNoAccessList(t *testing.T) {
	isolate(t)
	t.Setenv("SLURMBOT_ACCESS_USERS", "")
	if _, err := Load(""); err == nil || !strings.Contains(err.Error(), "would admit nobody") {
		t.Errorf("got %v", err)
	}
}
