package condition_test

import (
	"strings"
	"testing"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/condition"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/slurmstate"
)

func TestWhichDoubtsARuleFiresThrough(t *testing.T) {
	contents := fixture.Tuned(t).Contents
	contents.ReservationsHidden = true
	cluster := slurmstate.Cluster{Name: "lab", Snapshot: slurmstate.NewSnapshot(contents)}
	survey := condition.NewSurvey(cluster, contents.NodesAt, slurmstate.DefaultThresholds())
	for words, want := range map[string]string{
		"fit 2 h100 24h":         "The hardware for 2 h100 1d is free now",
		"fit 1 gpu -p alloc":     "The hardware for",
		"fit --gres=dcu:3":       "The hardware for 3 dcu",
		"fit 4 dcu":              "There is no room",
		"fit 1 cpu -w c-0-03":    "blind",
		"free npu >= 2":          "2 npu",
		"free rtx8000 >= 3":      "3 rtx8000",
		"fit 1 cpu --qos=normal": "blind",
	} {
		when, err := condition.Parse(words)
		if err != nil {
			t.Fatal(err)
		}
		got := "blind"
		found, known := survey.Observe(when, 0)
		if known {
			got = survey.Standing(when).Plain(chat.Clock{})
		}
		if !strings.Contains(got, want) || known && found.Holds == strings.Contains(want, "no room") {
			t.Errorf("%s: %+v, %q; want %q", words, found, got, want)
		}
	}
}
