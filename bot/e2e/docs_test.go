package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/lab"
)

// eachPage reads the README and the other pages of the manual.
func eachPage(t *testing.T, read func(path, text string)) {
	for _, pattern := range []string{"*.md", "docs/*.md", "scripts/*.md"} {
		paths, _ := filepath.Glob(lab.Path(pattern))
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			read(path, string(text))
		}
	}
}

// A block that begins with the prompt shows how the reply to that question begins, on the standard workload.
func TestRepliesInTheDocsAreReal(t *testing.T) {
	home, checked := harness.NewHome(t), 0
	eachPage(t, func(path, text string) {
		for _, block := range regexp.MustCompile("(?s)```text\nslurm> (.*?)\n(.*?)```").FindAllStringSubmatch(text, -1) {
			checked++
			if got := home.Run("ask", "--from", fixture.LabDir("24.11"), block[1]).Out; !strings.HasPrefix(got, block[2]) {
				t.Errorf("%s shows for %q:\n%s\nbut the reply is:\n%s", path, block[1], block[2], got)
			}
		}
	})
	if checked == 0 {
		t.Error("no reply was found in the docs")
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	eachPage(t, func(path, text string) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`).FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s links to %s: %v", path, link[1], err)
			}
		}
	})
}
