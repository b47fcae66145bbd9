package command

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

var labNames = strings.NewReplacer("{job}", "61", "{node}", "hop01", "{type}", "a100")

// The reference's table is the command table, row for row.
func TestReferenceListsEveryCommand(t *testing.T) {
	page, err := os.ReadFile("../../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "## Commands\n")
	section, _, _ = strings.Cut(strings.TrimSpace(section), "\n\n")
	if rows := strings.Count(section, "\n| `"); rows != len(table) {
		t.Errorf("docs/commands.md lists %d commands, and there are %d", rows, len(table))
	}
	for _, c := range table {
		row := fmt.Sprintf("| `%s` | %s | `%s` |", strings.ReplaceAll(c.Usage, "|", `\|`), c.Summary, labNames.Replace(strings.Join(c.Examples, "`, `")))
		if !strings.Contains(section+"\n", row+"\n") {
			t.Errorf("docs/commands.md lacks the row:\n%s", row)
		}
	}
}

func TestEachExampleIsItsCommand(t *testing.T) {
	for _, c := range table {
		for _, example := range c.Examples {
			// With no cluster to know it by, a bare type cannot be told from a node.
			example = strings.Replace(example, "{type} nodes", "gpu nodes", 1)
			request, err := Parse(labNames.Replace(example), nil)
			kind := strings.ToLower(strings.TrimPrefix(fmt.Sprintf("%T", request.Question), "command."))
			if want := strings.NewReplacer("i am", "link", "forget me", "unlink", " ", "").Replace(c.Name); err != nil || kind != want {
				t.Errorf("%q reads as %s (%v), want %s", example, kind, err, want)
			}
		}
	}
}

// The limits are Discord's, which the fake holds the whole registration to.
func TestMenuLeavesRoomForAsk(t *testing.T) {
	menu := Subcommands()
	if len(menu) < 10 || len(menu) > 24 {
		t.Errorf("the menu has %d entries", len(menu))
	}
	for _, entry := range menu {
		if !regexp.MustCompile(`^[a-z]{1,32}$`).MatchString(entry.Name) || entry.Name == "ask" || len(entry.Description) > 100 {
			t.Errorf("%+v cannot be registered", entry)
		}
	}
}

func TestNoWordHasTwoMeanings(t *testing.T) {
	for meaning, list := range spellings {
		for spelling := range strings.SplitSeq(list, ",") {
			if concepts[spelling] != meaning || len(strings.Fields(spelling)) > longestPhrase {
				t.Errorf("%q is listed under %q, and reads as %q", spelling, meaning, concepts[spelling])
			}
		}
	}
}
