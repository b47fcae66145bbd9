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
		"fit 1 cpu --switches=1": "blind",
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

// The counts are those of scripts/README.md.
func TestConditionsHonourFilters(t *testing.T) {
	lab := fixture.Lab(t, "24.11")
	survey := condition.NewSurvey(slurmstate.Cluster{Name: "lab", Snapshot: lab}, lab.NodesAt, slurmstate.DefaultThresholds())
	for words, want := range map[string]struct {
		holds, hopeless bool
		standing        string
	}{
		"free gpus >= 7 except v100":      {false, false, "6 GPUs (except v100) are free"},
		"free a100 or t4 >= 3":            {true, false, "3 a100 or t4 GPUs are free"},
		"free gpus >= 6 except gpu":       {false, false, "5 GPUs (except gpu) are free"},
		"free gpus 80G vram >= 4":         {false, false, "3 GPUs with at least 80G of GPU memory are free; GPUs of unknown memory do not count"},
		"free a100 80G vram >= 1":         {false, true, "Slurm does not tell the memory"},
		"fit 3 gpus except v100":          {true, false, "There is room for 3 gpus except v100"},
		"fit 3 gpus except v100, hop01":   {false, false, "There is no room"},
		"fit 1 gpu 80G vram except hop01": {false, false, "GPUs of unknown memory do not count"},
		"fit 1 a100 80G vram":             {false, true, "There is no room"},
		"stranded gpus >= 4 except v100":  {false, false, "3 GPUs (except v100) are stranded"},
		"fit 6 gpus any nodes except t4":  {true, false, "6 gpus on any nodes except t4"},
		"fit 2 a100 or h100 except hop01": {false, false, "There is no room"},
	} {
		when, err := condition.Parse(words)
		if err != nil {
			t.Fatal(err)
		}
		found, _ := survey.Observe(when, 0)
		standing, hopeless := survey.Standing(when).Plain(chat.Clock{}), survey.Hopeless(when) != nil
		if found.Holds != want.holds || hopeless != want.hopeless || !strings.Contains(standing, want.standing) {
			t.Errorf("%s: holds %v, hopeless %v, %q; want %+v", words, found.Holds, hopeless, standing, want)
		}
	}
}
