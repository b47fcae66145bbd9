package config

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const bothPlatforms = "slack: {bot_token: xoxb-1, app_token: xapp-1}\ndiscord: {token: t, guilds: ['1']}\n"

func loadLinks(t *testing.T, csv string) ([]Link, error) {
	t.Helper()
	path := write(t, filepath.Join(t.TempDir(), "links.csv"), csv)
	cfg, err := loadText(t, bothPlatforms+"access:\n  links: [{user: 'slack:UALICE', login: alice}]\n  links_file: "+path)
	if err != nil {
		return nil, err
	}
	return cfg.Access.Links, nil
}

func TestTheLinksFileAsPeopleSaveIt(t *testing.T) {
	const clean = "user,login\nslack:UBOB,bob\ndiscord:234567890123456789,carol\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))
	for name, text := range map[string]string{
		"clean":        clean,
		"excel":        "\ufeffUser;LOGIN\r\nslack:UBOB;bob\r\n;\r\ndiscord:234567890123456789;carol\r\n",
		"unicode text": utf16,
		"old mac":      strings.ReplaceAll(clean, "\n", "\r"),
		"titled":       "sep=,\nStaff of the centre,,\n\n" + clean + "\n\n",
		"more columns": "name,login,user\n\"B, the first\",bob,slack:UBOB\nC,\"carol\", discord:234567890123456789 ,\n",
		"joined":       clean + "# from the other list\n" + clean + "slack:UALICE,alice",
		"with notes":   "user,login,note\nslack:UBOB,bob,\"two\r\nlines\"\ndiscord:234567890123456789,carol,",
	} {
		links, err := loadLinks(t, text)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		expect(t, links, []Link{
			{User: Address{"slack", "UALICE"}, Login: "alice"}, {User: Address{"slack", "UBOB"}, Login: "bob"},
			{User: Address{"discord", "234567890123456789"}, Login: "carol"},
		})
	}
}

func TestABadLinkIsNamedByItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"user,login\n\nUBOB,bob":                       `links.csv:3: the platform is missing; write "slack:UBOB"`,
		"user,login\nslack:UBOB":                       "links.csv:2: the row needs a user and a login",
		"user,login\nslack:UBOB,bob,carol":             "links.csv:2: the row has 3 columns",
		"user,login\nslack:UBOB,bob smith":             `links.csv:2: "bob smith" is not a login`,
		"user,login\nslack:UALICE,bob":                 "links.csv:2: slack:UALICE is already linked to alice",
		"user,login\n\"slack:UBOB,bob\nslack:UCAROL,c": "links.csv:2: ",
		"user,login\ndiscord:2.34568E+17,carol":        "links.csv:2: \"2.34568E+17\" is not a Discord id",
		"slack:UBOB,bob":                               "has no header",
		"":                                             "has no header",
		"user,login\n" + strings.Repeat(" ", 8<<20):    "limit of 8 MiB",
	} {
		if _, err := loadLinks(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func TestMistakesInTheKeysForGroups(t *testing.T) {
	for text, want := range map[string]string{
		`channels: [{id: "slack:C1"}, {id: "slack:C1", account: a}]`:                      "listed twice",
		`alerts: [{name: a, when: nodes down, to: ["slack:C1"], mention: ["discord:4"]}]`: "would never be pinged",
		`alerts: [{name: a, when: nodes down, to: ["slack:C1"], mention: ["slack:C4"]}]`:  "not the id of a user or user group",
		`alerts: [{name: Chat-1, when: nodes down, to: ["slack:C1"]}]`:                    "kept for what is made in chat",
	} {
		if _, err := loadText(t, bothPlatforms+text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
