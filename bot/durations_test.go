package bot_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"slurmbot/bot/internal/history"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

func TestDurationsReadAlikeEverywhere(t *testing.T) {
	now := time.Date(2026, time.March, 15, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]time.Duration{"2w": 14 * day, "90min": 90 * time.Minute, "1d12h": 36 * time.Hour} {
		parsed, err := questions.Parse("usage "+text, nil)
		if err != nil || parsed.Request.Needs().Usage.Period != slurmstate.Last(want) {
			t.Errorf("usage %s is %+v (%v)", text, parsed.Request, err)
		}
		path := filepath.Join(t.TempDir(), "config.yaml")
		if err := os.WriteFile(path, []byte("history: {retention: "+text+"}"), 0o600); err != nil {
			t.Fatal(err)
		}
		if cfg, err := config.Load(path); err != nil || cfg.History.Retention != want {
			t.Errorf("retention: %s is not %v (%v)", text, want, err)
		}
		if since, _, err := history.ParsePeriod(text, "", now); err != nil || now.Sub(since) != want {
			t.Errorf("--since %s is %v (%v)", text, since, err)
		}
	}
}
