package bot_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dlclark/regexp2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"slurmbot/bot"
	"slurmbot/bot/internal/platform/discord"
)

// lookahead runs the schema's patterns, which Go's regexp refuses.
type lookahead struct{ *regexp2.Regexp }

func (l lookahead) MatchString(text string) bool {
	matched, err := l.Regexp.MatchString(text)
	return matched && err == nil
}

func TestTheManualsInvitationAsksForWhatTheBotNeeds(t *testing.T) {
	page, err := os.ReadFile("../docs/discord.md")
	if want := fmt.Sprintf("&permissions=%d\n", discord.Permissions); err != nil || !strings.Contains(string(page), want) {
		t.Errorf("the page lacks %q (%v)", want, err)
	}
}

func TestTheManifestFollowsSlacksSchema(t *testing.T) {
	shared := os.Getenv("SLURMBOT_SHARED")
	if shared == "" {
		t.Skip("SLURMBOT_SHARED is not set, so Slack's schema is not at hand")
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseRegexpEngine(func(pattern string) (jsonschema.Regexp, error) {
		compiled, err := regexp2.Compile(pattern, regexp2.ECMAScript)
		return lookahead{compiled}, err
	})
	schema, err := compiler.Compile(filepath.Join(shared, "reference", "chat-schemas", "slack-manifest.schema.1.0.0.json"))
	if err != nil {
		t.Fatal(err)
	}
	validate := func(manifest string) error {
		parsed, err := jsonschema.UnmarshalJSON(strings.NewReader(manifest))
		if err != nil {
			t.Fatal(err)
		}
		return schema.Validate(parsed)
	}
	if err := validate(bot.SlackManifest()); err != nil {
		t.Error(err)
	}
	if validate(strings.Replace(bot.SlackManifest(), "socket_mode_enabled", "socket_mode", 1)) == nil {
		t.Error("the schema let a wrong key through, so it shows nothing")
	}
}
