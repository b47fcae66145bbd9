package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"
)

// withSlack takes one line, so what follows it starts on line 2.
const withSlack = "slack: {bot_token: xoxb-1, app_token: xapp-1}\n"

func alertTo(to string) string {
	return withSlack + "alerts:\n- name: a\n  when: free >= 1\n  to: " + to + "\n"
}

func TestEachMistakeIsNamedWithItsRemedy(t *testing.T) {
	isolate(t)
	for text, want := range map[string]string{
		"timezon: UTC":                                        `:1: timezon: unknown key; did you mean "timezone"?`,
		"alrets:":                                             `:1: alrets: unknown key; did you mean "alerts"?`,
		"metrcs: {}":                                          `:1: metrcs: unknown key; did you mean "metrics"?`,
		"metrcs: {listen: ':1'}":                              `:1: metrcs: unknown key; did you mean "metrics"?`,
		"clusters:\n- pol: 5s":                                `:2: clusters[0].pol: unknown key; did you mean "poll"?`,
		"history:\nretention: 5d":                             `:2: retention: unknown key; did you mean history.retention? Check its indentation`,
		"watches: {maximum: 5}":                               `of per_user, expire`,
		"history.retention: 5d":                               `:1: "history.retention" is not a key`,
		"history:\n\u00a0\u00a0retention: 5d":                 `:2: "\u00a0\u00a0retention" is not a key`,
		"clusters:\n- poll: 30":                               `:2: clusters[0].poll: 30 has no unit; write 30s, 30m, 30h or 30d`,
		"clusters:\n- poll: 10ms":                             `the least is 1s`,
		"clusters:\n- poll: 00:30":                            `"00:30" is not a duration`,
		"clusters:\n\t- name: a":                              `:2: this line is indented with a tab`,
		"clusters:\n- name: a\n\tpoll: 5s":                    `:3: this line is indented with a tab`,
		"privacy:\u00a0own\ntimezone: UTC":                    `:1: this line holds a no-break space`,
		"```yaml\nprivacy: own\n```":                          `remove those lines`,
		"clusters: lab":                                       `:1: clusters: takes a list of entries`,
		"clusters: [lab]":                                     `:1: clusters[0]: takes keys of its own`,
		"clusters: [{name: a}, {ssh: b}]":                     `clusters[1].name: missing; with several clusters`,
		"clusters: [{name: a}, {name: A}]":                    `clusters[1].name: "A" is also the name of clusters[0]`,
		"clusters: [{name: “lab”}]":                           `curly quotes`,
		"clusters: [{name: my lab}]":                          `not one word`,
		"clusters: [{ssh: -p 22 host}]":                       `put options in ~/.ssh/config`,
		"clusters: [{ssh: a, from: b}]":                       `keep one of ssh, rest and from`,
		"clusters: [{rest: {user: a}}]":                       `clusters[0].rest.url: missing`,
		"clusters: [{rest: {url: 'h:6820'}}]":                 `start it with https:// or http:// or unix:///`,
		"clusters: [{processes: false}]":                      `clusters[0].processes: takes keys of its own`,
		"clusters: [{gpu_memory: 80G}]":                       `"80G" is not a GPU type and its memory`,
		"clusters:\n- gpu_memory:\n    t4: 16G\n    a100: 80": `:4: clusters[0].gpu_memory[1]: "a100": "80" is not an amount of memory`,
		"clusters: [{gpu_memory: {a100: }}]":                  `"a100": "" is not an amount`,
		"clusters: [{gpu_memory: {a100: 80M}}]":               `no GPU has "80M"`,
		"clusters: [{gpu_memory: {a100: 8G, A100: 4G}}]":      `"a100" is given twice`,
		"clusters: [{show_hidden: maybe}]":                    `write true or false`,
		"privacy: open\nprivacy: own":                         `:2: privacy: given twice, first on line 1`,
		"privacy: open\n---\nprivacy: own":                    `:2: a second YAML document`,
		"privacy: private":                                    `write "open" or "own"`,
		"privacy: [own]":                                      `takes a single value`,
		"privacy = 'own'":                                     `:1: this is not a YAML config`,
		"privacy: own\n  timezone: UTC":                       `:2: not valid YAML`,
		"privacy: \xe5pen":                                    `save the file as UTF-8`,
		"timezone: Oslo":                                      `IANA name`,
		"state_dir: $HOME/state":                              `set SLURMBOT_STATE_DIR`,
		"metrics: {listen: 9817}":                             `write "127.0.0.1:9817"`,
		"watches: {per_user: 1.5}":                            `a whole number, 1 or more`,
		"watches: &w {per_user: *w}":                          `takes a single value`,
		"problems: {memory_red: 0.1}":                         `write 10% or 0.1%`,
		"problems: {load_warning: 5}":                         `problems.load_red: 4 is below load_warning`,
		"problems: {load_red: NaN}":                           `a number above 0`,
		"slack: {bot_token: xapp-1, app_token: xoxb-1}":       `slack.bot_token: is swapped with app_token`,
		"slack: {bot_token: xoxp-1, app_token: xapp-1}":       `does not start with xoxb-`,
		"slack: {bot_token: xoxb-1}":                          `slack.app_token: missing`,
		"slack: {bot_token: xoxb-1, listen: ':1'}":            `slack.signing_secret: missing`,
		"slack: {bot_token: xoxb-1, signing_secret: a}":       `slack.listen: missing`,
		"slack: {bot_token_file: no, app_token: xapp-1}":      `slack.bot_token_file: cannot read`,
		"discord: {token: a, token_file: b, guilds: 1}":       `keep one of them`,
		"discord: {token: xoxb-1, guilds: 1}":                 `holds a Slack token`,
		"discord: {token: a}":                                 `discord.guilds: missing`,
		"discord: {token: a, guilds: [1.2345e+17]}":           `discord.guilds[0]: "1.2345e+17" is not a Discord id`,
		"discord:\n token: a\n guilds: 1\n prefix: !s":        `:4: discord.prefix: YAML takes what starts with ! for a tag`,
		"discord:\n token: a\n guilds: 1\n prefix: !":         `needs quotes`,
		"summaries:\n- at: */5 * * * *":                       `:2: a value that starts with * or @ needs quotes`,
		withSlack + "access:\n  channels: #gpu":               `:3: access.channels: has no value`,
		withSlack + "access: {admins: slack:C1}":              `C1 is not the id of a user`,
		alertTo("#gpu"):                                       `:5: alerts[0].to: has no value`,
		alertTo("[#gpu]"):                                     `:5: # starts a comment`,
		alertTo("\n  - #gpu"):                                 `:6: alerts[0].to[0]: has no value`,
		alertTo("'#gpu'"):                                     `"#gpu" is not an id; write "slack:C0123456789"`,
		alertTo("slack:#gpu"):                                 `"#gpu" is not a Slack id`,
		alertTo("C0123"):                                      `write "slack:C0123"`,
		alertTo("234567890123456789"):                         `write "discord:234567890123456789"`,
		alertTo("\n  - slack: C0123"):                         `:6: alerts[0].to[0]: takes a single value`,
		alertTo("[]"):                                         `alerts[0].to: missing`,
		alertTo("discord:1"):                                  `add a discord section`,
		alertTo("slack:C1\n  quiet: 10pm-7am"):                `write one like 22:00-07:00`,

		withSlack + "summaries: [{at: x, to: slack:C1, sections: wait}]":                  `the nearest is "waits"`,
		withSlack + "clusters: {name: lab}\nsummaries: {at: x, to: slack:C1, cluster: l}": `the nearest is "lab"`,
	} {
		_, err := loadText(t, text)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "c.yaml") || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q\n got: %v\nwant the file and this one mistake: %s", text, err, want)
		}
	}
}

