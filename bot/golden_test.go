package bot_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"slurmbot/bot/internal/testkit/scene"
)

func TestRepliesAboutJobsAndNodes(t *testing.T) {
	checkConversation(t, "testdata/jobs-and-nodes.golden")
}

func TestRepliesAboutCapacity(t *testing.T) { checkConversation(t, "testdata/capacity.golden") }

// checkConversation asks, as alice, each line of the file that starts with "> ". UPDATE_GOLDEN=1 rewrites the replies.
func checkConversation(t *testing.T, path string) {
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	s := scene.Lab(t)
	s.Login = "alice"
	var got strings.Builder
	for line := range strings.Lines(string(want)) {
		if words, asked := strings.CutPrefix(line, "> "); asked {
			reply := s.Ask(words).Reply
			got.WriteString(line + s.Text(reply) + "\n\n")
			for _, button := range reply.Buttons {
				s.Prepare(button.Command)
			}
		}
	}
	if os.Getenv("UPDATE_GOLDEN") != "" {
		if err := os.WriteFile(path, []byte(got.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(string(want), got.String()); diff != "" {
		t.Errorf("replies differ (-want +got):\n%s", diff)
	}
}
