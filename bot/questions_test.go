package bot_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"slurmbot/bot"
	"slurmbot/bot/internal/question"
)

var (
	questions = bot.Questions(bot.Keepers{})
	labNames  = strings.NewReplacer("{job}", "61", "{node}", "hop01", "{type}", "a100")
)

// The reference's table is the list of questions, row for row.
func TestReferenceListsEveryQuestion(t *testing.T) {
	page, err := os.ReadFile("../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "## Commands\n")
	section, _, _ = strings.Cut(strings.TrimSpace(section), "\n\n")
	if rows := strings.Count(section, "\n| `"); rows != len(questions.Kinds) {
		t.Errorf("docs/commands.md lists %d commands, and there are %d", rows, len(questions.Kinds))
	}
	for _, k := range questions.Kinds {
		row := fmt.Sprintf("| `%s` | %s | `%s` |", strings.ReplaceAll(k.Usage, "|", `\|`), k.Summary, labNames.Replace(strings.Join(k.Examples, "`, `")))
		if !strings.Contains(section+"\n", row+"\n") {
			t.Errorf("docs/commands.md lacks the row:\n%s", row)
		}
	}
}

func TestEachExampleIsItsQuestion(t *testing.T) {
	for _, kind := range questions.Kinds {
		for _, example := range kind.Examples {
			parsed, err := questions.Parse(labNames.Replace(example), vocabulary())
			if err != nil || parsed.Request.Kind().Name != kind.Name {
				t.Errorf("%q reads as %T (%v), want %s", example, parsed.Request, err, kind.Name)
				continue
			}
			_, isQuery := parsed.Request.(question.Query)
			if _, isAction := parsed.Request.(question.Action); isQuery == isAction {
				t.Errorf("%T needs one of Answer and Do", parsed.Request)
			}
		}
	}
}

// The limits are Discord's, which the fake holds the whole registration to.
func TestMenuLeavesRoomForAsk(t *testing.T) {
	menu := questions.Subcommands()
	if len(menu) < 10 || len(menu) > 24 {
		t.Errorf("the menu has %d entries", len(menu))
	}
	for _, entry := range menu {
		if !regexp.MustCompile(`^[a-z]{1,32}$`).MatchString(entry.Name) || entry.Name == "ask" || len(entry.Description) > 100 {
			t.Errorf("%+v cannot be registered", entry)
		}
	}
}
