package config

import (
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestSlipsAreNamedByTheirLine(t *testing.T) {
	isolate(t)
	const prompt = ":1: this line is a shell's prompt"
	for text, want := range map[string]string{
		withSlack + "access:\n  users: []":                     ":3: access.users: is empty",
		withSlack + "access:\n  channels: ''":                  ":3: access.channels: is empty",
		"$ cat config.yaml\nprivacy: own\n":                    prompt,
		"$ cat config.yaml\n# ours\n---\nprivacy: own\n":       prompt,
		"[bob@login01 ~]$ cat config.yaml\nprivacy: own\n":     prompt,
		"(base) bob@login:~/etc$ cat config.yaml\nalerts: []":  prompt,
		"bob@mac ~ % cat config.yaml\nprivacy: own\n":          prompt,
		"PS C:\\bot> type config.yaml\r\nprivacy: own\r\n":     prompt,
		"privacy: own\n[bob@login01 ~]$ \n":                    ":2: this line is a shell's prompt",
		withSlack + "alerts:\n- {<<: ops, name: a, when: any}": ":3: << takes the keys of an entry",
	} {
		if _, err := loadText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestMergeKeys(t *testing.T) {
	isolate(t)
	cfg := mustLoad(t, withSlack+`alerts:
- &ops {name: a, when: nodes down, for: 5m, to: ["slack:C1"]}
- {<<: *ops, name: b, when: nodes drained}
- &slow {name: c, for: 1h, <<: *ops}
- {<<: [*slow, *ops], name: d}
- &loop {<<: [*loop, *ops], name: e}
`)
	rule := func(name, when string, wait time.Duration) Alert {
		return Alert{Name: name, When: when, For: wait, Rearm: wait, To: []Address{{"slack", "C1"}}}
	}
	expect(t, cfg.Alerts, []Alert{
		rule("a", "nodes down", 5*time.Minute), rule("b", "nodes drained", 5*time.Minute), rule("c", "nodes down", time.Hour),
		rule("d", "nodes down", time.Hour), rule("e", "nodes down", 5*time.Minute),
	})
}

func TestTheServicesUserFindsTheServicesFiles(t *testing.T) {
	isolate(t)
	t.Setenv("HOME", "/var/lib/slurmbot")
	expect(t, Default().StateDir, "/var/lib/slurmbot")
	expect(t, EnvironmentFile("/srv/other.yaml"), "/etc/slurmbot/environment")
	t.Setenv("HOME", "/home/bob")
	expect(t, Default().StateDir, "/home/bob/.local/state/slurmbot")
	expect(t, EnvironmentFile("/etc/slurmbot/config.yaml"), "/etc/slurmbot/environment")
	expect(t, EnvironmentFile("/tmp/config.yaml"), "")
}

// The expected values follow EnvironmentFile= in systemd.exec(5).
func TestVariablesAreReadAsSystemdReadsThem(t *testing.T) {
	got, err := ReadEnvironment(write(t, filepath.Join(t.TempDir(), "environment"),
		"# A=comment\n; B=comment\nno assignment\nPATH=$PATH:/opt/slurm bin \r\n  C = \"a \\\"b\\\" \\n\"\nD='x\nE=y'\nF=one\\\ntwo\nG=\n"))
	if err != nil {
		t.Fatal(err)
	}
	expect(t, got, map[string]string{"PATH": "$PATH:/opt/slurm bin", "C": `a "b" \n`, "D": "x\nE=y", "F": "onetwo", "G": ""})
}
