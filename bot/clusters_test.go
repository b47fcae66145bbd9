package bot_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"slurmbot/bot"
)

func TestSavedOutputGetsTheGPUMemoryOnWhichTheClustersAgree(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.yaml")
	text := "clusters: [{name: a, gpu_memory: {A100: 80G, v100: 16G}}, {name: b, ssh: b, gpu_memory: {v100: 32G}}]"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	where := bot.Where{Config: path, From: []string{"../testdata/lab/24.11"}}
	err := bot.Ask(t.Context(), bot.Console{Out: &out, Err: &out}, where, "", "free gpus vram", false)
	if err != nil || !strings.Contains(out.String(), "a100 80G") || !strings.Contains(out.String(), "v100 unknown") {
		t.Errorf("got %v and:\n%s", err, &out)
	}
}
