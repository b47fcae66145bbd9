package bot_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"slurmbot/bot"
)

// The expected ends are those that testdata/past/README.md says the jobs were made to have.
func TestRealEndsAreToldAsTheyHappened(t *testing.T) {
	config := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(config, []byte("timezone: UTC"), 0o600); err != nil {
		t.Fatal(err)
	}
	for words, want := range map[string]string{
		"job 61":                "finished successfully|of its 8 CPUs|1% of its 16G RAM|may do|--mem=300M",
		"job 62":                "time limit|NOT may do",
		"why 63":                "ran out of memory|100% of its 100M|NOT signal",
		"log 64":                "convert-0064.out|convert-bob.err",
		"job 65":                "but its step 1 (solve) failed|NOT success",
		"job 66":                "but its step 0 (big) ran out of memory|NOT success",
		"job 67":                "cancelled by its owner",
		"job 68":                "cancelled by root",
		"job 69":                "without having run|NOT Log|NOT %",
		"job 70":                "node c-0-04 failed|NOT %",
		"job 71":                "finished successfully|Run 1 started",
		"job 72":                "segmentation fault",
		"job 73":                "command not found",
		"job 76":                "6 completed, 2 failed|--array=2,5",
		"job 84":                "50 cancelled|NOT --array",
		"job 85":                "before its script began|folder",
		"my failed jobs":        "4 failed jobs|62 |63 |70 |85 ",
		"my timed-out jobs":     "1 timed-out job|62 |NOT 63 ",
		"my oom jobs":           "1 out-of-memory job|63 |NOT 62 ",
		"jobs bob today":        "with a failed step",
		"failed jobs yesterday": "no failed jobs",
	} {
		var out strings.Builder
		err := bot.Ask(t.Context(), bot.Console{Out: &out, Err: &out}, bot.Where{Config: config, From: []string{"../testdata/past/24.11"}}, "alice", words, false)
		for part := range strings.SplitSeq(want, "|") {
			if bare, unwanted := strings.CutPrefix(part, "NOT "); err != nil || strings.Contains(out.String(), bare) == unwanted {
				t.Errorf("%s: want %q in (%v):\n%s", words, part, err, &out)
			}
		}
	}
}