func TestAllMistakesComeAtOnceInTheOrderOfTheFile(t *testing.T) {
	t.Chdir(isolate(t))
	t.Setenv("SLURMBOT_WATCHES_EXPIRE", "3")
	t.Setenv("SLURMBOT_HISTORY_RETENSION", "3d")
	_, err := Load(write(t, "c.yaml", "timezon: UTC\nclusters:\n  - poll: 30\nalerts:\n  - name: a\n    to: slack:C1\n"))
	expect(t, fmt.Sprint(err), `$SLURMBOT_WATCHES_EXPIRE: watches.expire: 3 has no unit; write 3s, 3m, 3h or 3d
$SLURMBOT_HISTORY_RETENSION: unknown variable; did you mean SLURMBOT_HISTORY_RETENTION?
c.yaml:1: timezon: unknown key; did you mean "timezone"?
c.yaml:3: clusters[0].poll: 30 has no unit; write 30s, 30m, 30h or 30d
c.yaml:5: alerts[0].when: missing; give a condition, such as "free a100 >= 4"
c.yaml:6: alerts[0].to: slack:C1 is on a platform that is not configured; add a slack section with its token, or remove this`)
}

func TestSecretsPrintMasked(t *testing.T) {
	isolate(t)
	cfg, err := Load("testdata/full.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	for _, value := range []any{cfg, *cfg.Slack, cfg.Discord, cfg.Clusters[2].REST, cfg.Slack.BotToken} {
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d", "%x"} {
			fmt.Fprintf(&out, verb+"\n", value)
		}
		slog.New(slog.NewTextHandler(&out, nil)).Info("", "value", value)
		slog.New(slog.NewJSONHandler(&out, nil)).Info("", "value", value)
		if err := json.NewEncoder(&out).Encode(value); err != nil {
			t.Fatal(err)
		}
	}
	if text := out.String(); strings.Contains(text, "made-up") || strings.Contains(text, fmt.Sprintf("%x", "made-up")) || !strings.Contains(text, mask) {
		t.Errorf("a secret shows, or no mask does:\n%s", text)
	}
}

func TestErrorsNeverShowASecret(t *testing.T) {
	isolate(t)
	const core = "5ec2e75ec2e7"
	// These are made up, in the forms of a bot token, an app token, a signing secret, a Discord token and a JWT.
	secrets := []string{
		"xoxb-1-" + core, "xapp-1-" + core, core + "0123456789abcdef0123",
		"MTIzNDU2Nzg5MDEyMzQ1Njc4.GaBcDe." + core + "AbCdEfGhIjKlMnOpQr", "eyJhbGc." + core + ".sig",
	}
	for _, layout := range []string{
		"§", "§:", "slack: §", "slack:\n  bot_token:§", "slack: {bot_token:§}", "slack:\n\tbot_token: §", "slack:\n  bot_token: \"§",
		"slack:\n  bot_token: *§", "slack:\n  bot_token: !§", "slack:\n  bot_token: “§”", "slack:\n  bot_token: [§]", "slack:\n  bot_tokn: §",
		"slack:\n  bot_token: § §", "slack:\n  bot_token: §\n  bot_token: §", "slack:\n  bot_token §\n  app_token: x", "slack:\n  §: x",
		"slack:\n  bot_token_file: §", "slack:\n  bot_token_file: ./§", "slack:\n  listen: §", "slack:\n  command: /x§",
		"discord:\n  guilds: §", "clusters:\n- rest: {url: 'https://bot:§@host'}", "clusters:\n- poll: §", alertTo("§"), alertTo("slack:§"),
	} {
		for _, secret := range secrets {
			text := strings.ReplaceAll(layout, "§", secret)
			if _, err := loadText(t, text); err == nil || strings.Contains(err.Error(), core) {
				t.Errorf("%q gave: %v", text, err)
			}
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(alertTo("[slack:C1]"))
	f.Add("clusters: &a [{rest: *a}]\n? [a]\n: b\n")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "_file") {
			t.Skip("it could name any file")
		}
		if cfg, err := loadText(t, text); err == nil && (len(cfg.Clusters) == 0 || cfg.Clusters[0].Poll <= 0) {
			t.Errorf("accepted with no cluster to poll: %+v", cfg)
		}
	})
}
